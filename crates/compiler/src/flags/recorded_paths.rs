//! The flags that decide which paths a compiler records in its output.

use super::table::{Flag, FlagKind};

/// The old and the new start of paths, if this is a flag such as `-ffile-prefix-map=OLD=NEW`.
pub fn prefix_map_in(argument: &str) -> Option<(&str, &str)> {
    let (flag, map) = argument.split_once('=')?;
    if !flag.starts_with('-') || !flag.ends_with("-prefix-map") {
        return None;
    }
    map.split_once('=')
}

/// Whether a compile with these arguments has debug information that names its working folder.
pub fn records_working_folder(arguments: &[String], is_that_folder: impl Fn(&str) -> bool) -> bool {
    let mut has_debug_information = false;
    for word in arguments {
        let is_level = |rest: &str| rest.is_empty() || rest.starts_with(['1', '2', '3']);
        match word.strip_prefix("-g") {
            Some("0") => has_debug_information = false,
            Some(rest)
                if is_level(rest)
                    || rest.starts_with("gdb")
                    || rest.starts_with("dwarf")
                    || rest.starts_with("line-") =>
            {
                has_debug_information = true;
            }
            _ => {}
        }
        if let Some((flag, folder)) = word.split_once('=')
            && ["-fdebug-compilation-dir", "-ffile-compilation-dir"].contains(&flag)
            && !folder.starts_with('/')
        {
            return false;
        }
        if !word.starts_with("-fmacro")
            && prefix_map_in(word).is_some_and(|(old, _)| is_that_folder(old))
        {
            return false;
        }
    }
    has_debug_information
}

/// Whether this is a flag such as `-fdebug-compilation-dir=FOLDER`.
pub fn sets_compilation_folder(argument: &str) -> bool {
    argument.contains("-compilation-dir=")
}

/// Whether this flag tells GCC where to look for profiles.
pub fn names_profile_folder(argument: &str) -> bool {
    argument.starts_with("-fprofile-use=") || argument.starts_with("-fprofile-dir=")
}

/// The arguments that are absolute paths, but for those that name what the compile writes.
pub fn absolute_inputs_in(arguments: &[String]) -> Vec<&str> {
    let mut paths = Vec::new();
    let mut is_output = false;
    for word in arguments {
        if word.starts_with('/') && !is_output {
            paths.push(word.as_str());
        }
        is_output = Flag::parse(word)
            .is_some_and(|flag| flag.kind == FlagKind::OutputName && flag.takes_next());
    }
    paths
}
