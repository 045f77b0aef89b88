//! A recipe inside the builds of CMake, Make, Meson and Cargo.

use llvm_components_tests::{Real, Tree, assert_has, binary, cargo, newer_tool, repository, run};

/// Runs a script with the product on `PATH`. The pause lets each time differ from those before it.
#[track_caller]
fn shell(tree: &Tree, script: &str) -> String {
    let folder = binary().with_file_name("");
    let llvm = tree.llvm.prefix.display();
    tree.shell(&format!("sleep 0.05; unset MAKEFLAGS; PATH='{}':$PATH; export LLVM_COMPONENTS_PREFIX={llvm}; {script}", folder.display()))
}

fn check_example(cmake: &str, generator: &str) {
    let tree = Tree::new(&[]);
    let example = repository().join("examples/cmake-compiler");
    let llvm = tree.llvm.prefix.display();
    shell(
        &tree,
        &format!(
            "cp -r '{}'/. src; '{cmake}' -S src -B out -G '{generator}' -DWHICH_LLVM={llvm}",
            example.display()
        ),
    );
    let build = || shell(&tree, &format!("'{cmake}' --build out -j2"));
    let runs_nothing = || {
        let printed = build();
        assert!(
            !printed.contains("Building") && !printed.contains("Linking"),
            "{printed}"
        );
    };
    build();
    runs_nothing();
    assert_has(tree.shell("out/compiler sm_75"), &["1001"]);
    assert_has(tree.shell("out/compiler gfx90a"), &["0x3e9"]);

    shell(&tree, "sed -i s/1001/1003/ src/runtime/include/device.h");
    build();
    runs_nothing();
    assert_has(tree.shell("out/compiler sm_75"), &["1003"]);

    shell(&tree, "echo '// why' >> src/runtime/include/device.h");
    let printed = build();
    assert!(
        printed.contains("Building the runtime") && !printed.contains("Linking"),
        "{printed}"
    );

    // A new override, a new device, and a file that is removed.
    shell(
        &tree,
        "cd src/runtime; sed 's/RT_SCALE/1005/' generic/scale.c > nvptx64/scale.c; echo scale.c >> nvptx64/SOURCES",
    );
    shell(
        &tree,
        "sed -i 's/\"sm_75\"/&, \"sm_80\"/' src/runtime/llvm-components.toml",
    );
    build();
    assert_has(tree.shell("out/compiler sm_80"), &["1005"]);
    shell(
        &tree,
        "cd src/runtime; rm nvptx64/scale.c; echo thread.c > nvptx64/SOURCES",
    );
    build();
    runs_nothing();
    shell(&tree, "rm out/runtime.out/runtime-gfx90a.bc");
    build();
    runs_nothing();
    shell(
        &tree,
        &format!(
            "'{cmake}' --install out --prefix installed; ls installed/share/compiler/runtime-gfx90a.bc"
        ),
    );
}

#[test]
fn the_example_compiler_follows_its_runtime_under_ninja() {
    check_example("cmake", "Ninja");
}

#[test]
fn the_example_compiler_follows_its_runtime_under_make() {
    check_example("cmake", "Unix Makefiles");
}

#[test]
#[cfg_attr(not(newer_tools), ignore = "needs CMake 4")]
fn the_example_compiler_follows_its_runtime_under_a_newer_cmake() {
    check_example(&newer_tool("cmake").to_string_lossy(), "Unix Makefiles");
}

const WITH_ALIAS: &str = r#"format = 1
targets.amdgcn-amd-amdhsa.devices = ["gfx90a"]
aliases.gfx90a = ["gfx942"]
[library.runtime]
sources = ["a.c"]
flags = ["-nogpulib"]
steps = ["compile", "link", { step = "alias", names = "{aliases}.bc" }]
output = "{device}.bc"
install = "share/runtime"
"#;

#[test]
fn cmake_installs_an_alias_as_a_link() {
    let project = "cmake_minimum_required(VERSION 3.20)\nproject(p NONE)\ninclude(runtime.cmake)\n\
        llvm_components_add_runtime(runtime RECIPE llvm-components.toml)\n";
    let tree = Tree::new(&[
        ("CMakeLists.txt", project),
        ("llvm-components.toml", WITH_ALIAS),
        ("a.c", "int a(void) { return 1; }\n"),
    ]);
    shell(&tree, "llvm-components cmake-module > src/runtime.cmake");
    shell(&tree, "cmake -S src -B out -G Ninja; cmake --build out");
    shell(&tree, "cmake --install out --prefix installed");
    assert_eq!(
        tree.shell("cd installed/share/runtime; test -s gfx942.bc; readlink gfx942.bc"),
        "gfx90a.bc"
    );
}

const MAKEFILE: &str = "runtime.stamp:
\t+llvm-components build --source src --out made --depfile runtime.d --stamp $@
-include runtime.d
";

const MESON: &str = "project('p')
custom_target('runtime', output: 'runtime.stamp', depfile: 'runtime.d', build_by_default: true,
  command: ['llvm-components', 'build', '--source', meson.current_source_dir() / 'src', '--out', '../made',
    '--depfile', '@DEPFILE@', '--stamp', '@OUTPUT@'])
";

#[test]
fn a_depfile_serves_make_and_meson() {
    for (setup, build) in [(":", "make"), ("meson setup out", "ninja -C out")] {
        let tree =
            Tree::edited("mkdir more; : > more/a.c; echo 'sources = [\"more/**/*.c\"]' >> $R");
        tree.write("../Makefile", MAKEFILE);
        tree.write("../meson.build", MESON);
        shell(&tree, setup);
        let runs = |edit: &str| {
            shell(&tree, edit);
            shell(&tree, &format!("{build} 2>&1")).contains("done: ")
        };
        assert!(runs(":") && !runs(":"));
        for edit in [
            "echo >> src/include/runtime.h",
            "mkdir src/more/sub",
            "echo 'int added;' > src/more/sub/b.c",
            "rm src/more/a.c",
        ] {
            assert!(runs(edit) && !runs(":"), "{build}: {edit}");
        }
        assert_has(tree.shell("llvm-nm made/runtime-gfx90a*"), &["added"]);
    }
}

const NOTE_LIBRARY: &str = r#"
[library.note]
per-device = false
sources = ["note.txt"]
steps = [{ step = "command", run = ["./note.sh", "{input}"], stdout = true, pure = true }]
output = "note.out"
"#;

#[test]
fn the_example_compiler_follows_its_runtime_and_otherwise_rebuilds_nothing() {
    let tree = Tree::with_example_compiler();
    let folder = tree.top.join("compiler");
    let build = || {
        run(cargo(&folder, "run --offline").env("LLVM_COMPONENTS_PREFIX", Real::newest().prefix))
    };
    let listing = build().success();
    assert!(
        listing.starts_with("// On the host, kernel(7) gives 42.")
            && listing.contains(".entry kernel")
            && listing.contains("%tid.x"),
        "{listing}"
    );
    let again = build();
    assert_eq!(again.success(), listing);
    assert!(!again.stderr.contains("Compiling compiler-example"));
    tree.shell("echo '#define SCALE 7' > compiler/runtime/generic/scale.h");
    assert_has(build().success(), &["gives 49."]);
    tree.shell("cd compiler/runtime; mkdir host; echo 'int rt_scale(int x) { return -x; }' > host/scale.c; echo scale.c > host/SOURCES");
    assert_has(build().success(), &["gives -7."]);

    // With a cache, a command does not run for an edit that is undone.
    tree.write(
        "../compiler/runtime/note.sh",
        "#!/bin/sh\ncat \"$1\"; date +stamp=%N >&2\n",
    );
    tree.write("../note.toml", NOTE_LIBRARY);
    tree.shell("cat note.toml >> compiler/runtime/llvm-components.toml");
    let mut stamps = Vec::new();
    for note in ["one", "two", "one"] {
        tree.write("../compiler/runtime/note.txt", note);
        let built = run(cargo(&folder, "build --offline")
            .env("LLVM_COMPONENTS_PREFIX", Real::newest().prefix)
            .env("LLVM_COMPONENTS_CACHE", tree.top.join("cache")));
        built.success();
        let (_, stamp) = built.stderr.split_once("stamp=").unwrap();
        stamps.push(stamp[..9].to_owned());
    }
    assert!(
        stamps[0] == stamps[2] && stamps[0] != stamps[1],
        "{stamps:?}"
    );
}

#[test]
fn a_runtime_under_cmake_follows_a_variable_that_its_recipe_reads() {
    let project = "cmake_minimum_required(VERSION 3.20)\nproject(p NONE)\ninclude(runtime.cmake)\n\
        llvm_components_add_runtime(runtime RECIPE llvm-components.toml)\n\
        add_custom_command(OUTPUT copy DEPENDS runtime ${runtime_FILES} COMMAND cp ${runtime_FILES} copy COMMENT Copying VERBATIM)\n\
        add_custom_target(user ALL DEPENDS copy)\n";
    let recipe = "format = 1\n[library.l]\nsteps = { step = 'write', lines = 'is {env.MODE}' }\noutput = 'mode'";
    for generator in ["Ninja", "Unix Makefiles"] {
        let tree = Tree::new(&[
            ("CMakeLists.txt", project),
            ("llvm-components.toml", recipe),
        ]);
        shell(
            &tree,
            &format!(
                "llvm-components cmake-module > src/runtime.cmake; cmake -S src -B out -G '{generator}'"
            ),
        );
        for mode in ["one", "two"] {
            shell(&tree, &format!("MODE={mode} cmake --build out"));
            assert_eq!(tree.output("copy"), format!("is {mode}\n"));
            assert!(!shell(&tree, &format!("MODE={mode} cmake --build out")).contains("Copying"));
        }
    }
}

#[test]
fn cmake_installs_the_headers_that_are_there_now() {
    let project = "cmake_minimum_required(VERSION 3.20)\nproject(p NONE)\ninclude(runtime.cmake)\n\
        llvm_components_add_runtime(runtime RECIPE llvm-components.toml)\n";
    for glob in ["inc/*.h", "inc/**/*.h"] {
        let recipe = format!(
            "format = 1\n[library.l]\nsources = '{glob}'\noutput = '{{file}}'\ninstall = 'include'"
        );
        let tree = Tree::new(&[
            ("CMakeLists.txt", project),
            ("llvm-components.toml", &recipe),
            ("inc/old.h", ""),
        ]);
        let installed = shell(
            &tree,
            "llvm-components cmake-module > src/runtime.cmake; { cmake -S src -B out -G Ninja; cmake --build out
             mv src/inc/old.h src/inc/new.h; cmake --build out; cmake --install out --prefix staged; } >&2; ls staged/include",
        );
        assert_eq!(installed, "new.h");

        tree.write("llvm-components.toml", &recipe.replace("{file}", "a:b"));
        let printed = shell(&tree, "! cmake -S src -B make -G 'Unix Makefiles' 2>&1");
        assert_has(printed, &["{suffix:identifier}"]);
    }
}
