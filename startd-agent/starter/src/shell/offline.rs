//! Keeps a job from the network. Its slot needs one, and has no right to make a namespace without.

use std::{io, mem::offset_of, thread};

use nix::{
    libc::{
        AF_NETLINK, AF_UNIX, BPF_ABS, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_LD, BPF_RET, BPF_W, EACCES,
        SECCOMP_RET_ALLOW, SECCOMP_RET_ERRNO, SECCOMP_RET_KILL_PROCESS, SYS_io_uring_setup,
        SYS_socket, seccomp_data, sock_filter,
    },
    sys::prctl,
};

use super::sys;

/// The kernel's `AUDIT_ARCH_` number. Both are little-endian.
#[cfg(target_arch = "x86_64")]
const ARCHITECTURE: u32 = 0xC000_003E;
#[cfg(target_arch = "aarch64")]
const ARCHITECTURE: u32 = 0xC000_00B7;
const FIRST_X32_CALL: u32 = 0x4000_0000;

/// A 32-bit program has other numbers for its calls, so it is ended. io_uring can make sockets too.
/// Netlink stays, since programs list the interfaces with it.
const FILTER: [sock_filter; 14] = [
    load(offset_of!(seccomp_data, arch)),
    skip(BPF_JEQ, ARCHITECTURE, 1, 0),
    answer(SECCOMP_RET_KILL_PROCESS),
    load(offset_of!(seccomp_data, nr)),
    skip(BPF_JGE, FIRST_X32_CALL, 0, 1),
    answer(SECCOMP_RET_KILL_PROCESS),
    skip(BPF_JEQ, SYS_io_uring_setup as u32, 0, 1),
    REFUSE,
    skip(BPF_JEQ, SYS_socket as u32, 0, 4),
    load(offset_of!(seccomp_data, args)),
    skip(BPF_JEQ, AF_UNIX as u32, 2, 0),
    skip(BPF_JEQ, AF_NETLINK as u32, 1, 0),
    REFUSE,
    answer(SECCOMP_RET_ALLOW),
];
const REFUSE: sock_filter = answer(SECCOMP_RET_ERRNO | EACCES as u32);

/// A filter binds one thread and what that starts, for good. So `start` gets a thread of its own.
pub fn confined<T: Send>(start: impl FnOnce() -> io::Result<T> + Send) -> io::Result<T> {
    thread::scope(|scope| {
        let thread = thread::Builder::new().spawn_scoped(scope, || {
            prctl::set_no_new_privs().and_then(|()| sys::filter_this_thread(&FILTER)).map_err(
                |why| io::Error::other(format!("it could not be kept from the network: {why}")),
            )?;
            start()
        })?;
        thread.join().unwrap_or_else(|_| Err(io::Error::other("the thread that starts it crashed")))
    })
}

const fn load(offset: usize) -> sock_filter {
    sock_filter { code: (BPF_LD | BPF_W | BPF_ABS) as u16, jt: 0, jf: 0, k: offset as u32 }
}

/// Passes over one of two numbers of instructions, by how what was loaded compares with `value`.
const fn skip(comparison: u32, value: u32, if_true: u8, if_false: u8) -> sock_filter {
    sock_filter { code: (BPF_JMP | comparison) as u16, jt: if_true, jf: if_false, k: value }
}

const fn answer(verdict: u32) -> sock_filter {
    sock_filter { code: BPF_RET as u16, jt: 0, jf: 0, k: verdict }
}
