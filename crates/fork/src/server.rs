//! The build's side of one loaded tool. `preload/server.rs` is the other side, and describes the messages.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, IoSlice, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, ExitStatus, Stdio};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use llvm_components_pipeline::{Invocation, Stop};
use rustix::fs::{MemfdFlags, memfd_create};
use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};
use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};

const PRELOAD: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/server.so"));

/// Puts the heap in huge pages. The preloaded library also takes this as the sign to move the code there.
const HUGE_PAGES: &str =
    "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=0x2000000:glibc.malloc.tcache_count=1000";

const START_TIMEOUT: Duration = Duration::from_secs(10);

pub(crate) struct Server {
    process: Child,
    socket: UnixStream,
    idle_workers: Mutex<Vec<UnixStream>>,
    /// The program and the libraries that it has loaded.
    files: Vec<(PathBuf, Option<[i64; 3]>)>,
    pub has_huge_pages: bool,
}

fn identity(file: &Path) -> Option<[i64; 3]> {
    file.metadata().ok().map(|metadata| {
        [
            metadata.ino() as i64,
            metadata.ctime(),
            metadata.ctime_nsec(),
        ]
    })
}

impl Server {
    pub fn start(invocation: &Invocation, has_huge_pages: bool) -> io::Result<Self> {
        let mut library = File::from(memfd_create("llvm-components-fork", MemfdFlags::CLOEXEC)?);
        library.write_all(PRELOAD)?;
        let (socket, theirs) = UnixStream::pair()?;
        let mut command = invocation.bare_command();
        command.env(
            "LD_PRELOAD",
            format!("/proc/{}/fd/{}", std::process::id(), library.as_raw_fd()),
        );
        command.envs(has_huge_pages.then_some(("GLIBC_TUNABLES", HUGE_PAGES)));
        // If the library is not loaded after all, the tool prints its version and ends.
        command
            .arg("--version")
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let program = PathBuf::from(command.get_program());
        let process = command.process_group(0).spawn()?;
        drop(command);
        let mut server = Self {
            process,
            socket,
            idle_workers: Mutex::default(),
            files: Vec::new(),
            has_huge_pages,
        };
        server.socket.set_read_timeout(Some(START_TIMEOUT))?;
        let id = read_number(&server.socket)?;

        let maps = fs::read_to_string(format!("/proc/{id}/maps"))?;
        if !maps.contains("/libLLVM") || fs::read_dir(format!("/proc/{id}/task"))?.count() != 1 {
            return Err(io::Error::other("it is not known to be safe to fork"));
        }
        let loaded = maps
            .lines()
            .filter_map(|line| Some(PathBuf::from(&line[line.find('/')?..])))
            .chain([program]);
        server.files = loaded
            .collect::<BTreeSet<_>>()
            .into_iter()
            .map(|file| (file.clone(), identity(&file)))
            .collect();
        Ok(server)
    }

    pub fn is_current(&self) -> bool {
        self.files
            .iter()
            .all(|(file, known)| identity(file) == *known)
    }

    /// An error means that the server is gone, and the job with it.
    pub fn run(&self, invocation: &Invocation, stop: &Stop) -> io::Result<ExitStatus> {
        let idle = self
            .idle_workers
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .pop();
        let mut worker = idle.map_or_else(|| self.new_worker(), Ok)?;
        let folder = invocation.folder.as_os_str().as_encoded_bytes();
        let words = [folder]
            .into_iter()
            .chain(invocation.arguments.iter().map(|word| word.as_bytes()));
        let request: Vec<u8> = words
            .flat_map(|word| word.iter().copied().chain([0]))
            .collect();
        let messages = invocation
            .messages
            .as_ref()
            .ok_or(io::ErrorKind::Unsupported)?
            .as_fd();
        send(
            &worker,
            request.len() as u32,
            &[
                invocation.stdout.as_ref().map_or(messages, File::as_fd),
                messages,
            ],
        )?;
        worker.write_all(&request)?;
        let job = read_number(&worker)?;
        let status = stop.watching(job as u32, || {
            read_number(&worker).inspect_err(|_| end_group(job))
        })?;
        self.idle_workers
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(worker);
        Ok(ExitStatus::from_raw(status))
    }

    fn new_worker(&self) -> io::Result<UnixStream> {
        let (ours, theirs) = UnixStream::pair()?;
        send(&self.socket, 0, &[theirs.as_fd()]).map(|()| ours)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // The workers are in its group, and no job is running.
        _ = kill_process_group(Pid::from_child(&self.process), Signal::KILL);
        _ = self.process.wait();
    }
}

/// A job whose worker has died must be gone before its command runs again.
fn end_group(job: i32) {
    let Some(group) = Pid::from_raw(job) else {
        return;
    };
    _ = kill_process_group(group, Signal::TERM);
    (0..100)
        .take_while(|_| test_kill_process_group(group).is_ok())
        .for_each(|_| std::thread::sleep(Duration::from_millis(10)));
    _ = kill_process_group(group, Signal::KILL);
}

fn send(socket: &UnixStream, number: u32, descriptors: &[BorrowedFd]) -> io::Result<()> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(2))];
    let mut rights = SendAncillaryBuffer::new(&mut space);
    rights.push(SendAncillaryMessage::ScmRights(descriptors));
    sendmsg(
        socket,
        &[IoSlice::new(&number.to_ne_bytes())],
        &mut rights,
        SendFlags::NOSIGNAL,
    )?;
    Ok(())
}

fn read_number(mut socket: &UnixStream) -> io::Result<i32> {
    let mut bytes = [0; 4];
    socket
        .read_exact(&mut bytes)
        .map(|()| i32::from_ne_bytes(bytes))
}
