//! The machine that builds: its LLVM, its programs, its environment and its GPUs.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::env::consts::EXE_SUFFIX;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use llvm_components_pipeline::Word;
use llvm_components_resolver::Llvm;

use crate::{Error, Result};

/// These read each other's output, so one of another release must never stand in.
const MATCHED_TOOLS: [&str; 7] = [
    "clang",
    "llvm-ar",
    "llvm-as",
    "llvm-dis",
    "llvm-link",
    "opt",
    "llc",
];

const GPU_TOOLS: [&str; 3] = ["offload-arch", "nvptx-arch", "amdgpu-arch"];

/// What a recipe can ask about the machine. Each answer is found once and then stays the same.
pub struct Host<'a> {
    pub(crate) llvm: Llvm,
    environment: &'a dyn Fn(&str) -> Option<OsString>,
    tool_folder: Option<PathBuf>,
    tools: RefCell<BTreeMap<String, Option<Word>>>,
    gpus: OnceCell<Result<Vec<Word>>>,
}

impl<'a> Host<'a> {
    /// A machine with this LLVM and this environment. Pass `&|name| std::env::var_os(name)` for the process's own.
    pub fn new(llvm: Llvm, environment: &'a dyn Fn(&str) -> Option<OsString>) -> Self {
        Self {
            llvm,
            environment,
            tool_folder: None,
            tools: RefCell::default(),
            gpus: OnceCell::new(),
        }
    }

    /// Takes clang and LLVM's tools from this folder instead of the LLVM's own.
    pub fn with_tool_folder(self, folder: impl Into<PathBuf>) -> Self {
        Self {
            tool_folder: Some(folder.into()),
            tools: RefCell::default(),
            ..self
        }
    }

    /// The processors of this machine's GPUs, such as `sm_90`, as LLVM's own tools report them. It is an error if
    /// there is none.
    pub fn gpus(&self) -> Result<Vec<Word>> {
        self.gpus.get_or_init(|| self.ask_for_gpus()).clone()
    }

    fn ask_for_gpus(&self) -> Result<Vec<Word>> {
        let (mut gpus, mut answers) = (Vec::<Word>::new(), String::new());
        for tool in GPU_TOOLS.iter().filter_map(|name| self.tool(name)) {
            let output = Command::new(&*tool)
                .output()
                .map_err(|cause| Error::new(format!("cannot run {tool}: {cause}")))?;
            // `gfx90a:xnack-` is a processor and its features.
            let listed = String::from_utf8_lossy(&output.stdout);
            let names = listed
                .lines()
                .filter_map(|line| line.trim().split(':').next());
            gpus.extend(
                names
                    .filter(|name| name.starts_with("sm_") || name.starts_with("gfx"))
                    .map(Word::from),
            );
            answers += &format!(
                "\n{tool}: {}",
                String::from_utf8_lossy(&output.stderr)
                    .lines()
                    .next()
                    .unwrap_or("none")
            );
        }
        gpus.sort();
        gpus.dedup();
        let major = self.llvm.version().major();
        match (gpus.is_empty(), answers.is_empty()) {
            (false, _) => Ok(gpus),
            (_, false) => Err(Error::new(format!(
                "found no GPU; name the devices instead of `auto`{answers}"
            ))),
            _ => Err(Error::new(format!(
                "cannot look for GPUs without one of {}; install clang-tools-{major}, or name the devices instead of `auto`",
                GPU_TOOLS.join(", ")
            ))),
        }
    }

    pub(crate) fn variable(&self, name: &str) -> Option<Word> {
        (self.environment)(name).map(|value| value.to_string_lossy().into())
    }

    /// Beside LLVM's tools, then on `PATH` under Debian's name `NAME-19`, then on `PATH` as it is.
    pub(crate) fn tool(&self, name: &str) -> Option<Word> {
        let find = || {
            let is_matched = MATCHED_TOOLS.contains(&name);
            let only_custom = is_matched && self.tool_folder.is_some();
            let own = self
                .llvm
                .installation()
                .ok()
                .map(|installation| installation.bin_dir().to_owned());
            let path: Vec<PathBuf> = (self.environment)("PATH")
                .iter()
                .flat_map(std::env::split_paths)
                .collect();
            let versioned = path.iter().map(|folder| {
                folder.join(format!(
                    "{name}-{}{EXE_SUFFIX}",
                    self.llvm.version().major()
                ))
            });
            let in_folder = |folder: &PathBuf| folder.join(format!("{name}{EXE_SUFFIX}"));
            let others = own
                .iter()
                .map(in_folder)
                .chain(versioned)
                .chain(path.iter().filter(|_| !is_matched).map(in_folder));
            let found = self
                .tool_folder
                .iter()
                .map(in_folder)
                .chain(others.filter(|_| !only_custom))
                .find(|file| file.is_file())?;
            Some(std::path::absolute(found).ok()?.to_str()?.into())
        };
        self.tools
            .borrow_mut()
            .entry(name.to_owned())
            .or_insert_with(find)
            .clone()
    }

    /// What to do about a tool that is missing.
    pub(crate) fn advice(&self, tool: &str) -> String {
        let major = self.llvm.version().major();
        match (tool, &self.tool_folder) {
            (_, Some(folder)) if MATCHED_TOOLS.contains(&tool) => {
                format!("put it in {}", folder.display())
            }
            ("clang" | "llvm-spirv", _) => {
                format!("install {tool}-{major}, or choose another LLVM")
            }
            _ if tool.starts_with("clang-") => {
                format!("install clang-tools-{major}, or choose another LLVM")
            }
            _ if MATCHED_TOOLS.contains(&tool) => {
                format!("install llvm-{major}, or choose another LLVM")
            }
            _ => "install it, or add its folder to PATH".into(),
        }
    }
}
