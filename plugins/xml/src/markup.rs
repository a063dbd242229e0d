//! What XML 1.0 allows in names and in text, and how text is escaped.

use samovar_plugin_api::{Error, Format, Result};
use samovar_toolkit::encoding::Encoding;
use samovar_toolkit::writing::ByteSet;
use samovar_toolkit::xml::is_name;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Fails unless `name` can name an element or attribute.
pub fn check_name(name: &str) -> Result<()> {
    if is_name(name) {
        return Ok(());
    }
    let help = "a name starts with a letter or `_`, and goes on with those, digits, `-` and `.`";
    Err(Error::new(format!("`{name}` is no XML name")).with_help(help))
}

/// A field to write.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct XmlField {
    /// The name of the field.
    #[schemars(extend("format" = "field"))]
    pub name: String,
    /// Its name in the XML, if that is another.
    #[serde(default)]
    #[schemars(extend("x-everyday" = true))]
    pub rename: Option<String>,
    /// Write it as an attribute of the row's element.
    #[serde(default)]
    pub attribute: bool,
    #[serde(flatten)]
    pub format: Format,
}

impl XmlField {
    pub fn tag(&self) -> &str {
        self.rename.as_ref().unwrap_or(&self.name)
    }
}

/// How a step writes the XML that it puts in a field. It flattens this into its config.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Spelling {
    /// Start with an XML declaration.
    pub declaration: bool,
    /// The encoding in which the text will be saved, if it is not UTF-8. A character that it lacks is written by its number.
    #[schemars(extend("format" = "encoding"))]
    pub encoding: Option<String>,
}

impl Spelling {
    /// The encoding, and the text with which each document starts.
    pub fn plan(&self) -> Result<(Encoding, String)> {
        let encoding = Encoding::named_or_utf8(self.encoding.as_deref()).map_err(|error| error.with_key("encoding"))?;
        let start = if self.declaration { declaration(&encoding)? } else { String::new() };
        Ok((encoding, start))
    }
}

pub fn declaration(encoding: &Encoding) -> Result<String> {
    let name = Escaper { in_attribute: true, encoding: Encoding::UTF_8 }.escaped(encoding.name())?;
    Ok(format!("<?xml version=\"1.0\" encoding=\"{name}\"?>"))
}

/// Appends texts that need no escaping.
pub fn put<const N: usize>(out: &mut Vec<u8>, texts: [&str; N]) {
    texts.iter().for_each(|text| out.extend_from_slice(text.as_bytes()));
}

/// Escapes text so that a parser gives it back as it was, white space too.
#[derive(Clone)]
pub struct Escaper {
    pub in_attribute: bool,
    /// A character that it lacks is written by its number.
    pub encoding: Encoding,
}

impl Escaper {
    /// The bytes of all characters that [`write`](Self::write) may treat specially.
    pub fn special(&self) -> ByteSet {
        let is_special = |byte: &u8| match byte {
            b'"' | b'\t' | b'\n' => self.in_attribute,
            // U+FFFE and U+FFFF start with the last.
            ..b' ' | b'&' | b'<' | b'>' | 0xEF => true,
            _ => !byte.is_ascii() && !self.encoding.is_utf8(),
        };
        (0..=u8::MAX).filter(is_special).collect()
    }

    pub fn write(&self, text: &str, out: &mut Vec<u8>) -> Result<()> {
        let mut written = 0;
        for (at, character) in text.char_indices() {
            let numbered;
            let reference = match character {
                '&' => "&amp;",
                '<' => "&lt;",
                '>' => "&gt;",
                '\r' => "&#13;",
                '"' if self.in_attribute => "&quot;",
                '\t' if self.in_attribute => "&#9;",
                '\n' if self.in_attribute => "&#10;",
                '\t' | '\n' | ' '..='\x7F' => continue,
                ..' ' | '\u{FFFE}' | '\u{FFFF}' => {
                    let cause = format!("XML cannot hold the character U+{:04X}", u32::from(character));
                    return Err(Error::new(cause).with_help("take it out in an earlier step"));
                }
                _ if self.encodes(character, out) => continue,
                _ => {
                    numbered = format!("&#{};", u32::from(character));
                    &numbered
                }
            };
            out.extend_from_slice(&text.as_bytes()[written..at]);
            out.extend_from_slice(reference.as_bytes());
            written = at + character.len_utf8();
        }
        out.extend_from_slice(&text.as_bytes()[written..]);
        Ok(())
    }

    pub fn escaped(&self, text: &str) -> Result<String> {
        let mut escaped = Vec::new();
        self.write(text, &mut escaped)?;
        String::from_utf8(escaped).map_err(Error::new)
    }

    /// Tries the character at the end of `scratch`, which it leaves as it was.
    fn encodes(&self, character: char, scratch: &mut Vec<u8>) -> bool {
        let len = scratch.len();
        let encodes = self.encoding.encode(character.encode_utf8(&mut [0; 4]), scratch).is_ok();
        scratch.truncate(len);
        encodes
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use samovar_toolkit::writing::Slot;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn text_reads_back_or_is_refused(
            text in "[ab&<>\"'\t\r\né猫\u{FFFD}]{0,3}[\\x01\u{FFFF}a-h]?",
            in_attribute: bool,
            encoding in "UTF-8|ISO-8859-1",
        ) {
            let escaper = Escaper { in_attribute, encoding: Encoding::named(&encoding).unwrap() };
            let (special, encoding) = (escaper.special(), escaper.encoding.clone());
            let [field, open, close, empty] = Default::default();
            let slot = Slot { field, open, close, empty, special, escape: Box::new(move |text, out| escaper.write(text, out)) };
            let mut escaped = Vec::new();
            prop_assert_eq!(slot.write(&text, &mut escaped).is_err(), text.contains(['\x01', '\u{FFFF}']));
            if !text.contains(['\x01', '\u{FFFF}']) {
                let escaped = String::from_utf8(escaped).unwrap();
                prop_assert_eq!(quick_xml::escape::unescape(&escaped).unwrap(), text);
                let changed_by_parsers = if in_attribute { "<\r\"\t\n" } else { "<\r" };
                prop_assert!(!escaped.contains(|c| changed_by_parsers.contains(c)));
                prop_assert!(encoding.encode(&escaped, &mut Vec::new()).is_ok());
            }
        }
    }
}
