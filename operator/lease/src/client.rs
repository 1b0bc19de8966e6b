//! A client for a leader. One API server can vanish with no reset while the Lease is renewed through
//! another, and kube would then wait for a list for ever.

use std::time::Duration;

use kube::{Client, Config, Error};

/// A quiet watch must end before the client gives its connection up.
pub const WATCH_SECONDS: u32 = 60;
const READ_TIMEOUT: Duration = Duration::from_secs(WATCH_SECONDS as u64 + 15);

pub async fn client() -> Result<Client, Error> {
    let mut config = Config::infer().await.map_err(Error::InferConfig)?;
    (config.read_timeout, config.reset_reader_on_write) = (Some(READ_TIMEOUT), true);
    config.try_into()
}
