//! `examples/runtime`.

use llvm_components_tests::{Real, Tree, assert_has, repository};

fn example() -> Tree {
    let tree = Tree::new(&[]);
    tree.shell(&format!(
        "cp -r '{}'/. src",
        repository().join("examples/runtime").display()
    ));
    tree
}

#[test]
fn it_builds_passes_its_test_and_installs_its_headers_with_their_folders() {
    for llvm in Real::with_clang() {
        let mut tree = example();
        tree.llvm = llvm;
        let labels = tree.build("--deny-warnings").join("\n");
        assert!(
            !labels.contains("test") && !labels.contains("gfx90a-amdgcn-amd-amdhsa/generic"),
            "{labels}"
        );
        assert_has(
            tree.output("runtime-gfx90a-amdgcn-amd-amdhsa.bc"),
            &["mbcnt", "i32 961"],
        );
        assert_has(
            tree.output("squares-sm_80.ptx"),
            &[".version 7.0", ".entry squares", "%laneid"],
        );

        let outcome = tree.run("check --deny-warnings");
        outcome.success();
        assert_has(outcome.stderr, &["pass    tests host: squares"]);
        tree.run("install --prefix installed").success();
        assert_eq!(
            tree.shell("cd installed; find include -type f | sort; ls lib | wc -l"),
            "include/lanes/detail/linkage.h\ninclude/lanes/lanes.h\n4"
        );
    }
}

#[test]
fn a_generators_outputs_are_made_again_together() {
    let tree = example();
    tree.build("--target host");
    tree.shell("rm out/obj/table/table.c");
    assert_eq!(tree.build("--target host"), ["generate obj/table/table.h"]);
    tree.shell("sed -i s/count=32/count=33/ src/tools/table.sh");
    tree.build("--target host");
    assert_has(tree.output("runtime-host.bc"), &["i32 1024"]);
}

#[test]
fn a_generators_outputs_can_be_finished_files() {
    let recipe = |output: &str| {
        let run = r#"["sh", "-c", "echo 1 > $0/a.h; echo 2 > $0/sub/b.c", "{output.folder}"]"#;
        format!(
            "format = 1\n[library.g]\nsteps = [{{ step = 'command', run = {run}, outputs = ['a.h', 'sub/b.c'] }}]\noutput = '{output}'"
        )
    };
    let tree = Tree::new(&[("llvm-components.toml", &recipe("made/{file}"))]);
    tree.build("");
    assert_eq!(
        tree.output("made/a.h") + &tree.output("made/sub/b.c"),
        "1\n2\n"
    );
    tree.write("llvm-components.toml", &recipe("one"));
    tree.run("build")
        .refusal(&["toml:3", "two of its results would be one"]);
}

#[test]
fn exclude_takes_files_and_folders_and_warns_of_a_glob_that_takes_none() {
    let recipe = "format = 1\n[library.l]\nsources = '**/*.c'\nexclude = ['old', '**/*_test.c', 'b.c']\nsteps = 'compile'\noutput = '{file}.bc'";
    let files =
        ["a.c", "a_test.c", "old/deep/c.c", "sub/b.c", "sub/b_test.c"].map(|name| (name, ""));
    let tree = Tree::new(&[&files[..], &[("llvm-components.toml", recipe)]].concat());
    assert_eq!(tree.build(""), ["compile a.c.bc", "compile sub/b.c.bc"]);
    assert_has(tree.run("build").stderr, &["toml:4: `b.c` leaves out none"]);
}

#[test]
fn names_do_not_grow_along_a_chain_of_libraries() {
    let mut recipe = "format = 1\n[library.l0]\nsources = 'a.txt'\nsteps = 'template'\n".to_owned();
    for number in 1..=1000 {
        recipe += &format!(
            "[library.l{number}]\nsources = '{{library.l{}}}'\nsteps = 'template'\n",
            number - 1
        );
    }
    let tree = Tree::new(&[
        ("llvm-components.toml", &(recipe + "output = 'last'")),
        ("a.txt", "text"),
    ]);
    assert!(tree.build("").iter().all(|label| label.len() < 250));
    assert_eq!(tree.output("last"), "text\n");
}
