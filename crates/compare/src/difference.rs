//! What differs between two libraries.

use std::collections::BTreeSet;

use crate::Library;
use crate::code::Code;

/// What differs between an old library and a new one. Each list is in the order of mangled names.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    /// The size of each file in bytes, the old one's first.
    pub sizes: [u64; 2],
    /// What each is for, such as `amdgcn-- tahiti`. `None` if that is the same.
    pub targets: Option<[String; 2]>,
    /// The symbols that only the new one defines.
    pub added: Vec<Change>,
    /// Those that only the old one defines.
    pub removed: Vec<Change>,
    /// The functions and variables that both define, and differently.
    pub changed: Vec<Change>,
    /// What differs outside any definition, such as `the data layout` or `!llvm.module.flags`.
    pub settings: Vec<String>,
    /// The symbols that only the new one leaves undefined.
    pub now_undefined: Vec<String>,
    /// Those that only the old one leaves undefined.
    pub no_longer_undefined: Vec<String>,
    /// Whether both are bitcode. If not, nothing is known of their code.
    pub has_compared_code: bool,
}

/// One function or variable.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change {
    /// Its mangled name.
    pub name: String,
    /// Its number of instructions in each library in which it is a function of bitcode.
    pub instructions: [Option<usize>; 2],
    /// Whether only its own library can call it.
    pub is_internal: bool,
    /// Whether it differs in nothing but the attributes of itself and of its calls.
    pub is_only_in_attributes: bool,
}

impl Difference {
    /// Compares two libraries.
    pub fn between(old: &Library, new: &Library) -> Self {
        let change = |name: &String| Change {
            name: name.clone(),
            instructions: [old.instructions_of(name), new.instructions_of(name)],
            is_internal: false,
            is_only_in_attributes: false,
        };
        let only_in = |one: &BTreeSet<String>, other| one.difference(other).cloned().collect();
        let mut difference = Self {
            sizes: [old.size, new.size],
            added: new.defined.difference(&old.defined).map(change).collect(),
            removed: old.defined.difference(&new.defined).map(change).collect(),
            now_undefined: only_in(&new.undefined, &old.undefined),
            no_longer_undefined: only_in(&old.undefined, &new.undefined),
            ..Self::default()
        };
        let (Some(old_code), Some(new_code)) = (&old.code, &new.code) else {
            return difference;
        };
        difference.has_compared_code = true;
        let targets = [target_of(old_code), target_of(new_code)];
        if targets[0] != targets[1] {
            difference.targets = Some(targets);
        }
        difference.settings = differing_settings(old_code, new_code);
        for (name, before) in &old_code.definitions {
            if let Some(after) = new_code.definitions.get(name)
                && after.is_internal == before.is_internal
                && after.digests != before.digests
            {
                difference.changed.push(Change {
                    is_internal: after.is_internal,
                    is_only_in_attributes: after.without_attributes == before.without_attributes,
                    ..change(name)
                });
            }
        }
        if difference.targets.is_none() && old_code.features != new_code.features {
            difference.settings.push("the processor's features".into());
        }
        if difference.is_empty() && old_code.whole != new_code.whole {
            difference.settings.push(
                "internal data, the order of a section, or how parts refer to each other".into(),
            );
        }
        difference
    }

    /// Whether they have the same symbols and code, and are for the same target.
    pub fn is_empty(&self) -> bool {
        let changes =
            self.added.len() + self.removed.len() + self.changed.len() + self.settings.len();
        let uses = self.now_undefined.len() + self.no_longer_undefined.len();
        self.has_compared_code && self.targets.is_none() && changes + uses == 0
    }
}

fn differing_settings(old: &Code, new: &Code) -> Vec<String> {
    let mut names: BTreeSet<String> = old.settings.keys().cloned().collect();
    names.extend(new.settings.keys().cloned());
    names.retain(|name| old.settings.get(name) != new.settings.get(name));
    for (name, before) in &old.declarations {
        if let Some(after) = new.declarations.get(name)
            && after != before
        {
            names.insert(format!("the declaration of {name}"));
        }
    }
    names.into_iter().collect()
}

fn target_of(code: &Code) -> String {
    let mut text = code.triple.clone();
    for processor in &code.processors {
        text += &format!(" {processor}");
    }
    text
}
