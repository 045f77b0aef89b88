//! Reads the code of many libraries at once, with the `llvm-dis` that suits them.

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result};
use llvm_components_compare::{Error, Library};
use llvm_components_recipes::Host;
use llvm_components_symbols::Reader;

use crate::link::which::Which;

/// The `llvm-dis` of the chosen LLVM. Without a choice, that is the LLVM which wrote the newest of
/// `files` if it is installed, and else the newest.
pub fn find(choice: Option<&Path>, files: &[PathBuf]) -> Result<PathBuf> {
    let open = |llvm: Option<PathBuf>| {
        Which {
            llvm,
            ..Which::default()
        }
        .open()
    };
    let newest = files
        .iter()
        .filter_map(|file| release_that_wrote(file))
        .max();
    let llvm = match (choice, newest) {
        (Some(choice), _) => open(Some(choice.to_owned())),
        (None, Some(release)) => {
            open(Some(release.to_string().into())).or_else(|_| open(newest_llvm()))
        }
        (None, None) => open(newest_llvm()),
    };
    let llvm = llvm.context("comparing code needs llvm-dis")?;
    let version = llvm.version().clone();
    let tool = Host::new(llvm, &|name| std::env::var_os(name)).path_of_tool("llvm-dis");
    tool.with_context(|| format!("LLVM {version} has no llvm-dis; choose another with --llvm"))
}

fn newest_llvm() -> Option<PathBuf> {
    let candidates = Which::default().search().ok()?.candidates().ok()?;
    let newest = candidates
        .into_iter()
        .max_by_key(|one| one.version.clone())?;
    Some(newest.location)
}

fn release_that_wrote(file: &Path) -> Option<u64> {
    let mut reader = Reader::open(file).ok()?;
    let producer = reader.next_module().ok()??.producer?;
    producer.split('.').next()?.parse().ok()
}

pub fn read(file: &Path, llvm_dis: &Path) -> Result<Library> {
    match Library::read(file, llvm_dis) {
        Err(error @ Error::Refused { .. }) => {
            anyhow::bail!("{error}\nif a later LLVM wrote it, choose that one with --llvm")
        }
        other => Ok(other?),
    }
}

/// Does some work on each item, with one thread for each processor. The results are in order.
pub fn in_parallel<Item: Sync, T: Send>(
    items: &[Item],
    work: impl Fn(&Item) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let pending = Mutex::new(items.iter().enumerate());
    let next = || pending.lock().ok()?.next();
    let (sender, receiver) = std::sync::mpsc::channel();
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, NonZero::get) {
            scope.spawn(|| {
                while let Some((position, item)) = next() {
                    _ = sender.send((position, work(item)));
                }
            });
        }
    });
    let mut results: Vec<_> = receiver.try_iter().collect();
    results.sort_by_key(|(position, _)| *position);
    results.into_iter().map(|(_, result)| result).collect()
}
