//! `shim`: an `llvm-config` that is bound to one LLVM.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use llvm_components_resolver::{Installation, SHIM_LINK};

use crate::output;
use crate::which::Which;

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
        ensure!(
            cfg!(unix),
            "a shim is a shell script; copy this program to llvm-config.exe and set LLVM_COMPONENTS_PREFIX"
        );
        let llvm = self.which.open()?;
        let installation = llvm.installation()?;
        let folder = std::path::absolute(&self.folder)?;
        let (program, machine_file) = (folder.join("bin/llvm-config"), folder.join("meson.ini"));
        let mut files = vec![(&program, script(installation)?, 0o777)];
        // One from an earlier run must not stay bound to another LLVM.
        if self.meson || is_marked(&machine_file) {
            files.push((&machine_file, meson_machine_file(&program)?, 0o666));
        }

        let link = folder.join(SHIM_LINK);
        let foreign_files = files
            .iter()
            .map(|(path, ..)| *path)
            .filter(|path| !is_marked(path));
        if let Some(taken) = foreign_files
            .chain((!link.is_symlink() || !is_marked(&program)).then_some(&link))
            .find(|path| path.symlink_metadata().is_ok())
        {
            bail!(
                "{} exists and `shim` did not make it; choose another folder, or remove it",
                taken.display()
            );
        }
        for (path, text, mode) in &files {
            output::replace(path, text, *mode)
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
        let package = installation
            .sysroot()
            .is_none()
            .then(|| installation.cmake_dir());
        relink(&link, package).with_context(|| format!("cannot write {}", link.display()))?;
        output::report(
            "note",
            format!(
                "bound to LLVM {} in {}",
                llvm.version(),
                installation.prefix().display()
            ),
        );
        output::print(
            files
                .iter()
                .map(|(path, ..)| format!("{}\n", path.display()))
                .collect::<String>(),
        )
    }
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

/// Meson splits the answers as a shell would, hence `--quote-paths`. It asks CMake first, which must find nothing.
fn meson_machine_file(program: &Path) -> Result<String> {
    let path = text_of(program)?;
    // These files have no escapes.
    ensure!(
        !path.contains("'''") && !path.contains(['\n', '\r']),
        "Meson cannot name {path:?}; choose another folder"
    );
    let quotes = if path.contains('\'') { "'''" } else { "'" };
    Ok(format!(
        "{MARK}\n[binaries]\nllvm-config = [{quotes}{path}{quotes}, '--quote-paths']\n\n\
         [cmake]\nCMAKE_DISABLE_FIND_PACKAGE_LLVM = 'ON'\n"
    ))
}

fn is_marked(path: &Path) -> bool {
    !path.is_symlink()
        && fs::read_to_string(path).is_ok_and(|text| text.lines().take(2).any(|line| line == MARK))
}

fn relink(link: &Path, package: Option<&Path>) -> Result<()> {
    if link.is_symlink() {
        fs::remove_file(link)?;
    }
    #[cfg(unix)]
    if let (Some(package), Some(folder)) = (package, link.parent()) {
        fs::create_dir_all(folder)?;
        std::os::unix::fs::symlink(package, link)?;
    }
    Ok(())
}
