//! Writes a version script that hides the C++ namespaces of LLVM and of the packages.

use crate::link::resolve::libraries_of;
use crate::{Llvm, Request, Result};

/// These start a function or a variable, a method with qualifiers, a class's tables, a variable
/// inside a function, and the guard of a variable.
const STARTS: [&str; 11] = [
    "N", "NK", "NR", "NO", "NKR", "T?N", "ZN", "ZNK", "GVN", "GVZN", "GVZNK",
];

impl Llvm {
    /// A version script for an ELF linker. A [library](crate::Artifact::Library) that is written in
    /// C++ has its own copies of templates from the headers of LLVM and of the packages, and this
    /// hides them.
    pub fn version_script(&self, request: &Request) -> Result<String> {
        let (llvm, order) = libraries_of(self, request)?;
        let mut namespaces = vec!["llvm"];
        for package in llvm.packages_of(&order) {
            namespaces.extend(package.namespaces());
        }
        let mut script = String::from("{\n  local:\n");
        for namespace in namespaces {
            for start in STARTS {
                script += &format!("    _Z{start}{}{namespace}*;\n", namespace.len());
            }
        }
        Ok(script + "};")
    }
}
