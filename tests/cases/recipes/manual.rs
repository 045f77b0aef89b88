//! The recipes in the README and the manual build.

use llvm_components_tests::{Tree, assert_has, product, read, repository, run};

fn examples(page: &str) -> Vec<String> {
    let text = read(repository().join(page));
    text.split("```toml\n")
        .skip(1)
        .filter_map(|rest| Some(rest.split_once("```")?.0.to_owned()))
        .collect()
}

pub fn manual_examples() -> Vec<String> {
    let pages = ["docs/guides/write-a-runtime.md", "docs/reference/recipe.md"];
    let all = pages.map(examples).concat();
    assert!(all.len() >= 10);
    all
}

#[test]
fn the_readmes_runtime_is_the_starter_and_links_into_a_kernel() {
    let tree = Tree::starter();
    assert!(examples("README.md").contains(&read(tree.top.join("src/llvm-components.toml"))));
    run(product(["init", "src"]).current_dir(&tree.top)).refusal(&["nothing is overwritten"]);
    tree.build("");
    tree.write(
        "kernel.cl",
        "#include \"include/runtime.h\"\nkernel void k(global float *x) { x[rt_thread_id()] = rt_blend(1, 3, x[0]); }",
    );
    for (target, suffix, expected) in [
        (
            "amdgcn-amd-amdhsa -mcpu=gfx90a",
            "gfx90a-amdgcn-amd-amdhsa",
            "v_fma",
        ),
        (
            "nvptx64-nvidia-cuda -march=sm_75 --cuda-feature=+ptx63",
            "sm_75-nvptx64-nvidia-cuda",
            "%tid.x",
        ),
    ] {
        let listing = tree.shell(&format!("clang -target {target} -nogpulib -O2 -S -o - src/kernel.cl -Xclang -mlink-builtin-bitcode -Xclang out/runtime-{suffix}.bc"));
        assert!(
            listing.contains(expected) && !listing.contains("rt_blend"),
            "{listing}"
        );
    }
    assert_has(
        tree.run("sources").success(),
        &["  amdgcn/thread.c  amdgcn   shadows generic/thread.c"],
    );
}

#[test]
fn every_example_of_the_manual_builds() {
    let tree = Tree::starter();
    let examples = manual_examples();
    tree.write("table.sh", "#!/bin/sh\necho \"const int squares = $1;\"\n");
    tree.write(
        "tables.sh",
        "#!/bin/sh\necho 'extern int size;' >\"$1/table.h\"; echo 'int size;' >\"$1/table.c\"\n",
    );
    for (example, number) in examples.iter().zip(0..) {
        tree.write("example.toml", example);
        assert!(
            !tree
                .build(&format!("--recipe src/example.toml --out out/{number}"))
                .is_empty(),
            "{example}"
        );
        tree.run("devices --recipe src/example.toml").success();
    }
}
