//! `shim`: an `llvm-config` that is bound to one LLVM.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::Args;
use llvm_components_resolver::{Binding, Installation, SHIM_LINK};
use llvm_components_support::shim::{
    MARK, RUNS_SCRIPTS, check_is_free, is_marked, script, text_of,
};
use llvm_components_support::{FileKind, with_forward_slashes, write_file};

use super::which::Which;
use crate::cache_flags::CacheFlags;
use crate::environment::this_program;
use crate::host;
use crate::output;

#[derive(Args)]
pub struct Shim {
    /// The prefix to make bin/llvm-config in
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Also write DIR/meson.ini, for Meson's --native-file or --cross-file
    #[arg(long)]
    meson: bool,
    /// Make DIR/bin/ninja instead, a stand-in for Ninja, which needs no LLVM. It records the
    /// caching flags
    #[arg(long, conflicts_with_all = ["meson", "llvm", "sysroot", "release", "catalog"])]
    ninja: bool,
    #[command(flatten)]
    which: Which,
    #[command(flatten)]
    caching: CacheFlags,
}

/// A file that is about to be written.
struct Planned {
    path: PathBuf,
    content: Vec<u8>,
    kind: FileKind,
    /// Whether `shim` made what is there now.
    is_ours: bool,
}

impl Planned {
    /// A file that has the mark in its text.
    fn marked(path: &Path, text: String, kind: FileKind) -> Self {
        Self {
            path: path.to_owned(),
            content: text.into(),
            kind,
            is_ours: is_marked(path),
        }
    }
}

impl Shim {
    pub fn run(&self) -> Result<()> {
        if self.ninja {
            return crate::ninja::write_shim(&self.folder, &self.caching);
        }
        if let Some(setting) = self.caching.any_given() {
            bail!("{} is for a Ninja shim; add --ninja", setting.flag());
        }
        let llvm = self.which.open()?;
        let installation = llvm.installation()?;
        let folder = std::path::absolute(&self.folder)?;
        let program = folder.join("bin").join(format!("llvm-config{EXE_SUFFIX}"));
        let machine_file = folder.join("meson.ini");
        let link: PathBuf = folder.join(SHIM_LINK).components().collect();
        let mut files = if RUNS_SCRIPTS {
            vec![Planned::marked(
                &program,
                bound_script(installation)?,
                FileKind::Program,
            )]
        } else {
            copy_with_binding(&program, &link, installation)?
        };
        // One from an earlier run must not stay bound to another LLVM.
        if self.meson || is_marked(&machine_file) {
            let text = meson_machine_file(&program)?;
            files.push(Planned::marked(&machine_file, text, FileKind::Text));
        }

        // Nothing is written until all of it can be. A link has no mark, so the program's counts.
        for file in &files {
            check_is_free(&file.path, file.is_ours)?;
        }
        if RUNS_SCRIPTS {
            check_is_free(&link, link.is_symlink() && is_marked(&program))?;
        }
        for file in &files {
            write_file(&file.path, &file.content, file.kind)?;
        }
        if RUNS_SCRIPTS {
            relink(&link, installation)
                .with_context(|| format!("cannot write {}", link.display()))?;
        }

        let prefix = installation.prefix().display();
        output::note(format!("bound to LLVM {} in {prefix}", llvm.version()));
        output::print_lines(files.iter().map(|file| file.path.display()))
    }
}

/// A copy of this program, and the file that tells it its LLVM. The copy has no mark, so that
/// file's counts.
fn copy_with_binding(
    program: &Path,
    link: &Path,
    installation: &Installation,
) -> Result<Vec<Planned>> {
    let this_program = std::env::current_exe().and_then(fs::read);
    let copy = Planned {
        path: program.to_owned(),
        content: this_program.context("cannot read this program")?,
        kind: FileKind::Program,
        is_ours: is_marked(link),
    };
    let binding = Binding::new(installation.location(), installation.sysroot());
    Ok(vec![
        copy,
        Planned::marked(link, binding.to_string(), FileKind::Text),
    ])
}

/// The LLVM that this program is bound to, if it is such a copy.
pub fn own_binding() -> Result<Option<Binding>> {
    if RUNS_SCRIPTS {
        return Ok(None);
    }
    let this_program = std::env::current_exe().context("cannot tell where this program is")?;
    match this_program.ancestors().nth(2) {
        Some(prefix) => Ok(Binding::under(prefix)?),
        None => Ok(None),
    }
}

fn bound_script(installation: &Installation) -> Result<String> {
    let mut words = vec!["llvm-config", "--llvm", text_of(installation.location())?];
    if let Some(sysroot) = installation.sysroot() {
        words.extend(["--sysroot", text_of(sysroot)?]);
    }
    Ok(script("", &this_program()?, &words)?)
}

/// Meson splits the answers as a shell would, hence `--quote-paths`. It asks CMake first, which
/// must find nothing.
fn meson_machine_file(program: &Path) -> Result<String> {
    text_of(program)?;
    let path = with_forward_slashes(program);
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

/// The link lets a search that finds the shim on `PATH` go on to its LLVM. One in a sysroot gets
/// none, since it would be taken for this machine's.
fn relink(link: &Path, installation: &Installation) -> Result<()> {
    if link.is_symlink() {
        fs::remove_file(link)?;
    }
    if installation.sysroot().is_none() {
        fs::create_dir_all(link.with_file_name(""))?;
        host::link_folder(installation.location(), link)?;
    }
    Ok(())
}
