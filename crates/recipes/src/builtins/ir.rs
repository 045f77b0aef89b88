//! Two passes over LLVM's textual IR, in which each global starts a line of its own.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;

/// Every linkage but that of an external definition, which is not written.
#[rustfmt::skip]
const OTHER_LINKAGES: [&str; 11] = [
    "private", "internal", "available_externally", "linkonce", "linkonce_odr", "weak", "weak_odr",
    "common", "appending", "extern_weak", "external",
];

/// Drops `opencl.ocl.version`, and makes external definitions `linkonce_odr`, so that unused ones
/// vanish in a link.
pub(super) fn prepare(text: &Path, out: &mut dyn Write) -> io::Result<()> {
    for line in BufReader::new(File::open(text)?).lines() {
        let line = line?;
        match linkage_position(&line) {
            Some(at) => writeln!(out, "{}linkonce_odr {}", &line[..at], &line[at..])?,
            None if line.starts_with("!opencl.ocl.version =") => {}
            None => writeln!(out, "{line}")?,
        }
    }
    Ok(())
}

/// Where the linkage would stand, if this line defines an external function or variable.
fn linkage_position(line: &str) -> Option<usize> {
    let rest = line.strip_prefix("define ").or_else(|| variable_in(line))?;
    if OTHER_LINKAGES.contains(&rest.split(' ').next()?) {
        return None;
    }
    Some(line.len() - rest.len())
}

/// What follows `@NAME = `, if that is a variable and not an alias or an ifunc.
fn variable_in(line: &str) -> Option<&str> {
    let (_, after_name) = split_name(line.strip_prefix('@')?);
    let rest = after_name.strip_prefix(" = ")?;
    for word in rest.split(' ') {
        match word {
            "global" | "constant" => return Some(rest),
            "alias" | "ifunc" => return None,
            _ => {}
        }
    }
    None
}

/// Splits the text after an `@` into the name, without any quotes, and the rest.
fn split_name(text: &str) -> (&str, &str) {
    match text.strip_prefix('"') {
        Some(quoted) => quoted.split_once('"').unwrap_or((quoted, "")),
        None => text.split_at(text.find([' ', '(']).unwrap_or(text.len())),
    }
}

/// Fails if a function is declared that is not one of LLVM's intrinsics.
pub(super) fn check(text: &Path, library: &str) -> io::Result<()> {
    let mut unresolved = Vec::new();
    for line in BufReader::new(File::open(text)?).lines() {
        if let Some(declaration) = line?.strip_prefix("declare ")
            && let Some((_, after_sign)) = declaration.split_once('@')
        {
            let (name, _) = split_name(after_sign);
            if !name.starts_with("llvm.") {
                unresolved.push(name.to_owned());
            }
        }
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
        for (line, position) in [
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
            assert_eq!(linkage_position(line), position, "{line}");
        }
    }
}
