//! Which LLVM answers: flags, variables, `PATH` and the usual places.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;

use llvm_components_tests::{Real, Sample, assert_has, product, run, scratch, write};

/// The product on a machine whose only LLVMs are `folder/llvm-*`, and whose PATH is `folder/bin`.
fn confined(folder: &Path, arguments: &str) -> Command {
    let mut command = product(arguments.split(' '));
    command
        .env("PATH", folder.join("bin"))
        .env("LLVM_COMPONENTS_SEARCH_PATH", folder.join("llvm-*"));
    command
}

fn install_three(folder: &Path) {
    for version in ["18.1.0rc", "19.0.0git", "20.1.0-rc1"] {
        Sample::with_version(version).install(&folder.join(format!("llvm-{}", &version[..2])));
    }
}

/// Puts on PATH an `llvm-config` that leaves a trace if it is run.
fn put_on_path(folder: &Path, prefix: &str) {
    let program = folder.join(prefix).join("bin/llvm-config");
    write(&program, "#!/bin/sh\n: >\"$0.ran\"\n");
    std::fs::set_permissions(&program, std::fs::Permissions::from_mode(0o755)).unwrap();
    std::fs::create_dir_all(folder.join("bin")).unwrap();
    symlink(program, folder.join("bin/llvm-config")).unwrap();
}

#[test]
fn every_way_to_name_an_installation_leads_to_it() {
    let llvm = Real::newest();
    let (_folder, folder) = scratch();
    symlink(&llvm.prefix, folder.join("link")).unwrap();
    let program = format!("llvm-config-{}", llvm.major);
    let package = llvm.prefix.join("lib/cmake/llvm");
    for choice in [
        llvm.prefix.join(""),
        package.join("LLVMConfig.cmake"),
        package,
        llvm.tool("llvm-config"),
        Path::new("/usr/bin").join(&program),
        program.into(),
        "link".into(),
        llvm.major.to_string().into(),
    ] {
        let answer = run(product(["--prefix", "--llvm"])
            .arg(&choice)
            .current_dir(&folder));
        assert_eq!(Path::new(&answer.success()), llvm.prefix, "{choice:?}");
    }
}

#[test]
fn the_flag_beats_the_variable_beats_path_beats_the_newest() {
    let (_folder, folder) = scratch();
    install_three(&folder);
    let version = |arguments: &str, variable: &Path| {
        run(confined(&folder, arguments).env("LLVM_COMPONENTS_PREFIX", variable)).success()
    };
    assert_eq!(version("--llvm-version", Path::new("")), "20.1.0-rc1");
    put_on_path(&folder, "llvm-18");
    assert_eq!(version("--llvm-version", Path::new("")), "18.1.0rc");
    assert_eq!(
        version("--llvm-version", &folder.join("llvm-19")),
        "19.0.0git"
    );
    assert_eq!(
        version("--llvm-version --llvm >=20", &folder.join("llvm-19")),
        "20.1.0-rc1"
    );
    assert!(!folder.join("llvm-18/bin/llvm-config.ran").exists());
}

#[test]
fn an_explicit_choice_never_falls_back() {
    let (_folder, folder) = scratch();
    install_three(&folder);
    run(&mut confined(&folder, "--libs core --llvm /nowhere"))
        .refusal(&["/nowhere", "does not exist"]);
    run(confined(&folder, "--libs core").env("LLVM_COMPONENTS_PREFIX", &folder))
        .refusal(&["LLVM_COMPONENTS_PREFIX", "LLVMConfig.cmake"]);
    run(&mut confined(&folder, "--libs core --llvm >=x"))
        .refusal(&["`>=x` is not a version requirement"]);
    run(&mut confined(&folder, "--libs core --llvm 21")).refusal(&[
        "llvm-20: its version 20.1.0-rc1 does not match `21`",
        "llvm-19: its",
        "llvm-18: its",
    ]);
}

#[test]
fn list_says_which_is_chosen_and_why_not_the_others() {
    let (_folder, folder) = scratch();
    install_three(&folder);
    write(folder.join("llvm-17/bin/opt"), "");
    let list = run(&mut confined(&folder, "list --llvm <20 --format json")).json();
    let reasons: Vec<_> = list["installations"]
        .as_array()
        .unwrap()
        .iter()
        .map(|one| one["passed_over"].as_str())
        .collect();
    let runtime_only = "it has no development files (LLVMConfig.cmake); install llvm-17-dev";
    assert_eq!(
        reasons,
        [
            None,
            Some("the newest comes first"),
            Some("its version 20.1.0-rc1 does not match `<20`"),
            Some(runtime_only)
        ]
    );
    let table = run(&mut confined(&folder, "list")).success();
    assert!(
        table
            .lines()
            .nth(1)
            .is_some_and(|row| row.starts_with("* 20.1.0-rc1") && row.ends_with("chosen")),
        "{table}"
    );
}

#[test]
fn a_damaged_llvm_on_path_is_reported_and_not_replaced() {
    let (_folder, folder) = scratch();
    install_three(&folder);
    put_on_path(&folder, "llvm-18");
    write(
        folder.join("llvm-18/lib/cmake/llvm/LLVMConfig.cmake"),
        "\nset(LLVM_",
    );
    run(&mut confined(&folder, "--libs core"))
        .refusal(&["llvm-18/lib/cmake/llvm/LLVMConfig.cmake:2"]);
    assert_eq!(
        run(&mut confined(&folder, "--llvm 19 --llvm-version")).success(),
        "19.0.0git"
    );
}

#[test]
fn without_any_llvm_names_come_from_the_newest_catalog_and_paths_fail() {
    let (_folder, folder) = scratch();
    let answer = run(&mut confined(&folder, "--libs demangle"));
    assert_eq!(answer.success(), "-lLLVMDemangle");
    assert_has(
        &answer.stderr,
        &["note: no LLVM was found", "toolchain install"],
    );
    for query in ["--libfiles core", "--cxxflags", "list", "catalog"] {
        run(&mut confined(&folder, query)).refusal(&[
            "found no LLVM",
            "PATH",
            folder.to_str().unwrap(),
        ]);
    }
}

#[test]
fn a_damaged_llvm_that_would_be_the_newest_is_reported_and_not_replaced() {
    let (_folder, folder) = scratch();
    install_three(&folder);
    write(folder.join("llvm-20/lib/cmake/llvm/LLVMConfig.cmake"), "");
    run(&mut confined(&folder, "--libs core"))
        .refusal(&["llvm-20/lib/cmake/llvm/LLVMConfig.cmake:1"]);
    assert_eq!(
        run(&mut confined(&folder, "--llvm 19 --llvm-version")).success(),
        "19.0.0git"
    );
    assert_has(
        run(&mut confined(&folder, "--llvm 19 list")).success(),
        &["* 19.0.0git"],
    );
}
