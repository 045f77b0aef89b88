//! Where the caching settings come from, and that a token or a variable's value goes nowhere else.

use std::fs;
use std::process::Command;

use llvm_components_tests::{Ninja, Outcome, Tree, binary, cargo, product, repository, run, write};
use serde_json::Value;

use crate::cache::local_storage::Report;
use crate::ninja::manifests::by_hand;
use crate::remote::mock_server::{Mock, State};

const COPY: &str = "build copy: run ../src/text\n  line = cp ../src/text copy";
const HEADER_VARIABLE: &str = "LLVM_COMPONENTS_REMOTE_HEADER";
const HEADER: &str = "authorization=s3cret";

fn copying() -> Tree {
    let tree = by_hand(COPY);
    tree.write("text", "text");
    tree
}

/// The product with `home` as its home folder.
fn at_home(tree: &Tree, arguments: &str) -> Command {
    let mut command = product(arguments.split_whitespace());
    command.current_dir(&tree.top);
    move_home(tree, &mut command);
    command
}

fn move_home(tree: &Tree, command: &mut Command) {
    command.env("HOME", tree.top.join("home"));
    command.env_remove("XDG_CONFIG_HOME");
    command.env_remove("LLVM_COMPONENTS_CONFIG");
}

fn configure(tree: &Tree, text: &str) {
    write(
        tree.top.join("home/.config/llvm-components/config.toml"),
        text,
    );
}

fn through_shim(tree: &Tree, arguments: &str) -> Command {
    let mut command = Command::new("sh");
    command.arg("-c").arg(format!("shim/bin/ninja {arguments}"));
    command.current_dir(&tree.top);
    move_home(tree, &mut command);
    command
}

/// Builds the manifest of `out` in a new folder.
fn build_afresh(tree: &Tree, arguments: &str) -> Report {
    tree.shell("rm -rf new; mkdir new; cp out/build.ninja new");
    let arguments = format!("build -C new --format json {arguments}");
    Report::of(&run(&mut at_home(tree, &arguments)))
}

fn cache(tree: &Tree, arguments: &str) -> Value {
    run(&mut at_home(
        tree,
        &format!("cache --format json {arguments}"),
    ))
    .json()
}

/// A build in `out` whose one command builds `inner`.
fn nesting(inner_flags: &str) -> Tree {
    let program = binary().display();
    let tree = by_hand(&format!(
        "build log: run\n  line = '{program}' build -C ../inner {inner_flags} > log 2>&1"
    ));
    tree.write("text", "text");
    let manifest = format!("rule run\n  command = $line\n{COPY}\n");
    tree.write("../inner/build.ninja", &manifest);
    tree
}

fn server_with_token() -> (Mock, String) {
    let mock = Mock::start(State::default(), None);
    mock.state().token = "s3cret".into();
    let url = format!("grpc://127.0.0.1:{}", mock.port);
    (mock, url)
}

#[test]
fn a_cache_remembers_the_limit_that_a_build_gave_it() {
    let tree = copying();
    let limit = || cache(&tree, "stats --cache kept")["limit"].clone();
    build_afresh(&tree, "--cache kept");
    assert_eq!(limit(), 5_000_000_000u64);
    assert_eq!(
        build_afresh(&tree, "--cache kept --cache-size 20G").cached,
        1
    );
    assert_eq!(limit(), 20_000_000_000u64);

    build_afresh(&tree, "--cache kept --cache-size 1G --dry-run");
    cache(&tree, "trim --cache kept --cache-size 1M");
    cache(&tree, "clear --cache kept");
    assert_eq!(build_afresh(&tree, "--cache kept").ran, 1);
    assert_eq!(limit(), 20_000_000_000u64);

    build_afresh(&tree, "--cache kept --cache-size 1k");
    tree.write("text", "other");
    build_afresh(&tree, "--cache kept");
    assert_eq!(cache(&tree, "stats --cache kept")["files"], 0);
}

#[test]
fn a_large_cache_that_remembers_no_limit_is_not_cut() {
    let tree = copying();
    let old = format!("kept/llvm-components-1/00/{}", "0".repeat(64));
    tree.shell(&format!(
        "mkdir -p kept/llvm-components-1/00; truncate -s 8GB {old}"
    ));
    cache(&tree, "trim --cache kept");
    build_afresh(&tree, "--cache kept");
    assert!(tree.top.join(&old).exists());
    assert_eq!(
        cache(&tree, "stats --cache kept")["limit"],
        9_000_000_000u64
    );
}

#[test]
fn every_kind_of_build_takes_the_file_and_a_query_does_not() {
    let tree = copying();
    configure(&tree, "cache = '~/kept'");
    run(&mut at_home(&tree, "ninja -C out")).success();
    assert_eq!(build_afresh(&tree, "").cached, 1);
    assert_eq!(build_afresh(&tree, "--cache off").cached, 0);
    assert_eq!(cache(&tree, "clear")["removed_files"], 2);

    let recipes = crate::cache::local_storage::runtime();
    configure(&recipes, "cache = '~/kept'");
    let mut build = recipes.command("build");
    move_home(&recipes, &mut build);
    run(&mut build).success();
    assert_ne!(cache(&recipes, "stats")["files"], 0);

    configure(&tree, "\ncahce = '~/kept'");
    run(&mut at_home(&tree, "build -C out")).refusal(&["config.toml:2:", "did you mean `cache`?"]);
    run(at_home(&tree, "--libs core --llvm").arg(&tree.llvm.prefix)).success();
    run(&mut at_home(&tree, "ninja -C out -t targets")).success();
    run(at_home(&tree, "build -C out").env("LLVM_COMPONENTS_CONFIG", "off")).success();
}

#[test]
fn a_build_script_takes_the_file_and_reruns_when_that_changes() {
    let tree = Tree::new(&[]);
    let top = repository().display();
    tree.shell(&format!(
        "cp -r '{top}/examples/compiler' .; sed -i 's|\"../../crates|\"{top}/crates|' compiler/Cargo.toml"
    ));
    // Another test builds the example in the same target folder.
    tree.shell("sed -i 's/^name = .compiler-example./name = \"configured\"/' compiler/Cargo.toml");
    let reruns = || {
        let mut build = cargo(&tree.top.join("compiler"), "build --offline");
        build.env("LLVM_COMPONENTS_PREFIX", &tree.llvm.prefix);
        build.env("XDG_CONFIG_HOME", tree.top.join("home/.config"));
        let outcome = run(build.env_remove("LLVM_COMPONENTS_CONFIG"));
        outcome.success();
        outcome.stderr.contains("Compiling configured")
    };
    let in_cache = format!("cache = '{}/kept'", tree.top.display());
    configure(&tree, &in_cache);
    assert!(reruns());
    assert_ne!(cache(&tree, "stats")["files"], 0);
    assert!(!reruns());
    configure(
        &tree,
        &format!("{in_cache}\nbase-dir = '{}'", tree.top.display()),
    );
    assert!(reruns());
}

#[test]
fn no_file_is_read_from_the_working_folder() {
    let tree = copying();
    configure(&tree, "cache = '/from/the/checkout'");
    let settings = || at_home(&tree, "cache settings --format json");
    let mut relative = settings();
    relative.env("HOME", "home");
    relative.env("XDG_CONFIG_HOME", "home/.config");
    assert_eq!(run(&mut relative).json()["file"], Value::Null);

    let file = "home/.config/llvm-components/config.toml";
    run(settings().env("LLVM_COMPONENTS_CONFIG", file)).refusal(&["whole path"]);
    run(settings().env("LLVM_COMPONENTS_CONFIG", tree.top.join("no"))).refusal(&["not exist"]);
    let named = run(relative.env("LLVM_COMPONENTS_CONFIG", tree.top.join(file))).json();
    assert_eq!(named["settings"]["cache"]["value"], "/from/the/checkout");
}

#[test]
fn a_flag_beats_a_variable_which_beats_the_shim_and_then_the_file() {
    let tree = copying();
    configure(
        &tree,
        "remote-jobs = 4\nremote-timeout = 4\ncache-size = '4G'\npure = ['4']\nremote-exec = true\n\
         remote-header = 'authorization=s3cret'",
    );
    let shim =
        "shim --ninja shim --remote-jobs 3 --remote-timeout 3 --cache-size 3G --remote-exec=off";
    run(&mut at_home(&tree, shim)).success();
    let show = |format: &str| {
        let arguments = format!("cache settings --shim shim --remote-jobs 1 --format {format}");
        let mut command = at_home(&tree, &arguments);
        command.env("LLVM_COMPONENTS_REMOTE_JOBS", "2");
        run(command.env("LLVM_COMPONENTS_REMOTE_TIMEOUT", "2"))
    };
    let settings = &show("json").json()["settings"];
    for (key, value, source) in [
        ("remote-jobs", "1", "flag"),
        ("remote-timeout", "2", "variable"),
        ("cache-size", "3G", "shim"),
        ("remote-exec", "off", "shim"),
        ("pure", "4", "file"),
        ("remote-header", "(1 hidden)", "file"),
        ("remote-tools", "sent", "default"),
    ] {
        assert_eq!(settings[key]["value"], value);
        assert_eq!(settings[key]["source"], source);
    }
    let text = show("text").success();
    assert!(text.contains("config.toml:4") && !text.contains("s3cret"));
}

#[test]
fn a_shim_gives_its_settings_to_nested_builds_and_can_be_replaced() {
    let tree = nesting("");
    let shim = |flags: &str| run(&mut at_home(&tree, &format!("shim --ninja shim {flags}")));
    shim("").success();
    shim("--cache it's\"$kept").success();
    run(&mut through_shim(&tree, "-C out")).success();
    tree.shell("rm out/log inner/copy");
    run(&mut through_shim(&tree, "-C out")).success();
    assert!(tree.output("log").contains("1 from the cache"));
    assert!(tree.top.join("it's\"$kept").is_dir());

    shim("--remote-header a=s3cret").refusal(&["does not record", "--remote-token-file"]);
    shim("--rebuild").refusal(&["LLVM_COMPONENTS_REBUILD=1"]);
    shim("--cache-size 20").refusal(&["with a unit"]);
    run(&mut at_home(&tree, "shim other --cache kept")).refusal(&["add --ninja"]);
    run(&mut at_home(&tree, "cache settings --shim out")).refusal(&["no shim"]);
    shim("").success();
    let settings = cache(&tree, "settings --shim shim/bin/ninja");
    assert_eq!(settings["settings"]["cache"]["source"], "default");
}

#[test]
fn commands_have_ninjas_environment_without_the_token() {
    let tree = by_hand(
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
    assert!(tree.output("log").contains("1 from the cache"));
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
    assert!(tree.output("log").contains("`` is no good"));

    tree.shell("rm out/log inner/copy; echo s3cret > token");
    let arguments = format!("build -C out --remote {outer_url} --remote-token-file token");
    run(&mut at_home(&tree, &arguments)).success();
    assert!(tree.output("log").contains("`` is no good"));
}

#[test]
fn what_an_ended_build_handed_down_is_ignored() {
    let tree = by_hand("build handed: run\n  line = printenv LLVM_COMPONENTS_OUTER_BUILD > handed");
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
    let tree = by_hand(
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
