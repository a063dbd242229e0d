//! How values cross between Samovar and JavaScript.

use rquickjs::{BigInt, Coerced, Ctx, Exception, FromJs, IntoJs, Value as Js};
use samovar_plugin_api::Result;
use samovar_toolkit::calendar::split_nanos;
use samovar_toolkit::values::{Value, number_of};

/// A double holds every whole number up to this.
const SAFE: u64 = 1 << 53;

/// A failure as an exception, which a script can catch.
pub fn thrown<T>(ctx: &Ctx, result: Result<T>) -> rquickjs::Result<T> {
    result.map_err(|error| Exception::throw_message(ctx, &error.to_string()))
}

/// A date becomes its milliseconds, bytes become Java's signed ones, and an Integer past 2^53 a BigInt.
pub fn to_js<'js>(ctx: &Ctx<'js>, value: Value) -> rquickjs::Result<Js<'js>> {
    let number = |number: f64| Ok(Js::new_number(ctx.clone(), number));
    match value {
        Value::Null => Ok(Js::new_null(ctx.clone())),
        Value::String(text) => text.into_js(ctx),
        Value::Integer(whole) if whole.unsigned_abs() > SAFE => BigInt::from_i64(ctx.clone(), whole)?.into_js(ctx),
        Value::Integer(whole) | Value::Date(whole) => number(whole as f64),
        // `new_number` would take the sign off -0.
        Value::Number(value) => Ok(Js::new_float(ctx.clone(), value)),
        Value::BigNumber(big) => number(number_of(&big)),
        Value::Boolean(truth) => Ok(Js::new_bool(ctx.clone(), truth)),
        Value::Timestamp(nanos) => number(split_nanos(nanos).0 as f64),
        Value::Binary(bytes) => bytes.into_iter().map(|byte| byte as i8).collect::<Vec<_>>().into_js(ctx),
    }
}

/// Lends `String(value)`, without a copy if it is ASCII.
pub fn with_text<T>(value: &Js, work: impl FnOnce(&str) -> T) -> rquickjs::Result<T> {
    let text = match value.as_string() {
        Some(text) => text.clone(),
        None => Coerced::<rquickjs::String>::from_js(value.ctx(), value.clone())?.0,
    };
    match std::str::from_utf8(text.to_cstring()?.as_bytes()) {
        Ok(text) => Ok(work(text)),
        Err(_) => Err(Exception::throw_range(value.ctx(), "the text has half of a character, such as an emoji")),
    }
}

pub fn to_bytes(value: &Js) -> rquickjs::Result<Value> {
    let wrong = |_| Exception::throw_type(value.ctx(), "an array of bytes is needed");
    Ok(Value::Binary(value.get::<Vec<i32>>().map_err(wrong)?.into_iter().map(|byte| byte as u8).collect()))
}
