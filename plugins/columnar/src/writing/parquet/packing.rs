//! Parquet's runs of small numbers, and the compression of its pages.

use std::io::{self, Write};

use parquet::basic::Compression;
use samovar_plugin_api::arrow::buffer::BooleanBuffer;

/// Equal numbers are worth a run of their own from this many on.
const LEAST_RUN: usize = 32;

fn varint(mut value: usize, out: &mut Vec<u8>) {
    while value >= 128 {
        out.push(value as u8 | 128);
        value >>= 7;
    }
    out.push(value as u8);
}

/// Which rows of a page have a value, after the length of that.
pub fn levels(is_valid: &BooleanBuffer, out: &mut Vec<u8>) {
    let start = out.len();
    out.extend([0; 4]);
    if is_valid.count_set_bits() == is_valid.len() {
        varint(is_valid.len() << 1, out);
        out.push(1);
    } else {
        varint(is_valid.len().div_ceil(8) << 1 | 1, out);
        out.extend_from_slice(&is_valid.values()[..is_valid.len().div_ceil(8)]);
    }
    let len = (out.len() - start - 4) as u32;
    out[start..start + 4].copy_from_slice(&len.to_le_bytes());
}

/// Numbers of `width` bits, as runs of equal ones and packed stretches between them.
pub fn runs(numbers: &[u16], width: usize, out: &mut Vec<u8>) {
    let stretch = |numbers: &[u16], out: &mut Vec<u8>| {
        if !numbers.is_empty() {
            varint(numbers.len().div_ceil(8) << 1 | 1, out);
            packed(numbers, width, out);
        }
    };
    let (mut written, mut at) = (0, 0);
    while let Some(next) = numbers[at..].first_chunk::<LEAST_RUN>() {
        if next[0] != next[LEAST_RUN - 1] || *next != [next[0]; LEAST_RUN] {
            // Only the last stretch may end within a group of eight.
            at += 8;
            continue;
        }
        stretch(&numbers[written..at], out);
        let len = numbers[at..].iter().take_while(|number| **number == next[0]).count();
        varint(len << 1, out);
        out.extend_from_slice(&next[0].to_le_bytes()[..width.div_ceil(8)]);
        (written, at) = (at + len, at + len);
    }
    stretch(&numbers[written..], out);
}

/// Each group of eight numbers in `width` bytes. The last is filled up with zeros.
pub fn packed(numbers: &[u16], width: usize, out: &mut Vec<u8>) {
    let ((groups, rest), mut last) = (numbers.as_chunks::<8>(), [0; 8]);
    last[..rest.len()].copy_from_slice(rest);
    let four = |numbers: &[u16]| numbers.iter().rev().fold(0, |bits, number| bits << width | u64::from(*number));
    for group in groups.iter().chain((!rest.is_empty()).then_some(&last)) {
        let bits = u128::from(four(&group[4..])) << (4 * width) | u128::from(four(&group[..4]));
        out.extend_from_slice(&bits.to_le_bytes());
        out.truncate(out.len() - (16 - width));
    }
}

pub fn compressed(codec: Compression, page: &[u8]) -> io::Result<Vec<u8>> {
    let mut bytes = match codec {
        Compression::SNAPPY => snap::raw::Encoder::new().compress_vec(page)?,
        Compression::ZSTD(_) => zstd::bulk::compress(page, zstd::DEFAULT_COMPRESSION_LEVEL)?,
        Compression::LZ4_RAW => lz4_flex::block::compress(page),
        Compression::GZIP(_) => {
            let mut encoder = flate2::write::GzEncoder::new(Vec::new(), <_>::default());
            encoder.write_all(page)?;
            encoder.finish()?
        }
        _ => page.to_vec(),
    };
    bytes.shrink_to_fit();
    Ok(bytes)
}
