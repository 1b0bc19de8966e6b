//! `condor_submit`, and `kubectl kondor convert`, which shares its way from a file to a JobBatch.

pub mod convert;
mod delivery;
pub(super) mod host;
mod manifest;
mod options;
mod report;
mod source;

use std::{
    fs::File,
    io::{self, BufWriter, Write},
    iter,
    process::ExitCode,
};

use kondor_submit::{JobAd, Submission, Warning};
use nix::unistd::{getgid, getgroups, getuid};
use serde_json::Value;

use self::{
    delivery::{Undelivered, deliver},
    host::ThisMachine,
    options::{Options, USAGE},
    report::{Report, warn},
    source::Source,
};
use super::{
    Outcome, Queue,
    follower::{self, JobFiles, Jobs},
    translate::{Purpose, Site, User, translate},
    user_name,
};
use crate::error::Error;

const DRY_RUN_CLUSTER: u64 = 1;

pub async fn run(words: Vec<String>) -> Outcome {
    let options = Options::parse(words)?;
    if options.wants_help {
        writeln!(io::stdout(), "{USAGE}")?;
        return Ok(ExitCode::SUCCESS);
    }
    if let (Some(out), None, None) = (&options.dry_run, &options.file, &options.queue) {
        let why =
            format!("-dry-run would overwrite {out}: name the submit file too, or - for stdin");
        return Err(Error::Unmet(why).into());
    }
    let source = Source::read(&options)?;
    let report = Report::begin(options.style(), options.dry_run.is_some());
    let outcome = match &options.dry_run {
        Some(out) => dry_run(&source, out),
        None => submit(&source, &options).await,
    };
    let (submission, cluster) = outcome.inspect_err(|_| report.break_off())?;
    report.end(&submission, cluster);
    warn(&submission.warnings);
    Ok(ExitCode::SUCCESS)
}

fn dry_run(source: &Source, out: &str) -> Result<(Submission, u64), Error> {
    let mut submission = source.expand(DRY_RUN_CLUSTER)?;
    let write = |out: &mut dyn Write| {
        let mut out = BufWriter::new(out);
        submission.write_dry_run(&mut out).and_then(|()| out.flush())
    };
    match out {
        "-" => write(&mut io::stdout())?,
        _ => File::create(out)
            .and_then(|mut file| write(&mut file))
            .map_err(|why| Error::Unmet(format!("cannot write {out}: {why}")))?,
    }
    if !submission.jobs.is_empty() {
        let outcome = translate(&mut submission, &source.site(Purpose::Queue));
        submission.warnings.extend(match outcome {
            Ok(translation) => translation.remarks.warnings,
            Err(refusal) => {
                vec![Warning { location: None, text: format!("Kondor would refuse it: {refusal}") }]
            }
        });
    }
    Ok((submission, DRY_RUN_CLUSTER))
}

async fn submit(source: &Source<'_>, options: &Options) -> Result<(Submission, u64), Error> {
    let queue = Queue::open(options.access_point.as_deref()).await?;
    let reservation = queue.cluster.reserve_cluster(&queue.access_point).await?;
    let number = reservation.cluster;
    let mut submission = source.expand(number)?;
    if submission.jobs.is_empty() {
        return Ok((submission, number));
    }
    let user = this_user();
    let site = Site {
        default_image: &reservation.default_image,
        gpu_resource: &reservation.gpu_resource,
        shared_file_systems: Some(&reservation.shared_file_systems),
        user: Some(&user),
        ..source.site(Purpose::Queue)
    };
    let mut translation = translate(&mut submission, &site)?;
    if !options.skips_checks {
        submission.check_files(&ThisMachine)?;
    }
    submission.warnings.append(&mut translation.remarks.warnings);

    let is_followed = options.is_spooling
        || may_leave_files(&translation.spec)
        || submission.ads().any(|ad| names_a_local_file(&ad));
    translation.spec["reservedCluster"] = number.into();
    if is_followed {
        translation.spec["recordEvents"] = true.into();
    }
    // Numbers begin anew in each AccessPoint's queue, and a namespace may use several.
    let suffix = String::from_iter(iter::repeat_with(fastrand::lowercase).take(5));
    let name = format!("condor-{number}-{suffix}");
    let mut batch = manifest::batch(&name, &queue.access_point, translation)?;
    batch.manifest["metadata"]["namespace"] = queue.cluster.namespace().into();
    batch.pack().await?.send(&queue.cluster.spool(&queue.access_point)).await?;

    let pending = is_followed.then(|| {
        let followed = follower::Submission {
            access_point: queue.access_point.clone(),
            cluster: number,
            batch: name.clone(),
            jobs: local_files(&submission),
            is_spooled: options.is_spooling,
        };
        follower::record(&queue.cluster, followed)
    });
    let pending = pending.transpose()?;
    match deliver(&queue, &batch.manifest, &name, number).await {
        Ok(summary) => {
            if let Some(pending) = pending {
                pending.confirm(&summary);
            }
            Ok((submission, number))
        }
        Err(Undelivered { error, is_gone }) => {
            if let Some(pending) = pending.filter(|_| is_gone) {
                pending.abandon();
            }
            Err(error)
        }
    }
}

fn this_user() -> User {
    let groups = getgroups().unwrap_or_default().into_iter().map(|group| group.as_raw());
    let (uid, gid) = (getuid().as_raw(), getgid().as_raw());
    User { name: user_name(), uid, gid, groups: groups.filter(|group| *group != gid).collect() }
}

/// Only an empty list of outputs rules that out.
fn may_leave_files(spec: &Value) -> bool {
    let variants = spec["variants"].as_object().into_iter().flat_map(|all| all.values());
    let mut lists = variants.filter_map(|it| it.get("outputs")).chain([&spec["job"]["outputs"]]);
    lists.any(|list| list.as_array().is_none_or(|list| !list.is_empty()))
}

fn names_a_local_file(ad: &JobAd) -> bool {
    let mut names = ["UserLog", "Out", "Err"].into_iter().filter_map(|name| ad.string(name));
    names.any(|name| !matches!(&*name, "" | "/dev/null"))
}

fn local_files(submission: &Submission) -> Jobs {
    let mut jobs = Jobs::default();
    for ad in submission.ads() {
        let [folder, log, output, error, remaps] =
            ["Iwd", "UserLog", "Out", "Err", "TransferOutputRemaps"]
                .map(|name| ad.string(name).unwrap_or_default());
        jobs.push(&JobFiles {
            folder: &folder,
            log: &log,
            output: &output,
            error: &error,
            remaps: &remaps,
            results: &ad.files("TransferOutput").unwrap_or_default(),
            preserves_paths: ad.value("PreserveRelativePaths").is_true(),
            streams_output: ad.value("StreamOut").is_true(),
            streams_error: ad.value("StreamErr").is_true(),
        });
    }
    jobs
}
