//! The Rust type for each of the eight field types.

use std::fmt;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use arrow_array::temporal_conversions::timestamp_s_to_datetime;

use super::storage::{Builder, View};
use crate::{Error, Result, Type};

/// A Rust type that stands for a field type, as in `planner.input::<str>("name")`.
///
/// | field type | Rust type | a value is | also reads |
/// | --- | --- | --- | --- |
/// | String | `str` | `&str` | |
/// | Integer | `i64` | `i64` | |
/// | Number | `f64` | `f64` | Integer |
/// | BigNumber | [`BigNumber`] | [`BigNumber`] | |
/// | Boolean | `bool` | `bool` | |
/// | Date | [`Date`] | [`Date`] | |
/// | Timestamp | [`Timestamp`] | [`Timestamp`] | Date |
/// | Binary | `[u8]` | `&[u8]` | |
pub trait FieldType: 'static {
    /// The type of the fields that it makes.
    const TYPE: Type;
    /// The types of the fields that it reads.
    const READS: &'static [Type];
    /// One value, which may borrow from its column.
    type Value<'a>: Copy;

    // `View` and `Builder` cannot be named outside this crate, which seals the trait.
    #[doc(hidden)]
    fn get<'a>(view: View<'a>, row: usize) -> Option<Self::Value<'a>>;
    #[doc(hidden)]
    fn append(builder: &mut Builder, value: Self::Value<'_>);
    #[doc(hidden)]
    fn show(value: Self::Value<'_>) -> String;
}

/// What can be put into a field of type `T`: its value, or an `Option` of it in which `None` is null. A String field
/// also takes a `String`, and `format_args!(...)`, which allocates nothing.
#[diagnostic::on_unimplemented(message = "`{Self}` cannot be put into a field of type `{T}`")]
pub trait Cell<T: FieldType + ?Sized> {
    #[doc(hidden)]
    fn append_to(self, builder: &mut Builder);
}

impl<T: FieldType + ?Sized, C: Cell<T>> Cell<T> for Option<C> {
    #[inline]
    fn append_to(self, builder: &mut Builder) {
        match self {
            Some(value) => value.append_to(builder),
            None => builder.append_null(),
        }
    }
}

/// Only a handle that is used with another step's or input's rows can get here.
#[cold]
fn foreign_handle(kind: Type) -> ! {
    panic!("the handle of a {kind} field is used with rows that it was not planned for")
}

macro_rules! field_type {
    (
        $rust:ty as $kind:ident, $value:ty,
        reads { $($read:ident($stored:ident) => $from:expr),+ },
        stores |$v:ident| $store:expr,
        shows $show:expr
    ) => {
        impl FieldType for $rust {
            const TYPE: Type = Type::$kind;
            const READS: &'static [Type] = &[$(Type::$read),+];
            type Value<'a> = $value;

            #[inline]
            fn get<'a>(view: View<'a>, row: usize) -> Option<Self::Value<'a>> {
                use arrow_array::Array;
                match view {
                    $(View::$read(array) => array.is_valid(row).then(|| {
                        let $stored = array.value(row);
                        $from
                    }),)+
                    _ => foreign_handle(Self::TYPE),
                }
            }

            #[inline]
            fn append(builder: &mut Builder, $v: Self::Value<'_>) {
                match builder {
                    Builder::$kind(builder, ..) => builder.append_value($store),
                    _ => foreign_handle(Self::TYPE),
                }
            }

            fn show($v: Self::Value<'_>) -> String {
                $show.to_string()
            }
        }

        #[allow(clippy::extra_unused_lifetimes, reason = "only some values borrow")]
        impl<'a> Cell<$rust> for $value {
            #[inline]
            fn append_to(self, builder: &mut Builder) {
                <$rust>::append(builder, self);
            }
        }
    };
}

field_type!(str as String, &'a str, reads { String(text) => text }, stores |text| text, shows text);
field_type!(i64 as Integer, i64, reads { Integer(n) => n }, stores |n| n, shows n);
field_type!(f64 as Number, f64, reads { Number(n) => n, Integer(n) => n as f64 }, stores |n| n, shows n);
field_type!(bool as Boolean, bool, reads { Boolean(flag) => flag }, stores |flag| flag, shows flag);
field_type!(Date as Date, Date, reads { Date(millis) => Date { millis } }, stores |date| date.millis, shows date);
field_type!(
    [u8] as Binary, &'a [u8],
    reads { Binary(bytes) => bytes },
    stores |bytes| bytes,
    shows bytes.escape_ascii()
);
field_type!(
    BigNumber<'static> as BigNumber, BigNumber<'a>,
    reads { BigNumber(text) => BigNumber(text) },
    stores |number| number.0,
    shows number
);
field_type!(
    Timestamp as Timestamp, Timestamp,
    reads { Timestamp(nanos) => Timestamp { nanos }, Date(millis) => Date { millis }.into() },
    stores |instant| instant.nanos,
    shows instant
);

macro_rules! owned_cells {
    ($($owned:ty => $rust:ty),+) => {$(
        impl Cell<$rust> for $owned {
            #[inline]
            fn append_to(self, builder: &mut Builder) {
                <$rust>::append(builder, &self[..]);
            }
        }
    )+};
}

owned_cells!(String => str, &String => str, &mut String => str, Vec<u8> => [u8], &Vec<u8> => [u8]);

impl Cell<str> for fmt::Arguments<'_> {
    fn append_to(self, builder: &mut Builder) {
        let Builder::String(builder, scratch) = builder else { foreign_handle(Type::String) };
        scratch.clear();
        fmt::write(scratch, self).expect("a `Display` fails only when its writer does");
        builder.append_value(scratch);
    }
}

/// An exact decimal as its text, such as `-12.50`. Any decimal library can parse it.
#[derive(Clone, Copy, Debug)]
pub struct BigNumber<'a>(&'a str);

impl<'a> BigNumber<'a> {
    /// Takes digits, with perhaps a minus sign before them and a point among them.
    pub fn new(text: &'a str) -> Result<Self> {
        let mut parts = text.strip_prefix('-').unwrap_or(text).splitn(2, '.');
        if parts.all(|digits| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())) {
            return Ok(Self(text));
        }
        Err(Error::new("a BigNumber is written like -12.50, with no exponent").with_value(text))
    }

    /// Its digits, with the zeros at the end that it was given.
    pub fn as_str(self) -> &'a str {
        self.0
    }
}

impl fmt::Display for BigNumber<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

/// An instant, to the millisecond. It is displayed in UTC, as in `2024-02-29T13:05:00Z`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Date {
    /// Milliseconds since 1970 began in UTC.
    pub millis: i64,
}

/// An instant, to the nanosecond. It is displayed as a [`Date`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp {
    /// Nanoseconds since 1970 began in UTC.
    pub nanos: i128,
}

const NANOS_IN_A_MILLI: i128 = 1_000_000;
const NANOS_IN_A_SECOND: i128 = 1_000_000_000;

impl From<Date> for Timestamp {
    fn from(date: Date) -> Self {
        Self { nanos: i128::from(date.millis) * NANOS_IN_A_MILLI }
    }
}

impl From<SystemTime> for Timestamp {
    fn from(time: SystemTime) -> Self {
        let nanos = |span: Duration| span.as_nanos() as i128;
        Self { nanos: time.duration_since(UNIX_EPOCH).map_or_else(|before| -nanos(before.duration()), nanos) }
    }
}

/// Rounds down to the millisecond.
impl From<SystemTime> for Date {
    fn from(time: SystemTime) -> Self {
        let millis = Timestamp::from(time).nanos.div_euclid(NANOS_IN_A_MILLI);
        Self { millis: millis.clamp(i64::MIN.into(), i64::MAX.into()) as i64 }
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let seconds = i64::try_from(self.nanos.div_euclid(NANOS_IN_A_SECOND)).ok();
        let Some(time) = seconds.and_then(timestamp_s_to_datetime) else {
            return write!(f, "{} ns from 1970", self.nanos);
        };
        match self.nanos.rem_euclid(NANOS_IN_A_SECOND) {
            0 => write!(f, "{time:?}Z"),
            nanos if nanos % NANOS_IN_A_MILLI == 0 => write!(f, "{time:?}.{:03}Z", nanos / NANOS_IN_A_MILLI),
            nanos => write!(f, "{time:?}.{nanos:09}Z"),
        }
    }
}

impl fmt::Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Timestamp::from(*self).fmt(f)
    }
}
