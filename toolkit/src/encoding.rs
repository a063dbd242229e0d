//! Character encodings under their Java names. Nothing is ever replaced: what does not fit is an error.

mod check;
mod single_byte;

#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::sync::Arc;

use encoding_rs::{DecoderResult, EncoderResult};
use samovar_plugin_api::{Error, Host, Result, Template, substitute};

pub use check::EncodingCheck;
use single_byte::CodePage;

/// A character encoding. A clone is cheap.
#[derive(Clone, Debug)]
pub struct Encoding {
    name: Cow<'static, str>,
    scheme: Scheme,
}

#[derive(Clone, Debug)]
enum Scheme {
    Utf8,
    Utf16 { big_endian: bool, marked: bool },
    SingleByte(Arc<CodePage>),
    MultiByte(&'static encoding_rs::Encoding),
}

/// Bytes that are no text in their encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Undecodable {
    /// Of the first such byte.
    pub offset: usize,
}

/// A character that an encoding lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unmappable {
    /// Of the character, in bytes of the text.
    pub offset: usize,
    pub character: char,
}

impl Undecodable {
    /// `offset` is where the decoded bytes start in their file.
    pub fn error(self, encoding: &Encoding, offset: u64) -> Error {
        let at = offset + self.offset as u64;
        Error::new(format!("the bytes at offset {at} are not valid {}", encoding.name))
            .with_help("set `encoding` to the one that the text was saved in, such as `windows-1252`")
    }
}

impl Unmappable {
    pub fn error(self, encoding: &Encoding) -> Error {
        let (character, code) = (self.character, u32::from(self.character));
        Error::new(format!("the encoding {} has no character {character:?} (U+{code:04X})", encoding.name))
            .with_help("set `encoding` to `UTF-8`, or replace the character")
    }
}

impl Default for Encoding {
    fn default() -> Self {
        Self::UTF_8
    }
}

impl Encoding {
    pub const VARIABLE: &str = "file.encoding";
    pub const UTF_8: Self = Self { name: Cow::Borrowed("UTF-8"), scheme: Scheme::Utf8 };
    pub const UTF_16LE: Self = Self::utf16("UTF-16LE", false, false);
    pub const UTF_16BE: Self = Self::utf16("UTF-16BE", true, false);

    const fn utf16(name: &'static str, big_endian: bool, marked: bool) -> Self {
        Self { name: Cow::Borrowed(name), scheme: Scheme::Utf16 { big_endian, marked } }
    }

    /// The encoding with a name such as `UTF-8`, `ISO-8859-1`, `windows-1252` or `IBM850`, in any letter case.
    pub fn named(name: &str) -> Result<Self> {
        let name = name.trim();
        let key: String = name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect();
        let scheme = match key.as_str() {
            "utf8" => return Ok(Self::UTF_8),
            "utf16" | "unicode" | "unicodebig" => return Ok(Self::utf16("UTF-16", true, true)),
            "unicodelittle" | "xutf16lebom" => return Ok(Self::utf16("UTF-16LE", false, true)),
            "utf16le" | "unicodelittleunmarked" => return Ok(Self::UTF_16LE),
            "utf16be" | "unicodebigunmarked" => return Ok(Self::UTF_16BE),
            _ => CodePage::named(&key, name).map(|page| Scheme::SingleByte(Arc::new(page))),
        };
        let Some(scheme) = scheme.or_else(|| multi_byte(&key, name).map(Scheme::MultiByte)) else {
            let help = "use a name such as `UTF-8`, `UTF-16`, `ISO-8859-1`, `windows-1252` or `IBM850`";
            return Err(Error::new("the encoding is not supported").with_value(name).with_help(help));
        };
        Ok(Self { name: name.to_owned().into(), scheme })
    }

    /// As [`named`](Self::named), where no name or an empty one is UTF-8.
    pub fn named_or_utf8(name: Option<&str>) -> Result<Self> {
        name.filter(|name| !name.trim().is_empty()).map_or(Ok(Self::UTF_8), Self::named)
    }

    /// That of a step's option `encoding`. If it names none, the variable `file.encoding` does, as in Java.
    pub fn of_step(host: &dyn Host, option: Option<&Template>) -> Result<Self> {
        let name = option.map(|name| substitute(&name.0, &|name| host.variable(name))).transpose()?;
        let name = name.filter(|name| !name.trim().is_empty()).or_else(|| host.variable(Self::VARIABLE));
        Self::named_or_utf8(name.as_deref()).map_err(|error| error.with_key("encoding"))
    }

    /// The encoding whose byte order mark `bytes` start with, and the length of the mark.
    pub fn from_bom(bytes: &[u8]) -> Option<(Self, usize)> {
        match bytes {
            [0xEF, 0xBB, 0xBF, ..] => Some((Self::UTF_8, 3)),
            [0xFF, 0xFE, ..] => Some((Self::UTF_16LE, 2)),
            [0xFE, 0xFF, ..] => Some((Self::UTF_16BE, 2)),
            _ => None,
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// What a new file starts with. It is empty but for `UTF-16`. [`encode`](Self::encode) does not write it.
    pub fn bom(&self) -> &'static [u8] {
        match self.scheme {
            Scheme::Utf16 { big_endian: true, marked: true } => &[0xFE, 0xFF],
            Scheme::Utf16 { big_endian: false, marked: true } => &[0xFF, 0xFE],
            _ => &[],
        }
    }

    pub fn is_utf8(&self) -> bool {
        matches!(self.scheme, Scheme::Utf8)
    }

    /// Each byte is one character, so a file can be cut anywhere.
    pub fn is_single_byte(&self) -> bool {
        matches!(self.scheme, Scheme::SingleByte(_))
    }

    /// A byte below 128 is always that ASCII character, so a file can be cut at one and each piece decoded by itself.
    pub fn is_ascii_compatible(&self) -> bool {
        self.is_utf8() || self.is_single_byte()
    }

    /// The text of `bytes`, borrowed where they are UTF-8 already. A byte order mark stays in it.
    pub fn decode<'a>(&self, bytes: &'a [u8]) -> Result<Cow<'a, str>, Undecodable> {
        if self.is_utf8() || (self.is_single_byte() && bytes.is_ascii()) {
            let text = simdutf8::compat::from_utf8(bytes);
            return text.map(Cow::Borrowed).map_err(|cause| Undecodable { offset: cause.valid_up_to() });
        }
        let mut text = String::new();
        self.decode_into(bytes, &mut text).map(|()| text.into())
    }

    /// Appends the text of `bytes`. After an error, `out` ends with the text before the fault.
    pub fn decode_into(&self, bytes: &[u8], out: &mut String) -> Result<(), Undecodable> {
        let offset = self.decode_part(bytes, out)?;
        if offset == bytes.len() { Ok(()) } else { Err(Undecodable { offset }) }
    }

    /// As [`decode_into`](Self::decode_into), for a piece of a stream. It returns the count of bytes that it took: the
    /// rest are the start of a character, to be given again with the next piece.
    pub fn decode_part(&self, bytes: &[u8], out: &mut String) -> Result<usize, Undecodable> {
        match &self.scheme {
            Scheme::Utf8 => decode_with(encoding_rs::UTF_8, bytes, out),
            Scheme::Utf16 { big_endian: true, .. } => decode_with(encoding_rs::UTF_16BE, bytes, out),
            Scheme::Utf16 { big_endian: false, .. } => decode_with(encoding_rs::UTF_16LE, bytes, out),
            Scheme::SingleByte(page) => page.decode(bytes, out).map(|()| bytes.len()),
            Scheme::MultiByte(encoding) => decode_with(encoding, bytes, out),
        }
    }

    /// Appends the bytes of `text`.
    pub fn encode(&self, text: &str, out: &mut Vec<u8>) -> Result<(), Unmappable> {
        match &self.scheme {
            Scheme::Utf8 => out.extend_from_slice(text.as_bytes()),
            Scheme::Utf16 { big_endian: true, .. } => out.extend(text.encode_utf16().flat_map(u16::to_be_bytes)),
            Scheme::Utf16 { big_endian: false, .. } => out.extend(text.encode_utf16().flat_map(u16::to_le_bytes)),
            Scheme::SingleByte(page) => return page.encode(text, out),
            Scheme::MultiByte(encoding) => return encode_with(encoding, text, out),
        }
        Ok(())
    }
}

/// The East Asian encodings, but for the one whose bytes depend on earlier escapes.
fn multi_byte(key: &str, name: &str) -> Option<&'static encoding_rs::Encoding> {
    let label = match key {
        "ms932" | "cp932" | "sjis" => "shift_jis",
        "ms936" | "cp936" => "gbk",
        "ms949" | "cp949" | "euckr" => "euc-kr",
        "ms950" | "cp950" => "big5",
        "eucjp" => "euc-jp",
        _ => name,
    };
    let encoding = encoding_rs::Encoding::for_label(label.as_bytes())?;
    (encoding.is_ascii_compatible() && !encoding.is_single_byte()).then_some(encoding)
}

fn decode_with(encoding: &'static encoding_rs::Encoding, bytes: &[u8], out: &mut String) -> Result<usize, Undecodable> {
    let mut decoder = encoding.new_decoder_without_bom_handling();
    out.reserve(decoder.max_utf8_buffer_length_without_replacement(bytes.len()).unwrap_or(usize::MAX));
    let (result, read) = decoder.decode_to_string_without_replacement(bytes, out, false);
    let fault = |result| match result {
        DecoderResult::Malformed(bad, after) => Some(read - usize::from(bad) - usize::from(after)),
        _ => None,
    };
    if let Some(offset) = fault(result) {
        return Err(Undecodable { offset });
    }
    // Ending the stream makes the decoder tell of the bytes that it holds back.
    Ok(fault(decoder.decode_to_utf8_without_replacement(&[], &mut [0; 16], true).0).unwrap_or(read))
}

fn encode_with(encoding: &'static encoding_rs::Encoding, text: &str, out: &mut Vec<u8>) -> Result<(), Unmappable> {
    let mut encoder = encoding.new_encoder();
    out.reserve(encoder.max_buffer_length_from_utf8_without_replacement(text.len()).unwrap_or(usize::MAX));
    match encoder.encode_from_utf8_to_vec_without_replacement(text, out, true) {
        (EncoderResult::Unmappable(character), read) => {
            Err(Unmappable { offset: read - character.len_utf8(), character })
        }
        _ => Ok(()),
    }
}
