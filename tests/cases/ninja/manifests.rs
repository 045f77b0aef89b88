//! The meaning of a manifest's statements: order-only inputs, validations, pools and includes.

use llvm_components_tests::Tree;

#[test]
fn order_only_validations_defaults_pools_and_response_files() {
    let tree = Tree::with_edges(
        "pool one\n  depth = 1
rule listed\n  command = cp $out.rsp $out\n  description = $out\n  rspfile = $out.rsp\n  rspfile_content = $in
rule alone\n  command = mkdir lock && sleep 0.05 && rmdir lock && cp data $out\n  description = $out\n  pool = one
build p: alone data\nbuild q: alone data\nbuild force: phony
build list: listed my$ file || p q |@ valid
build valid: run list\n  line = touch valid
build always: run force\n  line = touch always; echo direct\n  pool = console
default list",
    );
    tree.shell("cd out; : > data; : > 'my file'");
    assert_eq!(tree.build_manifest("-j4"), ["list", "p", "q", "valid"]);
    assert_eq!(
        (tree.output("list"), tree.top.join("out/list.rsp").exists()),
        ("'my file'".into(), false)
    );
    tree.shell("echo 2 > out/data");
    assert_eq!(tree.build_manifest("-j4"), ["p", "q"]);
    for _ in 0..2 {
        assert_eq!(tree.run_manifest("always").success(), "direct");
    }
    tree.run_manifest("lits").refusal(&["did you mean `list`?"]);
    tree.run_manifest("-f other.ninja")
        .refusal(&["other.ninja"]);
}

#[test]
fn a_pool_is_fixed_where_its_edge_is_written() {
    let tree = Tree::with_edges(
        "pool one\n  depth = 1
rule alone\n  command = mkdir busy && sleep 0.1 && rmdir busy && touch $out\n  pool = $chosen
chosen = one\nbuild a: alone\nbuild b: alone\nchosen =",
    );
    assert_eq!(tree.build_manifest("-j2").len(), 2);
}

#[test]
fn an_include_is_opened_as_it_is_written() {
    let tree =
        Tree::with_edges("include link/../word.ninja\nbuild a: run\n  line = echo $word > a");
    tree.write("../out/word.ninja", "word = near\n");
    tree.write("../out/far/word.ninja", "word = far\n");
    tree.shell("cd out; mkdir far/away; ln -s far/away link");
    tree.build_manifest("");
    assert_eq!(tree.output("a"), "far\n");
}

#[test]
fn two_spellings_of_a_path_stay_two_files_where_the_manifest_needs_that() {
    let tree = Tree::with_edges(
        "build $top/app: run\n  line = touch app
build extra: run\n  line = touch extra\n
build app: phony $top/app extra
build stamp: run $top/docs\n  line = touch stamp
build docs: phony stamp",
    );
    tree.shell(r#"cd out; mkdir docs; sed -i "1i top = $PWD" build.ninja"#);
    assert_eq!(tree.build_manifest("app").len(), 2);
    assert_eq!(tree.build_manifest("docs"), ["stamp"]);
}

#[test]
fn a_goal_that_is_missing_and_that_nothing_makes_is_an_error() {
    let tree = Tree::with_edges(
        "build a: run gone\n  line = touch a\nbuild b: run |@ lost\n  line = touch b",
    );
    tree.run_manifest("gone").refusal(&["gone is missing"]);
    // Ninja does not miss a validation that nothing makes.
    assert_eq!(tree.build_manifest("b"), ["b"]);
    tree.shell("cd out; rm b; ninja b");
}
