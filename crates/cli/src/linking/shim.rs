//! `shim`: an `llvm-config` that is bound to one LLVM.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::Args;
use llvm_components_resolver::{Installation, SHIM_LINK};

use super::which::Which;
use crate::output::{self, FileKind};

/// A file that has this line may be replaced.
const MARK: &str = "# Made by `llvm-components shim`, which may replace this file. Format 1.";

#[derive(Args)]
pub struct Shim {
    /// The prefix to make bin/llvm-config in
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Also write DIR/meson.ini, for Meson's --native-file or --cross-file
    #[arg(long)]
    meson: bool,
    #[command(flatten)]
    which: Which,
}

impl Shim {
    pub fn run(&self) -> Result<()> {
        if !cfg!(unix) {
            bail!(
                "a shim is a shell script; copy this program to llvm-config.exe and set \
                 LLVM_COMPONENTS_PREFIX"
            );
        }
        let llvm = self.which.open()?;
        let installation = llvm.installation()?;
        let folder = std::path::absolute(&self.folder)?;
        let program = folder.join("bin/llvm-config");
        let machine_file = folder.join("meson.ini");
        let link = folder.join(SHIM_LINK);
        let mut files = vec![(&program, script(installation)?, FileKind::Script)];
        // One from an earlier run must not stay bound to another LLVM.
        if self.meson || is_marked(&machine_file) {
            files.push((&machine_file, meson_machine_file(&program)?, FileKind::Text));
        }

        // Nothing is written until all of it can be. A link has no mark, so the program's counts.
        for (path, ..) in &files {
            check_is_free(path, is_marked(path))?;
        }
        check_is_free(&link, link.is_symlink() && is_marked(&program))?;
        for (path, text, kind) in &files {
            output::write_file(path, text, *kind)?;
        }
        relink(&link, installation).with_context(|| format!("cannot write {}", link.display()))?;

        let prefix = installation.prefix().display();
        output::note(format!("bound to LLVM {} in {prefix}", llvm.version()));
        output::print_lines(files.iter().map(|(path, ..)| path.display()))
    }
}

fn check_is_free(path: &Path, is_ours: bool) -> Result<()> {
    if !is_ours && path.symlink_metadata().is_ok() {
        let path = path.display();
        bail!("{path} exists and `shim` did not make it; choose another folder, or remove it");
    }
    Ok(())
}

fn text_of(path: &Path) -> Result<&str> {
    path.to_str()
        .with_context(|| format!("{} is not UTF-8; move it", path.display()))
}

fn script(installation: &Installation) -> Result<String> {
    let this_program = std::env::current_exe().context("cannot tell where this program is")?;
    let mut words = vec![
        text_of(&this_program)?,
        "llvm-config",
        "--llvm",
        text_of(installation.cmake_dir())?,
    ];
    if let Some(sysroot) = installation.sysroot() {
        words.extend(["--sysroot", text_of(sysroot)?]);
    }
    Ok(format!(
        "#!/bin/sh\n{MARK}\nexec {} \"$@\"\n",
        shlex::try_join(words)?
    ))
}

/// Meson splits the answers as a shell would, hence `--quote-paths`. It asks CMake first, which
/// must find nothing.
fn meson_machine_file(program: &Path) -> Result<String> {
    let path = text_of(program)?;
    // These files have no escapes.
    if path.contains("'''") || path.contains(['\n', '\r']) {
        bail!("Meson cannot name {path:?}; choose another folder");
    }
    let quotes = if path.contains('\'') { "'''" } else { "'" };
    Ok(format!(
        "{MARK}\n[binaries]\nllvm-config = [{quotes}{path}{quotes}, '--quote-paths']\n\n\
         [cmake]\nCMAKE_DISABLE_FIND_PACKAGE_LLVM = 'ON'\n"
    ))
}

fn is_marked(path: &Path) -> bool {
    let text = fs::read_to_string(path).unwrap_or_default();
    !path.is_symlink() && text.lines().take(2).any(|line| line == MARK)
}

/// The link lets a search that finds the shim on `PATH` go on to its LLVM. One in a sysroot gets
/// none, since it would be taken for this machine's.
fn relink(link: &Path, installation: &Installation) -> Result<()> {
    if link.is_symlink() {
        fs::remove_file(link)?;
    }
    #[cfg(unix)]
    if installation.sysroot().is_none() {
        fs::create_dir_all(link.with_file_name(""))?;
        std::os::unix::fs::symlink(installation.cmake_dir(), link)?;
    }
    Ok(())
}
