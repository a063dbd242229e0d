//! The functions that scripts can call, by family. [`crate::library`] says how one is declared.

mod characters;
mod conversions;
mod dates;
mod digests;
mod escapes;
mod java;
mod javascript;
mod masks;
mod numbers;
mod patterns;
mod rounding;
mod similarity;
#[cfg(test)]
mod testing;
mod text;
mod xml;

use crate::library::Library;

pub(crate) fn declare(library: &mut Library) {
    text::declare(library);
    characters::declare(library);
    patterns::declare(library);
    numbers::declare(library);
    rounding::declare(library);
    dates::declare(library);
    conversions::declare(library);
    masks::declare(library);
    escapes::declare(library);
    xml::declare(library);
    similarity::declare(library);
    digests::declare(library);
    java::declare(library);
    javascript::declare(library);
}
