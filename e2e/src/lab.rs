//! One test's namespace, and its share of the cluster.

use std::{
    cell::RefCell,
    collections::BTreeSet,
    process,
    sync::{
        PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard,
        atomic::{AtomicU32, Ordering},
    },
    thread,
};

use anyhow::{Error, Result, ensure};
use serde_json::{Value, json};

use crate::{
    BUSYBOX, Batch, Cluster, Cmd, PATIENCE, Pod, Spec, Volume, Watch, cluster::List, spec::merge,
};

const SLOTS: &str = "app.kubernetes.io/component=slot";

static POOL: RwLock<()> = RwLock::new(());

enum Turn {
    Shared { _guard: RwLockReadGuard<'static, ()> },
    Exclusive { _guard: RwLockWriteGuard<'static, ()> },
    OfAnotherLab,
}

fn unique_name() -> String {
    static LABS: AtomicU32 = AtomicU32::new(0);
    format!("lab-{}-{}", process::id(), LABS.fetch_add(1, Ordering::Relaxed))
}

/// A namespace that is deleted, with whatever else the test changed, however the test ends.
pub struct Lab {
    pub cluster: &'static Cluster,
    /// The namespace's name. It also suits the cluster-wide objects that a test makes.
    pub name: String,
    undo: RefCell<Vec<Cmd>>,
    turn: Turn,
}

impl Lab {
    /// For a test that needs a few small slots, and disturbs no other.
    pub fn shared() -> Result<Self> {
        Self::named(&unique_name())
    }

    /// As [`Self::shared`], for people to look at.
    pub fn named(name: &str) -> Result<Self> {
        let _guard = POOL.read().unwrap_or_else(PoisonError::into_inner);
        Self::new(name.into(), Turn::Shared { _guard })
    }

    /// For a test that needs the whole pool, or disturbs it. The pool is empty at the start.
    pub fn exclusive() -> Result<Self> {
        let _guard = POOL.write().unwrap_or_else(PoisonError::into_inner);
        let lab = Self::new(unique_name(), Turn::Exclusive { _guard })?;
        lab.cluster.await_no_slots()?;
        Ok(lab)
    }

    /// A further namespace for the same test.
    pub fn annex(&self, name: &str) -> Result<Self> {
        Self::new(name.into(), Turn::OfAnotherLab)
    }

    fn new(name: String, turn: Turn) -> Result<Self> {
        let cluster = Cluster::get()?;
        cluster.kubectl("create namespace").arg(&name).run()?;
        let lab = Self { cluster, name, undo: RefCell::default(), turn };
        // No pod is admitted before it exists.
        lab.kubectl("wait --for=create serviceaccount/default").run()?;
        Ok(lab)
    }

    pub fn kubectl(&self, words: &str) -> Cmd {
        self.cluster.kubectl("-n").arg(&self.name).words(words)
    }

    pub fn kondor(&self, words: &str) -> Cmd {
        self.cluster.kondor(words).arg("-n").arg(&self.name)
    }

    /// Runs a command when the test has ended. The last one given runs first.
    pub fn afterwards(&self, command: Cmd) {
        self.undo.borrow_mut().push(command);
    }

    /// The command that applies an object. `kind` is as in `v1/Pod`.
    pub fn applying(&self, kind: &str, name: &str, mut object: Value) -> Cmd {
        let (version, kind) = kind.rsplit_once('/').unwrap_or(("kondor.dev/v1alpha1", kind));
        merge(
            &mut object,
            json!({"apiVersion": version, "kind": kind, "metadata": {"name": name}}),
        );
        self.kubectl("apply -f -").input(object)
    }

    pub fn apply(&self, kind: &str, name: &str, object: Value) -> Result<()> {
        self.applying(kind, name, object).run().map(drop)
    }

    /// Applies a cluster-wide object with the lab's name, and deletes it afterwards.
    pub fn apply_global(&self, kind: &str, object: Value) -> Result<()> {
        let resource = kind.rsplit('/').next().unwrap_or(kind);
        let delete = format!("delete {resource} {} --ignore-not-found --wait=false", self.name);
        self.afterwards(self.kubectl(&delete));
        self.apply(kind, &self.name, object)
    }

    /// Applies an AccessPoint with the lab's name.
    pub fn access_point(&self, spec: Value) -> Result<()> {
        // Kondor keeps a queue's data, even when its AccessPoint is gone.
        let delete = self.cluster.system("delete pvc --ignore-not-found --wait=false");
        self.afterwards(delete.arg(format!("kondor-schedd-{}", self.name)));
        self.apply_global("AccessPoint", json!({"spec": spec}))
    }

    /// Makes a user of this namespace, who is named after it, and gives the name.
    pub fn tenant(&self) -> Result<&str> {
        self.kubectl("create rolebinding tenant --clusterrole admin --user")
            .arg(&self.name)
            .run()?;
        Ok(&self.name)
    }

    pub fn submitting(&self, name: &str, spec: &Spec) -> Cmd {
        self.applying("JobBatch", name, json!({"spec": spec.0}))
    }

    pub fn submit(&self, name: &str, spec: &Spec) -> Result<Batch<'_>> {
        self.submitting(name, spec).run()?;
        Ok(self.batch(name))
    }

    pub fn batch(&self, name: &str) -> Batch<'_> {
        Batch::new(self, name)
    }

    /// Shows that the pool works for others: a plain batch runs to its end.
    pub fn bystander_completes(&self) -> Result<()> {
        let batch = self.submit("bystander", &Spec::no_op())?;
        batch.completes()?;
        batch.delete()
    }

    pub fn volume(&self, claim: &str) -> Result<Volume<'_>> {
        // Every worker reaches these volumes, whatever their mode, and this mode has the most.
        let spec = json!({
            "accessModes": ["ReadWriteOnce"],
            "resources": {"requests": {"storage": "1Mi"}},
        });
        self.apply("v1/PersistentVolumeClaim", claim, json!({"spec": spec}))?;
        Volume::of_claim(self, |words| self.kubectl(words), claim)
    }

    pub fn quota(&self, hard: Value) -> Result<()> {
        self.apply("v1/ResourceQuota", "quota", json!({"spec": {"hard": hard}}))?;
        // It refuses every pod until its usage has been counted.
        self.kubectl("wait --for=jsonpath={.status.used} resourcequota/quota").run().map(drop)
    }

    /// Starts a pod that is not Kondor's, with `fields` added to its spec.
    pub fn foreign_pod(&self, name: &str, node: &str, cpu: &str, mut fields: Value) -> Result<()> {
        let resources = json!({"requests": {"cpu": cpu}});
        let container = json!({
            "name": "main", "image": BUSYBOX, "command": ["sleep", "3600"], "resources": resources,
        });
        let spec = json!({
            "nodeName": node, "terminationGracePeriodSeconds": 0, "containers": [container],
        });
        merge(&mut fields, spec);
        self.apply("v1/Pod", name, json!({"spec": fields}))
    }

    /// Gives a node an extended resource until the test ends.
    pub fn advertise(&self, node: &str, resource: &str, amount: u32) -> Result<()> {
        let patch = |amount: Option<String>| {
            let amounts = json!({resource: amount});
            let patch = json!({"status": {"capacity": amounts, "allocatable": amounts}});
            self.kubectl("patch node --subresource status --type merge -p")
                .arg(patch.to_string())
                .arg(node)
        };
        self.afterwards(patch(None));
        patch(Some(amount.to_string())).run().map(drop)
    }

    pub fn slots(&self) -> Result<Vec<Pod>> {
        Ok(self.kubectl("get pods -o json -l").arg(SLOTS).json::<List<Pod>>()?.items)
    }

    pub fn await_no_slots(&self) -> Result<()> {
        self.eventually("the slot pods are gone", || {
            let slots = self.slots()?;
            ensure!(slots.is_empty(), "there are {slots:?}");
            Ok(())
        })
    }

    /// Begins to count the slot pods that are made, however briefly they live.
    pub fn slot_census(&self) -> Result<SlotCensus<'_>> {
        let pods = format!("/api/v1/namespaces/{}/pods?labelSelector=", self.name);
        Ok(SlotCensus { lab: self, watch: Watch::start(self.cluster, &pods)? })
    }

    /// As [`crate::eventually`], with the namespace's state in the error.
    pub fn eventually<T>(&self, what: &str, probe: impl FnMut() -> Result<T>) -> Result<T> {
        crate::eventually(what, probe).map_err(|error| self.explain(error))
    }

    pub(crate) fn explain(&self, error: Error) -> Error {
        anyhow::anyhow!("{error:#}\n{}", self.describe())
    }

    fn describe(&self) -> String {
        let statuses = r#"jsonpath={range .items[*]}{.metadata.name} {.status}{"\n"}{end}"#;
        let views = [
            ("batches", self.kubectl("get jobbatches -o").arg(statuses)),
            (
                "Pool",
                self.kubectl("get kpool --ignore-not-found -o jsonpath={.status}").arg(&self.name),
            ),
            ("pods", self.kubectl("get pods -o wide")),
            ("warnings", self.kubectl("get events --field-selector type=Warning")),
        ];
        let show = |(title, command): (&str, Cmd)| {
            let text = command.run().unwrap_or_else(|error| format!("{error:#}\n"));
            format!("--- {title} in {}\n{}\n", self.name, text.trim_end())
        };
        views.map(show).concat()
    }
}

impl Drop for Lab {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("{}", self.describe());
        }
        // Deleting the namespace would do this too, but only after a pause.
        let mut commands = vec![self.kubectl("delete jobbatches,pods --all --wait=false")];
        commands.extend(self.undo.take().into_iter().rev());
        commands.push(self.kubectl("delete namespace --wait=false").arg(&self.name));
        let mut results: Vec<_> = commands.iter().map(|it| it.run().map(drop)).collect();
        if let Turn::Exclusive { .. } = self.turn {
            results.push(self.cluster.await_health());
        }
        for error in results.into_iter().filter_map(Result::err) {
            eprintln!("while cleaning up {}: {error:#}", self.name);
        }
    }
}

pub struct SlotCensus<'a> {
    lab: &'a Lab,
    watch: Watch,
}

impl SlotCensus<'_> {
    /// How many slot pods there have been.
    pub fn finish(mut self) -> Result<usize> {
        // A pod that is never scheduled marks the present in the stream.
        const MARK: &str = "census";
        let resources = json!({"requests": {"cpu": "1m", "memory": "1Mi"}});
        let containers = json!([{"name": MARK, "image": BUSYBOX, "resources": resources}]);
        let spec = json!({"schedulerName": "none", "containers": containers});
        self.lab.apply("v1/Pod", MARK, json!({"spec": spec}))?;
        let mut slots = BTreeSet::new();
        self.watch.until(PATIENCE, |pod: &Pod| {
            if pod.0["metadata"]["labels"]["app.kubernetes.io/component"] == "slot" {
                slots.insert(pod.uid().to_owned());
            }
            pod.name() == MARK
        })?;
        Ok(slots.len())
    }
}
