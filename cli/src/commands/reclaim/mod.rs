//! `kubectl kondor reclaim`.

mod plan;
mod wait;
mod words;

use jiff::Timestamp;
use kondor_crds::{
    queue::{dns_label, dns_subdomain},
    tenure::ReclaimMode,
};
use kube::ResourceExt;

use crate::{cluster::Cluster, connection::Connection, error::Error, output::say};
use plan::{Plan, Wish};

#[derive(clap::Args)]
pub struct Args {
    /// The Nodes to take back
    #[arg(value_name = "NODE", required_unless_present = "group", value_parser = dns_subdomain)]
    nodes: Vec<String>,
    /// Take back a whole node group. Nodes that only a loan brought in are the group "lent-by-hand"
    #[arg(long, conflicts_with = "nodes", value_parser = dns_label)]
    group: Option<String>,
    /// The Pool, where several have the group
    #[arg(long, value_parser = dns_subdomain)]
    pool: Option<String>,
    /// Kill the jobs at once [default: SIGTERM at once, and kill them after vacateBefore]
    #[arg(long, group = "mode")]
    now: bool,
    /// Let the running jobs finish, and start no more
    #[arg(long, group = "mode")]
    peaceful: bool,
    /// Undo a reclaim
    #[arg(long, group = "mode")]
    cancel: bool,
    /// Return only when the nodes have no slot left
    #[arg(long, conflicts_with = "cancel")]
    wait: bool,
}

impl Args {
    fn wish(&self) -> Wish {
        match self {
            Self { cancel: true, .. } => Wish::Cancel,
            Self { now: true, .. } => Wish::Reclaim(ReclaimMode::Now),
            Self { peaceful: true, .. } => Wish::Reclaim(ReclaimMode::Peaceful),
            _ => Wish::Reclaim(ReclaimMode::Graceful),
        }
    }
}

pub async fn run(args: Args, connection: &Connection) -> Result<(), Error> {
    let cluster = connection.open().await?;
    let nodes = match args.group {
        Some(_) => cluster.all_nodes().await?,
        None => cluster.named_nodes(&args.nodes).await?,
    };
    let pools = cluster.pools().await?;
    let (pool, now) = (args.pool.as_deref(), Timestamp::now());
    let plan = match &args.group {
        Some(group) => Plan::for_group(group, &nodes, &pools, pool, args.wish(), now)?,
        None => Plan::for_nodes(&nodes, &pools, pool, args.wish(), now)?,
    };
    carry_out(&cluster, &plan).await?;
    if args.wait {
        let pairs = plan.nodes.into_iter().filter_map(|step| Some((step.pool?, step.node)));
        wait::until_empty(&cluster, pairs).await?;
    }
    Ok(())
}

/// Nodes go first, so that a group's reclaim never reaches one that it must not reopen.
async fn carry_out(cluster: &Cluster, plan: &Plan<'_>) -> Result<(), Error> {
    let mut lines = Vec::new();
    for step in &plan.nodes {
        if let Some(change) = &step.change {
            cluster.annotate_node(&step.node, change).await?;
        }
        // What a node of a group becomes is not true until the group's annotation is written.
        match plan.group {
            Some(_) => lines.push(&step.outcome),
            None => say(&step.outcome),
        }
    }
    if let Some(step) = &plan.group {
        if let Some(change) = &step.change {
            cluster.annotate_pool(&step.pool.name_any(), change).await?;
        }
        say(&step.outcome);
    }
    lines.into_iter().for_each(say);
    Ok(())
}
