//! The job entries that ask a question of variables and of the outcome before.

pub mod check_value;
pub mod evaluate;
