//! Finds the values of many chains of keys in one walk of an object.

use foldhash::HashMap;

use crate::document::{Document, Node};

/// A tree of keys, with the fields whose chains end at each.
#[derive(Default)]
pub struct Keys {
    fields: Vec<usize>,
    below: Vec<(String, Keys)>,
    positions: HashMap<String, usize>,
}

impl Keys {
    pub fn insert<'a>(&mut self, chain: impl IntoIterator<Item = &'a str>, field: usize) {
        let end = chain.into_iter().fold(self, |keys, key| {
            let position = *keys.positions.entry(key.to_owned()).or_insert(keys.below.len());
            if position == keys.below.len() {
                keys.below.push((key.to_owned(), Self::default()));
            }
            &mut keys.below[position].1
        });
        end.fields.push(field);
    }

    pub fn is_empty(&self) -> bool {
        self.below.is_empty()
    }

    /// Calls `found` with each field and its value, and gives a key of `object` itself that starts no chain.
    pub fn walk(&self, document: Document, object: Node, found: &mut impl FnMut(usize, Node)) -> Option<Node> {
        let (mut likely, mut unknown) = (0, None);
        for (key, value) in document.members(object) {
            // Objects mostly have their keys in the order of the fields.
            let is_likely = self.below.get(likely).is_some_and(|(known, _)| document.is_key(key, known));
            let Some(position) =
                if is_likely { Some(&likely) } else { self.positions.get(&*document.key(key)) }.copied()
            else {
                unknown = Some(key);
                continue;
            };
            let keys = &self.below[position].1;
            keys.fields.iter().for_each(|field| found(*field, value));
            if !keys.is_empty() {
                keys.walk(document, value, found);
            }
            likely = position + 1;
        }
        unknown
    }
}
