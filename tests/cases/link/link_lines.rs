//! Printed lines link real programs.

use std::path::Path;
use std::process::Command;

use llvm_components_tests::{Real, fixture, run, scratch};

pub const EMITTED: &str = "x86_64-unknown-linux-gnu: $42, %eax\nnvptx64-nvidia-cuda: st.param";

fn link_and_run(llvm: &Real, mode: &str, linker: &[String], folder: &Path) -> String {
    let object = folder.join("emit.o");
    let flags = llvm.ask("--quote-paths --cflags").words();
    run(Command::new("cc")
        .args(flags)
        .arg("-c")
        .arg(fixture("programs/emit.c"))
        .arg("-o")
        .arg(&object))
    .success();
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
        let mut link = Command::new("c++");
        link.args([
            "-fuse-ld=lld",
            "-shared",
            "-Wl,--no-undefined",
            "-o",
            "whole.so",
            "-B",
        ])
        .arg(llvm.prefix.join("bin"));
        link.args([
            "-Wl,--whole-archive",
            &format!("-lLLVM{name}"),
            "-Wl,--no-whole-archive",
        ])
        .args(line);
        run(link.current_dir(&folder)).success();
    }
}
