//! What differs by the operating system that a recipe is built on.

use std::io;
use std::path::Path;

/// Windows lets only some users make a link, so an alias is a copy there.
pub(crate) const HAS_LINKS: bool = cfg!(unix);

/// Windows allows a command line 32,767 letters, and quotes take some of them. macOS allows a
/// megabyte, which includes the environment.
pub(crate) const MAX_COMMAND_LENGTH: usize = if cfg!(windows) { 24_000 } else { 500_000 };

pub(crate) fn make_link(target: &Path, link: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, link);
    #[cfg(not(unix))]
    return std::fs::copy(link.with_file_name("").join(target), link).map(drop);
}

/// Why a plan cannot be made for a folder with this real path, if it cannot.
pub(crate) fn why_unusable(folder: &Path) -> Option<&'static str> {
    if cfg!(windows) && folder.to_string_lossy().starts_with(r"\\") {
        return Some("it is on a network or has a very long path; reach it through a drive letter");
    }
    None
}

/// The file of a program in the source tree, which a recipe names without `.exe`.
pub(crate) fn program_file(path: String) -> String {
    let with_suffix = format!("{path}{}", std::env::consts::EXE_SUFFIX);
    if Path::new(&with_suffix).is_file() {
        with_suffix
    } else {
        path
    }
}

pub(crate) fn can_run(metadata: &std::fs::Metadata) -> bool {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::mode(metadata) & 0o111 != 0;
    #[cfg(not(unix))]
    return metadata.is_dir();
}

/// The copy gets the usual mode of a file or of a program. So nothing else of the original's mode
/// needs watching.
pub(crate) fn copy_to_new(from: &Path, to: &Path) -> io::Result<()> {
    let mut original = std::fs::File::open(from)?;
    let mut options = std::fs::File::options();
    #[cfg(unix)]
    if can_run(&original.metadata()?) {
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o777);
    }
    let mut copy = options.write(true).create_new(true).open(to)?;
    io::copy(&mut original, &mut copy).map(drop)
}
