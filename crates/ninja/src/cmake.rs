//! The `cmake -E` steps that are done in process, since starting CMake takes far longer than they do.

use std::fs;
use std::path::Path;

use llvm_components_pipeline::{Runner, Word};

/// The runner for a manifest's plan. Its steps start with `cmake`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Builtins;

/// Whether these arguments of `cmake -E` are understood. The folder is the one that the command runs in.
pub(crate) fn builtin(folder: &str, arguments: &[&str]) -> Option<Vec<Word>> {
    let operands = match arguments {
        ["create_symlink", operands @ ..] if cfg!(unix) && operands.len() == 2 => operands,
        ["make_directory", operands @ ..] | ["rm", "-f", operands @ ..] if !operands.is_empty() => {
            operands
        }
        _ => return None,
    };
    let words = ["cmake", folder, arguments[0]]
        .into_iter()
        .chain(operands.iter().copied());
    operands
        .iter()
        .all(|operand| !operand.is_empty() && !operand.starts_with('-'))
        .then(|| words.map(Word::from).collect())
}

impl Runner for Builtins {
    fn builtin(&self, arguments: &[Word], root: &Path) -> Result<(), String> {
        let words: Vec<&str> = arguments.iter().map(|word| &**word).collect();
        let ["cmake", folder, verb, ref operands @ ..] = words[..] else {
            return Err(format!("no built-in step takes {words:?}"));
        };
        let at = |path: &str| root.join(folder).join(path);
        let remove = |path: &str| {
            fs::remove_file(at(path))
                .or_else(|cause| at(path).symlink_metadata().map_or(Ok(()), |_| Err(cause)))
        };
        let result = match (verb, operands) {
            #[cfg(unix)]
            ("create_symlink", [target, link]) => {
                remove(link).and_then(|()| std::os::unix::fs::symlink(target, at(link)))
            }
            ("make_directory", _) => operands
                .iter()
                .try_for_each(|path| fs::create_dir_all(at(path))),
            ("rm", _) => operands.iter().try_for_each(|path| remove(path)),
            _ => return Err(format!("no built-in step takes {words:?}")),
        };
        result.map_err(|cause| format!("{verb} {}: {cause}", operands.join(" ")))
    }
}
