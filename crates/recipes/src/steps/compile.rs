//! The step that runs clang.

use llvm_components_pipeline::{Command, Word};

use super::command::{inherited, program};
use super::context::StepContext;
use super::{offload, ptx};
use crate::Result;
use crate::format::placeholders::gives_built_path;
use crate::language::Words;
use crate::plan::{CompiledFor, FileKind, LibraryBuild, StepFile};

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

#[derive(Clone, Copy, PartialEq)]
enum Emit {
    Bitcode,
    Text,
    Object,
    Assembly,
    Preprocessed,
}

impl Emit {
    fn of(step: &StepContext) -> Result<Self> {
        let known = [
            ("bitcode", Self::Bitcode),
            ("text", Self::Text),
            ("object", Self::Object),
            ("assembly", Self::Assembly),
            ("preprocessed", Self::Preprocessed),
        ];
        let keys = step.keys;
        let chosen = keys.keyword("emit", "something to emit", &known, step.scope)?;
        Ok(chosen.unwrap_or(Self::Bitcode))
    }

    fn flags(self) -> &'static [&'static str] {
        match self {
            Self::Bitcode => &["-c", "-emit-llvm"],
            Self::Text => &["-S", "-emit-llvm"],
            Self::Object => &["-c"],
            Self::Assembly => &["-S"],
            Self::Preprocessed => &["-E", "-P"],
        }
    }

    fn ending(self, input: &StepFile) -> String {
        match self {
            Self::Bitcode => ".bc".into(),
            Self::Text => ".ll".into(),
            Self::Object => ".o".into(),
            Self::Assembly => ".s".into(),
            Self::Preprocessed => format!(".pp.{}", input.extension()),
        }
    }
}

/// `false` for a file that goes past this step, since it serves as what the step emits. It is an error
/// if it neither does, nor can be turned into that.
pub(super) fn suits_file(step: &StepContext) -> Result<bool> {
    let (kind, emit) = (step.input().kind, Emit::of(step)?);
    // A later step takes these as they are, or says that it cannot.
    let goes_on = step.output.is_none();
    let is_compiled = match (kind, emit) {
        (FileKind::Header, Emit::Preprocessed) => Some(true),
        (FileKind::Header, _) => {
            let header = &step.input().source;
            return Err(step.error(format!(
                "{header} is a header; take it off the list of sources"
            )));
        }
        (FileKind::Source | FileKind::Unknown, _) => Some(true),
        (FileKind::Bitcode, Emit::Bitcode) | (FileKind::Text, Emit::Text) => Some(false),
        (FileKind::Object, Emit::Object) => Some(false),
        (FileKind::Assembly, Emit::Assembly) if step.input().extension() != "S" => Some(false),
        (FileKind::Assembly, Emit::Object | Emit::Preprocessed) => Some(true),
        (FileKind::Assembly, _) => None,
        (FileKind::Text, Emit::Bitcode) => Some(!goes_on),
        (FileKind::Text, _) | (FileKind::Bitcode, Emit::Text | Emit::Object | Emit::Assembly) => {
            Some(true)
        }
        (_, Emit::Bitcode | Emit::Object | Emit::Preprocessed) if goes_on => Some(false),
        _ => None,
    };
    is_compiled
        .ok_or_else(|| step.wrong_kind(step.input(), "clang cannot turn into what this step emits"))
}

pub(super) fn is_source(file: &StepFile) -> bool {
    matches!(file.kind, FileKind::Source | FileKind::Unknown)
}

pub(super) fn compile(build: &mut LibraryBuild, step: &StepContext) -> Result<StepFile> {
    let input = step.input();
    let emit = Emit::of(step)?;
    let mut result = step.declare_result(build, &emit.ending(input))?;
    let depfile = build.intermediate(&format!("{}.d", result.name));

    let mut own_flags = Vec::new();
    for keys in [&build.library.keys, step.keys] {
        if let Some(flags) = keys.get("flags") {
            add_recipe_flags(flags, build, step, &mut own_flags)?;
        }
    }
    let launcher = build.library.keys.word("launcher", step.scope)?;
    let mut arguments = Vec::from_iter(launcher.iter().map(|name| program(name, build, step)));
    arguments.push(step.tool("clang"));
    arguments.extend(target_flags(build, step, &own_flags, &mut result)?);
    arguments.extend(emit.flags().iter().map(|flag| step.intern(flag)));
    arguments.extend(own_flags);
    let mut command = Command::default();
    let is_ir =
        matches!(input.kind, FileKind::Text | FileKind::Bitcode) && emit != Emit::Preprocessed;
    let has_headers = !is_ir && (input.kind != FileKind::Assembly || input.extension() == "S");
    if !has_headers {
        // The library's flags are meant for its sources, and may name their language.
        let language = if is_ir { "ir" } else { "assembler" };
        arguments.extend(
            ["-Wno-unused-command-line-argument", "-x", language].map(|flag| step.intern(flag)),
        );
        // The optimiser would drop each function that nothing in the library calls.
        if input.is_prepared {
            arguments.extend(["-Xclang", "-disable-llvm-passes"].map(|flag| step.intern(flag)));
        }
    } else if arguments.iter().any(|flag| &**flag == offload::HIP_ALONE) {
        // Clang 22's driver passes `-MF` only to the host's side of HIP.
        for word in [
            "-dependency-file",
            &depfile,
            "-MT",
            "device",
            "-sys-header-deps",
        ] {
            arguments.extend([step.intern("-Xclang"), word.into()]);
        }
    } else if arguments.iter().any(|flag| is_offload_flag(flag)) {
        // The driver compiles once for each side of an offload, and each side would overwrite the
        // depfile of the last. On standard output they add up.
        arguments.extend(["-MD", "-MF", "-"].map(|flag| step.intern(flag)));
        command.stdout = Some(depfile.clone());
    } else {
        arguments.extend([step.intern("-MD"), step.intern("-MF"), depfile.clone()]);
    }
    arguments.extend([step.intern("-o"), result.path.clone(), input.path.clone()]);
    arguments.shrink_to_fit();
    command.arguments = arguments;
    command.is_launcher = launcher.is_some();

    let mut action = step.action("compile", &result.path, 100).then(command);
    if has_headers {
        action.depfile = Some(depfile);
    }
    if launcher.is_some() {
        action.environment = inherited(&LAUNCHERS_VARIABLES, step);
    }
    action.inputs.extend_from_slice(step.headers);
    step.add(build, action)?;
    if !is_ir {
        build.planned.compiled.insert(result.path.clone());
    }
    Ok(result)
}

/// The step's own `triple` replaces the variant's, even if it is empty.
fn target_flags(
    build: &mut LibraryBuild,
    step: &StepContext,
    own_flags: &[Word],
    result: &mut StepFile,
) -> Result<Vec<Word>> {
    let mut flags = Vec::new();
    if step.has("triple") {
        if let Some(triple) = step.word("triple")? {
            flags.push(step.intern(&format!("--target={triple}")));
        }
        return Ok(flags);
    }
    let Some(variant) = build.variant else {
        return Ok(flags);
    };
    let triple = &variant.clang_triple;
    flags.push(step.intern(&format!("--target={triple}")));
    if let Some(cpu) = variant.cpu() {
        let by_march = BY_MARCH.iter().any(|start| triple.starts_with(start));
        let flag = if by_march { "-march" } else { "-mcpu" };
        flags.push(step.intern(&format!("{flag}={cpu}")));
    }
    build
        .planned
        .compiled_for
        .entry(variant.suffix())
        .or_insert_with(|| CompiledFor {
            variant: variant.clone(),
            flags: flags.clone(),
            output: result.path.clone(),
            place: step.keys.place.clone(),
        });

    if Emit::of(step)? != Emit::Preprocessed
        && let Some(for_device) = offload::flags_for(step.input(), variant, own_flags)
    {
        flags = for_device.iter().map(|flag| step.intern(flag)).collect();
    }
    let release = step.scope.context.host.llvm.version().major();
    if let Some(version) = ptx::version_in(own_flags) {
        result.ptx_version = version;
    } else if let Some(version) =
        ptx::default_version(variant, own_flags, release, result.ptx_version)
    {
        result.ptx_version = version;
        flags.push(step.intern(&format!("--cuda-feature=+ptx{version}")));
    }
    Ok(flags)
}

/// Commands run in the output folder, but by `-Iinclude` a recipe's author means a folder of the
/// tree. So those are made absolute.
fn add_recipe_flags(
    flags: &Words,
    build: &mut LibraryBuild,
    step: &StepContext,
    arguments: &mut Vec<Word>,
) -> Result<()> {
    let tree = &build.tree;
    for (flag, template) in flags.with_templates(step.scope)? {
        build.lints.check_flag(&flag, &template.place, &tree.root);
        let previous = arguments.last().map_or("", |last| &**last);
        let is_folder = FOLDER_FLAGS.contains(&previous);
        if gives_built_path(template) {
            arguments.push(flag);
        } else if let Some(folder) = flag.strip_prefix("-I")
            && !folder.is_empty()
        {
            arguments.push(step.intern(&format!("-I{}", tree.absolute(folder))));
        } else if is_folder {
            arguments.push(step.intern(&tree.absolute(&flag)));
        } else {
            arguments.push(flag);
        }
    }
    Ok(())
}

fn is_offload_flag(flag: &str) -> bool {
    flag.starts_with("--offload-arch") || flag.starts_with("-fopenmp-targets")
}
