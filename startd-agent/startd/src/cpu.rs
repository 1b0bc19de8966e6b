//! Samples the node's CPU time. A container sees the host's `/proc/stat`.

use std::{
    fs::File,
    io::{self, BufRead, BufReader},
    time::{Duration, Instant},
};

use tokio::time::sleep;

use crate::Warden;

const PATH: &str = "/proc/stat";
const INTERVAL: Duration = Duration::from_secs(1);
/// The kernel's `USER_HZ` is 100.
const MILLIS_PER_TICK: u64 = 10;

pub async fn sample(warden: Warden) {
    loop {
        match read() {
            Ok(total) => warden.node_has_used(total, Instant::now()),
            Err(error) => tracing::warn!(%error, "could not read {PATH}"),
        }
        sleep(INTERVAL).await;
    }
}

fn read() -> io::Result<Duration> {
    let mut line = String::new();
    BufReader::new(File::open(PATH)?).read_line(&mut line)?;
    busy_time(&line).ok_or_else(|| io::Error::other(format!("it begins with {line:?}")))
}

/// Time that a hypervisor stole is not the node's work, and its guests' is part of `user`.
fn busy_time(line: &str) -> Option<Duration> {
    let columns = line.strip_prefix("cpu ")?.split_whitespace();
    let ticks = columns.map(|it| it.parse().ok()).collect::<Option<Vec<u64>>>()?;
    let [user, nice, system, _idle, _iowait, irq, softirq, ..] = ticks[..] else { return None };
    Some(Duration::from_millis((user + nice + system + irq + softirq) * MILLIS_PER_TICK))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn idle_waiting_and_stolen_time_is_not_busy() {
        let line = "cpu  1 2 4 1000 2000 8 16 4000 1 1\n";
        assert_eq!(busy_time(line), Some(Duration::from_millis(310)));
        for line in ["", "cpu  1 2 3", "cpu0 1 2 3 4 5 6 7", "cpu  1 2 3 4 5 6 x"] {
            assert_eq!(busy_time(line), None, "{line}");
        }
    }

    #[test]
    fn this_kernels_file_is_understood() {
        assert!(read().unwrap() > Duration::ZERO);
    }
}
