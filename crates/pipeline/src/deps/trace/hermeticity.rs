//! What makes a run not hermetic besides its files: the network, the clock, chance and the machine.
//! Also which variables only describe the session.

use llvm_components_preload::Access;

use super::program_trust::Program;
use super::raw_trace::TracedRun;
use super::uncacheable_reason::Uncacheable;
use crate::fs::split;
use crate::plan::ProgramKind;

/// These differ between a terminal, an editor and a script, and say nothing of what to build. What
/// a command finds through `PATH` counts by itself.
const SESSION_VARIABLES: &str = "_ CLICOLOR CLICOLOR_FORCE COLORFGBG COLORTERM COLUMNS \
    DBUS_SESSION_BUS_ADDRESS DISPLAY EDITOR FORCE_COLOR INSIDE_EMACS LANG LANGUAGE LD_LIBRARY_PATH \
    LD_PRELOAD LINES LS_COLORS MAKEFLAGS MAKELEVEL MFLAGS CARGO_MAKEFLAGS NINJA_STATUS NO_COLOR \
    OLDPWD PAGER PATH PS1 PWD SHELL SHLVL STY TEMP TEMPDIR TERM TERMCAP TERMINFO TERMINFO_DIRS \
    TMP TMPDIR VISUAL WAYLAND_DISPLAY WINDOWID";

const SESSION_PREFIXES: [&str; 9] = [
    "KONSOLE_",
    "LC_",
    "LLVM_COMPONENTS_",
    "SSH_",
    "TERM_",
    "TMUX",
    "VSCODE_",
    "VTE_",
    "XDG_SESSION_",
];

/// What comes out of these is always the same, or is another process of the command's.
const PLAIN_DEVICES: [&str; 7] = [
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/std",
    "/dev/fd/",
    "/proc/self/fd/",
    "/proc/self/exe",
];

/// Whether a variable describes the session that a build is started from, so that a change in it
/// reruns nothing.
pub fn describes_session(variable: &str) -> bool {
    let mut names = SESSION_VARIABLES.split_ascii_whitespace();
    let mut prefixes = SESSION_PREFIXES.iter();
    prefixes.any(|prefix| variable.starts_with(prefix)) || names.any(|name| name == variable)
}

/// Whether a path is one of the kernel's, which differ from one moment to the next.
pub(super) fn is_virtual(path: &str) -> bool {
    let is_below = |folder: &str| {
        let rest = path.strip_prefix(folder);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    is_below("/proc") || is_below("/sys") || (is_below("/dev") && !is_below("/dev/shm"))
}

/// Why the trace may lack some of what the run did.
pub(super) fn why_unseen(run: &TracedRun) -> Option<String> {
    if let Some(gap) = run.trace.gap {
        return Some(gap.to_owned());
    }
    // Such a build decides by its own records what to look at.
    for (event, path) in run.trace.events.iter().zip(&run.paths) {
        let is_log =
            |path: &String| path.ends_with(".ninja_log") || path.contains(".llvm-components/");
        let is_opened = matches!(
            event.access,
            Access::Read | Access::Updated | Access::Begun | Access::Touched
        );
        if is_opened && run.is_local && path.as_ref().is_some_and(is_log) {
            return Some("it ran another build".into());
        }
    }
    let mut programs = run.programs.iter();
    let connected = programs.find(|program| program.process.uses.network)?;
    Some(format!("{} used the network or a daemon", connected.name()))
}

/// Why the run's result may depend on something that cannot be looked at again, whoever vouches
/// for its programs.
pub(super) fn why_not_hermetic(run: &TracedRun) -> Option<Uncacheable> {
    for program in &run.programs {
        let what = if program.behaviour.kind == ProgramKind::Launcher {
            "keeps a cache of its own".to_owned()
        } else if let Some(argument) = &program.behaviour.nonhermetic_argument {
            format!("was given `{argument}`")
        } else if program.is_known() && program.process.uses.local_time {
            "asked for the date or the time".to_owned()
        } else {
            continue;
        };
        return Some(Uncacheable::new(format!("{} {what}", program.name())));
    }
    // A known program may ask how many processors there are. It prints such a file only if it is
    // told to.
    virtual_read_in(run, |program, path| {
        let (_, name) = split(path);
        let mut arguments = program.process.arguments.iter();
        program.is_known() && arguments.any(|word| word.contains(path) || word == name)
    })
}

/// The same for what counts only against a program that is neither known nor vouched for.
pub(super) fn why_untrusted_is_not_hermetic(run: &TracedRun) -> Option<Uncacheable> {
    let mut untrusted = run.programs.iter().filter(|program| program.is_untrusted());
    let mut uncacheable = match untrusted.find_map(nonhermetic_call_of) {
        Some(uncacheable) => uncacheable,
        None => virtual_read_in(run, |program, _| program.is_untrusted())?,
    };
    uncacheable.yields_to_vouching = true;
    Some(uncacheable)
}

fn nonhermetic_call_of(untrusted: &Program) -> Option<Uncacheable> {
    let uses = untrusted.process.uses;
    let what = if uses.local_time {
        "asked for the date or the time"
    } else if uses.clock {
        "read the clock"
    } else if uses.randomness {
        "used randomness"
    } else if uses.machine {
        "asked about the machine or the user"
    } else {
        return None;
    };
    Some(Uncacheable::new(format!("{} {what}", untrusted.name())))
}

/// A read of one of the kernel's files that `counts`.
fn virtual_read_in(
    run: &TracedRun,
    counts: impl Fn(&Program, &str) -> bool,
) -> Option<Uncacheable> {
    for (event, counted) in run.trace.events.iter().zip(&run.paths) {
        let is_read = matches!(
            event.access,
            Access::Read | Access::Listed | Access::Updated
        );
        if counted.is_some() || !is_read {
            continue;
        }
        let path = run.spell(&event.path);
        if !is_virtual(&path) || PLAIN_DEVICES.iter().any(|device| path.starts_with(device)) {
            continue;
        }
        let program = &run.programs[event.process];
        if counts(program, &path) {
            let name = program.name();
            let kind = format!("{name} read a file of the kernel's");
            return Some(Uncacheable::of_kind(kind, format!("{name} read {path}")));
        }
    }
    None
}
