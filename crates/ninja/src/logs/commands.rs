//! `.ninja_log`, which says which command made each output.
//!
//! After a line with the version, each line has a start, an end, an mtime, an output and a hash of
//! the command, between tabs. The last line for an output counts.

use std::fmt::Write as _;
use std::fs::OpenOptions;
use std::io::{self, Write};
use std::ops::{Range, RangeInclusive};
use std::path::Path;

use foldhash::HashMap;

use super::file::LogFile;

pub(crate) const NAME: &str = ".ninja_log";

const HEADER: &str = "# ninja log v";

/// A new log gets the last of these. An old one keeps its own, for the Ninja that began it.
const VERSIONS: RangeInclusive<u32> = 5..=7;

/// No command has this hash, so Ninja runs an output's command again after such a line.
const WITHDRAWN: u64 = 0;

/// A log is compacted when it has more lines than this, and three times as many as it needs.
const FEW_LINES: usize = 100;

/// A run of a command.
#[derive(Clone, Copy)]
pub(crate) struct Run {
    /// These two are in milliseconds since the build began.
    pub start: u64,
    pub end: u64,
    /// An input that is newer than this makes the output out of date.
    pub mtime: u64,
    pub hash: u64,
}

impl Run {
    /// Ninja up to 1.11 adds lines with its own hash to a log of any version.
    pub fn is_of(&self, command: &str) -> bool {
        [VERSIONS.end(), VERSIONS.start()]
            .iter()
            .any(|&&version| self.hash == hash(command, version))
    }

    /// Whether the line shows that its output was once made.
    pub fn has_succeeded(&self) -> bool {
        self.hash != WITHDRAWN || self.mtime != 0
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
    run: Run,
    /// Where its hash is in the file.
    hash_place: Range<u64>,
}

pub(crate) struct CommandLog {
    file: LogFile,
    /// The number in its first line, which may be an unknown one.
    version: Option<u32>,
    lines: HashMap<Box<str>, Line>,
    /// Whether it is missing, of an unknown version, cut, or mostly superseded.
    is_to_be_rewritten: bool,
}

impl CommandLog {
    /// The log in `folder`. It is read when it is first needed.
    pub fn new(folder: &Path) -> Self {
        Self {
            file: LogFile::new(folder.join(NAME)),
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
    pub fn complaint(&self) -> Option<&'static str> {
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

    pub fn last_run(&self, output: &str) -> Option<Run> {
        Some(self.lines.get(output)?.run)
    }

    /// Each output and its last run, in the order of the file.
    pub fn runs(&self) -> Vec<(&str, Run)> {
        let mut lines: Vec<(&Box<str>, &Line)> = self.lines.iter().collect();
        lines.sort_unstable_by_key(|(_, line)| line.hash_place.start);
        lines
            .into_iter()
            .map(|(output, line)| (&**output, line.run))
            .collect()
    }

    /// Keeps Ninja from taking a half-made output for that of the command in its line. The hash is
    /// overwritten where it stands, since a further line would show as a run in a trace of the
    /// build.
    pub fn withdraw(&mut self, outputs: &[impl AsRef<str>]) -> io::Result<()> {
        self.prepare()?;
        for output in outputs {
            if let Some(line) = self.lines.get_mut(output.as_ref()) {
                let place = &line.hash_place;
                let zeros = vec![b'0'; (place.end - place.start) as usize];
                self.file.overwrite(place.start, &zeros)?;
                line.run.hash = WITHDRAWN;
            }
        }
        Ok(())
    }

    /// The same for a generator, whose hash Ninja ignores. It gets a line that is older than any
    /// input.
    pub fn outdate(&mut self, outputs: &[impl AsRef<str>]) -> io::Result<()> {
        let run = Run {
            start: 0,
            end: 0,
            mtime: 1,
            hash: WITHDRAWN,
        };
        self.add(outputs, "", run)
    }

    /// Adds a run, whose hash is worked out from `command`.
    pub fn add(
        &mut self,
        outputs: &[impl AsRef<str>],
        command: &str,
        mut run: Run,
    ) -> io::Result<()> {
        self.prepare()?;
        run.hash = hash(command, self.version_to_write());
        let mut text = String::new();
        for output in outputs {
            push_line(&mut text, output.as_ref(), run);
        }
        let offset = self.file.length();
        self.file.append(text.as_bytes())?;
        self.take_in(text.as_bytes(), offset);
        Ok(())
    }

    /// Writes it anew, with what `revise` gives for each output's last run.
    pub fn rewrite(&mut self, mut revise: impl FnMut(&str, Run) -> Option<Run>) -> io::Result<()> {
        self.refresh();
        let mut text = format!("{HEADER}{}\n", self.version_to_write());
        for (output, run) in self.runs() {
            if let Some(run) = revise(output, run) {
                push_line(&mut text, output, run);
            }
        }
        self.file.replace(text.as_bytes())
    }

    fn version_to_write(&self) -> u32 {
        let known = self.version.filter(|version| VERSIONS.contains(version));
        known.unwrap_or(*VERSIONS.end())
    }

    /// Makes it fit to be written to.
    fn prepare(&mut self) -> io::Result<()> {
        self.refresh();
        if self.is_to_be_rewritten {
            self.rewrite(|_, run| Some(run))?;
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
        if self
            .version
            .is_some_and(|version| VERSIONS.contains(&version))
        {
            let count = memchr::memchr_iter(b'\n', &bytes).count();
            self.lines.reserve(count);
            self.take_in(&bytes, 0);
            let is_overgrown = count > FEW_LINES && count > 3 * self.lines.len();
            self.is_to_be_rewritten = is_overgrown || !bytes.ends_with(b"\n");
        }
    }

    /// Notes the whole lines in `bytes`, which are at `offset` in the file.
    fn take_in(&mut self, bytes: &[u8], offset: u64) {
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', bytes) {
            let text = bytes[start..end].trim_ascii_end();
            if let Some((output, run, hash_length)) = parse_line(text) {
                let hash_end = offset + (start + text.len()) as u64;
                let hash_place = hash_end - hash_length as u64..hash_end;
                self.lines.insert(output.into(), Line { run, hash_place });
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
fn parse_line(line: &[u8]) -> Option<(&str, Run, usize)> {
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
    let run = Run {
        start,
        end,
        mtime,
        hash,
    };
    Some((output, run, digits.len()))
}

fn push_line(text: &mut String, output: &str, run: Run) {
    let Run {
        start,
        end,
        mtime,
        hash,
    } = run;
    _ = writeln!(text, "{start}\t{end}\t{mtime}\t{output}\t{hash:x}");
}

/// Withdraws some outputs from the log in `folder`, if there is one, without reading it.
pub(crate) fn append_withdrawal(folder: &Path, outputs: &[String]) -> io::Result<()> {
    let mut file = match OpenOptions::new().append(true).open(folder.join(NAME)) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(()),
        other => other?,
    };
    let mut text = String::new();
    for output in outputs {
        text += &format!("0\t0\t0\t{output}\t{WITHDRAWN}\n");
    }
    file.write_all(text.as_bytes())
}
