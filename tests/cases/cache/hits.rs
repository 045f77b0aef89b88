//! Which commands a second build folder or checkout gets from the cache. Every file that it gets is
//! compared with what a run there makes.

use llvm_components_tests::{Real, Tree, product, run};

use crate::cache::local_storage::Report;

/// Two checkouts, `one` and `two`, each with its sources in `src` and its build in `out`.
pub struct Checkouts {
    pub tree: Tree,
    statements: String,
    /// Whether both builds take the sources of the first.
    shares_sources: bool,
}

impl Checkouts {
    /// In `statements`, `ROOT` is the build folder, `SRC` that of the sources, `CHECKOUT` and `TOP`
    /// those above them, and `TOOLS/` LLVM's
    /// programs. The rule `run` runs `line`.
    pub fn new(statements: &str, files: &[(&str, &str)]) -> Self {
        let tree = Tree::new(files);
        tree.shell("mkdir one two; cp -a src one; cp -a src two");
        Self {
            tree,
            statements: statements.into(),
            shares_sources: true,
        }
    }

    fn apart(mut self) -> Self {
        self.shares_sources = false;
        self
    }

    pub fn command(&self, checkout: &str, arguments: &str) -> std::process::Command {
        let top = &self.tree.top;
        let of_sources = if self.shares_sources { "one" } else { checkout };
        let statements = self
            .statements
            .replace("ROOT", &top.join(checkout).join("out").to_string_lossy())
            .replace("SRC", &top.join(of_sources).join("src").to_string_lossy())
            .replace("CHECKOUT", &top.join(checkout).to_string_lossy())
            .replace("TOP", &top.to_string_lossy())
            .replace("TOOLS/", &Real::newest().tool("").to_string_lossy());
        let manifest = format!("rule run\n  command = $line\n{statements}\n");
        self.tree
            .write(&format!("../{checkout}/out/build.ninja"), &manifest);
        let mut command = product(["build", "-C", &format!("{checkout}/out")]);
        command.args(arguments.replace("CHECKOUT", checkout).split_whitespace());
        command.current_dir(top).env("PYTHONDONTWRITEBYTECODE", "1");
        command
    }

    #[track_caller]
    pub fn build(&self, checkout: &str, arguments: &str) -> Report {
        Report::of(&run(
            &mut self.command(checkout, &format!("--format json {arguments}"))
        ))
    }

    /// Fills the cache from the first folder, and reports on the second.
    #[track_caller]
    fn second(&self, arguments: &str) -> Report {
        let arguments = format!("--cache kept {arguments}");
        self.build("one", &arguments);
        let report = self.build("two", &arguments);
        let again = self.build("two", &arguments);
        assert_eq!(again.ran + again.cached, 0, "{}", self.statements);
        self.tree.shell("mv two/out got");
        self.build("two", &arguments.replace("kept", "off"));
        self.tree
            .shell("diff -r -x '.*' -x '*.d' got two/out; rm -r got");
        report
    }
}

const SOURCES: [(&str, &str); 5] = [
    ("a.c", "#include \"a.h\"\nint a(void) { return A; }\n"),
    ("a.h", "#define A 1\n"),
    ("main.c", "int a(void);\nint main(void) { return a(); }\n"),
    ("b.S", "#include \"a.h\"\n.long A\n"),
    ("t.td", "def Only;\n"),
];

#[test]
fn a_hermetic_run_is_kept_whatever_its_flags() {
    for line in [
        "TOOLS/clang -O2 -mllvm -vectorize-slp=false -c 'SRC/a.c' -o x",
        "cc -include 'SRC/a.h' -Wp,-DB=2 -fsanitize=undefined -c 'SRC/a.c' -o x",
        "cc -march=native -c 'SRC/a.c' -o x",
        "cc -c 'SRC/b.S' -o x",
        "cc -MMD -c 'SRC/a.c' -o x",
        "cc -g -gsplit-dwarf '-fdebug-prefix-map=ROOT=.' -fstack-usage -c 'SRC/a.c' -o x",
        "TOOLS/clang -x cuda --cuda-device-only -nocudainc -nocudalib -S 'SRC/a.c' -o x",
        "TOOLS/clang -x hip --offload-arch=gfx900 -nogpuinc -nogpulib -c 'SRC/a.c' -o x",
        "cc 'SRC/a.c' 'SRC/main.c' -o 'ROOT/x' -Wl,-Map=x.map,--no-print-map-discarded && rm x.map",
        "cc -O2 -flto=2 'SRC/a.c' 'SRC/main.c' -o x",
        "TOOLS/clang -O2 -flto=thin -fuse-ld=lld 'SRC/a.c' 'SRC/main.c' -o x",
        "cc -c 'SRC/a.c' -o a.o && ar rcs 'ROOT/x' a.o",
        "cc -c 'SRC/a.c' -o x && strip x",
        "TOOLS/llvm-tblgen 'SRC/t.td' '-IROOT' > 'ROOT/x'",
        "mkdir -p side/below && cp 'SRC/a.h' 'ROOT/side/below' && cp 'ROOT/side/below/a.h' x",
    ] {
        let checkouts = Checkouts::new(&format!("build x: run\n  line = {line}"), &SOURCES);
        let report = checkouts.second("");
        assert_eq!(report.cached, 1, "{line}: {:?}", report.why);
    }
}

#[test]
fn a_path_that_was_mapped_mangled_hashed_or_packed_still_ties_a_result_to_its_folder() {
    for line in [
        "cc -g '-ffile-prefix-map=TOP=.' -c 'SRC/a.c' -o x",
        "TOOLS/clang -g -emit-llvm '-fdebug-prefix-map=TOP=/src' -c 'SRC/a.c' -o x",
        "echo 'char f[] = __FILE__;' > g.c && cc '-fmacro-prefix-map=TOP/=' -c 'ROOT/g.c' -o x",
        "cc -fprofile-generate=/profiles -frandom-seed=1 -c 'SRC/a.c' -o x",
        "cc -O2 '-fprofile-use=SRC' -c 'SRC/a.c' -o x",
        "cc -g -gz -c 'SRC/a.c' -o t.o && ar rcs x t.o && rm t.o",
        "TOOLS/clang -x hip --offload-arch=gfx900 -nogpuinc -nogpulib '-IROOT' -c 'SRC/a.c' -o x",
        "TOOLS/clang -x hip --offload-arch=gfx900 -nogpuinc -nogpulib -c ../src/a.c -o x",
        "cc -g -c 'SRC/a.c' -o t.o && od t.o > x && rm t.o",
        "echo 'namespace { int v; } int *p = &v;' > g.cpp && TOOLS/clang --target=x86_64-pc-windows-msvc -mno-incremental-linker-compatible -c 'ROOT/g.cpp' -o x",
    ] {
        let checkouts = Checkouts::new(&format!("build x: run\n  line = {line}"), &SOURCES);
        let report = checkouts.second("");
        assert_eq!(report.cached, 0, "{line}");
        report.says("build folder");
    }

    // With a base folder, what is left of the path may be the same.
    let line = "cc -g '-ffile-prefix-map=CHECKOUT=.' -c 'SRC/a.c' -o x";
    let checkouts = Checkouts::new(&format!("build x: run\n  line = {line}"), &SOURCES).apart();
    assert_eq!(checkouts.second("--base-dir CHECKOUT").cached, 1);
    checkouts
        .tree
        .shell("mkdir two/other; cp two/out/build.ninja two/other");
    let mut command = product([
        "build",
        "-C",
        "two/other",
        "--cache",
        "kept",
        "--base-dir",
        "two",
        "--format",
        "json",
    ]);
    Report::of(&run(command.current_dir(&checkouts.tree.top))).says("build folder");
}

#[test]
fn a_hit_leaves_nothing_to_do_where_the_depfile_must_stay() {
    let statements = "build x: run\n  line = cc -MD -MF x.d -c 'SRC/a.c' -o x\n  depfile = x.d";
    assert_eq!(Checkouts::new(statements, &SOURCES).second("").cached, 1);
}

#[test]
fn a_link_over_an_old_output_is_kept() {
    let statements = "build x: run\n  line = TOOLS/clang -fuse-ld=lld 'SRC/a.c' 'SRC/main.c' -o x";
    let checkouts = Checkouts::new(statements, &SOURCES);
    let hits = [1, 2, 1, 2].map(|value| {
        checkouts
            .tree
            .shell(&format!("echo '#define A {value}' > one/src/a.h"));
        checkouts.build("one", "--cache kept").cached
    });
    assert_eq!(hits, [0, 0, 1, 1]);
}

#[test]
fn what_a_command_found_in_a_side_files_place_counts() {
    for (line, before) in [
        (
            "rm -rf gen && mkdir gen && echo a > gen/a.h && echo > x",
            "mkdir gen; echo > gen/old.h",
        ),
        (
            "if test -e flag; then echo again; else echo first; fi > x; echo > flag",
            "echo > flag",
        ),
    ] {
        let checkouts = Checkouts::new(&format!("build x: run\n  line = {line}"), &[]);
        checkouts.build("one", "--cache kept");
        assert_eq!(checkouts.build("one", "--cache kept").ran, 0);
        checkouts
            .tree
            .shell(&format!("mkdir two/out; cd two/out; {before}"));
        assert_eq!(checkouts.build("two", "--cache kept").cached, 0, "{line}");
        checkouts.tree.shell("rm -r two/out");
        assert_eq!(checkouts.build("two", "--cache kept").cached, 1, "{line}");
        assert_eq!(checkouts.build("two", "--cache kept").cached, 0, "{line}");
        checkouts.tree.shell("cmp one/out/x two/out/x");
    }
}

#[test]
#[cfg_attr(not(newer_tools), ignore = "needs CMake 4")]
fn a_script_of_cmake_4_is_watched_and_can_be_vouched_for() {
    let cmake = llvm_components_tests::repository().join("target/tools/bin/cmake");
    let statements = format!(
        "build x: run\n  line = '{}' -P 'SRC/gen.cmake'",
        cmake.display()
    );
    let script = "file(READ ${CMAKE_CURRENT_LIST_DIR}/data text)\nfile(WRITE x ${text})\n";
    let checkouts = Checkouts::new(&statements, &[("gen.cmake", script), ("data", "one")]);
    let report = checkouts.second("--pure gen.cmake");
    assert_eq!(report.cached, 1, "{:?}", report.why);
    checkouts.tree.shell("echo two > one/src/data");
    assert_eq!(checkouts.build("two", "--pure gen.cmake").ran, 1);
}

#[test]
fn a_restored_side_file_counts_as_an_output_and_never_replaces_a_strangers() {
    let line = "cp 'SRC/a.h' config; cp 'SRC/a.c' x";
    let checkouts = Checkouts::new(&format!("build x: run\n  line = {line}"), &SOURCES);
    let tree = &checkouts.tree;
    checkouts.build("one", "--cache kept");
    assert_eq!(checkouts.build("two", "--cache kept").cached, 1);
    tree.shell("rm two/out/config");
    assert_eq!(checkouts.build("two", "--cache kept").cached, 1);
    tree.shell("echo mine > two/out/config");
    checkouts
        .build("two", "--cache kept")
        .says("would replace config");

    // Nor is one written through a link.
    let checkouts = Checkouts::new(
        "build x: run\n  line = mkdir -p sub; echo > sub/side; echo > x",
        &[],
    );
    checkouts.build("one", "--cache kept");
    checkouts
        .tree
        .shell("mkdir elsewhere two/out; ln -s ../../elsewhere two/out/sub");
    assert_eq!(checkouts.build("two", "--cache kept").cached, 0);
}

#[test]
fn a_precompiled_header_is_restored_only_where_its_compiler_takes_it() {
    for (compiler, holds_times) in [
        ("cc", false),
        ("TOOLS/clang -Xclang -fno-pch-timestamp", false),
        ("TOOLS/clang", true),
    ] {
        let statements = format!(
            "build p.h.gch: run p.h\n  line = {compiler} -x c-header -c p.h -o p.h.gch\n\
             build x: run | p.h.gch\n  line = {compiler} -Werror=invalid-pch -include p.h -c 'SRC/use.c' -o x"
        );
        let checkouts = Checkouts::new(&statements, &[("use.c", "int v = V;\n")]);
        let afresh = |value: u32, year: u32| {
            checkouts.tree.shell(&format!(
                "rm -rf one/out; mkdir one/out; cd one/out; echo '#define V {value}' > p.h; touch -d {year}-01-01 p.h"
            ));
            checkouts.build("one", "--cache kept").cached
        };
        afresh(1, 2001);
        assert_eq!(afresh(1, 2001), 2, "{compiler}");
        assert_eq!(
            afresh(1, 2002),
            if holds_times { 0 } else { 2 },
            "{compiler}"
        );
        // The compiler itself now reads what was restored.
        checkouts.tree.shell("echo 'int w = V;' >> one/src/use.c");
        assert_eq!(checkouts.build("one", "--cache kept").ran, 1);
        assert_eq!(afresh(2, 2002), 0, "{compiler}");
    }
}

#[test]
fn a_module_is_restored_whatever_the_time_of_its_source() {
    let statements = "build m.o: run\n  line = TOOLS/clang++ -std=c++20 -fmodule-output=m.pcm -c 'SRC/m.cppm' -o m.o\n\
        build x: run m.o\n  line = TOOLS/clang++ -std=c++20 -fmodule-file=m=m.pcm -c 'SRC/use.cpp' -o x";
    let files = [
        (
            "m.cppm",
            "export module m;\nexport inline int f() { return 1; }\n",
        ),
        ("use.cpp", "import m;\nint g() { return f(); }\n"),
    ];
    let checkouts = Checkouts::new(statements, &files);
    let tree = &checkouts.tree;
    checkouts.build("one", "--cache kept");
    tree.shell("rm -r one/out; touch -d 2001-01-01 one/src/*");
    assert_eq!(checkouts.build("one", "--cache kept").cached, 2);
    tree.shell("echo 'int h() { return f(); }' >> one/src/use.cpp");
    assert_eq!(checkouts.build("one", "--cache kept").ran, 1);
    tree.shell("sed -i s/1/2/ one/src/m.cppm");
    assert_eq!(checkouts.build("one", "--cache kept").ran, 2);
}

#[test]
fn compiles_that_differ_only_in_their_outputs_name_share_a_result_unless_it_shows() {
    for (flags, is_shared) in [
        ("cc", true),
        ("cc -g", true),
        ("cc -MT $out", true),
        ("TOOLS/clang -emit-llvm", true),
        ("cc -fstack-usage", false),
        ("cc -fprofile-arcs", false),
        ("cc -fprofile-use -Wno-missing-profile", false),
        ("TOOLS/clang -emit-llvm -fprofile-arcs", false),
        ("TOOLS/clang -emit-llvm -frecord-command-line", false),
    ] {
        let statements = format!(
            "rule cc\n  command = {flags} -MD -MF $out.d -c 'SRC/a.c' -o $out\n  depfile = $out.d\n\
             build a.o: cc\nbuild sub/b.o: cc"
        );
        let checkouts = Checkouts::new(&statements, &SOURCES);
        checkouts.build("one", "--cache kept a.o");
        let report = checkouts.build("one", "--cache kept sub/b.o");
        assert_eq!(report.cached == 1, is_shared, "{flags}: {:?}", report.why);
        if !is_shared {
            continue;
        }
        checkouts.tree.shell("mv one/out/sub got");
        checkouts.build("one", "sub/b.o");
        checkouts
            .tree
            .shell("cmp got/b.o one/out/sub/b.o; grep -q ^sub/b.o: got/b.o.d");
    }
}

#[test]
fn such_compiles_run_once_in_one_build_and_each_fails_by_itself() {
    let statements =
        "rule cc\n  command = cc -c 'SRC/a.c' -o $out\nbuild a.o: cc\nbuild b.o: cc\nbuild c.o: cc";
    let checkouts = Checkouts::new(statements, &SOURCES);
    let report = checkouts.build("one", "--cache kept -j3");
    assert_eq!((report.ran, report.cached), (1, 2));
    checkouts.tree.shell("echo '#error no' > one/src/a.h");
    let said = run(&mut checkouts.command("one", "--cache kept -k0")).stderr;
    assert!(said.contains("3 failed"), "{said}");
}

const SCRIPTS: [(&str, &str); 5] = [
    (
        "gen.py",
        "import sys, helper\nopen(sys.argv[1], 'w').write(helper.TEXT)\n",
    ),
    ("helper.py", "TEXT = 'one'\n"),
    ("where.py", "import os\nprint(os.path.abspath(__file__))\n"),
    (
        "outer.sh",
        "#!/bin/bash\n(cd .; /usr/bin/python3 \"$(dirname \"$0\")/gen.py\" \"$1\"; true)\n",
    ),
    (
        "up.py",
        "import pathlib\nprint([(p / 'style').exists() for p in [pathlib.Path.cwd(), *pathlib.Path.cwd().parents]])\n",
    ),
];

#[test]
fn a_name_vouches_for_one_script_and_for_all_that_it_starts() {
    for (line, name, hits) in [
        ("/usr/bin/python3 -B 'SRC/gen.py' 'ROOT/x'", "gen.py", 1),
        ("/usr/bin/python3 'SRC/gen.py' x", "src/gen.py", 1),
        ("/usr/bin/python3 'SRC/gen.py' x", "en.py", 0),
        ("'SRC/outer.sh' x", "outer.sh", 1),
        ("'SRC/outer.sh' x", "gen.py", 0),
        (
            "/usr/bin/python3 'SRC/gen.py' x; date > /dev/null",
            "gen.py",
            0,
        ),
        ("/usr/bin/python3 'SRC/up.py' > x", "up.py", 0),
    ] {
        let checkouts = Checkouts::new(&format!("build x: run\n  line = {line}"), &SCRIPTS);
        checkouts.tree.shell("touch two/style");
        let report = checkouts.second(&format!("--pure {name}"));
        assert_eq!(report.cached, hits, "{line}, {name}: {:?}", report.why);
    }
}

#[test]
fn a_vouched_script_still_counts_by_what_it_reads_and_only_for_those_who_vouch() {
    let checkouts = Checkouts::new(
        "build x: run\n  line = /usr/bin/python3 'SRC/gen.py' x",
        &SCRIPTS,
    );
    checkouts.build("one", "--cache kept --pure gen.py");
    let mut in_a_job = checkouts.command("two", "--cache kept --pure gen.py --format json");
    Report::of(&run(in_a_job.env("JOB_ID", "7"))).says("JOB_ID differs");
    checkouts
        .build("two", "--cache kept")
        .says("gen.py vouched for");
    checkouts
        .tree
        .shell("echo \"TEXT = 'two'\" > one/src/helper.py");
    assert_eq!(checkouts.build("one", "--cache kept --pure gen.py").ran, 1);
    assert_eq!(checkouts.tree.shell("cat one/out/x"), "two");
    assert_eq!(checkouts.build("one", "--pure gen.py").ran, 0);
    assert_eq!(checkouts.build("one", "").ran, 1);
}

#[test]
fn a_base_folder_covers_scripts_and_links_unless_its_path_shows() {
    let files = [&SOURCES[..], &SCRIPTS[..]].concat();
    for (line, hits) in [
        ("/usr/bin/python3 'SRC/gen.py' 'ROOT/x'", 1),
        ("cc 'SRC/a.c' 'SRC/main.c' '-LSRC' -o x", 1),
        (
            "cc -g -gsplit-dwarf '-fdebug-prefix-map=ROOT=.' -c 'SRC/a.c' -o x",
            1,
        ),
        ("echo \"'SRC/a.c'\" > /dev/null; cat 'SRC/a.c' > x", 1),
        ("/usr/bin/python3 'SRC/where.py' > x", 0),
        ("cc 'SRC/a.c' 'SRC/main.c' '-Wl,-rpath,SRC' -o x", 0),
        ("echo 'SRC' | md5sum > x", 0),
    ] {
        let checkouts = Checkouts::new(&format!("build x: run\n  line = {line}"), &files).apart();
        let report = checkouts.second("--base-dir CHECKOUT --pure gen.py,where.py");
        assert_eq!(report.cached, hits, "{line}: {:?}", report.why);
    }

    let checkouts = Checkouts::new(
        "build x: run\n  line = /usr/bin/python3 'SRC/gen.py' x",
        &files,
    )
    .apart();
    checkouts
        .tree
        .shell("echo \"TEXT = 'two'\" > two/src/helper.py");
    checkouts
        .second("--base-dir CHECKOUT --pure gen.py")
        .says("../src/helper.py differs");
}

#[test]
fn a_variable_that_leads_into_one_folder_does_not_stand_for_another() {
    let checkouts = Checkouts::new(
        "build x: run\n  line = cc -c 'SRC/v.c' -o x",
        &[("v.c", "#include <v.h>\n")],
    );
    let tree = &checkouts.tree;
    tree.shell("mkdir one/out two/out; echo 'int a;' | tee one/out/v.h > two/out/v.h");
    let build = |checkout| {
        let mut command = checkouts.command(checkout, "--cache kept --format json");
        Report::of(&run(command.env("CPATH", tree.top.join("one/out"))))
    };
    build("one");
    tree.shell("echo 'int b;' > one/out/v.h");
    assert_eq!(build("two").cached, 0);
}

#[test]
fn a_file_of_arguments_may_name_the_build_folder() {
    let statements = "build x: run list a.ll\n  line = TOOLS/llvm-link @list -o x";
    let checkouts = Checkouts::new(statements, &[]);
    let write = |checkout: &str, more: &str| {
        checkouts.tree.shell(&format!(
            "mkdir -p {checkout}/out; cd {checkout}/out; echo '@a = global i32 1' > a.ll; echo \"'$PWD/a.ll' {more}\" > list"
        ));
        checkouts.build(checkout, "--cache kept").cached
    };
    assert_eq!(
        [write("one", ""), write("two", ""), write("two", "-S")],
        [0, 1, 0]
    );
}

#[test]
fn openmp_kernels_serve_only_the_same_inodes() {
    let line = "TOOLS/clang -fopenmp -fopenmp-targets=x86_64-linux-gnu --offload-host-only -c 'SRC/k.c' -o x";
    let source = "void f(int *p) {\n#pragma omp target map(p[:1])\n*p = 1;\n}\n";
    let checkouts = Checkouts::new(
        &format!("build x: run\n  line = {line}"),
        &[("k.c", source)],
    );
    checkouts.build("one", "--cache kept");
    checkouts
        .tree
        .shell("grep -q __omp_offloading_ one/out/x; rm one/out/x");
    assert_eq!(checkouts.build("one", "--cache kept").cached, 1);
    checkouts
        .tree
        .shell("rm one/out/x; mv two/src/k.c one/src/k.c");
    checkouts.build("one", "--cache kept").says("inodes");
}

#[test]
fn tablegen_under_cmake_serves_another_folder() {
    // TableGen does not escape a space in its depfile.
    let included = tempfile::tempdir().unwrap();
    let define = |name: &str| {
        std::fs::write(included.path().join("more.td"), format!("def {name};")).unwrap()
    };
    define("First");
    let tablegen = Real::newest().tool("llvm-tblgen");
    let rules = format!(
        "add_custom_command(OUTPUT t.inc DEPFILE t.d WORKING_DIRECTORY ${{CMAKE_BINARY_DIR}}\n\
         COMMAND {} ${{CMAKE_CURRENT_SOURCE_DIR}}/t.td -I {} -o sub/t.inc -d sub/t.d)\n\
         add_custom_target(table ALL DEPENDS t.inc)\n",
        tablegen.display(),
        included.path().display()
    );
    let tree = Tree::new(&[
        (
            "CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.20)\nproject(p NONE)\nadd_subdirectory(sub)\n",
        ),
        ("sub/CMakeLists.txt", &rules),
        ("sub/t.td", "include \"more.td\"\n"),
    ]);
    let build = |folder: &str| {
        let mut command = product(["build", "--format", "json", "--cache", "kept", "-C", folder]);
        Report::of(&run(command.current_dir(&tree.top)))
    };
    tree.shell("cmake -G Ninja -S src -B one; cmake -G Ninja -S src -B two");
    build("one");
    assert_eq!(build("two").cached, 1);
    define("Second");
    assert_eq!(build("two").ran, 1);
    tree.shell("grep -q Second two/sub/t.inc");
}
