//! One library at one point of its matrix, and where its files go.

use foldhash::HashMap;
use llvm_components_devices::Variant;
use llvm_components_pipeline::Word;
use llvm_components_sources::normalize;

use super::{LibraryInfo, Lints, Planned, Product, Scope, SourceTree, StepFile};
use crate::Result;
use crate::error::Place;
use crate::format::Library;

/// The folder of the intermediate files, in the output folder.
pub(crate) const INTERMEDIATE: &str = "obj";

/// No finished file may have one of these as the first part of its path.
const TAKEN_NAMES: [&str; 6] = [
    "",
    ".",
    "..",
    INTERMEDIATE,
    llvm_components_pipeline::STATE_FOLDER,
    "compile_commands.json",
];

/// A plan for [names](Purpose::Names) sends one made-up source of this name through the steps. A
/// finished file that has it in its name depends on the real sources, and is left out.
pub(crate) const ANY_SOURCE: &str = "*";

/// What a plan is made for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Build,
    /// To build, and to run the `check` steps.
    Check,
    /// To build, and then to ask which source supplied each symbol.
    Symbols,
    /// Only to list the sources.
    Sources,
    /// Only to name the finished files. The tree is not read.
    Names,
}

impl Purpose {
    pub(crate) fn is_to_run(self) -> bool {
        matches!(self, Self::Build | Self::Check | Self::Symbols)
    }

    pub(crate) fn keeps_objects(self) -> bool {
        matches!(self, Self::Check | Self::Symbols)
    }
}

pub(crate) struct LibraryBuild<'a> {
    pub library: &'a Library,
    pub variant: Option<&'a Variant>,
    /// The values of its point, joined by dashes. It is empty for a library that is built once.
    pub key: &'a str,
    pub scope: &'a Scope<'a>,
    /// The files of the libraries that it mentions, by their paths.
    pub made_by_others: &'a HashMap<Word, StepFile>,
    pub purpose: Purpose,
    /// What is known of this build so far.
    pub info: LibraryInfo,
    // All builds share these three.
    pub planned: &'a mut Planned,
    pub tree: &'a mut SourceTree,
    pub lints: &'a mut Lints,
}

impl LibraryBuild<'_> {
    /// The path of a file in this build's own folder. No name can lead out of there.
    pub fn intermediate(&self, name: &str) -> Word {
        let mut parts = vec![INTERMEDIATE, &self.library.name];
        for part in self.key.split('/').chain(name.split('/')) {
            match part {
                "" | "." => {}
                ".." => parts.push("__"),
                _ => parts.push(part),
            }
        }
        parts.join("/").into()
    }

    /// Lists a finished file, and returns its path as commands spell it.
    /// `place` is where its name is written.
    pub fn add_product(
        &mut self,
        name: &str,
        place: &Place,
        alias_of: Option<Word>,
    ) -> Result<Word> {
        let path = Word::from(normalize(name));
        if TAKEN_NAMES.contains(&path.split('/').next().unwrap_or_default()) {
            let problem =
                format!("`{name}` is not a free name inside the output folder; choose another");
            return Err(place.error(problem));
        }
        let is_name_unknown = self.purpose == Purpose::Names && path.contains(ANY_SOURCE);
        if !is_name_unknown {
            let install = self.install_folder_of(&path)?;
            self.planned.products.push(Product {
                path: path.clone(),
                variant: self.variant.cloned(),
                alias_of: alias_of.map(|target| normalize(&target).into()),
                install,
            });
            self.info.products.push(path.clone());
        }
        Ok(as_operand(&path))
    }

    fn install_folder_of(&self, path: &str) -> Result<Option<Word>> {
        let keys = &self.library.keys;
        let install = keys.word("install", self.scope)?;
        let (Some(install), Some(from)) = (&install, keys.get("install-from")) else {
            return Ok(install);
        };
        let top = normalize(&from.one(self.scope)?);
        let below = match &*top {
            "" | "." => Some(path),
            _ => path.strip_prefix(&format!("{top}/")),
        };
        let Some(below) = below else {
            let problem = format!(
                "the finished file {path} is not below {top}; correct `install-from` or `output`"
            );
            return Err(from.place.error(problem));
        };
        Ok(Some(match below.rsplit_once('/') {
            Some((folder, _)) => format!("{}/{folder}", install.trim_end_matches('/')).into(),
            None => install.clone(),
        }))
    }
}

/// A path in the output folder, spelt so that no program takes it for a flag or a response file.
pub(crate) fn as_operand(path: &Word) -> Word {
    if path.starts_with(['-', '@']) {
        return format!("./{path}").into();
    }
    path.clone()
}
