//! `ninja` and `shim --ninja`: gives the ninja crate's stand-in this process's streams, folder and
//! environment.

use std::borrow::Cow;
use std::ffi::OsString;
use std::io::{self, BufWriter, IsTerminal, stdout};
use std::ops::ControlFlow;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use llvm_components_cache::{Settings, shim_lines};
use llvm_components_ninja::stand_in::{self, Console, StandIn, is_compiler_check};

use crate::cache_flags::CacheFlags;
use crate::output::{self, Abilities};
use crate::{environment, host};

pub fn run(arguments: &[OsString]) -> ExitCode {
    match try_run(arguments) {
        Ok(status) => ExitCode::from(status),
        Err(error) => {
            output::print_aside(format!("ninja: fatal: {}\n", output::with_causes(&error)));
            ExitCode::FAILURE
        }
    }
}

fn try_run(arguments: &[OsString]) -> Result<u8> {
    // Ninja takes a terminal without a name for a dumb one.
    let is_terminal = stdout().is_terminal() && std::env::var_os("TERM").is_some();
    let console = Streams(Abilities::new(is_terminal));
    let ninja = match StandIn::new(arguments, &environment::variable, &console)? {
        ControlFlow::Continue(ninja) => ninja,
        ControlFlow::Break(status) => return Ok(status),
    };
    // A relative path in a variable starts where this program was started.
    let caching = CacheFlags::default().load_for_manifest();
    if let Some(folder) = ninja.folder() {
        std::env::set_current_dir(folder)
            .with_context(|| format!("chdir to '{}'", folder.display()))?;
    }
    let mut build = ninja.open(".")?;
    if let Some(status) = ninja.run_tool(&build, &mut BufWriter::new(stdout().lock())) {
        return Ok(status);
    }

    // CMake would take a wrong setting for a broken compiler, and a check's paths are never reused.
    let (settings, nested) = if is_compiler_check(&build) {
        (Settings::default(), None)
    } else {
        let (settings, nested) = caching?;
        (settings, Some(nested))
    };
    environment::prepare_for_commands(build.root(), nested.as_ref());
    let driver = ninja.driver(&build, settings)?;
    let executor = driver.executor();
    host::catch_interrupts(&executor.interrupt).context("cannot handle Ctrl-C")?;
    let status = ninja.run_build(&mut build, &executor)?;
    // Freeing a large manifest piece by piece would be a tenth of a build with little to do.
    std::mem::forget(build);
    Ok(status)
}

pub fn write_shim(folder: &Path, flags: &CacheFlags) -> Result<()> {
    let settings = shim_lines(|setting| flags.flag(setting))?;
    let shim = stand_in::write_shim(folder, &environment::this_program()?, &settings)?;
    output::print_lines([shim.display()])
}

/// This process's streams, with what its stdout can show.
struct Streams(Abilities);

impl Console for Streams {
    fn stdout(&self, text: &[u8]) -> io::Result<()> {
        output::write_to_stdout(text)
    }

    fn stderr(&self, text: &[u8]) {
        output::print_aside(text);
    }

    fn is_terminal(&self) -> bool {
        self.0.is_terminal
    }

    fn width(&self) -> Option<usize> {
        terminal_size::terminal_size_of(stdout()).map(|(width, _)| width.0.into())
    }

    fn has_colour(&self) -> bool {
        self.0.has_colour
    }

    fn without_colour<'a>(&self, printed: &'a [u8]) -> Cow<'a, [u8]> {
        output::without_colour_unless(false, printed)
    }
}

/// Ninja's own arguments, if this program was called as `ninja` or with that command.
pub fn arguments_in(arguments: &[OsString]) -> Option<&[OsString]> {
    match arguments {
        [program, rest @ ..] if llvm_components_ninja::stand_in::is_name(program) => Some(rest),
        [_, command, rest @ ..] if command == llvm_components_ninja::stand_in::NAME => Some(rest),
        _ => None,
    }
}
