//! From one type to another, as the steps convert: under the format of the field, if the argument is one.

use bigdecimal::BigDecimal;
use samovar_plugin_api::{Error, Result, Type, substitute};
use samovar_toolkit::values::{Conversion, Rules, Value, number_of};

use super::masks::{declare_to_text, parser_of};
use crate::library::{Call, Date, Library, Text, Timestamp};

/// Adds the overloads that convert text, and each of the further types, to `$to`.
macro_rules! convert {
    ($declaration:expr, $to:ty: $($from:ty),*) => {
        $declaration
            .prepared(&[], |call| parser_of::<$to>(call.field(0).clone(), Rules::TextFile))
            $(.prepared(&[], |call| converter::<$to>(call).map(|convert| move |x: $from| convert(x.to_owned().value()))))*
    };
}

/// Adds an overload of `is_null` for each type.
macro_rules! is_null {
    ($declaration:expr, $($type:ty),*) => { $declaration$(.with(|x: Option<$type>| x.is_none()))* };
}

pub(super) fn declare(library: &mut Library) {
    let about = "Whether the value is null. As in comparisons, an empty text is.";
    is_null!(
        library
            .function("is_null", about)
            .example(r#"is_null("") => true"#)
            .formula("ISBLANK(s) => s.is_null()")
            .formula("ISNA(s) => s.is_null()"),
        i64,
        f64,
        bool,
        &BigDecimal,
        Date,
        Timestamp,
        &[u8]
    )
    .with(|text: Option<&str>| text.is_none_or(str::is_empty));

    let about = "The value as an Integer. A Number is rounded, a BigNumber is cut, a date gives milliseconds. Text \
        with a fraction is an error.";
    let to_integer = library
        .function("to_integer", about)
        .example("to_integer(2.5) => 3")
        .java("d.getTime() => d.to_integer()")
        .known_as("epoch_millis");
    convert!(to_integer, i64: i64, f64, &BigDecimal, bool, Date, Timestamp);
    let to_number = library
        .function("to_number", "The value as a Number.")
        .example(r#"to_number("2.5") * 2 => 5"#)
        .java("n.doubleValue() => n.to_number()");
    convert!(to_number, f64: f64, &BigDecimal, bool, Date, Timestamp).with(|x: i64| x as f64);
    let about = "The value as a BigNumber. A Number gives the digits that it is written with.";
    let to_big_number =
        library.function("to_big_number", about).example("to_big_number(0.1) * 3 => 0.3").known_as("to_decimal");
    convert!(to_big_number, BigDecimal: i64, f64, &BigDecimal, bool, Date, Timestamp);
    let about = "True for `true`, `t`, `yes`, `y` and `1` in any letter case, and for a number whose whole part is not \
        zero. Other text than `false`, `f`, `no`, `n` and `0` is an error.";
    let to_boolean =
        library.function("to_boolean", about).example(r#"to_boolean("yes") => true"#).known_as("to_bool parse_bool");
    convert!(to_boolean, bool: i64, f64, &BigDecimal, bool);
    let about = "The value as a Date. A number counts milliseconds since 1970 UTC.";
    let to_date = library
        .function("to_date", about)
        .example(r#"to_date(86400000).to_text("yyyy-MM-dd", "en", "UTC") => "1970-01-02""#)
        .java("new Date(n) => n.to_date()");
    convert!(to_date, Date: i64, f64, &BigDecimal, Date, Timestamp);
    let about = "The value as a Timestamp. A number counts nanoseconds since 1970 UTC.";
    let to_timestamp = library
        .function("to_timestamp", about)
        .example(r#"to_timestamp(1500).to_text("ss.SSSSSSSSS") => "00.000001500""#);
    convert!(to_timestamp, Timestamp: i64, f64, &BigDecimal, Date, Timestamp);
    declare_kettles(library);
    let to_binary = library
        .function("to_binary", "The bytes of a text, in its field's encoding or UTF-8.")
        .example(r#"to_binary("é").to_hex() => "c3a9""#)
        .known_as("to_bytes to_blob");
    convert!(to_binary, Vec<u8>:);
    declare_to_text(library).prepared(&[], |call| {
        converter::<String>(call).map(|convert| move |bytes: &[u8]| convert(bytes.to_vec().value()))
    });

    library
        .function("to_int", "Rhai's conversion to an Integer, which cuts a fraction off.")
        .example("to_int(2.9) => 2")
        .java("x.intValue() => x.to_int()")
        .java("x.longValue() => x.to_int()")
        .with(|x: i64| x)
        .prepared(&[], |call| converter::<i64>(call).map(|convert| move |x: f64| convert(x.trunc().value())))
        .prepared(&[], |call| converter::<i64>(call).map(|convert| move |x: &BigDecimal| convert(x.clone().value())));
    library
        .function("to_float", "Rhai's conversion of a number to a Number.")
        .example("to_float(1) / 2 => 0.5")
        .with(|x: f64| x)
        .with(number_of);
    library
        .function("substitute_variables", "The text with each `${NAME}` filled in.")
        .example(r#"substitute_variables("to ${city}") => "to Bergen""#)
        .prepared(&[], |call| {
            let host = call.host();
            Ok(move |text: &str, out: &mut Text| {
                substitute(text, &|name| host.variable(name)).map(|it| out.push_str(&it))
            })
        });
}

/// What Kettle's formulas and conditions convert text with.
fn declare_kettles(library: &mut Library) {
    macro_rules! lax {
        ($function:literal, $to:ty, $example:literal) => {
            let about = concat!("As `", $function, "` of a text, but as lax as Kettle.");
            library
                .function(concat!("kettle_", $function), about)
                .example($example)
                .prepared(&[], |call| parser_of::<$to>(call.field(0).clone(), Rules::Kettle));
        };
    }
    lax!("to_integer", i64, r#"kettle_to_integer("1.9") => 1"#);
    lax!("to_number", f64, r#"kettle_to_number("12,34") => 1234"#);
    lax!("to_big_number", BigDecimal, r#"kettle_to_big_number("12,34") => 1234"#);
    lax!("to_boolean", bool, r#"kettle_to_boolean("maybe") => false"#);
    lax!("to_date", Date, r#"kettle_to_date("2024/02/29 13:05:00.000 h") => 2024-02-29 13:05:00"#);
    lax!(
        "to_timestamp",
        Timestamp,
        r#"kettle_to_timestamp("2024/02/29 13:05:00.123456789 h") => 2024-02-29 13:05:00.123456789"#
    );
}

fn converter<T: Typed>(call: &Call) -> Result<impl Fn(Value) -> Result<Option<T>> + use<T>> {
    let conversion = Conversion::new(call.field(0), T::TYPE).map_err(unless_nameless)?;
    Ok(move |value| conversion.value(value).map(T::of).map_err(unless_nameless))
}

/// An argument that is no field has no name, and its error should name none.
pub(super) fn unless_nameless(mut error: Error) -> Error {
    error.field.take_if(|name| name.is_empty());
    error
}

/// The Rust form of one of the eight types.
pub(super) trait Typed: Sized {
    const TYPE: Type;

    fn value(self) -> Value;

    /// `None` for null.
    fn of(value: Value) -> Option<Self>;
}

macro_rules! typed {
    ($($kind:ident: $type:ty, $($wrapper:ident)?($inner:ident);)*) => {$(
        #[allow(unused_parens, reason = "only some of the types are wrapped")]
        impl Typed for $type {
            const TYPE: Type = Type::$kind;

            #[inline]
            fn value(self) -> Value {
                let $($wrapper)?($inner) = self;
                Value::$kind($inner)
            }

            #[inline]
            fn of(value: Value) -> Option<Self> {
                if let Value::$kind($inner) = value { Some($($wrapper)?($inner)) } else { None }
            }
        }
    )*};
}

typed! {
    String: String, (text);
    Integer: i64, (integer);
    Number: f64, (number);
    BigNumber: BigDecimal, (number);
    Boolean: bool, (flag);
    Date: Date, Date(millis);
    Timestamp: Timestamp, Timestamp(nanos);
    Binary: Vec<u8>, (bytes);
}
