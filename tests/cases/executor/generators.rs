//! Edges with `generator = 1`, such as the one that writes the manifest.

use llvm_components_tests::Tree;

#[test]
fn a_failed_generator_runs_again() {
    let tree = Tree::with_edges(
        "build build.ninja: run in\n  line = touch build.ninja && test ! -e broken\n  generator = 1",
    );
    tree.shell("cd out; touch -d 2001-01-01 build.ninja; : > in; : > broken");
    for _ in 0..2 {
        assert_eq!(tree.run_manifest("").status, Some(1));
    }
    tree.shell("rm out/broken");
    assert_eq!(tree.build_manifest(""), ["build.ninja"]);
    assert!(tree.build_manifest("").is_empty());
}

#[test]
fn a_generator_that_leaves_an_output_alone_settles() {
    let tree = Tree::with_edges(
        "build build.ninja config: run in\n  line = touch build.ninja\n  generator = 1\n  restat = 1",
    );
    tree.shell("cd out; touch -d 2001-01-01 config; : > in");
    assert_eq!(tree.build_manifest("").len(), 1);
    assert!(tree.build_manifest("").is_empty());
    tree.shell("touch out/in");
    assert_eq!(tree.build_manifest("").len(), 1);
}

#[test]
fn a_generator_runs_when_a_file_of_its_depfile_is_gone() {
    let tree = Tree::with_edges(
        "build build.ninja: run\n  line = echo build.ninja: parts/* > gen.d; touch build.ninja
  generator = 1\n  depfile = gen.d",
    );
    tree.shell("cd out; mkdir parts; touch parts/a parts/b");
    assert_eq!(tree.build_manifest(""), ["build.ninja"]);
    assert!(tree.build_manifest("").is_empty());
    tree.shell("rm out/parts/b");
    assert_eq!(tree.build_manifest(""), ["build.ninja"]);
}

#[test]
fn a_target_that_only_the_new_manifest_has_is_built() {
    let tree = Tree::with_edges(
        "build build.ninja: run more\n  line = cat more >> build.ninja\n  generator = 1",
    );
    tree.write("../out/more", "build new: run\n  line = touch new\n");
    tree.shell("touch -d 2001-01-01 out/build.ninja");
    assert_eq!(tree.build_manifest("new"), ["build.ninja", "new"]);
    tree.run_manifest("neww").refusal(&["did you mean `new`?"]);
}

#[test]
fn a_generator_runs_when_an_old_output_is_put_back() {
    let tree = Tree::with_edges("build a: run in\n  line = cp in a\n  generator = 1");
    tree.shell("cd out; echo old > a; touch -d 2001-01-01 a; cp -p a saved; echo new > in");
    assert_eq!(tree.build_manifest(""), ["a"]);
    tree.shell("mv out/saved out/a");
    assert_eq!(tree.build_manifest(""), ["a"]);
}

#[test]
fn a_generator_runs_when_ninja_has_taken_its_depfile() {
    let tree = Tree::with_edges(
        "build a: run in\n  line = cat in more > a; echo a: more > a.d
  generator = 1\n  depfile = a.d\n  deps = gcc",
    );
    tree.shell("cd out; : > in; echo old > more");
    tree.build_manifest("");
    tree.shell("cd out; touch in; ninja; echo new > more");
    tree.build_manifest("");
    assert_eq!(tree.output("a"), "new\n");
}

#[test]
fn a_generators_depfile_and_an_incbin_count_as_inputs() {
    let tree = Tree::with_edges(
        "build build.ninja: run\n  line = touch build.ninja\n  generator = 1\n  depfile = gen.d
build a.o: run a.c\n  line = cc -c a.c -MD -MF a.d -o a.o\n  depfile = a.d",
    );
    tree.write("../out/a.c", r#"__asm__(".incbin \"blob\"");"#);
    tree.shell(
        "cd out; echo 1 > blob; echo 'build.ninja: extra' > gen.d; touch -d 2001-01-01 extra",
    );
    assert_eq!(tree.build_manifest(""), ["a.o"]);
    tree.shell("cd out; echo 2 > blob; touch -d 2000-01-01 build.ninja");
    assert_eq!(tree.build_manifest(""), ["a.o", "build.ninja"]);
}
