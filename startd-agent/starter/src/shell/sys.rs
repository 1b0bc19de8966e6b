//! The system calls for which the libraries have no fitting wrapper.
#![allow(unsafe_code)]

use std::{
    mem, os::unix::process::ExitStatusExt, process::ExitStatus, ptr::null_mut, time::Duration,
};

use nix::{errno::Errno, libc, unistd::Pid};

use crate::slot::Usage;

/// Collects one child that has ended. Its usage covers the descendants that it has waited for.
pub fn reap() -> Option<(Pid, ExitStatus, Usage)> {
    let mut status = 0;
    // SAFETY: it is made of integers.
    let mut used: libc::rusage = unsafe { mem::zeroed() };
    let flags = libc::WNOHANG | libc::__WALL;
    // SAFETY: `status` and `used` outlive the call.
    let pid = unsafe { libc::wait4(-1, &raw mut status, flags, &raw mut used) };
    let duration = |time: libc::timeval| {
        Duration::from_secs(time.tv_sec as u64) + Duration::from_micros(time.tv_usec as u64)
    };
    let usage = Usage {
        cpu_time: duration(used.ru_utime) + duration(used.ru_stime),
        peak_memory_bytes: (used.ru_maxrss as u64) << 10,
    };
    (pid > 0).then(|| (Pid::from_raw(pid), ExitStatus::from_raw(status), usage))
}

/// This process's niceness, scheduling policy and I/O priority, as values to compare.
pub fn priorities() -> [libc::c_long; 3] {
    const IOPRIO_WHO_PROCESS: libc::c_int = 1;
    // SAFETY: these calls take integers and only read.
    unsafe {
        [
            libc::syscall(libc::SYS_getpriority, libc::PRIO_PROCESS, 0),
            libc::syscall(libc::SYS_sched_getscheduler, 0),
            libc::syscall(libc::SYS_ioprio_get, IOPRIO_WHO_PROCESS, 0),
        ]
    }
}

/// Puts a seccomp filter on the calling thread alone.
pub fn filter_this_thread(filter: &[libc::sock_filter]) -> nix::Result<()> {
    let len = filter.len().try_into().or(Err(Errno::EINVAL))?;
    let program = libc::sock_fprog { len, filter: filter.as_ptr().cast_mut() };
    let mode = libc::c_ulong::from(libc::SECCOMP_MODE_FILTER);
    // SAFETY: the kernel only copies the program, which outlives the call.
    Errno::result(unsafe { libc::prctl(libc::PR_SET_SECCOMP, mode, &raw const program) }).map(drop)
}

#[derive(Clone, Copy)]
pub enum IpcKind {
    Memory,
    Queue,
    Semaphores,
}

pub fn remove_ipc_object(kind: IpcKind, id: i32) -> nix::Result<()> {
    // SAFETY: IPC_RMID uses no buffer.
    let result = unsafe {
        match kind {
            IpcKind::Memory => libc::shmctl(id, libc::IPC_RMID, null_mut()),
            IpcKind::Queue => libc::msgctl(id, libc::IPC_RMID, null_mut()),
            IpcKind::Semaphores => libc::semctl(id, 0, libc::IPC_RMID),
        }
    };
    Errno::result(result).map(drop)
}

/// Has large buffers go back to the kernel when they are freed. By default glibc learns to keep
/// them, and one job's output would count against the memory limit of every later job.
pub fn release_large_buffers() {
    // SAFETY: this takes integers, and no other thread is allocating.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 128 << 10);
    }
}
