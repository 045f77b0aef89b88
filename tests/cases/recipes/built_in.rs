//! The built-in recipes, on small trees.

use std::fs;

use llvm_components_tests::{Real, Sample, Tree, assert_has, run};

fn libclc() -> Tree {
    let function = |name: &str, body: &str| {
        format!("int __clc_base(int);\nint {name}(int x) {{ return {body}; }}\n")
    };
    Tree::new(&[
        ("clc/lib/generic/SOURCES", "base.cl\nunused.cl\n"),
        ("clc/lib/generic/base.cl", &function("__clc_base", "x + 11")),
        ("clc/lib/generic/unused.cl", &function("__clc_unused", "x")),
        ("clc/lib/amdgpu/SOURCES", "faster.cl\n"),
        (
            "clc/lib/amdgpu/faster.cl",
            &function("__clc_base", "x + 22"),
        ),
        ("opencl/lib/generic/SOURCES", "call.cl\nraw.ll\n"),
        (
            "opencl/lib/generic/call.cl",
            &function("call", "__clc_base(x)"),
        ),
        (
            "opencl/lib/generic/raw.ll",
            "@space = constant i32 __CLC_PRIVATE_ADDRSPACE_VAL\n",
        ),
        (
            "opencl/lib/generic/subnormal_use_default.ll",
            "@no_subnormals = constant i8 0\n",
        ),
        (
            "opencl/lib/generic/subnormal_disable.ll",
            "@no_subnormals = constant i8 1\n",
        ),
        ("opencl/lib/spirv/SOURCES", "../generic/call.cl\n"),
        (
            "utils/gen_convert.py",
            "import sys\nprint('int convert%d(void) { return 0; }' % len(sys.argv))\n",
        ),
        (
            "libclc.pc.in",
            "Version: @PROJECT_VERSION@\nLibs: -L@CMAKE_INSTALL_FULL_DATADIR@/clc\n",
        ),
    ])
}

#[test]
fn libclc_overrides_internalizes_and_prepares() {
    let tree = libclc();
    tree.build("--recipe libclc --target nvptx64--,amdgcn-- --device gfx1030");
    let (amd, nvptx) = (
        tree.output("gfx1030-amdgcn--.bc"),
        tree.output("nvptx64--.bc"),
    );
    for part in [
        ", 22",
        "@space = linkonce_odr",
        "i32 5",
        "@no_subnormals",
        "define linkonce_odr",
        "@convert1(",
    ] {
        assert!(amd.contains(part), "no {part} in {amd}");
    }
    assert!(
        nvptx.contains(", 11") && !amd.contains("__clc_") && !amd.contains("opencl.ocl.version"),
        "{amd}{nvptx}"
    );
    assert_eq!(
        tree.run("devices --recipe libclc GFX1030").success(),
        "tahiti-amdgcn--.bc\ntahiti-amdgcn-mesa-mesa3d.bc"
    );
    tree.run("devices --recipe libclc hemlok")
        .refusal(&["did you mean `hemlock`?", "tahiti"]);
    tree.run("build --recipe libclc --tools src").refusal(&[
        "clang: put it in src",
        "llvm-link: put it",
        "opt: put it",
    ]);
}

#[test]
fn libclc_runtime_subnormals_are_files_of_their_own() {
    let tree = libclc();
    tree.build("--recipe libclc --target nvptx-- --set runtime-subnormal=ON");
    assert!(!tree.output("nvptx--.bc").contains("no_subnormals"));
    assert!(
        tree.output("subnormal_disable.bc").contains("i8 1")
            && tree.output("subnormal_use_default.bc").contains("i8 0")
    );
}

#[test]
#[cfg_attr(not(llvm = "22"), ignore = "needs LLVM 22")]
fn libclc_spirv_comes_from_the_backend() {
    let mut tree = libclc();
    tree.llvm = Real::release(22);
    tree.build("--recipe libclc --target spirv64-mesa3d- --set spirv-backend=true");
    assert!(
        fs::read(tree.top.join("out/spirv64-mesa3d-.spv"))
            .unwrap()
            .starts_with(&[3, 2, 0x23, 7])
    );
    run(tree
        .command("build --recipe libclc --target spirv-mesa3d-")
        .env("PATH", ""))
    .refusal(&["install llvm-spirv-22"]);
}

#[test]
fn libclc_installs_with_aliases_that_stay_inside() {
    let tree = libclc();
    let install = |more: &str| {
        run(tree
            .command(&format!(
                "install --recipe libclc --device hemlock --prefix /opt/cl {more}"
            ))
            .env("DESTDIR", "stage"))
        .success()
    };
    install("");
    install("--set install-into-clang=true --set copy-aliases=true");
    assert_eq!(
        tree.shell("rm -r out; cd stage/opt/cl/share; readlink clc/hemlock*; test -e clc/hemlock*; cat pkgconfig/*"),
        "cypress-r600--.bc\nVersion: 0.2.0\nLibs: -L/opt/cl/share/clc"
    );
    tree.shell("cd stage$(clang -print-resource-dir)/lib/libclc; test ! -L hemlock*; cmp hemlock* cypress*");
}

#[test]
fn libclcs_check_finds_unresolved_functions_where_all_must_be_defined() {
    let tree = libclc();
    tree.run("check --recipe libclc --target amdgcn--amdhsa")
        .success();
    tree.write(
        "opencl/lib/generic/call.cl",
        "float lost(float); float call(float x) { return lost(__builtin_fabsf(x)); }",
    );
    tree.run("check --recipe libclc --target nvptx--").success();
    let outcome = tree.run("check --recipe libclc --target amdgcn--amdhsa");
    assert!(
        outcome.status == Some(1)
            && outcome
                .stderr
                .contains("amdgcn--amdhsa.bc calls functions that it does not define: lost\n"),
        "{outcome:?}"
    );
}

#[test]
fn a_built_in_recipe_is_extended_by_a_device_a_flag_and_a_layer() {
    let tree = libclc();
    let recipe = "format = 1\nextends = 'libclc'\ntargets.amdgcn--.devices = ['...', 'gfx600']\nvariables.flags = ['...', '-DMINE=77']\nlibrary.opencl.layers = ['...', 'mine']";
    tree.write("llvm-components.toml", recipe);
    tree.write("mine/SOURCES", "call.cl");
    tree.write("mine/call.cl", "int call(void) { return MINE; }");
    tree.build("--target amdgcn--");
    assert!(["gfx600", "tahiti"].iter().all(|device| {
        tree.output(&format!("{device}-amdgcn--.bc"))
            .contains("ret i32 77")
    }));
}

fn openmp() -> Tree {
    let source = "#pragma omp begin declare target device_type(nohost)\n#ifdef OMPTARGET_DEBUG\n\
                  extern \"C\" int hidden() { return OMPTARGET_DEBUG; }\nextern \"C\" int omp_level() { return hidden(); }\n#endif\n#pragma omp end declare target\n";
    let recipe = "format = 1\nextends = 'openmp-device-rtl'\noptions.modules = ['Debug']";
    let mut tree = Tree::new(&[
        ("llvm-components.toml", recipe),
        ("src/Debug.cpp", source),
        ("src/exports", "omp_*\n"),
        ("include/Types.h", ""),
    ]);
    tree.llvm = Real::release(19);
    tree
}

#[test]
#[cfg_attr(not(llvm = "19"), ignore = "needs LLVM 19")]
fn openmp_has_a_debug_option_and_installs() {
    let tree = openmp();
    let outcome = tree.run("install --device 70;GFX90A,89 --set debug=true --prefix usr");
    assert!(
        outcome.status == Some(0)
            && outcome
                .stderr
                .contains("warning: `sm_89` is not a listed device"),
        "{outcome:?}"
    );
    let files = "libomptarget-amdgpu-gfx90a.bc libomptarget-nvptx-sm_70.bc libomptarget-nvptx-sm_89.bc libomptarget.devicertl.a";
    assert_eq!(tree.shell("cd usr/lib; LC_ALL=C ls | xargs"), files);
    let text = tree.output("libomptarget-nvptx-sm_70.bc");
    assert!(
        text.contains("ret i32 -1") && !text.contains("@hidden"),
        "{text}"
    );
    tree.shell(
        "printf '#ifdef __AMDGCN__\\n#include \"amd.inc\"\\n#endif\\n' >> src/src/Debug.cpp; : > src/src/amd.inc",
    );
    tree.build("--device 70,gfx90a");
    tree.write("src/amd.inc", "// only one device reads this");
    assert!(
        tree.build("--device 70,gfx90a")
            .contains(&"compile obj/archive/src/Debug.cpp.o".to_owned())
    );
    assert_has(tree.output("libomptarget-nvptx-sm_70.bc"), &["ret i32 0"]);
}

#[test]
#[cfg_attr(not(llvm = "19"), ignore = "needs LLVM 19")]
fn openmp_says_why_it_is_skipped_and_asks_llvms_tools_for_gpus() {
    let tree = openmp();
    for (arguments, reason) in [
        ("--set enabled=off", "`enabled` is off"),
        ("--tools src", "has no clang"),
    ] {
        let outcome = tree.run(&format!("build {arguments}"));
        assert!(
            outcome.status == Some(0) && outcome.stderr.contains(reason),
            "{outcome:?}"
        );
    }
    for tool in ["offload-arch", "nvptx-arch", "amdgpu-arch"] {
        tree.write(tool, "#!/bin/sh\necho no driver >&2; exit 1");
    }
    tree.run("devices auto --tools src")
        .refusal(&["found no GPU", "nvptx-arch: no driver"]);
    tree.write("amdgpu-arch", "#!/bin/sh\necho gfx906:xnack-; echo gfx906");
    assert_eq!(
        tree.run("devices AUTO --tools src").success(),
        "libomptarget-amdgpu-gfx906.bc"
    );
}

fn halide() -> Tree {
    let recipe = "format = 1\nextends = 'halide-runtime'\n[options]\nmodules = ['cache', 'windows_io']\nir-modules = ['x86']\nlibdevice = []\n\
                  inlined = ['cache']\nruntime-headers = ['HalideRuntime.h']\nheaders = ['A.h', 'B.h']";
    let module = "extern \"C\" int width() { return sizeof(void *); }\n";
    Tree::new(&[
        ("llvm-components.toml", recipe),
        ("../LICENSE.txt", "Free */ to use.\n"),
        ("runtime/cache.cpp", module),
        ("runtime/windows_io.cpp", module),
        ("runtime/x86.ll", "@x = global i8 0"),
        (
            "runtime/HalideRuntime.h",
            "#include \"../Deep.h\"\r\nstruct Runtime : Deep {};\r\n",
        ),
        (
            "Deep.h",
            "\u{feff}#include <vector>\nstruct Deep { std::vector<int> all; };",
        ),
        (
            "A.h",
            "/*\n#include \"Halide.h\"\n*/\n#include \"B.h\" /* why\n*/\n# include \"runtime/HalideRuntime.h\"\nstruct A : B, Runtime {};\n",
        ),
        ("B.h", "#include \"Deep.h\"\nstruct B { Deep deep; };\n"),
    ])
}

#[test]
fn halides_cmake_file_links_its_modules_its_header_and_llvm() {
    let tree = halide();
    tree.build("--set shared=false --set target-arm=false --set rtti=false");
    let library = r#"#include <llvm-c/Target.h>
        #if !defined(Halide_STATIC) || !WITH_PTX || defined(WITH_ARM) || !WITH_D3D12 || !defined(NDEBUG) || LLVM_VERSION < 130 || defined(__GXX_RTTI)
        #error
        #endif
        extern "C" unsigned char halide_internal_initmod_windows_io_32_debug[];
        int first() { LLVMInitializeNVPTXTarget(); return halide_internal_initmod_windows_io_32_debug[0]; }"#;
    tree.write("library.cpp", library);
    tree.write(
        "main.cpp",
        "#include <Halide.h>\n#include <Halide.h>\nint first();\nint main() { return A().all.size() + first(); }",
    );
    let lists = "cmake_minimum_required(VERSION 3.16)\nproject(h CXX)\ninclude(../out/HalideRuntime.cmake)\n\
                 add_library(Halide ${HALIDE_LIBRARY_TYPE} library.cpp)\nhalide_configure(Halide)\nadd_executable(main main.cpp)\ntarget_link_libraries(main Halide)";
    tree.write("CMakeLists.txt", lists);
    assert_eq!(tree.shell("cmake -G Ninja -S src -B b >&2; ninja -C b >&2; b/main || echo $?; cmp out/include/HalideRuntime.h src/runtime/HalideRuntime.h"), "66");
    assert_has(
        tree.output("obj/modules/windows_io-32-debug/runtime/windows_io.cpp.ll"),
        &["i386-"],
    );
}

#[test]
fn halides_header_follows_nested_includes_and_a_missing_file_is_an_error() {
    let tree = halide();
    tree.build("--set modules=");
    tree.write("Deep.h", "struct Deep { int changed; };\n");
    assert_eq!(
        tree.build("--set modules="),
        ["amalgamate include/Halide.h"]
    );
    assert_eq!(
        tree.output("include/Halide.h")
            .matches("int changed")
            .count(),
        1
    );
    tree.write("Deep.h", "\n#include \"Gone.h\"\n");
    assert_has(
        tree.run("build --set modules=").stderr,
        &["Deep.h:2: cannot include"],
    );
    assert!(!tree.top.join("out/include/Halide.h").exists());
    tree.run("build --set modules=cache,lost")
        .refusal(&["runtime/lost.cpp is missing"]);
}

#[test]
fn halide_follows_an_msvc_llvm() {
    let mut tree = halide();
    let tools = tree.llvm.tool("");
    tree.llvm = Sample {
        triple: "x86_64-pc-windows-msvc",
        archive: ("", ".lib"),
        ..Sample::default()
    }
    .installed(&tree.top.join("llvm"));
    tree.shell("printf '\\n[library.cmake]\\ncomponents = \"core\"\\n[variables]\\ngeneric-32 = \"i386--\"\\ngeneric-64 = \"x86_64--\"' >> src/llvm-components.toml");
    tree.build(&format!("--tools {}", tools.display()));
    let file = tree.output("HalideRuntime.cmake");
    assert_has(
        &file,
        &[
            "/wd4291",
            "_CRT_SECURE_NO_WARNINGS",
            "/Zc:sizedDealloc-",
            "LLVMCore.lib",
            "WITH_X86=1",
        ],
    );
    assert!(
        !file.contains("WITH_PTX")
            && !file.contains("-fno-rtti")
            && !tree.output("compile_commands.json").contains("\"-g\"")
    );
    assert_has(
        tree.output("_initmod_cache_64.cpp"),
        &["[] = {\n66,67,192,222,"],
    );
}
