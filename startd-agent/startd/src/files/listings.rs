//! The Listings that this node's jobs read, kept in memory.

use std::sync::{Arc, Mutex};

use kondor_protocol::v1::Listing;
use prost::Message;
use tokio::sync::OnceCell;

use super::{Source, failure::Failure, lru::Lru};
use crate::lock;

/// As they are encoded.
const CAPACITY_BYTES: u64 = 32 << 20;
const LEAST_WEIGHT: u64 = 4096;

/// By hash.
pub struct Listings(Mutex<Lru<String, OnceCell<Arc<Listing>>>>);

impl Default for Listings {
    fn default() -> Self {
        Self(Mutex::new(Lru::new(CAPACITY_BYTES)))
    }
}

impl Listings {
    pub async fn get(&self, source: &Source, sha256: &str) -> Result<Arc<Listing>, Failure> {
        let key = sha256.to_owned();
        let cell = self.cell(&key);
        let load = async {
            let encoded = source.read_input(sha256).await?.whole().await?;
            let weight = (encoded.len() as u64).clamp(LEAST_WEIGHT, CAPACITY_BYTES);
            let listing = Listing::decode(encoded.as_slice())
                .map_err(|error| Failure::Lasting(format!("job.upload is malformed: {error}")))?;
            lock(&self.0).insert(key, cell.clone(), weight);
            Ok(Arc::new(listing))
        };
        cell.get_or_try_init(|| load).await.cloned()
    }

    fn cell(&self, key: &String) -> Arc<OnceCell<Arc<Listing>>> {
        let mut listings = lock(&self.0);
        listings.get(key).unwrap_or_else(|| {
            let cell = Arc::new(OnceCell::new());
            listings.insert(key.clone(), cell.clone(), LEAST_WEIGHT);
            cell
        })
    }
}
