//! The queries, each with its flag, its help and its answer.

use std::path::Path;

use anyhow::Result;
use llvm_components_resolver::{LinkLine, Llvm, Request, Setting};
use serde_json::{Value, json};

/// One flag that asks for something.
pub struct Fact {
    pub flag: &'static str,
    pub subject: Subject,
    pub help: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Subject {
    Line(OfLine),
    Llvm(OfLlvm),
}

/// The facts that depend on the components that are asked for.
#[derive(Clone, Copy, PartialEq)]
pub enum OfLine {
    Libs,
    LibNames,
    LibFiles,
    SystemLibs,
    LdFlags,
    SharedMode,
}

#[derive(Clone, Copy, PartialEq)]
pub enum OfLlvm {
    CFlags,
    CxxFlags,
    IncludeDirs,
    ResourceDir,
    VersionScript,
    CRuntime,
    Components,
    TargetsBuilt,
    Version,
    Prefix,
    BinDir,
    IncludeDir,
    LibDir,
    CmakeDir,
    HostTarget,
    BuildMode,
    BuildSystem,
    AssertionMode,
    HasRtti,
}

/// The ways to print the libraries. Of several that are asked for, the earliest here wins.
pub const LIBRARY_LINES: [OfLine; 3] = [OfLine::LibNames, OfLine::LibFiles, OfLine::Libs];

const fn line(flag: &'static str, fact: OfLine, help: &'static str) -> Fact {
    let subject = Subject::Line(fact);
    Fact {
        flag,
        subject,
        help,
    }
}

const fn llvm(flag: &'static str, fact: OfLlvm, help: &'static str) -> Fact {
    let subject = Subject::Llvm(fact);
    Fact {
        flag,
        subject,
        help,
    }
}

/// Those that `llvm-config` has too.
#[rustfmt::skip]
pub static FACTS: [Fact; 23] = [
    line("libs", OfLine::Libs, "The libraries to link, in order"),
    line("libnames", OfLine::LibNames, "The same libraries as file names"),
    line("libfiles", OfLine::LibFiles, "The same libraries as paths"),
    line("system-libs", OfLine::SystemLibs, "The system libraries that follow them"),
    line("ldflags", OfLine::LdFlags, "The folders for the linker to search, and its options"),
    line("shared-mode", OfLine::SharedMode, "Whether the link is `static` or `shared`"),
    llvm("cppflags", OfLlvm::CFlags, "Flags for the preprocessor"),
    llvm("cflags", OfLlvm::CFlags, "Flags for a C compiler"),
    llvm("cxxflags", OfLlvm::CxxFlags, "Flags for a C++ compiler"),
    llvm("components", OfLlvm::Components, "Every component name"),
    llvm("targets-built", OfLlvm::TargetsBuilt, "The targets that were built"),
    llvm("llvm-version", OfLlvm::Version, "LLVM's version"),
    llvm("prefix", OfLlvm::Prefix, "The installation prefix"),
    llvm("bindir", OfLlvm::BinDir, "The folder of LLVM's programs"),
    llvm("includedir", OfLlvm::IncludeDir, "The folder of its headers"),
    llvm("libdir", OfLlvm::LibDir, "The folder of its libraries"),
    llvm("cmakedir", OfLlvm::CmakeDir, "The folder of its CMake package"),
    llvm("obj-root", OfLlvm::Prefix, "The top of the build tree, or the prefix"),
    llvm("host-target", OfLlvm::HostTarget, "The triple that it generates code for by default"),
    llvm("build-mode", OfLlvm::BuildMode, "The build type, such as Release"),
    llvm("build-system", OfLlvm::BuildSystem, "What LLVM was built with"),
    llvm("assertion-mode", OfLlvm::AssertionMode, "Whether assertions are ON or OFF"),
    llvm("has-rtti", OfLlvm::HasRtti, "Whether it has RTTI: YES or NO"),
];

#[rustfmt::skip]
pub static OWN_FACTS: [Fact; 4] = [
    llvm("c-runtime", OfLlvm::CRuntime, "The C runtime that an MSVC build demands, such as /MD"),
    llvm("includedirs", OfLlvm::IncludeDirs, "The header folders of LLVM and of the components' packages"),
    llvm("resource-dir", OfLlvm::ResourceDir, "Clang's resource folder, which has its own headers"),
    llvm("version-script", OfLlvm::VersionScript, "A linker script that hides the components' C++ templates"),
];

impl Fact {
    /// Whether its answer has paths, which a catalog lacks.
    pub fn has_paths(&self) -> bool {
        use OfLlvm::{BinDir, CFlags, CmakeDir, CxxFlags, IncludeDir, IncludeDirs};
        use OfLlvm::{LibDir, Prefix, ResourceDir};
        match self.subject {
            Subject::Line(fact) => matches!(fact, OfLine::LibFiles | OfLine::LdFlags),
            Subject::Llvm(fact) => matches!(
                fact,
                CFlags
                    | CxxFlags
                    | Prefix
                    | BinDir
                    | IncludeDir
                    | IncludeDirs
                    | LibDir
                    | CmakeDir
                    | ResourceDir
            ),
        }
    }

    pub fn depends_on_components(&self) -> bool {
        use OfLlvm::{CFlags, CxxFlags, IncludeDirs, VersionScript};
        match self.subject {
            Subject::Line(_) => true,
            Subject::Llvm(fact) => matches!(fact, CFlags | CxxFlags | IncludeDirs | VersionScript),
        }
    }

    pub fn needs_line(&self) -> bool {
        matches!(self.subject, Subject::Line(_))
    }

    pub fn is_library_line(&self) -> bool {
        matches!(self.subject, Subject::Line(fact) if LIBRARY_LINES.contains(&fact))
    }
}

impl OfLine {
    pub fn answer(self, line: &LinkLine) -> Answer {
        let files = line.libraries.iter();
        match self {
            Self::Libs => Answer::Words(line.library_flags()),
            Self::LibNames => Answer::Words(files.map(|file| file.file_name.clone()).collect()),
            Self::LibFiles => {
                let paths = files.flat_map(|file| &file.path);
                Answer::Words(paths.map(|path| path.display().to_string()).collect())
            }
            Self::SystemLibs => Answer::Words(line.system_flags()),
            Self::LdFlags => Answer::Words(line.linker_flags()),
            Self::SharedMode => Answer::Text(line.linkage.to_string()),
        }
    }
}

impl OfLlvm {
    /// The settings that the answer shows as they are. The library checks the others itself.
    fn settings(self) -> &'static [Setting] {
        match self {
            Self::Components => &[Setting::Libraries, Setting::Targets],
            Self::TargetsBuilt => &[Setting::Targets],
            Self::Prefix => &[Setting::Prefix],
            Self::BinDir => &[Setting::BinDir],
            Self::IncludeDir => &[Setting::IncludeDirs],
            Self::LibDir => &[Setting::LibDir],
            Self::HostTarget => &[Setting::TargetTriple],
            Self::BuildMode => &[Setting::BuildType],
            Self::AssertionMode => &[Setting::Assertions],
            Self::HasRtti => &[Setting::Rtti],
            _ => &[],
        }
    }

    pub fn answer(self, llvm: &Llvm, request: &Request) -> Result<Answer> {
        llvm.check(self.settings())?;
        let settings = llvm.settings();
        Ok(match self {
            Self::CRuntime => Answer::Text(llvm.c_runtime().map_or("", |one| one.flag()).into()),
            Self::CFlags => Answer::Words(llvm.c_flags_for(request)?),
            Self::CxxFlags => Answer::Words(llvm.cxx_flags_for(request)?),
            Self::IncludeDirs => {
                let folders = llvm.include_dirs_for(request)?.into_iter();
                Answer::Words(folders.map(|folder| folder.display().to_string()).collect())
            }
            Self::ResourceDir => Answer::path(&llvm.clang_resource_dir()?),
            Self::VersionScript => Answer::Text(llvm.version_script(request)?),
            Self::Components => Answer::Words(llvm.components().names()),
            Self::TargetsBuilt => Answer::Words(llvm.components().targets().built.clone()),
            Self::Version => Answer::Text(settings.version.to_string()),
            Self::Prefix => Answer::path(llvm.installation()?.prefix()),
            Self::BinDir => Answer::path(llvm.installation()?.bin_dir()),
            Self::IncludeDir => Answer::path(&llvm.installation()?.include_dirs()[0]),
            Self::LibDir => Answer::path(llvm.installation()?.lib_dir()),
            Self::CmakeDir => Answer::path(llvm.installation()?.cmake_dir()),
            Self::HostTarget => Answer::Text(settings.target_triple.clone()),
            Self::BuildMode => Answer::Text(settings.build_type.clone()),
            Self::BuildSystem => Answer::Text("cmake".into()),
            Self::AssertionMode => Answer::OnOrOff(settings.assertions),
            Self::HasRtti => Answer::YesOrNo(settings.rtti),
        })
    }
}

/// One line of output.
pub enum Answer {
    Text(String),
    Path(String),
    Words(Vec<String>),
    OnOrOff(bool),
    YesOrNo(bool),
}

impl Answer {
    pub fn path(path: &Path) -> Self {
        Self::Path(path.display().to_string())
    }

    pub fn text(&self, quote_paths: bool) -> String {
        match self {
            Self::Path(path) if quote_paths => quoted(path),
            Self::Text(text) | Self::Path(text) => text.clone(),
            Self::Words(words) if quote_paths => {
                let words: Vec<String> = words.iter().map(|word| quoted(word)).collect();
                words.join(" ")
            }
            Self::Words(words) => words.join(" "),
            Self::OnOrOff(true) => "ON".into(),
            Self::OnOrOff(false) => "OFF".into(),
            Self::YesOrNo(true) => "YES".into(),
            Self::YesOrNo(false) => "NO".into(),
        }
    }

    pub fn json(&self) -> Value {
        match self {
            Self::Text(text) | Self::Path(text) => json!(text),
            Self::Words(words) => json!(words),
            Self::OnOrOff(truth) | Self::YesOrNo(truth) => json!(truth),
        }
    }
}

/// As `llvm-config --quote-paths`, but it also quotes what a shell would otherwise act on.
fn quoted(word: &str) -> String {
    let is_special = |letter: char| letter.is_whitespace() || "\"\\$`'&;|<>()*?[#".contains(letter);
    if !word.contains(is_special) {
        return word.to_owned();
    }
    let mut text = String::from('"');
    for letter in word.chars() {
        if "\"\\$`".contains(letter) {
            text.push('\\');
        }
        text.push(letter);
    }
    text + "\""
}
