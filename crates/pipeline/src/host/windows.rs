//! Windows. `unix.rs` says what each item is for.

use std::borrow::Cow;
use std::fs::{File, Metadata};
use std::io::{self, PipeReader};
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::ptr::{null, null_mut};

use windows_sys::Win32::Foundation::HANDLE;
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOBOBJECT_BASIC_ACCOUNTING_INFORMATION,
    JobObjectBasicAccountingInformation, QueryInformationJobObject, TerminateJobObject,
};
use windows_sys::Win32::System::Threading::{OpenProcess, PROCESS_SET_QUOTA, PROCESS_TERMINATE};

use super::Force;

/// Few programs start without these, and they cannot change a result.
pub(crate) const ALWAYS_INHERITED: &[&str] = &[
    "TMPDIR",
    "TEMP",
    "TMP",
    "SystemRoot",
    "SystemDrive",
    "ComSpec",
    "PATHEXT",
];

pub(crate) const IGNORES_CASE: bool = true;

/// The standard library gives only the time of the last write.
pub(crate) fn change_time(_metadata: &Metadata) -> Option<i64> {
    None
}

pub(crate) fn load_average() -> Option<f64> {
    None
}

pub(crate) fn inode(_metadata: &Metadata) -> u64 {
    0
}

pub(crate) fn access_mode(metadata: &Metadata) -> u32 {
    metadata.permissions().readonly().into()
}

pub(crate) fn can_run(_metadata: &Metadata) -> bool {
    true
}

pub(crate) fn path_of_bytes(bytes: Vec<u8>) -> PathBuf {
    String::from_utf8_lossy(&bytes).into_owned().into()
}

pub(crate) fn is_drive(folder: &str) -> bool {
    matches!(folder.as_bytes(), [letter, b':'] if letter.is_ascii_alphabetic())
}

pub(crate) fn create_program(path: &Path) -> io::Result<File> {
    File::create_new(path)
}

pub(crate) fn create_link(text: &str, path: &Path) -> io::Result<()> {
    std::os::windows::fs::symlink_file(text, path)
}

pub(crate) fn open_quietly(path: &Path) -> io::Result<File> {
    File::open(path)
}

pub(crate) fn has_no_writer(_pipe: &PipeReader) -> bool {
    false
}

pub(crate) fn program_file(name: &str) -> Cow<'_, str> {
    let extension = Path::new(name).extension().unwrap_or_default();
    if ["exe", "bat", "cmd", "com"]
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
    {
        return name.into();
    }
    format!("{name}.exe").into()
}

/// Windows would look for a relative program from this process's folder.
pub(crate) fn command(program: &Path, _name: &str, folder: &Path) -> Command {
    if program.parent() == Some(Path::new("")) {
        return Command::new(program);
    }
    // `cmd.exe`, which runs a batch file, takes a `/` for the start of a flag.
    Command::new(PathBuf::from_iter(folder.join(program).components()))
}

pub(crate) fn shell_for(_program: &Path, _cause: &io::Error) -> Option<Command> {
    None
}

/// A command stays on the console, so that Ctrl-C reaches it too.
pub(crate) fn set_apart(_command: &mut Command) {}

/// A lock on Windows keeps others from reading its file, so there is no holder to compare with.
pub(crate) fn parent_of(_process: u32) -> Option<u32> {
    None
}

/// A job object. `None` if the process had ended before it could be put in one.
#[derive(Debug)]
pub(crate) struct Group(Option<OwnedHandle>);

#[allow(unsafe_code)]
impl Group {
    pub fn led_by(process: u32) -> Self {
        let owned = |handle: HANDLE| {
            if handle.is_null() {
                return None;
            }
            // SAFETY: each caller passes a handle that it has just been given.
            Some(unsafe { OwnedHandle::from_raw_handle(handle) })
        };
        // SAFETY: both pointers may be null.
        let job = owned(unsafe { CreateJobObjectW(null(), null()) });
        // SAFETY: this takes only numbers.
        let process =
            owned(unsafe { OpenProcess(PROCESS_SET_QUOTA | PROCESS_TERMINATE, 0, process) });
        let (Some(job), Some(process)) = (job, process) else {
            return Self(None);
        };
        // SAFETY: both handles are open.
        unsafe { AssignProcessToJobObject(job.as_raw_handle(), process.as_raw_handle()) };
        Self(Some(job))
    }

    pub fn stop(&self, force: Force) {
        self.stop_members(force);
    }

    /// Windows has no way to ask one process to end.
    pub fn stop_members(&self, _force: Force) -> bool {
        // SAFETY: the handle is open.
        let end = |job: &OwnedHandle| unsafe { TerminateJobObject(job.as_raw_handle(), 1) } != 0;
        self.0.as_ref().is_some_and(end)
    }

    pub fn has_members(&self) -> bool {
        let Some(job) = &self.0 else {
            return false;
        };
        let mut counts = JOBOBJECT_BASIC_ACCOUNTING_INFORMATION::default();
        let size = size_of_val(&counts) as u32;
        let class = JobObjectBasicAccountingInformation;
        // SAFETY: the handle is open, and `counts` has the type and the size of that class.
        unsafe {
            QueryInformationJobObject(
                job.as_raw_handle(),
                class,
                (&raw mut counts).cast(),
                size,
                null_mut(),
            );
        }
        counts.ActiveProcesses > 0
    }
}
