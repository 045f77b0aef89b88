//! The steps that turn files into source code, and index that.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use llvm_components_pipeline::Word;
use llvm_components_resolver::Platform;
use llvm_components_support::with_forward_slashes;

use super::context::StepContext;
use super::reserved_words::{Language, is_keyword};
use crate::Result;
use crate::builtins::{BuiltinStep, EmbedForm, IndexEntry};
use crate::language::identifier;
use crate::plan::{Embedded, Embedding, LibraryBuild, Purpose, StepFile};

pub(super) fn embed(build: &mut LibraryBuild, step: &StepContext) -> Result<StepFile> {
    let forms = EmbedForm::ALL.map(|form| (form.keyword(), form));
    let keys = step.keys;
    let chosen = keys.keyword("form", "a form of embedding", &forms, step.scope)?;
    let is_rust = chosen.is_some_and(EmbedForm::is_rust);
    let mut result = step.declare_result(build, if is_rust { ".rs" } else { ".c" })?;
    let form = chosen.unwrap_or_else(|| default_form(step, &result));
    let symbol = symbol_of_module(build, step, language_of(&result, form.is_rust()))?;

    // An assembler looks for the file from wherever it is run.
    let mut from = step.input().path.to_string();
    if form.uses_assembler() {
        let absolute = build.planned.plan.root.join(from);
        from = with_forward_slashes(&absolute);
    }
    let builtin = BuiltinStep::Embed {
        form,
        symbol: &symbol,
        from: &from,
        to: &result.path,
    };
    step.add_builtin(build, "embed", &result.path, builtin)?;
    if !form.is_rust() {
        note_embedding(build, &result, &symbol, false);
    }
    let names = names_of_module(build, step)?;
    result.embedded = Some(Embedded { symbol, names });
    Ok(result)
}

fn note_embedding(build: &mut LibraryBuild, result: &StepFile, symbol: &Word, is_index: bool) {
    build.planned.embeddings.push(Embedding {
        path: result.path.clone(),
        symbol: symbol.clone(),
        is_index,
    });
}

fn default_form(step: &StepContext, result: &StepFile) -> EmbedForm {
    let platform = step.scope.context.host.llvm.settings().platform;
    if is_rust(result) {
        EmbedForm::Rust
    } else if platform == Platform::Msvc {
        // Its compiler limits the length of a string.
        EmbedForm::Array
    } else {
        EmbedForm::String
    }
}

fn language_of(result: &StepFile, is_rust: bool) -> Language {
    match result.extension() {
        _ if is_rust => Language::Rust,
        "c" => Language::C,
        _ => Language::Cxx,
    }
}

fn is_rust(file: &StepFile) -> bool {
    file.extension() == "rs"
}

/// By default it has the library's name, the point, and the file if there are several.
fn symbol_of_module(
    build: &mut LibraryBuild,
    step: &StepContext,
    language: Language,
) -> Result<Word> {
    let mut default = build.library.name.clone();
    if !build.key.is_empty() {
        default += &format!("_{}", build.key);
    }
    if step.files_in_step > 1 {
        default += &format!("_{}", step.input().source);
    }
    let symbol = symbol_or(&default, build, step, language)?;
    if !step.has("symbol") && !build.planned.default_symbols.insert(symbol.clone()) {
        return Err(step.error(format!(
            "two files would define `{symbol}`; give this step a `symbol` that tells them apart"
        )));
    }
    Ok(symbol)
}

/// The step's `symbol`, or else `default` as an identifier. A keyword gets an underscore.
fn symbol_or(
    default: &str,
    build: &mut LibraryBuild,
    step: &StepContext,
    language: Language,
) -> Result<Word> {
    let mut default = identifier(default);
    if default.starts_with(|first: char| first.is_ascii_digit()) {
        default.insert(0, '_');
    }
    let symbol = step.word("symbol")?.unwrap_or(default.into());
    if is_keyword(&symbol, language) {
        let problem = format!(
            "`{symbol}` is taken in the generated code, so the symbol is `{symbol}_`; give this \
             step another `symbol`"
        );
        build.lints.warn(&step.keys.place, problem);
        return Ok(format!("{symbol}_").into());
    }
    if matches!(language, Language::C) && is_keyword(&symbol, Language::Cxx) {
        let problem =
            format!("C++ cannot use the symbol `{symbol}`; give this step another `symbol`");
        build.lints.warn(&step.keys.place, problem);
    }
    let starts_well = symbol.starts_with(|first: char| !first.is_ascii_digit());
    if !starts_well || *symbol != identifier(&symbol) {
        return Err(step.error(format!(
            "`{symbol}` cannot be a symbol; use the filter `:identifier`, after a letter"
        )));
    }
    Ok(symbol)
}

/// The names that an index will find it by.
fn names_of_module(build: &LibraryBuild, step: &StepContext) -> Result<Vec<Word>> {
    if step.has("names") {
        return step.words("names");
    }
    let Some(variant) = build.variant else {
        if build.key.is_empty() {
            return Ok(vec![step.input().source.clone()]);
        }
        return Ok(vec![build.key.into()]);
    };
    let mut names = Vec::new();
    if let Some(device) = &variant.device {
        for name in device.names() {
            names.push(name.to_owned());
            names.push(format!("{name}-{}", variant.triple));
        }
    }
    let [arch, ..] = variant.parts();
    names.push(variant.triple.clone());
    names.push(arch.to_owned());
    // The matrix's values follow the suffix in the key, and so they follow each name.
    let of_matrix = &build.key[variant.suffix().len()..];
    let names = names.into_iter().map(|name| name + of_matrix);
    Ok(names.map(Word::from).collect())
}

pub(super) fn index(build: &mut LibraryBuild, step: &StepContext) -> Result<StepFile> {
    let result = step.declare_result(build, if is_rust(step.input()) { ".rs" } else { ".c" })?;
    if build.purpose == Purpose::Names {
        return Ok(result);
    }
    let modules = modules_of(step, &result)?;
    let language = language_of(&result, is_rust(&result));
    let function = symbol_or(&build.library.name, build, step, language)?;
    let (entries, ambiguous) = entries_of(&modules, step)?;
    let builtin = BuiltinStep::Index {
        function: &function,
        to: &result.path,
        entries,
        ambiguous: &ambiguous.join("\n"),
    };
    step.add_builtin(build, "index", &result.path, builtin)?;
    if !is_rust(&result) {
        note_embedding(build, &result, &function, true);
    }
    Ok(result)
}

/// The path of each of the step's files, and what it embeds.
fn modules_of<'a>(
    step: &StepContext<'a>,
    index: &StepFile,
) -> Result<Vec<(&'a str, &'a Embedded)>> {
    let mut modules = Vec::new();
    let mut symbols = HashSet::default();
    for file in step.inputs {
        let path = &*file.path;
        let Some(embedded) = &file.embedded else {
            let problem = format!("{path} embeds nothing; index the files of an `embed` step");
            return Err(step.error(problem));
        };
        if is_rust(file) != is_rust(index) {
            let problem =
                format!("{path} is in another language than the index; change its `form`");
            return Err(step.error(problem));
        }
        let symbol = &embedded.symbol;
        if !symbols.insert(symbol) {
            let advice = "give its `embed` step a `symbol` of its own";
            return Err(step.error(format!("{path} repeats `{symbol}`; {advice}")));
        }
        modules.push((path, embedded));
    }
    Ok(modules)
}

/// A name that several modules have, such as a triple with two devices, finds none of them. Those
/// names are returned too.
fn entries_of<'a>(
    modules: &[(&'a str, &'a Embedded)],
    step: &StepContext,
) -> Result<(Vec<IndexEntry<'a>>, Vec<&'a str>)> {
    let mut owners: HashMap<&str, HashSet<&str>> = HashMap::default();
    for (_, Embedded { symbol, names }) in modules {
        for name in names {
            owners.entry(name).or_default().insert(symbol);
        }
    }
    let mut entries = Vec::new();
    for &(file, Embedded { symbol, names }) in modules {
        let mut own: BTreeSet<&str> = names.iter().map(|name| &**name).collect();
        own.retain(|name| owners[name].len() == 1);
        if own.is_empty() {
            let advice = "give its `embed` step other `names`";
            return Err(step.error(format!("no name finds {file} alone; {advice}")));
        }
        for name in own {
            entries.push(IndexEntry { name, symbol, file });
        }
    }
    owners.retain(|_, symbols| symbols.len() > 1);
    let mut ambiguous: Vec<&str> = owners.into_keys().collect();
    ambiguous.sort_unstable();
    Ok((entries, ambiguous))
}
