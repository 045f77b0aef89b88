//! The recipe format: its manual's examples, its mistakes, and the starter.

use std::fs;

use llvm_components_tests::{Tree, product, repository, run};

use crate::recipes::warnings::starter;

fn examples(page: &str) -> Vec<String> {
    let text = fs::read_to_string(repository().join(page)).unwrap();
    text.split("```toml\n")
        .skip(1)
        .filter_map(|rest| Some(rest.split_once("```")?.0.to_owned()))
        .collect()
}

#[test]
fn the_readmes_runtime_is_the_starter_and_links_into_a_kernel() {
    let tree = starter();
    assert!(
        examples("README.md")
            .contains(&fs::read_to_string(tree.top.join("src/llvm-components.toml")).unwrap())
    );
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
            "nvptx64-nvidia-cuda -march=sm_75 --cuda-feature=+ptx75",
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
    assert!(
        tree.run("sources")
            .success()
            .contains("  amdgcn/thread.c  amdgcn   shadows generic/thread.c")
    );
}

#[test]
fn builds_in_different_folders_with_different_jobs_are_identical() {
    let (one, other) = (starter(), starter());
    one.build("-j1");
    other.build("-j7 --out deeper/out");
    assert_eq!(
        one.shell("cd out; sha256sum *.bc"),
        other.shell("cd deeper/out; sha256sum *.bc")
    );
}

#[test]
fn every_example_of_the_manual_builds() {
    let tree = starter();
    let examples = ["docs/guides/write-a-runtime.md", "docs/reference/recipe.md"]
        .map(examples)
        .concat();
    tree.write("table.sh", "#!/bin/sh\necho \"const int squares = $1;\"\n");
    assert!(examples.len() >= 10);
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

#[test]
fn a_recipe_as_people_save_it_gives_the_same_plan() {
    let tree = starter();
    tree.build("");
    let text = fs::read_to_string(tree.top.join("src/llvm-components.toml")).unwrap();
    tree.write(
        "llvm-components.toml",
        &format!("\u{feff}\r\n{}", text.trim_end().replace('\n', "  \r\n")),
    );
    assert!(tree.build("").is_empty());
}

#[test]
fn a_mistake_points_at_its_line_before_anything_runs() {
    let tree = Tree::new(&[("a.c", ""), ("lib/SOURCES", "\ngone.c")]);
    let wide = format!("{:?}", (0..400).collect::<Vec<_>>());
    let doubling: String = (0..40)
        .map(|level| format!("v{level} = ['{{v{0}}}', '{{v{0}}}']\n", level + 1))
        .collect();
    for (rest, expected) in [
        (
            "sorces = 'a.c'",
            ":4: `sorces` is not a key of a library; did you mean `sources`?",
        ),
        (
            "sources = 'a.c'\nflags = [{ when.host.os = 'plan9', then = '{tripel}' }]",
            ":5: `tripel` is not a placeholder; did you mean `triple`?",
        ),
        (
            "sources = 'a.c'\nflags = ['-O2',\n  3]",
            ":6: expected text in quotes",
        ),
        ("per-device = 'no'", ":4: expected true, false"),
        (
            "sources = 'a.c'\nsteps = ['compile',\n'lnk']",
            ":6: `lnk` is not a step; did you mean `link`?",
        ),
        (
            "sources = 'a.c'\nsteps = [{ step = 'link', internalise = true }]",
            ":5: `internalise` is not a key of the step `link`",
        ),
        (
            "sources = 'a.c'\nflags = '{triple}'\nsteps = 'compile'",
            ":5: `triple` has no value here; it needs [targets]",
        ),
        ("sources = 'a{b.c'", ":4: `a{b.c` has an unpaired brace"),
        (
            "sources = 'a.c'\n[library.b]\nsources = 'a.c'\noutput = 'a.bc'",
            ":5: two actions make a.bc; the other is from src/llvm-components.toml:2",
        ),
        (
            "sources = '{library.b}'\n[library.b]\nsources = '{library.a}'",
            ":6: these libraries form a cycle: a -> b -> a",
        ),
        (
            &format!("matrix.x = {wide}\nmatrix.y = {wide}"),
            ":5: the matrix is past the limit of 100000",
        ),
        (
            "sources = '{x}'\n[variables]\nx = '{y}'\ny = '{x}'",
            "is defined by way of itself",
        ),
        (
            &format!("sources = '{{v0}}'\n[variables]\n{doubling}v40 = 'x'"),
            "past the limit of 1000000 words",
        ),
        ("sources = '*.cl'", ":4: no file in"),
        ("layers = 'lib'", "lib/SOURCES:2: "),
        ("layers = '{host.os}'", ":2: the library `a` would be empty"),
        ("layers = ['lib', 'generik']", "generik is not a folder"),
        (
            "matrix.x = [1, 2]\nsources = 'a.c'",
            "would make a.bc more than once",
        ),
        (
            "sources = 'a.c'\n[library.b]\nsources = 'a.c'\noutput = '../b'",
            ":7: `../b` is not a free name",
        ),
        (
            "sources = 'a.c'\n[targets]\nt.devices = ['x', 'y']\n[aliases]\nx = 'z'\ny = 'z'",
            ":9: both `x` and `y` claim `z`",
        ),
        (
            "steps = [{ step = 'command', run = 'absent-one' },\n{ step = 'command', run = 'absent-two' }]",
            ":5: absent-two: install it",
        ),
        ("sources = [", ":4: this is not TOML"),
        (
            &format!("sources = {}", "[".repeat(10_000)),
            "this is not TOML",
        ),
    ] {
        tree.write(
            "llvm-components.toml",
            &format!("format = 1\n[library.a]\noutput = 'a.bc'\n{rest}"),
        );
        tree.run("build").refusal(&[expected]);
    }
    for (text, expected) in [
        ("format = 2", ":1: format 2 is not known"),
        ("", "start it with `format = 1`"),
        (
            "format = 1\nextends = 'llvm-components.toml'",
            "in a circle",
        ),
    ] {
        tree.write("llvm-components.toml", text);
        tree.run("build").refusal(&[expected]);
    }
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
    llvm_components_tests::run(tree.command("build").env("PATH", "")).success();
    tree.llvm = original;
    assert!(tree.output("a.bc").contains("@answer"));
}
