//! A token or a variable's value reaches no command, other server, cache entry or state.

use std::fs;
use std::process::Command;

use llvm_components_tests::{Ninja, Outcome, Report, Tree, assert_has, product, run, write};

use super::settings::{at_home, cache, configure, copying, nesting};
use crate::mock::{Mock, State};

const HEADER_VARIABLE: &str = "LLVM_COMPONENTS_REMOTE_HEADER";

const HEADER: &str = "authorization=s3cret";

fn server_with_token() -> (Mock, String) {
    let mock = Mock::start(State::default(), None);
    mock.state().token = "s3cret".into();
    let url = mock.url();
    (mock, url)
}

/// The files that hold `text`, as it is or in a zstd frame.
fn files_with(tree: &Tree, text: &str) -> String {
    const ZSTD_MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];

    let mut found = String::new();
    for name in tree.shell("find . -type f").lines() {
        let bytes = fs::read(tree.top.join(name)).unwrap();
        let mut plain = bytes.clone();
        for start in 0..bytes.len() {
            if bytes[start..].starts_with(&ZSTD_MAGIC) {
                _ = zstd::stream::copy_decode(&bytes[start..], &mut plain);
            }
        }
        if String::from_utf8_lossy(&plain).contains(text) {
            found += &format!("{name}\n");
        }
    }
    found
}

/// Runs a build until it has nothing to do, and so has left a receipt.
fn settle_with_secrets(command: &mut Command) -> Outcome {
    let path = std::env::var("PATH").unwrap();
    command.env("SECRET", "s3cret-value");
    command.env("UNUSED", "s3cret-unused");
    command.env("PATH", format!("/no/odd-folder:{path}"));
    for _ in 0..2 {
        run(command).success();
    }
    run(command)
}

#[test]
fn commands_have_ninjas_environment_without_the_token() {
    let tree = Tree::with_edges(
        "build plain: run\n  line = env > plain\n\
         build console: run\n  line = env > console\n  pool = console\n\
         build build.ninja: run ../src/script\n  line = env > regenerated; touch build.ninja\n  generator = 1",
    );
    let environments = |mut command: Command| {
        tree.shell("cd out; rm -rf plain console regenerated .ninja_log .llvm-components");
        tree.shell("touch -d 2001-01-01 out/build.ninja; touch -d 2002-01-01 src/script");
        run(command.env(HEADER_VARIABLE, HEADER)).success();
        let mut lines = Vec::new();
        for name in ["plain", "console", "regenerated"] {
            lines.extend(tree.output(name).lines().map(String::from));
        }
        lines.retain(|line| !line.starts_with("LLVM_COMPONENTS_OUTER_BUILD="));
        lines.sort();
        lines
    };
    let out = tree.top.join("out");
    let mut expected = environments(Ninja::System.command(&out, ""));
    expected.retain(|line| !line.starts_with(HEADER_VARIABLE));
    assert_eq!(environments(Ninja::StandIn.command(&out, "")), expected);
    for arguments in ["build -C .", "build -C . --no-observe"] {
        let mut command = product(arguments.split(' '));
        command.current_dir(&out);
        let lines = environments(command);
        assert!(!lines.concat().contains("s3cret"));
    }
}

#[test]
fn a_compiler_check_gets_no_token_even_if_the_settings_are_broken() {
    let tree = copying();
    configure(&tree, "broken");
    let manifest = "rule r\n  command = env\nbuild cmTC_1: r\n";
    write(tree.top.join("CMakeScratch/build.ninja"), manifest);
    let mut check = at_home(&tree, "ninja -C CMakeScratch cmTC_1");
    let printed = run(check.env(HEADER_VARIABLE, HEADER)).success();
    assert!(printed.contains("HOME=") && !printed.contains("s3cret"));
}

#[test]
fn a_nested_build_uses_the_server_with_the_outer_builds_token() {
    let (_mock, url) = server_with_token();
    let tree = nesting("");
    let mut by_variables = Ninja::StandIn.command(&tree.top, "-C out");
    by_variables.env("LLVM_COMPONENTS_REMOTE", &url);
    run(by_variables.env(HEADER_VARIABLE, HEADER)).success();
    assert!(!tree.output("log").contains("warning"));

    tree.shell("rm out/log inner/copy");
    let by_flags = format!("build -C out --format json --remote {url} --remote-header {HEADER}");
    run(&mut at_home(&tree, &by_flags)).success();
    assert_has(tree.output("log"), &["1 from the cache"]);
    assert_eq!(Report::of(&run(&mut at_home(&tree, &by_flags))).ran, 0);
    assert_eq!(files_with(&tree, "s3cret"), "");
}

#[test]
fn a_nested_build_gives_another_server_no_token() {
    let (_outer, outer_url) = server_with_token();
    let (_inner, inner_url) = server_with_token();
    let tree = nesting(&format!("--remote {inner_url}"));
    let arguments = format!("build -C out --remote {outer_url} --remote-header {HEADER}");
    run(&mut at_home(&tree, &arguments)).success();
    assert_has(tree.output("log"), &["`` is no good"]);

    tree.shell("rm out/log inner/copy; echo s3cret > token");
    let arguments = format!("build -C out --remote {outer_url} --remote-token-file token");
    run(&mut at_home(&tree, &arguments)).success();
    assert_has(tree.output("log"), &["`` is no good"]);
}

#[test]
fn what_an_ended_build_handed_down_is_ignored() {
    let tree = Tree::with_edges(
        "build handed: run\n  line = printenv LLVM_COMPONENTS_OUTER_BUILD > handed",
    );
    run(at_home(&tree, "build -C out").env(HEADER_VARIABLE, HEADER)).success();
    tree.shell("mkfifo pipe");
    let top = tree.top.display();
    for stale in [
        tree.output("handed").trim().to_owned(),
        format!("1:{top}/pipe"),
        format!("1:{top}/out/build.ninja"),
    ] {
        let mut command = at_home(&tree, "cache settings --format json");
        command.env("LLVM_COMPONENTS_OUTER_BUILD", stale);
        command.env("LLVM_COMPONENTS_SHIM", tree.top.join("gone"));
        let settings = run(&mut command).json();
        assert_eq!(settings["settings"]["remote-header"]["source"], "default");
    }
}

#[test]
fn no_entry_or_state_of_a_recipe_holds_a_variables_value() {
    let recipe = r#"format = 1
[library.copy]
sources = ["text"]
output = "copy"
environment.SEEN = "{env.SECRET}"
[[library.copy.steps]]
step = "command"
run = ["sh", "-c", 'test -n "$0" && test -n "$SEEN" && cp "$1" "$2"', "{env.SECRET}", "{input}", "{output}"]
pure = true
[library.compiled]
sources = ["a.c"]
environment.SEEN = "{env.SECRET}"
steps = ["compile", "link"]
output = "a.bc"
"#;
    let tree = Tree::new(&[("llvm-components.toml", recipe), ("text", "text")]);
    tree.write("a.c", "int a;");
    settle_with_secrets(&mut tree.command("build --cache kept")).success();
    assert_ne!(cache(&tree, "stats --cache kept")["files"], 0);
    assert_eq!(files_with(&tree, "s3cret"), "");
    assert_eq!(files_with(&tree, "odd-folder:"), "");
}

#[test]
fn no_entry_or_state_of_a_manifest_holds_a_variables_value() {
    let tree = Tree::with_edges(
        "build copy: run ../src/a.c\n  line = test -n \"$$SECRET\" && cp ../src/a.c copy\n\
         build a.o: run ../src/a.c\n  line = cc -c ../src/a.c -o a.o\n\
         build made: run ../src/script\n  line = ../src/script",
    );
    tree.write("a.c", "int a;");
    tree.write("script", "#!/bin/sh\ntest -n \"$SECRET\" && touch made");
    settle_with_secrets(&mut at_home(&tree, "build -C out --cache kept")).success();
    assert_ne!(cache(&tree, "stats --cache kept")["files"], 0);
    assert_eq!(files_with(&tree, "s3cret"), "");
}

/// The state does hold each path where a program was looked for, such as `/no/odd-folder/cp`.
#[test]
fn no_entry_or_state_of_a_manifest_holds_the_search_path() {
    let tree = copying();
    settle_with_secrets(&mut at_home(&tree, "build -C out --cache kept")).success();
    assert!(tree.top.join("out/.llvm-components/receipt").exists());
    assert_eq!(files_with(&tree, "odd-folder:"), "");
}
