//! `why`: the shortest chain that pulls a library in.

use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::Args;
use llvm_components_resolver::{Chain, Llvm};
use serde_json::json;

use super::json::llvm_json;
use super::which::Which;
use crate::output::{self, Format};

#[derive(Args)]
pub struct Why {
    /// One of LLVM's libraries or a system library: core, libLLVMCore.a, zlib or -lz
    #[arg(allow_hyphen_values = true)]
    library: String,
    /// The components that are linked
    #[arg(value_name = "COMPONENT", required = true)]
    components: Vec<String>,
    /// Follow a static link, and not what the package files say where they only name libLLVM
    #[arg(long)]
    link_static: bool,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    which: Which,
}

impl Why {
    pub fn run(&self) -> Result<ExitCode> {
        // A library may start with a dash, so a mistaken flag would be taken for one.
        if self.library.starts_with("--") {
            bail!(
                "`why` has no flag `{}`; --help lists those that it has",
                self.library
            );
        }
        let mut llvm = self.which.choice().open_or_newest_catalog()?;
        if self.link_static {
            llvm = llvm.with_static_graph_for(&self.components)?.into_owned();
        }
        let chain = llvm.why(&self.library, &self.components)?;
        self.which.note_catalog(&llvm);
        if self.format.is_json() {
            output::print_json(&json!({
                "llvm": llvm_json(&llvm)?,
                "component": chain.as_ref().map(|chain| &chain.component),
                "chain": chain.as_ref().map(|chain| steps_of(chain, &llvm)),
            }))?;
            return Ok(output::status(chain.is_some()));
        }
        let Some(chain) = chain else {
            if !self.link_static
                && llvm
                    .why("libLLVM.so", &self.components)
                    .is_ok_and(|one| one.is_some())
            {
                output::note(
                    "they need libLLVM as a whole; --link-static shows which of its parts",
                );
            }
            bail!(
                "nothing in `{}` needs {}",
                self.components.join(" "),
                self.library
            );
        };
        let steps = steps_of(&chain, &llvm).join(" -> ");
        output::print(format!("{}: {steps}\n", chain.component))?;
        Ok(ExitCode::SUCCESS)
    }
}

fn steps_of(chain: &Chain, llvm: &Llvm) -> Vec<String> {
    let mut steps = chain.libraries.clone();
    if let Some(library) = &chain.system_library {
        steps.push(library.flags(llvm.settings().platform).join(" "));
    }
    steps
}
