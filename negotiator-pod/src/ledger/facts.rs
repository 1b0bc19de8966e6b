//! What the ledger needs to know of Kubernetes' objects.

use std::{collections::BTreeMap, time::Duration};

use k8s_openapi::api::core::v1::{NodeSelector, Taint, Toleration};
use kondor_crds::PoolSpec;
use kondor_protocol::{AccessPointName, NodeName, ShapeKey, v1::Ending};

use crate::resources::Resources;

/// An object's latest state. `None` says that it is gone, or of no concern.
#[derive(Clone, Debug)]
pub enum Fact {
    Pool(Option<PoolFacts>),
    /// Whether this AccessPoint exists and names the Pool.
    AccessPoint(AccessPointName, bool),
    Node(NodeName, Option<NodeFacts>),
    Pod(ObjectName, Option<PodFacts>),
    /// The kubelet can't prepare this pod, for a cause that its status does not show.
    PodWarning(ObjectName, String),
    VolumeClaim(ObjectName, Option<VolumeClaimFacts>),
    /// The nodes that a PersistentVolume is confined to.
    Volume(String, Option<NodeSelector>),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ObjectName {
    pub namespace: String,
    pub name: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PoolFacts {
    pub name: String,
    pub uid: String,
    pub spec: PoolSpec,
    pub startd: Option<std::net::IpAddr>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct NodeFacts {
    pub labels: BTreeMap<String, String>,
    pub allocatable: Resources,
    /// Only those that keep new pods away.
    pub taints: Vec<Taint>,
    pub cordoned: bool,
}

/// A pod as it was admitted.
#[derive(Clone, Debug, PartialEq)]
pub struct PodFacts {
    pub node: NodeName,
    pub requests: Resources,
    /// Set for this Pool's slots.
    pub slot: Option<SlotFacts>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SlotFacts {
    pub customer: Customer,
    pub tolerations: Vec<Toleration>,
    pub phase: Phase,
    /// Once the pod is being deleted: how long it has to stop.
    pub grace: Option<Duration>,
}

/// Whom a slot is for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Customer {
    pub access_point: AccessPointName,
    pub shape: ShapeKey,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Phase {
    /// Asked for, and not yet seen in the cluster.
    Ordered,
    /// No container has started: it awaits its binding, its volumes or its network.
    Preparing,
    Starting,
    Stuck(Trouble),
    Running,
    Ended(Ending),
}

/// Why a slot did not come to work.
#[derive(Clone, Debug, PartialEq)]
pub struct Trouble {
    pub kind: TroubleKind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TroubleKind {
    Refused,
    Unschedulable,
    NotProvisioned,
    NotPrepared,
    NotPulled,
    NotStarted,
    NotAttached,
}

#[derive(Clone, Debug, PartialEq)]
pub struct VolumeClaimFacts {
    pub bound_to: Option<String>,
}
