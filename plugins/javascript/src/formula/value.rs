//! A translated formula with its type, and the conversions that a formula makes unasked.

use samovar_plugin_api::{Error, Field, Result, Type};
use samovar_toolkit::values::default_mask;

use super::blanks::{Blanks, guarded, null_test, spreading};
use crate::java::DATE_TEXT;
use crate::rhai::Code;
use crate::source::unsupported;

/// The places to which a result is rounded, so that a third times three is one.
const RESULT_PLACES: i64 = 34;

/// All numbers are decimals in a formula. They are held as Integers or Numbers for as long as that is the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Integer,
    Number,
    Decimal,
    Text,
    Boolean,
    Date,
    /// A date that was computed with. As a result it is a count of days, unless the field is a date.
    Serial,
    /// A date of which only the time of day counts.
    Time,
    /// It is null or fails the row.
    Null,
}

impl Kind {
    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Integer | Self::Number | Self::Decimal)
    }

    pub fn is_date(self) -> bool {
        matches!(self, Self::Date | Self::Serial)
    }

    pub fn field_type(self) -> Type {
        match self {
            Self::Integer => Type::Integer,
            Self::Number | Self::Decimal => Type::Number,
            Self::Text | Self::Null => Type::String,
            Self::Boolean => Type::Boolean,
            Self::Date | Self::Serial | Self::Time => Type::Date,
        }
    }
}

/// What a decimal was made of, from which a Number or an Integer is quicker to get.
#[derive(Clone, Debug)]
pub enum Shortcut {
    Quotient { of: [Code; 2], is_of_integers: bool },
    Number(Code),
}

#[derive(Clone, Debug)]
pub struct Value {
    pub code: Code,
    pub kind: Kind,
    pub blanks: Blanks,
    pub shortcut: Option<Shortcut>,
    /// It may have more than [`RESULT_PLACES`].
    pub is_inexact: bool,
    /// It is a field as it came, which is written as text in Java's way.
    pub is_field: bool,
}

impl Value {
    pub fn new(code: Code, kind: Kind) -> Self {
        Self { code, kind, blanks: Blanks::default(), shortcut: None, is_inexact: false, is_field: false }
    }

    pub fn null() -> Self {
        Self { blanks: Blanks { is_open: true, ..Blanks::default() }, ..Self::new(Code::null(), Kind::Null) }
    }

    pub fn integer(value: i64) -> Self {
        Self::new(Code::atom(value), Kind::Integer)
    }

    pub fn literal(number: &str) -> Result<Self> {
        let nearest = number.parse::<f64>().ok().filter(|nearest| nearest.is_finite());
        let nearest = nearest.ok_or_else(|| Error::new("the number is too large"))?;
        let code = Code::number(nearest);
        Ok(match number.parse::<i64>() {
            Ok(whole) if whole != i64::MIN => Self::integer(whole),
            _ if (1e-3..1e7).contains(&nearest.abs()) && code.to_string() == number => Self::new(code, Kind::Number),
            _ => {
                let exact = Self::new(Code::text(number).through("java_big_decimal"), Kind::Decimal);
                Self { shortcut: Some(Shortcut::Number(code)), ..exact }
            }
        })
    }

    pub fn field(field: &Field) -> Result<Self> {
        let kind = match field.kind {
            Type::String => Kind::Text,
            Type::Integer => Kind::Integer,
            Type::Number => Kind::Number,
            Type::BigNumber => Kind::Decimal,
            Type::Boolean => Kind::Boolean,
            Type::Date | Type::Timestamp => Kind::Date,
            Type::Binary => return unsupported("a Binary field in a formula"),
        };
        let code = Code::field(&field.name);
        let blanks = Blanks { gaps: vec![null_test(code.clone(), kind)], ..Blanks::default() };
        let code = if field.kind == Type::Timestamp { code.through("to_date") } else { code };
        Ok(Self { blanks, is_field: true, ..Self::new(code, kind) })
    }

    /// `function(self)`.
    pub fn through(self, function: &str, kind: Kind) -> Self {
        self.map(kind, |code| code.through(function))
    }

    /// `function(self, constant)`.
    pub fn with(self, function: &str, constant: Code, kind: Kind) -> Self {
        self.map(kind, |code| Code::call(function, [code, constant]))
    }

    pub fn map(self, kind: Kind, make: impl FnOnce(Code) -> Code) -> Self {
        spreading([self], kind, |[code]| make(code))
    }

    /// As an Integer, a Number or a decimal.
    pub fn numeric(self) -> Self {
        match self.kind {
            Kind::Integer | Kind::Number | Kind::Decimal | Kind::Null => self,
            Kind::Text => self.through("formula_number", Kind::Decimal),
            Kind::Boolean => self.through("to_integer", Kind::Integer),
            Kind::Date | Kind::Serial => Self { is_inexact: true, ..self.through("formula_serial", Kind::Decimal) },
            Kind::Time => {
                Self { kind: Kind::Date, ..self }.numeric().map(Kind::Decimal, |it| it.infix("%", Code::atom(1)))
            }
        }
    }

    pub fn decimal(self) -> Self {
        let number = self.numeric();
        if number.kind == Kind::Decimal { number } else { number.through("to_big_number", Kind::Decimal) }
    }

    /// Without the last places of a quotient, which hold what it was rounded by.
    pub fn tidied(self) -> Self {
        match self.numeric() {
            number if number.is_inexact => {
                let rounded = number.with("round", Code::atom(RESULT_PLACES), Kind::Decimal);
                Self { is_inexact: false, ..rounded }
            }
            number => number,
        }
    }

    pub fn number(self) -> Self {
        let mut number = self.numeric();
        match (number.shortcut.take(), number.kind) {
            (Some(Shortcut::Number(code)), _) => number.map(Kind::Number, |_| code),
            (Some(Shortcut::Quotient { of, .. }), _) => number.map(Kind::Number, |_| Code::call("ratio", of)),
            (None, Kind::Number) => number,
            (None, _) => number.map(Kind::Number, Code::into_number),
        }
    }

    /// As an Integer, cut towards zero.
    pub fn whole(self) -> Self {
        let mut number = self.numeric();
        match (number.shortcut.take(), number.kind) {
            (Some(Shortcut::Quotient { of: [a, b], is_of_integers: true }), _) => {
                number.map(Kind::Integer, |_| a.infix("/", b))
            }
            (_, Kind::Integer) => number,
            _ => number.tidied().through("to_int", Kind::Integer),
        }
    }

    /// As an Integer, which fails the row if it is below `least`.
    pub fn at_least(self, least: i64) -> Self {
        let whole = self.whole();
        let is_sure = whole.code.as_integer().is_some_and(|value| value >= least);
        if is_sure { whole } else { whole.with("at_least", Code::atom(least), Kind::Integer) }
    }

    pub fn text(self) -> Result<Self> {
        Ok(match self.kind {
            Kind::Text | Kind::Null => self,
            Kind::Integer | Kind::Number | Kind::Decimal => self.through("java_string", Kind::Text),
            Kind::Boolean if self.is_field => self.through("java_string", Kind::Text),
            Kind::Boolean => self.map(Kind::Text, |test| test.through("java_string").through("upper")),
            Kind::Date if self.is_field => self.with("to_text", Code::text(DATE_TEXT), Kind::Text),
            Kind::Date | Kind::Serial | Kind::Time => {
                let error = Error::new("a computed date needs a mask to be used as text");
                return Err(error.with_help(r#"write it as in `TEXT(TODAY(); "yyyy-MM-dd")`"#));
            }
        })
    }

    pub fn date(self) -> Self {
        match self.kind {
            Kind::Date | Kind::Serial | Kind::Time => self.map(Kind::Date, |date| date),
            Kind::Text => self.through("formula_date", Kind::Date),
            _ => self.numeric().through("formula_date", Kind::Date),
        }
    }

    pub fn logical(self) -> Self {
        match self.kind {
            Kind::Boolean | Kind::Null => self,
            Kind::Text => {
                guarded([self], Kind::Boolean, |[text]| text.through("lower").infix("==", Code::text("true")))
            }
            _ => guarded([self.numeric()], Kind::Boolean, |[number]| number.infix("!=", Code::atom(0))),
        }
    }

    /// As the value of a field. These are Kettle's conversions between types, not those of a formula.
    pub fn delivered(self, to: Type) -> Result<Self> {
        let is_numeric = self.kind.is_numeric() || (self.kind == Kind::Serial && to.is_numeric());
        Ok(match (self.kind, to) {
            (_, Type::Binary) => return unsupported("a Binary result"),
            (Kind::Null, _) | (Kind::Text, Type::String) | (Kind::Boolean, Type::Boolean) => self,
            (Kind::Date | Kind::Serial | Kind::Time, Type::Date) => self.date(),
            (_, Type::Integer) if is_numeric => self.whole(),
            (_, Type::Number) if is_numeric => self.number(),
            (_, Type::BigNumber) if self.is_inexact => self.tidied().through("trim_scale", Kind::Decimal),
            (_, Type::BigNumber) if is_numeric => self.decimal(),
            (Kind::Boolean, Type::String) => self.through("java_string", Kind::Text),
            (_, Type::String) if is_numeric => {
                self.delivered(Type::BigNumber)?.with("to_text", Code::text(default_mask(Type::BigNumber)), Kind::Text)
            }
            (_, Type::String) => self.with("to_text", Code::text(default_mask(Type::Date)), Kind::Text),
            (Kind::Text, Type::Integer) => self.through("kettle_to_integer", Kind::Integer),
            (Kind::Text, Type::Number) => self.through("kettle_to_number", Kind::Number),
            (Kind::Text, Type::BigNumber) => self.through("kettle_to_big_number", Kind::Decimal),
            (Kind::Text, Type::Boolean) => self.through("kettle_to_boolean", Kind::Boolean),
            (Kind::Text, Type::Date) => self.through("kettle_to_date", Kind::Date),
            (_, Type::Integer) => self.through("to_integer", Kind::Integer),
            (_, Type::Number) => self.through("to_number", Kind::Number),
            (_, Type::BigNumber) => self.through("to_big_number", Kind::Decimal),
            (_, Type::Boolean) => self.through("to_boolean", Kind::Boolean),
            (_, Type::Date) => self.through("to_date", Kind::Date),
            (_, Type::Timestamp) => self.delivered(Type::Date)?.through("to_timestamp", Kind::Date),
        })
    }
}
