//! Finds the errors in a log that are not undefined symbols: a linker's, and a few of a compiler,
//! the loader or a JIT.

use std::collections::BTreeSet;

use crate::graph::Project;

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct LinkerErrors {
    /// LLVM aborted because its command-line options were registered twice.
    pub has_two_copies: bool,
    /// A linker did not know a file's format, as happens with bitcode.
    pub has_rejected_file: bool,
    /// A link under `-static` was given a shared library.
    pub has_shared_in_static: bool,
    /// Objects were compiled for different C runtimes of Microsoft's.
    pub has_mixed_runtimes: bool,
    /// Clang's libraries did not find the headers that come with Clang.
    pub lacks_resource_dir: bool,
    /// A linker did not find this library of LLVM or of a project on it.
    pub missing_own_library: Option<String>,
    /// The loader did not find the shared library with this file name.
    pub unloaded_file: Option<String>,
    /// The headers of LLVM or of a project on it that a compiler did not find.
    pub missing_headers: BTreeSet<String>,
    /// The symbols that a JIT did not find.
    pub missing_in_jit: BTreeSet<String>,
    /// The system libraries that a linker did not find.
    pub missing_libraries: BTreeSet<String>,
}

const TWO_COPIES: [&str; 3] = [
    "registered more than once",
    "inconsistency in registered CommandLine options",
    "Option already exists!",
];

const REJECTED_FILE: [&str; 7] = [
    "file format not recognized",
    "file not recognized",
    "is not an ELF object",
    "needed to handle lto object",
    "Unknown attribute kind",
    "could not parse bitcode",
    "LNK1107",
];

/// More missing headers or libraries than this are mostly the same fault again.
const MAX_REPORTED: usize = 3;

impl LinkerErrors {
    /// Returns whether the line reports one.
    pub fn note(&mut self, line: &str) -> bool {
        let has = |marks: &[&str]| marks.iter().any(|mark| line.contains(mark));
        if has(&TWO_COPIES) {
            self.has_two_copies = true;
        } else if has(&REJECTED_FILE) {
            self.has_rejected_file = true;
        } else if line.contains("attempted static link of dynamic object") {
            self.has_shared_in_static = true;
        } else if line.contains("mismatch detected for 'RuntimeLibrary'") {
            self.has_mixed_runtimes = true;
        } else if has(&["'stddef.h' file not found", "'stdarg.h' file not found"]) {
            self.lacks_resource_dir = true;
        } else if let Some(names) = missing_in_jit(line) {
            self.missing_in_jit.extend(names);
        } else if let Some(header) = missing_header(line) {
            if self.missing_headers.len() < MAX_REPORTED {
                self.missing_headers.insert(header.to_owned());
            }
        } else if let Some(file) = unloaded_file(line) {
            self.unloaded_file.get_or_insert(file.to_owned());
        } else if let Some(library) = missing_library(line) {
            if is_llvm_library(library) {
                self.missing_own_library.get_or_insert(library.to_owned());
            } else if self.missing_libraries.len() < MAX_REPORTED {
                self.missing_libraries.insert(library.to_owned());
            }
        } else {
            return false;
        }
        true
    }
}

/// These are the words of ORC, and the two ways in which MCJIT says it.
fn missing_in_jit(line: &str) -> Option<Vec<String>> {
    let list = if let Some((_, rest)) = line.split_once("Symbols not found: [") {
        rest.split(']').next()?
    } else if let Some((_, rest)) = line.split_once("Program used external function '") {
        rest.split('\'').next()?
    } else {
        line.split_once("LLVM ERROR: Symbol not found: ")?.1
    };
    let names = list
        .split([',', ' '])
        .filter(|name| !name.trim().is_empty());
    Some(names.map(|name| name.trim().to_owned()).collect())
}

/// These are the words of GCC, clang and cl.exe.
fn missing_header(line: &str) -> Option<&str> {
    if !line.contains("No such file or directory") && !line.contains("file not found") {
        return None;
    }
    let (_, message) = line.split_once("fatal error")?;
    let mut words = message.split([' ', '\'', ':', '‘', '’']);
    words.find(|word| {
        let Some((top, _)) = word.split_once('/') else {
            return false;
        };
        let top = top.trim_end_matches("-c");
        top == "llvm" || Project::named(top).is_some()
    })
}

/// These are the words of glibc's loader.
fn unloaded_file(line: &str) -> Option<&str> {
    let (_, rest) = line.split_once("while loading shared libraries: ")?;
    let (file, _) = rest.split_once(':')?;
    Some(file).filter(|file| file.starts_with("lib"))
}

/// These are the words of GNU ld and of lld.
fn missing_library(line: &str) -> Option<&str> {
    let marks = ["cannot find -l", "unable to find library -l"];
    let (_, rest) = marks.iter().find_map(|mark| line.split_once(mark))?;
    let name = rest.split([':', ' ']).next()?;
    name.split(".so").next().filter(|name| !name.is_empty())
}

pub(super) fn is_llvm_library(library: &str) -> bool {
    library.starts_with("LLVM")
        || library.starts_with("Polly")
        || Project::of_component(library).is_some()
}
