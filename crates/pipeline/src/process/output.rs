//! Collects what a job prints.
//!
//! A runner blocks until its program ends, so another thread must empty the pipe. Waking that
//! thread costs a sixth of a short command, and a pipe holds all that most commands print. So it is
//! woken only for a job that turns out to take a while.
//!
//! As in Ninja, a job is over only when the pipe closes, which a background child can delay. If the
//! build is stopped meanwhile, the thread is left behind rather than waited for.

use std::collections::VecDeque;
use std::io::{self, PipeReader, PipeWriter, Read};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;

use parking_lot::Mutex;

use super::stop::{POLL, Stop};
use crate::host::has_no_writer;

/// How much of the start of one job's messages is kept, and how much of their end.
const KEPT: usize = 8 << 20;

/// The messages of one slot's jobs.
pub(crate) struct OutputCollector {
    /// The job's pipe, until it is handed to the thread.
    unread: Mutex<Option<PipeReader>>,
    to_thread: Sender<PipeReader>,
    /// The thread sends one of these for each pipe that it has read to the end.
    closings: Mutex<Receiver<()>>,
    text: Arc<Mutex<Text>>,
}

impl OutputCollector {
    pub fn start() -> io::Result<Self> {
        let (to_thread, pipes) = mpsc::channel::<PipeReader>();
        let (closed, closings) = mpsc::channel();
        let text = Arc::new(Mutex::new(Text::default()));
        let shared = text.clone();
        thread::Builder::new().spawn(move || {
            for pipe in pipes {
                read_all(pipe, &shared);
                _ = closed.send(());
            }
        })?;
        Ok(Self {
            unread: Mutex::new(None),
            to_thread,
            closings: Mutex::new(closings),
            text,
        })
    }

    /// The pipe for a new job. Drop every copy of it before [`wait`](Self::wait).
    pub fn open(&self) -> io::Result<PipeWriter> {
        let (reader, writer) = io::pipe()?;
        *self.unread.lock() = Some(reader);
        Ok(writer)
    }

    /// Has the thread empty the pipe from now on, so that the job cannot get stuck on it.
    pub fn keep_reading(&self) {
        if let Some(pipe) = self.unread.lock().take() {
            _ = self.to_thread.send(pipe);
        }
    }

    /// Waits for the pipe to close, or for the build to be stopped.
    pub fn wait(&self, stop: &Stop) {
        let closed = self.unread.lock().take_if(|pipe| has_no_writer(pipe));
        if let Some(pipe) = closed {
            read_all(pipe, &self.text);
            return;
        }
        self.keep_reading();
        while self.closings.lock().recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
            let is_stopped = stop.is_firm();
            stop.tend_left_behind();
            if is_stopped {
                break;
            }
        }
    }

    /// What has come through the pipe.
    pub fn take_text(&self) -> Vec<u8> {
        std::mem::take(&mut *self.text.lock()).into_bytes()
    }
}

fn read_all(mut pipe: PipeReader, text: &Mutex<Text>) {
    let mut buffer = [0; 8 << 10];
    loop {
        match pipe.read(&mut buffer) {
            Ok(length @ 1..) => text.lock().add(&buffer[..length]),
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
