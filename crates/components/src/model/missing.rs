//! The errors for a library or a package that is not installed, and the advice on how to get it.

use std::path::Path;

use llvm_components_support::abridged;

use super::library_files;
use crate::graph::{LIBLLVM, LibraryKind, Project, projects};
use crate::{Error, ErrorKind, Installation, Library, LibraryFile, Linkage, Llvm, Result};

/// `shared_works` says whether the same request could be linked with libLLVM.
pub(crate) fn libraries(
    llvm: &Llvm,
    libraries: &[&Library],
    linkage: Linkage,
    shared_works: bool,
) -> Error {
    // Each package has a folder and a remedy of its own, so only the first is reported.
    let first = libraries[0];
    let mut libraries = libraries.to_vec();
    libraries.retain(|library| library.package == first.package);
    if first.kind == LibraryKind::Unexported
        && let Some(project) = Project::of_component(first.name())
    {
        return package(llvm, project.name, first.name());
    }
    let mut file_names = Vec::new();
    for library in &libraries {
        let is_shared = library.package.is_some() && library.kind == LibraryKind::Shared;
        let linkage = if is_shared { Linkage::Shared } else { linkage };
        file_names.push(library_files::usual_file(llvm, library, linkage).file_name);
    }
    let mut advice = package_advice(llvm, &libraries);
    if shared_works {
        advice = format!("use --link-shared, or {advice}");
    }
    lacking(llvm.installation_of(first), &file_names).advise_below(advice)
}

/// libLLVM, or the error that says how to get it.
pub(crate) fn required_libllvm(llvm: &Llvm) -> Result<LibraryFile> {
    if let Some(file) = llvm.libllvm()? {
        return Ok(file);
    }
    let [name, ..] = library_files::libllvm_names(llvm);
    let mut advice = String::from("install LLVM's shared library");
    let installation = llvm.installation.as_ref();
    if let Some(tree) = installation.and_then(Installation::build_tree) {
        advice = if llvm.components.graph.libllvm().is_some() {
            build_advice(tree, &[LIBLLVM])
        } else {
            format!(
                "configure {} with -DLLVM_BUILD_LLVM_DYLIB=ON",
                tree.display()
            )
        };
    }
    if library_files::ships(llvm, Linkage::Static).unwrap_or(false) {
        advice = format!("use --link-static, or {advice}");
    }
    let file_name = llvm.settings.platform.file_name(&name, Linkage::Shared);
    Err(lacking(installation, &[file_name]).advise_below(advice))
}

/// The error for `subject`, which is a part of a package that was not found.
pub(crate) fn package(llvm: &Llvm, package: &str, subject: &str) -> Error {
    let version = llvm.version();
    let error = |problem: String| Error::new(ErrorKind::MissingPackage, problem);
    let Some(installation) = &llvm.installation else {
        let problem =
            format!("{subject} needs {package}, which the catalog of LLVM {version} lacks");
        return error(problem).advise("ask an installation that has it, or a catalog of one");
    };
    let prefix = installation.prefix().display();
    let mut install = projects::install_advice(package, version.major());
    if let Some(tree) = installation.build_tree() {
        let project = package.to_ascii_lowercase();
        install = format!(
            "add {project} to LLVM_ENABLE_PROJECTS in {}",
            tree.display()
        );
    } else if !installation.has_cmake_files() {
        return error(format!(
            "{subject} needs the CMake files of {package}, and LLVM {version} in {prefix} has none"
        ))
        .advise_below("install its lib/cmake, or choose another LLVM");
    }
    error(format!(
        "{subject} needs {package}, which is not installed with LLVM {version} in {prefix}"
    ))
    .advise_below(format!(
        "{install}, name its prefix with --package-prefix, or choose an LLVM that has it"
    ))
}

fn build_advice(tree: &Path, targets: &[&str]) -> String {
    let mut tree = tree.display().to_string();
    if tree.contains(|letter: char| !letter.is_alphanumeric() && !"/\\:._-+".contains(letter)) {
        tree = format!("'{}'", tree.replace('\'', r"'\''"));
    }
    let targets = targets.join(" ");
    format!("build what is missing: cmake --build {tree} --target {targets}")
}

/// What to install or to build to get these libraries.
pub(crate) fn package_advice(llvm: &Llvm, libraries: &[&Library]) -> String {
    if let Some(first) = libraries.first()
        && let Some(tree) = llvm
            .installation_of(first)
            .and_then(Installation::build_tree)
    {
        let targets: Vec<&str> = libraries.iter().map(|library| library.name()).collect();
        return build_advice(tree, &targets);
    }
    let major = llvm.version().major();
    if let Some(package) = libraries.first().and_then(|library| library.package()) {
        return projects::install_advice(package, major);
    }
    if libraries.iter().all(|library| is_pollys(library)) {
        return format!(
            "install Polly's development package (libpolly-{major}-dev on Debian and Ubuntu)"
        );
    }
    let has_component = libraries.iter().any(|library| library.is_component());
    if has_component && llvm.components.linkage() == Linkage::Static {
        return format!(
            "install LLVM's component libraries (llvm-{major}-dev on Debian and Ubuntu, \
             llvm-static on Fedora)"
        );
    }
    "choose an LLVM that has them".to_owned()
}

pub(crate) fn is_pollys(library: &Library) -> bool {
    library.name().starts_with("Polly")
}

#[cfg(not(feature = "symbols"))]
pub(crate) fn symbols_feature(library: &Library) -> Error {
    let name = library.name();
    let problem = format!("this link takes a look at the symbols of {name}");
    Error::new(ErrorKind::Unsupported, problem).advise("turn on the Cargo feature `symbols`")
}

fn lacking(installation: Option<&Installation>, file_names: &[String]) -> Error {
    let place = match installation {
        Some(installation) => installation.lib_dir().display().to_string(),
        None => "this catalog".to_owned(),
    };
    let problem = format!("missing from {place}: {}", abridged(file_names, ", ", 3));
    Error::new(ErrorKind::MissingLibrary, problem)
}
