//! Depfiles and `/showIncludes` are read as Ninja reads them.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use llvm_components_tests::{Ninja, Tree, assert_has, peak_memory_kib, write};

pub const COMPILE: &str = "rule cc\n  command = cc $flags -MD -MF $out.d -c $in -o $out
  description = $out\n  depfile = $out.d\n  deps = gcc\n";

#[test]
fn headers_with_any_bytes_in_their_names_are_tracked() {
    for name in [&b"caf\xe9.h"[..], b"a\\ b.h", b"c$#.h", b"d*;e.h"] {
        let tree = Tree::with_edges(&format!("{COMPILE}build a.o: cc a.c"));
        let header = tree.top.join("out").join(OsStr::from_bytes(name));
        write(&header, "");
        write(
            tree.top.join("out/a.c"),
            [b"#include \"", name, b"\"\n"].concat(),
        );
        tree.build_manifest("");
        assert!(tree.build_manifest("").is_empty(), "{header:?}");
        write(&header, "int a;");
        assert_eq!(tree.build_manifest(""), ["a.o"], "{header:?}");
    }
}

#[test]
fn paths_start_in_the_build_folder_whatever_the_cd() {
    let tree = Tree::with_edges("build a: run\n  line = cd 'TOP/sub' && ./tool\n  depfile = a.d");
    tree.write(
        "../out/sub/tool",
        "#!/bin/sh\ncp ../data ../a; echo 'a: data' > ../a.d\n",
    );
    tree.shell(r#"cd out; sed -i "s|TOP|$PWD|" build.ninja; echo 1 > data; : > sub/data"#);
    tree.build_manifest("");
    tree.shell("echo 2 > out/sub/data");
    assert!(tree.build_manifest("").is_empty());
    tree.shell("echo 2 > out/data");
    tree.build_manifest("");
    assert_eq!(tree.output("a"), "2\n");
}

#[test]
fn a_generated_header_is_one_file_however_it_is_spelt() {
    for spelling in ["../gen.h", "../../out/gen.h", "link/gen.h"] {
        let tree = Tree::with_edges(&format!(
            "{COMPILE}build gen.h: run gen.in\n  line = sleep 0.05; cp gen.in gen.h
build a.o: cc src/a.c"
        ));
        tree.write("../out/src/a.c", &format!("#include \"{spelling}\"\n"));
        tree.shell("cd out; ln -s .. src/link; echo 'int one;' > gen.in");
        tree.build_manifest("gen.h");
        tree.build_manifest("a.o");
        tree.shell("echo 'int two;' > out/gen.in");
        assert_eq!(tree.build_manifest("a.o"), ["a.o", "gen.h"], "{spelling}");
        assert!(tree.shell("nm out/a.o").ends_with("two"), "{spelling}");
    }
}

#[test]
fn a_missing_depfile_or_a_vanished_entry_makes_a_command_run_again() {
    let tree = Tree::with_edges(
        "build none: run\n  line = touch none\n  depfile = none.d
build logged: run\n  line = touch logged\n  depfile = logged.d\n  deps = gcc
build gone: run\n  line = touch gone; echo 'gone: nowhere' > gone.d\n  depfile = gone.d
build kept: run\n  line = touch kept; echo 'kept:' > kept.d\n  depfile = kept.d",
    );
    tree.build_manifest("");
    assert_eq!(tree.build_manifest(""), ["gone", "none"]);
    tree.shell("rm out/kept.d");
    assert_eq!(tree.build_manifest("kept"), ["kept"]);
}

#[test]
fn devices_and_pipes_are_not_read_and_binaries_are_not_loaded() {
    let tree = Tree::with_edges(
        "build a: run\n  line = touch a; echo 'a: /dev/stdin /dev/zero pipe big' > a.d
  depfile = a.d",
    );
    tree.shell("cd out; mkfifo pipe; truncate -s 300M big");
    assert!(peak_memory_kib(&tree.manifest_command("")) < 100_000);
    assert!(tree.build_manifest("").is_empty());
}

#[test]
fn a_false_cycle_in_one_depfile_leaves_the_others_in_force() {
    let tree = Tree::with_edges(
        "build scan: run\n  line = touch scan; echo scan: index > scan.d\n  depfile = scan.d
build index: run scan\n  line = touch index
build made.h: run in\n  line = cp in made.h
build a: run\n  line = cp made.h a; echo a: made.h > a.d\n  depfile = a.d",
    );
    tree.shell("cd out; : > index; echo old > in");
    tree.build_manifest("made.h");
    tree.build_manifest("index a");
    tree.write("../out/in", "new");
    tree.build_manifest("index a");
    assert_eq!(tree.output("a"), "new");
}

#[test]
fn an_undeclared_header_written_just_before_a_compile_does_not_rerun_it() {
    let tree = Tree::with_edges(
        "build stamp: run\n  line = touch stamp side.h
build a: run || stamp\n  line = touch a; echo a: side.h > a.d\n  depfile = a.d",
    );
    assert_eq!(tree.build_manifest(""), ["a", "stamp"]);
    assert!(tree.build_manifest("").is_empty());
}

#[test]
fn headers_that_clang_cl_prints_are_read_and_not_shown() {
    let tree = Tree::new(&[
        ("../out/a.c", "#include \"a b.h\"\n#warning shown\n"),
        ("../out/a b.h", ""),
    ]);
    let clang = tree.llvm.tool("clang").display().to_string();
    let manifest = format!(
        "rule cl\n  command = {clang} --driver-mode=cl /nologo /showIncludes /c /Fo$out -- $in
  description = $out\n  deps = msvc\nbuild a.obj: cl a.c\n"
    );
    tree.write("../out/build.ninja", &manifest);
    let folder = tree.top.join("out");
    let printed = Ninja::StandIn.run(&folder, "").success();
    assert!(
        printed.contains("shown") && !printed.contains("including"),
        "{printed}"
    );
    assert_has(Ninja::StandIn.stdout(&folder, "-t deps"), &["    a b.h\n"]);
    assert!(tree.build_manifest("--no-observe").is_empty());
    tree.write("../out/a b.h", "int a;");
    assert_eq!(tree.build_manifest("--no-observe"), ["a.obj"]);
}
