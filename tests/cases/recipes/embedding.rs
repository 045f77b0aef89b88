//! The steps `embed` and `index`, under real C and Rust compilers.

use std::fs;

use llvm_components_tests::Tree;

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
