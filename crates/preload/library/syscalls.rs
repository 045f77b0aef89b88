//! The library's own system calls. They bypass the C library, so they leave `errno` alone and are
//! not taken for the program's. An error is a negative result.

use core::arch::asm;
use core::ffi::{c_char, c_int};

pub const AT_FDCWD: c_int = -100;
pub const O_ACCMODE: c_int = 3;
pub const O_RDONLY: c_int = 0;
pub const O_WRONLY: c_int = 1;
pub const O_RDWR: c_int = 2;
pub const O_CREAT: c_int = 0o100;
pub const O_EXCL: c_int = 0o200;
pub const O_TRUNC: c_int = 0o1000;
pub const O_APPEND: c_int = 0o2000;
pub const O_NONBLOCK: c_int = 0o4000;
pub const O_CLOEXEC: c_int = 0o2000000;
pub const O_PATH: c_int = 0o10000000;
/// The bit that `O_TMPFILE` adds to `O_DIRECTORY`.
pub const O_UNNAMED: c_int = 0o20000000;

/// What a shell ends with when it cannot run a program.
pub const CANNOT_RUN: c_int = 127;

pub const PATH_MAX: usize = 4096;

#[cfg(target_arch = "x86_64")]
pub mod number {
    pub const CLOSE: usize = 3;
    pub const MMAP: usize = 9;
    pub const MUNMAP: usize = 11;
    pub const PREAD: usize = 17;
    pub const GETPID: usize = 39;
    pub const FTRUNCATE: usize = 77;
    pub const GETCWD: usize = 79;
    pub const GETDENTS: usize = 217;
    pub const CLOCK_GETTIME: usize = 228;
    pub const EXIT_GROUP: usize = 231;
    pub const OPENAT: usize = 257;
    pub const FSTATAT: usize = 262;
    pub const READLINKAT: usize = 267;
    pub const FACCESSAT: usize = 269;
    pub const RENAMEAT2: usize = 316;
    pub const GETRANDOM: usize = 318;
    pub const STATX: usize = 332;
    pub const IO_URING_SETUP: usize = 425;

    /// The others that take a path, start a program, use a socket or change what a path means.
    pub const UNTRACED: &[usize] = &[
        2, 4, 6, 21, 42, 44, 49, 59, 76, 78, 82, 83, 84, 85, 86, 87, 88, 89, 90, 101, 155, 161,
        165, 258, 263, 264, 265, 266, 267, 268, 269, 272, 280, 308, 317, 322, 425, 437, 439, 446,
    ];
}

#[cfg(target_arch = "aarch64")]
pub mod number {
    pub const GETCWD: usize = 17;
    pub const FTRUNCATE: usize = 46;
    pub const FACCESSAT: usize = 48;
    pub const OPENAT: usize = 56;
    pub const CLOSE: usize = 57;
    pub const GETDENTS: usize = 61;
    pub const PREAD: usize = 67;
    pub const READLINKAT: usize = 78;
    pub const FSTATAT: usize = 79;
    pub const EXIT_GROUP: usize = 94;
    pub const CLOCK_GETTIME: usize = 113;
    pub const GETPID: usize = 172;
    pub const MUNMAP: usize = 215;
    pub const MMAP: usize = 222;
    pub const RENAMEAT2: usize = 276;
    pub const GETRANDOM: usize = 278;
    pub const STATX: usize = 291;
    pub const IO_URING_SETUP: usize = 425;

    /// The others that take a path, start a program, use a socket or change what a path means.
    pub const UNTRACED: &[usize] = &[
        34, 35, 36, 37, 38, 40, 41, 45, 48, 51, 53, 78, 88, 97, 117, 200, 203, 206, 221, 268, 277,
        281, 425, 437, 439, 446,
    ];
}

unsafe fn call(number: usize, words: [usize; 6]) -> isize {
    let result;
    #[cfg(target_arch = "x86_64")]
    asm!(
        "syscall",
        inlateout("rax") number => result,
        in("rdi") words[0], in("rsi") words[1], in("rdx") words[2],
        in("r10") words[3], in("r8") words[4], in("r9") words[5],
        lateout("rcx") _, lateout("r11") _,
        options(nostack)
    );
    #[cfg(target_arch = "aarch64")]
    asm!(
        "svc 0",
        in("x8") number,
        inlateout("x0") words[0] => result,
        in("x1") words[1], in("x2") words[2], in("x3") words[3],
        in("x4") words[4], in("x5") words[5],
        options(nostack)
    );
    result
}

pub fn exit(status: c_int) -> ! {
    loop {
        unsafe { call(number::EXIT_GROUP, [status as usize, 0, 0, 0, 0, 0]) };
    }
}

pub fn process_id() -> isize {
    unsafe { call(number::GETPID, [0; 6]) }
}

/// What is needed of `struct stat`.
#[derive(Clone, Copy, Default)]
pub struct Status {
    /// The device and the inode.
    pub identity: [u64; 2],
    pub mode: u32,
    pub size: usize,
}

impl Status {
    pub fn is_regular(&self) -> bool {
        self.mode & 0o170000 == 0o100000
    }
}

/// Links are followed. An empty path stands for the descriptor `folder` itself.
pub unsafe fn status(folder: c_int, path: *const c_char) -> Option<Status> {
    const AT_EMPTY_PATH: usize = 0x1000;
    let mut words = [0_u64; 18];
    let place = words.as_mut_ptr() as usize;
    if call(
        number::FSTATAT,
        [folder as usize, path as usize, place, AT_EMPTY_PATH, 0, 0],
    ) != 0
    {
        return None;
    }
    Some(Status {
        identity: [words[0], words[1]],
        mode: words[if cfg!(target_arch = "x86_64") { 3 } else { 2 }] as u32,
        size: words[6] as usize,
    })
}

pub unsafe fn may_run(path: *const c_char) -> bool {
    const X_OK: usize = 1;
    call(
        number::FACCESSAT,
        [AT_FDCWD as usize, path as usize, X_OK, 0, 0, 0],
    ) == 0
}

/// A descriptor, which is closed when this is dropped.
pub struct File(c_int);

impl File {
    pub unsafe fn open(path: *const c_char, flags: c_int) -> Option<Self> {
        let flags = (flags | O_CLOEXEC) as usize;
        let result = call(
            number::OPENAT,
            [AT_FDCWD as usize, path as usize, flags, 0o644, 0, 0],
        );
        if result < 0 {
            None
        } else {
            Some(Self(result as c_int))
        }
    }

    pub fn status(&self) -> Option<Status> {
        unsafe { status(self.0, c"".as_ptr()) }
    }

    /// Returns how many bytes it has read.
    pub fn read_at(&self, offset: u64, buffer: &mut [u8]) -> usize {
        let place = buffer.as_mut_ptr() as usize;
        let words = [self.0 as usize, place, buffer.len(), offset as usize, 0, 0];
        unsafe { call(number::PREAD, words) }.max(0) as usize
    }

    pub fn set_size(&self, size: usize) -> bool {
        unsafe { call(number::FTRUNCATE, [self.0 as usize, size, 0, 0, 0, 0]) == 0 }
    }

    /// Maps it for reading and writing, shared with all others who do.
    pub fn map(&self, size: usize) -> Option<*mut u8> {
        const SHARED: usize = 1;
        map(size, SHARED, self.0)
    }
}

impl Drop for File {
    fn drop(&mut self) {
        unsafe { call(number::CLOSE, [self.0 as usize, 0, 0, 0, 0, 0]) };
    }
}

fn map(size: usize, flags: usize, file: c_int) -> Option<*mut u8> {
    const READ_AND_WRITE: usize = 3;
    let result = unsafe {
        call(
            number::MMAP,
            [0, size, READ_AND_WRITE, flags, file as usize, 0],
        )
    };
    if result < 0 {
        None
    } else {
        Some(result as *mut u8)
    }
}

pub fn allocate(size: usize) -> Option<*mut u8> {
    const PRIVATE_AND_ANONYMOUS: usize = 0x22;
    map(size, PRIVATE_AND_ANONYMOUS, -1)
}

pub unsafe fn release(memory: *mut u8, size: usize) {
    call(number::MUNMAP, [memory as usize, size, 0, 0, 0, 0]);
}

/// Room for a path, which costs nothing until it is used.
pub struct PathBuffer(core::mem::MaybeUninit<[u8; PATH_MAX]>);

impl PathBuffer {
    pub const fn new() -> Self {
        Self(core::mem::MaybeUninit::uninit())
    }

    fn start(&mut self) -> *mut u8 {
        self.0.as_mut_ptr().cast()
    }

    unsafe fn filled(&mut self, length: isize) -> Option<&[u8]> {
        if length <= 0 || length as usize >= PATH_MAX {
            return None;
        }
        Some(core::slice::from_raw_parts(self.start(), length as usize))
    }

    /// The parts one after another, as a string for C.
    pub fn join(&mut self, parts: &[&[u8]]) -> Option<*mut c_char> {
        let mut length = 0;
        for part in parts {
            if length + part.len() >= PATH_MAX {
                return None;
            }
            unsafe {
                self.start()
                    .add(length)
                    .copy_from_nonoverlapping(part.as_ptr(), part.len())
            };
            length += part.len();
        }
        unsafe { self.start().add(length).write(0) };
        Some(self.start().cast())
    }

    pub unsafe fn read_link(&mut self, link: *const c_char) -> Option<&[u8]> {
        let words = [
            AT_FDCWD as usize,
            link as usize,
            self.start() as usize,
            PATH_MAX,
            0,
            0,
        ];
        let length = call(number::READLINKAT, words);
        self.filled(length)
    }

    /// The path of what a descriptor is open on, or of the working folder for [`AT_FDCWD`].
    pub fn path_of(&mut self, descriptor: c_int) -> Option<&[u8]> {
        if descriptor == AT_FDCWD {
            let length = unsafe {
                call(
                    number::GETCWD,
                    [self.start() as usize, PATH_MAX, 0, 0, 0, 0],
                )
            };
            return unsafe { self.filled(length - 1) };
        }
        let mut link = *b"/proc/self/fd/\0\0\0\0\0\0\0\0\0\0\0";
        let number = u32::try_from(descriptor).ok()?;
        let digits = number.checked_ilog10().unwrap_or(0) + 1;
        for place in 0..digits {
            let digit = number / 10_u32.pow(digits - 1 - place) % 10;
            *link.get_mut(b"/proc/self/fd/".len() + place as usize)? = b'0' + digit as u8;
        }
        unsafe { self.read_link(link.as_ptr().cast()) }
    }
}

/// The bytes of a string from C. A null pointer has none.
pub unsafe fn bytes_of<'a>(text: *const c_char) -> &'a [u8] {
    if text.is_null() {
        return &[];
    }
    core::ffi::CStr::from_ptr(text).to_bytes()
}
