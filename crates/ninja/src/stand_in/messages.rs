//! Ninja's words for the errors that are well known by them. The rest keep this crate's.

use crate::{Error, ErrorKind, pipeline};

pub(super) fn message_for(error: &Error) -> String {
    use pipeline::ErrorKind::{Cycle, DuplicateOutput, Missing};

    const NO_RULE: &str = "missing and no known rule to make it";
    if let Some(cause) = error.cause::<pipeline::Error>() {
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
