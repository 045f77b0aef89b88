//! `--for`: plugins, libraries with LLVM inside, and static programs.

use std::fs;
use std::process::Command;

use llvm_components_tests::{
    EMITTED, Real, Sample, assert_has, fixture, loaded_libraries, run, scratch, tool, write,
};

const LINE: &str = "--ldflags --libs --system-libs";

#[test]
fn opt_and_clang_load_a_plugin() {
    let (llvm, (_folder, folder)) = (Real::newest(), scratch());
    let object = llvm.compile("family/pass_plugin.cpp", "--for plugin", &folder);
    let needs = run(llvm.command("needs").arg(&object));
    assert_has(&needs.stderr, &["--for plugin"]);
    write(folder.join("f.ll"), "define void @f() { ret void }");
    write(folder.join("f.c"), "void f(void) {}");

    // The second is an LLVM whose tools have it inside, and offer its symbols to a plugin.
    let with_static_tools = llvm.copy_to(&folder.join("copy"));
    with_static_tools.edit("LLVMConfig.cmake", |text| {
        text + "set(LLVM_LINK_LLVM_DYLIB OFF)\n"
    });
    for (asked, has_libllvm) in [(&llvm, true), (&with_static_tools, false)] {
        let line = asked.ask(&format!(
            "--quote-paths --for plugin {LINE} {}",
            needs.success()
        ));
        run(tool("c++", &folder, "-shared pass_plugin.o -o greet.so").args(line.words())).success();
        assert_eq!(
            loaded_libraries(&folder.join("greet.so")).contains("LLVM"),
            has_libllvm
        );
        for (host, arguments) in [
            (
                "opt",
                "-load-pass-plugin ./greet.so -O1 -disable-output f.ll",
            ),
            ("clang", "-fpass-plugin=./greet.so -O1 -c f.c"),
        ] {
            let outcome = run(&mut tool(llvm.tool(host), &folder, arguments));
            outcome.success();
            assert_eq!(outcome.stderr, "greetings to 1 function\n");
        }
    }
}

#[test]
#[cfg_attr(not(all(llvm = "19", llvm = "22")), ignore = "needs LLVM 19 and 22")]
fn a_library_with_one_llvm_inside_works_beside_another() {
    let (inside, outside, (_folder, folder)) = (Real::release(19), Real::release(22), scratch());
    inside.compile("family/library.cpp", "--for library", &folder);
    write(folder.join("own.cpp"), "int answer() { return 42; }");
    run(&mut tool("c++", &folder, "-fPIC -c own.cpp")).success();
    run(&mut tool("ar", &folder, "rcs libown.a own.o")).success();
    let flags = outside
        .ask(&format!("--link-shared --cflags {LINE} core"))
        .words();
    run(tool("cc", &folder, "-o host")
        .arg(fixture("family/host.c"))
        .args(flags))
    .success();
    write(
        folder.join("hide.map"),
        inside.answer("--version-script core"),
    );

    for extra in [
        "-fuse-ld=bfd",
        "-fuse-ld=lld",
        "-Wl,--version-script=hide.map",
    ] {
        let arguments = format!("-shared -Wl,--no-undefined {extra} library.o libown.a -o mine.so");
        let mut linker = tool("cc", &folder, &arguments);
        linker.arg("-B").arg(inside.prefix.join("bin"));
        run(linker.args(inside.ask(&format!("--for library {LINE} core")).words())).success();
        let printed = run(&mut tool(folder.join("host"), &folder, "./mine.so")).success();
        assert_eq!(printed, "library 19  ret i32 42\nhost 22");

        let exported = run(&mut tool("nm", &folder, "-D --defined-only mine.so")).success();
        assert_has(&exported, &["T describe", "T _Z6answerv"]);
        // Without the script, the copies of templates in the library's own object remain.
        let is_llvms = |line: &&str| line.contains(" _ZN4llvm") || line.contains(" LLVM");
        let mut of_llvm: Vec<&str> = exported.lines().filter(is_llvms).collect();
        if !extra.contains("version-script") {
            of_llvm.retain(|line| line.contains(" T "));
        }
        assert_eq!(of_llvm, [""; 0]);
    }
}

#[test]
fn a_c_compiler_links_a_static_program() {
    let (llvm, (_folder, folder)) = (Real::newest(), scratch());
    let line = llvm.ask(&format!(
        "--for static-executable --cflags {LINE} x86 nvptx"
    ));
    assert_has(&line.stderr, &["left out -lz3"]);
    let mut compiler = tool("cc", &folder, "-s -o emit");
    run(compiler.arg(fixture("programs/emit.c")).args(line.words())).success();
    assert_eq!(
        run(&mut Command::new(folder.join("emit"))).success(),
        EMITTED
    );
    assert_eq!(loaded_libraries(&folder.join("emit")), "");
}

#[test]
fn a_static_program_gets_what_its_system_archives_need() {
    let (_folder, prefix) = scratch();
    let sample = Sample {
        system: "Spool::Spool;/gone/libz3.so".into(),
        files: &["libspool.a", "libreel.so"],
        ..Sample::default()
    };
    let query = "--for static-executable --system-libs core";
    write(
        prefix.join("lib/pkgconfig/spool.pc"),
        "Requires.private: wire >= 1\nLibs: -lspool\n",
    );
    write(
        prefix.join("lib/pkgconfig/wire.pc"),
        "Libs: -L${libdir} -lreel -lm\r\n",
    );
    sample
        .ask(&prefix, query)
        .refusal(&["libreel.a for LLVMSupport", "libreel-dev"]);
    write(prefix.join("lib/libreel.a"), "");
    assert_eq!(
        sample.ask(&prefix, query).success(),
        "-lspool -lreel -lm -lstdc++"
    );
    let error = Real::family().ask("--for static-executable --libs clangStaticAnalyzerCore");
    error.refusal(&["libz3.a for clangStaticAnalyzerCore"]);
}

#[test]
fn cmake_builds_a_library_and_a_static_program() {
    let (llvm, (_folder, folder)) = (Real::newest(), scratch());
    for kind in ["library", "static-executable"] {
        let code = llvm.answer(&format!("cmake --for {kind} --name {kind} core"));
        write(folder.join(format!("{kind}.cmake")), code + "\n");
    }
    write(
        folder.join("use.c"),
        "#include <llvm-c/Core.h>\nint main() { return !LLVMContextCreate(); }",
    );
    write(
        folder.join("CMakeLists.txt"),
        "cmake_minimum_required(VERSION 3.13)\nproject(kinds C)\n\
         include(library.cmake)\ninclude(static-executable.cmake)\n\
         add_library(inside SHARED use.c)\ntarget_link_libraries(inside PRIVATE library)\n\
         add_executable(whole use.c)\ntarget_link_libraries(whole PRIVATE static-executable)\n",
    );
    run(tool("sh", &folder, "-ec").arg("cmake -G Ninja . && ninja && ./whole")).success();
    assert_eq!(loaded_libraries(&folder.join("whole")), "");
    let exported = run(&mut tool("nm", &folder, "-D --defined-only libinside.so")).success();
    assert!(
        exported.contains("main") && !exported.to_lowercase().contains("llvm"),
        "{exported}"
    );
}

#[test]
fn apples_linker_hides_a_librarys_llvm_and_leaves_a_plugins_to_the_host() {
    let (tools, (_folder, folder)) = (Real::newest(), scratch());
    let sample = Sample {
        triple: "arm64-apple-darwin23",
        system: String::new(),
        ..Sample::default()
    };
    let llvm = sample.installed(&folder.join("llvm"));
    write(
        folder.join("support.c"),
        "int LLVMWidth(void) { return 1; }",
    );
    write(
        folder.join("mine.c"),
        "int LLVMWidth(void); int mine(void) { return LLVMWidth(); }",
    );
    let clang = |arguments: &str| {
        let mut command = tool(tools.tool("clang"), &folder, "--target=arm64-apple-macos13");
        command.args(arguments.split(' '));
        command
    };
    run(&mut clang("-c support.c mine.c")).success();
    fs::remove_file(llvm.prefix.join("lib/libLLVMSupport.a")).unwrap();
    run(&mut tool(
        tools.tool("llvm-ar"),
        &folder,
        "rcs llvm/lib/libLLVMSupport.a support.o",
    ))
    .success();
    for (kind, expected) in [("library", "T _mine"), ("plugin", "U _LLVMWidth")] {
        let line = llvm.ask(&format!(
            "--quote-paths --for {kind} --ldflags --libs support"
        ));
        run(clang("-fuse-ld=lld -nostdlib -shared mine.o -o mine.dylib").args(line.words()))
            .success();
        let global = run(&mut tool(tools.tool("llvm-nm"), &folder, "-g mine.dylib")).success();
        assert!(
            global.contains(expected) && !global.contains("T _LLVM"),
            "{global}"
        );
    }
}

#[test]
fn a_kind_that_cannot_work_gets_a_warning_or_an_error() {
    let (_folder, prefix) = scratch();
    let sample = Sample::with_settings("set(LLVM_ENABLE_PLUGINS OFF)\nset(LLVM_ENABLE_PIC OFF)");
    let plugin = sample.ask(&prefix, "--for PLUGIN --libs core");
    assert_eq!(plugin.success(), "");
    assert_has(&plugin.stderr, &["cannot load plugins"]);
    let json = sample
        .ask(&prefix, "--for library --libs core --format json")
        .json();
    assert!(
        json["warnings"][0]
            .as_str()
            .unwrap()
            .contains("LLVM_ENABLE_PIC")
    );
    for (kind, mode) in [
        ("plugin", "--link-static"),
        ("library", "--link-shared"),
        ("static-executable", "--link-shared"),
    ] {
        let outcome = sample.ask(&prefix, &format!("--for {kind} {mode} --libs core"));
        outcome.refusal(&[&format!("leave out {mode}")]);
    }
}
