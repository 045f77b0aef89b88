//! Reads the stand-in's name, and those of its arguments that count wherever they stand.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::{Error, LinkMode, LlvmChoice, Result};

/// The name of the program.
pub const NAME: &str = "llvm-config";

/// The flags of an [`LlvmChoice`] that the stand-in takes. Each has a value.
pub const CHOICE_FLAGS: [&str; 4] = ["--llvm", "--sysroot", "--release", "--catalog"];

/// The part of a program's name after `llvm-config`, if it starts so.
pub fn name_suffix(program: &OsStr) -> Option<&str> {
    let name = Path::new(program).file_name()?.to_str()?;
    Some(name.strip_prefix(NAME)?.trim_end_matches(".exe"))
}

/// The last flag for a link mode wins.
pub(super) fn mode_of(words: &[String]) -> LinkMode {
    let mut mode = LinkMode::Default;
    for word in words {
        match word.as_str() {
            "--link-static" => mode = LinkMode::Static,
            "--link-shared" => mode = LinkMode::Shared,
            "--ignore-libllvm" => mode = LinkMode::Components,
            _ => {}
        }
    }
    mode
}

/// The version in the end of a name such as `llvm-config-19`.
pub(super) fn version_in(suffix: &str) -> Option<PathBuf> {
    for part in suffix.split('-') {
        // Fedora's names end in the word size.
        if part.starts_with(|first: char| first.is_ascii_digit()) && part != "32" && part != "64" {
            return Some(part.into());
        }
    }
    None
}

/// Takes the flags that choose an LLVM out of the arguments, and returns the rest.
pub(super) fn take_choice(arguments: &[OsString], choice: &mut LlvmChoice) -> Result<Vec<String>> {
    let mut words = Vec::new();
    let mut arguments = arguments.iter();
    while let Some(argument) = arguments.next() {
        let word = argument.to_string_lossy();
        let (flag, joined) = match word.split_once('=') {
            Some((flag, value)) => (flag, Some(OsStr::new(value))),
            None => (&*word, None),
        };
        if !CHOICE_FLAGS.contains(&flag) {
            words.push(word.into_owned());
            continue;
        }
        let Some(value) = joined.or_else(|| Some(arguments.next()?)) else {
            return Err(Error::malformed(format!("{flag} needs a value")));
        };
        choose(choice, flag, value)?;
    }
    Ok(words)
}

fn choose(choice: &mut LlvmChoice, flag: &str, value: &OsStr) -> Result<()> {
    let is_repeated = match flag {
        "--llvm" => choice.llvm.replace(value.into()).is_some(),
        "--sysroot" => choice.sysroot.replace(value.into()).is_some(),
        "--catalog" => choice.catalog.replace(value.into()).is_some(),
        _ => {
            let release = value.to_string_lossy().parse();
            let release = release.map_err(|cause| {
                Error::malformed(format!("--release needs a number such as 19: {cause}"))
            })?;
            choice.release.replace(release).is_some()
        }
    };
    let names_installation = choice.llvm.is_some() || choice.sysroot.is_some();
    let choices = [
        names_installation,
        choice.release.is_some(),
        choice.catalog.is_some(),
    ];
    if is_repeated || choices.into_iter().filter(|&is_made| is_made).count() > 1 {
        return Err(Error::malformed(format!(
            "an LLVM is already chosen; leave out {flag}"
        )));
    }
    Ok(())
}
