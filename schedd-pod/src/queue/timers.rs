//! Each batch has one alarm, for the first thing that time will do to it.

use std::mem::take;

use super::{Queue, job_ad::Meter, records::ClusterId};

impl Queue {
    pub(super) fn set_batch_alarm(&mut self, cluster: ClusterId) {
        let Some(batch) = self.batches.get_mut(&cluster) else { return };
        let wake = batch.jobs.next_wake().map(|(at, _)| at);
        let alarm = wake.or_else(|| batch.expires_at(self.expire_after_millis));
        if let Some(earlier) = std::mem::replace(&mut batch.alarm, alarm) {
            self.batch_alarms.remove(&(earlier, cluster));
        }
        self.batch_alarms.extend(alarm.map(|at| (at, cluster)));
    }

    pub(super) fn ring_batch_alarms(&mut self) {
        let mut meter = Meter::new(self.now);
        while meter.has_steps_for_a_review()
            && let Some(&(at, cluster)) = self.batch_alarms.first().filter(|it| it.0 <= self.now)
        {
            self.batch_alarms.remove(&(at, cluster));
            let Some(batch) = self.batches.get_mut(&cluster) else { continue };
            let expires =
                batch.expires_at(self.expire_after_millis).is_some_and(|it| it <= self.now);
            if expires {
                batch.expire(self.now);
                let (namespace, freed) =
                    (batch.record.namespace.clone(), take(&mut batch.progress.log_bytes));
                self.count_logs(&namespace, freed, 0);
            }
            if self.batches.get_mut(&cluster).is_some_and(|it| it.review(&mut meter)) || expires {
                self.batch_changed(cluster);
            } else {
                self.set_batch_alarm(cluster);
            }
        }
    }
}
