//! Building or listing only a part of a recipe.

use llvm_components_tests::Tree;

#[test]
fn a_build_can_take_one_library_output_or_value() {
    let tree = Tree::new(&[(
        "llvm-components.toml",
        "format = 1
[library.inner]\nmatrix.bits = [32, 64]\nsteps = [{ step = 'write', lines = '{bits}' }]
[library.a]\nmatrix = { bits = [32, 64], mode = ['x', 'y'] }\nsources = ['{library.inner}']\noutput = '{mode}{bits}'
[library.b]\nsteps = [{ step = 'write', lines = 'b' }]\noutput = 'b'",
    )]);
    for (arguments, expected) in [
        ("--library b", "b"),
        ("--library inner", "inner.1.txt inner.1.txt"),
        ("--out out --output out/y32 --output b", "y32 b inner.1.txt"),
        ("--axis bits=64", "x64 y64 inner.1.txt"),
        (
            "--library a --axis bits=32,64 --axis mode=x",
            "x32 x64 inner.1.txt inner.1.txt",
        ),
    ] {
        let labels = tree.build(&format!("-n {arguments}"));
        let names: Vec<&str> = labels
            .iter()
            .map(|label| label.rsplit([' ', '/']).next().unwrap())
            .collect();
        assert_eq!(names.join(" "), expected, "{arguments}");
    }
    tree.run("build --library iner")
        .refusal(&["did you mean `inner`?"]);
    tree.run("build --output x33")
        .refusal(&["did you mean `x32`?"]);
    tree.run("build --axis bits=16").refusal(&["32, 64"]);
    tree.run("build --library b --axis bits=32")
        .refusal(&["not an axis"]);
}

#[test]
fn sources_looks_for_one_file() {
    let tree = Tree::starter();
    for name in ["thread.c", "generic/thread.c", "src/generic/thread.c"] {
        let listing = tree.run(&format!("sources {name}")).success();
        assert!(
            listing.matches("shadows").count() == 2 && !listing.contains("blend"),
            "{listing}"
        );
    }
    tree.run("sources read.c")
        .refusal(&["no library has read.c"]);
}
