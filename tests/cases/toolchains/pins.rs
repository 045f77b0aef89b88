//! `llvm-toolchain.toml`.

use std::fs;

use llvm_components_tests::{Sample, assert_has, binary, cargo, read, repository, run, write};

use super::channel::{Machine, PLATFORM};

const PIN: &str = "project/llvm-toolchain.toml";

/// A machine with LLVM 19 of its own, on which `project` pins 21.1.0.
fn pinned() -> Machine {
    let machine = Machine::new();
    Sample::default().install(&machine.top.join("system/llvm-19"));
    machine.install("21.1.0");
    machine.run_in("project", "toolchain pin 21").success();
    machine
}

fn version_in(machine: &Machine, folder: &str, flags: &str) -> String {
    machine
        .run_in(folder, &format!("llvm-config {flags} --version"))
        .success()
}

#[test]
fn a_pin_holds_below_its_folder_after_flags_and_the_variable() {
    let machine = pinned();
    machine.install("21.1.8");
    let text = read(machine.top.join(PIN));
    assert_has(
        &text,
        &[
            "format = 1",
            "version = \"21.1.0\"",
            "/llvmdev-21.1.0-h0_0.tar.bz2\" = \"",
        ],
    );
    assert!(!text.contains("://") && !text.contains(machine.top.to_str().unwrap()));

    assert_eq!(version_in(&machine, "", ""), "19.1.7");
    assert_eq!(version_in(&machine, "project/deep", ""), "21.1.0");
    assert_eq!(version_in(&machine, "project", "--llvm 21"), "21.1.0");
    assert_eq!(version_in(&machine, "project", "--llvm 19"), "19.1.7");
    let mut command = machine.command_in("project", "llvm-config --version");
    command.env("LLVM_COMPONENTS_PREFIX", machine.top.join("system/llvm-19"));
    assert_eq!(run(&mut command).success(), "19.1.7");
    assert_has(
        machine.run_in("project", "toolchain list").success(),
        &["* 21.1.0", "  21.1.8"],
    );
}

#[test]
fn a_pin_that_is_not_installed_fails_until_its_exact_packages_are() {
    let mut machine = pinned();
    machine.run("toolchain remove 21").success();
    let server = machine.serve();
    // The index has changed since, and has another zlib.
    machine.add("zlib", "1.4.0", &[], |folder| write(folder.join("new"), ""));
    machine.install("21.1.0");
    let requests = server.count("");
    for arguments in [
        "--libs core",
        "--llvm 21 --libs core",
        "llvm-config --libs",
        "env",
        "run true",
    ] {
        machine
            .run_in("project/deep", arguments)
            .refusal(&[PIN, "run `llvm-components toolchain install`"]);
    }
    assert_eq!(server.count(""), requests);

    let indexes = server.count("repodata");
    let folder = machine
        .run_in("project/deep", "toolchain install")
        .success();
    assert_eq!(server.count("repodata"), indexes);
    assert_eq!(machine.run_in("project", "--prefix").success(), folder);
    assert!(!machine.top.join(folder).join("new").exists());
}

#[test]
fn a_pins_hash_counts_and_not_the_channels() {
    let machine = pinned();
    machine.run("toolchain remove 21").success();
    machine.add("llvm-tools", "21.1.0", &[], |folder| {
        write(folder.join("bin/opt"), "other")
    });
    machine
        .run_in("project", "toolchain install")
        .refusal(&["llvm-tools-21.1.0", "SHA-256"]);
}

#[test]
fn pinning_on_another_platform_adds_that_one() {
    let machine = pinned();
    let file = machine.top.join(PIN);
    write(&file, read(&file).replace(PLATFORM, "osx-arm64"));
    machine.run("toolchain remove 21").success();
    machine.install("21");
    machine
        .run_in("project", "toolchain pin 21")
        .refusal(&["toolchain install 21.1.0"]);
    machine.run_in("project", "toolchain install").success();
    machine.run_in("project", "toolchain pin 21").success();
    assert_has(
        read(&file),
        &[
            "\"21.1.0\"",
            "[packages.osx-arm64]",
            &format!("[packages.{PLATFORM}]"),
        ],
    );

    // The other platform's packages are of the old version.
    machine.run_in("project", "toolchain pin 21.1.8").success();
    assert!(!read(&file).contains("osx-arm64"));
}

#[test]
fn a_pin_is_read_as_people_save_it() {
    let machine = pinned();
    let file = machine.top.join(PIN);
    let text = read(&file);
    for variant in [
        format!("\u{feff}{}", text.replace('\n', "\r\n")),
        text.replace('\n', "  \n\n").replace('"', "'"),
        "format = 1\nversion = 21".into(),
        "format = '1'\nversion = 21.1 # any patch\nwith = ''".into(),
    ] {
        write(&file, &variant);
        assert_eq!(version_in(&machine, "project", ""), "21.1.0", "{variant}");
    }
    for (broken, problem) in [
        (
            text.replace("format = 1", "format = 2"),
            ":3: this release reads only format 1",
        ),
        (
            text.replace("version =", "Version ="),
            ":4: there is no key `Version`; did you mean `version`?",
        ),
        (
            text.replace("\"21.1.0\"", "\"20.1.8\""),
            "lack llvmdev 20.1.8",
        ),
        (text.replace("[]", "['lld']"), "lack lld 21.1.0"),
        (
            text.replace("[]", "['polly']"),
            ":5: `polly` is not clang, lld or mlir",
        ),
        (
            text.replace("/zlib", "/../../other/zlib"),
            "is not a package of",
        ),
        (
            format!("mirror = 'http://localhost'\n{text}"),
            ":1: there is no key `mirror`",
        ),
        (format!("<<<<<<< HEAD\n{text}"), ":1: "),
        (String::new(), "start it with `format = 1`"),
    ] {
        write(&file, &broken);
        machine
            .run_in("project", "--libs core")
            .refusal(&[PIN, problem]);
    }
}

#[test]
fn a_build_script_follows_a_pin_that_comes_and_goes_and_otherwise_does_not_rerun() {
    let machine = pinned();
    let folder = machine.top.join("project/deep");
    let (pin, aside) = (machine.top.join(PIN), machine.top.join("aside"));
    let build = repository().join("crates/build");
    write(
        folder.join("Cargo.toml"),
        format!(
            "[package]\nname = 'pinned'\nedition = '2024'\n[build-dependencies]\nllvm-components-build.path = {build:?}\n\
         [package.metadata.llvm-components]\ncomponents = ['core']\n"
        ),
    );
    write(
        folder.join("build.rs"),
        "fn main() { llvm_components_build::link().unwrap(); }",
    );
    write(folder.join("src/lib.rs"), "");
    let check = || {
        let mut command = cargo(&folder, "check --offline -vv");
        machine.set_up(&mut command);
        let outcome = run(command.env("PATH", std::env::var_os("PATH").unwrap()));
        outcome.success()
    };
    fs::rename(&pin, &aside).unwrap();
    assert!(!check().contains("toolchains/21.1.0"));
    assert_eq!(check(), "");
    write(&pin, read(&aside));
    assert_has(check(), &["toolchains/21.1.0"]);
    assert_eq!(check(), "");
    fs::remove_file(&pin).unwrap();
    let output = check();
    assert!(output.contains("rustc-link-lib") && !output.contains("toolchains/21.1.0"));

    // Cargo marks so what it has fetched, and such a package's own pin does not count.
    write(folder.join(".cargo-ok"), "");
    write(
        folder.join("llvm-toolchain.toml"),
        "format = 1\nversion = 20",
    );
    write(&pin, read(&aside));
    assert_has(check(), &["toolchains/21.1.0"]);
}

#[test]
fn every_digit_of_a_hash_counts() {
    let machine = pinned();
    let file = machine.top.join(PIN);
    let text = read(&file);
    let (start, _) = text.trim_end().split_at(text.trim_end().len() - 9);
    write(&file, format!("{start}00000000\""));
    machine
        .run_in("project", "--prefix")
        .refusal(&["not installed"]);
    machine
        .run_in("project", "toolchain install")
        .refusal(&["SHA-256"]);
}

#[test]
fn run_leaves_the_choice_to_a_pin_below_unless_it_was_given_one() {
    let machine = pinned();
    let script = format!("cd project; '{}' llvm-config --version", binary().display());
    write(machine.top.join("script"), script);
    assert_eq!(machine.run("run /bin/sh script").success(), "21.1.0");
    assert_eq!(
        machine.run("run --llvm 19 /bin/sh script").success(),
        "19.1.7"
    );
}

#[test]
fn a_pin_has_no_more_projects_than_were_asked_for() {
    let machine = Machine::new();
    machine.install("21 --with lld");
    machine
        .run_in("project", "toolchain pin 21")
        .refusal(&["toolchain install 21`"]);
    machine.install("21");
    machine.run_in("project", "toolchain pin 21").success();
    assert!(!read(machine.top.join(PIN)).contains("lld"));
}
