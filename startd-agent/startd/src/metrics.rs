use prometheus::{
    IntCounter, IntCounterVec, IntGauge, Registry, register_int_counter_vec_with_registry,
    register_int_counter_with_registry, register_int_gauge_with_registry,
};

#[derive(Clone)]
pub struct Metrics {
    pub(crate) starters: IntGauge,
    pub(crate) closed: IntCounterVec,
    pub(crate) streams: IntGauge,
    pub(crate) to_schedds: IntCounter,
    pub(crate) to_starters: IntCounter,
    pub(crate) heartbeats: IntCounter,
    pub(crate) suspended: IntGauge,
    pub(crate) preemptions: IntCounter,
    pub(crate) cache_hits: IntCounter,
    pub(crate) cache_misses: IntCounter,
    pub(crate) cache_bypasses: IntCounter,
    pub(crate) cache_bytes: IntGauge,
}

impl Metrics {
    pub fn register(registry: &Registry) -> prometheus::Result<Self> {
        let messages = register_int_counter_vec_with_registry!(
            "kondor_startd_messages_total",
            "Messages that were relayed.",
            &["to"],
            registry
        )?;
        let inputs = register_int_counter_vec_with_registry!(
            "kondor_startd_inputs_total",
            "Input files that slots asked for, by what the cache did.",
            &["cache"],
            registry
        )?;
        Ok(Self {
            starters: register_int_gauge_with_registry!(
                "kondor_startd_starters",
                "Open connections from starters, links for files included.",
                registry
            )?,
            closed: register_int_counter_vec_with_registry!(
                "kondor_startd_connections_closed_total",
                "Connections from starters that ended.",
                &["reason"],
                registry
            )?,
            streams: register_int_gauge_with_registry!(
                "kondor_startd_schedd_streams",
                "Open streams to schedds.",
                registry
            )?,
            to_schedds: messages.with_label_values(&["schedd"]),
            to_starters: messages.with_label_values(&["starter"]),
            heartbeats: register_int_counter_with_registry!(
                "kondor_startd_heartbeats_total",
                "Heartbeats that the negotiator answered.",
                registry
            )?,
            suspended: register_int_gauge_with_registry!(
                "kondor_startd_suspended_jobs",
                "Jobs that the node's policy has suspended.",
                registry
            )?,
            preemptions: register_int_counter_with_registry!(
                "kondor_startd_policy_preemptions_total",
                "Orders of the node's policy to preempt a job.",
                registry
            )?,
            cache_hits: inputs.with_label_values(&["hit"]),
            cache_misses: inputs.with_label_values(&["miss"]),
            cache_bypasses: inputs.with_label_values(&["bypass"]),
            cache_bytes: register_int_gauge_with_registry!(
                "kondor_startd_cache_bytes",
                "The room that cached inputs take.",
                registry
            )?,
        })
    }
}
