//! The flags that say what to link.

use anyhow::{Result, bail};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use llvm_components_resolver::{Artifact, LinkMode, Request, Skipped, split_names};

use crate::output;

#[derive(Args)]
#[command(next_help_heading = "What to link")]
pub struct WhatToLink {
    /// Components, targets, groups or libraries of Clang, LLD and MLIR, in any letter case and
    /// separated by spaces, commas or semicolons [default: all]
    #[arg(value_name = "COMPONENT")]
    names: Vec<String>,
    /// Components to link if this LLVM has them, and to skip if not
    #[arg(long, value_name = "COMPONENTS")]
    optional: Vec<String>,
    /// What is being linked
    #[arg(long = "for", value_name = "KIND", default_value = "executable")]
    #[arg(value_parser = artifact_parser(), ignore_case = true)]
    artifact: Artifact,
    /// Link static archives
    #[arg(long, overrides_with_all = ["link_shared", "ignore_libllvm"])]
    link_static: bool,
    /// Link libLLVM, or the shared library of each component
    #[arg(long, overrides_with_all = ["link_static", "ignore_libllvm"])]
    link_shared: bool,
    /// Link the component libraries, or libLLVM where they are not installed [default]
    #[arg(long, overrides_with_all = ["link_static", "link_shared"])]
    ignore_libllvm: bool,
    /// Leave out the run path by which the program finds its shared libraries
    #[arg(long)]
    no_rpath: bool,
}

fn artifact_parser() -> impl TypedValueParser<Value = Artifact> {
    let keywords = PossibleValuesParser::new(Artifact::ALL.map(Artifact::keyword));
    keywords.try_map(|keyword| keyword.parse::<Artifact>())
}

impl WhatToLink {
    pub fn request(&self) -> Result<Request> {
        // An unset shell variable must not mean `all`.
        let names = split_names(self.names.iter().chain(&self.optional));
        if self.has_components() && names.is_empty() {
            bail!("the list of components is empty; name some, or `all`");
        }
        // `--ignore-libllvm` has done its work by overriding the other two.
        let mode = if self.link_static {
            LinkMode::Static
        } else if self.link_shared {
            LinkMode::Shared
        } else {
            LinkMode::Components
        };
        let mut request = Request::new(&self.names).optional(&self.optional);
        if self.no_rpath {
            request = request.without_run_path();
        }
        Ok(request.mode(mode).artifact(self.artifact))
    }

    pub fn has_components(&self) -> bool {
        !self.names.is_empty() || !self.optional.is_empty()
    }
}

/// Says why a line may not work, and what it leaves out.
pub fn note_gaps<'a>(warnings: &[String], skipped: impl IntoIterator<Item = &'a Skipped>) {
    for warning in warnings {
        output::warning(warning);
    }
    let mut reasons = Vec::new();
    for one in skipped {
        reasons.push(format!("{} ({})", one.name, one.reason));
    }
    if !reasons.is_empty() {
        output::note(format!("left out {}", reasons.join(", ")));
    }
}
