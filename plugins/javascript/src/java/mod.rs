//! The steps that evaluate Java expressions.

mod expression;
mod filter;
mod literals;
mod methods;
mod operators;
mod translator;
mod value;

pub use expression::JavaExpression;
pub use filter::JavaFilter;
pub use value::DATE_TEXT;
