//! Commands run as under `sh -c`, and all that they run is on record.

use llvm_components_tests::{Tree, run};

use crate::executor::dirty_check::{start, wait_until};
use crate::ninja::manifests::{build, by_hand, command};

#[test]
fn a_program_gets_its_name_as_the_line_wrote_it() {
    let tree = by_hand(
        "build script: run\n  line = ./sub/../tool script
build bare: run\n  line = sh -c 'echo $$0 > bare'",
    );
    tree.write("../out/tool", "#!/bin/sh\necho $0 > $1\n");
    tree.shell("mkdir out/sub");
    build(&tree, "");
    assert_eq!(
        tree.output("script") + &tree.output("bare"),
        "./sub/../tool\nsh\n"
    );
}

#[test]
fn path_is_searched_when_a_command_runs() {
    let tree = by_hand(
        "build stamp: run\n  line = cp new ../bin/tool && touch stamp
build a: run || stamp\n  line = tool a",
    );
    tree.write("../out/new", "#!/bin/sh\necho new > $1\n");
    tree.write("../out/old/tool", "#!/bin/sh\necho old > $1\n");
    tree.write("../out/unfit/tool", "This cannot be run.\n");
    tree.shell("mkdir bin");
    let build =
        || run(command(&tree, "--format json").env("PATH", "unfit:../bin:old:/bin")).started();
    build();
    assert_eq!(tree.output("a"), "new\n");
    assert!(build().is_empty());
    tree.shell("rm bin/tool");
    assert_eq!(
        (build(), tree.output("a")),
        (vec!["a".into()], "old\n".into())
    );
}

#[test]
fn built_in_cmake_steps_end_as_cmakes_do() {
    for line in [
        "cd 'TOP/gone' && cmake -E rm -f x",
        "cd 'TOP/gone' && cmake -E make_directory x",
        "cmake -E make_directory a/. b/ 'c\\d'",
        "cmake -E make_directory file new",
        "cmake -E rm -f folder file",
        "cmake -E rm -f dangling to_folder nothing",
        "cmake -E create_symlink file folder",
        "cmake -E create_symlink nowhere to_folder",
        "cmake -E create_symlink file gone/link",
        "/nowhere/cmake -E make_directory x",
    ] {
        let ends = [true, false].map(|by_ninja| {
            let tree = by_hand(&format!("build out: run\n  line = {line}"));
            tree.shell(r#"cd out; sed -i "s|TOP|$PWD|" build.ninja; : > file; mkdir folder"#);
            tree.shell("cd out; ln -s nowhere dangling; ln -s folder to_folder");
            let has_succeeded = if by_ninja {
                tree.shell("ninja -C out > /dev/null || echo failed")
                    .is_empty()
            } else {
                run(&mut command(&tree, "")).status == Some(0)
            };
            (
                has_succeeded,
                tree.shell("cd out; find * -printf '%p %y %l\\n' | sort"),
            )
        });
        assert_eq!(ends[0], ends[1], "{line}");
    }
}

#[test]
fn an_interpreter_that_env_finds_counts_as_a_tool() {
    let tree = by_hand("build a: run\n  line = ./script");
    tree.write("../out/script", "#!/usr/bin/env -S LANG=C language -x\n");
    let build = |path: &str| {
        run(command(&tree, "").env("PATH", format!("{path}:/bin"))).success();
        tree.output("a")
    };
    for (folder, word) in [("late", "one"), ("late", "two"), ("early", "three")] {
        let interpreter = format!("#!/bin/sh\necho {word} > a\n");
        tree.write(&format!("../out/{folder}/language"), &interpreter);
        assert_eq!(build("early:late").trim(), word);
    }
    assert_eq!(build("late"), "two\n");
}

fn repoint_during_a_command(tree: &Tree) {
    tree.shell("cd out; mkdir v1 v2; echo 1 > v1/in; echo 2 > v2/in; ln -s v1 now; sleep 0.05");
    let mut first = start(command(tree, ""));
    wait_until("it has read", || tree.top.join("out/has_read").exists());
    tree.shell("cd out; ln -sfn v2 now; : > go");
    assert!(first.wait().unwrap().success());
    build(tree, "");
    assert_eq!(tree.output("a"), "2\n");
}

#[test]
fn a_link_that_is_repointed_during_a_command_makes_it_run_again() {
    let line = "cat now/in > a; : > has_read; until [ -e go ]; do sleep 0.02; done";
    repoint_during_a_command(&by_hand(&format!("build a: run now/in\n  line = {line}")));
    repoint_during_a_command(&by_hand(&format!(
        "build a: run\n  line = {line}; echo 'a: now/in' > a.d\n  depfile = a.d"
    )));
}

#[test]
fn a_link_to_a_folder_shows_what_changes_in_it() {
    let tree = by_hand(
        "build link: run\n  line = cmake -E create_symlink assets link
build list: run link\n  line = ls link/ > list",
    );
    tree.shell("mkdir out/assets");
    build(&tree, "");
    tree.shell("sleep 0.05; touch out/assets/new");
    assert_eq!(build(&tree, ""), ["list"]);
}

#[test]
fn a_link_that_leads_nowhere_is_a_missing_output() {
    let tree = by_hand("build link: run\n  line = ln -sfn nowhere link");
    assert_eq!(build(&tree, ""), ["link"]);
    assert_eq!(build(&tree, ""), ["link"]);
}

#[test]
fn a_name_that_is_never_written_may_lie_below_a_file() {
    let tree = by_hand(
        "build app: run |@ nothing\n  line = touch app\nbuild app/check: run app\n  line = true",
    );
    assert_eq!(build(&tree, ""), ["app", "app/check"]);
}

#[test]
fn a_script_under_a_tools_name_is_not_pure() {
    for name in ["opt", "my-image-opt"] {
        let tree = by_hand(&format!("build a: run in\n  line = ./{name} in -o a"));
        tree.write(&format!("../out/{name}"), "#!/bin/sh\ncat settings >> a\n");
        tree.shell(&format!(
            "cd out; chmod +x {name}; : > in; echo 0 > a; echo 1 > settings"
        ));
        build(&tree, "");
        tree.shell("cd out; echo 2 > settings; touch in");
        build(&tree, "");
        assert_eq!(tree.output("a"), "0\n1\n2\n");
    }
}
