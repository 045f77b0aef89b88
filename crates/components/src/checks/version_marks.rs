//! Tells which version a header, a library or a tool is of, from its bytes or its path.

use std::fs::{self, File};
use std::path::Path;

use memchr::memmem;
use object::{Object, ObjectSection, ReadCache};

use crate::Version;

/// The C headers state no version, but Debian keeps them in a folder such as `llvm-c-19`.
pub(super) fn of_c_header(real_path: &Path) -> Option<u64> {
    let mut parts = real_path.iter();
    parts.find_map(|part| part.to_str()?.strip_prefix("llvm-c-")?.parse().ok())
}

/// The bitcode writer signs its output with a string such as `LLVM19.1.7`.
pub(super) fn of_bitcode_writer(library: &Path) -> Option<Version> {
    const START: &[u8] = b"\0LLVM";
    let bytes = fs::read(library).ok()?;
    for at in memmem::find_iter(&bytes, START) {
        let rest = &bytes[at + START.len()..];
        let is_numeric = |byte: &&u8| byte.is_ascii_digit() || **byte == b'.';
        let length = rest.iter().take_while(is_numeric).count();
        let written = String::from_utf8_lossy(&rest[..length]);
        if written.split('.').count() == 3
            && let Ok(version) = written.parse()
        {
            return Some(version);
        }
    }
    None
}

/// The release of a program or of libLLVM. The libLLVM that it loads tells best. After that comes a
/// name such as `opt-19`, and then a prefix such as `llvm-19`.
pub(super) fn of_binary(real_path: &Path) -> Option<u64> {
    let of_name = || {
        let (_, last) = real_path.file_name()?.to_str()?.rsplit_once('-')?;
        release_in(last)
    };
    let of_prefix = || {
        let prefix = real_path.parent()?.parent()?;
        release_in(prefix.file_name()?.to_str()?.strip_prefix("llvm-")?)
    };
    of_loaded_libllvm(real_path)
        .or_else(of_name)
        .or_else(of_prefix)
}

fn of_loaded_libllvm(path: &Path) -> Option<u64> {
    let cache = ReadCache::new(File::open(path).ok()?);
    let object = object::File::parse(&cache).ok()?;
    let strings = object.section_by_name(".dynstr")?.data().ok()?;
    for name in strings.split(|&byte| byte == 0) {
        let version = name.strip_prefix(b"libLLVM-");
        if let Some(version) = version.or(name.strip_prefix(b"libLLVM.so."))
            && let Some(release) = release_in(&String::from_utf8_lossy(version))
        {
            return Some(release);
        }
    }
    None
}

/// A number as low as that of `libLLVM.so.1` is no release.
fn release_in(text: &str) -> Option<u64> {
    let major = text.parse::<Version>().ok()?.major();
    if major > 2 { Some(major) } else { None }
}
