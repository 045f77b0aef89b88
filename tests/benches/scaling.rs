//! How planning and a build with nothing to do grow with the number of actions, and `symbols` with the
//! number of files and the length of a name.

use std::process::Command;

use llvm_components_tests::{Tree, median_times, peak_memory_kib, product_in};

/// The plan is that of real compiles, but the compiler only writes its outputs, so that the first
/// build is short.
const COMPILER: &str = r#"#!/bin/sh
while [ "$1" ]; do case $1 in -MF) depfile=$2 ;; -o) out=$2 ;; esac; source=$1; shift; done
echo "$source" >"$out"
[ -z "$depfile" ] || echo "out: ../src/common.h" >"$depfile"
"#;

fn main() {
    many_compiles();
    for count in [1_000, 10_000] {
        chain_of_libraries(count);
    }
    for count in [12, 120] {
        gaps(count);
    }
    // A name of more than 4,096 bytes is not demangled at all.
    for length in [466, 4_096, 4_660] {
        growing_name(length);
    }
}

fn show(title: &str, command: Command) {
    let memory = peak_memory_kib(&command) as f64 / 1024.0;
    let time = median_times(&mut [command], 3)[0];
    println!("{title:34}{time:8.1?}  {memory:5.1} MiB");
}

fn chain_of_libraries(count: usize) {
    let mut recipe = "format = 1\n[library.l0]\nsources = 'a.txt'\nsteps = 'template'\n".to_owned();
    for number in 1..count {
        recipe += &format!(
            "[library.l{number}]\nsources = '{{library.l{}}}'\nsteps = 'template'\n",
            number - 1
        );
    }
    let tree = Tree::new(&[
        ("llvm-components.toml", &(recipe + "output = 'last'")),
        ("a.txt", ""),
    ]);
    show(
        &format!("planning a chain of {count}"),
        tree.command("sources"),
    );
}

/// Each file has as many symbols as a library of libclc, and lacks the half that every second file has.
fn gaps(count: usize) {
    let tree = Tree::new(&[]);
    let mut arguments = "symbols --gaps".to_owned();
    for kind in ["a", "b"] {
        let functions = (0..6000).map(|number| {
            format!("define void @{kind}{number}() {{ ret void }}\n@c{number} = global i8 0\n")
        });
        tree.write("l.ll", &functions.collect::<String>());
        tree.shell(&format!(
            "llvm-as src/l.ll -o l.bc; for number in $(seq {}); do cp l.bc {kind}$number.bc; done",
            count / 2
        ));
        arguments.extend((1..=count / 2).map(|number| format!(" {kind}{number}.bc")));
    }
    show(
        &format!("the gaps of {count} files"),
        product_in(&tree.top, &arguments),
    );
}

/// How a mangled name refers back to one of its parts.
fn reference_to(part: u32) -> String {
    let digit = |number| char::from_digit(number, 36).unwrap().to_ascii_uppercase();
    if part < 36 {
        format!("S{}_", digit(part))
    } else {
        format!("S{}{}_", digit(part / 36), digit(part % 36))
    }
}

/// Each parameter's type has the one before it three times, so the name's text grows threefold with each.
fn growing_name(length: usize) {
    let mut name = "_Z1fPFvvE".to_owned();
    for level in 0.. {
        let before = reference_to(2 * level);
        let parameter = format!("PFv{before}{before}{before}E");
        if name.len() + parameter.len() > length {
            break;
        }
        name += &parameter;
    }
    name += &"i".repeat(length - name.len());
    let tree = Tree::new(&[("a.ll", &format!("@{name} = global i8 0\n"))]);
    tree.shell("llvm-as src/a.ll -o a.bc");
    show(
        &format!("a name of {length} bytes"),
        product_in(&tree.top, "symbols a.bc"),
    );
}

fn many_compiles() {
    for sources in [500, 5_000] {
        let tree = Tree::new(&[
            ("tools/clang", COMPILER),
            ("tools/llvm-link", COMPILER),
            ("common.h", ""),
        ]);
        (0..sources).for_each(|index| tree.write(&format!("generic/f{index}.c"), ""));
        tree.write(
            "generic/SOURCES",
            &(0..sources)
                .map(|index| format!("f{index}.c\n"))
                .collect::<String>(),
        );
        let devices: Vec<String> = (0..10).map(|index| format!("gfx{index}")).collect();
        let flags: Vec<String> = (0..15)
            .map(|index| format!("-DOPTION_{index}={{device}}"))
            .collect();
        let library = format!(
            "layers = 'generic'\nflags = {flags:?}\nsteps = ['compile', 'link']\noutput = '{{device}}.bc'"
        );
        tree.write(
            "llvm-components.toml",
            &format!(
                "format = 1\ntargets.amdgcn--.devices = {devices:?}\n[library.all]\n{library}"
            ),
        );
        let actions = tree.build("--tools src/tools").len();
        for (label, arguments) in [
            ("planning", "sources"),
            ("nothing to do", "build --tools src/tools"),
        ] {
            let memory = peak_memory_kib(&tree.command(arguments)) as f64 / 1024.0;
            let time = median_times(&mut [tree.command(arguments)], 9)[0];
            println!("{actions:6} actions  {label:14}{time:8.1?}  {memory:5.1} MiB");
        }
    }
}
