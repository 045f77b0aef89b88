//! The program that `llvm-components toolchain install` and `remove` run.

#[path = "../src/toolchain/flags.rs"]
mod flags;
mod progress;

use std::io::Write;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use llvm_components_resolver::toolchain::{Description, Home, PIN_FILE, Pin, Toolchain};
use llvm_components_resolver::{FoundBy, Search};
use llvm_components_toolchains::{Installer, remove};

use flags::InstallerCommand;
use progress::{Progress, WAITING, say};

/// A part of `llvm-components toolchain`, which is the command to use
#[derive(Parser)]
#[command(name = "llvm-components-installer", version)]
struct Arguments {
    #[command(subcommand)]
    command: InstallerCommand,
}

fn main() -> ExitCode {
    let Err(error) = run(Arguments::parse().command) else {
        return ExitCode::SUCCESS;
    };
    say(format!(
        "error: {}",
        error.to_string().replace('\n', "\n  ")
    ));
    ExitCode::FAILURE
}

fn run(command: InstallerCommand) -> Result<()> {
    let home = Home::new(|name| std::env::var_os(name))?;
    match command {
        InstallerCommand::Install {
            version,
            with,
            mirror,
        } => {
            let wanted = match version {
                Some(version) => Description::new(version, with),
                None => pinned()?,
            };
            let mut installer = Installer::new(home);
            installer.mirror = mirror.filter(|mirror| !mirror.is_empty());
            install(&installer, &wanted)?;
        }
        InstallerCommand::Remove { version } => {
            for removed in remove(&home, &version, || say(WAITING))? {
                let folder = removed.folder.display();
                if removed.has_other_files {
                    say(format!(
                        "Removed the toolchain in {folder}, and left the other files there."
                    ));
                } else {
                    say(format!("Removed {folder}."));
                }
            }
        }
    }
    Ok(())
}

fn pinned() -> Result<Description> {
    let file = Pin::file_for(&std::env::current_dir()?).with_context(|| {
        format!("there is no {PIN_FILE} here or above; name a version, as in `llvm-components toolchain install 21`")
    })?;
    Ok(Pin::read(file)?.description)
}

fn install(installer: &Installer, wanted: &Description) -> Result<()> {
    let is_there = installer.home.find_exact(wanted).is_some();
    let progress = Progress::new();
    let folder = installer.install(wanted, move |event| progress.show(event))?;
    if let Some(toolchain) = Toolchain::at(folder.clone()) {
        if is_there {
            say(format!(
                "LLVM {} is installed already.",
                toolchain.description.arguments()
            ));
        }
        note_if_another_is_chosen(&toolchain);
    }
    _ = writeln!(std::io::stdout(), "{}", folder.display());
    Ok(())
}

/// Toolchains come last in the search, so installing one may change no answer.
fn note_if_another_is_chosen(toolchain: &Toolchain) {
    let mut search = Search::new(|name| std::env::var_os(name));
    if let Ok(folder) = std::env::current_dir() {
        search = search.in_project(folder);
    }
    let candidates = search.candidates().unwrap_or_default();
    let is_first = |one: &&llvm_components_resolver::Candidate| {
        one.passed_over.is_none() || one.found_by == FoundBy::Pin
    };
    if let Some(first) = candidates.iter().find(is_first)
        && first.location.canonicalize().ok()
            != Toolchain::prefix_in(&toolchain.folder).canonicalize().ok()
    {
        say(format!(
            "note: {} comes first here\n  to use this toolchain in a project, run `llvm-components toolchain pin {}` there",
            first.location.display(),
            toolchain.description.arguments()
        ));
    }
}
