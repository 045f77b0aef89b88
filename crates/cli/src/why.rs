//! `why`: the shortest chain that pulls a library in.

use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::Args;
use serde_json::json;

use crate::output::{self, Format};
use crate::which::{self, Which};

#[derive(Args)]
pub struct Why {
    /// One of LLVM's libraries or a system library: core, libLLVMCore.a, zlib or -lz
    #[arg(allow_hyphen_values = true)]
    library: String,
    /// The components that are linked
    #[arg(value_name = "COMPONENT", required = true)]
    components: Vec<String>,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    which: Which,
}

impl Why {
    pub fn run(&self) -> Result<ExitCode> {
        let llvm = self.which.open_or_newest_catalog()?;
        let chain = llvm.why(&self.library, &self.components)?;
        self.which.note_catalog(&llvm);
        let steps = chain.as_ref().map(|chain| {
            let system = chain
                .system_library
                .iter()
                .map(|library| library.flags(llvm.settings().platform).join(" "));
            chain
                .libraries
                .iter()
                .cloned()
                .chain(system)
                .collect::<Vec<_>>()
        });
        let component = chain.as_ref().map(|chain| &chain.component);
        if self.format.is_json() {
            output::print_json(
                &json!({ "llvm": which::describe(&llvm), "component": component, "chain": steps }),
            )?;
        } else if let Some((component, steps)) = component.zip(steps) {
            output::print(format!("{component}: {}\n", steps.join(" -> ")))?;
        } else {
            bail!(
                "nothing in `{}` needs {}",
                self.components.join(" "),
                self.library
            );
        }
        Ok(ExitCode::from(u8::from(chain.is_none())))
    }
}
