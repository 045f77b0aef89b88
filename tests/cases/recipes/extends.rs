//! A recipe that extends another.

use llvm_components_tests::Tree;

fn extending(text: &str) -> Tree {
    let tree = Tree::starter();
    tree.write(
        "more.toml",
        &format!("format = 1\nextends = 'llvm-components.toml'\n{text}\n"),
    );
    tree
}

/// The first words of the labels, in the order in which they would run.
fn verbs(tree: &Tree) -> String {
    let lines = tree.run("build -n --recipe src/more.toml").success();
    let mut verbs: Vec<&str> = lines
        .lines()
        .map(|line| line.split(' ').next().unwrap())
        .collect();
    verbs.dedup();
    verbs.join(" ")
}

#[test]
fn a_recipe_removes_and_places_what_it_inherits() {
    let tree = extending(
        "targets.amdgcn-amd-amdhsa.remove = true
[library.runtime]
flags = ['...', { remove = ['-O2', '-nogpulib'] }, '-O1']
steps = ['...', { remove = 'optimize' }, { step = 'copy', before = 'link' },
  { step = 'optimize', after = 'link', flags = '-O1' }, { step = 'copy', after = 'link' }]",
    );
    assert_eq!(verbs(&tree), "compile copy link optimize copy prepare");
    let commands = tree.run("build -n -v --recipe src/more.toml").success();
    assert!(
        !commands.contains("amdgcn") && !commands.contains("-O2") && !commands.contains("nogpulib")
    );

    let tree = extending(
        "library.runtime.remove = true\n[library.b]\nsteps = [{ step = 'write', lines = 'x' }]\noutput = 'b{arch}'",
    );
    assert_eq!(verbs(&tree), "write");
}

#[test]
fn a_built_in_target_can_be_removed_with_its_aliases() {
    let tree = Tree::new(&[(
        "llvm-components.toml",
        "format = 1\nextends = 'libclc'\ntargets.r600--.remove = true\n",
    )]);
    let table = tree.run("devices").success();
    assert!(table.contains("tahiti") && !table.contains("cedar"));
}
