//! Says why a name is not a component: not built, of another release, or misspelt.

use llvm_components_support::closest;

use super::projects::Project;
use super::releases::releases_with;
use super::targets::{ALL_TARGETS_GROUPS, belongs_to};
use super::umbrellas;
use crate::platform::library_name;
use crate::{Among, Components, Error, ErrorKind, Policy};

/// Targets that LLVM's files mention only where they were built.
const EXPERIMENTAL_TARGETS: [&str; 5] = ["ARC", "CSKY", "DirectX", "M68k", "Xtensa"];

const CHOOSE_ANOTHER: &str = "choose another LLVM, or make the component optional";

pub(super) fn unknown_name(components: &Components, typed: &str) -> Error {
    let whole_name = components.canonical(typed);
    // CMake's `LLVMCore` is the component `core`.
    let name = match whole_name.strip_prefix("llvm") {
        Some(rest) if rest.starts_with(char::is_alphanumeric) => rest.to_owned(),
        _ => whole_name.clone(),
    };
    let version = &components.version;
    if let Some(target) = unbuilt_target(components, &name) {
        let problem =
            format!("`{typed}` needs the {target} target, which this LLVM {version} did not build");
        let built = components.targets().built.join(" ");
        return Error::new(ErrorKind::TargetNotBuilt, problem)
            .advise_below(format!("{CHOOSE_ANOTHER}; the built targets are: {built}"));
    }
    // Only a caller with `llvm-config`'s policy can have failed to find such a name.
    if components.lookup(&whole_name, Policy::Precise).is_some() {
        let problem = format!("llvm-config has no component `{typed}`");
        return Error::new(ErrorKind::UnknownComponent, problem)
            .advise(format!("`llvm-components --libs {typed}` accepts it"));
    }
    // A group such as `native` has no second name with `LLVM` before it.
    if components.lookup(&name, Policy::Precise).is_some() {
        let problem = format!("LLVM {version} has no component `{typed}`");
        return Error::new(ErrorKind::Misspelt, problem).advise(format!("did you mean `{name}`?"));
    }
    if let Some(error) = of_other_builds(components, typed, &name) {
        return error;
    }
    if let Some(project) = Project::of_component(typed)
        && components.groups.contains_key(project.name)
    {
        return of_package(components, typed, project.name);
    }
    let problem = format!("LLVM {version} has no component `{typed}`");
    match likely_meant(components, &name) {
        Some(meant) => {
            Error::new(ErrorKind::Misspelt, problem).advise(format!("did you mean `{meant}`?"))
        }
        None => Error::new(ErrorKind::UnknownComponent, problem)
            .advise("`--components` lists the names"),
    }
}

fn of_package(components: &Components, typed: &str, package: &str) -> Error {
    let graph = &components.graph;
    let groups = components.groups_of(package);
    let mut known: Vec<&str> = graph.ids_of(package).map(|id| graph[id].name()).collect();
    known.extend(&groups);
    if let Some(umbrella) = components.umbrella_alone_of(package) {
        if umbrellas::is_left_out(typed) {
            let umbrella = graph[umbrella].name();
            let problem = format!(
                "{package} {} is installed as {umbrella} alone, which does not hold `{typed}`",
                components.version
            );
            return Error::new(ErrorKind::UnknownComponent, problem)
                .advise(format!("choose a {package} that has its static libraries"));
        }
        known.extend(umbrellas::known_names(package));
    }
    let problem = format!("{package} {} has no library `{typed}`", components.version);
    let list = format!("`llvm-components packages {package}` lists the names");
    if typed.eq_ignore_ascii_case(package) {
        let advice = format!("its groups are `{}`, and {list}", groups.join("`, `"));
        return Error::new(ErrorKind::Misspelt, problem).advise_below(advice);
    }
    // People also type a file's name, or leave the ending out of a dialect's or a group's.
    let bare = library_name(typed).unwrap_or(typed);
    let guesses = [
        bare.to_owned(),
        format!("{bare}Dialect"),
        format!("{bare}s"),
    ];
    let is_guessed = |name: &&str| guesses.iter().any(|guess| guess.eq_ignore_ascii_case(name));
    let guessed = known.iter().copied().find(is_guessed);
    let Some(meant) = guessed.or_else(|| closest(typed, known)) else {
        return Error::new(ErrorKind::UnknownComponent, problem).advise(list);
    };
    // A package gains and loses libraries with each release, and their names are much alike. So
    // only one wrong letter counts as a typo, which is an error even in an optional name.
    let typos = strsim::osa_distance(&typed.to_ascii_lowercase(), &meant.to_ascii_lowercase());
    let kind = match typos {
        0 | 1 => ErrorKind::Misspelt,
        _ => ErrorKind::UnknownComponent,
    };
    Error::new(kind, problem).advise(format!("did you mean `{meant}`?"))
}

fn unbuilt_target<'a>(components: &'a Components, name: &str) -> Option<&'a str> {
    let targets = components.targets();
    if targets.is_library(name, Among::Built) {
        return None;
    }
    let mut experimental = EXPERIMENTAL_TARGETS.into_iter();
    let omitted = targets.owner(name, Among::Omitted);
    omitted.or_else(|| experimental.find(|target| belongs_to(name, target)))
}

fn of_other_builds(components: &Components, typed: &str, name: &str) -> Option<Error> {
    let version = &components.version;
    let name_here = other_name(name).filter(|other| components.library(other).is_some());
    let releases = releases_with(name);
    let whose = match releases[..] {
        [] if name_here.is_none() => return None,
        [] => "other releases".to_owned(),
        _ if releases.contains(&version.major()) => {
            format!("other builds of LLVM {}", version.major())
        }
        [only] => format!("LLVM {only}"),
        [first, .., last] => format!("LLVM {first} to {last}"),
    };
    let problem = format!("`{typed}` is a component of {whose}, but not of this LLVM {version}");
    let error = Error::new(ErrorKind::OtherRelease, problem);
    Some(match name_here {
        Some(other) => error.advise(format!("here it is named `{other}`")),
        None => error.advise(CHOOSE_ANOTHER),
    })
}

/// The earlier or later name of a component that was renamed.
fn other_name(name: &str) -> Option<&'static str> {
    match name {
        "codegendata" => Some("cgdata"),
        "cgdata" => Some("codegendata"),
        _ => None,
    }
}

fn likely_meant(components: &Components, name: &str) -> Option<String> {
    let mut known = components.names();
    for (group, _) in ALL_TARGETS_GROUPS {
        known.push(group.to_owned());
    }
    for target in &components.targets().omitted {
        known.push(target.to_ascii_lowercase());
    }
    // People also type the architecture of a triple, or a library's name.
    let meant = match name {
        "x86_64" | "x86-64" | "amd64" | "i386" | "i686" => "x86",
        "arm64" => "aarch64",
        "amdgcn" | "r600" => "amdgpu",
        "ptx" | "cuda" => "nvptx",
        "wasm" | "wasm32" | "wasm64" => "webassembly",
        "jit" => "mcjit",
        _ => {
            let library = library_name(name).unwrap_or(name);
            library.trim_start_matches("-l").trim_start_matches("llvm")
        }
    };
    closest(meant, known.iter().map(String::as_str)).map(String::from)
}
