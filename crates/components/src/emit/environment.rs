//! The variables by which other tools find an LLVM, and their text for a shell.

use std::env::consts::EXE_SUFFIX;
use std::env::{join_paths, split_paths};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::{Error, ErrorKind, Installation, LinkMode, Llvm, PREFIX_VARIABLE, Request, Result};

/// A way to write variables down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shell {
    /// For `eval` in sh, Bash or Zsh.
    Sh,
    /// For `source` in fish.
    Fish,
    /// For `Invoke-Expression`.
    PowerShell,
    /// Lines of `NAME=VALUE`, as GitHub's `$GITHUB_ENV` and GitLab's dotenv reports take them.
    Ci,
}

impl Shell {
    /// The line that sets a variable.
    pub fn assignment(self, name: &str, value: &str) -> Result<String> {
        Ok(match self {
            Self::Sh => format!("export {name}='{}'", value.replace('\'', r"'\''")),
            Self::Fish => {
                let escaped = value.replace('\\', r"\\").replace('\'', r"\'");
                format!("set -gx {name} '{escaped}'")
            }
            Self::PowerShell => {
                let mut escaped = String::new();
                for letter in value.chars() {
                    // It takes typographic quotes for plain ones.
                    if "'\u{2018}\u{2019}\u{201a}\u{201b}".contains(letter) {
                        escaped.push(letter);
                    }
                    escaped.push(letter);
                }
                format!("$env:{name} = '{escaped}'")
            }
            Self::Ci if value.contains(['\n', '\r']) => {
                let problem =
                    format!("{name} would have a line break; rename the folder that has one");
                return Err(Error::new(ErrorKind::Unsupported, problem));
            }
            Self::Ci => format!("{name}={value}"),
        })
    }
}

impl Llvm {
    /// Whether its own `llvm-config` is missing, or gives lines whose programs may not run. Other
    /// tools are then better off with a shim.
    pub fn needs_shim(&self) -> Result<bool> {
        if !own_llvm_config(self.installation()?).is_file() {
            return Ok(true);
        }
        let modes = [LinkMode::Static, LinkMode::Shared].into_iter();
        let mut lines = modes.filter_map(|mode| self.link(&Request::new(["core"]).mode(mode)).ok());
        Ok(lines.any(|line| line.needs_no_relax || !line.run_paths.is_empty()))
    }

    /// The variables that lead CMake, Meson, llvm-sys, clang-sys and a shell to this LLVM, and to
    /// those of its packages that have been [read](Llvm::read_all_packages).
    ///
    /// `current` gives the present value of a list that is added to. `shim` is the folder of a shim
    /// that is to serve as its `llvm-config`.
    pub fn environment(
        &self,
        current: impl Fn(&str) -> Option<OsString>,
        shim: Option<&Path>,
    ) -> Result<Vec<(String, OsString)>> {
        let installation = self.installation()?;
        let mut llvm_config = own_llvm_config(installation);
        let mut programs = Vec::new();
        if let Some(shim) = shim {
            programs.push(shim.join("bin"));
            llvm_config = programs[0].join(format!("llvm-config{EXE_SUFFIX}"));
        }
        // Another machine's programs cannot be run, and the system's must not hide the user's.
        let bin = installation.bin_dir();
        if installation.sysroot().is_none() && !is_systems(bin) {
            programs.push(bin.to_owned());
        }
        let mut variables = vec![("PATH".to_owned(), with_first(programs, current("PATH"))?)];
        let mut add = |name: &str, path: &Path| variables.push((name.to_owned(), path.into()));
        add("LLVM_CONFIG", &llvm_config);
        // llvm-sys runs `bin/llvm-config` under its prefix.
        let (major, minor) = (self.version().major(), self.version().minor());
        let prefix = llvm_config
            .ancestors()
            .nth(2)
            .unwrap_or(installation.prefix());
        add(&format!("LLVM_SYS_{major}{minor}_PREFIX"), prefix);
        // A prefix alone would be taken for one of this machine, but a shim knows its sysroot.
        if installation.sysroot().is_none() {
            add(PREFIX_VARIABLE, installation.location());
        }
        // What was set for another LLVM must not stay. CMake passes over an empty value.
        let own_folders = self.cmake_package_folders();
        if let Some(former) = current("LLVM_DIR").map(PathBuf::from)
            && former != installation.cmake_dir()
        {
            for name in ["Clang_DIR", "LLD_DIR", "MLIR_DIR"] {
                let is_beside = |folder: OsString| Path::new(&folder).parent() == former.parent();
                let is_own = own_folders.iter().any(|(own, _)| own == name);
                if !is_own && current(name).is_some_and(is_beside) {
                    add(name, Path::new(""));
                }
            }
        }
        for (name, folder) in own_folders {
            add(&name, folder);
        }
        let mut folders = self.installations().map(Installation::lib_dir);
        if let Some(folder) = folders.find(|folder| has_libclang(folder)) {
            add("LIBCLANG_PATH", folder);
        }
        if let Some(prefix) = self.prefix_with_system_libraries() {
            let name = "CMAKE_PREFIX_PATH";
            variables.push((name.into(), with_first(vec![prefix.into()], current(name))?));
        }
        Ok(variables)
    }
}

fn own_llvm_config(installation: &Installation) -> PathBuf {
    installation
        .bin_dir()
        .join(format!("llvm-config{EXE_SUFFIX}"))
}

fn is_systems(bin: &Path) -> bool {
    ["/usr/bin", "/usr/local/bin"].map(Path::new).contains(&bin)
}

/// A list that has `first` once, however often this is done.
fn with_first(mut first: Vec<PathBuf>, list: Option<OsString>) -> Result<OsString> {
    let list = list.filter(|list| !list.is_empty());
    let rest: Vec<PathBuf> = list
        .iter()
        .flat_map(split_paths)
        .filter(|folder| !first.contains(folder))
        .collect();
    first.extend(rest);
    join_paths(&first).map_err(|cause| {
        let problem = format!(
            "{} cannot be put on a search path: {cause}",
            first[0].display()
        );
        Error::new(ErrorKind::Unsupported, problem).advise("move it")
    })
}

/// Whether the folder has the library of Clang's C API under a name that clang-sys looks for.
fn has_libclang(folder: &Path) -> bool {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
    names.any(|name| {
        let is_versioned = name
            .strip_prefix("libclang-")
            .is_some_and(|rest| rest.starts_with(char::is_numeric));
        is_versioned || name.starts_with("libclang.")
    })
}
