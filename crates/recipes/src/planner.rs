//! The loop that makes a plan: it goes through each library at each point of its matrix, and adds
//! the actions of its steps.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use llvm_components_devices::{Selection, Table, Variant};

use crate::format::{Library, StepKind};
use crate::plan::backends::{check_devices, missing_backends};
use crate::plan::matrix::{self, Axis, BuiltFiles, Point};
use crate::plan::{
    Context, Goals, LibraryBuild, LibraryInfo, Lints, Planned, Purpose, Scope, SourceTree,
    StepFile, inputs_of,
};
use crate::steps::{add_steps, least_actions};
use crate::{Error, ErrorKind, Result};

const MAX_ACTIONS: usize = 1_000_000;

pub(crate) struct Planner<'a> {
    context: &'a Context<'a>,
    purpose: Purpose,
    planned: Planned,
    tree: SourceTree,
    lints: Lints,
    /// What each library has made so far, by its placeholder `library.NAME`.
    results: HashMap<String, BuiltFiles<'a>>,
}

impl<'a> Planner<'a> {
    pub fn new(context: &'a Context<'a>, out: PathBuf, purpose: Purpose) -> Self {
        Self {
            context,
            purpose,
            tree: SourceTree::new(context.source.clone(), out.clone()),
            planned: Planned::empty(out),
            lints: Lints::default(),
            results: HashMap::default(),
        }
    }

    /// Whether one of the recipe's `skip` tables holds. If so, the plan has its reason.
    pub fn skips(&mut self) -> Result<bool> {
        if !self.purpose.is_to_run() {
            return Ok(false);
        }
        let scope = Scope::new(self.context);
        for skip in &self.context.recipe.skips {
            if skip.condition.holds(&scope)? {
                self.planned.skipped = Some(skip.because.all(&scope)?.join(" "));
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// `out` is the output folder as the user has spelt it.
    pub fn add_libraries(
        &mut self,
        table: &Table,
        selection: Selection,
        goals: &Goals,
        out: &Path,
    ) -> Result<()> {
        let context = self.context;
        let variants = &selection.variants;
        let has_tests = !matches!(self.purpose, Purpose::Build | Purpose::Names);
        let names = goals.libraries_to_plan(context.recipe, has_tests)?;
        let added = self.add_each_library(table, variants, &names);
        // A missing file is the likely cause of any other error.
        self.tree.check_nothing_is_missing()?;
        added?;
        if self.purpose.is_to_run() {
            context.check_tools()?;
        }
        if self.purpose == Purpose::Check {
            self.check_has_checks()?;
        }
        if self.purpose != Purpose::Names {
            let planned = goals.libraries.is_empty().then_some(&names);
            self.lints
                .finish(context, &mut self.tree, table, variants, planned)?;
        }
        let planned = &mut self.planned;
        planned.warnings = selection.warnings;
        planned.warnings.append(&mut self.lints.warnings);
        if self.purpose.is_to_run() {
            let used = context.used_tools.borrow();
            planned.warnings.extend(context.host.release_warning(&used));
            planned
                .warnings
                .extend(missing_backends(planned, context.host));
            check_devices(planned, context.host)?;
            // With its goals, a plan does not make what only an unselected variant would use.
            goals.apply(planned, out)?;
        }
        Ok(())
    }

    pub fn finish(self) -> Planned {
        let mut planned = self.planned;
        planned.plan.goals.get_or_insert_default();
        planned.reads_variable = self.context.host.has_given_variable.get();
        planned.consulted = self.context.recipe.files().to_vec();
        planned.consulted.extend(self.tree.consulted);
        planned
    }

    /// In a recipe without targets, each library is built once.
    fn add_each_library(
        &mut self,
        table: &Table,
        selected: &[Variant],
        names: &BTreeSet<&str>,
    ) -> Result<()> {
        let mut top = Scope::new(self.context);
        top.bind("devices", selected.iter().filter_map(Variant::cpu));
        for library in &self.context.recipe.libraries {
            if !names.contains(library.name.as_str()) {
                continue;
            }
            let variants = if !table.targets().is_empty() && is_per_device(library, &top)? {
                selected.iter().map(Some).collect()
            } else {
                vec![None]
            };
            self.add_library(library, &variants, &top)?;
        }
        Ok(())
    }

    fn add_library(
        &mut self,
        library: &'a Library,
        variants: &[Option<&Variant>],
        top: &Scope,
    ) -> Result<()> {
        let mut scopes = Vec::new();
        let mut builds = Vec::new();
        for (number, &variant) in variants.iter().enumerate() {
            let mut scope = top.inner();
            if let Some(variant) = variant {
                scope.bind_variant(variant);
            }
            for point in matrix::points(library, variant, variants.len(), &scope)? {
                builds.push((number, point));
            }
            scopes.push(scope);
        }

        // If the first build suggests too many actions, the sources of all are counted before any
        // further action is made.
        let mut results = BuiltFiles::default();
        let earlier = self.planned.plan.actions.len();
        for (position, (number, point)) in builds.iter().enumerate() {
            let scope = &scopes[*number];
            let made = self.in_build(library, variants[*number], point, scope, add_build)?;
            if let Some(files) = made {
                results.add(point.clone(), files);
            }
            let mut count = self.planned.plan.actions.len();
            if position == 0 && earlier + (count - earlier) * builds.len() > MAX_ACTIONS {
                for (number, point) in &builds[1..] {
                    if count <= MAX_ACTIONS {
                        let scope = &scopes[*number];
                        let least =
                            self.in_build(library, variants[*number], point, scope, least_actions)?;
                        count += least.unwrap_or(0);
                    }
                }
            }
            if count > MAX_ACTIONS {
                let problem = format!(
                    "the plan is past the limit of {MAX_ACTIONS} actions; build fewer variants"
                );
                let place = &library.keys.place;
                return Err(place.error_of(ErrorKind::TooLarge, problem));
            }
        }
        self.results
            .insert(format!("library.{}", library.name), results);
        Ok(())
    }

    /// Calls `work` for the library at one point. `None` if its condition rules that out.
    fn in_build<T>(
        &mut self,
        library: &'a Library,
        variant: Option<&Variant>,
        point: &Point<'a>,
        of_variant: &Scope,
        work: fn(&mut LibraryBuild) -> Result<T>,
    ) -> Result<Option<T>> {
        let mut scope = of_variant.inner();
        let mut info = LibraryInfo::default();
        for (axis, value) in &point.values {
            if let Axis::Named(name) = axis {
                scope.bind(name, [value.clone()]);
                info.axes.push((name.to_string(), value.to_string()));
            }
        }
        let mut made_by_others = HashMap::default();
        let mentions = library.dependencies.iter();
        let mentioned: BTreeSet<&str> = mentions.map(|mention| &*mention.name).collect();
        for name in mentioned {
            let results = self.results.get_mut(name);
            let files = results.map_or(Vec::new(), |results| results.matching(point));
            scope.bind(name, files.iter().map(|file| file.path.clone()));
            made_by_others.extend(files.into_iter().map(|file| (file.path.clone(), file)));
        }
        if !library.keys.condition.holds(&scope)? {
            return Ok(None);
        }
        if self.purpose != Purpose::Names {
            scope.bind_link_line(library)?;
        }

        let mut build = LibraryBuild {
            library,
            variant,
            key: &point.key(),
            scope: &scope,
            made_by_others: &made_by_others,
            purpose: self.purpose,
            info,
            planned: &mut self.planned,
            tree: &mut self.tree,
            lints: &mut self.lints,
        };
        work(&mut build).map(Some)
    }

    fn check_has_checks(&self) -> Result<()> {
        let libraries = &self.context.recipe.libraries;
        let mut steps = libraries.iter().flat_map(|library| &library.steps);
        if steps.any(|step| matches!(step.kind, StepKind::Check | StepKind::Test)) {
            return Ok(());
        }
        let problem = "the recipe checks nothing; add \"check\" to a library's steps";
        Err(Error::new(ErrorKind::Invalid, problem))
    }
}

/// Adds the actions of one build, and returns the files that its last step leaves.
fn add_build(build: &mut LibraryBuild) -> Result<Vec<StepFile>> {
    let first = build.planned.plan.actions.len();
    let inputs = inputs_of(build)?;
    let files = add_steps(build, inputs)?;
    build.planned.libraries.push(LibraryInfo {
        name: build.library.name.clone(),
        variant: build.key.to_owned(),
        actions: first..build.planned.plan.actions.len(),
        results: files.iter().map(|file| file.path.clone()).collect(),
        ..std::mem::take(&mut build.info)
    });
    Ok(files)
}

fn is_per_device(library: &Library, scope: &Scope) -> Result<bool> {
    match library.keys.get("per-device") {
        Some(words) => words.is_true(scope),
        None => Ok(true),
    }
}
