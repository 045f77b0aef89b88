//! What a user should know besides the components: that this is a plugin, or why a link failed
//! although no component is missing.

use std::collections::BTreeSet;

use llvm_components_support::abridged;
use llvm_components_symbols::demangle;
use serde::Serialize;

use super::linker_errors::{LinkerErrors, is_llvm_library};
use super::symbol_names::is_in_namespace;
use crate::checks::archives;
use crate::graph::{Project, projects};
use crate::link::line::run_path_flags;
use crate::link::system::entry::{OF_TOOLCHAIN, debian_package};
use crate::package::load::load_packages;
use crate::{Error, Finding, Llvm, Platform, Symbols, SystemLibrary, Unresolved};

/// The symbols of each system library start in one of these ways.
const SYSTEM_LIBRARIES: [(&str, &[&str]); 10] = [
    (
        "z",
        &[
            "compress",
            "uncompress",
            "crc32",
            "adler32",
            "deflate",
            "inflate",
        ],
    ),
    ("zstd", &["ZSTD_"]),
    ("z3", &["Z3_"]),
    ("xml2", &["xml"]),
    ("edit", &["el_", "history"]),
    ("ffi", &["ffi_"]),
    (
        "tinfo",
        &["setupterm", "tigetnum", "set_curterm", "del_curterm"],
    ),
    ("curl", &["curl_"]),
    ("dl", &["dlopen", "dlsym", "dladdr", "dlclose", "dlerror"]),
    ("pthread", &["pthread_"]),
];

/// A symbol of the C++ runtime starts in one of these ways, mangled or not.
const CXX_RUNTIME: [&str; 16] = [
    "std::",
    "operator new",
    "operator delete",
    "vtable for __cxxabiv1",
    "vtable for std::",
    "typeinfo for std::",
    "__cxa_",
    "__gxx_personality",
    "__dynamic_cast",
    "_ZSt",
    "_ZNSt",
    "_ZNKSt",
    "_Zn",
    "_Zd",
    "_ZTVN10__cxxabiv1",
    "_ZTVSt",
];

/// Advice that goes with the answer of [`Llvm::needs`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Hint {
    /// Its kind.
    pub kind: HintKind,
    /// What is the matter and what to do, for people.
    pub text: String,
}

/// What a [`Hint`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum HintKind {
    /// The input is a plugin.
    Plugin,
    /// Code that a JIT compiled did not find a function of its host.
    JitSymbols,
    /// A process had LLVM twice.
    TwoCopies,
    /// The link lacked the C++ runtime.
    CxxRuntime,
    /// The link lacked a library from outside LLVM.
    SystemLibrary,
    /// LLVM was built with libc++.
    Libcxx,
    /// LLVM's archives hold bitcode.
    BitcodeArchives,
    /// LLVM's archives are of different releases.
    MixedVersions,
    /// A compiler did not find a header.
    MissingHeader,
    /// A linker or the loader did not find one of LLVM's own libraries.
    LibraryFolder,
    /// The program and LLVM were compiled for different C runtimes of Microsoft's.
    CRuntime,
    /// A package that might define some of the symbols cannot be read.
    UnreadablePackage,
}

impl Hint {
    fn new(kind: HintKind, text: impl Into<String>) -> Self {
        Self {
            kind,
            text: text.into(),
        }
    }

    fn of_finding(kind: HintKind, finding: Finding) -> Self {
        Self::new(kind, format!("{}; {}", finding.problem, finding.advice))
    }
}

pub(super) fn hints(
    llvm: &Llvm,
    symbols: &Symbols,
    unresolved: &[Unresolved],
    unreadable: &[Error],
) -> Vec<Hint> {
    let mut hints = Vec::new();
    for error in unreadable {
        let text = format!("the answer may lack a package that cannot be read: {error}");
        hints.push(Hint::new(HintKind::UnreadablePackage, text));
    }
    if let Some(entry) = &symbols.plugin_entry
        && !symbols.defines_main
    {
        let text = format!(
            "`{entry}` makes this a plugin; ask for its line with `--for plugin`, \
             or its host gets a second LLVM"
        );
        hints.push(Hint::new(HintKind::Plugin, text));
    }
    if symbols.errors.has_two_copies {
        let text = "the process has two copies of LLVM; link a plugin with `--for plugin`, \
                    and a shared library that has its own LLVM with `--for library`";
        hints.push(Hint::new(HintKind::TwoCopies, text));
    }
    hints.extend(of_installation(llvm, symbols, unresolved));
    // With libc++, the runtime is not missing but the wrong one.
    if !hints.iter().any(|hint| hint.kind == HintKind::Libcxx) {
        hints.extend(cxx_runtime(llvm, symbols));
    }
    hints.extend(system_libraries(llvm, symbols));
    hints.extend(of_wrong_flags(llvm, &symbols.errors));
    for header in &symbols.errors.missing_headers {
        let text = missing_header(llvm, header);
        hints.push(Hint::new(HintKind::MissingHeader, text));
    }
    hints
}

/// What the answer may leave out.
pub(super) fn caveats(symbols: &Symbols, hints: &[Hint]) -> Vec<&'static str> {
    let mut caveats = Vec::new();
    if symbols.is_partial {
        caveats
            .push("the linker stopped early, so more may be needed; link with -Wl,--error-limit=0");
    }
    let explain_foreign = [
        HintKind::CxxRuntime,
        HintKind::SystemLibrary,
        HintKind::Libcxx,
    ];
    let is_explained = hints
        .iter()
        .any(|hint| explain_foreign.contains(&hint.kind));
    if !symbols.foreign.is_empty() && !is_explained {
        caveats.push(
            "some undefined symbols are not LLVM's; \
             `--system-libs` names the libraries that it uses",
        );
    }
    caveats
}

fn of_wrong_flags(llvm: &Llvm, errors: &LinkerErrors) -> Vec<Hint> {
    let mut hints = Vec::new();
    if errors.has_mixed_runtimes
        && let Some(runtime) = llvm.c_runtime()
    {
        let text =
            format!("this LLVM was compiled with {runtime}; compile everything with that flag");
        hints.push(Hint::new(HintKind::CRuntime, text));
    }
    if !errors.missing_in_jit.is_empty() {
        let text = jit_symbols(&errors.missing_in_jit);
        hints.push(Hint::new(HintKind::JitSymbols, text));
    }
    if errors.lacks_resource_dir {
        let text = "Clang's own headers were not found; \
                    give the tool `-resource-dir` and the folder that `--resource-dir` prints";
        hints.push(Hint::new(HintKind::MissingHeader, text));
    }
    if let Some(library) = &errors.missing_own_library {
        let text = format!(
            "the library {library} was not found; link with `--ldflags`, \
             which has its folder for the linker and a run path for the loader"
        );
        hints.push(Hint::new(HintKind::LibraryFolder, text));
    }
    if let Some(file) = &errors.unloaded_file {
        hints.push(unloaded_file(llvm, file));
    }
    hints
}

/// The hint has the flag itself, since the program may have got its line from an `llvm-config`.
fn unloaded_file(llvm: &Llvm, file: &str) -> Hint {
    let (llvm, _) = load_packages(llvm, |_| true);
    for installation in llvm.installations() {
        let (root, folder) = (&installation.root, installation.lib_dir());
        if root.reach(&folder.join(file)).is_some() {
            let flags = run_path_flags(&[root.as_seen_inside(folder)], llvm.settings.platform);
            let text = format!(
                "the loader did not find {file}; link with `{}`, \
                 which `llvm-components --ldflags` has and `llvm-config --ldflags` lacks",
                flags.join(" ")
            );
            return Hint::new(HintKind::LibraryFolder, text);
        }
    }
    let name = file.trim_start_matches("lib").split(".so").next();
    let kind = match name {
        Some(name) if is_llvm_library(name) => HintKind::LibraryFolder,
        _ => HintKind::SystemLibrary,
    };
    let text = format!(
        "the loader did not find {file}, and it is not in this LLVM's folder; \
         install it, or link with `-Wl,-rpath,DIR`, where DIR is the folder that has it"
    );
    Hint::new(kind, text)
}

fn jit_symbols(names: &BTreeSet<String>) -> String {
    let names: Vec<&String> = names.iter().collect();
    format!(
        "the JIT did not find {}. If the program defines that, link it with `--for jit`, which \
         exports its functions, and declare the function `extern \"C\"` with default visibility. \
         ORC must also search the process, as DynamicLibrarySearchGenerator::GetForCurrentProcess \
         makes it. Otherwise, add the module or the library that defines it to the JIT",
        abridged(&names, ", ", 5)
    )
}

fn of_installation(llvm: &Llvm, symbols: &Symbols, unresolved: &[Unresolved]) -> Vec<Hint> {
    let mut hints = Vec::new();
    if !symbols.is_compiled_with_libcxx
        && let Some(finding) = archives::check_libcxx(llvm)
    {
        hints.push(Hint::of_finding(HintKind::Libcxx, finding));
    }
    if let Some(finding) = archives::check_bitcode(llvm) {
        hints.push(Hint::of_finding(HintKind::BitcodeArchives, finding));
    } else if symbols.errors.has_rejected_file {
        let text = "the linker rejected a file, though this LLVM's archives are not bitcode; \
                    an object made with -flto needs clang and lld, and `doctor` checks the archives";
        hints.push(Hint::new(HintKind::BitcodeArchives, text));
    }
    // This check reads every archive, so it waits for a symbol that nothing else explains.
    if unresolved.iter().any(|one| one.name_to_search.is_some())
        && let Ok(Some(finding)) = archives::check_one_release(llvm)
    {
        hints.push(Hint::of_finding(HintKind::MixedVersions, finding));
    }
    hints
}

fn cxx_runtime(llvm: &Llvm, symbols: &Symbols) -> Option<Hint> {
    let is_of_runtime = |name: &&String| {
        CXX_RUNTIME.iter().any(|start| name.starts_with(start)) || name.contains(" std::")
    };
    let lacking: Vec<&String> = symbols.foreign.iter().filter(is_of_runtime).collect();
    let example = demangle(lacking.iter().min_by_key(|name| name.len())?);
    let is_libcxx = |name: &&String| name.contains("std::__1") || name.contains("St3__1");
    let advice = if llvm.settings.platform == Platform::Msvc {
        "link in a developer prompt, whose LIB has its folder, and without /NODEFAULTLIB"
    } else if llvm.settings.platform == Platform::Apple || lacking.iter().any(is_libcxx) {
        "link with a C++ compiler, or add -lc++ after the libraries"
    } else {
        "link with a C++ compiler, or add -lstdc++ after the libraries"
    };
    let text = format!("the C++ runtime was not linked, which defines `{example}`; {advice}");
    Some(Hint::new(HintKind::CxxRuntime, text))
}

fn system_libraries(llvm: &Llvm, symbols: &Symbols) -> Vec<Hint> {
    let mut hints = Vec::new();
    let mut flags = Vec::new();
    for (library, starts) in SYSTEM_LIBRARIES {
        let is_of_library = |name: &String| {
            let name = name.trim_start_matches('_');
            starts.iter().any(|start| name.starts_with(start))
        };
        // Elsewhere these two are parts of the C library.
        let exists = llvm.settings.platform == Platform::Unix || !OF_TOOLCHAIN.contains(&library);
        if exists && symbols.foreign.iter().any(is_of_library) {
            flags.extend(SystemLibrary::Name(library.into()).flags(llvm.settings.platform));
        }
    }
    if !flags.is_empty() {
        let flags = flags.join(" ");
        let text = format!("the link lacked {flags}; `--system-libs` names such libraries");
        hints.push(Hint::new(HintKind::SystemLibrary, text));
    }
    if symbols.errors.has_shared_in_static {
        let text =
            "-static takes no shared library; ask for the line with `--for static-executable`";
        hints.push(Hint::new(HintKind::SystemLibrary, text));
    }
    for library in &symbols.errors.missing_libraries {
        let package = debian_package(library);
        let text = format!(
            "the linker did not find -l{library}; install it ({package} on Debian and Ubuntu), \
             or under -static ask with `--for static-executable`"
        );
        hints.push(Hint::new(HintKind::SystemLibrary, text));
    }
    let mut used = symbols.used.keys();
    if used.any(|name| is_in_namespace(name, "lldb")) {
        let text = "LLDB has no CMake package, so its library is not in the answer; add -llldb";
        hints.push(Hint::new(HintKind::SystemLibrary, text));
    }
    hints
}

/// `header` is as in an `#include`, and starts with a folder such as `llvm` or `clang-c`.
fn missing_header(llvm: &Llvm, header: &str) -> String {
    let top = header.split('/').next().unwrap_or_default();
    let project = Project::named(top.trim_end_matches("-c"));
    let name = project.map_or("LLVM", |project| project.name);
    let (llvm, _) = load_packages(llvm, |package| package.eq_ignore_ascii_case(name));
    let installation = match project {
        Some(_) => llvm
            .package(name)
            .and_then(|package| package.installation()),
        None => llvm.installation.as_ref(),
    };
    let folder_with = |path: &str| {
        let installation = installation?;
        let mut folders = installation.include_dirs().iter();
        folders.find(|folder| installation.root.reach(&folder.join(path)).is_some())
    };

    let version = llvm.version();
    if let Some(folder) = folder_with(header) {
        let folder = folder.display();
        return format!(
            "{header} is in {folder}; compile with `--cflags` or `--cxxflags`, and the components"
        );
    }
    if folder_with(top).is_some() {
        return format!("{name} {version} has no {header}; it is of another release");
    }
    let major = version.major();
    let advice = match project {
        Some(_) => projects::install_advice(name, major),
        None => {
            format!("install LLVM's development package (llvm-{major}-dev on Debian and Ubuntu)")
        }
    };
    format!("the header folder {top} of {name} {version} is missing; {advice}")
}
