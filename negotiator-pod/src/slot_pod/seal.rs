//! Tells the slots that a negotiator has made from pods that only carry their labels.

use k8s_openapi::api::core::v1::Pod;
use kondor_crds::labels;
use kube::ResourceExt;
use ring::hmac::{self, HMAC_SHA256, Key};
use serde_json::json;

use super::{LIMIT_UNITS, NODE_UID, OWNER, node_of};

const SEAL: &str = "kondor.dev/seal";

#[derive(Clone)]
pub struct Seal(Key);

impl Seal {
    pub fn new(key: &[u8]) -> Self {
        Self(Key::new(HMAC_SHA256, key))
    }

    pub fn put_on(&self, mut pod: Pod) -> Pod {
        let seal = hex::encode(hmac::sign(&self.0, &sealed(&pod)));
        pod.annotations_mut().insert(SEAL.into(), seal);
        pod
    }

    pub fn is_on(&self, pod: &Pod) -> bool {
        let seal = pod.annotations().get(SEAL).and_then(|it| hex::decode(it).ok());
        seal.is_some_and(|seal| hmac::verify(&self.0, &sealed(pod), &seal).is_ok())
    }
}

/// All that the ledger takes a slot's word for. Running slots outlive an upgrade, so it can't change.
fn sealed(pod: &Pod) -> Vec<u8> {
    let labels = [labels::POOL, labels::ACCESS_POINT, labels::SHAPE].map(|it| pod.labels().get(it));
    let annotations = [NODE_UID, LIMIT_UNITS, OWNER].map(|it| pod.annotations().get(it));
    let (name, node) = (&pod.metadata.name, pod.spec.as_ref().and_then(node_of));
    json!([pod.metadata.namespace, name, node, labels, annotations]).to_string().into()
}
