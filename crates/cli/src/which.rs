//! The flags that choose an LLVM.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use llvm_components_resolver::{ErrorKind, Llvm, RELEASES, Search};

use crate::output;

#[derive(Args, Default)]
#[command(next_help_heading = "Which LLVM")]
pub struct Which {
    /// A prefix, its CMake folder, its llvm-config, or a version requirement such as 19 or '>=17'
    #[arg(long, value_name = "LLVM")]
    pub llvm: Option<PathBuf>,
    /// Look inside another machine's file system, and nowhere else
    #[arg(long, value_name = "DIR")]
    pub sysroot: Option<PathBuf>,
    /// Answer from the embedded catalog of a release, 13 to 22
    #[arg(long, value_name = "N", conflicts_with_all = ["llvm", "sysroot", "catalog"])]
    pub release: Option<u64>,
    /// Answer from a file that the `catalog` command wrote
    #[arg(long, value_name = "FILE", conflicts_with_all = ["llvm", "sysroot"])]
    pub catalog: Option<PathBuf>,
}

impl Which {
    pub fn search(&self) -> Result<Search> {
        let mut search = Search::new(|name| std::env::var_os(name));
        if let Some(sysroot) = &self.sysroot {
            search = search.sysroot(sysroot);
        }
        let Some(choice) = &self.llvm else {
            return Ok(search);
        };
        let text = choice.to_string_lossy();
        let text = text.trim();
        Ok(match text.parse() {
            Ok(requirement) => search.require(requirement),
            Err(error) if text.starts_with(['<', '>', '=', '~', '^']) && !text.contains('/') => {
                return Err(error.into());
            }
            Err(_) => search.at(choice),
        })
    }

    pub fn open(&self) -> Result<Llvm> {
        Ok(match (self.release, &self.catalog) {
            (Some(release), _) => Llvm::release(release)?,
            (_, Some(file)) => Llvm::open_catalog(file)?,
            _ => self.search()?.find()?,
        })
    }

    /// For questions about names, which the newest catalog can answer on a machine without LLVM.
    pub fn open_or_newest_catalog(&self) -> Result<Llvm> {
        let search = self.search()?;
        if self.names_catalog() || search.is_explicit() {
            return self.open();
        }
        match search.find() {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                Ok(Llvm::release(*RELEASES.end())?)
            }
            found => Ok(found?),
        }
    }

    /// Says on stderr that an answer comes from a catalog, if it does.
    pub fn note_catalog(&self, llvm: &Llvm) {
        if llvm.is_catalog() {
            let cause = if self.names_catalog() {
                ""
            } else {
                "no LLVM was found, so "
            };
            let (version, triple) = (llvm.version(), &llvm.settings().host_triple);
            output::report(
                "note",
                format!("{cause}this answer comes from the catalog of LLVM {version} ({triple})"),
            );
        }
    }

    pub fn names_catalog(&self) -> bool {
        self.release.is_some() || self.catalog.is_some()
    }
}

/// Which LLVM an answer is about, for JSON.
pub fn describe(llvm: &Llvm) -> serde_json::Value {
    serde_json::json!({
        "version": llvm.version().to_string(),
        "source": if llvm.is_catalog() { "catalog" } else { "installation" },
        "prefix": llvm.installation().ok().map(|installation| installation.prefix().to_string_lossy()),
        "host_triple": llvm.settings().host_triple,
    })
}
