//! The signature of an action: digests of its steps and of its environment.

use std::sync::LazyLock;

use smallvec::SmallVec;

use super::context::DependencyScan;
use crate::db::Signature;
use crate::deps::Recency;
use crate::fs::{Digest, ListHasher};
use crate::plan::{Action, Step};

/// Which signature to work out.
#[derive(Clone, Copy)]
pub(crate) enum SignatureFormat<'a> {
    Current,
    /// As format 1 had it, with this version of the built-in steps.
    Format1(&'a str),
    /// As format 2 had it.
    Format2,
}

impl<'a> DependencyScan<'a> {
    pub fn signature(
        &mut self,
        action: &'a Action,
        format: SignatureFormat,
        recency: Recency,
    ) -> Signature {
        Signature {
            steps: self.steps_digest(action, format, recency),
            environment: self.environment_digest(action, format),
        }
    }

    fn steps_digest(
        &mut self,
        action: &'a Action,
        format: SignatureFormat,
        recency: Recency,
    ) -> Digest {
        let hasher = &mut self.hasher;
        for step in &action.steps {
            match step {
                Step::Builtin(arguments) => {
                    hasher.add((arguments.len() as u32).to_le_bytes());
                    for argument in arguments {
                        hasher.add(&**argument);
                    }
                    hasher.add("builtin");
                    hasher.add(match format {
                        SignatureFormat::Current | SignatureFormat::Format2 => {
                            self.graph.plan.builtin_version()
                        }
                        SignatureFormat::Format1(version) => version,
                    });
                }
                Step::Run(command) => {
                    hasher.add((command.arguments.len() as u32).to_le_bytes());
                    // A bare name counts as the program that it finds on `PATH`.
                    let mut programs = SmallVec::<[_; 2]>::new();
                    for name in command.programs() {
                        let files = &mut self.files;
                        let program = self.tools.find(name, action, command, recency, files);
                        hasher.add(program.found_at.as_deref().unwrap_or(name));
                        programs.push(program);
                    }
                    for argument in &command.arguments[programs.len()..] {
                        hasher.add(&**argument);
                    }
                    hasher.add(command.folder.as_deref().unwrap_or_default());
                    hasher.add(command.stdout.as_deref().unwrap_or_default());
                    if !matches!(format, SignatureFormat::Format1(_)) {
                        for interpreter in programs.iter().flat_map(|one| &one.interpreters) {
                            hasher.add(interpreter);
                        }
                    }
                }
            }
        }
        hasher.add(action.depfile.as_deref().unwrap_or_default());
        match &action.response_file {
            Some((_, content)) => hasher.add(&**content),
            None => hasher.add(""),
        }
        hasher.finish()
    }

    fn environment_digest(&mut self, action: &Action, format: SignatureFormat) -> Digest {
        for (name, value) in action.environment.iter() {
            self.hasher.add(&**name);
            self.hasher.add(&**value);
        }
        if action.inherits_environment && !matches!(format, SignatureFormat::Format1(_)) {
            static INHERITS: LazyLock<Digest> = LazyLock::new(|| Digest::of(b"inherits"));
            let inherited = match (format, &action.depfile) {
                (SignatureFormat::Format2, Some(_)) => inherited_in_format_2(),
                _ => *INHERITS,
            };
            // The usual case needs no more hashing.
            if action.environment.is_empty() {
                return inherited;
            }
            self.hasher.add(inherited.0);
        }
        self.hasher.finish()
    }
}

/// In format 2, these were a part of the signature of an action that has a depfile.
pub(crate) const VARIABLES_OF_FORMAT_2: [&str; 12] = [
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

fn inherited_in_format_2() -> Digest {
    let mut hasher = ListHasher::default();
    hasher.add("inherits");
    for name in VARIABLES_OF_FORMAT_2 {
        if let Some(value) = std::env::var_os(name) {
            hasher.add(name);
            hasher.add(value.as_encoded_bytes());
        }
    }
    hasher.finish()
}
