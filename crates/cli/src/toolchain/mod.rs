//! `toolchain`: lists and pins toolchains, and hands the rest over to the installer.

mod flags;

use std::env::consts::EXE_SUFFIX;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail};
use clap::Subcommand;
use llvm_components_resolver::Requirement;
use llvm_components_resolver::toolchain::{Description, Extra, Home, PLATFORM, Pin};
use llvm_components_support::real_path;
use serde_json::json;

use crate::environment::{hand_over, this_program, variable};
use crate::output::{self, Format};
use flags::InstallerCommand;

/// The solver and the downloader would slow every query if they were in this program.
const INSTALLER: &str = "llvm-components-installer";

#[derive(Subcommand)]
pub enum ToolchainCommand {
    #[command(flatten)]
    OfInstaller(InstallerCommand),
    /// Show the installed toolchains, and which one is pinned here
    List {
        #[command(flatten)]
        format: Format,
    },
    /// Write llvm-toolchain.toml, so that this folder and all below it use an installed toolchain
    Pin {
        /// A version such as 21 or 21.1.8
        version: Requirement,
        /// Pin one that has the libraries of these: clang, lld, mlir
        #[arg(long, value_name = "PROJECTS", value_delimiter = ',')]
        with: Vec<Extra>,
    },
}

impl ToolchainCommand {
    pub fn run(self) -> Result<ExitCode> {
        match self {
            Self::OfInstaller(_) => return run_installer(),
            Self::List { format } => list(&format)?,
            Self::Pin { version, with } => {
                let wanted = Description::new(version, with);
                let (toolchain, file) =
                    Home::new(variable)?.pin(&std::env::current_dir()?, wanted)?;
                let pinned = toolchain.description.arguments();
                output::note(format!("pinned LLVM {pinned} for {}", *PLATFORM));
                output::print_lines([file.display()])?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn run_installer() -> Result<ExitCode> {
    let installer = real_path(this_program()?)?.with_file_name(format!("{INSTALLER}{EXE_SUFFIX}"));
    if !installer.is_file() {
        bail!(
            "this needs the program {}, which is missing\n\
             build or install llvm-components with the Cargo feature `toolchain`, which is on by default",
            installer.display()
        );
    }
    let arguments = std::env::args_os().skip(2);
    let status = hand_over(Command::new(&installer).args(arguments));
    status.with_context(|| format!("cannot run {}", installer.display()))
}

fn list(format: &Format) -> Result<()> {
    let home = Home::new(variable)?;
    let mut pinned = None;
    if let Some(file) = Pin::file_for(&std::env::current_dir()?) {
        match Pin::read(file).and_then(|pin| pin.toolchain_in(&home)) {
            Ok(folder) => pinned = Some(folder),
            Err(error) => output::warning(error),
        }
    }
    let mut objects = Vec::new();
    let mut rows = vec![["  VERSION", "WITH", "NAME", "LOCATION"].map(String::from)];
    for toolchain in home.toolchains() {
        let is_pinned = pinned.as_ref() == Some(&toolchain.folder);
        let with: Vec<&str> = toolchain
            .description
            .with
            .iter()
            .map(|one| one.name())
            .collect();
        let (version, name) = (toolchain.version.to_string(), toolchain.name());
        let location = toolchain.folder.display().to_string();
        objects.push(json!({"version": version, "with": with, "name": name, "location": location, "pinned": is_pinned}));
        let mark = if is_pinned { '*' } else { ' ' };
        rows.push([format!("{mark} {version}"), with.join(","), name, location]);
    }
    if format.is_json() {
        return output::print_json(&json!({"toolchains": objects}));
    }
    if objects.is_empty() {
        output::note(
            "no toolchain is installed; `llvm-components toolchain install VERSION` gets one",
        );
        return Ok(());
    }
    output::print(output::table(&rows))
}
