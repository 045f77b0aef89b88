//! Help texts and error messages, compared with the transcripts in `tests/snapshots`.
//!
//! In a transcript, `$` starts a shell command and `>` continues it. The command's standard output
//! follows after `|`, its standard error after `!`, and a status other than 0 after `?`. To add a
//! case, write only its command. `SNAPSHOTS=overwrite` fills in or rewrites all output.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use llvm_components_tests::{Sample, binary, fixture, read, repository, run, scratch, tool, write};
use snapbox::{Assert, Data};
use tempfile::TempDir;

/// The only programs on `PATH` besides the product.
const UTILITIES: [&str; 9] = [
    "cat", "chmod", "cp", "ls", "mkdir", "rm", "sed", "sh", "touch",
];

/// A scratch folder for the commands of one transcript. They see nothing of this machine's
/// environment or LLVMs. Their only LLVM is a sample in `opt/llvm-19`, whose tools do nothing.
struct Session {
    _guard: TempDir,
    top: PathBuf,
}

impl Session {
    fn new() -> Self {
        let (_guard, top) = scratch();
        let llvm = Sample::default().installed(&top.join("opt/llvm-19"));
        fs::create_dir(llvm.tool("")).unwrap();
        for name in ["clang", "llvm-as", "llvm-dis", "llvm-link", "opt"] {
            fs::copy("/bin/true", llvm.tool(name)).unwrap();
        }
        let bin = top.join("bin");
        fs::create_dir(&bin).unwrap();
        symlink(binary(), bin.join("llvm-components")).unwrap();
        for name in UTILITIES {
            symlink(Path::new("/bin").join(name), bin.join(name)).unwrap();
        }
        write(
            top.join("catalog.json"),
            read(fixture("catalog-format-1.json")),
        );
        Self { _guard, top }
    }

    /// The lines that a command's result adds to a transcript.
    fn result_of(&self, script: &str) -> String {
        let mut shell = tool("/bin/sh", &self.top, "-c");
        shell.arg(script).env_clear().env("COLUMNS", "100");
        shell.env("PATH", self.top.join("bin"));
        shell.env("LLVM_COMPONENTS_SEARCH_PATH", self.top.join("opt/llvm-*"));
        shell.env("LLVM_COMPONENTS_HOME", self.top.join("home"));
        let outcome = run(&mut shell);

        let mut text = String::new();
        for (mark, stream) in [('|', &outcome.stdout), ('!', &outcome.stderr)] {
            for line in stream.lines() {
                text += format!("{mark} {line}").trim_end();
                text += "\n";
            }
        }
        let status = outcome.status.expect("no signal ended it");
        if status != 0 {
            text += &format!("? {status}\n");
        }
        text.replace(self.top.to_str().unwrap(), "[TOP]")
    }

    /// Runs the commands of a transcript, and gives it back with their present results.
    fn replay(&self, transcript: &str) -> String {
        let mut replayed = String::new();
        let mut script = String::new();
        let mut lines = transcript.lines().peekable();
        while let Some(line) = lines.next() {
            if line.starts_with(['|', '!', '?']) {
                continue;
            }
            replayed += &format!("{line}\n");
            if let Some(code) = line.strip_prefix("$ ").or(line.strip_prefix("> ")) {
                script += &format!("{code}\n");
                if !lines.peek().is_some_and(|next| next.starts_with("> ")) {
                    replayed += &self.result_of(&std::mem::take(&mut script));
                }
            }
        }
        replayed
    }
}

fn files_in(folder: &Path) -> BTreeSet<PathBuf> {
    let entries = fs::read_dir(folder).unwrap();
    entries.map(|entry| entry.unwrap().path()).collect()
}

/// How a transcript differs from its file, or nothing.
fn difference(file: &Path, transcript: &str) -> String {
    let assert = Assert::new().action_env("SNAPSHOTS");
    match assert.try_eq(None, transcript.into(), Data::read_from(file, None).raw()) {
        Ok(()) => String::new(),
        Err(error) => format!("{error}\n"),
    }
}

/// The commands that a help text lists, without clap's own `help`.
fn subcommands(help: &str) -> Vec<&str> {
    let section = help.lines().skip_while(|line| *line != "| Commands:");
    let mut names = Vec::new();
    for line in section.skip(1).map_while(|line| line.strip_prefix("|   ")) {
        // A description that wraps goes on after more spaces.
        let name = line.split(' ').next().unwrap();
        if !["", "help"].contains(&name) {
            names.push(name);
        }
    }
    names
}

#[test]
fn every_commands_help() {
    let folder = repository().join("tests/snapshots/help");
    let session = Session::new();
    let mut differences = String::new();
    let mut files = BTreeSet::new();
    let mut pending = vec!["llvm-components".to_owned()];
    while let Some(command) = pending.pop() {
        let help = session.replay(&format!("$ {command} --help"));
        for name in subcommands(&help) {
            pending.push(format!("{command} {name}"));
        }
        let name = command.trim_start_matches("llvm-components ");
        let file = folder.join(format!("{}.txt", name.replace(' ', "-")));
        differences += &difference(&file, &help);
        files.insert(file);
    }
    assert!(differences.is_empty(), "{differences}");
    let stale = &files_in(&folder) - &files;
    assert!(stale.is_empty(), "no command has these: {stale:?}");
}

#[test]
fn errors_and_other_messages() {
    let files = files_in(&repository().join("tests/snapshots/messages"));
    assert!(!files.is_empty());
    let mut differences = String::new();
    for file in files {
        differences += &difference(&file, &Session::new().replay(&read(&file)));
    }
    assert!(differences.is_empty(), "{differences}");
}
