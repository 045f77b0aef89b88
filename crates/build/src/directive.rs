//! What a build script tells Cargo, as values.

use std::fmt::{self, Display};
use std::path::PathBuf;

use crate::{Error, ErrorKind};

/// One line for Cargo. `Display` gives its text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Directive {
    /// A folder for the linker to search.
    LinkSearch(PathBuf),
    /// A library, in the form of rustc's `-l`.
    LinkLib(String),
    /// An argument for the linker. Cargo applies it to this package's programs only.
    LinkArg(String),
    /// A `cfg` with a value.
    Cfg(&'static str, String),
    /// Declares a `cfg`, so that rustc does not warn where it is unset.
    CheckCfg(&'static str),
    /// A file or folder that the result depends on.
    RerunIfChanged(PathBuf),
    /// A variable that the result depends on.
    RerunIfEnvChanged(String),
    /// One line for the user.
    Warning(String),
}

impl Display for Directive {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (key, value) = match self {
            Self::LinkSearch(path) => ("rustc-link-search", format!("native={}", path.display())),
            Self::LinkLib(library) => ("rustc-link-lib", library.clone()),
            Self::LinkArg(argument) => ("rustc-link-arg", argument.clone()),
            Self::Cfg(name, value) => ("rustc-cfg", format!("{name}={value:?}")),
            Self::CheckCfg(name) => ("rustc-check-cfg", format!("cfg({name}, values(any()))")),
            Self::RerunIfChanged(path) => ("rerun-if-changed", path.display().to_string()),
            Self::RerunIfEnvChanged(name) => ("rerun-if-env-changed", name.clone()),
            Self::Warning(line) => ("warning", line.clone()),
        };
        write!(formatter, "cargo::{key}={value}")
    }
}

/// Cargo has no escapes, so a line break would start another directive.
pub(crate) fn check_one_line_each(directives: &[Directive]) -> Result<(), Error> {
    for directive in directives {
        let line = directive.to_string();
        if line.contains(['\n', '\r']) {
            let problem =
                format!("Cargo cannot take a line break, as in {line:?}; rename that file");
            return Err(Error::new(ErrorKind::Unprintable, problem));
        }
    }
    Ok(())
}

pub(crate) fn print(directives: &[Directive]) {
    for directive in directives {
        println!("{directive}");
    }
}
