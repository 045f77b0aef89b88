//! The names that a recipe can use without defining them. `plan/scope.rs` gives their values.

use crate::language::Template;

/// These are the same throughout a plan.
#[rustfmt::skip]
const CONSTANTS: [&str; 19] = [
    "source", "out", "prefix", "devices", "host.os", "host.arch", "host.bits", "host.gpus",
    "llvm.version", "llvm.major", "llvm.minor", "llvm.triple", "llvm.platform", "llvm.targets",
    "llvm.assertions", "llvm.rtti", "llvm.definitions", "llvm.include-dirs", "llvm.resource-dir",
];

#[rustfmt::skip]
pub(crate) const PER_VARIANT: [&str; 9] = [
    "triple", "arch", "vendor", "os", "folder", "clang-triple", "device", "suffix", "aliases",
];

/// Only some libraries or steps have these.
#[rustfmt::skip]
const PER_STEP: [&str; 9] = [
    "file", "input", "output", "output.folder", "depfile", "link.libraries", "link.system-libraries",
    "link.folders", "link.include-folders",
];

pub(super) fn predefined() -> impl Iterator<Item = &'static str> {
    CONSTANTS.into_iter().chain(PER_VARIANT).chain(PER_STEP)
}

/// Whether any name of this form is allowed, since its value comes from the machine.
pub(super) fn is_open_ended(name: &str) -> bool {
    name.starts_with("tool.") || name.starts_with("env.")
}

/// Whether a recipe must not give this name to an option, a variable or an axis.
pub(super) fn is_reserved(name: &str) -> bool {
    name.contains(['.', ':']) || predefined().any(|other| other == name)
}

/// Whether a template gives paths in the output folder. Any other relative path is in the source
/// folder.
pub(crate) fn gives_built_path(template: &Template) -> bool {
    template.placeholders().any(|name| {
        name.starts_with("library.")
            || ["out", "input", "output", "output.folder", "depfile"].contains(&name)
    })
}
