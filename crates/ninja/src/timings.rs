//! The steps and the variants by which a manifest's timings are summed.

use llvm_components_compiler::variant_in_flags;
use llvm_components_pipeline::{Action, Plan, Step, Timings};

use crate::manifest::Manifest;

impl Manifest {
    /// Where the time of the last runs went. `None` if none is on record.
    ///
    /// A manifest names neither steps nor variants. A command's step is its program. A compile's
    /// variant is the target in its flags, and any other command has the one of all its inputs.
    pub fn timings(&self) -> Option<Timings> {
        timings_of(self.plan())
    }

    /// The same with the pieces of the last [split](Self::split_opt) build.
    pub fn split_timings(&self) -> Option<Timings> {
        let mut plan = self.plan().clone();
        llvm_components_split::split_opt_as_built(&mut plan);
        timings_of(&plan)
    }
}

fn timings_of(plan: &Plan) -> Option<Timings> {
    let own = |action: &Action| variant_in_flags(&action.commands().next()?.arguments);
    Timings::of(plan, program_of, Timings::spread_variants(plan, own))
}

fn program_of(action: &Action) -> &str {
    let command = match action.steps.first() {
        Some(Step::Run(command)) => command,
        Some(Step::Builtin(words)) if llvm_components_split::is_step(words) => return "split-opt",
        _ => return "cmake",
    };
    let program = &command.arguments[usize::from(command.is_launcher)];
    program.rsplit('/').next().unwrap_or(program)
}
