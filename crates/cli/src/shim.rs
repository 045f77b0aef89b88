//! `shim`: makes an `llvm-config` that is bound to one LLVM, or a `ninja`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Args;
use llvm_components_resolver::llvm_config::write_shim;

#[cfg(feature = "build")]
use crate::cache_flags::CacheFlags;
use crate::environment::this_program;
use crate::link::which::Which;
use crate::output;

#[derive(Args)]
pub struct Shim {
    /// The prefix to make bin/llvm-config in
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Also write DIR/meson.ini, for Meson's --native-file or --cross-file
    #[arg(long)]
    meson: bool,
    /// Make DIR/bin/ninja instead, a stand-in for Ninja, which needs no LLVM. It records the
    /// caching flags
    #[arg(long, conflicts_with_all = ["meson", "llvm", "sysroot", "release", "catalog"])]
    ninja: bool,
    #[command(flatten)]
    which: Which,
    #[cfg(feature = "build")]
    #[command(flatten)]
    caching: CacheFlags,
}

impl Shim {
    pub fn run(&self) -> Result<()> {
        #[cfg(feature = "build")]
        if self.ninja {
            return crate::ninja::write_shim(&self.folder, &self.caching);
        }
        #[cfg(feature = "build")]
        if let Some(setting) = self.caching.any_given() {
            bail!("{} is for a Ninja shim; add --ninja", setting.flag());
        }
        if self.ninja {
            bail!(
                "this program was built without the stand-in for Ninja; build it with the Cargo feature `build`"
            );
        }
        let llvm = self.which.open()?;
        let installation = llvm.installation()?;
        let files = write_shim(installation, &self.folder, &this_program()?, self.meson)?;
        let prefix = installation.prefix().display();
        output::note(format!("bound to LLVM {} in {prefix}", llvm.version()));
        output::print_lines(files.iter().map(|file| file.display()))
    }
}
