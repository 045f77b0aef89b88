//! `llvm-components-build`, under real Cargo and as values.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::Command;

use llvm_components_build::{Error, Link, LinkMode};
use llvm_components_tests::{
    Real, Sample, Vendor, assert_has, cargo, loaded_libraries, read, repository, run, scratch,
    write,
};

use super::sysroots::install_arm64;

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
    assert_has(
        build("", "static").stderr,
        &["LLVM_COMPONENTS_LINK=static or =shared"],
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
    assert_has(&outcome.stderr, &[WARNING]);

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
    Sample::with_version("13.0.1").install(&prefix);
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
    assert_has(
        &refusal,
        &["it is built for x86_64-pc-linux-gnu, not for aarch64"],
    );
    let refusal = directives(&link, "x86_64-unknown-linux-musl", &[])
        .unwrap_err()
        .to_string();
    assert_has(
        &refusal,
        &["set LLVM_COMPONENTS_SYSROOT_x86_64_unknown_linux_musl"],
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
    assert_has(refusal.to_string(), &["line break"]);
}

fn link_directives(llvm: &Real, target: &str, features: &str) -> Result<String, String> {
    let environment = |name: &str| match name {
        "TARGET" | "HOST" => Some(target.into()),
        "CARGO_CFG_TARGET_FEATURE" => Some(features.into()),
        "LLVM_COMPONENTS_PREFIX" => Some(llvm.prefix.clone().into()),
        _ => None,
    };
    let linked = Link::new(["core"])
        .probe(environment)
        .map_err(|error| error.to_string())?;
    let lines = linked.directives.iter().map(ToString::to_string);
    let values = lines.filter_map(|line| {
        let value = line.strip_prefix("cargo::rustc-link-lib=");
        Some(
            value
                .or(line.strip_prefix("cargo::rustc-link-arg="))?
                .to_owned(),
        )
    });
    Ok(values.collect::<Vec<_>>().join(" "))
}

#[test]
fn a_build_script_emits_what_rustc_needs_for_each() {
    let (_folder, folder) = scratch();
    let msvc = "x86_64-pc-windows-msvc";
    let dynamic = Vendor::Msvc.install(&folder.join("dynamic"));
    assert_eq!(
        link_directives(&dynamic, msvc, "sse2").unwrap(),
        "static:-bundle=LLVMCore static:-bundle=LLVMSupport zlibstatic zstd_static psapi delayimp \
         -delayload:shell32.dll -delayload:ole32.dll"
    );
    assert_has(
        link_directives(&dynamic, msvc, "crt-static,sse2").unwrap_err(),
        &["=-crt-static"],
    );
    let whole = Vendor::MsvcStaticDebug.install(&folder.join("static"));
    assert_has(
        link_directives(&whole, msvc, "").unwrap_err(),
        &["=+crt-static"],
    );
    assert!(
        link_directives(&whole, msvc, "crt-static")
            .unwrap()
            .ends_with("libcmtd /NODEFAULTLIB:libcmt")
    );

    let apple = Vendor::Apple.install(&folder.join("apple"));
    let line = link_directives(&apple, "aarch64-apple-darwin", "").unwrap();
    assert_has(&line, &["z zstd framework=CoreFoundation c++ -Wl,-rpath,"]);
    // The archive is now needed by its path, which Apple's linker cannot search for.
    write(apple.prefix.join("lib/libzstd.dylib"), "");
    let line = link_directives(&apple, "aarch64-apple-darwin", "").unwrap();
    assert_has(&line, &["z static:-bundle=zstd framework"]);
    for other in ["aarch64-apple-ios", "aarch64-unknown-linux-gnu"] {
        assert_has(
            link_directives(&apple, other, "").unwrap_err(),
            &["it is built for"],
        );
    }
    for other in ["x86_64-unknown-linux-ohos", "x86_64-unknown-linux-uclibc"] {
        assert_has(
            link_directives(&Real::newest(), other, "").unwrap_err(),
            &["it is built for"],
        );
    }
}

#[test]
fn a_build_script_follows_crt_static() {
    let (llvm, (_folder, folder)) = (Real::newest(), scratch());
    let build = repository().join("crates/build");
    write(
        folder.join("Cargo.toml"),
        format!(
            "[workspace]\n[package]\nname = 'whole'\nedition = '2024'\n\
             [build-dependencies]\nllvm-components-build.path = {build:?}\n\
             [package.metadata.llvm-components]\ncomponents = ['core']\n"
        ),
    );
    write(
        folder.join("build.rs"),
        "fn main() { llvm_components_build::link().unwrap(); }",
    );
    write(
        folder.join("src/main.rs"),
        "unsafe extern \"C\" { safe fn LLVMContextCreate() -> usize; }\n\
         fn main() { println!(\"{}\", LLVMContextCreate() != 0); }",
    );
    // These flags go to the program alone, so that its build script shares what others have built.
    let mut command = cargo(
        &folder,
        "build --offline --message-format=json --target host-tuple",
    );
    command.env("RUSTFLAGS", "-C target-feature=+crt-static");
    let messages = run(command.env("LLVM_COMPONENTS_PREFIX", &llvm.prefix)).success();
    let mut messages = messages
        .lines()
        .map(|line| line.parse::<serde_json::Value>().unwrap());
    let program = messages
        .find_map(|one| Some(one["executable"].as_str()?.to_owned()))
        .unwrap();
    assert_eq!(run(&mut Command::new(&program)).success(), "true");
    assert_eq!(loaded_libraries(Path::new(&program)), "");
}

/// Cargo passes no linker flag on to a dependent package, and a static program of rustc's cannot
/// start without relaxation.
#[test]
#[cfg_attr(not(conda_llvm), ignore = "needs conda-forge's LLVM")]
fn a_rust_program_on_condas_llvm_runs_when_gnu_ld_links_it() {
    let (llvm, (_folder, folder)) = (Real::conda(), scratch());
    let example = repository().join("examples/jit");
    let build = repository().join("crates/build");
    write(
        folder.join("engine/Cargo.toml"),
        format!(
            "[package]\nname = 'engine'\nedition = '2024'\n\
             [build-dependencies]\nllvm-components-build.path = {build:?}\n\
             [package.metadata.llvm-components]\ncomponents = ['engine', 'irreader']\n"
        ),
    );
    fs::copy(example.join("build.rs"), folder.join("engine/build.rs")).unwrap();
    let source = read(example.join("src/main.rs"));
    write(
        folder.join("engine/src/lib.rs"),
        source.replace("fn main()", "pub fn main()"),
    );
    write(
        folder.join("Cargo.toml"),
        "[workspace]\n[package]\nname = 'dependent'\nedition = '2024'\n[dependencies]\nengine.path = 'engine'\n",
    );
    write(folder.join("src/main.rs"), "fn main() { engine::main(); }");
    for flags in ["", " -C target-feature=+crt-static"] {
        let mut command = cargo(&folder, "run --offline --target host-tuple");
        command.env("RUSTFLAGS", format!("-C link-arg=-fuse-ld=bfd{flags}"));
        let printed = run(command.env("LLVM_COMPONENTS_PREFIX", &llvm.prefix)).success();
        assert_has(&printed, &["42"]);
    }
}
