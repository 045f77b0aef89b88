//! Chooses the LLVM whose `llvm-dis` can read some bitcode, and runs that tool.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use llvm_components_resolver::{self as resolver, Llvm, Search};
use llvm_components_symbols::Reader;

use crate::code::Code;
use crate::error::{Error, io_error};

/// The LLVM that wrote the newest of some bitcode files if `search` finds it, and else the newest
/// that it finds. An LLVM cannot read the bitcode of a later one.
pub fn llvm_to_read(bitcode: &[PathBuf], search: Search) -> Result<Llvm, resolver::Error> {
    let releases = bitcode.iter().filter_map(|file| release_that_wrote(file));
    if let Some(release) = releases.max()
        && let Ok(requirement) = release.to_string().parse()
        && let Ok(llvm) = search.clone().require(requirement).find()
    {
        return Ok(llvm);
    }
    let candidates = search.candidates().unwrap_or_default();
    match candidates.into_iter().max_by_key(|one| one.version.clone()) {
        Some(newest) => search.at(newest.location).find(),
        None => search.find(),
    }
}

fn release_that_wrote(file: &Path) -> Option<u64> {
    let mut reader = Reader::open(file).ok()?;
    let producer = reader.next_module().ok()??.producer?;
    producer.split('.').next()?.parse().ok()
}

pub(crate) fn disassemble(path: &Path, llvm_dis: &Path) -> Result<Code, Error> {
    let mut command = Command::new(llvm_dis);
    command.stdin(File::open(path).map_err(io_error("use", path))?);
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().map_err(io_error("use", llvm_dis))?;
    let text = child.stdout.take();
    // Another thread reads the text, so that a long message cannot fill its pipe meanwhile.
    let (code, output) = std::thread::scope(|scope| {
        let reader = scope.spawn(|| Code::read(BufReader::with_capacity(1 << 16, text?)).ok());
        let output = child.wait_with_output();
        (reader.join().ok().flatten(), output)
    });
    let output = output.map_err(io_error("use", llvm_dis))?;
    let printed = String::from_utf8_lossy(&output.stderr);
    let (_, message) = printed.split_once("error: ").unwrap_or(("", &printed));
    match code {
        Some(code) if output.status.success() => Ok(code),
        _ => Err(Error::Refused {
            path: path.to_owned(),
            message: message.trim().to_owned(),
        }),
    }
}
