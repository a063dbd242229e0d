//! JavaScript's operators where null changes their meaning, so that a rewritten script stays as short as it was.

use crate::library::{Library, Text};

pub(super) fn declare(library: &mut Library) {
    library
        .function("js_add", "JavaScript's `+` on texts: null is written `null`, and two nulls add up to 0.")
        .example(r#"js_add("a", ()) => "anull""#)
        .with(|a: Option<&str>, b: Option<&str>, out: &mut Text| match (a, b) {
            (None, None) => out.push('0'),
            _ => [a, b].into_iter().for_each(|text| out.push_str(text.unwrap_or("null"))),
        });
    library
        .function("js_or", "JavaScript's `a || b`: the second if the first is null, zero, NaN or empty.")
        .example(r#"js_or("", "none") => "none""#)
        .with(|a: Option<&str>, b: &str, out: &mut Text| out.push_str(a.filter(|a| !a.is_empty()).unwrap_or(b)))
        .with(|a: Option<i64>, b: i64| a.filter(|a| *a != 0).unwrap_or(b))
        .with(|a: Option<f64>, b: f64| a.filter(|a| a.abs() > 0.0).unwrap_or(b));
    library.function("js_nan", "JavaScript's `NaN`.").example("js_nan() => NaN").with(|| f64::NAN);
    library
        .function("kettle_is_num", "Kettle's `isNum`: whether the Number is not NaN.")
        .example(r#"kettle_is_num(js_number("12px")) => false"#)
        .with(|x: f64| !x.is_nan());
}
