//! Digests of what an action does: its steps and its environment.

use std::sync::LazyLock;

use smallvec::SmallVec;

use super::Judge;
use super::upgrade::inherited_in_format_2;
use crate::discover::Recency;
use crate::state::{Digest, Signature};
use crate::{Action, Step};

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

/// Which signature to work out.
#[derive(Clone, Copy)]
pub(super) enum Edition<'a> {
    Current,
    /// As format 1 had it, with this version of the built-in steps.
    Format1(&'a str),
    /// As format 2 had it.
    Format2,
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
                        Edition::Current | Edition::Format2 => self.builtins.version(),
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
                    if !matches!(edition, Edition::Format1(_)) {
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
        if action.inherits_environment && !matches!(edition, Edition::Format1(_)) {
            static INHERITS: LazyLock<Digest> = LazyLock::new(|| Digest::of(b"inherits"));
            let inherited = match (edition, &action.depfile) {
                (Edition::Format2, Some(_)) => inherited_in_format_2(),
                _ => *INHERITS,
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
