//! `LLVMExports*.cmake`: the libraries, what each links, and where its file is.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};

use super::link_items::{LinkItem, evaluate};
use super::script::{Script, items};
use super::syntax::{Argument, Command};
use crate::graph::{Graph, Id, Kind};
use crate::{Result, text};

const USUAL_TARGET_COUNT: usize = 400;

const LINK_LIBRARIES: &str = "INTERFACE_LINK_LIBRARIES";

/// CMake sets this on a generated file's first line of code and clears it on the last.
const OPEN_MARK: &str = "CMAKE_IMPORT_FILE_VERSION";

/// Commands of generated export files that do not touch a library.
#[rustfmt::skip]
const UNRELATED: [&str; 19] = [
    "if", "elseif", "else", "endif", "foreach", "endforeach", "set", "unset", "list", "string", "file", "include",
    "message", "return", "cmake_policy", "cmake_minimum_required", "get_filename_component", "target_sources",
    "set_property",
];

const LINK_OPTIONS: &str = "INTERFACE_LINK_OPTIONS";

/// Whether a property that is not read might change a link line, or be a misspelling of one that does.
fn might_affect_linking(property: &str) -> bool {
    let harmless = [
        "INTERFACE_INCLUDE_",
        "INTERFACE_LINK_DEPENDS",
        "IMPORTED_LINK_DEPENDENT_",
        "IMPORTED_LINK_INTERFACE_LANG",
    ];
    !harmless.iter().any(|start| property.starts_with(start))
        && (property.to_ascii_uppercase().contains("LINK")
            || strsim::levenshtein(property, LINK_LIBRARIES) < 8)
}

/// One property that a command gives to one target.
struct Property<'a, 'c> {
    target: &'a str,
    name: &'a str,
    values: &'c [Argument<'a>],
    appends: bool,
}

/// The graph of the libraries that `files` export. `available` gives their order.
pub(crate) fn read_graph<'a>(
    files: &[PathBuf],
    available: impl Iterator<Item = &'a str>,
    prefix: &Path,
    build_type: &str,
) -> Result<Graph> {
    let texts = files
        .iter()
        .map(|file| text::read(file))
        .collect::<Result<Vec<_>>>()?;
    let mut graph = Graph::default();
    let mut ids: HashMap<&str, Id> = HashMap::with_capacity(USUAL_TARGET_COUNT);
    for name in available {
        ids.entry(name)
            .or_insert_with(|| graph.add(name, Kind::Unexported));
    }
    let mut read = Vec::new();
    for (file, text) in files.iter().zip(&texts) {
        let mut script = open(file, text, prefix);
        let link_lists = declare(&mut script, &mut graph, &mut ids)?;
        read.push((script, link_lists));
    }
    for (script, link_lists) in read {
        for (id, argument) in link_lists {
            let fault = |problem: String| script.error(argument.offset, problem);
            let list = script.value(&argument)?;
            let mut link = |name: &str| {
                match ids.get(name) {
                    Some(&dependency) => graph.depend(id, dependency),
                    None if name.starts_with("LLVM") => {
                        return Err(fault(format!("no file defines `{name:.200}`")));
                    }
                    None if name.starts_with("SHELL:") => {
                        return Err(fault(format!("`{name:.200}` is not understood")));
                    }
                    None => graph[id].system.push(
                        name.strip_prefix("LINKER:")
                            .map_or(name.into(), |rest| ["-Wl,", rest].concat()),
                    ),
                }
                Ok(())
            };
            let mut link_only = Vec::new();
            for entry in items(&list) {
                match evaluate(entry, build_type)
                    .ok_or_else(|| fault(format!("`{entry:.200}` is not understood")))?
                {
                    LinkItem::Public(name) => link(name)?,
                    LinkItem::LinkOnly(name) => link_only.push(name),
                    LinkItem::Unused => {}
                }
            }
            // Last, `LINK_ONLY` entries add what is missing and leave `llvm-config`'s order alone.
            link_only.into_iter().try_for_each(link)?;
        }
    }
    Ok(graph)
}

/// Adds a file's libraries to the graph, and returns their link lists, which may name libraries that come later.
fn declare<'a>(
    script: &mut Script<'a>,
    graph: &mut Graph,
    ids: &mut HashMap<&'a str, Id>,
) -> Result<Vec<(Id, Argument<'a>)>> {
    let mut declared: HashSet<&str> = HashSet::with_capacity(USUAL_TARGET_COUNT);
    let mut expected: Vec<Argument> = Vec::new();
    let mut link_lists: Vec<Vec<Argument>> = Vec::new();
    while let Some(command) = script.next()? {
        let fault = |problem: String| Err(script.error(command.offset, problem));
        if command.is("add_library") || command.is("add_executable") {
            let name = command
                .arguments
                .first()
                .map_or("", |argument| argument.text);
            let kind = match command.word(1) {
                "STATIC" => Some(Kind::Static),
                "SHARED" => Some(Kind::Shared),
                "INTERFACE" | "OBJECT" => Some(Kind::Interface),
                "MODULE" | "IMPORTED" => None,
                other => return fault(format!("`{other:.80}` is not a kind of library")),
            };
            if script.in_block() || name.bytes().any(|byte| byte == b'$') || !declared.insert(name)
            {
                return fault(format!(
                    "`{name:.200}` must be defined once, by a plain name and under no condition"
                ));
            }
            if let Some(kind) = kind {
                let id = *ids.entry(name).or_insert_with(|| graph.add(name, kind));
                graph[id].kind = kind;
            }
        } else if let Some(properties) = properties(script, &command)? {
            for Property {
                target,
                name,
                values,
                appends,
            } in properties
            {
                if !declared.contains(target) {
                    return fault(format!("`{target:.200}` is not defined above this line"));
                } else if name != LINK_LIBRARIES && name != LINK_OPTIONS {
                    if might_affect_linking(name) {
                        return fault(format!("`{name}` is not a property that is understood"));
                    }
                } else if script.in_block() {
                    return fault(
                        "dependencies under a condition cannot be followed without CMake".into(),
                    );
                } else if let Some(id) = ids.get(target) {
                    link_lists.resize_with(graph.len(), Vec::new);
                    let list = &mut link_lists[id.index()];
                    list.truncate(if appends || name == LINK_OPTIONS {
                        list.len()
                    } else {
                        0
                    });
                    list.extend(values);
                }
            }
        } else if command.is("foreach")
            && matches!(
                command.word(0),
                "_cmake_expected_target" | "_expectedTarget"
            )
        {
            expected = command
                .arguments
                .into_iter()
                .skip(1)
                .filter(|name| !matches!(name.text, "IN" | "ITEMS"))
                .collect();
        } else {
            run_unrelated(script, &command)?;
        }
    }
    check_complete(script)?;
    if declared.is_empty() {
        return Err(script.error_at_end("the file defines no library; it seems cut short"));
    }
    if let Some(lost) = expected.iter().find(|name| !declared.contains(name.text)) {
        return Err(script.error(
            lost.offset,
            format!("`{:.200}` is announced here but never defined", lost.text),
        ));
    }
    Ok(graph
        .ids()
        .zip(link_lists)
        .flat_map(|(id, list)| list.into_iter().map(move |value| (id, value)))
        .collect())
}

/// The file that `files` record for each library, in `build_type` where there is a choice.
pub(crate) fn locations(
    files: &[PathBuf],
    prefix: &Path,
    build_type: &str,
) -> Result<HashMap<String, PathBuf>> {
    // For a DLL, the linker takes the import library.
    let rank = |name: &str| {
        (
            name.starts_with("IMPORTED_IMPLIB"),
            name.ends_with(&build_type.to_ascii_uppercase()),
        )
    };
    let mut best: HashMap<String, ((bool, bool), PathBuf)> = HashMap::new();
    for file in files {
        let text = text::read(file)?;
        let mut script = open(file, &text, prefix);
        while let Some(command) = script.next()? {
            for Property {
                target,
                name,
                values,
                ..
            } in properties(&script, &command)?.unwrap_or_default()
            {
                if let [value] = values
                    && (name.starts_with("IMPORTED_LOCATION")
                        || name.starts_with("IMPORTED_IMPLIB"))
                    && best
                        .get(target)
                        .is_none_or(|(other, _)| *other < rank(name))
                {
                    best.insert(
                        target.to_owned(),
                        (rank(name), script.value(value)?.into_owned().into()),
                    );
                }
            }
            if command.word(0) == OPEN_MARK {
                script.assign(&command);
            }
        }
        check_complete(&script)?;
    }
    Ok(best
        .into_iter()
        .map(|(name, (_, path))| (name, path))
        .collect())
}

pub(super) fn changes_link_libraries(command: &Command) -> bool {
    command.is("target_link_libraries")
        || command
            .arguments
            .iter()
            .any(|argument| argument.text == LINK_LIBRARIES)
}

fn open<'a>(file: &'a Path, text: &'a str, prefix: &Path) -> Script<'a> {
    let mut script = Script::new(file, text);
    script.variables.set(
        "_IMPORT_PREFIX",
        Ok(prefix.to_string_lossy().into_owned()),
        0,
    );
    script
}

fn run_unrelated(script: &mut Script, command: &Command) -> Result<()> {
    let reads_other_file = command.is("include") && !script.in_block();
    if reads_other_file
        || changes_link_libraries(command)
        || !UNRELATED.iter().any(|name| command.is(name))
    {
        return Err(script.error(
            command.offset,
            format!("`{:.80}` is not understood here", command.name),
        ));
    }
    // The prefix is known already, and the blocks of a generated file only guard against a second inclusion.
    if command.word(0) != "_IMPORT_PREFIX" && !(script.in_block() && command.word(0) == OPEN_MARK) {
        script.assign(command);
    }
    Ok(())
}

fn check_complete(script: &Script) -> Result<()> {
    match script.variable(OPEN_MARK)? {
        None | Some("") => Ok(()),
        Some(_) => Err(script.error_at_end(
            "the lines that CMake ends such a file with are missing; it seems cut short",
        )),
    }
}

/// What `command` sets on targets. `None` if it is another kind of command.
fn properties<'a, 'c>(
    script: &Script,
    command: &'c Command<'a>,
) -> Result<Option<Vec<Property<'a, 'c>>>> {
    let malformed = || {
        script.error(
            command.offset,
            format!("the arguments of `{}` are not understood", command.name),
        )
    };
    if command.is("set_target_properties") {
        let [target, keyword, pairs @ ..] = &command.arguments[..] else {
            return Err(malformed());
        };
        if keyword.text != "PROPERTIES" || !pairs.len().is_multiple_of(2) {
            return Err(malformed());
        }
        let property = |pair: &'c [Argument<'a>]| Property {
            target: target.text,
            name: pair[0].text,
            values: &pair[1..],
            appends: false,
        };
        Ok(Some(pairs.chunks(2).map(property).collect()))
    } else if command.is("set_property") && command.word(0) == "TARGET" {
        let appends = command.word(2) == "APPEND";
        let rest = command
            .arguments
            .get(2 + usize::from(appends)..)
            .unwrap_or_default();
        let [
            Argument {
                text: "PROPERTY", ..
            },
            name,
            values @ ..,
        ] = rest
        else {
            return Err(malformed());
        };
        Ok(Some(vec![Property {
            target: command.arguments[1].text,
            name: name.text,
            values,
            appends,
        }]))
    } else {
        Ok(None)
    }
}
