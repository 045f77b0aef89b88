//! `llvm-components-build`, under real Cargo and as values.

use std::ffi::OsString;
use std::path::Path;

use llvm_components_build::{Error, Link, LinkMode};
use llvm_components_tests::{Real, Sample, cargo, repository, run, scratch, write};

use crate::link::sysroots::install_arm64;

const X86: &str = "x86_64-unknown-linux-gnu";

fn directives(
    link: &Link,
    target: &str,
    variables: &[(&str, &Path)],
) -> Result<Vec<String>, Error> {
    let environment = |name: &str| match name {
        "TARGET" => Some(target.into()),
        "HOST" => Some(X86.into()),
        _ => variables
            .iter()
            .find(|(other, _)| *other == name)
            .map(|(_, value)| OsString::from(value)),
    };
    Ok(link
        .probe(environment)?
        .directives
        .iter()
        .map(ToString::to_string)
        .collect())
}

fn values<'a>(directives: &'a [String], key: &str) -> Vec<&'a str> {
    directives
        .iter()
        .filter_map(|line| line.strip_prefix(&format!("cargo::{key}=")))
        .collect()
}

/// A library crate that links LLVM as `table` says.
fn write_library(folder: &Path, name: &str, table: &str) {
    let build = repository().join("crates/build");
    let manifest = format!(
        "[package]\nname = '{name}'\nversion = '1.0.0'\nedition = '2024'\n[features]\nthe-gpu = []\n\
         [build-dependencies]\nllvm-components-build.path = {build:?}\n[package.metadata.llvm-components]\n{table}\n"
    );
    write(folder.join("Cargo.toml"), manifest);
    write(
        folder.join("build.rs"),
        "fn main() { llvm_components_build::link().unwrap(); }",
    );
    let source = r#"#![deny(warnings)]
        unsafe extern "C" { safe fn LLVMContextCreate() -> usize; }
        pub fn report() -> [bool; 4] {
            #[cfg(llvm_target = "nvptx")]
            { unsafe extern "C" { safe fn LLVMInitializeNVPTXTargetInfo(); } LLVMInitializeNVPTXTargetInfo(); }
            [LLVMContextCreate() != 0, cfg!(llvm_at_least = "13"), cfg!(llvm_component = "x86info"), cfg!(llvm_target = "nvptx")]
        }"#;
    write(folder.join("src/lib.rs"), source);
}

#[test]
fn a_dependency_links_offline_in_a_workspace_that_it_is_no_member_of() {
    let (_folder, folder) = scratch();
    let llvm = Real::newest().copy_to(&folder.join("moved llvm"));
    let table = "version = '>=13'\ncomponents = ['core']\noptional = ['x86info', 'csky']\nfeatures.the-gpu = ['nvptxinfo']";
    write(folder.join("other/Cargo.toml"), "[workspace]\n");
    write_library(&folder.join("other/vendored"), "vendored", table);
    write(
        folder.join("top/Cargo.toml"),
        "[workspace]\nresolver = '3'\nmembers = ['app']\n",
    );
    let manifest = "[package]\nname = 'app'\nedition = '2024'\n[dependencies]\nvendored.path = '../../other/vendored'\n";
    write(folder.join("top/app/Cargo.toml"), manifest);
    write(
        folder.join("top/app/src/main.rs"),
        r#"fn main() { println!("{:?}", vendored::report()); }"#,
    );
    let build = |arguments: &str, mode: &str| {
        let mut command = cargo(&folder.join("top"), &format!("run --offline{arguments}"));
        run(command
            .env("LLVM_COMPONENTS_PREFIX", &llvm.prefix)
            .env("LLVM_COMPONENTS_LINK", mode))
    };
    assert_eq!(build("", "static").success(), "[true, true, true, false]");
    let again = build("", "static");
    assert_eq!(again.success(), "[true, true, true, false]");
    assert!(!again.stderr.contains("Compiling vendored"));
    assert_eq!(
        build(" --features vendored/the-gpu", "static").success(),
        "[true, true, true, true]"
    );
    llvm.remove_libraries(|name| name.ends_with(".a"));
    assert!(
        build("", "static")
            .stderr
            .contains("LLVM_COMPONENTS_LINK=static or =shared")
    );
    assert_eq!(build("", "shared").success(), "[true, true, true, false]");
}

#[test]
fn a_library_for_a_jit_is_told_what_its_program_must_do() {
    const WARNING: &str = "does nothing for a program that depends on this library";
    let (_folder, folder) = scratch();
    let (engine, app) = (folder.join("engine"), folder.join("app"));
    write_library(&engine, "engine", "components = ['core']\nfor = 'jit'");
    let build = |folder: &Path, arguments: &str| {
        run(cargo(folder, arguments).env("LLVM_COMPONENTS_PREFIX", Real::newest().prefix))
    };
    let outcome = build(&engine, "check --offline");
    assert!(outcome.stderr.contains(WARNING), "{outcome:?}");

    write_library(&engine, "engine", "components = ['core']");
    let table = "components = []\nfor = 'jit'\n[dependencies]\nengine.path = '../engine'";
    write_library(&app, "app", table);
    write(app.join("src/lib.rs"), "");
    let source = r#"
        unsafe extern "C" { fn dlsym(handle: usize, name: *const std::ffi::c_char) -> usize; }
        #[unsafe(no_mangle)] pub extern "C" fn of_host() {}
        #[used] static KEPT: extern "C" fn() = of_host;
        fn main() { println!("{}", engine::report()[0] && unsafe { dlsym(0, c"of_host".as_ptr()) } != 0); }"#;
    write(app.join("src/main.rs"), source);
    let outcome = build(&app, "run --offline");
    assert_eq!(outcome.success(), "true");
    assert!(!outcome.stderr.contains(WARNING), "{outcome:?}");
}

#[test]
fn a_mistake_in_the_table_reads_well_when_unwrapped() {
    let (_folder, folder) = scratch();
    for (table, expected) in [
        (
            "components = ['core']\nverison = '19'",
            "Cargo.toml:11: in [package.metadata.llvm-components], `verison`: the keys are",
        ),
        (
            "components = ['core']\nversion = 19",
            r#"Cargo.toml:11: in [package.metadata.llvm-components], `version`: expected a value like ">=17""#,
        ),
        (
            "components = ['core']\nfeatures.gpu = ['nvptx']",
            "the package has no feature `gpu`",
        ),
        (
            "components = ['coer']",
            "has no component `coer`; did you mean `core`?\n",
        ),
    ] {
        write_library(&folder, "mistaken", table);
        let outcome = run(&mut cargo(&folder, "check --offline"));
        assert!(
            outcome.status != Some(0) && outcome.stderr.contains(expected),
            "{}",
            outcome.stderr
        );
    }
}

#[test]
fn directives_have_the_libraries_in_order_the_runtime_and_the_cfgs() {
    let (_folder, prefix) = scratch();
    Sample {
        version: "13.0.1",
        ..Sample::default()
    }
    .install(&prefix);
    let link = Link::new(["core"])
        .optional(["x86info", "nvptx"])
        .feature("off", ["mcjit"])
        .mode(LinkMode::Static);
    let found = directives(&link, X86, &[("LLVM_COMPONENTS_PREFIX", &prefix)]).unwrap();
    assert_eq!(
        values(&found, "rustc-link-search"),
        [format!("native={}/lib", prefix.display())]
    );
    assert_eq!(
        values(&found, "rustc-link-lib")
            .join(" ")
            .replace("static:-bundle=", "+"),
        "+LLVMX86Info +LLVMCore +LLVMSupport m stdc++"
    );
    assert_eq!(
        values(&found, "rustc-cfg").join(" ").replace('"', ""),
        "llvm_major=13 llvm_at_least=12 llvm_at_least=13 llvm_target=x86 llvm_built_target=x86 llvm_component=core llvm_component=x86info"
    );
    assert!(
        values(&found, "rerun-if-env-changed")
            .contains(&"LLVM_COMPONENTS_PREFIX_x86_64_unknown_linux_gnu")
    );

    let nothing = directives(
        &Link::default().feature("off", ["x86"]),
        X86,
        &[("LLVM_COMPONENTS_PREFIX", &prefix)],
    );
    assert!(values(&nothing.unwrap(), "rustc-link-lib").is_empty());

    write(
        prefix.join("lib/libLLVMSupport.a"),
        "!<arch>\n_ZN4llvm5TwineC1ERKNSt3__112basic_stringE",
    );
    let found = directives(&link, X86, &[("LLVM_COMPONENTS_PREFIX", &prefix)]).unwrap();
    assert_eq!(values(&found, "rustc-link-lib").last(), Some(&"c++"));
}

#[test]
fn a_cross_build_takes_the_targets_llvm_and_never_the_hosts() {
    let (_folder, folder) = scratch();
    let (host, sysroot) = (
        Sample::default().install(&folder.join("host")),
        folder.join("root"),
    );
    install_arm64(&sysroot);
    let (link, arm64) = (Link::new(["native"]), "aarch64-unknown-linux-gnu");
    let variables = [
        ("LLVM_COMPONENTS_PREFIX", &*host),
        (
            "LLVM_COMPONENTS_SYSROOT_aarch64_unknown_linux_gnu",
            &sysroot,
        ),
    ];
    let found = directives(&link, arm64, &variables).unwrap();
    assert!(
        values(&found, "rustc-link-search")
            .iter()
            .all(|folder| folder.contains(sysroot.to_str().unwrap()))
    );
    assert!(values(&found, "rustc-link-lib").contains(&"dylib:+verbatim=libz3.so"));
    assert!(values(&found, "rustc-cfg").contains(&r#"llvm_target="aarch64""#));
    assert!(
        values(&directives(&link, X86, &variables).unwrap(), "rustc-cfg")
            .contains(&r#"llvm_target="x86""#)
    );

    let refusal = directives(&link, arm64, &variables[..1])
        .unwrap_err()
        .to_string();
    assert!(
        refusal.contains("it is built for x86_64-pc-linux-gnu, not for aarch64"),
        "{refusal}"
    );
    let refusal = directives(&link, "x86_64-unknown-linux-musl", &[])
        .unwrap_err()
        .to_string();
    assert!(
        refusal.contains("set LLVM_COMPONENTS_SYSROOT_x86_64_unknown_linux_musl"),
        "{refusal}"
    );
}

#[test]
fn a_line_break_in_a_path_is_not_a_directive() {
    let (_folder, folder) = scratch();
    let prefix = Sample::default().install(&folder.join("a\ncargo::rustc-cfg=b"));
    let refusal = directives(
        &Link::new(["core"]),
        X86,
        &[("LLVM_COMPONENTS_PREFIX", &prefix)],
    )
    .unwrap_err();
    assert!(refusal.to_string().contains("line break"), "{refusal}");
}
