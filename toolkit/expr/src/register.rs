//! Where a compiled script keeps its values: one [`Register`] for each variable, with a lane for each row of a chunk.

use bigdecimal::BigDecimal;
use samovar_plugin_api::{Result, Type};
use samovar_toolkit::values::Value;

use crate::heap::{Heap, Text};

/// The rows of a chunk. The registers of a loop then stay in the processor's nearest caches.
pub(crate) const LANES: usize = 1024;

/// A row's position in its chunk. A selection of rows is a rising list of these.
pub(crate) type Lane = u16;

/// A column of one chunk. Only the list for its type is in use, and only the selected lanes mean anything.
#[derive(Clone, Debug, Default)]
pub struct Register {
    /// Integers, and the milliseconds of Dates.
    pub integers: Vec<i64>,
    pub numbers: Vec<f64>,
    pub booleans: Vec<bool>,
    pub nanoseconds: Vec<i128>,
    pub decimals: Vec<BigDecimal>,
    /// Texts and bytes, as Arrow's views into the [`Heap`](crate::heap::Heap).
    pub views: Vec<u128>,
    /// Which lanes are null. Lanes past its end are not, so it is empty in the common case.
    pub nulls: Vec<bool>,
    /// Lane 0 stands for all rows, as with a constant or the counter of a loop.
    pub uniform: bool,
}

/// What a lane can hold.
pub trait Stored: Clone + Default + 'static {
    fn of(register: &Register) -> &[Self];
    fn list(register: &mut Register) -> &mut Vec<Self>;
    /// `None` for null, and for a value that is stored otherwise.
    fn from_value(value: Value, text: &mut Text, heap: &Heap) -> Result<Option<Self>>;
}

macro_rules! stored {
    ($type:ty, $list:ident, |$text:pat_param, $heap:pat_param| $($value:pat => $stored:expr),*) => {
        impl Stored for $type {
            #[inline]
            fn of(register: &Register) -> &[Self] {
                &register.$list
            }

            #[inline]
            fn list(register: &mut Register) -> &mut Vec<Self> {
                &mut register.$list
            }

            #[inline]
            fn from_value(value: Value, $text: &mut Text, $heap: &Heap) -> Result<Option<Self>> {
                Ok(match value {
                    $($value => Some($stored),)*
                    _ => None,
                })
            }
        }
    };
}

stored!(i64, integers, |_, _| Value::Integer(value) | Value::Date(value) => value);
stored!(f64, numbers, |_, _| Value::Number(value) => value);
stored!(bool, booleans, |_, _| Value::Boolean(value) => value);
stored!(i128, nanoseconds, |_, _| Value::Timestamp(value) => value);
stored!(BigDecimal, decimals, |_, _| Value::BigNumber(value) => value);
stored!(u128, views, |text, heap|
    Value::String(value) => text.keep(value.as_bytes(), heap)?,
    Value::Binary(value) => text.keep(&value, heap)?
);

/// Evaluates `$body` with `$T` as what the values of a type are stored as.
macro_rules! with_stored {
    ($kind:expr, $T:ident => $body:expr) => {
        with_stored!($kind, $T => $body; Integer | Date: i64, Number: f64, Boolean: bool, Timestamp: i128,
            BigNumber: bigdecimal::BigDecimal, String | Binary: u128)
    };
    ($kind:expr, $T:ident => $body:expr; $($($variant:ident)|+: $stored:ty),*) => {
        match $kind {$(
            $(samovar_plugin_api::Type::$variant)|+ => {
                type $T = $stored;
                $body
            }
        )*}
    };
}

pub(crate) use with_stored;

impl Register {
    /// A null of every type.
    pub(crate) fn null() -> Self {
        let mut register = Self { nulls: vec![true], uniform: true, ..Self::default() };
        Type::ALL.into_iter().for_each(|kind| register.make_room(kind, 1));
        register
    }

    pub(crate) fn make_room(&mut self, kind: Type, len: usize) {
        with_stored!(kind, T => _ = self.lanes::<T>(len));
    }

    /// Makes it hold one value, of the type `kind` or null, for all rows.
    pub(crate) fn hold(&mut self, kind: Type, value: Value, text: &mut Text, heap: &Heap) -> Result<()> {
        self.uniform = true;
        self.nulls.clear();
        self.nulls.extend(value.is_null().then_some(true));
        with_stored!(kind, T => self.lanes::<T>(1)[0] = T::from_value(value, text, heap)?.unwrap_or_default());
        Ok(())
    }

    #[inline]
    pub(crate) fn value(&self, kind: Type, row: usize, heap: &Heap) -> Value {
        let lane = row & self.mask();
        match kind {
            _ if self.is_null(row) => Value::Null,
            Type::String => Value::String(heap.text(&self.views[lane]).to_owned()),
            Type::Integer => Value::Integer(self.integers[lane]),
            Type::Number => Value::Number(self.numbers[lane]),
            Type::BigNumber => Value::BigNumber(self.decimals[lane].clone()),
            Type::Boolean => Value::Boolean(self.booleans[lane]),
            Type::Date => Value::Date(self.integers[lane]),
            Type::Timestamp => Value::Timestamp(self.nanoseconds[lane]),
            Type::Binary => Value::Binary(heap.bytes(&self.views[lane]).to_owned()),
        }
    }

    /// The first `len` lanes, for writing.
    #[inline]
    pub fn lanes<T: Stored>(&mut self, len: usize) -> &mut [T] {
        let list = T::list(self);
        if list.len() < len {
            list.resize(len, T::default());
        }
        &mut list[..len]
    }

    /// Turns a row into the lane that holds its value, by `&`.
    #[inline]
    pub fn mask(&self) -> usize {
        if self.uniform { 0 } else { usize::MAX }
    }

    #[inline]
    pub fn is_null(&self, row: usize) -> bool {
        self.nulls.get(row & self.mask()) == Some(&true)
    }
}

/// Marks a lane in [`Register::nulls`].
#[inline]
pub(crate) fn set_null(nulls: &mut Vec<bool>, row: usize) {
    if nulls.len() <= row {
        nulls.resize(LANES, false);
    }
    nulls[row] = true;
}

/// How many lanes a register needs to hold `rows`.
#[inline]
pub(crate) fn reach(rows: &[Lane]) -> usize {
    rows.last().map_or(0, |&last| usize::from(last) + 1)
}
