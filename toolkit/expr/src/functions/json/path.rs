//! The way to one value in a document, such as `$.items[0]["unit price"]`.

use samovar_plugin_api::{Error, Result};

use super::document::{Json, Kind, MAX_DEPTH};

#[derive(Debug, PartialEq)]
pub struct Path(Vec<Step>);

#[derive(Debug, PartialEq)]
enum Step {
    Key(String),
    /// A negative one counts from the end.
    Index(i64),
}

impl Path {
    pub fn new(path: &str) -> Result<Self> {
        let invalid = || {
            let help =
                format!("a path leads to one value in up to {MAX_DEPTH} steps, as `$.items[0]['unit price']` does");
            Error::new("this is no JSON path").with_value(path).with_help(help)
        };
        let rooted = path.strip_prefix('$').filter(|rest| rest.is_empty() || rest.starts_with(['.', '[']));
        let (mut rest, mut steps) = (rooted.unwrap_or(path), Vec::new());
        while !rest.is_empty() {
            let step;
            (step, rest) =
                Step::read(rest, steps.is_empty()).filter(|_| steps.len() < MAX_DEPTH).ok_or_else(invalid)?;
            steps.push(step);
        }
        Ok(Self(steps))
    }

    /// The value that it leads to. Of two with the same key, the last counts.
    pub fn find<'a>(&self, text: &'a str) -> Result<Option<Json<'a>>> {
        self.0.iter().try_fold(Json::parse(text)?, |outer, step| outer.map_or(Ok(None), |outer| step.take(outer)))
    }
}

impl Step {
    fn read(path: &str, is_first: bool) -> Option<(Self, &str)> {
        let Some(inside) = path.strip_prefix('[') else {
            let path = path.strip_prefix('.').or(is_first.then_some(path))?;
            let (key, rest) = path.split_at(path.find(['.', '[']).unwrap_or(path.len()));
            return (!matches!(key, "" | "*")).then(|| (Self::Key(key.into()), rest));
        };
        if let Some(quote) = inside.chars().next().filter(|c| matches!(c, '"' | '\'')) {
            let (key, rest) = inside[1..].split_once(quote)?;
            return Some((Self::Key(key.into()), rest.strip_prefix(']')?));
        }
        let (index, rest) = inside.split_once(']')?;
        Some((Self::Index(index.parse().ok()?), rest))
    }

    fn take<'a>(&self, outer: Json<'a>) -> Result<Option<Json<'a>>> {
        let mut found = None;
        match (self, outer.kind()) {
            (Self::Key(wanted), Kind::Object) => outer.members(|key, value| {
                if key.map(Json::text).transpose()?.is_some_and(|key| key == *wanted) {
                    found = Some(value);
                }
                Ok(())
            })?,
            (&Self::Index(index), Kind::Array) => {
                let (wanted, mut position) = (if index < 0 { outer.count()? + index } else { index }, 0);
                outer.members(|_, item| {
                    found = found.or((position == wanted).then_some(item));
                    position += 1;
                    Ok(())
                })?;
            }
            _ => {}
        }
        Ok(found)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::Value;

    use super::*;
    use crate::functions::testing::{seeded, text_of};

    fn found<'a>(text: &'a str, path: &str) -> Option<&'a str> {
        Path::new(path).unwrap().find(text).unwrap().map(Json::written)
    }

    fn any_json() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof![
            Just(Value::Null),
            any::<i64>().prop_map(Value::from),
            text_of("a\"\\é]", 3).prop_map(Value::from)
        ];
        leaf.prop_recursive(3, 20, 4, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
                prop::collection::vec((text_of("a\"", 1), inner), 0..4).prop_map(Value::from_iter),
            ]
        })
    }

    #[test]
    fn a_path_has_several_spellings() {
        let text = r#" { "a": { "b.c": [1, 2.50, 3] }, "$d": 1, "\u0024d": 2 } "#;
        for path in ["$.a['b.c'][1]", r#"a["b.c"][-2]"#, "['a']['b.c'][1]"] {
            assert_eq!(found(text, path), Some("2.50"), "{path}");
        }
        assert_eq!(["$d", "a[0]", "a['b.c'][-4]", "x.y"].map(|path| found(text, path)), [Some("2"), None, None, None]);
    }

    #[test]
    fn a_path_to_many_values_is_refused() {
        for path in ["a[*]", "a.*", "$..a", "a[", "a[0]b", "a['b", "a.", &"[0]".repeat(MAX_DEPTH + 1)] {
            assert!(Path::new(path).is_err(), "{path}");
        }
    }

    #[test]
    fn a_fault_anywhere_is_an_error_and_depth_takes_no_stack() {
        assert!(Path::new("a").unwrap().find(r#"{"a": 1, "b": }"#).is_err());
        let deep = format!(r#"{{"a": {}{}, "b": 1}}"#, "[".repeat(200_000), "]".repeat(200_000));
        assert_eq!(found(&deep, "b"), Some("1"));
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_path_finds_what_is_in_the_tree(tree in any_json(), steps in prop::collection::vec(0usize..5, 0..3)) {
            let (mut path, mut expected) = (String::from("$"), Some(&tree));
            for step in steps {
                let key = ["a", "\""].get(step);
                path += &key.map_or_else(|| format!("[{}]", step - 2), |key| format!("['{key}']"));
                expected = expected.and_then(|outer| key.map_or_else(|| outer.get(step - 2), |key| outer.get(key)));
            }
            let text = format!("{tree:#}");
            let found = found(&text, &path).map(|found| serde_json::from_str::<Value>(found).unwrap());
            prop_assert_eq!(found.as_ref(), expected);
        }
    }
}
