//! Learns the compiler defaults: what a compiler takes from its machine without being told to. It
//! observes a compile of an empty file. A worker needs those files too.

use std::collections::{BTreeSet, HashMap};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use llvm_components_pipeline::{Action, Command, Invocation, Stop, Word};
use llvm_components_preload::{Access, Recorder, Trace};
use parking_lot::Mutex;

use crate::command_line::arguments_of;
use crate::flags::{Flag, FlagKind};

/// These have no bearing on the defaults, and differ between the compiles of a build.
const LEFT_OUT: [&str; 3] = ["-W", "-frandom-seed", "-cuid="];

const VIRTUAL_FOLDERS: [&str; 3] = ["/proc", "/sys", "/dev"];

/// What a compiler uses that its command line does not name.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct CompilerDefaults {
    /// Where it looks for headers.
    pub folders: Vec<PathBuf>,
    /// The programs that it runs, itself among them.
    pub programs: BTreeSet<PathBuf>,
    /// The files and folders that it read or found.
    pub found: BTreeSet<PathBuf>,
    /// The folders that it listed.
    pub listed: BTreeSet<PathBuf>,
    /// The names of the variables that it asked for.
    pub variables: BTreeSet<String>,
}

/// One way to call a compiler. Most compiles of a build share a few.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Probe {
    arguments: Vec<Word>,
    folder: PathBuf,
    environment: Arc<[(Word, Word)]>,
    inherits_environment: bool,
}

/// Whoever comes first runs the probe, and the others wait.
type Slot = Arc<OnceLock<Arc<CompilerDefaults>>>;

/// Remembers the defaults for each way to call a compiler.
#[derive(Default)]
pub struct DefaultsCache(Mutex<HashMap<Probe, Slot>>);

impl DefaultsCache {
    /// The defaults of the compiler of a command that runs in `folder`. This may wait for it.
    pub fn defaults_of(
        &self,
        command: &Command,
        action: &Action,
        folder: &Path,
    ) -> Arc<CompilerDefaults> {
        let probe = Probe::for_compile(command, action, folder);
        let slot = self.0.lock().entry(probe.clone()).or_default().clone();
        slot.get_or_init(|| Arc::new(probe.run().unwrap_or_default()))
            .clone()
    }
}

impl Probe {
    /// This looks at the disk, to tell a source from a value.
    fn for_compile(command: &Command, action: &Action, folder: &Path) -> Self {
        let mut rest = arguments_of(command, action).into_iter();
        let mut arguments = Vec::from_iter(rest.next());
        let mut named_language = None;
        let mut source_language = "c";
        while let Some(word) = rest.next() {
            if &*word == "-x" {
                named_language = rest.next();
            } else if &*word == "-Xclang" {
                // A flag such as `-finclude-default-header` adds a header.
                if let Some(flag) = rest.next().filter(|flag| flag.starts_with("-f")) {
                    arguments.extend([word, flag]);
                }
            } else if let Some(flag) = Flag::parse(&word) {
                let next = if flag.takes_next() { rest.next() } else { None };
                if matches!(
                    flag.kind,
                    FlagKind::SystemRoot | FlagKind::Installation | FlagKind::Configuration
                ) {
                    arguments.push(word);
                    arguments.extend(next);
                }
            } else if !word.starts_with('-') && folder.join(word.trim_start_matches('@')).is_file()
            {
                source_language = language_of(&word);
            } else if !LEFT_OUT.iter().any(|start| word.starts_with(start)) {
                arguments.push(word);
            }
        }
        let language = named_language.unwrap_or(source_language.into());
        arguments.extend(["-v".into(), "-x".into(), language, "/dev/null".into()]);
        Self {
            arguments,
            folder: folder.to_owned(),
            environment: action.environment.clone(),
            inherits_environment: action.inherits_environment,
        }
    }

    fn run(&self) -> Option<CompilerDefaults> {
        let scratch = tempfile::tempdir().ok()?;
        let output = scratch.path().join("empty");
        let recorder = Recorder::new()?;
        let (mut reader, writer) = std::io::pipe().ok()?;
        let arguments = self.arguments.iter().map(|word| &**word);
        let mut invocation =
            Invocation::new(arguments.chain(["-o", output.to_str()?]), &self.folder);
        let mut environment = self.environment.to_vec();
        environment.push(("LC_ALL".into(), "C".into()));
        invocation.environment = &environment;
        invocation.inherits_environment = self.inherits_environment;
        invocation.messages = Some(writer);
        invocation.recorder = Some(&recorder);
        let mut printed = Vec::new();
        std::thread::scope(|scope| {
            scope.spawn(|| reader.read_to_end(&mut printed));
            invocation.spawn(&Stop::default()).ok()
        })?;

        let mut defaults = CompilerDefaults::of(&recorder.finish(1));
        defaults
            .found
            .retain(|path| !path.starts_with(scratch.path()));
        let mut is_in_list = false;
        for line in String::from_utf8_lossy(&printed).lines() {
            if line.ends_with("search starts here:") {
                is_in_list = true;
            } else if is_in_list && let Some(folder) = line.strip_prefix(' ') {
                defaults.folders.push(self.folder.join(folder));
            } else {
                is_in_list = false;
            }
        }
        Some(defaults)
    }
}

impl CompilerDefaults {
    fn of(trace: &Trace) -> Self {
        let path_of = |bytes: &[u8]| PathBuf::from(&*String::from_utf8_lossy(bytes));
        let mut defaults = Self::default();
        for process in &trace.processes {
            defaults.programs.insert(path_of(&process.program));
            defaults.variables.extend(process.variables.iter().cloned());
        }
        for event in &trace.events {
            let path = path_of(&event.path);
            if VIRTUAL_FOLDERS.iter().any(|top| path.starts_with(top)) {
                continue;
            }
            match event.access {
                Access::Absent
                | Access::Created
                | Access::Linked(_)
                | Access::Begun
                | Access::Updated
                | Access::Removed => {}
                Access::Listed => _ = defaults.listed.insert(path),
                _ => _ = defaults.found.insert(path),
            }
        }
        defaults
    }
}

fn language_of(source: &str) -> &'static str {
    match source.rsplit('.').next().unwrap_or_default() {
        "cc" | "cpp" | "cxx" | "c++" | "C" => "c++",
        "cl" => "cl",
        "clcpp" => "clcpp",
        "cu" => "cuda",
        "hip" => "hip",
        "m" => "objective-c",
        "mm" => "objective-c++",
        "ll" | "bc" => "ir",
        "s" | "S" => "assembler-with-cpp",
        _ => "c",
    }
}
