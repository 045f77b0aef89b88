//! Reads the headers that a command names in what it prints, as Ninja does for `deps = msvc`.

/// A compiler that prints its headers first prints the name of its source.
const SOURCE_ENDINGS: [&str; 5] = [".c", ".cc", ".cxx", ".cpp", ".c++"];

/// Takes the lines that start with `prefix` out of `printed`, and returns the rest of each.
pub(crate) fn take_headers(printed: &mut Vec<u8>, prefix: &str) -> Vec<Vec<u8>> {
    let mut headers = Vec::new();
    let mut rest = Vec::new();
    for line in printed.split_inclusive(|&byte| byte == b'\n') {
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        let header = line
            .strip_prefix(prefix.as_bytes())
            .map(<[u8]>::trim_ascii_start);
        if let Some(header @ [_, ..]) = header {
            headers.push(header.to_vec());
            continue;
        }
        let lower = line.to_ascii_lowercase();
        let names_source = SOURCE_ENDINGS
            .iter()
            .any(|ending| lower.ends_with(ending.as_bytes()));
        if !names_source || !headers.is_empty() {
            rest.extend_from_slice(line);
            rest.push(b'\n');
        }
    }
    *printed = rest;
    headers
}
