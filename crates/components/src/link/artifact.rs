//! What is being linked, and the flags that each kind takes on each platform.

use std::fmt::{self, Display};
use std::str::FromStr;

use crate::{Error, LibraryFile, Platform, Result};

/// The kind of file that a link makes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Artifact {
    /// A program.
    #[default]
    Executable,
    /// A program that compiles code at run time, and lets that code call its own functions.
    Jit,
    /// A program that loads no shared library at all.
    StaticExecutable,
    /// A shared library that has LLVM inside and shows none of its symbols.
    Library,
    /// A shared library that a program such as `opt` loads. It uses that program's LLVM.
    Plugin,
}

impl Artifact {
    /// Every kind.
    pub const ALL: [Self; 5] = [
        Self::Executable,
        Self::Jit,
        Self::StaticExecutable,
        Self::Library,
        Self::Plugin,
    ];

    /// Its name on a command line, such as `static-executable`.
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Executable => "executable",
            Self::Jit => "jit",
            Self::StaticExecutable => "static-executable",
            Self::Library => "library",
            Self::Plugin => "plugin",
        }
    }

    /// The linker's options for a line with these libraries.
    pub(super) fn options(self, platform: Platform, libraries: &[LibraryFile]) -> Vec<String> {
        let mut options = Vec::new();
        match (self, platform) {
            // Apple's and Microsoft's linkers have no such flag.
            (Self::StaticExecutable, Platform::Unix | Platform::MinGw) => {
                options.push("-static".to_owned());
            }
            (Self::Library, Platform::Unix | Platform::MinGw) if !libraries.is_empty() => {
                // `ALL` would hide the symbols of the user's own archives too.
                let names: Vec<&str> = libraries.iter().map(|file| &*file.file_name).collect();
                options.push(format!("-Wl,--exclude-libs,{}", names.join(":")));
                // The user's objects have copies of LLVM's templates. With this flag the loader
                // cannot swap them for those of another release.
                if platform == Platform::Unix {
                    options.push("-Wl,-Bsymbolic-functions".to_owned());
                }
            }
            // A JIT asks the loader for a name, and the loader knows only those that are exported.
            (Self::Jit, Platform::Unix) => options.push("-Wl,--export-dynamic".to_owned()),
            (Self::Jit, Platform::Apple) => options.push("-Wl,-export_dynamic".to_owned()),
            (Self::Jit, Platform::MinGw) => options.push("-Wl,--export-all-symbols".to_owned()),
            (Self::Plugin, Platform::Apple) => {
                options.push("-Wl,-undefined,dynamic_lookup".to_owned());
            }
            _ => {}
        }
        options
    }

    /// What a C or a C++ compiler needs for this kind.
    pub(crate) fn c_flags(self, platform: Platform) -> &'static [&'static str] {
        match (self, platform) {
            (Self::Library | Self::Plugin, Platform::Unix) => &["-fPIC"],
            _ => &[],
        }
    }

    /// What a C++ compiler needs besides.
    pub(crate) fn cxx_flags(self, platform: Platform) -> &'static [&'static str] {
        match (self, platform) {
            (Self::Library, Platform::Unix | Platform::Apple) => &["-fvisibility-inlines-hidden"],
            _ => &[],
        }
    }
}

impl Display for Artifact {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.keyword())
    }
}

impl FromStr for Artifact {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let keyword = text.trim().to_ascii_lowercase().replace('_', "-");
        let found = Self::ALL.into_iter().find(|kind| kind.keyword() == keyword);
        found.ok_or_else(|| {
            Error::malformed(format!("`{text}` is not a kind of thing to link"))
                .advise("use `executable`, `jit`, `static-executable`, `library` or `plugin`")
        })
    }
}
