//! Which version headers, libraries and tools are of, from their bytes.

use std::fs::{self, File};
use std::path::Path;

use memchr::memmem;
use object::{Object, ObjectSection, ReadCache};

use crate::{Version, text};

/// The version in `llvm/Config/llvm-config.h`.
pub(super) fn of_headers(header: &Path) -> Option<Version> {
    let text = text::read(header).ok()?;
    let number = |part: &str| {
        text.split_once(&format!("#define LLVM_VERSION_{part} "))?
            .1
            .split_whitespace()
            .next()
    };
    [number("MAJOR")?, number("MINOR")?, number("PATCH")?]
        .join(".")
        .parse()
        .ok()
}

/// The bitcode writer signs its output with a string like `LLVM19.1.7`.
pub(super) fn of_bitcode_writer(library: &Path) -> Option<Version> {
    let bytes = fs::read(library).ok()?;
    memmem::find_iter(&bytes, b"\0LLVM").find_map(|at| {
        let written = bytes[at + 5..]
            .split(|&byte| !byte.is_ascii_digit() && byte != b'.')
            .next()?;
        str::from_utf8(written)
            .ok()
            .filter(|written| written.split('.').count() == 3)?
            .parse()
            .ok()
    })
}

/// The release of a program or of libLLVM, given by its real path: from the libLLVM that it names, or else that path.
pub(super) fn release_of(file: &Path) -> Option<u64> {
    let number =
        |text: &str| Some(text.parse::<Version>().ok()?.major()).filter(|&major| major > 2);
    let linked = || {
        let cache = ReadCache::new(File::open(file).ok()?);
        let names = object::File::parse(&cache)
            .ok()?
            .section_by_name(".dynstr")?
            .data()
            .ok()?;
        let mut names = names
            .split(|&byte| byte == 0)
            .filter_map(|name| str::from_utf8(name).ok());
        names.find_map(|name| {
            number(
                name.strip_prefix("libLLVM-")
                    .or(name.strip_prefix("libLLVM.so."))?,
            )
        })
    };
    let in_file_name = || number(file.file_name()?.to_str()?.rsplit_once('-')?.1);
    let in_prefix = || {
        number(
            file.ancestors()
                .nth(2)?
                .file_name()?
                .to_str()?
                .strip_prefix("llvm-")?,
        )
    };
    linked().or_else(in_file_name).or_else(in_prefix)
}
