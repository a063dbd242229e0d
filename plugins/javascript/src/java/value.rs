//! A translated Java expression with its type, and Java's conversions.

use std::fmt;

use samovar_plugin_api::{Field, Result, Type};

use crate::rhai::Code;
use crate::source::unsupported;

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
            Type::Timestamp | Type::Binary => return unsupported(format!("a {} field in Java", field.kind)),
        })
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
            Self::Char | Self::Null => None,
        }
    }

    pub fn is_numeric(self) -> bool {
        self <= Self::Double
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
}

impl Value {
    /// A primitive, or an object that is not null.
    pub fn new(code: Code, class: Class) -> Self {
        Self { code, class, is_object: !class.is_primitive(), may_be_null: false }
    }

    pub fn nullable(code: Code, class: Class) -> Self {
        Self { code, class, is_object: true, may_be_null: true }
    }

    pub fn boxed(self) -> Self {
        Self { is_object: true, ..self }
    }

    /// Unboxed, or an object to call a method on. The row fails if it is null.
    pub fn present(self) -> Self {
        Self::new(if self.may_be_null { self.code.through("not_null") } else { self.code }, self.class)
    }

    /// As an argument of type `class`, to which it is unboxed and widened.
    pub fn passed_as(self, class: Class) -> Result<Code> {
        match (self.class, class) {
            (Class::Int | Class::Long, Class::Double) => Ok(self.present().code.into_number()),
            (Class::Int, Class::Long) => Ok(self.present().code),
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
            _ => self.passed_as(to)?,
        };
        Ok(Self::new(code, to))
    }

    /// Java's `String.valueOf`.
    pub fn into_text(self) -> Result<Code> {
        let text = match self.class {
            Class::Null => return Ok(Code::text("null")),
            Class::String | Class::Char => self.code,
            Class::Int | Class::Long | Class::Double | Class::Boolean => self.code.through("java_string"),
            Class::BigDecimal | Class::Date => return unsupported(format!("using a {} as text", self.class)),
        };
        Ok(if self.may_be_null { text.infix("??", Code::text("null")) } else { text })
    }
}
