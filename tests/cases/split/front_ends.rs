//! Recipes, the stand-in beside Ninja, `clean` and `timings`.

use llvm_components_tests::{BuildBox, NO_RACE, Real, Tree, assert_has, binary};

use super::library::Library;

const RECIPE: &str = r#"format = 1
targets.amdgcn-amd-amdhsa.devices = ["gfx90a"]
[library.runtime]
sources = ["*.c"]
flags = ["-O2", "-nogpulib"]
steps = ["compile", "link", "optimize"]
output = "runtime.bc"
"#;

const SOURCES: [(&str, &str); 2] = [
    (
        "a.c",
        "static int calls; int a(int x) { return x + calls++; }",
    ),
    ("b.c", "int a(int); int b(void) { return a(4); }"),
];

fn with_recipe() -> Tree {
    Tree::new(&[("llvm-components.toml", RECIPE), SOURCES[0], SOURCES[1]])
}

#[test]
fn a_recipe_is_split_settles_and_is_cleaned() {
    let tree = with_recipe();
    tree.build("--out whole");
    let labels = tree.build("--split-opt").join("\n");
    assert_has(&labels, &["optimize a piece of"]);
    assert!(!labels.contains("link obj/"), "{labels}");
    assert!(!tree.output("runtime.bc").contains("call "));
    assert!(tree.build("--split-opt").is_empty());
    assert_has(
        tree.run("timings --split-opt").success(),
        &["optimize a piece of"],
    );

    tree.build("");
    tree.shell("cmp out/runtime.bc whole/runtime.bc");
    tree.run("clean").success();
    assert_eq!(
        tree.shell("find out -type f ! -name lock 2>/dev/null || true"),
        ""
    );
}

#[test]
#[cfg_attr(not(buildbox), ignore = "needs BuildBox")]
fn pieces_run_on_workers() {
    let tree = with_recipe();
    let server = BuildBox::start(2);
    let arguments = format!(
        "build --format json --split-opt --remote {} --remote-exec=always {NO_RACE}",
        server.url
    );
    let events = tree.run(&arguments).events();
    let is_piece = |event: &&serde_json::Value| {
        event["event"] == "finished"
            && event["label"]
                .as_str()
                .unwrap()
                .starts_with("optimize a piece")
    };
    let sources: Vec<_> = events
        .iter()
        .filter(is_piece)
        .map(|event| &event["source"])
        .collect();
    assert_eq!(sources, ["worker"; 4]);
    tree.build("--split-opt --out here");
    tree.shell("cmp out/runtime.bc here/runtime.bc");
}

#[test]
fn ninja_does_not_take_a_split_library_for_its_own_work() {
    let library = Library::new(&Real::newest(), &SOURCES);
    library.build_in("whole", "").success();
    let tree = &library.tree;
    let ours = |flags: &str| {
        tree.shell(&format!(
            "LLVM_COMPONENTS_SPLIT_OPT=1 {} ninja -C out {flags}",
            binary().display()
        ))
    };
    tree.shell("mkdir out; cp whole/build.ninja out; ninja -C out");
    assert_has(
        ours("-v"),
        &["/opt -O3 --preserve-bc-uselistorder=false -o .split-opt/"],
    );
    assert_has(ours(""), &["no work to do"]);
    tree.shell("! cmp -s out/library.bc whole/library.bc; cp out/library.bc split.bc");

    assert_has(tree.shell("ninja -C out"), &["[1/1]", "opt -O3"]);
    tree.shell("cmp out/library.bc whole/library.bc");
    assert_has(ours(""), &["[1/1]"]);
    tree.shell("cmp out/library.bc split.bc");

    ours("-t clean");
    assert!(!tree.top.join("out/.split-opt").exists());
}

#[test]
fn a_link_that_a_goal_names_is_still_made() {
    let library = Library::new(&Real::newest(), &SOURCES);
    let linked = library.tree.top.join("out/public.bc");
    library.split();
    assert!(!linked.exists());
    library
        .build_in("out", "--split-opt public.bc library.bc")
        .success();
    assert!(linked.exists());
}

#[test]
fn timings_names_an_opt_that_rules_the_build() {
    let files: Vec<String> = (0..30).map(|number| format!("f{number}.bc")).collect();
    let files = files.join(" ");
    let tree = Tree::with_edges(&format!(
        "build all.bc: run {files}\n  line = ../src/llvm-link -o all.bc {files}\n\
         build library.bc: run all.bc\n  line = ../src/opt -O3 -o library.bc all.bc"
    ));
    tree.write("llvm-link", "#!/bin/sh\n: > $2");
    tree.write("opt", "#!/bin/sh\nsleep 3; : > $3");
    tree.shell(&format!("cd out; touch {files}"));
    tree.build_manifest("");
    let text = tree.shell(&format!("{} timings -C out", binary().display()));
    assert_has(
        text,
        &[
            "One opt rules this build",
            "library.bc",
            "30 files",
            "--split-opt would save",
        ],
    );
}
