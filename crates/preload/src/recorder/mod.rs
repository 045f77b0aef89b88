//! Gives the library and a trace to a program, as files in memory that it opens through `/proc`.

mod spawn;
#[path = "../../library/traceable.rs"]
mod traceable;

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use rustix::fs::{MemfdFlags, memfd_create};
use rustix::process::{Resource, getrlimit};

use crate::format::{CAPACITY, Gap, HEADER_SIZE, Header, LOADER_VARIABLES, TRACE_VARIABLE};
use crate::{LIBRARY, Launch, Trace};
pub use spawn::Child;
use traceable::{MAX_INTERPRETERS, Program, START_SIZE};

struct Library {
    _file: File,
    path: String,
    /// The folder in which others find this process's descriptors.
    descriptors: String,
    /// The loader of this program, for whose C library the library was built.
    loader: Vec<u8>,
}

static SHARED: LazyLock<Option<Library>> = LazyLock::new(Library::new);

impl Library {
    fn new() -> Option<Self> {
        if !spawn::is_possible() {
            return None;
        }
        // A file past the limit on sizes would end this process with a signal.
        let limit = getrlimit(Resource::Fsize).current;
        if LIBRARY.is_empty() || limit.is_some_and(|limit| limit < CAPACITY as u64) {
            return None;
        }
        let mut file = File::from(memfd_create("llvm-components", MemfdFlags::CLOEXEC).ok()?);
        file.write_all(LIBRARY).ok()?;
        // In a container, `/proc` may have another number for this process than it has itself.
        let descriptors = format!("/proc/{}/fd", fs::read_link("/proc/self").ok()?.display());
        let path = format!("{descriptors}/{}", file.as_raw_fd());
        File::open(&path).ok()?;

        let program = File::open("/proc/self/exe").ok()?;
        let mut start = [0; START_SIZE];
        program.read_at(&mut start, 0).ok()?;
        let mut buffer = [0; 256];
        let loader = traceable::loader_of(&start, &mut buffer, reader_of(&program))?;
        Some(Self {
            _file: file,
            path,
            descriptors,
            loader: loader.to_vec(),
        })
    }
}

fn reader_of(file: &File) -> impl Fn(u64, &mut [u8]) -> usize {
    |offset, buffer| file.read_at(buffer, offset).unwrap_or(0)
}

/// The path at which a child of this process finds the library.
pub fn library_path() -> Option<&'static str> {
    Some(&SHARED.as_ref()?.path)
}

/// The trace of one command, while that runs.
pub struct Recorder {
    library: &'static Library,
    file: File,
    path: String,
    cpu_microseconds: AtomicU64,
}

impl std::fmt::Debug for Recorder {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.path)
    }
}

impl Recorder {
    /// `None` on a system that cannot observe.
    pub fn new() -> Option<Self> {
        let library = SHARED.as_ref()?;
        let file = File::from(memfd_create("llvm-components-trace", MemfdFlags::CLOEXEC).ok()?);
        file.set_len(CAPACITY as u64).ok()?;
        Some(Self {
            library,
            path: format!("{}/{}", library.descriptors, file.as_raw_fd()),
            file,
            cpu_microseconds: AtomicU64::new(0),
        })
    }

    /// The path at which a child of this process finds the trace.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Starts a program with the library in it. `None` if it cannot be traced, and so has not been
    /// started.
    pub fn start(&self, launch: &Launch) -> io::Result<Option<Child>> {
        let is_traced_otherwise = launch.environment.iter().any(|(name, _)| {
            name == TRACE_VARIABLE || LOADER_VARIABLES.iter().any(|other| name == other)
        });
        if is_traced_otherwise || !self.can_trace(&launch.program, &launch.folder) {
            return Ok(None);
        }
        // The library takes these out again, and leaves the user's own libraries.
        let mut own = vec![(OsString::from(TRACE_VARIABLE), OsString::from(&self.path))];
        let mut preload = OsString::new();
        if let Some((_, users)) = launch
            .environment
            .iter()
            .rfind(|(name, _)| name == "LD_PRELOAD")
        {
            preload.push(users);
            preload.push(":");
        }
        preload.push(&self.library.path);
        own.push(("LD_PRELOAD".into(), preload));
        spawn::spawn(launch, &own).map(Some)
    }

    fn can_trace(&self, program: &Path, folder: &Path) -> bool {
        const SETS_USER_OR_GROUP: u32 = 0o6000;
        let mut path = folder.join(program);
        for _ in 0..MAX_INTERPRETERS {
            let is_plain =
                |file: fs::Metadata| file.is_file() && file.mode() & SETS_USER_OR_GROUP == 0;
            if !path.metadata().is_ok_and(is_plain) {
                return false;
            }
            let Ok(file) = File::open(&path) else {
                return false;
            };
            let mut start = [0; START_SIZE];
            let length = reader_of(&file)(0, &mut start);
            match traceable::examine(&start[..length], &self.library.loader, reader_of(&file)) {
                Program::Traceable => return true,
                Program::Untraceable => return false,
                Program::Script(name) => path = folder.join(OsStr::from_bytes(name)),
            }
        }
        false
    }

    /// Counts the CPU time of a program that has ended.
    pub fn add_cpu_time(&self, time: Duration) {
        self.cpu_microseconds
            .fetch_add(time.as_micros() as u64, Ordering::Relaxed);
    }

    /// Reads the trace of that many programs, which have all ended. A child that lives on is no
    /// longer traced.
    pub fn finish(self, programs: u32) -> Trace {
        let mut bytes = vec![0; HEADER_SIZE];
        if self.file.read_exact_at(&mut bytes, 0).is_ok() {
            let used = bytes
                .first_chunk()
                .map_or(0, |word| u32::from_ne_bytes(*word));
            bytes.resize(CAPACITY.min(HEADER_SIZE + used as usize), 0);
            if self
                .file
                .read_exact_at(&mut bytes[HEADER_SIZE..], HEADER_SIZE as u64)
                .is_err()
            {
                bytes.clear();
            }
        }
        let closed = (Gap::Closed as u32).to_ne_bytes();
        _ = self
            .file
            .write_at(&closed, std::mem::offset_of!(Header, gap) as u64);
        let mut trace = Trace::parse(&bytes, programs);
        trace.cpu_time = Duration::from_micros(self.cpu_microseconds.into_inner());
        trace
    }
}
