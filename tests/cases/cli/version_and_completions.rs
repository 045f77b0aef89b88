//! `--version`, shell completions and the man page.

use std::process::Command;

use llvm_components_tests::{Real, assert_has, product, run, scratch, write};

#[test]
fn the_version_flags_tell_the_product_from_llvm() {
    let llvm = Real::newest();
    assert_eq!(
        llvm.answer("--llvm-version"),
        llvm.llvm_config("--version").success()
    );
    assert_eq!(
        run(&mut product(["--version"])).success(),
        concat!("llvm-components ", env!("CARGO_PKG_VERSION"))
    );
}

#[test]
fn completions_and_the_man_page_know_the_flags_and_commands() {
    let (_folder, folder) = scratch();
    write(
        folder.join("completions"),
        run(&mut product(["completions", "bash"])).success(),
    );
    let complete = r#"source completions; COMP_WORDS=(llvm-components --libn); COMP_CWORD=1
        "$(complete -p llvm-components | awk '{print $(NF-1)}')" llvm-components --libn llvm-components; echo "${COMPREPLY[@]}""#;
    assert_eq!(
        run(Command::new("bash")
            .args(["-c", complete])
            .current_dir(&folder))
        .success(),
        "--libnames"
    );
    let page = run(&mut product(["man"])).success();
    assert_has(
        &page,
        &[
            ".TH llvm-components 1",
            r"\-\-system\-libs",
            "COMMAND classify",
        ],
    );
}
