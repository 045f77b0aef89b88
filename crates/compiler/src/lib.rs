#![doc = include_str!("../README.md")]

mod conduct;
mod diagnostics;
mod flags;
mod foresight;
mod includes;
mod output_names;
mod outputs;
mod prefix_maps;
mod probe;
mod respelling;
mod response_file;
mod scripts;
mod search_flags;
mod shell;
mod tools;

pub use conduct::KnownTools;
pub use diagnostics::{SeenDiagnostics, coloured_diagnostics};
pub use flags::{can_run_elsewhere, depends_on_processor, may_precede_path};
pub use foresight::Scanner;
pub use output_names::{OutputNames, escaped_for_make};
pub use outputs::{
    has_offload_kernels, may_hash_command_line, may_hash_source_path, may_hide_paths,
    may_show_folder, may_show_name,
};
pub use prefix_maps::{prefix_map_in, records_working_folder};
pub use probe::{Defaults, Probes};
pub use response_file::{arguments_of, words_in};
pub use scripts::{name_to_vouch_for, tells_of_the_moment};
pub use tools::{Tool, expected_time, is_launch};
