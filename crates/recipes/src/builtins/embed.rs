//! A file's bytes as C, C++ or Rust, and an index of such files.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::Path;

use super::seen_from;

pub(crate) const FORMS: [&str; 5] = ["string", "array", "incbin", "rust", "rust-incbin"];

const C_START: &str =
    "/* Made by llvm-components. */\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n";
const C_END: &str = "#ifdef __cplusplus\n}\n#endif\n";

/// LLVM's bitcode reader wants 4, and an object file 8.
const ALIGNED: &str =
    "#ifdef _MSC_VER\n__declspec(align(16))\n#else\n__attribute__((aligned(16)))\n#endif\n";

/// C gets `unsigned char SYMBOL[]`, with one NUL after the bytes, and `int SYMBOL_length`. Rust gets a `&[u8]`.
/// `reference` is the path by which the generated file names the payload.
pub(super) fn embed(
    form: &str,
    symbol: &str,
    payload: &Path,
    reference: &Path,
    out: &mut dyn Write,
) -> io::Result<()> {
    let bytes = fs::read(payload)?;
    let length = i32::try_from(bytes.len())
        .map_err(|_| io::Error::other("a file to embed must be below 2 GiB"))?;
    // The forms that only name the payload must still change with it, or they would not be compiled again.
    let fingerprint = || format!("The payload's BLAKE3 is {}.", blake3::hash(&bytes));
    if form == "rust" {
        return writeln!(
            out,
            "// Made by llvm-components. {}\n#[allow(non_upper_case_globals)]\npub static {symbol}: &[u8] = {{\n    \
             #[repr(C, align(16))]\n    struct Aligned([u8; {length}]);\n    \
             static BYTES: Aligned = Aligned(*include_bytes!({:?}));\n    &BYTES.0\n}};",
            fingerprint(),
            reference.to_string_lossy()
        );
    }
    let incbin = format!(
        ".incbin {}\n",
        c_string(reference.as_os_str().as_encoded_bytes())
    );
    if form == "rust-incbin" {
        let assembly = format!(
            ".data\n.globl {{0}}\n.balign 16\n{{0}}:\n{}.text",
            incbin.replace('{', "{{").replace('}', "}}")
        );
        return writeln!(
            out,
            "// Made by llvm-components. {}\ncore::arch::global_asm!({assembly:?}, sym {symbol}_bytes);\n\
             unsafe extern \"C\" {{\n    safe static {symbol}_bytes: [u8; {length}];\n}}\n\
             #[allow(non_upper_case_globals)]\npub static {symbol}: &[u8] = &{symbol}_bytes;",
            fingerprint()
        );
    }
    write!(out, "{C_START}")?;
    match form {
        "incbin" => {
            let directive = c_string(incbin.as_bytes());
            let (apple, other) = (format!("_{symbol}"), symbol);
            let start = |section: &str, name: &str| {
                format!("\"{section}\\n.globl {name}\\n.balign 16\\n{name}:\\n\"")
            };
            writeln!(out, "/* {} */\n__asm__(", fingerprint())?;
            writeln!(
                out,
                "#if defined(__APPLE__) || (defined(_WIN32) && !defined(_WIN64))\n{}",
                start(".data", &apple)
            )?;
            writeln!(
                out,
                "#else\n{}\n#endif\n{directive}\n\".byte 0\\n.text\");",
                start(".data", other)
            )?;
        }
        "array" => {
            write!(out, "{ALIGNED}unsigned char {symbol}[] = {{")?;
            for line in bytes.chunks(32) {
                writeln!(out)?;
                line.iter().try_for_each(|byte| write!(out, "{byte},"))?;
            }
            writeln!(out, "\n0}};")?;
        }
        _ => {
            write!(
                out,
                "#ifdef __GNUC__\n#pragma GCC diagnostic ignored \"-Woverlength-strings\"\n#endif\n{ALIGNED}unsigned char {symbol}[] = \"\""
            )?;
            bytes
                .chunks(512)
                .try_for_each(|line| write!(out, "\n{}", c_string(line)))?;
            writeln!(out, ";")?;
        }
    }
    write!(out, "int {symbol}_length = {length};\n{C_END}")
}

/// A literal for C or for an assembler. `?` is escaped against trigraphs.
fn c_string(bytes: &[u8]) -> String {
    let mut literal = String::from('"');
    for &byte in bytes {
        match byte {
            b' '..=b'~' if !b"\"\\?".contains(&byte) => literal.push(byte.into()),
            _ => literal.extend(
                [
                    b'\\',
                    b'0' + (byte >> 6),
                    b'0' + (byte >> 3 & 7),
                    b'0' + (byte & 7),
                ]
                .map(char::from),
            ),
        }
    }
    literal + "\""
}

/// A function from a name to a module. `entries` has a name, a symbol and that symbol's file in turn.
pub(super) fn index(
    function: &str,
    file: &str,
    entries: &[&str],
    out: &mut dyn Write,
) -> io::Result<()> {
    let modules: BTreeMap<&str, &str> = entries
        .chunks_exact(3)
        .map(|entry| (entry[1], entry[2]))
        .collect();
    let mut names = entries.chunks_exact(3).map(|entry| (entry[0], entry[1]));
    if file.ends_with(".rs") {
        writeln!(out, "// Made by llvm-components.")?;
        modules.values().try_for_each(|module| {
            writeln!(
                out,
                "include!({:?});",
                seen_from(file, module).to_string_lossy()
            )
        })?;
        writeln!(
            out,
            "\n/// The module for a variant, a device or an alias.\npub fn {function}(name: &str) -> Option<&'static [u8]> {{\n    match name {{"
        )?;
        names
            .try_for_each(|(name, symbol)| writeln!(out, "        {name:?} => Some({symbol}),"))?;
        return writeln!(out, "        _ => None,\n    }}\n}}");
    }
    write!(out, "#include <string.h>\n{C_START}")?;
    modules.keys().try_for_each(|symbol| {
        writeln!(
            out,
            "extern unsigned char {symbol}[];\nextern int {symbol}_length;"
        )
    })?;
    writeln!(
        out,
        "const unsigned char *{function}(const char *name, size_t *length) {{"
    )?;
    for (name, symbol) in names {
        let name = c_string(name.as_bytes());
        writeln!(
            out,
            "  if (!strcmp(name, {name})) return *length = (size_t){symbol}_length, {symbol};"
        )?;
    }
    write!(out, "  return NULL;\n}}\n{C_END}")
}
