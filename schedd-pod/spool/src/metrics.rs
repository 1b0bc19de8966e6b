use prometheus::{
    Histogram, IntCounter, IntGaugeVec, Registry, exponential_buckets,
    register_histogram_with_registry, register_int_counter_with_registry,
    register_int_gauge_vec_with_registry,
};

pub struct Metrics {
    pub(crate) sent_bytes: IntCounter,
    pub(crate) saved_bytes: IntCounter,
    pub(crate) used_bytes: IntGaugeVec,
    pub(crate) transfers: IntGaugeVec,
    pub(crate) commit_seconds: Histogram,
}

impl Metrics {
    pub fn register(registry: &Registry) -> prometheus::Result<Self> {
        Ok(Self {
            sent_bytes: register_int_counter_with_registry!(
                "kondor_spool_sent_bytes_total",
                "Bytes of inputs that were sent to nodes.",
                registry
            )?,
            saved_bytes: register_int_counter_with_registry!(
                "kondor_spool_saved_bytes_total",
                "Bytes of outputs and checkpoints that were stored.",
                registry
            )?,
            used_bytes: register_int_gauge_vec_with_registry!(
                "kondor_spool_used_bytes",
                "What counts against a namespace's quota.",
                &["namespace"],
                registry
            )?,
            transfers: register_int_gauge_vec_with_registry!(
                "kondor_spool_transfers",
                "Large transfers that have a turn or wait for one.",
                &["direction", "state"],
                registry
            )?,
            commit_seconds: register_histogram_with_registry!(
                "kondor_spool_commit_duration_seconds",
                "Time to store one group of changes.",
                exponential_buckets(0.000_25, 4.0, 8)?,
                registry
            )?,
        })
    }
}
