//! `kubectl kondor lend`.

use jiff::{SignedDuration, Timestamp, tz::TimeZone};
use kondor_crds::{
    Pool, labels,
    queue::{dns_subdomain, elapsed},
    tenure::{LENT_GROUP, Loan, State, Tenure},
};
use kube::ResourceExt;
use serde_json::json;

use crate::{
    connection::Connection,
    error::{Error, Objection},
    nodes::{Change, Node, Pools, stamp},
    output::{note, say},
    time::{Moment, length, local},
};

#[derive(clap::Args)]
pub struct Args {
    /// The Nodes to lend
    #[arg(value_name = "NODE", required = true, value_parser = dns_subdomain)]
    nodes: Vec<String>,
    #[command(flatten)]
    end: End,
    /// The Pool for nodes that none selects [default: that of their present loan, or "default"]
    #[arg(long, value_parser = dns_subdomain)]
    pool: Option<String>,
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct End {
    /// How long, such as 90m, 8h or 2d
    #[arg(long = "for", value_name = "LENGTH", value_parser = length)]
    length: Option<SignedDuration>,
    /// Until the next 07:00, a local "2027-03-29 07:00", or 2027-03-29T05:00:00Z
    #[arg(long, value_name = "TIME")]
    until: Option<Moment>,
}

impl End {
    fn resolve(&self, now: Timestamp) -> Result<Timestamp, Objection> {
        let until = match self.until {
            Some(moment) => moment.resolve(now, TimeZone::try_system),
            None => now.checked_add(self.length.unwrap_or_default()),
        };
        match until.map_err(Objection::NoSuchTime)? {
            until if until <= now => Err(Objection::Past(until)),
            until => Ok(until),
        }
    }
}

pub async fn run(args: Args, connection: &Connection) -> Result<(), Error> {
    let now = Timestamp::now();
    let until = args.end.resolve(now)?;
    let cluster = connection.open().await?;
    let (nodes, pools) = (cluster.named_nodes(&args.nodes).await?, cluster.pools().await?);
    let asked = args.pool.as_deref().map(|name| pools.named(name)).transpose()?;
    let plans = nodes.iter().map(|node| Plan::new(node, &pools, asked, until, now));

    for plan in plans.collect::<Result<Vec<_>, _>>()? {
        let (node, pool) = (plan.node.name(), plan.pool.name_any());
        cluster.annotate_node(node, &plan.change).await?;
        say(plan.outcome(until));
        if args.pool.as_ref().is_some_and(|asked| *asked != pool) {
            note(format_args!("warning: the Pool {pool} selects {node}, so --pool has no effect"));
        }
        if let (State::Vacating, Some(closing)) = (plan.tenure.state, plan.tenure.closing) {
            let notice = elapsed(closing.vacate_at, closing.close_at);
            note(format_args!(
                "warning: no job will start on {node}: the loan is shorter than vacateBefore, {notice}"
            ));
        }
    }
    Ok(())
}

struct Plan<'a> {
    node: &'a Node,
    pool: &'a Pool,
    change: Change,
    /// With the loan.
    tenure: Tenure<'a>,
}

impl<'a> Plan<'a> {
    fn new(
        node: &'a Node,
        pools: &'a Pools,
        asked: Option<&'a Pool>,
        until: Timestamp,
        now: Timestamp,
    ) -> Result<Self, Objection> {
        let (pool, group) = match pools.holder(&node.after(&Change::remove(labels::LOAN)), now) {
            Some((pool, tenure)) if tenure.state == State::Open && tenure.closing.is_none() => {
                let (node, group) = (node.name().into(), tenure.group_name().into());
                return Err(Objection::Permanent { node, pool: pool.name_any(), group });
            }
            Some((pool, tenure)) => (pool, tenure.group_name()),
            None => {
                let known = asked.or_else(|| Some(pools.holder(node, now)?.0));
                (known.map_or_else(|| pools.named("default"), Ok)?, LENT_GROUP)
            }
        };
        let loan = Loan { pool: pool.name_any(), at: stamp(now, pool, group, [node]), until };
        let change = Change::set(labels::LOAN, json!(loan));
        let tenure = node.after(&change).tenure(pool, now).filter(|it| it.state.is_member());
        let tenure = tenure.ok_or_else(|| Objection::UnreadableReclaim(node.name().into()))?;
        Ok(Self { node, pool, change, tenure })
    }

    fn outcome(&self, until: Timestamp) -> String {
        let stop = match self.tenure.closing {
            None => "Jobs that run then will not be told to stop".into(),
            Some(it) if it.close_at > until => format!(
                "Its group's window is open then, so jobs are told to stop at {}",
                local(it.vacate_at)
            ),
            Some(_) if self.tenure.state == State::Vacating => "Jobs are told to stop now".into(),
            Some(it) => format!("Jobs are told to stop at {}", local(it.vacate_at)),
        };
        let (node, pool) = (self.node.name(), self.pool.name_any());
        format!("{node} is lent to the Pool {pool} until {}. {stop}.", local(until))
    }
}
