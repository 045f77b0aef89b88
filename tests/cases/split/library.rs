//! A library for the host, built whole in `whole` and in pieces in `out`.

use std::collections::BTreeSet;
use std::fs;

use llvm_components_tests::{Outcome, Real, Tree, product_in, run, write};

/// Its files are those in `src`, but for `main.c` and the headers. One named `inner*` is linked with
/// `--internalize --only-needed`, and one named `over*` with `--override`.
pub struct Library {
    pub tree: Tree,
    pub flags: &'static str,
    pub level: &'static str,
}

/// The oldest and the newest.
pub fn extremes() -> Vec<Real> {
    let mut all = Real::with_clang();
    all.sort_by_key(|llvm| llvm.major);
    all.drain(1..(all.len() - 1).max(1));
    all
}

impl Library {
    pub fn new(llvm: &Real, files: &[(&str, &str)]) -> Self {
        let mut tree = Tree::new(files);
        tree.llvm = llvm.clone();
        Self {
            tree,
            flags: "-O1",
            level: "-O3",
        }
    }

    fn manifest(&self) -> String {
        let entries = fs::read_dir(self.tree.top.join("src")).unwrap();
        let names: BTreeSet<String> = entries
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        let bin = self.tree.llvm.tool("").display().to_string();
        let mut text = format!(
            "rule cc\n  command = {bin}clang -w -fPIC -fdebug-compilation-dir=. {} -c -emit-llvm -o $out $in\n\
             rule link\n  command = {bin}llvm-link $flags -o $out $in $overrides\n\
             rule opt\n  command = {bin}opt {} -o $out $in\n",
            self.flags, self.level
        );
        let (mut public, mut inner, mut overrides) = (String::new(), String::new(), String::new());
        for name in names
            .iter()
            .filter(|name| *name != "main.c" && !name.ends_with(".h"))
        {
            let mut file = format!("../src/{name}");
            if !name.ends_with(".ll") {
                text += &format!("build {name}.bc: cc {file}\n");
                file = format!("{name}.bc");
            }
            match name {
                _ if name.starts_with("inner") => inner += &format!(" {file}"),
                _ if name.starts_with("over") => overrides += &format!(" {file}"),
                _ => public += &format!(" {file}"),
            }
        }
        let flags = overrides.replace(' ', " --override ");
        text += &format!("build public.bc: link {public} | {overrides}\n  overrides = {flags}\n");
        let mut linked = "public.bc";
        if !inner.is_empty() {
            linked = "all.bc";
            text += &format!("build inner.bc: link {inner}\n");
            text +=
                "build all.bc: link public.bc inner.bc\n  flags = --internalize --only-needed\n";
        }
        text + &format!("build library.bc: opt {linked}\n")
    }

    pub fn build_in(&self, folder: &str, flags: &str) -> Outcome {
        write(
            self.tree.top.join(folder).join("build.ninja"),
            self.manifest(),
        );
        let mut command = product_in(
            &self.tree.top,
            &format!("build -C {folder} --format json {flags}"),
        );
        run(command.env_remove("CARGO_MAKEFLAGS"))
    }

    /// Builds it in pieces, and returns the files whose pieces were optimised.
    pub fn split(&self) -> Vec<String> {
        let labels = self.build_in("out", "--split-opt").started();
        let titles = labels
            .iter()
            .filter_map(|label| label.strip_prefix("optimize a piece of "));
        titles
            .map(|title| title.replace(" for library.bc", ""))
            .collect()
    }

    /// Builds it both ways, and returns what `--explain` says of the split library.
    pub fn build_both(&self) -> String {
        self.build_in("whole", "").success();
        let outcome = self.build_in("out", "--split-opt");
        outcome.success();
        let notes = outcome
            .events()
            .into_iter()
            .filter_map(|event| event["note"].as_str().map(String::from));
        notes.collect()
    }

    /// Checks that both ways give a library that links and prints the same, and returns that.
    pub fn check_alike(&self) -> String {
        let printed = |folder: &str| {
            self.tree.shell(&format!(
                "cd {folder}; opt -passes=verify -disable-output library.bc
                 clang -w -fPIC -c library.bc; clang -w -c ../src/main.c; c++ main.o library.o; ./a.out"
            ))
        };
        let whole = printed("whole");
        assert_eq!(printed("out"), whole);
        assert_eq!(self.exports("out"), self.exports("whole"));
        whole.replace('\n', " ")
    }

    /// The same for a library that must have been split.
    pub fn check_split(&self) -> String {
        let note = self.build_both();
        assert!(note.contains("linked from"), "{note}");
        self.check_alike()
    }

    /// Each global symbol of the object file, with its binding, its visibility and its type.
    fn exports(&self, folder: &str) -> String {
        self.tree.shell(&format!(
            r#"llvm-readelf -s {folder}/library.o | awk '$5 == "GLOBAL" || $5 == "WEAK" {{ print $8, $4, $5, $6, $7 == "UND" }}' | sort"#
        ))
    }

    pub fn text(&self) -> String {
        self.tree.output("library.bc")
    }
}

/// Statements that make a function too large to import.
pub fn padding(variable: &str) -> String {
    let statements = (0..80).map(|step| {
        format!(
            "{variable} = ({variable} ^ {variable} >> {}) * {}u;",
            step % 13 + 1,
            2 * step + 3
        )
    });
    statements.collect()
}
