//! Checks that an object is for the machine that an LLVM is for.

use std::path::Path;

use llvm_components_symbols::{Format, Module, Reader};

use super::libraries::installed_error;
use crate::platform::architecture;
use crate::{Error, Platform, Result};

/// The architectures that the reader can name. Any other is taken on trust.
const KNOWN: [&str; 9] = [
    "x86_64",
    "i386",
    "aarch64",
    "arm",
    "riscv64",
    "powerpc64",
    "powerpc64le",
    "s390x",
    "loongarch64",
];

pub(crate) fn fits(module: &Module, triple: &str) -> bool {
    // Bitcode without a triple is compiled for whatever it is linked with.
    if module.format == Format::Bitcode && module.machine.is_empty() {
        return true;
    }
    let platform = Platform::of(triple);
    let has_format = match module.format {
        Format::Elf => platform == Platform::Unix,
        Format::MachO => platform == Platform::Apple,
        Format::Coff => matches!(platform, Platform::MinGw | Platform::Msvc),
        Format::Bitcode => Platform::of(module.machine) == platform,
        _ => false,
    };
    // A member of an import library has no symbols of its own, and states no machine.
    let is_import = module.format == Format::Coff && module.symbols.is_empty();
    let wanted = architecture(triple);
    has_format && (is_import || architecture(module.machine) == wanted || !KNOWN.contains(&wanted))
}

/// Checks that one of LLVM's own libraries is whole and is for `triple`, without reading all of it.
pub(crate) fn check_library(path: &Path, triple: &str) -> Result<()> {
    let mut reader = Reader::open(path).map_err(installed_error)?;
    if let Some(sample) = reader.next_module().map_err(installed_error)?
        && !fits(&sample, triple)
    {
        let error = Error::malformed(format!("{} is not for {triple}", path.display()));
        return Err(error.about(path).advise("install this LLVM again"));
    }
    Ok(())
}
