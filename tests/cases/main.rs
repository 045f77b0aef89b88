//! The binary against real LLVM installations, linkers and build systems.

mod answers;
mod bad_input;
mod build_scripts;
mod build_systems;
mod catalogs;
mod choosing;
mod doctor;
mod faults;
mod graphs;
mod layouts;
mod linking;
mod needs;
mod platforms;
mod stand_in;
mod sysroots;
