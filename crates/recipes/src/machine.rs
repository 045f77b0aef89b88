//! The machine that builds: its LLVM, its programs, its environment and its GPUs.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::env::consts::EXE_SUFFIX;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use llvm_components_pipeline::Word;
use llvm_components_resolver::Llvm;
use llvm_components_support::{TOKEN_VARIABLE, files_on_path, real_path, with_forward_slashes};

use crate::{Error, ErrorKind, Result};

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
///
/// A tool is looked for in the [tool folder](Self::with_tool_folder) and then beside LLVM's own,
/// as `NAME` or `NAME-19`. After that it is looked for on `PATH` as `NAME-19`, and as `NAME`. A
/// plain `clang` or `opt` on `PATH` counts only if it is of the LLVM's release.
pub struct Host<'a> {
    pub(crate) llvm: Llvm,
    environment: &'a dyn Fn(&str) -> Option<OsString>,
    tool_folder: Option<PathBuf>,
    tools: RefCell<BTreeMap<String, Option<Word>>>,
    gpus: OnceCell<Result<Vec<Word>>>,
    /// Whether a recipe has read a variable as `{env.NAME}`.
    pub(crate) has_given_variable: Cell<bool>,
}

impl<'a> Host<'a> {
    /// A machine with this LLVM and this environment. Pass `&|name| std::env::var_os(name)` for the
    /// process's own.
    pub fn new(llvm: Llvm, environment: &'a dyn Fn(&str) -> Option<OsString>) -> Self {
        Self {
            llvm,
            environment,
            tool_folder: None,
            tools: RefCell::default(),
            gpus: OnceCell::new(),
            has_given_variable: Cell::new(false),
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

    /// The processors of this machine's GPUs, such as `sm_90`, as LLVM's own tools report them. It
    /// is an error if there is none.
    pub fn gpus(&self) -> Result<Vec<Word>> {
        self.gpus.get_or_init(|| self.ask_for_gpus()).clone()
    }

    fn ask_for_gpus(&self) -> Result<Vec<Word>> {
        let no_gpu = |problem: String| Error::new(ErrorKind::NoGpu, problem);
        let tools: Vec<Word> = GPU_TOOLS
            .iter()
            .filter_map(|name| self.tool(name))
            .collect();
        if tools.is_empty() {
            return Err(no_gpu(format!(
                "cannot look for GPUs without one of {}; install clang-tools-{}, \
                 or name the devices instead of `auto`",
                GPU_TOOLS.join(", "),
                self.llvm.version().major()
            )));
        }
        let mut gpus = BTreeSet::new();
        let mut details = String::new();
        for tool in tools {
            let output = Command::new(&*tool).env_remove(TOKEN_VARIABLE).output();
            let output = output.map_err(|cause| Error::io("run", Path::new(&*tool), cause))?;
            for line in String::from_utf8_lossy(&output.stdout).lines() {
                // `gfx90a:xnack-` is a processor and its features.
                let name = line.trim().split(':').next().unwrap_or_default();
                if name.starts_with("sm_") || name.starts_with("gfx") {
                    gpus.insert(Word::from(name));
                }
            }
            let stderr = String::from_utf8_lossy(&output.stderr);
            details += &format!("\n{tool}: {}", stderr.lines().next().unwrap_or("none"));
        }
        if gpus.is_empty() {
            let advice = "name the devices instead of `auto`";
            return Err(no_gpu(format!("found no GPU; {advice}{details}")));
        }
        Ok(gpus.into_iter().collect())
    }

    pub(crate) fn variable(&self, name: &str) -> Option<Word> {
        (self.environment)(name).map(|value| value.to_string_lossy().into())
    }

    /// The absolute path at which a recipe would find a program, such as `llvm-dis`.
    pub fn tool(&self, name: &str) -> Option<Word> {
        if let Some(known) = self.tools.borrow().get(name) {
            return known.clone();
        }
        let found = self.find_tool(name).and_then(|path| {
            let absolute = std::path::absolute(path).ok()?;
            absolute.to_str()?;
            Some(with_forward_slashes(&absolute).into())
        });
        self.tools
            .borrow_mut()
            .insert(name.to_owned(), found.clone());
        found
    }

    fn find_tool(&self, name: &str) -> Option<PathBuf> {
        let is_matched = MATCHED_TOOLS.contains(&name);
        let major = self.llvm.version().major();
        // conda-forge's `clang-21` has no plain `clang`.
        let plain = format!("{name}{EXE_SUFFIX}");
        let versioned = format!("{name}-{major}{EXE_SUFFIX}");
        let in_folder = |folder: &Path| {
            let files = [folder.join(&plain), folder.join(&versioned)];
            files.into_iter().find(|file| file.is_file())
        };
        if let Some(folder) = &self.tool_folder {
            let found = in_folder(folder);
            if found.is_some() || is_matched {
                return found;
            }
        }
        if let Ok(installation) = self.llvm.installation()
            && let Some(found) = in_folder(installation.bin_dir())
        {
            return Some(found);
        }
        let path = (self.environment)("PATH")?;
        if let Some(found) = files_on_path(&path, &versioned).next() {
            return Some(found);
        }
        let is_same_release = |file: &Path| release_of(file).is_some_and(|(_, own)| own == major);
        files_on_path(&path, &plain).find(|file| !is_matched || is_same_release(file))
    }

    /// A warning if one of the `used` tools is of another release than the LLVM.
    pub(crate) fn release_warning(&self, used: &BTreeSet<String>) -> Option<String> {
        let version = self.llvm.version();
        let installation = self.llvm.installation().ok();
        let own_folder =
            installation.and_then(|installation| real_path(installation.bin_dir()).ok());
        let mut lines = Vec::new();
        for name in MATCHED_TOOLS.iter().filter(|name| used.contains(**name)) {
            let path = self.tool(name)?;
            // Asking takes longer than a build with nothing to do.
            if real_path(&*path).ok()?.parent() == own_folder.as_deref() {
                continue;
            }
            if let Some((other, major)) = release_of(Path::new(&*path))
                && major != version.major()
            {
                lines.push(format!(
                    "{name} is of release {other}, not {version} as the chosen LLVM: {path}"
                ));
            }
        }
        if lines.is_empty() {
            return None;
        }
        lines.push(
            "an LLVM cannot read the bitcode of a later one; take both from one release".into(),
        );
        Some(lines.join("\n"))
    }

    /// What to do about a tool that is missing.
    pub(crate) fn advice(&self, tool: &str) -> String {
        let major = self.llvm.version().major();
        let path = (self.environment)("PATH").unwrap_or_default();
        if self.tool_folder.is_none()
            && let Some(file) = files_on_path(&path, format!("{tool}{EXE_SUFFIX}")).next()
            && let Some((other, _)) = release_of(&file)
        {
            let file = file.display();
            return format!(
                "{file} is of release {other}; install {tool} {major}, or choose that LLVM"
            );
        }
        if self.tool_folder.is_none()
            && MATCHED_TOOLS.contains(&tool)
            && let Ok(installation) = self.llvm.installation()
            && let Some(tree) = installation.build_tree()
        {
            return format!("build the target {tool} in {}", tree.display());
        }
        let instead = format!(
            "choose another LLVM; `llvm-components toolchain install {major}` gets one that has it"
        );
        match (tool, &self.tool_folder) {
            (_, Some(folder)) if MATCHED_TOOLS.contains(&tool) => {
                format!("put it in {}", folder.display())
            }
            ("clang", _) => format!("install clang-{major}, or {instead}"),
            ("llvm-spirv", _) => format!("install {tool}-{major}, or choose another LLVM"),
            _ if tool.starts_with("clang-") => {
                format!("install clang-tools-{major}, or choose another LLVM")
            }
            _ if MATCHED_TOOLS.contains(&tool) => {
                format!("install llvm-{major}, or {instead}")
            }
            _ => "install it, or add its folder to PATH".into(),
        }
    }
}

/// The version that clang or one of LLVM's tools prints, and its major number.
fn release_of(tool: &Path) -> Option<(String, u64)> {
    let output = Command::new(tool)
        .arg("--version")
        .env_remove(TOKEN_VARIABLE)
        .stdin(Stdio::null())
        .output()
        .ok()?;
    let text = String::from_utf8_lossy(&output.stdout);
    let (_, after) = text
        .split_once("clang version ")
        .or(text.split_once("LLVM version "))?;
    let version = after.split_whitespace().next()?;
    let major = version.split('.').next()?.parse().ok()?;
    Some((version.to_owned(), major))
}
