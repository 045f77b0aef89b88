//! Runs a recipe from a build script.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use llvm_components_cache::{Configuration, Setting};
use llvm_components_driver::messages::mismatch_text;
use llvm_components_driver::{Driver, Jobs};
use llvm_components_recipes::pipeline::{Event, Executor, Outcome, Summary};
use llvm_components_recipes::{self as recipes, Host, Planned, Project, Recipe};
use llvm_components_resolver::{Llvm, split_names};
use llvm_components_support::{TOKEN_VARIABLE, is_switched_on, real_path};

use crate::directive::{self, Directive};
use crate::environment::{is_worth_watching, outside_build_script};
use crate::{Error, ErrorKind};

/// A recipe to build into `OUT_DIR`.
///
/// ```no_run
/// use llvm_components_build::Runtime;
///
/// let linked = llvm_components_build::link().unwrap();
/// Runtime::new("runtime/llvm-components.toml").build(&linked.llvm).unwrap();
/// ```
#[derive(Clone, Debug, Default)]
pub struct Runtime {
    recipe: PathBuf,
    source: Option<PathBuf>,
    options: Vec<(String, String)>,
    targets: Vec<String>,
    devices: Vec<String>,
}

impl Runtime {
    /// A recipe file, or the name of a built-in recipe. A relative path starts at the package.
    pub fn new(recipe: impl Into<PathBuf>) -> Self {
        Self {
            recipe: recipe.into(),
            ..Self::default()
        }
    }

    /// The tree of sources, if it is not the recipe's folder.
    pub fn source(mut self, folder: impl Into<PathBuf>) -> Self {
        self.source = Some(folder.into());
        self
    }

    /// Changes one of the recipe's options.
    pub fn set(mut self, option: &str, value: &str) -> Self {
        self.options.push((option.to_owned(), value.to_owned()));
        self
    }

    /// Builds only these targets.
    pub fn targets(mut self, targets: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.targets = split_names(targets);
        self
    }

    /// Builds only these devices.
    pub fn devices(mut self, devices: impl IntoIterator<Item: AsRef<str>>) -> Self {
        self.devices = split_names(devices);
        self
    }

    /// Builds with the tools of `llvm`, within Cargo's job slots, and prints the rerun conditions
    /// and any warnings. It uses the cache that `LLVM_COMPONENTS_CACHE` or the user's configuration
    /// file names. In a cross build, pass an LLVM of the host.
    ///
    /// Returns the finished files.
    pub fn build(&self, llvm: &Llvm) -> Result<Vec<PathBuf>, Error> {
        let out = std::env::var_os("OUT_DIR").ok_or_else(|| outside_build_script("OUT_DIR"))?;
        // Cargo must watch each variable that the recipe asks for.
        let variables = RefCell::new(BTreeSet::new());
        let environment = |name: &str| {
            // The server's token is for no command.
            if name == TOKEN_VARIABLE {
                return None;
            }
            variables.borrow_mut().insert(name.to_owned());
            std::env::var_os(name)
        };
        let host = Host::new(llvm.clone(), &environment);
        let project = self.project(host, out.into()).map_err(of_recipe)?;
        let mut planned = project.plan().map_err(of_recipe)?;
        if is_switched_on(environment(recipes::split::VARIABLE)) {
            recipes::split::split_opt(&mut planned.plan);
        }
        let mut warnings = planned.warnings.clone();
        warnings.extend(planned.skipped.clone());
        // Of the cache's settings only this one changes the outputs. Cargo would also keep the
        // value of a variable that it watches, and one may hold a token.
        variables.borrow_mut().insert(Setting::BaseDir.variable());
        for &name in Configuration::LOCATING_VARIABLES {
            variables.borrow_mut().insert(name.to_owned());
        }
        let configuration = Configuration::load(|_| None, |name| std::env::var_os(name));
        let configuration = configuration.map_err(of_settings)?;
        let driver = driver(&configuration, &mut warnings)?;
        let summary = run(&planned, &driver, &mut warnings)?;

        let mut directives = Vec::new();
        for path in watched(&planned, &summary, &project.source) {
            directives.push(Directive::RerunIfChanged(path));
        }
        for path in settings_files(&configuration) {
            directives.push(Directive::RerunIfChanged(path));
        }
        for name in variables.take() {
            if is_worth_watching(&name) {
                directives.push(Directive::RerunIfEnvChanged(name));
            }
        }
        for line in warnings.iter().flat_map(|text| text.split(['\n', '\r'])) {
            if !line.is_empty() {
                directives.push(Directive::Warning(line.into()));
            }
        }
        directive::check_one_line_each(&directives)?;
        directive::print(&directives);

        let root = &planned.plan.root;
        let products = planned.products.iter();
        Ok(products.map(|product| root.join(&*product.path)).collect())
    }

    fn project<'a>(&self, host: Host<'a>, out: PathBuf) -> Result<Project<'a>, recipes::Error> {
        let mut recipe = Recipe::open(&self.recipe)?;
        for (option, value) in &self.options {
            recipe.set(option, value)?;
        }
        let source = match &self.source {
            Some(folder) => Path::new(".").join(folder),
            None => recipe.folder(),
        };
        let mut project = Project::new(recipe, host, source, out);
        project.targets = self.targets.clone();
        project.devices = self.devices.clone();
        Ok(project)
    }
}

fn of_recipe(error: recipes::Error) -> Error {
    Error::wrapping(ErrorKind::Recipe, error.clone(), error.file(), error.line())
}

fn of_settings(error: llvm_components_cache::Error) -> Error {
    Error::wrapping(ErrorKind::Environment, error, None, None)
}

fn driver(configuration: &Configuration, warnings: &mut Vec<String>) -> Result<Driver, Error> {
    let mut settings = configuration.settings().map_err(of_settings)?;
    // A setting that is meant for another build must not break this package's.
    if !cfg!(feature = "remote") && settings.remote.take().is_some() {
        let variable = Setting::Remote.variable();
        warnings.push(format!(
            "{variable} is ignored without llvm-components-build's `remote` feature, and so is \
             `remote` in the configuration file"
        ));
    }
    let mut executor = Executor::new();
    executor.lists_sources = true;
    executor.observes = !is_switched_on(std::env::var_os("LLVM_COMPONENTS_NO_OBSERVE"));
    let jobs = std::env::var("NUM_JOBS").unwrap_or_default();
    let jobs = Jobs::JobserverUpTo(jobs.parse().unwrap_or(1));
    Driver::new(executor, jobs, settings).map_err(of_settings)
}

/// The files that may set the base folder. Cargo would rerun the script every time for a file that
/// is missing, so the folder where it would appear stands in for that.
fn settings_files(configuration: &Configuration) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    paths.extend(configuration.shim().map(Path::to_owned));
    if let Some(file) = configuration.file() {
        let existing = file.ancestors().take(2).find(|path| path.exists());
        paths.extend(existing.map(Path::to_owned));
    }
    paths
}

/// What a command that succeeds has printed is added to `warnings`, and so are the executor's own.
fn run(planned: &Planned, driver: &Driver, warnings: &mut Vec<String>) -> Result<Summary, Error> {
    let mut failures = String::new();
    let result = driver.executor().run(&planned.plan, &mut |event| {
        if let Event::Warning(warning) = event {
            warnings.push(warning.to_owned());
        }
        if let Event::Mismatch { output, store, .. } = event {
            failures += &(mismatch_text(output, store) + "\n");
        }
        let Event::Finished {
            action,
            outcome,
            output,
            ..
        } = event
        else {
            return;
        };
        let output = String::from_utf8_lossy(output);
        if let Outcome::Failed { problem, .. } = outcome {
            let command = action.pasteable(&planned.plan.root, &["llvm-components", "step"]);
            failures += &format!("{} failed: {problem}\n{command}\n{output}", action.label);
        } else {
            warnings.push(output.into_owned());
        }
    });
    if !failures.is_empty() {
        return Err(Error::new(ErrorKind::Command, failures));
    }
    result.map_err(|error| {
        Error::wrapping(ErrorKind::Recipe, error.clone(), error.file(), error.line())
    })
}

/// Cargo looks through a whole folder, so one that holds the build is not watched.
fn watched(planned: &Planned, summary: &Summary, source: &Path) -> BTreeSet<PathBuf> {
    let root = &planned.plan.root;
    planned.watched(summary, source, |folder| {
        !real_path(folder).is_ok_and(|real| root.starts_with(real))
    })
}
