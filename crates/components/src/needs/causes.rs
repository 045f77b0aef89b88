//! Why no component defines a symbol.

use llvm_components_symbols::demangle;
use serde::Serialize;

use super::overloads::Overloads;
use super::symbol_names::{initializes_many, is_llvm_symbol, project_of};
use crate::Llvm;
use crate::graph::Id;
use crate::model::missing;
use crate::symbols::qualified_name::qualified_name;

/// What follows a target's name in the `LLVMInitialize` family. Of two that end alike, the longer
/// comes first.
const INITIALIZED_PARTS: [&str; 7] = [
    "TargetInfo",
    "TargetMCA",
    "TargetMC",
    "Target",
    "AsmPrinter",
    "AsmParser",
    "Disassembler",
];

/// The likely reason that no component defines a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Cause {
    /// The program was compiled against another version's headers.
    OtherVersion,
    /// Its backend, or that part of it, was not built.
    TargetNotBuilt,
    /// The program uses RTTI, and LLVM was built without.
    Rtti,
    /// The program and LLVM use different C++ libraries, or different ABIs of one.
    CxxAbi,
    /// The program and LLVM disagree on `LLVM_ENABLE_ABI_BREAKING_CHECKS`.
    AbiBreakingChecks,
    /// It exists only as an inline function in a header.
    HeaderOnly,
    /// Its library is not installed.
    NotInstalled,
    /// Nothing is known.
    Unknown,
}

/// A symbol of LLVM's, or of a project's on it, that no component defines.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Unresolved {
    /// The symbol, demangled.
    pub symbol: String,
    /// The likely reason.
    pub cause: Cause,
    /// That reason and what to do, for people.
    pub explanation: String,
    /// Its name as given, if a look at another LLVM might still tell more.
    #[serde(skip)]
    pub(super) name_to_search: Option<String>,
}

/// A cause, and its explanation.
type Diagnosis = (Cause, String);

/// The causes are tried from the most certain to the least.
pub(super) fn diagnose(
    llvm: &Llvm,
    name: &str,
    overloads: &Overloads,
    not_installed: &[Id],
) -> Unresolved {
    let symbol = demangle(name).into_owned();
    let (cause, explanation) = in_absent_package(llvm, name)
        .or_else(|| abi_breaking_checks(&symbol))
        .or_else(|| rtti(llvm, &symbol))
        .or_else(|| inline_initializer(&symbol))
        .or_else(|| target_not_built(llvm, &symbol))
        .or_else(|| cxx_abi(&symbol, overloads))
        .or_else(|| other_overload(llvm, &symbol, overloads))
        .or_else(|| in_absent_library(llvm, &symbol, not_installed))
        .unwrap_or_else(|| unknown(llvm));
    let mut name_to_search = None;
    if matches!(cause, Cause::OtherVersion | Cause::Unknown) && is_llvm_symbol(name) {
        name_to_search = Some(name.to_owned());
    }
    Unresolved {
        symbol,
        cause,
        explanation,
        name_to_search,
    }
}

fn in_absent_package(llvm: &Llvm, name: &str) -> Option<Diagnosis> {
    let project = project_of(name)?;
    if llvm.package(project.name).is_some() {
        return None;
    }
    let error = missing::package(llvm, project.name, "it");
    let explanation = format!("{}; {}", error.problem(), error.advice()?);
    Some((Cause::NotInstalled, explanation))
}

/// LLVM's headers use one of two variables, and its libraries define one, so that a mix fails.
fn abi_breaking_checks(symbol: &str) -> Option<Diagnosis> {
    let builds = match *qualified_name(symbol).last()? {
        "EnableABIBreakingChecks" => "without ABI-breaking checks, and the program with them",
        "DisableABIBreakingChecks" => "with ABI-breaking checks, and the program without them",
        _ => return None,
    };
    let explanation = format!("this LLVM was built {builds}; compile against this LLVM's headers");
    Some((Cause::AbiBreakingChecks, explanation))
}

fn rtti(llvm: &Llvm, symbol: &str) -> Option<Diagnosis> {
    if llvm.settings.rtti || !symbol.starts_with("typeinfo ") {
        return None;
    }
    let explanation = "this LLVM was built without RTTI; compile with -fno-rtti";
    Some((Cause::Rtti, explanation.into()))
}

fn inline_initializer(symbol: &str) -> Option<Diagnosis> {
    let group = initializes_many(symbol)?;
    let explanation = format!(
        "it is an inline function in a header; from C or C++, link `{group}`; \
         from another language, call each target's own"
    );
    Some((Cause::HeaderOnly, explanation))
}

fn target_not_built(llvm: &Llvm, symbol: &str) -> Option<Diagnosis> {
    let rest = symbol.strip_prefix("LLVMInitialize")?;
    let mut parts = INITIALIZED_PARTS.into_iter();
    let part = parts.find(|part| rest.ends_with(part))?;
    let target = rest.strip_suffix(part)?;
    let built = &llvm.components.targets().built;
    if !built.iter().any(|other| other.eq_ignore_ascii_case(target)) {
        let explanation = format!(
            "this LLVM did not build the {target} target; choose another LLVM, \
             or leave that target out"
        );
        return Some((Cause::TargetNotBuilt, explanation));
    }
    // These parts have libraries of their own, which a target may lack.
    let is_optional = ["AsmParser", "Disassembler", "TargetMCA"].contains(&part);
    let library = llvm.components.library(&rest.to_ascii_lowercase());
    if is_optional && library.is_none() {
        let explanation = format!("the {target} target has no {part}; leave out that call");
        return Some((Cause::TargetNotBuilt, explanation));
    }
    None
}

fn cxx_abi(symbol: &str, overloads: &Overloads) -> Option<Diagnosis> {
    let llvms = overloads.in_other_abi(symbol)?;
    // Names may also differ in what is not compared, such as whether a member is private.
    let has_mark = |name: &str| name.contains("std::__1") || name.contains("cxx11");
    if symbol == llvms || !(has_mark(symbol) || has_mark(llvms)) {
        return None;
    }
    let flag = if llvms.contains("std::__1") {
        "-stdlib=libc++"
    } else if symbol.contains("std::__1") {
        "-stdlib=libstdc++"
    } else if llvms.contains("cxx11") {
        "-D_GLIBCXX_USE_CXX11_ABI=1"
    } else {
        "-D_GLIBCXX_USE_CXX11_ABI=0"
    };
    let explanation =
        format!("this LLVM has it for another ABI of the C++ library; compile with {flag}");
    Some((Cause::CxxAbi, explanation))
}

fn other_overload(llvm: &Llvm, symbol: &str, overloads: &Overloads) -> Option<Diagnosis> {
    let closest = overloads.closest(symbol)?;
    let version = llvm.version();
    let explanation =
        format!("LLVM {version} has `{closest}`; the headers were probably another version's");
    Some((Cause::OtherVersion, explanation))
}

fn in_absent_library(llvm: &Llvm, symbol: &str, not_installed: &[Id]) -> Option<Diagnosis> {
    let is_pollys = symbol.to_ascii_lowercase().contains("polly");
    let mut suspects = llvm.components.graph.libraries(not_installed);
    suspects.retain(|library| missing::is_pollys(library) == is_pollys);
    let package = project_of(symbol).map(|project| project.name);
    suspects.retain(|library| library.package() == package);
    let name = suspects.first()?.name();
    let advice = missing::package_advice(llvm, &suspects);
    let explanation = format!("{name} is not installed and may define it; {advice}");
    Some((Cause::NotInstalled, explanation))
}

fn unknown(llvm: &Llvm) -> Diagnosis {
    let version = llvm.version();
    let explanation =
        format!("LLVM {version} has no such symbol; it is inline, misspelt or of another version");
    (Cause::Unknown, explanation)
}
