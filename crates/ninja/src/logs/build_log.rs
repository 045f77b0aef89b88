//! `.ninja_log`, which says which command made each output.
//!
//! After a line with the version, each line has a start, an end, an mtime, an output and a hash of
//! the command, between tabs. The last line for an output counts.

use std::fmt::Write;
use std::io;
use std::ops::{Range, RangeInclusive};
use std::path::Path;

use foldhash::HashMap;
use llvm_components_pipeline::Word;

use super::file::LogFile;

const HEADER: &str = "# ninja log v";

/// A new log gets the last of these. An old one keeps its own, for the Ninja that began it.
const VERSIONS: RangeInclusive<u32> = 5..=7;

/// No command has this hash, so Ninja runs an output's command again after such a line.
const INVALID_HASH: u64 = 0;

/// A log is compacted when it has more lines than this, and three times as many as it needs.
const FEW_LINES: usize = 100;

/// What a line says of a run of a command.
#[derive(Clone, Copy)]
pub(crate) struct LogEntry {
    /// These two are in milliseconds since the build began.
    pub start: u64,
    pub end: u64,
    /// An input that is newer than this makes the output out of date.
    pub mtime: u64,
    pub hash: u64,
}

impl LogEntry {
    /// Ninja up to 1.11 adds lines with its own hash to a log of any version.
    pub fn is_of(&self, command: &str) -> bool {
        [VERSIONS.end(), VERSIONS.start()]
            .iter()
            .any(|&&version| self.hash == hash(command, version))
    }

    /// Whether the line shows that its output was once made.
    pub fn has_succeeded(&self) -> bool {
        self.hash != INVALID_HASH || self.mtime != 0
    }
}

fn hash(command: &str, version: u32) -> u64 {
    if version >= 7 {
        rapidhash::v1::rapidhash_v1(command.as_bytes())
    } else {
        murmur2::murmur64a(command.as_bytes(), 0xDECA_FBAD_DECA_FBAD)
    }
}

struct Line {
    run: LogEntry,
    /// Where its hash is in the file.
    hash_range: Range<u64>,
}

pub(crate) struct BuildLog {
    file: LogFile,
    /// The number in its first line, which may be an unknown one.
    version: Option<u32>,
    lines: HashMap<Box<str>, Line>,
    /// Whether it is missing, of an unknown version, cut, or mostly superseded.
    is_to_be_rewritten: bool,
}

impl BuildLog {
    /// The log in `folder`. It is read when it is first needed.
    pub fn new(folder: &Path) -> Self {
        Self {
            file: LogFile::new(folder.join(".ninja_log")),
            version: None,
            lines: HashMap::default(),
            is_to_be_rewritten: false,
        }
    }

    pub fn loaded(mut self) -> Self {
        self.load();
        self
    }

    /// Reads it, unless that has been done.
    pub fn load(&mut self) {
        if self.file.is_unread() {
            self.refresh();
        }
    }

    pub fn exists(&self) -> bool {
        self.file.exists()
    }

    /// What to tell the user if its version is unknown.
    pub fn version_warning(&self) -> Option<&'static str> {
        match self.version? {
            version if version < *VERSIONS.start() => {
                Some("build log version is too old; starting over")
            }
            version if version > *VERSIONS.end() => {
                Some("build log version is too new; starting over")
            }
            _ => None,
        }
    }

    pub fn last_run(&self, output: &str) -> Option<LogEntry> {
        Some(self.lines.get(output)?.run)
    }

    /// Each output and its last run, in the order of the file.
    pub fn runs(&self) -> Vec<(&str, LogEntry)> {
        let mut lines: Vec<(&Box<str>, &Line)> = self.lines.iter().collect();
        lines.sort_unstable_by_key(|(_, line)| line.hash_range.start);
        let lines = lines.into_iter();
        lines.map(|(output, line)| (&**output, line.run)).collect()
    }

    /// Keeps Ninja from taking a half-made output for that of the command in its line. The hash is
    /// overwritten where it stands, since a further line would show as a run in a trace of the
    /// build.
    pub fn invalidate(&mut self, outputs: &[Word]) -> io::Result<()> {
        self.prepare()?;
        for output in outputs {
            if let Some(line) = self.lines.get_mut(&**output) {
                let range = &line.hash_range;
                let zeros = vec![b'0'; (range.end - range.start) as usize];
                self.file.overwrite(range.start, &zeros)?;
                line.run.hash = INVALID_HASH;
            }
        }
        Ok(())
    }

    /// The same for a generator, whose hash Ninja ignores. It gets a line that is older than any
    /// input.
    pub fn invalidate_generator(&mut self, outputs: &[Word]) -> io::Result<()> {
        let run = LogEntry {
            start: 0,
            end: 0,
            mtime: 1,
            hash: INVALID_HASH,
        };
        self.add(outputs, "", run)
    }

    /// Adds a run, whose hash is worked out from `command`.
    pub fn add(&mut self, outputs: &[Word], command: &str, mut run: LogEntry) -> io::Result<()> {
        self.prepare()?;
        run.hash = hash(command, self.version_to_write());
        let mut text = String::new();
        for output in outputs {
            push_line(&mut text, output, run);
        }
        let offset = self.file.length();
        self.file.append(text.as_bytes())?;
        self.read_lines(text.as_bytes(), offset);
        Ok(())
    }

    /// Writes it anew, with the last run of each output that `keeps` accepts. That may also
    /// change the run.
    pub fn rewrite(
        &mut self,
        mut keeps: impl FnMut(&str, &mut LogEntry) -> bool,
    ) -> io::Result<()> {
        self.refresh();
        let mut text = format!("{HEADER}{}\n", self.version_to_write());
        for (output, mut run) in self.runs() {
            if keeps(output, &mut run) {
                push_line(&mut text, output, run);
            }
        }
        self.file.replace(text.as_bytes())
    }

    fn known_version(&self) -> Option<u32> {
        self.version.filter(|version| VERSIONS.contains(version))
    }

    fn version_to_write(&self) -> u32 {
        self.known_version().unwrap_or(*VERSIONS.end())
    }

    /// Gets it ready to be appended to.
    fn prepare(&mut self) -> io::Result<()> {
        self.refresh();
        if self.is_to_be_rewritten {
            self.rewrite(|_, _| true)?;
            self.refresh();
        }
        Ok(())
    }

    fn refresh(&mut self) {
        let Some(bytes) = self.file.read_if_changed() else {
            return;
        };
        self.lines.clear();
        self.version = version_in(&bytes);
        self.is_to_be_rewritten = true;
        if self.known_version().is_some() {
            let count = memchr::memchr_iter(b'\n', &bytes).count();
            self.lines.reserve(count);
            self.read_lines(&bytes, 0);
            let is_overgrown = count > FEW_LINES && count > 3 * self.lines.len();
            self.is_to_be_rewritten = is_overgrown || !bytes.ends_with(b"\n");
        }
    }

    /// Notes the whole lines in `bytes`, which are at `offset` in the file.
    fn read_lines(&mut self, bytes: &[u8], offset: u64) {
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', bytes) {
            let text = bytes[start..end].trim_ascii_end();
            if let Some((output, run, hash_length)) = parse_line(text) {
                let hash_end = offset + (start + text.len()) as u64;
                let hash_range = hash_end - hash_length as u64..hash_end;
                self.lines.insert(output.into(), Line { run, hash_range });
            }
            start = end + 1;
        }
    }
}

fn version_in(bytes: &[u8]) -> Option<u32> {
    let rest = bytes.strip_prefix(HEADER.as_bytes())?;
    let number = &rest[..memchr::memchr(b'\n', rest)?];
    str::from_utf8(number).ok()?.trim().parse().ok()
}

/// The output, its run, and the number of digits in the hash.
fn parse_line(line: &[u8]) -> Option<(&str, LogEntry, usize)> {
    let mut fields = str::from_utf8(line).ok()?.split('\t');
    let start = fields.next()?.parse().ok()?;
    let end = fields.next()?.parse().ok()?;
    let mtime = fields.next()?.parse().ok()?;
    let output = fields.next()?;
    let digits = fields.next()?;
    let hash = u64::from_str_radix(digits, 16).ok()?;
    if fields.next().is_some() {
        return None;
    }
    let run = LogEntry {
        start,
        end,
        mtime,
        hash,
    };
    Some((output, run, digits.len()))
}

fn push_line(text: &mut String, output: &str, run: LogEntry) {
    _ = write!(text, "{}\t{}\t{}\t", run.start, run.end, run.mtime);
    _ = writeln!(text, "{output}\t{:x}", run.hash);
}
