//! Decides which kind of line a request gets: its packages, its link mode and its artifact's flags.

use std::borrow::Cow;

use super::attempt::Attempt;
use super::roots::Roots;
use super::{files, flags, plugin, relaxation, run_path, unfolding};
use crate::names::graph::Id;
use crate::reading::packages;
use crate::{
    Artifact, ErrorKind, LinkLine, LinkMode, Linkage, Llvm, Platform, Policy, Request, Result,
    Setting,
};

pub(crate) fn link(llvm: &Llvm, request: &Request) -> Result<LinkLine> {
    llvm.check(&[Setting::LibDir])?;
    let artifact = request.artifact;
    let request = request.clone().mode(artifact.mode(request.mode)?);
    let llvm = with_packages(llvm, &request)?;
    let mut line = match artifact {
        Artifact::Plugin => plugin::line(&llvm, &request)?,
        _ => line_in_best_mode(&llvm, &request)?,
    };
    line.artifact = artifact;
    line.options = artifact.options(line.platform, &line.libraries);
    line.forbids_relaxation = relaxation::endangers(&llvm, &line);
    if !request.without_run_path {
        run_path::add(&llvm, &mut line);
    }
    // With the C++ runtime on the line, a C compiler can drive the link too.
    if matches!(artifact, Artifact::Library | Artifact::StaticExecutable) {
        let runtime = flags::cxx_runtime(&llvm, &line);
        line.system_libraries
            .retain(|other| Some(other) != runtime.as_ref());
        line.system_libraries.extend(runtime);
    }
    if artifact == Artifact::Library && !llvm.settings.position_independent {
        let warning = "this LLVM was built with LLVM_ENABLE_PIC off, \
                       so a linker may refuse its archives in a shared library";
        line.warnings.push(warning.to_owned());
    }
    if artifact == Artifact::Jit && line.platform == Platform::Msvc {
        let warning = "Microsoft's linker cannot export every function; \
                       mark those that compiled code calls with __declspec(dllexport)";
        line.warnings.push(warning.to_owned());
    }
    Ok(line)
}

/// `llvm` with the packages of a request, and the libraries that it names and those need.
pub(crate) fn libraries_of<'a>(
    llvm: &'a Llvm,
    request: &Request,
) -> Result<(Cow<'a, Llvm>, Vec<Id>)> {
    let llvm = with_packages(llvm, request)?;
    let roots = Roots::of(request, &llvm.components, |_| Ok(true))?;
    let order = llvm.components.graph.link_order(&roots.all)?;
    Ok((llvm, order))
}

/// `llvm` with the packages of a request, and with the dependencies that their files leave out.
fn with_packages<'a>(llvm: &'a Llvm, request: &Request) -> Result<Cow<'a, Llvm>> {
    // `llvm-config` knows no packages.
    if request.policy == Policy::LlvmConfig {
        return Ok(Cow::Borrowed(llvm));
    }
    let llvm = packages::for_names(llvm, &request.required, &request.optional)?;
    if llvm.packages.is_empty() || request.without_dependencies {
        return Ok(llvm);
    }
    let roots = Roots::of(request, &llvm.components, |_| Ok(true))?;
    Ok(unfolding::completed(&llvm, &roots.all)?.map_or(llvm, Cow::Owned))
}

fn line_in_best_mode(llvm: &Llvm, request: &Request) -> Result<LinkLine> {
    let with_components = |linkage| Attempt::new(llvm, request, None, linkage)?.line();
    // What libLLVM does not hold comes from archives.
    let with_libllvm = |file| Attempt::new(llvm, request, Some(file), Linkage::Static)?.line();
    if request.mode == LinkMode::Static {
        return with_components(Linkage::Static);
    }
    if llvm.components.linkage() == Linkage::Shared {
        return with_components(Linkage::Shared);
    }
    if request.mode == LinkMode::Shared {
        return with_libllvm(files::required_libllvm(llvm)?);
    }
    let as_llvm_config = request.policy == Policy::LlvmConfig;
    if request.mode == LinkMode::Default && as_llvm_config {
        llvm.check(&[Setting::Libllvm])?;
    }
    if request.mode == LinkMode::Default
        && as_llvm_config
        && llvm.settings.prefers_libllvm
        && let Some(libllvm) = files::libllvm(llvm)?
    {
        return with_libllvm(libllvm);
    }

    // Archives are preferred, and libLLVM stands in where they were not shipped. One archive that
    // is missing among many is a fault to report, though `llvm-config` falls back then too.
    let error = match with_components(Linkage::Static) {
        Err(error) if error.kind() == ErrorKind::MissingLibrary => error,
        result => return result,
    };
    if !as_llvm_config && files::ships(llvm, Linkage::Static)? {
        return Err(error);
    }
    match files::libllvm(llvm)? {
        Some(libllvm) => with_libllvm(libllvm),
        None => Err(error),
    }
}
