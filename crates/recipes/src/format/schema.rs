//! The recipe format as a JSON Schema, for editors. Its keys come from the parser's own tables.
//!
//! It checks the shape of one file. Only the parser checks names, such as those of placeholders.

use serde_json::{Map, Value, json};

use super::keys::Takes::{self, Special};
use super::keys::{BECAUSE, Key, UNLESS, WHEN};
use super::steps::{COMMON_KEYS, STEPS};
use super::{library, loading, targets};
use crate::language::REMOVE;

#[rustfmt::skip]
const CHOICE: [Key; 4] = [
    WHEN,
    UNLESS,
    Key("then", Special, "The words if the condition holds."),
    Key("else", Special, "The words if the condition does not hold."),
];

/// `extends` takes these out of a table before the table is parsed.
#[rustfmt::skip]
const PLACEMENT: [Key; 2] = [
    Key("before", Special, "Puts this step before the first inherited one of this kind or name."),
    Key("after", Special, "Puts this step after the last inherited one of this kind or name."),
];
const REMOVAL: Key = Key(
    REMOVE,
    Special,
    "Removes this from the recipe that is extended.",
);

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

/// `of` is the kind of table, on which the shape of some keys depends.
fn table(of: &str, keys: &[Key]) -> Value {
    let mut properties = Map::new();
    for &Key(name, takes, description) in keys {
        let shape = match takes {
            Takes::List => reference("words"),
            Takes::OneOf(known) => {
                let computed = json!({ "allOf": [reference("words")], "pattern": "\\{" });
                json!({ "anyOf": [{ "enum": known }, computed] })
            }
            Takes::Bool => json!({ "type": ["boolean", "object"], "allOf": [reference("value")] }),
            Takes::Table => map_of(reference("value")),
            Special => special_shape(of, name),
        };
        // Draft 7 ignores whatever stands beside a reference.
        let property = json!({ "description": description, "allOf": [shape] });
        properties.insert(name.to_owned(), property);
    }
    json!({ "type": "object", "properties": properties, "additionalProperties": false })
}

fn removable(of: &str, keys: &[Key]) -> Value {
    map_of(table(of, &[keys, &[REMOVAL]].concat()))
}

fn special_shape(of: &str, key: &str) -> Value {
    match key {
        "format" => json!({ "const": 1 }),
        "follows" => map_of(one_or_list(json!({ "type": "string" }))),
        "options" | "variables" => map_of(reference("value")),
        "aliases" => map_of(reference("words")),
        "skip" => one_or_list(json!({
            "anyOf": [table("skip", &[WHEN, UNLESS, BECAUSE]), { "const": "..." }],
        })),
        "targets" => removable("target", &targets::KEYS),
        "library" => removable("library", &library::KEYS),
        "steps" => one_or_list(reference("step")),
        "when" | "unless" => reference("condition"),
        "then" | "else" => reference(of),
        REMOVE if of == "removal" => one_or_list(json!({ "type": ["string", "integer"] })),
        REMOVE => json!({ "const": true }),
        _ => json!({ "type": "string" }),
    }
}

fn removal() -> Value {
    let mut removal = table("removal", &[REMOVAL]);
    removal["required"] = json!([REMOVE]);
    removal
}

/// A word, a choice, or a list of such. `name` is that of the definition itself.
fn words(name: &str, types: &[&str]) -> Value {
    let choice = table(name, &CHOICE);
    let list = json!({ "type": "array", "items": { "anyOf": [reference(name), removal()] } });
    json!({ "anyOf": [{ "type": types }, choice, list] })
}

fn step() -> Value {
    let mut forms = vec![json!({ "const": "..." }), removal()];
    for (_, name, description, own_keys) in STEPS {
        let bare = json!({ "const": name, "description": description });
        let mut form = table("step", &[own_keys, &COMMON_KEYS, &PLACEMENT].concat());
        form["properties"]["step"] = bare.clone();
        form["required"] = json!(["step"]);
        forms.extend([bare, form]);
    }
    json!({ "anyOf": forms })
}
