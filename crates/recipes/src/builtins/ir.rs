//! Two passes over LLVM's textual IR, in which each global starts a line of its own.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;

/// External linkage is the one that is not written on a definition.
#[rustfmt::skip]
const OTHER_LINKAGES: [&str; 11] = [
    "private", "internal", "available_externally", "linkonce", "linkonce_odr", "weak", "weak_odr", "common", "appending",
    "extern_weak", "external",
];

/// Drops `opencl.ocl.version`, and makes external definitions `linkonce_odr`, so that unused ones vanish in a link.
pub(super) fn prepare(text: &Path, out: &mut dyn Write) -> io::Result<()> {
    for line in BufReader::new(File::open(text)?).lines() {
        let line = line?;
        match linkage_gap(&line) {
            Some(at) => writeln!(out, "{}linkonce_odr {}", &line[..at], &line[at..])?,
            None if line.starts_with("!opencl.ocl.version =") => {}
            None => writeln!(out, "{line}")?,
        }
    }
    Ok(())
}

/// Where the linkage would stand, if this line defines an external function or variable.
fn linkage_gap(line: &str) -> Option<usize> {
    let rest = line.strip_prefix("define ").or_else(|| {
        let rest = after_name(line.strip_prefix('@')?).strip_prefix(" = ")?;
        let kind = rest
            .split(' ')
            .find(|word| ["global", "constant", "alias", "ifunc"].contains(word))?;
        ["global", "constant"].contains(&kind).then_some(rest)
    })?;
    (!OTHER_LINKAGES.contains(&rest.split(' ').next()?)).then_some(line.len() - rest.len())
}

fn after_name(text: &str) -> &str {
    match text.strip_prefix('"') {
        Some(quoted) => quoted.split_once('"').map_or("", |(_, rest)| rest),
        None => text.trim_start_matches(|letter| letter != ' ' && letter != '('),
    }
}

/// Fails if a function is declared that is not one of LLVM's intrinsics.
pub(super) fn check(text: &Path, library: &str) -> io::Result<()> {
    let mut unresolved = Vec::new();
    for line in BufReader::new(File::open(text)?).lines() {
        let line = line?;
        let name = line
            .strip_prefix("declare ")
            .and_then(|rest| rest.split_once('@'))
            .map(|(_, rest)| &rest[..rest.len() - after_name(rest).len()]);
        unresolved.extend(
            name.map(|name| name.trim_matches('"').to_owned())
                .filter(|name| !name.starts_with("llvm.")),
        );
    }
    if unresolved.is_empty() {
        return Ok(());
    }
    Err(io::Error::other(format!(
        "{library} calls functions that it does not define: {}",
        unresolved.join(", ")
    )))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_external_definitions_get_a_linkage() {
        for (line, gap) in [
            ("define dso_local void @f() {", Some(7)),
            ("define weak_odr void @f() {", None),
            (
                "@x = local_unnamed_addr addrspace(4) constant i32 1",
                Some(5),
            ),
            (r#"@"a = global b" = global i32 1"#, Some(18)),
            ("@x = external global i32", None),
            (r#"@x = alias i32, ptr @y, partition " global ""#, None),
            ("declare void @f()", None),
        ] {
            assert_eq!(linkage_gap(line), gap, "{line}");
        }
    }
}
