//! Files that are not delimited text.

mod columnar;
mod excel_input;
mod excel_output;
mod json;
pub mod remote;
mod small_readers;
mod xml;
