//! A Pool, as `kubectl` and `kubectl kondor` show it.

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Cmd, Component, Condition, Lab, PATIENCE, Pod, Watch, Worker, cluster::List};

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PoolStatus {
    pub nodes: u32,
    pub groups: Vec<Group>,
    pub limits: Vec<Value>,
    pub troubled_nodes: Vec<Value>,
    pub conditions: Vec<Condition>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Group {
    pub name: String,
    pub state: String,
    pub next_change: Option<Timestamp>,
    pub nodes: u32,
    pub slots: u32,
    pub placeholders: u32,
    pub core_seconds_given: u64,
    pub core_seconds_lost: u64,
}

/// A node, as its negotiator sees it at this moment.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Machine {
    metadata: Value,
    pub pool: String,
    pub group: String,
    pub state: String,
    pub reason: Option<String>,
    pub next_change: Option<Timestamp>,
    pub millicpus: u32,
    pub slots: u32,
    pub busy_slots: u32,
}

impl Machine {
    pub fn name(&self) -> &str {
        self.metadata["name"].as_str().unwrap_or_default()
    }
}

/// An item of `kubectl kondor userprio -o json`.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Share {
    pub namespace: String,
    pub owner: Option<String>,
    pub weight: f64,
    pub usage_cores: f64,
    pub held_cores: f64,
}

/// The fields of a node group that is lent once.
pub fn borrow(start: Timestamp, end: Timestamp, vacate_before: &str) -> Value {
    let windows = json!([{"start": start, "end": end}]);
    json!({"borrow": {"timeZone": "UTC", "windows": windows, "vacateBefore": vacate_before}})
}

pub struct Pool<'a> {
    lab: &'a Lab,
    pub name: String,
}

#[derive(Debug, Deserialize)]
struct Object {
    #[serde(default)]
    status: PoolStatus,
}

impl<'a> Pool<'a> {
    pub fn new(lab: &'a Lab, name: &str) -> Self {
        Self { lab, name: name.into() }
    }

    /// A merge patch of the spec.
    pub fn patch(&self, fields: Value) -> Result<()> {
        self.patching("merge", json!({"spec": fields})).run().map(drop)
    }

    /// Sets a field of the spec, and puts it back when the test has ended.
    pub fn patch_for_now(&self, field: &str, value: Value) -> Result<()> {
        let spec: Value =
            self.lab.kubectl("get kpool -o jsonpath={.spec}").arg(&self.name).json()?;
        self.lab.afterwards(self.patching("merge", json!({"spec": {field: spec[field]}})));
        self.patch(json!({field: value}))
    }

    /// Moves the one window of the first group.
    pub fn set_window(&self, start: Timestamp, end: Timestamp) -> Result<()> {
        let (path, value) =
            ("/spec/nodeGroups/0/borrow/windows", json!([{"start": start, "end": end}]));
        self.patching("json", json!([{"op": "replace", "path": path, "value": value}]))
            .run()
            .map(drop)
    }

    fn patching(&self, kind: &str, patch: Value) -> Cmd {
        self.lab
            .kubectl(&format!("patch kpool {} --type {kind} -p", self.name))
            .arg(patch.to_string())
    }

    /// `kubectl kondor`, with `--pool`.
    pub fn kondor(&self, words: &str) -> Cmd {
        self.lab.cluster.kondor(words).arg("--pool").arg(&self.name)
    }

    /// The first status, from the present one on, that is `wanted`.
    pub fn until(&self, what: &str, wanted: impl Fn(&PoolStatus) -> bool) -> Result<PoolStatus> {
        let Self { lab, name } = self;
        let query = format!("/apis/kondor.dev/v1alpha1/pools?fieldSelector=metadata.name={name}");
        let seen =
            Watch::start(lab.cluster, &query)?.until(PATIENCE, |it: &Object| wanted(&it.status));
        seen.map(|object| object.status).map_err(|error| {
            lab.explain(error.context(format!("gave up on: the Pool {name} {what}")))
        })
    }

    pub fn await_nodes(&self, nodes: u32) -> Result<()> {
        self.until(&format!("has {nodes} nodes"), |status| status.nodes == nodes).map(drop)
    }

    pub fn await_group(
        &self,
        name: &str,
        what: &str,
        wanted: impl Fn(&Group) -> bool,
    ) -> Result<Group> {
        let find = |status: &PoolStatus| {
            status.groups.iter().find(|it| it.name == name && wanted(it)).cloned()
        };
        let status =
            self.until(&format!("has a group {name} that {what}"), |it| find(it).is_some())?;
        find(&status).context("the group is gone")
    }

    /// Waits until this much of a limit is in use. Its name is in lower case.
    pub fn await_usage(&self, limit: &str, units: u32) -> Result<()> {
        let is_it = |it: &Value| it["name"] == limit && it["used"] == units;
        self.until(&format!("has {units} of {limit} in use"), |it| it.limits.iter().any(is_it))
            .map(drop)
    }

    /// Waits for a condition with this reason, and these words in its message.
    pub fn await_condition(&self, reason: &str, words: &str) -> Result<()> {
        let is_it = |it: &Condition| it.reason == reason && it.message.contains(words);
        self.until(&format!("says {reason} {words:?}"), |it| it.conditions.iter().any(is_it))
            .map(drop)
    }

    /// Waits for an Event with this reason, and these words in its message.
    pub fn await_event(&self, reason: &str, words: &str) -> Result<()> {
        let filter = format!("involvedObject.kind=Pool,involvedObject.name={}", self.name);
        let lines = r#"jsonpath={range .items[*]}{.reason} {.message}{"\n"}{end}"#;
        let list = self
            .lab
            .cluster
            .kubectl("get events -A --field-selector")
            .arg(filter)
            .arg("-o")
            .arg(lines);
        self.lab.eventually(&format!("the Pool has an Event {reason} {words:?}"), || {
            let events = list.run()?;
            let mut messages =
                events.lines().filter_map(|it| it.strip_prefix(reason)?.strip_prefix(' '));
            ensure!(messages.any(|it| it.contains(words)), "it has:\n{events}");
            Ok(())
        })
    }

    pub fn machines(&self) -> Result<Vec<Machine>> {
        let list = self.lab.kubectl("get --raw /apis/queue.kondor.dev/v1alpha1/machines");
        let machines = list.json::<List<Machine>>()?.items;
        Ok(machines.into_iter().filter(|machine| machine.pool == self.name).collect())
    }

    pub fn await_machine(
        &self,
        worker: &Worker,
        what: &str,
        wanted: impl Fn(&Machine) -> bool,
    ) -> Result<Machine> {
        self.lab.eventually(&format!("{} {what}", worker.name), || {
            let machine =
                self.machines()?.into_iter().find(|machine| machine.name() == worker.name);
            let machine = machine.context("the Pool does not list it")?;
            ensure!(wanted(&machine), "it is {machine:?}");
            Ok(machine)
        })
    }

    pub fn await_state(&self, worker: &Worker, state: &str) -> Result<Machine> {
        self.await_machine(worker, &format!("is {state}"), |machine| machine.state == state)
    }

    /// A pod of the Pool's daemon, or of the schedd of the AccessPoint with the same name.
    pub fn daemon(&self, component: Component) -> Result<Pod> {
        let mut pods = self.lab.cluster.daemons_of(&self.name, component)?.into_iter();
        pods.find(Pod::is_ready)
            .with_context(|| format!("{} has no {component:?} that is ready", self.name))
    }

    /// Ends the negotiator with a signal, and waits until another is ready.
    pub fn restart_negotiator(&self, signal: &str) -> Result<()> {
        let old = self.daemon(Component::Negotiator)?;
        old.signal(signal).run()?;
        // The kubelet would put off each further restart in the same pod for longer.
        self.lab.cluster.system("delete pod --wait=false").arg(old.name()).run()?;
        self.lab.eventually("there is a new negotiator", || {
            ensure!(self.daemon(Component::Negotiator)?.uid() != old.uid(), "it is still {old:?}");
            Ok(())
        })
    }

    /// Waits until a namespace's own row in `userprio` is as `wanted`.
    pub fn await_share(
        &self,
        namespace: &str,
        what: &str,
        wanted: impl Fn(&Share) -> bool,
    ) -> Result<Share> {
        self.lab.eventually(&format!("{namespace} {what}"), || {
            let mut shares = self.kondor("userprio -o json").json::<List<Share>>()?.items;
            let is_it = |it: &Share| it.namespace == namespace && it.owner.is_none() && wanted(it);
            let place = shares.iter().position(is_it);
            Ok(shares.swap_remove(place.with_context(|| format!("the shares are {shares:?}"))?))
        })
    }

    pub fn placeholders(&self) -> Result<Vec<Pod>> {
        let labels = format!("app.kubernetes.io/component=burst,kondor.dev/pool={}", self.name);
        Ok(self.lab.cluster.system("get pods -o json -l").arg(labels).json::<List<Pod>>()?.items)
    }
}
