//! In clang or one of LLVM's tools, this takes over `main` and forks for each command line, so that
//! loading and relocating libLLVM happens once.
//!
//! Standard input is a socket to the build. For each job slot the build sends a new socket, for
//! which the server forks a *slot process*. That takes a request, forks the *job*, and answers with
//! its process id, and later with its wait status and its CPU time in milliseconds. A request is a
//! length with two descriptors for stdout and stderr, and then the path of its trace, the folder and
//! the arguments, each ending in a NUL. The first is empty for a job that is not traced.
//!
//! Forking is sound because no thread exists before `main`, and nothing here runs any of the tool's
//! code before a job does. A number without a socket has the server wait for its slot processes and
//! end. It also ends when its socket closes, and each process asks the kernel to end it with its
//! parent.

mod huge_pages;

use core::ffi::{c_char, c_int, c_void};
use core::ptr::null_mut;

use crate::glibc::*;
use crate::syscalls::{CANNOT_RUN, bytes_of, exit as _exit};
use crate::{environment, trace};

type Main = unsafe extern "C" fn(c_int, *mut *mut c_char, *mut *mut c_char) -> c_int;
type StartMain = unsafe extern "C" fn(Main, c_int, usize, usize, usize, usize, usize) -> c_int;

/// The descriptor of the socket to the build.
const SOCKET: c_int = 0;

static mut TOOL_MAIN: Option<Main> = None;

/// The program's entry code calls this in place of glibc's, which in a server is given `serve` for `main`.
#[unsafe(no_mangle)]
unsafe extern "C" fn __libc_start_main(
    main: Main,
    count: c_int,
    arguments: usize,
    init: usize,
    fini: usize,
    loader_fini: usize,
    stack_end: usize,
) -> c_int {
    unsafe {
        TOOL_MAIN = Some(main);
        let symbol = crate::symbol_lookup::find_after_this_library(b"__libc_start_main");
        let start_main = core::mem::transmute::<*mut c_void, StartMain>(symbol);
        let main = if trace::is_server() { serve } else { main };
        start_main(main, count, arguments, init, fini, loader_fini, stack_end)
    }
}

unsafe extern "C" fn serve(_: c_int, _: *mut *mut c_char, _: *mut *mut c_char) -> c_int {
    unsafe {
        if environment::find(environ, "GLIBC_TUNABLES").is_some() {
            huge_pages::move_all();
        }
        // A job does not see this, and so neither do the programs that it starts.
        unsetenv(c"GLIBC_TUNABLES".as_ptr());
        answer(getpid());
        loop {
            let (_, [socket, _]) = receive();
            if fork_tied_to_parent() == 0 {
                move_descriptor(socket, SOCKET);
                serve_slot();
            }
            close(socket);
        }
    }
}

/// A slot process's loop: one job after another.
unsafe fn serve_slot() -> ! {
    unsafe {
        loop {
            let (length, [stdout, stderr]) = receive();
            let request = malloc(length);
            if request.is_null() {
                _exit(0);
            }
            if recv(SOCKET, request.cast(), length, MSG_WAITALL) != length as isize {
                _exit(0);
            }
            let job = fork_tied_to_parent();
            if job < 0 {
                _exit(0);
            }
            // Both do this, so that the group exists before either goes on.
            setpgid(job, 0);
            if job == 0 {
                move_descriptor(
                    next!(open: fn(*const c_char, c_int) -> c_int)(c"/dev/null".as_ptr(), O_RDONLY),
                    0,
                );
                move_descriptor(stdout, 1);
                move_descriptor(stderr, 2);
                run_job(core::slice::from_raw_parts(request, length));
            }
            close(stdout);
            close(stderr);
            free(request);
            answer(job);
            let mut status = 0;
            let mut usage = Usage::default();
            if wait4(job, &mut status, 0, &mut usage) != job {
                _exit(0);
            }
            let seconds = usage.user_time[0] + usage.system_time[0];
            let microseconds = usage.user_time[1] + usage.system_time[1];
            let both = [status, (seconds * 1000 + microseconds / 1000) as c_int];
            write(SOCKET, both.as_ptr().cast(), size_of_val(&both));
        }
    }
}

unsafe fn run_job(request: &[u8]) -> ! {
    unsafe {
        let Some(main) = TOOL_MAIN else {
            _exit(CANNOT_RUN);
        };
        // The words of the request, as a list that ends in a null pointer.
        let count = request.iter().filter(|&&byte| byte == 0).count();
        let words = malloc((count + 1) * size_of::<*mut c_char>()).cast::<*mut c_char>();
        if words.is_null() {
            _exit(CANNOT_RUN);
        }
        for (index, word) in request.split_inclusive(|&byte| byte == 0).enumerate() {
            words.add(index).write(word.as_ptr() as *mut c_char);
        }
        words.add(count).write(null_mut());

        let trace_path = bytes_of(*words);
        let folder = *words.add(1);
        let arguments = words.add(2);
        if next!(chdir: fn(*const c_char) -> c_int)(folder) != 0 {
            perror(folder);
            _exit(CANNOT_RUN);
        }
        if environment::find(environ, "PWD").is_some() {
            setenv(c"PWD".as_ptr(), folder, 1);
        }
        if !trace_path.is_empty() {
            trace::start_job(trace_path, arguments);
        }
        // The job leaves as any process does, since a plugin or a timer may have work to do then.
        exit(main(count as c_int - 2, arguments, environ))
    }
}

/// A number and up to two descriptors from the build. The process ends when the build has gone.
unsafe fn receive() -> (usize, [c_int; 2]) {
    let mut number: u32 = 0;
    let mut buffer = Buffer {
        start: (&raw mut number).cast(),
        length: size_of::<u32>(),
    };
    let mut rights = Rights {
        length: 0,
        level: 0,
        kind: 0,
        descriptors: [-1; 2],
    };
    let mut message = Message {
        address: 0,
        address_length: 0,
        buffers: &mut buffer,
        buffer_count: 1,
        rights: &mut rights,
        rights_length: size_of::<Rights>(),
        flags: 0,
    };
    let received = unsafe { recvmsg(SOCKET, &mut message, MSG_WAITALL) };
    if received != size_of::<u32>() as isize {
        _exit(0);
    }
    if rights.descriptors[0] < 0 {
        // The time that the jobs took reaches the build only through processes that are waited for.
        while unsafe { waitpid(-1, &mut 0, 0) } > 0 {}
        _exit(0);
    }
    (number as usize, rights.descriptors)
}

unsafe fn answer(number: c_int) {
    unsafe { write(SOCKET, (&raw const number).cast(), size_of::<c_int>()) };
}

unsafe fn move_descriptor(from: c_int, to: c_int) {
    unsafe {
        dup2(from, to);
        close(from);
    }
}

/// Forks a process that does not outlive this one.
unsafe fn fork_tied_to_parent() -> c_int {
    let parent = getpid();
    let child = fork();
    if child == 0 {
        let is_bound =
            unsafe { next!(prctl: fn(c_int, usize) -> c_int)(PR_SET_PDEATHSIG, SIGTERM) } == 0;
        // The parent may have ended before the request took effect.
        if !is_bound || getppid() != parent {
            _exit(CANNOT_RUN);
        }
    }
    child
}
