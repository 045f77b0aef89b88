//! A tree of many short compiles and a few long `opt` runs, built by Ninja, by `-C`, by a
//! recipe, and by `-C` in pieces.
//!
//! The Ninja on `PATH` is the baseline.

use std::process::Command;
use std::time::Duration;

use llvm_components_tests::{Tree, median_times, product};

fn show(title: &str, times: &[Duration]) {
    let cell = |time: &Duration| {
        format!(
            "{time:>10.2?} {:6.1}x",
            times[0].as_secs_f64() / time.as_secs_f64()
        )
    };
    println!("{title:14}{}", times.iter().map(cell).collect::<String>());
}

fn main() {
    let tree = Tree::generated();
    tree.configure("ninja");
    tree.configure("imported");
    tree.configure("split");
    let mut commands = [
        Command::new("ninja"),
        product(["build", "-j2", "-C", "imported"]),
        tree.command("build -j2"),
        product(["build", "-j2", "-C", "split", "--split-opt"]),
    ];
    commands[0].args(["-j2", "-C", "ninja"]);
    for command in &mut commands {
        command.current_dir(&tree.top);
    }

    println!(
        "{:14}{:>18}{:>18}{:>18}{:>18}",
        "",
        format!("Ninja {}", tree.shell("ninja --version")),
        "-C",
        "a recipe",
        "--split-opt"
    );
    show("clean", &median_times(&mut commands, 1));
    show("nothing to do", &median_times(&mut commands, 21));
    for (title, text) in [
        ("a comment", Tree::generated_source(0, 1) + "// why\n"),
        ("a change", Tree::generated_source(0, 2)),
    ] {
        tree.write("f0.cl", &text);
        show(title, &median_times(&mut commands, 1));
    }
    tree.write("helper.cl", &Tree::generated_helper(2));
    show("a helper", &median_times(&mut commands, 1));
    tree.shell("for file in tahiti gfx900 gfx1030; do cmp ninja/$file.bc imported/$file.bc; cmp ninja/$file.bc out/$file.bc; done");
    let median = "awk 'NR > 1 && /cl.bc/ { print $2 - $1 }' ninja/.ninja_log | sort -n | awk '{ all[NR] = $1 } END { print all[int(NR / 2)] }'";
    println!("Ninja's median compile took {} ms", tree.shell(median));
}
