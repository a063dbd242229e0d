//! Arithmetic that has no operator.

use bigdecimal::BigDecimal;
use samovar_plugin_api::Error;

use crate::library::{Date, Library, Timestamp};

/// Declares a function that gives the one of two values for which `$wins` holds, for each ordered type.
macro_rules! extreme {
    ($declaration:expr, $wins:tt) => {
        $declaration
            .with(|a: i64, b: i64| if b $wins a { b } else { a })
            .with(|a: f64, b: f64| if b $wins a || b.is_nan() { b } else { a })
            .with(|a: &BigDecimal, b: &BigDecimal| if b $wins a { b.clone() } else { a.clone() })
            .with(|a: Date, b: Date| if b $wins a { b } else { a })
            .with(|a: Timestamp, b: Timestamp| if b $wins a { b } else { a })
    };
}

pub(super) fn declare(library: &mut Library) {
    library
        .function("abs", "The number without its sign.")
        .with(|x: i64| x.checked_abs().ok_or_else(overflow))
        .with(f64::abs)
        .with(|x: &BigDecimal| x.abs());
    library
        .function("sign", "-1, 0 or 1, as the number is negative, zero or positive.")
        .with(i64::signum)
        .with(|x: f64| i64::from(x > 0.0) - i64::from(x < 0.0))
        .with(|x: &BigDecimal| x.cmp(&BigDecimal::default()) as i64);
    extreme!(library.function("min", "The lesser of two numbers, or the earlier of two dates."), <);
    extreme!(library.function("max", "The greater of two numbers, or the later of two dates."), >);
    library.function("sqrt", "The square root; NaN for a negative number.").with(f64::sqrt);
    library.function("pow", "`x.pow(y)`: x to the power of y, as a Number.").with(f64::powf);
    library.function("exp", "Euler's number to this power.").with(f64::exp);
    library.function("ln", "The natural logarithm.").with(f64::ln);
    library.function("log10", "The logarithm to base 10.").with(f64::log10);
    library.function("sin", "The sine of an angle in radians.").with(f64::sin);
    library.function("cos", "The cosine of an angle in radians.").with(f64::cos);
    library.function("tan", "The tangent of an angle in radians.").with(f64::tan);
    library.function("asin", "The angle with this sine, in radians.").with(f64::asin);
    library.function("acos", "The angle with this cosine, in radians.").with(f64::acos);
    library
        .function("atan", "The angle with this tangent, in radians; `atan(y, x)` is the angle of a point.")
        .with(f64::atan)
        .with(f64::atan2);
    library.function("pi", "The ratio of a circle's circumference to its diameter.").with(|| std::f64::consts::PI);
    library
        .function("is_nan", "Whether the Number is NaN; false for null.")
        .with(|x: Option<f64>| x.is_some_and(f64::is_nan));
    library
        .function("is_finite", "Whether the Number is neither NaN nor infinite; false for null.")
        .with(|x: Option<f64>| x.is_some_and(f64::is_finite));
}

pub(super) fn overflow() -> Error {
    Error::new("the result does not fit an Integer")
}
