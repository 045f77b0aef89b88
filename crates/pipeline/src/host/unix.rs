//! Linux, macOS and the BSDs.

use std::borrow::Cow;
use std::ffi::OsString;
use std::fs::{File, Metadata};
use std::io::{self, PipeReader};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{self, Pid, Signal};

use super::Force;

/// These say where scratch files go and where Windows is, and cannot change a result.
pub(crate) const ALWAYS_INHERITED: &[&str] = &["TMPDIR", "TEMP", "SystemRoot"];

/// Whether two names that differ only in letter case are always one file.
pub(crate) const IGNORES_CASE: bool = false;

/// The time of a file's last change of any kind, in nanoseconds since 1970.
pub(crate) fn change_time(metadata: &Metadata) -> Option<i64> {
    let seconds = metadata.ctime().saturating_mul(1_000_000_000);
    Some(seconds.saturating_add(metadata.ctime_nsec()))
}

/// The machine's load over the last minute. Only Linux has this file.
pub(crate) fn load_average() -> Option<f64> {
    let text = std::fs::read_to_string("/proc/loadavg").ok()?;
    text.split(' ').next()?.parse().ok()
}

pub(crate) fn inode(metadata: &Metadata) -> u64 {
    metadata.ino()
}

/// The mode without the right to run.
pub(crate) fn access_mode(metadata: &Metadata) -> u32 {
    metadata.mode() & 0o7666
}

pub(crate) fn can_run(metadata: &Metadata) -> bool {
    metadata.mode() & 0o111 != 0
}

pub(crate) fn path_of_bytes(bytes: Vec<u8>) -> PathBuf {
    OsString::from_vec(bytes).into()
}

/// Whether a folder's name is that of a drive.
pub(crate) fn is_drive(_folder: &str) -> bool {
    false
}

/// Opens a file without setting its access time where that is allowed. The first read of a new
/// output would otherwise cost a write to the disk.
pub(crate) fn open_quietly(path: &Path) -> io::Result<File> {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{Mode, OFlags, open};
        let flags = OFlags::RDONLY | OFlags::CLOEXEC | OFlags::NOATIME;
        if let Ok(descriptor) = open(path, flags, Mode::empty()) {
            return Ok(descriptor.into());
        }
    }
    File::open(path)
}

/// A new file that can be run.
pub(crate) fn create_program(path: &Path) -> io::Result<File> {
    File::options()
        .write(true)
        .create_new(true)
        .mode(0o777)
        .open(path)
}

pub(crate) fn create_link(text: &str, path: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(text, path)
}

/// Whether it is certain that nothing more will come through a pipe.
pub(crate) fn has_no_writer(pipe: &PipeReader) -> bool {
    let mut polled = [PollFd::new(pipe, PollFlags::IN)];
    let result = poll(&mut polled, Some(&Timespec::default()));
    result.is_ok() && polled[0].revents().contains(PollFlags::HUP)
}

/// The name of the file that a search of `PATH` for a program looks for.
pub(crate) fn program_file(name: &str) -> Cow<'_, str> {
    name.into()
}

/// A command that will run in `folder`. A relative program is found from there, and a script gets
/// that spelling as its `$0`. Any other program gets `name`.
pub(crate) fn command(program: &Path, name: &str, _folder: &Path) -> Command {
    let mut command = Command::new(program);
    command.arg0(name);
    command
}

/// A shell runs a script that has no `#!` line itself. This is that command, if `cause` says that
/// `program` is such a script.
pub(crate) fn shell_for(program: &Path, cause: &io::Error) -> Option<Command> {
    if cause.raw_os_error() != Some(rustix::io::Errno::NOEXEC.raw_os_error()) {
        return None;
    }
    let mut shell = Command::new("/bin/sh");
    shell.arg(program);
    Some(shell)
}

/// A group of its own lets a stop reach whatever a command starts.
pub(crate) fn set_apart(command: &mut Command) {
    command.process_group(0);
}

pub(crate) fn parent_of(process: u32) -> Option<u32> {
    if cfg!(target_os = "linux") {
        let status = std::fs::read(format!("/proc/{process}/status")).ok()?;
        let status = String::from_utf8_lossy(&status);
        let number = status.lines().find_map(|line| line.strip_prefix("PPid:"))?;
        return number.trim().parse().ok();
    }
    let mut ps = Command::new("/bin/ps");
    ps.args(["-o", "ppid=", "-p", &process.to_string()]);
    let number = String::from_utf8(ps.output().ok()?.stdout).ok()?;
    number.trim().parse().ok()
}

/// A process and all that it starts.
#[derive(Debug)]
pub(crate) struct Group(Option<Pid>);

impl Group {
    pub fn led_by(process: u32) -> Self {
        Self(Pid::from_raw(process as i32))
    }

    /// Call this only while the leader has not been waited for.
    pub fn stop(&self, force: Force) {
        // A process that has the terminal leads no group, and has had its Ctrl-C from there.
        if !self.stop_members(force)
            && force != Force::Interrupt
            && let Some(process) = self.0
        {
            _ = process::kill_process(process, signal_of(force));
        }
    }

    /// Returns whether there were any.
    pub fn stop_members(&self, force: Force) -> bool {
        let signal = signal_of(force);
        self.0
            .is_some_and(|group| process::kill_process_group(group, signal).is_ok())
    }

    pub fn has_members(&self) -> bool {
        self.0
            .is_some_and(|group| process::test_kill_process_group(group).is_ok())
    }
}

fn signal_of(force: Force) -> Signal {
    match force {
        Force::Interrupt => Signal::INT,
        Force::Ask => Signal::TERM,
        Force::Kill => Signal::KILL,
    }
}
