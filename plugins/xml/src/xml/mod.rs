//! XML files.

mod markup;
mod output;

pub use output::XmlOutput;
