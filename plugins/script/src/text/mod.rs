//! The steps that cut, clean, join and search text.

pub mod checksum;
pub mod concat_fields;
pub mod mail_validator;
pub mod regex_eval;
pub mod replace_string;
mod rewrite;
pub mod split_to_rows;
pub mod string_cut;
pub mod string_operations;
