//! The run path, by which a program finds the shared libraries that it was linked with.
//!
//! Without one, a program does not start, or it loads another LLVM of the same release from the
//! system's folders.

use std::path::{Path, PathBuf};

use crate::distinct::distinct;
use crate::model::system_folders::SystemFolders;
use crate::{Artifact, Installation, LinkLine, Linkage, Llvm, Platform, SystemLibrary};

/// A compiler adds these by itself, and takes them from the line's folders before its own. conda's
/// `lib` has newer ones than the system's.
const COMPILERS_RUNTIMES: [&str; 3] = ["stdc++", "c++", "gcc_s"];

/// Gives `line` a run path for each shared library on it that the loader would not find.
pub(super) fn add(llvm: &Llvm, line: &mut LinkLine) {
    for folder in folders(llvm, line) {
        // The loader would take each part for a folder, and the second would be a relative one.
        if folder.as_os_str().as_encoded_bytes().contains(&b':') {
            line.warnings.push(format!(
                "{} cannot be a run path, since it has a `:`; move it, or the program may not \
                 find its shared libraries",
                folder.display()
            ));
            continue;
        }
        line.run_paths.push(folder);
    }
}

fn folders(llvm: &Llvm, line: &LinkLine) -> Vec<PathBuf> {
    let Some(installation) = &llvm.installation else {
        return Vec::new();
    };
    let has_run_paths = match line.platform {
        Platform::Unix => line.artifact != Artifact::StaticExecutable,
        // A static executable there still loads its system libraries.
        Platform::Apple => true,
        Platform::MinGw | Platform::Msvc => false,
    };
    // A distribution has told its loader of its LLVM, though not of every package's libraries.
    let is_of_distribution = llvm.is_of_distribution();
    if !has_run_paths || (is_of_distribution && llvm.packages.is_empty()) {
        return Vec::new();
    }
    let system = SystemFolders::new(installation, &llvm.settings);
    let mut known = Vec::new();
    for folder in system.of_loader() {
        known.extend(installation.root.resolve(&folder));
    }
    if is_of_distribution
        && let Ok(Some(libllvm)) = llvm.libllvm()
        && let Some(real) = libllvm
            .path
            .and_then(|path| installation.root.resolve(&path))
    {
        known.extend(real.parent().map(Path::to_owned));
    }

    let mut folders = Vec::new();
    for file in shared_files(line, installation, is_of_distribution) {
        if let Some(folder) = folder_to_load_from(&file, &known, installation) {
            folders.push(installation.root.as_seen_inside(&folder));
        }
    }
    distinct(folders)
}

/// The shared libraries that a linker takes for this line, apart from those in its own folders.
fn shared_files(
    line: &LinkLine,
    installation: &Installation,
    is_of_distribution: bool,
) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for library in &line.libraries {
        if library.linkage == Linkage::Shared {
            files.extend(library.path.clone());
        }
    }
    let mut names = Vec::from(COMPILERS_RUNTIMES);
    for library in &line.system_libraries {
        match library {
            SystemLibrary::Name(name) => names.push(name),
            SystemLibrary::File(path) if path.extension() != Some("a".as_ref()) => {
                files.push(path.clone());
            }
            _ => {}
        }
    }
    let mut folders = line.search_dirs.clone();
    if is_of_distribution {
        // Its loader has a copy of any runtime that lies beside its LLVM, such as Debian's libc++.
        folders.retain(|folder| folder != installation.lib_dir());
    }
    for name in names {
        let file_name = line.platform.file_name(name, Linkage::Shared);
        let mut candidates = folders.iter().map(|folder| folder.join(&file_name));
        files.extend(candidates.find_map(|path| installation.root.reach(&path)));
    }
    files
}

/// `None` if the library really lies in one of the `known` folders.
///
/// The loader asks for a versioned name, which lies beside the real file. Where the folder on the
/// line has that file too, as a prefix of links does, that folder is the more lasting choice. But
/// it must be absolute, or the loader would look under whatever folder the program is started in.
fn folder_to_load_from(
    file: &Path,
    known: &[PathBuf],
    installation: &Installation,
) -> Option<PathBuf> {
    let real = installation.root.resolve(file)?;
    let real_folder = real.parent()?;
    if known.iter().any(|folder| folder == real_folder) {
        return None;
    }
    let beside = file.with_file_name(real.file_name()?);
    if beside.is_absolute() && installation.root.resolve(&beside).as_ref() == Some(&real) {
        return Some(file.parent()?.to_owned());
    }
    Some(real_folder.to_owned())
}
