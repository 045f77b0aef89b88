//! A build script's variables, each of which can be set per target as for the `cc` crate.

use std::ffi::OsString;

use crate::{Directive, Error, ErrorKind};

pub(crate) struct Environment<'a> {
    read: &'a dyn Fn(&str) -> Option<OsString>,
    pub target: String,
    pub is_cross: bool,
    /// A rerun condition for each variable that was looked at.
    pub watched: Vec<Directive>,
}

/// A variable that is set.
pub(crate) struct Variable {
    pub name: String,
    pub value: OsString,
    /// The position of its spelling among all five. 0 is the most specific to the target.
    pub generality: usize,
}

impl<'a> Environment<'a> {
    pub fn new(read: &'a dyn Fn(&str) -> Option<OsString>) -> Result<Self, Error> {
        let target = read("TARGET").ok_or_else(|| outside_build_script("TARGET"))?;
        let is_cross = read("HOST").is_some_and(|host| host != target);
        Ok(Self {
            read,
            target: target.to_string_lossy().into_owned(),
            is_cross,
            watched: Vec::new(),
        })
    }

    /// The spelling of `name` for this target that a shell can set.
    pub fn for_target(&self, name: &str) -> String {
        format!("{name}_{}", self.target.replace(['-', '.'], "_"))
    }

    /// The first spelling that is set. Cargo is told to watch it, and those before it.
    pub fn get(&mut self, name: &str) -> Option<Variable> {
        let spellings = [
            format!("{name}_{}", self.target),
            self.for_target(name),
            self.for_target(name).to_ascii_uppercase(),
            format!("{}_{name}", if self.is_cross { "TARGET" } else { "HOST" }),
            name.to_owned(),
        ];
        for (generality, name) in spellings.into_iter().enumerate() {
            if let Some(value) = self.plain(&name) {
                return Some(Variable {
                    name,
                    value,
                    generality,
                });
            }
        }
        None
    }

    /// As [`Self::get`], where an empty value means none.
    pub fn non_empty(&mut self, name: &str) -> Option<Variable> {
        self.get(name).filter(|variable| !variable.value.is_empty())
    }

    /// A variable of this machine, which has no spelling per target.
    pub fn plain(&mut self, name: &str) -> Option<OsString> {
        if is_worth_watching(name) {
            self.watched.push(Directive::RerunIfEnvChanged(name.into()));
        }
        (self.read)(name)
    }

    /// A variable that Cargo sets, and so watches by itself. It is empty if it is not set.
    pub fn of_cargo(&self, name: &str) -> String {
        let value = (self.read)(name).unwrap_or_default();
        value.to_string_lossy().into_owned()
    }

    pub fn has_feature(&self, feature: &str) -> bool {
        let name = feature.to_uppercase().replace('-', "_");
        (self.read)(&format!("CARGO_FEATURE_{name}")).is_some()
    }
}

/// An editor and a terminal rarely agree on `PATH`, and would rebuild in turn.
pub(crate) fn is_worth_watching(variable: &str) -> bool {
    variable != "PATH"
}

pub(crate) fn outside_build_script(variable: &str) -> Error {
    let problem = format!("{variable} is not set; call this from a build script that Cargo runs");
    Error::new(ErrorKind::Environment, problem)
}
