//! What a failed or interrupted command leaves behind.

use std::process::Command;

use llvm_components_tests::{Tree, assert_has, binary, is_running, run, signal, start, wait_until};

use super::dirty_check::{scripted, two_sources, written};

#[test]
fn an_interrupt_or_a_kill_in_the_middle_of_an_output_keeps_the_finished_work() {
    for name in ["INT", "KILL"] {
        let slow = r#"echo half > "$2"; [ -e child ] || { sleep 60 & echo $! > child; wait; exit; }; echo whole > "$2""#;
        let tree = scripted(&[("quick", r#": > "$2""#), ("slow", slow)]);
        tree.shell(
            "sed -i \"/library.slow/,\\$ s/'input'/'{library.quick}'/\" src/llvm-components.toml",
        );
        let mut build = start(tree.command("build -j1"));
        let child = written(&tree.top.join("out/child"));
        signal(name, build.id());
        let status = build.wait().unwrap();
        if name == "INT" {
            assert_eq!(
                (status.code(), tree.top.join("out/slow").exists()),
                (Some(130), false)
            );
        } else {
            signal("KILL", &child);
        }
        wait_until("the child is gone", || !is_running(&child));
        assert_eq!(
            (tree.build(""), tree.output("slow")),
            (vec!["generate slow".into()], "whole\n".into())
        );
    }
}

#[test]
fn a_full_disk_leaves_no_partial_output_and_a_usable_state() {
    let tree = two_sources("'-Ilate'");
    tree.build("");
    tree.shell("echo 'int c(void) { return 7; }' >> src/lib/b.c");
    // Past a limit on the size of files, a write fails as on a full disk.
    let (build, mut limited) = (tree.command("build"), Command::new("sh"));
    limited
        .args(["-c", r#"trap "" XFSZ; ulimit -f 1; exec "$0" "$@""#])
        .arg(binary())
        .args(build.get_args());
    assert_eq!(run(limited.current_dir(&tree.top)).status, Some(1));
    assert!(!tree.top.join("out/obj/r/lib/b.c.bc").exists());
    assert_eq!(tree.build("").len(), 3);
    assert_has(tree.output("r.bc"), &["ret i32 7"]);
}

#[test]
fn a_failure_shows_a_command_to_paste_and_stops_the_others_unless_told_to_keep_going() {
    let bad = r#"until [ -s child ]; do sleep 0.02; done; echo half > "$2"; echo one; echo two >&2; exit 3"#;
    let tree = scripted(&[
        ("bad", bad),
        (
            "slow",
            r#"[ -e child ] || { sleep 60 & echo $! > child; wait; exit; }; : > "$2""#,
        ),
    ]);
    let outcome = tree.run("build -j2");
    let lines: Vec<&str> = outcome
        .stderr
        .lines()
        .skip_while(|line| !line.starts_with("error: generate bad failed"))
        .collect();
    assert_eq!(
        (outcome.status, &lines[2..4]),
        (Some(1), &["one", "two"][..])
    );
    assert_eq!(tree.shell("ls out"), "child\ncompile_commands.json");
    wait_until("the child is gone", || !is_running(&tree.output("child")));
    assert_eq!(
        run(Command::new("sh").args(["-c", lines[1]])).status,
        Some(3)
    );

    assert_eq!(tree.run("build -j1 -k --trace trace.json").status, Some(1));
    assert!(tree.top.join("out/slow").exists());
    let trace: serde_json::Value = serde_json::from_str(&tree.shell("cat trace.json")).unwrap();
    assert_eq!(trace["traceEvents"].as_array().unwrap().len(), 2);
}

#[test]
fn a_failed_command_keeps_an_output_that_it_did_not_write() {
    let tree = Tree::with_edges("build table: run\n  line = chmod +x table && false");
    tree.shell("echo mine > out/table");
    assert_eq!(tree.run_manifest("").status, Some(1));
    assert_eq!(tree.output("table"), "mine\n");
}

#[test]
fn a_failed_command_keeps_a_file_that_it_only_added_to() {
    let tree = Tree::with_edges("build notes: run\n  line = echo more >> notes; false");
    tree.write("../out/notes", "mine\n");
    assert_eq!(tree.run_manifest("").status, Some(1));
    assert_eq!(tree.output("notes"), "mine\nmore\n");
    assert_eq!(tree.run_manifest("").status, Some(1));
}

#[test]
fn a_program_whose_check_failed_stays_and_is_built_again() {
    let tree = Tree::with_edges("build app: run\n  line = echo linked > app && test ! -e broken");
    tree.shell(": > out/broken");
    assert_eq!(tree.run_manifest("").status, Some(1));
    assert_eq!(tree.output("app"), "linked\n");
    tree.shell("rm out/broken");
    assert_eq!(tree.build_manifest(""), ["app"]);
}
