//! Reading a recipe: line endings, limits and the schema.

use std::process::Command;

use llvm_components_tests::{Real, Tree, assert_has, binary, product, read, run};

use super::manual::manual_examples;

#[test]
fn a_recipe_as_people_save_it_gives_the_same_plan() {
    let tree = Tree::starter();
    tree.build("");
    let text = read(tree.top.join("src/llvm-components.toml"));
    tree.write(
        "llvm-components.toml",
        &format!("\u{feff}\r\n{}", text.trim_end().replace('\n', "  \r\n")),
    );
    assert!(tree.build("").is_empty());
}

#[test]
fn a_recipe_that_is_too_large_or_too_deep_is_refused() {
    let wide = format!("{:?}", (0..400).collect::<Vec<_>>());
    let doubling: String = (0..40)
        .map(|level| format!("v{level} = ['{{v{0}}}', '{{v{0}}}']\n", level + 1))
        .collect();
    for (rest, expected) in [
        (
            format!("matrix.x = {wide}\nmatrix.y = {wide}"),
            ":5: the matrix is past the limit of 100000",
        ),
        (
            format!("sources = '{{v0}}'\n[variables]\n{doubling}v40 = 'x'"),
            "past the limit of 1000000 words",
        ),
        (
            format!("sources = {}", "[".repeat(10_000)),
            "this is not TOML",
        ),
    ] {
        let tree = Tree::with_recipe(&format!("[library.a]\noutput = 'a.bc'\n{rest}"));
        tree.run("build").refusal(&[expected]);
    }
}

const VALIDATE: &str = "import json, sys, tomllib, jsonschema
schema = json.load(open('src/llvm-components.schema.json'))
jsonschema.Draft7Validator.check_schema(schema)
for text in sys.argv[1:]:
    print(jsonschema.Draft7Validator(schema).is_valid(tomllib.loads(text)))";

#[test]
fn the_schema_takes_what_the_reader_takes_and_refuses_the_same_shapes() {
    let tree = Tree::starter();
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
    good.extend(manual_examples());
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
    assert!(samples.len() > 20, "the schema lists the keys of steps");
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

#[test]
fn a_plan_past_its_limit_is_refused_before_it_takes_memory() {
    let values: Vec<String> = (0..6000).map(|number| number.to_string()).collect();
    let steps = "'copy', ".repeat(9);
    let tree = Tree::with_recipe(&format!(
        "[library.a]\nsources = ['*.c']\nmatrix.i = [{}]\nsteps = [{steps}'link']\noutput = '{{i}}'",
        values.join(",")
    ));
    tree.shell("cd src; for n in $(seq 20); do : > $n.c; done");
    let program = binary().display();
    let llvm = Real::newest().prefix;
    let script = format!(
        "ulimit -d 100000; '{program}' build --source src --llvm {} 2>&1 || :",
        llvm.display()
    );
    assert_has(tree.shell(&script), &["past the limit of 1000000 actions"]);
}
