//! Expands names as a user types them into libraries, or into the error that says why not.

use super::libraries::Id;
use super::unknown_name::unknown_name;
use crate::distinct::distinct;
use crate::{Components, ConfigValue, Error, ErrorKind, Library, Policy, Result};

impl Components {
    /// The libraries that `names` stand for, without their dependencies. CMake calls this
    /// `llvm_map_components_to_libnames`.
    pub fn named(&self, names: impl IntoIterator<Item: AsRef<str>>) -> Result<Vec<&Library>> {
        let ids = self.expand_all(&split_names(names))?;
        Ok(self.graph.libraries(&ids))
    }

    /// The libraries that `names` stand for and all that those need, each before its dependencies.
    pub fn closure(&self, names: impl IntoIterator<Item: AsRef<str>>) -> Result<Vec<&Library>> {
        let ids = self.closure_of(&split_names(names))?;
        Ok(self.graph.libraries(&ids))
    }

    /// Makes `alias` a second name for `component`, which may be a group.
    pub fn add_alias(&mut self, alias: &str, component: &str) -> Result<()> {
        self.expand(component, Policy::Precise)?;
        let alias = alias.to_ascii_lowercase();
        let component = self.canonical(component);
        if self.lookup(&alias, Policy::Precise).is_none() {
            self.aliases.insert(alias, component);
        } else if alias != component {
            return Err(
                Error::malformed(format!("`{alias}` already is a component"))
                    .advise(format!("choose another second name for `{component}`")),
            );
        }
        Ok(())
    }

    /// [`Self::closure`], as ids.
    pub(crate) fn closure_of(&self, names: &[impl AsRef<str>]) -> Result<Vec<Id>> {
        let order = self.known_closure_of(names)?;
        self.graph.check_known(&order)?;
        Ok(order)
    }

    /// As much of that as is known, for a question that links none of these libraries by itself.
    pub(crate) fn known_closure_of(&self, names: &[impl AsRef<str>]) -> Result<Vec<Id>> {
        self.graph.link_order(&self.expand_all(names)?)
    }

    /// The libraries of `names`, in order and each once.
    fn expand_all(&self, names: &[impl AsRef<str>]) -> Result<Vec<Id>> {
        let mut ids = Vec::new();
        for name in names {
            ids.extend(self.expand(name.as_ref(), Policy::Precise)?);
        }
        Ok(distinct(ids))
    }

    /// The libraries of one name as a user typed it.
    pub(crate) fn expand(&self, typed: &str, policy: Policy) -> Result<Vec<Id>> {
        let name = self.canonical(typed);
        self.unknowns.check(&[ConfigValue::Libraries])?;
        // Any other name might be a target's, or a group of targets.
        if !["all", "backend"].contains(&&*name) && self.library(&name).is_none() {
            self.unknowns.check(&[ConfigValue::Targets])?;
        }
        let ids = self.lookup(&name, policy);
        ids.ok_or_else(|| unknown_name(self, typed))
    }

    /// Whether a name is unknown, and is not that of a target or of another release's component.
    pub(crate) fn may_be_of_package(&self, typed: &str) -> bool {
        self.expand(typed, Policy::Precise).is_err_and(|error| {
            matches!(
                error.kind(),
                ErrorKind::Misspelt | ErrorKind::UnknownComponent
            )
        })
    }
}

/// The names in lists that people separate by commas, semicolons or spaces.
pub fn split_names(lists: impl IntoIterator<Item: AsRef<str>>) -> Vec<String> {
    let is_separator = |letter: char| letter == ',' || letter == ';' || letter.is_whitespace();
    let mut names = Vec::new();
    for list in lists {
        for name in list.as_ref().split(is_separator) {
            if !name.is_empty() {
                names.push(name.to_owned());
            }
        }
    }
    names
}
