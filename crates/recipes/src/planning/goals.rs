//! Narrows a plan to the libraries, outputs and values of axes that its user has asked for.
//!
//! Only goals are dropped. What remains is built exactly as in a whole build.

use std::collections::BTreeSet;

use foldhash::HashSet;
use llvm_components_pipeline::Word;
use llvm_components_sources::normalize;

use crate::error::unknown;
use crate::{Error, ErrorKind, LibraryPlan, Planned, Recipe, Result};

/// An empty list stands for all.
#[derive(Clone, Copy)]
pub(crate) struct Wishes<'a> {
    pub libraries: &'a [String],
    pub outputs: &'a [String],
    pub axes: &'a [(String, String)],
}

fn refusal(problem: String) -> Error {
    Error::new(ErrorKind::BadGoal, problem)
}

impl Wishes<'_> {
    /// The names of the wanted libraries, and of those that they mention.
    pub fn libraries_to_plan<'a>(&self, recipe: &'a Recipe) -> Result<BTreeSet<&'a str>> {
        let all = recipe.libraries.iter().map(|library| library.name.as_str());
        for name in self.libraries {
            if !all.clone().any(|known| known == name) {
                return Err(refusal(unknown("a library of this recipe", name, all)));
            }
        }
        let mut names = BTreeSet::new();
        // Each library comes after those that it mentions.
        for library in recipe.libraries.iter().rev() {
            if self.libraries.is_empty()
                || self.libraries.contains(&library.name)
                || names.contains(library.name.as_str())
            {
                names.insert(library.name.as_str());
                names.extend(library.needs.iter().filter_map(|need| need.library()));
            }
        }
        Ok(names)
    }

    /// Sets the plan's goals, and drops the products that are not wanted.
    pub fn apply(&self, planned: &mut Planned) -> Result<()> {
        self.check_axes(&planned.libraries)?;
        let outputs: Vec<String> = self.outputs.iter().map(|path| normalize(path)).collect();
        for path in &outputs {
            let known = planned.products.iter().map(|product| &*product.path);
            if !known.clone().any(|known| known == path) {
                return Err(refusal(unknown(
                    "a finished file of this build",
                    path,
                    known,
                )));
            }
        }
        let is_named =
            |path: &Word| outputs.is_empty() || outputs.iter().any(|one| **one == **path);

        let mut goals = Vec::new();
        let mut products: HashSet<Word> = HashSet::default();
        let mut checks = Vec::new();
        for library in &mut planned.libraries {
            let named: Vec<&Word> = library
                .products
                .iter()
                .filter(|path| is_named(path))
                .collect();
            library.is_wanted = self.wants(library) && (outputs.is_empty() || !named.is_empty());
            if !library.is_wanted {
                continue;
            }
            checks.extend_from_slice(&library.checks);
            goals.extend(
                named
                    .iter()
                    .map(|path| super::library_build::as_operand(path)),
            );
            products.extend(named.into_iter().cloned());
            // A library that only others use has no finished file, and can be asked for all the
            // same.
            if library.products.is_empty() && self.libraries.contains(&library.name) {
                goals.extend_from_slice(&library.results);
            }
        }
        let is_narrowed =
            !(self.libraries.is_empty() && outputs.is_empty() && self.axes.is_empty());
        if is_narrowed && goals.is_empty() {
            return Err(refusal(
                "no finished file fits all that was asked for; ask for less".into(),
            ));
        }
        planned
            .products
            .retain(|product| products.contains(&product.path));
        planned.plan.goals = Some([checks, goals].concat());
        Ok(())
    }

    fn wants(&self, library: &LibraryPlan) -> bool {
        // Several values of one axis are alternatives.
        let fits = |axis: &String| {
            let mut values = self.axes.iter().filter(|(other, _)| other == axis);
            values.any(|wish| library.axes.contains(wish))
        };
        (self.libraries.is_empty() || self.libraries.contains(&library.name))
            && self.axes.iter().all(|(axis, _)| fits(axis))
    }

    fn check_axes(&self, libraries: &[LibraryPlan]) -> Result<()> {
        for (axis, value) in self.axes {
            let all = libraries.iter().flat_map(|library| &library.axes);
            let of_axis = all.clone().filter(|(other, _)| other == axis);
            let values: BTreeSet<&str> = of_axis.map(|(_, value)| value.as_str()).collect();
            if values.is_empty() {
                let axes: BTreeSet<&str> = all.map(|(name, _)| name.as_str()).collect();
                return Err(refusal(unknown("an axis of this build", axis, axes)));
            }
            if !values.contains(value.as_str()) {
                return Err(refusal(unknown(
                    &format!("a value of `{axis}`"),
                    value,
                    values,
                )));
            }
        }
        Ok(())
    }
}
