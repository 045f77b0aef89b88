//! Why an action must run, in the words of `--explain`.

use std::fmt::{self, Display};

use crate::fs::Word;

/// Why an action runs.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DirtyReason {
    /// No finished run of it is on record.
    New,
    /// Its steps are not those on record.
    Command,
    /// Its declared environment is not that on record.
    Environment,
    /// It has other inputs or outputs than on record.
    Files,
    /// This file changed, or the names in this folder did.
    Changed(Word),
    /// This file is new, and may be found before one that it used.
    Appeared(Word),
    /// This output is missing.
    MissingOutput(Word),
    /// This output is not as the action left it.
    EditedOutput(Word),
    /// The times of its files count, and one was touched.
    Touched {
        /// The file.
        file: Word,
        /// Why its last run was not hermetic. `None` if it was.
        why_not_hermetic: Option<Word>,
    },
    /// In a dry run: this input would be made again, and might then differ.
    MayChange(Word),
    /// This file is gone: its depfile, or one that it used or found.
    Vanished(Word),
    /// This variable, which it asked for, has another value.
    Variable(Word),
    /// `PATH` has another program under this name.
    OnPath(Word),
    /// Its last run was trusted because the user vouched for this name, and that is no longer so.
    Unvouched(Word),
    /// It is up to date, but the build is to [rebuild or verify](crate::Reuse) it.
    Demanded,
}

impl Display for DirtyReason {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::New => write!(formatter, "it has no finished run on record"),
            Self::Command => write!(formatter, "its command changed"),
            Self::Environment => write!(formatter, "its environment changed"),
            Self::Files => write!(formatter, "its list of files changed"),
            Self::Changed(file) => write!(formatter, "{file} changed"),
            Self::Appeared(file) => write!(
                formatter,
                "{file} is new, and may shadow a file that it used"
            ),
            Self::MissingOutput(file) => write!(formatter, "{file} is missing"),
            Self::EditedOutput(file) => write!(formatter, "{file} was changed by something else"),
            Self::Touched {
                file,
                why_not_hermetic,
            } => {
                write!(formatter, "{file} was touched")?;
                match why_not_hermetic {
                    Some(why) => write!(formatter, ", and its last run was not hermetic: {why}"),
                    None => Ok(()),
                }
            }
            Self::MayChange(file) => write!(formatter, "{file} may change"),
            Self::Vanished(file) => write!(formatter, "{file} is gone"),
            Self::Variable(name) => write!(formatter, "the variable {name} changed"),
            Self::OnPath(name) => write!(formatter, "PATH now has another {name}"),
            Self::Unvouched(name) => write!(formatter, "{name} is no longer vouched for"),
            Self::Demanded => write!(formatter, "the build was told to run it again"),
        }
    }
}
