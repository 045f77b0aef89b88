//! The steps that are done in process, and a user's own command.

use llvm_components_pipeline::{Action, Command, Step, Word};
use llvm_components_resolver::Platform;

use super::{Build, Item, Task, builtin};
use crate::Result;
use crate::builtins::EMBED_FORMS;
use crate::error::unknown;
use crate::planner::Purpose;
use crate::words::{file_name, identifier};

fn texts(words: &[Word]) -> impl Iterator<Item = &str> {
    words.iter().map(|word| &**word)
}

impl Build<'_> {
    fn in_process(&mut self, task: &Task, verb: &str, result: Item, step: Step) -> Result<Item> {
        self.add(
            task,
            verb,
            Action::new(task.paths(), [result.path.clone()]).then(step),
            1,
        )?;
        Ok(result)
    }

    pub(super) fn copy(&mut self, task: &Task) -> Result<Item> {
        let result = Item {
            embedded: task.items[0].embedded.clone(),
            ..self.result(task, "")?
        };
        let step = builtin(["copy", &task.items[0].path, &result.path]);
        self.in_process(task, "copy", result, step)
    }

    pub(super) fn alias(&mut self, task: &Task) -> Result<Item> {
        let (item, names) = (&task.items[0], task.settings.required("names")?);
        let verb = if task.truth("copy")? || !cfg!(unix) {
            "copy"
        } else {
            "alias"
        };
        for name in names.all(task.scope)? {
            let path = self.finished(&name, names, Some(item.path.clone()))?;
            self.add(
                task,
                verb,
                Action::new(task.paths(), [path.clone()]).then(builtin([verb, &item.path, &path])),
                1,
            )?;
        }
        Ok(item.clone())
    }

    pub(super) fn embed(&mut self, task: &Task) -> Result<Item> {
        let (item, place) = (&task.items[0], &task.settings.place);
        let chosen = task.word("form")?;
        let mut result = self.result(
            task,
            if chosen.as_ref().is_some_and(|form| form.starts_with("rust")) {
                ".rs"
            } else {
                ".c"
            },
        )?;
        let is_msvc = task.scope.context.project.host.llvm.settings().platform == Platform::Msvc;
        let form = chosen.as_deref().unwrap_or(if result.extension() == "rs" {
            "rust"
        } else if is_msvc {
            "array"
        } else {
            "string"
        });
        if !EMBED_FORMS.contains(&form) {
            return Err(place.error(unknown("a form of embedding", form, EMBED_FORMS)));
        }
        let parts = [
            &*self.library.name,
            self.key,
            if task.count > 1 { &item.file } else { "" },
        ];
        let symbol = symbol(
            task,
            &parts
                .into_iter()
                .filter(|part| !part.is_empty())
                .collect::<Vec<_>>()
                .join("_"),
        )?;
        if task.settings.get("symbol").is_none()
            && !task
                .scope
                .context
                .symbols
                .borrow_mut()
                .insert(symbol.clone())
        {
            return Err(place.error(format!(
                "two files would define `{symbol}`; give this step a `symbol` that tells them apart"
            )));
        }
        let names = match (task.settings.get("names"), self.variant) {
            (Some(names), _) => names.all(task.scope)?,
            (None, None) => vec![if self.key.is_empty() {
                item.file.clone()
            } else {
                self.key.into()
            }],
            (None, Some(variant)) => {
                // The matrix's values follow the suffix in the key, and so they follow each other name.
                let rest = &self.key[variant.suffix().len()..];
                let devices = variant
                    .device
                    .iter()
                    .flat_map(|device| [&device.name].into_iter().chain(&device.aliases));
                let names =
                    devices.flat_map(|name| [name.clone(), format!("{name}-{}", variant.triple)]);
                names
                    .chain([variant.triple.clone(), variant.parts()[0].to_owned()])
                    .map(|name| format!("{name}{rest}").into())
                    .collect()
            }
        };
        // An assembler looks for the file from wherever it is run.
        let input = if form.ends_with("incbin") {
            self.planned
                .plan
                .root
                .join(&*item.path)
                .to_string_lossy()
                .into()
        } else {
            item.path.clone()
        };
        let step = builtin(["embed", form, &symbol, &input, &result.path]);
        result.embedded = Some((symbol, names));
        self.in_process(task, "embed", result, step)
    }

    pub(super) fn index(&mut self, task: &Task) -> Result<Item> {
        let result = self.result(
            task,
            if task.items[0].extension() == "rs" {
                ".rs"
            } else {
                ".c"
            },
        )?;
        if self.purpose == Purpose::Names {
            return Ok(result);
        }
        let fault = |problem: String| Err(task.settings.place.error(problem));
        let mut owners: std::collections::BTreeMap<&str, Vec<&Word>> = Default::default();
        let mut symbols = foldhash::HashSet::default();
        for item in task.items {
            let Some((symbol, names)) = &item.embedded else {
                return fault(format!(
                    "{} embeds nothing; index the files of an `embed` step",
                    item.path
                ));
            };
            if (item.extension() == "rs") != (result.extension() == "rs") {
                return fault(format!(
                    "{} is in another language than the index; change its `form`",
                    item.path
                ));
            } else if !symbols.insert(symbol) {
                return fault(format!(
                    "{} repeats `{symbol}`; give its `embed` step a `symbol` of its own",
                    item.path
                ));
            }
            names
                .iter()
                .for_each(|name| owners.entry(name).or_default().push(symbol));
        }
        let mut arguments = vec![
            "index".into(),
            symbol(task, &self.library.name)?,
            result.path.clone(),
        ];
        for (item, (symbol, names)) in task
            .items
            .iter()
            .filter_map(|item| Some((item, item.embedded.as_ref()?)))
        {
            // A name that several modules have, such as a triple with two devices, finds none.
            let own: std::collections::BTreeSet<&Word> = names
                .iter()
                .filter(|name| owners[&***name].iter().all(|owner| *owner == symbol))
                .collect();
            if own.is_empty() {
                return fault(format!(
                    "no name finds {} alone; give its `embed` step other `names`",
                    item.path
                ));
            }
            arguments.extend(
                own.into_iter()
                    .flat_map(|name| [name.clone(), symbol.clone(), item.path.clone()]),
            );
        }
        self.in_process(task, "index", result, Step::Builtin(arguments))
    }

    pub(super) fn amalgamate(&mut self, task: &Task) -> Result<Item> {
        let result = self.result(task, ".h")?;
        let guard = task
            .word("guard")?
            .unwrap_or_else(|| identifier(file_name(&result.path)).to_uppercase().into());
        let (licence, headers) = (
            self.paths_of(task, "licence")?,
            task.paths().collect::<Vec<_>>(),
        );
        let depfile = self.intermediate(&format!("{}.d", result.name));
        let start = [
            "amalgamate",
            &result.path,
            &depfile,
            &guard,
            licence.first().map_or("", |path| path),
        ];
        let step = builtin(start.into_iter().chain(texts(&headers)));
        let mut action = Action::new([licence, headers].concat(), [result.path.clone()]).then(step);
        action.depfile = Some(depfile);
        self.add(task, "amalgamate", action, 10)?;
        Ok(result)
    }

    pub(super) fn template(&mut self, task: &Task) -> Result<Item> {
        let result = self.result(task, ".filled")?;
        let mut arguments = vec![
            "template".into(),
            task.items[0].path.clone(),
            result.path.clone(),
        ];
        for (name, words) in task.settings.table("values") {
            arguments.extend([name.into(), words.all(task.scope)?.join(" ").into()]);
        }
        self.in_process(task, "fill", result, Step::Builtin(arguments))
    }

    pub(super) fn write(&mut self, task: &Task) -> Result<Item> {
        let (result, lines) = (self.result(task, ".txt")?, task.settings.required("lines"));
        let lines = if self.purpose == Purpose::Names {
            Vec::new()
        } else {
            lines?.all(task.scope)?
        };
        let step = builtin(["write", &result.path].into_iter().chain(texts(&lines)));
        self.in_process(task, "write", result, step)
    }

    pub(super) fn command(&mut self, task: &Task) -> Result<Item> {
        let (result, run) = (self.result(task, ".out")?, task.settings.required("run")?);
        let depfile = task
            .truth("depfile")?
            .then(|| self.intermediate(&format!("{}.d", result.name)));
        let scope = task
            .scope
            .inner()
            .with("input", task.paths())
            .with("output", [result.path.clone()]);
        let scope = depfile
            .iter()
            .fold(scope, |scope, path| scope.with("depfile", [path.clone()]));
        let mut arguments = Vec::new();
        run.each(&scope, &mut |word, template| {
            arguments.push(match word {
                _ if !arguments.is_empty() => word,
                _ if template.is_built() && !word.starts_with('/') => format!("./{word}").into(),
                _ if word.contains('/') => self.tree.absolute(&word).into(),
                _ => task.tool(&word),
            });
            Ok(())
        })?;
        if arguments.is_empty() {
            return Err(run.place.error("`run` is empty; name a program"));
        }
        let mut command = Command::new(arguments);
        command.stdout = task.truth("stdout")?.then(|| result.path.clone());
        let mut action = Action::new(task.paths(), [result.path.clone()]).then(command);
        // Scripts and version managers rarely run without these.
        let host = &task.scope.context.project.host;
        action.environment = ["PATH", "HOME"]
            .into_iter()
            .filter_map(|name| Some((name.into(), host.variable(name)?)))
            .collect();
        action.depfile = depfile;
        self.add(task, "generate", action, 200)?;
        Ok(result)
    }
}

fn symbol(task: &Task, default: &str) -> Result<Word> {
    let symbol = task
        .word("symbol")?
        .unwrap_or_else(|| identifier(default).into());
    if *symbol != identifier(&symbol) || !symbol.starts_with(|first: char| !first.is_ascii_digit())
    {
        return Err(task.settings.place.error(format!(
            "`{symbol}` cannot be a symbol; use the filter `:identifier`, after a letter"
        )));
    }
    Ok(symbol)
}
