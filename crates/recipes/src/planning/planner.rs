//! Goes through each library at each of its points, and gathers the actions of its steps.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use llvm_components_devices::{Selection, Table, Variant};
use llvm_components_resolver::{LinkMode, Request};
use llvm_components_support::with_forward_slashes;

use super::goals::Wishes;
use super::item::Item;
use super::library_build::{Draft, LibraryBuild, Purpose};
use super::matrix::{self, Axis, Point, Results};
use super::oversights::Oversights;
use super::scope::{Context, Scope};
use super::sources::sources_of;
use super::steps::{add_steps, least_actions};
use super::tree::Tree;
use crate::format::{Library, StepKind};
use crate::{Error, ErrorKind, LibraryPlan, Planned, Result};

const MAX_ACTIONS: usize = 1_000_000;

pub(crate) struct Planner<'a> {
    context: &'a Context<'a>,
    purpose: Purpose,
    draft: Draft,
    /// What each library has made so far, by its placeholder `library.NAME`.
    results: HashMap<String, Results<'a>>,
}

impl<'a> Planner<'a> {
    pub fn new(context: &'a Context<'a>, out: PathBuf, purpose: Purpose) -> Self {
        let draft = Draft {
            tree: Tree::new(context.source.clone(), out.clone()),
            planned: Planned::empty(out),
            oversights: Oversights::default(),
            default_symbols: HashSet::default(),
        };
        Self {
            context,
            purpose,
            draft,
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
                self.draft.planned.skipped = Some(skip.because.all(&scope)?.join(" "));
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn add_libraries(
        &mut self,
        table: &Table,
        selection: Selection,
        wishes: Wishes,
    ) -> Result<()> {
        let added = self.add_each_library(table, &selection, wishes);
        // A missing file is the likely cause of any other error.
        self.draft.tree.check_nothing_is_missing()?;
        added?;
        if self.purpose.is_to_run() {
            self.check_tools()?;
        }
        if self.purpose == Purpose::Check {
            self.check_has_checks()?;
        }
        if self.purpose != Purpose::Names {
            let is_whole = wishes.libraries.is_empty();
            self.find_oversights(table, &selection.variants, is_whole)?;
        }
        let planned = &mut self.draft.planned;
        planned.warnings = selection.warnings;
        planned.warnings.append(&mut self.draft.oversights.warnings);
        if self.purpose.is_to_run() {
            let used = self.context.used_tools.borrow();
            planned
                .warnings
                .extend(self.context.host.mismatch_among(&used));
            // With its goals, a plan does not make what only an unselected variant would use.
            wishes.apply(planned)?;
        }
        Ok(())
    }

    pub fn finish(self) -> Planned {
        let mut planned = self.draft.planned;
        planned.plan.goals.get_or_insert_default();
        planned.consulted = self.context.recipe.files().to_vec();
        planned.consulted.extend(self.draft.tree.consulted);
        planned
    }

    /// In a recipe without targets, each library is built once.
    fn add_each_library(
        &mut self,
        table: &Table,
        selection: &Selection,
        wishes: Wishes,
    ) -> Result<()> {
        let mut top = Scope::new(self.context);
        top.bind(
            "devices",
            selection.variants.iter().filter_map(Variant::cpu),
        );
        let names = wishes.libraries_to_plan(self.context.recipe)?;
        for library in &self.context.recipe.libraries {
            if !names.contains(library.name.as_str()) {
                continue;
            }
            let variants = if !table.targets().is_empty() && is_per_device(library, &top)? {
                selection.variants.iter().map(Some).collect()
            } else {
                vec![None]
            };
            self.add_library(library, &variants, &top)?;
        }
        Ok(())
    }

    /// `has_all_libraries` says whether each was planned.
    fn find_oversights(
        &mut self,
        table: &Table,
        selected: &[Variant],
        has_all_libraries: bool,
    ) -> Result<()> {
        let Draft {
            oversights, tree, ..
        } = &mut self.draft;
        for (place, problem) in std::mem::take(&mut tree.passed_over) {
            oversights.warn(&place, problem);
        }
        let mut variants = table.variants();
        let suffixes: HashSet<String> = selected.iter().map(Variant::suffix).collect();
        let is_whole =
            has_all_libraries && variants.iter().all(|one| suffixes.contains(&one.suffix()));
        variants.extend_from_slice(selected);
        if is_whole {
            oversights.check_open_layers(self.context.recipe, tree);
        }
        oversights.check_conditions(self.context, &variants, is_whole)?;
        oversights.check_unlisted(self.context, tree);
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
        let mut results = Results::default();
        let earlier = self.draft.planned.plan.actions.len();
        for (position, (number, point)) in builds.iter().enumerate() {
            let made = self.in_build(
                library,
                variants[*number],
                point,
                &scopes[*number],
                add_build,
            )?;
            if let Some(items) = made {
                results.add(point.clone(), items);
            }
            let mut count = self.draft.planned.plan.actions.len();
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
                return Err(library
                    .settings
                    .place
                    .error_of(ErrorKind::TooLarge, problem));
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
        let mut plan = LibraryPlan::default();
        for (axis, value) in &point.values {
            if let Axis::Named(name) = axis {
                scope.bind(name, [value.clone()]);
                plan.axes.push((name.to_string(), value.to_string()));
            }
        }
        let mut made_by_others = HashMap::default();
        let needed: BTreeSet<&str> = library.needs.iter().map(|need| &*need.name).collect();
        for name in needed {
            let results = self.results.get_mut(name);
            let items = results.map_or(Vec::new(), |results| results.matching(point));
            scope.bind(name, items.iter().map(|item| item.path.clone()));
            made_by_others.extend(items.into_iter().map(|item| (item.path.clone(), item)));
        }
        if !library.settings.condition.holds(&scope)? {
            return Ok(None);
        }
        if self.purpose != Purpose::Names {
            bind_link_line(&mut scope, library)?;
        }

        let mut build = LibraryBuild {
            library,
            variant,
            key: &point.key(),
            scope: &scope,
            made_by_others: &made_by_others,
            purpose: self.purpose,
            draft: &mut self.draft,
            plan,
        };
        work(&mut build).map(Some)
    }

    fn check_tools(&self) -> Result<()> {
        let host = self.context.host;
        let missing = self.context.missing_tools.borrow();
        let Some(first) = missing.values().next() else {
            return Ok(());
        };
        let mut problem = format!("tools are missing for LLVM {}", host.llvm.version());
        for (tool, place) in missing.iter() {
            let advice = host.advice(tool);
            problem += &format!("\n{}:{}: {tool}: {advice}", place.file, place.line);
        }
        let error = Error::new(ErrorKind::MissingTool, problem);
        Err(error.about(Some(Path::new(&*first.file)), Some(first.line)))
    }

    fn check_has_checks(&self) -> Result<()> {
        let libraries = &self.context.recipe.libraries;
        let mut steps = libraries.iter().flat_map(|library| &library.steps);
        if steps.any(|step| step.kind == StepKind::Check) {
            return Ok(());
        }
        let problem = "the recipe checks nothing; add \"check\" to a library's steps";
        Err(Error::new(ErrorKind::Invalid, problem))
    }
}

/// Adds the actions of one build, and returns the files that its last step leaves.
fn add_build(build: &mut LibraryBuild) -> Result<Vec<Item>> {
    let first = build.draft.planned.plan.actions.len();
    let starts = sources_of(build)?;
    let items = add_steps(build, starts)?;
    build.draft.planned.libraries.push(LibraryPlan {
        name: build.library.name.clone(),
        variant: build.key.to_owned(),
        actions: first..build.draft.planned.plan.actions.len(),
        results: items.iter().map(|item| item.path.clone()).collect(),
        ..std::mem::take(&mut build.plan)
    });
    Ok(items)
}

fn is_per_device(library: &Library, scope: &Scope) -> Result<bool> {
    match library.settings.get("per-device") {
        Some(words) => words.truth(scope),
        None => Ok(true),
    }
}

/// Binds `{link.libraries}` and its kin, for a library that has `components`.
fn bind_link_line(scope: &mut Scope, library: &Library) -> Result<()> {
    let settings = &library.settings;
    let Some(components) = settings.get("components") else {
        return Ok(());
    };
    let modes = [
        ("auto", LinkMode::Default),
        ("static", LinkMode::Static),
        ("shared", LinkMode::Shared),
    ];
    let mode = settings.filled_keyword("link", "a link mode", &modes, scope)?;
    let request = Request::new(components.all(scope)?).mode(mode.unwrap_or_default());
    let line = scope.context.host.llvm.link(&request);
    let line =
        line.map_err(|cause| Error::wrapping(ErrorKind::Llvm, cause).at(&components.place))?;

    let text = |path: &PathBuf| with_forward_slashes(path);
    let files = line.libraries.iter().flat_map(|library| &library.path);
    let system = line.system_libraries.iter();
    let system = system.map(|library| library.flags(line.platform).join(" "));
    scope.bind("link.libraries", files.map(text));
    scope.bind("link.system-libraries", system);
    scope.bind("link.folders", line.search_dirs.iter().map(text));
    scope.bind("link.include-folders", line.include_dirs.iter().map(text));
    Ok(())
}
