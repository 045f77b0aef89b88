//! The functions that make, change or remove a file without opening it.

use core::ffi::{c_char, c_int};

use crate::format::Kind;
use crate::syscalls::{AT_FDCWD, bytes_of};
use crate::trace::process::active;
use crate::trace::record::{record, record_outcome, record_with};

type Path = *const c_char;

/// Stands in for functions that take a path first, and give -1 if they fail.
macro_rules! on_path {
    ($kind:expr; $($name:ident),+) => {
        wrap!($($name),+: (path: Path, a: usize, b: usize, c: usize, d: usize) -> c_int, |real| {
            let result = real(path, a, b, c, d);
            record_outcome(result >= 0, $kind, AT_FDCWD, path);
            result
        });
    };
}

/// The same for those that take a folder and then a path.
macro_rules! on_path_in_folder {
    ($kind:expr; $($name:ident),+) => {
        wrap!($($name),+: (folder: c_int, path: Path, a: usize, b: usize, c: usize) -> c_int, |real| {
            let result = real(folder, path, a, b, c);
            record_outcome(result >= 0, $kind, folder, path);
            result
        });
    };
}

on_path!(Kind::Created; creat, creat64, mkfifo, mknod);
on_path!(Kind::Created; mkstemp, mkstemp64, mkstemps, mkstemps64, mkostemp, mkostemp64, mkostemps, mkostemps64);
on_path!(Kind::Updated; truncate, truncate64);
on_path!(Kind::Touched; chmod, lchmod, chown, lchown, utime, utimes, lutimes);
on_path!(Kind::MadeFolder; mkdir);
on_path!(Kind::Removed; unlink, rmdir, remove);
on_path_in_folder!(Kind::Created; mkfifoat, mknodat);
on_path_in_folder!(Kind::Touched; fchmodat, fchownat, utimensat, futimesat);
on_path_in_folder!(Kind::MadeFolder; mkdirat);
on_path_in_folder!(Kind::Removed; unlinkat);

wrap!(mkdtemp: (template: Path) -> Path, |real| {
    let result = real(template);
    record(Kind::MadeFolder, AT_FDCWD, result);
    result
});

pub unsafe fn record_rename(result: c_int, from: (c_int, Path), to: (c_int, Path)) {
    if result == 0 {
        record(Kind::Removed, from.0, from.1);
        record(Kind::Created, to.0, to.1);
    } else {
        record_both_refused(from, to);
    }
}

/// The error does not say which of the two paths it is about.
unsafe fn record_both_refused(from: (c_int, Path), to: (c_int, Path)) {
    const EFAULT: c_int = 14;
    if crate::glibc::errno() != EFAULT {
        record(Kind::Refused, from.0, from.1);
        record(Kind::Refused, to.0, to.1);
    }
}

wrap!(rename: (from: Path, to: Path) -> c_int, |real| {
    let result = real(from, to);
    record_rename(result, (AT_FDCWD, from), (AT_FDCWD, to));
    result
});

wrap!(renameat, renameat2: (from_folder: c_int, from: Path, to_folder: c_int, to: Path, flags: c_int) -> c_int, |real| {
    let result = real(from_folder, from, to_folder, to, flags);
    record_rename(result, (from_folder, from), (to_folder, to));
    result
});

/// A hard link has the bytes of its original, and changes that file's ctime.
unsafe fn record_link(result: c_int, from: (c_int, Path), to: (c_int, Path)) {
    if result == 0 {
        record(Kind::Read, from.0, from.1);
        record(Kind::Touched, from.0, from.1);
        record(Kind::Created, to.0, to.1);
    } else {
        record_both_refused(from, to);
    }
}

wrap!(link: (from: Path, to: Path) -> c_int, |real| {
    let result = real(from, to);
    record_link(result, (AT_FDCWD, from), (AT_FDCWD, to));
    result
});

wrap!(linkat: (from_folder: c_int, from: Path, to_folder: c_int, to: Path, flags: c_int) -> c_int, |real| {
    let result = real(from_folder, from, to_folder, to, flags);
    record_link(result, (from_folder, from), (to_folder, to));
    result
});

unsafe fn record_symlink(result: c_int, text: Path, folder: c_int, link: Path) {
    if result != 0 {
        record_outcome(false, Kind::Linked, folder, link);
    } else if let Some(trace) = active() {
        record_with(
            trace,
            Kind::Linked,
            folder,
            bytes_of(link),
            Some(bytes_of(text)),
        );
    }
}

wrap!(symlink: (text: Path, link: Path) -> c_int, |real| {
    let result = real(text, link);
    record_symlink(result, text, AT_FDCWD, link);
    result
});

wrap!(symlinkat: (text: Path, folder: c_int, link: Path) -> c_int, |real| {
    let result = real(text, folder, link);
    record_symlink(result, text, folder, link);
    result
});
