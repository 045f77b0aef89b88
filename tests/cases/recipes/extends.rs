//! What helps while a recipe is written: `extends`, selection, the schema, and clang's messages.

use std::process::Command;

use llvm_components_tests::{Tree, product, repository, run};

use crate::recipes::warnings::{edited, starter};

fn extending(text: &str) -> Tree {
    let tree = starter();
    tree.write(
        "more.toml",
        &format!("format = 1\nextends = 'llvm-components.toml'\n{text}\n"),
    );
    tree
}

/// The first words of the labels, in the order in which they would run.
fn verbs(tree: &Tree) -> String {
    let lines = tree.run("build -n --recipe src/more.toml").success();
    let mut verbs: Vec<&str> = lines
        .lines()
        .map(|line| line.split(' ').next().unwrap())
        .collect();
    verbs.dedup();
    verbs.join(" ")
}

#[test]
fn a_recipe_removes_and_places_what_it_inherits() {
    let tree = extending(
        "targets.amdgcn-amd-amdhsa.remove = true
[library.runtime]
flags = ['...', { remove = ['-O2', '--cuda-feature=+ptx75'] }, '-O1']
steps = ['...', { remove = 'optimize' }, { step = 'copy', before = 'link' },
  { step = 'optimize', after = 'link', flags = '-O1' }, { step = 'copy', after = 'link' }]",
    );
    assert_eq!(verbs(&tree), "compile copy link optimize copy prepare");
    let commands = tree.run("build -n -v --recipe src/more.toml").success();
    assert!(
        !commands.contains("amdgcn") && !commands.contains("-O2") && !commands.contains("ptx75")
    );

    let tree = extending(
        "library.runtime.remove = true\n[library.b]\nsteps = [{ step = 'write', lines = 'x' }]\noutput = 'b{arch}'",
    );
    assert_eq!(verbs(&tree), "write");
    for (text, expected) in [
        ("library.runtim.remove = true", "did you mean `runtime`?"),
        (
            "library.runtime.flags = ['...', { remove = '-O3' }]",
            "did you mean `-O2`?",
        ),
        (
            "library.runtime.flags = [{ remove = '-O2' }]",
            "start the list with \"...\"",
        ),
        (
            "library.runtime.steps = ['...', { step = 'copy', after = 'lnk' }]",
            "did you mean `link`?",
        ),
    ] {
        extending(text)
            .run("build --recipe src/more.toml")
            .refusal(&["more.toml:3", expected]);
    }
}

#[test]
fn a_built_in_target_can_be_removed_with_its_aliases() {
    let tree = Tree::new(&[(
        "llvm-components.toml",
        "format = 1\nextends = 'libclc'\ntargets.r600--.remove = true\n",
    )]);
    let table = tree.run("devices").success();
    assert!(table.contains("tahiti") && !table.contains("cedar"));
}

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
    let tree = starter();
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

#[test]
fn cuda_and_hip_compile_for_each_device_and_follow_their_headers() {
    let tree = edited(
        "echo 'sources = [\"*.cu\", \"*.hip\"]' >> $R; echo '#define N 41' > n.h
         printf '#include \"n.h\"\\nextern \"C\" __device__ int from_cuda() { return N; }\\nint host() { return 0; }' > a.cu
         echo 'extern \"C\" __device__ int from_hip() { return 2; }' > b.hip",
    );
    for value in ["41", "42"] {
        tree.write("n.h", &format!("#define N {value}\n"));
        tree.run("check --deny-warnings").success();
        for name in [
            "runtime-gfx90a-amdgcn-amd-amdhsa.bc",
            "runtime-sm_75-nvptx64-nvidia-cuda.bc",
        ] {
            let code = tree.output(name);
            assert!(
                code.contains(&format!("ret i32 {value}")) && code.contains("@from_hip"),
                "{code}"
            );
            assert!(!code.contains("@_Z4host"));
        }
    }
}

#[test]
fn a_launcher_runs_each_compile_and_editors_do_not_see_it() {
    let tree = edited("echo 'launcher = \"ccache\"' >> $R");
    run(tree
        .command("build")
        .env("CCACHE_DIR", tree.top.join("ccache")))
    .success();
    assert!(
        tree.shell("CCACHE_DIR=ccache ccache --print-stats")
            .contains("cache_miss\t4")
    );
    assert!(!tree.output("compile_commands.json").contains("ccache"));
}

#[test]
fn a_message_is_shown_once_and_in_colour_only_on_a_terminal() {
    let tree =
        edited("echo '#warning mind' >> include/runtime.h; echo 'int x = y;' >> generic/blend.c");
    let plain = tree.run("build -k").stderr;
    assert_eq!(plain.matches("undeclared identifier").count(), 1, "{plain}");
    assert!(plain.contains("failed, with the messages above") && !plain.contains('\x1b'));
    let coloured = run(tree.command("build -k").env("CLICOLOR_FORCE", "1")).stderr;
    assert!(
        coloured.contains("\x1b[0;1;31merror: \x1b[0m\x1b[1muse of undeclared"),
        "{coloured}"
    );
}

const VALIDATE: &str = "import json, sys, tomllib, jsonschema
schema = json.load(open('src/llvm-components.schema.json'))
jsonschema.Draft7Validator.check_schema(schema)
for text in sys.argv[1:]:
    print(jsonschema.Draft7Validator(schema).is_valid(tomllib.loads(text)))";

#[test]
fn the_schema_takes_what_the_reader_takes_and_refuses_the_same_shapes() {
    let tree = starter();
    assert_eq!(
        tree.shell("cat src/llvm-components.schema.json"),
        run(&mut product(["schema"])).success()
    );
    let validate = |texts: &[String]| {
        run(Command::new("/usr/bin/python3")
            .args(["-c", VALIDATE])
            .args(texts)
            .current_dir(&tree.top))
        .words()
    };
    let mut good = vec![tree.shell("cat src/llvm-components.toml")];
    for name in ["libclc", "openmp-device-rtl", "halide-runtime"] {
        good.push(run(&mut product(["recipe", name])).success());
    }
    for page in ["docs/guides/write-a-runtime.md", "docs/reference/recipe.md"] {
        let text = std::fs::read_to_string(repository().join(page)).unwrap();
        good.extend(
            text.split("```toml\n")
                .skip(1)
                .map(|rest| rest.split("```").next().unwrap().to_owned()),
        );
    }
    assert_eq!(validate(&good), vec!["True"; good.len()]);

    // Each key of each step, with a value of each type.
    let schema = run(&mut product(["schema"])).json();
    let mut samples = vec![
        "colour = 1".to_owned(),
        "steps = ['lnk']".into(),
        "steps = [{ step = 'link', emit = 'text' }]".into(),
    ];
    for form in schema["definitions"]["step"]["anyOf"].as_array().unwrap() {
        let step = &form["properties"]["step"]["const"];
        for key in form["properties"]
            .as_object()
            .into_iter()
            .flatten()
            .map(|(key, _)| key)
        {
            let is_own = ![
                "step", "before", "after", "name", "output", "inputs", "when", "unless",
            ]
            .contains(&key.as_str());
            if step.is_string() && is_own {
                for value in ["true", "1", "'{source}'", "{ x = 1 }"] {
                    samples.push(format!("steps = [{{ step = {step}, {key} = {value} }}]"));
                }
            }
        }
    }
    let samples: Vec<String> = samples
        .iter()
        .map(|line| {
            format!("format = 1\n[library.a]\noutput = 'a'\nwhen.llvm.version = '<1'\n{line}")
        })
        .collect();
    for (text, verdict) in samples.iter().zip(validate(&samples)) {
        tree.write("sample.toml", text);
        let is_read = tree.run("sources --recipe src/sample.toml").status == Some(0);
        assert_eq!(is_read, verdict == "True", "{text}");
    }
}
