//! Digests of what an action does: its steps and its environment.

use smallvec::SmallVec;

use super::Judge;
use crate::discover::Recency;
use crate::state::{Digest, Signature};
use crate::{Action, Step};

/// The inherited variables that change what a C-family compiler makes. They count as part of the
/// command of an action that has a depfile, since a touch of its source does not rerun it.
pub const COMPILER_VARIABLES: [&str; 12] = [
    "CPATH",
    "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH",
    "OBJC_INCLUDE_PATH",
    "OBJCPLUS_INCLUDE_PATH",
    "SOURCE_DATE_EPOCH",
    "CCC_OVERRIDE_OPTIONS",
    "COMPILER_PATH",
    "GCC_EXEC_PREFIX",
    "SDKROOT",
    "MACOSX_DEPLOYMENT_TARGET",
    "IPHONEOS_DEPLOYMENT_TARGET",
];

/// Hashes a list of parts so that no two lists look alike.
#[derive(Default)]
pub(super) struct Parts(Vec<u8>);

impl Parts {
    pub fn add(&mut self, part: impl AsRef<[u8]>) {
        let part = part.as_ref();
        self.0.extend((part.len() as u32).to_le_bytes());
        self.0.extend_from_slice(part);
    }

    /// Another list can then be started. The empty one has the default digest.
    pub fn finish(&mut self) -> Digest {
        if self.0.is_empty() {
            return Digest::default();
        }
        let digest = Digest::of(&self.0);
        self.0.clear();
        digest
    }
}

/// What it adds to a signature that an action inherits this process's environment.
pub(super) struct Inherited {
    for_compiles: Digest,
    for_others: Digest,
}

impl Inherited {
    pub fn new() -> Self {
        let mut parts = Parts::default();
        parts.add("inherits");
        for name in COMPILER_VARIABLES {
            if let Some(value) = std::env::var_os(name) {
                parts.add(name);
                parts.add(value.as_encoded_bytes());
            }
        }
        Self {
            for_compiles: parts.finish(),
            for_others: Digest::of(b"inherits"),
        }
    }
}

/// Which signature to work out.
#[derive(Clone, Copy)]
pub(super) enum Edition<'a> {
    Current,
    /// As format 1 had it, with this version of the built-in steps.
    Format1(&'a str),
}

impl<'a> Judge<'a> {
    pub(super) fn signature(
        &mut self,
        action: &'a Action,
        edition: Edition,
        recency: Recency,
    ) -> Signature {
        Signature {
            steps: self.steps_digest(action, edition, recency),
            environment: self.environment_digest(action, edition),
        }
    }

    fn steps_digest(&mut self, action: &'a Action, edition: Edition, recency: Recency) -> Digest {
        let parts = &mut self.parts;
        for step in &action.steps {
            match step {
                Step::Builtin(arguments) => {
                    parts.add((arguments.len() as u32).to_le_bytes());
                    for argument in arguments {
                        parts.add(&**argument);
                    }
                    parts.add("builtin");
                    parts.add(match edition {
                        Edition::Current => self.builtins.version(),
                        Edition::Format1(version) => version,
                    });
                }
                Step::Run(command) => {
                    parts.add((command.arguments.len() as u32).to_le_bytes());
                    // A bare name counts as the program that it finds on `PATH`.
                    let mut programs = SmallVec::<[_; 2]>::new();
                    for name in command.programs() {
                        let files = &mut self.files;
                        let program = self.programs.find(name, action, command, recency, files);
                        parts.add(program.found_at.as_deref().unwrap_or(name));
                        programs.push(program);
                    }
                    for argument in &command.arguments[programs.len()..] {
                        parts.add(&**argument);
                    }
                    parts.add(command.folder.as_deref().unwrap_or_default());
                    parts.add(command.stdout.as_deref().unwrap_or_default());
                    if matches!(edition, Edition::Current) {
                        for interpreter in programs.iter().flat_map(|one| &one.interpreters) {
                            parts.add(interpreter);
                        }
                    }
                }
            }
        }
        parts.add(action.depfile.as_deref().unwrap_or_default());
        match &action.response_file {
            Some((_, content)) => parts.add(&**content),
            None => parts.add(""),
        }
        parts.finish()
    }

    fn environment_digest(&mut self, action: &Action, edition: Edition) -> Digest {
        for (name, value) in action.environment.iter() {
            self.parts.add(&**name);
            self.parts.add(&**value);
        }
        if action.inherits_environment && matches!(edition, Edition::Current) {
            let inherited = match action.depfile {
                Some(_) => self.inherited.for_compiles,
                None => self.inherited.for_others,
            };
            // The usual case needs no more hashing.
            if action.environment.is_empty() {
                return inherited;
            }
            self.parts.add(inherited.0);
        }
        self.parts.finish()
    }
}
