//! The headers that LLVM's build generates, such as `llvm-config.h` and `Targets.def`.

use std::path::{Path, PathBuf};

use crate::fs::root::Root;
use crate::fs::text;
use crate::{Error, Result, Version};

pub(crate) struct Header {
    path: PathBuf,
    text: String,
}

impl Header {
    pub fn find(path: &Path, root: &Root) -> Result<Self> {
        // One that is missing is read all the same, for the error.
        let path = root.reach(path).unwrap_or_else(|| root.reroot(path));
        Ok(Self {
            text: text::read(&path)?,
            path,
        })
    }

    /// Reads `llvm-config.h`. Fedora's only includes the real one, of which there is one for each
    /// word size.
    pub fn find_config(path: &Path, root: &Root) -> Result<Self> {
        let header = Self::find(path, root)?;
        for name in ["llvm-config-64.h", "llvm-config-32.h"] {
            let included = path.with_file_name(name);
            if header.text.contains(name) && root.reach(&included).is_some() {
                return Self::find(&included, root);
            }
        }
        Ok(header)
    }

    /// One of the headers below `include/llvm`.
    #[cfg(all(feature = "catalog", feature = "symbols"))]
    pub fn of(installation: &crate::Installation, name: &str) -> Result<Self> {
        let path = installation.include_dirs()[0].join("llvm").join(name);
        Self::find(&path, &installation.root)
    }

    /// What a macro is defined as, without quotes.
    pub fn value(&self, name: &str) -> Option<&str> {
        for line in self.text.lines() {
            let mut words = line.split_whitespace();
            if words.next() == Some("#define") && words.next() == Some(name) {
                return Some(words.next().unwrap_or_default().trim_matches('"'));
            }
        }
        None
    }

    pub fn required(&self, name: &str) -> Result<&str> {
        self.value(name).ok_or_else(|| {
            let last_line = self.text.lines().count().max(1) as u32;
            Error::malformed(format!("the file ends without defining {name}"))
                .at(&self.path, last_line)
                .advise("install this LLVM's headers again")
        })
    }

    /// The version in `llvm-config.h`.
    pub fn version(&self) -> Result<Version> {
        let written = match self.value("LLVM_VERSION_STRING") {
            Some(whole) => whole.to_owned(),
            None => format!(
                "{}.{}.{}",
                self.required("LLVM_VERSION_MAJOR")?,
                self.required("LLVM_VERSION_MINOR")?,
                self.required("LLVM_VERSION_PATCH")?
            ),
        };
        written.parse().map_err(|error: Error| {
            let mut lines = self.text.lines();
            let index = lines.position(|line| line.contains("LLVM_VERSION_"));
            let error = error.at(&self.path, index.unwrap_or(0) as u32 + 1);
            error.advise("install this LLVM's headers again")
        })
    }

    /// The argument of each line that calls a macro, as `LLVM_TARGET(X86)` does.
    #[cfg(all(feature = "catalog", feature = "symbols"))]
    pub fn arguments_of(&self, name: &str) -> Vec<String> {
        let mut arguments = Vec::new();
        for line in self.text.lines() {
            if let Some(call) = line.trim().strip_prefix(name)
                && let Some(rest) = call.strip_prefix('(')
                && let Some(argument) = rest.strip_suffix(')')
            {
                arguments.push(argument.trim().to_owned());
            }
        }
        arguments
    }
}
