//! The `cfg`s by which a package's code can tell what it is linked with.

use std::collections::BTreeSet;

use llvm_components_resolver::{Among, ConfigValue, Llvm};

use crate::{Directive, Error};

/// The oldest release that has an `llvm_at_least`.
const FIRST_RELEASE: u64 = 12;

/// A damaged version must not give millions of lines.
const LAST_RELEASE: u64 = 1000;

/// They follow from the names and not from the line, so that they are the same in every link mode.
pub(crate) fn directives(llvm: &Llvm, names: &[&str]) -> Result<Vec<Directive>, Error> {
    llvm.check(&[ConfigValue::Targets])?;
    let major = llvm.version().major();
    let targets = llvm.components().targets();
    let mut linked_targets = Vec::new();
    for library in llvm.components().closure(names)? {
        linked_targets.extend(targets.owner(&library.component(), Among::Built));
    }
    let cfgs = [
        cfg("llvm_major", [major]),
        cfg("llvm_at_least", FIRST_RELEASE..=major.min(LAST_RELEASE)),
        cfg("llvm_target", linked_targets),
        cfg("llvm_built_target", &targets.built),
        cfg("llvm_component", names),
    ];
    Ok(cfgs.concat())
}

/// Declares `name`, and sets it to each of `values` in lower case.
fn cfg(name: &'static str, values: impl IntoIterator<Item: ToString>) -> Vec<Directive> {
    let mut sorted = BTreeSet::new();
    for value in values {
        sorted.insert(value.to_string().to_ascii_lowercase());
    }
    let mut directives = vec![Directive::CheckCfg(name)];
    for value in sorted {
        directives.push(Directive::Cfg(name, value));
    }
    directives
}
