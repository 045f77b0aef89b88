//! From what a package wants and what its environment says to Cargo's directives.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use llvm_components_resolver::{
    self as resolver, Artifact, Installation, LinkLine, LinkMode, Llvm, PACKAGE_PATH_VARIABLE,
    Platform, Request, SystemLibrary, split_names,
};
use llvm_components_support::is_switched_on;

use crate::directive::{self, Directive};
use crate::environment::Environment;
use crate::{Error, ErrorKind, cfgs, crt_static, find, link_directives};

/// A component without libraries, which keeps an empty request from meaning `all`.
const NOTHING: &str = "backend";

/// A packager sets this, and tells the loader in another way.
const NO_RUN_PATH_VARIABLE: &str = "LLVM_COMPONENTS_NO_RPATH";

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
    /// Whether the package is known to be a Rust library without a program.
    pub(crate) is_only_library: bool,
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

    /// Works out the directives for this environment, and prints nothing. Archives that GNU ld
    /// would mislink get repaired copies in `OUT_DIR`.
    pub fn probe(&self, environment: impl Fn(&str) -> Option<OsString>) -> Result<Linked, Error> {
        let mut environment = Environment::new(&environment)?;
        let llvm = find::llvm(self.version.as_deref(), &mut environment)?;
        let mut names = self.required_names(&environment);
        let line = self.line(&llvm, &names, &mut environment)?;
        for name in &self.optional {
            if !line.skipped.iter().any(|skipped| skipped.name == *name) {
                names.push(name);
            }
        }

        let runtime = cxx_runtime(&llvm, &line, &mut environment);
        let for_rustc = as_rustc_links_it(&llvm, &line, &mut environment)?;
        let mut directives =
            link_directives::directives(&for_rustc, llvm.cxx_runtime(&line), runtime);
        if for_rustc.needs_no_relax && crt_static::is_on(&environment) {
            // The start-up code of a static program needs relaxation unless its address is fixed.
            directives.push(Directive::LinkArg("-no-pie".into()));
            directives.push(Directive::LinkArg("-static".into()));
        }
        directives.extend(crt_static::for_msvc(&llvm, &environment)?);
        directives.extend(line.warnings.iter().cloned().map(Directive::Warning));
        if self.artifact == Artifact::Jit && self.is_only_library {
            let warning = "`for = \"jit\"` does nothing for a program that depends on this library, since \
                           Cargo passes no linker argument on; give the program's package a build script \
                           with `components = []` and `for = \"jit\"`";
            directives.push(Directive::Warning(warning.to_owned()));
        }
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
        if let Some(variable) = environment.non_empty("LLVM_COMPONENTS_LINK") {
            mode = parse_mode(&variable.value.to_string_lossy()).map_err(|problem| {
                let problem = format!("{}: {problem}", variable.name);
                Error::new(ErrorKind::Environment, problem)
            })?;
        }
        let mut artifact = self.artifact;
        // On other platforms the feature is only about the C runtime.
        if matches!(artifact, Artifact::Executable | Artifact::Jit)
            && llvm.settings().platform == Platform::Unix
            && crt_static::is_on(environment)
        {
            artifact = Artifact::StaticExecutable;
        }
        let request = Request::new(names.iter().chain(&[NOTHING])).artifact(artifact);
        let linked = llvm.link(&request.optional(&self.optional).mode(mode));
        let is_made_static = artifact != self.artifact;
        let mut line = linked.map_err(|error| with_cargo_advice(error, is_made_static))?;
        if is_made_static && self.artifact == Artifact::Jit {
            let warning = "under crt-static a JIT cannot look up the program's functions by name; \
                           give it their addresses";
            line.warnings.push(warning.to_owned());
        }
        Ok(line)
    }

    fn watched_files(&self, llvm: &Llvm, line: &LinkLine) -> Vec<PathBuf> {
        // A package manager dates files by when they were packed, so only their folder shows an
        // upgrade.
        let mut paths = Vec::new();
        for installation in llvm.installations() {
            let files = installation.package_files();
            paths.extend(files[0].parent().map(Path::to_owned));
        }
        for library in &line.libraries {
            paths.extend(library.path.clone());
        }
        paths.extend(self.manifest.clone());
        paths
    }
}

/// The resolver's advice names flags of the command line.
fn with_cargo_advice(error: resolver::Error, is_made_static: bool) -> Error {
    use resolver::ErrorKind::{MissingLibrary, MissingPackage, Unsupported};

    let advice = match error.kind() {
        MissingLibrary | Unsupported if is_made_static => {
            "the program is a static one because of Cargo's crt-static; \
             `-C target-feature=-crt-static` in RUSTFLAGS turns that off"
        }
        MissingLibrary => {
            "LLVM_COMPONENTS_LINK=static or =shared chooses the mode in a Cargo build"
        }
        MissingPackage => &format!("{PACKAGE_PATH_VARIABLE} lists such prefixes in a Cargo build"),
        _ => return error.into(),
    };
    Error::from(error).advise_below(advice)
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

/// `line` with the run paths and the archives that suit a Cargo build.
fn as_rustc_links_it(
    llvm: &Llvm,
    line: &LinkLine,
    environment: &mut Environment,
) -> Result<LinkLine, Error> {
    let installation = llvm.installation()?;
    let mut line = line.clone();
    // Without a sysroot, nothing tells where another machine has a folder of this one.
    let is_place_unknown = environment.is_cross && installation.sysroot().is_none();
    if is_place_unknown
        || is_switched_on(environment.get(NO_RUN_PATH_VARIABLE).map(|one| one.value))
    {
        line.run_paths.clear();
    } else if may_load_from_lib_dir(llvm, installation, &line) {
        line.run_paths.push(installation.lib_dir().to_owned());
    }

    #[cfg(feature = "symbols")]
    if line.needs_no_relax {
        let out_dir = PathBuf::from(environment.of_cargo("OUT_DIR"));
        let is_repaired = out_dir.is_dir() && crate::repair::archives(&mut line, &out_dir)?;
        if is_repaired && crt_static::is_on(environment) {
            line.needs_no_relax = false;
        }
    }
    Ok(line)
}

/// Every crate's libraries are looked for in LLVM's folder too. So the program may get a shared
/// library from there that is not on the line, such as conda's libffi.
fn may_load_from_lib_dir(llvm: &Llvm, installation: &Installation, line: &LinkLine) -> bool {
    let folder = installation.lib_dir();
    matches!(line.platform, Platform::Unix | Platform::Apple)
        && line.artifact != Artifact::StaticExecutable
        && installation.sysroot().is_none()
        && !llvm.is_of_distribution()
        && !folder.to_string_lossy().contains(':')
        && !line.run_paths.iter().any(|other| other == folder)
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
