//! Choosing between a value and null.

use bigdecimal::BigDecimal;

use crate::library::{Date, Library, Timestamp};

/// Adds the overloads of `coalesce` for each type.
macro_rules! coalesce {
    ($declaration:expr, $($type:ty),*) => {$declaration$(
        .with(|a: Option<$type>, b: Option<$type>| a.or(b).map(|x| x.to_owned()))
        .with(|a: Option<$type>, b: Option<$type>, c: Option<$type>| a.or(b).or(c).map(|x| x.to_owned()))
    )*};
}

/// Adds an overload of `null_if` for each type.
macro_rules! null_if {
    ($declaration:expr, $($type:ty),*) => {
        $declaration$(.with(|x: $type, other: Option<$type>| (Some(x) != other).then(|| x.to_owned())))*
    };
}

pub(super) fn declare(library: &mut Library) {
    let about = "The first of two or three values that is not null. Unlike `??`, it passes over an empty text too.";
    let coalesce = library
        .function("coalesce", about)
        .example(r#"coalesce((), "", "none") => "none""#)
        .known_as("nvl ifnull if_null")
        .with(first_of_two)
        .with(first_of_three);
    coalesce!(coalesce, i64, f64, &BigDecimal, bool, Date, Timestamp);
    let null_if = library
        .function("null_if", "`x.null_if(other)`: null if the two are equal, and otherwise `x`.")
        .example(r#"null_if("n/a", "n/a") => ()"#)
        .example("10 / null_if(0, 0) => ()")
        .known_as("nullif")
        .with(text_unless);
    null_if!(null_if, i64, f64, &BigDecimal, Date, Timestamp);
}

fn first_of_two<'a>(a: Option<&'a str>, b: Option<&'a str>) -> Option<&'a str> {
    a.filter(|a| !a.is_empty()).or(b)
}

fn first_of_three<'a>(a: Option<&'a str>, b: Option<&'a str>, c: Option<&'a str>) -> Option<&'a str> {
    first_of_two(first_of_two(a, b), c)
}

fn text_unless<'a>(text: &'a str, other: Option<&str>) -> Option<&'a str> {
    Some(text).filter(|text| Some(*text) != other)
}
