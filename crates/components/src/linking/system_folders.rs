//! Finds system libraries on disk, so that a line links on this machine and not only where LLVM was built.

use std::path::{Path, PathBuf};

use crate::components::distinct;
use crate::platform::architecture;
use crate::system::Entry;
use crate::{Installation, Linkage, Llvm, Platform, SystemLibrary};

/// The system libraries of a link line, and the folders that the linker must be told of to find them.
#[derive(Default)]
pub(crate) struct SystemLine {
    pub libraries: Vec<SystemLibrary>,
    pub folders: Vec<PathBuf>,
}

/// A system library's file.
pub(crate) struct Found {
    pub name: String,
    pub folder: PathBuf,
    /// Elsewhere than in `folder` if a link there is absolute, and so makes sense only inside the sysroot.
    pub file: PathBuf,
}

impl Llvm {
    pub(crate) fn system_line<'a>(&self, entries: impl Iterator<Item = &'a String>) -> SystemLine {
        let mut line = SystemLine::default();
        for entry in entries.filter_map(|entry| Entry::parse(entry, self.settings.platform)) {
            let located = self
                .installation
                .as_ref()
                .and_then(|installation| self.locate(&entry, installation, &mut line.folders));
            line.libraries.extend(located.or_else(|| entry.by_name()));
        }
        // The last copy stays, so that a static library still follows all that use it.
        line.libraries = distinct(line.libraries.into_iter().rev());
        line.libraries.reverse();
        line
    }

    fn locate(
        &self,
        entry: &Entry,
        installation: &Installation,
        folders: &mut Vec<PathBuf>,
    ) -> Option<SystemLibrary> {
        let names = match entry {
            Entry::Package(names) => names.clone(),
            Entry::Folder(folder) => {
                folders.extend(installation.root.reach(folder));
                return None;
            }
            Entry::Recorded(path) => match (installation.root.reach(path), entry.by_name()?) {
                (Some(file), _) => return Some(SystemLibrary::File(file)),
                (None, SystemLibrary::Name(name)) => vec![name],
                (None, _) => return None,
            },
            // Debian's development links, such as `libm.so`, can be absolute.
            Entry::Plain(SystemLibrary::Name(name)) if installation.sysroot().is_some() => {
                vec![name.clone()]
            }
            Entry::Plain(_) => return None,
        };
        let Some(found) = self.find_in(&names, &self.linker_folders(installation), installation)
        else {
            let found = self.find_in(&names, &self.nearby_folders(installation), installation)?;
            folders.push(found.folder.clone());
            return Some(found.into());
        };
        // A cross compiler searches its own folders, which need not be this sysroot's.
        folders.extend(installation.sysroot().map(|_| found.folder.clone()));
        Some(found.into())
    }

    /// Homebrew, MacPorts and the BSDs keep packages in a `lib` above LLVM's prefix, unknown to the linker.
    pub(crate) fn nearby_folders(&self, installation: &Installation) -> Vec<PathBuf> {
        let is_inside = |up: &&Path| installation.sysroot().is_none_or(|top| up.starts_with(top));
        installation
            .prefix()
            .ancestors()
            .take_while(is_inside)
            .flat_map(|up| [up.join("lib"), up.join("lib64")])
            .collect()
    }

    /// LLVM's own library folder, and those that a linker for its platform searches without being told.
    pub(crate) fn linker_folders(&self, installation: &Installation) -> Vec<PathBuf> {
        let triple = &self.settings.host_triple;
        let environment = triple
            .rsplit('-')
            .next()
            .filter(|last| *last != "linux")
            .unwrap_or("gnu");
        let multiarch = format!("lib/{}-linux-{environment}", architecture(triple));
        let under: &[&str] = match self.settings.platform {
            Platform::Unix => &[&multiarch, "lib64", "lib"],
            Platform::Apple => &["lib"],
            Platform::MinGw | Platform::Msvc => &[],
        };
        let tops: &[&str] = if triple.contains("bsd") {
            &["/usr", "/"]
        } else {
            &["/usr", "/", "/usr/local"]
        };
        let standard = tops
            .iter()
            .flat_map(|top| under.iter().map(move |folder| Path::new(top).join(folder)));
        [installation.lib_dir().to_owned()]
            .into_iter()
            .chain(standard.map(|folder| installation.root.reroot(&folder)))
            .collect()
    }

    pub(crate) fn find_in(
        &self,
        names: &[String],
        folders: &[PathBuf],
        installation: &Installation,
    ) -> Option<Found> {
        let platform = self.settings.platform;
        names.iter().find_map(|name| {
            let mut files = [Linkage::Shared, Linkage::Static]
                .map(|linkage| platform.file_name(name, linkage))
                .to_vec();
            files.extend((platform == Platform::Apple).then(|| format!("lib{name}.tbd")));
            folders.iter().find_map(|folder| {
                let file = files
                    .iter()
                    .find_map(|file| installation.root.reach(&folder.join(file)))?;
                Some(Found {
                    name: name.clone(),
                    folder: folder.clone(),
                    file,
                })
            })
        })
    }
}

impl From<Found> for SystemLibrary {
    fn from(Found { name, folder, file }: Found) -> Self {
        let is_versioned = file.extension().is_some_and(|last| {
            last.to_string_lossy()
                .starts_with(|first: char| first.is_ascii_digit())
        });
        if file.parent() == Some(&folder) && !is_versioned {
            Self::Name(name)
        } else {
            Self::File(file)
        }
    }
}
