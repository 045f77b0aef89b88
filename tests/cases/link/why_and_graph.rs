//! `why` and `graph`.

use std::collections::BTreeSet;
use std::process::Command;

use llvm_components_tests::{
    Real, Sample, assert_has, product, run, run_with_input, scratch, write,
};

#[test]
fn why_gives_the_shortest_chain_however_the_library_is_spelt() {
    let (_folder, prefix) = scratch();
    let llvm = Sample {
        system: "ZLIB::ZLIB".into(),
        ..Sample::default()
    }
    .installed(&prefix);
    for library in [
        "support",
        "LLVMSupport",
        "-lLLVMSupport",
        "/lib/libLLVMSupport.a",
        "LLVMSupport.lib",
    ] {
        assert_eq!(
            llvm.answer(&format!("why {library} mcjit,X86")),
            "X86: LLVMX86Info -> LLVMSupport"
        );
    }
    for library in ["z", "-lz", "zlib", "libz.so.1", "ZLIB::ZLIB"] {
        assert_eq!(
            llvm.answer(&format!("why {library} core")),
            "core: LLVMCore -> LLVMSupport -> -lz"
        );
    }
    assert_eq!(
        llvm.ask("why --format json ffi all").json()["chain"],
        serde_json::json!(["LLVMInterpreter", "-lffi"])
    );
    llvm.ask("why ffi core")
        .refusal(&["nothing in `core` needs ffi"]);
    llvm.ask("why suport core")
        .refusal(&["did you mean `support`?"]);
}

#[test]
fn a_tree_has_sizes_and_costs_and_no_implied_edge() {
    let (_folder, prefix) = scratch();
    let llvm = Sample::default().installed(&prefix);
    llvm.edit("LLVMExports.cmake", |text| {
        text.replace("LLVMCore;LLVMX86Info", "LLVMSupport;LLVMCore;LLVMX86Info")
    });
    write(prefix.join("lib/libLLVMCore.a"), vec![0; 3 << 19]);
    write(prefix.join("lib/libLLVMSupport.a"), vec![0; 2048]);
    let tree = "\
LLVMX86CodeGen  0 KiB
├─ LLVMX86Info  0 KiB
│  └─ LLVMSupport  2 KiB
└─ LLVMCore  1.5 MiB
   └─ LLVMSupport  (above)

x86: 4 libraries, 1.5 MiB
support: 1 library, 2 KiB
together: 4 libraries, 1.5 MiB";
    assert_eq!(llvm.answer("graph x86 support"), tree);
}

#[test]
fn the_edges_are_those_that_graphviz_keeps() {
    let llvm = Real::newest();
    let catalog = llvm.ask("catalog").json();
    let graph = llvm.ask("graph --format json x86 orcjit").json();
    let edges = |libraries: &serde_json::Value| -> BTreeSet<String> {
        let shown = |name| {
            graph["libraries"]
                .as_array()
                .unwrap()
                .iter()
                .any(|node| node["name"] == name)
        };
        let libraries = libraries
            .as_array()
            .unwrap()
            .iter()
            .filter(|library| shown(library["name"].clone()));
        let pairs = libraries.flat_map(|from| {
            from["needs"]
                .as_array()
                .into_iter()
                .flatten()
                .map(|to| format!("{} -> {to};", from["name"]))
        });
        pairs.map(|edge| edge.replace('"', "")).collect()
    };
    let whole = format!(
        "digraph {{ {} }}",
        String::from_iter(edges(&catalog["libraries"]))
    );
    let reduced = run_with_input(&mut Command::new("tred"), whole).success();
    let reduced: BTreeSet<String> = reduced
        .lines()
        .filter(|line| line.contains("->"))
        .map(|line| line.trim().into())
        .collect();
    assert_eq!(edges(&graph["libraries"]), reduced);
    assert!(reduced.len() > 50);
}

#[test]
fn names_with_quotes_and_brackets_stay_text() {
    let (_folder, folder) = scratch();
    let catalog = r#"{"format": 1, "version": "19.1.7", "host_triple": "x86_64-linux-gnu", "libraries":
        [{"name": "LLVMCore", "needs": ["a\"] [b]<i>&lt;\\N"]}, {"name": "a\"] [b]<i>&lt;\\N"}]}"#;
    write(folder.join("odd.json"), catalog);
    let draw = |format: &str| {
        run(
            product(["graph", "core", "--catalog", "odd.json", "--format", format])
                .current_dir(&folder),
        )
        .success()
    };
    let picture = run_with_input(Command::new("dot").arg("-Tsvg"), draw("dot")).success();
    assert_has(&picture, &[r">a&quot;] [b]&lt;i&gt;&amp;lt;\N</text>"]);
    assert_has(
        draw("mermaid"),
        &[r#"n1["a#34;#93;#32;#91;b#93;#60;i#62;#38;lt#59;#92;N"]"#],
    );
}

#[test]
fn a_long_chain_gives_a_tree_of_linear_size() {
    let (_folder, prefix) = scratch();
    Sample::chain(&prefix, 20_000);
    let tree = Real { prefix, major: 19 }.ask("graph chain0").success();
    assert!(tree.contains("LLVMChain19999") && tree.len() < 20_000 * 200);
}

#[test]
fn why_and_graph_follow_either_link() {
    let llvm = Real::family();
    assert_eq!(llvm.answer("why -lz lldELF"), "lldELF: lldELF -> -lz");
    let chain = llvm.answer("why libclangLex.a clangAST");
    assert_eq!(chain, "clangAST: clangAST -> clangLex");
    llvm.ask("why MLIRIR clangAST")
        .refusal(&["nothing in `clangAST` needs MLIRIR"]);
    llvm.ask("why demangle clangLex").refusal(&["nothing in"]);
    let chain = llvm.answer("why --link-static demangle clangLex");
    assert!(chain.ends_with("LLVMSupport -> LLVMDemangle"), "{chain}");
    assert!(!llvm.answer("graph MLIRIR").contains("LLVMSupport"));
    assert_has(llvm.answer("graph --link-static MLIRIR"), &["LLVMSupport"]);
}
