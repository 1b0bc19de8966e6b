//! Where `--follow` reads next. Each read is a short call that names an attempt and an offset, so no
//! time limit or restart on the way can lose or repeat a byte.

use kondor_crds::queue::{JobState, LogProgress, LogQuery};

#[derive(Debug, PartialEq)]
pub enum Next {
    Read,
    /// The job is between attempts, when the server would not put off its answer.
    Pause,
    Attempt(u32),
    /// No more will come unless the job is released.
    Held,
    End,
}

pub struct Follower {
    query: LogQuery,
    /// The user asked for one attempt.
    pinned: bool,
}

impl Follower {
    pub fn new(query: LogQuery) -> Self {
        Self { query, pinned: query.attempt != 0 }
    }

    /// Goes on from a place in one attempt, and then through the later ones.
    pub fn resuming(query: LogQuery) -> Self {
        Self { query, pinned: false }
    }

    pub fn query(&self) -> LogQuery {
        self.query
    }

    /// Takes the answer to [`Self::query`], and returns what to print of it.
    pub fn advance<'a>(&mut self, progress: LogProgress, data: &'a [u8]) -> (&'a [u8], Next) {
        let awaited_first_start = self.query.wait && self.query.attempt == 0;
        self.query.wait = true;
        if awaited_first_start && progress.attempt > 1 {
            self.query.attempt = 1;
            return (&[], Next::Read);
        }
        self.query.attempt = progress.attempt;
        self.query.offset = progress.next_offset;
        let is_held = progress.state == JobState::Held;
        let next = if is_held && progress.starts == 0 {
            Next::Held
        } else if !progress.complete {
            Next::Read
        } else if self.pinned {
            Next::End
        } else if progress.attempt < progress.starts {
            self.query = LogQuery { attempt: progress.attempt + 1, offset: 0, ..self.query };
            Next::Attempt(self.query.attempt)
        } else if progress.state.is_finished() {
            Next::End
        } else if is_held {
            Next::Held
        } else {
            Next::Pause
        };
        (data, next)
    }
}

#[cfg(test)]
mod tests {
    use kondor_crds::queue::JobState::*;

    use super::*;

    fn open(attempt: u32, state: JobState) -> LogProgress {
        LogProgress { attempt, complete: false, next_offset: 0, starts: attempt, state }
    }

    fn ended(attempt: u32, starts: u32, state: JobState) -> LogProgress {
        LogProgress { attempt, complete: true, next_offset: 0, starts, state }
    }

    fn place(follower: &Follower) -> (u32, u64) {
        (follower.query.attempt, follower.query.offset)
    }

    #[test]
    fn it_goes_through_a_retry_to_the_end_of_the_job() {
        let mut follower = Follower::new(LogQuery::default());
        for (progress, data, next_offset, next, then) in [
            (open(0, Idle), "", 0, Next::Read, (0, 0)),
            (open(1, Running), "abc", 3, Next::Read, (1, 3)),
            (ended(1, 1, Idle), "d", 900, Next::Pause, (1, 900)),
            (ended(1, 2, Succeeded), "", 900, Next::Attempt(2), (2, 0)),
            (ended(2, 2, Succeeded), "ef", 2, Next::End, (2, 2)),
        ] {
            let progress = LogProgress { next_offset, ..progress };
            assert_eq!(follower.advance(progress, data.as_bytes()), (data.as_bytes(), next));
            assert_eq!(place(&follower), then);
        }
    }

    #[test]
    fn attempts_that_pass_between_two_reads_are_not_skipped() {
        let mut follower = Follower::new(LogQuery::default());
        follower.advance(open(0, Idle), b"");
        assert_eq!(follower.advance(open(3, Running), b"third"), (&b""[..], Next::Read));
        assert_eq!(place(&follower), (1, 0));
    }

    #[test]
    fn it_begins_with_the_latest_attempt() {
        let mut follower = Follower::new(LogQuery::default());
        let progress = LogProgress { next_offset: 5, ..open(3, Running) };
        assert_eq!(follower.advance(progress, b"third"), (&b"third"[..], Next::Read));
        assert_eq!(place(&follower), (3, 5));
    }

    #[test]
    fn a_chosen_attempt_is_the_only_one() {
        let mut follower = Follower::new(LogQuery { attempt: 1, ..LogQuery::default() });
        assert_eq!(follower.advance(ended(1, 2, Running), b"").1, Next::End);
    }

    #[test]
    fn a_hold_ends_the_wait_once_the_output_is_whole() {
        let next = |progress| Follower::new(LogQuery::default()).advance(progress, b"").1;
        assert_eq!(next(open(0, Held)), Next::Held);
        assert_eq!(next(open(1, Held)), Next::Read);
        assert_eq!(next(ended(1, 1, Held)), Next::Held);
    }

    #[test]
    fn a_job_that_fails_without_starting_ends_the_wait() {
        let mut follower = Follower::new(LogQuery::default());
        assert_eq!(follower.advance(ended(0, 0, Failed), b"").1, Next::End);
    }
}
