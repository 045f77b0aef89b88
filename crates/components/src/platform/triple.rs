//! The system and the ABI that a triple stands for, in LLVM's, GCC's or Rust's spelling.

use crate::Platform;

/// Libraries for one machine can be linked into a program for another only if the two are equal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Machine<'a> {
    architecture: &'a str,
    platform: Platform,
    pub system: System,
    /// `None` for the system's usual one. Only Linux has a choice.
    c_library: Option<&'static str>,
    /// The marks in the triple that change the calling convention or the kind of binary.
    variants: Vec<&'static str>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum System {
    Linux,
    Android,
    FreeBsd,
    NetBsd,
    OpenBsd,
    MacOs,
    Ios,
    Windows,
    /// It has its name in the triple, without a version.
    Other(String),
}

impl<'a> Machine<'a> {
    pub fn of(triple: &'a str) -> Self {
        let parts: Vec<&str> = triple.split('-').skip(1).collect();
        let has = |mark: &str| parts.iter().any(|part| part.starts_with(mark));
        let system = system_of(&parts);
        let mut c_libraries = ["musl", "ohos", "uclibc"].into_iter();
        let c_library = c_libraries.find(|name| has(name));

        let architecture = architecture(triple);
        let environment = parts.last().copied().unwrap_or_default();
        let mut variants = Vec::new();
        for mark in ["x32", "ilp32", "abin32", "macabi", "spe"] {
            if environment.ends_with(mark) {
                variants.push(mark);
            }
        }
        // Fedora says hard-float in the architecture, as in `armv7hl-redhat-linux-gnueabi`.
        let is_hard_float = environment.ends_with("eabihf") || triple.starts_with("armv7h");
        if is_hard_float && system == System::Linux {
            variants.push("hard-float");
        }
        // Apple's devices have no Intel processors, and Rust leaves the mark out for those.
        let is_apple_device = Platform::of(triple) == Platform::Apple && system != System::MacOs;
        let is_intel = matches!(architecture, "x86_64" | "i386");
        if is_apple_device && !has("macabi") && (has("sim") || is_intel) {
            variants.push("simulator");
        }
        Self {
            architecture,
            platform: Platform::of(triple),
            system,
            c_library,
            variants,
        }
    }
}

/// Whether a program for this triple runs on the machine that this one runs on. The C library is
/// not compared, since this program may have been linked statically against another.
pub(crate) fn is_this_machine(triple: &str) -> bool {
    use std::env::consts::{ARCH, OS};

    let own_architecture = match ARCH {
        "x86" => "i386",
        "powerpc64" if cfg!(target_endian = "little") => "powerpc64le",
        other => other,
    };
    let machine = Machine::of(triple);
    machine.architecture == own_architecture && machine.system == system_of(&[OS])
}

/// `parts` are those of a triple after the architecture. The vendor may be missing.
fn system_of(parts: &[&str]) -> System {
    let has = |marks: &[&str]| {
        let mut parts = parts.iter();
        parts.any(|part| marks.iter().any(|mark| part.starts_with(mark)))
    };
    let known = [
        (&["android"][..], System::Android),
        (&["linux"], System::Linux),
        (&["freebsd"], System::FreeBsd),
        (&["netbsd"], System::NetBsd),
        (&["openbsd"], System::OpenBsd),
        (&["darwin", "macos"], System::MacOs),
        (&["ios"], System::Ios),
        (&["cygwin", "cygnus"], System::Other("cygwin".into())),
        (&["windows", "win32", "mingw"], System::Windows),
        (&["xros", "visionos"], System::Other("visionos".into())),
        // LLVM calls illumos by the name of its ancestor.
        (&["solaris", "illumos"], System::Other("solaris".into())),
    ];
    if let Some((_, system)) = known.into_iter().find(|(marks, _)| has(marks)) {
        return system;
    }
    let name = parts.get(1).or(parts.first()).copied().unwrap_or_default();
    let name = name.trim_end_matches(|last: char| last.is_ascii_digit() || last == '.');
    System::Other(name.to_owned())
}

/// A triple as LLVM normalises it: with a vendor, and with Windows' old names replaced.
pub(crate) fn normalize_triple(triple: &str) -> String {
    let mut parts: Vec<&str> = triple.split('-').collect();
    let systems = [
        "linux", "windows", "win32", "mingw", "cygwin", "darwin", "freebsd", "netbsd", "openbsd",
        "wasi",
    ];
    if let Some(second) = parts.get(1)
        && systems.iter().any(|system| second.starts_with(system))
    {
        parts.insert(1, "unknown");
    }
    match parts[..] {
        [arch, vendor, "mingw32"] => format!("{arch}-{vendor}-windows-gnu"),
        [arch, vendor, "cygwin"] => format!("{arch}-{vendor}-windows-cygnus"),
        [arch, vendor, "win32" | "windows"] => format!("{arch}-{vendor}-windows-msvc"),
        _ => parts.join("-"),
    }
}

/// A triple's architecture, in one spelling for the many that Debian, Apple, Rust and LLVM use.
pub(crate) fn architecture(triple: &str) -> &str {
    match triple.split('-').next().unwrap_or_default() {
        "amd64" => "x86_64",
        "arm64" | "arm64e" => "aarch64",
        "i486" | "i586" | "i686" => "i386",
        "ppc64le" => "powerpc64le",
        "ppc64" => "powerpc64",
        arch if arch.starts_with("armv") || arch.starts_with("thumbv") => "arm",
        arch if arch.starts_with("riscv64") => "riscv64",
        arch => arch,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn triples_are_normalised_and_classified() {
        for (triple, normal, platform) in [
            (
                "aarch64-linux-gnu",
                "aarch64-unknown-linux-gnu",
                Platform::Unix,
            ),
            (
                "x86_64-conda-linux-gnu",
                "x86_64-conda-linux-gnu",
                Platform::Unix,
            ),
            (
                "x86_64-w64-mingw32",
                "x86_64-w64-windows-gnu",
                Platform::MinGw,
            ),
            ("x86_64-pc-win32", "x86_64-pc-windows-msvc", Platform::Msvc),
            (
                "arm64-apple-darwin23.4.0",
                "arm64-apple-darwin23.4.0",
                Platform::Apple,
            ),
        ] {
            assert_eq!(normalize_triple(triple), normal);
            assert_eq!(
                (Platform::of(triple), Platform::of(normal)),
                (platform, platform)
            );
        }
    }

    #[test]
    fn spellings_of_one_machine_are_equal_and_machines_differ() {
        let machines: [&[&str]; 19] = [
            &[
                "x86_64-unknown-linux-gnu",
                "x86_64-pc-linux-gnu",
                "x86_64-redhat-linux",
            ],
            &["x86_64-unknown-linux-gnux32"],
            &["x86_64-unknown-linux-musl", "x86_64-alpine-linux-musl"],
            &["x86_64-unknown-linux-ohos"],
            &["x86_64-unknown-linux-uclibc"],
            &["x86_64-linux-android", "x86_64-unknown-linux-android24"],
            &["armv7-unknown-linux-gnueabi", "arm-linux-gnueabi"],
            &[
                "armv7-unknown-linux-gnueabihf",
                "arm-linux-gnueabihf",
                "armv7hl-redhat-linux-gnueabi",
            ],
            &[
                "aarch64-apple-darwin",
                "arm64-apple-darwin24.6.0",
                "arm64-apple-macosx14.0",
            ],
            &["aarch64-apple-ios", "arm64-apple-ios17.0"],
            &["aarch64-apple-ios-sim", "arm64-apple-ios17.0-simulator"],
            &["aarch64-apple-ios-macabi"],
            &["x86_64-apple-ios", "x86_64-apple-ios17.0-simulator"],
            &["aarch64-apple-tvos"],
            &["x86_64-pc-windows-msvc", "x86_64-pc-win32"],
            &[
                "x86_64-pc-windows-gnu",
                "x86_64-w64-mingw32",
                "x86_64-pc-windows-gnullvm",
            ],
            &["x86_64-pc-cygwin"],
            &["x86_64-unknown-freebsd", "amd64-portbld-freebsd14.1"],
            &["x86_64-unknown-haiku"],
        ];
        for (index, spellings) in machines.iter().enumerate() {
            for (other_index, others) in machines.iter().enumerate() {
                for (one, other) in spellings.iter().zip(others.iter().rev().cycle()) {
                    let is_same = Machine::of(one) == Machine::of(other);
                    assert_eq!(is_same, index == other_index, "{one} {other}");
                }
            }
        }
    }
}
