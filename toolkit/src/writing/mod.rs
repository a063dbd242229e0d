//! What the steps that write text files share.
//!
//! Such a step describes its file as a [`Document`] and hands it to the [`Destination`] of its [`Target`], which gives
//! the whole plan. Each batch is then turned into text ([`Cells`]), laid out as rows ([`Slot`]), encoded and
//! compressed on any core, and written with one call when its turn comes.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod byte_set;
mod cells;
mod files;
mod naming;
mod packing;
mod rows;
mod target;
mod writer;

pub use byte_set::ByteSet;
pub use cells::{Cells, Formatting};
pub use files::open_staged;
pub use naming::{Naming, Series};
pub use rows::{Encoded, Slot, encode_rows};
pub use target::{Compression, Target, WithoutRows};
pub use writer::{Destination, Document};
