//! The system libraries of a static executable, each of which must be an archive.
//!
//! A shared library brings what it needs by itself, and an archive does not. So what the archive's
//! pkg-config file lists as private follows it on the line.

use std::path::PathBuf;

use foldhash::HashSet;

use super::entry::{OF_TOOLCHAIN, SystemEntry, debian_package};
use super::line::{SystemLine, SystemUse};
use super::private_libraries;
use crate::model::system_folders::SystemFolders;
use crate::{Error, ErrorKind, Installation, Llvm, Result, Skipped, SystemLibrary};

/// `LLVMSupport` has Z3's solver in an object of its own, which only this library calls.
const USER_OF_Z3: &str = "clangStaticAnalyzerCore";

/// `required` has the names of the libraries that the request cannot do without.
pub(crate) fn line(llvm: &Llvm, uses: &[SystemUse], required: &[&str]) -> Result<SystemLine> {
    let installation = llvm.installation.as_ref();
    let archives = installation.map(|one| Archives::new(llvm, one));
    let mut line = SystemLine::default();
    for one in uses {
        let Some(entry) = SystemEntry::parse(one.written, llvm.settings.platform) else {
            continue;
        };
        let names = entry.link_names();
        let Some(name) = names.first() else {
            line.add(&entry, llvm);
            continue;
        };
        let is_z3 = name == "z3";
        let found = match &archives {
            Some(archives) => archives.with_dependencies(&names),
            // A catalog knows nothing of the disk, but Z3 has an archive next to nowhere.
            None if is_z3 => Err(name.clone()),
            None => {
                line.libraries.push(SystemLibrary::Name(name.clone()));
                continue;
            }
        };
        let user = if is_z3 {
            USER_OF_Z3
        } else {
            one.library.name()
        };
        match found {
            Ok(found) => {
                line.libraries.extend(found.libraries);
                line.folders.extend(found.folders);
            }
            Err(lacking) if required.contains(&user) => {
                return Err(no_archive(&lacking, name, user));
            }
            Err(lacking) => {
                let part = if user == USER_OF_Z3 {
                    "the Z3 solver"
                } else {
                    user
                };
                line.skip(Skipped {
                    name: format!("-l{name}"),
                    reason: format!("there is no lib{lacking}.a, and only {part} needs it"),
                });
            }
        }
    }
    line.keep_last_copies();
    Ok(line)
}

fn no_archive(lacking: &str, wanted: &str, user: &str) -> Error {
    let mut problem = format!("a static executable needs lib{lacking}.a for {user}");
    if lacking != wanted {
        problem += &format!(", through lib{wanted}.a");
    }
    let install = if lacking == "z3" {
        "Debian's libz3-dev has only a shared library, so build Z3's archive".to_owned()
    } else {
        let debian = debian_package(lacking);
        let other = if lacking == "z" { "zlib" } else { lacking };
        format!("install it ({debian} on Debian and Ubuntu; elsewhere, a name like {other}-static)")
    };
    Error::new(ErrorKind::MissingLibrary, problem + ", and there is none").advise_below(format!(
        "{install}; LIBRARY_PATH lists further folders to search"
    ))
}

/// The archives of one machine.
struct Archives<'a> {
    system: SystemFolders<'a>,
    /// Those that a linker searches without being told.
    standard: Vec<PathBuf>,
    all: Vec<PathBuf>,
}

impl<'a> Archives<'a> {
    fn new(llvm: &'a Llvm, installation: &'a Installation) -> Self {
        let system = SystemFolders::new(installation, &llvm.settings);
        let standard = system.standard();
        let of_variable = &llvm.search_paths.libraries[..];
        let all = [of_variable, &standard, &system.nearby()].concat();
        Self {
            system,
            standard,
            all,
        }
    }

    /// The archive with one of `names`, and then those that it needs. The error is the name of one
    /// that is lacking.
    fn with_dependencies(&self, names: &[String]) -> Result<SystemLine, String> {
        let mut line = SystemLine::default();
        self.add_bottom_up(names, &mut HashSet::default(), &mut line)?;
        line.libraries.reverse();
        line.folders.reverse();
        Ok(line)
    }

    fn add_bottom_up(
        &self,
        names: &[String],
        seen: &mut HashSet<String>,
        line: &mut SystemLine,
    ) -> Result<(), String> {
        let name = &names[0];
        if !seen.insert(name.clone()) {
            return Ok(());
        }
        if OF_TOOLCHAIN.contains(&&**name) {
            line.libraries.push(SystemLibrary::Name(name.clone()));
            return Ok(());
        }
        let found = self.system.find_archive(names, &self.all);
        let found = found.ok_or_else(|| name.clone())?;
        let needed =
            private_libraries::of(&found.name, &found.folder, &self.system.installation.root);
        for other in needed.into_iter().rev() {
            self.add_bottom_up(&[other], seen, line)?;
        }
        // A cross compiler searches its own folders, which need not be this sysroot's.
        if !self.standard.contains(&found.folder) || self.system.installation.sysroot().is_some() {
            line.folders.push(found.folder.clone());
        }
        line.libraries.push(found.into_library());
        Ok(())
    }
}
