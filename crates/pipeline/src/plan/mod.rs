//! What to build: the actions, the graph that their files form, and the checks before a build.

mod action;
mod builtins;
mod checks;
mod dyndep;
mod graph;
mod known_programs;
mod rebase;
mod selection;
mod shell_line;
mod stale_outputs;

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use crate::fs::Word;
pub use action::{Action, Command, DepfilePaths, Pool, Restat, Step, Tracking, Trust};
pub(crate) use action::{ActionKind, declared, search_path_in, variable_in};
pub use builtins::BuiltinSteps;
pub(crate) use checks::{Sources, check_no_output_is_a_source, check_nothing_is_missing};
pub use dyndep::DyndepLoader;
pub(crate) use graph::{ActionId, Graph};
use known_programs::NoKnownPrograms;
pub use known_programs::{Behaviour, KnownPrograms, ProgramKind, Rebase};
pub(crate) use rebase::{Rebaser, with_rebased_commands};
pub(crate) use selection::{LoggedProducers, Selection};
pub(crate) use stale_outputs::{is_untouched_output, remove_stale_outputs};

/// Some actions, and where they run. An action follows those that make its inputs, so each file
/// must have one spelling throughout: `a` and `./a` are taken for two files.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Plan {
    /// The folder that commands run in, that relative paths start from, and that holds the state.
    pub root: PathBuf,
    /// The actions, in any order.
    pub actions: Vec<Action>,
    /// The files to bring up to date. `None` is all.
    pub goals: Option<Vec<Word>>,
    /// Whether the root holds no sources. A file there that is no longer made is then removed
    /// rather than read.
    pub owns_root: bool,
    /// The `PATH` in which actions that inherit the environment find a program by its bare name.
    /// `None` is this process's.
    pub search_path: Option<OsString>,
    /// What does its [built-in steps](Step::Builtin).
    pub builtins: Option<BuiltinSteps>,
    /// What does those built-in steps instead whose first word is one of these names. Their version
    /// must be among their words.
    pub added_builtins: Vec<(&'static str, BuiltinSteps)>,
    /// What reads the [dyndep files](Action::dyndep) of its actions.
    pub dyndep_loader: Option<Arc<dyn DyndepLoader>>,
    /// What is known of the programs that its commands run. By default that is nothing.
    pub known_programs: &'static dyn KnownPrograms,
    /// Which of several actions that could start does so first.
    pub start_order: StartOrder,
}

impl Plan {
    /// An empty plan.
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self {
            root: root.into(),
            actions: Vec::new(),
            goals: None,
            owns_root: false,
            search_path: None,
            builtins: None,
            added_builtins: Vec::new(),
            dyndep_loader: None,
            known_programs: &NoKnownPrograms,
            start_order: StartOrder::default(),
        }
    }

    /// The `PATH` in which an action's programs are looked for.
    pub(crate) fn search_path_of(&self, action: &Action) -> Option<OsString> {
        let inherited = self.search_path.as_deref();
        search_path_in(&action.environment, action.inherits_environment, inherited)
    }

    /// What does the built-in step with these words.
    pub(crate) fn builtins_for(&self, words: &[Word]) -> Option<BuiltinSteps> {
        for (name, builtins) in &self.added_builtins {
            if words.first().is_some_and(|first| **first == **name) {
                return Some(*builtins);
            }
        }
        self.builtins
    }

    pub(crate) fn builtin_version(&self) -> &'static str {
        self.builtins.map_or("", |builtins| builtins.version)
    }
}

/// Which of several actions that could start does so first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum StartOrder {
    /// The one that starts the chain which is expected to take longest.
    #[default]
    ByTime,
    /// As in Ninja, the one that starts the chain of most actions, and of those the earliest in the
    /// plan. A plan that lacks a dependency may rely on that. With several jobs, an action that is
    /// on record as taking a second or more counts by its time.
    ByDepth,
}
