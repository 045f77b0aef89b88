//! The step that runs clang.

use llvm_components_pipeline::{Command, Word};

use super::command::{inherited, program};
use super::offload;
use super::task::Task;
use crate::Result;
use crate::format::placeholders::gives_built_path;
use crate::language::Words;
use crate::planning::item::Item;
use crate::planning::library_build::LibraryBuild;

const HEADER_EXTENSIONS: [&str; 4] = ["h", "hh", "hpp", "inc"];

/// The flags whose next argument is a folder to search for headers.
const FOLDER_FLAGS: [&str; 4] = ["-I", "-isystem", "-iquote", "-idirafter"];

/// The triples whose processor clang takes by `-march`. Others take `-mcpu`.
const BY_MARCH: [&str; 4] = ["nvptx", "x86", "i386", "i686"];

/// By these, ccache and sccache find their settings.
const LAUNCHERS_VARIABLES: [&str; 8] = [
    "PATH",
    "HOME",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "CCACHE_DIR",
    "CCACHE_CONFIGPATH",
    "SCCACHE_DIR",
    "SCCACHE_CONF",
];

#[derive(Clone, Copy)]
enum Emit {
    Bitcode,
    Text,
    Object,
    Preprocessed,
}

impl Emit {
    fn of(task: &Task) -> Result<Self> {
        let known = [
            ("bitcode", Self::Bitcode),
            ("text", Self::Text),
            ("object", Self::Object),
            ("preprocessed", Self::Preprocessed),
        ];
        let settings = task.settings;
        let chosen = settings.keyword("emit", "something to emit", &known, task.scope)?;
        Ok(chosen.unwrap_or(Self::Bitcode))
    }

    fn flags(self) -> &'static [&'static str] {
        match self {
            Self::Bitcode => &["-c", "-emit-llvm"],
            Self::Text => &["-S", "-emit-llvm"],
            Self::Object => &["-c"],
            Self::Preprocessed => &["-E", "-P"],
        }
    }

    fn ending(self, source: &Item) -> String {
        match self {
            Self::Bitcode => ".bc".into(),
            Self::Text => ".ll".into(),
            Self::Object => ".o".into(),
            Self::Preprocessed => format!(".pp.{}", source.extension()),
        }
    }
}

/// What is compiled already goes past this step.
pub(super) fn suits_file(task: &Task) -> Result<bool> {
    if task.item().extension() == "ll" {
        return Ok(task.word("emit")?.as_deref() == Some("preprocessed"));
    }
    Ok(is_source(task.item()))
}

pub(super) fn is_source(item: &Item) -> bool {
    !["ll", "bc", "o", "a", "spv"].contains(&item.extension())
}

pub(super) fn compile(build: &mut LibraryBuild, task: &Task) -> Result<Item> {
    let source = task.item();
    if HEADER_EXTENSIONS.contains(&source.extension()) {
        let problem = format!(
            "{} is a header; take it off the list of sources",
            source.file
        );
        return Err(task.error(problem));
    }
    let emit = Emit::of(task)?;
    let result = task.declare_result(build, &emit.ending(source))?;
    let depfile = build.intermediate(&format!("{}.d", result.name));

    let mut own_flags = Vec::new();
    for settings in [&build.library.settings, task.settings] {
        if let Some(flags) = settings.get("flags") {
            add_recipe_flags(flags, build, task, &mut own_flags)?;
        }
    }
    let launcher = build.library.settings.word("launcher", task.scope)?;
    let mut arguments = Vec::from_iter(launcher.iter().map(|name| program(name, build, task)));
    arguments.push(task.tool("clang"));
    arguments.extend(target_flags(build, task, &own_flags)?);
    arguments.extend(emit.flags().iter().map(|flag| task.shared(flag)));
    arguments.extend(own_flags);
    let mut command = Command::default();
    if arguments.iter().any(|flag| &**flag == offload::HIP_ALONE) {
        // Clang 22's driver passes `-MF` only to the host's side of HIP.
        for word in [
            "-dependency-file",
            &depfile,
            "-MT",
            "device",
            "-sys-header-deps",
        ] {
            arguments.extend([task.shared("-Xclang"), word.into()]);
        }
    } else if arguments.iter().any(|flag| is_offload_flag(flag)) {
        // The driver compiles once for each side of an offload, and each side would overwrite the
        // depfile of the last. On standard output they add up.
        arguments.extend(["-MD", "-MF", "-"].map(|flag| task.shared(flag)));
        command.stdout = Some(depfile.clone());
    } else {
        arguments.extend([task.shared("-MD"), task.shared("-MF"), depfile.clone()]);
    }
    arguments.extend([task.shared("-o"), result.path.clone(), source.path.clone()]);
    arguments.shrink_to_fit();
    command.arguments = arguments;
    command.is_launcher = launcher.is_some();

    let mut action = task.action("compile", &result.path, 100).then(command);
    action.depfile = Some(depfile);
    if launcher.is_some() {
        action.environment = inherited(&LAUNCHERS_VARIABLES, task);
    }
    task.add(build, action)?;
    build.draft.planned.compiled.insert(result.path.clone());
    Ok(result)
}

/// The step's own `triple` replaces the variant's, even if it is empty.
fn target_flags(build: &LibraryBuild, task: &Task, own_flags: &[Word]) -> Result<Vec<Word>> {
    let mut flags = Vec::new();
    if task.has("triple") {
        if let Some(triple) = task.word("triple")? {
            flags.push(task.shared(&format!("--target={triple}")));
        }
    } else if let Some(variant) = build.variant
        && !matches!(Emit::of(task)?, Emit::Preprocessed)
        && let Some(for_device) = offload::flags_for(task.item(), variant, own_flags)
    {
        flags.extend(for_device.iter().map(|flag| task.shared(flag)));
    } else if let Some(variant) = build.variant {
        let triple = &variant.clang_triple;
        flags.push(task.shared(&format!("--target={triple}")));
        if let Some(cpu) = variant.cpu() {
            let by_march = BY_MARCH.iter().any(|start| triple.starts_with(start));
            let flag = if by_march { "-march" } else { "-mcpu" };
            flags.push(task.shared(&format!("{flag}={cpu}")));
        }
    }
    Ok(flags)
}

/// Commands run in the output folder, but by `-Iinclude` a recipe's author means a folder of the
/// tree. So those are made absolute.
fn add_recipe_flags(
    flags: &Words,
    build: &mut LibraryBuild,
    task: &Task,
    arguments: &mut Vec<Word>,
) -> Result<()> {
    let tree = &build.draft.tree;
    for (flag, template) in flags.traced(task.scope)? {
        build
            .draft
            .oversights
            .note_flag(&flag, &template.place, &tree.root);
        let is_folder = arguments
            .last()
            .is_some_and(|last| FOLDER_FLAGS.contains(&&**last));
        if gives_built_path(template) {
            arguments.push(flag);
        } else if let Some(folder) = flag.strip_prefix("-I")
            && !folder.is_empty()
        {
            arguments.push(task.shared(&format!("-I{}", tree.absolute(folder))));
        } else if is_folder {
            arguments.push(task.shared(&tree.absolute(&flag)));
        } else {
            arguments.push(flag);
        }
    }
    Ok(())
}

fn is_offload_flag(flag: &str) -> bool {
    flag.starts_with("--offload-arch") || flag.starts_with("-fopenmp-targets")
}
