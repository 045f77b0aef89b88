//! The order of commands, job slots, the lock on a build folder, and `timings`.

use std::fs;
use std::process::Command;

use llvm_components_tests::{Ninja, Tree, assert_has, binary, newer_tool, product_in, run, start};

use super::dirty_check::{scripted, written};

#[test]
fn timings_follow_the_plan_of_a_recipe_or_a_manifest() {
    let tree = Tree::starter();
    tree.run("timings").refusal(&["build there first"]);
    tree.build("");
    let report = tree.run("timings --format json").json();
    assert_eq!(report["commands"], 10);
    assert_eq!(report["variants"].as_array().unwrap().len(), 2);
    let path = report["critical_path"].as_array().unwrap().iter();
    let steps: Vec<&str> = path.map(|timed| timed["step"].as_str().unwrap()).collect();
    assert_eq!(steps, ["compile", "link", "optimize", "prepare"]);

    // The times are those that a log of Ninja's is made to claim.
    let tree = Tree::with_edges(
        "build a: run\n  line = touch a\nbuild b: run\n  line = touch b\nbuild c: run a b\n  line = cp a c",
    );
    Ninja::System.run(&tree.top, "-C out").success();
    tree.shell(r#"cd out; awk 'BEGIN { OFS = "\t" } NR > 1 { $1 = 0; $2 = $4 == "b" ? 5000 : 1000 } 1' .ninja_log > log; mv log .ninja_log"#);
    Ninja::StandIn.run(&tree.top, "-C out").success();
    let text = run(&mut product_in(&tree.top, "timings -C out")).success();
    assert!(
        text.starts_with("3 commands took 7.00 s") && text.contains("86%      2 x  touch"),
        "{text}"
    );
    assert!(
        text.ends_with(
            "6.00 s, which no number of cores shortens:\n     5.00 s  b\n     1.00 s  c"
        ),
        "{text}"
    );
}

#[test]
fn a_second_build_in_one_folder_waits_for_the_first() {
    let tree = scripted(&[(
        "slow",
        r#"echo >> runs; until [ -e go ]; do sleep 0.02; done; : > "$2""#,
    )]);
    let mut first = start(tree.command("build"));
    written(&tree.top.join("out/runs"));
    let mut second = tree
        .command("build")
        .stderr(fs::File::create(tree.top.join("log")).unwrap())
        .spawn()
        .unwrap();
    assert_has(
        written(&tree.top.join("log")),
        &["waiting for another build"],
    );
    tree.shell(": > out/go");
    assert!(first.wait().unwrap().success() && second.wait().unwrap().success());
    assert_eq!(tree.output("runs"), "\n");
}

#[test]
fn makes_job_slots_are_used_and_not_exceeded() {
    // Each waits until three run, and then notes how many do.
    let script = r#": > "run.$2"; until [ -e three ] || [ $(ls run.* | wc -l) -ge 3 ]; do sleep 0.02; done; : > three
        sleep 0.1; ls run.* | wc -l > "$2"; rm "run.$2""#;
    let tree = scripted(&["a", "b", "c", "d", "e"].map(|name| (name, script)));
    let rule = format!(
        "all:\n\t+'{}' build --source src --out out",
        binary().display()
    );
    fs::write(tree.top.join("Makefile"), rule).unwrap();
    assert_eq!(
        tree.shell(
            "unset CARGO_MAKEFLAGS; timeout 60 make -sj3; cd out; sort -n a b c d e | tail -1"
        ),
        "3"
    );
}

#[test]
#[cfg_attr(not(newer_tools), ignore = "needs Ninja 1.13")]
fn with_one_job_a_first_build_starts_commands_in_ninjas_order() {
    // A small generator of numbers keeps the graphs the same in every run.
    let mut seed: u64 = 7;
    let mut below = |limit: usize| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (seed >> 33) as usize % limit
    };
    for _ in 0..12 {
        let mut statements = Vec::new();
        for number in 0..14 {
            let mut inputs = String::new();
            for _ in 0..below(3).min(number) {
                inputs += &format!(" n{}", below(number));
            }
            let rule = if below(4) == 0 && !inputs.is_empty() {
                "phony"
            } else {
                "note"
            };
            statements.insert(
                below(number + 1),
                format!("build n{number}: {rule}{inputs}\n"),
            );
        }
        let manifest = format!(
            "rule note\n  command = echo $out >> order; : > $out\n{}",
            statements.concat()
        );
        let tree = Tree::new(&[
            ("build.ninja", &manifest),
            ("../out/build.ninja", &manifest),
        ]);
        tree.build_manifest("-j1");
        run(Command::new(newer_tool("ninja"))
            .arg("-j1")
            .current_dir(tree.top.join("src")))
        .success();
        assert_eq!(
            tree.output("order"),
            tree.output("../src/order"),
            "{manifest}"
        );
    }
}

#[test]
fn a_command_may_build_in_its_own_folder_and_that_work_is_kept() {
    let product = binary().display();
    let tree = Tree::with_edges(&format!(
        "build inner: run\n  line = echo >> runs; touch inner
build middle: run\n  line = '{product}' build -C . inner && touch middle
build one: run\n  line = '{product}' build -C . middle && touch one
build two: run\n  line = '{product}' build -C . middle && touch two"
    ));
    assert_eq!(tree.build_manifest("-j2 one two"), ["one", "two"]);
    assert!(tree.build_manifest("").is_empty());
    assert_eq!(tree.output("runs"), "\n");
}

#[test]
fn threads_that_cannot_start_are_no_panic() {
    let edge = |number: usize| format!("build o{number}: run\n  line = touch o{number}\n");
    let tree = Tree::with_edges(&(0..600).map(edge).collect::<String>());
    // Each thread asks for a stack of 1 GiB, of which the limit leaves room for few, or for none.
    for (gibibytes, status) in [(1, 1), (4, 0)] {
        let mut limited = Command::new("sh");
        let script = format!(
            r#"ulimit -v {}; exec "$0" build -C out -j8"#,
            gibibytes << 20
        );
        limited
            .args(["-c", &script])
            .arg(binary())
            .current_dir(&tree.top);
        let outcome = run(limited.env("RUST_MIN_STACK", (1 << 30).to_string()));
        assert_eq!(outcome.status, Some(status), "{}", outcome.stderr);
        let expected = ["cannot run over 1 jobs", "cannot start a thread"][status as usize];
        assert_has(&outcome.stderr, &[expected]);
    }
}
