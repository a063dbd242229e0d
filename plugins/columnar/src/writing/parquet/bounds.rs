//! The least and the greatest value of a column chunk, by which readers pass over row groups.

use parquet::basic::Type as Physical;
use parquet::data_type::ByteArray;
use parquet::file::statistics::Statistics;
use parquet::schema::types::ColumnDescriptor;
use samovar_plugin_api::arrow::buffer::i256;

/// Longer bounds would swell the footer, so a chunk goes without.
const MAX_BYTES: usize = 256;

#[derive(Default)]
pub struct Bounds {
    /// Also for Booleans, and for floats as [`ordered`] bits.
    integers: Option<(i64, i64)>,
    wide: Option<(i256, i256)>,
    bytes: Option<(Vec<u8>, Vec<u8>)>,
    /// The [`head`] of either of `bytes`. Most values lie between the two, and need no closer look.
    heads: (u64, u64),
}

/// The bits of a float as an integer of the same order, and back.
#[inline]
pub fn ordered(bits: i64) -> i64 {
    bits ^ ((bits >> 63) as u64 >> 1) as i64
}

/// The first eight bytes of a value, filled up with zeros, as a number of the same order.
#[inline]
fn head(bytes: &[u8]) -> u64 {
    let short = || bytes.iter().zip((0..8).rev()).fold(0, |head, (byte, place)| head | u64::from(*byte) << (8 * place));
    bytes.first_chunk().map_or_else(short, |first| u64::from_be_bytes(*first))
}

#[inline]
fn widen<T: Ord + Copy>(bounds: &mut Option<(T, T)>, value: T) {
    let (least, greatest) = bounds.unwrap_or((value, value));
    *bounds = Some((least.min(value), greatest.max(value)));
}

impl Bounds {
    #[inline]
    pub fn see_integer(&mut self, value: i64) {
        widen(&mut self.integers, value);
    }

    pub fn see_wide(&mut self, value: i256) {
        widen(&mut self.wide, value);
    }

    #[inline]
    pub fn see_bytes(&mut self, value: &[u8]) {
        let own = head(value);
        if own <= self.heads.0 || own >= self.heads.1 {
            let value = &value[..value.len().min(MAX_BYTES + 1)];
            let (least, greatest) = self.bytes.get_or_insert_with(|| (value.to_vec(), value.to_vec()));
            if value < &least[..] {
                value.clone_into(least);
            } else if value > &greatest[..] {
                value.clone_into(greatest);
            }
            self.heads = (head(least), head(greatest));
        }
    }

    pub fn statistics(self, column: &ColumnDescriptor, nulls: u64) -> Statistics {
        fn of<T, U>(
            make: impl Fn(Option<U>, Option<U>, Option<u64>, Option<u64>, bool) -> Statistics,
            bounds: Option<(T, T)>,
            nulls: u64,
            stored: impl Fn(T) -> U,
        ) -> Statistics {
            let (least, greatest) = bounds.unzip();
            make(least.map(&stored), greatest.map(&stored), None, Some(nulls), false)
        }
        match column.physical_type() {
            Physical::BOOLEAN => of(Statistics::boolean, self.integers, nulls, |flag| flag != 0),
            Physical::INT32 => of(Statistics::int32, self.integers, nulls, |value| value as i32),
            Physical::DOUBLE => {
                let float = |value| f64::from_bits(ordered(value) as u64);
                let bounds = self.integers.map(|(least, greatest)| (float(least), float(greatest)));
                // Readers differ on the place of NaN, and the format wants both zeros within the bounds.
                let bounds = bounds.filter(|(least, greatest)| !least.is_nan() && !greatest.is_nan());
                let bounds = bounds.map(|(least, greatest)| (if least == 0.0 { -0.0 } else { least }, greatest + 0.0));
                of(Statistics::double, bounds, nulls, |value| value)
            }
            Physical::FIXED_LEN_BYTE_ARRAY => of(Statistics::fixed_len_byte_array, self.wide, nulls, |value| {
                ByteArray::from(&value.to_be_bytes()[32 - column.type_length() as usize..]).into()
            }),
            Physical::BYTE_ARRAY => {
                let bounds = self.bytes.filter(|(least, greatest)| least.len().max(greatest.len()) <= MAX_BYTES);
                of(Statistics::byte_array, bounds, nulls, ByteArray::from)
            }
            _ => of(Statistics::int64, self.integers, nulls, |value| value),
        }
    }
}
