//! After random edits to undeclared inputs, an incremental build equals a clean one.

use llvm_components_tests::{Tree, seeded};
use proptest::prelude::*;
use proptest::sample::select;

/// None of these commands declares the files that the edits below change.
const UNDECLARED: &str = "rule run\n  command = $line\n  description = $out
build made.h: run\n  line = /usr/bin/python3 ../src/gen.py > made.h
build a.o: run ../src/a.c || made.h\n  line = gcc -I. -I../src/first -I../src/last -c ../src/a.c -o a.o
build b.o: run ../src/b.c\n  line = CLANG @../src/flags -I../src/first -I../src/last -c ../src/b.c -o b.o
build app: run a.o b.o\n  line = gcc a.o b.o -Wl,../src/extra.ld -o app
build data: run\n  line = cat ../src/data/* > data
build report: run app data\n  line = ./app > report; sh ../src/report.sh >> report
";

/// Each takes a digit for `N`.
const EDITS: [&str; 11] = [
    "echo 'V = N' > table.py; rm -rf __pycache__",
    "echo '#define V N' > first/v.h",
    "rm -f first/v.h",
    "echo '#define V 1N' > last/v.h",
    "echo '/* N */' >> last/v.h",
    "echo -DF=N > flags",
    "echo 'marker = N;' > extra.ld",
    "echo N > data/N",
    "rm -f data/N",
    "echo 'wc -l < data; echo N' > report.sh",
    "if [ -e last/optional.h ]; then rm last/optional.h; else : > last/optional.h; fi",
];

fn check_incremental_equals_clean(edits: Vec<(&str, u8)>, flags: &str) {
    let a = "#include <stdio.h>\n#include <made.h>\n#include <v.h>\nint b(void);
int main(void) { printf(\"%d %d %d\\n\", MADE, V, b()); }\n";
    let b =
        "#include <v.h>\n#define HAS(x) __has_include(x)\n#if HAS(<optional.h>)\nint more;\n#endif
int b(void) { return V + F; }\n";
    let tree = Tree::new(&[
        ("a.c", a),
        ("b.c", b),
        ("gen.py", "import table\nprint('#define MADE', table.V)\n"),
        ("table.py", "V = 0\n"),
        ("first/.keep", ""),
        ("last/v.h", "#define V 0\n"),
        ("flags", "-DF=0"),
        ("extra.ld", "marker = 0;\n"),
        ("data/start", "start\n"),
        ("report.sh", "cat data\n"),
    ]);
    let manifest = UNDECLARED.replace("CLANG", &tree.llvm.tool("clang").display().to_string());
    tree.write("../out/build.ninja", &manifest);
    tree.build_manifest(flags);
    for (edit, digit) in edits {
        tree.shell(&format!(
            "cd src; {}",
            edit.replace('N', &digit.to_string())
        ));
        tree.build_manifest(flags);
        tree.write("../clean/build.ninja", &manifest);
        tree.shell(
            "ninja -C clean; for f in made.h a.o b.o app data report; do cmp out/$f clean/$f >&2; done; rm -r clean",
        );
    }
    assert!(tree.build_manifest(flags).is_empty());
}

proptest! {
    #![proptest_config(seeded(3, 1))]

    #[test]
    fn with_real_compilers_an_incremental_build_equals_a_clean_one(
        edits in prop::collection::vec((select(&EDITS[..]), 1..3_u8), 8),
    ) {
        check_incremental_equals_clean(edits, "");
    }

    #[test]
    fn with_the_cache_too_an_incremental_build_equals_a_clean_one(
        edits in prop::collection::vec((select(&EDITS[..]), 1..3_u8), 10),
    ) {
        check_incremental_equals_clean(edits, "--cache cache");
    }
}
