//! The binary against real LLVM installations, linkers and build systems.

mod answers;
mod bad_input;
mod build_scripts;
mod build_systems;
mod built_in;
mod catalogs;
mod choosing;
mod doctor;
mod embedding;
mod executing;
mod faults;
mod forking;
mod graphs;
mod layouts;
mod linking;
mod manifests;
mod needs;
mod platforms;
mod recipes;
mod stand_in;
mod sysroots;
