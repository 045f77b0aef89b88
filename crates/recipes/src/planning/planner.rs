//! Goes through each library at each of its points, and gathers the actions of its steps.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use llvm_components_devices::{Selection, Variant};
use llvm_components_resolver::{LinkMode, Request};
use llvm_components_support::with_forward_slashes;

use super::item::Item;
use super::library_build::{Draft, LibraryBuild, Purpose};
use super::matrix::{self, Axis, Point, Results};
use super::scope::{Context, Scope};
use super::sources::sources_of;
use super::steps::add_steps;
use super::tree::Tree;
use crate::format::{Library, StepKind};
use crate::{Error, ErrorKind, Listing, Planned, Result};

const MAX_ACTIONS: usize = 1_000_000;

pub(crate) struct Planner<'a> {
    context: &'a Context<'a>,
    purpose: Purpose,
    draft: Draft,
    listings: Vec<Listing>,
    /// What each library has made so far, by its placeholder `library.NAME`.
    results: HashMap<String, Results<'a>>,
}

impl<'a> Planner<'a> {
    pub fn new(context: &'a Context<'a>, out: PathBuf, purpose: Purpose) -> Self {
        let draft = Draft {
            tree: Tree::new(context.source.clone(), out.clone()),
            planned: Planned::empty(out),
            default_symbols: HashSet::default(),
        };
        Self {
            context,
            purpose,
            draft,
            listings: Vec::new(),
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

    /// In a recipe without targets, each library is built once.
    pub fn add_libraries(&mut self, selection: Selection, has_targets: bool) -> Result<()> {
        self.draft.planned.warnings = selection.warnings;
        let mut top = Scope::new(self.context);
        top.bind(
            "devices",
            selection.variants.iter().filter_map(Variant::cpu),
        );
        for library in &self.context.recipe.libraries {
            let variants = if has_targets && is_per_device(library, &top)? {
                selection.variants.iter().map(Some).collect()
            } else {
                vec![None]
            };
            self.add_library(library, &variants, &top)?;
        }
        if self.purpose.is_to_run() {
            self.check_tools()?;
        }
        if self.purpose == Purpose::Check {
            self.check_has_checks()?;
        }
        Ok(())
    }

    pub fn finish(self) -> (Planned, Vec<Listing>) {
        let mut planned = self.draft.planned;
        // With these as its goals, a plan does not make what only an unselected variant would use.
        let goals = planned.plan.goals.get_or_insert_default();
        for product in &planned.products {
            goals.push(product.path.clone());
        }
        planned.consulted = self.context.recipe.files().to_vec();
        planned.consulted.extend(self.draft.tree.consulted);
        (planned, self.listings)
    }

    fn add_library(
        &mut self,
        library: &'a Library,
        variants: &[Option<&Variant>],
        top: &Scope,
    ) -> Result<()> {
        let mut results = Results::default();
        for &variant in variants {
            let mut scope = top.inner();
            if let Some(variant) = variant {
                scope.bind_variant(variant);
            }
            for point in matrix::points(library, variant, variants.len(), &scope)? {
                if let Some(items) = self.add_build(library, variant, &point, &scope)? {
                    results.add(point, items);
                }
                if self.draft.planned.plan.actions.len() > MAX_ACTIONS {
                    let problem = format!(
                        "the plan is past the limit of {MAX_ACTIONS} actions; build fewer variants"
                    );
                    let place = &library.settings.place;
                    return Err(place.error_of(ErrorKind::TooLarge, problem));
                }
            }
        }
        self.results
            .insert(format!("library.{}", library.name), results);
        Ok(())
    }

    /// The files that the library leaves at one point. `None` if its condition rules that out.
    fn add_build(
        &mut self,
        library: &'a Library,
        variant: Option<&Variant>,
        point: &Point<'a>,
        of_variant: &Scope,
    ) -> Result<Option<Vec<Item>>> {
        let mut scope = of_variant.inner();
        for (axis, value) in &point.values {
            if let Axis::Named(name) = axis {
                scope.bind(name, [value.clone()]);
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
        };
        let (sources, listing) = sources_of(&mut build)?;
        self.listings.extend(listing);
        add_steps(&mut build, sources).map(Some)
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
