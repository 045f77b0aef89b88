//! A function, in C or in Rust, that finds an embedded module by its name.

use std::collections::BTreeMap;
use std::io::{self, Write};

use super::embed::{C_END, C_START, c_string};
use super::files::seen_from;

/// One name of a module.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct IndexEntry<'a> {
    pub name: &'a str,
    pub symbol: &'a str,
    /// The generated file that defines the symbol.
    pub file: &'a str,
}

/// `path` is that of the index, whose extension tells the language.
pub(super) fn write(
    function: &str,
    path: &str,
    entries: &[IndexEntry],
    out: &mut dyn Write,
) -> io::Result<()> {
    if path.ends_with(".rs") {
        write_rust(function, path, entries, out)
    } else {
        write_c(function, entries, out)
    }
}

/// The file of each symbol, once.
fn modules<'a>(entries: &[IndexEntry<'a>]) -> BTreeMap<&'a str, &'a str> {
    entries
        .iter()
        .map(|entry| (entry.symbol, entry.file))
        .collect()
}

/// A name for a parameter that hides no module.
fn parameter(usual: &str, entries: &[IndexEntry]) -> String {
    let mut name = usual.to_owned();
    while entries.iter().any(|entry| entry.symbol == name) {
        name.insert_str(0, "the_");
    }
    name
}

fn write_rust(
    function: &str,
    path: &str,
    entries: &[IndexEntry],
    out: &mut dyn Write,
) -> io::Result<()> {
    writeln!(out, "// Made by llvm-components.")?;
    for file in modules(entries).values() {
        let relative = seen_from(path, file);
        writeln!(out, "include!({:?});", relative.to_string_lossy())?;
    }
    let key = parameter("name", entries);
    writeln!(out, "\n/// The module for a variant, a device or an alias.")?;
    writeln!(
        out,
        "pub fn {function}({key}: &str) -> Option<&'static [u8]> {{"
    )?;
    writeln!(out, "    match {key} {{")?;
    for IndexEntry { name, symbol, .. } in entries {
        writeln!(out, "        {name:?} => Some({symbol}),")?;
    }
    writeln!(out, "        _ => None,\n    }}\n}}")
}

fn write_c(function: &str, entries: &[IndexEntry], out: &mut dyn Write) -> io::Result<()> {
    let key = parameter("name", entries);
    let length = parameter("length", entries);
    write!(out, "#include <string.h>\n{C_START}")?;
    for symbol in modules(entries).keys() {
        writeln!(out, "extern unsigned char {symbol}[];")?;
        writeln!(out, "extern int {symbol}_length;")?;
    }
    writeln!(
        out,
        "const unsigned char *{function}(const char *{key}, size_t *{length}) {{"
    )?;
    for IndexEntry { name, symbol, .. } in entries {
        write!(out, "  if (!strcmp({key}, {}))", c_string(name.as_bytes()))?;
        writeln!(
            out,
            " return *{length} = (size_t){symbol}_length, {symbol};"
        )?;
    }
    write!(out, "  return NULL;\n}}\n{C_END}")
}
