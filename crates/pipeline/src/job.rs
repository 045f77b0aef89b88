//! Runs one action's steps, and leaves its outputs complete or absent. Knows nothing of other actions or of the state.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::state::Stamp;
use crate::{Action, Command, Invocation, Outcome, Runner, Step, Stop, Tracking};

/// What is kept of one action's messages.
const MAX_OUTPUT: u64 = 16 << 20;

pub(crate) struct Job<'a> {
    pub action: &'a Action,
    pub root: &'a Path,
    pub runner: &'a dyn Runner,
    pub stop: &'a Stop,
    pub has_terminal: bool,
}

impl Job<'_> {
    /// How it ended, and what it printed.
    pub fn run(&self) -> (Outcome, Vec<u8>) {
        let Self {
            action,
            root,
            runner,
            stop,
            ..
        } = *self;
        let outputs: Vec<PathBuf> = action
            .outputs
            .iter()
            .map(|path| root.join(&**path))
            .collect();
        let stamp = |path: &PathBuf| {
            path.symlink_metadata()
                .ok()
                .map(|metadata| Stamp::of(&metadata))
        };
        let before: Vec<Option<Stamp>> = outputs.iter().map(stamp).collect();
        let mut output = Vec::new();
        let result = prepare(action, root, &outputs).and_then(|()| {
            action.steps.iter().try_for_each(|step| match step {
                _ if stop.is_requested() => Err(String::new()),
                Step::Builtin(arguments) => runner.builtin(arguments, root),
                Step::Run(command) => self.run_command(command, &mut output),
            })
        });
        let Err(problem) = result else {
            action
                .response_file
                .iter()
                .for_each(|(path, _)| _ = fs::remove_file(root.join(&**path)));
            return (Outcome::Succeeded, output);
        };
        let touched = outputs
            .iter()
            .zip(before)
            .filter(|(path, before)| stamp(path) != *before);
        touched
            .filter(|_| action.tracking != Tracking::Timestamps)
            .for_each(|(path, _)| _ = fs::remove_file(path));
        (
            if stop.is_requested() {
                Outcome::Stopped
            } else {
                Outcome::Failed(problem)
            },
            output,
        )
    }

    fn run_command(&self, command: &Command, output: &mut Vec<u8>) -> Result<(), String> {
        let Self {
            action,
            root,
            runner,
            stop,
            has_terminal,
        } = *self;
        let folder = command
            .folder
            .as_ref()
            .map_or(root.to_owned(), |folder| root.join(&**folder));
        let staged_name = command.staged.as_deref().map(partial);
        let moves = |base: &Path, path: &Option<crate::Word>| {
            path.as_deref()
                .map(|path| (base.join(partial(path)), base.join(path)))
        };
        let (staged, stdout) = (
            moves(&folder, &command.staged),
            moves(root, &command.stdout),
        );
        staged
            .iter()
            .for_each(|(partial, _)| _ = fs::remove_file(partial));
        let arguments = command.arguments.iter().map(|word| {
            staged_name
                .as_deref()
                .filter(|_| command.staged.as_ref() == Some(word))
                .unwrap_or(word)
        });
        let program = command.arguments.first().map_or("", |program| program);
        let cannot_run = |cause: io::Error| format!("cannot run {program}: {cause}");
        let (reader, writer) = io::pipe().map_err(cannot_run)?;
        let invocation = Invocation {
            arguments: arguments.collect(),
            folder,
            environment: &action.environment,
            expected: action.cost,
            inherits_environment: action.inherits_environment,
            stdout: stdout
                .as_ref()
                .map(|(partial, _)| File::create(partial).map_err(cannot_write(partial)))
                .transpose()?,
            messages: Some(writer).filter(|_| !has_terminal),
        };
        let status = std::thread::scope(|scope| {
            scope.spawn(|| {
                (&reader)
                    .take(MAX_OUTPUT)
                    .read_to_end(output)
                    .and_then(|_| io::copy(&mut &reader, &mut io::sink()))
            });
            runner.run(invocation, stop)
        });
        let name = program
            .rsplit(std::path::is_separator)
            .next()
            .unwrap_or(program);
        let mut result = status.map_err(cannot_run).and_then(|status| {
            status
                .success()
                .then_some(())
                .ok_or(format!("{name} ended with {status}"))
        });
        for (partial, whole) in staged.iter().chain(&stdout) {
            result = result.and_then(|()| fs::rename(partial, whole).map_err(cannot_write(whole)));
            if result.is_err() {
                _ = fs::remove_file(partial);
            }
        }
        result
    }
}

fn prepare(action: &Action, root: &Path, outputs: &[PathBuf]) -> Result<(), String> {
    let depfile = action.depfile.as_ref().map(|path| root.join(&**path));
    let response_file = action
        .response_file
        .as_ref()
        .map(|(path, content)| (root.join(&**path), content));
    for path in outputs
        .iter()
        .chain(&depfile)
        .chain(response_file.iter().map(|(path, _)| path))
    {
        path.parent()
            .map_or(Ok(()), fs::create_dir_all)
            .map_err(cannot_write(path))?;
    }
    // As in a clean build: an archiver would add to an old output, and any tool would write through an old link.
    if action.tracking == Tracking::Content {
        outputs
            .iter()
            .chain(&depfile)
            .for_each(|path| _ = fs::remove_file(path));
    }
    response_file.iter().try_for_each(|(path, content)| {
        fs::write(path, content.as_bytes()).map_err(cannot_write(path))
    })
}

fn cannot_write(path: &Path) -> impl Fn(io::Error) -> String {
    move |cause| format!("cannot write {}: {cause}", path.display())
}

/// Where a file is until it is whole. Some tools go by the extension.
fn partial(path: &str) -> String {
    let start = path.rfind(std::path::is_separator).map_or(0, |at| at + 1);
    format!("{}.partial.{}", &path[..start], &path[start..])
}
