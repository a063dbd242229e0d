//! Reads a date mask into tokens.

/// A part of a date that is written as a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
    Year,
    WeekYear,
    Month,
    Day,
    DayOfYear,
    /// Monday is 1 and Sunday 7.
    Weekday,
    WeekOfYear,
    WeekOfMonth,
    /// Which of the month's Mondays, Tuesdays and so on the day is.
    WeekdayInMonth,
    Hour0To23,
    Hour1To24,
    Hour0To11,
    Hour1To12,
    Minute,
    Second,
    Milli,
    /// The first digits of the second's fraction.
    Fraction,
}

impl Part {
    pub const COUNT: usize = Self::Fraction as usize + 1;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Token {
    Literal(String),
    /// With its count of letters.
    Number(Part, usize),
    MonthName {
        full: bool,
    },
    WeekdayName {
        full: bool,
    },
    HalfDay,
    Era,
    ZoneName,
    /// `Z`.
    Offset,
    /// One to three `X`.
    IsoOffset(usize),
}

impl Token {
    pub fn is_localised(&self) -> bool {
        matches!(self, Self::MonthName { .. } | Self::WeekdayName { .. })
    }
}

pub(super) fn parse(mask: &str, with_nanos: bool) -> Result<Vec<Token>, String> {
    let (mut tokens, mut quoted) = (Vec::new(), false);
    let mut rest = mask.chars().peekable();
    while let Some(symbol) = rest.next() {
        if symbol == '\'' && rest.next_if_eq(&'\'').is_none() {
            quoted = !quoted;
        } else if symbol.is_ascii_alphabetic() && !quoted {
            let count = 1 + std::iter::from_fn(|| rest.next_if_eq(&symbol)).count();
            tokens.push(token(symbol, count, with_nanos)?);
        } else if let Some(Token::Literal(text)) = tokens.last_mut() {
            text.push(symbol);
        } else {
            tokens.push(Token::Literal(symbol.into()));
        }
    }
    if quoted { Err("a quote is not closed".into()) } else { Ok(tokens) }
}

fn token(letter: char, count: usize, with_nanos: bool) -> Result<Token, String> {
    let number = |part| Token::Number(part, count);
    Ok(match letter {
        'y' => number(Part::Year),
        'Y' => number(Part::WeekYear),
        'M' | 'L' if count >= 3 => Token::MonthName { full: count > 3 },
        'M' | 'L' => number(Part::Month),
        'd' => number(Part::Day),
        'D' => number(Part::DayOfYear),
        'u' => number(Part::Weekday),
        'w' => number(Part::WeekOfYear),
        'W' => number(Part::WeekOfMonth),
        'F' => number(Part::WeekdayInMonth),
        'H' => number(Part::Hour0To23),
        'k' => number(Part::Hour1To24),
        'K' => number(Part::Hour0To11),
        'h' => number(Part::Hour1To12),
        'm' => number(Part::Minute),
        's' => number(Part::Second),
        'S' if with_nanos && (4..=9).contains(&count) => number(Part::Fraction),
        'S' => number(Part::Milli),
        'E' => Token::WeekdayName { full: count > 3 },
        'a' => Token::HalfDay,
        'G' => Token::Era,
        'z' => Token::ZoneName,
        'Z' => Token::Offset,
        'X' if count <= 3 => Token::IsoOffset(count),
        _ => return Err(format!("`{}` has no meaning", letter.to_string().repeat(count))),
    })
}
