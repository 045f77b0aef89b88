//! The steps and the variants by which a manifest's timings are summed.

use llvm_components_compiler::variant_in_flags;
use llvm_components_pipeline::{Action, Step, Timings};

use crate::manifest::Manifest;

impl Manifest {
    /// Where the time of the last runs went. `None` if none is on record.
    ///
    /// A manifest names neither steps nor variants. A command's step is its program. A compile's
    /// variant is the target in its flags, and any other command has the one of all its inputs.
    pub fn timings(&self) -> Option<Timings> {
        let own = |action: &Action| variant_in_flags(&action.commands().next()?.arguments);
        let variants = Timings::spread_variants(self.plan(), own);
        Timings::of(self.plan(), program_of, variants)
    }
}

fn program_of(action: &Action) -> &str {
    let Some(Step::Run(command)) = action.steps.first() else {
        return "cmake";
    };
    let program = &command.arguments[usize::from(command.is_launcher)];
    program.rsplit('/').next().unwrap_or(program)
}
