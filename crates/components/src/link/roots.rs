//! Expands a request's names, and leaves out the optional ones that this LLVM lacks.

use crate::graph::{Id, Project};
use crate::{Components, ErrorKind, Request, Result, Skipped};

/// The libraries that a request names, without their dependencies.
#[derive(Default)]
pub(super) struct Roots {
    pub all: Vec<Id>,
    /// Those that must be installed. Those of `all` and of a group like `all-clang` need not be.
    pub required: Vec<Id>,
    pub skipped: Vec<Skipped>,
}

impl Roots {
    pub fn of(
        request: &Request,
        components: &Components,
        is_installed: impl Fn(Id) -> Result<bool>,
    ) -> Result<Self> {
        let mut roots = Self::default();
        if request.names_nothing() {
            roots.all = components.expand("all", request.policy)?;
        }
        let is_all = |name: &str| components.means_all(name);
        for name in &request.required {
            roots.add(components.expand(name, request.policy)?, is_all(name));
        }
        for name in &request.optional {
            let ids = match components.expand(name, request.policy) {
                Ok(ids) => ids,
                Err(error) => {
                    let reason = match error.kind() {
                        ErrorKind::Misspelt | ErrorKind::Unsupported => return Err(error),
                        ErrorKind::TargetNotBuilt => "its target was not built",
                        _ if is_of_absent_package(name, components) => {
                            "its package is not installed"
                        }
                        _ => "this LLVM has no such component",
                    };
                    roots.skip(name, reason);
                    continue;
                }
            };
            // A group that is partly installed is damaged, and that is reported later.
            let mut is_there = ids.is_empty() || is_all(name);
            for &id in &ids {
                is_there = is_there || is_installed(id)?;
            }
            if is_there {
                roots.add(ids, is_all(name));
            } else {
                roots.skip(name, "it is not installed");
            }
        }
        Ok(roots)
    }

    fn add(&mut self, ids: Vec<Id>, may_be_missing: bool) {
        if !may_be_missing {
            self.required.extend(&ids);
        }
        self.all.extend(ids);
    }

    pub fn skip(&mut self, name: &str, reason: &str) {
        self.skipped.push(Skipped {
            name: name.to_owned(),
            reason: reason.to_owned(),
        });
    }
}

fn is_of_absent_package(name: &str, components: &Components) -> bool {
    Project::of_component(name).is_some_and(|project| !components.groups.contains_key(project.name))
}
