//! Keeps GNU ld from damaging an archive's code on x86-64.
//!
//! A linker may *relax* an instruction that reads an address from the global offset table into one
//! that has the address itself. Some builds of LLVM mark `push sym@GOTPCREL(%rip)` as open to that,
//! and GNU ld 2.40 then turns the push into a call without a word. Only a scan of every relocation
//! would tell which archives have one, and a query has no time for that.

use crate::platform::architecture;
use crate::{Installation, LibraryFile, LinkLine, Linkage, Llvm, Platform};

/// Whether `line` has an archive that GNU ld might mislink.
pub(super) fn is_needed_by(llvm: &Llvm, line: &LinkLine) -> bool {
    if llvm.is_catalog() || !is_x86_64_elf(llvm) {
        return false;
    }
    // A distribution builds its archives with the toolchain that it gives its users.
    let is_of_distribution = llvm.is_of_distribution();
    if is_of_distribution && llvm.packages.is_empty() {
        return false;
    }
    for file in &line.libraries {
        if file.linkage == Linkage::Static && !(is_of_distribution && is_in_system(llvm, file)) {
            return true;
        }
    }
    false
}

fn is_in_system(llvm: &Llvm, file: &LibraryFile) -> bool {
    let library = llvm.components.library_named(&file.name);
    let installation = library.and_then(|library| llvm.installation_of(library));
    installation.is_some_and(Installation::is_in_system_folder)
}

pub(crate) fn is_x86_64_elf(llvm: &Llvm) -> bool {
    llvm.settings.platform == Platform::Unix && architecture(&llvm.settings.host_triple) == "x86_64"
}
