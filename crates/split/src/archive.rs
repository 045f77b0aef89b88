//! Writes an archive without a symbol table, which is all that `llvm-link` needs.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

pub(crate) fn write_archive(path: &Path, members: &[PathBuf]) -> io::Result<()> {
    let mut archive = BufWriter::new(File::create(path)?);
    archive.write_all(b"!<arch>\n")?;
    for (number, member) in members.iter().enumerate() {
        let bytes = fs::read(member)?;
        let (name, size) = (format!("{number}.bc/"), bytes.len());
        // Between those come a time, an owner, a group and a mode.
        writeln!(
            archive,
            "{name:<16}{0:<12}{0:<6}{0:<6}{1:<8}{size:<10}`",
            0, 644
        )?;
        archive.write_all(&bytes)?;
        if size % 2 == 1 {
            archive.write_all(b"\n")?;
        }
    }
    archive.flush()
}
