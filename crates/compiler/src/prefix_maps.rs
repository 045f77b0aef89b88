//! The flags that have a compiler write other paths than the real ones.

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
