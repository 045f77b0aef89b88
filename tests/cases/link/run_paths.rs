//! A line gives a program that runs: without relaxation, with a run path, and with its functions
//! exported for a JIT.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use llvm_components_tests::{
    Outcome, Real, Sample, cargo, fixture, product, repository, run, run_with_input, scratch, write,
};

const NO_RELAX: &str = "-Wl,--no-relax";
const LINE: &str = "--quote-paths --ldflags --libs --system-libs orcjit irreader native";

/// Links the JIT with GNU ld.
fn link_jit(llvm: &Real, flags: &[&str], line: Vec<String>, output: &Path) {
    let mut compiler = Command::new("c++");
    compiler.args(["-fuse-ld=bfd", "-xc"]).args(flags);
    compiler.args(llvm.ask("--quote-paths --cflags").words());
    compiler.arg(fixture("programs/host_jit.c")).arg("-xnone");
    run(compiler.args(line).arg("-o").arg(output)).success();
}

fn start(program: &Path, arguments: &[&str]) -> Outcome {
    run(Command::new(program)
        .args(arguments)
        .env_remove("LD_LIBRARY_PATH"))
}

#[test]
#[cfg_attr(not(conda_llvm), ignore = "needs conda-forge's LLVM")]
fn a_jit_on_condas_llvm_runs_in_each_mode_and_kind() {
    let (llvm, (_folder, folder)) = (Real::conda(), scratch());
    let program = folder.join("jit");
    for choice in ["--link-static", "--link-shared", "--for static-executable"] {
        link_jit(
            &llvm,
            &[],
            llvm.ask(&format!("{choice} {LINE}")).words(),
            &program,
        );
        assert_eq!(start(&program, &["alone"]).success(), "42", "{choice}");
    }

    let library = folder.join("libjit.so");
    let flags = ["-shared", "-fPIC", "-DWITHOUT_MAIN"];
    link_jit(
        &llvm,
        &flags,
        llvm.ask(&format!("--for library {LINE}")).words(),
        &library,
    );
    write(
        folder.join("main.c"),
        "int run_jit(int); int main() { return run_jit(0) != 42; }",
    );
    run(Command::new("cc")
        .arg(folder.join("main.c"))
        .arg(&library)
        .arg("-o")
        .arg(&program))
    .success();
    start(&program, &[]).success();
}

#[test]
fn a_jit_calls_its_host_and_needs_explains_when_it_cannot() {
    let (llvm, (_folder, folder)) = (Real::newest(), scratch());
    let program = folder.join("jit");
    link_jit(
        &llvm,
        &[],
        llvm.ask(&format!("--link-shared {LINE}")).words(),
        &program,
    );
    let failure = start(&program, &[]);
    assert_eq!(failure.status, Some(1));
    let mut needs = product(["needs", "--format", "json", "--llvm"]);
    let hint = &run_with_input(needs.arg(&llvm.prefix), &failure.stderr).json()["hints"][0];
    assert_eq!(hint["kind"], "jit-symbols");
    let text = hint["text"].as_str().unwrap();
    assert!(
        text.contains("twice") && text.contains("--for jit"),
        "{text}"
    );

    link_jit(
        &llvm,
        &[],
        llvm.ask(&format!("--for jit --link-shared {LINE}")).words(),
        &program,
    );
    assert_eq!(start(&program, &[]).success(), "42");
}

#[test]
fn a_distributions_lines_have_neither_flag() {
    for llvm in Real::all()
        .iter()
        .filter(|llvm| llvm.prefix.starts_with("/usr/lib"))
    {
        let folder = format!("-L{}/lib", llvm.prefix.display());
        for mode in ["--link-static", "--link-shared"] {
            assert_eq!(
                llvm.ask(&format!("{mode} --ldflags core")).success(),
                folder
            );
            assert_eq!(
                llvm.stand_in(&format!("{mode} --ldflags")).success(),
                folder
            );
        }
    }
}

/// A sample whose libLLVM and zlib are in its own `lib`.
fn with_shared_libraries(triple: &'static str, prefix: &Path) -> Real {
    let sample = Sample {
        triple,
        system: "ZLIB::ZLIB".into(),
        files: &[
            "libLLVM.so",
            "libLLVM.dylib",
            "libLLVM.dll.a",
            "libz.so",
            "libz.a",
        ],
        ..Sample::default()
    };
    sample.installed(prefix)
}

/// The words of `--ldflags` that are no folders to search.
fn options(outcome: Outcome) -> Vec<String> {
    let mut words = outcome.words();
    words.retain(|word| !word.starts_with("-L"));
    words
}

#[test]
fn each_flag_is_there_only_where_it_helps() {
    const LINUX: &str = "x86_64-pc-linux-gnu";
    for (triple, query, has_no_relax, has_run_path) in [
        (LINUX, "--link-static", true, true),
        (LINUX, "--link-static --no-rpath", true, false),
        (LINUX, "--link-shared", false, true),
        (LINUX, "--for library", true, true),
        (LINUX, "--for jit", true, true),
        (LINUX, "--for plugin --link-shared", false, true),
        (LINUX, "--for static-executable", true, false),
        ("aarch64-unknown-linux-gnu", "--link-static", false, true),
        ("x86_64-apple-darwin23", "--link-static", false, false),
        ("x86_64-apple-darwin23", "--link-shared", false, true),
        ("x86_64-w64-windows-gnu", "--link-shared", false, false),
    ] {
        let (_folder, prefix) = scratch();
        let llvm = with_shared_libraries(triple, &prefix);
        let flags = options(llvm.ask(&format!("--quote-paths --ldflags {query} core")));
        let run_path = format!("-Wl,-rpath,{}/lib", prefix.display());
        assert_eq!(
            (flags.contains(&NO_RELAX.into()), flags.contains(&run_path)),
            (has_no_relax, has_run_path),
            "{triple} {query}: {flags:?}"
        );
    }
}

#[test]
fn the_stand_in_adds_no_run_path() {
    let (_folder, prefix) = scratch();
    let llvm = with_shared_libraries("x86_64-pc-linux-gnu", &prefix);
    assert_eq!(
        options(llvm.stand_in("--quote-paths --ldflags")),
        [NO_RELAX]
    );
    assert_eq!(
        options(llvm.stand_in("--quote-paths --ldflags --link-shared")),
        [""; 0]
    );
}

#[test]
fn a_run_path_in_a_sysroot_is_as_the_target_sees_it() {
    let (_folder, sysroot) = scratch();
    for (prefix, expected) in [
        ("opt/llvm", vec!["-Wl,-rpath,/opt/llvm/lib"]),
        ("usr", vec![]),
        ("usr/lib/llvm-19", vec![]),
        ("usr/lib64/llvm/19", vec![]),
        (
            "usr/lib/python3/llvm",
            vec!["-Wl,-rpath,/usr/lib/python3/llvm/lib"],
        ),
    ] {
        with_shared_libraries("aarch64-unknown-linux-gnu", &sysroot.join(prefix));
        let mut query = product(["--quote-paths", "--link-shared", "--ldflags", "--sysroot"]);
        query.arg(&sysroot).args(["--llvm", &format!("/{prefix}")]);
        assert_eq!(options(run(&mut query)), expected);
    }
}

#[test]
fn a_folder_with_a_colon_is_no_run_path() {
    let (_folder, folder) = scratch();
    let llvm = with_shared_libraries("x86_64-pc-linux-gnu", &folder.join("a:b"));
    let outcome = llvm.ask("--quote-paths --link-shared --ldflags");
    assert!(
        outcome.stderr.contains("cannot be a run path"),
        "{outcome:?}"
    );
    assert_eq!(options(outcome), [""; 0]);
}

/// A copy with a libLLVM of its own, which has the same name as the system's.
fn with_own_libllvm(prefix: &Path) -> (Real, PathBuf) {
    let original = Real::newest();
    let real = original
        .prefix
        .join("lib/libLLVM.so")
        .canonicalize()
        .unwrap();
    let llvm = original.copy_to(prefix);
    llvm.remove_libraries(|name| name.starts_with("libLLVM") && name.contains(".so"));
    let own = prefix.join("lib").join(real.file_name().unwrap());
    fs::copy(&real, &own).unwrap();
    symlink(&own, prefix.join("lib/libLLVM.so")).unwrap();
    (llvm, own)
}

#[test]
fn a_program_loads_the_llvm_that_it_was_linked_with() {
    let (_folder, folder) = scratch();
    let (llvm, own) = with_own_libllvm(&folder.join("with, a comma"));
    write(
        folder.join("a.c"),
        "void *LLVMContextCreate(void); int main() { return !LLVMContextCreate(); }",
    );
    let line = llvm
        .ask("--quote-paths --link-shared --ldflags --libs core")
        .words();
    run(Command::new("cc")
        .args(["a.c", "-o", "by_hand"])
        .args(line)
        .current_dir(&folder))
    .success();

    write(
        folder.join("llvm.cmake"),
        llvm.ask("cmake --link-shared --name llvm core").success() + "\n",
    );
    write(
        folder.join("CMakeLists.txt"),
        "cmake_minimum_required(VERSION 3.13)\nproject(a C)\nset(CMAKE_SKIP_RPATH ON)\n\
         include(llvm.cmake)\nadd_executable(by_cmake a.c)\ntarget_link_libraries(by_cmake llvm)\n",
    );
    run(Command::new("sh")
        .args(["-ec", "cmake -G Ninja . && ninja"])
        .current_dir(&folder))
    .success();
    write(
        folder.join("own.pc"),
        llvm.ask("pkg-config --link-shared --name own core")
            .success()
            + "\n",
    );
    let mut pkg_config = Command::new("pkg-config");
    let line = run(pkg_config.args(["--libs", "./own.pc"]).current_dir(&folder)).words();
    run(Command::new("cc")
        .args(["a.c", "-o", "by_pkg_config"])
        .args(line)
        .current_dir(&folder))
    .success();
    for program in ["by_hand", "by_cmake", "by_pkg_config"] {
        let loaded = run(Command::new("ldd").arg(folder.join(program))).success();
        assert!(loaded.contains(own.to_str().unwrap()), "{loaded}");
    }
    let file = llvm.ask("pkg-config --link-static core").success();
    assert!(file.contains(NO_RELAX), "{file}");
}

/// What `doctor` finds, with one variable set.
fn findings(
    llvm: &Real,
    variable: &str,
    value: impl AsRef<std::ffi::OsStr>,
) -> (Option<i32>, String) {
    let outcome = run(product(["doctor", "--llvm"])
        .arg(&llvm.prefix)
        .env(variable, value));
    (outcome.status, outcome.stdout)
}

#[test]
fn doctor_says_which_step_of_its_trial_failed() {
    let (_folder, folder) = scratch();
    let (llvm, own) = with_own_libllvm(&folder);
    let (status, text) = findings(&llvm, "CXX", "no-such-compiler -O2");
    assert!(
        status == Some(0) && text.contains("`no-such-compiler` cannot be run"),
        "{text}"
    );
    let (status, text) = findings(&llvm, "CXXFLAGS", "-nostdinc");
    assert!(
        status == Some(1) && text.contains("cannot compile"),
        "{text}"
    );

    // Without archives, the shared line is the only one to try.
    llvm.remove_libraries(|name| name.starts_with("libLLVM") && name.ends_with(".a"));
    let (status, text) = findings(&llvm, "LDFLAGS", "-lno-such-library");
    assert!(
        status == Some(1) && text.contains("cannot link a small JIT with the shared line"),
        "{text}"
    );
    let real = Real::newest()
        .prefix
        .join("lib/libLLVM.so")
        .canonicalize()
        .unwrap();
    assert_ne!(real, own);
    let (status, text) = findings(&llvm, "LD_LIBRARY_PATH", real.parent().unwrap());
    assert!(
        status == Some(1) && text.contains("loads another LLVM"),
        "{text}"
    );
}

#[test]
fn doctor_blames_the_users_settings_and_not_the_llvm() {
    let (_folder, folder) = scratch();
    let (llvm, _) = with_own_libllvm(&folder);
    // Without archives, the shared line is the only one to try.
    llvm.remove_libraries(|name| name.starts_with("libLLVM") && name.ends_with(".a"));
    let outcome = run(product(["doctor", "--llvm"])
        .arg(&llvm.prefix)
        .env("CXX", "gcc"));
    assert_eq!(outcome.status, Some(1));
    for part in ["CXX is `gcc`", "CXX is a C compiler"] {
        assert!(outcome.stdout.contains(part), "{outcome:?}");
    }
    assert!(
        outcome.stderr.contains("no error in its files"),
        "{outcome:?}"
    );
}

#[test]
#[cfg_attr(not(conda_llvm), ignore = "needs conda-forge's LLVM")]
fn doctor_names_a_flag_that_cannot_go_with_the_line() {
    let llvm = Real::conda();
    let (_, text) = findings(&llvm, "LDFLAGS", "-static-pie");
    for part in [
        "LDFLAGS is `-static-pie`",
        "leave out -static-pie",
        NO_RELAX,
    ] {
        assert!(text.contains(part), "{text}");
    }
    let clang = Real::family().tool("clang++");
    let (_, text) = findings(&llvm, "CXX", format!("{} -stdlib=libc++", clang.display()));
    assert!(text.contains("leave out -stdlib=libc++"), "{text}");
    assert!(text.lines().all(|line| line.len() < 160), "{text}");
}

#[test]
fn needs_gives_the_run_path_for_a_library_that_the_loader_lacks() {
    let (_folder, folder) = scratch();
    let (llvm, own) = with_own_libllvm(&folder);
    let own_flag = format!("`-Wl,-rpath,{}/lib`", folder.display());
    for (file, kind, flag) in [
        (
            own.file_name().unwrap().to_str().unwrap(),
            "library-folder",
            own_flag.as_str(),
        ),
        ("libLLVM.so.99.1", "library-folder", "-Wl,-rpath,DIR"),
        ("libzstd.so.1", "system-library", "-Wl,-rpath,DIR"),
    ] {
        let log = format!(
            "./jit: error while loading shared libraries: {file}: \
             cannot open shared object file: No such file or directory\n"
        );
        let mut needs = product(["needs", "--format", "json", "--llvm"]);
        let hint = &run_with_input(needs.arg(&llvm.prefix), log).json()["hints"][0];
        assert_eq!(hint["kind"], kind);
        assert!(hint["text"].as_str().unwrap().contains(flag), "{hint}");
    }
}

#[test]
fn doctor_runs_nothing_for_another_machine() {
    let (_folder, folder) = scratch();
    let llvm = Real::newest().copy_to(&folder.join("opt/llvm"));
    let mut in_sysroot = product(["doctor", "--format", "json", "--sysroot", "/", "--llvm"]);
    let report = run(in_sysroot.arg(&llvm.prefix).env("CXX", "false")).json();
    assert_eq!(report["tried_jit"], false);
    llvm.edit("LLVMConfig.cmake", |text| {
        text + "set(LLVM_HOST_TRIPLE x86_64-unknown-freebsd14)\n"
    });
    let mut for_other = product(["doctor", "--format", "json", "--llvm"]);
    let outcome = run(for_other.arg(&llvm.prefix).env("CXX", "false"));
    assert!(
        outcome.stdout.contains(r#""tried_jit": false"#),
        "{outcome:?}"
    );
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
    let source = fs::read_to_string(example.join("src/main.rs")).unwrap();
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
        assert!(printed.contains("42"), "{printed}");
    }
}
