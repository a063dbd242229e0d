//! The bytes behind the views in registers: the buffers of the input, which are never copied, and new text.

use std::fmt;
use std::ops::Range;

use samovar_plugin_api::arrow::buffer::Buffer;
use samovar_plugin_api::{Error, Result};

/// The longest text that a script may make, in bytes.
pub const MAX_TEXT: usize = 64 << 20;

/// The longest value that lies in its view.
pub(crate) const INLINE: usize = 12;

#[derive(Default)]
pub struct Heap {
    pub buffers: Vec<Buffer>,
    /// What the script has made. Views know it as the buffer after the last.
    pub made: Vec<u8>,
}

impl Heap {
    #[inline(always)]
    pub fn bytes<'a>(&'a self, view: &'a u128) -> &'a [u8] {
        let len = *view as u32 as usize;
        if len <= INLINE {
            return &bytes_of(view)[4..4 + len];
        }
        &self.onward(view)[..len]
    }

    /// The buffer of a value that is not in its view, from where the value starts.
    #[inline(always)]
    pub(crate) fn onward(&self, view: &u128) -> &[u8] {
        let (buffer, start) = ((*view >> 64) as u32 as usize, (*view >> 96) as usize);
        &self.buffers.get(buffer).map_or(&self.made[..], Buffer::as_slice)[start..]
    }

    /// The second half of the view of a value that will stand `start` bytes after what has been made.
    #[inline(always)]
    fn place(&self, start: usize) -> u128 {
        ((self.made.len() + start) as u128) << 32 | self.buffers.len() as u128
    }

    /// As [`bytes`](Self::bytes), for a view in a selected lane of a String register.
    #[inline(always)]
    pub(crate) fn text<'a>(&'a self, view: &'a u128) -> &'a str {
        let bytes = self.bytes(view);
        debug_assert!(str::from_utf8(bytes).is_ok());
        // SAFETY: such a view comes from a `StringViewArray`, from a `&str` or from a `Text`, which are all UTF-8.
        unsafe { str::from_utf8_unchecked(bytes) }
    }
}

#[inline(always)]
fn bytes_of(view: &u128) -> &[u8] {
    samovar_plugin_api::arrow::buffer::ToByteSlice::to_byte_slice(view)
}

/// The view of at most [`INLINE`] bytes. Loads that overlap take the place of a copy of varying length.
#[inline(always)]
pub(crate) fn inline_view(bytes: &[u8]) -> u128 {
    let len = bytes.len();
    let word = |at: usize| u128::from(u32::from_le_bytes([bytes[at], bytes[at + 1], bytes[at + 2], bytes[at + 3]]));
    let byte = |at: usize| u32::from(bytes[at]) << (8 * at);
    let content = match len {
        0 => 0,
        1 => u128::from(bytes[0]),
        2..4 => u128::from(byte(0) | byte(1) | byte(len - 1)),
        4..8 => word(0) | word(len - 4) << (8 * (len - 4)),
        _ => word(0) | word(4) << 32 | word(len - 4) << (8 * (len - 4)),
    };
    content << 32 | len as u128
}

#[inline(always)]
pub(crate) const fn each_byte(byte: u8) -> u128 {
    u128::from_le_bytes([byte; 16])
}

/// Sixteen bytes at a time, and then the rest with zeros after it. A short text then needs no loop of varying length.
#[inline(always)]
pub(crate) fn blocks(bytes: &[u8]) -> impl Iterator<Item = u128> {
    let ((whole, rest), word) = (bytes.as_chunks(), |word: &[u8; 8]| u128::from(u64::from_le_bytes(*word)));
    let last = match (bytes.last_chunk(), bytes.first_chunk().zip(bytes.last_chunk())) {
        (Some(last), _) => u128::from_le_bytes(*last).unbounded_shr(128 - 8 * rest.len() as u32),
        (None, Some((first, last))) => word(first) | word(last) << (8 * (bytes.len() - 8)),
        (None, None) => inline_view(bytes) >> 32,
    };
    (0..whole.len() + 1).map(move |at| whole.get(at).map_or(last, |block| u128::from_le_bytes(*block)))
}

/// The view of a value among `bytes`, which will follow [`Heap::made`] and go on for a view's size after it starts.
#[inline(always)]
pub(crate) fn view_within(bytes: &[u8], value: Range<usize>, heap: &Heap) -> u128 {
    let (len, head) = (value.end - value.start, bytes[value.start..].first_chunk().expect("the bytes go on"));
    let head = u128::from_le_bytes(*head);
    let (short, long) =
        (head & ((1 << (8 * len.min(INLINE))) - 1), u128::from(head as u32) | heap.place(value.start) << 32);
    let content = std::hint::select_unpredictable(len <= INLINE, short, long);
    content << 32 | len as u128
}

/// Where a function writes its text. It starts empty for each row, and allocates nothing once it is warm.
#[derive(Default)]
pub struct Text {
    /// The values of the rows so far, which will follow [`Heap::made`].
    pub(crate) bytes: Vec<u8>,
    /// Where this row's value starts.
    start: usize,
}

impl Text {
    #[inline]
    pub fn push(&mut self, character: char) {
        match u8::try_from(character) {
            Ok(byte) if byte.is_ascii() => self.bytes.push(byte),
            _ => self.push_str(character.encode_utf8(&mut [0; 4])),
        }
    }

    #[inline]
    pub fn push_str(&mut self, text: &str) {
        self.bytes.extend_from_slice(text.as_bytes());
    }

    /// Appends `text` with the 26 letters from `first` on in their other case, or gives `false` if it is not ASCII.
    #[inline(always)]
    pub(crate) fn push_recased(&mut self, text: &str, first: u8) -> bool {
        let (start, mut bits) = (self.bytes.len(), 0);
        let from = |block: u128, least: u8| block.wrapping_add(each_byte(0x80 - least));
        for block in blocks(text.as_bytes()) {
            let letters = from(block, first) & !from(block, first + 26) & each_byte(0x80);
            self.bytes.extend_from_slice(&(block ^ letters >> 2).to_le_bytes());
            bits |= block;
        }
        let is_ascii = bits & each_byte(0x80) == 0;
        self.bytes.truncate(if is_ascii { start + text.len() } else { start });
        is_ascii
    }

    /// Lets `write` append bytes, as a formatter does. What is not UTF-8 is replaced.
    #[inline]
    pub fn push_with<R>(&mut self, write: impl FnOnce(&mut Vec<u8>) -> R) -> R {
        let result = write(&mut self.bytes);
        let written = &self.bytes[self.start..];
        if !written.is_ascii() && str::from_utf8(written).is_err() {
            let mended = String::from_utf8_lossy(written).into_owned();
            self.clear();
            self.push_str(&mended);
        }
        result
    }

    /// The count of bytes written for this row.
    #[inline]
    pub fn len(&self) -> usize {
        self.bytes.len() - self.start
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn clear(&mut self) {
        self.bytes.truncate(self.start);
    }

    /// Fails if `more` bytes would pass [`MAX_TEXT`]. Call it before writing as much as an argument says.
    #[inline]
    pub fn make_room(&self, more: usize) -> Result<()> {
        if self.len().saturating_add(more) > MAX_TEXT { Err(too_long()) } else { Ok(()) }
    }

    /// Ends the row's value and gives its view.
    #[inline(always)]
    pub(crate) fn finish(&mut self, heap: &Heap) -> Result<u128> {
        self.make_room(0)?;
        let value = &self.bytes[self.start..];
        match value.first_chunk() {
            Some(&prefix) if value.len() > INLINE => {
                let view =
                    heap.place(self.start) << 64 | u128::from(u32::from_le_bytes(prefix)) << 32 | value.len() as u128;
                self.start = self.bytes.len();
                Ok(view)
            }
            _ => {
                let view = inline_view(value);
                self.clear();
                Ok(view)
            }
        }
    }

    /// The view of a whole value.
    #[inline(always)]
    pub(crate) fn keep(&mut self, value: &[u8], heap: &Heap) -> Result<u128> {
        if value.len() <= INLINE { Ok(inline_view(value)) } else { self.keep_long(value, heap) }
    }

    fn keep_long(&mut self, value: &[u8], heap: &Heap) -> Result<u128> {
        self.make_room(value.len())?;
        self.bytes.extend_from_slice(value);
        self.finish(heap)
    }

    /// Room for all the values of a call at once, for which the caller makes the views.
    pub(crate) fn fill(&mut self, len: usize) -> &mut [u8] {
        self.bytes.resize(len, 0);
        self.start = len;
        &mut self.bytes
    }

    /// Moves the finished values to where their views point.
    pub(crate) fn flush(&mut self, heap: &mut Heap) {
        self.bytes.truncate(self.start);
        if heap.made.is_empty() && self.start > 0 {
            std::mem::swap(&mut heap.made, &mut self.bytes);
        }
        heap.made.extend_from_slice(&self.bytes);
        self.bytes.clear();
        self.start = 0;
    }
}

/// Whether a text has grown too long step by step, with `made` bytes so far. That stops the run, since failing row after
/// row in this way would take hours.
pub(crate) fn is_runaway(error: &Error, made: usize) -> bool {
    made > MAX_TEXT / 2 && error.message == too_long().message
}

#[cold]
fn too_long() -> Error {
    Error::new(format!("the text grows past {} MiB", MAX_TEXT >> 20))
}

impl fmt::Write for Text {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push_str(text);
        Ok(())
    }
}

impl Extend<char> for Text {
    fn extend<I: IntoIterator<Item = char>>(&mut self, characters: I) {
        characters.into_iter().for_each(|character| self.push(character));
    }
}
