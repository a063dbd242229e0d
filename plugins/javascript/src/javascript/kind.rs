//! What is known of a JavaScript value before any row flows.

use samovar_plugin_api::{Field, Result, Type};

use crate::source::unsupported;

/// A double holds every whole number up to this.
pub const SAFE: i64 = 1 << 53;
/// How far a variable can get by steps of one: the loops of a row are stopped long before.
const COUNTABLE: i64 = 1 << 40;

/// The least and the greatest value of a whole number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds(pub i64, pub i64);

impl Bounds {
    /// A position in a text, or a part of a date.
    pub const INDEX: Self = Self(0, 1 << 32);
    pub const SMALL: Self = Self(-(1 << 32), 1 << 32);

    /// The bounds of `self operator other`, if Integer arithmetic gives just what a double would. It never gives -0.
    pub fn after(self, operator: &str, other: Self) -> Option<Self> {
        let (Self(a, b), Self(c, d)) = (self, other);
        let (low, high) = match operator {
            "+" => (a + c, b + d),
            "-" => (a - d, b - c),
            "*" if !(self.has_zero() && c < 0 || other.has_zero() && a < 0) => {
                let corners = [a.checked_mul(c)?, a.checked_mul(d)?, b.checked_mul(c)?, b.checked_mul(d)?];
                (corners.into_iter().min()?, corners.into_iter().max()?)
            }
            "%" if a >= 0 && !other.has_zero() => (0, b.min(c.abs().max(d.abs()) - 1)),
            _ => return None,
        };
        // Half of the room is kept for a counter that started near `COUNTABLE`.
        (-SAFE / 2 <= low && high <= SAFE / 2).then_some(Self(low, high))
    }

    /// The bounds of a counter after it has gone up or down by one, or else `stepped`.
    pub fn counted(self, stepped: Self) -> Self {
        let within = -COUNTABLE <= self.0 && self.1 <= COUNTABLE;
        if within { Self(stepped.0.max(-COUNTABLE), stepped.1.min(COUNTABLE)) } else { stepped }
    }

    /// Moves a bound that a loop has pushed past `before` to the next of a few marks, so that the analysis ends.
    pub fn widened(self, before: Self) -> Self {
        let mark = |bound: i64| [0, 1 << 32, COUNTABLE].into_iter().find(|mark| bound <= *mark).unwrap_or(SAFE);
        let low = if self.0 < before.0 { -mark(-self.0) } else { self.0 };
        Self(low, if self.1 > before.1 { mark(self.1) } else { self.1 })
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0.min(other.0), self.1.max(other.1))
    }

    fn has_zero(self) -> bool {
        self.0 <= 0 && 0 <= self.1
    }
}

/// The type of a value that is neither null nor undefined, and so how Rhai holds it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Base {
    /// There is no such value.
    #[default]
    Nothing,
    Boolean,
    /// A number that is proven whole, held as an Integer.
    Whole(Bounds),
    Number,
    Text,
    Date,
    /// Of a type that depends on the row. It is held as its text, and so can only be used as text.
    Mixed,
}

impl Base {
    pub fn join(self, other: Self) -> Self {
        match (self, other) {
            (Self::Nothing, base) | (base, Self::Nothing) => base,
            (Self::Whole(a), Self::Whole(b)) => Self::Whole(a.union(b)),
            _ if self.is_number() && other.is_number() => Self::Number,
            _ if self == other => self,
            _ => Self::Mixed,
        }
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Whole(_) | Self::Number)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Nothing => "null",
            Self::Boolean => "a boolean",
            Self::Whole(_) | Self::Number => "a number",
            Self::Text => "a string",
            Self::Date => "a date",
            Self::Mixed => "a value of no fixed JavaScript type",
        }
    }
}

/// Rhai's `()` stands for both null and undefined, so what tells them apart is refused where either may come.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Kind {
    pub base: Base,
    pub null: bool,
    pub undefined: bool,
}

impl Kind {
    pub fn of(base: Base) -> Self {
        Self { base, null: false, undefined: false }
    }

    pub fn of_field(field: &Field) -> Result<Self> {
        let base = match field.kind {
            Type::String => Base::Text,
            Type::Integer => Base::Whole(Bounds(-SAFE, SAFE)),
            Type::Number | Type::BigNumber => Base::Number,
            Type::Boolean => Base::Boolean,
            Type::Date => Base::Date,
            Type::Timestamp | Type::Binary => return unsupported(format!("a {} field in JavaScript", field.kind)),
        };
        Ok(Self { base, null: true, undefined: false })
    }

    pub fn join(self, other: Self) -> Self {
        Self {
            base: self.base.join(other.base),
            null: self.null || other.null,
            undefined: self.undefined || other.undefined,
        }
    }

    pub fn may_be_missing(self) -> bool {
        self.null || self.undefined
    }
}
