//! Encodings that are ASCII with up to 128 more characters.
//!
//! The tables come from `encoding_rs` and `yore`, mended where the web's habits differ from Java's: ISO-8859 has
//! controls at 0x80 to 0x9F, and Windows' unassigned bytes are errors.

use yore::code_pages as dos;

use super::{Undecodable, Unmappable};

#[derive(Debug)]
pub(super) struct CodePage {
    /// The characters of the bytes from 128.
    high: [Option<char>; 128],
    /// The same, sorted by character.
    bytes: Vec<(char, u8)>,
}

impl CodePage {
    /// `key` is `name` in lower case, with only its letters and digits.
    pub fn named(key: &str, name: &str) -> Option<Self> {
        if matches!(key, "ascii" | "usascii" | "iso646us" | "ansix341968") {
            return Some(Self::new(|_| None));
        }
        let iso_part = match key {
            "latin1" | "l1" | "88591" | "cp819" | "ibm819" => Some("1"),
            "latin2" => Some("2"),
            "latin5" => Some("9"),
            "latin9" => Some("15"),
            "tis620" => Some("11"),
            _ => key.strip_prefix("iso8859"),
        };
        if let Some(part) = iso_part {
            let table = web_table(&format!("iso-8859-{part}"))?;
            return Some(Self::new(|byte| if byte < 0xA0 { Some(byte.into()) } else { table(byte) }));
        }
        let number = ["windows", "xwindows", "cp", "ibm", "xibm", "ms", ""]
            .iter()
            .find_map(|prefix| key.strip_prefix(prefix)?.parse::<u16>().ok());
        if let Some(page) = number.and_then(dos_page) {
            return Some(Self::new(|byte| page.decode(&[byte]).ok()?.chars().next()));
        }
        let label = match (number, key) {
            (Some(number), _) => format!("windows-{number}"),
            (None, "macroman" | "xmacroman") => "macintosh".to_owned(),
            (None, _) => name.to_owned(),
        };
        let table = web_table(&label)?;
        Some(Self::new(|byte| table(byte).filter(|character| !character.is_control())))
    }

    fn new(character: impl Fn(u8) -> Option<char>) -> Self {
        let high: [_; 128] = std::array::from_fn(|index| character(128 + index as u8));
        let mut bytes: Vec<_> =
            high.iter().zip(128..=255).filter_map(|(known, byte)| Some(((*known)?, byte))).collect();
        bytes.sort_unstable();
        Self { high, bytes }
    }

    pub fn decode(&self, bytes: &[u8], out: &mut String) -> Result<(), Undecodable> {
        out.reserve(bytes.len() + bytes.len() / 8);
        let mut offset = 0;
        loop {
            let rest = &bytes[offset..];
            let (ascii, rest) = rest.split_at(encoding_rs::Encoding::ascii_valid_up_to(rest));
            // SAFETY: ASCII is UTF-8.
            out.push_str(unsafe { std::str::from_utf8_unchecked(ascii) });
            offset += ascii.len();
            for byte in rest.iter().take_while(|byte| !byte.is_ascii()) {
                out.push(self.high[usize::from(byte & 127)].ok_or(Undecodable { offset })?);
                offset += 1;
            }
            if offset == bytes.len() {
                return Ok(());
            }
        }
    }

    pub fn encode(&self, text: &str, out: &mut Vec<u8>) -> Result<(), Unmappable> {
        out.reserve(text.len());
        let mut offset = 0;
        loop {
            let rest = &text.as_bytes()[offset..];
            let ascii = &rest[..encoding_rs::Encoding::ascii_valid_up_to(rest)];
            out.extend_from_slice(ascii);
            offset += ascii.len();
            let Some(character) = text[offset..].chars().next() else { return Ok(()) };
            out.push(self.byte_of(character).ok_or(Unmappable { offset, character })?);
            offset += character.len_utf8();
        }
    }

    fn byte_of(&self, character: char) -> Option<u8> {
        let as_in_latin1 =
            u8::try_from(character).ok().filter(|byte| self.high[usize::from(byte & 127)] == Some(character));
        as_in_latin1.or_else(|| {
            let index = self.bytes.binary_search_by_key(&character, |(known, _)| *known).ok()?;
            Some(self.bytes[index].1)
        })
    }
}

fn web_table(label: &str) -> Option<impl Fn(u8) -> Option<char> + use<>> {
    let encoding = encoding_rs::Encoding::for_label(label.as_bytes()).filter(|encoding| encoding.is_single_byte())?;
    Some(move |byte| encoding.decode_without_bom_handling_and_without_replacement(&[byte])?.chars().next())
}

fn dos_page(number: u16) -> Option<&'static dyn yore::CodePage> {
    Some(match number {
        437 => &dos::CP437,
        737 => &dos::CP737,
        850 => &dos::CP850,
        852 => &dos::CP852,
        855 => &dos::CP855,
        857 => &dos::CP857,
        860 => &dos::CP860,
        861 => &dos::CP861,
        862 => &dos::CP862,
        863 => &dos::CP863,
        865 => &dos::CP865,
        866 => &dos::CP866,
        869 => &dos::CP869,
        _ => return None,
    })
}
