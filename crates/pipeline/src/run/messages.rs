//! Collects what a job prints.
//!
//! A runner blocks until its program ends, so another thread must empty the pipe. As in Ninja, a
//! job is over only when the pipe closes, which a background child can delay. If the build is
//! stopped meanwhile, the thread is left behind rather than waited for.

use std::collections::VecDeque;
use std::io::{self, PipeReader, PipeWriter, Read};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;

use super::POLL;
use crate::Stop;

/// How much of the start of one job's messages is kept, and how much of their end.
const KEPT: usize = 8 << 20;

/// The messages of one slot's jobs.
pub(super) struct Collector {
    pipes: Sender<PipeReader>,
    closings: Receiver<()>,
    text: Arc<Mutex<Text>>,
}

impl Collector {
    pub fn start() -> io::Result<Self> {
        let (pipes, new_pipes) = mpsc::channel::<PipeReader>();
        let (closed, closings) = mpsc::channel();
        let text = Arc::new(Mutex::new(Text::default()));
        let shared = text.clone();
        thread::Builder::new().spawn(move || {
            let mut buffer = vec![0; 16 << 10];
            for pipe in new_pipes {
                read_all(pipe, &mut buffer, &shared);
                _ = closed.send(());
            }
        })?;
        Ok(Self {
            pipes,
            closings,
            text,
        })
    }

    /// The pipe for a new job. Drop every copy of it before [`wait`](Self::wait).
    pub fn open(&self) -> io::Result<PipeWriter> {
        let (reader, writer) = io::pipe()?;
        self.pipes.send(reader).map_err(io::Error::other)?;
        Ok(writer)
    }

    /// Waits for the pipe to close, or for the build to be stopped.
    pub fn wait(&self, stop: &Stop) {
        while self.closings.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
            let is_stopped = stop.is_requested();
            stop.tend_left_behind();
            if is_stopped {
                break;
            }
        }
    }

    /// What has come through the pipe.
    pub fn take_text(&self) -> Vec<u8> {
        let mut text = self.text.lock().unwrap_or_else(PoisonError::into_inner);
        std::mem::take(&mut *text).into_bytes()
    }
}

fn read_all(mut pipe: PipeReader, buffer: &mut [u8], text: &Mutex<Text>) {
    loop {
        match pipe.read(buffer) {
            Ok(length @ 1..) => {
                let mut text = text.lock().unwrap_or_else(PoisonError::into_inner);
                text.add(&buffer[..length]);
            }
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
            _ => return,
        }
    }
}

/// The start and the end of some output. The error that explains a failure is usually last.
#[derive(Default)]
struct Text {
    start: Vec<u8>,
    end: VecDeque<u8>,
    left_out: usize,
}

impl Text {
    fn add(&mut self, bytes: &[u8]) {
        let room = KEPT - self.start.len();
        let (first, rest) = bytes.split_at(room.min(bytes.len()));
        self.start.extend_from_slice(first);
        self.end.extend(rest);
        let excess = self.end.len().saturating_sub(KEPT);
        self.end.drain(..excess);
        self.left_out += excess;
    }

    fn into_bytes(self) -> Vec<u8> {
        let mut bytes = self.start;
        if self.left_out > 0 {
            let note = format!(
                "\n[{} bytes are left out here; only the first and the last {} MiB are kept]\n",
                self.left_out,
                KEPT >> 20
            );
            bytes.extend_from_slice(note.as_bytes());
        }
        bytes.extend(self.end);
        bytes
    }
}
