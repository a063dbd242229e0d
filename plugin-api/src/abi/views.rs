//! Checks the views of the text and binary columns that a plugin returns, before anything follows them.
//!
//! It accepts what Arrow's own validation accepts, at a fraction of the cost: a short value is cleared by one mask, and
//! a buffer that many values point into is checked for UTF-8 once, for all the columns that share it.

use arrow_array::ArrayRef;
use arrow_array::cast::AsArray;
use arrow_buffer::Buffer;
use arrow_data::ByteView;
use simdutf8::basic::from_utf8;

/// The longest value that stands in its view.
const INLINE: usize = 12;
/// Views looked at in one go. Their indexes fit a byte.
const CHUNK: usize = 256;
/// Buffers are checked whole up to this many bytes for each row. Beyond it few of their bytes are likely to be used.
const WHOLE_BYTES_PER_ROW: usize = 512;

/// By length: the bits that are zero in the view of a short ASCII value. The last entry is for long values.
const ZERO_IN_ASCII: [u128; INLINE + 2] = {
    let mut masks = [0; INLINE + 2];
    let mut len = 0;
    while len <= INLINE {
        masks[len] = padding(len) | 0x8080_8080_8080_8080_8080_8080 << 32;
        len += 1;
    }
    masks
};

const fn padding(len: usize) -> u128 {
    if len < INLINE { u128::MAX << (32 + 8 * len) } else { 0 }
}

type Checked = Result<(), &'static str>;
const NOT_UTF8: &str = "a value is not UTF-8";

#[derive(Default)]
pub struct ViewChecker {
    /// The last few buffers that were checked whole, and whether each is UTF-8. Holding one keeps its address its own.
    seen: Vec<(Buffer, bool)>,
}

impl ViewChecker {
    /// Null slots are checked too, since Arrow's kernels follow their views.
    pub fn check(&mut self, column: &ArrayRef) -> Checked {
        if let Some(texts) = column.as_string_view_opt() {
            self.check_views(texts.views(), texts.data_buffers(), true)
        } else if let Some(bytes) = column.as_binary_view_opt() {
            self.check_views(bytes.views(), bytes.data_buffers(), false)
        } else {
            Ok(())
        }
    }

    fn check_views(&mut self, views: &[u128], buffers: &[Buffer], is_text: bool) -> Checked {
        let mut targets = None;
        for chunk in views.chunks(CHUNK) {
            // No branch here depends on the data: short and long values come in any order.
            let (mut unusual, mut long, mut long_count) = (0, [0; CHUNK], 0);
            for (index, view) in chunk.iter().enumerate() {
                let len = *view as u32 as usize;
                unusual |= view & ZERO_IN_ASCII[len.min(INLINE + 1)];
                long[long_count % CHUNK] = index as u8;
                long_count += usize::from(len > INLINE);
            }
            if unusual != 0 {
                chunk.iter().try_for_each(|view| check_short(*view, is_text))?;
            }
            if long_count > 0 {
                let targets = targets.get_or_insert_with(|| self.targets(buffers, views.len(), is_text));
                long[..long_count].iter().try_for_each(|&index| check_long(chunk[usize::from(index)], targets))?;
            }
        }
        Ok(())
    }

    fn targets<'a>(&mut self, buffers: &'a [Buffer], rows: usize, is_text: bool) -> Vec<(&'a [u8], Content)> {
        let whole = buffers.iter().map(Buffer::len).sum::<usize>() / WHOLE_BYTES_PER_ROW <= rows;
        let mut content = |buffer| match is_text {
            false => Content::Bytes,
            true if whole && self.is_utf8(buffer) => Content::Utf8,
            true => Content::Unknown,
        };
        buffers.iter().map(|buffer| (buffer.as_slice(), content(buffer))).collect()
    }

    fn is_utf8(&mut self, buffer: &Buffer) -> bool {
        const KEPT: usize = 8;
        let same = |(seen, _): &&(Buffer, bool)| std::ptr::eq(seen.as_slice(), buffer.as_slice());
        if let Some((_, valid)) = self.seen.iter().find(same) {
            return *valid;
        }
        let valid = from_utf8(buffer).is_ok();
        self.seen.truncate(KEPT - 1);
        self.seen.insert(0, (buffer.clone(), valid));
        valid
    }
}

/// What is left to check of a value that lies within a buffer.
#[derive(Clone, Copy)]
enum Content {
    /// Nothing.
    Bytes,
    /// That it cuts no character, for the whole buffer is UTF-8.
    Utf8,
    /// That it is UTF-8.
    Unknown,
}

fn check_short(view: u128, is_text: bool) -> Checked {
    let len = view as u32 as usize;
    if view & ZERO_IN_ASCII[len.min(INLINE + 1)] == 0 {
        Ok(())
    } else if view & padding(len) != 0 {
        Err("a short value is not padded with zeros")
    } else if is_text && std::str::from_utf8(&view.to_le_bytes()[4..4 + len]).is_err() {
        Err(NOT_UTF8)
    } else {
        Ok(())
    }
}

#[inline]
fn check_long(view: u128, targets: &[(&[u8], Content)]) -> Checked {
    const OUTSIDE: &str = "a value lies outside its buffers";
    let view = ByteView::from(view);
    let (buffer, content) = targets.get(view.buffer_index as usize).ok_or(OUTSIDE)?;
    let from_start = buffer.get(view.offset as usize..).ok_or(OUTSIDE)?;
    let (value, after) = from_start.split_at_checked(view.length as usize).ok_or(OUTSIDE)?;
    if value.first_chunk() != Some(&view.prefix.to_le_bytes()) {
        return Err("a view's prefix is not the start of its value");
    }
    let inside_character = |bytes: &[u8]| bytes.first().is_some_and(|byte| byte & 0xC0 == 0x80);
    match content {
        Content::Utf8 if inside_character(value) || inside_character(after) => Err(NOT_UTF8),
        Content::Unknown if from_utf8(value).is_err() => Err(NOT_UTF8),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use arrow_array::builder::make_view;
    use arrow_data::{validate_binary_view, validate_string_view};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 3000, ..ProptestConfig::default()
        })]

        #[test]
        fn agrees_with_arrow(
            text in "[a-z]{60}|[a-zé€]{60}",
            unused_bytes in prop::sample::select(vec![0, 1, 200_000]),
            filler in prop::sample::select(vec![0, 255, 300]),
            cuts in prop::collection::vec((0..30usize, 0..30usize), 1..4),
            flipped_bit in prop::option::of(0..128u32),
        ) {
            let bytes = [text.as_bytes(), &vec![0xFF; unused_bytes]].concat();
            let mut views = vec![make_view(b"filler", 0, 0); filler];
            views.extend(cuts.iter().map(|&(start, len)| make_view(&bytes[start..start + len], 0, start as u32)));
            views[filler] ^= flipped_bit.map_or(0, |bit| 1 << bit);
            let buffers = [Buffer::from(bytes)];

            let mut checker = ViewChecker::default();
            for _again_from_what_it_has_seen in 0..2 {
                let as_text = checker.check_views(&views, &buffers, true);
                prop_assert_eq!(as_text.is_ok(), validate_string_view(&views, &buffers).is_ok());
            }
            let as_bytes = checker.check_views(&views, &buffers, false);
            prop_assert_eq!(as_bytes.is_ok(), validate_binary_view(&views, &buffers).is_ok());
        }
    }
}
