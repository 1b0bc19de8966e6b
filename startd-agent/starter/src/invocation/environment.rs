//! The variables that every job of a slot gets, besides those of its container.

use std::{
    ffi::{OsStr, OsString},
    num::NonZeroU32,
    path::{Path, PathBuf},
};

use super::Environment;

/// Those that HTCondor sets to a slot's number of cores.
const THREAD_COUNTS: [&str; 12] = [
    "CUBACORES",
    "GOMAXPROCS",
    "JULIA_NUM_THREADS",
    "MKL_NUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OMP_THREAD_LIMIT",
    "OPENBLAS_NUM_THREADS",
    "PYTHON_CPU_COUNT",
    "ROOT_MAX_THREADS",
    "TF_LOOP_PARALLEL_ITERATIONS",
    "TF_NUM_THREADS",
];

pub struct Facts<'a> {
    pub is_root: bool,
    pub cpus: NonZeroU32,
    pub scratch: &'a Path,
    pub job_ad: PathBuf,
    pub machine_ad: PathBuf,
}

pub fn complete(
    mut environment: Environment,
    facts: Facts,
    is_writable: impl Fn(&Path) -> bool,
) -> Environment {
    for name in THREAD_COUNTS {
        environment.entry(name.into()).or_insert_with(|| facts.cpus.to_string().into());
    }
    // Programs turn to this where the uid is not in /etc/passwd.
    if environment.get(OsStr::new("USER")).is_none_or(|name| name.is_empty()) {
        environment.insert("USER".into(), if facts.is_root { "root" } else { "kondor" }.into());
    }
    // An image names folders for its own user, and a runtime gives an unknown uid the home "/".
    for (name, usual) in [("HOME", None), ("TMPDIR", Some("/tmp"))] {
        let given = environment.remove(OsStr::new(name));
        let mut folders = given.into_iter().chain(usual.map(OsString::from));
        let folder = folders.find(|folder| is_writable(folder.as_ref()));
        environment.insert(name.into(), folder.unwrap_or_else(|| facts.scratch.into()));
    }
    environment.extend([
        ("_CONDOR_SCRATCH_DIR".into(), facts.scratch.into()),
        ("_CONDOR_JOB_AD".into(), facts.job_ad.into()),
        ("_CONDOR_MACHINE_AD".into(), facts.machine_ad.into()),
    ]);
    environment
}

#[cfg(test)]
mod tests {
    use super::*;

    const NAMES: [&str; 5] = ["USER", "HOME", "TMPDIR", "OMP_NUM_THREADS", "GOMAXPROCS"];

    fn completed(given: &[&str], writable: &[&str]) -> [OsString; 5] {
        let given = NAMES.iter().zip(given).map(|(name, value)| (name.into(), value.into()));
        let facts = Facts {
            is_root: false,
            cpus: NonZeroU32::new(3).unwrap(),
            scratch: "/scratch".as_ref(),
            job_ad: PathBuf::new(),
            machine_ad: PathBuf::new(),
        };
        let is_writable = |folder: &Path| writable.iter().any(|it| folder == Path::new(it));
        let environment = complete(given.collect(), facts, is_writable);
        NAMES.map(|name| environment[OsStr::new(name)].clone())
    }

    #[test]
    fn what_the_container_sets_stays_if_a_job_can_use_it() {
        let given = ["ann", "/home/ann", "/big", "8"];
        assert_eq!(completed(&given, &given), ["ann", "/home/ann", "/big", "8", "3"]);
        assert_eq!(completed(&given, &["/tmp"]), ["ann", "/scratch", "/tmp", "8", "3"]);
        assert_eq!(completed(&[], &[]), ["kondor", "/scratch", "/scratch", "3", "3"]);
    }
}
