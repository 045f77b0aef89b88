//! No command removes a file that a build did not make.

use llvm_components_tests::{Tree, product, run};

use crate::ninja::manifests::{build, by_hand, command};

const TEMPLATE: &str = "format = 1\n[library.a]\nsources = 'include/config.h'
steps = [{ step = 'template', values.X = '1' }, 'copy']\noutput = '{file:name}'";

#[test]
fn a_recipes_clean_leaves_what_others_keep_in_its_folder() {
    let tree = Tree::new(&[]);
    run(product(["init", "src"]).current_dir(&tree.top)).success();
    tree.build("");
    tree.shell(
        "cd out; : > obj/teapot.obj; printf '[\\n{\\n  \"directory\"' > compile_commands.json",
    );
    tree.run("clean").success();
    assert_eq!(
        tree.shell("cd out; find * | sort"),
        "compile_commands.json\nobj\nobj/teapot.obj"
    );
}

#[test]
fn a_manifests_clean_removes_only_outputs_that_were_made() {
    let tree = by_hand(
        "build ours: run\n  line = touch ours
build ninjas: run\n  line = touch ninjas
build never: run\n  line = touch never
build table: run\n  line = touch table",
    );
    tree.shell("cd out; ninja ninjas; echo mine > never");
    build(&tree, "ours table");
    // The table becomes a source.
    tree.shell("sed -i '/table/d' out/build.ninja");
    run(&mut command(&tree, "-t clean")).success();
    assert_eq!(tree.shell("ls out"), "build.ninja\nnever\ntable");

    tree.shell("echo mine > out/ours");
    run(&mut command(&tree, "-t clean")).success();
    assert_eq!(tree.output("ours"), "mine\n");
}

#[test]
fn clean_without_a_recipe_leaves_a_manifests_folder_alone() {
    let tree = by_hand("build obj/a: run\n  line = touch obj/a");
    build(&tree, "");
    tree.run("clean").refusal(&["clean -C out"]);
    assert!(tree.top.join("out/obj/a").exists());
}

#[test]
fn an_output_that_is_a_source_is_refused_under_any_spelling() {
    let tree = Tree::new(&[
        ("llvm-components.toml", TEMPLATE),
        ("include/config.h", "mine @X@"),
    ]);
    tree.shell("ln -s src/include link");
    for out in ["src/include", "link", "src/../src/include"] {
        let outcome = tree.run(&format!("build --out {out}"));
        outcome.refusal(&["config.h would overwrite the source"]);
        tree.run(&format!("clean --out {out}")).success();
        assert_eq!(tree.shell("cat src/include/config.h"), "mine @X@");
    }
}

#[test]
fn a_failed_command_keeps_an_output_that_it_did_not_write() {
    let tree = by_hand("build table: run\n  line = chmod +x table && false");
    tree.shell("echo mine > out/table");
    assert_eq!(run(&mut command(&tree, "")).status, Some(1));
    assert_eq!(tree.output("table"), "mine\n");
}

#[test]
fn a_failed_command_keeps_a_file_that_it_only_added_to() {
    let tree = by_hand("build notes: run\n  line = echo more >> notes; false");
    tree.write("../out/notes", "mine\n");
    assert_eq!(run(&mut command(&tree, "")).status, Some(1));
    assert_eq!(tree.output("notes"), "mine\nmore\n");
    assert_eq!(run(&mut command(&tree, "")).status, Some(1));
}
