//! What differs by the machine that this program runs on.

use std::ffi::c_int;
use std::io;
use std::path::Path;

use signal_hook::consts;

use crate::output::FileKind;

/// Windows runs no script under the name `llvm-config.exe`, so a shim there is a copy of this
/// program.
pub const RUNS_SCRIPTS: bool = cfg!(unix);

/// The signals that stop a build. Its commands are in groups of their own, which a closing terminal
/// does not reach, so a hangup is among them.
#[cfg(unix)]
pub const STOPPING_SIGNALS: [c_int; 3] = [consts::SIGINT, consts::SIGTERM, consts::SIGHUP];
#[cfg(windows)]
pub const STOPPING_SIGNALS: [c_int; 3] = [consts::SIGINT, consts::SIGTERM, consts::SIGBREAK];

/// Makes a temporary file get the permissions of an ordinary one, which the umask reduces.
#[cfg(unix)]
pub fn set_permissions(builder: &mut tempfile::Builder, kind: FileKind) {
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(match kind {
        FileKind::Text => 0o666,
        FileKind::Program => 0o777,
    }));
}

#[cfg(windows)]
pub fn set_permissions(_builder: &mut tempfile::Builder, _kind: FileKind) {}

pub fn link_folder(target: &Path, link: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, link);
    #[cfg(windows)]
    return std::os::windows::fs::symlink_dir(target, link);
}
