//! When a new mtime reruns the dependents of a command, and when `restat` or equal bytes stop it.

use llvm_components_tests::{Tree, assert_has};

#[test]
fn the_same_bytes_stop_a_build_only_where_no_side_effect_can_hide() {
    let tree = Tree::with_edges(
        "build stamp: run data\n  line = cp data hidden && touch stamp
build folder: run data\n  line = mkdir -p folder && cp data folder/
build name: phony stamp
build a.o: run a.c | name\n  line = cc -c a.c -MD -MF a.d -o a.o\n  depfile = a.d
build far: run a.o\n  line = cp hidden far
build inside: run folder\n  line = cp folder/data inside
build kept: run data\n  line = test -e kept || touch kept\n  restat = 1
build after_kept: run kept\n  line = touch after_kept",
    );
    tree.shell("cd out; echo 1 > data; echo 'int a;' > a.c");
    tree.build_manifest("");
    tree.shell("echo // why >> out/a.c");
    assert_eq!(tree.build_manifest(""), ["a.o"]);
    tree.shell("echo 2 > out/data");
    assert_eq!(
        tree.build_manifest(""),
        ["far", "folder", "inside", "kept", "stamp"]
    );
    assert_eq!(
        (
            tree.output("far") + &tree.output("inside"),
            tree.build_manifest("")
        ),
        ("2\n2\n".into(), vec![])
    );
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
    assert_eq!(tree.build_manifest("").len(), 3);
    assert_eq!(tree.build_manifest("").len(), 1);
    tree.write("v.in", "int main(void) { return 1; }");
    assert_eq!(tree.build_manifest("").len(), 3);
}

#[test]
fn without_restat_an_untouched_output_still_reruns_its_dependents() {
    let tree = Tree::with_edges(
        "build stamp: run in\n  line = cp in side; test -e stamp || touch stamp
build a: run stamp\n  line = cp side a",
    );
    for content in ["1", "2"] {
        tree.write("../out/in", content);
        // The new mtime must still count after a build that stops short of the dependent.
        tree.build_manifest("stamp");
        assert_eq!(
            (tree.build_manifest(""), tree.output("a")),
            (vec!["a".into()], content.into())
        );
    }
}

#[test]
fn a_byproduct_that_a_later_step_writes_is_no_edit() {
    let tree = Tree::with_edges(
        "build built library: run in\n  line = touch built\n  restat = 1
build checked: run built\n  line = touch checked
build installed: run checked\n  line = cp in library && touch installed",
    );
    for content in ["1", "2"] {
        tree.write("../out/in", content);
        assert!(tree.build_manifest("").contains(&"installed".into()));
        assert_eq!(tree.output("library"), content);
        assert!(tree.build_manifest("").is_empty());
    }
    tree.write("../out/library", "edited");
    tree.build_manifest("");
    assert_eq!(tree.output("library"), "2");
}

#[test]
fn an_mtime_propagates_through_a_generated_header() {
    let tree = Tree::with_edges(
        "build made.h: run in\n  line = : > made.h; cp in side
build a.o: run a.c || made.h\n  line = cc -MD -MF a.d -c a.c -o a.o\n  depfile = a.d
build packed: run a.o\n  line = cp side packed",
    );
    tree.write("../out/a.c", "#include \"made.h\"\n");
    for content in ["1", "2"] {
        tree.write("../out/in", content);
        tree.build_manifest("");
        assert_eq!(tree.output("packed"), content);
    }
}

#[test]
fn a_touch_reruns_only_what_was_not_hermetic_even_behind_a_hermetic_run() {
    let tree = Tree::with_edges(
        "build copy: run in\n  line = cp in copy
build again: run copy\n  line = cat copy | sort > again
build dated: run again\n  line = date > dated
build random: run again\n  line = head -c 4 /dev/urandom > random
build appended: run again\n  line = cat again >> appended
build always: phony
build forced: run in | always\n  line = cp in forced",
    );
    tree.write("../out/in", "1");
    tree.write("../out/appended", "");
    tree.build_manifest("--cache cache");
    assert_eq!(tree.build_manifest("--cache cache"), ["forced"]);
    tree.shell("touch out/in");
    assert_eq!(
        tree.build_manifest("--cache cache"),
        ["appended", "dated", "forced", "random"]
    );
    tree.shell("cd out; rm copy again dated random forced");
    let summary = tree.run_manifest("--cache cache").stderr;
    assert_has(&summary, &["4 ran", "2 from the cache"]);
}
