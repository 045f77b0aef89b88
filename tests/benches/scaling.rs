//! How planning and a build with nothing to do grow with the number of actions.

use llvm_components_tests::{Tree, median_times, peak_memory_kib};

/// The plan is that of real compiles, but the compiler only writes its outputs, so that the first
/// build is short.
const COMPILER: &str = r#"#!/bin/sh
while [ "$1" ]; do case $1 in -MF) depfile=$2 ;; -o) out=$2 ;; esac; source=$1; shift; done
echo "$source" >"$out"
[ -z "$depfile" ] || echo "out: ../src/common.h" >"$depfile"
"#;

fn main() {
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
