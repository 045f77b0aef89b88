//! `shim --ninja`: a `ninja` that is this program.

use std::path::Path;

use anyhow::{Result, bail};

use crate::host;
use crate::output::{self, FileKind};
use crate::shim_mark::{check_is_free, is_marked, script};

pub fn write_shim(folder: &Path) -> Result<()> {
    if !host::RUNS_SCRIPTS {
        bail!("a build.ninja cannot be run on Windows; use Ninja itself");
    }
    let program = std::path::absolute(folder)?.join("bin").join(super::NAME);
    check_is_free(&program, is_marked(&program))?;
    output::write_file(&program, script(&[super::NAME])?, FileKind::Program)?;
    output::print_lines([program.display()])
}
