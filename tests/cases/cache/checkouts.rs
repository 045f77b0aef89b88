//! Set-up: two checkouts that share a cache.

use llvm_components_tests::{Real, Report, Tree, product, run};

/// Two checkouts, `one` and `two`, each with its sources in `src` and its build in `out`.
pub struct Checkouts {
    pub tree: Tree,
    statements: String,
    /// Whether both builds take the sources of the first.
    shares_sources: bool,
}

impl Checkouts {
    /// In `statements`, `ROOT` is the build folder, `SRC` that of the sources, `CHECKOUT` and `TOP`
    /// those above them, and `TOOLS/` LLVM's programs. The rule `run` runs `line`.
    pub fn new(statements: &str, files: &[(&str, &str)]) -> Self {
        let tree = Tree::new(files);
        tree.shell("mkdir one two; cp -a src one; cp -a src two");
        Self {
            tree,
            statements: statements.into(),
            shares_sources: true,
        }
    }

    pub fn apart(mut self) -> Self {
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
    pub fn second(&self, arguments: &str) -> Report {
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

pub const SOURCES: [(&str, &str); 5] = [
    ("a.c", "#include \"a.h\"\nint a(void) { return A; }\n"),
    ("a.h", "#define A 1\n"),
    ("main.c", "int a(void);\nint main(void) { return a(); }\n"),
    ("b.S", "#include \"a.h\"\n.long A\n"),
    ("t.td", "def Only;\n"),
];

pub const SCRIPTS: [(&str, &str); 5] = [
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
