//! Projects of CMake and Meson, with the stand-in as their only Ninja and under `build -C`.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use llvm_components_tests::{
    NO_WORK, Ninja, Real, Tree, assert_has, newer_tool, product, run, scratch, write,
};
use tempfile::TempDir;

/// Sources in `src`, and a `PATH` that has every program but Ninja.
struct Project {
    _guard: TempDir,
    top: PathBuf,
}

impl Project {
    fn new(cmake: PathBuf, files: &[(&str, &str)]) -> Self {
        let (_guard, top) = scratch();
        fs::create_dir(top.join("path")).unwrap();
        let link = |program: PathBuf| {
            _ = std::os::unix::fs::symlink(
                &program,
                top.join("path").join(program.file_name().unwrap()),
            );
        };
        link(cmake.with_file_name("ctest"));
        link(cmake);
        for entry in fs::read_dir("/usr/bin").unwrap().map(Result::unwrap) {
            if !entry.file_name().to_string_lossy().contains("ninja") {
                link(entry.path());
            }
        }
        for (name, text) in files {
            write(top.join("src").join(name), text);
        }
        run(product(["shim", "--ninja"]).arg(top.join("shim"))).success();
        Self { _guard, top }
    }

    #[track_caller]
    fn shell(&self, script: &str) -> String {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-ec", script]).current_dir(&self.top);
        shell
            .env("PATH", self.top.join("path"))
            .env("NINJA", self.top.join("shim/bin/ninja"));
        shell
            .env("CLANG", Real::newest().tool("clang++"))
            .env("CCACHE_DIR", self.top.join("ccache"));
        run(shell.env_remove("CARGO_MAKEFLAGS").env_remove("MAKEFLAGS")).success()
    }

    #[track_caller]
    fn configure(&self, arguments: &str) {
        self.shell(&format!(
            "cmake -S src -B out -DCMAKE_MAKE_PROGRAM=\"$NINJA\" {arguments}"
        ));
    }
}

fn system_cmake() -> PathBuf {
    "/usr/bin/cmake".into()
}

const MAIN: (&str, &str) = (
    "main.c",
    "#include <stdio.h>\nint main() { printf(\"%d\", VALUE); }\n",
);

fn check_from_configuring_to_cleaning(cmake: PathBuf) {
    let lists = "cmake_minimum_required(VERSION 3.20)\nproject(p C)\nenable_testing()
include(CheckIncludeFile)\ncheck_include_file(stdio.h HAS)\ncheck_include_file(no.h LACKS)
if(NOT HAS OR LACKS)\n  message(FATAL_ERROR wrong)\nendif()
add_executable(main main.c)\ntarget_compile_definitions(main PRIVATE VALUE=1)
add_test(NAME runs COMMAND main)\ninstall(TARGETS main)
include(ExternalProject)
ExternalProject_Add(inner SOURCE_DIR ${CMAKE_SOURCE_DIR}/inner BINARY_DIR inner BUILD_ALWAYS ON INSTALL_COMMAND \"\"
  CMAKE_ARGS -DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM})\n";
    let inner = "cmake_minimum_required(VERSION 3.20)\nproject(i C)\nadd_executable(i ../main.c)\nadd_definitions(-DVALUE=7)\n";
    let project = Project::new(
        cmake,
        &[
            ("CMakeLists.txt", lists),
            ("inner/CMakeLists.txt", inner),
            MAIN,
        ],
    );
    project.configure("-G Ninja");
    project.shell("cmake --build out -j2 -v; cmake --build out --target test");
    assert_eq!(project.shell("out/main; out/inner/i"), "17");
    project.shell(
        "sed -i s/VALUE=1/VALUE=2/ src/CMakeLists.txt; sed -i s/=7/=8/ src/inner/CMakeLists.txt",
    );
    project.shell("DESTDIR=\"$PWD/staged\" cmake --build out --target install");
    assert_eq!(
        project.shell("staged/usr/local/bin/main; out/inner/i"),
        "28"
    );
    assert_eq!(project.shell("cmake --build out --target main"), NO_WORK);
    assert_has(
        project.shell("cmake --build out --target help"),
        &["install: phony"],
    );
    project
        .shell("cmake --build out --target clean; test ! -e out/main; cmake --build out; out/main");

    project.shell("rm -r out");
    project.configure("-G 'Ninja Multi-Config'");
    for config in ["Debug", "Release"] {
        project.shell(&format!(
            "cmake --build out --config {config} --target main"
        ));
    }
    project.shell("sed -i s/VALUE=2/VALUE=3/ src/CMakeLists.txt; cmake --build out --config Release --target main");
    assert_eq!(project.shell("out/Debug/main; out/Release/main"), "23");
    project.shell("cmake --build out --config Debug --target clean; test ! -e out/Debug/main; out/Release/main");
}

#[test]
fn the_systems_cmake_from_configuring_to_cleaning() {
    check_from_configuring_to_cleaning(system_cmake());
}

#[test]
#[cfg_attr(not(newer_tools), ignore = "needs CMake 4")]
fn a_newer_cmake_from_configuring_to_cleaning() {
    check_from_configuring_to_cleaning(newer_tool("cmake"));
}

#[test]
fn meson_from_configuring_to_cleaning() {
    let build = "project('p', 'c')\ntest('t', executable('one', 'main.c', c_args: '-DVALUE=1', install: true))\n";
    let project = Project::new(system_cmake(), &[("meson.build", build), MAIN]);
    project.shell("meson setup out src; meson compile -C out -j2 -l3; meson test -C out; grep -q main.c out/compile_commands.json");
    project.shell("sed -i 's/one/two/; s/=1/=2/' src/meson.build; meson install -C out --destdir \"$PWD/staged\"");
    assert_eq!(
        project.shell("test ! -e out/one; staged/usr/local/bin/two"),
        "2"
    );
    project.shell("meson compile -C out --clean; test ! -e out/two");
}

fn check_fortran(cmake: PathBuf) {
    let lists = "cmake_minimum_required(VERSION 3.20)\nproject(p Fortran)\nadd_library(low low.f90)
add_executable(main main.f90 mid.f90)\ntarget_link_libraries(main low)\n";
    let project = Project::new(
        cmake,
        &[
            ("CMakeLists.txt", lists),
            (
                "low.f90",
                "module low\ninteger, parameter :: a = 1\nend module\n",
            ),
            (
                "mid.f90",
                "module mid\nuse low\ninteger, parameter :: b = a + 10\nend module\n",
            ),
            (
                "main.f90",
                "program main\nuse mid\nwrite(*, '(I0)') b\nend program\n",
            ),
        ],
    );
    project.configure("-G Ninja");
    for (edit, result) in [
        (":", "11"),
        ("sed -i s/1/2/ src/low.f90", "12"),
        ("rm out/mid.mod", "12"),
    ] {
        assert_eq!(
            project.shell(&format!("{edit}; cmake --build out >&2; out/main")),
            result
        );
        assert_eq!(project.shell("cmake --build out"), NO_WORK);
    }
    project.shell("cmake --build out --target clean; test ! -e out/low.mod");
}

#[test]
fn fortran_modules_with_the_systems_cmake() {
    check_fortran(system_cmake());
}

#[test]
#[cfg_attr(not(newer_tools), ignore = "needs CMake 4")]
fn fortran_modules_with_a_newer_cmake() {
    check_fortran(newer_tool("cmake"));
}

#[test]
#[cfg_attr(not(newer_tools), ignore = "needs CMake 4")]
fn cxx_modules_build_and_a_source_without_any_keeps_its_early_stop() {
    let lists = "cmake_minimum_required(VERSION 3.28)\nproject(p CXX)\nset(CMAKE_CXX_STANDARD 20)
add_library(parts)\ntarget_sources(parts PUBLIC FILE_SET CXX_MODULES FILES low.cppm mid.cppm)
add_executable(main main.cpp plain.cpp)\ntarget_link_libraries(main parts)\n";
    let project = Project::new(
        newer_tool("cmake"),
        &[
            ("CMakeLists.txt", lists),
            (
                "low.cppm",
                "export module low;\nexport constexpr int a = 1;\n",
            ),
            (
                "mid.cppm",
                "export module mid;\nimport low;\nexport constexpr int b = a + 10;\n",
            ),
            ("plain.cpp", "int c() { return 100; }\n"),
            (
                "main.cpp",
                "import mid;\nint c();\nint main() { return b + c(); }\n",
            ),
        ],
    );
    project.configure("-G Ninja -DCMAKE_CXX_COMPILER=\"$CLANG\"");
    for (edit, result) in [
        (":", "111"),
        ("sed -i s/1/2/ src/low.cppm", "112"),
        (
            "sed -i '1i import low;' src/plain.cpp; sed -i s/100/a/ src/plain.cpp",
            "14",
        ),
        ("echo 'int c() { return 5; }' > src/plain.cpp", "17"),
    ] {
        assert_eq!(
            project.shell(&format!(
                "{edit}; cmake --build out >&2; out/main || echo $?"
            )),
            result
        );
        assert_eq!(project.shell("cmake --build out"), NO_WORK);
        // After an early stop, Ninja has the skipped commands to run.
        if edit == ":" {
            let planned = Ninja::Newer.run(&project.top.join("out"), "-n").success();
            assert_eq!(planned, NO_WORK);
        }
    }
    let printed = project.shell("echo // why >> src/plain.cpp; cmake --build out");
    assert!(
        printed.contains("Building CXX object") && !printed.contains("Linking"),
        "{printed}"
    );
}

#[test]
fn a_launcher_keeps_the_early_stop_and_hides_no_new_compiler() {
    let lists = "cmake_minimum_required(VERSION 3.20)\nproject(p C)\nadd_executable(main main.c)\nadd_definitions(-DVALUE=1)\n";
    let wrapper = "#include <unistd.h>\nint main(int n, char **words) { words[0] = \"/usr/bin/cc\"; return execv(words[0], words); }\n";
    let project = Project::new(
        system_cmake(),
        &[("CMakeLists.txt", lists), MAIN, ("gcc.c", wrapper)],
    );
    project.shell("cc src/gcc.c -o gcc");
    project
        .configure("-G Ninja -DCMAKE_C_COMPILER=\"$PWD/gcc\" -DCMAKE_C_COMPILER_LAUNCHER=ccache");
    project.shell("cmake --build out");
    let printed = project.shell("echo // why >> src/main.c; cmake --build out");
    assert!(
        printed.contains("Building C object") && !printed.contains("Linking"),
        "{printed}"
    );
    let printed = project.shell("cc -O2 src/gcc.c -o gcc; cmake --build out");
    assert_has(&printed, &["Building C object"]);
}

#[test]
fn ninja_knows_the_headers_of_a_custom_command_that_ran_here() {
    let lists = "cmake_minimum_required(VERSION 3.20)\nproject(p NONE)
add_custom_command(OUTPUT made DEPFILE made.d VERBATIM COMMAND cc -E -P -MD -MF made.d -MT made ${CMAKE_SOURCE_DIR}/a.c -o made)
add_custom_target(t ALL DEPENDS made)\n";
    let project = Project::new(
        system_cmake(),
        &[
            ("CMakeLists.txt", lists),
            ("a.c", "#include \"a h.h\"\n"),
            ("a h.h", "one\n"),
        ],
    );
    project.configure("-G Ninja");
    let out = project.top.join("out");
    Ninja::System.run(&out, "").success();
    project.shell("rm out/made; cmake --build out");
    assert_eq!(Ninja::System.stdout(&out, ""), NO_WORK);
    project.shell("sleep 0.03; echo two > 'src/a h.h'");
    Ninja::System.run(&out, "").success();
    assert_eq!(
        project.shell("cmake --build out; cat out/made"),
        "ninja: no work to do.\ntwo"
    );
}

fn check_custom_compile(cmake: PathBuf) {
    let lists = "add_custom_command(OUTPUT a.o DEPENDS a.c DEPFILE a.d VERBATIM
  COMMAND cc -MD -MF a.d -c ${CMAKE_CURRENT_SOURCE_DIR}/a.c -o a.o)
add_custom_command(OUTPUT copy DEPENDS a.o COMMAND cp a.o copy)\nadd_custom_target(x ALL DEPENDS copy)\n";
    let top = "cmake_minimum_required(VERSION 3.20)\nproject(p NONE)\nadd_subdirectory(sub)\n";
    let files = [
        ("CMakeLists.txt", top),
        ("sub/CMakeLists.txt", lists),
        ("sub/a.c", "#include \"a.h\"\n"),
        ("sub/a.h", ""),
    ];
    let project = Project::new(cmake, &files);
    project.configure("-G Ninja");
    project.shell("cmake --build out");
    let after_comment = project.shell("echo '// why' > src/sub/a.h; cmake --build out");
    assert!(
        after_comment.contains("a.o") && !after_comment.contains("copy"),
        "{after_comment}"
    );
    let after_edit = project.shell("echo 'int a;' > src/sub/a.h; cmake --build out");
    assert_has(&after_edit, &["copy"]);
}

#[test]
fn a_custom_command_that_compiles_stops_early_under_the_systems_cmake() {
    check_custom_compile(system_cmake());
}

#[test]
#[cfg_attr(not(newer_tools), ignore = "needs CMake 4")]
fn a_custom_command_that_compiles_stops_early_under_a_newer_cmake() {
    check_custom_compile(newer_tool("cmake"));
}

const CMAKE: &str = "cmake_minimum_required(VERSION 3.20)\nproject(p CXX)
add_custom_command(OUTPUT made.h COMMAND sh ${CMAKE_SOURCE_DIR}/make.sh made.h DEPENDS make.sh VERBATIM)
add_library(part SHARED part.cpp made.h)\ntarget_include_directories(part PRIVATE ${CMAKE_BINARY_DIR})
set_target_properties(part PROPERTIES VERSION 1.2 SOVERSION 1)
add_executable(main main.cpp)\ntarget_link_libraries(main part)\ntarget_compile_definitions(main PRIVATE EXTRA=100)\n";

const MESON: &str = "project('p', 'cpp')
made = custom_target('made', input: 'make.sh', output: 'made.h', command: ['sh', '@INPUT@', '@OUTPUT@'])
part = shared_library('part', 'part.cpp', made, version: '1.2.0')
executable('main', 'main.cpp', link_with: part, cpp_args: '-DEXTRA=100')\n";

fn check_project(file: &str, text: &str, configure: &str) {
    let tree = Tree::new(&[
        (file, text),
        ("make.sh", "echo '#define MADE 1' > \"$1\"\n"),
        ("part.h", "#define PART 10\nint part();\n"),
        (
            "part.cpp",
            "#include \"made.h\"\n#include \"part.h\"\nint part() { return MADE + PART; }\n",
        ),
        (
            "main.cpp",
            "#include <cstdio>\nint part();\nint main() { std::printf(\"%d\", part() + EXTRA); }\n",
        ),
    ]);
    tree.shell(configure);
    for (edit, result) in [
        ("", "111"),
        ("sed -i s/10/20/ src/part.h", "121"),
        ("sed -i 's/MADE 1/MADE 2/' src/make.sh", "122"),
        (&format!("sed -i s/=100/=300/ src/{file}"), "322"),
        (
            "sed -i s/20/40/ src/part.h; ninja -C out; sed -i s/40/20/ src/part.h",
            "322",
        ),
    ] {
        tree.shell(edit);
        assert!(!tree.build_manifest("").is_empty());
        assert_eq!(
            (tree.shell("out/main"), tree.build_manifest("")),
            (result.to_owned(), vec![]),
            "after {edit}"
        );
    }
    tree.run_manifest("-t clean").success();
    assert!(!tree.top.join("out/main").exists() && tree.top.join("out/build.ninja").exists());
    assert!(!tree.build_manifest("-n main").is_empty() && !tree.top.join("out/main").exists());
}

#[test]
fn a_cmake_project_builds_rebuilds_and_reconfigures() {
    check_project("CMakeLists.txt", CMAKE, "cmake -G Ninja -S src -B out");
}

#[test]
fn a_meson_project_builds_rebuilds_and_reconfigures() {
    check_project("meson.build", MESON, "meson setup out src");
}
