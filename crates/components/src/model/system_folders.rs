//! The folders in which system libraries lie.

use std::path::{Path, PathBuf};

use crate::platform::architecture;
use crate::{Installation, Linkage, Platform, Settings};

/// The folders around one installation.
pub(crate) struct SystemFolders<'a> {
    pub installation: &'a Installation,
    settings: &'a Settings,
}

/// A system library's file.
pub(crate) struct SystemFile {
    pub name: String,
    pub folder: PathBuf,
    /// This is outside `folder` if the link in there is absolute, and so works only from inside
    /// the sysroot.
    pub file: PathBuf,
}

impl<'a> SystemFolders<'a> {
    pub fn new(installation: &'a Installation, settings: &'a Settings) -> Self {
        Self {
            installation,
            settings,
        }
    }

    /// LLVM's own library folder, and those that a linker searches without being told.
    pub fn standard(&self) -> Vec<PathBuf> {
        let own = vec![self.installation.lib_dir().to_owned()];
        [own, self.of_system()].concat()
    }

    pub fn of_system(&self) -> Vec<PathBuf> {
        // The BSDs' linkers do not look in `/usr/local`.
        if self.settings.host_triple.contains("bsd") {
            return self.of_loader();
        }
        self.under(&["/usr", "/", "/usr/local"])
    }

    /// Those that every loader searches. Some search `/usr/local` too, but only after `ldconfig`.
    pub fn of_loader(&self) -> Vec<PathBuf> {
        self.under(&["/usr", "/"])
    }

    fn under(&self, tops: &[&str]) -> Vec<PathBuf> {
        let multiarch = multiarch_folder(&self.settings.host_triple);
        let subfolders: &[&str] = match self.settings.platform {
            Platform::Unix => &[&multiarch, "lib64", "lib"],
            Platform::Apple => &["lib"],
            Platform::MinGw | Platform::Msvc => &[],
        };
        let mut folders = Vec::new();
        for top in tops {
            for subfolder in subfolders {
                let folder = Path::new(top).join(subfolder);
                folders.push(self.installation.root.reroot(&folder));
            }
        }
        folders
    }

    /// Homebrew, MacPorts and the BSDs keep packages in a `lib` above LLVM's prefix, which the
    /// linker does not know of.
    pub fn nearby(&self) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        for above in self.installation.prefix().ancestors() {
            if let Some(sysroot) = self.installation.sysroot()
                && !above.starts_with(sysroot)
            {
                break;
            }
            folders.push(above.join("lib"));
            folders.push(above.join("lib64"));
        }
        folders
    }

    /// The library with the first of `names` that any of `folders` has.
    pub fn find(&self, names: &[String], folders: &[PathBuf]) -> Option<SystemFile> {
        let platform = self.settings.platform;
        self.find_as(names, folders, |name| {
            let mut file_names = vec![
                platform.file_name(name, Linkage::Shared),
                platform.file_name(name, Linkage::Static),
            ];
            if platform == Platform::Apple {
                file_names.push(format!("lib{name}.tbd"));
            }
            file_names
        })
    }

    /// The same, among archives alone.
    pub fn find_archive(&self, names: &[String], folders: &[PathBuf]) -> Option<SystemFile> {
        let platform = self.settings.platform;
        self.find_as(names, folders, |name| {
            vec![platform.file_name(name, Linkage::Static)]
        })
    }

    fn find_as(
        &self,
        names: &[String],
        folders: &[PathBuf],
        file_names_of: impl Fn(&str) -> Vec<String>,
    ) -> Option<SystemFile> {
        for name in names {
            let file_names = file_names_of(name);
            for folder in folders {
                for file_name in &file_names {
                    if let Some(file) = self.installation.root.reach(&folder.join(file_name)) {
                        return Some(SystemFile {
                            name: name.clone(),
                            folder: folder.clone(),
                            file,
                        });
                    }
                }
            }
        }
        None
    }
}

/// Debian's folder for one machine, such as `lib/x86_64-linux-gnu`.
fn multiarch_folder(triple: &str) -> String {
    let environment = match triple.rsplit('-').next() {
        None | Some("linux") => "gnu",
        Some(last) => last,
    };
    format!("lib/{}-linux-{environment}", architecture(triple))
}
