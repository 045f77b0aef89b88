//! `toolchain install`, `list` and `remove` when nothing goes wrong.

use std::fs;

use llvm_components_tests::{Sample, assert_has, binary, read, run, shell, write};

use super::channel::Machine;

#[test]
fn the_newest_is_installed_whole_and_again_takes_no_network() {
    let mut machine = Machine::new();
    let server = machine.serve();
    machine
        .run("--llvm 21 --libs core")
        .refusal(&["`llvm-components toolchain install 21`", "llvm-21-dev"]);
    let outcome = machine.run("toolchain install 21");
    let folder = machine.top.join(outcome.success());
    assert_has(
        &outcome.stderr,
        &[
            "LLVM 21.1.8 is 4 packages of ",
            " MB  llvmdev-21.1.8-",
            "Installed ",
        ],
    );
    assert_eq!(
        read(folder.join("lib/zlib.pc")),
        format!("prefix={}", folder.display())
    );
    assert_eq!(read(folder.join("bin/clang")), "21.1.8");
    assert_eq!(
        machine.run("--libs core").success(),
        "-lLLVMCore -lLLVMSupport"
    );

    let requests = server.count("");
    assert_eq!(machine.install("21"), folder);
    assert_eq!(machine.install("21.1.8"), folder);
    assert_eq!(server.count(""), requests);
}

#[test]
fn a_toolchain_comes_last_so_no_answer_changes() {
    let machine = Machine::new();
    Sample::default().install(&machine.top.join("system/llvm-19"));
    let outcome = machine.run("toolchain install 21");
    assert_has(
        &outcome.stderr,
        &["system/llvm-19 comes first", "toolchain pin 21.1.8"],
    );
    machine.install("20");
    assert_eq!(
        machine.run("llvm-config --llvm >=19 --version").success(),
        "19.1.7"
    );
    assert_eq!(
        machine.run("llvm-config --llvm >=20 --version").success(),
        "21.1.8"
    );
    assert_has(
        machine.run("list").success(),
        &["* 19.1.7", "toolchains come last"],
    );
}

#[test]
fn extras_make_another_toolchain_that_shares_the_packages() {
    let mut machine = Machine::new();
    let server = machine.serve();
    let plain = machine.install("21");
    let with_lld = machine.install("21 --with LLD");
    assert!(with_lld.join("bin/ld.lld").exists() && !plain.join("bin/ld.lld").exists());
    assert_eq!(server.count("llvmdev"), 1);
    assert_eq!(machine.installed(), ["21.1.8-lld", "21.1.8"]);
    assert_eq!(
        machine.run("--prefix").success(),
        with_lld.to_str().unwrap()
    );
    machine
        .run("toolchain install 21 --with mlir")
        .refusal(&["21 --with mlir", "mlir ==21.1.8"]);
}

#[test]
fn clang_has_the_version_of_llvm_where_the_channel_allows() {
    let machine = Machine::new();
    machine.edit_index(|packages| {
        packages
            .as_object_mut()
            .unwrap()
            .retain(|file, _| !file.starts_with("clang-21-21.1.8"))
    });
    assert_eq!(read(machine.install("21").join("bin/opt")), "21.1.0");
    let exact = machine.install("21.1.8");
    assert_eq!(
        [read(exact.join("bin/opt")), read(exact.join("bin/clang"))],
        ["21.1.8", "21.1.0"]
    );
}

#[test]
fn a_version_that_does_not_exist_lists_those_that_do() {
    let machine = Machine::new();
    machine
        .run("toolchain install 99")
        .refusal(&["no LLVM 99", "20.1.8, 21.1.0, 21.1.8"]);
    machine
        .run("toolchain install")
        .refusal(&["no llvm-toolchain.toml", "toolchain install 21"]);
    machine
        .run("toolchain install 21 --mirror bioconda")
        .refusal(&["neither a folder nor a URL"]);
}

#[test]
fn a_proxy_is_used() {
    let mut machine = Machine::new();
    let server = machine.serve();
    let mut command = machine.command_in("", "toolchain install 21");
    run(command.env("HTTP_PROXY", format!("http://{}", server.address))).success();
    assert_eq!(server.count("GET /"), 0);
    assert!(server.count("GET http://") > 4);
}

#[test]
fn remove_takes_only_what_was_installed() {
    let machine = Machine::new();
    let newer = machine.install("21");
    let older = machine.install("21.1.0");
    machine
        .run("toolchain remove 21")
        .refusal(&["several versions", "21.1.0-", "21.1.8-"]);
    machine
        .run("toolchain remove ..")
        .refusal(&["no toolchain"]);
    machine.run("toolchain remove 21.1.0").success();
    assert!(!older.exists());
    assert_eq!(shell(&machine.top, "find home -name '*21.1.0*'"), "");

    write(newer.join("lib/mine.a"), "mine");
    write(machine.top.join("own/opt"), "mine");
    fs::remove_dir_all(newer.join("bin")).unwrap();
    std::os::unix::fs::symlink(machine.top.join("own"), newer.join("bin")).unwrap();
    let outcome = machine.run("toolchain remove 21");
    assert_has(outcome.stderr, &["left the other files"]);
    assert_eq!(
        shell(&machine.top, "find home own -type f -size +0 -printf '%f '"),
        "mine.a opt "
    );
    assert!(machine.installed().is_empty());
    machine
        .run("toolchain install 21")
        .refusal(&["files that llvm-components did not install"]);
}

#[test]
fn without_the_second_program_the_error_names_its_feature() {
    let machine = Machine::new();
    let alone = machine.top.join("llvm-components");
    shell(&machine.top, &format!("cp '{}' .", binary().display()));
    let mut command = std::process::Command::new(alone);
    machine.set_up(command.args(["toolchain", "install", "21"]));
    run(&mut command).refusal(&["llvm-components-installer", "feature `toolchain`"]);
}

#[test]
fn no_linker_comes_along_to_hide_the_systems() {
    let machine = Machine::new();
    machine.add("binutils", "2.46", &[], |folder| {
        write(folder.join("bin/ld"), "")
    });
    machine.add("clangdev", "21.1.8", &["binutils"], |folder| {
        write(folder.join("lib/libclang.so"), "")
    });
    let folder = machine.install("21 --with clang");
    assert!(folder.join("lib/libclang.so").exists());
    assert!(!folder.join("bin/ld").exists());
}

#[test]
fn a_name_removes_only_its_own_toolchain() {
    let machine = Machine::new();
    machine.install("21");
    let with_lld = machine.install("21 --with lld");
    machine
        .run("toolchain remove 21.1.8-nonsense")
        .refusal(&["no toolchain"]);
    let name = with_lld.file_name().unwrap().display();
    machine.run(&format!("toolchain remove {name}")).success();
    assert_eq!(machine.installed(), ["21.1.8"]);
}
