//! An `llvm-config` whose place does not tell its LLVM.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use llvm_components_build::Link;
use llvm_components_tests::{Outcome, Sample, assert_has, binary, product, run, scratch, write};
use tempfile::TempDir;

/// A machine with LLVM 19 in a usual place, LLVM 23 where no search looks, and `venv/bin` on `PATH`.
struct Machine {
    _guard: TempDir,
    top: PathBuf,
}

impl Machine {
    fn new() -> Self {
        let (_guard, top) = scratch();
        Sample::default().install(&top.join("llvm-19"));
        let hidden = Sample::with_version("23.1.0");
        hidden.install(&top.join("site-packages"));
        Self { _guard, top }
    }

    /// The script leaves `asked` behind if it is run.
    fn wrapper(&self, script: &str) -> PathBuf {
        let program = self.top.join("venv/bin/llvm-config");
        let top = self.top.display();
        write(
            &program,
            format!("#!/bin/sh\ntop='{top}'\n: >\"$top/asked\"\n{script}\n"),
        );
        fs::set_permissions(&program, Permissions::from_mode(0o755)).unwrap();
        program
    }

    fn working_wrapper(&self) -> PathBuf {
        self.wrapper(r#"[ "$*" = --cmakedir ] && echo "$top/site-packages/lib/cmake/llvm""#)
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = product(arguments.split(' '));
        command.current_dir(&self.top);
        command.env("PATH", self.top.join("venv/bin"));
        command.env("LLVM_COMPONENTS_SEARCH_PATH", self.top.join("llvm-*"));
        command
    }

    fn ask(&self, arguments: &str) -> Outcome {
        run(&mut self.command(arguments))
    }

    fn was_asked(&self) -> bool {
        self.top.join("asked").exists()
    }
}

#[test]
fn a_wrapper_leads_to_its_llvm_however_it_is_named() {
    let machine = Machine::new();
    let wrapper = machine.working_wrapper();
    for choice in [
        "",
        " --llvm llvm-config",
        " --llvm venv/bin/llvm-config",
        " --llvm venv",
        " --llvm 23",
    ] {
        assert_eq!(
            machine.ask(&format!("--llvm-version{choice}")).success(),
            "23.1.0"
        );
    }
    assert_eq!(machine.ask("--llvm-version --llvm 19").success(), "19.1.7");
    assert_has(machine.ask("list").success(), &["* 23.1.0"]);

    let environment = |name: &str| match name {
        "TARGET" | "HOST" => Some("x86_64-unknown-linux-gnu".into()),
        "PATH" => Some(wrapper.parent().unwrap().into()),
        _ => None,
    };
    let linked = Link::new(["core"]).probe(environment).unwrap();
    assert_eq!(linked.llvm.version().major(), 23);
}

#[test]
fn a_wrapper_that_knows_only_its_prefix_will_do() {
    let machine = Machine::new();
    machine.wrapper(r#"[ "$1" = --prefix ] && printf 'loading\r\n%s\r\n' "$top/site-packages""#);
    assert_eq!(machine.ask("--llvm-version").success(), "23.1.0");
}

#[test]
fn a_progress_bar_and_a_notice_do_not_hide_the_answer() {
    let machine = Machine::new();
    machine
        .wrapper(r#"printf '50%%\r%s\nA new release is out\n/no/folder\n' "$top/site-packages""#);
    assert_eq!(machine.ask("--llvm-version").success(), "23.1.0");
}

#[test]
fn a_script_is_asked_even_with_another_llvm_around_it() {
    let machine = Machine::new();
    let around = Sample::with_version("14.0.6");
    around.install(&machine.top.join("venv"));
    machine.working_wrapper();
    assert_eq!(
        machine.ask("--llvm-version --llvm venv").success(),
        "14.0.6"
    );
    let mut from_relative = machine.command("--llvm-version");
    assert_eq!(
        run(from_relative.env("PATH", "venv/bin")).success(),
        "14.0.6"
    );
    assert!(!machine.was_asked());
    for choice in ["", " --llvm venv/bin/llvm-config"] {
        assert_eq!(
            machine.ask(&format!("--llvm-version{choice}")).success(),
            "23.1.0"
        );
    }

    machine.wrapper("exit 1");
    assert_eq!(machine.ask("--llvm-version").success(), "14.0.6");
    write(machine.top.join("runtime/bin/opt"), "");
    machine.wrapper(r#"echo "$top/runtime""#);
    machine
        .ask("--llvm-version")
        .refusal(&["no development files"]);
}

#[test]
fn a_wrappers_failure_is_told_even_with_a_libllvm_beside_it() {
    let machine = Machine::new();
    write(machine.top.join("venv/lib/libLLVM-14.so"), "");
    machine.wrapper("echo 'no such Python' >&2; exit 3");
    machine
        .ask("--libs core")
        .refusal(&["no such Python", "no development files"]);
}

#[test]
fn a_missing_interpreter_is_named() {
    let machine = Machine::new();
    write(machine.working_wrapper(), "#! /gone/python3 -u\n");
    machine
        .ask("--libs core")
        .refusal(&["its interpreter /gone/python3 does not exist"]);
}

#[test]
fn a_wrapper_without_a_usable_llvm_is_an_error_and_no_other_answers() {
    let machine = Machine::new();
    write(machine.top.join("runtime/bin/opt"), "");
    for (script, cause) in [
        ("echo 'no such Python' >&2; exit 3", "no such Python"),
        ("echo 23.1.0", "is no folder"),
        ("echo /gone", "its LLVM is in /gone"),
        (r#"echo "$top/runtime""#, "no development files"),
    ] {
        machine.wrapper(script);
        machine
            .ask("--libs core")
            .refusal(&["venv/bin/llvm-config", cause, "--llvm"]);
        assert_eq!(machine.ask("--llvm-version --llvm 19").success(), "19.1.7");
    }
}

#[test]
fn a_wrapper_of_the_stand_in_is_not_asked_without_end() {
    let machine = Machine::new();
    let wrapper = machine.wrapper(&format!(
        r#"exec '{}' llvm-config "$@""#,
        binary().display()
    ));
    assert_eq!(machine.ask("--llvm-version").success(), "19.1.7");
    fs::remove_file(&wrapper).unwrap();
    symlink(binary(), &wrapper).unwrap();
    assert_eq!(machine.ask("--llvm-version").success(), "19.1.7");
}

#[test]
fn a_shim_whose_llvm_is_gone_is_an_error() {
    let machine = Machine::new();
    machine.ask("shim --llvm site-packages venv").success();
    assert_eq!(machine.ask("--llvm-version").success(), "23.1.0");
    fs::remove_dir_all(machine.top.join("site-packages")).unwrap();
    let outcome = machine.ask("--llvm-version");
    assert_eq!(outcome.status, Some(1));
    assert_has(&outcome.stderr, &["site-packages"]);
}

#[test]
fn no_wrapper_is_run_under_a_sysroot_or_from_a_relative_folder() {
    let machine = Machine::new();
    machine.working_wrapper();
    machine
        .ask("--llvm-version --sysroot . --llvm /venv/bin/llvm-config")
        .refusal(&["no usable LLVM"]);
    run(machine
        .command("--llvm-version")
        .env("PATH", Path::new("venv/bin")))
    .refusal(&["relative"]);
    assert!(!machine.was_asked());
}
