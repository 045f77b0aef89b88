//! The flags that choose an LLVM.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use llvm_components_resolver::{Error, ErrorKind, Llvm, RELEASES, Request, Search};
use serde::Serialize;

use crate::output;

/// The flags of [`Which`] that choose the LLVM itself. Each takes a value.
pub const FLAGS: [&str; 4] = ["--llvm", "--sysroot", "--release", "--catalog"];

pub fn is_flag(word: &str) -> bool {
    FLAGS.contains(&word) || word == "--package-prefix"
}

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
    /// A prefix with Clang, LLD, MLIR or another package that is not installed beside LLVM
    #[arg(long, value_name = "DIR", conflicts_with_all = ["release", "catalog"])]
    pub package_prefix: Vec<PathBuf>,
}

impl Which {
    pub fn search(&self) -> Result<Search> {
        let mut search = Search::new(|name| std::env::var_os(name)).ask_wrappers();
        if let Some(sysroot) = &self.sysroot {
            search = search.sysroot(sysroot);
        }
        for prefix in &self.package_prefix {
            search = search.package_prefix(prefix);
        }
        let Some(choice) = &self.llvm else {
            return Ok(search);
        };
        // What is no requirement is a place, unless it looks like a mistyped requirement.
        let text = choice.to_string_lossy();
        let has_operator = text.trim().starts_with(['<', '>', '=', '~', '^']);
        match text.parse() {
            Ok(requirement) => Ok(search.require(requirement)),
            Err(error) if has_operator && !text.contains('/') => Err(error.into()),
            Err(_) => Ok(search.at(choice)),
        }
    }

    pub fn open(&self) -> Result<Llvm> {
        if let Some(release) = self.release {
            return Ok(Llvm::release(release)?);
        }
        if let Some(file) = &self.catalog {
            return Ok(Llvm::open_catalog(file)?);
        }
        Ok(self.search()?.find()?)
    }

    /// For questions about names, which the newest catalog can answer on a machine without LLVM.
    pub fn open_or_newest_catalog(&self) -> Result<Llvm> {
        if self.names_catalog() {
            return self.open();
        }
        let search = self.search()?;
        match search.find() {
            Err(error) if error.kind() == ErrorKind::NotFound && !search.is_explicit() => {
                Ok(Llvm::release(*RELEASES.end())?)
            }
            found => Ok(found?),
        }
    }

    /// Says on stderr that an answer comes from a catalog, if it does.
    pub fn note_catalog(&self, llvm: &Llvm) {
        if !llvm.is_catalog() {
            return;
        }
        let version = llvm.version();
        let triple = &llvm.settings().host_triple;
        let note = format!("this answer comes from the catalog of LLVM {version} ({triple})");
        if self.names_catalog() {
            output::note(note);
        } else {
            output::note(format!("no LLVM was found, so {note}"));
        }
    }

    /// The LLVMs of other versions on the same machine. Each is read only when it is reached, and
    /// what is wrong with one is not the caller's concern.
    pub fn others(&self) -> Result<impl Iterator<Item = Llvm> + use<>> {
        let anywhere = Self {
            sysroot: self.sysroot.clone(),
            ..Self::default()
        };
        let search = anywhere.search()?;
        let own = self.open()?.version().clone();
        let mut others = search.candidates()?;
        others.retain(|other| other.version.as_ref() != Some(&own));
        let others = others.into_iter();
        Ok(others.filter_map(move |other| search.clone().at(other.location).find().ok()))
    }

    /// If a package is missing, this names an LLVM that has it.
    pub fn note_others_with(&self, error: &Error, request: &Request) {
        if error.kind() == ErrorKind::MissingPackage
            && let Ok(mut others) = self.others()
            && let Some(other) = others.find(|other| other.link(request).is_ok())
        {
            output::note(format!(
                "`--llvm {}` has these components",
                other.version().major()
            ));
        }
    }

    pub fn names_catalog(&self) -> bool {
        self.release.is_some() || self.catalog.is_some()
    }
}

/// Which LLVM an answer is about.
#[derive(Serialize)]
pub struct LlvmJson<'a> {
    version: String,
    source: Provenance,
    prefix: Option<&'a Path>,
    host_triple: &'a str,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Provenance {
    Catalog,
    Installation,
}

impl<'a> LlvmJson<'a> {
    pub fn new(llvm: &'a Llvm) -> Self {
        let installation = llvm.installation().ok();
        Self {
            version: llvm.version().to_string(),
            source: match installation {
                Some(_) => Provenance::Installation,
                None => Provenance::Catalog,
            },
            prefix: installation.map(|installation| installation.prefix()),
            host_triple: &llvm.settings().host_triple,
        }
    }
}
