//! How far each program of a run is trusted: by what is known of it, and by the user's word.

use llvm_components_preload::Process;

use crate::fs::{joined, split, text_of_bytes};
use crate::plan::{Action, Behaviour, KnownPrograms, ProgramKind, Trust};

/// One program of a run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Program {
    /// What was seen of it.
    pub process: Process,
    /// What is known of it.
    pub behaviour: Behaviour,
    /// Whether the user has vouched for its action, for it, or for a program that started it.
    pub is_vouched: bool,
    /// The name in [`Executor::vouched`](crate::Executor::vouched) that covers it.
    pub(super) voucher: Option<String>,
}

impl Program {
    /// Whether it puts nothing in its result but what it reads.
    pub fn is_known(&self) -> bool {
        self.behaviour.kind == ProgramKind::Known
    }

    /// Whether it may put anything that it learns into its result.
    pub fn is_untrusted(&self) -> bool {
        !self.is_known() && !self.is_vouched
    }

    /// The name by which it was started.
    pub fn name(&self) -> String {
        let mut path = text_of_bytes(&self.process.started_as);
        if path.is_empty() {
            path = text_of_bytes(&self.process.program);
        }
        let (_, name) = split(&path);
        name.to_owned()
    }

    /// The absolute path of the script that it interprets.
    pub fn script(&self) -> Option<String> {
        let script = self.behaviour.script.as_deref()?;
        Some(joined(&text_of_bytes(&self.process.folder), script))
    }

    /// Whether the path of its program or of its script ends in `name`.
    fn goes_by(&self, name: &str) -> bool {
        let ends_in_name = |path: &str| {
            let before = path.strip_suffix(name);
            before.is_some_and(|before| before.is_empty() || before.ends_with('/'))
        };
        ends_in_name(&joined("", &text_of_bytes(&self.process.started_as)))
            || ends_in_name(&text_of_bytes(&self.process.program))
            || self.script().is_some_and(|script| ends_in_name(&script))
    }
}

pub(super) fn programs_of(
    processes: Vec<Process>,
    action: &Action,
    known_programs: &dyn KnownPrograms,
    vouched: &[String],
) -> Vec<Program> {
    let mut programs: Vec<Program> = Vec::with_capacity(processes.len());
    for process in processes {
        let behaviour =
            known_programs.behaviour(&text_of_bytes(&process.program), &process.arguments);
        let mut program = Program {
            process,
            behaviour,
            is_vouched: action.trust == Trust::Vouched,
            voucher: None,
        };
        let parent = program.process.parent.and_then(|at| programs.get(at));
        if parent.is_some_and(|parent| parent.behaviour.has_known_children) {
            program.behaviour.kind = ProgramKind::Known;
            program.behaviour.has_known_children = true;
        }
        if !program.is_vouched {
            let inherited = parent.and_then(|parent| parent.voucher.as_ref());
            let voucher = inherited.or_else(|| vouched.iter().find(|name| program.goes_by(name)));
            program.voucher = voucher.cloned();
            program.is_vouched = program.voucher.is_some();
        }
        programs.push(program);
    }
    programs
}
