//! Arithmetic that has no operator.

use std::cmp::Ordering;
use std::ops::{Add, Rem};

use bigdecimal::BigDecimal;
use samovar_plugin_api::{Error, Result};
use samovar_toolkit::values::compare_text;

use crate::library::{Date, Library, Text, Timestamp};

/// Declares a function that gives the one of two values for which `$wins` holds, for each ordered type.
macro_rules! extreme {
    ($declaration:expr, $wins:tt) => {
        $declaration
            .with(|a: i64, b: i64| if b $wins a { b } else { a })
            .with(|a: f64, b: f64| if b $wins a || b.is_nan() { b } else { a })
            .with(|a: &BigDecimal, b: &BigDecimal| if b $wins a { b.clone() } else { a.clone() })
            .with(|a: Date, b: Date| if b $wins a { b } else { a })
            .with(|a: Timestamp, b: Timestamp| if b $wins a { b } else { a })
            .with(|a: &str, b: &str, out: &mut Text| out.push_str(if compare_text(b, a) $wins Ordering::Equal { b } else { a }))
    };
}

pub(super) fn declare(library: &mut Library) {
    library
        .function("abs", "The number without its sign.")
        .example("abs(-2.5) => 2.5")
        .kettle("abs(x) => x.abs()")
        .formula("ABS(x) => x.abs()")
        .java("Math.abs(x) => x.abs()")
        .with(|x: i64| x.checked_abs().ok_or_else(overflow))
        .with(f64::abs)
        .with(|x: &BigDecimal| x.abs());
    library
        .function("sign", "-1, 0 or 1, as the number is negative, zero or positive.")
        .example("sign(-2.5) => -1")
        .known_as("signum")
        .with(i64::signum)
        .with(|x: f64| i64::from(x > 0.0) - i64::from(x < 0.0))
        .with(|x: &BigDecimal| x.cmp(&BigDecimal::default()) as i64);
    let min = library
        .function("min", "The lesser of two numbers, dates or texts, or the least item of an array that is not null.")
        .example("min(2, 1.5) => 1.5")
        .example("[3, (), 2].min() => 2")
        .formula("MIN(x; y) => min(x, y)")
        .java("Math.min(x, y) => min(x, y)")
        .known_as("least")
        .interpreted("(Array) -> any");
    extreme!(min, <);
    let max = library
        .function("max", "As `min`, for the greater.")
        .example(r#"max("a", "b") => "b""#)
        .example("[3, (), 2].max() => 3")
        .formula("MAX(x; y) => max(x, y)")
        .java("Math.max(x, y) => max(x, y)")
        .known_as("greatest")
        .interpreted("(Array) -> any");
    extreme!(max, >);
    library
        .function("clamp", "`x.clamp(least, most)`: `x`, or the bound that it is beyond. Crossed bounds are an error.")
        .example("clamp(120, 0, 100) => 100")
        .with(clamp::<i64>)
        .with(clamp::<f64>)
        .with(|x: &BigDecimal, least: &BigDecimal, most: &BigDecimal| clamp(x, least, most).cloned())
        .with(clamp::<Date>)
        .with(clamp::<Timestamp>);
    library
        .function("modulo", "`modulo(a, b)`: as `%`, but with the sign of the divisor. Division by zero is an error.")
        .example("modulo(-1, 7) => 6")
        .formula("MOD(n; m) => modulo(n, m)")
        .known_as("floor_mod pmod")
        .with(|a: i64, b: i64| modulo(i128::from(a), i128::from(b)).map(|rest| rest as i64))
        .with(modulo::<f64>)
        .with(|a: &BigDecimal, b: &BigDecimal| modulo(a.clone(), b.clone()));
    library
        .function("is_even", "Whether the Integer is even; false for null.")
        .example("is_even(-4) => true")
        .with(|n: Option<i64>| n.is_some_and(|n| n % 2 == 0));
    library
        .function("is_odd", "Whether the Integer is odd; false for null.")
        .example("is_odd(-3) => true")
        .with(|n: Option<i64>| n.is_some_and(|n| n % 2 != 0));
    library
        .function("random", "A new random Number from 0 up to 1, which is not fit for secrets.")
        .example("random().floor() => 0")
        .java("Math.random() => random()")
        .known_as("rand")
        .volatile()
        .with(fastrand::f64);
    declare_analysis(library);
}

fn declare_analysis(library: &mut Library) {
    library
        .function("sqrt", "The square root; NaN for a negative number.")
        .example("sqrt(2.25) => 1.5")
        .java("Math.sqrt(x) => x.sqrt()")
        .with(f64::sqrt);
    library
        .function("pow", "`x.pow(y)`: x to the power of y, as a Number.")
        .example("pow(2, -1) => 0.5")
        .java("Math.pow(x, y) => x.pow(y)")
        .known_as("power")
        .with(f64::powf);
    library.function("exp", "Euler's number to this power.").example("exp(1).round(3) => 2.718").with(f64::exp);
    library.function("ln", "The natural logarithm.").example("ln(1) => 0").with(f64::ln);
    library.function("log10", "The logarithm to base 10.").example("log10(1000) => 3").with(f64::log10);
    library.function("log2", "The logarithm to base 2.").example("log2(1024) => 10").with(f64::log2);
    library
        .function("hypot", "`hypot(x, y)`: the distance of a point from the origin.")
        .example("hypot(3, 4) => 5")
        .with(f64::hypot);
    library
        .function("to_radians", "An angle in degrees, in radians.")
        .example("to_radians(180) == pi() => true")
        .known_as("radians")
        .with(f64::to_radians);
    library
        .function("to_degrees", "An angle in radians, in degrees.")
        .example("to_degrees(pi()) => 180")
        .known_as("degrees")
        .with(f64::to_degrees);
    library.function("sin", "The sine of an angle in radians.").example("sin(pi() / 2) => 1").with(f64::sin);
    library.function("cos", "The cosine of an angle in radians.").example("cos(0) => 1").with(f64::cos);
    library
        .function("tan", "The tangent of an angle in radians.")
        .example("tan(pi() / 4).round(6) => 1")
        .with(f64::tan);
    library
        .function("asin", "The angle with this sine, in radians.")
        .example("asin(1).to_degrees() => 90")
        .with(f64::asin);
    library.function("acos", "The angle with this cosine, in radians.").example("acos(1) => 0").with(f64::acos);
    library
        .function("atan", "The angle with this tangent, in radians; `atan(y, x)` is the angle of a point.")
        .example("atan(1, -1).to_degrees() => 135")
        .known_as("atan2")
        .with(f64::atan)
        .with(f64::atan2);
    library
        .function("pi", "The ratio of a circle's circumference to its diameter.")
        .example("pi().round(4) => 3.1416")
        .with(|| std::f64::consts::PI);
    library
        .function("is_nan", "Whether the Number is NaN; false for null.")
        .example("is_nan(0.0 / 0.0) => true")
        .with(|x: Option<f64>| x.is_some_and(f64::is_nan));
    library
        .function("is_finite", "Whether the Number is neither NaN nor infinite; false for null.")
        .example("is_finite(1.0 / 0.0) => false")
        .with(|x: Option<f64>| x.is_some_and(f64::is_finite));
}

fn clamp<T: PartialOrd>(x: T, least: T, most: T) -> Result<T> {
    match x {
        _ if least > most => Err(Error::new("the lower bound is above the upper one")),
        _ if x < least => Ok(least),
        _ if x > most => Ok(most),
        _ => Ok(x),
    }
}

fn modulo<T: Clone + Default + PartialOrd + Add<Output = T> + Rem<Output = T>>(a: T, b: T) -> Result<T> {
    let zero = T::default();
    if b == zero {
        return Err(Error::new("division by zero").with_value(0));
    }
    let rest = a % b.clone();
    Ok(if rest != zero && (rest < zero) != (b < zero) { rest + b } else { rest })
}

pub(super) fn overflow() -> Error {
    Error::new("the result does not fit an Integer")
}
