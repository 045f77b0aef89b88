//! The state of this process: what its variables told it, and whether it has a trace.

use core::ffi::c_char;
use core::sync::atomic::{AtomicIsize, AtomicU8, Ordering};

use super::writer::{self, TraceFile};
use crate::environment;
use crate::format::{Gap, Kind, PARENT_DIGITS, SERVE};
use crate::glibc::environ;
use crate::syscalls::{self, AT_FDCWD, PathBuffer, bytes_of};

/// What a process knows once it has read its variables. It does not change after that.
pub struct ProcessState {
    pub library: &'static [u8],
    /// The device and the inode of the library.
    pub library_identity: [u64; 2],
    /// The loader of this process. Only a program with the same one has the same C library.
    pub loader: &'static [u8],
    is_server: bool,
}

pub static mut STATE: ProcessState = ProcessState {
    library: &[],
    library_identity: [0; 2],
    loader: &[],
    is_server: false,
};

static mut LIBRARY_PATH: PathBuffer = PathBuffer::new();
static mut TRACE_PATH: PathBuffer = PathBuffer::new();

/// Whether the variables have been read.
static IS_INITIALISED: AtomicU8 = AtomicU8::new(0);

/// The process that loaded this program, as opposed to one that was forked from it.
static FIRST_PROCESS: AtomicIsize = AtomicIsize::new(0);

pub fn state() -> &'static ProcessState {
    unsafe { &*core::ptr::addr_of!(STATE) }
}

pub fn is_server() -> bool {
    state().is_server
}

/// Whether this process loaded its program, and is no fork of the one that did.
pub fn is_first_process() -> bool {
    syscalls::process_id() == FIRST_PROCESS.load(Ordering::Relaxed)
}

/// The trace, unless there is none or it is incomplete already.
#[inline]
pub fn active() -> Option<&'static TraceFile> {
    initialise();
    writer::attached()
}

/// Call this for a call whose effects cannot be traced.
pub fn mark_incomplete() {
    if let Some(trace) = active() {
        trace.set_gap(Gap::UntracedCall);
    }
}

// MemorySanitizer would take what this library writes for uninitialised memory.
core::arch::global_asm!(
    ".weak __msan_init",
    ".pushsection .data.rel.ro, \"aw\"",
    ".balign 8",
    ".globl MEMORY_SANITIZER",
    ".hidden MEMORY_SANITIZER",
    "MEMORY_SANITIZER: .quad __msan_init",
    ".popsection",
);

unsafe extern "C" {
    static MEMORY_SANITIZER: usize;
}

/// Another library's constructor may run before this one's, so every function here calls this first.
#[inline]
pub fn initialise() {
    if IS_INITIALISED.load(Ordering::Relaxed) == 0 {
        unsafe { initialise_now() };
    }
}

#[cold]
unsafe fn initialise_now() {
    // The C library has not been set up yet.
    if environ.is_null() {
        return;
    }
    if IS_INITIALISED.swap(1, Ordering::Relaxed) != 0 {
        return;
    }
    let library_buffer = &mut *core::ptr::addr_of_mut!(LIBRARY_PATH);
    let mut trace_buffer = PathBuffer::new();
    let mut as_given = PathBuffer::new();
    let Some((given, trace)) = environment::take_variables(&mut as_given, &mut trace_buffer) else {
        return;
    };
    let Some(mut library) = absolute(bytes_of(given), library_buffer) else {
        return;
    };
    // The loader would take such a path for two. A child then gets it only in the same folder.
    if bytes_of(library).iter().any(|byte| b" :".contains(byte)) {
        library = library_buffer.join(&[bytes_of(given)]).unwrap_or(library);
    }
    STATE.library = bytes_of(library);
    STATE.library_identity = syscalls::status(AT_FDCWD, library)
        .unwrap_or_default()
        .identity;
    match bytes_of(trace).split_at_checked(PARENT_DIGITS) {
        Some((parent, [b':', path @ ..])) => {
            attach(path);
            if let Some(trace) = active() {
                trace.write(Kind::Parent, [parent].into_iter());
            }
        }
        _ if bytes_of(trace) == SERVE.as_bytes() => STATE.is_server = true,
        _ => attach(bytes_of(trace)),
    }
}

/// A child may start in another folder.
unsafe fn absolute(path: &[u8], buffer: &mut PathBuffer) -> Option<*mut c_char> {
    if path.starts_with(b"/") {
        return buffer.join(&[path]);
    }
    buffer.join(&[PathBuffer::new().path_of(AT_FDCWD)?, b"/", path])
}

pub unsafe fn attach(path: &[u8]) {
    FIRST_PROCESS.store(syscalls::process_id(), Ordering::Relaxed);
    if let Some(path) = absolute(path, &mut *core::ptr::addr_of_mut!(TRACE_PATH)) {
        writer::attach(path);
    }
    if core::ptr::read_volatile(&raw const MEMORY_SANITIZER) != 0 {
        mark_incomplete();
    }
}
