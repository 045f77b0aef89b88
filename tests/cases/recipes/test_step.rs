//! The step `test`, and the warning of `check` about signatures.

use llvm_components_tests::{Tree, assert_has};

const RECIPE: &str = r#"format = 1
targets.amdgcn--.devices = ["gfx900", "gfx90a", "gfx1030"]
[library.runtime]
sources = ["{device}.c"]
flags = ["-nogpulib"]
steps = ["compile", { step = "test", name = "has f", run = ["./has-f.sh", "{tool.llvm-nm}", "{input}"] }]
output = "{device}.bc"
"#;

fn results(tree: &Tree) -> Vec<String> {
    let events = tree.run("check --format json").events().into_iter();
    let tests = events.filter(|event| event["event"] == "test");
    tests
        .map(|test| {
            format!(
                "{} {}",
                test["variant"].as_str().unwrap(),
                test["status"].as_str().unwrap()
            )
        })
        .collect()
}

#[test]
fn each_variant_passes_or_fails_and_only_under_check() {
    let tree = Tree::new(&[
        ("llvm-components.toml", RECIPE),
        ("has-f.sh", "#!/bin/sh\n\"$1\" \"$2\" | grep -q ' f$'"),
        ("gfx900.c", "int g;"),
        ("gfx90a.c", "int f;"),
        ("gfx1030.c", "int f;"),
    ]);
    assert_eq!(tree.build("").len(), 3);
    let outcome = tree.run("check -j1");
    assert_eq!(outcome.status, Some(1));
    assert_has(
        outcome.stderr,
        &[
            "FAIL    runtime gfx900-amdgcn--: has f",
            "pass    runtime gfx1030-amdgcn--: has f",
        ],
    );
    assert!(tree.build("").is_empty());

    // Its pass of before says nothing of a library that no longer builds.
    tree.write("gfx90a.c", "broken");
    tree.write("gfx900.c", "int f;");
    assert_eq!(
        results(&tree),
        [
            "gfx900-amdgcn-- passed",
            "gfx90a-amdgcn-- not-run",
            "gfx1030-amdgcn-- passed"
        ]
    );
}

#[test]
fn a_build_needs_nothing_that_only_a_test_does() {
    let recipe = "format = 1\n[library.l]\nsources = 'a.c'\noutput = 'copy.c'\n\
        [library.helper]\nsources = 'missing.c'\nsteps = 'compile'\n\
        [library.tests]\nsteps = [{ step = 'test', run = ['no-such-tool', '{library.helper}'] }]";
    let tree = Tree::new(&[("llvm-components.toml", recipe), ("a.c", "")]);
    assert_eq!(tree.build("--deny-warnings"), ["copy copy.c"]);
    tree.run("check").refusal(&["missing.c is missing"]);
}

#[test]
fn check_says_when_an_override_has_another_signature() {
    let tree = Tree::starter();
    tree.run("check --deny-warnings").success();
    tree.write(
        "amdgcn/thread.c",
        "long rt_thread_id(float *scale) { return *scale; }",
    );
    assert_has(
        tree.run("check").stderr,
        &[
            "amdgcn/thread.c defines rt_thread_id as `i64 (ptr)`, but generic/thread.c defines it as `i32 ()`",
        ],
    );
}
