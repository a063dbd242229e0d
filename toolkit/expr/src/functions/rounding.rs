//! Rounding to decimal places. A Number is rounded as the decimal that it is written as, so 1.005 gives 1.01.

use bigdecimal::BigDecimal;
use samovar_plugin_api::{Error, Result, Type};
use samovar_toolkit::rounding::{self, Mode, number};

use crate::library::{Call, Library, MAX_DIGITS};

const ROUND: &str = "`x.round([places[, mode]])`: rounds to places after the point, or before it if they are negative. \
    The mode is `half-up` (ties away from zero) unless it is `up`, `down`, `ceiling`, `floor`, `half-down`, \
    `half-even`, `half-ceiling`, or Kettle's number for one of these.";

/// Adds the overloads that round a value of each numeric type to a whole number.
macro_rules! whole {
    ($declaration:expr, $mode:expr, $of_number:expr) => {
        $declaration.with(|x: i64| x).with(|x: f64| $of_number(x) + 0.0).with(|x: &BigDecimal| big(x, 0, $mode))
    };
}

/// Adds the overloads for a value and its places, with the mode that `$mode` finds among the settings.
macro_rules! with_mode {
    ($declaration:expr, $setting:expr, $mode:expr) => {
        $declaration
            .prepared(&[$setting], |call| $mode(call).map(|mode| move |x: i64, places: i64| integer(x, places, mode)))
            .prepared(&[$setting], |call| $mode(call).map(|mode| move |x: f64, places: i64| number(x, places, mode)))
            .prepared(&[$setting], |call| {
                $mode(call).map(|mode| move |x: &BigDecimal, places: i64| big(x, places, mode))
            })
    };
}

pub(super) fn declare(library: &mut Library) {
    let round = whole!(
        library
            .function("round", ROUND)
            .example("round(2.675, 2) => 2.68")
            .example(r#"round(1250, -2, "half-even") => 1200"#)
            .java(r#"Math.round(x) => x.round(0, "half-ceiling").to_int()"#),
        Mode::HalfUp,
        f64::round
    )
    .with(|x: i64, places: i64| integer(x, places, Mode::HalfUp))
    .with(|x: f64, places: i64| number(x, places, Mode::HalfUp))
    .with(|x: &BigDecimal, places: i64| big(x, places, Mode::HalfUp));
    with_mode!(with_mode!(round, Type::String, named), Type::Integer, numbered);
    whole!(
        library
            .function("floor", "The greatest whole number that is not above it.")
            .example("floor(-1.5) => -2")
            .kettle("floor(x) => x.floor()")
            .formula("INT(x) => x.floor()")
            .java("Math.floor(x) => x.floor()"),
        Mode::Floor,
        f64::floor
    );
    whole!(
        library
            .function("ceil", "The least whole number that is not below it.")
            .example("ceil(1.2) => 2")
            .kettle("ceil(x) => x.ceil()")
            .java("Math.ceil(x) => x.ceil()"),
        Mode::Ceiling,
        f64::ceil
    );
    whole!(
        library.function("ceiling", "Rhai's name for `ceil`.").example("ceiling(-1.2) => -1"),
        Mode::Ceiling,
        f64::ceil
    );
    whole!(
        library
            .function("trunc", "The number without its fraction.")
            .example("trunc(-1.7) => -1")
            .kettle("trunc(x) => x.trunc()"),
        Mode::Down,
        f64::trunc
    );
}

/// In the order of Kettle's numbers, which start at -1.
const MODES: [(&str, Mode); 8] = [
    ("half-ceiling", Mode::HalfCeiling),
    ("up", Mode::Up),
    ("down", Mode::Down),
    ("ceiling", Mode::Ceiling),
    ("floor", Mode::Floor),
    ("half-up", Mode::HalfUp),
    ("half-down", Mode::HalfDown),
    ("half-even", Mode::HalfEven),
];

pub(super) fn named(call: &Call) -> Result<Mode> {
    let name = call.text(0);
    MODES.iter().find(|(known, _)| *known == name).map(|(_, mode)| *mode).ok_or_else(|| {
        let error = Error::new("there is no such rounding mode").with_value(name);
        error.suggesting(name, "modes", MODES.map(|(known, _)| known))
    })
}

fn numbered(call: &Call) -> Result<Mode> {
    let number = call.integer(0);
    let found = (-1..).zip(MODES).find(|(known, _)| *known == number).map(|(_, (_, mode))| mode);
    found.ok_or_else(|| Error::new("a rounding mode is a number from -1 to 6").with_value(number))
}

fn integer(x: i64, places: i64, mode: Mode) -> Result<i64> {
    rounding::integer(x, places, mode).ok_or_else(super::numbers::overflow)
}

pub(super) fn big(x: &BigDecimal, places: i64, mode: Mode) -> Result<BigDecimal> {
    check_places(places).map(|()| rounding::big(x, places, mode))
}

pub(super) fn check_places(places: i64) -> Result<()> {
    if places.unsigned_abs() > MAX_DIGITS {
        return Err(Error::new(format!("a BigNumber has at most {MAX_DIGITS} places")).with_value(places));
    }
    Ok(())
}
