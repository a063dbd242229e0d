//! The text of a value that is not a plain string.

use samovar_plugin_api::Result;
use samovar_toolkit::values::java_double;

use crate::document::{Document, Node};
use crate::strings::{quote, unescape};
use crate::tape::Kind;

/// Kettle reads a longer number as an exact decimal.
const LONGEST_FLOAT: usize = 18;

#[derive(Clone, Copy, PartialEq)]
pub enum Spelling {
    AsWritten,
    /// Values are parsed and written anew, so `2.50` becomes `2.5`.
    Kettle,
}

impl Spelling {
    /// An array or an object is JSON with no white space.
    pub fn text<'a>(self, document: Document<'a>, value: Node, room: &'a mut String) -> Result<&'a str> {
        room.clear();
        match document.kind(value) {
            Kind::Escaped => unescape(document.quoted(value), room)?,
            Kind::Number if self == Self::Kettle => self.scalar(document, value, room),
            Kind::Array | Kind::Object => document.compact(value, room, |at, out| self.scalar(document, at, out)),
            _ => return Ok(document.source(value)),
        }
        Ok(room)
    }

    fn scalar(self, document: Document, node: Node, out: &mut String) {
        let (source, as_kettle) = (document.source(node), self == Self::Kettle);
        match document.kind(node) {
            Kind::Plain | Kind::Escaped | Kind::Bare if as_kettle || !source.starts_with('"') => {
                quote(&document.key(node), as_kettle, |piece| out.push_str(piece));
            }
            Kind::Number
                if as_kettle
                    && source.len() <= LONGEST_FLOAT
                    && source.contains(['.', 'e', 'E'])
                    && let Some(number) = source.parse().ok().filter(|number: &f64| number.is_finite()) =>
            {
                let mut digits = Vec::new();
                java_double(number, &mut digits);
                out.extend(digits.into_iter().map(char::from));
            }
            _ => out.push_str(source),
        }
    }
}
