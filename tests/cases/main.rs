//! The binary against real LLVM installations, linkers and build systems.

mod cache;
mod executor;
mod link;
mod ninja;
mod recipes;
mod remote;
