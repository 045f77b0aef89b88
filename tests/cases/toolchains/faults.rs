//! Whatever goes wrong, an install leaves the old state or the new.

use std::fs;

use llvm_components_tests::{
    assert_has, binary, read, run, shell, signal, start, tool, wait_until, write,
};
use serde_json::json;

use super::channel::{Fault, Machine, PLATFORM};

const LLVMDEV: &str = "llvmdev-21.1.8-h0_0.tar.bz2";

/// Only LLVM 20 is there and it works, and a sound channel then gives 21.
fn check_is_as_before(machine: &Machine, repair: impl FnOnce()) {
    assert_eq!(machine.installed(), ["20.1.8"]);
    assert_eq!(shell(&machine.top, "ls home/toolchains | wc -l"), "1");
    assert_eq!(
        machine.run("llvm-config --llvm >=20 --version").success(),
        "20.1.8"
    );
    repair();
    machine.install("21");
    assert_eq!(
        machine.run("--llvm 21 --libs core").success(),
        "-lLLVMCore -lLLVMSupport"
    );
    assert_eq!(
        shell(
            &machine.top,
            "find home -name staging -o -type d -name '.*-h0_0*'"
        ),
        ""
    );
}

#[test]
fn a_wrong_or_missing_hash_is_refused_from_a_folder_and_from_a_server() {
    for is_served in [false, true] {
        let mut machine = Machine::new();
        let _server = is_served.then(|| machine.serve());
        machine.install("20");
        let other = machine.package("llvmdev-21.1.0-h0_0.tar.bz2");
        let sound = fs::read(machine.package(LLVMDEV)).unwrap();
        fs::copy(other, machine.package(LLVMDEV)).unwrap();
        machine
            .run("toolchain install 21")
            .refusal(&[LLVMDEV, "SHA-256"]);
        check_is_as_before(&machine, || write(machine.package(LLVMDEV), sound));
    }
    let machine = Machine::new();
    machine.edit_index(|packages| packages[LLVMDEV]["sha256"] = json!(null));
    machine
        .run("toolchain install 21")
        .refusal(&["no SHA-256", LLVMDEV]);
}

#[test]
fn a_cut_download_installs_nothing() {
    let mut machine = Machine::new();
    let server = machine.serve();
    machine.install("20");
    server.set(Fault::Cut);
    machine
        .run("toolchain install 21")
        .refusal(&[LLVMDEV, "try again"]);
    check_is_as_before(&machine, || server.set(Fault::None));
}

#[test]
fn an_interrupt_or_a_kill_installs_nothing() {
    for name in ["INT", "KILL"] {
        let mut machine = Machine::new();
        let server = machine.serve();
        machine.install("20");
        server.set(Fault::Stall);
        // Tests that a script runs in the background would pass on that interrupts are ignored.
        let mut install = tool("/usr/bin/env", &machine.top, "--default-signal=INT");
        install.arg(binary()).args(["toolchain", "install", "21"]);
        machine.set_up(&mut install);
        let mut child = start(install);
        wait_until("the download starts", || server.count(LLVMDEV) == 1);
        signal(name, child.id());
        assert!(!child.wait().unwrap().success());
        check_is_as_before(&machine, || server.set(Fault::None));
    }
}

#[test]
fn a_disk_that_takes_no_more_installs_nothing() {
    let machine = Machine::new();
    machine.install("20");
    machine.add("llvm-tools", "21.1.8", &[], |folder| {
        write(folder.join("bin/opt"), "x".repeat(1 << 20))
    });
    let mut limited = tool("/bin/sh", &machine.top, "-c");
    limited
        .arg(r#"trap '' XFSZ; ulimit -f 200; exec "$0" toolchain install 21"#)
        .arg(binary());
    machine.set_up(&mut limited);
    run(&mut limited).refusal(&["File too large"]);
    check_is_as_before(&machine, || {});
}

#[test]
fn two_installs_at_once_download_once() {
    let mut machine = Machine::new();
    let server = machine.serve();
    server.set(Fault::Stall);
    let first = start(machine.command_in("", "toolchain install 21"));
    wait_until("the download starts", || server.count(LLVMDEV) == 1);
    let mut second = start(machine.command_in("", "toolchain install 21"));
    let mut line = String::new();
    std::io::BufRead::read_line(
        &mut std::io::BufReader::new(second.stderr.as_mut().unwrap()),
        &mut line,
    )
    .unwrap();
    assert_has(line, &["Waiting for another install"]);
    server.set(Fault::None);

    let [first, second] = [first, second].map(|child| child.wait_with_output().unwrap());
    assert!(first.status.success() && second.status.success());
    assert_eq!(first.stdout, second.stdout);
    assert_eq!(server.count(LLVMDEV), 1);
}

#[test]
fn a_package_writes_nothing_outside_its_folder() {
    let listing = |path: &str, kind: &str| {
        json!({"paths": [{"_path": path, "path_type": kind}], "paths_version": 1}).to_string()
    };
    for way in ["archive", "list", "link"] {
        let machine = Machine::new();
        machine.install("20");
        machine.add("llvm-tools", "21.1.8", &[], |folder| match way {
            "archive" => write(folder.join("UPescaped"), "out"),
            "list" => {
                write(folder.join("escaped"), "out");
                let path = "../llvm-tools-21.1.8-h0_0/escaped";
                write(folder.join("info/paths.json"), listing(path, "hardlink"));
            }
            _ => {
                std::os::unix::fs::symlink(machine.top.join("project"), folder.join("escaped"))
                    .unwrap();
                write(
                    folder.join("info/paths.json"),
                    listing("escaped", "softlink"),
                );
            }
        });
        machine.run("toolchain install 21").refusal(&["llvm-tools"]);
        assert_eq!(
            shell(
                &machine.top,
                "find . -name escaped ! -path './sources/*' ! -path '*/packages/llvm-tools-*'"
            ),
            "",
            "{way}"
        );
        check_is_as_before(&machine, || machine.add_llvm("21.1.8"));
    }
}

#[test]
fn a_removal_that_was_stopped_is_finished_by_the_next_install() {
    let machine = Machine::new();
    let folder = machine.install("21");
    fs::remove_file(folder.join("llvm-components-toolchain.toml")).unwrap();
    fs::remove_file(folder.join("bin/opt")).unwrap();
    assert!(machine.installed().is_empty());
    assert!(machine.install("21").join("bin/opt").exists());
}

#[test]
fn a_mirrors_password_and_token_are_never_shown_or_stored() {
    let mut machine = Machine::new();
    let server = machine.serve();
    machine.mirror = format!("http://me:secret@{}/t/secret/channel", server.address);
    machine.install("20");
    assert_eq!(server.count("authorization: Basic"), server.count(""));
    fs::remove_file(machine.package(LLVMDEV)).unwrap();
    let without_package = machine.run("toolchain install 21");
    without_package.refusal(&["404"]);
    machine.mirror += "/nothing";
    let without_index = machine.run("toolchain install 21");
    without_index.refusal(&["the mirror"]);
    for outcome in [without_package, without_index] {
        assert!(!outcome.stderr.contains("secret"), "{}", outcome.stderr);
    }
    assert_eq!(shell(&machine.top, "grep -rl secret home || true"), "");
}

#[test]
fn a_server_that_the_index_names_does_not_get_the_mirrors_password() {
    let mut machine = Machine::new();
    let (other, mirror) = (machine.serve(), machine.serve());
    machine.mirror = format!("http://me:secret@{}/channel", mirror.address);
    let index = machine.package("repodata.json");
    let base = format!(
        r#""info":{{"base_url":"http://{}/channel/{PLATFORM}/","#,
        other.address
    );
    write(&index, read(&index).replace(r#""info":{"#, &base));
    machine.install("21");
    assert_eq!(other.count("llvmdev"), 1);
    assert_eq!(other.count("authorization"), 0);
}

#[test]
fn an_edit_in_one_toolchain_does_not_reach_the_next() {
    let machine = Machine::new();
    let opt = machine.install("21").join("bin/opt");
    fs::write(opt, "21.1.9").unwrap();
    let next = machine.install("21 --with lld");
    assert_eq!(read(next.join("bin/opt")), "21.1.8");
}
