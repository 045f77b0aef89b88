//! What a plan knows of the programs that its commands run. This crate knows none itself.

use std::fmt::Debug;

use super::action::Action;

/// Tells the executor what a trace cannot show.
pub trait KnownPrograms: Debug + Sync {
    /// How a program behaves. `program` is its real path, and `arguments` start with its name.
    fn behaviour(&self, program: &str, arguments: &[String]) -> Behaviour;

    /// Whether a file only spares a program some work, so that it is neither an input nor an
    /// effect.
    fn is_scratch(&self, path: &str) -> bool;

    /// Whether this is a precompiled header. Whoever reads one compares it with its sources by
    /// their sizes and times.
    fn is_precompiled(&self, path: &str) -> bool;

    /// Whether a variable changes only how a program prints or how fast it runs.
    fn is_incidental(&self, variable: &str) -> bool;

    /// Replaces the absolute paths in an action's commands, where that changes no more than their
    /// spelling. `rebase` takes a command's folder and a path, and gives `None` for one that stays.
    fn rebase(&self, action: &mut Action, rebase: &mut Rebase);
}

/// See [`KnownPrograms::rebase`].
pub type Rebase<'a> = dyn FnMut(Option<&crate::Word>, &str) -> Option<String> + 'a;

/// How one program behaves with some arguments. The default is that of an unknown one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Behaviour {
    /// How well it is known.
    pub kind: ProgramKind,
    /// An argument with which its result depends on the clock or on chance.
    pub nonhermetic_argument: Option<String>,
    /// Whether the times of the files that it reads count.
    pub uses_times: bool,
    /// Whether it puts the times of the sources in a precompiled header that it writes.
    pub stamps_precompiled: bool,
    /// Whether it may go by the size and the time of a file only to see that this has not changed.
    pub checks_files: bool,
    /// Whether it writes a file in the same way, whether or not it finds one there.
    pub writes_blindly: bool,
    /// Whether it opens an earlier output only to remove that.
    pub discards_outputs: bool,
    /// Whether the programs that it starts are known, whatever their names.
    pub has_known_children: bool,
    /// The script or the module that it interprets.
    pub script: Option<String>,
    /// Whether it compares files, and reads an earlier output only to leave that alone if the new
    /// one is the same.
    pub compares_outputs: bool,
    /// Whether it may put a real path that it has asked for in its result.
    pub prints_paths: bool,
    /// Whether the locale changes its result, and not only its messages.
    pub heeds_locale: bool,
    /// Whether it searches `PATH` without asking the C library for that.
    pub searches_path: bool,
    /// The variables that it reads without asking the C library.
    pub variables: Vec<String>,
}

/// How well a program is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ProgramKind {
    /// It may put anything that it learns into its result.
    #[default]
    Unknown,
    /// It uses the clock only for timers, and randomness only for temporary names.
    Known,
    /// It runs another program or stands in for it, with the help of a cache of its own.
    Launcher,
}

/// The default of a plan, which knows no program.
#[derive(Debug)]
pub(crate) struct NoKnownPrograms;

impl KnownPrograms for NoKnownPrograms {
    fn behaviour(&self, _: &str, _: &[String]) -> Behaviour {
        Behaviour::default()
    }

    fn is_scratch(&self, _: &str) -> bool {
        false
    }

    fn is_precompiled(&self, _: &str) -> bool {
        false
    }

    fn is_incidental(&self, _: &str) -> bool {
        false
    }

    fn rebase(&self, _: &mut Action, _: &mut Rebase) {}
}
