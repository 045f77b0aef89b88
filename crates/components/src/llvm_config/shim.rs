//! Writes a shim: an `llvm-config` that is bound to one LLVM.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::hash::BuildHasher;
use std::io;
use std::path::{Path, PathBuf};

use foldhash::fast::FixedState;
use llvm_components_support::shim::{
    MARK, RUNS_SCRIPTS, check_is_free, is_marked, script, text_of,
};
use llvm_components_support::{FileKind, with_forward_slashes, write_file};

use crate::read::binding::{Binding, SHIM_LINK};
use crate::toolchain::Home;
use crate::{Installation, host};

/// A file that is about to be written.
struct ShimFile {
    path: PathBuf,
    content: Vec<u8>,
    kind: FileKind,
    /// Whether `shim` made what is there now.
    is_ours: bool,
}

impl ShimFile {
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

/// Makes `folder/bin/llvm-config`, which stands in for that of `installation`, and returns the
/// files that it wrote. `stand_in` is the `llvm-components` program, which the shim runs.
///
/// `with_meson` adds `meson.ini`, a machine file for Meson. A file that is there already is
/// replaced only if this function made it.
pub fn write_shim(
    installation: &Installation,
    folder: &Path,
    stand_in: &Path,
    with_meson: bool,
) -> io::Result<Vec<PathBuf>> {
    let folder = std::path::absolute(folder)?;
    let program = folder.join("bin").join(format!("llvm-config{EXE_SUFFIX}"));
    let machine_file = folder.join("meson.ini");
    let link = host::tidy(folder.join(SHIM_LINK));
    let mut files = if RUNS_SCRIPTS {
        let text = bound_script(installation, stand_in)?;
        vec![ShimFile::marked(&program, text, FileKind::Program)]
    } else {
        copy_with_binding(installation, stand_in, &program, &link)?
    };
    // One from an earlier run must not stay bound to another LLVM.
    if with_meson || is_marked(&machine_file) {
        let text = meson_machine_file(&program)?;
        files.push(ShimFile::marked(&machine_file, text, FileKind::Text));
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
        relink(&link, installation).map_err(|cause| failure("write", &link, cause))?;
    }
    Ok(files.into_iter().map(|file| file.path).collect())
}

/// The folder of a shim in `home` for `installation`, which is made if it is not there.
pub fn shim_in_home(
    home: &Home,
    installation: &Installation,
    stand_in: &Path,
) -> io::Result<PathBuf> {
    let bound_to = (installation.location(), installation.sysroot(), stand_in);
    let name = format!("{:016x}", FixedState::default().hash_one(bound_to));
    let folder = home.folder().join("shims").join(name);
    let program = folder.join("bin").join(format!("llvm-config{EXE_SUFFIX}"));
    let needs_link = installation.sysroot().is_none();
    let is_whole = || program.is_file() && (!needs_link || folder.join(SHIM_LINK).exists());
    if is_whole() {
        return Ok(folder);
    }
    // Another process may be making the same one.
    match write_shim(installation, &folder, stand_in, false) {
        Err(error) if !is_whole() => Err(error),
        _ => Ok(folder),
    }
}

fn failure(verb: &str, path: &Path, cause: io::Error) -> io::Error {
    io::Error::new(
        cause.kind(),
        format!("cannot {verb} {}: {cause}", path.display()),
    )
}

/// A copy of the stand-in, and the file that tells it its LLVM. The copy has no mark, so that
/// file's counts.
fn copy_with_binding(
    installation: &Installation,
    stand_in: &Path,
    program: &Path,
    link: &Path,
) -> io::Result<Vec<ShimFile>> {
    let copy = ShimFile {
        path: program.to_owned(),
        content: fs::read(stand_in).map_err(|cause| failure("read", stand_in, cause))?,
        kind: FileKind::Program,
        is_ours: is_marked(link),
    };
    let binding = Binding {
        cmake_dir: installation.location().to_owned(),
        sysroot: installation.sysroot().map(Path::to_owned),
    };
    let binding = ShimFile::marked(link, binding.to_string(), FileKind::Text);
    Ok(vec![copy, binding])
}

fn bound_script(installation: &Installation, stand_in: &Path) -> io::Result<String> {
    let mut words = vec!["llvm-config", "--llvm", text_of(installation.location())?];
    if let Some(sysroot) = installation.sysroot() {
        words.extend(["--sysroot", text_of(sysroot)?]);
    }
    script("", stand_in, &words)
}

/// Meson splits the answers as a shell would, hence `--quote-paths`. It asks CMake first, which
/// must find nothing.
fn meson_machine_file(program: &Path) -> io::Result<String> {
    text_of(program)?;
    let path = with_forward_slashes(program);
    // These files have no escapes.
    if path.contains("'''") || path.contains(['\n', '\r']) {
        return Err(io::Error::other(format!(
            "Meson cannot name {path:?}; choose another folder"
        )));
    }
    let quotes = if path.contains('\'') { "'''" } else { "'" };
    Ok(format!(
        "{MARK}\n[binaries]\nllvm-config = [{quotes}{path}{quotes}, '--quote-paths']\n\n\
         [cmake]\nCMAKE_DISABLE_FIND_PACKAGE_LLVM = 'ON'\n"
    ))
}

/// The link lets a search that finds the shim on `PATH` go on to its LLVM. One in a sysroot gets
/// none, since it would be taken for this machine's.
fn relink(link: &Path, installation: &Installation) -> io::Result<()> {
    if link.is_symlink() {
        fs::remove_file(link)?;
    }
    if installation.sysroot().is_none() {
        fs::create_dir_all(link.with_file_name(""))?;
        host::link_folder(installation.location(), link)?;
    }
    Ok(())
}
