//! The binary against real LLVM installations, linkers and build systems.

mod answers;
mod bad_input;
mod catalogs;
mod choosing;
mod layouts;
mod linking;
mod platforms;
