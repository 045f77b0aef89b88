//! Answers without an installation.

use llvm_components_tests::{Real, fixture, product, read, run, scratch, write};

#[test]
fn a_written_catalog_answers_as_its_installation_and_says_what_it_is() {
    let llvm = Real::newest();
    let (_folder, folder) = scratch();
    let text = llvm.answer("catalog");
    assert!(!text.contains("/usr"));
    write(
        folder.join("mine.json"),
        format!("\u{feff}{}", text.replace('\n', "\r\n")),
    );
    let ask = |query: &str| {
        run(product(query.split(' '))
            .args(["--catalog", "mine.json"])
            .current_dir(&folder))
    };
    for query in [
        "--libs orcjit native",
        "--link-shared --libnames core",
        "--components --targets-built --llvm-version",
    ] {
        let answer = ask(query);
        assert_eq!(answer.success(), llvm.answer(query));
        assert!(
            answer
                .stderr
                .starts_with("note: this answer comes from the catalog of LLVM")
        );
    }
    assert_eq!(
        ask("--format json core").json()["llvm"]["source"],
        "catalog"
    );
    for query in [
        "--libfiles core",
        "--ldflags",
        "--cxxflags",
        "--libs --prefix",
    ] {
        ask(query).refusal(&["has names but no paths"]);
    }
}

#[test]
fn a_catalog_of_format_1_stays_readable() {
    let ask = |query: &str| {
        run(product(query.split(' '))
            .arg("--catalog")
            .arg(fixture("catalog-format-1.json")))
        .success()
    };
    assert_eq!(
        ask("--libs --system-libs ir engine"),
        "-lLLVMX86CodeGen -lLLVMMCJIT -lLLVMCore -lLLVMSupport\n-lm -lz"
    );
    assert_eq!(
        ask("--link-shared --libs x86"),
        "-lLLVM-19 -lLLVMX86CodeGen"
    );
    assert_eq!(
        ask("--llvm-version --has-rtti --assertion-mode --build-mode"),
        "19.1.7\nYES\nON\nDebug"
    );
}

#[test]
fn a_catalog_answers_as_its_installation_does() {
    let (llvm, (_folder, folder)) = (Real::family(), scratch());
    let file = folder.join("catalog.json");
    write(&file, llvm.answer("catalog"));
    for mode in ["", "--link-shared", "--link-static", "--for plugin"] {
        for names in [
            "clangTidy clangAST",
            "lld-drivers x86",
            "mlir-capi",
            "MLIRTableGen",
        ] {
            let query = format!("{mode} --libs {names}");
            let answer = run(product(query.split_whitespace())
                .arg("--catalog")
                .arg(&file));
            assert_eq!(answer.success(), llvm.answer(&query), "{query}");
        }
    }
    let again = run(product(["catalog", "--catalog"]).arg(&file)).success();
    assert_eq!(again, read(&file));
    run(&mut product(["--release", "19", "--libs", "lldELF"])).refusal(&["LLD", "catalog"]);
}
