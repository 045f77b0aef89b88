//! Printed lines link real programs and JITs, which then run.

use std::path::Path;
use std::process::Command;

use llvm_components_tests::{
    EMITTED, Outcome, Real, assert_has, fixture, run, run_with_input, scratch, tool, write,
};

fn link_and_run(llvm: &Real, mode: &str, linker: &[String], folder: &Path) -> String {
    let object = llvm.compile("programs/emit.c", "", folder);
    let line = llvm
        .ask(&format!(
            "{mode} --quote-paths --ldflags --libs --system-libs x86 nvptx"
        ))
        .words();
    run(Command::new("c++")
        .args(linker)
        .arg(&object)
        .args(line)
        .arg("-o")
        .arg(folder.join("emit")))
    .success();
    run(Command::new(folder.join("emit")).env("LD_LIBRARY_PATH", llvm.prefix.join("lib"))).success()
}

#[test]
fn gnu_ld_links_the_static_line_from_a_moved_prefix_with_a_space_and_no_bin() {
    let (_folder, folder) = scratch();
    let moved = Real::newest().copy_to(&folder.join("moved llvm"));
    assert_eq!(
        link_and_run(&moved, "", &["-fuse-ld=bfd".into()], &folder),
        EMITTED
    );
}

#[test]
fn every_installation_links_shared() {
    let (_folder, folder) = scratch();
    for llvm in Real::all() {
        assert_eq!(
            link_and_run(&llvm, "--link-shared", &[], &folder),
            EMITTED,
            "{llvm:?}"
        );
    }
}

#[test]
fn whole_archives_link_where_llvm_configs_line_does_not() {
    let llvm = Real::newest();
    let (_folder, folder) = scratch();
    for (mode, name) in [
        ("--link-static", "FileCheck"),
        ("--link-static", "FrontendOpenACC"),
        ("--link-static", "Interpreter"),
        ("--link-static", "LineEditor"),
        ("--link-shared", "TableGen"),
    ] {
        let line = llvm
            .ask(&format!("{mode} --ldflags --libs --system-libs {name}"))
            .words();
        assert!(line.contains(&format!("-lLLVM{name}")), "{line:?}");
        let arguments = format!(
            "-fuse-ld=lld -shared -Wl,--no-undefined -o whole.so \
             -Wl,--whole-archive -lLLVM{name} -Wl,--no-whole-archive"
        );
        let mut link = tool("c++", &folder, &arguments);
        run(link.arg("-B").arg(llvm.prefix.join("bin")).args(line)).success();
    }
}

const LINE: &str = "--quote-paths --ldflags --libs --system-libs orcjit irreader native";

/// Links the JIT with GNU ld.
fn link_jit(llvm: &Real, flags: &[&str], line: Vec<String>, output: &Path) {
    let mut compiler = Command::new("c++");
    compiler.args(["-fuse-ld=bfd", "-xc"]).args(flags);
    compiler.args(llvm.ask("--quote-paths --cflags").words());
    compiler.arg(fixture("programs/host_jit.c")).arg("-xnone");
    run(compiler.args(line).arg("-o").arg(output)).success();
}

fn run_program(program: &Path, arguments: &[&str]) -> Outcome {
    run(Command::new(program)
        .args(arguments)
        .env_remove("LD_LIBRARY_PATH"))
}

#[test]
#[cfg_attr(not(conda_llvm), ignore = "needs conda-forge's LLVM")]
fn a_jit_on_condas_llvm_runs_in_each_mode_and_kind() {
    let (llvm, (_folder, folder)) = (Real::conda(), scratch());
    let program = folder.join("jit");
    for choice in ["--link-static", "--link-shared", "--for static-executable"] {
        link_jit(
            &llvm,
            &[],
            llvm.ask(&format!("{choice} {LINE}")).words(),
            &program,
        );
        assert_eq!(
            run_program(&program, &["alone"]).success(),
            "42",
            "{choice}"
        );
    }

    let library = folder.join("libjit.so");
    let flags = ["-shared", "-fPIC", "-DWITHOUT_MAIN"];
    link_jit(
        &llvm,
        &flags,
        llvm.ask(&format!("--for library {LINE}")).words(),
        &library,
    );
    write(
        folder.join("main.c"),
        "int run_jit(int); int main() { return run_jit(0) != 42; }",
    );
    run(Command::new("cc")
        .arg(folder.join("main.c"))
        .arg(&library)
        .arg("-o")
        .arg(&program))
    .success();
    run_program(&program, &[]).success();
}

#[test]
fn a_jit_calls_its_host_and_needs_explains_when_it_cannot() {
    let (llvm, (_folder, folder)) = (Real::newest(), scratch());
    let program = folder.join("jit");
    link_jit(
        &llvm,
        &[],
        llvm.ask(&format!("--link-shared {LINE}")).words(),
        &program,
    );
    let failure = run_program(&program, &[]);
    assert_eq!(failure.status, Some(1));
    let mut needs = llvm.command("needs --format json");
    let hint = &run_with_input(&mut needs, &failure.stderr).json()["hints"][0];
    assert_eq!(hint["kind"], "jit-symbols");
    let text = hint["text"].as_str().unwrap();
    assert_has(text, &["twice", "--for jit"]);

    link_jit(
        &llvm,
        &[],
        llvm.ask(&format!("--for jit --link-shared {LINE}")).words(),
        &program,
    );
    assert_eq!(run_program(&program, &[]).success(), "42");
}
