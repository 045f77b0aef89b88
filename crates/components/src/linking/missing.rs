//! What to say when a library has no file.

use llvm_components_support::abridged;

use super::files;
use crate::{Error, ErrorKind, Library, Linkage, Llvm};

/// `shared_works` says whether the same request could be linked with libLLVM.
pub(crate) fn libraries(
    llvm: &Llvm,
    libraries: &[&Library],
    linkage: Linkage,
    shared_works: bool,
) -> Error {
    let names: Vec<&str> = libraries.iter().map(|library| library.name()).collect();
    let mut advice = package_advice(llvm, libraries);
    if shared_works {
        advice = format!("use --link-shared, or {advice}");
    }
    lacking(llvm, &names, linkage).advise_below(advice)
}

pub(super) fn libllvm(llvm: &Llvm) -> Error {
    let [name, ..] = files::libllvm_names(llvm);
    let mut advice = String::from("install LLVM's shared library");
    if files::ships(llvm, Linkage::Static).unwrap_or(false) {
        advice = format!("use --link-static, or {advice}");
    }
    lacking(llvm, &[&name], Linkage::Shared).advise_below(advice)
}

/// What to install to get these libraries.
pub(crate) fn package_advice(llvm: &Llvm, libraries: &[&Library]) -> String {
    let major = llvm.version().major();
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

fn lacking(llvm: &Llvm, names: &[&str], linkage: Linkage) -> Error {
    let place = match &llvm.installation {
        Some(installation) => installation.lib_dir().display().to_string(),
        None => "this catalog".to_owned(),
    };
    let file_name = |name: &&str| llvm.settings.platform.file_name(name, linkage);
    let files: Vec<String> = names.iter().map(file_name).collect();
    let problem = format!("missing from {place}: {}", abridged(&files, ", ", 3));
    Error::new(ErrorKind::MissingLibrary, problem)
}
