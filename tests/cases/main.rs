//! The binary against real LLVM installations, linkers and build systems.

mod cache;
mod cli;
mod executor;
mod link;
mod ninja;
mod recipes;
mod remote;
mod split;
mod toolchains;

#[path = "../../crates/remote/tests/mock/mod.rs"]
mod mock;
