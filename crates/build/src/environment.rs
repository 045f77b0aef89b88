//! A build script's variables, each of which can be set per target as for the `cc` crate.

use std::ffi::OsString;

use crate::{Directive, Error};

pub(crate) struct Environment<'a> {
    read: &'a dyn Fn(&str) -> Option<OsString>,
    pub target: String,
    pub is_cross: bool,
    /// A rerun condition for each variable that was looked at.
    pub watched: Vec<Directive>,
}

/// A variable that is set.
pub(crate) struct Setting {
    pub name: String,
    pub value: OsString,
    /// 0 for the spelling that is the most specific to the target.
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

    pub fn get(&mut self, name: &str) -> Option<Setting> {
        let spellings = [
            format!("{name}_{}", self.target),
            self.for_target(name),
            self.for_target(name).to_ascii_uppercase(),
            format!("{}_{name}", if self.is_cross { "TARGET" } else { "HOST" }),
            name.to_owned(),
        ];
        spellings
            .into_iter()
            .enumerate()
            .find_map(|(generality, name)| {
                self.watched
                    .push(Directive::RerunIfEnvChanged(name.clone()));
                Some(Setting {
                    value: (self.read)(&name)?,
                    name,
                    generality,
                })
            })
    }

    /// As [`Self::get`], where an empty value means none.
    pub fn filled(&mut self, name: &str) -> Option<Setting> {
        self.get(name).filter(|setting| !setting.value.is_empty())
    }

    /// A variable of this machine, which has no spelling per target.
    pub fn plain(&mut self, name: &str) -> Option<OsString> {
        // An editor and a terminal rarely agree on `PATH`, and would rebuild in turn.
        self.watched
            .extend((name != "PATH").then(|| Directive::RerunIfEnvChanged(name.to_owned())));
        (self.read)(name)
    }

    pub fn has_feature(&self, feature: &str) -> bool {
        (self.read)(&format!(
            "CARGO_FEATURE_{}",
            feature.to_uppercase().replace('-', "_")
        ))
        .is_some()
    }
}

pub(crate) fn outside_build_script(variable: &str) -> Error {
    Error::new(format!(
        "{variable} is not set; call this from a build script that Cargo runs"
    ))
}
