//! From what a package wants and what its environment says to Cargo's directives.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;

use llvm_components_resolver::{
    Among, ErrorKind, LinkLine, LinkMode, Llvm, PREFIX_VARIABLE, Platform, Request, Search,
    SystemLibrary, split_names,
};

use crate::Error;
use crate::directive::{self, Directive};
use crate::environment::Environment;

const SYSROOT_VARIABLE: &str = "LLVM_COMPONENTS_SYSROOT";

/// A component without libraries, which keeps an empty request from meaning `all`.
const NOTHING: &str = "backend";

/// The oldest release that has an `llvm_at_least`.
const FIRST_RELEASE: u64 = 12;

/// What to link.
///
/// ```
/// use llvm_components_build::{Directive, Link, LinkMode};
/// # let target = format!("{}-unknown-linux-gnu", std::env::consts::ARCH);
/// # let environment = |name: &str| if name == "TARGET" { Some(target.clone().into()) } else { std::env::var_os(name) };
///
/// let link = Link::new(["core"]).version(">=13").optional(["nvptx"]).mode(LinkMode::Static);
/// // A build script would call `link.emit()`.
/// let linked = link.probe(environment)?;
/// assert!(linked.directives.contains(&Directive::LinkLib("static:-bundle=LLVMCore".into())));
/// # Ok::<(), llvm_components_build::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Link {
    version: Option<String>,
    components: Vec<String>,
    optional: Vec<String>,
    features: Vec<(String, Vec<String>)>,
    mode: LinkMode,
    pub(crate) manifest: Option<PathBuf>,
}

/// The LLVM that was chosen, and how it is linked.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Linked {
    /// The LLVM, which has the flags for compiling C or C++ against it.
    pub llvm: Llvm,
    /// Its libraries.
    pub line: LinkLine,
    /// What Cargo needs to be told.
    pub directives: Vec<Directive>,
}

impl Link {
    /// Links `components`. No name means nothing, so that a feature can only add; `all` is a name.
    pub fn new(components: impl IntoIterator<Item: AsRef<str>>) -> Self {
        Self::default().components(components)
    }

    /// Adds components that must exist.
    pub fn components(mut self, components: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.components.extend(split_names(components));
        self
    }

    /// Adds components that are linked if the LLVM has them.
    pub fn optional(mut self, components: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.optional.extend(split_names(components));
        self
    }

    /// Adds components that are linked when the package's Cargo feature is on.
    pub fn feature(
        mut self,
        feature: &str,
        components: impl IntoIterator<Item: AsRef<str>>,
    ) -> Self {
        self.features
            .push((feature.to_owned(), split_names(components)));
        self
    }

    /// Takes only an LLVM that matches a requirement such as `19` or `>=17, <21`.
    pub fn version(self, requirement: &str) -> Self {
        Self {
            version: Some(requirement.to_owned()),
            ..self
        }
    }

    /// Chooses the kind of library, unless `LLVM_COMPONENTS_LINK` does.
    pub fn mode(self, mode: LinkMode) -> Self {
        Self { mode, ..self }
    }

    /// Links in the process's environment, and prints the directives.
    pub fn emit(&self) -> Result<Linked, Error> {
        let linked = self.probe(|name| std::env::var_os(name))?;
        linked
            .directives
            .iter()
            .for_each(|directive| println!("{directive}"));
        Ok(linked)
    }

    /// Works out the directives for this environment, and prints nothing.
    pub fn probe(&self, environment: impl Fn(&str) -> Option<OsString>) -> Result<Linked, Error> {
        let environment = &mut Environment::new(&environment)?;
        let llvm = self.find(environment)?;
        let mode = match environment.filled("LLVM_COMPONENTS_LINK") {
            Some(set) => parse_mode(&set.value.to_string_lossy())
                .map_err(|why| Error::new(format!("{}: {why}", set.name)))?,
            None => self.mode,
        };
        let enabled = self
            .features
            .iter()
            .filter(|(feature, _)| environment.has_feature(feature));
        let mut names: Vec<&str> = self
            .components
            .iter()
            .chain(enabled.flat_map(|(_, names)| names))
            .map(String::as_str)
            .collect();
        let line = llvm
            .link(
                &Request::new(names.iter().chain(&[NOTHING]))
                    .optional(&self.optional)
                    .mode(mode),
            )
            .map_err(|error| {
                let is_missing = error.kind() == ErrorKind::MissingLibrary;
                let advice = is_missing.then_some(
                    "LLVM_COMPONENTS_LINK=static or =shared chooses the mode in a Cargo build",
                );
                advice
                    .into_iter()
                    .fold(Error::from(error), Error::with_advice)
            })?;
        let linked = self
            .optional
            .iter()
            .filter(|name| line.skipped.iter().all(|skipped| skipped.name != **name));
        names.extend(linked.map(String::as_str));

        let runtime = match environment.get("CXXSTDLIB") {
            Some(set) => (!set.value.is_empty())
                .then(|| SystemLibrary::Name(set.value.to_string_lossy().into_owned())),
            None => llvm.cxx_runtime(&line),
        };
        let mut directives = directive::of_line(&line, runtime);
        let installation = llvm.installation()?;
        // The loader knows where a distribution's shared libraries are, but not conda's or a build tree's.
        if matches!(line.platform, Platform::Unix | Platform::Apple)
            && !(environment.is_cross
                || installation.sysroot().is_some()
                || installation.prefix().starts_with("/usr"))
        {
            let folder = installation.lib_dir().to_string_lossy();
            directives.extend(
                ["-Xlinker", "-rpath", "-Xlinker", &folder]
                    .map(|word| Directive::LinkArg(word.into())),
            );
        }
        directives.extend(cfgs(&llvm, &names)?);
        // A package manager dates files by when they were packed, so only their folder shows an upgrade.
        let files = line
            .libraries
            .iter()
            .filter_map(|library| library.path.clone());
        let watched = [installation.cmake_dir().to_owned()]
            .into_iter()
            .chain(files)
            .chain(self.manifest.clone());
        directives.extend(watched.map(Directive::RerunIfChanged));
        directives.append(&mut environment.watched);
        directive::check_one_line_each(&directives)?;
        Ok(Linked {
            llvm,
            line,
            directives,
        })
    }

    fn find(&self, environment: &mut Environment) -> Result<Llvm, Error> {
        let (prefix, sysroot) = (
            environment.filled(PREFIX_VARIABLE),
            environment.filled(SYSROOT_VARIABLE),
        );
        // A prefix for all targets is the host's, when this target has a sysroot of its own.
        let prefix = prefix.filter(|prefix| {
            sysroot
                .as_ref()
                .is_none_or(|root| prefix.generality <= root.generality)
        });
        let mut search = Search::new(|name| {
            (name != PREFIX_VARIABLE)
                .then(|| environment.plain(name))
                .flatten()
        });
        search = search.for_machine(&environment.target);
        if let Some(version) = &self.version {
            search = search.require(version.parse()?);
        }
        if let Some(sysroot) = &sysroot {
            search = search.sysroot(&sysroot.value);
        }
        if let Some(prefix) = &prefix {
            search = search.at(&prefix.value);
        }
        search.find().map_err(|error| {
            Error::from(error).with_advice(match prefix.or(sysroot) {
                Some(set) => format!("{} chose that place", set.name),
                None if environment.is_cross => {
                    format!(
                        "set {} to the target's file system",
                        environment.for_target(SYSROOT_VARIABLE)
                    )
                }
                None => format!("{PREFIX_VARIABLE} names a prefix in a Cargo build"),
            })
        })
    }
}

pub(crate) fn parse_mode(text: &str) -> Result<LinkMode, String> {
    match &*text.trim().to_ascii_lowercase() {
        "static" => Ok(LinkMode::Static),
        "shared" | "dynamic" => Ok(LinkMode::Shared),
        "auto" => Ok(LinkMode::Default),
        _ => Err(format!(
            "`{text}` is not a link mode; use `static`, `shared` or `auto`"
        )),
    }
}

/// They follow from the names and not from the line, so that they are the same in every link mode.
fn cfgs(llvm: &Llvm, names: &[&str]) -> Result<Vec<Directive>, Error> {
    let (major, targets) = (llvm.version().major(), llvm.components().targets());
    let closure = llvm.components().closure(names)?;
    let linked_targets = closure
        .iter()
        .filter_map(|library| targets.owner(&library.component(), Among::Built));
    let values: [(&str, BTreeSet<String>); 5] = [
        ("llvm_major", [major.to_string()].into()),
        (
            "llvm_at_least",
            (FIRST_RELEASE..=major.min(1000))
                .map(|release| release.to_string())
                .collect(),
        ),
        (
            "llvm_target",
            linked_targets.map(str::to_ascii_lowercase).collect(),
        ),
        (
            "llvm_built_target",
            targets
                .built
                .iter()
                .map(|target| target.to_ascii_lowercase())
                .collect(),
        ),
        (
            "llvm_component",
            names.iter().map(|name| name.to_ascii_lowercase()).collect(),
        ),
    ];
    let directives = values.into_iter().flat_map(|(name, values)| {
        [Directive::CheckCfg(name)].into_iter().chain(
            values
                .into_iter()
                .map(move |value| Directive::Cfg(name, value)),
        )
    });
    Ok(directives.collect())
}
