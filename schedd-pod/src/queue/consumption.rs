//! What a batch's attempts have used, summed as they end so that a report reads none of them.

use kondor_protocol::v1::{Spread, Usage};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Consumption {
    pub attempts: u64,
    pub wall_millis: Gauge,
    /// Its sum is that of the CPU time in milliseconds, so that a long attempt weighs more.
    pub millicpus: Gauge,
    pub peak_memory_bytes: Gauge,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Gauge {
    pub sum: f64,
    pub max: f64,
}

impl Gauge {
    fn add(&mut self, amount: f64, level: f64) {
        self.sum += amount;
        self.max = self.max.max(level);
    }

    fn spread(self, divisor: f64) -> Spread {
        let mean = (self.sum / divisor).min(self.max);
        Spread { mean: mean.round() as u64, max: self.max.round() as u64 }
    }
}

impl Consumption {
    pub fn add(&mut self, usage: Usage) {
        let [wall, cpu, memory] =
            [usage.wall_millis, usage.cpu_millis, usage.peak_memory_bytes].map(|it| it as f64);
        self.attempts += 1;
        self.wall_millis.add(wall, wall);
        self.millicpus.add(cpu, 1000.0 * cpu / wall.max(1.0));
        self.peak_memory_bytes.add(memory, memory);
    }

    /// Of wall time, CPU and memory.
    pub fn spreads(&self) -> [Option<Spread>; 3] {
        let attempts = self.attempts as f64;
        [
            self.wall_millis.spread(attempts),
            self.millicpus.spread(self.wall_millis.sum.max(1.0) / 1000.0),
            self.peak_memory_bytes.spread(attempts),
        ]
        .map(|spread| (self.attempts > 0).then_some(spread))
    }
}
