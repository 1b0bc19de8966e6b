use std::time::Duration;

use prometheus::{
    Histogram, IntCounter, IntCounterVec, IntGauge, IntGaugeVec, exponential_buckets,
    register_histogram, register_int_counter, register_int_counter_vec, register_int_gauge,
    register_int_gauge_vec,
};

use crate::queue::{Totals, records::Write};

#[derive(Clone)]
pub struct Metrics {
    started: IntCounter,
    ended: IntCounterVec,
    commit_seconds: Histogram,
    jobs: IntGaugeVec,
    batches: IntGauge,
    relays: IntGauge,
}

impl Metrics {
    pub fn register() -> prometheus::Result<Self> {
        Ok(Self {
            started: register_int_counter!(
                "kondor_schedd_attempts_started_total",
                "Attempts that were given to a slot."
            )?,
            ended: register_int_counter_vec!(
                "kondor_schedd_attempts_ended_total",
                "Attempts whose end was stored.",
                &["outcome"]
            )?,
            commit_seconds: register_histogram!(
                "kondor_schedd_commit_duration_seconds",
                "Time to store one group of changes.",
                exponential_buckets(0.000_25, 4.0, 8)?
            )?,
            jobs: register_int_gauge_vec!("kondor_schedd_jobs", "Unfinished jobs.", &["state"])?,
            batches: register_int_gauge!("kondor_schedd_batches", "Batches in the queue.")?,
            relays: register_int_gauge!("kondor_schedd_node_streams", "Open streams to startds.")?,
        })
    }

    pub fn committed(&self, writes: &[Write], took: Duration) {
        self.commit_seconds.observe(took.as_secs_f64());
        for write in writes {
            match write {
                Write::Start { .. } => self.started.inc(),
                Write::End(end) => {
                    let outcome = end.outcome.as_str_name().trim_start_matches("OUTCOME_");
                    self.ended.with_label_values(&[outcome.to_lowercase()]).inc();
                }
                _ => {}
            }
        }
    }

    pub fn observe(&self, totals: Totals, relays: usize) {
        self.jobs.with_label_values(&["idle"]).set(totals.idle_jobs as i64);
        self.jobs.with_label_values(&["running"]).set(totals.running_jobs as i64);
        self.jobs.with_label_values(&["held"]).set(totals.held_jobs as i64);
        self.batches.set(totals.batches as i64);
        self.relays.set(relays as i64);
    }
}
