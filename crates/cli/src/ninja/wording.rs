//! Ninja's own lines, which editors and scripts look for.

use std::error::Error as _;
use std::fmt::Display;

use llvm_components_ninja::{Error, ErrorKind, pipeline};

use crate::output;

/// Writes a line to stdout.
pub fn inform(message: impl Display) {
    _ = output::print(format!("ninja: {message}\n"));
}

/// Writes a line to stderr. `level` is `warning`, `error` or `fatal`.
pub fn complain(level: &str, message: impl Display) {
    output::print_aside(format!("ninja: {level}: {message}\n"));
}

/// Ninja's words for the errors that are well known by them, and this product's for the rest.
pub fn of_error(error: &Error) -> String {
    use pipeline::ErrorKind::{Cycle, DuplicateOutput, Missing};

    const NO_RULE: &str = "missing and no known rule to make it";
    if let Some(cause) = error
        .source()
        .and_then(|cause| cause.downcast_ref::<pipeline::Error>())
    {
        match (cause.kind(), cause.paths()) {
            (Missing, [file]) => return format!("'{file}' {NO_RULE}"),
            (Missing, [file, output]) => {
                return format!("'{file}', needed by '{output}', {NO_RULE}");
            }
            (Cycle, files) => return format!("dependency cycle: {}", files.join(" -> ")),
            (DuplicateOutput, [file]) => return format!("multiple rules generate {file}"),
            _ => {}
        }
    }
    match (error.kind(), error.paths()) {
        (ErrorKind::UnknownTarget, [name, ..]) if &**name == "clean" => {
            format!("unknown target '{name}', did you mean 'ninja -t clean'?")
        }
        (ErrorKind::UnknownTarget, [name, ..]) if &**name == "help" => {
            format!("unknown target '{name}', did you mean 'ninja -h'?")
        }
        (ErrorKind::UnknownTarget, [name, meant]) => {
            format!("unknown target '{name}', did you mean '{meant}'?")
        }
        (ErrorKind::UnknownTarget, [name]) => format!("unknown target '{name}'"),
        _ => error.to_string(),
    }
}
