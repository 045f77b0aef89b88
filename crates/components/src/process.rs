//! Runs a program that may never end. Only two things start one, and the caller asks for each: a
//! wrapper of `llvm-config`, and the trial of `doctor`.

use std::io::{self, Read};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

/// More than this of a program's output is not read.
const MAX_OUTPUT: u64 = 16 << 20;

pub(crate) struct Finished {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

/// A program that takes longer than `limit` is killed, and that is an error.
pub(crate) fn run(command: &mut Command, limit: Duration) -> io::Result<Finished> {
    command.stdin(Stdio::null());
    command.stdout(Stdio::piped());
    command.stderr(Stdio::piped());
    let deadline = Instant::now() + limit;
    let mut child = command.spawn()?;
    let stdout = read_aside(child.stdout.take())?;
    let stderr = read_aside(child.stderr.take())?;
    let time_left = || deadline.saturating_duration_since(Instant::now());

    if let Ok(stdout) = stdout.recv_timeout(time_left())
        && let Ok(stderr) = stderr.recv_timeout(time_left())
    {
        // Its streams are closed, so it is almost always gone by now.
        while !time_left().is_zero() {
            if let Some(status) = child.try_wait()? {
                return Ok(Finished {
                    status,
                    stdout,
                    stderr,
                });
            }
            std::thread::sleep(Duration::from_micros(200));
        }
    }
    child.kill()?;
    child.wait()?;
    let problem = format!("it did not end within {} seconds", limit.as_secs());
    Err(io::Error::new(io::ErrorKind::TimedOut, problem))
}

fn read_aside(stream: Option<impl Read + Send + 'static>) -> io::Result<Receiver<String>> {
    let (sender, receiver) = channel();
    std::thread::Builder::new().spawn(move || {
        let mut bytes = Vec::new();
        if let Some(stream) = stream {
            _ = stream.take(MAX_OUTPUT).read_to_end(&mut bytes);
        }
        _ = sender.send(String::from_utf8_lossy(&bytes).into_owned());
    })?;
    Ok(receiver)
}
