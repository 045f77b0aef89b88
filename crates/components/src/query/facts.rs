//! The facts that a query can ask for, each with its flag, its help and its answer.

use super::answer::Answer;
use crate::host::as_words;
use crate::{ConfigValue, LinkLine, Llvm, Request, Result};
use Subject::*;

/// One flag that asks for something.
#[derive(Debug)]
pub struct Fact {
    /// The flag, without its dashes.
    pub flag: &'static str,
    /// One line of help.
    pub help: &'static str,
    pub(crate) subject: Subject,
}

/// What a fact is about. Two flags may ask for the same.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Subject {
    Libs,
    LibNames,
    LibFiles,
    SystemLibs,
    LdFlags,
    SharedMode,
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
pub(crate) const LIBRARY_LINES: [Subject; 3] = [LibNames, LibFiles, Libs];

const fn fact(flag: &'static str, subject: Subject, help: &'static str) -> Fact {
    Fact {
        flag,
        help,
        subject,
    }
}

/// The facts that `llvm-config` has too.
#[rustfmt::skip]
pub(crate) static LLVM_CONFIG_FACTS: [Fact; 23] = [
    fact("libs", Libs, "The libraries to link, in order"),
    fact("libnames", LibNames, "The same libraries as file names"),
    fact("libfiles", LibFiles, "The same libraries as paths"),
    fact("system-libs", SystemLibs, "The system libraries that follow them"),
    fact("ldflags", LdFlags, "The folders for the linker to search, and its options"),
    fact("shared-mode", SharedMode, "Whether the link is `static` or `shared`"),
    fact("cppflags", CFlags, "Flags for the preprocessor"),
    fact("cflags", CFlags, "Flags for a C compiler"),
    fact("cxxflags", CxxFlags, "Flags for a C++ compiler"),
    fact("components", Components, "Every component name"),
    fact("targets-built", TargetsBuilt, "The targets that were built"),
    fact("llvm-version", Version, "LLVM's version"),
    fact("prefix", Prefix, "The installation prefix"),
    fact("bindir", BinDir, "The folder of LLVM's programs"),
    fact("includedir", IncludeDir, "The folder of its headers"),
    fact("libdir", LibDir, "The folder of its libraries"),
    fact("cmakedir", CmakeDir, "The folder of its CMake package"),
    fact("obj-root", Prefix, "The top of the build tree, or the prefix"),
    fact("host-target", HostTarget, "The triple that it generates code for by default"),
    fact("build-mode", BuildMode, "The build type, such as Release"),
    fact("build-system", BuildSystem, "What LLVM was built with"),
    fact("assertion-mode", AssertionMode, "Whether assertions are ON or OFF"),
    fact("has-rtti", HasRtti, "Whether it has RTTI: YES or NO"),
];

#[rustfmt::skip]
static OWN_FACTS: [Fact; 4] = [
    fact("c-runtime", CRuntime, "The C runtime that an MSVC build demands, such as /MD"),
    fact("includedirs", IncludeDirs, "The header folders of LLVM and of the components' packages"),
    fact("resource-dir", ResourceDir, "Clang's resource folder, which has its own headers"),
    fact("version-script", VersionScript, "A linker script that hides the components' C++ templates"),
];

impl Fact {
    /// Every fact, in the order of the help.
    pub fn all() -> impl Iterator<Item = &'static Self> {
        LLVM_CONFIG_FACTS.iter().chain(&OWN_FACTS)
    }

    /// Whether the components of a request change its answer.
    pub fn depends_on_components(&self) -> bool {
        self.subject.needs_line()
            || matches!(
                self.subject,
                CFlags | CxxFlags | IncludeDirs | VersionScript
            )
    }
}

impl Subject {
    /// Whether its answer has paths, which a catalog lacks.
    pub fn has_paths(self) -> bool {
        let is_folder = matches!(
            self,
            Prefix | BinDir | IncludeDir | LibDir | CmakeDir | ResourceDir
        );
        is_folder || matches!(self, LibFiles | LdFlags | CFlags | CxxFlags | IncludeDirs)
    }

    pub fn needs_line(self) -> bool {
        matches!(
            self,
            Libs | LibNames | LibFiles | SystemLibs | LdFlags | SharedMode
        )
    }

    /// The values that the answer shows as they are. The methods of `Llvm` check the others.
    fn shown_values(self) -> &'static [ConfigValue] {
        match self {
            Components => &[ConfigValue::Libraries, ConfigValue::Targets],
            TargetsBuilt => &[ConfigValue::Targets],
            Prefix => &[ConfigValue::Prefix],
            BinDir => &[ConfigValue::BinDir],
            IncludeDir => &[ConfigValue::IncludeDirs],
            LibDir => &[ConfigValue::LibDir],
            HostTarget => &[ConfigValue::TargetTriple],
            BuildMode => &[ConfigValue::BuildType],
            AssertionMode => &[ConfigValue::Assertions],
            HasRtti => &[ConfigValue::Rtti],
            _ => &[],
        }
    }

    /// `line` is that of `request`. Only a subject that needs one must be given one.
    pub fn answer(self, llvm: &Llvm, request: &Request, line: Option<&LinkLine>) -> Result<Answer> {
        llvm.check(self.shown_values())?;
        let settings = llvm.settings();
        let line = || line.expect("the request has been linked");
        Ok(match self {
            Libs => Answer::Words(line().library_flags()),
            LibNames => {
                let files = line().libraries.iter();
                Answer::Words(files.map(|file| file.file_name.clone()).collect())
            }
            LibFiles => Answer::Words(as_words(
                line().libraries.iter().flat_map(|file| &file.path),
            )),
            SystemLibs => Answer::Words(line().system_flags()),
            LdFlags => Answer::Words(line().linker_flags()),
            SharedMode => Answer::Text(line().linkage.to_string()),
            CRuntime => Answer::Text(llvm.c_runtime().map_or("", |one| one.flag()).into()),
            CFlags => Answer::Words(llvm.c_flags_for(request)?),
            CxxFlags => Answer::Words(llvm.cxx_flags_for(request)?),
            IncludeDirs => Answer::Words(as_words(&llvm.include_dirs_for(request)?)),
            ResourceDir => Answer::path(&llvm.clang_resource_dir()?),
            VersionScript => Answer::Text(llvm.version_script(request)?),
            Components => Answer::Words(llvm.components().names()),
            TargetsBuilt => Answer::Words(llvm.components().targets().built.clone()),
            Version => Answer::Text(settings.version.to_string()),
            Prefix => Answer::path(llvm.installation()?.prefix()),
            BinDir => Answer::path(llvm.installation()?.bin_dir()),
            IncludeDir => Answer::path(&llvm.installation()?.include_dirs()[0]),
            LibDir => Answer::path(llvm.installation()?.lib_dir()),
            CmakeDir => Answer::path(llvm.installation()?.cmake_dir()),
            HostTarget => Answer::Text(settings.target_triple.clone()),
            BuildMode => Answer::Text(settings.build_type.clone()),
            BuildSystem => Answer::Text("cmake".into()),
            AssertionMode => Answer::OnOrOff(settings.assertions),
            HasRtti => Answer::YesOrNo(settings.rtti),
        })
    }
}
