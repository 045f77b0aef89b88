//! Narrows a plan to the libraries, outputs and values of axes that its user has asked for.
//!
//! Only goals are dropped. What remains is built exactly as in a whole build.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::Path;

use foldhash::HashSet;
use llvm_components_pipeline::Word;
use llvm_components_sources::normalize;

use super::library_build::as_operand;
use super::{LibraryInfo, Planned};
use crate::error::unknown;
use crate::language::Mention;
use crate::{Error, ErrorKind, Recipe, Result};

/// Which part of a recipe to build. An empty list means all.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Goals {
    /// The names of libraries.
    pub libraries: Vec<String>,
    /// Finished files, as paths in the output folder. They may also start with that folder.
    pub outputs: Vec<String>,
    /// The names and values of axes. Only the libraries that have them are built.
    pub axes: Vec<(String, String)>,
}

fn bad_goal(problem: impl Display) -> Error {
    Error::new(ErrorKind::BadGoal, problem)
}

impl Goals {
    /// The names of the wanted libraries, and of those that they mention. Without `has_tests`, what only
    /// a test needs is not wanted, so that it cannot fail a build.
    pub(crate) fn libraries_to_plan<'a>(
        &self,
        recipe: &'a Recipe,
        has_tests: bool,
    ) -> Result<BTreeSet<&'a str>> {
        let all = recipe.libraries.iter().map(|library| library.name.as_str());
        for name in &self.libraries {
            if !all.clone().any(|known| known == name) {
                return Err(bad_goal(unknown("a library of this recipe", name, all)));
            }
        }
        let mut names = BTreeSet::new();
        // Each library comes after those that it mentions.
        for library in recipe.libraries.iter().rev() {
            if (self.libraries.is_empty() && (has_tests || library.has_output()))
                || self.libraries.contains(&library.name)
                || names.contains(library.name.as_str())
            {
                names.insert(library.name.as_str());
                names.extend(library.needed_to_build.iter().map(String::as_str));
                if has_tests {
                    names.extend(library.dependencies.iter().filter_map(Mention::library));
                }
            }
        }
        Ok(names)
    }

    /// Sets the plan's goals, and drops the products that are not wanted. `out` is the output
    /// folder as the user has spelt it.
    pub(crate) fn apply(&self, planned: &mut Planned, out: &Path) -> Result<()> {
        self.check_axes(&planned.libraries)?;
        let mut outputs = Vec::new();
        for path in &self.outputs {
            // A shell completes the path with its folder.
            let inside = Path::new(path).strip_prefix(out).ok();
            let path = normalize(inside.and_then(Path::to_str).unwrap_or(path));
            let known = planned.products.iter().map(|product| &*product.path);
            if !known.clone().any(|known| known == path) {
                let problem = unknown("a finished file of this build", &path, known);
                return Err(bad_goal(problem));
            }
            outputs.push(path);
        }
        let is_named =
            |path: &Word| outputs.is_empty() || outputs.iter().any(|one| **one == **path);

        let mut goals = Vec::new();
        let mut products: HashSet<Word> = HashSet::default();
        let mut checks = Vec::new();
        for library in &mut planned.libraries {
            let mut named = library.products.clone();
            named.retain(is_named);
            library.is_named = self.libraries.contains(&library.name);
            library.is_wanted = self.wants(library) && (outputs.is_empty() || !named.is_empty());
            if !library.is_wanted {
                continue;
            }
            checks.extend_from_slice(&library.checks);
            checks.extend(library.tests.iter().map(|(_, passed)| passed.clone()));
            goals.extend(named.iter().map(as_operand));
            products.extend(named);
            // A library that only others use has no finished file, and can be asked for all the
            // same.
            if library.products.is_empty() && library.is_named {
                goals.extend_from_slice(&library.results);
            }
        }
        let is_narrowed =
            !(self.libraries.is_empty() && outputs.is_empty() && self.axes.is_empty());
        if is_narrowed && goals.is_empty() && checks.is_empty() {
            let problem = "no finished file fits all that was asked for; ask for less";
            return Err(bad_goal(problem));
        }
        planned.products.retain(|one| products.contains(&one.path));
        planned.plan.goals = Some([checks, goals].concat());
        Ok(())
    }

    fn wants(&self, library: &LibraryInfo) -> bool {
        // Several values of one axis are alternatives.
        let fits = |axis: &String| {
            let mut values = self.axes.iter().filter(|(other, _)| other == axis);
            values.any(|goal| library.axes.contains(goal))
        };
        (self.libraries.is_empty() || self.libraries.contains(&library.name))
            && self.axes.iter().all(|(axis, _)| fits(axis))
    }

    fn check_axes(&self, libraries: &[LibraryInfo]) -> Result<()> {
        for (axis, value) in &self.axes {
            let all = libraries.iter().flat_map(|library| &library.axes);
            let of_axis = all.clone().filter(|(other, _)| other == axis);
            let values: BTreeSet<&str> = of_axis.map(|(_, value)| value.as_str()).collect();
            if values.is_empty() {
                let axes: BTreeSet<&str> = all.map(|(name, _)| name.as_str()).collect();
                return Err(bad_goal(unknown("an axis of this build", axis, axes)));
            }
            if !values.contains(value.as_str()) {
                let what = format!("a value of `{axis}`");
                return Err(bad_goal(unknown(&what, value, values)));
            }
        }
        Ok(())
    }
}
