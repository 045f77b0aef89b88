//! A library in pieces means what it does whole.

use llvm_components_tests::{Real, assert_has, product_in, run};

use super::library::{Library, extremes, padding};

fn main_printing(declarations: &str, values: &[&str]) -> String {
    let prints = values
        .iter()
        .map(|value| format!("printf(\"%d\\n\", (int)({value}));"));
    format!(
        "#include <stdio.h>\n{declarations}\nint main() {{ {} }}",
        prints.collect::<String>()
    )
}

#[test]
fn state_and_addresses_exist_once_and_small_functions_are_inlined() {
    for llvm in extremes() {
        let big = format!("unsigned big(unsigned x) {{ {} return x; }}", padding("x"));
        let library = Library::new(
            &llvm,
            &[
                ("inner.c", &format!(
                    "static int count; int next(void) {{ return ++count; }} int unused(void) {{ return 7; }}
                     const int table[] = {{ 11, 22, 33 }}; int pick(int i) {{ return table[i]; }} {big}"
                )),
                ("a.c", "int next(void), pick(int); unsigned big(unsigned);
                     int a(void) { return next(); } void *of_a(void) { return next; }
                     int folded(void) { return pick(1); } int a2(int i) { return pick(i) + big(i); }"),
                ("b.c", "int next(void), pick(int); unsigned big(unsigned);
                     int b(void) { return next(); } void *of_b(void) { return next; } int b2(int i) { return pick(i) + big(i); }"),
                ("main.c", &main_printing("int a(), b(), a2(int), b2(int); void *of_a(), *of_b();", &["a()", "b()", "a()", "of_a() == of_b()", "a2(2) == b2(2)"])),
            ],
        );
        assert_eq!(library.check_split(), "1 2 3 1 1");
        let text = library.text();
        assert_has(&text, &["ret i32 22", "ret ptr @next", "@table = internal"]);
        assert_eq!(text.matches("i32 11, i32 22").count(), 1);
        assert_eq!(text.matches("define internal").count(), 2, "{text}");
    }
}

#[test]
fn weak_and_overridden_definitions_resolve_as_in_the_link() {
    for llvm in extremes() {
        let library = Library::new(
            &llvm,
            &[
                ("a.c", "#define W __attribute__((weak))
                     W int one(void) { return 1; } W int two(void) { return 2; } W int late(void) { return 3; }
                     __attribute__((noinline)) int three(void) { volatile int x = 3; return x; } W int absent(void);
                     int sum(void) { return one() + two() + three() + late() + (absent ? absent() : 0); }"),
                ("b.c", "int one(void) { return 10; } __attribute__((weak)) int two(void) { return 20; }
                     __attribute__((visibility(\"hidden\"))) int shy(void) { return 5; }"),
                ("over.c", "int three(void) { return 300; }"),
                ("inner.c", "int one(void) { return 7000; }"),
                ("main.c", &main_printing("int sum(); int late() { return 50000; }", &["sum()"])),
            ],
        );
        assert_eq!(library.check_split(), "50312");
    }
}

#[test]
fn aliases_constructors_used_globals_and_assembly_survive() {
    for llvm in extremes() {
        let library = Library::new(
            &llvm,
            &[
                ("a.c", r#"volatile int order; __attribute__((constructor)) static void start(void) { order = order * 10 + 1; }
                     static int real(int x) { return x + order; } int known(int) __attribute__((alias("real")));
                     extern volatile int other_name __attribute__((alias("order")));
                     __attribute__((used)) static int kept = 77; __attribute__((used, retain)) static const char mark[] = "mark";
                     __asm__(".text\n.globl from_asm\nfrom_asm: jmp by_asm");
                     __attribute__((used)) static int by_asm(void) { return kept; }
                     static int chosen(void) { return 9; } static void *choose(void) { return chosen; }
                     int picked(void) __attribute__((ifunc("choose")));"#),
                ("b.c", "extern volatile int order; int known(int), picked(void), by_other_name(void);
                     __attribute__((constructor)) static void start(void) { order = order * 10 + 2; }
                     __attribute__((constructor(200))) static void early(void) { order = 3; }
                     __thread int own = 4; int b(void) { return known(1000) + picked() + own++ + (order == by_other_name()); }
                     int jump(int i) { static void *to[] = { &&x, &&y }; goto *to[i]; x: return 1; y: return order; }"),
                ("c.c", "extern volatile int other_name; __attribute__((noinline)) int by_other_name(void) { return other_name; }"),
                ("main.c", &main_printing("int b(), jump(int), from_asm();", &["b()", "jump(1)", "from_asm()"])),
            ],
        );
        assert_eq!(library.check_split(), "1326 312 77");
        assert_has(
            library.text(),
            &[
                "@mark = internal",
                "@llvm.used",
                "module asm",
                "\"PIC Level\"",
                "!llvm.ident",
            ],
        );
    }
}

#[test]
fn inline_functions_templates_and_structures_of_cxx_are_merged() {
    let header = "struct Pair { long a, b, c; Pair *next; }; struct Hidden;
        inline int count() { static int n; return ++n; }
        template <class T> struct Box { T v; virtual T get() { return v + count(); } virtual ~Box() {} };
        Pair make(Hidden *); Box<int> *box();";
    for llvm in extremes() {
        let mut library = Library::new(
            &llvm,
            &[
                ("all.h", header),
                (
                    "a.cc",
                    r#"#include "all.h"
                     struct Hidden { int x; }; Pair make(Hidden *h) { return {h ? h->x : 1, count(), 3}; }
                     Box<int> *box() { auto *b = new Box<int>; b->v = 10; return b; } void fail(int x) { throw x; }"#,
                ),
                (
                    "b.cc",
                    r#"#include "all.h"
                     void fail(int); extern "C" int b() { Pair p = make(0); int got = box()->get();
                       try { fail(count()); } catch (int x) { return p.b * 10000 + got * 100 + x; } return 0; }"#,
                ),
                ("main.c", &main_printing("int b();", &["b()"])),
            ],
        );
        library.flags = "-O1 -Xclang -disable-llvm-passes";
        assert_eq!(library.check_split(), "11203");
    }
}

#[test]
fn debug_information_describes_each_variable_once() {
    for llvm in extremes() {
        let mut library = Library::new(
            &llvm,
            &[
                (
                    "a.c",
                    "enum colour { red = 41 }; static int counter; const int limits[] = { 1, 2 };
                     int step(int by) { return counter += by + red; }",
                ),
                (
                    "b.c",
                    "int step(int); extern const int limits[]; int b(int x) { return step(x) + limits[x]; }",
                ),
                ("main.c", &main_printing("int b(int);", &["b(1)"])),
            ],
        );
        library.flags = "-O1 -g";
        assert_eq!(library.check_split(), "44");
        library.tree.shell("llvm-dwarfdump --verify out/library.o");
        let dwarf = library
            .tree
            .shell("llvm-dwarfdump --debug-info out/library.o");
        assert_has(&dwarf, &["DW_TAG_inlined_subroutine", "(\"red\")"]);
        for name in ["counter", "limits"] {
            assert_eq!(
                dwarf.matches(&format!("(\"{name}\")")).count(),
                1,
                "{dwarf}"
            );
        }
    }
}

#[test]
fn kernels_and_named_metadata_survive() {
    let start = "target triple = \"nvptx64-nvidia-cuda\"\n";
    let a = "declare i32 @helper()\n@out = addrspace(1) global i32 0\n\
        define void @kernel() {\n  %x = call i32 @helper()\n  store i32 %x, i32 addrspace(1)* @out\n  ret void\n}\n\
        !nvvm.annotations = !{!0}\n!0 = !{void ()* @kernel, !\"kernel\", i32 1}\n!own = !{!1}\n!1 = !{!\"of a\"}\n";
    let b = "define i32 @helper() {\n  ret i32 5\n}\n!own = !{!0}\n!0 = !{!\"of b\"}\n";
    for llvm in extremes() {
        let library = Library::new(
            &llvm,
            &[
                ("a.ll", &format!("{start}{a}")),
                ("b.ll", &format!("{start}{b}")),
            ],
        );
        assert_has(library.build_both(), &["linked from"]);
        assert_has(library.text(), &["store i32 5", "of a", "of b"]);
        assert_has(
            library.tree.shell("llc out/library.bc -o -"),
            &[".entry kernel"],
        );
    }
}

#[test]
fn what_is_not_understood_is_optimised_whole_with_a_reason() {
    for (flags, level, file, source, reason) in [
        (
            "-O1",
            "-passes=instcombine",
            "b.c",
            "",
            "`-passes=instcombine` is not a standard level",
        ),
        (
            "-O1",
            "-O3 -inline-threshold=9",
            "b.c",
            "",
            "`-inline-threshold=9` is not",
        ),
        (
            "-O1 -fcommon",
            "-O2",
            "b.c",
            "int tentative;",
            "of b.c.bc: tentative is a common symbol",
        ),
        (
            "-O1",
            "-O2",
            "b.cc",
            "int g(); inline int v = g(); int h() { return v; }",
            "inline variable",
        ),
        (
            "-O1",
            "-O2",
            "b.ll",
            "$c = comdat largest\n@c = global i32 1, comdat\n",
            "of the kind largest",
        ),
    ] {
        let mut library = Library::new(
            &Real::newest(),
            &[("a.c", "int a(void) { return 1; }"), (file, source)],
        );
        (library.flags, library.level) = (flags, level);
        assert_has(library.build_both(), &["optimised whole, because", reason]);
        library.tree.shell("cmp out/library.bc whole/library.bc");
    }
}

#[test]
fn a_library_goes_from_pieces_to_whole_and_back() {
    let library = Library::new(
        &Real::newest(),
        &[("a.c", "int a(void) { return 1; }"), ("b.c", "int b;")],
    );
    assert_has(library.build_both(), &["linked from"]);
    library.tree.write("b.c", "__attribute__((common)) int b;");
    assert_has(library.build_both(), &["optimised whole"]);
    library.tree.shell("cmp out/library.bc whole/library.bc");
    library.tree.write("b.c", "int b = 2;");
    assert_has(library.build_both(), &["linked from"]);
    assert_has(library.text(), &["global i32 2"]);
}

#[test]
fn a_symbol_that_is_defined_twice_fails_as_in_the_link() {
    let twice = "int twice(void) { return 1; }";
    let library = Library::new(&Real::newest(), &[("a.c", twice), ("b.c", twice)]);
    let outcome = library.build_in("out", "--split-opt");
    assert_eq!(outcome.status, Some(1));
    assert_has(outcome.stdout, &["'twice': symbol multiply defined"]);
}

#[test]
fn printf_on_amdgpu_is_optimised_whole() {
    let text = "target triple = \"amdgcn-amd-amdhsa\"\n@format = addrspace(4) constant [3 x i8] c\"%d\\00\"\n\
        declare i32 @printf(ptr addrspace(4), ...)\ndefine void @f(i32 %x) {\n\
        call i32 (ptr addrspace(4), ...) @printf(ptr addrspace(4) @format, i32 %x)\nret void\n}\n";
    let library = Library::new(&Real::newest(), &[("a.ll", text)]);
    assert_has(
        library.build_both(),
        &["optimised whole, because opt numbers the formats"],
    );
    assert_has(library.text(), &["llvm.printf.fmts"]);
    let own = "target triple = \"amdgcn-amd-amdhsa\"\ndefine i32 @printf(ptr addrspace(4), ...) noinline {\nret i32 0\n}\n";
    library.tree.write("b.ll", own);
    assert_has(library.build_both(), &["optimised whole"]);
}

#[test]
fn an_alias_and_its_target_stay_one_thing() {
    let owner = r#"int x; extern int y __attribute__((alias("x")));
        void set_x(int v) { x = v; } void set_y(int v) { y = v; } int get_x(void) { return x; }
        void usual(void) {} void handler(void) __attribute__((weak, alias("usual")));
        void *of_handler(void) { return handler; } void *of_usual(void) { return usual; }"#;
    let user = "void set_x(int), set_y(int), *of_handler(void), *of_usual(void); int get_x(void);
        int f(void) { set_x(1); set_y(2); return get_x(); } int g(void) { return of_handler() == of_usual(); }";
    let main = main_printing("int f(), g();", &["f()", "g()"]);
    let mut library = Library::new(
        &Real::newest(),
        &[("a.c", owner), ("b.c", user), ("main.c", &main)],
    );
    library.flags = "-O1 -Xclang -disable-llvm-passes";
    assert_eq!(library.check_split(), "2 1");
    library.tree.write(
        "c.c",
        "extern int x, y; int h(void) { x = 1; y = 2; return x; }",
    );
    assert_has(library.build_both(), &["uses x under two names"]);
}

#[test]
fn assembly_reaches_its_own_static_function() {
    let a = r#"__attribute__((used)) static int start(void) { return 1; } __asm__(".text\n.globl entry\nentry: jmp start");"#;
    let b = "volatile int seen; __attribute__((constructor)) static int start(void) { return seen = 2; }";
    let main = main_printing("int entry();", &["entry()"]);
    let library = Library::new(
        &Real::newest(),
        &[("a.c", a), ("b.c", b), ("main.c", &main)],
    );
    assert_eq!(library.check_split(), "1");
}

#[test]
fn a_call_that_opt_adds_reaches_the_librarys_own_function() {
    let mut library = Library::new(
        &Real::newest(),
        &[
            (
                "a.c",
                "int printf(const char *, ...); void f(void) { printf(\"hi\\n\"); }",
            ),
            (
                "b.c",
                "int puts(const char *); int g(const char *s) { return puts(s); }",
            ),
            (
                "inner.c",
                "static int n; __attribute__((noinline)) int puts(const char *s) { return ++n; }",
            ),
            (
                "main.c",
                &main_printing("void f(); int g(const char *);", &["(f(), g(\"\"))"]),
            ),
        ],
    );
    library.flags = "-O1 -Xclang -disable-llvm-passes";
    assert_eq!(library.check_split(), "2");
}

#[test]
fn a_weak_function_that_must_be_inlined_is() {
    let a = "__attribute__((weak, always_inline)) int k(void) { return 1; }";
    let b = "int k(void); int f(void) { return k(); }";
    let main = main_printing("int f(); int k() { return 2; }", &["f()"]);
    let library = Library::new(
        &Real::newest(),
        &[("a.c", a), ("b.c", b), ("main.c", &main)],
    );
    assert_eq!(library.check_split(), "1");
}

#[test]
fn code_may_have_an_address_space_of_its_own() {
    let a = "int f(int x) { return x + 1; }";
    let b = "int f(int); int g(void) { return f(1); }";
    let mut library = Library::new(&Real::newest(), &[("a.c", a), ("b.c", b)]);
    library.flags = "-O1 --target=avr -mmcu=atmega328p -fno-pic";
    assert_has(library.build_both(), &["linked from"]);
    assert_has(library.text(), &["ret i16 2"]);
}

#[test]
fn what_only_the_whole_module_shows_is_optimised_whole() {
    let reader = |name: &str| {
        format!(
            "extern int tracing; void trace(void); void {name}(void) {{ if (tracing) trace(); }}"
        )
    };
    let (f, g) = (reader("f"), reader("g"));
    let ifunc = r#"static int one(void) { return 1; } static void *choose(void) { return one; } int g(void) __attribute__((ifunc("choose")));"#;
    let openmp = "!llvm.module.flags = !{!0}\n!0 = !{i32 7, !\"openmp-device\", i32 51}\n";
    let parameter = "%t = type { i32 }\n@v = global %t zeroinitializer\ndefine i32 @f(i32 %t) {\n  ret i32 %t\n}\n";
    let value = parameter.replace("i32 %t) {", "i32 %p) {\n  %t = add i32 %p, 1");
    for (files, reason) in [
        (
            &[("a.c", &*f), ("b.c", &g), ("inner.c", "int tracing;")][..],
            "never written; declare it const",
        ),
        (
            &[
                ("a.c", "int g(void); int f(void) { return g(); }"),
                ("inner.c", ifunc),
            ],
            "--internalize meets g",
        ),
        (
            &[
                ("a.c", "extern const int x; int f(void) { return x; }"),
                ("b.c", "extern int x; void g(void) { x++; }"),
            ],
            "declare x in different ways",
        ),
        (
            &[("a.ll", openmp)],
            "\"openmp-device\" is about the whole module",
        ),
        (&[("a.ll", parameter)], "t is both a type and a value"),
        (&[("a.ll", &value)], "t is both a type and a value"),
    ] {
        let library = Library::new(&Real::newest(), files);
        assert_has(library.build_both(), &["optimised whole, because", reason]);
        library.tree.shell("cmp out/library.bc whole/library.bc");
    }
}

#[test]
fn an_opt_in_a_shells_line_and_a_file_that_may_be_an_archive_get_a_reason() {
    let library = Library::new(&Real::newest(), &[("a.ll", "@a = global i8 0")]);
    library
        .tree
        .shell("llvm-as src/a.ll -o a.bc; llvm-ar qc src/a.rlib a.bc");
    let bin = library.tree.llvm.tool("").display().to_string();
    for (input, more, reason) in [
        ("a.ll", "&& echo", "is not opt alone"),
        ("a.rlib", "", "may be an archive"),
    ] {
        let manifest = format!(
            "rule link\n  command = {bin}llvm-link $in -o $out\nrule opt\n  command = {bin}opt -O2 $in -o $out {more}\n\
             build all.bc: link {input}\nbuild l.bc: opt all.bc\n"
        );
        library.tree.write("build.ninja", &manifest);
        let outcome = run(&mut product_in(
            &library.tree.top,
            "build -C src --split-opt --explain",
        ));
        outcome.success();
        assert_has(outcome.stderr, &[reason]);
    }
}
