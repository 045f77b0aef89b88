//! Link lines: finding an LLVM, answering queries, and linking real programs.

mod artifact_kinds;
mod build_scripts;
mod build_systems;
mod catalogs;
pub mod clang_lld_mlir;
mod cmake_expressions;
mod damaged_installations;
mod doctor;
mod finding_llvm;
mod layouts;
pub mod link_lines;
mod linker_errors;
mod llvm_config;
mod llvm_config_pitfalls;
mod llvm_config_wrappers;
mod needs;
mod packages;
mod platforms;
mod queries;
mod run_paths;
pub mod sysroots;
mod vendor_installations;
mod why_and_graph;
mod without_cmake_files;
