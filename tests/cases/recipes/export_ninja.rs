//! Ninja builds what `export-ninja` writes.

use llvm_components_tests::{Ninja, Tree, assert_has};

#[test]
fn ninja_builds_an_exported_recipe_to_the_same_bytes() {
    let tree = Tree::starter();
    let more = "[library.m]\nsources = '{library.runtime}'\nsteps = ['embed', { step = 'alias', names = 'a $b: {device}' }]\noutput = '{device}.c'";
    tree.write(
        "more.toml",
        &format!("format = 1\nextends = 'llvm-components.toml'\n{more}"),
    );
    tree.build("--recipe src/more.toml");
    tree.run("export-ninja --recipe src/more.toml --out theirs")
        .success();
    tree.shell("ninja -C theirs; for file in out/*.bc out/*.c out/a*; do cmp \"$file\" \"theirs/${file#out/}\"; done");
    assert!(tree.shell("ninja -C theirs").ends_with("no work to do."));
    assert_has(
        tree.shell("touch src/include/runtime.h; ninja -nC theirs"),
        &["compile"],
    );
}

#[test]
fn odd_names_stay_names_here_and_under_ninja() {
    let tree = Tree::with_recipe(
        "[library.a]\nsources = ['a.c']
steps = [{ step = 'compile', output = '-x.bc' }, { step = 'link', output = '@y' }, 'optimize', { step = 'alias', names = '-l' }]
output = '-'
[library.b]\nenvironment.-u = 'v'\nsteps = [{ step = 'command', run = ['a=b/run.sh'], stdout = true }]\noutput = 'b=c'
[library.c]\nsteps = [{ step = 'write', lines = ['--', '--help'] }]\noutput = '--help'",
    );
    tree.write("a=b/run.sh", "#!/bin/sh\necho ran\n");
    tree.build("");
    tree.run("export-ninja --out exported").success();
    Ninja::System.run(&tree.top.join("exported"), "").success();
    for out in ["out", "exported"] {
        assert_eq!(
            tree.shell(&format!("cd {out}; llvm-nm -j ./-l; cat b=c ./--help")),
            "a\nran\n--\n--help"
        );
    }
    assert!(tree.build("").is_empty());
}
