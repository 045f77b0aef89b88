//! Tells another build system when a plan has something to do: the files to watch, and a depfile
//! and a stamp for Make, Ninja or Meson.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use llvm_components_pipeline::{STATE_FOLDER, Summary};
use llvm_components_support::{escaped_for_make, real_path, with_forward_slashes};

use super::write_file;
use crate::{Error, ErrorKind, Planned, Result};

impl Planned {
    /// The files and folders that exist now, and that change if the next build has work. `summary`
    /// is that of a run which [listed its sources](crate::pipeline::Executor::lists_sources).
    ///
    /// A file that may appear is watched by way of the nearest folder, as long as that is among the
    /// sources and `watches_folder` agrees.
    pub fn watched(
        &self,
        summary: &Summary,
        source: &Path,
        watches_folder: impl Fn(&Path) -> bool,
    ) -> BTreeSet<PathBuf> {
        let source = real_path(source).unwrap_or_default();
        let mut paths = self.consulted.clone();
        let read = summary.sources.iter();
        for path in read.chain(&summary.absent).chain(&summary.listed) {
            paths.push(self.plan.root.join(&**path));
        }
        let mut watched = BTreeSet::new();
        for path in paths {
            let Some(nearest) = path.ancestors().find(|above| above.exists()) else {
                continue;
            };
            if nearest.is_file() || (nearest.starts_with(&source) && watches_folder(nearest)) {
                watched.insert(nearest.to_owned());
            }
        }
        watched
    }
}

/// A rule in Make's syntax, with every file and folder that a build depends on.
#[derive(Clone, Debug)]
pub struct Depfile<'a> {
    /// Where to write it.
    pub file: &'a Path,
    /// A file to touch, which is the rule's target. Without one, the finished files are.
    pub stamp: Option<&'a Path>,
    /// Whether the stamp depends on the finished files too, so that Make notices a removed one.
    pub watches_outputs: bool,
    /// The project's source folder.
    pub source: &'a Path,
    /// The program that builds, on which the rule depends too.
    pub program: &'a Path,
    /// Where the other build system runs. It knows a target below there by its relative path.
    pub working_folder: &'a Path,
    /// When planning began. A source that is newer leaves the stamp out of date.
    pub started: SystemTime,
}

impl Depfile<'_> {
    /// Writes it and touches the stamp. `summary` is that of a build which succeeded and which
    /// [listed its sources](crate::pipeline::Executor::lists_sources).
    pub fn write(&self, planned: &Planned, summary: &Summary) -> Result<()> {
        let mut watched = Vec::new();
        for path in planned.watched(summary, self.source, |_| true) {
            let absolute = std::path::absolute(&path);
            watched.push(absolute.map_err(|cause| Error::io("use", &path, cause))?);
        }
        watched.push(self.program.to_owned());
        // If the first has a `=`, Make takes the whole line for the setting of a variable.
        watched.sort_by_key(|path| path.to_string_lossy().contains('='));
        let has_missed_edit = watched.iter().any(|path| is_newer(path, self.started));

        let mut targets = Vec::from_iter(self.stamp.map(Path::to_owned));
        for product in &planned.products {
            let path = planned.plan.root.join(&*product.path);
            if self.stamp.is_none() {
                let relative = path.strip_prefix(self.working_folder);
                targets.push(relative.unwrap_or(&path).to_owned());
            } else if self.watches_outputs {
                watched.push(path);
            }
        }
        // No build tool watches a variable, but each runs a rule that needs a file which nothing makes.
        if planned.reads_variable {
            watched.push(
                planned
                    .plan
                    .root
                    .join(STATE_FOLDER)
                    .join("the-recipe-reads-a-variable"),
            );
        }
        let rule = rule(&targets, &watched)?;
        write_file(self.file, |out| out.write_all(rule.as_bytes()))?;

        if let Some(stamp) = self.stamp {
            let time = has_missed_edit.then_some(self.started);
            touch(stamp, time).map_err(|cause| Error::io("touch", stamp, cause))?;
        }
        Ok(())
    }
}

fn is_newer(path: &Path, time: SystemTime) -> bool {
    let mtime = path.metadata().and_then(|metadata| metadata.modified());
    path.is_file() && mtime.is_ok_and(|mtime| mtime > time)
}

/// `None` is now. The stamp may be new in a watched folder, so its time is set after it is made.
fn touch(path: &Path, time: Option<SystemTime>) -> io::Result<()> {
    fs::create_dir_all(path.with_file_name(""))?;
    let file = File::options().create(true).append(true).open(path)?;
    file.set_modified(time.unwrap_or_else(SystemTime::now))
}

fn rule(targets: &[PathBuf], watched: &[PathBuf]) -> Result<String> {
    let mut text = String::new();
    for target in targets {
        text += &format!("{} ", escaped(target)?);
    }
    text = format!("{}:", text.trim_end());
    let mut empty_rules = String::new();
    for path in watched {
        let name = escaped(path)?;
        text += &format!(" \\\n  {name}");
        // Without this, Make stops at a file that has since been removed.
        empty_rules += &format!("\n{name}:\n");
    }
    Ok(format!("{text}\n{empty_rules}"))
}

fn escaped(path: &Path) -> Result<String> {
    let text = with_forward_slashes(path);
    if text.contains(['\n', '\r', '\t', ';', '|']) {
        let problem = format!("Make has no way to write the path {text:?}; rename it");
        return Err(Error::new(ErrorKind::BadFolder, problem));
    }
    let text = escaped_for_make(&text);
    if cfg!(windows) {
        return Ok(text);
    }
    Ok(text.replace(':', "\\:"))
}
