//! Each command's arguments as a JSON Schema, cut down to what a model needs: it pays for every token.

use std::collections::HashMap;

use reenact_session::Command;
use rmcp::model::JsonObject;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

/// The server's instructions say this once.
const TARGET: &str = "A ref such as @v1:e2, a CSS selector, xpath=... or text=...";

/// By the command's name. The schema's `description` is the command's.
pub(super) fn commands() -> HashMap<String, JsonObject> {
    let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
    let mut all = settings.into_generator().into_root_schema_for::<Command>().to_value();
    let variants = all["oneOf"].as_array_mut().into_iter().flatten();
    let named = variants.filter_map(|variant| variant["properties"].as_object_mut()?.iter_mut().next());
    let trimmed = named.filter_map(|(name, schema)| {
        trim(schema);
        let mut schema = schema.as_object()?.clone();
        schema.entry("properties").or_insert(json!({}));
        Some((name.clone(), schema))
    });
    trimmed.collect()
}

fn trim(schema: &mut Value) {
    let Some(fields) = schema.as_object_mut() else { return };
    // An argument that may be null may be left out instead.
    if let Some(Value::Array(mut choices)) = fields.remove("anyOf") {
        fields.extend(choices.swap_remove(0).as_object().cloned().unwrap_or_default());
    }
    // Choices that each have a description.
    if let Some(Value::Array(choices)) = fields.remove("oneOf") {
        let listed =
            |choice: &Value| choice["enum"].as_array().cloned().unwrap_or_else(|| vec![choice["const"].clone()]);
        fields.insert("type".into(), "string".into());
        fields.insert("enum".into(), choices.iter().flat_map(listed).collect());
    }
    if let Some(kind) = fields.get("type").and_then(|kinds| kinds.get(0)).cloned() {
        fields["type"] = kind;
    }
    if let Some(Value::Array(values)) = fields.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    fields.retain(|name, _| {
        !["format", "minimum", "maximum", "default", "additionalProperties"].contains(&name.as_str())
    });
    if let Some(Value::String(text)) = fields.get_mut("description") {
        *text = text.replace("\n\n", ". ").replace('\n', " ").replace(TARGET, "A ref or selector");
    }
    fields.get_mut("items").into_iter().for_each(trim);
    fields
        .get_mut("properties")
        .and_then(Value::as_object_mut)
        .into_iter()
        .flat_map(|all| all.values_mut())
        .for_each(trim);
}
