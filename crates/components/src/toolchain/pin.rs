//! `llvm-toolchain.toml`, which says which toolchain a project uses.

use std::path::{Path, PathBuf};

use super::description::Description;
use super::home::{Home, Toolchain};
use crate::{Error, ErrorKind, Result};

/// The name of a pin's file.
pub const PIN_FILE: &str = "llvm-toolchain.toml";

/// A project's choice of a toolchain. It holds for its folder, and for all below that.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Pin {
    /// Its file.
    pub file: PathBuf,
    /// What that says.
    pub description: Description,
}

impl Pin {
    /// Where a pin for an absolute folder may be, the nearest place first.
    pub fn places_for(folder: &Path) -> impl Iterator<Item = PathBuf> {
        folder.ancestors().map(|above| above.join(PIN_FILE))
    }

    /// The file of the one that holds for an absolute folder.
    pub fn file_for(folder: &Path) -> Option<PathBuf> {
        Self::places_for(folder).find(|file| file.exists())
    }

    /// Reads one.
    pub fn read(file: PathBuf) -> Result<Self> {
        let description = Description::read(&file)?;
        Ok(Self { file, description })
    }

    /// The folder of its toolchain. It is an error if that is not installed.
    pub fn toolchain_in(&self, home: &Home) -> Result<PathBuf> {
        home.find(&self.description).ok_or_else(|| {
            let (file, version) = (self.file.display(), self.description.arguments());
            let problem =
                format!("{file} pins a toolchain of LLVM {version} that is not installed");
            let error = Error::new(ErrorKind::ToolchainMissing, problem).about(&self.file);
            error.advise_below("run `llvm-components toolchain install`")
        })
    }

    /// The text of a pin of `toolchain`. The other platforms of an `old` pin stay, if that has the
    /// same version and extras.
    pub fn text_for(toolchain: &Toolchain, old: Option<&Self>) -> String {
        let mut new = toolchain.description.clone();
        if let Some(Self {
            description: old, ..
        }) = old
            && (&old.version, &old.with) == (&new.version, &new.with)
        {
            for (platform, packages) in &old.packages {
                new.packages
                    .entry(platform.clone())
                    .or_insert_with(|| packages.clone());
            }
        }
        format!(
            "# `llvm-components toolchain pin` writes this file anew, with conda-forge's packages.\n\
             # `llvm-components toolchain install` installs them.\n{new}"
        )
    }
}

impl Home {
    /// Pins an installed toolchain of a version in `folder`, and returns that and the file.
    ///
    /// If the pin there has that version already, its exact version and its extras stay. So pinning
    /// on another platform adds that one.
    #[cfg(feature = "llvm-config")]
    pub fn pin(&self, folder: &Path, mut wanted: Description) -> Result<(Toolchain, PathBuf)> {
        use llvm_components_support::{FileKind, write_file};

        let file = folder.join(PIN_FILE);
        let mut old = None;
        if file.exists() {
            old = Some(Pin::read(file.clone())?);
        }
        if let Some(Pin {
            description: old, ..
        }) = &old
            && old
                .version
                .as_version()
                .is_some_and(|version| wanted.version.matches(&version))
            && wanted.with.iter().all(|extra| old.with.contains(extra))
        {
            wanted = old.clone();
        }
        let Some(toolchain) = self.find_exact(&wanted).and_then(Toolchain::at) else {
            let problem = format!(
                "no toolchain of exactly LLVM {} is installed",
                wanted.arguments()
            );
            let command = match wanted.own_packages() {
                Some(_) => "`llvm-components toolchain install`".to_owned(),
                None => super::advice::install_command(wanted.arguments()),
            };
            return Err(Error::new(ErrorKind::ToolchainMissing, problem)
                .advise_below(format!("run {command} first")));
        };
        let text = Pin::text_for(&toolchain, old.as_ref());
        write_file(&file, text, FileKind::Text)
            .map_err(|cause| Error::new(ErrorKind::Io, &cause).caused_by(cause))?;
        Ok((toolchain, file))
    }
}
