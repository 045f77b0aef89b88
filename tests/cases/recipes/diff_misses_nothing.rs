//! `diff` finds a change to each kind of thing in a module.

use llvm_components_tests::{Tree, product_in, run};

const MODULE: &str = r#"target datalayout = "e-m:e"
target triple = "x86_64-linux-gnu"
module asm "nop"
%pair = type { i32, i64 }
%0 = type { i8 }
%1 = type { i16 }
$group = comdat any
@shared = linkonce_odr global i32 1, comdat($group), align 4
@first = internal constant i32 11, section "table"
@second = internal constant i32 12, section "table"
@own = thread_local(initialexec) global %pair zeroinitializer
@outside = external global i32
@ring1 = internal constant { ptr, ptr } { ptr @ring2, ptr @ring3 }
@ring2 = internal constant { ptr, ptr } { ptr @ring3, ptr @ring1 }
@ring3 = internal constant { ptr, i64 } { ptr @ring1, i64 3 }
@twin1 = internal constant i32 5
@twin2 = internal constant i32 5
@twins = constant [3 x ptr] [ptr @twin1, ptr @twin2, ptr @twin1]
@unused = internal global i32 77
@labels = internal constant ptr blockaddress(@jump, %left)
@image = private constant [3 x i8] c"abc", section ".llvm.offloading"
@llvm.embedded.objects = appending global [1 x ptr] [ptr @image]
@llvm.compiler.used = appending global [2 x ptr] [ptr @first, ptr @second], section "llvm.metadata"
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 100, ptr @helper, ptr null }]
@other = alias i32, ptr @shared
@chosen = ifunc void (), ptr @pick
declare signext i8 @called(ptr, ...)
define internal void @helper() #0 {
  %a = alloca %0
  %b = alloca %1
  ret void
}
define ptr @pick() #1 {
  ret ptr @ring1
}
define hidden fastcc i32 @jump(i32 %x) section "hot" align 16 prefix i32 7 {
  %to = load volatile ptr, ptr @labels, !nontemporal !1
  indirectbr ptr %to, [label %left, label %right]
left:
  %sum = add nsw i32 %x, 1
  call void asm sideeffect "pause", ""()
  ret i32 %sum
right:
  %got = load atomic i32, ptr @outside acquire, align 4, !annotation !2
  call signext i8 (ptr, ...) @called(ptr @own) #2
  ret i32 %got
}
attributes #0 = { nounwind "target-cpu"="znver1" "target-features"="+avx" }
attributes #1 = { nounwind "target-cpu"="znver2" "target-features"="+sse" }
attributes #2 = { cold }
!llvm.module.flags = !{!0}
!kernels = !{!3}
!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 1}
!2 = !{!"a b", !"CodeView"}
!3 = !{ptr @jump, !"kernel", i32 1}
"#;

/// What to replace, and with what.
const CHANGES: [(&str, &str); 44] = [
    ("e-m:e", "E-m:e"),
    ("linux-gnu", "linux-musl"),
    ("\"nop\"", "\"int3\""),
    ("{ i32, i64 }", "<{ i32, i64 }>"),
    ("alloca %0\n  %b = alloca %1", "alloca %1\n  %b = alloca %0"),
    (
        "%0 = type { i8 }\n%1 = type { i16 }",
        "%0 = type { i16 }\n%1 = type { i8 }",
    ),
    ("comdat any", "comdat largest"),
    (", comdat($group)", ""),
    ("linkonce_odr global", "weak_odr global"),
    ("($group), align 4", "($group), align 8"),
    ("i32 11", "i32 13"),
    ("i32 12, section \"table\"", "i32 12, section \"other\""),
    (
        "@first = internal constant i32 11, section \"table\"\n@second = internal constant i32 12, section \"table\"",
        "@second = internal constant i32 12, section \"table\"\n@first = internal constant i32 11, section \"table\"",
    ),
    (
        "[2 x ptr] [ptr @first, ptr @second]",
        "[1 x ptr] [ptr @first]",
    ),
    ("@llvm.compiler.used", "@llvm.used"),
    ("initialexec", "localexec"),
    ("external global", "extern_weak global"),
    ("i64 3", "i64 4"),
    ("{ ptr @ring3, ptr @ring1 }", "{ ptr @ring1, ptr @ring3 }"),
    ("ptr @twin2, ptr @twin1]", "ptr @twin2, ptr @twin2]"),
    ("i32 77", "i32 78"),
    ("@jump, %left)", "@jump, %right)"),
    ("abc", "abd"),
    ("i32 100", "i32 101"),
    ("alias i32, ptr @shared", "alias i32, ptr @twins"),
    ("@chosen = ifunc", "@chosen = weak ifunc"),
    ("declare signext", "declare zeroext"),
    ("define hidden", "define protected"),
    ("fastcc", "coldcc"),
    ("\"hot\"", "\"cold\""),
    ("align 16", "align 32"),
    ("prefix i32 7", "prefix i32 8"),
    ("load volatile", "load"),
    (", !nontemporal !1", ""),
    ("add nsw", "add nuw"),
    ("\"pause\"", "\"nop\""),
    ("acquire", "seq_cst"),
    ("{ cold }", "{ noinline }"),
    ("+avx", "-avx"),
    (
        "\"+avx\" }\nattributes #1 = { nounwind \"target-cpu\"=\"znver2\" \"target-features\"=\"+sse\"",
        "\"+sse\" }\nattributes #1 = { nounwind \"target-cpu\"=\"znver2\" \"target-features\"=\"+avx\"",
    ),
    ("size\", i32 4", "size\", i32 2"),
    ("a b", "ab"),
    ("\"kernel\", i32 1", "\"kernel\", i32 0"),
    ("ptr @jump, !", "ptr @pick, !"),
];

fn differs(tree: &Tree, text: &str) -> bool {
    tree.write("new.ll", text);
    tree.shell("llvm-as src/new.ll -o new.bc");
    let outcome = run(&mut product_in(&tree.top, "diff --exit-code old.bc new.bc"));
    assert_eq!(outcome.stderr, "");
    outcome.status == Some(1)
}

#[test]
fn each_change_is_a_difference_and_a_renaming_is_none() {
    let tree = Tree::new(&[("old.ll", MODULE)]);
    tree.shell("llvm-as src/old.ll -o old.bc");
    let mut missed = Vec::new();
    for (old, new) in CHANGES {
        assert_eq!(MODULE.matches(old).count(), 1, "{old}");
        if !differs(&tree, &MODULE.replace(old, new)) {
            missed.push(new);
        }
    }
    assert_eq!(missed, [""; 0]);
    let renamed = MODULE
        .replace("@ring1", "@ring1.5")
        .replace("@helper", "@helper.2");
    assert!(!differs(&tree, &renamed));
}

#[test]
fn a_constant_counts_for_its_function_however_deep_it_lies() {
    let mut text = "@c0 = internal constant i32 VALUE\n".to_owned();
    for depth in 1..=20_000 {
        text += &format!("@c{depth} = internal constant ptr @c{}\n", depth - 1);
    }
    text += "define ptr @f() {\n  ret ptr @c20000\n}\n";
    let tree = Tree::new(&[("old.ll", &text.replace("VALUE", "1"))]);
    tree.shell("llvm-as src/old.ll -o old.bc");
    assert!(differs(&tree, &text.replace("VALUE", "2")));
    let report = run(&mut product_in(&tree.top, "diff old.bc new.bc")).success();
    assert!(report.contains("changed  f"), "{report}");
}

#[test]
fn files_of_several_modules_and_assembly_in_a_folder_are_compared_by_their_bytes() {
    let tree = Tree::new(&[
        ("a.ll", "@a = global i8 1"),
        ("b.ll", "@b = global i8 1"),
        ("c.ll", "@b = global i8 2"),
    ]);
    tree.shell(
        "for name in a b c; do llvm-as src/$name.ll -o $name.bc; done; mkdir old new
         llvm-cat -b a.bc b.bc -o old/l.bc; llvm-cat -b a.bc c.bc -o new/l.bc; echo 1 > old/k.ptx; echo 2 > new/k.ptx",
    );
    let report = run(&mut product_in(&tree.top, "diff old new")).success();
    assert!(report.contains("2 of 2 files differ"), "{report}");
}

/// The module above has a block's address and types without names, which make more things count.
#[test]
fn a_change_in_a_plain_module_is_a_difference() {
    let nested = "%out = type { %in }\n%in = type { [4 x i8] }\n@g = global %out zeroinitializer";
    let named_alike = "%a = type { i8 }\n%b = type { i8 }\n@x = global %a zeroinitializer\n@y = global %b zeroinitializer
        define i8 @f(i8 %a, i8 %b) {\n%r = sub i8 %a, %b\nret i8 %r\n}";
    let sign_in_type = "%\"c@x\" = type { i8 }\ndefine %\"c@x\" @f() {\nret %\"c@x\" { i8 1 }\n}
        define %\"c@x\" @g() {\nret %\"c@x\" { i8 2 }\n}";
    let options =
        "!llvm.linker.options = !{!0, !1}\n!0 = !{!\"a\", !\"b\"}\n!1 = !{!\"c\", !\"d\"}";
    let by_pragma = "@a = constant i8 1 #0\n@b = constant i8 2 #0\nattributes #0 = { \"rodata-section\"=\"t\" }";
    let by_assembly = "@v = internal global i8 1\ndefine void @f() {\ncall void asm \"incb v\", \"\"()\nret void\n}";
    let by_comdat = "$v = comdat any\n@v = internal global i8 1, comdat\n@p = global ptr @v";
    for (module, changes) in [
        (nested, &[("4 x", "400 x")][..]),
        (named_alike, &[("sub i8 %a, %b", "sub i8 %b, %a")]),
        (sign_in_type, &[("i8 1", "i8 3")]),
        (options, &[("!0, !1", "!1, !0")]),
        (
            by_pragma,
            &[(
                "@a = constant i8 1 #0\n@b = constant i8 2",
                "@b = constant i8 2 #0\n@a = constant i8 1",
            )],
        ),
        (by_assembly, &[("@v =", "@v.1 =")]),
        (by_comdat, &[("$v", "$v.1"), ("@v", "@v.1")]),
    ] {
        let tree = Tree::new(&[("old.ll", module)]);
        tree.shell("llvm-as src/old.ll -o old.bc");
        let mut changed = module.to_owned();
        for (old, new) in changes {
            changed = changed.replace(old, new);
        }
        assert!(differs(&tree, &changed), "{changed}");
    }
}

#[test]
fn what_clang_makes_of_a_change_is_a_difference() {
    for (flags, source) in [
        (
            "",
            "struct in { char b[N]; }; struct out { struct in i; } all[2]; void *f(int i) { return all + i; }",
        ),
        (
            "-g --target=bpf",
            "struct { int (*max_entries)[N]; } map __attribute__((section(\".maps\")));",
        ),
    ] {
        let tree = Tree::new(&[("a.c", source)]);
        tree.shell(&format!(
            "for n in 4 8; do clang {flags} -O1 -DN=$n -c -emit-llvm src/a.c -o $n.bc; done"
        ));
        let outcome = run(&mut product_in(&tree.top, "diff --exit-code 4.bc 8.bc"));
        assert_eq!(
            (outcome.status, &*outcome.stderr),
            (Some(1), ""),
            "{source}"
        );
    }
}

#[test]
fn what_a_link_or_a_thin_archive_leads_to_is_compared() {
    for script in [
        "clang -shared $n.o -o libr.so.1; ln -s libr.so.1 libr.so",
        "mkdir obj; mv $n.o obj/r.o; ln -s obj/r.o r.o",
        "mkdir obj; mv $n.o obj/r.o; llvm-ar qcT r.a obj/r.o",
        "mv $n.o r.hsaco",
    ] {
        let tree = Tree::new(&[("a.c", "int f(void) { return N; }")]);
        tree.shell(&format!(
            "for n in 1 2; do mkdir $n; cd $n; clang -DN=$n -c ../src/a.c -o $n.o; {script}; rm -f $n.o; cd ..; done; cp -a 1 copy"
        ));
        for (other, status) in [("2", 1), ("copy", 0)] {
            let outcome = run(&mut product_in(
                &tree.top,
                &format!("diff --exit-code 1 {other}"),
            ));
            assert_eq!(
                (outcome.status, &*outcome.stderr),
                (Some(status), ""),
                "{script}"
            );
        }
    }
}
