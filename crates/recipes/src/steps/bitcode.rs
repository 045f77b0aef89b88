//! The steps that run clang and LLVM's tools.

use glob::Pattern;
use llvm_components_pipeline::{Action, Command, Word};

use super::{Build, Item, Task, builtin};
use crate::Result;
use crate::error::unknown;
use crate::library::Kind;
use crate::planner::Purpose;
use crate::words::Words;

/// Windows allows 32 KiB, and its shell 8.
const MAX_COMMAND_LENGTH: usize = 8000;

/// Whether a step has anything to do with this kind of file.
pub(super) fn suits(task: &Task) -> Result<bool> {
    let extension = task.items[0].extension();
    Ok(match task.kind {
        Kind::Compile if extension == "ll" => task.word("emit")?.as_deref() == Some("preprocessed"),
        Kind::Compile => !["bc", "o", "a", "spv"].contains(&extension),
        Kind::Assemble => extension == "ll",
        _ => true,
    })
}

/// A command that writes `output` in place.
fn writing(output: &Word, arguments: impl IntoIterator<Item = Word>) -> Command {
    let mut command = Command::new(arguments);
    command.staged = Some(output.clone());
    command
}

/// Puts `inputs` on the command line, or in a response file if they would make it too long.
fn with_inputs(mut action: Action, mut command: Command, inputs: Vec<Word>) -> Action {
    if inputs.iter().map(|word| word.len() + 1).sum::<usize>() > MAX_COMMAND_LENGTH {
        let file = format!(
            "{}.rsp",
            if action.outputs[0].starts_with("obj/") {
                action.outputs[0].to_string()
            } else {
                format!("obj/{}", action.outputs[0])
            }
        );
        let quoted = inputs
            .iter()
            .map(|word| format!("\"{}\" ", word.replace('\\', r"\\").replace('"', "\\\"")));
        command.arguments.push(format!("@{file}").into());
        action.response_file = Some((file.into(), quoted.collect::<String>().into()));
    } else {
        command.arguments.extend(inputs);
    }
    action.then(command)
}

impl Build<'_> {
    pub(super) fn compile(&mut self, task: &Task) -> Result<Item> {
        let source = &task.items[0];
        if ["h", "hh", "hpp", "inc"].contains(&source.extension()) {
            return Err(task.settings.place.error(format!(
                "{} is a header; take it off the list of sources",
                source.file
            )));
        }
        let (mode, ending) = match task.word("emit")?.as_deref().unwrap_or("bitcode") {
            "bitcode" => (&["-c", "-emit-llvm"][..], ".bc".into()),
            "text" => (&["-S", "-emit-llvm"][..], ".ll".into()),
            "object" => (&["-c"][..], ".o".into()),
            "preprocessed" => (&["-E", "-P"][..], format!(".pp.{}", source.extension())),
            other => {
                return Err(task.settings.place.error(unknown(
                    "something to emit",
                    other,
                    ["bitcode", "text", "object", "preprocessed"],
                )));
            }
        };
        let result = self.result(task, &ending)?;
        let mut arguments = vec![task.tool("clang")];
        if task.settings.get("triple").is_some() {
            arguments.extend(
                task.word("triple")?
                    .map(|triple| task.scope.shared(&format!("--target={triple}"))),
            );
        } else if let Some(variant) = self.variant {
            arguments.extend(task.shared([&format!("--target={}", variant.clang_triple)]));
            let by_march = ["nvptx", "x86", "i386", "i686"]
                .iter()
                .any(|arch| variant.clang_triple.starts_with(arch));
            let flag = |cpu| {
                task.scope.shared(&format!(
                    "{}={cpu}",
                    if by_march { "-march" } else { "-mcpu" }
                ))
            };
            arguments.extend(variant.cpu().map(flag));
        }
        arguments.extend(mode.iter().map(|flag| task.scope.shared(flag)));
        for flags in [
            self.library.settings.get("flags"),
            task.settings.get("flags"),
        ]
        .into_iter()
        .flatten()
        {
            self.add_compile_flags(flags, task, &mut arguments)?;
        }
        let depfile = self.intermediate(&format!("{}.d", result.name));
        // The driver compiles once for each side of an offload, and each would overwrite the depfile of the last.
        let offloads = arguments
            .iter()
            .any(|flag| flag.starts_with("--offload-arch") || flag.starts_with("-fopenmp-targets"));
        arguments.extend(task.shared(["-MD", "-MF"]).into_iter().chain([if offloads {
            "-".into()
        } else {
            depfile.clone()
        }]));
        arguments.extend(
            task.shared(["-o"])
                .into_iter()
                .chain([result.path.clone(), source.path.clone()]),
        );
        arguments.shrink_to_fit();
        let mut command = Command::new(arguments);
        command.stdout = offloads.then(|| depfile.clone());
        let mut action = Action::new(task.paths(), [result.path.clone()]).then(command);
        action.depfile = Some(depfile);
        self.add(task, "compile", action, 100)?;
        Ok(result)
    }

    /// Commands run in the output folder, but a recipe's author means the source folder by `-Iinclude`.
    fn add_compile_flags(
        &self,
        flags: &Words,
        task: &Task,
        arguments: &mut Vec<Word>,
    ) -> Result<()> {
        flags.each(task.scope, &mut |flag, template| {
            let takes_path =
                |word: &Word| ["-I", "-isystem", "-iquote", "-idirafter"].contains(&&**word);
            let joined = flag
                .strip_prefix("-I")
                .filter(|folder| !folder.is_empty())
                .map(|folder| ("-I", folder));
            match joined
                .or(arguments
                    .last()
                    .is_some_and(takes_path)
                    .then_some(("", &flag)))
                .filter(|_| !template.is_built())
            {
                Some((start, folder)) => arguments.push(
                    task.scope
                        .shared(&format!("{start}{}", self.tree.absolute(folder))),
                ),
                None => arguments.push(flag.clone()),
            }
            Ok(())
        })
    }

    /// `TOOL FLAGS -o RESULT INPUT`, at a cost for each source that went into the input.
    fn convert(
        &mut self,
        task: &Task,
        verb: &str,
        start: Vec<Word>,
        ending: &str,
        milliseconds: u32,
    ) -> Result<Item> {
        let result = self.result(task, ending)?;
        let arguments = start
            .into_iter()
            .chain(task.shared(["-o"]))
            .chain([result.path.clone()])
            .chain(task.paths());
        let action =
            Action::new(task.paths(), [result.path.clone()]).then(writing(&result.path, arguments));
        self.add(
            task,
            verb,
            action,
            milliseconds.saturating_mul(task.weight()),
        )?;
        Ok(result)
    }

    pub(super) fn assemble(&mut self, task: &Task) -> Result<Item> {
        self.convert(task, "assemble", vec![task.tool("llvm-as")], ".bc", 20)
    }

    pub(super) fn optimize(&mut self, task: &Task) -> Result<Item> {
        let flags = if task.settings.get("flags").is_some() {
            task.words("flags")?
        } else {
            vec!["-O3".into()]
        };
        self.convert(
            task,
            "optimize",
            [vec![task.tool("opt")], flags].concat(),
            ".opt.bc",
            50,
        )
    }

    pub(super) fn spirv(&mut self, task: &Task) -> Result<Item> {
        let mut start = vec![task.tool(if task.truth("backend")? {
            "clang"
        } else {
            "llvm-spirv"
        })];
        if task.truth("backend")? {
            let triple = self
                .variant
                .map_or("spirv64--", |variant| &variant.clang_triple);
            start.extend(task.shared([&format!("--target={triple}"), "-c", "-x", "ir"]));
        }
        self.convert(
            task,
            "translate",
            [start, task.words("flags")?].concat(),
            ".spv",
            20,
        )
    }

    pub(super) fn link(&mut self, task: &Task) -> Result<Item> {
        let result = self.result(task, ".bc")?;
        let patterns = task
            .words("first")?
            .iter()
            .map(|text| Pattern::new(text))
            .collect::<std::result::Result<Vec<_>, _>>();
        let first = patterns.map_err(|cause| {
            task.settings
                .place
                .error(format!("`first` has a bad pattern: {}", cause.msg))
        })?;
        let mut items: Vec<&Item> = task.items.iter().collect();
        items.sort_by_key(|item| !first.iter().any(|pattern| pattern.matches(&item.file)));

        let plain_folders: Vec<String> = task
            .words("override-except")?
            .iter()
            .map(|folder| self.tree.relative(folder) + "/")
            .collect();
        let is_plain = |item: &Item| {
            task.settings.get("override-except").is_none()
                || plain_folders
                    .iter()
                    .any(|folder| item.file.starts_with(folder))
        };
        // llvm-link needs something to override.
        let needs_base = !items.iter().any(|item| is_plain(item));
        let mut inputs = Vec::new();
        for (item, index) in items.into_iter().zip(0..) {
            inputs.extend(
                (!(is_plain(item) || needs_base && index == 0))
                    .then(|| task.scope.shared("--override")),
            );
            inputs.push(item.path.clone());
        }
        let others = self.paths_of(task, "with")?;
        inputs.extend(others.iter().cloned());

        let mut arguments = [vec![task.tool("llvm-link")], task.words("flags")?].concat();
        for flag in ["internalize", "only-needed"] {
            arguments.extend(task.truth(flag)?.then(|| format!("--{flag}").into()));
        }
        let command = writing(
            &result.path,
            arguments
                .into_iter()
                .chain(["-o".into(), result.path.clone()]),
        );
        let action = with_inputs(
            Action::new(task.paths().chain(others), [result.path.clone()]),
            command,
            inputs,
        );
        self.add(task, "link", action, task.weight().saturating_mul(5))?;
        Ok(result)
    }

    pub(super) fn archive(&mut self, task: &Task) -> Result<Item> {
        let result = self.result(task, ".a")?;
        let command = writing(
            &result.path,
            [task.tool("llvm-ar"), "qcsD".into(), result.path.clone()],
        );
        let action = with_inputs(
            Action::new(task.paths(), [result.path.clone()]),
            command,
            task.paths().collect(),
        );
        self.add(task, "archive", action, 50)?;
        Ok(result)
    }

    /// An action that starts by writing the task's file as text, and where that is.
    fn disassembled(&self, task: &Task, ending: &str, output: &Word) -> (Action, Word) {
        let text = self.intermediate(&format!("{}{ending}", task.items[0].name));
        let folder = builtin(["folder-for", &text]);
        let command = Command::new([
            task.tool("llvm-dis"),
            "-o".into(),
            text.clone(),
            task.items[0].path.clone(),
        ]);
        (
            Action::new(task.paths(), [output.clone()])
                .then(folder)
                .then(command),
            text,
        )
    }

    pub(super) fn prepare(&mut self, task: &Task) -> Result<Item> {
        let result = self.result(task, ".prepared.bc")?;
        let (action, text) = self.disassembled(task, ".prepared.ll", &result.path);
        let assemble = writing(
            &result.path,
            [
                task.tool("llvm-as"),
                "-o".into(),
                result.path.clone(),
                text.clone(),
            ],
        );
        let action = action
            .then(builtin(["prepare", &text]))
            .then(assemble)
            .then(builtin(["remove", &text]));
        self.add(task, "prepare", action, task.weight().saturating_mul(10))?;
        Ok(result)
    }

    pub(super) fn check(&mut self, task: &Task) -> Result<Item> {
        let item = &task.items[0];
        if self.purpose == Purpose::Check {
            let passed = self.intermediate(&format!("{}.checked", item.name));
            let (action, text) = self.disassembled(task, ".checked.ll", &passed);
            let action = action
                .then(builtin(["check", &text, &item.path, &passed]))
                .then(builtin(["remove", &text]));
            self.add(task, "check", action, task.weight())?;
            self.planned.plan.goals.get_or_insert_default().push(passed);
        }
        Ok(item.clone())
    }
}
