#![doc = include_str!("../README.md")]

// - A known program goes in `known_programs.rs`, and what is special about it in `behaviour/`.
// - A flag that can never be cached goes in `flags/uncacheable.rs`, and any other in `flags/table.rs`.
// - `include_scanner/` and `defaults.rs` serve only workers, which need a command's files before it
//   has run.

mod behaviour;
mod command_line;
mod defaults;
mod diagnostics;
mod flags;
mod include_scanner;
mod known_programs;
mod output_names;
mod output_search;
mod rebase;
mod remote_execution;

pub use behaviour::ProgramTable;
pub use command_line::{arguments_of, words_in};
pub use defaults::{CompilerDefaults, DefaultsCache};
pub use diagnostics::{SeenDiagnostics, coloured_diagnostics};
pub use include_scanner::IncludeScanner;
pub use known_programs::KnownProgram;

// Only the other crates of this project need these.
#[doc(hidden)]
pub use {
    behaviour::{is_never_hermetic, name_to_vouch_for},
    flags::{
        absolute_inputs_in, depends_on_processor, may_precede_path, names_profile_folder,
        prefix_map_in, records_working_folder, sets_compilation_folder, variant_in_flags,
    },
    known_programs::{expected_time, is_launch},
    output_names::OutputNames,
    output_search::{
        has_offload_kernels, may_hash_command_line, may_hash_source_path, may_hide_paths,
        may_show_folder, may_show_name,
    },
    remote_execution::can_run_elsewhere,
};
