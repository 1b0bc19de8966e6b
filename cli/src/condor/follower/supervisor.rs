//! The follower's main loop, which takes new submissions and ends when none is left.

use std::{
    collections::HashMap,
    fs::{self, File},
    rc::{Rc, Weak},
    sync::Arc,
    time::Duration,
};

use tokio::{
    task::{JoinSet, spawn_local},
    time::sleep,
};

use super::{
    errand::{Errand, Turns},
    fault::{At, Fault},
    feed::Feed,
    home::{Home, Shelf, SubmissionId},
    journal::Journal,
    process::{detach, try_lock},
    record::{Record, Target},
    trouble::log,
};

const LOOK_EVERY: Duration = Duration::from_millis(100);
const LITTER_TIME: Duration = Duration::from_hours(24);
const SPOOLED_TIME: Duration = Duration::from_hours(90 * 24);

struct Supervisor {
    home: Home,
    feeds: HashMap<Target, Weak<Feed>>,
    turns: HashMap<(Target, Vec<u64>), Rc<Turns>>,
    errands: JoinSet<()>,
}

/// It needs a `LocalSet`.
pub async fn supervise() -> Result<(), Fault> {
    let home = Home::locate()?;
    let lock = detach(&home)?;
    tidy(&home)?;
    loop {
        let (feeds, turns, errands) = Default::default();
        Supervisor { home: home.clone(), feeds, turns, errands }.work().await?;
        // A submission is recorded before its command tries the lock. So either that command gets
        // the lock, or its record is seen here.
        lock.unlock().at(&home.lock())?;
        if home.unfinished().next().is_none() || !try_lock(&lock).at(&home.lock())? {
            return Ok(());
        }
        sleep(LOOK_EVERY).await;
    }
}

impl Supervisor {
    async fn work(mut self) -> Result<(), Fault> {
        for id in self.home.list(Shelf::Following)? {
            self.follow(id)?;
        }
        loop {
            let mut is_expecting = false;
            for id in self.home.list(Shelf::Incoming)? {
                is_expecting |= !self.take(id)?;
            }
            while self.errands.try_join_next().is_some() {}
            if self.errands.is_empty() && !is_expecting {
                return Ok(());
            }
            sleep(LOOK_EVERY).await;
        }
    }

    /// False while its `condor_submit` is at work.
    fn take(&mut self, id: SubmissionId) -> Result<bool, Fault> {
        let path = self.home.path(Shelf::Incoming, &id);
        let Ok(file) = File::options().write(true).open(&path) else { return Ok(true) };
        if !try_lock(&file).at(&path)? {
            return Ok(false);
        }
        // A submission that is abandoned is removed before it is unlocked.
        if path.exists() {
            fs::rename(&path, self.home.path(Shelf::Following, &id)).at(&path)?;
            self.follow(id)?;
        }
        Ok(true)
    }

    fn follow(&mut self, id: SubmissionId) -> Result<(), Fault> {
        let record: Record = match self.home.load(Shelf::Following, &id) {
            Ok(Some(record)) => record,
            Ok(None) => return Ok(()),
            Err(fault) => {
                let [path, aside] =
                    [Shelf::Following, Shelf::Drafts].map(|it| self.home.path(it, &id));
                log(format_args!("{fault}; it is moved to {}", aside.display()));
                return fs::rename(&path, aside).at(&path);
            }
        };
        let known = self.feeds.entry(record.target.clone()).or_default();
        let feed = known.upgrade().unwrap_or_else(|| {
            let feed = Rc::new(Feed::new(record.target.clone()));
            spawn_local(feed.clone().run());
            feed
        });
        *known = Rc::downgrade(&feed);
        let turns = self.turns.entry((record.target.clone(), record.devices.clone())).or_default();
        let journal = Journal { home: self.home.clone(), id, record: Arc::new(record) };
        self.errands.spawn_local(Errand::new(journal, feed, turns.clone()).run());
        Ok(())
    }
}

/// Removes what kills have left behind, and the records of spooled jobs that nobody came for.
fn tidy(home: &Home) -> Result<(), Fault> {
    use Shelf::*;
    for shelf in [Drafts, Progress, Troubles, Spooled] {
        let kept = if matches!(shelf, Spooled) { SPOOLED_TIME } else { LITTER_TIME };
        let is_followed = |id: &_| home.has(Incoming, id) || home.has(Following, id);
        let litter = home.list(shelf)?.filter(|id| home.age(shelf, id) > kept && !is_followed(id));
        litter.for_each(|id| home.remove(shelf, &id));
    }
    Ok(())
}
