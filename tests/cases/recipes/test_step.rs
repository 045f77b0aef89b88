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

    let own_test =
        "output = 'copy.c'\nsteps = { step = 'test', run = ['cat', '{library.helper}'] }";
    tree.write(
        "llvm-components.toml",
        &recipe.replace("output = 'copy.c'", own_test),
    );
    tree.build("--deny-warnings");
}

#[test]
fn a_library_of_tests_neither_hides_a_warning_nor_adds_one() {
    let tests = "mkdir tests; : > tests/t.c; echo t.c > tests/SOURCES; printf '%s\\n' '[library.tests]' \
        'layers = \"tests\"' 'steps = { step = \"test\", run = \"true\", when.file = \"tests/t.c\" }' >> $R";
    let tree = Tree::edited(tests);
    tree.run("build -n --deny-warnings").success();
    tree.shell("mv src/amdgcn src/amdgnc");
    tree.run("build -n --deny-warnings")
        .refusal(&["no variant reads amdgnc/SOURCES"]);
}

#[test]
fn a_test_runs_again_even_if_nothing_is_seen_to_change() {
    let recipe = "format = 1\n[library.l]\nsteps = { step = 'test', run = './t.sh' }";
    let script = "#!/bin/sh\ngrep -q good \"${0%/*}/data\"";
    let tree = Tree::new(&[
        ("llvm-components.toml", recipe),
        ("t.sh", script),
        ("data", "good"),
    ]);
    tree.run("check --no-observe").success();
    tree.write("data", "bad");
    assert_has(tree.run("check --no-observe").stderr, &["FAIL"]);

    tree.write("t.sh", "#!/bin/sh\r\ntrue\r\n");
    assert_has(tree.run("check").stderr, &["ends in CRLF"]);
}

#[test]
fn textual_ir_is_checked_like_any_other_source() {
    let tree = Tree::edited(
        "echo 'same-file = \"stem\"' >> $R; rm amdgcn/thread.c; echo thread.ll > amdgcn/SOURCES
         echo 'int rt_width(void) { return 1; }' >> generic/thread.c
         printf 'define i64 @rt_thread_id() {\\nret i64 0\\n}' > amdgcn/thread.ll",
    );
    assert_has(
        tree.run("check --device gfx90a").stderr,
        &[
            "amdgcn/thread.ll defines rt_thread_id as `i64 ()`",
            "amdgcn/thread.ll shadows generic/thread.c but does not define rt_width",
        ],
    );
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
