//! Link lines: finding an LLVM, answering queries, and linking real programs.

mod artifact_kinds;
mod build_scripts;
mod build_systems;
mod catalogs;
mod clang_lld_mlir;
mod cmake_expressions;
mod cmake_scripts;
mod component_names;
mod damaged_installations;
mod doctor;
mod finding_llvm;
mod layouts;
mod ldflags;
mod link_lines;
mod linker_errors;
mod llvm_config;
mod llvm_config_pitfalls;
mod llvm_config_wrappers;
mod needs;
mod packages;
mod queries;
mod sysroots;
mod why_and_graph;
mod windows_and_macos;
mod without_cmake_files;
