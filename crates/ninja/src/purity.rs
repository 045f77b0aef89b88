//! Recognises the few commands that are known to read and write only what their edge declares.

use std::time::Duration;

use foldhash::HashSet;
use llvm_components_pipeline::{Action, Command, Step};

use crate::paths::{canonical, inside};

const COMPILERS: [&str; 6] = ["cc", "c++", "gcc", "g++", "clang", "clang++"];
const LLVM_TOOLS: [&str; 6] = [
    "llc",
    "llvm-as",
    "llvm-dis",
    "llvm-link",
    "llvm-spirv",
    "opt",
];

/// Starts of flags that make a compiler or a tool read or write a file that no depfile shows.
#[rustfmt::skip]
const FURTHER_FILES: [&str; 26] = [
    "@", "-B", "-Wa,", "-Wp,", "--config", "--coverage", "-aux-info", "-fauto-profile", "-fcallgraph", "-fdeps", "-fdump",
    "-fmodule", "-fpass-plugin", "-fplugin", "-fprofile", "-fsave", "-fstack-usage", "-ftest-coverage", "-ftime-trace",
    "-gsplit-dwarf", "-include-pch", "-load", "--load", "-mlink", "-save-temps", "-specs",
];

/// `clang` for `/usr/bin/aarch64-linux-gnu-clang-19`, if it is one of `names`.
fn tool(command: &Command, names: &[&'static str]) -> Option<&'static str> {
    let name = command.arguments[0]
        .rsplit('/')
        .next()?
        .trim_end_matches(|last: char| last.is_ascii_digit() || last == '.');
    let name = name.trim_end_matches('-');
    let is_cross = |start: &str| start.ends_with('-') && start.matches('-').count() > 1;
    names.iter().copied().find(|known| {
        name.strip_suffix(known)
            .is_some_and(|start| start.is_empty() || is_cross(start))
    })
}

pub(crate) fn is_pure(action: &Action, root: &str) -> bool {
    let [output] = &action.outputs[..] else {
        return false;
    };
    let names = |folder: &str, path: &str, wanted: &dyn Fn(&str) -> bool| match folder.is_empty()
        || path.starts_with('/')
    {
        true => wanted(inside(root, &canonical(path))),
        false => wanted(inside(root, &canonical(&format!("{folder}/{path}")))),
    };
    let command = match &action.steps[..] {
        [Step::Run(command)] => command,
        [Step::Builtin(words)] => {
            return &*words[2] == "create_symlink"
                && names(&words[1], &words[4], &|link| link == &**output);
        }
        _ => return false,
    };
    let (folder, arguments) = (
        command.folder.as_deref().unwrap_or_default(),
        &command.arguments[1..],
    );
    let writes_output = arguments
        .windows(2)
        .any(|pair| &*pair[0] == "-o" && names(folder, &pair[1], &|path| path == &**output));
    let is_suspect = |word: &str| {
        !matches!(word.as_bytes(), [b'-', b'D' | b'I', ..] | [b'/', ..])
            && FURTHER_FILES.iter().any(|start| word.starts_with(start))
    };
    if !writes_output || arguments.iter().any(|word| is_suspect(word)) {
        false
    } else if tool(command, &COMPILERS).is_some() {
        action.depfile.is_some()
            && arguments
                .iter()
                .any(|word| matches!(&**word, "-c" | "-S" | "-E"))
    } else {
        let declared: HashSet<&str> = action
            .inputs
            .iter()
            .chain([output])
            .map(|path| &**path)
            .collect();
        let is_declared = |word: &str| match word.split_once('=') {
            Some((flag, value)) if flag.starts_with('-') => {
                !flag.contains("file") && !flag.contains("output") && !value.contains('/')
            }
            _ => word.starts_with('-') || names(folder, word, &|path| declared.contains(path)),
        };
        tool(command, &LLVM_TOOLS).is_some() && arguments.iter().all(|word| is_declared(word))
    }
}

/// A guess for the first build. Optimising a whole library dwarfs everything else.
pub(crate) fn cost(action: &Action) -> Duration {
    let guess = |command: &Command| match tool(command, &["opt", "llc", "llvm-link"]) {
        Some("llvm-link") => 100 + 5 * action.inputs.len() as u64,
        Some(_) => 10_000,
        None => 100,
    };
    Duration::from_millis(action.commands().map(guess).sum())
}
