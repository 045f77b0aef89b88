//! Generators, and outputs that a command leaves untouched.

use llvm_components_tests::{Tree, run};

use crate::ninja::manifests::{build, by_hand, command};

#[test]
fn a_failed_generator_runs_again() {
    let tree = by_hand(
        "build build.ninja: run in\n  line = touch build.ninja && test ! -e broken\n  generator = 1",
    );
    tree.shell("cd out; touch -d 2001-01-01 build.ninja; : > in; : > broken");
    for _ in 0..2 {
        assert_eq!(run(&mut command(&tree, "")).status, Some(1));
    }
    tree.shell("rm out/broken");
    assert_eq!(build(&tree, ""), ["build.ninja"]);
    assert!(build(&tree, "").is_empty());
}

#[test]
fn a_generator_that_leaves_an_output_alone_settles() {
    let tree = by_hand(
        "build build.ninja config: run in\n  line = touch build.ninja\n  generator = 1\n  restat = 1",
    );
    tree.shell("cd out; touch -d 2001-01-01 config; : > in");
    assert_eq!(build(&tree, "").len(), 1);
    assert!(build(&tree, "").is_empty());
    tree.shell("touch out/in");
    assert_eq!(build(&tree, "").len(), 1);
}

#[test]
fn a_generator_runs_when_a_file_of_its_depfile_is_gone() {
    let tree = by_hand(
        "build build.ninja: run\n  line = echo build.ninja: parts/* > gen.d; touch build.ninja
  generator = 1\n  depfile = gen.d",
    );
    tree.shell("cd out; mkdir parts; touch parts/a parts/b");
    assert_eq!(build(&tree, ""), ["build.ninja"]);
    assert!(build(&tree, "").is_empty());
    tree.shell("rm out/parts/b");
    assert_eq!(build(&tree, ""), ["build.ninja"]);
}

#[test]
fn a_target_that_only_the_new_manifest_has_is_built() {
    let tree =
        by_hand("build build.ninja: run more\n  line = cat more >> build.ninja\n  generator = 1");
    tree.write("../out/more", "build new: run\n  line = touch new\n");
    tree.shell("touch -d 2001-01-01 out/build.ninja");
    assert_eq!(build(&tree, "new"), ["build.ninja", "new"]);
    run(&mut command(&tree, "neww")).refusal(&["did you mean `new`?"]);
}

#[test]
fn an_untouched_byproduct_of_a_target_that_always_runs_stops_the_build() {
    let lists = "cmake_minimum_required(VERSION 3.20)\nproject(p C)
add_custom_target(stamp BYPRODUCTS v.c VERBATIM
  COMMAND ${CMAKE_COMMAND} -E copy_if_different ${CMAKE_SOURCE_DIR}/v.in v.c)
add_executable(main ${CMAKE_BINARY_DIR}/v.c)\n";
    let tree = Tree::new(&[
        ("CMakeLists.txt", lists),
        ("v.in", "int main(void) { return 0; }"),
    ]);
    tree.shell("cmake -G Ninja -S src -B out");
    assert_eq!(build(&tree, "").len(), 3);
    assert_eq!(build(&tree, "").len(), 1);
    tree.write("v.in", "int main(void) { return 1; }");
    assert_eq!(build(&tree, "").len(), 3);
}

#[test]
fn without_restat_an_untouched_output_still_passes_the_news_on() {
    let tree = by_hand(
        "build stamp: run in\n  line = cp in side; test -e stamp || touch stamp
build a: run stamp\n  line = cp side a",
    );
    for content in ["1", "2"] {
        tree.write("../out/in", content);
        // The news must outlast a build that stops short of the follower.
        build(&tree, "stamp");
        assert_eq!(
            (build(&tree, ""), tree.output("a")),
            (vec!["a".into()], content.into())
        );
    }
}

#[test]
fn a_generator_runs_when_an_old_output_is_put_back() {
    let tree = by_hand("build a: run in\n  line = cp in a\n  generator = 1");
    tree.shell("cd out; echo old > a; touch -d 2001-01-01 a; cp -p a saved; echo new > in");
    assert_eq!(build(&tree, ""), ["a"]);
    tree.shell("mv out/saved out/a");
    assert_eq!(build(&tree, ""), ["a"]);
}

#[test]
fn a_generator_runs_when_ninja_has_taken_its_depfile() {
    let tree = by_hand(
        "build a: run in\n  line = cat in more > a; echo a: more > a.d
  generator = 1\n  depfile = a.d\n  deps = gcc",
    );
    tree.shell("cd out; : > in; echo old > more");
    build(&tree, "");
    tree.shell("cd out; touch in; ninja; echo new > more");
    build(&tree, "");
    assert_eq!(tree.output("a"), "new\n");
}

#[test]
fn a_byproduct_that_a_later_step_writes_is_no_edit() {
    let tree = by_hand(
        "build built library: run in\n  line = touch built\n  restat = 1
build checked: run built\n  line = touch checked
build installed: run checked\n  line = cp in library && touch installed",
    );
    for content in ["1", "2"] {
        tree.write("../out/in", content);
        assert!(build(&tree, "").contains(&"installed".into()));
        assert_eq!(tree.output("library"), content);
        assert!(build(&tree, "").is_empty());
    }
    tree.write("../out/library", "edited");
    build(&tree, "");
    assert_eq!(tree.output("library"), "2");
}

#[test]
fn a_program_whose_check_failed_stays_and_is_built_again() {
    let tree = by_hand("build app: run\n  line = echo linked > app && test ! -e broken");
    tree.shell(": > out/broken");
    assert_eq!(run(&mut command(&tree, "")).status, Some(1));
    assert_eq!(tree.output("app"), "linked\n");
    tree.shell("rm out/broken");
    assert_eq!(build(&tree, ""), ["app"]);
}
