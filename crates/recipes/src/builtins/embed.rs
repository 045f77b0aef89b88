//! A file's bytes as C, C++ or Rust.
//!
//! C gets `unsigned char SYMBOL[]`, with one NUL after the bytes, and `int SYMBOL_length`. Rust
//! gets a `&[u8]`. All are aligned to 16 bytes, since LLVM's bitcode reader wants 4 and an object
//! file 8.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub(super) const C_START: &str = r#"/* Made by llvm-components. */
#ifdef __cplusplus
extern "C" {
#endif
"#;

pub(super) const C_END: &str = "#ifdef __cplusplus\n}\n#endif\n";

const C_ALIGNED: &str = "#ifdef _MSC_VER
__declspec(align(16))
#else
__attribute__((aligned(16)))
#endif
";

const C_LONG_STRINGS: &str = r#"#ifdef __GNUC__
#pragma GCC diagnostic ignored "-Woverlength-strings"
#endif
"#;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum EmbedForm {
    String,
    Array,
    Incbin,
    Rust,
    RustIncbin,
}

impl EmbedForm {
    pub const ALL: [Self; 5] = [
        Self::String,
        Self::Array,
        Self::Incbin,
        Self::Rust,
        Self::RustIncbin,
    ];

    pub fn keyword(self) -> &'static str {
        match self {
            Self::String => "string",
            Self::Array => "array",
            Self::Incbin => "incbin",
            Self::Rust => "rust",
            Self::RustIncbin => "rust-incbin",
        }
    }

    pub fn is_rust(self) -> bool {
        matches!(self, Self::Rust | Self::RustIncbin)
    }

    pub fn uses_assembler(self) -> bool {
        matches!(self, Self::Incbin | Self::RustIncbin)
    }
}

pub(super) struct Payload<'a> {
    bytes: Vec<u8>,
    /// The path by which the generated file names it.
    reference: PathBuf,
    symbol: &'a str,
}

impl<'a> Payload<'a> {
    pub fn read(file: &Path, reference: PathBuf, symbol: &'a str) -> io::Result<Self> {
        let bytes = fs::read(file)?;
        if i32::try_from(bytes.len()).is_err() {
            return Err(io::Error::other("a file to embed must be below 2 GiB"));
        }
        Ok(Self {
            bytes,
            reference,
            symbol,
        })
    }

    pub fn write(&self, form: EmbedForm, out: &mut dyn Write) -> io::Result<()> {
        let write_definition = match form {
            EmbedForm::Rust => return self.write_rust(out),
            EmbedForm::RustIncbin => return self.write_rust_incbin(out),
            EmbedForm::String => Self::write_string,
            EmbedForm::Array => Self::write_array,
            EmbedForm::Incbin => Self::write_incbin,
        };
        write!(out, "{C_START}")?;
        write_definition(self, out)?;
        writeln!(out, "int {}_length = {};", self.symbol, self.bytes.len())?;
        write!(out, "{C_END}")
    }

    fn write_string(&self, out: &mut dyn Write) -> io::Result<()> {
        write!(out, "{C_LONG_STRINGS}{C_ALIGNED}")?;
        write!(out, "unsigned char {}[] = \"\"", self.symbol)?;
        for line in self.bytes.chunks(512) {
            write!(out, "\n{}", c_string(line))?;
        }
        writeln!(out, ";")
    }

    fn write_array(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{C_ALIGNED}unsigned char {}[] = {{", self.symbol)?;
        for line in self.bytes.chunks(32) {
            for byte in line {
                write!(out, "{byte},")?;
            }
            writeln!(out)?;
        }
        writeln!(out, "0}};")
    }

    fn write_incbin(&self, out: &mut dyn Write) -> io::Result<()> {
        let label = |name: &str| format!(r#"".data\n.globl {name}\n.balign 16\n{name}:\n""#);
        writeln!(out, "/* {} */", self.fingerprint())?;
        writeln!(out, "__asm__(")?;
        // These platforms put an underscore before a C name.
        writeln!(
            out,
            "#if defined(__APPLE__) || (defined(_WIN32) && !defined(_WIN64))"
        )?;
        writeln!(out, "{}", label(&format!("_{}", self.symbol)))?;
        writeln!(out, "#else\n{}\n#endif", label(self.symbol))?;
        writeln!(out, "{}", c_string(self.incbin().as_bytes()))?;
        writeln!(out, r#"".byte 0\n.text");"#)
    }

    fn write_rust(&self, out: &mut dyn Write) -> io::Result<()> {
        let path = self.reference.to_string_lossy();
        writeln!(out, "// Made by llvm-components. {}", self.fingerprint())?;
        writeln!(out, "#[allow(non_upper_case_globals)]")?;
        writeln!(out, "pub static {}: &[u8] = {{", self.symbol)?;
        writeln!(out, "    #[repr(C, align(16))]")?;
        writeln!(out, "    struct Aligned([u8; {}]);", self.bytes.len())?;
        writeln!(
            out,
            "    static BYTES: Aligned = Aligned(*include_bytes!({path:?}));"
        )?;
        writeln!(out, "    &BYTES.0")?;
        writeln!(out, "}};")
    }

    fn write_rust_incbin(&self, out: &mut dyn Write) -> io::Result<()> {
        let symbol = self.symbol;
        // In `global_asm!`, `{0}` is the symbol, and any other brace must be doubled.
        let incbin = self.incbin().replace('{', "{{").replace('}', "}}");
        let assembly = [".data\n.globl {0}\n.balign 16\n{0}:\n", &incbin, ".text"].concat();
        writeln!(out, "// Made by llvm-components. {}", self.fingerprint())?;
        writeln!(
            out,
            "core::arch::global_asm!({assembly:?}, sym {symbol}_bytes);"
        )?;
        writeln!(out, "unsafe extern \"C\" {{")?;
        let length = self.bytes.len();
        writeln!(out, "    safe static {symbol}_bytes: [u8; {length}];")?;
        writeln!(out, "}}")?;
        writeln!(out, "#[allow(non_upper_case_globals)]")?;
        writeln!(out, "pub static {symbol}: &[u8] = &{symbol}_bytes;")
    }

    fn incbin(&self) -> String {
        let path = self.reference.as_os_str().as_encoded_bytes();
        format!(".incbin {}\n", c_string(path))
    }

    /// A form that only names the payload must still change with it, or it would not be compiled
    /// again.
    fn fingerprint(&self) -> String {
        format!("The payload's BLAKE3 is {}.", blake3::hash(&self.bytes))
    }
}

/// A literal for C or for an assembler. `?` is escaped against trigraphs.
pub(super) fn c_string(bytes: &[u8]) -> String {
    let mut literal = String::from('"');
    for &byte in bytes {
        if (b' '..=b'~').contains(&byte) && !b"\"\\?".contains(&byte) {
            literal.push(byte.into());
            continue;
        }
        literal.push('\\');
        for octal_digit in [byte / 64, byte / 8 % 8, byte % 8] {
            literal.push((b'0' + octal_digit).into());
        }
    }
    literal + "\""
}
