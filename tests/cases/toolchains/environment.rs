//! `run` and `env`.

use std::path::Path;

use llvm_components_tests::{
    Outcome, Real, Sample, assert_has, binary, product, read, run, tool, write,
};

use super::channel::Machine;

fn run_under(llvm: &Real, line: &str) -> Outcome {
    run(product(["run", "--llvm"])
        .arg(&llvm.prefix)
        .arg("--")
        .args(line.split(' ')))
}

#[test]
fn a_distributions_llvm_gets_the_variables_of_every_tool() {
    let llvm = Real::family();
    let variables = llvm.ask("env --format json").json();
    let path_in = |name: &str| Path::new(variables[name].as_str().expect(name)).to_owned();
    assert_eq!(path_in("LLVM_CONFIG"), llvm.tool("llvm-config"));
    let version = llvm.llvm_config("--version").success();
    let numbers: String = version.split('.').take(2).collect();
    assert_eq!(path_in(&format!("LLVM_SYS_{numbers}_PREFIX")), llvm.prefix);
    for name in ["LLVM", "Clang", "MLIR"] {
        assert!(
            path_in(&format!("{name}_DIR"))
                .join(format!("{name}Config.cmake"))
                .is_file()
        );
    }
    assert!(path_in("LIBCLANG_PATH").join("libclang.so").exists());
    assert_eq!(run_under(&llvm, "llvm-config --version").success(), version);
    assert_eq!(run_under(&llvm, "false").status, Some(1));
    assert_eq!(run_under(&llvm, "no-such-program").status, Some(127));
}

#[test]
fn an_llvm_without_llvm_config_gets_a_shim() {
    let machine = Machine::new();
    machine.install("21");
    assert_eq!(
        machine.run("run llvm-config --libs core").success(),
        "-lLLVMCore -lLLVMSupport"
    );
    let script = machine.top.join("script");
    write(
        &script,
        r#""$LLVM_CONFIG" --version; "$LLVM_SYS_211_PREFIX/bin/llvm-config" --version"#,
    );
    assert_eq!(
        machine.run("run /bin/sh script").success(),
        "21.1.8\n21.1.8"
    );
}

#[test]
fn a_shell_gets_any_path_as_it_is_and_twice_is_as_once() {
    let machine = Machine::new();
    let prefix = machine.top.join("system/it's \"$(touch ran)\" `a` ü!");
    Sample::default().install(&prefix);
    let mut shell = tool("/bin/sh", &machine.top, "-c");
    let script = r#"eval "$("$0" env)"; once=$PATH; eval "$("$0" env)"; test "$once" = "$PATH" && printf %s "$LLVM_DIR""#;
    machine.set_up(shell.arg(script).arg(binary()));
    let folder = prefix.join("lib/cmake/llvm").display().to_string();
    assert_eq!(run(&mut shell).success(), folder);
    assert!(!machine.top.join("ran").exists());

    write(
        machine.top.join("ci"),
        machine.run("env --format ci").success(),
    );
    assert_has(
        read(machine.top.join("ci")),
        &[&format!("\nLLVM_DIR={folder}")],
    );
    assert_has(
        machine.run("env --format fish").success(),
        &["set -gx LLVM_DIR '", r"it\'s"],
    );
    assert_has(
        machine.run("env --format powershell").success(),
        &["$env:LLVM_DIR = '", "it''s"],
    );
}

#[test]
fn env_names_a_prefix_for_good_only_when_one_was_asked_for() {
    let machine = Machine::new();
    machine.install("21");
    let name = "LLVM_COMPONENTS_PREFIX";
    assert!(!machine.run("env").success().contains(name));
    assert_has(machine.run("env --llvm 21").success(), &[name]);
}

#[test]
fn the_packages_of_the_llvm_before_do_not_stay() {
    let machine = Machine::new();
    machine.install("21");
    let mut command = machine.command_in("", "env --format json");
    command
        .env("LLVM_DIR", "/former/llvm")
        .env("Clang_DIR", "/former/clang");
    let variables = run(command.env("MLIR_DIR", "/own/mlir")).json();
    assert_eq!(variables["Clang_DIR"], "");
    assert!(variables["MLIR_DIR"].is_null());
}
