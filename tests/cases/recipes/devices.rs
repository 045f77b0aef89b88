//! Devices that the LLVM lacks, versions of PTX, and the devices that an index finds a library for.

use llvm_components_tests::{Real, Tree, assert_has};

fn tree_for(targets: &str, more: &str) -> Tree {
    let recipe = format!(
        "format = 1\n{targets}\n[library.l]\nsources = 'a.c'\nflags = ['-O2', '-nogpulib']\n{more}"
    );
    Tree::new(&[
        ("llvm-components.toml", &recipe),
        ("a.c", "int f(int x) { return x + 1; }"),
    ])
}

const BITCODE: &str = "steps = 'compile'\noutput = '{device}.bc'";

#[test]
fn every_device_that_clang_does_not_know_is_named_before_anything_runs() {
    let targets =
        "targets.amdgcn--.devices = ['gfx90a', 'gfx9999']\ntargets.nvptx64--.devices = ['sm_999']";
    let tree = tree_for(targets, BITCODE);
    tree.run("build").refusal(&[
        "does not know the device `gfx9999`",
        "does not know the device `sm_999`",
    ]);
    assert!(!tree.top.join("out/gfx90a.bc").exists());
    tree.build("--device gfx90a");
}

#[test]
#[cfg_attr(not(all(llvm = "19", llvm = "22")), ignore = "needs LLVM 19 and 22")]
fn another_clang_is_asked_again() {
    let mut tree = tree_for("targets.nvptx64--.devices = ['sm_120']", BITCODE);
    tree.build("");
    tree.llvm = Real::release(19);
    tree.run("build")
        .refusal(&["does not know the device `sm_120`"]);
}

#[test]
fn a_backend_that_the_llvm_lacks_is_named() {
    let mut tree = Tree::starter();
    let real = tree.llvm.clone();
    tree.llvm = real.copy_to(&tree.top.join("llvm"));
    tree.llvm.edit("LLVMConfig.cmake", |text| {
        text + "set(LLVM_TARGETS_TO_BUILD X86;AMDGPU)\n"
    });
    let outcome = tree.run(&format!(
        "build --deny-warnings --tools {}",
        real.tool("").display()
    ));
    outcome.refusal(&["lacks the NVPTX backend"]);
    assert!(!outcome.stderr.contains("AMDGPU") && !tree.top.join("out").exists());
}

#[test]
fn each_nvptx_device_gets_the_version_of_ptx_that_llc_gives_it() {
    for llvm in Real::with_clang() {
        let mut tree = Tree::new(&[]);
        tree.llvm = llvm.clone();
        let known = tree.shell(
            "clang -cc1 -triple nvptx64 -target-cpu x -E /dev/null 2>&1 | grep -o 'sm_[0-9a-z]*'",
        );
        let devices: Vec<&str> = known
            .lines()
            .filter(|name| name.len() > 5 || *name >= "sm_60")
            .collect();
        let mut tree = tree_for(
            &format!("targets.nvptx64-nvidia-cuda.devices = {devices:?}"),
            "steps = { step = 'compile', emit = 'assembly' }\noutput = '{device}.ptx'",
        );
        tree.llvm = llvm;
        tree.build("");
        for device in devices {
            let version = tree.shell(&format!(
                "llc -mtriple=nvptx64 -mcpu={device} </dev/null | grep '^.version'"
            ));
            assert_has(tree.output(&format!("{device}.ptx")), &[&version]);
        }
    }
}

#[test]
fn a_recipes_own_version_of_ptx_stands() {
    let steps = "steps = { step = 'compile', emit = 'assembly', flags = '--cuda-feature=+ptx78' }\noutput = 'l.ptx'";
    let tree = tree_for("targets.nvptx64-nvidia-cuda.devices = 'sm_80'", steps);
    assert!(!tree.run("build -n -v").success().contains("ptx70"));
    tree.build("");
    assert_has(tree.output("l.ptx"), &[".version 7.8"]);
}

#[test]
fn ir_that_is_compiled_again_keeps_its_version_of_ptx() {
    let steps = "steps = [{ step = 'compile', flags = '--cuda-feature=+ptx78' }, 'link']\n\
        [library.ptx]\nsources = '{library.l}'\nsteps = { step = 'compile', emit = 'assembly' }\noutput = 'l.ptx'";
    let tree = tree_for("targets.nvptx64-nvidia-cuda.devices = 'sm_70'", steps);
    tree.build("");
    assert_has(tree.output("l.ptx"), &[".version 7.8"]);
}

#[test]
fn an_older_amd_device_that_is_misspelt_is_refused() {
    for (triple, device, meant) in [
        ("amdgcn--", "tahity", "`tahiti`"),
        ("r600--", "cedr", "`cedar`"),
    ] {
        let tree = tree_for(
            &format!("targets.{triple}.devices = '{device}'"),
            "steps = 'compile'\noutput = 'l.bc'",
        );
        tree.run("build")
            .refusal(&["does not know the device", meant]);
    }
}

#[test]
fn a_name_that_two_libraries_have_does_not_fall_back_to_a_third() {
    let recipe = "format = 1\ntargets.nvptx--.devices = ['sm_70', 'sm_80']\ntargets.nvptx64--.devices = 'sm_80'\n\
        [library.part]\nsteps = [{ step = 'write', lines = '{device}' }, 'embed']\noutput = 'part-{suffix}.c'\n\
        [library.find]\nper-device = false\nsources = '{library.part}'\nsteps = 'index'\noutput = 'index.c'";
    let main = r#"#include "../out/index.c"
        int main(void) { size_t n; return find("sm_80", &n) || find("sm_86", &n) || !find("sm_75", &n) || !find("sm_86-nvptx64--", &n); }"#;
    let tree = Tree::new(&[("llvm-components.toml", recipe), ("main.c", main)]);
    tree.build("");
    tree.shell("cc src/main.c out/part*.c; ./a.out");
}

/// Each name that is looked for, and the library that it finds.
const FOUND: [(&str, &str); 14] = [
    ("gfx90a", "gfx90a"),
    ("gfx90a:xnack+", "gfx90a:xnack+"),
    ("gfx90a:sramecc-:xnack+", "gfx90a:xnack+"),
    ("gfx90a:xnack-", "gfx90a"),
    ("gfx90a:sramecc+:xnack--amdgcn--", "gfx90a"),
    ("gfx906:xnack+", "none"),
    ("gfx90:xnack+", "none"),
    ("sm_61", "none"),
    ("sm_75", "sm_70"),
    ("sm_89-nvptx64--", "sm_80"),
    ("sm_90", "sm_90a"),
    ("sm_100a", "sm_80"),
    ("sm_", "none"),
    ("sm_86x", "none"),
];

#[test]
fn an_index_finds_a_library_that_runs_on_the_device() {
    let names = FOUND.map(|(name, _)| format!("{name:?}")).join(", ");
    let c = format!(
        "#include \"../out/index.c\"\n#include <stdio.h>\nconst char *names[] = {{ {names}, 0 }};
         int main(void) {{ for (const char **name = names; *name; name++) {{ size_t length;
           const unsigned char *bytes = find(*name, &length); printf(\"%s\", bytes ? (const char *)bytes : \"none\\n\"); }} }}"
    );
    let rust = format!(
        "include!(\"../out/index.rs\"); fn main() {{ for name in [{names}] {{
           print!(\"{{}}\", find(name).map_or(\"none\\n\".into(), String::from_utf8_lossy)); }} }}"
    );
    for (extension, main, compile) in [
        ("c", c, "cc -Wall -Werror src/main.c out/part*.c"),
        ("rs", rust, "rustc -D unused src/main.rs"),
    ] {
        let recipe = format!(
            "format = 1\ntargets.amdgcn--.devices = ['gfx90a', 'gfx90a:xnack+']\ntargets.nvptx64--.devices = ['sm_70', 'sm_80', 'sm_90a']\n\
             [library.part]\nsteps = [{{ step = 'write', lines = '{{device}}' }}, 'embed']\noutput = 'part-{{device:identifier}}.{extension}'\n\
             [library.find]\nper-device = false\nsources = '{{library.part}}'\nsteps = 'index'\noutput = 'index.{extension}'"
        );
        let tree = Tree::new(&[
            ("llvm-components.toml", &recipe),
            (&format!("main.{extension}"), &main),
        ]);
        tree.build("");
        let printed = tree.shell(&format!("{compile} -o main; ./main"));
        assert_eq!(printed, FOUND.map(|(_, found)| found).join("\n"));
    }
}
