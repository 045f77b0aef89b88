//! A build ends, and says what happened, whatever its commands and the system do.

use std::process::Command;

use llvm_components_tests::{Ninja, binary, run};

use crate::executor::dirty_check::{is_running, signal, start, wait_until};
use crate::ninja::manifests::{build, by_hand, command};

#[test]
fn a_background_child_is_waited_for_as_in_ninja() {
    let tree = by_hand(
        "build a: run\n  line = (sleep 0.2; echo late > a) &\nbuild b: run a\n  line = cp a b",
    );
    build(&tree, "");
    assert_eq!(tree.output("b"), "late\n");
}

#[test]
fn a_signal_ends_a_build_whose_background_child_holds_the_pipe() {
    // The second child leaves the command's process group, and so is out of reach.
    for (starter, is_reached) in [("", true), ("setsid", false)] {
        let line = format!("{starter} sh -c 'echo $$$$ > pid; mv pid child; exec sleep 600' &");
        let tree = by_hand(&format!("build a: run\n  line = {line}"));
        let mut process = start(command(&tree, ""));
        wait_until("the child runs", || tree.top.join("out/child").exists());
        signal("TERM", process.id());
        assert_eq!(process.wait().unwrap().code(), Some(130));
        let child = tree.output("child");
        if !is_reached {
            signal("KILL", &child);
        }
        wait_until("the child is gone", || !is_running(&child));
    }
}

#[test]
fn a_command_may_build_in_its_own_folder_and_that_work_is_kept() {
    let product = binary().display();
    let tree = by_hand(&format!(
        "build inner: run\n  line = echo >> runs; touch inner
build middle: run\n  line = '{product}' build -C . inner && touch middle
build one: run\n  line = '{product}' build -C . middle && touch one
build two: run\n  line = '{product}' build -C . middle && touch two"
    ));
    assert_eq!(build(&tree, "-j2 one two"), ["one", "two"]);
    assert!(build(&tree, "").is_empty());
    assert_eq!(tree.output("runs"), "\n");
}

#[test]
fn output_that_is_cut_says_so_and_keeps_both_ends() {
    let tree = by_hand("build a: run\n  line = ./noisy");
    let script = "#!/bin/sh\necho FIRST; yes | head -c 20000000; echo LAST; exit 1\n";
    tree.write("../out/noisy", script);
    let printed = run(&mut command(&tree, "")).stderr;
    for part in ["FIRST", "bytes are left out here", "LAST"] {
        assert!(printed.contains(part), "{part}");
    }
    assert!(printed.len() < 17 << 20);
}

#[test]
fn threads_that_cannot_start_are_no_panic() {
    let edge = |number: usize| format!("build o{number}: run\n  line = touch o{number}\n");
    let tree = by_hand(&(0..600).map(edge).collect::<String>());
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
        assert!(outcome.stderr.contains(expected), "{}", outcome.stderr);
    }
}

#[test]
fn the_stand_in_passes_an_interrupt_on_and_lets_a_command_clean_up() {
    let line =
        "trap 'sleep 2.5; touch cleaned; exit 1' INT; touch begun; while :; do sleep 0.1; done";
    let tree = by_hand(&format!("build a: run\n  line = {line}"));
    let mut process = start(Ninja::StandIn.command(&tree.top, "-C out"));
    wait_until("the command runs", || tree.top.join("out/begun").exists());
    signal("INT", process.id());
    assert_eq!(process.wait().unwrap().code(), Some(130));
    assert!(tree.top.join("out/cleaned").exists());
}

#[test]
fn the_stand_in_gives_a_shells_status_for_a_script_that_may_not_run() {
    let tree = by_hand("build a: run\n  line = ./script");
    tree.shell("echo : > out/script");
    assert_eq!(
        Ninja::StandIn.run(&tree.top, "-C out --verb").status,
        Some(126)
    );
}
