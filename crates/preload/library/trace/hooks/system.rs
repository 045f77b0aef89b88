//! The functions that ask for something other than a file: a variable, the time, randomness, the
//! machine or the network.

use core::ffi::{c_char, c_int};
use core::sync::atomic::{AtomicU64, Ordering};

use super::read::opening;
use super::write::record_rename;
use crate::format::Kind;
use crate::syscalls::{PathBuffer, bytes_of, number};
use crate::trace::process::{active, mark_incomplete};
use crate::trace::record::{record, record_once, record_outcome};

/// The hashes of some names that it has recorded. Programs ask for a few again and again.
static ASKED: [AtomicU64; 128] = [const { AtomicU64::new(0) }; 128];

fn record_variable(name: &[u8]) {
    let Some(trace) = active() else {
        return;
    };
    // This is FNV-1a.
    let mut hash: u64 = 0xcbf2_9ce4_8422_2325;
    for &byte in name {
        hash = (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    }
    if ASKED[hash as usize % ASKED.len()].swap(hash, Ordering::Relaxed) != hash {
        trace.write(Kind::Asked, [name].into_iter());
    }
}

wrap!(getenv, secure_getenv: (name: *const c_char) -> usize, |real| {
    record_variable(bytes_of(name));
    real(name)
});

before!(record_once(Kind::Clock); time, gettimeofday, clock_gettime, timespec_get, clock, times, ftime);
before!(record_once(Kind::LocalTime); localtime, localtime_r, ctime, ctime_r);
before!(record_once(Kind::Randomness); getrandom, getentropy, arc4random, arc4random_buf, arc4random_uniform);
before!(record_once(Kind::Status); fstat, fstat64, __fxstat, __fxstat64);
before!(record_once(Kind::Locale); setlocale, newlocale);
before!(record_once(Kind::Machine); uname, gethostname, gethostid, sysinfo, get_nprocs, sched_getaffinity, getloadavg);
before!(record_once(Kind::Machine); getuid, geteuid, getlogin, getlogin_r, getpwuid, getpwuid_r, getpwnam, getpwnam_r);
before!(record_once(Kind::Machine); getgid, getegid, getpid, getppid);
before!(record_once(Kind::Folder); getcwd, __getcwd_chk, get_current_dir_name);
before!(record_once(Kind::Network); connect, bind, getaddrinfo, gethostbyname, gethostbyname_r, shm_open, mq_open, msgget);

wrap!(sysconf: (name: c_int) -> isize, |real| {
    const PROCESSORS_AND_MEMORY: core::ops::RangeInclusive<c_int> = 83..=86;
    if PROCESSORS_AND_MEMORY.contains(&name) {
        record_once(Kind::Machine);
    }
    real(name)
});

// A pair of sockets inside the command needs no address.
wrap!(sendto: (socket: c_int, a: usize, b: usize, c: usize, address: usize, d: usize) -> isize, |real| {
    if address != 0 {
        record_once(Kind::Network);
    }
    real(socket, a, b, c, address, d)
});

// After these, a path may mean another file, or a system call of this library's may be forbidden.
before!(mark_incomplete(); chroot, mount, unshare, setns, ptrace);

wrap!(prctl: (option: c_int, a: usize, b: usize, c: usize, d: usize) -> c_int, |real| {
    const PR_SET_SECCOMP: c_int = 22;
    if option == PR_SET_SECCOMP {
        mark_incomplete();
    }
    real(option, a, b, c, d)
});

/// What goes through an io_uring cannot be seen. CMake's libuv asks for one at every start, and does
/// as well without.
#[inline(never)]
unsafe fn is_cmake() -> bool {
    let mut buffer = PathBuffer::new();
    let program = buffer.read_link(c"/proc/self/exe".as_ptr());
    program.is_some_and(|path| path.ends_with(b"/cmake"))
}

wrap!(syscall: (call: usize, a: usize, b: usize, c: usize, d: usize, e: usize, f: usize) -> isize, |real| {
    let perform = || real(call, a, b, c, d, e, f);
    let folder = a as c_int;
    let path = b as *const c_char;
    match call {
        number::OPENAT => return opening(folder, path, c as c_int, || perform() as c_int) as isize,
        number::GETRANDOM => record_once(Kind::Randomness),
        number::CLOCK_GETTIME => record_once(Kind::Clock),
        number::IO_URING_SETUP if active().is_some() && is_cmake() => {
            const ENOSYS: c_int = 38;
            *crate::glibc::__errno_location() = ENOSYS;
            return -1;
        }
        _ if number::UNTRACED.contains(&call) => mark_incomplete(),
        _ => {}
    }
    let result = perform();
    match call {
        number::STATX | number::FSTATAT => record_outcome(result == 0, Kind::Examined, folder, path),
        number::GETDENTS if result > 0 => record(Kind::Listed, folder, c".".as_ptr()),
        number::RENAMEAT2 => record_rename(result as c_int, (folder, path), (c as c_int, d as *const c_char)),
        _ => {}
    }
    result
});
