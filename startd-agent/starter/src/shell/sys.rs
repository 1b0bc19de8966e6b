//! The system calls for which the libraries have no fitting wrapper.
#![allow(unsafe_code)]

use std::{os::unix::process::ExitStatusExt, process::ExitStatus, ptr::null_mut};

use nix::{errno::Errno, libc, unistd::Pid};

/// Collects one child that has ended. nix's `waitpid` loses one that a real-time signal killed.
pub fn reap() -> Option<(Pid, ExitStatus)> {
    let mut status = 0;
    // SAFETY: `status` outlives the call.
    let pid = unsafe { libc::waitpid(-1, &raw mut status, libc::WNOHANG | libc::__WALL) };
    (pid > 0).then(|| (Pid::from_raw(pid), ExitStatus::from_raw(status)))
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
