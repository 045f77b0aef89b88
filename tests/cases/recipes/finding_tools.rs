//! Which clang and which of LLVM's tools a recipe runs.

use llvm_components_tests::{Tree, assert_has, product, product_in, run};

#[test]
#[cfg_attr(not(all(llvm = "19", llvm = "22")), ignore = "needs LLVM 19 and 22")]
fn tools_of_another_release_are_named_and_a_matching_clang_is_found() {
    let tree = Tree::starter();
    let arguments = "build -n --llvm 19 --tools /usr/lib/llvm-22/bin";
    let printed = run(&mut product_in(&tree.top.join("src"), arguments)).stderr;
    assert_has(&printed, &["clang is of release 22.", "not 19."]);

    tree.shell(
        "R=/usr/lib/llvm-19; mkdir -p llvm/lib/cmake llvm/bin wrong right; cp -rL $R/lib/cmake/llvm llvm/lib/cmake
         ln -s $R/include llvm; ln -s $R/lib/libLLVM* llvm/lib; ln -s $R/bin/llvm-* $R/bin/opt llvm/bin
         ln -s $R/bin/clang right; ln -s /usr/lib/llvm-22/bin/clang wrong",
    );
    let with_path = |path: &str| {
        let path = path.replace('.', &tree.top.to_string_lossy());
        let mut command = product(["build", "--quiet", "--source", "src", "--llvm", "./llvm"]);
        run(command.current_dir(&tree.top).env("PATH", path))
    };
    with_path("./wrong").refusal(&["wrong/clang is of release 22."]);
    let built = with_path("./wrong:./right");
    assert_eq!((built.status, &*built.stderr), (Some(0), ""));
}

#[test]
fn tools_may_have_the_release_in_their_names() {
    let mut tree = Tree::new(&[
        (
            "llvm-components.toml",
            "format = 1\n[library.a]\nsources = ['a.c']\nsteps = ['compile', 'link']\noutput = 'a.bc'\n",
        ),
        ("a.c", "int answer(void) { return 42; }"),
    ]);
    let original = tree.llvm.clone();
    tree.llvm = original.copy_to(&tree.top.join("llvm"));
    std::fs::create_dir(tree.llvm.tool("")).unwrap();
    for tool in ["clang", "llvm-link"] {
        let link = tree.llvm.tool(&format!("{tool}-{}", original.major));
        std::os::unix::fs::symlink(original.tool(tool), link).unwrap();
    }
    run(tree.command("build").env("PATH", "")).success();
    tree.llvm = original;
    assert_has(tree.output("a.bc"), &["@answer"]);
}
