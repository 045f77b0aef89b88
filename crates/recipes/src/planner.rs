//! Goes through each library for each variant, and gathers the actions of its steps.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use foldhash::HashMap;
use llvm_components_devices::Variant;
use llvm_components_pipeline::{Plan, Word};
use llvm_components_resolver::{LinkMode, Request};

use crate::inputs::Tree;
use crate::library::{Kind, Library};
use crate::scope::{Context, Scope};
use crate::steps::{Build, Item};
use crate::{Error, Listing, Planned, Result};

/// The most builds of one library, and the most actions in a plan.
const MAX_MATRIX: usize = 100_000;
const MAX_ACTIONS: usize = 1_000_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Build,
    Check,
    Sources,
    /// Only the names of the finished files.
    Names,
}

/// One point of a library's matrix: the variant's suffix under the empty name, and a value for each axis.
type Point<'a> = BTreeMap<&'a str, Word>;

/// What a library has made, at each point.
#[derive(Default)]
struct Made<'a> {
    builds: Vec<(Point<'a>, Vec<Item>)>,
    /// For each set of axes that another library shares with it, its builds by their values there.
    by_shared: HashMap<Vec<&'a str>, HashMap<Vec<Word>, Vec<usize>>>,
}

impl<'a> Made<'a> {
    /// The files of the builds that agree with `point` on every axis that both have.
    fn matching(&mut self, point: &Point<'a>) -> Vec<Item> {
        let has = |axis: &&str| {
            self.builds
                .first()
                .is_some_and(|(own, _)| own.contains_key(axis))
        };
        let shared: Vec<&str> = point.keys().copied().filter(has).collect();
        let values = |point: &Point| {
            shared
                .iter()
                .map(|axis| point[axis].clone())
                .collect::<Vec<_>>()
        };
        let index = self.by_shared.entry(shared.clone()).or_insert_with(|| {
            let mut index: HashMap<_, Vec<usize>> = HashMap::default();
            self.builds
                .iter()
                .zip(0..)
                .for_each(|((own, _), number)| index.entry(values(own)).or_default().push(number));
            index
        });
        index
            .get(&values(point))
            .into_iter()
            .flatten()
            .flat_map(|&number| self.builds[number].1.clone())
            .collect()
    }
}

pub(crate) fn plan(
    context: &Context,
    out: PathBuf,
    purpose: Purpose,
) -> Result<(Planned, Vec<Listing>)> {
    let (project, top) = (context.project, Scope::new(context));
    let mut tree = Tree::new(context.source.clone(), out.clone());
    let mut planned = Planned {
        plan: Plan::new(out),
        products: Vec::new(),
        skipped: None,
        warnings: Vec::new(),
        consulted: Vec::new(),
    };
    planned.plan.owns_root = true;
    planned.plan.builtins = Some(crate::builtins::steps());
    let is_to_run = matches!(purpose, Purpose::Build | Purpose::Check);
    for (condition, because) in project.recipe.skips.iter().filter(|_| is_to_run) {
        if condition.holds(&top)? {
            planned.skipped = Some(because.all(&top)?.join(" "));
            return Ok((planned, Vec::new()));
        }
    }
    let selection = project.selection()?;
    let has_targets = !project.table()?.targets().is_empty();
    planned.warnings = selection.warnings;
    let top = top.inner().with(
        "devices",
        selection.variants.iter().filter_map(Variant::cpu),
    );

    let (mut made, mut listings) = (HashMap::<&str, Made>::default(), Vec::new());
    for library in &project.recipe.libraries {
        let settings = &library.settings;
        let per_device = has_targets
            && settings
                .get("per-device")
                .map_or(Ok(true), |words| words.truth(&top))?;
        let variants: Vec<Option<&Variant>> = if per_device {
            selection.variants.iter().map(Some).collect()
        } else {
            vec![None]
        };
        let names: BTreeSet<String> = library
            .needs
            .iter()
            .map(|(name, _)| format!("library.{name}"))
            .collect();
        let mut own = Made::default();
        for &variant in &variants {
            let scope = variant.into_iter().fold(top.inner(), Scope::with_variant);
            for values in matrix(library, &scope, variants.len())? {
                let suffix = variant.map(|variant| ("", Word::from(variant.suffix())));
                let key = suffix
                    .iter()
                    .chain(&values)
                    .map(|(_, value)| &**value)
                    .collect::<Vec<_>>()
                    .join("-");
                let point: Point = suffix.into_iter().chain(values.clone()).collect();
                let mut scope = values
                    .into_iter()
                    .fold(scope.inner(), |scope, (axis, value)| {
                        scope.with(axis, [value])
                    });
                let mut built = HashMap::default();
                for name in &names {
                    let items = made
                        .get_mut(&name["library.".len()..])
                        .map(|made| made.matching(&point))
                        .unwrap_or_default();
                    scope = scope.with(name, items.iter().map(|item| item.path.clone()));
                    built.extend(items.into_iter().map(|item| (item.path.clone(), item)));
                }
                if !settings.condition.holds(&scope)? {
                    continue;
                }
                let scope = if purpose == Purpose::Names {
                    scope
                } else {
                    with_link_line(scope, library)?
                };
                let mut build = Build {
                    library,
                    variant,
                    key: &key,
                    scope: &scope,
                    built: &built,
                    tree: &mut tree,
                    planned: &mut planned,
                    purpose,
                };
                let (items, listing) = build.sources()?;
                listings.extend(listing.filter(|_| purpose == Purpose::Sources));
                own.builds.push((point, build.run_steps(items)?));
                if planned.plan.actions.len() > MAX_ACTIONS {
                    return Err(settings.place.error(format!(
                        "the plan is past the limit of {MAX_ACTIONS} actions; build fewer variants"
                    )));
                }
            }
        }
        made.insert(&library.name, own);
    }

    let missing = context.missing_tools.borrow();
    if is_to_run && !missing.is_empty() {
        let lines = missing.iter().map(|(tool, place)| {
            format!(
                "\n{}",
                place.error(format!("{tool}: {}", project.host.advice(tool)))
            )
        });
        return Err(Error::new(format!(
            "tools are missing for LLVM {}{}",
            project.host.llvm.version(),
            lines.collect::<String>()
        )));
    }
    if purpose == Purpose::Check
        && !project
            .recipe
            .libraries
            .iter()
            .flat_map(|library| &library.steps)
            .any(|(kind, _)| *kind == Kind::Check)
    {
        return Err(Error::new(
            "the recipe checks nothing; add \"check\" to a library's steps",
        ));
    }
    // What only an unselected variant would use is not made.
    planned
        .plan
        .goals
        .get_or_insert_default()
        .extend(planned.products.iter().map(|product| product.path.clone()));
    planned.consulted = project
        .recipe
        .files()
        .iter()
        .cloned()
        .chain(tree.consulted)
        .collect();
    Ok((planned, listings))
}

/// Every combination of the axes' values, with the last axis changing fastest.
fn matrix<'a>(
    library: &'a Library,
    scope: &Scope,
    variants: usize,
) -> Result<Vec<Vec<(&'a str, Word)>>> {
    let mut points = vec![Vec::new()];
    for (axis, words) in library.settings.table("matrix") {
        let values = words.all(scope)?;
        if points.len() * values.len() * variants > MAX_MATRIX {
            return Err(words.place.error(format!(
                "the matrix is past the limit of {MAX_MATRIX} builds of one library"
            )));
        }
        let extended = |point: &Vec<_>| {
            values
                .iter()
                .map(|value| [point.clone(), vec![(axis, value.clone())]].concat())
                .collect::<Vec<_>>()
        };
        points = points.iter().flat_map(extended).collect();
    }
    Ok(points)
}

/// Binds `{link.libraries}` and its kin, for a library that has `components`.
fn with_link_line<'a>(scope: Scope<'a>, library: &Library) -> Result<Scope<'a>> {
    let Some(components) = library.settings.get("components") else {
        return Ok(scope);
    };
    let mode = match library
        .settings
        .get("link")
        .map(|words| Ok((words.one(&scope)?, &words.place)))
        .transpose()?
    {
        None => LinkMode::Default,
        Some((mode, place)) => match &*mode {
            "auto" => LinkMode::Default,
            "static" => LinkMode::Static,
            "shared" => LinkMode::Shared,
            _ => {
                return Err(place.error(crate::error::unknown(
                    "a link mode",
                    &mode,
                    ["auto", "static", "shared"],
                )));
            }
        },
    };
    let line = scope
        .context
        .project
        .host
        .llvm
        .link(&Request::new(components.all(&scope)?).mode(mode));
    let line = line.map_err(|cause| components.place.error(cause))?;
    let text = |path: &PathBuf| path.to_string_lossy().into_owned();
    let system = line
        .system_libraries
        .iter()
        .map(|library| library.flags(line.platform).join(" "));
    let scope = scope.with(
        "link.libraries",
        line.libraries
            .iter()
            .flat_map(|library| &library.path)
            .map(text),
    );
    Ok(scope
        .with("link.system-libraries", system)
        .with("link.folders", line.search_dirs.iter().map(text)))
}
