//! The methods of Java's library that have no counterpart among our functions, for rewritten Java expressions.

use std::iter::repeat_n;

use bigdecimal::num_bigint::BigInt;
use bigdecimal::{BigDecimal, Signed, Zero};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use samovar_plugin_api::{Error, Format, Result, Type};
use samovar_toolkit::rounding::Mode;
use samovar_toolkit::values::{DateMask, Leniency, big_number_of};

use super::decimals::divide;
use super::javascript::unreadable;
use super::patterns::Pattern;
use super::rounding::big;
use crate::library::{Date, Library, MAX_DIGITS, Text, within_limits};

/// What a form's values escape. A space is kept here, to become a `+`.
const FORM: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'*').remove(b'_').remove(b' ');

pub(super) fn declare(library: &mut Library) {
    declare_numbers(library);
    declare_text(library);
}

fn declare_numbers(library: &mut Library) {
    library.function("java_rint", "Java's `Math.rint`.").example("java_rint(2.5) => 2").with(f64::round_ties_even);
    library
        .function("java_signum", "Java's `Math.signum`.")
        .example("java_signum(-2.5) => -1")
        .with(|x: f64| if x == 0.0 { x } else { x.signum() });
    library.function("java_floor_div", "Java's `Math.floorDiv`.").example("java_floor_div(-7, 2) => -4").with(
        |a: i64, b: i64| {
            let cut = a.checked_div(b).ok_or_else(|| Error::new("there is no such quotient").with_value(b));
            cut.map(|cut| cut - i64::from(a % b != 0 && (a < 0) != (b < 0)))
        },
    );
    library
        .function("java_move_point", "Java's `BigDecimal.movePointRight(n)`.")
        .example("java_move_point(1.25, 3) => 1250")
        .with(|x: &BigDecimal, places: i64| {
            let (digits, scale) = x.as_bigint_and_exponent();
            let moved = within_limits(BigDecimal::new(digits, scale.saturating_sub(places)))?;
            Ok::<_, Error>(moved.with_scale(moved.fractional_digit_count().max(0)))
        });
    library
        .function("java_divide", "Java's `BigDecimal.divide(other)`. A quotient that does not end is an error.")
        .example("java_divide(1, 8) => 0.125")
        .with(exact_quotient);
    library.function("java_power", "Java's `BigDecimal.pow(n)`.").example("java_power(1.5, 2) => 2.25").with(power);
    library
        .function(
            "java_scale",
            "Java's `BigDecimal.scale()`, or with a count of places `setScale`, which never rounds.",
        )
        .example("java_scale(1.5, 3) => 1.500")
        .with(|x: &BigDecimal| x.fractional_digit_count())
        .with(|x: &BigDecimal, places: i64| {
            let scaled = big(x, places, Mode::Down)?;
            (scaled == *x).then_some(scaled).ok_or_else(|| Error::new("the number needs rounding").with_value(x))
        });
    library
        .function("java_strip_zeros", "Java's `BigDecimal.stripTrailingZeros()`.")
        .example(r#"java_string(java_strip_zeros(600)) => "6E+2""#)
        .with(|x: &BigDecimal| x.normalized());
}

fn declare_text(library: &mut Library) {
    library.function("java_strip", "Java's `strip`.").example(r#"java_strip("\u2003a ") => "a""#).with(strip);
    library
        .function("java_parse_date", "`java_parse_date(text, mask[, locale])`: Java's `SimpleDateFormat.parse`.")
        .example(r#"java_parse_date("2024-02-29 or so", "yyyy-MM-dd") => 2024-02-29 00:00:00"#)
        .prepared(&[Type::String], |call| date_parser(call.text(0), None))
        .prepared(&[Type::String; 2], |call| date_parser(call.text(0), Some(call.text(1))));
    library.function("java_hash", "Java's `String.hashCode()`.").example(r#"java_hash("samovar") => 1864822967"#).with(
        |text: &str| i64::from(text.encode_utf16().fold(0i32, |sum, it| sum.wrapping_mul(31).wrapping_add(it.into()))),
    );
    library
        .function("java_replace_first", "Java's `replaceFirst(regex, by)`.")
        .example(r#"java_replace_first("a12", "\\d", "-") => "a-2""#)
        .prepared(&[Type::String, Type::String], |call| {
            let (pattern, by) = (Pattern::new(call.text(0))?, call.text(1).to_owned());
            Ok(move |text: &str, out: &mut Text| pattern.replace(text, &by, 1, out))
        });
    library
        .function("java_url_encode", "Java's `URLEncoder.encode` in UTF-8, where a space is `+`.")
        .example(r#"java_url_encode("a b~é") => "a+b%7E%C3%A9""#)
        .with(|text: &str, out: &mut Text| {
            out.extend(utf8_percent_encode(text, FORM).flat_map(str::chars).map(|it| if it == ' ' { '+' } else { it }));
        });
    library
        .function("java_format", "A number under one `%d`, `%x` or `%f` of Java's `String.format`.")
        .example(r#"java_format(-1234.565, "%,011.2f") => "-001,234.57""#)
        .prepared(&[Type::String], |call| {
            Style::new(call.text(0)).map(|style| move |n: i64, out: &mut Text| style.integer(n, out))
        })
        .prepared(&[Type::String], |call| {
            Style::new(call.text(0)).map(|style| move |x: f64, out: &mut Text| style.number(x, out))
        })
        .prepared(&[Type::String], |call| {
            Style::new(call.text(0))
                .map(|style| move |x: &BigDecimal, out: &mut Text| style.big(x.is_negative(), x, out))
        });
}

/// Java's `Character.isWhitespace`, to which a no-break space is none.
pub(super) fn is_whitespace(character: char) -> bool {
    match character {
        '\u{1C}'..='\u{1F}' => true,
        '\u{85}' | '\u{A0}' | '\u{2007}' | '\u{202F}' => false,
        _ => character.is_whitespace(),
    }
}

fn strip(text: &str) -> &str {
    text.trim_matches(is_whitespace)
}

/// Java would also roll a 30th of February over.
pub(super) fn date_parser(mask: &str, locale: Option<&str>) -> Result<impl Fn(&str) -> Result<Date> + use<>> {
    let format = Format { locale: locale.map(str::to_owned), ..Format::default() };
    let mask = DateMask::new(mask, &format)?.with_leniency(Leniency::Times);
    Ok(move |text: &str| mask.parse_date(text).map(Date).map_err(|fault| unreadable(text, mask.as_str(), fault)))
}

/// Java's `BigDecimal.toString()`, which has an exponent for a negative scale and below a millionth.
pub(super) fn decimal_text(x: &BigDecimal) -> String {
    let (digits, scale) = x.as_bigint_and_scale();
    let exponent = x.digits() as i64 - 1 - scale;
    if scale >= 0 && exponent >= -6 {
        return x.to_plain_string();
    }
    format!("{}E{exponent:+}", BigDecimal::new(digits.into_owned(), exponent + scale).to_plain_string())
}

/// Java's `new BigDecimal(double)`: all digits of the binary fraction.
pub(super) fn exact_decimal(x: f64) -> Result<BigDecimal> {
    let exact = BigDecimal::try_from(x).map_err(|_| Error::new("a BigNumber must be finite").with_value(x))?;
    Ok(with_scale_from(&exact, 0))
}

/// With as few places as it needs, but no fewer than `least`.
fn with_scale_from(x: &BigDecimal, least: i64) -> BigDecimal {
    let shortest = x.normalized();
    shortest.with_scale(if x.is_zero() { least } else { shortest.fractional_digit_count().max(least) })
}

fn exact_quotient(a: &BigDecimal, b: &BigDecimal) -> Result<BigDecimal> {
    let preferred = a.fractional_digit_count() - b.fractional_digit_count();
    // Each factor 2 or 5 of the divisor adds at most one place.
    let quotient = divide(a, b, preferred + b.as_bigint_and_scale().0.bits() as i64, Mode::Down)?;
    if &quotient * b != *a {
        return Err(Error::new("the quotient has no end").with_help("give `divide` a scale and a rounding mode"));
    }
    Ok(with_scale_from(&quotient, preferred))
}

fn power(x: &BigDecimal, n: i64) -> Result<BigDecimal> {
    let (digits, scale) = x.as_bigint_and_scale();
    let times = u32::try_from(n).ok().filter(|times| u64::from(*times) * x.digits() <= MAX_DIGITS);
    let times = times.ok_or_else(|| Error::new("the power is negative or too large").with_value(n))?;
    within_limits(BigDecimal::new(BigInt::pow(&digits, times), scale * n))
}

/// One specifier of `String.format`.
struct Style {
    flags: String,
    width: usize,
    places: i64,
    conversion: char,
}

impl Style {
    fn new(specifier: &str) -> Result<Self> {
        let parse = || {
            let conversion = specifier.chars().last().filter(|last| "dxXf".contains(*last))?;
            let body = specifier.strip_prefix('%')?.strip_suffix(conversion)?;
            let sizes = body.trim_start_matches(['-', '+', ' ', '0', ',']);
            let (width, places) = sizes.split_once('.').unwrap_or((sizes, "6"));
            let width = if width.is_empty() { 0 } else { width.parse::<u16>().ok()?.into() };
            let flags = body[..body.len() - sizes.len()].to_owned();
            Some(Self { flags, width, places: places.parse::<u16>().ok()?.into(), conversion })
        };
        parse().ok_or_else(|| Error::new("the format is not supported").with_value(specifier))
    }

    fn integer(&self, n: i64, out: &mut Text) {
        match self.conversion {
            'x' => self.write(false, &format!("{n:x}"), out),
            'X' => self.write(false, &format!("{n:X}"), out),
            _ => self.write(n < 0, itoa::Buffer::new().format(n.unsigned_abs()), out),
        }
    }

    fn number(&self, x: f64, out: &mut Text) -> Result<()> {
        let decimal = big_number_of(x).ok_or_else(|| Error::new("the number is not finite").with_value(x))?;
        self.big(x.is_sign_negative(), &decimal, out)
    }

    fn big(&self, is_negative: bool, x: &BigDecimal, out: &mut Text) -> Result<()> {
        big(&x.abs(), self.places, Mode::HalfUp).map(|size| self.write(is_negative, &size.to_plain_string(), out))
    }

    fn write(&self, is_negative: bool, digits: &str, out: &mut Text) {
        let has = |flag: char| self.flags.contains(flag);
        let sign = if is_negative { Some('-') } else { ['+', ' '].into_iter().find(|sign| has(*sign)) };
        let (whole, fraction) = digits.split_at(digits.find('.').unwrap_or(digits.len()));
        let commas = if has(',') { (whole.len() - 1) / 3 } else { 0 };
        let room = self.width.saturating_sub(usize::from(sign.is_some()) + digits.len() + commas);
        let fill = |with, is_wanted| repeat_n(with, if is_wanted { room } else { 0 });
        out.extend(fill(' ', !has('-') && !has('0')).chain(sign).chain(fill('0', has('0') && !has('-'))));
        for (index, digit) in whole.char_indices() {
            out.extend((commas > 0 && index > 0 && (whole.len() - index) % 3 == 0).then_some(','));
            out.push(digit);
        }
        out.extend(fraction.chars().chain(fill(' ', has('-'))));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decimal(text: &str) -> BigDecimal {
        text.parse().unwrap()
    }

    #[test]
    fn decimals_are_written_as_java_writes_them() {
        for text in ["0", "0.00", "-12.50", "0.000001", "1E-7", "-1.20E-9", "6E+2", "1.23E+5", "0E-8"] {
            assert_eq!(decimal_text(&decimal(text)), text);
        }
    }

    #[test]
    fn an_exact_quotient_keeps_the_scale_that_java_prefers() {
        let quotient = |a, b| exact_quotient(&decimal(a), &decimal(b)).ok().map(|it| decimal_text(&it));
        assert_eq!(quotient("6.00", "2").as_deref(), Some("3.00"));
        assert_eq!(quotient("1", "1024").as_deref(), Some("0.0009765625"));
        assert_eq!(quotient("100", "0.5").as_deref(), Some("2.0E+2"));
        assert_eq!(quotient("1", "3"), None);
    }
}
