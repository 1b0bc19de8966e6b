use kondor_crds::PoolSpec;
use kondor_protocol::v1::PoolSummary;
use prometheus::{
    Gauge, Histogram, IntCounter, IntGauge, IntGaugeVec, exponential_buckets, register_gauge,
    register_histogram, register_int_counter, register_int_gauge, register_int_gauge_vec,
};

pub struct Metrics {
    pub pass_seconds: Histogram,
    pub orders: IntCounter,
    pub failed_orders: IntCounter,
    nodes: IntGauge,
    slots: IntGauge,
    cores: Gauge,
    claimed_cores: Gauge,
    burst_demand: IntGaugeVec,
}

impl Metrics {
    pub fn register() -> prometheus::Result<Self> {
        Ok(Self {
            pass_seconds: register_histogram!(
                "kondor_negotiator_pass_duration_seconds",
                "Time to derive the ledger and match on it.",
                exponential_buckets(0.000_1, 4.0, 8)?
            )?,
            orders: register_int_counter!(
                "kondor_negotiator_slots_ordered_total",
                "Slot pods that were asked for."
            )?,
            failed_orders: register_int_counter!(
                "kondor_negotiator_slots_refused_total",
                "Slot pods that the API server did not create."
            )?,
            nodes: register_int_gauge!("kondor_negotiator_nodes", "Members that are reporting.")?,
            slots: register_int_gauge!("kondor_negotiator_slots", "Slots on those nodes.")?,
            cores: register_gauge!("kondor_negotiator_cores", "Their allocatable cores.")?,
            claimed_cores: register_gauge!(
                "kondor_negotiator_claimed_cores",
                "The cores that slots hold."
            )?,
            burst_demand: register_int_gauge_vec!(
                "kondor_negotiator_burst_demand_slots",
                "The slots that a burst group has, and those that it asks nodes for.",
                &["group"]
            )?,
        })
    }

    pub fn observe(&self, pool: &PoolSpec, summary: &PoolSummary) {
        self.burst_demand.reset();
        for group in pool.node_groups.iter().filter(|group| group.burst.is_some()) {
            let figures = summary.groups.iter().find(|it| it.name == group.name);
            let slots = figures.map_or(0, |it| it.slots + it.placeholders);
            self.burst_demand.with_label_values(&[&group.name]).set(slots.into());
        }
        self.nodes.set(summary.nodes.into());
        self.slots.set(summary.slots.into());
        self.cores.set(summary.millicpus as f64 / 1000.0);
        self.claimed_cores.set(summary.claimed_millicpus as f64 / 1000.0);
    }
}
