//! Runs a recipe from a build script.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use llvm_components_recipes::pipeline::{Event, Executor, Outcome, Summary, jobserver};
use llvm_components_recipes::{Builtins, Host, Planned, Project, Recipe};
use llvm_components_resolver::{Llvm, split_names};

use crate::Error;
use crate::directive::{Directive, check_one_line_each};
use crate::environment::outside_build_script;

/// A recipe to build into `OUT_DIR`.
///
/// ```no_run
/// let linked = llvm_components_build::link().unwrap();
/// llvm_components_build::Runtime::new("runtime/llvm-components.toml").build(&linked.llvm).unwrap();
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
    pub fn source(self, folder: impl Into<PathBuf>) -> Self {
        Self {
            source: Some(folder.into()),
            ..self
        }
    }

    /// Changes one of the recipe's options.
    pub fn set(mut self, option: &str, value: &str) -> Self {
        self.options.push((option.to_owned(), value.to_owned()));
        self
    }

    /// Builds only these targets.
    pub fn targets(self, targets: impl IntoIterator<Item: AsRef<str>>) -> Self {
        Self {
            targets: split_names(targets),
            ..self
        }
    }

    /// Builds only these devices.
    pub fn devices(self, devices: impl IntoIterator<Item: AsRef<str>>) -> Self {
        Self {
            devices: split_names(devices),
            ..self
        }
    }

    /// Builds with the tools of `llvm`, within Cargo's job slots, and prints the rerun conditions and any warnings.
    /// In a cross build, pass an LLVM of the host. Returns the finished files.
    pub fn build(&self, llvm: &Llvm) -> Result<Vec<PathBuf>, Error> {
        let out = std::env::var_os("OUT_DIR").ok_or_else(|| outside_build_script("OUT_DIR"))?;
        let mut recipe = Recipe::open(&self.recipe).map_err(Error::new)?;
        self.options
            .iter()
            .try_for_each(|(option, value)| recipe.set(option, value))
            .map_err(Error::new)?;
        let beside = recipe
            .files()
            .first()
            .and_then(|file| file.parent())
            .unwrap_or(Path::new(""));
        let source = Path::new(".").join(self.source.as_deref().unwrap_or(beside));
        let variables = RefCell::new(BTreeSet::new());
        let environment = |name: &str| {
            variables.borrow_mut().insert(name.to_owned());
            std::env::var_os(name)
        };
        let mut project = Project::new(recipe, Host::new(llvm.clone(), &environment), &source, out);
        (project.targets, project.devices) = (self.targets.clone(), self.devices.clone());
        let planned = project.plan().map_err(Error::new)?;
        let mut warnings: Vec<String> = planned
            .warnings
            .iter()
            .chain(&planned.skipped)
            .cloned()
            .collect();
        let summary = run(&planned, &mut warnings)?;

        let mut directives: Vec<Directive> = watched(&planned, &summary, &source)
            .into_iter()
            .map(Directive::RerunIfChanged)
            .collect();
        directives.extend(
            variables
                .take()
                .into_iter()
                .filter(|name| name != "PATH")
                .map(Directive::RerunIfEnvChanged),
        );
        directives.extend(
            warnings
                .iter()
                .flat_map(|text| text.split(['\n', '\r']))
                .filter(|line| !line.is_empty())
                .map(|line| Directive::Warning(line.into())),
        );
        check_one_line_each(&directives)?;
        directives
            .iter()
            .for_each(|directive| println!("{directive}"));
        Ok(planned
            .products
            .iter()
            .map(|product| planned.plan.root.join(&*product.path))
            .collect())
    }
}

fn run(planned: &Planned, warnings: &mut Vec<String>) -> Result<Summary, Error> {
    let mut executor = Executor::new();
    executor.jobs = std::env::var("NUM_JOBS")
        .ok()
        .and_then(|jobs| jobs.parse().ok())
        .unwrap_or(1);
    (executor.jobserver, executor.runner, executor.lists_sources) =
        (cargos_jobserver(), &Builtins, true);
    let mut failures = String::new();
    let summary = executor.run(&planned.plan, &mut |event| {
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
        match outcome {
            Outcome::Failed(problem) => {
                let command = action.pasteable(&planned.plan.root, &["llvm-components", "step"]);
                failures += &format!("{} failed: {problem}\n{command}\n{output}", action.label);
            }
            _ => warnings.push(output.into_owned()),
        }
    });
    if failures.is_empty() {
        summary.map_err(Error::new)
    } else {
        Err(Error::new(failures))
    }
}

#[allow(unsafe_code)]
fn cargos_jobserver() -> Option<jobserver::Client> {
    // SAFETY: Cargo keeps the descriptors that it names open for a build script, and `true` has them checked to be
    // pipes. The client duplicates them, so a second call is sound too.
    unsafe { jobserver::Client::from_env_ext(true) }.client.ok()
}

/// Cargo always reruns for a path that is missing, and looks through a whole folder. So a file that may appear is
/// watched by way of the nearest folder, as long as that is in the sources and does not hold the build.
fn watched(planned: &Planned, summary: &Summary, source: &Path) -> BTreeSet<PathBuf> {
    let (root, source) = (
        &planned.plan.root,
        source.canonicalize().unwrap_or_default(),
    );
    let paths = summary
        .sources
        .iter()
        .chain(&summary.absent)
        .map(|path| root.join(&**path))
        .chain(planned.consulted.clone());
    let nearest =
        paths.filter_map(|path| path.ancestors().find(|up| up.exists()).map(Path::to_owned));
    nearest
        .filter(|path| {
            path.is_file()
                || path.starts_with(&source)
                    && !path.canonicalize().is_ok_and(|real| root.starts_with(real))
        })
        .collect()
}
