//! Spells each row as two texts, its key and its other values, which are equal just if the values are.

use samovar_plugin_api::prelude::*;
use samovar_plugin_api::{Column, Type};
use samovar_toolkit::values::{Value, plain_as};

const BETWEEN: char = '\u{1}';
const ESCAPE: char = '\u{2}';

/// Spells the rows of one side.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Spelling {
    keys: Vec<String>,
    values: Vec<String>,
    /// The names and types of the other side's columns. A text is read as what it is compared with.
    other: Vec<(String, Type)>,
}

impl Step for Spelling {
    const TYPE: &'static str = "compare-spelling";
    const CATEGORY: Category = Category::Utility;

    fn examples() -> Vec<Example> {
        Vec::new()
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let mut layout = Layout::default();
        let mut lists = Vec::new();
        for (name, listed) in [("key", &self.keys), ("values", &self.values)] {
            let columns = planner.each(listed, |planner, name| {
                let column = planner.read(name)?;
                let other = self.other.iter().find(|(name, _)| column.field.is_named(name));
                Ok((other.map_or(Type::String, |(_, kind)| *kind), column))
            })?;
            lists.push((layout.output::<str>(name), columns));
        }
        Ok(Plan::each_batch(layout, move |batch, out| {
            let mut rows = Rows::same();
            for (field, columns) in &lists {
                let mut texts = vec![String::new(); batch.len];
                for (other, Column { index, field }) in columns {
                    let column = batch.column(*index)?;
                    texts
                        .iter_mut()
                        .enumerate()
                        .for_each(|(row, text)| push(text, &spelt(Value::at(column, field.kind, row), *other)));
                }
                rows = rows.with_values(field, texts.iter().map(String::as_str));
            }
            out.emit(rows);
            Ok(())
        }))
    }
}

fn spelt(value: Value, other: Type) -> String {
    match value {
        Value::String(text) => plain_as(&text, other).unwrap_or(text),
        Value::Integer(flag @ (0 | 1)) if other == Type::Boolean => Value::Boolean(flag == 1).plain(),
        value => value.plain(),
    }
}

fn push(joined: &mut String, value: &str) {
    match value.contains([BETWEEN, ESCAPE]) {
        true => joined.push_str(&value.replace(ESCAPE, "\u{2}2").replace(BETWEEN, "\u{2}1")),
        false => joined.push_str(value),
    }
    joined.push(BETWEEN);
}

/// The values in a text that this step has made.
pub fn split(joined: &str) -> impl Iterator<Item = String> {
    joined.split_terminator(BETWEEN).map(|value| value.replace("\u{2}1", "\u{1}").replace("\u{2}2", "\u{2}"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn joined_values_come_apart_as_they_were(values in prop::collection::vec("[12\u{1}\u{2}]{0,4}", 0..5)) {
            let mut joined = String::new();
            values.iter().for_each(|value| push(&mut joined, value));
            prop_assert_eq!(split(&joined).collect::<Vec<_>>(), values);
        }
    }
}
