//! How `--split-opt` grows with the number of files, for the two shapes of library in which every piece
//! could come to see all the others' code.

use llvm_components_tests::{Tree, median_times, own_usage};

/// The first is libclc's number of files.
const COUNTS: [usize; 2] = [400, 4000];

#[derive(Clone, Copy, Debug)]
enum Shape {
    /// Each file calls the next.
    Chain,
    /// Each file calls a function of its own in one large file, and each of those calls one more.
    Hub,
}

fn function(name: &str, callee: &str, number: usize) -> String {
    format!(
        "define i32 @{name}(i32 %x) {{\n  %a = mul i32 %x, {number}\n  %b = call i32 @{callee}(i32 %a)\n  \
         %c = xor i32 %b, %x\n  ret i32 %c\n}}\n"
    )
}

/// `change` goes into the file that the others lead to.
fn write_last(tree: &Tree, shape: Shape, count: usize, change: usize) {
    let mut text = "declare i32 @outside(i32)\n".to_owned()
        + &function(&format!("f{count}"), "outside", change);
    if let Shape::Hub = shape {
        for number in 0..count {
            text += &function(&format!("hub{number}"), &format!("f{count}"), number);
        }
    }
    tree.write(&format!("f{count}.ll"), &text);
}

fn tree_of(shape: Shape, count: usize) -> Tree {
    let tree = Tree::new(&[]);
    for number in 0..count {
        let callee = match shape {
            Shape::Chain => format!("f{}", number + 1),
            Shape::Hub => format!("hub{number}"),
        };
        let text = format!("declare i32 @{callee}(i32)\n")
            + &function(&format!("f{number}"), &callee, number);
        tree.write(&format!("f{number}.ll"), &text);
    }
    write_last(&tree, shape, count, 3);
    let files: String = (0..=count)
        .map(|number| format!(" ../src/f{number}.ll"))
        .collect();
    let bin = tree.llvm.tool("").display().to_string();
    let manifest = format!(
        "rule link\n  command = {bin}llvm-link -o $out @$out.rsp\n  rspfile = $out.rsp\n  rspfile_content = $in\n\
         rule opt\n  command = {bin}opt -O3 -o $out $in\n\
         build all.bc: link{files}\nbuild library.bc: opt all.bc\n"
    );
    tree.write("../out/build.ninja", &manifest);
    tree
}

fn main() {
    println!(
        "{:8}{:>7}{:>12}{:>12}{:>16}{:>14}",
        "", "files", "clean", "an edit", "own CPU, edit", "own memory"
    );
    for shape in [Shape::Chain, Shape::Hub] {
        for count in COUNTS {
            let tree = tree_of(shape, count);
            let mut build = [tree.manifest_command("-j2 --split-opt")];
            let clean = median_times(&mut build, 1)[0];
            write_last(&tree, shape, count, 5);
            let edit = median_times(&mut build, 1)[0];
            write_last(&tree, shape, count, 7);
            let usage = own_usage(&mut build[0]);
            let own = usage.cpu_time;
            let memory = usage.memory_kib / 1024;
            let shape = format!("{shape:?}");
            println!("{shape:8}{count:7}{clean:>12.2?}{edit:>12.2?}{own:>16.2?}{memory:10} MiB");
        }
    }
}
