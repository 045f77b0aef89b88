//! The executor under real compilers: each known hole of other build tools, and how a build ends.

use std::fs;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use llvm_components_tests::{Tree, binary, run};

const RECIPE: &str = "llvm-components.toml";

fn tree(flags: &str) -> Tree {
    let recipe = format!(
        "format = 1\n[library.r]\nlayers = 'lib'\nflags = ['-O1', {flags}]\nsteps = ['compile', 'link', 'optimize']\noutput = 'r.bc'"
    );
    Tree::new(&[
        (RECIPE, &recipe),
        ("lib/SOURCES", "a.c\nb.c\n"),
        (
            "lib/a.c",
            "\u{feff}/* why */ #include \"sub/value.h\"\nint a(void) { return VALUE; }\n",
        ),
        ("lib/b.c", "int b(void) { return 10; }\n"),
        ("late/sub/value.h", "#define VALUE 1\n"),
    ])
}

/// A library for each script, which gets `{input}` and `{output}`.
fn scripted(scripts: &[(&str, &str)]) -> Tree {
    let library = |(name, _): &(&str, &str)| {
        format!(
            "[library.{name}]\nsources = 'input'\noutput = '{name}'\nsteps = {{ step = 'command', run = ['./{name}.sh', '{{input}}', '{{output}}'] }}\n"
        )
    };
    let tree = Tree::new(&[
        (
            RECIPE,
            &format!(
                "format = 1\n{}",
                scripts.iter().map(library).collect::<String>()
            ),
        ),
        ("input", "old\n"),
    ]);
    scripts.iter().for_each(|(name, script)| {
        tree.write(&format!("{name}.sh"), &format!("#!/bin/sh\n{script}\n"))
    });
    tree
}

pub fn start(mut command: Command) -> Child {
    llvm_components_tests::forget_settings(&mut command)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

pub fn wait_until(what: &str, holds: impl Fn() -> bool) {
    assert!(
        (0..3000).any(|_| holds()
            || (
                std::thread::sleep(std::time::Duration::from_millis(10)),
                false
            )
                .1),
        "never: {what}"
    );
}

pub fn is_running(id: &str) -> bool {
    fs::read_to_string(format!("/proc/{}/stat", id.trim())).is_ok_and(|stat| !stat.contains(") Z "))
}

pub fn signal(name: &str, id: impl ToString) {
    run(Command::new("sh").args(["-c", &format!("kill -{name} {}", id.to_string().trim())]))
        .success();
}

fn written(path: &Path) -> String {
    wait_until("a file is written", || {
        fs::read_to_string(path).is_ok_and(|text| text.ends_with('\n'))
    });
    fs::read_to_string(path).unwrap()
}

#[test]
fn a_comment_reruns_its_compile_and_nothing_after_it() {
    let tree = tree("'-Ilate'");
    assert_eq!(tree.build("").len(), 4);
    tree.shell("touch src/lib/*");
    assert!(tree.build("").is_empty());
    tree.shell("echo // why >> src/lib/b.c");
    let dry = tree.run("build -n --explain").success();
    assert!(
        dry.contains("lib/b.c changed\n") && dry.ends_with("may change"),
        "{dry}"
    );
    assert_eq!(tree.build(""), ["compile obj/r/lib/b.c.bc"]);
    let database: serde_json::Value =
        serde_json::from_str(&tree.output("compile_commands.json")).unwrap();
    assert_eq!(
        Path::new(database[1]["file"].as_str().unwrap()),
        tree.top.join("src/lib/b.c")
    );
}

#[test]
fn an_older_file_or_an_edit_that_keeps_size_and_mtime_is_noticed() {
    let tree = tree("'-Ilate'");
    tree.build("");
    tree.shell("cd src/late/sub; cp -p value.h old; echo '#define VALUE 2' > value.h; touch -r old value.h");
    tree.build("");
    assert!(tree.output("r.bc").contains("ret i32 2"));
    tree.shell("cd src/late/sub; touch -d 2001-01-01 old; mv old value.h");
    tree.build("");
    assert!(tree.output("r.bc").contains("ret i32 1\n"));
}

#[test]
fn an_input_that_is_edited_while_its_command_runs_is_built_again() {
    let tree = scripted(&[(
        "copy",
        r#"cat "$1" > "$2"; [ -e edited ] || { : > edited; echo new > "$1"; }"#,
    )]);
    tree.build("");
    assert_eq!(tree.build(""), ["generate copy"]);
    assert_eq!(
        (tree.output("copy"), tree.build("").len()),
        ("new\n".into(), 0)
    );
}

#[test]
fn a_new_header_that_shadows_another_is_used() {
    let tree = tree("'-Iearly', '-Ilate'");
    tree.build("");
    tree.write("lib/unrelated.h", "");
    assert!(tree.build("").is_empty());
    for (folder, value) in [("early", 2), ("lib", 3)] {
        tree.write(&format!("{folder}/sub/other.h"), "");
        tree.build("");
        tree.write(
            &format!("{folder}/sub/value.h"),
            &format!("#define VALUE {value}\n"),
        );
        tree.build("");
        assert!(
            tree.output("r.bc").contains(&format!("ret i32 {value}")),
            "{folder}"
        );
    }
}

#[test]
fn a_generated_header_whose_step_is_gone_is_not_read() {
    let tree = tree("'-I{out}', '-Ilate'");
    let plain = fs::read_to_string(tree.top.join("src").join(RECIPE)).unwrap();
    let generator = "\n[library.h]\nsteps = { step = 'write', lines = '#define VALUE 2' }\noutput = 'sub/value.h'";
    tree.write(
        RECIPE,
        &(plain.replace("'compile'", "{ step = 'compile', inputs = '{library.h}' }") + generator),
    );
    tree.build("");
    assert!(tree.output("r.bc").contains("ret i32 2"));
    tree.write(RECIPE, &plain);
    tree.build("");
    assert!(tree.output("r.bc").contains("ret i32 1\n"));
}

#[test]
fn a_change_in_a_tools_shared_library_reruns_it() {
    let recipe = "format = 1\n[library.a]\noutput = 'a'\nsteps = { step = 'command', run = 'bin/stub', stdout = true }";
    let tree = Tree::new(&[
        (RECIPE, recipe),
        ("bin/stub.c", "void work(void); int main(void) { work(); }"),
    ]);
    let library = |text: &str| {
        format!(
            "cd src/bin; echo 'int puts(); void work(void) {{ puts(\"{text}\"); }}' | cc -w -shared -fPIC -xc - -o libwork.so"
        )
    };
    tree.shell(&(library("one") + "; cc stub.c -L. -lwork -Wl,-rpath,'$ORIGIN' -o stub"));
    tree.build("");
    tree.shell(&library("two"));
    assert!(
        tree.run("build --explain")
            .stderr
            .contains("libwork.so changed")
    );
    assert_eq!(tree.output("a"), "two\n");
}

#[test]
fn only_the_declared_environment_reaches_a_command_and_a_change_in_it_reruns() {
    let tree = scripted(&[("show", r#"echo "$SEEN$HIDDEN" > "$2""#)]);
    tree.shell("echo \"environment.SEEN = '{env.SEEN}'\" >> src/llvm-components.toml");
    for (seen, hidden, count) in [("a", "x", 1), ("a", "y", 0), ("b", "y", 1)] {
        assert_eq!(
            run(tree
                .command("build --format json")
                .env("SEEN", seen)
                .env("HIDDEN", hidden))
            .started()
            .len(),
            count
        );
        assert_eq!(tree.output("show").trim(), seen);
    }
}

#[test]
fn a_second_build_in_one_folder_waits_for_the_first() {
    let tree = scripted(&[(
        "slow",
        r#"echo >> runs; until [ -e go ]; do sleep 0.02; done; : > "$2""#,
    )]);
    let mut first = start(tree.command("build"));
    written(&tree.top.join("out/runs"));
    let mut second = tree
        .command("build")
        .stderr(fs::File::create(tree.top.join("log")).unwrap())
        .spawn()
        .unwrap();
    assert!(written(&tree.top.join("log")).contains("waiting for another build"));
    tree.shell(": > out/go");
    assert!(first.wait().unwrap().success() && second.wait().unwrap().success());
    assert_eq!(tree.output("runs"), "\n");
}

#[test]
fn an_interrupt_or_a_kill_in_the_middle_of_an_output_keeps_the_finished_work() {
    for name in ["INT", "KILL"] {
        let slow = r#"echo half > "$2"; [ -e child ] || { sleep 60 & echo $! > child; wait; exit; }; echo whole > "$2""#;
        let tree = scripted(&[("quick", r#": > "$2""#), ("slow", slow)]);
        tree.shell(
            "sed -i \"/library.slow/,\\$ s/'input'/'{library.quick}'/\" src/llvm-components.toml",
        );
        let mut build = start(tree.command("build -j1"));
        let child = written(&tree.top.join("out/child"));
        signal(name, build.id());
        let status = build.wait().unwrap();
        if name == "INT" {
            assert_eq!(
                (status.code(), tree.top.join("out/slow").exists()),
                (Some(130), false)
            );
        } else {
            signal("KILL", &child);
        }
        wait_until("the child is gone", || !is_running(&child));
        assert_eq!(
            (tree.build(""), tree.output("slow")),
            (vec!["generate slow".into()], "whole\n".into())
        );
    }
}

#[test]
fn a_full_disk_leaves_no_partial_output_and_a_usable_state() {
    let tree = tree("'-Ilate'");
    tree.build("");
    tree.shell("echo 'int c(void) { return 7; }' >> src/lib/b.c");
    // Past a limit on the size of files, a write fails as on a full disk.
    let (build, mut limited) = (tree.command("build"), Command::new("sh"));
    limited
        .args(["-c", r#"trap "" XFSZ; ulimit -f 1; exec "$0" "$@""#])
        .arg(binary())
        .args(build.get_args());
    assert_eq!(run(limited.current_dir(&tree.top)).status, Some(1));
    assert!(!tree.top.join("out/obj/r/lib/b.c.bc").exists());
    assert_eq!(tree.build("").len(), 3);
    assert!(tree.output("r.bc").contains("ret i32 7"));
}

#[test]
fn a_link_too_long_for_a_command_line_uses_a_response_file() {
    let recipe = "format = 1\n[library.r]\nsources = '**/*.ll'\nsteps = ['link']\noutput = 'r.bc'";
    let (tree, folder) = (
        Tree::new(&[(RECIPE, recipe)]),
        format!("it's \"{}\"/", "x".repeat(200)).repeat(10),
    );
    (0..1200).for_each(|index| {
        tree.write(
            &format!("{folder}{index}.ll"),
            &format!("@v{index} = global i8 0"),
        )
    });
    tree.build("");
    assert_eq!(tree.output("r.bc").matches("global i8").count(), 1200);
}

#[test]
fn a_deleted_or_edited_output_and_a_source_that_leaves_its_list() {
    let tree = tree("'-Ilate'");
    tree.build("");
    for (damage, rerun) in [
        ("rm out/obj/r/lib/a.c.bc", "compile obj/r/lib/a.c.bc"),
        ("echo >> out/r.bc", "optimize r.bc"),
    ] {
        tree.shell(damage);
        assert_eq!(tree.build(""), [rerun]);
    }
    tree.write("lib/SOURCES", "a.c");
    tree.build("");
    assert!(!tree.output("r.bc").contains("@b("));
    tree.run("clean").success();
    assert_eq!(tree.shell("ls out"), "");
}

#[test]
fn a_failure_shows_a_command_to_paste_and_stops_the_others_unless_told_to_keep_going() {
    let bad = r#"until [ -s child ]; do sleep 0.02; done; echo half > "$2"; echo one; echo two >&2; exit 3"#;
    let tree = scripted(&[
        ("bad", bad),
        (
            "slow",
            r#"[ -e child ] || { sleep 60 & echo $! > child; wait; exit; }; : > "$2""#,
        ),
    ]);
    let outcome = tree.run("build -j2");
    let lines: Vec<&str> = outcome
        .stderr
        .lines()
        .skip_while(|line| !line.starts_with("error: generate bad failed"))
        .collect();
    assert_eq!(
        (outcome.status, &lines[2..4]),
        (Some(1), &["one", "two"][..])
    );
    assert_eq!(tree.shell("ls out"), "child\ncompile_commands.json");
    wait_until("the child is gone", || !is_running(&tree.output("child")));
    assert_eq!(
        run(Command::new("sh").args(["-c", lines[1]])).status,
        Some(3)
    );

    assert_eq!(tree.run("build -j1 -k --trace trace.json").status, Some(1));
    assert!(tree.top.join("out/slow").exists());
    let trace: serde_json::Value = serde_json::from_str(&tree.shell("cat trace.json")).unwrap();
    assert_eq!(trace["traceEvents"].as_array().unwrap().len(), 2);
}

#[test]
fn makes_job_slots_are_used_and_not_exceeded() {
    // Each waits until three run, and then notes how many do.
    let script = r#": > "run.$2"; until [ -e three ] || [ $(ls run.* | wc -l) -ge 3 ]; do sleep 0.02; done; : > three
        sleep 0.1; ls run.* | wc -l > "$2"; rm "run.$2""#;
    let tree = scripted(&["a", "b", "c", "d", "e"].map(|name| (name, script)));
    let rule = format!(
        "all:\n\t+'{}' build --source src --out out",
        binary().display()
    );
    fs::write(tree.top.join("Makefile"), rule).unwrap();
    assert_eq!(
        tree.shell(
            "unset CARGO_MAKEFLAGS; timeout 60 make -sj3; cd out; sort -n a b c d e | tail -1"
        ),
        "3"
    );
}
