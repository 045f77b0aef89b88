//! What a recipe's steps run, write and print.

use llvm_components_tests::{Tree, assert_has, run};

use super::warnings::warnings;

#[test]
fn cuda_and_hip_compile_for_each_device_and_follow_their_headers() {
    let tree = Tree::edited(
        "echo 'sources = [\"*.cu\", \"*.hip\"]' >> $R; echo '#define N 41' > n.h
         printf '#include \"n.h\"\\nextern \"C\" __device__ int from_cuda() { return N; }\\nint host() { return 0; }' > a.cu
         echo 'extern \"C\" __device__ int from_hip() { return 2; }' > b.hip",
    );
    for value in ["41", "42"] {
        tree.write("n.h", &format!("#define N {value}\n"));
        tree.run("check --deny-warnings").success();
        for name in [
            "runtime-gfx90a-amdgcn-amd-amdhsa.bc",
            "runtime-sm_75-nvptx64-nvidia-cuda.bc",
        ] {
            let code = tree.output(name);
            assert!(
                code.contains(&format!("ret i32 {value}")) && code.contains("@from_hip"),
                "{code}"
            );
            assert!(!code.contains("@_Z4host"));
        }
    }
}

#[test]
fn a_launcher_runs_each_compile_and_editors_do_not_see_it() {
    let tree = Tree::edited("echo 'launcher = \"ccache\"' >> $R");
    run(tree
        .command("build")
        .env("CCACHE_DIR", tree.top.join("ccache")))
    .success();
    assert_has(
        tree.shell("CCACHE_DIR=ccache ccache --print-stats"),
        &["cache_miss\t4"],
    );
    assert!(!tree.output("compile_commands.json").contains("ccache"));
}

#[test]
fn a_message_is_shown_once_and_in_colour_only_on_a_terminal() {
    let tree = Tree::edited(
        "echo '#warning mind' >> include/runtime.h; echo 'int x = y;' >> generic/blend.c",
    );
    let plain = tree.run("build -k").stderr;
    assert_eq!(plain.matches("undeclared identifier").count(), 1, "{plain}");
    assert!(plain.contains("failed, with the messages above") && !plain.contains('\x1b'));
    let coloured = run(tree.command("build -k").env("CLICOLOR_FORCE", "1")).stderr;
    assert_has(
        &coloured,
        &["\x1b[0;1;31merror: \x1b[0m\x1b[1muse of undeclared"],
    );
}

#[test]
fn compile_commands_and_modes_equal_a_clean_builds() {
    let tree = Tree::starter();
    tree.build("");
    let whole = tree.output("compile_commands.json");
    tree.build("--device gfx90a");
    assert!(!tree.output("compile_commands.json").contains("nvptx"));
    tree.build("");
    assert_eq!(tree.output("compile_commands.json"), whole);

    let tree = Tree::with_recipe(
        "[library.a]\nsources = ['a.c']\nsteps = ['copy', 'copy', 'copy']\noutput = 'a'",
    );
    for mode in ["644", "755", "444"] {
        tree.shell(&format!("chmod {mode} src/a.c; rm -rf clean"));
        tree.build("");
        tree.build("--out clean");
        assert_eq!(
            tree.shell("stat -c %a out/a"),
            tree.shell("stat -c %a clean/a")
        );
        assert_eq!(
            tree.shell("find out/a -perm -100").is_empty(),
            mode != "755"
        );
    }
}

#[test]
fn copy_works_between_steps_and_no_symbol_is_a_keyword() {
    let tree = Tree::with_recipe(
        "[library.static]\nsources = ['a.c']\nsteps = ['compile', 'copy', 'optimize', 'copy', 'embed']\noutput = 'static.c'
[library.3d]\nsources = ['a.c']\nsteps = [{ step = 'embed', names = '3d' }]\noutput = '3d.c'
[library.name]\nsources = ['a.c']\nsteps = [{ step = 'embed', names = 'own' }]\noutput = 'name.c'
[library.int]\nsources = ['{library.static}', '{library.3d}', '{library.name}']\nsteps = ['index']\noutput = 'index.c'",
    );
    assert_has(warnings(&tree, "build"), &["the symbol is `static_`"]);
    let main = "#include <stdio.h>\nchar *int_(char *, size_t *); int main() { size_t n; printf(\"%s\", int_(\"own\", &n)); }";
    tree.write("main.c", main);
    assert_eq!(
        tree.shell("c++ -fsyntax-only -x c++ out/*.c; cc out/*.c src/main.c -o main; ./main"),
        "int a(void) { return 1; }"
    );
}

#[test]
fn a_cxx_keyword_as_a_symbol_and_many_links_to_one_folder_still_build() {
    let tree = Tree::with_recipe(
        "options.after = true
[library.a]\nwhen = [{ after = true }]\nsources = ['dev/**/*.h']\noutput = '{file:identifier}'
[library.b]\nsources = ['a.c']\nsteps = [{ step = 'embed', symbol = 'template' }]\noutput = 'b.c'",
    );
    tree.shell("cd src; mkdir common; : > common/x.h; for n in $(seq 20); do mkdir -p dev/$n; ln -s ../../common dev/$n/in; done");
    assert_has(
        warnings(&tree, "build"),
        &["C++ cannot use the symbol `template`"],
    );
    assert_eq!(
        tree.shell("ls out/dev_* | wc -l; cc -c out/b.c; nm -j b.o"),
        "20\ntemplate\ntemplate_length"
    );
}

#[test]
fn builds_in_different_folders_with_different_jobs_are_identical() {
    let (one, other) = (Tree::starter(), Tree::starter());
    one.build("-j1");
    other.build("-j7 --out deeper/out");
    assert_eq!(
        one.shell("cd out; sha256sum *.bc"),
        other.shell("cd deeper/out; sha256sum *.bc")
    );
}

#[test]
fn a_link_too_long_for_a_command_line_uses_a_response_file() {
    let recipe = "format = 1\n[library.r]\nsources = '**/*.ll'\nsteps = ['link']\noutput = 'r.bc'";
    let (tree, folder) = (
        Tree::new(&[("llvm-components.toml", recipe)]),
        format!("it's \"{}\"/", "x".repeat(200)).repeat(10),
    );
    (0..1200).for_each(|index| {
        tree.write(
            &format!("{folder}{index}.ll"),
            &format!("@v{index} = global i8 0"),
        )
    });
    tree.build("");
    assert_eq!(tree.output("r.bc").matches("global i8").count(), 1200);
}
