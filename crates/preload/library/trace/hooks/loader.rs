//! The functions that load or close a library, or change where a relative one was loaded from.

use core::ffi::{c_char, c_void};
use core::ptr::null_mut;
use core::sync::atomic::AtomicPtr;

use crate::format::Kind;
use crate::syscalls::{self, AT_FDCWD, bytes_of};
use crate::trace::process::{active, is_first_process, mark_incomplete};
use crate::trace::record::{record, record_libraries};

before!(record_libraries(); dlclose);

// A library may have been loaded by a path that starts from the folder which this leaves.
before!(record_libraries(); fchdir);

/// Returns the C library's `dlopen`.
unsafe extern "C" fn before_dlopen(name: *const c_char) -> *mut c_void {
    static REAL: AtomicPtr<c_void> = AtomicPtr::new(null_mut());
    if active().is_some() && !name.is_null() {
        if !is_first_process() {
            mark_incomplete();
        } else if bytes_of(name).contains(&b'/') && syscalls::status(AT_FDCWD, name).is_none() {
            record(Kind::Absent, AT_FDCWD, name);
        }
    }
    crate::interpose::find(&REAL, "dlopen")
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
