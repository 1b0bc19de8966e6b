//! The follower and the commands around it, on a submit host of their own.

mod commands;
mod faults;
mod files;
mod mock;

use std::{
    fs::{self, File},
    os::unix::{fs::symlink, process::CommandExt},
    path::{Path, PathBuf},
    process::Command,
    thread::sleep,
    time::{Duration, Instant},
};

use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use tempfile::TempDir;

use self::mock::{Queue, Shared};
use crate::script::{Outcome, Script};

const FILES: &str = "log = log\noutput = out.$(Process)\nerror = err.$(Process)";

struct Host {
    script: Script,
    queue: Shared,
    folder: TempDir,
}

impl Host {
    fn new() -> Self {
        let queue = Shared::default();
        let host = Self { script: mock::serve(&queue), queue, folder: TempDir::new().unwrap() };
        fs::create_dir(host.path("")).unwrap();
        host
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join("work").join(name)
    }

    fn state(&self, name: &str) -> PathBuf {
        let host = fs::read_to_string("/proc/sys/kernel/hostname").unwrap();
        self.folder.path().join("kondor").join(host.trim()).join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    /// The start of each event in a log, such as `005 (001.000`.
    fn events(&self, log: &str) -> Vec<String> {
        self.read(log).split_terminator("\n...\n").map(|event| event[..12].into()).collect()
    }

    fn command(&self, line: &str) -> Command {
        let (name, arguments) = line.split_once(' ').unwrap();
        let mut command = self.script.command(arguments);
        command.arg0(name).current_dir(self.path("")).env("USER", "ann");
        command.env("XDG_STATE_HOME", self.folder.path());
        command
    }

    fn run(&self, line: &str) -> Outcome {
        Outcome::of(&mut self.command(line))
    }

    /// The script may run `./condor_submit` and `./condor_wait`.
    fn in_shell(&self, script: &str) -> Outcome {
        let model = self.command("condor_wait log");
        for name in ["condor_submit", "condor_wait"]
            .map(|it| self.path(it))
            .iter()
            .filter(|it| !it.exists())
        {
            symlink(model.get_program(), name).unwrap();
        }
        let mut shell = Command::new("/bin/sh");
        shell.env_clear().envs(model.get_envs().filter_map(|(name, value)| Some((name, value?))));
        Outcome::of(shell.current_dir(self.path("")).args(["-c", script]))
    }

    fn write_submit_file(&self, lines: &str, jobs: u32) {
        let head =
            "executable = /bin/true\ntransfer_executable = false\nshould_transfer_files = YES";
        fs::write(self.path("job.sub"), format!("{head}\n{lines}\nqueue {jobs}\n")).unwrap();
    }

    #[track_caller]
    fn submit(&self, lines: &str, jobs: u32) {
        self.write_submit_file(lines, jobs);
        self.run("condor_submit job.sub").text();
    }

    #[track_caller]
    fn wait(&self, log: &str) {
        assert_eq!(self.run(&format!("condor_wait -wait 60 {log}")).text(), "All jobs done.\n");
    }

    fn change(&self, change: impl FnOnce(&mut Queue)) {
        self.queue.send_modify(change);
    }

    fn has_follower(&self) -> bool {
        File::open(self.state("follower.pid")).is_ok_and(|lock| lock.try_lock().is_err())
    }

    /// Once it has called the queue, since before that its id may not be written.
    fn kill_follower(&self) {
        until("a poll", || self.queue.borrow().urls.iter().any(|url| url.contains("wait=true")));
        kill_follower(&self.state("follower.pid"));
        self.await_exit();
    }

    #[track_caller]
    fn await_exit(&self) {
        until("the follower's exit", || !self.has_follower());
    }
}

fn kill_follower(lock: &Path) {
    let id = fs::read_to_string(lock).unwrap().trim().parse().unwrap();
    kill(Pid::from_raw(id), Signal::SIGKILL).unwrap();
}

#[track_caller]
fn until(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !condition() {
        assert!(Instant::now() < deadline, "waited in vain for {what}");
        sleep(Duration::from_millis(10));
    }
}
