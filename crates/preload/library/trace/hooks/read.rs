//! The functions that open a file, look at one, or list a folder.

use core::ffi::{c_char, c_int};

use crate::format::Kind;
use crate::syscalls::{self, *};
use crate::trace::process::{active, mark_incomplete};
use crate::trace::record::{record, record_libraries, record_outcome, record_with};

type Path = *const c_char;

/// What opening a file with these flags does to it. Call this before the file is opened.
pub unsafe fn kind_of_opening(folder: c_int, path: Path, flags: c_int) -> Kind {
    if flags & (O_PATH | O_UNNAMED) != 0 {
        return Kind::Examined;
    }
    if flags & O_ACCMODE == O_RDONLY && flags & O_CREAT == 0 {
        return Kind::Read;
    }
    if flags & O_TRUNC != 0 || flags & (O_CREAT | O_EXCL) == O_CREAT | O_EXCL {
        return Kind::Created;
    }
    let is_new =
        flags & O_CREAT != 0 && active().is_some() && syscalls::status(folder, path).is_none();
    match flags & (O_ACCMODE | O_APPEND) {
        O_WRONLY if is_new => Kind::Created,
        _ if is_new => Kind::Begun,
        O_RDONLY => Kind::Read,
        // This is how `touch` opens a file.
        O_WRONLY => Kind::Touched,
        _ => Kind::Updated,
    }
}

pub unsafe fn opening(
    folder: c_int,
    path: Path,
    flags: c_int,
    open: impl FnOnce() -> c_int,
) -> c_int {
    let kind = kind_of_opening(folder, path, flags);
    let result = open();
    record_outcome(result >= 0, kind, folder, path);
    result
}

// A function that takes a varying number of arguments gets them in the same registers as these do.
wrap!(open, open64, __open, __open64, __open_2, __open64_2: (path: Path, flags: c_int, mode: c_int) -> c_int, |real| {
    opening(AT_FDCWD, path, flags, || real(path, flags, mode))
});

wrap!(openat, openat64, __openat_2, __openat64_2: (folder: c_int, path: Path, flags: c_int, mode: c_int) -> c_int, |real| {
    opening(folder, path, flags, || real(folder, path, flags, mode))
});

unsafe fn flags_of(mode: *const c_char) -> c_int {
    let mode = bytes_of(mode);
    let mut flags = match mode.first() {
        Some(b'w') => O_WRONLY | O_CREAT | O_TRUNC,
        Some(b'a') => O_WRONLY | O_CREAT | O_APPEND,
        _ => O_RDONLY,
    };
    if mode.contains(&b'+') {
        flags = flags & !O_ACCMODE | O_RDWR;
    }
    flags
}

wrap!(fopen, fopen64, freopen, freopen64: (path: Path, mode: *const c_char, stream: usize) -> usize, |real| {
    let kind = kind_of_opening(AT_FDCWD, path, flags_of(mode));
    let result = real(path, mode, stream);
    record_outcome(result != 0, kind, AT_FDCWD, path);
    result
});

wrap!(
    stat, stat64, lstat, lstat64, access, eaccess, euidaccess, statfs, statfs64, statvfs, statvfs64:
    (path: Path, more: usize) -> c_int, |real| {
    let result = real(path, more);
    record_outcome(result == 0, Kind::Examined, AT_FDCWD, path);
    result
});

wrap!(
    fstatat, fstatat64, faccessat, statx:
    (folder: c_int, path: Path, a: usize, b: usize, c: usize) -> c_int, |real| {
    let result = real(folder, path, a, b, c);
    record_outcome(result == 0, Kind::Examined, folder, path);
    result
});

// The path starts from the folder that this leaves.
wrap!(chdir: (path: Path) -> c_int, |real| {
    if active().is_some() {
        record_libraries();
        let exists = syscalls::status(AT_FDCWD, path).is_some();
        record(if exists { Kind::Examined } else { Kind::Absent }, AT_FDCWD, path);
    }
    real(path)
});

// Programs that were built for glibc before 2.33 call these.
wrap!(__xstat, __xstat64, __lxstat, __lxstat64: (version: c_int, path: Path, status: usize) -> c_int, |real| {
    let result = real(version, path, status);
    record_outcome(result == 0, Kind::Examined, AT_FDCWD, path);
    result
});

wrap!(__fxstatat, __fxstatat64: (version: c_int, folder: c_int, path: Path, status: usize, flags: c_int) -> c_int, |real| {
    let result = real(version, folder, path, status, flags);
    record_outcome(result == 0, Kind::Examined, folder, path);
    result
});

wrap!(readlink, __readlink_chk: (path: Path, a: usize, b: usize, c: usize) -> isize, |real| {
    let result = real(path, a, b, c);
    record_outcome(result >= 0, Kind::ReadLink, AT_FDCWD, path);
    result
});

wrap!(readlinkat, __readlinkat_chk: (folder: c_int, path: Path, a: usize, b: usize, c: usize) -> isize, |real| {
    let result = real(folder, path, a, b, c);
    record_outcome(result >= 0, Kind::ReadLink, folder, path);
    result
});

wrap!(realpath, __realpath_chk, canonicalize_file_name: (path: Path, a: usize, b: usize) -> Path, |real| {
    let result = real(path, a, b);
    if result.is_null() {
        record_outcome(false, Kind::Resolved, AT_FDCWD, path);
    } else if let Some(trace) = active() {
        record_with(trace, Kind::Resolved, AT_FDCWD, bytes_of(path), Some(bytes_of(result)));
    }
    result
});

wrap!(opendir: (path: Path) -> usize, |real| {
    let result = real(path);
    record_outcome(result != 0, Kind::Listed, AT_FDCWD, path);
    result
});

wrap!(fdopendir: (folder: c_int) -> usize, |real| {
    let result = real(folder);
    if result != 0 {
        record(Kind::Listed, folder, c".".as_ptr());
    }
    result
});

wrap!(getdents64: (folder: c_int, buffer: usize, size: usize) -> isize, |real| {
    let result = real(folder, buffer, size);
    if result > 0 {
        record(Kind::Listed, folder, c".".as_ptr());
    }
    result
});

wrap!(scandir, scandir64: (path: Path, a: usize, b: usize, c: usize) -> c_int, |real| {
    let result = real(path, a, b, c);
    record_outcome(result >= 0, Kind::Listed, AT_FDCWD, path);
    result
});

wrap!(scandirat, scandirat64: (folder: c_int, path: Path, a: usize, b: usize, c: usize) -> c_int, |real| {
    let result = real(folder, path, a, b, c);
    record_outcome(result >= 0, Kind::Listed, folder, path);
    result
});

/// `glob_t`
#[repr(C)]
pub struct Matches {
    count: usize,
    paths: usize,
    reserved: usize,
    flags: c_int,
    /// `closedir`, `readdir`, `opendir`, `lstat` and `stat`
    functions: [*const (); 5],
}

// `glob` calls the C library's functions directly, unless it is given others.
wrap!(glob, glob64: (pattern: Path, flags: c_int, on_error: usize, matches: *mut Matches) -> c_int, |real| {
    const GLOB_ALTDIRFUNC: c_int = 1 << 9;
    if flags & GLOB_ALTDIRFUNC != 0 || matches.is_null() || active().is_none() {
        return real(pattern, flags, on_error, matches);
    }
    (*matches).functions = [
        crate::glibc::closedir as *const (),
        crate::glibc::readdir as *const (),
        opendir as *const (),
        lstat as *const (),
        stat as *const (),
    ];
    let result = real(pattern, flags | GLOB_ALTDIRFUNC, on_error, matches);
    (*matches).flags &= !GLOB_ALTDIRFUNC;
    result
});

// These walk a tree or run a shell out of sight.
before!(mark_incomplete(); ftw, ftw64, nftw, nftw64, fts_open, fts64_open, wordexp, open_by_handle_at);
