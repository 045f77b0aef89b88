//! Depfiles are read as Ninja reads them.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use llvm_components_tests::{peak_memory_kib, run, write};

use crate::ninja::manifests::{build, by_hand, command};

pub const COMPILE: &str = "rule cc\n  command = cc $flags -MD -MF $out.d -c $in -o $out
  description = $out\n  depfile = $out.d\n  deps = gcc\n";

#[test]
fn headers_with_any_bytes_in_their_names_are_tracked() {
    for name in [&b"caf\xe9.h"[..], b"a\\ b.h", b"c$#.h", b"d*;e.h"] {
        let tree = by_hand(&format!("{COMPILE}build a.o: cc a.c"));
        let header = tree.top.join("out").join(OsStr::from_bytes(name));
        write(&header, "");
        write(
            tree.top.join("out/a.c"),
            [b"#include \"", name, b"\"\n"].concat(),
        );
        build(&tree, "");
        assert!(build(&tree, "").is_empty(), "{header:?}");
        write(&header, "int a;");
        assert_eq!(build(&tree, ""), ["a.o"], "{header:?}");
    }
}

#[test]
fn paths_start_in_the_build_folder_whatever_the_cd() {
    let tree = by_hand("build a: run\n  line = cd 'TOP/sub' && ./tool\n  depfile = a.d");
    tree.write(
        "../out/sub/tool",
        "#!/bin/sh\ncp ../data ../a; echo 'a: data' > ../a.d\n",
    );
    tree.shell(r#"cd out; sed -i "s|TOP|$PWD|" build.ninja; echo 1 > data; : > sub/data"#);
    build(&tree, "");
    tree.shell("echo 2 > out/sub/data");
    assert!(build(&tree, "").is_empty());
    tree.shell("echo 2 > out/data");
    build(&tree, "");
    assert_eq!(tree.output("a"), "2\n");
}

#[test]
fn a_generated_header_is_one_file_however_it_is_spelt() {
    for spelling in ["../gen.h", "../../out/gen.h", "link/gen.h"] {
        let tree = by_hand(&format!(
            "{COMPILE}build gen.h: run gen.in\n  line = sleep 0.05; cp gen.in gen.h
build a.o: cc src/a.c"
        ));
        tree.write("../out/src/a.c", &format!("#include \"{spelling}\"\n"));
        tree.shell("cd out; ln -s .. src/link; echo 'int one;' > gen.in");
        build(&tree, "gen.h");
        build(&tree, "a.o");
        tree.shell("echo 'int two;' > out/gen.in");
        assert_eq!(build(&tree, "a.o"), ["a.o", "gen.h"], "{spelling}");
        assert!(tree.shell("nm out/a.o").ends_with("two"), "{spelling}");
    }
}

#[test]
fn a_missing_depfile_or_a_vanished_entry_makes_a_command_run_again() {
    let tree = by_hand(
        "build none: run\n  line = touch none\n  depfile = none.d
build logged: run\n  line = touch logged\n  depfile = logged.d\n  deps = gcc
build gone: run\n  line = touch gone; echo 'gone: nowhere' > gone.d\n  depfile = gone.d
build kept: run\n  line = touch kept; echo 'kept:' > kept.d\n  depfile = kept.d",
    );
    build(&tree, "");
    assert_eq!(build(&tree, ""), ["gone", "none"]);
    tree.shell("rm out/kept.d");
    assert_eq!(build(&tree, "kept"), ["kept"]);
}

#[test]
fn devices_and_pipes_are_not_read_and_binaries_are_not_loaded() {
    let tree = by_hand(
        "build a: run\n  line = touch a; echo 'a: /dev/stdin /dev/zero pipe big' > a.d
  depfile = a.d",
    );
    tree.shell("cd out; mkfifo pipe; truncate -s 300M big");
    assert!(peak_memory_kib(&command(&tree, "")) < 100_000);
    assert!(build(&tree, "").is_empty());
}

#[test]
fn text_that_is_no_depfile_fails_its_command() {
    let tree = by_hand("build a: run\n  line = touch a; echo 'no rule' > a.d\n  depfile = a.d");
    assert!(
        run(&mut command(&tree, ""))
            .stderr
            .contains("a.d is not a depfile")
    );
}

#[test]
fn the_news_of_a_side_effect_passes_through_a_generated_header() {
    let tree = by_hand(
        "build made.h: run in\n  line = : > made.h; cp in side
build a.o: run a.c || made.h\n  line = cc -MD -MF a.d -c a.c -o a.o\n  depfile = a.d
build packed: run a.o\n  line = cp side packed",
    );
    tree.write("../out/a.c", "#include \"made.h\"\n");
    for content in ["1", "2"] {
        tree.write("../out/in", content);
        build(&tree, "");
        assert_eq!(tree.output("packed"), content);
    }
}

#[test]
fn a_false_cycle_in_one_depfile_leaves_the_others_in_force() {
    let tree = by_hand(
        "build scan: run\n  line = touch scan; echo scan: index > scan.d\n  depfile = scan.d
build index: run scan\n  line = touch index
build made.h: run in\n  line = cp in made.h
build a: run\n  line = cp made.h a; echo a: made.h > a.d\n  depfile = a.d",
    );
    tree.shell("cd out; : > index; echo old > in");
    build(&tree, "made.h");
    build(&tree, "index a");
    tree.write("../out/in", "new");
    build(&tree, "index a");
    assert_eq!(tree.output("a"), "new");
}

#[test]
fn a_header_written_on_the_side_just_before_a_compile_does_not_rerun_it() {
    let tree = by_hand(
        "build stamp: run\n  line = touch stamp side.h
build a: run || stamp\n  line = touch a; echo a: side.h > a.d\n  depfile = a.d",
    );
    assert_eq!(build(&tree, ""), ["a", "stamp"]);
    assert!(build(&tree, "").is_empty());
}
