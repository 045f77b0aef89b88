//! Finds the function that one of this library's stands in for.

use core::ffi::{CStr, c_void};
use core::sync::atomic::{AtomicPtr, Ordering};

use crate::glibc::{RTLD_NEXT, dlsym, dlvsym};

/// Before 2.36, glibc's `dlsym` would give an old version of these, which behaves otherwise.
#[cfg(target_arch = "x86_64")]
const VERSIONS: &[(&CStr, &CStr)] = &[
    (c"realpath", c"GLIBC_2.3"),
    (c"posix_spawn", c"GLIBC_2.15"),
    (c"posix_spawnp", c"GLIBC_2.15"),
    (c"glob", c"GLIBC_2.27"),
    (c"glob64", c"GLIBC_2.27"),
    (c"nftw", c"GLIBC_2.3.3"),
    (c"nftw64", c"GLIBC_2.3.3"),
    (c"sched_getaffinity", c"GLIBC_2.3.4"),
];

#[cfg(target_arch = "aarch64")]
const VERSIONS: &[(&CStr, &CStr)] = &[(c"glob", c"GLIBC_2.27"), (c"glob64", c"GLIBC_2.27")];

/// `name` ends in a NUL.
#[inline(never)]
pub unsafe fn find(known: &AtomicPtr<c_void>, name: &str) -> *mut c_void {
    let mut function = known.load(Ordering::Relaxed);
    if !function.is_null() {
        return function;
    }
    let name = CStr::from_bytes_with_nul_unchecked(name.as_bytes());
    let errno = crate::glibc::errno();
    if let Some((_, version)) = VERSIONS.iter().find(|(other, _)| *other == name) {
        function = dlvsym(RTLD_NEXT, name.as_ptr(), version.as_ptr());
    }
    if function.is_null() {
        function = dlsym(RTLD_NEXT, name.as_ptr());
    }
    *crate::glibc::__errno_location() = errno;
    known.store(function, Ordering::Relaxed);
    function
}

/// The C library's function of this name and type.
macro_rules! next {
    ($name:ident: fn($($parameter:ty),*) -> $result:ty) => {{
        use core::ffi::c_void;
        use core::sync::atomic::AtomicPtr;

        static KNOWN: AtomicPtr<c_void> = AtomicPtr::new(core::ptr::null_mut());
        let function = $crate::next::find(&KNOWN, concat!(stringify!($name), "\0"));
        core::mem::transmute::<*mut c_void, unsafe extern "C" fn($($parameter),*) -> $result>(function)
    }};
}

/// Stands in for each of some functions that have one signature. In the body, the name between the
/// bars is the C library's own function.
macro_rules! wrap {
    ($($name:ident),+: $parameters:tt -> $result:ty, |$real:ident| $body:block) => {
        $(wrap!(@one $name $parameters -> $result, |$real| $body);)+
    };
    (@one $name:ident ($($parameter:ident: $kind:ty),*) -> $result:ty, |$real:ident| $body:block) => {
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name($($parameter: $kind),*) -> $result {
            let $real = next!($name: fn($($kind),*) -> $result);
            $body
        }
    };
}

/// Stands in for functions whose arguments do not matter, and does something before each call.
/// Six words cover every argument that is passed in a register.
macro_rules! before {
    ($action:expr; $($name:ident),+) => {
        wrap!($($name),+: (a: usize, b: usize, c: usize, d: usize, e: usize, f: usize) -> usize, |real| {
            $action;
            real(a, b, c, d, e, f)
        });
    };
}
