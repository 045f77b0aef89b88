//! Records the libraries that a process has loaded. The loader opens them without the C library.

use core::ffi::{c_char, c_int, c_void};
use core::ptr::null_mut;
use core::sync::atomic::{AtomicPtr, AtomicU64, Ordering};

use super::writer::active;
use super::{FIRST_PROCESS, OWN, give_up, note, own};
use crate::format::Kind;
use crate::glibc::{self, Object, PT_INTERP};
use crate::kernel::{self, AT_FDCWD, bytes_of};

/// How many objects the loader had loaded when they were last recorded.
static LOADS: AtomicU64 = AtomicU64::new(0);

/// Call this at the start, before a library is closed, and before the program ends or starts another.
pub unsafe fn note_libraries() {
    // In a forked child, another thread may have held the loader's lock.
    if active().is_some() && kernel::process_id() == FIRST_PROCESS.load(Ordering::Relaxed) {
        glibc::dl_iterate_phdr(note_library, 0);
    }
}

unsafe extern "C" fn note_library(object: &Object, _: usize, _: usize) -> c_int {
    const STOP: c_int = 1;
    let name = bytes_of(object.name);
    // The program itself comes first, and has no name.
    if name.is_empty() {
        for segment in core::slice::from_raw_parts(object.segments, object.segment_count.into()) {
            if segment.kind == PT_INTERP {
                OWN.loader = bytes_of((object.base + segment.address) as *const c_char);
            }
        }
        return if LOADS.swap(object.loads, Ordering::Relaxed) == object.loads {
            STOP
        } else {
            0
        };
    }
    // The kernel's own object has no path, and a worker names this library from its folder.
    if name.contains(&b'/') && !own().library.ends_with(name) {
        // An earlier listing has had any that was loaded from another folder.
        if name.starts_with(b"/") || kernel::status(AT_FDCWD, object.name).is_some() {
            note(Kind::Loaded, AT_FDCWD, object.name);
        }
    }
    0
}

before!(note_libraries(); dlclose);

// A library may have been loaded by a path that starts from the folder which this leaves.
before!(note_libraries(); fchdir);

/// Returns the C library's `dlopen`.
unsafe extern "C" fn before_dlopen(name: *const c_char) -> *mut c_void {
    static REAL: AtomicPtr<c_void> = AtomicPtr::new(null_mut());
    if active().is_some() && !name.is_null() {
        if kernel::process_id() != FIRST_PROCESS.load(Ordering::Relaxed) {
            give_up();
        } else if bytes_of(name).contains(&b'/') && kernel::status(AT_FDCWD, name).is_none() {
            note(Kind::Absent, AT_FDCWD, name);
        }
    }
    crate::next::find(&REAL, "dlopen")
}

/// `dlopen` searches by who calls it, so this jumps there with the caller's return address.
#[unsafe(no_mangle)]
#[unsafe(naked)]
pub unsafe extern "C" fn dlopen() {
    #[cfg(target_arch = "x86_64")]
    core::arch::naked_asm!(
        "push rdi", "push rsi", "push rsi",
        "call {before}",
        "pop rsi", "pop rsi", "pop rdi",
        "jmp rax",
        before = sym before_dlopen,
    );
    #[cfg(target_arch = "aarch64")]
    core::arch::naked_asm!(
        "stp x0, x1, [sp, #-32]!", "str x30, [sp, #16]",
        "bl {before}",
        "mov x16, x0",
        "ldr x30, [sp, #16]", "ldp x0, x1, [sp], #32",
        "br x16",
        before = sym before_dlopen,
    );
}
