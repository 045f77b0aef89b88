//! `run` and `env`: the variables by which other tools find an LLVM.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use llvm_components_resolver::llvm_config::shim_in_home;
use llvm_components_resolver::toolchain::{Home, Pin};
use llvm_components_resolver::{PREFIX_VARIABLE, Shell};
use llvm_components_support::TOKEN_VARIABLE;
use serde_json::Map;

use super::which::Which;
use crate::environment::{hand_over, this_program, variable};
use crate::output;

#[derive(Args)]
pub struct Run {
    /// The program and its arguments
    #[arg(value_name = "COMMAND", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
    #[command(flatten)]
    which: Which,
}

#[derive(Args)]
pub struct Env {
    /// Who reads the result
    #[arg(long, value_enum, default_value = "sh", ignore_case = true)]
    format: Syntax,
    #[command(flatten)]
    which: Which,
}

#[derive(Clone, Copy, ValueEnum)]
enum Syntax {
    /// For eval "$(llvm-components env)" in sh, Bash or Zsh
    #[value(alias = "bash", alias = "zsh")]
    Sh,
    /// For piping into source
    Fish,
    /// For piping into Invoke-Expression
    Powershell,
    /// Lines of NAME=VALUE, for $GITHUB_ENV or a dotenv report
    #[value(alias = "github")]
    Ci,
    /// An object with each name and its value
    Json,
}

fn variables_of(which: &Which) -> Result<Vec<(String, OsString)>> {
    let mut llvm = which.choice().open()?;
    // A package that cannot be read gets no variable.
    llvm.read_all_packages();
    let mut shim = None;
    if llvm.needs_shim()? {
        shim = Some(shim_in_home(
            &Home::new(variable)?,
            llvm.installation()?,
            &this_program()?,
        )?);
    }
    Ok(llvm.environment(variable, shim.as_deref())?)
}

impl Run {
    pub fn run(&self) -> Result<ExitCode> {
        let mut variables = variables_of(&self.which)?;
        // An LLVM that nobody chose must not overrule the pin of a folder that the command enters.
        if self.which.llvm.is_none() && Pin::file_for(&std::env::current_dir()?).is_none() {
            variables.retain(|(name, _)| name != PREFIX_VARIABLE);
        }
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]).envs(variables);
        // The command is the user's own, and may be a build that needs this.
        command.envs(variable(TOKEN_VARIABLE).map(|token| (TOKEN_VARIABLE, token)));
        hand_over(&mut command).or_else(|cause| {
            output::error(format!("cannot run {}: {cause}", self.command[0].display()));
            // These are a shell's statuses.
            Ok(ExitCode::from(if cause.kind() == ErrorKind::NotFound {
                127
            } else {
                126
            }))
        })
    }
}

impl Env {
    pub fn run(&self) -> Result<()> {
        let shell = match self.format {
            Syntax::Sh => Some(Shell::Sh),
            Syntax::Fish => Some(Shell::Fish),
            Syntax::Powershell => Some(Shell::PowerShell),
            Syntax::Ci => Some(Shell::Ci),
            Syntax::Json => None,
        };
        let mut lines = Vec::new();
        let mut object = Map::new();
        for (name, value) in variables_of(&self.which)? {
            // It would outlast this folder in the shell, and overrule the next project's pin.
            if name == PREFIX_VARIABLE && self.which.llvm.is_none() {
                continue;
            }
            let value = value
                .to_str()
                .with_context(|| format!("{name} would not be UTF-8; use `run` instead"))?;
            match shell {
                Some(shell) => lines.push(shell.assignment(&name, value)?),
                None => _ = object.insert(name, value.into()),
            }
        }
        match shell {
            Some(_) => output::print_lines(lines),
            None => output::print_json(&object),
        }
    }
}
