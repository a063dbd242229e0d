//! The functions that scripts can call, by family. [`crate::library`] says how one is declared.

mod attempts;
mod building;
mod characters;
mod cleaning;
mod collections;
mod conversions;
mod dates;
mod decimals;
mod digests;
mod encodings;
mod escapes;
mod files;
mod formula;
mod java;
mod java_classes;
mod javascript;
mod javascript_operators;
pub(crate) mod json;
mod masks;
mod nulls;
mod numbers;
mod parts;
mod patterns;
mod rounding;
pub mod similarity;
#[cfg(test)]
mod testing;
mod text;
mod xml;

pub use self::patterns::Pattern;
use crate::library::Library;

type Declare = fn(&mut Library);

/// In the order of the reference, and under its headings.
const FAMILIES: [(&str, &[Declare]); 11] = [
    (
        "Text",
        &[
            text::declare,
            parts::declare,
            building::declare,
            characters::declare,
            cleaning::declare,
            similarity::declare,
        ],
    ),
    ("Regular expressions", &[patterns::declare]),
    ("Numbers", &[numbers::declare, rounding::declare, decimals::declare]),
    ("Dates", &[dates::declare]),
    ("Conversions and null", &[conversions::declare, masks::declare, attempts::declare, nulls::declare]),
    ("JSON", &[json::declare]),
    ("Escapes and encodings", &[escapes::declare, encodings::declare, xml::declare]),
    ("Hashes", &[digests::declare]),
    ("Files", &[files::declare]),
    ("Arrays and maps", &[collections::declare]),
    (
        "For scripts that were converted from Java, JavaScript and formulas",
        &[formula::declare, java::declare, java_classes::declare, javascript::declare, javascript_operators::declare],
    ),
];

pub(crate) fn declare(library: &mut Library) {
    for (family, modules) in FAMILIES {
        library.family = family;
        modules.iter().for_each(|declare| declare(library));
    }
}
