//! Every call says which protocol its caller speaks.

use kondor_protocol::v1::Version;
use tonic::{Request, Status, metadata::MetadataMap, service::Interceptor};

const CURRENT: &str = "kondor-protocol";
const OLDEST: &str = "kondor-oldest-protocol";

#[derive(Clone, Copy)]
pub struct Versioned(pub Version);

impl Default for Versioned {
    fn default() -> Self {
        Self(Version::OURS)
    }
}

impl Interceptor for Versioned {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        request.metadata_mut().insert(CURRENT, self.0.current.into());
        request.metadata_mut().insert(OLDEST, self.0.oldest.into());
        Ok(request)
    }
}

pub fn check(headers: &MetadataMap) -> Result<(), Status> {
    let number = |name| headers.get(name)?.to_str().ok()?.parse().ok();
    let [current, oldest] = [CURRENT, OLDEST].map(|name| number(name).unwrap_or_default());
    let met = Version::OURS.meet(Version { current, oldest });
    met.map_err(|incompatible| Status::unimplemented(incompatible.to_string()))
}
