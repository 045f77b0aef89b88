//! The system libraries of a link line, as they link on this machine and not only on the one that
//! built LLVM.

use std::path::PathBuf;

use foldhash::HashSet;

use super::entry::{OF_TOOLCHAIN, SystemEntry};
use super::private_libraries;
use crate::distinct::distinct;
use crate::model::system_folders::{SystemFile, SystemFolders};
use crate::{Installation, Library, Llvm, Platform, Result, Skipped, SystemLibrary};

#[derive(Default)]
pub(crate) struct SystemLine {
    pub libraries: Vec<SystemLibrary>,
    /// The folders that the linker must be told of to find them.
    pub folders: Vec<PathBuf>,
    pub skipped: Vec<Skipped>,
}

/// One entry of a library's link list.
pub(crate) struct SystemUse<'a> {
    pub written: &'a str,
    pub library: &'a Library,
}

/// What a line has for one entry of a link list.
pub(crate) fn as_on_line(llvm: &Llvm, written: &str) -> Option<SystemLibrary> {
    let line = SystemLine::new(llvm, &[written]);
    line.libraries.into_iter().next()
}

impl SystemLine {
    /// `entries` are as CMake writes them, in link order.
    pub fn new(llvm: &Llvm, entries: &[&str]) -> Self {
        let mut line = Self::default();
        for written in entries {
            if let Some(entry) = SystemEntry::parse(written, llvm.settings.platform) {
                line.add(&entry, llvm);
            }
        }
        line.keep_last_copies();
        line
    }

    /// As [`Self::new`]. But where a package's library is on the line only through a group such as
    /// `all-clang`, a system library of it that is not installed is left out.
    pub fn of_uses(llvm: &Llvm, uses: &[SystemUse], required: &[&str]) -> Self {
        let mut entries = Vec::new();
        let mut skipped = Vec::new();
        for one in uses {
            let user = one.library.name();
            if one.library.package.is_some()
                && !required.contains(&user)
                && let Some(name) = name_if_absent(llvm, one.written)
            {
                skipped.push(Skipped {
                    name: format!("-l{name}"),
                    reason: format!("it is not installed, though {user} needs it"),
                });
            } else {
                entries.push(one.written);
            }
        }
        let mut line = Self::new(llvm, &entries);
        for one in skipped {
            line.skip(one);
        }
        line
    }

    pub fn add(&mut self, entry: &SystemEntry, llvm: &Llvm) {
        if self.add_archive(entry, llvm).is_some() {
            return;
        }
        let on_disk = match &llvm.installation {
            Some(installation) => self.locate(entry, llvm, installation),
            None => None,
        };
        self.libraries.extend(on_disk.or_else(|| entry.by_name()));
    }

    /// Adds the archive of a static variant by its path, if a linker would otherwise take a shared
    /// library of that name. What the archive needs follows it.
    fn add_archive(&mut self, entry: &SystemEntry, llvm: &Llvm) -> Option<()> {
        let SystemEntry::StaticPackage(names) = entry else {
            return None;
        };
        let installation = llvm.installation.as_ref()?;
        let system = SystemFolders::new(installation, &llvm.settings);
        let folders = [system.standard(), system.nearby()].concat();
        let archive = system.find_archive(names, &folders)?;
        let needed = private_libraries::of(&archive.name, &archive.folder, &installation.root);
        if system.find(names, &folders)?.file == archive.file {
            let library = self.locate(entry, llvm, installation)?;
            self.libraries.push(library);
        } else {
            self.libraries.push(SystemLibrary::File(archive.file));
        }
        self.libraries
            .extend(needed.into_iter().map(SystemLibrary::Name));
        Some(())
    }

    pub fn skip(&mut self, skipped: Skipped) {
        if self.skipped.iter().all(|other| other.name != skipped.name) {
            self.skipped.push(skipped);
        }
    }

    /// With its last copy, a static library still follows all that use it.
    pub fn keep_last_copies(&mut self) {
        let mut seen = HashSet::default();
        self.libraries.reverse();
        self.libraries
            .retain(|library| is_switch(library) || seen.insert(library.clone()));
        self.libraries.reverse();
    }

    /// What `llvm-config` prints for any static link. It has the system libraries of
    /// two components compiled in, and its callers expect nothing but libraries. So the flags for
    /// delayed loading on Windows are left out, with their library `delayimp`.
    pub fn of_llvm_config(llvm: &Llvm) -> Result<Self> {
        let components = &llvm.components;
        let mut entries = Vec::new();
        for name in ["support", "windowsmanifest"] {
            let Some(id) = components.library(name) else {
                continue;
            };
            components.graph.check_known(&[id])?;
            for entry in &components.graph[id].system {
                // Up to LLVM 13 the files have a path where `llvm-config` has the name.
                if entry.ends_with("/libtinfo.so") {
                    entries.push("Terminfo::terminfo");
                } else if entry != "delayimp" {
                    entries.push(entry);
                }
            }
        }
        let mut line = Self::new(llvm, &entries);
        line.libraries
            .retain(|library| !matches!(library, SystemLibrary::Flag(_)));
        Ok(line)
    }

    /// LLVM's library folder, and then those of this line.
    pub fn search_dirs(&self, llvm: &Llvm) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        if let Some(installation) = &llvm.installation {
            folders.push(installation.lib_dir().to_owned());
        }
        folders.extend(self.folders.iter().cloned());
        distinct(folders)
    }

    /// Looks for an entry's library on disk, and notes any folder that the linker needs for it.
    fn locate(
        &mut self,
        entry: &SystemEntry,
        llvm: &Llvm,
        installation: &Installation,
    ) -> Option<SystemLibrary> {
        let is_in_sysroot = installation.sysroot().is_some();
        let names = match entry {
            SystemEntry::Package(names) | SystemEntry::StaticPackage(names) => names.clone(),
            SystemEntry::Folder(folder) => {
                self.folders.extend(installation.root.reach(folder));
                return None;
            }
            SystemEntry::Recorded(path) => match installation.root.reach(path) {
                Some(file) => return Some(SystemLibrary::File(file)),
                None => vec![entry.link_name()?],
            },
            // Debian's development links, such as `libm.so`, can be absolute.
            SystemEntry::Plain(SystemLibrary::Name(name)) if is_in_sysroot => vec![name.clone()],
            SystemEntry::Plain(_) => return None,
        };
        let folders = SystemFolders::new(installation, &llvm.settings);
        if let Some(found) = folders.find(&names, &folders.standard()) {
            // A cross compiler searches its own folders, which need not be this sysroot's.
            if is_in_sysroot {
                self.folders.push(found.folder.clone());
            }
            return Some(found.into_library());
        }
        let found = folders.find(&names, &folders.nearby())?;
        self.folders.push(found.folder.clone());
        Some(found.into_library())
    }
}

/// Whether it is a flag that changes how the libraries after it are linked.
fn is_switch(library: &SystemLibrary) -> bool {
    const ENDS: [&str; 6] = [
        "-Bstatic",
        "-Bdynamic",
        "as-needed",
        "whole-archive",
        "-group",
        "-state",
    ];
    matches!(library, SystemLibrary::Flag(flag) if ENDS.iter().any(|end| flag.ends_with(end)))
}

/// Only on Unix can that be told. Elsewhere system libraries lie in an SDK.
fn name_if_absent(llvm: &Llvm, written: &str) -> Option<String> {
    let installation = llvm.installation.as_ref()?;
    let entry = SystemEntry::parse(written, llvm.settings.platform)?;
    let names = entry.link_names();
    let name = names.first()?;
    if llvm.settings.platform != Platform::Unix || OF_TOOLCHAIN.contains(&&**name) {
        return None;
    }
    if let SystemEntry::Recorded(path) = entry
        && installation.root.reach(path).is_some()
    {
        return None;
    }
    let system = SystemFolders::new(installation, &llvm.settings);
    let folders = [
        system.standard(),
        llvm.search_paths.libraries.clone(),
        system.nearby(),
    ];
    match system.find(&names, &folders.concat()) {
        Some(_) => None,
        None => Some(name.clone()),
    }
}

impl SystemFile {
    /// Its name if the linker would find this file by that, and otherwise its path.
    pub fn into_library(self) -> SystemLibrary {
        let extension = self.file.extension().unwrap_or_default().to_string_lossy();
        let is_versioned = extension.starts_with(|first: char| first.is_ascii_digit());
        if self.file.parent() == Some(&self.folder) && !is_versioned {
            SystemLibrary::Name(self.name)
        } else {
            SystemLibrary::File(self.file)
        }
    }
}
