//! Records what a process does, by standing in for the C library's functions.
//!
//! Each of them calls the real one, and then notes what it found. Files that the C library opens for
//! itself, such as its locale data, are not seen.

mod changing;
mod loading;
mod reading;
mod spawning;
mod surroundings;
mod writer;

use core::ffi::{c_char, c_int};
use core::sync::atomic::{AtomicIsize, AtomicU8, Ordering};

use crate::environment;
use crate::format::{Gap, Kind, PARENT_DIGITS, SERVE};
use crate::glibc::{self, environ};
use crate::kernel::{self, AT_FDCWD, PathBuffer, bytes_of};
use loading::note_libraries;
use writer::{Trace, active};

/// What a process knows once it has read its variables. It does not change after that.
struct Own {
    library: &'static [u8],
    /// The device and the inode of the library.
    library_identity: [u64; 2],
    /// The loader of this process. Only a program with the same one has the same C library.
    loader: &'static [u8],
    is_server: bool,
}

static mut OWN: Own = Own {
    library: &[],
    library_identity: [0; 2],
    loader: &[],
    is_server: false,
};

static mut LIBRARY_PATH: PathBuffer = PathBuffer::new();
static mut TRACE_PATH: PathBuffer = PathBuffer::new();

/// Whether the variables have been read.
static HAS_BEGUN: AtomicU8 = AtomicU8::new(0);

/// The process that loaded this program, as opposed to one that was forked from it.
static FIRST_PROCESS: AtomicIsize = AtomicIsize::new(0);

fn own() -> &'static Own {
    unsafe { &*core::ptr::addr_of!(OWN) }
}

pub fn is_server() -> bool {
    own().is_server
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

#[used]
#[unsafe(link_section = ".init_array")]
static CONSTRUCTOR: unsafe extern "C" fn(c_int, *const *mut c_char) = construct;

#[used]
#[unsafe(link_section = ".fini_array")]
static DESTRUCTOR: unsafe extern "C" fn() = end;

unsafe extern "C" fn construct(_count: c_int, arguments: *const *mut c_char) {
    const AT_EXECFN: usize = 31;
    begin();
    note_start(
        bytes_of(glibc::getauxval(AT_EXECFN) as *const c_char),
        arguments,
    );
}

/// Another library's constructor may run before this one's, so every function here calls this first.
#[inline]
fn begin() {
    if HAS_BEGUN.load(Ordering::Relaxed) == 0 {
        unsafe { begin_now() };
    }
}

#[cold]
unsafe fn begin_now() {
    // The C library has not been set up yet.
    if environ.is_null() {
        return;
    }
    if HAS_BEGUN.swap(1, Ordering::Relaxed) != 0 {
        return;
    }
    let library_buffer = &mut *core::ptr::addr_of_mut!(LIBRARY_PATH);
    let mut trace_buffer = PathBuffer::new();
    let mut as_given = PathBuffer::new();
    let Some((given, trace)) = environment::take_own(&mut as_given, &mut trace_buffer) else {
        return;
    };
    let Some(mut library) = absolute(bytes_of(given), library_buffer) else {
        return;
    };
    // The loader would take such a path for two. A child then gets it only in the same folder.
    if bytes_of(library).iter().any(|byte| b" :".contains(byte)) {
        library = library_buffer.join(&[bytes_of(given)]).unwrap_or(library);
    }
    OWN.library = bytes_of(library);
    OWN.library_identity = kernel::status(AT_FDCWD, library)
        .unwrap_or_default()
        .identity;
    match bytes_of(trace).split_at_checked(PARENT_DIGITS) {
        Some((parent, [b':', path @ ..])) => {
            attach(path);
            if let Some(trace) = active() {
                trace.write(Kind::Parent, [parent].into_iter());
            }
        }
        _ if bytes_of(trace) == SERVE.as_bytes() => OWN.is_server = true,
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

unsafe fn attach(path: &[u8]) {
    FIRST_PROCESS.store(kernel::process_id(), Ordering::Relaxed);
    if let Some(path) = absolute(path, &mut *core::ptr::addr_of_mut!(TRACE_PATH)) {
        writer::attach(path);
    }
    if core::ptr::read_volatile(&raw const MEMORY_SANITIZER) != 0 {
        give_up();
    }
}

/// Makes a job of the fork server a part of the trace at `path`, as if it had just been started.
pub unsafe fn join(path: &[u8], arguments: *const *mut c_char) {
    attach(path);
    note_start(b"", arguments);
}

unsafe fn note_start(path: &[u8], arguments: *const *mut c_char) {
    let Some(trace) = active() else {
        return;
    };
    let mut folder = PathBuffer::new();
    let mut program = PathBuffer::new();
    let fields = [
        folder.path_of(AT_FDCWD).unwrap_or_default(),
        path,
        program
            .read_link(c"/proc/self/exe".as_ptr())
            .unwrap_or(path),
    ];
    let arguments = environment::entries(arguments).iter();
    trace.write(
        Kind::Started,
        fields
            .into_iter()
            .chain(arguments.map(|&word| bytes_of(word))),
    );
    note_libraries();
}

unsafe extern "C" fn end() {
    note_libraries();
    if kernel::process_id() == FIRST_PROCESS.load(Ordering::Relaxed) {
        writer::trim_if_made_here();
    }
}

before!(end(); _exit, _Exit);

/// Records a path that starts from the descriptor `folder`.
unsafe fn note(kind: Kind, folder: c_int, path: *const c_char) {
    let Some(trace) = active() else {
        return;
    };
    if !bytes_of(path).is_empty() {
        note_with(trace, kind, folder, bytes_of(path), None);
    } else if kind == Kind::Examined {
        // An empty path stands for the descriptor itself.
        surroundings::note_once(Kind::Status);
    }
}

#[inline(never)]
fn note_with(trace: &Trace, kind: Kind, folder: c_int, path: &[u8], more: Option<&[u8]>) {
    let mut buffer = PathBuffer::new();
    let mut start: &[u8] = b"";
    if !path.starts_with(b"/") {
        match buffer.path_of(folder) {
            Some(found) if found.starts_with(b"/") => start = found,
            _ => return give_up(),
        }
    }
    trace.write(kind, [start, path].into_iter().chain(more));
}

/// Records `kind` if a call has succeeded, and otherwise what its error tells of the path.
unsafe fn note_outcome(has_succeeded: bool, kind: Kind, folder: c_int, path: *const c_char) {
    const ENOENT: c_int = 2;
    const EINTR: c_int = 4;
    const EBADF: c_int = 9;
    const EFAULT: c_int = 14;
    const ENAMETOOLONG: c_int = 36;

    if has_succeeded {
        return note(kind, folder, path);
    }
    match glibc::errno() {
        ENOENT => note(Kind::Absent, folder, path),
        EINTR | EBADF | EFAULT | ENAMETOOLONG => {}
        _ => note(Kind::Refused, folder, path),
    }
}

/// Marks the trace as incomplete.
fn give_up() {
    if let Some(trace) = active() {
        trace.set_gap(Gap::UnseenCall);
    }
}
