//! `symbols` and `diff`.

use llvm_components_tests::{Outcome, Tree, assert_has, product, run};
use serde_json::{Value, json};

const AMD: &str = "runtime-gfx90a-amdgcn-amd-amdhsa.bc";

const PTX: &str = "runtime-sm_75-nvptx64-nvidia-cuda.bc";

fn ask(tree: &Tree, arguments: &str) -> Outcome {
    run(product(arguments.split(' ')).current_dir(&tree.top))
}

fn names(list: &Value) -> Vec<&str> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| item["name"].as_str().unwrap())
        .collect()
}

#[test]
fn symbols_of_a_file_are_those_of_llvm_nm() {
    let source =
        "extern int used; int data = 1; __attribute__((weak)) void maybe(); void needed(int);
static int hidden() { return used; } inline int shared() { return 1; }
int f(float) { maybe(); needed(shared()); return hidden(); }";
    let tree = Tree::new(&[("a.cpp", source)]);
    tree.shell("clang -c -emit-llvm src/a.cpp -o a.bc; llvm-ar rc a.a a.bc; echo text > a.txt");
    for (ours, theirs) in [("a.bc", "-C"), ("a.bc --mangled", ""), ("a.a", "-C")] {
        let expected = tree.shell(&format!("llvm-nm -g {theirs} a.bc | sed 's/^[- ]*//'"));
        assert_eq!(ask(&tree, &format!("symbols {ours}")).success(), expected);
    }
    // Without a data layout there is no symbol table.
    tree.shell("llvm-dis a.bc -o - | grep -v ^target | llvm-as -o bare.bc");
    assert_eq!(
        ask(&tree, "symbols bare.bc").success(),
        ask(&tree, "symbols a.bc").success()
    );
    assert_eq!(
        ask(&tree, "symbols a.bc --match (float").success(),
        "T f(float)"
    );
    ask(&tree, "symbols a.txt").refusal(&["a.txt is not an object file"]);
}

#[test]
fn with_a_recipe_each_symbol_has_its_source_and_each_device_its_gaps() {
    let tree = Tree::edited(
        "echo 'int rt_lanes(void) { return 1; }' >> generic/thread.c
         echo 'int rt_warp(void) { return 32; }' >> nvptx64/thread.c",
    );
    let answer = tree.run("symbols --format json").json();
    let amd = &answer["libraries"][0];
    assert_eq!(amd["variant"], "gfx90a-amdgcn-amd-amdhsa");
    assert_eq!(
        names(&amd["symbols"]),
        ["rt_blend", "rt_lanes", "rt_thread_id", "rt_warp"]
    );
    let facts = |position: usize| {
        let symbol = &amd["symbols"][position];
        json!([
            symbol["status"],
            symbol["file"],
            symbol["layer"],
            symbol["shadows"],
            symbol["defined_for"]
        ])
    };
    assert_eq!(
        facts(0),
        json!(["defined", "generic/blend.c", "generic", [], []])
    );
    assert_eq!(
        facts(1),
        json!(["lacking", null, null, ["generic/thread.c"], []])
    );
    assert_eq!(
        facts(2),
        json!([
            "defined",
            "amdgcn/thread.c",
            "amdgcn",
            ["generic/thread.c"],
            []
        ])
    );
    assert_eq!(
        facts(3),
        json!(["lacking", null, null, [], ["sm_75-nvptx64-nvidia-cuda"]])
    );
    let gaps = tree.run("symbols --gaps").success();
    assert!(
        gaps.contains("- rt_warp") && !gaps.contains("rt_blend"),
        "{gaps}"
    );
    assert!(tree.build("").is_empty());
}

#[test]
fn a_name_stays_text_in_the_page_and_in_markdown() {
    let tree = Tree::starter();
    tree.build("--out before");
    let name = "</script><b>|`x`";
    tree.write(
        "generic/blend.c",
        &format!("int odd(void) __asm__(\"{name}\"); int odd(void) {{ return 1; }}"),
    );
    tree.run("symbols --html page.html").success();
    let page = tree.shell("cat page.html");
    let (_, data) = page.split_once("type=\"application/json\">").unwrap();
    let data: Value = serde_json::from_str(data.split("</script>").next().unwrap()).unwrap();
    let row = &data["tables"][0]["rows"][0];
    assert_eq!((&row[0], &row[1][0][0]), (&json!(name), &json!(1)));
    assert_eq!(
        data["texts"][row[1][0][1].as_u64().unwrap() as usize],
        "generic"
    );
    assert!(!page.contains("http") && !page.contains("innerHTML"));

    let review = ask(&tree, "diff before out --format markdown").success();
    assert_has(
        &review,
        &["| added | <code>&#60;/script&#62;&#60;b&#62;&#124;&#96;x&#96;</code> | 1 |"],
    );
}

#[test]
fn a_change_names_its_function_and_where_that_was_inlined_and_no_more() {
    let source = "const char *text(void) { return \"one\"; }
int small(int x) { return x + 1; }
__attribute__((noinline)) int apart(int x) { return x * 3; }
int inlines(int x) { return small(x) * 2; }
int calls(int x) { return apart(x); }
int loops(int *p, int n) { int sum = 0; for (int i = 0; i < n; i++) sum += p[i]; return sum; }
int gone(void) { return 0; }\n";
    let tree = Tree::edited("sed -i 's/\"-O2\"/&, \"-g\"/' $R");
    tree.write("generic/blend.c", source);
    tree.build("--out before");
    let first = "extern int absent(long); int first(long *p, short *q) { return absent((long)\"new\" + *p + *q); }\n\n";
    let changed = source
        .replace("x + 1", "x + 2")
        .replace("x * 3", "x * 5")
        .replace("int gone", "static int gone");
    tree.write("generic/blend.c", &format!("{first}{changed}"));
    tree.build("");
    let answer = ask(&tree, "diff before out --format json").json();
    assert_eq!(names(&answer["libraries"]), [AMD, PTX]);
    for library in answer["libraries"].as_array().unwrap() {
        assert_eq!(names(&library["changed"]), ["apart", "inlines", "small"]);
        assert_eq!(names(&library["added"]), ["first"]);
        assert_eq!(names(&library["removed"]), ["gone"]);
        assert_eq!(library["now_undefined"], json!(["absent"]));
    }
    assert_eq!(ask(&tree, "diff before out --exit-code").status, Some(1));

    // Only positions move.
    tree.write("generic/blend.c", &format!("\n\n{source}"));
    tree.build("");
    let text = ask(&tree, "diff before out --exit-code").success();
    assert!(
        text.contains("the same symbols and code")
            && text.ends_with("No difference in symbols or code."),
        "{text}"
    );
}

#[test]
fn devices_links_and_bad_input_are_told_apart() {
    let tree = Tree::edited("sed -i 's/\"gfx90a\"/\"gfx1030\", \"gfx1031\", &/' $R");
    tree.build("");
    let [one, other] = ["1030", "1031"].map(|device| AMD.replace("90a", device));
    let sibling = ask(&tree, &format!("diff out/{one} out/{other}")).success();
    assert!(
        sibling.contains("gfx1031 instead of") && !sibling.contains("changed"),
        "{sibling}"
    );
    assert_has(
        ask(&tree, &format!("diff out/{AMD} out/{PTX}")).success(),
        &["changed  rt_thread_id"],
    );

    tree.shell(&format!("cp -r out new; ln -s {AMD} out/a.bc; ln -s {PTX} new/a.bc; cp out/{AMD} new/b.bc; head -c 900 out/{AMD} > cut.bc"));
    assert_eq!(
        ask(&tree, "diff out new").success(),
        format!("a.bc: a link to {PTX}, and was one to {AMD}\nb.bc: added\n2 of 6 files differ.")
    );
    ask(&tree, &format!("diff out/{AMD} cut.bc")).refusal(&["cut.bc"]);
    ask(&tree, "diff out cut.bc").refusal(&["two libraries, or two folders"]);
    ask(&tree, "diff src src").refusal(&["neither folder"]);
}
