//! Reads a number mask into its parts.

use std::iter::Peekable;
use std::str::Chars;

/// The text around the digits.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Affixes {
    pub prefix: String,
    pub suffix: String,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Pattern {
    pub positive: Affixes,
    pub negative: Affixes,
    pub min_whole: usize,
    /// The count of `#` and `0` before the point. Only an exponent makes it a limit.
    pub max_whole: usize,
    pub min_fraction: usize,
    pub max_fraction: usize,
    /// 0 if digits are not grouped.
    pub group: usize,
    pub always_point: bool,
    /// The least count of an exponent's digits. 0 if there is no exponent.
    pub min_exponent: usize,
    /// The power of ten by which `%` or `‰` multiplies.
    pub shift: i64,
}

type Rest<'a> = Peekable<Chars<'a>>;
type Parsed<T> = Result<T, &'static str>;

impl Pattern {
    pub fn parse(mask: &str, currency: &str) -> Parsed<Self> {
        let rest = &mut mask.chars().peekable();
        let Form { affixes: positive, digits, min_exponent, shift } = Form::read(rest, currency)?;
        let mut pattern = Self { positive, min_exponent, shift, ..Self::default() };
        pattern.read_digits(&digits)?;

        let has_negative = rest.next().is_some() && rest.peek().is_some();
        let negative = if has_negative { Some(Form::read(rest, currency)?.affixes) } else { None };
        if rest.next().is_some() {
            return Err("it has more than two forms");
        }
        let Affixes { prefix, suffix } = &pattern.positive;
        let with_minus = || Affixes { prefix: format!("-{prefix}"), suffix: suffix.clone() };
        pattern.negative = negative.filter(|negative| *negative != pattern.positive).unwrap_or_else(with_minus);
        Ok(pattern)
    }

    /// Nothing but a minus sign stands around the digits.
    pub fn is_bare(&self) -> bool {
        self.positive == Affixes::default() && self.negative.prefix == "-" && self.negative.suffix.is_empty()
    }

    fn read_digits(&mut self, digits: &str) -> Parsed<()> {
        // The digits are a run of `#`, a run of `0` and a run of `#`, with the point somewhere among them.
        let (mut before, mut zeros, mut after) = (0, 0, 0);
        let (mut point, mut group) = (None, None);
        for symbol in digits.chars() {
            match symbol {
                '#' if zeros == 0 => before += 1,
                '#' => after += 1,
                '0' if after == 0 => zeros += 1,
                '0' => return Err("a `0` follows the last `#`"),
                ',' => group = Some(0),
                _ if point.is_some() => return Err("it has two points"),
                _ => point = Some(before + zeros + after),
            }
            if matches!(symbol, '#' | '0') && point.is_none() {
                group = group.map(|size| size + 1);
            }
        }
        if let Some(point) = point.filter(|_| zeros == 0 && before > 0) {
            let zero_at = point.max(1);
            (before, zeros, after) = (zero_at - 1, 1, before - zero_at);
        }
        let total = before + zeros + after;
        let whole = point.unwrap_or(total);
        if whole < before || whole > before + zeros {
            return Err("a `#` stands between a `0` and the point");
        }
        if group == Some(0) {
            return Err("no digit follows the last `,` before the point");
        }
        (self.min_whole, self.max_whole) = (whole - before, whole);
        (self.min_fraction, self.max_fraction) = (before + zeros - whole, total - whole);
        self.group = group.unwrap_or(0);
        self.always_point = point.is_some_and(|point| point == 0 || point == total);
        if self.min_exponent > 0 && total == 0 { Err("no digit stands before the `E`") } else { Ok(()) }
    }
}

/// The positive or the negative half of a mask.
#[derive(Default)]
struct Form {
    affixes: Affixes,
    /// Its `#`, `0`, `,` and `.`. As in Java, text that stands between them moves to the suffix.
    digits: String,
    min_exponent: usize,
    shift: i64,
}

impl Form {
    /// Reads up to the `;` or the end.
    fn read(rest: &mut Rest, currency: &str) -> Parsed<Self> {
        let (mut form, mut quoted) = (Self::default(), false);
        while let Some(symbol) = rest.next_if(|&next| quoted || next != ';') {
            let text = if form.digits.is_empty() { &mut form.affixes.prefix } else { &mut form.affixes.suffix };
            match symbol {
                '\'' if rest.next_if_eq(&'\'').is_some() => text.push('\''),
                '\'' => quoted = !quoted,
                _ if quoted => text.push(symbol),
                '¤' if rest.next_if_eq(&'¤').is_some() => text.push_str("USD"),
                '¤' => text.push_str(currency),
                '%' | '‰' if form.shift != 0 => return Err("it has two percent signs"),
                '%' | '‰' => {
                    form.shift = if symbol == '%' { 2 } else { 3 };
                    text.push(symbol);
                }
                '#' | '0' | ',' | '.' => {
                    form.digits.push(symbol);
                    if rest.next_if_eq(&'E').is_some() {
                        form.min_exponent = std::iter::from_fn(|| rest.next_if_eq(&'0')).count();
                        if form.min_exponent == 0 {
                            return Err("no `0` follows the `E`");
                        }
                    }
                }
                _ => text.push(symbol),
            }
        }
        if quoted { Err("a quote is not closed") } else { Ok(form) }
    }
}
