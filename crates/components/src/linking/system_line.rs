//! The system libraries of a link line, as they link on this machine and not only on the one that
//! built LLVM.

use std::path::PathBuf;

use super::system::SystemEntry;
use super::system_folders::SystemFolders;
use crate::names::distinct;
use crate::{Installation, Llvm, Result, SystemLibrary};

#[derive(Default)]
pub(super) struct SystemLine {
    pub libraries: Vec<SystemLibrary>,
    /// The folders that the linker must be told of to find them.
    folders: Vec<PathBuf>,
}

pub(crate) fn search_dirs(llvm: &Llvm) -> Result<Vec<PathBuf>> {
    llvm.installation()?;
    Ok(SystemLine::of_llvm_config(llvm).search_dirs(llvm))
}

impl SystemLine {
    /// `entries` are as CMake writes them, in link order.
    pub fn new<'a>(llvm: &Llvm, entries: impl Iterator<Item = &'a str>) -> Self {
        let mut line = Self::default();
        for written in entries {
            let Some(entry) = SystemEntry::parse(written, llvm.settings.platform) else {
                continue;
            };
            let on_disk = match &llvm.installation {
                Some(installation) => line.locate(&entry, llvm, installation),
                None => None,
            };
            line.libraries.extend(on_disk.or_else(|| entry.by_name()));
        }
        // The last copy stays, so that a static library still follows all that use it.
        line.libraries = distinct(line.libraries.into_iter().rev());
        line.libraries.reverse();
        line
    }

    /// What `llvm-config` prints for any static link. It has the system libraries of
    /// two components compiled in, and its callers expect nothing but libraries. So the flags for
    /// delayed loading on Windows are left out, with their library `delayimp`.
    pub fn of_llvm_config(llvm: &Llvm) -> Self {
        let components = &llvm.components;
        let mut entries = Vec::new();
        for name in ["support", "windowsmanifest"] {
            let Some(id) = components.library(name) else {
                continue;
            };
            for entry in &components.graph[id].system {
                // Up to LLVM 13 the files have a path where `llvm-config` has the name.
                if entry.ends_with("/libtinfo.so") {
                    entries.push("Terminfo::terminfo");
                } else if entry != "delayimp" {
                    entries.push(entry);
                }
            }
        }
        let mut line = Self::new(llvm, entries.into_iter());
        line.libraries
            .retain(|library| !matches!(library, SystemLibrary::Flag(_)));
        line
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
            SystemEntry::Package(names) => names.clone(),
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
