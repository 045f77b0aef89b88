//! `symbols` agrees with `llvm-nm` on unusual symbols and names.

use llvm_components_tests::{Real, Tree, product_in, run};

const MODULE: &str = r#"@data = global i32 1
@zero = global [4 x i32] zeroinitializer
@fixed = constant i32 1
@tentative = common global i32 0
@faint = weak global i32 1
@own = thread_local global i32 1
@maybe = extern_weak global i32
@note = global i32 1, section "llvm.metadata"
@other = alias i32, i32* @data
@inner = alias i32, getelementptr ([4 x i32], [4 x i32]* @zero, i32 0, i32 1)
@twin = alias void ()* (), void ()* ()* @pick
@cast = alias i8, bitcast (void ()* ()* @pick to i8*)
@inside = alias i8, getelementptr (i8, i8* bitcast (void ()* ()* @pick to i8*), i32 1)
@chosen = ifunc void (), void ()* ()* @pick
define void ()* @pick() {
  store i32 0, i32* @maybe
  ret void ()* null
}
"#;

fn check_agrees(tree: &Tree, file: &str) {
    let expected = tree.shell(&format!("llvm-nm -gC {file} | cut -c18- | sort"));
    let ours = run(&mut product_in(
        &tree.top,
        &format!("symbols {file} --format json"),
    ))
    .json();
    let mut lines = Vec::new();
    for symbol in ours["libraries"][0]["symbols"].as_array().unwrap() {
        lines.push(format!(
            "{} {}\n",
            symbol["letter"].as_str().unwrap(),
            symbol["demangled"].as_str().unwrap()
        ));
    }
    tree.write("ours", &lines.concat());
    assert_eq!(tree.shell("sort src/ours"), expected, "{file}");
}

#[test]
fn aliases_ifuncs_and_common_symbols_with_a_table_and_without() {
    let target = "target datalayout = \"e-m:e\"\ntarget triple = \"x86_64-linux-gnu\"\n";
    for llvm in Real::packaged() {
        let mut tree = Tree::new(&[
            ("bare.ll", MODULE),
            ("whole.ll", &format!("{target}{MODULE}")),
        ]);
        tree.llvm = llvm;
        tree.shell("llvm-as src/bare.ll -o bare.bc; llvm-as src/whole.ll -o whole.bc; llc -filetype=obj whole.bc");
        // llvm-nm prints the addresses of a module without a triple half as wide.
        let bare = run(&mut product_in(&tree.top, "symbols bare.bc")).success();
        assert_eq!(
            bare,
            run(&mut product_in(&tree.top, "symbols whole.bc")).success()
        );
        check_agrees(&tree, "whole.bc");
        check_agrees(&tree, "whole.o");
    }
}

#[test]
fn a_name_refers_back_past_an_address_space_with_qualifiers() {
    let source = "#define O __attribute__((overloadable))
        O void exchange(volatile global atomic_int *a, private int *b, memory_order c, memory_order d) {}
        O void twice(const global float *a, float4 b, const global float *c, float4 d) {}
        O void both(const volatile local int *a, int2 b, int2 c) {}";
    let tree = Tree::new(&[("a.cl", source)]);
    tree.shell("clang --target=amdgcn-- -nogpulib -cl-std=CL2.0 -c -emit-llvm src/a.cl");
    check_agrees(&tree, "a.bc");
}

#[test]
fn a_name_whose_text_would_be_huge_stays_mangled() {
    // Each parameter is a function that takes the one before twice.
    let mut itanium = "_Z1fPFvvE".to_owned();
    for level in 0..17 {
        let before = char::from_digit(2 * level, 36)
            .unwrap()
            .to_ascii_uppercase();
        itanium += &format!("PFvS{before}_S{before}_S{before}_E");
    }
    let mut microsoft = "?f@@YAXPAH".to_owned();
    for level in 0..9 {
        microsoft += &format!("P6AX{}@Z", level.to_string().repeat(30));
    }
    microsoft += "@Z";
    let nested = format!("?g@@YAX{}HH@@{}@Z", "U?$p@".repeat(40), "U1@@@".repeat(39));
    let tree = Tree::new(&[(
        "a.ll",
        &format!(
            "@{itanium} = global i8 0\n@\"{microsoft}\" = global i8 0\n@\"{nested}\" = global i8 0\n"
        ),
    )]);
    tree.shell("llvm-as src/a.ll -o a.bc");
    let printed = run(&mut product_in(&tree.top, "symbols a.bc")).success();
    assert_eq!(printed, format!("D {microsoft}\nD {nested}\nD {itanium}"));
}

#[test]
fn the_letter_of_an_elf_symbol_follows_from_its_section() {
    let source = ".data\n.globl f\n.type f,@function\nf: ret\n.section .note.n,\"a\",@note\n.globl n\nn: .long 0\n\
        .section .other\n.globl o\no: .long 0\n";
    let tree = Tree::new(&[("a.s", source)]);
    tree.shell("clang --target=x86_64-linux-gnu -c src/a.s");
    check_agrees(&tree, "a.o");
}
