//! Commands run as under `sh -c`, and each program that they run is an input.

use llvm_components_tests::{Tree, run};

#[test]
fn a_program_gets_its_name_as_the_line_wrote_it() {
    let tree = Tree::with_edges(
        "build script: run\n  line = ./sub/../tool script
build bare: run\n  line = sh -c 'echo $$0 > bare'",
    );
    tree.write("../out/tool", "#!/bin/sh\necho $0 > $1\n");
    tree.shell("mkdir out/sub");
    tree.build_manifest("");
    assert_eq!(
        tree.output("script") + &tree.output("bare"),
        "./sub/../tool\nsh\n"
    );
}

#[test]
fn path_is_searched_when_a_command_runs() {
    let tree = Tree::with_edges(
        "build stamp: run\n  line = cp new ../bin/tool && touch stamp
build a: run || stamp\n  line = tool a",
    );
    tree.write("../out/new", "#!/bin/sh\necho new > $1\n");
    tree.write("../out/old/tool", "#!/bin/sh\necho old > $1\n");
    tree.write("../out/unfit/tool", "This cannot be run.\n");
    tree.shell("mkdir bin");
    let build = || {
        run(tree
            .manifest_command("--format json")
            .env("PATH", "unfit:../bin:old:/bin"))
        .started()
    };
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
            let tree = Tree::with_edges(&format!("build out: run\n  line = {line}"));
            tree.shell(r#"cd out; sed -i "s|TOP|$PWD|" build.ninja; : > file; mkdir folder"#);
            tree.shell("cd out; ln -s nowhere dangling; ln -s folder to_folder");
            let has_succeeded = if by_ninja {
                tree.shell("ninja -C out > /dev/null || echo failed")
                    .is_empty()
            } else {
                tree.run_manifest("").status == Some(0)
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
    let tree = Tree::with_edges("build a: run\n  line = ./script");
    tree.write("../out/script", "#!/usr/bin/env -S LANG=C language -x\n");
    let build = |path: &str| {
        run(tree
            .manifest_command("")
            .env("PATH", format!("{path}:/bin")))
        .success();
        tree.output("a")
    };
    for (folder, word) in [("late", "one"), ("late", "two"), ("early", "three")] {
        let interpreter = format!("#!/bin/sh\necho {word} > a\n");
        tree.write(&format!("../out/{folder}/language"), &interpreter);
        assert_eq!(build("early:late").trim(), word);
    }
    assert_eq!(build("late"), "two\n");
}

#[test]
fn a_script_under_a_tools_name_is_no_known_program() {
    for name in ["opt", "my-image-opt"] {
        let tree = Tree::with_edges(&format!("build a: run in\n  line = ./{name} in -o a"));
        tree.write(&format!("../out/{name}"), "#!/bin/sh\ncat settings >> a\n");
        tree.shell(&format!(
            "cd out; chmod +x {name}; : > in; echo 0 > a; echo 1 > settings"
        ));
        tree.build_manifest("");
        tree.shell("cd out; echo 2 > settings; touch in");
        tree.build_manifest("");
        assert_eq!(tree.output("a"), "0\n1\n2\n");
    }
}

#[test]
fn a_line_without_a_shell_does_what_a_shell_would() {
    let tree = Tree::with_edges(
        "build a: run\n  line = cd FOLDER && ./plain 'x y' && cmake -E create_symlink made ../a",
    );
    tree.write("../out/real/plain", "echo \"$PWD $1\" > ../made\n");
    tree.shell("cd out; chmod +x real/plain; ln -s real link; sed -i \"s|FOLDER|'$PWD/link'|\" build.ninja");
    assert!(!tree.run_manifest("-v").stderr.contains("sh -c"));
    assert_eq!(
        tree.output("a"),
        format!("{}/out/link x y\n", tree.top.display())
    );
}
