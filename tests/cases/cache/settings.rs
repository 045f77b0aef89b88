//! Where the settings come from: flags, variables, a shim, the file, and what a cache remembers.

use std::process::Command;

use llvm_components_tests::{Report, Tree, assert_has, binary, cargo, product_in, run, write};
use serde_json::Value;

const COPY: &str = "build copy: run ../src/text\n  line = cp ../src/text copy";

pub fn copying() -> Tree {
    let tree = Tree::with_edges(COPY);
    tree.write("text", "text");
    tree
}

/// The product with `home` as its home folder.
pub fn at_home(tree: &Tree, arguments: &str) -> Command {
    let mut command = product_in(&tree.top, arguments);
    move_home(tree, &mut command);
    command
}

fn move_home(tree: &Tree, command: &mut Command) {
    command.env("HOME", tree.top.join("home"));
    command.env_remove("XDG_CONFIG_HOME");
    command.env_remove("LLVM_COMPONENTS_CONFIG");
}

pub fn configure(tree: &Tree, text: &str) {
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

pub fn cache(tree: &Tree, arguments: &str) -> Value {
    run(&mut at_home(
        tree,
        &format!("cache --format json {arguments}"),
    ))
    .json()
}

/// A build in `out` whose one command builds `inner`.
pub fn nesting(inner_flags: &str) -> Tree {
    let program = binary().display();
    let tree = Tree::with_edges(&format!(
        "build log: run\n  line = '{program}' build -C ../inner {inner_flags} > log 2>&1"
    ));
    tree.write("text", "text");
    let manifest = format!("rule run\n  command = $line\n{COPY}\n");
    tree.write("../inner/build.ninja", &manifest);
    tree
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

    let recipes = Tree::runtime();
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
    let tree = Tree::with_example_compiler();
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
    run(settings().env("LLVM_COMPONENTS_CONFIG", file)).refusal(&["absolute path"]);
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
    assert_has(tree.output("log"), &["1 from the cache"]);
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
