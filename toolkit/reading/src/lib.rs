//! What the steps that read files share.
//!
//! Such a step has the options of [`Files`], which say what to read, and is a [`Format`], which says how. A format cuts
//! each [`Opened`] file into pieces, in order, and turns each piece into [`Records`] on any core. The rest is done here:
//! finding and unpacking the files, limits, repeated values, added fields, and the guessing of types.

mod added;
mod archive;
mod awaited;
mod decoded;
mod documents;
mod fields;
mod files;
mod gathered;
pub mod header;
pub mod inference;
mod inflating;
mod notes;
mod opened;
mod pieces;
mod records;
mod relay;
mod search;
mod source;

pub use added::{AddedField, Fact};
pub use decoded::{Decoded, undecodable};
pub use documents::Documents;
pub use fields::{InputField, ReadField, UniqueNames};
pub use files::{Files, Inputs};
pub use gathered::{Gathered, Gathering, Lines, Spans, count_lines};
pub use notes::{NoteFiles, Notes};
pub use opened::{Opened, cut_short, workbook};
pub use pieces::{Cut, Within};
pub use records::{BadValues, Counts, Numbered, Records, Shape, Taking};
pub use relay::{Baton, Relay};
pub use samovar_toolkit::values::Conversions;
pub use search::{FileChoice, Listed, Search, Sought};
pub use source::{Format, Piece, Pieces, piece};

/// The size to which text is cut, so that a piece's columns stay in a core's cache.
pub const PIECE_BYTES: usize = 256 << 10;
