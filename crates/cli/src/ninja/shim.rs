//! `shim --ninja`: a `ninja` that is this program.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use llvm_components_cache::shim_lines;
use llvm_components_support::shim::{RUNS_SCRIPTS, check_is_free, is_marked, script};
use llvm_components_support::{FileKind, real_path, write_file};

use crate::build::caching::Caching;
use crate::environment::this_program;
use crate::output;

pub fn write_shim(folder: &Path, caching: &Caching) -> Result<()> {
    if !RUNS_SCRIPTS {
        bail!("a build.ninja cannot be run on Windows; use Ninja itself");
    }
    let settings = shim_lines(|setting| caching.flag(setting))?;
    let program = program_in(&std::path::absolute(folder)?);
    check_is_free(&program, is_marked(&program))?;
    write_file(
        &program,
        script(&settings, &this_program()?, &[super::NAME])?,
        FileKind::Program,
    )?;
    output::print_lines([program.display()])
}

/// The script of the shim that a user names by its folder or by that script.
pub fn find_shim(path: &Path) -> Result<PathBuf> {
    for candidate in [program_in(path), path.to_owned()] {
        if let Ok(program) = real_path(candidate)
            && is_marked(&program)
        {
            return Ok(program);
        }
    }
    let path = path.display();
    bail!("{path} is no shim; make one with `llvm-components shim --ninja DIR`")
}

fn program_in(folder: &Path) -> PathBuf {
    folder.join("bin").join(super::NAME)
}
