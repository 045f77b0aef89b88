//! Checks that the headers, the libraries and the tools are there and are of one version.

use super::version_marks;
use crate::model::library_files;
use crate::read::headers::Header;
use crate::{Fault, Finding, Installation, Linkage, Llvm, Result, Version};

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

const CONFIG_HEADER: &str = "llvm/Config/llvm-config.h";
const C_HEADER: &str = "llvm-c/Core.h";

/// The component libraries are the measure, since they are what a program ends up with.
pub(super) fn check_headers_and_libraries(
    llvm: &Llvm,
    installation: &Installation,
) -> Result<Vec<Finding>> {
    let root = &installation.root;
    let folders = installation.include_dirs();
    let find = |header: &str| {
        let mut candidates = folders.iter().map(|folder| folder.join(header));
        candidates.find_map(|path| root.reach(&path))
    };
    let Some(config_header) = find(CONFIG_HEADER) else {
        return Ok(vec![missing_header(CONFIG_HEADER, installation)]);
    };
    let Some(c_header) = find(C_HEADER).and_then(|path| root.resolve(&path)) else {
        return Ok(vec![missing_header(C_HEADER, installation)]);
    };

    let package = llvm.version();
    let libraries = version_of_libraries(llvm)?.unwrap_or(package.clone());
    let mut mismatches = Vec::new();
    if let Ok(version) =
        Header::find_config(&config_header, root).and_then(|header| header.version())
        && !version.has_numbers_of(&libraries)
    {
        mismatches.push(format!("{} is of LLVM {version}", config_header.display()));
    }
    if let Some(release) = version_marks::of_c_header(&c_header)
        && release != libraries.major()
    {
        mismatches.push(format!("{} is of LLVM {release}", c_header.display()));
    }
    if !package.has_numbers_of(&libraries) {
        mismatches.push(format!("the package files are of LLVM {package}"));
    }
    if let Some(path) = llvm.libllvm()?.and_then(|file| file.path)
        && let Some(real) = root.resolve(&path)
        && let Some(release) = version_marks::of_binary(&real)
        && release != libraries.major()
    {
        mismatches.push(format!("libLLVM is of LLVM {release}"));
    }

    let mut findings = Vec::new();
    for mismatch in mismatches {
        findings.push(Finding::fatal(
            Fault::MixedVersions,
            format!("{mismatch}, but the libraries are of {libraries}"),
            "remove what is left of the other version, and install this one again",
        ));
    }
    Ok(findings)
}

fn missing_header(header: &str, installation: &Installation) -> Finding {
    let folder = &installation.include_dirs()[0];
    let problem = format!("{} has no {header}", folder.display());
    if header == CONFIG_HEADER && !folder.starts_with(installation.prefix()) {
        let advice = "correct LLVM_INCLUDE_DIRS in LLVMConfig.cmake";
        return Finding::fatal(Fault::BakedInPath, problem, advice);
    }
    let advice = "install LLVM's development package again";
    Finding::fatal(Fault::MissingHeaders, problem, advice)
}

fn version_of_libraries(llvm: &Llvm) -> Result<Option<Version>> {
    let Some(writer) = llvm.components.library("bitwriter") else {
        return Ok(None);
    };
    let path = library_files::path_of(llvm, writer, Linkage::Shared)?;
    Ok(path.and_then(|path| version_marks::of_bitcode_writer(&path)))
}

pub(super) fn check_tools(llvm: &Llvm, installation: &Installation) -> Option<Finding> {
    let major = llvm.version().major();
    let folder = installation.bin_dir();
    let mut mismatches = Vec::new();
    for tool in TOOLS {
        if let Some(real) = installation.root.resolve(&folder.join(tool))
            && let Some(release) = version_marks::of_binary(&real)
            && release != major
        {
            mismatches.push(format!("{tool} is of LLVM {release}"));
        }
    }
    if mismatches.is_empty() {
        return None;
    }
    Some(Finding::minor(
        Fault::MixedTools,
        format!("in {}, {}", folder.display(), mismatches.join(", ")),
        format!("install those of LLVM {major}; an older LLVM cannot read a newer one's bitcode"),
    ))
}
