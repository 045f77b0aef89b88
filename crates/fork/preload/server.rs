//! Preloaded into clang or one of LLVM's tools, this takes over `main` and forks for each command line, so that loading
//! and relocating libLLVM happens once. All of the fork server's `unsafe` is here.
//!
//! Standard input is a socket to the build. For each job slot the build sends a new socket, for which a *worker* is
//! forked. A worker takes a request, forks the *job*, and answers with its process id and later its wait status. A request
//! is a length with two descriptors for stdout and stderr, and then the folder and the arguments, each ending in a NUL.
//!
//! Forking is sound because no thread exists before `main`, and nothing here runs any of the tool's code before a job
//! does. The server ends when its socket closes, and each process asks the kernel to end it with its parent.
//! The declarations are glibc's on 64-bit Linux.

#![no_std]

use core::ffi::{CStr, c_char, c_int, c_void};
use core::ptr::null_mut;

type Main = unsafe extern "C" fn(c_int, *mut *mut c_char, *mut *mut c_char) -> c_int;
type Start = unsafe extern "C" fn(Main, c_int, usize, usize, usize, usize, usize) -> c_int;

/// `msghdr`
#[repr(C)]
struct Message(
    usize,
    u32,
    *mut [usize; 2],
    usize,
    *mut Rights,
    usize,
    c_int,
);

/// A `cmsghdr` and its descriptors.
#[repr(C)]
struct Rights(usize, c_int, c_int, [c_int; 2]);

/// The start of `dl_phdr_info`: base address, name, segments and their number.
#[repr(C)]
struct Object(usize, *const c_char, *const Segment, u16);

#[repr(C)]
struct Segment {
    kind: u32,
    flags: u32,
    offset: usize,
    address: usize,
    physical_address: usize,
    file_size: usize,
    size: usize,
    alignment: usize,
}

#[link(name = "c")]
unsafe extern "C" {
    static environ: *mut *mut c_char;
    safe fn _exit(status: c_int) -> !;
    safe fn exit(status: c_int) -> !;
    safe fn fork() -> c_int;
    safe fn getpid() -> c_int;
    safe fn getppid() -> c_int;
    safe fn setpgid(process: c_int, group: c_int) -> c_int;
    safe fn malloc(size: usize) -> *mut u8;
    fn free(memory: *mut u8);
    fn close(descriptor: c_int) -> c_int;
    fn dup2(from: c_int, to: c_int) -> c_int;
    fn open(path: *const c_char, flags: c_int, ...) -> c_int;
    fn chdir(path: *const c_char) -> c_int;
    fn perror(text: *const c_char);
    fn fflush(stream: *mut c_void) -> c_int;
    fn getenv(name: *const c_char) -> *const c_char;
    fn setenv(name: *const c_char, value: *const c_char, replace: c_int) -> c_int;
    fn unsetenv(name: *const c_char) -> c_int;
    fn prctl(option: c_int, ...) -> c_int;
    fn signal(signal: c_int, handler: usize) -> usize;
    fn waitpid(process: c_int, status: &mut c_int, flags: c_int) -> c_int;
    fn recvmsg(socket: c_int, message: &mut Message, flags: c_int) -> isize;
    fn recv(socket: c_int, buffer: *mut u8, length: usize, flags: c_int) -> isize;
    fn write(socket: c_int, number: &c_int, length: usize) -> isize;
    fn dlsym(handle: isize, name: *const c_char) -> *mut c_void;
    fn dl_iterate_phdr(
        visit: unsafe extern "C" fn(&Object, usize, usize) -> c_int,
        data: usize,
    ) -> c_int;
    fn mmap(
        address: usize,
        length: usize,
        protection: c_int,
        flags: c_int,
        file: c_int,
        offset: usize,
    ) -> usize;
    fn mremap(address: usize, length: usize, new_length: usize, flags: c_int, ...) -> usize;
    fn munmap(address: usize, length: usize) -> c_int;
    fn mprotect(address: usize, length: usize, protection: c_int) -> c_int;
    fn madvise(address: usize, length: usize, advice: c_int) -> c_int;
}

const RTLD_NEXT: isize = -1;
const SIGTERM: usize = 15;
const SIGCHLD: c_int = 17;
const SIG_DFL: usize = 0;
const SIG_IGN: usize = 1;
const PR_SET_PDEATHSIG: c_int = 1;
const MSG_WAITALL: c_int = 0x100;
const PT_LOAD: u32 = 1;
const PF_X: u32 = 1;
const PF_W: u32 = 2;
const PROT_READ: c_int = 1;
const PROT_WRITE: c_int = 2;
const PROT_EXEC: c_int = 4;
const MAP_PRIVATE_ANONYMOUS: c_int = 0x22;
const MREMAP_TO_FIXED: c_int = 3;
const MADV_HUGEPAGE: c_int = 14;
const HUGE_PAGE: usize = 2 << 20;

static mut TOOL_MAIN: Option<Main> = None;

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    _exit(127)
}

/// The program's entry code calls this in place of glibc's.
#[unsafe(no_mangle)]
unsafe extern "C" fn __libc_start_main(
    main: Main,
    count: c_int,
    a: usize,
    b: usize,
    c: usize,
    d: usize,
    e: usize,
) -> c_int {
    unsafe {
        TOOL_MAIN = Some(main);
        core::mem::transmute::<*mut c_void, Start>(dlsym(RTLD_NEXT, c"__libc_start_main".as_ptr()))(
            serve, count, a, b, c, d, e,
        )
    }
}

unsafe extern "C" fn serve(_: c_int, _: *mut *mut c_char, _: *mut *mut c_char) -> c_int {
    unsafe {
        if !getenv(c"GLIBC_TUNABLES".as_ptr()).is_null() {
            dl_iterate_phdr(move_to_huge_pages, 0);
        }
        // A job sees neither, and so neither do the programs that it starts.
        unsetenv(c"LD_PRELOAD".as_ptr());
        unsetenv(c"GLIBC_TUNABLES".as_ptr());
        signal(SIGCHLD, SIG_IGN);
        write(0, &getpid(), 4);
        loop {
            let (_, [socket, _]) = receive();
            if fork_bound() == 0 {
                signal(SIGCHLD, SIG_DFL);
                dup2(socket, 0);
                close(socket);
                work();
            }
            close(socket);
        }
    }
}

/// A number and descriptors from standard input. The process ends when the build has gone.
unsafe fn receive() -> (usize, [c_int; 2]) {
    let (mut number, mut rights) = (0_u32, Rights(0, 0, 0, [-1; 2]));
    let mut buffer = [&raw mut number as usize, 4];
    let mut message = Message(0, 0, &mut buffer, 1, &mut rights, size_of::<Rights>(), 0);
    if unsafe { recvmsg(0, &mut message, MSG_WAITALL) } != 4 || rights.3[0] < 0 {
        _exit(0);
    }
    (number as usize, rights.3)
}

/// Forks a process that does not outlive this one.
unsafe fn fork_bound() -> c_int {
    let (parent, child) = (getpid(), fork());
    if child == 0 && (unsafe { prctl(PR_SET_PDEATHSIG, SIGTERM) } != 0 || getppid() != parent) {
        _exit(127);
    }
    child
}

unsafe fn work() -> ! {
    unsafe {
        loop {
            let (length, [stdout, stderr]) = receive();
            let request = malloc(length);
            if request.is_null() || recv(0, request, length, MSG_WAITALL) != length as isize {
                _exit(0);
            }
            let job = fork_bound();
            if job < 0 {
                _exit(0);
            }
            // Both do this, so that the group exists before either goes on.
            setpgid(job, 0);
            if job == 0 {
                for (from, to) in [
                    (open(c"/dev/null".as_ptr(), 0), 0),
                    (stdout, 1),
                    (stderr, 2),
                ] {
                    dup2(from, to);
                    close(from);
                }
                run_job(core::slice::from_raw_parts(request, length));
            }
            close(stdout);
            close(stderr);
            free(request);
            write(0, &job, 4);
            let mut status = 0;
            if waitpid(job, &mut status, 0) != job {
                _exit(0);
            }
            write(0, &status, 4);
        }
    }
}

unsafe fn run_job(request: &[u8]) -> ! {
    unsafe {
        let words = request
            .split_inclusive(|&byte| byte == 0)
            .map(|word| word.as_ptr() as *mut c_char);
        let count = words.clone().count();
        let list = malloc((count + 1) * size_of::<usize>()).cast::<*mut c_char>();
        words
            .chain([null_mut()])
            .enumerate()
            .for_each(|(index, word)| list.add(index).write(word));
        let (folder, Some(main)) = (*list, TOOL_MAIN) else {
            _exit(127)
        };
        if chdir(folder) != 0 {
            perror(folder);
            _exit(127);
        }
        if !getenv(c"PWD".as_ptr()).is_null() {
            setenv(c"PWD".as_ptr(), folder, 1);
        }
        leave(main(count as c_int - 1, list.add(1), environ))
    }
}

/// Destroying LLVM's thousands of static objects takes long, and only that of `llvm::outs()` matters: it flushes.
unsafe fn leave(status: c_int) -> ! {
    unsafe {
        let find = |name: &CStr| dlsym(0, name.as_ptr());
        let (outs, destructor) = (
            find(c"_ZN4llvm4outsEv"),
            find(c"_ZN4llvm14raw_fd_ostreamD1Ev"),
        );
        if outs.is_null() || destructor.is_null() {
            exit(status);
        }
        fflush(null_mut());
        let stream = core::mem::transmute::<*mut c_void, extern "C" fn() -> usize>(outs)();
        core::mem::transmute::<*mut c_void, extern "C" fn(usize)>(destructor)(stream);
        _exit(status)
    }
}

/// A fork does not inherit the page tables of a mapped file, so each job would fault all of LLVM's code in again.
/// This swaps large read-only segments for identical anonymous copies, in huge pages where the kernel gives those.
unsafe extern "C" fn move_to_huge_pages(object: &Object, _: usize, _: usize) -> c_int {
    unsafe {
        for segment in core::slice::from_raw_parts(object.2, object.3.into()) {
            let start = (object.0 + segment.address).next_multiple_of(HUGE_PAGE);
            let length = ((object.0 + segment.address + segment.size) / HUGE_PAGE * HUGE_PAGE)
                .saturating_sub(start);
            if segment.kind != PT_LOAD || segment.flags & PF_W != 0 || length < 4 * HUGE_PAGE {
                continue;
            }
            let space = mmap(
                0,
                length + HUGE_PAGE,
                PROT_READ | PROT_WRITE,
                MAP_PRIVATE_ANONYMOUS,
                -1,
                0,
            );
            if space == usize::MAX {
                continue;
            }
            let copy = space.next_multiple_of(HUGE_PAGE);
            madvise(copy, length, MADV_HUGEPAGE);
            core::ptr::copy_nonoverlapping(start as *const u8, copy as *mut u8, length);
            if mprotect(
                copy,
                length,
                if segment.flags & PF_X == 0 {
                    PROT_READ
                } else {
                    PROT_READ | PROT_EXEC
                },
            ) == 0
            {
                mremap(copy, length, length, MREMAP_TO_FIXED, start);
            }
            munmap(space, length + HUGE_PAGE);
        }
        0
    }
}
