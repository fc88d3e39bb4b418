//! The JSON Schema of a config, for editors.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Map, Value, json};
use voxver::{System, gmm_ubm, mixture, neural, vector};

use super::setup::Setup;

/// The JSON Schema of a config file, generated from the types that read it.
pub fn generate_schema() -> Value {
    // TOML editors understand no later draft.
    let mut generator = SchemaSettings::draft07().into_generator();
    let mut shared_properties = get_properties::<Setup>(&mut generator);
    let properties_by_kind = [
        get_properties::<gmm_ubm::Settings>(&mut generator),
        get_properties::<neural::Settings>(&mut generator),
        get_properties::<mixture::Settings>(&mut generator),
        get_properties::<vector::Settings>(&mut generator),
    ];
    for (key, schema) in properties_by_kind.into_iter().flatten() {
        // Two kinds may give a section different keys.
        let schema = match shared_properties.get(&key) {
            Some(other) => json!({ "anyOf": [other, schema] }),
            None => schema,
        };
        shared_properties.insert(key, schema);
    }
    shared_properties.insert(
        "sweep".to_owned(),
        json!({ "description": "Any settings, each with a list of values to try.", "type": "object" }),
    );

    let base = json!({
        "description": "A built-in system, or a TOML file that describes one.",
        "anyOf": [{ "enum": System::names().collect::<Vec<_>>() }, { "type": "string" }],
    });
    let mut system_properties = shared_properties.clone();
    system_properties.insert("base".to_owned(), base.clone());
    system_properties.insert(
        "kind".to_owned(),
        json!({ "description": "Instead of `base`: the kind of model.", "enum": System::KINDS }),
    );
    system_properties.insert(
        "published".to_owned(),
        json!({
            "description": "The published value of each metric, to show beside the measured one.",
            "type": "object",
            "additionalProperties": { "type": "number" },
        }),
    );
    shared_properties.insert(
        "systems".to_owned(),
        json!({
            "description": "The systems to compare: a list of names, or a table for each.",
            "anyOf": [
                base,
                { "type": "array", "items": base },
                { "type": "object", "additionalProperties": create_closed_object(system_properties) },
            ],
        }),
    );

    let mut schema = create_closed_object(shared_properties);
    schema["$schema"] = json!("http://json-schema.org/draft-07/schema#");
    schema["title"] = json!("voxver experiment");
    schema["definitions"] = generator.take_definitions(true).into();
    schema
}

fn get_properties<T: JsonSchema>(generator: &mut SchemaGenerator) -> Map<String, Value> {
    let root = generator.root_schema_for::<T>();
    root.get("properties").and_then(Value::as_object).cloned().unwrap_or_default()
}

fn create_closed_object(properties: Map<String, Value>) -> Value {
    json!({ "type": "object", "properties": properties, "additionalProperties": false })
}
