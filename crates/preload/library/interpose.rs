//! Macros that define a function in place of the C library's, and that call the real one.

use core::ffi::c_void;
use core::sync::atomic::{AtomicPtr, Ordering};

/// `known` remembers the answer.
#[inline(never)]
pub unsafe fn find(known: &AtomicPtr<c_void>, name: &str) -> *mut c_void {
    let mut function = known.load(Ordering::Relaxed);
    if function.is_null() {
        function = crate::symbol_lookup::find_after_this_library(name.as_bytes());
        known.store(function, Ordering::Relaxed);
    }
    function
}

/// The C library's function of this name and type.
macro_rules! next {
    ($name:ident: fn($($parameter:ty),*) -> $result:ty) => {{
        use core::ffi::c_void;
        use core::sync::atomic::AtomicPtr;

        static KNOWN: AtomicPtr<c_void> = AtomicPtr::new(core::ptr::null_mut());
        let function = $crate::interpose::find(&KNOWN, stringify!($name));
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
