//! LLVM's code generation targets, and which names belong to one.

/// What follows a target's name in the libraries of its group. The empty one is for a target that
/// has a single library.
pub(crate) const PARTS: [&str; 9] = [
    "",
    "CodeGen",
    "AsmParser",
    "AsmPrinter",
    "Desc",
    "Disassembler",
    "Info",
    "TargetMCA",
    "Utils",
];

/// The groups that take one part from every built target.
pub(crate) const ALL_TARGETS_GROUPS: [(&str, &str); 6] = [
    ("alltargetscodegens", "CodeGen"),
    ("alltargetsasmparsers", "AsmParser"),
    ("alltargetsdescs", "Desc"),
    ("alltargetsdisassemblers", "Disassembler"),
    ("alltargetsinfos", "Info"),
    ("alltargetsmcas", "TargetMCA"),
];

/// Which targets a question is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Among {
    /// Those of this release, and the experimental ones that were built.
    Known,
    /// Those that were built.
    Built,
    /// Those that are known and were not built.
    Omitted,
}

/// The targets of one LLVM, as LLVM spells them: `X86`, `NVPTX`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Targets {
    /// Those that were built, in the configured order.
    pub built: Vec<String>,
    /// Those of this release that were not built.
    pub omitted: Vec<String>,
    /// Those that have a JIT.
    pub with_jit: Vec<String>,
    /// The one for the machine that this LLVM runs on, built or not.
    pub native: String,
}

impl Targets {
    /// The target that `name` names, or names a library of: `X86` for `x86codegen` or for
    /// `LLVMX86CodeGen`.
    pub fn owner(&self, name: &str, among: Among) -> Option<&str> {
        let name = match name.split_at_checked("llvm".len()) {
            Some((start, rest)) if start.eq_ignore_ascii_case("llvm") => rest,
            _ => name,
        };
        let lists: &[&[String]] = match among {
            Among::Known => &[&self.built, &self.omitted],
            Among::Built => &[&self.built],
            Among::Omitted => &[&self.omitted],
        };
        let mut targets = lists.iter().copied().flatten().map(String::as_str);
        targets.find(|target| belongs_to(name, target))
    }

    /// Whether `name` is a target or a library of one. CMake calls this `is_llvm_target_library`.
    pub fn is_library(&self, name: &str, among: Among) -> bool {
        self.owner(name, among).is_some()
    }

    /// Whether `name` is a target library, or a group that stands for some, such as `native`.
    /// CMake calls this `is_llvm_target_specifier`.
    pub fn is_specifier(&self, name: &str, among: Among) -> bool {
        let name = name.to_ascii_lowercase();
        self.is_library(&name, among)
            || ["all-targets", "native", "nativecodegen"].contains(&&*name)
            || ALL_TARGETS_GROUPS.iter().any(|(group, _)| *group == name)
    }

    pub(crate) fn has_native_jit(&self) -> bool {
        self.built.contains(&self.native) && self.with_jit.contains(&self.native)
    }
}

/// Whether `name` is `target` followed by one of the [`PARTS`], in any letter case.
pub(super) fn belongs_to(name: &str, target: &str) -> bool {
    let Some((start, rest)) = name.split_at_checked(target.len()) else {
        return false;
    };
    start.eq_ignore_ascii_case(target) && PARTS.iter().any(|part| part.eq_ignore_ascii_case(rest))
}
