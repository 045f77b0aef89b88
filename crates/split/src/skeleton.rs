//! A file's skeleton: a module that links exactly as the file does, and has no code.
//!
//! Each global becomes a function with the same name and linkage, which calls all that the global
//! refers to. Its partition says where it came from. So a linked skeleton shows which definition each
//! name and each reference means in the real link. Most edits leave a skeleton as it was.
//!
//! Each function names address space 0, since some targets have their code in another.

use std::fmt::Write;
use std::io;

use crate::ir::{Global, ItemId, Kind, Module, Source, Writer};
use crate::summary::{Summary, Symbol};

/// The list that keeps the functions which stand for a file's lists. It has them in link order.
pub(crate) const KEEPER: &str = "llvm.compiler.used";

/// The file's tag and the position in its summary, from a partition.
pub(crate) fn origin_in(partition: &str) -> Option<(&str, usize)> {
    let (tag, position) = partition.split_once(':')?;
    Some((tag, position.parse().ok()?))
}

pub(crate) fn skeleton_of(module: &Module, summary: &Summary, tag: &str) -> io::Result<String> {
    let mut text = module.target.clone() + &module.assembly;
    for (name, kind) in &module.comdats {
        _ = writeln!(text, "${name} = comdat {kind}");
    }
    // With this, the linked skeleton has a pointer type to show whether those are typed.
    text += "define internal void @\"skeleton file\"() addrspace(0) {\n  ret void\n}\n";
    let mut kept = vec!["\"skeleton file\"".to_owned()];
    for (position, ((global, _), symbol)) in module.globals.iter().zip(summary).enumerate() {
        let name = &symbol.name;
        let targets = targets_of(symbol, summary);
        let (prefix, unnamed_addr) = (prefix_of(global), global.unnamed_addr);
        let mut end = format!("partition \"{tag}:{position}\"");
        if let Some(comdat) = global.comdat {
            end += &format!(" comdat(${comdat})");
        }
        match global.kind {
            Kind::List(_) => {
                // `--internalize` leaves the members of this one alone.
                if name == "llvm.used" {
                    write_list(&mut text, name, &targets);
                }
                let stand_in = format!("\"skeleton list {position}\"");
                write_function(
                    &mut text,
                    &format!("internal void @{stand_in}() addrspace(0) {end}"),
                    &targets,
                );
                kept.push(stand_in);
            }
            Kind::Alias => {
                let target = &targets[0];
                _ = writeln!(
                    text,
                    "@{name} = {prefix} {unnamed_addr} alias void (), void ()* @{target}, {end}"
                );
            }
            _ if global.is_defined => {
                write_function(
                    &mut text,
                    &format!("{prefix} void @{name}() {unnamed_addr} addrspace(0) {end}"),
                    &targets,
                );
            }
            _ => {
                _ = writeln!(
                    text,
                    "declare {prefix} void @{name}() {unnamed_addr} addrspace(0)"
                )
            }
        }
    }
    write_list(&mut text, KEEPER, &kept);
    // An annotation goes with its global.
    let is_wanted = |_: &str, operand| module.template(operand).globals().next().is_none();
    Ok(text + &named_metadata_of(module, is_wanted)?.0)
}

fn targets_of(symbol: &Symbol, summary: &Summary) -> Vec<String> {
    let references = symbol.references.iter();
    references
        .map(|reference| summary[reference.symbol as usize].name.clone())
        .collect()
}

fn prefix_of(global: &Global) -> String {
    format!("{} {}", global.linkage.word(), global.scope.join(" "))
}

fn write_function(text: &mut String, header: &str, targets: &[String]) {
    _ = writeln!(text, "define {header} {{");
    for target in targets {
        _ = writeln!(text, "  call addrspace(0) void @{target}()");
    }
    *text += "  ret void\n}\n";
}

/// Every release of LLVM reads a typed pointer.
fn write_list(text: &mut String, name: &str, members: &[String]) {
    let count = members.len();
    let members: Vec<String> = members
        .iter()
        .map(|member| format!("void ()* @{member}"))
        .collect();
    let members = members.join(", ");
    _ = writeln!(
        text,
        "@{name} = appending global [{count} x void ()*] [{members}], section \"llvm.metadata\""
    );
}

/// The lines for some operands of a module's named metadata, and how many nodes they number.
pub(crate) fn named_metadata_of(
    module: &Module,
    mut is_wanted: impl FnMut(&str, ItemId) -> bool,
) -> io::Result<(String, u32)> {
    let mut writer = Writer::default();
    let mut source = Source::new(&module.items[..]);
    for (name, operands) in &module.named_metadata {
        let mut wanted = Vec::new();
        for &operand in operands {
            if is_wanted(name, operand) {
                wanted.push(writer.metadata(&mut source, operand));
            }
        }
        if !wanted.is_empty() {
            writer.add_named_metadata(name, &wanted);
        }
    }
    writer.finish(source)?;
    let count = writer.next_metadata;
    Ok((writer.into_text(""), count))
}
