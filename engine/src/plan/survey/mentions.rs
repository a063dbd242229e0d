//! Where the options of a step name a field.
//!
//! A plan says which columns a step reads, but not which of them go into which of its fields. Steps that make several
//! fields list them as tables, though, such as `{ name = "total", field = "amount" }`, and each names its own operands.

use serde_json::{Map, Value};

type Table = Map<String, Value>;

pub struct Mentions<'a>(pub &'a Table);

pub enum Mention {
    /// A table of a list is about it.
    Defined,
    /// It stands in a list of names, as a key does.
    Listed,
    Neither,
}

impl Mentions<'_> {
    fn items(&self) -> impl Iterator<Item = &Value> {
        self.0.values().filter_map(Value::as_array).flatten()
    }

    fn tables(&self) -> impl Iterator<Item = &Table> {
        self.items().filter_map(Value::as_object)
    }

    pub fn of(&self, field: &str) -> Mention {
        if self.items().any(|item| is(item, field)) {
            Mention::Listed
        } else if self.tables().any(|table| table.values().any(|value| is(value, field))) {
            Mention::Defined
        } else {
            Mention::Neither
        }
    }

    /// The positions of those of `names` that the table which defines `field` names, itself or through earlier tables.
    pub fn beside(&self, field: &str, names: &[&str]) -> Vec<usize> {
        let tables: Vec<&Table> = self.tables().collect();
        let is_named = |table: &&Table| table.get("name").is_some_and(|name| is(name, field));
        let holds = |table: &&Table| table.values().any(|value| is(value, field));
        let Some(own) = tables.iter().rposition(is_named).or_else(|| tables.iter().position(holds)) else {
            return Vec::new();
        };
        let mut used = vec![tables[own]];
        let is_used = |used: &[&Table], name: &str| used.iter().flat_map(|to| to.values()).any(|to| has_word(to, name));
        for table in tables[..own].iter().rev() {
            if table.get("name").and_then(Value::as_str).is_some_and(|name| is_used(&used, name)) {
                used.push(table);
            }
        }
        (0..names.len()).filter(|position| is_used(&used, names[*position])).collect()
    }
}

fn is(value: &Value, name: &str) -> bool {
    value.as_str().is_some_and(|text| text.to_lowercase() == name.to_lowercase())
}

/// Whether `name` stands in a text of `value`, and not only as a part of a longer word.
fn has_word(value: &Value, name: &str) -> bool {
    match value {
        Value::String(text) => {
            let (text, name) = (text.to_lowercase(), name.to_lowercase());
            let is_letter = |character: char| character.is_alphanumeric() || character == '_';
            let is_alone =
                |at: usize| !text[..at].ends_with(is_letter) && !text[at + name.len()..].starts_with(is_letter);
            text.match_indices(&name).any(|(at, _)| is_alone(at))
        }
        Value::Array(items) => items.iter().any(|item| has_word(item, name)),
        Value::Object(table) => table.values().any(|item| has_word(item, name)),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Mentions;

    #[test]
    fn a_field_comes_from_what_its_table_and_those_before_it_name() {
        let options = json!({ "fields": [
            { "name": "net", "a": "Price", "b": "count" },
            { "name": "label", "expression": "city + county" },
            { "name": "gross", "a": "net", "b": "tax" },
            { "name": "one", "value": "1" },
        ]});
        let mentions = Mentions(options.as_object().unwrap());
        let beside = |field| mentions.beside(field, &["price", "count", "city", "county", "tax"]);
        assert_eq!([beside("net"), beside("label"), beside("gross")], [vec![0, 1], vec![2, 3], vec![0, 1, 4]]);
        assert!(beside("one").is_empty() && beside("other").is_empty());
    }
}
