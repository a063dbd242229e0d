//! A translated Java expression with its type, and Java's conversions.

use std::fmt;

use samovar_plugin_api::{Field, Result, Type};

use crate::rhai::Code;
use crate::source::unsupported;

/// The mask of `Date.toString()`.
pub const DATE_TEXT: &str = "EEE MMM dd HH:mm:ss zzz yyyy";

/// The numeric types are in the order in which Java widens them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    Int,
    Long,
    Double,
    Boolean,
    /// Held as a text of one character.
    Char,
    String,
    BigDecimal,
    Date,
    Timestamp,
    // No field is of these. Each is held as what it was made from.
    Calendar,
    DecimalFormat,
    List,
    Locale,
    RoundingMode,
    SimpleDateFormat,
    StringBuilder,
    Uuid,
    /// The type of the literal `null`.
    Null,
}

impl Class {
    pub fn of(field: &Field) -> Result<Self> {
        Ok(match field.kind {
            Type::String => Self::String,
            Type::Integer => Self::Long,
            Type::Number => Self::Double,
            Type::BigNumber => Self::BigDecimal,
            Type::Boolean => Self::Boolean,
            Type::Date => Self::Date,
            Type::Timestamp => Self::Timestamp,
            Type::Binary => return unsupported(format!("a {} field in Java", field.kind)),
        })
    }

    /// The class of objects with this simple name.
    pub fn named(name: &str) -> Option<Self> {
        let classes =
            [Self::Long, Self::Double, Self::Boolean, Self::String, Self::BigDecimal, Self::Date, Self::Timestamp];
        classes.into_iter().find(|class| format!("{class:?}") == name).or((name == "Integer").then_some(Self::Int))
    }

    /// The type of field that takes it.
    pub fn field_type(self) -> Option<Type> {
        match self {
            Self::Int | Self::Long => Some(Type::Integer),
            Self::Double => Some(Type::Number),
            Self::Boolean => Some(Type::Boolean),
            Self::String => Some(Type::String),
            Self::BigDecimal => Some(Type::BigNumber),
            Self::Date => Some(Type::Date),
            Self::Timestamp => Some(Type::Timestamp),
            _ => None,
        }
    }

    pub fn is_numeric(self) -> bool {
        self <= Self::Double
    }

    /// The type that arithmetic takes it as.
    pub fn promoted(self) -> Self {
        if self == Self::Char { Self::Int } else { self }
    }

    /// Whether Java has both a primitive and an object of it.
    pub fn is_primitive(self) -> bool {
        self <= Self::Char
    }
}

impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = format!("`{self:?}`");
        f.write_str(&if self.is_primitive() || *self == Self::Null { name.to_lowercase() } else { name })
    }
}

#[derive(Clone, Debug)]
pub struct Value {
    pub code: Code,
    pub class: Class,
    /// It is an object, such as a `Long`, and not a primitive.
    pub is_object: bool,
    pub may_be_null: bool,
    /// The items of a list, or the language of a format.
    pub parts: Vec<Value>,
    /// The text, if it is written out.
    pub literal: Option<String>,
}

impl Value {
    /// A primitive, or an object that is not null.
    pub fn new(code: Code, class: Class) -> Self {
        Self { code, class, is_object: !class.is_primitive(), may_be_null: false, parts: Vec::new(), literal: None }
    }

    pub fn nullable(code: Code, class: Class) -> Self {
        Self { is_object: true, may_be_null: true, ..Self::new(code, class) }
    }

    pub fn boxed(self) -> Self {
        Self { is_object: true, ..self }
    }

    /// Unboxed, or an object to call a method on. The row fails if it is null.
    pub fn present(self) -> Self {
        let code = if self.may_be_null { self.code.not_null() } else { self.code };
        Self { parts: self.parts, ..Self::new(code, self.class) }
    }

    /// As an argument of type `class`, to which it is unboxed and widened.
    pub fn passed_as(self, class: Class) -> Result<Code> {
        match (self.class, class) {
            (Class::Int | Class::Long, Class::Double) => Ok(self.present().code.into_number()),
            (Class::Int, Class::Long) => Ok(self.present().code),
            (Class::Char, to) if to.is_numeric() => {
                Self::new(Code::call("code_at", [self.present().code, Code::atom(0)]), Class::Int).passed_as(to)
            }
            (Class::Timestamp, Class::Date) => Ok(self.present().code.through("to_date")),
            (from, to) if from == to => Ok(self.present().code),
            (from, to) => unsupported(format!("using a value of type {from} as {to}")),
        }
    }

    /// A cast between numeric types. Where Java would wrap around, the row fails.
    pub fn cast(self, to: Class) -> Result<Self> {
        let code = match (self.class, to) {
            (Class::Double, Class::Long) => self.present().code.through("java_to_long"),
            (Class::Double, Class::Int) => self.present().code.through("java_to_long").through("java_int"),
            (Class::Long, Class::Int) => self.present().code.through("java_int"),
            (from, Class::Char) if from.is_numeric() => {
                self.cast(Class::Int)?.code.through("from_code").through("not_null")
            }
            _ => self.passed_as(to)?,
        };
        Ok(Self::new(code, to))
    }

    /// Java's `String.valueOf`.
    pub fn into_text(self) -> Result<Code> {
        let text = match self.class {
            Class::Null => return Ok(Code::text("null")),
            Class::String | Class::Char | Class::StringBuilder | Class::Uuid => self.code,
            Class::Int | Class::Long | Class::Double | Class::Boolean | Class::BigDecimal => {
                self.code.through("java_string")
            }
            Class::Date => Code::call("to_text", [self.code, Code::text(DATE_TEXT)]),
            Class::Timestamp => {
                let text = Code::call("to_text", [self.code, Code::text("yyyy-MM-dd HH:mm:ss.SSSSSSSSS")]);
                Code::call("replace_matches", [text, Code::text("0{1,8}$"), Code::text("")])
            }
            _ => return unsupported(format!("using a {} as text", self.class)),
        };
        Ok(if self.may_be_null { text.infix("??", Code::text("null")) } else { text })
    }
}
