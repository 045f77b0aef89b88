//! Random C libraries run the same whole and in pieces, also after random edits.

use llvm_components_tests::seeded;
use proptest::prelude::*;
use proptest::sample::select;

use super::library::{Library, extremes, padding};

const FILES: [&str; 5] = ["a.c", "b.c", "c.c", "inner1.c", "inner2.c"];
const PUBLIC_FILES: usize = 3;
const FUNCTIONS: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Plain,
    Static,
    AlwaysInline,
    NeverInline,
    Weak,
    /// The next public file has a strong definition too.
    WeakAndStrong,
    Overridden,
    Constructor,
}

#[derive(Clone, Copy, Debug)]
enum Statement {
    Call(usize),
    CallThroughPointer(usize),
    /// It compares a function's address with the one that was seen last.
    CompareAddress(usize),
    Count(usize),
    CountInFile,
    CountInFunction,
    ReadTable,
}

#[derive(Clone, Debug)]
struct Function {
    file: usize,
    kind: Kind,
    is_large: bool,
    statements: Vec<Statement>,
}

fn function() -> impl Strategy<Value = Function> {
    use Kind::*;
    let kinds = vec![
        Plain,
        Plain,
        Plain,
        Static,
        Static,
        AlwaysInline,
        NeverInline,
        Weak,
        WeakAndStrong,
        Overridden,
        Constructor,
    ];
    let statement = prop_oneof![
        5 => (0..FUNCTIONS).prop_map(Statement::Call),
        1 => (0..FUNCTIONS).prop_map(Statement::CallThroughPointer),
        1 => (0..FUNCTIONS).prop_map(Statement::CompareAddress),
        1 => (0..FILES.len()).prop_map(Statement::Count),
        1 => Just(Statement::CountInFile),
        1 => Just(Statement::CountInFunction),
        1 => Just(Statement::ReadTable),
    ];
    let parts = (
        0..FILES.len(),
        select(kinds),
        prop::bool::weighted(0.2),
        prop::collection::vec(statement, 0..5),
    );
    parts.prop_map(|(file, kind, is_large, statements)| Function {
        file,
        kind,
        is_large,
        statements,
    })
}

fn is_local(function: &Function) -> bool {
    matches!(function.kind, Kind::Static | Kind::Constructor)
}

fn body(number: usize, functions: &[Function]) -> String {
    let own = &functions[number];
    let mut text = format!("static unsigned calls; x = x * 31 + {number};");
    for &statement in &own.statements {
        if let Statement::Call(other)
        | Statement::CallThroughPointer(other)
        | Statement::CompareAddress(other) = statement
            && is_local(&functions[other])
            && functions[other].file != own.file
        {
            continue;
        }
        text += &match statement {
            Statement::Call(other) => format!("if (depth) x += f{other}(x, depth - 1);"),
            Statement::CallThroughPointer(other) => {
                format!("pointer = f{other}; if (depth) x += pointer(x, depth - 1);")
            }
            Statement::CompareAddress(other) => {
                format!("x += seen[{other}] == f{other}; seen[{other}] = f{other};")
            }
            Statement::Count(file) => format!("x += shared{file}++;"),
            Statement::CountInFile => "x += count++;".into(),
            Statement::CountInFunction => "x += calls++;".into(),
            Statement::ReadTable => "x += table[x % 4];".into(),
        };
    }
    if own.is_large {
        text += &padding("x");
    }
    text + "return x;"
}

fn write_sources(library: &Library, functions: &[Function]) {
    let signature = |number: usize| format!("unsigned f{number}(unsigned x, int depth)");
    // Without `volatile`, opt may run a constructor while it optimises, and so out of order.
    let mut header = "typedef unsigned (*Pointer)(unsigned, int); extern Pointer seen[]; extern volatile unsigned started;\n".to_owned();
    let mut main = String::new();
    for (number, function) in functions.iter().enumerate() {
        if !is_local(function) {
            header += &format!("{};\n", signature(number));
        }
        if !is_local(function) && function.file < PUBLIC_FILES {
            main += &format!("printf(\"%u\\n\", f{number}({number}, 4));");
        }
    }
    let mut texts = Vec::new();
    for file in 0..FILES.len() {
        header += &format!("extern unsigned shared{file};\n");
        let mut text = format!(
            "unsigned shared{file} = {file}; static unsigned count; static Pointer volatile pointer;\n\
             static const unsigned table[] = {{ {file}, 3, 5, 8 }};\n"
        );
        for (number, function) in functions.iter().enumerate() {
            if is_local(function) && function.file == file {
                text += &format!("static {};\n", signature(number));
            }
        }
        texts.push(text);
    }
    texts[0] += &format!("Pointer seen[{FUNCTIONS}]; volatile unsigned started;\n");

    let mut overrides = String::new();
    for (number, function) in functions.iter().enumerate() {
        let start = match function.kind {
            Kind::Static | Kind::Constructor => "static",
            Kind::AlwaysInline => "__attribute__((always_inline))",
            Kind::NeverInline => "__attribute__((noinline))",
            Kind::Weak | Kind::WeakAndStrong => "__attribute__((weak))",
            Kind::Plain | Kind::Overridden => "",
        };
        texts[function.file] += &format!(
            "{start} {} {{ {} }}\n",
            signature(number),
            body(number, functions)
        );
        let second = format!("{} {{ return x + shared0++ + 1000; }}\n", signature(number));
        match function.kind {
            Kind::WeakAndStrong => texts[(function.file + 1) % PUBLIC_FILES] += &second,
            Kind::Overridden => overrides += &second,
            Kind::Constructor => {
                texts[function.file] += &format!(
                    "__attribute__((constructor)) static void start{number}(void) {{ started = f{number}(started, 2); }}\n"
                );
            }
            _ => {}
        }
    }
    for (name, text) in FILES.iter().zip(texts) {
        library.tree.write(name, &format!("{header}{text}"));
    }
    library
        .tree
        .write("over.c", &format!("{header}{overrides}"));
    library.tree.write(
        "main.c",
        &format!(
            "#include <stdio.h>\n{header}int main() {{ printf(\"%u\\n\", started); {main}{main} }}"
        ),
    );
}

proptest! {
    #![proptest_config(seeded(3, 5))]

    #[test]
    fn they_print_the_same_and_an_incremental_build_equals_a_clean_one(
        functions in prop::collection::vec(function(), FUNCTIONS),
        edits in prop::collection::vec((0..FUNCTIONS, function()), 2),
        flags in select(vec!["-O1", "-O2 -g", "-O2 -Xclang -disable-llvm-passes"]),
    ) {
        for llvm in extremes() {
            let mut library = Library::new(&llvm, &[]);
            library.flags = flags;
            let mut functions = functions.clone();
            write_sources(&library, &functions);
            library.check_split();
            for (number, function) in edits.clone() {
                functions[number] = function;
                write_sources(&library, &functions);
                let note = library.build_both();
                prop_assert!(!note.contains("whole"), "{note}");
                library.check_alike();
            }
            library.build_in("clean", "--split-opt -j1").success();
            library.tree.shell("cmp out/library.bc clean/library.bc");
        }
    }
}
