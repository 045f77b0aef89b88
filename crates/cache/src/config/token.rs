//! Gets a token from a file, or from a program that follows Bazel's credential helper protocol.
//!
//! No message repeats what either has given, nor what a helper reports on stderr.

use std::collections::BTreeMap;
use std::env::consts::EXE_SUFFIX;
use std::ffi::{OsStr, OsString};
use std::io::{self, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use llvm_components_support::{TOKEN_VARIABLE, files_on_path};
use serde::Deserialize;

use super::{Setting, file};
use crate::error::Error;

pub(super) const AUTHORIZATION: &str = "authorization";

/// This is Bazel's default.
const TIME_LIMIT: Duration = Duration::from_secs(10);
const POLL_PAUSE: Duration = Duration::from_millis(2);
const MAX_ANSWER: u64 = 1 << 20;

type HeaderList = Vec<(String, String)>;

#[derive(Clone)]
pub(super) enum TokenSource {
    File(PathBuf),
    Helper {
        /// An absolute path, or a name to look for on `search_path`.
        program: PathBuf,
        search_path: OsString,
    },
}

/// `expires` is not read, since the helper is asked again when the server refuses its token.
#[derive(Deserialize)]
struct Answer {
    headers: Option<BTreeMap<String, Vec<String>>>,
}

impl TokenSource {
    pub fn headers(&self, url: &str) -> Result<HeaderList, Error> {
        match self {
            Self::File(path) => read_token(path),
            Self::Helper {
                program,
                search_path,
            } => ask_helper(&find_helper(program, search_path)?, url, TIME_LIMIT),
        }
    }
}

fn read_token(path: &Path) -> Result<HeaderList, Error> {
    let text = file::text_of(path)?;
    let text = text.trim();
    let token = text.strip_prefix("Bearer ").unwrap_or(text);
    if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(Error::token(format!(
            "{} is no token file; put only the token in it, as one word",
            path.display()
        )));
    }
    Ok(vec![(AUTHORIZATION.into(), format!("Bearer {token}"))])
}

fn find_helper(program: &Path, search_path: &OsStr) -> Result<PathBuf, Error> {
    if program.is_absolute() {
        return Ok(program.to_owned());
    }
    let mut with_suffix = program.as_os_str().to_owned();
    with_suffix.push(EXE_SUFFIX);
    for name in [with_suffix.as_os_str(), program.as_os_str()] {
        // A relative folder on `PATH` leads into whatever checkout is being built.
        if let Some(found) = files_on_path(search_path, name).find(|file| file.is_absolute()) {
            return Ok(found);
        }
    }
    Err(Error::token(format!(
        "the credential helper `{}` is not on PATH; give its absolute path to {}",
        program.display(),
        Setting::CredentialHelper
    )))
}

pub(super) fn ask_helper(program: &Path, url: &str, limit: Duration) -> Result<HeaderList, Error> {
    let request = serde_json::json!({ "uri": url }).to_string();
    let failure = |problem: &str| {
        let program = program.display();
        Error::token(format!(
            "the credential helper {program} {problem}; try `echo '{request}' | {program} get`"
        ))
    };
    let cannot_run = |cause| Error::io("run the credential helper", program, cause);

    let deadline = Instant::now() + limit;
    let mut child = start(program, &request).map_err(cannot_run)?;
    let answer = read_aside(&mut child);
    let Some(status) = wait_until(&mut child, deadline).map_err(cannot_run)? else {
        let seconds = limit.as_secs_f64();
        return Err(failure(&format!("did not end within {seconds} seconds")));
    };
    if !status.success() {
        return Err(failure(&format!("failed ({status})")));
    }
    let time_left = deadline.saturating_duration_since(Instant::now());
    let Ok(Some(answer)) = answer.recv_timeout(time_left) else {
        return Err(failure(
            r#"did not print JSON of the form {"headers": {"NAME": ["VALUE"]}}"#,
        ));
    };
    let mut headers = Vec::new();
    for (name, values) in answer.headers.unwrap_or_default() {
        for value in values {
            headers.push((name.clone(), value));
        }
    }
    Ok(headers)
}

fn start(program: &Path, request: &str) -> io::Result<Child> {
    let mut child = Command::new(program)
        .arg("get")
        // In a checkout, it might load that checkout's modules or settings.
        .current_dir(program.with_file_name(""))
        .env_remove(TOKEN_VARIABLE)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    if let Some(mut stdin) = child.stdin.take() {
        // The protocol lets a helper end without reading this.
        _ = writeln!(stdin, "{request}");
    }
    Ok(child)
}

/// It does not wait for the stream's end, which an agent that the helper has started may keep open.
fn read_aside(child: &mut Child) -> Receiver<Option<Answer>> {
    let (sender, receiver) = channel();
    if let Some(stdout) = child.stdout.take() {
        std::thread::spawn(move || {
            let mut stream = BufReader::new(stdout.take(MAX_ANSWER));
            let answer =
                Answer::deserialize(&mut serde_json::Deserializer::from_reader(&mut stream));
            _ = sender.send(answer.ok());
            // A closed pipe would kill a helper that has yet to print its last newline.
            _ = io::copy(&mut stream, &mut io::sink());
        });
    }
    receiver
}

/// `None` if it had to be killed.
fn wait_until(child: &mut Child, deadline: Instant) -> io::Result<Option<ExitStatus>> {
    while Instant::now() < deadline {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        std::thread::sleep(POLL_PAUSE);
    }
    child.kill()?;
    child.wait()?;
    Ok(None)
}
