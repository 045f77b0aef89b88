//! Checks an installation, without running any of it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{index, objects, versions};
use crate::error::abridged;
use crate::graph::{Id, Kind};
use crate::system::Entry;
use crate::{
    ErrorKind, Installation, Library, Linkage, Llvm, Platform, Result, Search, SystemLibrary,
    Version,
};

const TOOLS: [&str; 10] = [
    "clang",
    "clang++",
    "ld.lld",
    "llc",
    "llvm-ar",
    "llvm-as",
    "llvm-config",
    "llvm-dis",
    "llvm-link",
    "opt",
];

/// These come with the C library, in places that only the compiler knows.
const C_LIBRARY: [&str; 9] = [
    "c", "m", "dl", "rt", "pthread", "atomic", "execinfo", "stdc++", "c++",
];

/// A kind of thing that can be wrong with an installation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// It has no development files.
    RuntimeOnly,
    /// A package file or a library cannot be read.
    Damaged,
    /// Component libraries are not installed.
    MissingArchives,
    /// Polly is not installed.
    MissingPolly,
    /// A system library lacks its development package.
    MissingSystemLibrary,
    /// A link to libLLVM leads nowhere.
    DanglingLibllvm,
    /// The headers are not installed.
    MissingHeaders,
    /// The headers, the libraries and the package files are not all of one version.
    MixedVersions,
    /// The package names a path of the machine that built it.
    BakedInPath,
    /// A tool in `bin` is of another release.
    MixedTools,
}

/// Something that is wrong, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// Its kind.
    pub fault: Fault,
    /// Whether ordinary links fail. If not, only some components or other tools are affected.
    pub breaks_linking: bool,
    /// What is wrong.
    pub problem: String,
    /// What to do.
    pub advice: String,
}

fn fatal(fault: Fault, problem: String, advice: impl Into<String>) -> Finding {
    Finding {
        fault,
        breaks_linking: true,
        problem,
        advice: advice.into(),
    }
}

fn minor(fault: Fault, problem: String, advice: impl Into<String>) -> Finding {
    Finding {
        breaks_linking: false,
        ..fatal(fault, problem, advice)
    }
}

impl Search {
    /// As [`Llvm::doctor`], for the chosen LLVM, even if that cannot be read or has no development files.
    pub fn doctor(&self, library_path: &[PathBuf]) -> Result<Vec<Finding>> {
        let error = match self.find().and_then(|llvm| llvm.doctor(library_path)) {
            Err(error) => error,
            findings => return findings,
        };
        let finding = match self.first_runtime_only()? {
            _ if error.kind() != ErrorKind::NotFound => {
                let message = error.to_string();
                let (problem, advice) = message
                    .split_once('\n')
                    .unwrap_or((&message, "install this LLVM again"));
                fatal(Fault::Damaged, problem.into(), advice)
            }
            Some((place, reason)) => {
                let (problem, advice) = reason.split_once("; ").unwrap_or((&reason, ""));
                fatal(
                    Fault::RuntimeOnly,
                    format!("{}: {problem}", place.display()),
                    advice,
                )
            }
            None => return Err(error),
        };
        Ok(vec![finding])
    }
}

impl Llvm {
    /// What is wrong with this installation. `library_path` has further folders that the linker searches.
    ///
    /// ```
    /// # use llvm_components_resolver::Search;
    /// # let llvm = Search::new(|name| std::env::var_os(name)).find()?;
    /// for finding in llvm.doctor(&[])? {
    ///     println!("{}; {}", finding.problem, finding.advice);
    /// }
    /// # Ok::<(), llvm_components_resolver::Error>(())
    /// ```
    pub fn doctor(&self, library_path: &[PathBuf]) -> Result<Vec<Finding>> {
        let installation = self.installation()?;
        let all = self
            .components
            .graph
            .link_order(&self.components.expand("all", crate::Policy::Precise)?)?;
        let mut findings = self.check_libraries(&all)?;
        findings.extend(self.check_libllvm(installation));
        findings.extend(self.check_versions(installation)?);
        findings.extend(self.check_system_libraries(&all, installation, library_path));
        findings.extend(self.check_tools(installation));
        findings.extend(installation.moved_from().map(|old| {
            let problem = format!("the package files were written for {}", old.display());
            minor(
                Fault::BakedInPath,
                problem,
                "CMake will look there, though llvm-components does not; move it back",
            )
        }));
        findings.sort_by_key(|finding| !finding.breaks_linking);
        Ok(findings)
    }

    fn check_libraries(&self, all: &[Id]) -> Result<Vec<Finding>> {
        let graph = &self.components.graph;
        let linkage = self.components.linkage();
        let (mut findings, mut missing) = (Vec::new(), Vec::new());
        let check = |path: &Path| objects::check_library(path, &self.settings.host_triple);
        findings.extend(self.libllvm()?.and_then(|file| check(&file.path?).err()));
        for &id in all {
            match self
                .file(id, linkage)?
                .and_then(|file| Some((file.path?, file.linkage)))
            {
                Some((path, linkage)) => findings.extend(
                    index::defined_in(&path, linkage, |_| {})
                        .and_then(|()| check(&path))
                        .err(),
                ),
                None => missing.extend(
                    matches!(graph[id].kind, Kind::Static | Kind::Shared).then_some(&graph[id]),
                ),
            }
        }
        let mut findings: Vec<Finding> = findings
            .first()
            .map(|first| {
                let message = first.to_string();
                let (problem, advice) = message
                    .rsplit_once("; ")
                    .unwrap_or((&message, "install this LLVM again"));
                let others = if findings.len() > 1 {
                    format!(", like {} more", findings.len() - 1)
                } else {
                    String::new()
                };
                fatal(Fault::Damaged, format!("{problem}{others}"), advice)
            })
            .into_iter()
            .collect();
        let (polly, others): (Vec<&Library>, _) = missing
            .iter()
            .partition(|library| library.name.starts_with("Polly"));
        if !others.is_empty() {
            let files: Vec<String> = others
                .iter()
                .map(|library| self.settings.platform.file_name(&library.name, linkage))
                .collect();
            let problem = format!(
                "missing from {}: {}",
                self.installation()?.lib_dir().display(),
                abridged(&files, ", ", 3)
            );
            // With next to no archives, the default link is libLLVM.
            let finding = if self.ships(linkage)? || self.libllvm()?.is_none() {
                fatal
            } else {
                minor
            };
            findings.push(finding(
                Fault::MissingArchives,
                problem,
                self.package_advice(&others),
            ));
        }
        if !polly.is_empty() {
            let problem = "Polly is not installed, so `lto`, `extensions` and llvm-config's `all` have no static link";
            findings.push(minor(
                Fault::MissingPolly,
                problem.into(),
                self.package_advice(&polly),
            ));
        }
        Ok(findings)
    }

    fn check_libllvm(&self, installation: &Installation) -> Option<Finding> {
        let (root, folder) = (&installation.root, installation.lib_dir());
        let files = self
            .libllvm_names()
            .map(|name| folder.join(self.settings.platform.file_name(&name, Linkage::Shared)));
        let dangling = files
            .iter()
            .find(|file| file.is_symlink() && root.resolve(file).is_none());
        let advice = format!(
            "install the shared library (libllvm{} on Debian and Ubuntu)",
            self.version().major()
        );
        let problem = format!(
            "{} links to {}, which leads nowhere",
            dangling?.display(),
            dangling?.read_link().ok()?.display()
        );
        Some(fatal(Fault::DanglingLibllvm, problem, advice))
    }

    fn check_versions(&self, installation: &Installation) -> Result<Vec<Finding>> {
        let (root, package) = (&installation.root, self.version());
        let folders = installation.include_dirs();
        let Some(header) = folders
            .iter()
            .find_map(|folder| root.reach(&folder.join("llvm/Config/llvm-config.h")))
        else {
            let problem = format!("{} has no llvm/Config/llvm-config.h", folders[0].display());
            return Ok(vec![match folders[0].starts_with(installation.prefix()) {
                true => fatal(
                    Fault::MissingHeaders,
                    problem,
                    "install LLVM's development package again",
                ),
                false => fatal(
                    Fault::BakedInPath,
                    problem,
                    "correct LLVM_INCLUDE_DIRS in LLVMConfig.cmake",
                ),
            }]);
        };
        let Some(c_api) = folders
            .iter()
            .find_map(|folder| root.resolve(&folder.join("llvm-c/Core.h")))
        else {
            let problem = format!("{} has no llvm-c/Core.h", folders[0].display());
            return Ok(vec![fatal(
                Fault::MissingHeaders,
                problem,
                "install LLVM's development package again",
            )]);
        };
        // These headers state no version, but Debian keeps them in a folder that does.
        let of_c_api = c_api
            .iter()
            .find_map(|part| part.to_str()?.strip_prefix("llvm-c-")?.parse::<u64>().ok());
        let writer = self
            .components
            .library("bitwriter")
            .map(|id| self.file(id, Linkage::Shared))
            .transpose()?;
        let of_libraries = writer
            .flatten()
            .and_then(|file| versions::of_bitcode_writer(&file.path?));
        let libraries = of_libraries.as_ref().unwrap_or(package);
        let differs = |other: &Version| {
            [Version::major, Version::minor, Version::patch]
                .iter()
                .any(|part| part(other) != part(libraries))
        };
        let shared = self
            .libllvm()?
            .and_then(|file| versions::release_of(&root.resolve(&file.path?)?));
        let problems = [
            versions::of_headers(&header)
                .filter(differs)
                .map(|found| format!("{} is of LLVM {found}", header.display())),
            of_c_api
                .filter(|&release| release != libraries.major())
                .map(|release| format!("{} is of LLVM {release}", c_api.display())),
            differs(package).then(|| format!("the package files are of LLVM {package}")),
            shared
                .filter(|&release| release != libraries.major())
                .map(|release| format!("libLLVM is of LLVM {release}")),
        ];
        let finding = |problem: String| {
            let problem = format!("{problem}, but the libraries are of {libraries}");
            fatal(
                Fault::MixedVersions,
                problem,
                "remove what is left of the other version, and install this one again",
            )
        };
        Ok(problems.into_iter().flatten().map(finding).collect())
    }

    fn check_system_libraries(
        &self,
        all: &[Id],
        installation: &Installation,
        library_path: &[PathBuf],
    ) -> Vec<Finding> {
        let (graph, root, platform) = (
            &self.components.graph,
            &installation.root,
            self.settings.platform,
        );
        let standard = self.linker_folders(installation);
        let mut folders = [&standard, library_path, &self.nearby_folders(installation)].concat();
        let mut users: BTreeMap<&str, Vec<String>> = BTreeMap::new();
        for library in all.iter().map(|&id| &graph[id]) {
            library
                .system
                .iter()
                .for_each(|entry| users.entry(entry).or_default().push(library.component()));
        }
        let mut findings = Vec::new();
        // Sorted, `-L` entries come before the names that they serve.
        for (entry, users) in users
            .iter()
            .filter_map(|(entry, users)| Some((Entry::parse(entry, platform)?, users)))
        {
            let users_text = format!("`{}`", abridged(users, "`, `", usize::MAX));
            if let Entry::Recorded(path) | Entry::Folder(path) = entry {
                if let Some(found) = root.reach(path) {
                    folders.extend(found.is_dir().then_some(found));
                    continue;
                } else if !standard
                    .iter()
                    .any(|folder| root.reroot(path).parent() == Some(folder))
                {
                    let problem = format!(
                        "{users_text} names {}, which does not exist here",
                        path.display()
                    );
                    let advice = "llvm-components links by name instead; for other tools, correct it in LLVMExports.cmake";
                    findings.push(minor(Fault::BakedInPath, problem, advice));
                }
            }
            let names = match (&entry, entry.by_name()) {
                (Entry::Package(names), _) => names.clone(),
                (_, Some(SystemLibrary::Name(name))) if !C_LIBRARY.contains(&&*name) => vec![name],
                _ => continue,
            };
            // Elsewhere, system libraries lie in an SDK whose place only the compiler knows.
            if platform == Platform::Unix
                && names != ["pthread"]
                && self.find_in(&names, &folders, installation).is_none()
            {
                let name = &names[0];
                let problem =
                    format!("the linker will not find -l{name}, which {users_text} needs");
                let advice = format!(
                    "install its development package ({} on Debian and Ubuntu)",
                    debian_package(name)
                );
                let breaks_linking =
                    users.iter().any(|user| user == "support") && !self.components.are_shared();
                findings.push(Finding {
                    breaks_linking,
                    ..fatal(Fault::MissingSystemLibrary, problem, advice)
                });
            }
        }
        findings
    }

    fn check_tools(&self, installation: &Installation) -> Option<Finding> {
        let major = self.version().major();
        let stranger = |tool: &&str| {
            let release = versions::release_of(
                &installation
                    .root
                    .resolve(&installation.bin_dir().join(tool))?,
            )?;
            (release != major).then(|| format!("{tool} is of LLVM {release}"))
        };
        let strangers: Vec<String> = TOOLS.iter().filter_map(stranger).collect();
        let problem = format!(
            "in {}, {}",
            installation.bin_dir().display(),
            strangers.join(", ")
        );
        let advice = format!(
            "install those of LLVM {major}; an older LLVM cannot read a newer one's bitcode"
        );
        (!strangers.is_empty()).then(|| minor(Fault::MixedTools, problem, advice))
    }
}

fn debian_package(library: &str) -> String {
    match library {
        "z" => "zlib1g-dev".into(),
        "tinfo" => "libncurses-dev".into(),
        "pfm" => "libpfm4-dev".into(),
        "curl" => "libcurl4-openssl-dev".into(),
        other => format!("lib{other}-dev"),
    }
}
