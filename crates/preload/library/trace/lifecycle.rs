//! Records the start and the end of a program.

use core::ffi::{c_char, c_int};

use super::process::{active, attach, initialise, is_first_process};
use super::record::record_libraries;
use super::writer;
use crate::format::Kind;
use crate::syscalls::{AT_FDCWD, PathBuffer, bytes_of};
use crate::{environment, glibc};

#[used]
#[unsafe(link_section = ".init_array")]
static CONSTRUCTOR: unsafe extern "C" fn(c_int, *const *mut c_char) = construct;

#[used]
#[unsafe(link_section = ".fini_array")]
static DESTRUCTOR: unsafe extern "C" fn() = end;

unsafe extern "C" fn construct(_count: c_int, arguments: *const *mut c_char) {
    const AT_EXECFN: usize = 31;
    initialise();
    record_start(
        bytes_of(glibc::getauxval(AT_EXECFN) as *const c_char),
        arguments,
    );
}

/// Makes a job of the fork server a part of the trace at `path`, as if it had just been started.
pub unsafe fn start_job(path: &[u8], arguments: *const *mut c_char) {
    attach(path);
    record_start(b"", arguments);
}

unsafe fn record_start(path: &[u8], arguments: *const *mut c_char) {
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
    record_libraries();
}

unsafe extern "C" fn end() {
    record_libraries();
    if is_first_process() {
        writer::trim_if_made_here();
    }
}

before!(end(); _exit, _Exit);
