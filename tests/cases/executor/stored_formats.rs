//! What a released version stored still opens. Each fixture was written by that version.

use std::fs;

use llvm_components_tests::{Tree, binary, fixture, product, read, run};

fn text(name: &str) -> String {
    read(fixture(&format!("formats/{name}")))
}

fn put_state(tree: &Tree, name: &str) {
    let state = tree.top.join("out/.llvm-components/state");
    fs::copy(fixture(&format!("formats/{name}")), state).unwrap();
    tree.shell("rm -f out/.llvm-components/receipt");
}

#[test]
fn a_recipes_folder_with_a_state_of_format_1_is_up_to_date() {
    let tree = Tree::new(&[("llvm-components.toml", &text("recipe-1.toml"))]);
    assert_eq!(tree.build("").len(), 3);
    put_state(&tree, "recipe-state-1");
    assert!(tree.build("").is_empty());
    put_state(&tree, "recipe-state-1");
    tree.shell("echo >> out/words.txt");
    assert_eq!(tree.build("").len(), 1);
}

#[test]
fn a_manifests_folder_with_a_state_of_format_1_is_up_to_date_until_a_touch() {
    let tree = Tree::with_edges(&text("edges-1.ninja"));
    tree.shell("echo data > out/data");
    assert_eq!(tree.build_manifest("").len(), 2);
    put_state(&tree, "manifest-state-1");
    assert!(tree.build_manifest("").is_empty());
    put_state(&tree, "manifest-state-1");
    tree.shell("touch out/data");
    assert_eq!(tree.build_manifest(""), ["folder"]);
}

#[test]
fn an_exported_manifest_of_format_1_still_builds_and_is_still_what_is_exported() {
    let tree = Tree::new(&[("llvm-components.toml", &text("recipe-1.toml"))]);
    tree.build("");
    tree.run("export-ninja --out theirs").success();
    let exported = text("exported-1.ninja").replace("PRODUCT", &binary().to_string_lossy());
    assert_eq!(tree.output("../theirs/build.ninja"), exported);
    run(std::process::Command::new("ninja").current_dir(tree.top.join("theirs"))).success();
    tree.shell("cmp out/words.txt theirs/words.txt; cmp out/words.c theirs/words.c");
}

#[test]
fn a_shim_of_format_1_still_answers_and_can_be_made_again() {
    let tree = Tree::new(&[]);
    let prefix = tree.llvm.prefix.to_string_lossy();
    let script = text("shim-1")
        .replace("PRODUCT", &format!("'{}'", binary().display()))
        .replace("PACKAGE", &format!("{prefix}/lib/cmake/llvm"));
    tree.write("bin/llvm-config", &script);
    assert_eq!(tree.shell("src/bin/llvm-config --prefix"), prefix);
    run(product(["shim", "--llvm", &prefix, "src"]).current_dir(&tree.top)).success();
}
