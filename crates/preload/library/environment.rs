//! Takes this library's variables out of a process's environment, and puts them into a child's.

use core::ffi::c_char;

use crate::format::{LOADER_VARIABLES, PARENT_DIGITS, TRACE_VARIABLE};
use crate::glibc::environ;
use crate::syscalls::{self, PathBuffer, bytes_of};

const PRELOAD: &str = "LD_PRELOAD";

/// A list of variables that ends in a null pointer.
pub type Variables = *const *mut c_char;

/// The entries of such a list, or of a list of arguments.
pub unsafe fn entries<'a>(list: Variables) -> &'a [*mut c_char] {
    if list.is_null() {
        return &[];
    }
    let mut count = 0;
    while !(*list.add(count)).is_null() {
        count += 1;
    }
    core::slice::from_raw_parts(list, count)
}

/// The position and the value of a variable. Of two with one name, the loader takes the last.
pub unsafe fn find<'a>(list: Variables, name: &str) -> Option<(usize, &'a [u8])> {
    let mut numbered = entries(list).iter().enumerate().rev();
    numbered.find_map(|(position, &entry)| {
        let value = bytes_of(entry)
            .strip_prefix(name.as_bytes())?
            .strip_prefix(b"=")?;
        Some((position, value))
    })
}

/// Moves the paths of this library and of the trace from the environment to these buffers. The
/// library is last in an `LD_PRELOAD` of its own, which the loader takes in place of the user's.
pub unsafe fn take_variables(
    library: &mut PathBuffer,
    trace: &mut PathBuffer,
) -> Option<(*mut c_char, *mut c_char)> {
    let (position, value) = find(environ, TRACE_VARIABLE)?;
    let trace = trace.join(&[value]);
    remove(position);

    let (position, list) = find(environ, PRELOAD)?;
    let own = list.rsplit(|&byte| byte == b':').next()?;
    let library = library.join(&[own]);
    remove(position);
    Some((library?, trace?))
}

unsafe fn remove(position: usize) {
    let entry = *environ.add(position);
    // `/proc/self/environ` shows these very bytes.
    entry.write_bytes(0, bytes_of(entry).len());
    let is_first_list = environ as usize > &raw const position as usize;
    if is_first_list {
        // Some runtimes find the kernel's data after this list, so its end must stay where it is.
        environ.copy_to(environ.add(1), position);
        *environ = entry;
        environ = environ.add(1);
    } else {
        let rest = entries(environ).len() - position;
        environ
            .add(position)
            .copy_from(environ.add(position + 1), rest);
    }
}

/// Whether a program with these variables must be left alone. A build that runs inside a command
/// has a trace of its own for each of its commands.
pub unsafe fn forbids_tracing(list: Variables) -> bool {
    let mut names = LOADER_VARIABLES.iter().chain(&[TRACE_VARIABLE]);
    names.any(|name| find(list, name).is_some())
}

/// Calls `start` with `list` and this library's variables. `None` if there is no room for them.
#[inline(never)]
pub unsafe fn with_variables<T>(
    list: Variables,
    library: &[u8],
    trace: &[u8],
    parent: u32,
    start: impl FnOnce(Variables) -> T,
) -> Option<T> {
    // One buffer has both, since the caller's stack may be small.
    let mut buffer = PathBuffer::new();
    let (users, separator) = match find(list, PRELOAD) {
        Some((_, users)) => (users, ":"),
        None => (&[][..], ""),
    };
    let mut digits = [0; PARENT_DIGITS];
    for (position, digit) in digits.iter_mut().rev().enumerate() {
        *digit = b"0123456789abcdef"[(parent >> (4 * position)) as usize & 15];
    }
    let trace = buffer.join(&[
        TRACE_VARIABLE.as_bytes(),
        b"=",
        &digits,
        b":",
        trace,
        b"\0",
        PRELOAD.as_bytes(),
        b"=",
        users,
        separator.as_bytes(),
        library,
    ])?;
    let preload = trace.add(bytes_of(trace).len() + 1);

    // After `vfork`, memory that is mapped here would stay in the parent for good. The stack may be
    // small too, so only a usual number of variables goes there.
    let old = entries(list);
    let mut on_stack = [core::ptr::null_mut::<c_char>(); 256];
    let size = (old.len() + 3) * size_of::<usize>();
    let is_mapped = size > size_of_val(&on_stack);
    let mut new = on_stack.as_mut_ptr();
    if is_mapped {
        new = syscalls::allocate(size)?.cast();
    }
    new.copy_from_nonoverlapping(old.as_ptr(), old.len());
    *new.add(old.len()) = trace;
    // A sanitizer reads the variables only as far as the gap that these two will leave.
    *new.add(old.len() + 1) = preload;
    let result = start(new);
    if is_mapped {
        syscalls::release(new.cast(), size);
    }
    Some(result)
}
