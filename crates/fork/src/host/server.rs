//! The build's side of one loaded tool. The preload crate's `fork_server` is the other side,
//! and describes the messages. The server forks one process for each job slot, and that forks the
//! slot's jobs.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, IoSlice, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use llvm_components_pipeline::{Invocation, Stop};
use llvm_components_preload::{Recorder, SERVE, TRACE_VARIABLE, library_path};
use parking_lot::Mutex;
use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};
use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};

/// Puts the heap in huge pages. The preloaded library also takes this as the sign to move the code
/// there.
const HUGE_PAGES: &str =
    "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=0x2000000:glibc.malloc.tcache_count=1000";

const START_TIMEOUT: Duration = Duration::from_secs(10);

/// How long a server, or a job whose parent has died, gets to end.
const GRACE: Duration = Duration::from_secs(1);

pub(crate) struct Server {
    process: Child,
    socket: UnixStream,
    idle_slots: Mutex<Vec<UnixStream>>,
    /// The program and the libraries that it has loaded.
    files: Vec<(PathBuf, Option<Identity>)>,
    pub has_huge_pages: bool,
}

/// What changes when a file is replaced or written.
#[derive(PartialEq)]
struct Identity {
    inode: u64,
    changed: (i64, i64),
}

impl Identity {
    fn of(file: &Path) -> Option<Self> {
        let metadata = file.metadata().ok()?;
        Some(Self {
            inode: metadata.ino(),
            changed: (metadata.ctime(), metadata.ctime_nsec()),
        })
    }
}

impl Server {
    /// `program` is the file that the invocation runs.
    pub fn start(
        invocation: &Invocation,
        program: &Path,
        has_huge_pages: bool,
    ) -> io::Result<Self> {
        let library = library_path().ok_or(io::ErrorKind::Unsupported)?;
        let (socket, theirs) = UnixStream::pair()?;
        let mut command = invocation.bare_command();
        command.env("LD_PRELOAD", library);
        command.env(TRACE_VARIABLE, SERVE);
        if has_huge_pages {
            command.env("GLIBC_TUNABLES", HUGE_PAGES);
        }
        // If the library is not loaded after all, the tool prints its version and ends.
        command.arg("--version").stdin(OwnedFd::from(theirs));
        command.stdout(Stdio::null()).stderr(Stdio::null());
        let process = command.process_group(0).spawn()?;
        // The command still holds the tool's end of the socket.
        drop(command);

        let mut server = Self {
            process,
            socket,
            idle_slots: Mutex::default(),
            files: Vec::new(),
            has_huge_pages,
        };
        server.socket.set_read_timeout(Some(START_TIMEOUT))?;
        let id = read_number(&server.socket)?;
        let maps = fs::read_to_string(format!("/proc/{id}/maps"))?;
        let threads = fs::read_dir(format!("/proc/{id}/task"))?.count();
        if !maps.contains("/libLLVM") || threads != 1 {
            return Err(io::Error::other("it is not known to be safe to fork"));
        }
        let mut loaded = BTreeSet::from([program]);
        for line in maps.lines() {
            if let Some(start) = line.find('/') {
                loaded.insert(Path::new(&line[start..]));
            }
        }
        for file in loaded {
            server.files.push((file.to_owned(), Identity::of(file)));
        }
        Ok(server)
    }

    /// Whether a new process would load the same files.
    pub fn is_current(&self) -> bool {
        let mut files = self.files.iter();
        files.all(|(file, known)| Identity::of(file) == *known)
    }

    /// An error means that the server is gone, and the job with it.
    pub fn run(&self, invocation: &Invocation, stop: &Stop) -> io::Result<ExitStatus> {
        let Some(messages) = &invocation.messages else {
            return Err(io::ErrorKind::Unsupported.into());
        };
        let stdout = match &invocation.stdout {
            Some(file) => file.as_fd(),
            None => messages.as_fd(),
        };
        let mut request = Vec::from(invocation.recorder.map_or("", Recorder::path));
        request.push(0);
        request.extend_from_slice(invocation.folder.as_os_str().as_encoded_bytes());
        request.push(0);
        for argument in &invocation.arguments {
            if argument.contains('\0') {
                return Err(io::ErrorKind::InvalidInput.into());
            }
            request.extend_from_slice(argument.as_bytes());
            request.push(0);
        }

        let mut slot = self.take_slot()?;
        send(&slot, request.len() as u32, &[stdout, messages.as_fd()])?;
        slot.write_all(&request)?;
        let job = read_number(&slot)?;
        let status = stop.watching(job as u32, || {
            read_number(&slot).inspect_err(|_| end_group(job))
        })?;
        let milliseconds = read_number(&slot)?;
        if let Some(recorder) = invocation.recorder {
            recorder.add_cpu_time(Duration::from_millis(milliseconds as u64));
        }
        self.idle_slots.lock().push(slot);
        Ok(ExitStatus::from_raw(status))
    }

    /// The socket to an idle slot's process, or to a new one.
    fn take_slot(&self) -> io::Result<UnixStream> {
        if let Some(slot) = self.idle_slots.lock().pop() {
            return Ok(slot);
        }
        let (ours, theirs) = UnixStream::pair()?;
        send(&self.socket, 0, &[theirs.as_fd()])?;
        Ok(ours)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // The jobs' CPU time reaches this process only if the server waits for their parents.
        // Those end when their sockets close, and the read returns when the server has ended too.
        self.idle_slots.lock().clear();
        _ = rustix::net::send(&self.socket, &[0; 4], SendFlags::NOSIGNAL);
        _ = self.socket.set_read_timeout(Some(GRACE));
        _ = self.socket.read(&mut [0]);
        // The slots' processes are in its group, and no job is running.
        _ = kill_process_group(Pid::from_child(&self.process), Signal::KILL);
        _ = self.process.wait();
    }
}

/// A job whose parent has died must be gone before its command runs again.
fn end_group(job: i32) {
    let Some(group) = Pid::from_raw(job) else {
        return;
    };
    _ = kill_process_group(group, Signal::TERM);
    let asked = Instant::now();
    while test_kill_process_group(group).is_ok() {
        if asked.elapsed() > GRACE {
            _ = kill_process_group(group, Signal::KILL);
            return;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn send(socket: &UnixStream, number: u32, descriptors: &[BorrowedFd]) -> io::Result<()> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(2))];
    let mut rights = SendAncillaryBuffer::new(&mut space);
    rights.push(SendAncillaryMessage::ScmRights(descriptors));
    let bytes = number.to_ne_bytes();
    sendmsg(
        socket,
        &[IoSlice::new(&bytes)],
        &mut rights,
        SendFlags::NOSIGNAL,
    )?;
    Ok(())
}

fn read_number(mut socket: &UnixStream) -> io::Result<i32> {
    let mut bytes = [0; 4];
    socket.read_exact(&mut bytes)?;
    Ok(i32::from_ne_bytes(bytes))
}
