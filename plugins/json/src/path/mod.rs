//! JSONPath in Kettle's dialect, which is that of the Jayway library.

mod filter;
mod keys;
mod parse;

use self::filter::Filter;
pub use self::keys::Keys;
use crate::document::{Document, Node};
use crate::tape::Kind;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Path {
    /// How many `^` it starts with, each for the object around.
    pub ups: usize,
    pub segments: Vec<Segment>,
    /// It ends in `length()`.
    pub counts: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Segment {
    Key(String),
    AnyOf(Vec<String>),
    All,
    /// A negative one counts from the end.
    Indexes(Vec<i64>),
    Slice(Option<i64>, Option<i64>),
    /// The items of an array that pass, or an object if it does.
    Where(Filter),
    /// `..`: the segment applies to the value and to all that it holds.
    Below(Box<Segment>),
}

impl Segment {
    pub fn key(&self) -> Option<&str> {
        if let Self::Key(key) = self { Some(key) } else { None }
    }

    /// Whether it has a filter that looks outside the value that it tests.
    pub fn needs_root(&self) -> bool {
        match self {
            Self::Where(filter) => filter.needs_root(),
            Self::Below(inner) => inner.needs_root(),
            _ => false,
        }
    }

    fn select(&self, document: Document, node: Node, out: &mut Vec<Node>) {
        let items = || document.children(node).take_while(|_| document.kind(node) == Kind::Array);
        let position = |index: i64, len: usize| if index < 0 { len as i64 + index } else { index };
        match self {
            Self::Key(key) => out.extend(document.member(node, key)),
            Self::AnyOf(keys) => out.extend(keys.iter().filter_map(|key| document.member(node, key))),
            Self::All => out.extend(document.children(node)),
            Self::Indexes(indexes) => out.extend(indexes.iter().filter_map(|&index| {
                let len = if index < 0 { items().count() } else { 0 };
                items().nth(position(index, len).try_into().ok()?)
            })),
            Self::Slice(from, to) => {
                let len = items().count();
                let bound = |index: i64| position(index, len).clamp(0, len as i64) as usize;
                out.extend(items().take(to.map_or(len, bound)).skip(from.map_or(0, bound)));
            }
            Self::Where(filter) if document.kind(node) == Kind::Object => {
                out.extend(filter.holds(document, node).then_some(node));
            }
            Self::Where(filter) => out.extend(items().filter(|item| filter.holds(document, *item))),
            Self::Below(inner) => {
                // A filter meets the objects of an array by themselves, and must not give them twice.
                let takes_arrays = !matches!(**inner, Self::Where(_));
                let is_met = |below: &Node| takes_arrays || document.kind(*below) == Kind::Object;
                document.within(node).filter(is_met).for_each(|below| inner.select(document, below, out));
            }
        }
    }
}

/// Puts what `segments` match, starting at `from`, in place of `out`.
pub fn select(segments: &[Segment], document: Document, from: Node, out: &mut Vec<Node>) {
    out.clear();
    out.push(from);
    for segment in segments {
        let (len, mut covered) = (out.len(), 0..0);
        for index in 0..len {
            // A second `..` does not search a value again, or the matches could grow exponentially.
            if matches!(segment, Segment::Below(_)) {
                if covered.contains(&out[index]) {
                    continue;
                }
                covered = document.within(out[index]);
            }
            segment.select(document, out[index], out);
        }
        out.drain(..len);
    }
}

/// The path of a chain of keys, as a user would write it.
pub fn spell(keys: &[String]) -> String {
    let segment = |key: &String| match !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || c == '_') {
        true => format!(".{key}"),
        false => format!("['{}']", key.replace('\\', "\\\\").replace('\'', "\\'")),
    };
    format!("${}", keys.iter().map(segment).collect::<String>())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::document::ROOT;

    const SHOP: &str = r#"{"least": 3, "unit price": 1, "e-mail": 2, "teas": [
        {"id": 1, "name": "Assam", "price": 2.5, "tags": ["black"]},
        {"id": 2, "name": "Sencha", "price": 4, "box": {"id": 7}, "tags": []},
        {"id": 9007199254740993, "name": "Rooibos", "price": null}]}"#;

    fn matches(path: &str) -> String {
        let (mut tokens, mut found) = (Vec::new(), Vec::new());
        crate::tape::tokenize(SHOP, crate::tape::Grammar::STRICT, &mut tokens).unwrap();
        let document = Document { text: SHOP, tokens: &tokens };
        select(&Path::parse(path).unwrap().segments, document, ROOT, &mut found);
        found.iter().map(|node| document.source(*node).trim_matches('"')).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn paths_match_in_the_order_of_the_document() {
        for (path, expected) in [
            ("unit price", "1"),
            ("$.e-mail", "2"),
            ("$.['e-mail', \"least\"]", "2 3"),
            ("teas.[-1].name", "Rooibos"),
            ("$.teas[:2].id", "1 2"),
            ("$.teas[1, 0, 5].id", "2 1"),
            ("$..id", "1 2 7 9007199254740993"),
            ("$..box.*", "7"),
            ("$..[?(@.id == 7)].id", "7"),
            ("$.teas[?(@.price>$.least)].name", "Sencha"),
            ("$.teas[?(@.id == 9007199254740992)].name", ""),
            ("$.teas[?(!@.box && (@.price == null || @.id < 0))].name", "Rooibos"),
            ("$.teas[?(@.name =~ /s.*A/i)].id", "2"),
            ("$.teas[?(@.name nin ['Assam', 'Rooibos'])].id", "2"),
            ("$.teas[?('black' in @.tags)].id", "1"),
            ("$.teas[?(@.tags.length() == 0)].id", "2"),
            ("$.teas[?(@.tags empty false)].id", "1"),
        ] {
            assert_eq!(matches(path), expected, "{path}");
        }
    }

    proptest! {
        #![proptest_config(crate::tape::tests::seeded())]

        #[test]
        fn spelt_keys_are_parsed_back(keys in prop::collection::vec(r#"[a'"\\.*\[\] é(]{0,4}"#, 0..4)) {
            let segments: Vec<_> = keys.iter().cloned().map(Segment::Key).collect();
            prop_assert_eq!(Path::parse(&spell(&keys)).unwrap().segments, segments);
        }

        #[test]
        fn any_path_is_parsed_or_refused(path in r#"(teas|\[\?\(|\)\]|=~|[$@^.*\[\]'\\/:,=!<1é -]){0,9}"#) {
            match Path::parse(&path) {
                Ok(_) => prop_assert!(matches(&path).len() < 100 * SHOP.len()),
                Err(error) => prop_assert_eq!(error.value.as_ref(), Some(&path)),
            }
        }
    }
}
