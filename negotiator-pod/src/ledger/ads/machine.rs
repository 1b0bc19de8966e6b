//! A node's ad. `docs/matching.md` lists its attributes.

use jiff::Timestamp;
use kondor_classad::{Ad, Expr, Name, Value};
use kondor_crds::tenure::Kind;
use kondor_protocol::v1::Load;

use super::eval;
use crate::{
    ledger::{
        clock::Clock,
        facts::{ARCH, NodeFacts},
        policy::Group,
    },
    resources::{DISK, MEMORY, Resources},
};

pub const LABELS: &str = "Labels";
/// Those that change with no event.
pub const BY_TIME: [&str; 3] = ["ClockMin", "ClockDay", "TimeToClose"];
pub const BY_LOAD: [&str; 5] =
    ["LoadAvg", "TotalLoadAvg", "CondorLoadAvg", "TotalCondorLoadAvg", "OwnerLoadAvg"];
/// Those that only a real node of a group can tell.
pub const BY_HARDWARE: [&str; 9] = [
    "Cpus",
    "TotalCpus",
    "Memory",
    "TotalMemory",
    "Disk",
    "TotalDisk",
    "GPUs",
    "TotalGPUs",
    "Arch",
];
/// `TimeToClose` where there is no end in sight.
const FOR_EVER: i64 = i32::MAX as i64;

/// All that an ad is made from, less the load.
pub struct MachineAd<'a> {
    pub name: &'a str,
    pub node: &'a NodeFacts,
    pub group: &'a Group,
    pub kind: Kind,
    pub vacate_at: Option<Timestamp>,
    /// What other workloads request.
    pub others: &'a Resources,
}

impl MachineAd<'_> {
    pub fn build(&self, clock: &Clock) -> Ad {
        let NodeFacts { labels, allocatable, .. } = self.node;
        let label = |key| labels.get(key).map(String::as_str);
        let (cpus, memory) = (cores(allocatable), mebibytes(allocatable));
        let (disk, gpus) =
            (Value::from(allocatable.get(DISK) >> 10), Value::from(allocatable.gpus()));
        let sizes = [&cpus, &cpus, &memory, &memory, &disk, &disk, &gpus, &gpus].map(Value::clone);
        let arch = label(ARCH).map_or(Value::Undefined, |it| arch(it).into());
        let mut ad: Ad = BY_HARDWARE.into_iter().zip(sizes.into_iter().chain([arch])).collect();
        ad.extend([
            ("Name", Value::from(self.name)),
            ("Machine", self.name.into()),
            ("OpSys", label("kubernetes.io/os").unwrap_or("linux").to_ascii_uppercase().into()),
            ("HasDocker", true.into()),
            (
                LABELS,
                labels.iter().map(|(key, it)| (key.as_str(), it.as_str())).collect::<Ad>().into(),
            ),
            ("NodeGroup", (*self.group.name).into()),
            ("IsBorrowed", (self.kind == Kind::Borrowed).into()),
            ("IsBurst", (self.kind == Kind::Burst).into()),
            ("OwnerCpus", cores(self.others)),
            ("OwnerMemory", mebibytes(self.others)),
        ]);
        let times = BY_TIME.into_iter().zip(self.times(clock));
        ad.extend(times.filter_map(|(name, text)| Some((name, text.parse::<Expr>().ok()?))));
        let own = self.group.rules.iter().flat_map(|rules| rules.attributes.iter());
        ad.extend(own.map(|(name, expr)| (name.clone(), expr.clone())));
        ad
    }

    /// As expressions, so that an ad stays true until the zone's offset changes.
    fn times(&self, clock: &Clock) -> [String; 3] {
        let zone = &self.group.zone;
        if let Some(change) = zone.following(clock.wall).next() {
            clock.reached_time(change.timestamp());
        }
        let local = format!("(time() + {})", zone.to_offset(clock.wall).seconds());
        let to_close = |at: Timestamp| format!("{} - time()", at.as_second());
        [
            format!("{local} / 60 % 1440"),
            // Unix time began on a Thursday.
            format!("({local} / 86400 + 4) % 7"),
            self.vacate_at.map_or(FOR_EVER.to_string(), to_close),
        ]
    }

    /// As the startd would see it in the first moment of a job.
    pub fn with_new_job(ad: &Ad, clock: &Clock) -> Ad {
        let now = clock.wall.as_second();
        let activity = [
            ("Activity", Value::from("Busy")),
            ("EnteredCurrentActivity", now.into()),
            ("JobStart", now.into()),
            ("TotalJobRunTime", 0.into()),
            ("TotalJobSuspendTime", 0.into()),
        ];
        let mut busy = ad.clone();
        busy.extend(activity.into_iter().filter(|(name, _)| ad.get(&(*name).into()).is_none()));
        busy
    }

    pub fn set_load(ad: &mut Ad, group: &Group, load: Load) {
        let Load { millicpus: all, job_millicpus: jobs } = load;
        let values = [all, all, jobs, jobs, all.saturating_sub(jobs)];
        for (name, millicpus) in BY_LOAD.map(Name::from).into_iter().zip(values) {
            if group.rules.as_ref().is_none_or(|rules| rules.attributes.get(&name).is_none()) {
                ad.insert(name, f64::from(millicpus) / 1000.0);
            }
        }
    }

    /// For a job to read. As in HTCondor the sizes are its slot's, and the totals the node's.
    pub fn of_slot(ad: &Ad, requests: &Resources) -> Ad {
        let mut ad = ad.clone();
        for name in BY_LOAD {
            ad.remove(&name.into());
        }
        ad.extend([
            ("Cpus", Value::from(requests.whole_cores())),
            ("Memory", mebibytes(requests)),
            ("GPUs", requests.gpus().into()),
        ]);
        ad
    }

    /// For a person to read.
    pub fn with_times_evaluated(ad: &Ad, clock: &Clock) -> Ad {
        let mut shown = ad.clone();
        for name in BY_TIME.map(Name::from) {
            let value = ad.get(&name).map(|expr| eval(expr, ad, &Ad::default(), clock));
            shown.extend(value.map(|value| (name, value)));
        }
        shown
    }
}

fn cores(resources: &Resources) -> Value {
    match resources.cpu() {
        millicpus if millicpus % 1000 == 0 => (millicpus / 1000).into(),
        millicpus => (millicpus as f64 / 1000.0).into(),
    }
}

fn mebibytes(resources: &Resources) -> Value {
    (resources.get(MEMORY) >> 20).into()
}

/// HTCondor's name for it.
fn arch(kubernetes: &str) -> &str {
    match kubernetes {
        "amd64" => "X86_64",
        "arm64" => "aarch64",
        "386" => "INTEL",
        other => other,
    }
}
