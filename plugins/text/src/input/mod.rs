//! The steps that read text files. Each is a config that is lowered to the one [`reader`].

mod csv_input;
mod filter;
mod inference;
pub mod measuring;
mod options;
mod plan;
mod reader;
mod text_input;

pub use csv_input::CsvInput;
pub use text_input::TextInput;
