//! Trees with a recipe that tests of several areas build.

use crate::{Tree, product_in, repository, run};

/// The recipe of [`Tree::runtime`].
pub const RUNTIME_RECIPE: &str = r#"format = 1
targets.amdgcn--.devices = ["tahiti", "gfx900"]
[library.runtime]
sources = ["*.cl"]
flags = ["-nogpulib", "-cl-no-stdinc", "-O2", "-I{source}/first", "-I{source}/last"]
steps = ["compile", "link", "optimize", "prepare"]
output = "{device}.bc"
"#;

/// How many actions that recipe has.
pub const RUNTIME_ACTIONS: u64 = 10;

impl Tree {
    /// A recipe with this text after its `format` line, and a small `a.c`.
    pub fn with_recipe(text: &str) -> Self {
        Self::new(&[
            ("llvm-components.toml", &format!("format = 1\n{text}\n")),
            ("a.c", "int a(void) { return 1; }\n"),
        ])
    }

    /// What `init` writes.
    pub fn starter() -> Self {
        let tree = Self::new(&[]);
        run(&mut product_in(&tree.top, "init src")).success();
        tree
    }

    /// The starter after a shell script has run in its folder. `$R` is the recipe.
    pub fn edited(script: &str) -> Self {
        let tree = Self::starter();
        tree.shell(&format!("cd src; R=llvm-components.toml; {script}"));
        tree
    }

    /// A copy of `examples/compiler` in the folder `compiler`.
    pub fn with_example_compiler() -> Self {
        let tree = Self::new(&[]);
        let top = repository().display();
        tree.shell(&format!(
            "cp -r '{top}/examples/compiler' .; sed -i 's|\"../../crates|\"{top}/crates|' compiler/Cargo.toml"
        ));
        tree
    }

    /// Two sources for two devices. One includes a header, and the other gives a warning.
    pub fn runtime() -> Self {
        let includer = "#include <value.h>\nint a(void) { return VALUE; }\n";
        Self::new(&[
            ("llvm-components.toml", RUNTIME_RECIPE),
            ("first/other.h", ""),
            ("last/value.h", "#define VALUE 1\n"),
            ("a.cl", includer),
            ("b.cl", "#warning mind this\nint b(void) { return 2; }\n"),
        ])
    }

    /// Compares that runtime's libraries in a folder with those of a build without any cache.
    #[track_caller]
    pub fn check_against_clean(&self, folder: &str) {
        self.build("--out clean");
        self.shell(&format!(
            "for f in tahiti gfx900; do cmp clean/$f.bc {folder}/$f.bc; done"
        ));
    }
}
