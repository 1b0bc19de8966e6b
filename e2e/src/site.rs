//! A lab's own workers, Pool and AccessPoint. A test can do what it likes to them while others run.

use std::thread;

use anyhow::{Result, anyhow};
use serde_json::{Value, json};

use crate::{
    Journal, Lab, Pool, Spec, Volume, Worker,
    spec::merge,
    worker::{ROLE, SITE},
};

/// A job that runs until the gate `finish` opens, and claims success when it is told to stop.
pub const POLITE: &str = "trap 'mark term; exit 0' TERM; mark start; gate finish; mark end";

pub struct Site<'a> {
    lab: &'a Lab,
    pub volume: Volume<'a>,
    pub journal: Journal<'a>,
}

impl<'a> Site<'a> {
    pub fn new(lab: &'a Lab) -> Result<Self> {
        let volume = lab.volume("shared")?;
        Ok(Self { lab, journal: Journal::on(&volume)?, volume })
    }

    /// A node group of the workers with this role, and with `fields` added.
    pub fn group(&self, role: &str, mut fields: Value) -> Value {
        let selector = json!({"matchLabels": {SITE: self.lab.name, ROLE: role}});
        let group = json!({"name": role, "selector": selector, "tolerations": self.tolerations()});
        merge(&mut fields, group);
        fields
    }

    pub fn own_group(&self, role: &str) -> Value {
        self.group(role, json!({}))
    }

    /// What a pod needs to be on the site's workers.
    pub fn tolerations(&self) -> Value {
        json!([{"key": SITE, "value": self.lab.name}])
    }

    /// Applies the Pool and its AccessPoint. Their daemons start while the workers boot.
    pub fn pool(&self, spec: Value) -> Result<Pool<'a>> {
        self.lab.apply_global("Pool", json!({"spec": spec}))?;
        self.lab.access_point(json!({"pool": self.lab.name}))?;
        Ok(Pool::new(self.lab, &self.lab.name))
    }

    /// A worker that has not been booted. Its role is its name, less any digits at the end.
    pub(crate) fn worker(&self, name: &str, cpus: u32) -> Worker {
        let (cluster, site) = (self.lab.cluster, self.lab.name.clone());
        let role = name.trim_end_matches(|it: char| it.is_ascii_digit()).into();
        Worker { name: format!("{site}-{name}"), cluster, site, role, cpus }
    }

    /// Boots workers with this many cores each. `own1` and `own2` both have the role `own`.
    pub fn workers<const N: usize>(&self, names: [&str; N], cpus: u32) -> Result<[Worker; N]> {
        let workers = names.map(|name| self.worker(name, cpus));
        workers.iter().for_each(|worker| self.lab.afterwards(worker.command("remove")));
        thread::scope(|scope| {
            let boots = workers.each_ref().map(|worker| scope.spawn(|| worker.boot().run()));
            boots
                .into_iter()
                .try_for_each(|it| it.join().map_err(|_| anyhow!("a boot panicked"))?.map(drop))
        })?;
        Ok(workers)
    }

    /// As [`Spec::script_with`], for the site's AccessPoint and volume.
    pub fn script(&self, script: &str) -> Spec {
        self.admit(Spec::script_with(&self.volume, script))
    }

    /// Sends any batch to the site's AccessPoint and workers.
    pub fn admit(&self, spec: Spec) -> Spec {
        // A node that is lent by hand has no group to tolerate its taint.
        spec.with(json!({"accessPoint": self.lab.name}))
            .job(json!({"tolerations": self.tolerations()}))
    }
}
