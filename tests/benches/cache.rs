//! The stand-in with a cache against the Ninja on `PATH`, and workers whose tools only sleep.

use std::process::Command;
use std::time::Duration;

use llvm_components_tests::{BuildBox, Ninja, Tree, median, median_times};

const ROUNDS: usize = 5;

const SLOTS: usize = 32;
const NAPS: usize = 160;

const NAP: &str = r#"#include <stdio.h>
#include <unistd.h>
int main(int count, char **words) { sleep(SECONDS); return fclose(fopen(words[1], "w")); }
"#;

const NAPPING: &str = r#"format = 1
[library.naps]
sources = ["*.txt"]
steps = [{ step = "command", each = true, run = ["./nap", "{output}"], pure = true }]
output = "{file:stem}"
"#;

fn time(command: Command) -> Duration {
    median_times(&mut [command], 1)[0]
}

fn ninja(tree: &Tree, folder: &str) -> Duration {
    time(Ninja::System.command(&tree.top, &format!("-j2 -C {folder}")))
}

fn stand_in(tree: &Tree, folder: &str, variables: &[(&str, &str)]) -> Duration {
    let mut command = Ninja::StandIn.command(&tree.top, &format!("-j2 -C {folder}"));
    for (name, value) in variables {
        command.env(format!("LLVM_COMPONENTS_{name}"), value);
    }
    time(command)
}

fn compare(tree: &Tree, expected: &str, folder: &str) {
    tree.shell(&format!(
        "for f in tahiti gfx900 gfx1030; do cmp '{expected}'/$f.bc {folder}/$f.bc; done"
    ));
}

fn show(title: &str, baseline: Duration, ours: Duration) {
    let ratio = baseline.as_secs_f64() / ours.as_secs_f64();
    println!("{title:44}{baseline:10.2?}{ours:10.2?}{ratio:8.2}x");
}

/// Each round builds in a new folder.
fn in_new_folders(tree: &Tree, name: &str, variables: &[(&str, &str)]) -> Duration {
    let mut times = Vec::new();
    for round in 0..ROUNDS {
        let folder = format!("{name}{round}");
        tree.configure(&folder);
        times.push(stand_in(tree, &folder, variables));
    }
    median(times)
}

fn main() {
    let tree = Tree::generated();
    tree.configure("ninja");
    let clean = ninja(&tree, "ninja");
    println!("{:44}{:>10}{:>10}", "", "Ninja", "ours");

    // The two take turns, so that a change in the machine's load falls on both.
    let mut without = Vec::new();
    let mut filling = Vec::new();
    for _ in 0..3 {
        tree.shell("rm -rf plain filled kept");
        tree.configure("plain");
        tree.configure("filled");
        without.push(stand_in(&tree, "plain", &[]));
        filling.push(stand_in(&tree, "filled", &[("CACHE", "kept")]));
        compare(&tree, "ninja", "filled");
    }

    show(
        "a new folder, warm cache",
        clean,
        in_new_folders(&tree, "warm", &[("CACHE", "kept")]),
    );
    compare(&tree, "ninja", "warm0");

    let mut times = [Duration::ZERO; 2];
    for change in [2, 1] {
        tree.write("f0.cl", &Tree::generated_source(0, change));
        times = [
            ninja(&tree, "ninja"),
            stand_in(&tree, "filled", &[("CACHE", "kept")]),
        ];
        compare(&tree, "ninja", "filled");
    }
    show("an edit, undone", times[0], times[1]);

    let server = BuildBox::start(1);
    let shared = [("REMOTE", &*server.url), ("BASE_DIR", ".")];
    tree.configure("uploaded");
    stand_in(&tree, "uploaded", &shared);
    let other = Tree::generated();
    show(
        "another checkout, from the server",
        clean,
        in_new_folders(&other, "shared", &shared),
    );
    compare(&other, &tree.top.join("ninja").to_string_lossy(), "shared0");

    println!("{:44}{:>10}{:>10}", "", "without", "with");
    show(
        "a first build that fills the cache",
        median(without),
        median(filling),
    );
    // On a small machine, the short ones only measure how fast the server starts its sandboxes.
    sleeping_workers(1);
    sleeping_workers(4);
}

fn sleeping_workers(seconds: usize) {
    let tree = Tree::new(&[("llvm-components.toml", NAPPING), ("nap.c", NAP)]);
    tree.shell(&format!(
        "cd src; cc -DSECONDS={seconds} nap.c -o nap; for n in $(seq {NAPS}); do echo $n > $n.txt; done"
    ));
    let server = BuildBox::start(SLOTS);
    let remote = format!(
        "--remote {} --remote-exec=always --remote-jobs {SLOTS}",
        server.url
    );
    let took = time(tree.command(&format!("build -j1 {remote}")));
    let share = 100.0 * (seconds * NAPS / SLOTS) as f64 / took.as_secs_f64();
    println!(
        "{NAPS} commands of {seconds} s on {SLOTS} slots: {took:.2?}, {share:.0}% of the ideal speed-up"
    );
}
