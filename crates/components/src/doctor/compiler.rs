//! The user's C++ compiler, which builds the trial.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use crate::{Error, Result};

/// A C++ compiler that takes GCC's flags, as the user runs it.
#[derive(Clone, Debug)]
pub struct Compiler {
    /// The program, such as `c++`.
    pub program: OsString,
    /// What it gets in every call, as from `CXXFLAGS`.
    pub flags: Vec<OsString>,
    /// What it gets besides when it links, as from `LDFLAGS`.
    pub link_flags: Vec<OsString>,
}

impl Compiler {
    /// The one that `CXX`, `CXXFLAGS` and `LDFLAGS` give. As for Make, each may have several words.
    pub fn from_environment(environment: impl Fn(&str) -> Option<OsString>) -> Result<Self> {
        let words = |name: &str| {
            let value = environment(name).unwrap_or_default();
            if name == "CXX" && Path::new(&value).is_file() {
                return Ok(vec![value]);
            }
            match value.to_str().and_then(shlex::split) {
                Some(words) => Ok(words.into_iter().map(OsString::from).collect()),
                None => Err(Error::malformed(format!(
                    "{name} has an open quote, or is not UTF-8"
                ))),
            }
        };
        let mut command = words("CXX")?.into_iter();
        Ok(Self {
            program: command.next().unwrap_or("c++".into()),
            flags: command.chain(words("CXXFLAGS")?).collect(),
            link_flags: words("LDFLAGS")?,
        })
    }

    pub(super) fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        // Its messages are read, and only the English ones are known.
        command.args(&self.flags).env("LC_ALL", "C");
        command
    }

    pub(super) fn has_flag(&self, flag: &str) -> bool {
        let mut flags = self.flags.iter().chain(&self.link_flags);
        flags.any(|one| one == flag)
    }

    /// Whether it has a name like `gcc` or `clang-19`. It may follow a launcher such as ccache.
    pub(super) fn is_for_c(&self) -> bool {
        let flags = self.flags.iter();
        let programs = flags.take_while(|word| !word.to_string_lossy().starts_with('-'));
        let program = programs.last().unwrap_or(&self.program);
        let stem = Path::new(program).file_stem().unwrap_or_default();
        let name = stem.to_string_lossy();
        name.split('-')
            .any(|part| ["cc", "gcc", "clang"].contains(&part))
    }
}
