//! What each namespace has in the spool, including what is still arriving.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use prometheus::IntGaugeVec;

use crate::{Error, lock};

pub struct Quota {
    limit: u64,
    used: Mutex<HashMap<String, u64>>,
    gauge: IntGaugeVec,
}

/// Bytes that count against a quota until this is dropped, or for good once it is kept.
pub struct Charge {
    quota: Arc<Quota>,
    namespace: String,
    bytes: u64,
}

impl Quota {
    pub fn new(limit: u64, used: HashMap<String, u64>, gauge: IntGaugeVec) -> Arc<Self> {
        for (namespace, bytes) in &used {
            gauge.with_label_values(&[namespace]).set(*bytes as i64);
        }
        Arc::new(Self { limit, used: Mutex::new(used), gauge })
    }

    pub fn open_charge(self: &Arc<Self>, namespace: &str) -> Charge {
        Charge { quota: self.clone(), namespace: namespace.to_owned(), bytes: 0 }
    }

    pub fn release(&self, namespace: &str, bytes: u64) {
        let mut used = lock(&self.used);
        if let Some(sum) = used.get_mut(namespace) {
            *sum = sum.saturating_sub(bytes);
            self.gauge.with_label_values(&[namespace]).set(*sum as i64);
        }
    }

    fn take(&self, namespace: &str, wanted: u64) -> Result<(), Error> {
        let mut used = lock(&self.used);
        let used = used.entry(namespace.to_owned()).or_default();
        if wanted > self.limit.saturating_sub(*used) {
            let namespace = namespace.to_owned();
            return Err(Error::OverQuota { namespace, used: *used, wanted, quota: self.limit });
        }
        *used += wanted;
        self.gauge.with_label_values(&[namespace]).set(*used as i64);
        Ok(())
    }
}

impl Charge {
    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    pub fn grow(&mut self, bytes: u64) -> Result<(), Error> {
        self.quota.take(&self.namespace, bytes)?;
        self.bytes += bytes;
        Ok(())
    }

    pub fn keep(&mut self) {
        self.bytes = 0;
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        if self.bytes > 0 {
            self.quota.release(&self.namespace, self.bytes);
        }
    }
}
