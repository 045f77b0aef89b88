//! Why no component defines a symbol.

use foldhash::HashSet;

use super::names::{self, Scope};
use super::namesakes::Namesakes;
use super::symbols::Source;
use super::{Needs, Symbols};
use crate::graph::Id;
use crate::{Library, Llvm};

/// What follows a target's name in the `LLVMInitialize` family. The longest of two that end alike is first.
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
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

/// One of LLVM's symbols that no component defines.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unresolved {
    /// The symbol, demangled.
    pub symbol: String,
    /// The likely reason.
    pub cause: Cause,
    /// That reason and what to do, for people.
    pub explanation: String,
    /// Its name as given, while another LLVM might still tell more.
    open_name: Option<String>,
}

impl Llvm {
    pub(super) fn diagnose(&self, name: &str, namesakes: &Namesakes, missing: &[Id]) -> Unresolved {
        let symbol = names::demangled(name).into_owned();
        let (cause, explanation) = self.cause(&symbol, namesakes, missing);
        let is_open =
            matches!(cause, Cause::OtherVersion | Cause::Unknown) && names::is_llvms(name);
        Unresolved {
            symbol,
            cause,
            explanation,
            open_name: is_open.then(|| name.to_owned()),
        }
    }

    fn cause(&self, symbol: &str, namesakes: &Namesakes, missing: &[Id]) -> (Cause, String) {
        let version = self.version();
        let last = Scope::of(symbol).0.last().copied().unwrap_or_default();
        if let Some(setting) = last.strip_suffix("ABIBreakingChecks") {
            let (ours, theirs) = if setting == "Enable" {
                ("without", "with")
            } else {
                ("with", "without")
            };
            let problem = format!(
                "this LLVM was built {ours} ABI-breaking checks, and the program {theirs} them"
            );
            return (
                Cause::AbiBreakingChecks,
                format!("{problem}; compile against this LLVM's headers"),
            );
        } else if symbol.starts_with("typeinfo ") && !self.settings.rtti {
            return (
                Cause::Rtti,
                "this LLVM was built without RTTI; compile with -fno-rtti".into(),
            );
        } else if let Some(cause) = self.uninitializable(symbol) {
            return cause;
        }

        if let Some(ours) = namesakes.in_other_abi(symbol) {
            let flag = match (ours.contains("std::__1"), symbol.contains("std::__1")) {
                (true, _) => "-stdlib=libc++",
                (_, true) => "-stdlib=libstdc++",
                _ if ours.contains("cxx11") => "-D_GLIBCXX_USE_CXX11_ABI=1",
                _ => "-D_GLIBCXX_USE_CXX11_ABI=0",
            };
            return (
                Cause::CxxAbi,
                format!("this LLVM has it for another ABI of the C++ library; compile with {flag}"),
            );
        }
        let absent = missing.iter().map(|&id| &self.components.graph[id]);
        let is_pollys = symbol.to_ascii_lowercase().contains("polly");
        let absent: Vec<&Library> = absent
            .filter(|library| (library.name == "Polly") == is_pollys)
            .collect();
        if let Some(closest) = namesakes.closest(symbol) {
            (
                Cause::OtherVersion,
                format!(
                    "LLVM {version} has `{closest}`; the headers were probably another version's"
                ),
            )
        } else if let Some(first) = absent.first() {
            (
                Cause::NotInstalled,
                format!(
                    "{} is not installed and may define it; {}",
                    first.name,
                    self.package_advice(&absent)
                ),
            )
        } else {
            (
                Cause::Unknown,
                format!(
                    "LLVM {version} has no such symbol; it is inline, misspelt or of another version"
                ),
            )
        }
    }

    fn uninitializable(&self, symbol: &str) -> Option<(Cause, String)> {
        if let Some(group) = names::initializes_many(symbol) {
            let advice = format!(
                "from C or C++, link `{group}`; from another language, call each target's own"
            );
            return Some((
                Cause::HeaderOnly,
                format!("it is an inline function in a header; {advice}"),
            ));
        }
        let rest = symbol.strip_prefix("LLVMInitialize")?;
        let (target, part) = INITIALIZED_PARTS
            .iter()
            .find_map(|part| Some((rest.strip_suffix(part)?, part)))?;
        let built = &self.components.targets().built;
        if !built.iter().any(|other| other.eq_ignore_ascii_case(target)) {
            let problem = format!("this LLVM did not build the {target} target");
            return Some((
                Cause::TargetNotBuilt,
                format!("{problem}; choose another LLVM, or leave that target out"),
            ));
        }
        let is_optional = ["AsmParser", "Disassembler", "TargetMCA"].contains(part);
        (is_optional
            && self
                .components
                .library(&[target, part].concat().to_ascii_lowercase())
                .is_none())
        .then(|| {
            (
                Cause::TargetNotBuilt,
                format!("the {target} target has no {part}; leave out that call"),
            )
        })
    }
}

impl Needs {
    /// Looks for the unresolved symbols in LLVMs of other versions, and names the one that defines the most of them.
    pub fn compare_with(&mut self, others: impl IntoIterator<Item = Llvm>) {
        let mut symbols = Symbols::new();
        symbols.used.extend(
            self.unresolved
                .iter()
                .filter_map(|one| Some((one.open_name.clone()?, Source::Tool))),
        );
        let with_lacking = others
            .into_iter()
            .take_while(|_| !symbols.used.is_empty())
            .filter_map(|other| {
                let lacking: HashSet<String> = other
                    .needs(&symbols)
                    .ok()?
                    .unresolved
                    .into_iter()
                    .map(|one| one.symbol)
                    .collect();
                Some((
                    format!(
                        "LLVM {} in {}",
                        other.version(),
                        other.installation().ok()?.prefix().display()
                    ),
                    lacking,
                ))
            });
        let Some((other, lacking)) = with_lacking.min_by_key(|(_, lacking)| lacking.len()) else {
            return;
        };
        for unresolved in self
            .unresolved
            .iter_mut()
            .filter(|one| one.open_name.is_some() && !lacking.contains(&one.symbol))
        {
            unresolved.explanation =
                format!("{other} defines it; compile and link with the same LLVM");
            unresolved.cause = Cause::OtherVersion;
        }
    }
}
