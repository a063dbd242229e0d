//! The hash that Kettle keeps beside a combination: that of each value as Java has it, joined by XOR.

use samovar_plugin_api::Type;
use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::types::{Float64Type, Int64Type, TimestampMillisecondType};
use samovar_plugin_api::arrow::array::{ArrayRef, Int64Array};
use samovar_toolkit::values::parse_big_number;

pub fn hashes<'a>(len: usize, columns: impl IntoIterator<Item = (Type, &'a ArrayRef)>) -> Int64Array {
    let mut hashes = vec![0; len];
    for (kind, column) in columns {
        let mut join = |of_null: i32, values: &mut dyn Iterator<Item = Option<i32>>| {
            hashes.iter_mut().zip(values).for_each(|(hash, value)| *hash ^= value.unwrap_or(of_null));
        };
        match kind {
            Type::Boolean => join(1, &mut column.as_boolean().iter().map(|on| Some(if on? { 1231 } else { 1237 }))),
            Type::Date => join(2, &mut column.as_primitive::<TimestampMillisecondType>().iter().map(|it| it.map(long))),
            Type::Number => join(4, &mut column.as_primitive::<Float64Type>().iter().map(|it| it.map(double))),
            Type::String => join(8, &mut column.as_string_view().iter().map(|it| string(it?))),
            Type::Integer => join(16, &mut column.as_primitive::<Int64Type>().iter().map(|it| it.map(long))),
            Type::BigNumber => join(32, &mut column.as_string_view().iter().map(|it| decimal(it?))),
            Type::Timestamp | Type::Binary => {}
        }
    }
    hashes.into_iter().map(i64::from).collect()
}

fn long(value: i64) -> i32 {
    (value ^ (value >> 32)) as i32
}

fn double(value: f64) -> i32 {
    long(if value.is_nan() { 0x7ff8 << 48 } else { value.to_bits() as i64 })
}

fn polynomial(digits: impl IntoIterator<Item = u32>) -> i32 {
    digits.into_iter().fold(0, |hash, digit| hash.wrapping_mul(31).wrapping_add(digit as i32))
}

fn string(text: &str) -> Option<i32> {
    (!text.is_empty()).then(|| polynomial(text.encode_utf16().map(u32::from)))
}

fn decimal(text: &str) -> Option<i32> {
    let (digits, scale) = parse_big_number(text)?.into_bigint_and_exponent();
    let magnitude = polynomial(digits.iter_u32_digits().rev());
    let signed = if text.starts_with('-') { magnitude.wrapping_neg() } else { magnitude };
    Some(polynomial([signed as u32, scale as u32]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_hash_as_in_java() {
        assert_eq!([string("hello"), string(""), decimal("-1.5")], [Some(99_162_322), None, Some(-464)]);
        assert_eq!([long(-1), long(1 << 32), double(1.0)], [0, 1, 1_072_693_248]);
    }
}
