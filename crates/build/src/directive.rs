//! What a build script tells Cargo, as values.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use llvm_components_resolver::{LinkLine, Linkage, SystemLibrary};

use crate::Error;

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
        match self {
            Self::LinkSearch(folder) => write!(
                formatter,
                "cargo::rustc-link-search=native={}",
                folder.display()
            ),
            Self::LinkLib(library) => write!(formatter, "cargo::rustc-link-lib={library}"),
            Self::LinkArg(argument) => write!(formatter, "cargo::rustc-link-arg={argument}"),
            Self::Cfg(name, value) => write!(formatter, "cargo::rustc-cfg={name}={value:?}"),
            Self::CheckCfg(name) => write!(
                formatter,
                "cargo::rustc-check-cfg=cfg({name}, values(any()))"
            ),
            Self::RerunIfChanged(path) => {
                write!(formatter, "cargo::rerun-if-changed={}", path.display())
            }
            Self::Warning(line) => write!(formatter, "cargo::warning={line}"),
            Self::RerunIfEnvChanged(name) => {
                write!(formatter, "cargo::rerun-if-env-changed={name}")
            }
        }
    }
}

/// Cargo has no escapes, so a line break would start another directive.
pub(crate) fn check_one_line_each(directives: &[Directive]) -> Result<(), Error> {
    match directives
        .iter()
        .map(Directive::to_string)
        .find(|line| line.contains(['\n', '\r']))
    {
        Some(line) => Err(Error::new(format!(
            "Cargo cannot take a line break, as in {line:?}; rename that file"
        ))),
        None => Ok(()),
    }
}

/// The folders and then the libraries of `line`, followed by `runtime`.
pub(crate) fn of_line(line: &LinkLine, runtime: Option<SystemLibrary>) -> Vec<Directive> {
    let mut folders = line.search_dirs.clone();
    let mut libraries = Vec::new();
    let mut by_file = |path: &Path, linkage: Linkage| {
        folders.extend(
            path.parent()
                .filter(|up| !folders.iter().any(|known| known == up))
                .map(Path::to_owned),
        );
        let kind = if linkage == Linkage::Static {
            "static:-bundle,+verbatim"
        } else {
            "dylib:+verbatim"
        };
        Directive::LinkLib(format!(
            "{kind}={}",
            path.file_name().unwrap_or_default().display()
        ))
    };
    for library in &line.libraries {
        libraries.push(match (&library.path, library.linkage) {
            (Some(path), linkage) if !library.found_by_name => by_file(path, linkage),
            // Bundling would copy hundreds of megabytes into the rlib.
            (_, Linkage::Static) => Directive::LinkLib(format!("static:-bundle={}", library.name)),
            (_, Linkage::Shared) => Directive::LinkLib(format!("dylib={}", library.name)),
        });
    }
    for library in line.system_libraries.iter().chain(&runtime) {
        match library {
            SystemLibrary::Name(name) => libraries.push(Directive::LinkLib(name.clone())),
            SystemLibrary::Framework(name) => {
                libraries.push(Directive::LinkLib(format!("framework={name}")))
            }
            SystemLibrary::File(path) => {
                let is_archive = path.extension().is_some_and(|extension| extension == "a");
                libraries.push(by_file(
                    path,
                    if is_archive {
                        Linkage::Static
                    } else {
                        Linkage::Shared
                    },
                ));
            }
            other => libraries.extend(
                other
                    .flags(line.platform)
                    .into_iter()
                    .map(Directive::LinkArg),
            ),
        }
    }
    folders
        .into_iter()
        .map(Directive::LinkSearch)
        .chain(libraries)
        .collect()
}
