//! Children that outlive their command, and output that is too long to keep.

use llvm_components_tests::{Tree, is_running, signal, start, wait_until};

#[test]
fn a_background_child_is_waited_for_as_in_ninja() {
    let tree = Tree::with_edges(
        "build a: run\n  line = (sleep 0.2; echo late > a) &\nbuild b: run a\n  line = cp a b",
    );
    tree.build_manifest("");
    assert_eq!(tree.output("b"), "late\n");
}

#[test]
fn a_signal_ends_a_build_whose_background_child_holds_the_pipe() {
    // The second child leaves the command's process group, and so is out of reach.
    for (starter, is_reached) in [("", true), ("setsid", false)] {
        let line = format!("{starter} sh -c 'echo $$$$ > pid; mv pid child; exec sleep 600' &");
        let tree = Tree::with_edges(&format!("build a: run\n  line = {line}"));
        let mut process = start(tree.manifest_command(""));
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
fn output_that_is_cut_says_so_and_keeps_both_ends() {
    let tree = Tree::with_edges("build a: run\n  line = ./noisy");
    let script = "#!/bin/sh\necho FIRST; yes | head -c 20000000; echo LAST; exit 1\n";
    tree.write("../out/noisy", script);
    let printed = tree.run_manifest("").stderr;
    for part in ["FIRST", "bytes are left out here", "LAST"] {
        assert!(printed.contains(part), "{part}");
    }
    assert!(printed.len() < 17 << 20);
}
