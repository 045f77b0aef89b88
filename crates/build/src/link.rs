//! From what a package wants and what its environment says to Cargo's directives.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use llvm_components_resolver::{
    Artifact, ErrorKind, Installation, LinkLine, LinkMode, Llvm, PACKAGE_PATH_VARIABLE, Platform,
    Request, SystemLibrary, split_names,
};

use crate::directive::{self, Directive};
use crate::environment::Environment;
use crate::{Category, Error, cfgs, choosing, crt_static, libraries};

/// A component without libraries, which keeps an empty request from meaning `all`.
const NOTHING: &str = "backend";

/// What to link. The [crate's page](crate) has an example.
#[derive(Clone, Debug, Default)]
pub struct Link {
    version: Option<String>,
    components: Vec<String>,
    optional: Vec<String>,
    features: Vec<(String, Vec<String>)>,
    mode: LinkMode,
    artifact: Artifact,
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

    /// Says what is being linked. Under Cargo's `crt-static`, an executable is a static one without
    /// that being said.
    pub fn artifact(self, artifact: Artifact) -> Self {
        Self { artifact, ..self }
    }

    /// Links in the process's environment, and prints the directives.
    pub fn emit(&self) -> Result<Linked, Error> {
        let linked = self.probe(|name| std::env::var_os(name))?;
        directive::print(&linked.directives);
        Ok(linked)
    }

    /// Works out the directives for this environment, and prints nothing.
    pub fn probe(&self, environment: impl Fn(&str) -> Option<OsString>) -> Result<Linked, Error> {
        let mut environment = Environment::new(&environment)?;
        let llvm = choosing::find(self.version.as_deref(), &mut environment)?;
        let installation = llvm.installation()?;
        let mut names = self.required_names(&environment);
        let line = self.line(&llvm, &names, &mut environment)?;
        for name in &self.optional {
            if !line.skipped.iter().any(|skipped| skipped.name == *name) {
                names.push(name);
            }
        }

        let runtime = cxx_runtime(&llvm, &line, &mut environment);
        let mut directives = libraries::directives(&line, llvm.cxx_runtime(&line), runtime);
        directives.extend(crt_static::for_msvc(&llvm, &environment)?);
        if !environment.is_cross && needs_run_path(installation, &line) {
            let folder = installation.lib_dir().to_string_lossy();
            for word in ["-Xlinker", "-rpath", "-Xlinker", &folder] {
                directives.push(Directive::LinkArg(word.into()));
            }
        }
        directives.extend(line.warnings.iter().cloned().map(Directive::Warning));
        let llvm = llvm.with_packages_for(&names)?.into_owned();
        directives.extend(cfgs::directives(&llvm, &names)?);
        for path in self.watched_files(&llvm, &line) {
            directives.push(Directive::RerunIfChanged(path));
        }
        directives.append(&mut environment.watched);
        directive::check_one_line_each(&directives)?;
        Ok(Linked {
            llvm,
            line,
            directives,
        })
    }

    fn required_names(&self, environment: &Environment) -> Vec<&str> {
        let mut names: Vec<&str> = self.components.iter().map(String::as_str).collect();
        for (feature, components) in &self.features {
            if environment.has_feature(feature) {
                names.extend(components.iter().map(String::as_str));
            }
        }
        names
    }

    fn line(
        &self,
        llvm: &Llvm,
        names: &[&str],
        environment: &mut Environment,
    ) -> Result<LinkLine, Error> {
        let mut mode = self.mode;
        if let Some(variable) = environment.filled("LLVM_COMPONENTS_LINK") {
            mode = parse_mode(&variable.value.to_string_lossy()).map_err(|problem| {
                Error::new(
                    Category::Environment,
                    format!("{}: {problem}", variable.name),
                )
            })?;
        }
        let mut artifact = self.artifact;
        // On other platforms the feature is only about the C runtime.
        if artifact == Artifact::Executable
            && llvm.settings().platform == Platform::Unix
            && crt_static::is_on(environment)
        {
            artifact = Artifact::StaticExecutable;
        }
        let request = Request::new(names.iter().chain(&[NOTHING])).artifact(artifact);
        match llvm.link(&request.optional(&self.optional).mode(mode)) {
            Err(error) if artifact != self.artifact && is_about_mode(error.kind()) => {
                let advice = "the program is a static one because of Cargo's crt-static; \
                              `-C target-feature=-crt-static` in RUSTFLAGS turns that off";
                Err(Error::from(error).advise_below(advice))
            }
            // The resolver's advice names flags of the command line.
            Err(error) if error.kind() == ErrorKind::MissingPackage => {
                let advice =
                    format!("{PACKAGE_PATH_VARIABLE} lists such prefixes in a Cargo build");
                Err(Error::from(error).advise_below(advice))
            }
            Err(error) if error.kind() == ErrorKind::MissingLibrary => {
                let advice =
                    "LLVM_COMPONENTS_LINK=static or =shared chooses the mode in a Cargo build";
                Err(Error::from(error).advise_below(advice))
            }
            result => Ok(result?),
        }
    }

    fn watched_files(&self, llvm: &Llvm, line: &LinkLine) -> Vec<PathBuf> {
        // A package manager dates files by when they were packed, so only their folder shows an
        // upgrade.
        let of_packages = llvm
            .packages()
            .iter()
            .filter_map(|package| package.installation());
        let installations = llvm.installation().into_iter().chain(of_packages);
        let mut paths: Vec<PathBuf> = installations.map(|one| one.cmake_dir().into()).collect();
        for library in &line.libraries {
            paths.extend(library.path.clone());
        }
        paths.extend(self.manifest.clone());
        paths
    }
}

/// As for the `cc` crate, `CXXSTDLIB` names another, or none if it is empty.
fn cxx_runtime(
    llvm: &Llvm,
    line: &LinkLine,
    environment: &mut Environment,
) -> Option<SystemLibrary> {
    let Some(variable) = environment.get("CXXSTDLIB") else {
        return llvm.cxx_runtime(line);
    };
    if variable.value.is_empty() {
        return None;
    }
    Some(SystemLibrary::Name(variable.value.to_string_lossy().into()))
}

/// The loader knows where a distribution's shared libraries are, but not conda's, a build tree's or
/// those of `/usr/local/llvm19`.
fn needs_run_path(installation: &Installation, line: &LinkLine) -> bool {
    let prefix = installation.prefix();
    let is_of_distribution = prefix == Path::new("/usr")
        || prefix.starts_with("/usr/lib")
        || prefix.starts_with("/usr/lib64");
    matches!(line.platform, Platform::Unix | Platform::Apple)
        && line.artifact != Artifact::StaticExecutable
        && installation.sysroot().is_none()
        && !is_of_distribution
}

fn is_about_mode(kind: ErrorKind) -> bool {
    matches!(kind, ErrorKind::MissingLibrary | ErrorKind::Unsupported)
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
