//! Turns what a call did into records of the trace.

use core::ffi::{c_char, c_int};
use core::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use super::process::{STATE, active, is_first_process, mark_incomplete, state};
use super::writer::TraceFile;
use crate::format::Kind;
use crate::glibc::{self, Object, PT_INTERP};
use crate::syscalls::{self, AT_FDCWD, PathBuffer, bytes_of};

/// Records a path that starts from the descriptor `folder`.
pub unsafe fn record(kind: Kind, folder: c_int, path: *const c_char) {
    let Some(trace) = active() else {
        return;
    };
    if !bytes_of(path).is_empty() {
        record_with(trace, kind, folder, bytes_of(path), None);
    } else if kind == Kind::Examined {
        // An empty path stands for the descriptor itself.
        record_once(Kind::Status);
    }
}

#[inline(never)]
pub fn record_with(trace: &TraceFile, kind: Kind, folder: c_int, path: &[u8], more: Option<&[u8]>) {
    let mut buffer = PathBuffer::new();
    let mut start: &[u8] = b"";
    if !path.starts_with(b"/") {
        match buffer.path_of(folder) {
            Some(found) if found.starts_with(b"/") => start = found,
            _ => return mark_incomplete(),
        }
    }
    trace.write(kind, [start, path].into_iter().chain(more));
}

/// Records `kind` if a call has succeeded, and otherwise what its error tells of the path.
pub unsafe fn record_outcome(has_succeeded: bool, kind: Kind, folder: c_int, path: *const c_char) {
    const ENOENT: c_int = 2;
    const EINTR: c_int = 4;
    const EBADF: c_int = 9;
    const EFAULT: c_int = 14;
    const ENAMETOOLONG: c_int = 36;

    if has_succeeded {
        return record(kind, folder, path);
    }
    match glibc::errno() {
        ENOENT => record(Kind::Absent, folder, path),
        EINTR | EBADF | EFAULT | ENAMETOOLONG => {}
        _ => record(Kind::Refused, folder, path),
    }
}

/// A bit for each kind that this program has recorded.
static RECORDED: AtomicU32 = AtomicU32::new(0);

/// Records a kind that has no fields, the first time only.
#[inline]
pub fn record_once(kind: Kind) {
    let bit = 1 << kind as u32;
    if RECORDED.load(Ordering::Relaxed) & bit == 0
        && let Some(trace) = active()
    {
        RECORDED.fetch_or(bit, Ordering::Relaxed);
        trace.write(kind, core::iter::empty());
    }
}

/// How many objects the loader had loaded when they were last recorded.
static LOADS: AtomicU64 = AtomicU64::new(0);

/// Records the loaded libraries, which the loader opens without the C library. Call this at the
/// start, before a library is closed, and before the program ends or starts another.
pub unsafe fn record_libraries() {
    // In a forked child, another thread may have held the loader's lock.
    if active().is_some() && is_first_process() {
        glibc::dl_iterate_phdr(record_library, 0);
    }
}

unsafe extern "C" fn record_library(object: &Object, _: usize, _: usize) -> c_int {
    const STOP: c_int = 1;
    let name = bytes_of(object.name);
    // The program itself comes first, and has no name.
    if name.is_empty() {
        for segment in core::slice::from_raw_parts(object.segments, object.segment_count.into()) {
            if segment.kind == PT_INTERP {
                STATE.loader = bytes_of((object.base + segment.address) as *const c_char);
            }
        }
        return if LOADS.swap(object.loads, Ordering::Relaxed) == object.loads {
            STOP
        } else {
            0
        };
    }
    // The kernel's own object has no path, and a worker names this library from its folder.
    if name.contains(&b'/') && !state().library.ends_with(name) {
        // An earlier listing has had any that was loaded from another folder.
        if name.starts_with(b"/") || syscalls::status(AT_FDCWD, object.name).is_some() {
            record(Kind::Loaded, AT_FDCWD, object.name);
        }
    }
    0
}
