//! A translated expression, and JavaScript's conversions between types.

use samovar_plugin_api::{Result, Type};

use super::kind::{Base, Bounds, Kind, SAFE};
use crate::rhai::Code;
use crate::source::unsupported;

#[derive(Clone, Debug)]
pub struct Value {
    pub code: Code,
    pub kind: Kind,
    /// The text of a string literal.
    pub literal: Option<String>,
}

impl Value {
    /// A value that is neither null nor undefined.
    pub fn new(code: Code, base: Base) -> Self {
        Self::of_kind(code, Kind::of(base))
    }

    pub fn of_kind(code: Code, kind: Kind) -> Self {
        Self { code, kind, literal: None }
    }

    pub fn null() -> Self {
        Self::of_kind(Code::null(), Kind { null: true, ..Kind::default() })
    }

    pub fn undefined() -> Self {
        Self::of_kind(Code::null(), Kind { undefined: true, ..Kind::default() })
    }

    pub fn string(text: &str) -> Self {
        Self { literal: Some(text.to_owned()), ..Self::new(Code::text(text), Base::Text) }
    }

    pub fn integer(value: i64) -> Self {
        Self::new(Code::atom(value), Base::Whole(Bounds(value, value)))
    }

    pub fn number(value: f64) -> Self {
        if value.is_nan() {
            return Self::new(Code::call("js_nan", []), Base::Number);
        }
        let whole = value.abs() <= SAFE as f64 && (value as i64 as f64).to_bits() == value.to_bits();
        if whole { Self::integer(value as i64) } else { Self::new(Code::number(value), Base::Number) }
    }

    /// Another value of the same row, which is missing just where this one is.
    pub fn map(self, base: Base, code: impl FnOnce(Code) -> Code) -> Self {
        Self::of_kind(code(self.code), Kind { base, ..self.kind })
    }

    /// The same value, where the row fails if it is missing.
    pub fn present(self) -> Self {
        if self.kind.may_be_missing() { Self::new(self.code.through("not_null"), self.kind.base) } else { self }
    }

    /// Puts one value in place of null, and another in place of undefined.
    fn or_else(self, null: Self, undefined: Self) -> Result<Self> {
        match (self.kind.null, self.kind.undefined) {
            (true, true) => unsupported("using a value that may be null in one row and undefined in another"),
            (true, false) => self.or(null),
            (false, _) => self.or(undefined),
        }
    }

    /// Puts a literal in place of a missing value.
    pub fn or(self, fallback: Self) -> Result<Self> {
        if !self.kind.may_be_missing() {
            return Ok(self);
        }
        if self.code == Code::null() {
            return Ok(fallback);
        }
        let base = self.kind.base.join(fallback.kind.base);
        Ok(Self::new(self.stored_as(base)?.code.infix("??", fallback.stored_as(base)?.code), base))
    }

    /// The same value, held as a variable or a choice of type `base` holds it.
    pub fn stored_as(self, base: Base) -> Result<Self> {
        Ok(match (self.kind.base, base) {
            (Base::Whole(_), Base::Number) => self.map(base, Code::into_number),
            (Base::Boolean | Base::Whole(_) | Base::Number | Base::Date, Base::Mixed) => {
                self.printed()?.map(base, |c| c)
            }
            _ => self,
        })
    }

    /// As text, but still missing where it was.
    pub fn printed(self) -> Result<Self> {
        Ok(match self.kind.base {
            Base::Nothing | Base::Text => self,
            Base::Mixed => self.map(Base::Text, |code| code),
            Base::Whole(_) if self.code.as_integer().is_some() => Self::string(&self.code.to_string()),
            Base::Boolean | Base::Whole(_) => self.map(Base::Text, |code| code.through("java_string")),
            Base::Number => self.map(Base::Text, |code| code.through("js_string")),
            Base::Date => return unsupported("using a date as text without `date2str`"),
        })
    }

    /// JavaScript's `String(value)`.
    pub fn into_text(self) -> Result<Code> {
        Ok(self.printed()?.or_else(Self::string("null"), Self::string("undefined"))?.code)
    }

    /// As a number, but still missing where it was.
    pub fn numeric(self) -> Result<Self> {
        Ok(match self.kind.base {
            Base::Nothing | Base::Whole(_) | Base::Number => self,
            Base::Text | Base::Boolean => self.map(Base::Number, |code| code.through("js_number")),
            Base::Date => self.map(Base::Number, |code| code.through("to_number")),
            Base::Mixed => return unsupported(format!("arithmetic on {}", Base::Mixed.name())),
        })
    }

    /// JavaScript's `Number(value)`.
    pub fn into_number(self) -> Result<Self> {
        self.numeric()?.or_else(Self::integer(0), Self::number(f64::NAN))
    }

    /// As [`into_number`](Self::into_number), held as a Number.
    pub fn into_double(self) -> Result<Code> {
        Ok(self.into_number()?.stored_as(Base::Number)?.code)
    }

    /// The Integer that a method takes it for: cut towards zero, and 0 for NaN.
    pub fn into_index(self) -> Result<Code> {
        let number = self.into_number()?;
        Ok(if number.kind.base == Base::Number { number.code.through("java_to_long") } else { number.code })
    }

    /// JavaScript's `Boolean(value)`.
    pub fn into_truth(self) -> Result<Code> {
        Ok(match self.kind.base {
            Base::Boolean if !self.kind.may_be_missing() => self.code,
            Base::Boolean | Base::Nothing => self.code.infix("??", Code::atom(false)),
            Base::Whole(_) | Base::Number | Base::Text => self.code.through("js_boolean"),
            Base::Date => self.code.infix("!=", Code::null()),
            Base::Mixed => return unsupported(format!("testing {}", Base::Mixed.name())),
        })
    }

    /// Whether it is null or undefined. Rhai's own test would also take an empty text.
    pub fn into_null_test(self) -> Code {
        match self.kind.base {
            Base::Text | Base::Mixed => self.code.through("java_is_null"),
            _ => self.code.infix("==", Code::null()),
        }
    }

    /// What Kettle makes of it for an output field of type `to`.
    pub fn into_field(self, to: Type) -> Result<Code> {
        Ok(match (self.kind.base, to) {
            (Base::Nothing, _) | (Base::Boolean, Type::Boolean) | (Base::Date, Type::Date) => self.code,
            (_, Type::String) => self.printed()?.code,
            (Base::Whole(_), Type::Integer) => self.code,
            (Base::Number, Type::Integer) => self.code.through("js_to_integer"),
            (Base::Text, Type::Integer) => self.code.through("java_parse_long"),
            (Base::Whole(_) | Base::Number, Type::Number) => self.stored_as(Base::Number)?.code,
            (Base::Whole(_), Type::Date) => self.code.through("to_date"),
            (Base::Number, Type::Date) => self.code.through("js_round").through("js_to_integer").through("to_date"),
            (base, _) => return unsupported(format!("making a field of type {to} from {}", base.name())),
        })
    }
}
