//! The parts of glibc that this library uses, as they are on 64-bit Linux.

use core::ffi::{c_char, c_int, c_void};

pub const SIGINT: c_int = 2;
pub const SIGQUIT: c_int = 3;
pub const SIGTERM: usize = 15;
pub const SIGCHLD: c_int = 17;
pub const SIG_IGN: usize = 1;
pub const SIG_BLOCK: c_int = 0;
pub const SIG_SETMASK: c_int = 2;
pub const PR_SET_PDEATHSIG: c_int = 1;
pub const MSG_WAITALL: c_int = 0x100;
pub const O_RDONLY: c_int = 0;
pub const PT_LOAD: u32 = 1;
pub const PT_INTERP: u32 = 3;
pub const PF_X: u32 = 1;
pub const PF_W: u32 = 2;
pub const PROT_READ: c_int = 1;
pub const PROT_WRITE: c_int = 2;
pub const PROT_EXEC: c_int = 4;
pub const MAP_PRIVATE_ANONYMOUS: c_int = 0x22;
pub const MAP_FAILED: usize = usize::MAX;
pub const MREMAP_TO_FIXED: c_int = 3;
pub const MADV_HUGEPAGE: c_int = 14;

/// `iovec`
#[repr(C)]
pub struct Buffer {
    pub start: *mut c_void,
    pub length: usize,
}

/// `msghdr`
#[repr(C)]
pub struct Message {
    pub address: usize,
    pub address_length: u32,
    pub buffers: *mut Buffer,
    pub buffer_count: usize,
    pub rights: *mut Rights,
    pub rights_length: usize,
    pub flags: c_int,
}

/// A `cmsghdr` and its descriptors.
#[repr(C)]
pub struct Rights {
    pub length: usize,
    pub level: c_int,
    pub kind: c_int,
    pub descriptors: [c_int; 2],
}

/// The start of `dl_phdr_info`.
#[repr(C)]
pub struct Object {
    pub base: usize,
    pub name: *const c_char,
    pub segments: *const Segment,
    pub segment_count: u16,
    /// How many objects the loader has loaded so far.
    pub loads: u64,
}

/// `sigset_t`
#[derive(Default)]
#[repr(C)]
pub struct SignalSet([u64; 16]);

impl SignalSet {
    pub fn add(&mut self, signal: c_int) {
        self.0[0] |= 1 << (signal - 1);
    }
}

/// `struct sigaction`
#[derive(Default)]
#[repr(C)]
pub struct SignalAction {
    pub handler: usize,
    pub mask: SignalSet,
    pub flags: c_int,
    pub restorer: usize,
}

pub fn errno() -> c_int {
    unsafe { *__errno_location() }
}

/// `Elf64_Phdr`
#[repr(C)]
pub struct Segment {
    pub kind: u32,
    pub flags: u32,
    pub offset: usize,
    pub address: usize,
    pub physical_address: usize,
    pub file_size: usize,
    pub size: usize,
    pub alignment: usize,
}

type Visitor = unsafe extern "C" fn(&Object, usize, usize) -> c_int;

#[link(name = "c")]
unsafe extern "C" {
    pub static mut environ: *mut *mut c_char;
    pub fn __errno_location() -> *mut c_int;
    pub safe fn exit(status: c_int) -> !;
    pub safe fn fork() -> c_int;
    pub safe fn getpid() -> c_int;
    pub safe fn getppid() -> c_int;
    pub safe fn setpgid(process: c_int, group: c_int) -> c_int;
    pub safe fn malloc(size: usize) -> *mut u8;
    pub fn free(memory: *mut u8);
    pub fn close(descriptor: c_int) -> c_int;
    pub fn dup2(from: c_int, to: c_int) -> c_int;
    pub fn closedir(folder: usize) -> c_int;
    pub fn readdir(folder: usize) -> usize;
    pub fn getauxval(key: usize) -> usize;
    pub safe fn sched_yield() -> c_int;
    pub fn sigaction(signal: c_int, new: *const SignalAction, old: *mut SignalAction) -> c_int;
    pub fn sigprocmask(how: c_int, new: *const SignalSet, old: *mut SignalSet) -> c_int;
    pub fn posix_spawnattr_setsigmask(attributes: usize, signals: &SignalSet) -> c_int;
    pub fn posix_spawnattr_setsigdefault(attributes: usize, signals: &SignalSet) -> c_int;
    pub fn posix_spawnattr_setflags(attributes: usize, flags: i16) -> c_int;
    pub fn perror(text: *const c_char);
    pub fn setenv(name: *const c_char, value: *const c_char, replace: c_int) -> c_int;
    pub fn unsetenv(name: *const c_char) -> c_int;
    pub fn wait4(process: c_int, status: &mut c_int, flags: c_int, usage: &mut Usage) -> c_int;
    pub fn waitpid(process: c_int, status: &mut c_int, flags: c_int) -> c_int;
    pub fn recvmsg(socket: c_int, message: &mut Message, flags: c_int) -> isize;
    pub fn recv(socket: c_int, buffer: *mut c_void, length: usize, flags: c_int) -> isize;
    pub fn write(socket: c_int, buffer: *const c_void, length: usize) -> isize;
    pub fn dl_iterate_phdr(visit: Visitor, data: usize) -> c_int;
    pub fn mmap(
        address: usize,
        length: usize,
        protection: c_int,
        flags: c_int,
        file: c_int,
        offset: usize,
    ) -> usize;
    pub fn mremap(address: usize, length: usize, new_length: usize, flags: c_int, ...) -> usize;
    pub fn munmap(address: usize, length: usize) -> c_int;
    pub fn mprotect(address: usize, length: usize, protection: c_int) -> c_int;
    pub fn madvise(address: usize, length: usize, advice: c_int) -> c_int;
}

/// `struct rusage`. Each time has seconds and microseconds.
#[repr(C)]
#[derive(Default)]
pub struct Usage {
    pub user_time: [i64; 2],
    pub system_time: [i64; 2],
    counts: [i64; 14],
}
