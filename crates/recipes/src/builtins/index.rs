//! A function, in C or in Rust, that finds an embedded module by its name.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use super::embed::{C_END, C_START, c_string};
use super::fallbacks::{AmdName, NvptxName};
use super::files::seen_from;

/// One name of a module.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct IndexEntry<'a> {
    pub name: &'a str,
    pub symbol: &'a str,
    /// The generated file that defines the symbol.
    pub file: &'a str,
}

/// `path` is that of the index, whose extension tells the language. An `ambiguous` name finds no module,
/// and does not fall back to one.
pub(super) fn write(
    function: &str,
    path: &str,
    entries: &[IndexEntry],
    ambiguous: &[&str],
    out: &mut dyn Write,
) -> io::Result<()> {
    if path.ends_with(".rs") {
        write_rust(function, path, entries, ambiguous, out)
    } else {
        write_c(function, entries, ambiguous, out)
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
    ambiguous: &[&str],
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
    let (amd, nvptx) = fallbacks_of(entries, ambiguous);
    if amd.is_empty() && nvptx.is_empty() {
        return writeln!(out, "        _ => None,\n    }}\n}}");
    }
    let [rest, number, processor] =
        ["rest", "number", "processor"].map(|usual| parameter(usual, entries));
    if !amd.is_empty() {
        write!(
            out,
            "        _ if {key}.contains(':') => {{
            let ({processor}, mut {rest}) = {key}.split_at({key}.find(':')?);
            while {rest}.starts_with(':') {{
                {rest} = &{rest}[{rest}.find(['+', '-'])? + 1..];
            }}
            match ({processor}, {rest}) {{\n"
        )?;
        for (name, symbol) in amd {
            let tests = name
                .features
                .iter()
                .map(|feature| format!("{key}.contains({feature:?})"));
            let mut guard = tests.collect::<Vec<_>>().join(" && ");
            if !guard.is_empty() {
                guard.insert_str(0, " if ");
            }
            writeln!(
                out,
                "                ({:?}, {:?}){guard} => Some({symbol}),",
                name.processor, name.rest
            )?;
        }
        writeln!(
            out,
            "                _ => None,\n            }}\n        }}"
        )?;
    }
    if !nvptx.is_empty() {
        write!(
            out,
            "        _ if {key}.starts_with(\"sm_\") => {{
            let {rest} = {key}[3..].trim_start_matches(char::is_numeric);
            let {number}: u32 = {key}[3..{key}.len() - {rest}.len()].parse().ok()?;
            match {rest}.strip_prefix(['a', 'f']).unwrap_or({rest}) {{\n"
        )?;
        for (name, symbol) in nvptx {
            let NvptxName {
                first,
                last,
                rest: ending,
            } = name;
            writeln!(
                out,
                "                {ending:?} if ({first}..={last}).contains(&{number}) => Some({symbol}),"
            )?;
        }
        writeln!(
            out,
            "                _ => None,\n            }}\n        }}"
        )?;
    }
    writeln!(out, "        _ => None,\n    }}\n}}")
}

/// The names of GPUs among the entries, each with its symbol.
type Fallbacks<'a> = (Vec<(AmdName<'a>, &'a str)>, Vec<(NvptxName<'a>, &'a str)>);

/// Of those that fit a name, the first is the best.
fn fallbacks_of<'a>(entries: &[IndexEntry<'a>], ambiguous: &[&str]) -> Fallbacks<'a> {
    let (mut amd, mut nvptx) = (Vec::new(), Vec::new());
    for entry in entries {
        amd.extend(AmdName::parse(entry.name).map(|name| (name, entry.symbol)));
        nvptx.extend(NvptxName::parse(entry.name).map(|name| (name, entry.symbol)));
    }
    // A device that an ambiguous name would serve must not get a module that suits it less.
    for better in ambiguous.iter().filter_map(|name| AmdName::parse(name)) {
        amd.retain(|(name, _): &(AmdName, _)| {
            (name.processor, name.rest) != (better.processor, better.rest)
                || name.features.len() >= better.features.len()
        });
    }
    for better in ambiguous.iter().filter_map(|name| NvptxName::parse(name)) {
        for (name, _) in &mut nvptx {
            if name.rest == better.rest && name.first < better.first {
                name.last = name.last.min(better.first - 1);
            }
        }
    }
    amd.sort_by_key(|(name, _)| Reverse(name.features.len()));
    nvptx.sort_by_key(|(name, _)| (Reverse(name.first), name.last));
    (amd, nvptx)
}

fn write_c(
    function: &str,
    entries: &[IndexEntry],
    ambiguous: &[&str],
    out: &mut dyn Write,
) -> io::Result<()> {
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
    let equals =
        |variable: &str, text: &str| format!("!strcmp({variable}, {})", c_string(text.as_bytes()));
    let found = |symbol: &str| format!("return *{length} = (size_t){symbol}_length, {symbol};");
    for IndexEntry { name, symbol, .. } in entries {
        writeln!(out, "  if ({}) {}", equals(&key, name), found(symbol))?;
    }
    let (amd, nvptx) = fallbacks_of(entries, ambiguous);
    let [rest, number] = ["rest", "number"].map(|usual| parameter(usual, entries));
    if !amd.is_empty() {
        write!(
            out,
            "  if (strchr({key}, ':')) {{
    const char *{rest} = strchr({key}, ':');
    while (*{rest} == ':' && strpbrk({rest}, \"+-\")) {rest} = strpbrk({rest}, \"+-\") + 1;\n"
        )?;
        for (name, symbol) in amd {
            let start = format!("{}:", name.processor);
            write!(
                out,
                "    if (!strncmp({key}, {}, {})",
                c_string(start.as_bytes()),
                start.len()
            )?;
            for feature in name.features {
                write!(out, " && strstr({key}, {})", c_string(feature.as_bytes()))?;
            }
            writeln!(out, " && {}) {}", equals(&rest, name.rest), found(symbol))?;
        }
        writeln!(out, "  }}")?;
    }
    if !nvptx.is_empty() {
        write!(
            out,
            "  if (!strncmp({key}, \"sm_\", 3)) {{
    const char *{rest} = {key} + 3;
    int {number} = 0;
    while (*{rest} >= '0' && *{rest} <= '9' && {number} < 1000) {number} = 10 * {number} + (*{rest}++ - '0');
    if (*{rest} == 'a' || *{rest} == 'f') {rest}++;\n"
        )?;
        for (name, symbol) in nvptx {
            let range = format!("{number} >= {} && {number} <= {}", name.first, name.last);
            writeln!(
                out,
                "    if ({range} && {}) {}",
                equals(&rest, name.rest),
                found(symbol)
            )?;
        }
        writeln!(out, "  }}")?;
    }
    write!(out, "  return NULL;\n}}\n{C_END}")
}
