//! Which names an umbrella serves, where a distribution ships it in place of a package's libraries.
//!
//! Such a package's files do not list those libraries, so the names are all that there is to go by.

use super::projects::{Project, seems_of_package};

/// The libraries in `clang-cpp`, in any of the releases 13 to 22.
#[rustfmt::skip]
const OF_CLANG: [&str; 46] = [
    "clangAnalysis", "clangAnalysisFlowSensitive", "clangAnalysisFlowSensitiveModels",
    "clangAnalysisLifetimeSafety", "clangAnalysisScalable", "clangAPINotes", "clangARCMigrate",
    "clangAST", "clangASTMatchers", "clangBasic", "clangCodeGen", "clangCrossTU",
    "clangDependencyScanning", "clangDirectoryWatcher", "clangDriver", "clangDynamicASTMatchers",
    "clangEdit", "clangExtractAPI", "clangFormat", "clangFrontend", "clangFrontendTool",
    "clangHandleCXX", "clangHandleLLVM", "clangIndex", "clangIndexSerialization", "clangInstallAPI",
    "clangInterpreter", "clangLex", "clangOptions", "clangParse", "clangRewrite",
    "clangRewriteFrontend", "clangSema", "clangSerialization", "clangStaticAnalyzerCheckers",
    "clangStaticAnalyzerCore", "clangStaticAnalyzerFrontend", "clangSupport", "clangTooling",
    "clangToolingASTDiff", "clangToolingCore", "clangToolingInclusions",
    "clangToolingInclusionsStdlib", "clangToolingRefactoring", "clangToolingSyntax",
    "clangTransformer",
];

/// No umbrella holds a library whose name starts in one of these ways, in lower case.
#[rustfmt::skip]
const LEFT_OUT: [&str; 21] = [
    "clangapplyreplacements", "clangchangenamespace", "clangdaemon", "clangdmain", "clangdmonitoring",
    "clangdoc", "clangdremote", "clangdsupport", "clanginclude", "clangmove", "clangpseudo",
    "clangquery", "clangreorderfields", "clangtidy",
    "mlircapi", "mlirexecutionengine", "mlirjitrunner", "mlirmliroptmain",
    "mlirsparsetensorruntime", "mlirtablegen", "mlirtblgen",
];

/// Whether a lower-case name is that of a library in the project's umbrella.
///
/// Each release adds libraries, so a name that is not known counts, unless it is a typo of one
/// that is.
pub(super) fn holds(project: &Project, name: &str) -> bool {
    let is_library_name = name.bytes().all(|byte| byte.is_ascii_alphanumeric());
    let is_of_project = seems_of_package(name, project.name) && name.len() > project.name.len();
    if !is_library_name || !is_of_project || is_left_out(name) {
        return false;
    }
    let mut is_typo = false;
    for known in known_names(project.name) {
        match strsim::osa_distance(name, &known.to_ascii_lowercase()) {
            0 => return true,
            1 => is_typo = true,
            _ => {}
        }
    }
    !is_typo
}

pub(super) fn is_left_out(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    // MLIR's GPU passes use this part of the execution engine.
    if name == "mlirexecutionengineutils" {
        return false;
    }
    let is_for_tests =
        name.starts_with("mlirtest") || name.ends_with("testpasses") || name == "mlirmeshtest";
    is_for_tests || LEFT_OUT.iter().any(|start| name.starts_with(start))
}

/// MLIR has hundreds, which change with each release, so none of those is listed.
pub(super) fn known_names(package: &str) -> &'static [&'static str] {
    match package {
        "Clang" => &OF_CLANG,
        _ => &[],
    }
}
