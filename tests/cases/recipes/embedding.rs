//! Embedded files under real compilers, and a recipe under Cargo.

use std::fs;

use llvm_components_tests::{Real, Tree, cargo, repository, run};

fn tree(form: &str, extension: &str) -> Tree {
    let recipe = format!(
        "format = 1\ntargets.amdgcn--.devices = ['tahiti', 'gfx90a']\naliases.tahiti = 'gfx1030'\n\
         [library.part]\nsources = '{{device}}.bin'\nsteps = {{ step = 'embed', form = '{form}' }}\noutput = 'parts/{{device}}.{extension}'\n\
         [library.find]\nper-device = false\nsources = '{{library.part}}'\nsteps = 'index'\noutput = 'index.{extension}'"
    );
    let tree = Tree::new(&[("llvm-components.toml", &recipe), ("gfx90a.bin", "")]);
    fs::write(
        tree.top.join("src/tahiti.bin"),
        (0..=255)
            .chain(*b"??/\\\"\x011")
            .collect::<Vec<u8>>()
            .repeat(5),
    )
    .unwrap();
    tree
}

/// Checks that the program gives the payload, and that the generated file changes with it.
fn check(tree: &Tree, compile: &str, part: &str) {
    tree.build("");
    tree.shell(&format!("{compile}; ./dump | cmp - src/tahiti.bin"));
    let before = tree.output(part);
    tree.shell("printf x | dd of=src/tahiti.bin conv=notrunc 2>&1");
    tree.build("");
    assert_ne!(tree.output(part), before);
}

#[test]
fn each_c_form_is_aligned_and_found_by_an_alias_from_c_and_cxx() {
    let main = r#"#include "../out/index.c"
        #include <stdio.h>
        int main(void) {
          size_t length = 1;
          if (find("amdgcn--", &length) || !find("gfx90a-amdgcn--", &length) || length) return 1;
          const unsigned char *bytes = find("gfx1030", &length);
          return (size_t)bytes % 16 || bytes[length] || fwrite(bytes, 1, length, stdout) != length;
        }"#;
    for (form, compiler) in ["string", "array", "incbin"]
        .into_iter()
        .flat_map(|form| [(form, "gcc -std=c99"), (form, "clang++ -x c++")])
    {
        let tree = tree(form, "c");
        tree.write("main.c", main);
        check(
            &tree,
            &format!(
                "{compiler} -Wall -Werror -pedantic src/main.c out/parts/*.c -o dump; ./dump >/dev/null"
            ),
            "parts/tahiti.c",
        );
    }
}

#[test]
fn each_rust_form_is_aligned_and_found_by_an_alias() {
    let main = r#"include!("../out/index.rs");
        fn main() {
            let bytes = find("gfx1030").unwrap();
            assert!(bytes.as_ptr() as usize % 16 == 0 && find("gfx90a") == Some(&[]) && find("other").is_none());
            std::io::Write::write_all(&mut std::io::stdout(), bytes).unwrap();
        }"#;
    for tree in [tree("rust", "rs"), tree("rust-incbin", "rs")] {
        tree.write("main.rs", main);
        check(
            &tree,
            "rustc -D warnings src/main.rs -o dump",
            "parts/tahiti.rs",
        );
    }
}

#[test]
fn the_example_compiler_follows_its_runtime_and_otherwise_rebuilds_nothing() {
    let tree = Tree::new(&[]);
    let (top, folder) = (repository().display(), tree.top.join("compiler"));
    tree.shell(&format!(
        "cp -r '{top}/examples/compiler' .; sed -i 's|\"../../crates|\"{top}/crates|' compiler/Cargo.toml"
    ));
    let build = || {
        run(cargo(&folder, "run --offline").env("LLVM_COMPONENTS_PREFIX", Real::newest().prefix))
    };
    let listing = build().success();
    assert!(
        listing.starts_with("// On the host, kernel(7) gives 42.")
            && listing.contains(".entry kernel")
            && listing.contains("%tid.x"),
        "{listing}"
    );
    let again = build();
    assert_eq!(again.success(), listing);
    assert!(!again.stderr.contains("Compiling compiler-example"));
    tree.shell("echo '#define SCALE 7' > compiler/runtime/generic/scale.h");
    assert!(build().success().contains("gives 49."));
    tree.shell("cd compiler/runtime; mkdir host; echo 'int rt_scale(int x) { return -x; }' > host/scale.c; echo scale.c > host/SOURCES");
    assert!(build().success().contains("gives -7."));

    // With a cache, a command does not run for an edit that is undone.
    tree.write(
        "../compiler/runtime/note.sh",
        "#!/bin/sh\ncat \"$1\"; date +stamp=%N >&2\n",
    );
    tree.write("../note.toml", NOTE_LIBRARY);
    tree.shell("cat note.toml >> compiler/runtime/llvm-components.toml");
    let mut stamps = Vec::new();
    for note in ["one", "two", "one"] {
        tree.write("../compiler/runtime/note.txt", note);
        let built = run(cargo(&folder, "build --offline")
            .env("LLVM_COMPONENTS_PREFIX", Real::newest().prefix)
            .env("LLVM_COMPONENTS_CACHE", tree.top.join("cache")));
        built.success();
        let (_, stamp) = built.stderr.split_once("stamp=").unwrap();
        stamps.push(stamp[..9].to_owned());
    }
    assert!(
        stamps[0] == stamps[2] && stamps[0] != stamps[1],
        "{stamps:?}"
    );
}

const NOTE_LIBRARY: &str = r#"
[library.note]
per-device = false
sources = ["note.txt"]
steps = [{ step = "command", run = ["./note.sh", "{input}"], stdout = true, pure = true }]
output = "note.out"
"#;
