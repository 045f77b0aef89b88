//! The libraries of a bare installation, and the dependencies that are known without their symbols.

use foldhash::{HashMap, HashSet};

use crate::graph::{Graph, LIBLLVM, LibraryKind};
use crate::platform::library_name;
use crate::read::headers::Header;
use crate::{Among, Installation, Linkage, Llvm, Settings, Targets};

/// Libraries that are a choice of the build, which the builds behind the catalogs did not make.
///
/// Each row has a name, the library that it follows in LLVM's own order, and what LLVM's source says
/// that it needs, without `LLVM` before each name. A release may lack some of those.
///
/// These serve only to give `llvm-config`'s order. Any other library is linked by its symbols.
#[rustfmt::skip]
const OPTIONAL: [(&str, &str, &str); 13] = [
    ("LLVMPerfJITEvents", "LLVMRuntimeDyld", "CodeGen Core DebugInfoDWARF ExecutionEngine Object Support"),
    ("LLVMM68kCodeGen", "LLVMXCoreInfo", "Analysis AsmPrinter CodeGen CodeGenTypes Core GlobalISel M68kDesc M68kInfo MC SelectionDAG Support Target TargetParser"),
    ("LLVMM68kInfo", "LLVMM68kCodeGen", "MC Support"),
    ("LLVMM68kDesc", "LLVMM68kInfo", "MC MCDisassembler Support TargetParser M68kInfo"),
    ("LLVMM68kAsmParser", "LLVMM68kDesc", "CodeGenTypes M68kCodeGen M68kInfo MC MCParser Support"),
    ("LLVMM68kDisassembler", "LLVMM68kAsmParser", "CodeGenTypes M68kDesc M68kInfo MCDisassembler Support"),
    ("LLVMXtensaCodeGen", "LLVMM68kDisassembler", "AsmPrinter CodeGen Core MC SelectionDAG Support Target TargetParser XtensaDesc XtensaInfo"),
    ("LLVMXtensaAsmParser", "LLVMXtensaCodeGen", "MC MCParser Support XtensaDesc XtensaInfo"),
    ("LLVMXtensaDisassembler", "LLVMXtensaAsmParser", "MCDisassembler Support XtensaDesc XtensaInfo"),
    ("LLVMXtensaDesc", "LLVMXtensaDisassembler", "MC Support XtensaInfo"),
    ("LLVMXtensaInfo", "LLVMXtensaDesc", "MC Support"),
    ("Polly", "Remarks", "Support Core ScalarOpts InstCombine TransformUtils Analysis ipo MC Passes Plugins Linker IRReader BitReader MCParser Object ProfileData Target TargetParser Vectorize PollyISL"),
    ("PollyISL", "Polly", ""),
];

/// The builds behind the catalogs chose to make the libraries that start so.
const OF_CATALOGS_BUILD: &str = "LLVMIntelJIT";

struct Entry {
    name: String,
    kind: LibraryKind,
    needs: Vec<String>,
}

pub(super) fn of_files(
    installation: &Installation,
    settings: &Settings,
    targets: &Targets,
    catalog: &Llvm,
) -> Graph {
    let (linkage, installed) = installed_libraries(installation, settings);
    let kind = match linkage {
        Linkage::Static => LibraryKind::Static,
        Linkage::Shared => LibraryKind::Shared,
    };
    // A build without the file has no extensions.
    let extensions = match Header::of(installation, "Support/Extension.def") {
        Ok(list) => list.arguments_of("HANDLE_EXTENSION"),
        Err(_) => Vec::new(),
    };
    let has_polly = extensions.iter().any(|name| name == "Polly");
    // Of the catalog's own release, a library that is absent is missing. In another, it may never
    // have been there.
    let version = &settings.version;
    let is_same_release = version.major() == catalog.version().major() && !version.is_development();
    let may_differ = !is_same_release && installed.iter().any(|name| name == "LLVMCore");

    let mut entries = Vec::new();
    for library in catalog.components.libraries() {
        let is_optional = library.name().starts_with(OF_CATALOGS_BUILD)
            || targets.is_library(&library.component(), Among::Omitted)
            || (may_differ && library.is_component());
        if is_optional && !installed.iter().any(|name| name == library.name()) {
            continue;
        }
        let dependencies = library.dependencies().into_iter();
        let mut needs: Vec<String> = dependencies.map(String::from).collect();
        if library.name() == "LLVMExtensions" {
            needs.extend(extensions.iter().cloned());
        }
        entries.push(Entry {
            name: library.name().to_owned(),
            kind: if library.is_component() {
                kind
            } else {
                library.kind
            },
            needs,
        });
    }

    for (name, after, needs) in OPTIONAL {
        let is_built = installed.iter().any(|other| other == name)
            || (has_polly && name.starts_with("Polly"))
            || name
                .strip_prefix(LIBLLVM)
                .is_some_and(|rest| targets.is_library(rest, Among::Built));
        if is_built && entries.iter().all(|entry| entry.name != name) {
            let position = entries.iter().position(|entry| entry.name == after);
            let entry = Entry {
                name: name.to_owned(),
                kind,
                needs: needs.split_whitespace().map(whole_name).collect(),
            };
            entries.insert(position.map_or(entries.len(), |index| index + 1), entry);
        }
    }

    let listed: HashSet<String> = entries.iter().map(|entry| entry.name.clone()).collect();
    for name in installed {
        if name.starts_with(LIBLLVM) && !listed.contains(&name) {
            let needs = Vec::new();
            entries.push(Entry { name, kind, needs });
        }
    }
    graph_of(&entries)
}

fn whole_name(short: &str) -> String {
    if short.starts_with("Polly") {
        return short.to_owned();
    }
    format!("{LIBLLVM}{short}")
}

/// The kind of file that each component has, and the names of the libraries of that kind.
fn installed_libraries(installation: &Installation, settings: &Settings) -> (Linkage, Vec<String>) {
    let platform = settings.platform;
    let files = installation.root.list(installation.lib_dir(), "");
    let has_support = |linkage| files.contains(&platform.file_name("LLVMSupport", linkage));
    let mut linkage = Linkage::Static;
    if !has_support(Linkage::Static) && has_support(Linkage::Shared) {
        linkage = Linkage::Shared;
    }
    let mut names = Vec::new();
    for file in &files {
        // A name with a dash is libLLVM's or that of its C interface.
        if let Some(name) = library_name(file)
            && *file == platform.file_name(name, linkage)
            && !name.contains('-')
        {
            names.push(name.to_owned());
        }
    }
    (linkage, names)
}

fn graph_of(entries: &[Entry]) -> Graph {
    let mut graph = Graph::with_usual_capacity();
    let mut ids = HashMap::default();
    for entry in entries {
        ids.insert(&entry.name, graph.add(&entry.name, entry.kind));
    }
    for entry in entries {
        for needed in &entry.needs {
            if let Some(&dependency) = ids.get(needed) {
                graph.depend(ids[&entry.name], dependency);
            }
        }
    }
    graph
}
