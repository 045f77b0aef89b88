//! The library that is preloaded into commands. It has two jobs: `trace` records what a process
//! does, and `fork_server` forks a loaded tool. Nearly all of the workspace's `unsafe` is here.
//!
//! It runs inside programs that know nothing of it. So it allocates nothing, keeps no descriptor
//! open, leaves `errno` alone, and takes its own variables out of the environment before `main`.

#![no_std]
#![allow(unsafe_op_in_unsafe_fn, clippy::missing_safety_doc)]

// These two are a part of the crate around this library too.
mod format;
mod traceable;

#[macro_use]
mod interpose;

mod environment;
mod fork_server;
mod glibc;
mod symbol_lookup;
mod syscalls;
mod trace;

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    syscalls::exit(syscalls::CANNOT_RUN)
}
