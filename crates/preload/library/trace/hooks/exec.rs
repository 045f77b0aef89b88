//! The functions that start a program. Each gives the child this library, whatever environment it
//! was meant to get, unless the child cannot be traced.
//!
//! They may be called between `vfork` and `exec`, so they change no memory but the trace's.

use core::ffi::{c_char, c_int};
use core::ptr::{null, null_mut};
use core::sync::atomic::{AtomicBool, Ordering};

use super::read::kind_of_opening;
use crate::environment::{self, Variables};
use crate::format::Kind;
use crate::glibc::{self, environ};
use crate::syscalls::{
    self, AT_FDCWD, CANNOT_RUN, File, O_NONBLOCK, O_RDONLY, PathBuffer, bytes_of,
};
use crate::trace::process::{active, initialise, mark_incomplete, state};
use crate::trace::record::{record, record_libraries};
use crate::trace::writer::TraceFile;
use crate::traceable::{self, MAX_INTERPRETERS, Program, START_SIZE};

type Path = *const c_char;
type Arguments = *const *mut c_char;

const SHELL: Path = c"/bin/sh".as_ptr();

/// What the C library searches when `PATH` is not set.
const DEFAULT_PATH: &[u8] = b"/bin:/usr/bin";

/// Calls `start` with the variables that the program at `path` is to get. It returns zero if the
/// program was started, or does not return at all.
unsafe fn starting(path: Path, variables: Variables, start: impl Fn(Variables) -> c_int) -> c_int {
    let Some(trace) = active() else {
        return start(variables);
    };
    record_libraries();
    // A child that is not traced never attaches, and so leaves the trace incomplete.
    trace.header().started.fetch_add(1, Ordering::Relaxed);
    let mut result = None;
    if can_be_traced(path) && is_reachable(trace) && !environment::forbids_tracing(variables) {
        let path = bytes_of(trace.path);
        result =
            environment::with_variables(variables, state().library, path, trace.process, &start);
    }
    let result = result.unwrap_or_else(|| start(variables));
    if result != 0 {
        trace.header().started.fetch_sub(1, Ordering::Relaxed);
    }
    result
}

unsafe fn is_reachable(trace: &TraceFile) -> bool {
    let library = syscalls::status(AT_FDCWD, state().library.as_ptr().cast());
    library.is_some_and(|status| status.identity == state().library_identity)
        && trace.is_reachable()
}

/// This also records the program, and the interpreters that the kernel would read for it.
#[inline(never)]
unsafe fn can_be_traced(mut path: Path) -> bool {
    const SETS_USER_OR_GROUP: u32 = 0o6000;
    let mut interpreter = PathBuffer::new();
    for _ in 0..MAX_INTERPRETERS {
        let Some(status) = syscalls::status(AT_FDCWD, path) else {
            record(Kind::Absent, AT_FDCWD, path);
            return false;
        };
        record(Kind::Refused, AT_FDCWD, path);
        if !status.is_regular() || status.mode & SETS_USER_OR_GROUP != 0 {
            return false;
        }
        let Some(file) = File::open(path, O_RDONLY | O_NONBLOCK) else {
            return false;
        };
        record(Kind::Loaded, AT_FDCWD, path);
        let mut start = [0; START_SIZE];
        let length = file.read_at(0, &mut start);
        let read_at = |offset, buffer: &mut [u8]| file.read_at(offset, buffer);
        match traceable::examine(
            start.get(..length).unwrap_or_default(),
            state().loader,
            read_at,
        ) {
            Program::Traceable => return true,
            Program::Untraceable => return false,
            Program::Script(name) => match interpreter.join(&[name]) {
                Some(next) => path = next,
                None => return false,
            },
        }
    }
    false
}

/// The program that the C library will find for a name, or null.
unsafe fn search(name: Path, buffer: &mut PathBuffer) -> Path {
    let bare = bytes_of(name);
    let Some(trace) = active().filter(|_| !bare.contains(&b'/')) else {
        return name;
    };
    trace.write(Kind::Searched, [bare].into_iter());
    let list = environment::find(environ, "PATH").map_or(DEFAULT_PATH, |(_, value)| value);
    for folder in list.split(|&byte| byte == b':') {
        let separator: &[u8] = if folder.is_empty() { b"" } else { b"/" };
        let Some(candidate) = buffer.join(&[folder, separator, bare]) else {
            continue;
        };
        match syscalls::status(AT_FDCWD, candidate) {
            Some(status) if status.is_regular() && syscalls::may_run(candidate) => {
                return candidate;
            }
            Some(_) => record(Kind::Refused, AT_FDCWD, candidate),
            None => record(Kind::Absent, AT_FDCWD, candidate),
        }
    }
    null()
}

wrap!(execve: (path: Path, arguments: Arguments, variables: Variables) -> c_int, |real| {
    starting(path, variables, |variables| real(path, arguments, variables))
});

wrap!(execvpe: (name: Path, arguments: Arguments, variables: Variables) -> c_int, |real| {
    let mut buffer = PathBuffer::new();
    starting(search(name, &mut buffer), variables, |variables| real(name, arguments, variables))
});

wrap!(posix_spawn: (child: usize, path: Path, actions: usize, attributes: usize, arguments: Arguments, variables: Variables) -> c_int, |real| {
    starting(path, variables, |variables| real(child, path, actions, attributes, arguments, variables))
});

wrap!(posix_spawnp: (child: usize, name: Path, actions: usize, attributes: usize, arguments: Arguments, variables: Variables) -> c_int, |real| {
    let mut buffer = PathBuffer::new();
    let path = search(name, &mut buffer);
    starting(path, variables, |variables| real(child, name, actions, attributes, arguments, variables))
});

/// Whether a child has been told to change its folder before it starts.
static MOVES_CHILDREN: AtomicBool = AtomicBool::new(false);

before!(MOVES_CHILDREN.store(true, Ordering::Relaxed); posix_spawn_file_actions_addchdir_np, posix_spawn_file_actions_addfchdir_np);

// The child opens this file before it has the library.
wrap!(posix_spawn_file_actions_addopen: (actions: usize, descriptor: c_int, path: Path, flags: c_int, mode: c_int) -> c_int, |real| {
    if MOVES_CHILDREN.load(Ordering::Relaxed) && !bytes_of(path).starts_with(b"/") {
        mark_incomplete();
    }
    record(kind_of_opening(AT_FDCWD, path, flags), AT_FDCWD, path);
    real(actions, descriptor, path, flags, mode)
});

before!(mark_incomplete(); fexecve);

#[unsafe(no_mangle)]
pub unsafe extern "C" fn execv(path: Path, arguments: Arguments) -> c_int {
    initialise();
    execve(path, arguments, environ)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn execvp(name: Path, arguments: Arguments) -> c_int {
    initialise();
    execvpe(name, arguments, environ)
}

/// The variables follow the null pointer that ends the arguments.
unsafe extern "C" fn execle_with_list(path: Path, arguments: Arguments) -> c_int {
    let end = arguments.add(environment::entries(arguments).len());
    execve(path, arguments, *end.add(1).cast())
}

/// Stands in for a function that takes a path and any number of words, which Rust cannot define. It
/// puts those that came in registers right before those on the stack, so that they form one list.
macro_rules! with_list {
    ($name:ident, $takes_list:ident) => {
        #[unsafe(no_mangle)]
        #[unsafe(naked)]
        pub unsafe extern "C" fn $name() {
            #[cfg(target_arch = "x86_64")]
            core::arch::naked_asm!(
                "pop r11",
                "push r9", "push r8", "push rcx", "push rdx", "push rsi",
                "mov rsi, rsp",
                "push r11",
                "call {takes_list}",
                "pop r11",
                "add rsp, 40",
                "push r11",
                "ret",
                takes_list = sym $takes_list,
            );
            #[cfg(target_arch = "aarch64")]
            core::arch::naked_asm!(
                "sub sp, sp, #64",
                "stp x30, x1, [sp]", "stp x2, x3, [sp, #16]", "stp x4, x5, [sp, #32]", "stp x6, x7, [sp, #48]",
                "add x1, sp, #8",
                "bl {takes_list}",
                "ldr x30, [sp], #64",
                "ret",
                takes_list = sym $takes_list,
            );
        }
    };
}

with_list!(execl, execv);
with_list!(execlp, execvp);
with_list!(execle, execle_with_list);

// The C library starts the shell with `environ`, so that has this library's variables for a moment.
wrap!(popen: (line: Path, mode: Path) -> usize, |real| {
    static IS_BUSY: AtomicBool = AtomicBool::new(false);
    while IS_BUSY.swap(true, Ordering::Acquire) {
        glibc::sched_yield();
    }
    initialise();
    let stream = core::cell::Cell::new(0);
    let own_variables = environ;
    starting(SHELL, own_variables, |variables| {
        environ = variables.cast_mut();
        stream.set(real(line, mode));
        environ = own_variables;
        c_int::from(stream.get() == 0)
    });
    IS_BUSY.store(false, Ordering::Release);
    stream.get()
});

// That will not do for `system`, which returns only when the shell has ended. So this does what POSIX
// says of it.
wrap!(system: (line: Path) -> c_int, |real| {
    use glibc::{SIG_BLOCK, SIG_IGN, SIG_SETMASK, SIGCHLD, SIGINT, SIGQUIT, SignalAction, SignalSet};
    const SETS_DEFAULTS_AND_MASK: i16 = 0x04 | 0x08;
    const EINTR: c_int = 4;

    if line.is_null() || active().is_none() {
        return real(line);
    }
    let ignoring = SignalAction { handler: SIG_IGN, ..SignalAction::default() };
    let mut before = [SignalAction::default(), SignalAction::default()];
    let mut defaults = SignalSet::default();
    for (signal, before) in [SIGINT, SIGQUIT].into_iter().zip(&mut before) {
        glibc::sigaction(signal, &ignoring, before);
        if before.handler != SIG_IGN {
            defaults.add(signal);
        }
    }
    let mut blocked = SignalSet::default();
    blocked.add(SIGCHLD);
    let mut mask = SignalSet::default();
    glibc::sigprocmask(SIG_BLOCK, &blocked, &mut mask);

    // All zeros is what `posix_spawnattr_init` gives.
    let mut attributes = [0_usize; 42];
    let attributes = attributes.as_mut_ptr() as usize;
    glibc::posix_spawnattr_setsigmask(attributes, &mask);
    glibc::posix_spawnattr_setsigdefault(attributes, &defaults);
    glibc::posix_spawnattr_setflags(attributes, SETS_DEFAULTS_AND_MASK);
    let arguments = [c"sh".as_ptr(), c"-c".as_ptr(), line, null()];
    let mut child: c_int = 0;
    let mut status = CANNOT_RUN << 8;
    if posix_spawn(&raw mut child as usize, SHELL, 0, attributes, arguments.as_ptr().cast(), environ) == 0 {
        while glibc::waitpid(child, &mut status, 0) < 0 {
            if glibc::errno() != EINTR {
                status = -1;
                break;
            }
        }
    }

    for (signal, before) in [SIGINT, SIGQUIT].into_iter().zip(&before) {
        glibc::sigaction(signal, before, null_mut());
    }
    glibc::sigprocmask(SIG_SETMASK, &mask, null_mut());
    status
});
