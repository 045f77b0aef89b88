//! Says why a name is not a component: not built, of another release, or misspelt.

use crate::targets::{ALL_TARGETS_GROUPS, belongs_to};
use crate::{Among, Components, Error, ErrorKind, Policy};

/// Targets that LLVM's files mention only where they were built.
const EXPERIMENTAL_TARGETS: [&str; 5] = ["ARC", "CSKY", "DirectX", "M68k", "Xtensa"];

/// Names that one component has had.
const RENAMED: [[&str; 2]; 1] = [["codegendata", "cgdata"]];

impl Components {
    pub(crate) fn misnamed(&self, typed: &str) -> Error {
        let (name, version) = (self.canonical(typed), &self.version);
        if let Some(target) = self.unbuilt_target(&name) {
            let built = self.targets().built.join(" ");
            let message = format!(
                "`{typed}` needs the {target} target, which this LLVM {version} did not build\n\
                 choose another LLVM, or make the component optional; the built targets are: {built}"
            );
            return Error::new(ErrorKind::TargetNotBuilt, message);
        }
        if self.lookup(&name, Policy::Precise).is_some() {
            let message = format!(
                "llvm-config has no component `{typed}`; `llvm-components --libs {typed}` accepts it"
            );
            return Error::new(ErrorKind::UnknownComponent, message);
        }
        if let Some(message) = self.in_other_builds(typed, &name) {
            return Error::new(ErrorKind::OtherRelease, message);
        }
        let unknown = format!("LLVM {version} has no component `{typed}`");
        match self.closest(&name) {
            Some(close) => Error::new(
                ErrorKind::Misspelt,
                format!("{unknown}; did you mean `{close}`?"),
            ),
            None => Error::new(
                ErrorKind::UnknownComponent,
                format!("{unknown}; `--components` lists the names"),
            ),
        }
    }

    fn unbuilt_target(&self, name: &str) -> Option<&str> {
        let experimental = || {
            EXPERIMENTAL_TARGETS
                .into_iter()
                .find(|target| belongs_to(name, target))
        };
        let target = self
            .targets()
            .owner(name, Among::Omitted)
            .or_else(experimental);
        target.filter(|_| !self.targets().is_library(name, Among::Built))
    }

    fn in_other_builds(&self, typed: &str, name: &str) -> Option<String> {
        let version = &self.version;
        let mut other_names = RENAMED
            .iter()
            .filter(|names| names.contains(&name))
            .flatten();
        let renamed = other_names.find(|other| self.library(other).is_some());
        let advice = renamed.map_or(
            "choose another LLVM, or make the component optional".to_owned(),
            |other| format!("here it is named `{other}`"),
        );
        let releases = releases_with(name);
        let whose = match releases[..] {
            [] if renamed.is_none() => return None,
            [] => "other releases".to_owned(),
            _ if releases.contains(&version.major()) => {
                format!("other builds of LLVM {}", version.major())
            }
            [only] => format!("LLVM {only}"),
            [first, .., last] => format!("LLVM {first} to {last}"),
        };
        Some(format!(
            "`{typed}` is a component of {whose}, but not of this LLVM {version}; {advice}"
        ))
    }

    fn closest(&self, name: &str) -> Option<String> {
        let mut names = self.names();
        names.extend(ALL_TARGETS_GROUPS.map(|(group, _)| group.to_owned()));
        names.extend(
            self.targets()
                .omitted
                .iter()
                .map(|target| target.to_ascii_lowercase()),
        );
        // People also type a library's name, or the architecture of a triple.
        let meant = match name {
            "x86_64" | "x86-64" | "amd64" | "i386" | "i686" => "x86",
            "arm64" => "aarch64",
            "amdgcn" | "r600" => "amdgpu",
            "ptx" | "cuda" => "nvptx",
            "wasm" | "wasm32" | "wasm64" => "webassembly",
            "jit" => "mcjit",
            _ => crate::platform::library_name(name)
                .unwrap_or(name)
                .trim_start_matches("-l")
                .trim_start_matches("llvm"),
        };
        closest(meant, names)
    }
}

/// The candidate that `typed` is most likely a slip for.
pub(crate) fn closest(typed: &str, candidates: impl IntoIterator<Item = String>) -> Option<String> {
    let tolerance = typed.len().div_ceil(3).min(3);
    let near = candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(typed.len()) <= tolerance);
    let (distance, best) = near
        .map(|candidate| (strsim::osa_distance(typed, &candidate), candidate))
        .min()?;
    (distance <= tolerance).then_some(best)
}

#[cfg(feature = "catalog")]
fn releases_with(name: &str) -> Vec<u64> {
    let has_it = |llvm: crate::Llvm| llvm.components().lookup(name, Policy::Precise).is_some();
    crate::RELEASES
        .filter(|&release| crate::Llvm::release(release).is_ok_and(has_it))
        .collect()
}

#[cfg(not(feature = "catalog"))]
fn releases_with(_name: &str) -> Vec<u64> {
    Vec::new()
}
