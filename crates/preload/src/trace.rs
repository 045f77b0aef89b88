//! Reads a trace. Any process of a command can write anywhere in it, and one may come from another
//! machine, so nothing in it is taken on trust.

use std::collections::HashMap;
use std::time::Duration;

use crate::format::{Gap, HEADER_SIZE, Kind, RECORD_START};

/// What a command and its children did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Trace {
    /// Each program that ran.
    pub processes: Vec<Process>,
    /// What they did with paths, in order.
    pub events: Vec<Event>,
    /// Why something may be missing, as the end of a sentence. `None` if the trace is complete.
    pub gap: Option<&'static str>,
    /// The CPU time of its programs and of the children that they waited for. Only a
    /// [`Recorder`](crate::Recorder) knows it.
    pub cpu_time: Duration,
}

/// One program, together with any copies that it forked of itself.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Process {
    /// The real path of its program. For a script that is the interpreter.
    pub program: Vec<u8>,
    /// The absolute path by which it was started. It is empty for a job of the fork server.
    pub started_as: Vec<u8>,
    /// The position in [`Trace::processes`] of the program that started it, which is an earlier one.
    pub parent: Option<usize>,
    /// The real path of the folder that it started in.
    pub folder: Vec<u8>,
    /// Its arguments, from its name on.
    pub arguments: Vec<String>,
    /// The names of the variables that it asked the C library for.
    pub variables: Vec<String>,
    /// The bare names of the programs that it had the C library look for on `PATH`.
    pub searched: Vec<String>,
    /// What else it used.
    pub uses: Uses,
}

/// What a process used besides files and variables.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Uses {
    /// It read a clock.
    pub clock: bool,
    /// It turned a time into a date of the local time zone.
    pub local_time: bool,
    /// It asked for random bytes.
    pub randomness: bool,
    /// It asked about the machine or the user.
    pub machine: bool,
    /// It set its locale.
    pub locale: bool,
    /// It used a socket with an address, or another way to reach a process outside the command.
    pub network: bool,
    /// It asked for the status of an open file, and so may know the times of any that it read.
    pub status: bool,
    /// It asked for the path of its working folder.
    pub folder: bool,
}

/// One thing that was done with a path.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event {
    /// The position of its process in [`Trace::processes`].
    pub process: usize,
    /// What was done.
    pub access: Access,
    /// The path, made absolute. Its links and any `..` are as the process gave them.
    pub path: Vec<u8>,
}

/// What was done with a path.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Access {
    /// It was run, or loaded as a library.
    Loaded,
    /// It was opened for reading.
    Read,
    /// It was found to exist, as by `stat`.
    Examined,
    /// It was looked for in vain.
    Absent,
    /// What is there decided a call that neither read it nor found it absent.
    Refused,
    /// The text of the link was read.
    ReadLink,
    /// It was resolved to this real path.
    Resolved(Vec<u8>),
    /// The folder was listed.
    Listed,
    /// It was written from nothing.
    Created,
    /// It was made as a link with this text.
    Linked(Vec<u8>),
    /// It was opened to add to what it held, and was not there yet.
    Begun,
    /// It was opened to change what it held.
    Updated,
    /// Its times or its mode were changed, or it was opened for writing and not emptied.
    Touched,
    /// The folder was made.
    MadeFolder,
    /// It was removed, or renamed to something else.
    Removed,
}

const DAMAGED: &str = "its trace is damaged";

impl Trace {
    /// The trace in these bytes, of a command that started that many programs itself.
    pub fn parse(bytes: &[u8], programs: u32) -> Self {
        let mut trace = Self::default();
        let [Some(used), Some(started), Some(attached), Some(gap)] =
            [0, 4, 8, 12].map(|offset| word_at(bytes, offset))
        else {
            trace.gap = Some("it left no trace");
            return trace;
        };
        let records = &bytes[HEADER_SIZE..];
        let is_whole = match records.get(..used as usize) {
            Some(records) => trace.read_records(records).is_some(),
            None => false,
        };
        let mut processes = trace.processes.iter();
        let has_each_start = processes.len() == attached as usize
            && processes.all(|process| !process.program.is_empty());
        if gap == Gap::Overflow as u32 {
            trace.gap = Some("it did too much for a trace to hold");
        } else if gap != 0 {
            trace.gap = Some("it used a sandbox, or a call whose effects cannot be seen");
        } else if attached != started.wrapping_add(programs) {
            trace.gap = Some("it ran a program that cannot be observed");
        } else if !is_whole || !has_each_start {
            trace.gap = Some(DAMAGED);
        }
        trace
    }

    fn read_records(&mut self, mut rest: &[u8]) -> Option<()> {
        let mut positions: HashMap<u32, usize> = HashMap::new();
        while !rest.is_empty() {
            let length = word_at(rest, 0)? as usize;
            let fields = rest.get(RECORD_START..length)?;
            let kind = *Kind::ALL.get(usize::from(rest[8]))?;
            let process = *positions.entry(word_at(rest, 4)?).or_insert_with(|| {
                self.processes.push(Process::default());
                self.processes.len() - 1
            });
            if kind == Kind::Parent {
                let digits = str::from_utf8(fields.strip_suffix(&[0])?).ok()?;
                let parent = positions.get(&u32::from_str_radix(digits, 16).ok()?);
                self.processes[process].parent = parent.copied().filter(|&at| at < process);
            } else {
                self.add(process, kind, fields)?;
            }
            rest = rest.get(length.next_multiple_of(4)..)?;
        }
        Some(())
    }

    fn add(&mut self, position: usize, kind: Kind, fields: &[u8]) -> Option<()> {
        let process = &mut self.processes[position];
        let mut fields = fields
            .strip_suffix(&[0])
            .unwrap_or_default()
            .split(|&byte| byte == 0);
        let text = |field: &[u8]| String::from_utf8_lossy(field).into_owned();
        let access = match kind {
            Kind::Started => {
                process.folder = fields.next()?.to_vec();
                let started_as = fields.next()?;
                if !started_as.is_empty() {
                    process.started_as = joined(&process.folder, started_as)?;
                }
                process.program = joined(&process.folder, fields.next()?)?;
                process.arguments = fields.map(text).collect();
                return Some(());
            }
            Kind::Asked => return fields.next().map(|name| process.variables.push(text(name))),
            Kind::Searched => return fields.next().map(|name| process.searched.push(text(name))),
            Kind::Clock => return set(&mut process.uses.clock),
            Kind::LocalTime => return set(&mut process.uses.local_time),
            Kind::Randomness => return set(&mut process.uses.randomness),
            Kind::Machine => return set(&mut process.uses.machine),
            Kind::Locale => return set(&mut process.uses.locale),
            Kind::Network => return set(&mut process.uses.network),
            Kind::Status => return set(&mut process.uses.status),
            Kind::Folder => return set(&mut process.uses.folder),
            Kind::Parent => return None,
            Kind::Linked => Access::Linked(fields.clone().nth(2)?.to_vec()),
            Kind::Loaded => Access::Loaded,
            Kind::Read => Access::Read,
            Kind::Examined => Access::Examined,
            Kind::Absent => Access::Absent,
            Kind::Refused => Access::Refused,
            Kind::ReadLink => Access::ReadLink,
            Kind::Resolved => Access::Resolved(fields.clone().nth(2)?.to_vec()),
            Kind::Listed => Access::Listed,
            Kind::Created => Access::Created,
            Kind::Begun => Access::Begun,
            Kind::Updated => Access::Updated,
            Kind::Touched => Access::Touched,
            Kind::MadeFolder => Access::MadeFolder,
            Kind::Removed => Access::Removed,
        };
        self.events.push(Event {
            process: position,
            access,
            path: joined(fields.next()?, fields.next()?)?,
        });
        Some(())
    }
}

fn set(flag: &mut bool) -> Option<()> {
    *flag = true;
    Some(())
}

fn word_at(bytes: &[u8], offset: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(offset..)?.first_chunk()?))
}

/// `None` unless the result is absolute.
fn joined(folder: &[u8], path: &[u8]) -> Option<Vec<u8>> {
    if path.starts_with(b"/") {
        return Some(path.to_vec());
    }
    if !folder.starts_with(b"/") {
        return None;
    }
    Some([folder, b"/", path].concat())
}
