//! What the flags that choose an LLVM mean.

use std::path::PathBuf;

use crate::toolchain::how_to_get;
use crate::{ErrorKind, Llvm, RELEASES, Result, Search};

/// The values of `--llvm`, `--sysroot`, `--release`, `--catalog` and `--package-prefix`. A release
/// comes before a catalog, and both come before an installation.
#[derive(Clone, Debug, Default)]
pub struct LlvmChoice {
    /// The search that the other fields narrow. It has the environment.
    pub base: Search,
    /// A [version or a location](Search::version_or_location).
    pub llvm: Option<PathBuf>,
    /// A [sysroot](Search::sysroot).
    pub sysroot: Option<PathBuf>,
    /// A [release](Llvm::release) whose embedded catalog answers.
    pub release: Option<u64>,
    /// A [catalog](Llvm::open_catalog) that answers.
    pub catalog: Option<PathBuf>,
    /// Further [prefixes of packages](Search::package_prefix).
    pub package_prefixes: Vec<PathBuf>,
}

impl LlvmChoice {
    /// Whether a catalog is chosen, and not an installation.
    pub fn names_catalog(&self) -> bool {
        self.release.is_some() || self.catalog.is_some()
    }

    /// The search for the chosen installation.
    pub fn search(&self) -> Result<Search> {
        let mut search = self.search_of_machine();
        for prefix in &self.package_prefixes {
            search = search.package_prefix(prefix);
        }
        match &self.llvm {
            Some(choice) => search.version_or_location(choice),
            None => Ok(search),
        }
    }

    fn search_of_machine(&self) -> Search {
        match &self.sysroot {
            Some(sysroot) => self.base.clone().sysroot(sysroot),
            None => self.base.clone(),
        }
    }

    /// Reads the chosen LLVM.
    pub fn open(&self) -> Result<Llvm> {
        match (self.release, &self.catalog) {
            (Some(release), _) => Llvm::release(release),
            (None, Some(file)) => Llvm::open_catalog(file),
            (None, None) => self.search()?.find(),
        }
    }

    /// For questions about names, which the newest catalog can answer on a machine without LLVM.
    pub fn open_or_newest_catalog(&self) -> Result<Llvm> {
        if self.names_catalog() {
            return self.open();
        }
        let search = self.search()?;
        match search.find() {
            Err(error) if error.kind() == ErrorKind::NotFound && !search.is_explicit() => {
                Llvm::release(*RELEASES.end())
            }
            found => found,
        }
    }

    /// The note that tells a user that `llvm` is a catalog, if it is.
    pub fn catalog_note(&self, llvm: &Llvm) -> Option<String> {
        if !llvm.is_catalog() {
            return None;
        }
        let version = llvm.version();
        let triple = &llvm.settings.host_triple;
        let note = format!("this answer comes from the catalog of LLVM {version} ({triple})");
        if self.names_catalog() {
            return Some(note);
        }
        Some(format!(
            "no LLVM was found, so {note}\nto get one, {}",
            how_to_get(None)
        ))
    }

    /// The LLVMs on the same machine whose version is not that of `chosen`. Each is read only when
    /// it is reached, and one that cannot be read is left out.
    pub fn others(&self, chosen: &Llvm) -> Result<impl Iterator<Item = Llvm> + use<>> {
        let search = self.search_of_machine();
        let mut others = search.candidates()?;
        others.retain(|other| other.version.as_ref() != Some(chosen.version()));
        let others = others.into_iter();
        Ok(others.filter_map(move |other| search.clone().at(other.location).find().ok()))
    }
}
