//! The recipe format as a JSON Schema, for editors. Its keys come from the reader's own tables.
//!
//! It checks the shape of one file. Only the reader checks names, such as those of placeholders.

use serde_json::{Map, Value, json};

use super::settings::{TABLES, TRUTHS};
use super::step::{OF_EVERY_STEP, STEPS};
use super::{library, loading, targets};
use crate::language::REMOVE;

/// What an editor shows for each key, and for each step's name.
const DESCRIPTIONS: &str = include_str!("descriptions.txt");

/// The keys that take one of a few words, unless a placeholder or a choice gives it.
const KEYWORDS: [(&str, &[&str]); 4] = [
    ("emit", &["bitcode", "text", "object", "preprocessed"]),
    (
        "form",
        &["string", "array", "incbin", "rust", "rust-incbin"],
    ),
    ("link", &["auto", "static", "shared"]),
    ("same-file", &["name", "path"]),
];

/// The text of a JSON Schema, of draft 7, for format 1.
pub fn schema() -> String {
    let mut schema = table("recipe", &loading::KEYS);
    schema["$schema"] = json!("http://json-schema.org/draft-07/schema#");
    schema["title"] = json!("A recipe for llvm-components");
    schema["required"] = json!(["format"]);
    schema["definitions"] = json!({
        "words": words("words", &["string"]),
        "value": words("value", &["string", "integer", "boolean"]),
        "condition": one_or_list(json!({ "type": "object" })),
        "step": step(),
    });
    format!("{schema:#}\n")
}

fn reference(name: &str) -> Value {
    json!({ "$ref": format!("#/definitions/{name}") })
}

fn one_or_list(item: Value) -> Value {
    json!({ "anyOf": [item, { "type": "array", "items": item }] })
}

fn map_of(item: Value) -> Value {
    json!({ "type": "object", "additionalProperties": item })
}

/// `of` is the kind of table, since some keys mean different things in two.
fn description(of: &str, key: &str) -> Option<&'static str> {
    let find = |name: &str| {
        let mut lines = DESCRIPTIONS.lines();
        lines.find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    };
    find(&format!("{of}.{key}")).or_else(|| find(key))
}

fn table(of: &str, keys: &[&str]) -> Value {
    let mut properties = Map::new();
    for key in keys {
        // Draft 7 ignores whatever stands beside a reference.
        let property = json!({ "description": description(of, key), "allOf": [value_of(of, key)] });
        properties.insert(key.to_string(), property);
    }
    json!({ "type": "object", "properties": properties, "additionalProperties": false })
}

fn removable(of: &str, keys: &[&str]) -> Value {
    map_of(table(of, &[keys, &[REMOVE]].concat()))
}

fn value_of(of: &str, key: &str) -> Value {
    if let Some((_, known)) = KEYWORDS.iter().find(|(name, _)| *name == key) {
        let worked_out = json!({ "allOf": [reference("words")], "pattern": "\\{" });
        return json!({ "anyOf": [{ "enum": known }, worked_out] });
    }
    match key {
        "format" => json!({ "const": 1 }),
        "extends" | "before" | "after" => json!({ "type": "string" }),
        "follows" => map_of(one_or_list(json!({ "type": "string" }))),
        "options" | "variables" => map_of(reference("value")),
        "aliases" => map_of(reference("words")),
        "skip" => one_or_list(json!({
            "anyOf": [table("skip", &["when", "unless", "because"]), { "const": "..." }],
        })),
        "targets" => removable("target", &targets::KEYS),
        "library" => removable("library", &library::KEYS),
        "steps" => one_or_list(reference("step")),
        "when" | "unless" => reference("condition"),
        "then" | "else" => reference(of),
        REMOVE if of == "removal" => one_or_list(json!({ "type": ["string", "integer"] })),
        REMOVE => json!({ "const": true }),
        _ if TRUTHS.contains(&key) => {
            json!({ "type": ["boolean", "object"], "allOf": [reference("value")] })
        }
        _ if TABLES.contains(&key) => map_of(reference("value")),
        _ => reference("words"),
    }
}

fn removal() -> Value {
    let mut removal = table("removal", &[REMOVE]);
    removal["required"] = json!([REMOVE]);
    removal
}

/// A word, a choice, or a list of such. `name` is that of the definition itself.
fn words(name: &str, types: &[&str]) -> Value {
    let choice = table(name, &["when", "unless", "then", "else"]);
    let list = json!({ "type": "array", "items": { "anyOf": [reference(name), removal()] } });
    json!({ "anyOf": [{ "type": types }, choice, list] })
}

fn step() -> Value {
    let mut forms = vec![json!({ "const": "..." }), removal()];
    for (name, _, own_keys) in STEPS {
        let bare = json!({ "const": name, "description": description("step", name) });
        let mut form = table(
            "key",
            &[own_keys, &OF_EVERY_STEP, &["before", "after"]].concat(),
        );
        form["properties"]["step"] = bare.clone();
        form["required"] = json!(["step"]);
        forms.extend([bare, form]);
    }
    json!({ "anyOf": forms })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_key_and_step_is_described() {
        let text = schema();
        let at = text.find("\"description\": null");
        assert_eq!(at.map(|at| &text[at - 200..at]), None);
    }
}
