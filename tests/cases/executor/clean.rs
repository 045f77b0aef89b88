//! No command removes a file that a build did not make.

use llvm_components_tests::Tree;

const TEMPLATE: &str = "format = 1\n[library.a]\nsources = 'include/config.h'
steps = [{ step = 'template', values.X = '1' }, 'copy']\noutput = '{file:name}'";

#[test]
fn a_recipes_clean_leaves_what_others_keep_in_its_folder() {
    let tree = Tree::starter();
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
    let tree = Tree::with_edges(
        "build ours: run\n  line = touch ours
build ninjas: run\n  line = touch ninjas
build never: run\n  line = touch never
build table: run\n  line = touch table",
    );
    tree.shell("cd out; ninja ninjas; echo mine > never");
    tree.build_manifest("ours table");
    // The table becomes a source.
    tree.shell("sed -i '/table/d' out/build.ninja");
    tree.run_manifest("-t clean").success();
    assert_eq!(tree.shell("ls out"), "build.ninja\nnever\ntable");

    tree.shell("echo mine > out/ours");
    tree.run_manifest("-t clean").success();
    assert_eq!(tree.output("ours"), "mine\n");
}

#[test]
fn clean_without_a_recipe_leaves_a_manifests_folder_alone() {
    let tree = Tree::with_edges("build obj/a: run\n  line = touch obj/a");
    tree.build_manifest("");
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
