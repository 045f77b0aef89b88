//! Shares a folder with Ninja: imports its logs for the executor, and logs the executor's runs as
//! Ninja would.

use std::borrow::Cow;
use std::fs;
use std::io;
use std::time::{Duration, Instant, SystemTime};

use foldhash::HashSet;
use llvm_components_pipeline::{
    Action, DepfilePaths, LoggedRun, NinjaLog, Restat, Tracking, Word, depfile_text,
    prerequisites_in,
};

use crate::Manifest;
use crate::logs::{BuildLog, DepsLog, LogEntry, mtime, nanoseconds, time_of};
use crate::paths::{below, canonical};

pub(crate) struct SharedLogs<'a> {
    manifest: &'a Manifest,
    build_log: BuildLog,
    deps_log: DepsLog,
    /// The log's times count from then.
    begun: Instant,
    /// Whether a depfile is removed once it is in `.ninja_deps`.
    removes_depfiles: bool,
    has_warned: bool,
}

impl<'a> SharedLogs<'a> {
    pub fn new(manifest: &'a Manifest, begun: Instant, removes_depfiles: bool) -> Self {
        Self {
            manifest,
            build_log: BuildLog::new(&manifest.log_folder),
            deps_log: DepsLog::new(&manifest.log_folder),
            begun,
            removes_depfiles,
            has_warned: false,
        }
    }

    fn mtime(&self, path: &str) -> Option<u64> {
        mtime(&self.manifest.plan().root.join(path))
    }

    /// The text that Ninja hashes.
    fn command(&self, index: usize, action: &Action) -> Cow<'a, str> {
        let line = self.manifest.command_line(index);
        match &action.response_file {
            Some((_, content)) if !content.is_empty() => format!("{line};rspfile={content}").into(),
            _ => line.into(),
        }
    }

    fn record(
        &mut self,
        index: usize,
        action: &Action,
        as_of: Option<SystemTime>,
        took: Duration,
    ) -> io::Result<()> {
        let outputs = self.manifest.written_outputs(index, action);
        self.record_depfile(index, action, &outputs)?;
        // Ninja writes the time at which the command started. The time of the newest input says the
        // same to it, and tells a line from here apart from that of a later run by Ninja.
        let mut mtime = as_of.map_or(0, |time| nanoseconds(time).max(1));
        // A generator may write its own inputs.
        if action.tracking == Tracking::Timestamps {
            let times = outputs.iter().filter_map(|output| self.mtime(output));
            mtime = times.fold(mtime, u64::max);
        }
        let end = self.begun.elapsed();
        let run = LogEntry {
            start: end.saturating_sub(took).as_millis() as u64,
            end: end.as_millis() as u64,
            mtime,
            hash: 0,
        };
        self.build_log
            .add(&outputs, &self.command(index, action), run)
    }

    fn record_depfile(
        &mut self,
        index: usize,
        action: &Action,
        outputs: &[Word],
    ) -> io::Result<()> {
        let root = &self.manifest.plan().root;
        let statement = &self.manifest.statements[index];
        let Some(depfile) = &action.depfile else {
            return Ok(());
        };
        if !statement.has_deps {
            // Ninja reads the statement's depfile in every build.
            if let Some(unconverted) = statement.unconverted_depfile() {
                let text = depfile_text(&outputs[0], &self.files_read_by(action, depfile));
                let path = root.join(&**unconverted);
                fs::create_dir_all(path.parent().unwrap_or(root))?;
                fs::write(path, text)?;
            }
            return Ok(());
        }
        let files = self.files_read_by(action, depfile);
        for output in outputs {
            self.deps_log
                .add(output, self.mtime(output).unwrap_or(0), &files)?;
        }
        let is_own = statement.unconverted_depfile().is_none();
        if self.removes_depfiles && is_own && !outputs.contains(depfile) {
            _ = fs::remove_file(root.join(&**depfile));
        }
        Ok(())
    }

    /// What a depfile names, as Ninja would spell it.
    fn files_read_by(&self, action: &Action, depfile: &str) -> Vec<Vec<u8>> {
        let root = &self.manifest.plan().root;
        let text = fs::read(root.join(depfile)).unwrap_or_default();
        let mut files = prerequisites_in(&text).unwrap_or_default();
        let mut seen = HashSet::default();
        files.retain(|file| seen.insert(file.clone()));

        for file in &mut files {
            let Ok(path) = str::from_utf8(file) else {
                continue;
            };
            if action.depfile_paths == DepfilePaths::FromRoot {
                if let Cow::Owned(path) = canonical(path) {
                    *file = path.into();
                }
                continue;
            }
            // This is the conversion that CMake would have done.
            let whole = std::path::Path::new(action.depfile_folder()).join(path);
            let whole = whole.to_string_lossy();
            let whole = canonical(&whole);
            *file = below(&root.to_string_lossy(), &whole)
                .unwrap_or(&whole)
                .into();
        }
        files
    }

    /// Only the first failure to write is reported.
    fn warning_for(&mut self, result: io::Result<()>) -> Result<(), String> {
        match result {
            Err(cause) if !self.has_warned => {
                self.has_warned = true;
                Err(format!(
                    "cannot update .ninja_log or .ninja_deps ({cause}); remove them before \
                     running Ninja here"
                ))
            }
            _ => Ok(()),
        }
    }
}

impl NinjaLog for SharedLogs<'_> {
    fn last_run(&mut self, index: usize, action: &Action) -> Option<LoggedRun<'_>> {
        if !self.manifest.is_as_written(index) {
            return None;
        }
        self.build_log.load();
        let outputs = self.manifest.written_outputs(index, action);
        let mut as_of = u64::MAX;
        let mut took = Duration::ZERO;
        for output in &outputs {
            let run = self.build_log.last_run(output)?;
            // Ninja does not compare a generator's command.
            if action.tracking != Tracking::Timestamps && !run.is_of(&self.command(index, action)) {
                return None;
            }
            as_of = as_of.min(run.mtime);
            // With `restat`, an output may stay older than its inputs.
            if action.restat != Restat::On {
                as_of = as_of.min(self.mtime(output)?);
            }
            took = Duration::from_millis(run.end.saturating_sub(run.start));
        }
        let mut run = LoggedRun::new(time_of(as_of), took);
        if self.manifest.statements[index].has_deps {
            self.deps_log.load();
            let (listed_at, files) = self.deps_log.list_of(outputs[0].as_bytes())?;
            if self.mtime(&outputs[0])? > listed_at {
                return None;
            }
            run.headers = Some(files);
        }
        Some(run)
    }

    fn starting(&mut self, index: usize, action: &Action) -> Result<(), String> {
        if index >= self.manifest.statements.len() {
            return Ok(());
        }
        let outputs = self.manifest.written_outputs(index, action);
        let result = match action.tracking {
            Tracking::Timestamps => self.build_log.invalidate_generator(&outputs),
            _ => self.build_log.invalidate(&outputs),
        };
        self.warning_for(result)
    }

    fn succeeded(
        &mut self,
        index: usize,
        action: &Action,
        as_of: Option<SystemTime>,
        took: Duration,
    ) -> Result<(), String> {
        // Ninja must not take a library that is linked from pieces for its own work.
        if !self.manifest.is_as_written(index) {
            return Ok(());
        }
        let result = self.record(index, action, as_of, took);
        self.warning_for(result)
    }
}
