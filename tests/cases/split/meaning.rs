//! A library in pieces means what it does whole.

use llvm_components_tests::{Real, assert_has};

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
                ("b.c", "extern volatile int order, other_name; int known(int), picked(void);
                     __attribute__((constructor)) static void start(void) { order = order * 10 + 2; }
                     __attribute__((constructor(200))) static void early(void) { order = 3; }
                     __thread int own = 4; int b(void) { return known(1000) + picked() + own++ + (order == other_name); }
                     int jump(int i) { static void *to[] = { &&x, &&y }; goto *to[i]; x: return 1; y: return order; }"),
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
}
