//! Turns a library's steps into actions.
//!
//! To add a step, give it a row in `format/steps.rs`, and write its function here: in `bitcode` if
//! it runs one of LLVM's tools, and in `files` if it needs no program. The compiler then asks for
//! its line in `dispatch`. `context` has what every such function uses.

mod bitcode;
mod command;
mod compile;
mod context;
mod dispatch;
mod embed;
mod files;
mod objects;
mod offload;
mod ptx;
mod reserved_words;
mod response_file;
mod sequence;

pub(crate) use sequence::{add_steps, least_actions};
