//! Whether a text or a file is well-formed XML. Nothing that a document refers to is fetched or expanded.

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};
use samovar_plugin_api::Result;
use samovar_toolkit::encoding::Encoding;
use samovar_toolkit::xml::is_name;

use super::escapes::{resolve, xml_character};
use super::files::{content, of_file};
use crate::library::Library;

pub(super) fn declare(library: &mut Library) {
    library
        .function("is_xml", "Whether the text is a well-formed XML document; false for null.")
        .example(r#"is_xml("<a><b></a>") => false"#)
        .with(|text: Option<&str>| text.is_some_and(is_xml))
        .with(|bytes: Option<&[u8]>| bytes.is_some_and(is_encoded_xml));
    library
        .function("is_xml_file", "Whether the file with this name exists and is well-formed XML; false for null.")
        .example(r#"is_xml_file("hello.txt") => false"#)
        .prepared(&[], |call| {
            let check = of_file(call, |file| content(file).map(|bytes| is_encoded_xml(&bytes)));
            Ok(move |name: Option<&str>| -> Result<bool> { Ok(name.map_or(Ok(None), &check)? == Some(true)) })
        });
}

fn is_encoded_xml(bytes: &[u8]) -> bool {
    let declared = || {
        let start = bytes.utf8_chunks().next()?.valid();
        let Ok(Event::Decl(declaration)) = Reader::from_str(start).read_event() else { return None };
        Some(declaration.encoding()?.ok()?.into_owned())
    };
    let encoding = match Encoding::from_bom(bytes) {
        Some((encoding, _)) => Ok(encoding),
        None => Encoding::named_or_utf8(declared().as_deref()),
    };
    encoding.is_ok_and(|encoding| encoding.decode(bytes).is_ok_and(|text| is_xml(&text)))
}

/// The reader checks that tags are whole and pair up. The other rules are here.
fn is_xml(text: &str) -> bool {
    let mut reader = Reader::from_str(text.trim_start_matches('\u{FEFF}'));
    reader.config_mut().check_comments = true;
    reader.config_mut().expand_empty_elements = true;
    let (mut depth, mut roots, mut has_doctype) = (0usize, 0, false);
    loop {
        let at_start = reader.buffer_position() == 0;
        let Ok(event) = reader.read_event() else { return false };
        let allowed = match event {
            Event::Eof => return depth == 0 && roots == 1 && text.chars().all(is_xml_char),
            Event::Start(tag) => {
                roots += usize::from(depth == 0);
                depth += 1;
                is_tag(&tag, has_doctype)
            }
            Event::End(_) => depth.checked_sub(1).map(|outer| depth = outer).is_some(),
            Event::Text(text) if depth == 0 => text.trim_ascii().is_empty(),
            Event::Text(text) => !text.contains("]]>"),
            Event::GeneralRef(name) => depth > 0 && is_reference(&name, has_doctype),
            Event::CData(_) => depth > 0,
            Event::Decl(declaration) => at_start && declaration.version().is_ok(),
            Event::DocType(_) => roots == 0 && !std::mem::replace(&mut has_doctype, true),
            Event::Empty(_) | Event::Comment(_) | Event::PI(_) => true,
        };
        if !allowed {
            return false;
        }
    }
}

fn is_tag(tag: &BytesStart, has_doctype: bool) -> bool {
    let is_value = |value: &str| {
        let starts_reference =
            |rest: &str| rest.split_once(';').is_some_and(|(name, _)| is_reference(name, has_doctype));
        !value.contains('<') && value.split('&').skip(1).all(starts_reference)
    };
    is_name(tag.name().as_ref())
        && tag.attributes().all(|attribute| attribute.is_ok_and(|it| is_name(it.key.as_ref()) && is_value(&it.value)))
}

/// A document with a doctype may declare any name, perhaps in another file.
fn is_reference(name: &str, has_doctype: bool) -> bool {
    resolve(name, xml_character).is_some_and(is_xml_char) || (has_doctype && is_name(name))
}

fn is_xml_char(c: char) -> bool {
    matches!(c, '\t' | '\n' | '\r' | ' '..='\u{FFFD}' | '\u{10000}'..)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn documents_are_well_formed() {
        let declared = "<?xml version='1.0'?>\n<!DOCTYPE a [<!ENTITY e 'x'>]><a>&e;</a>\n";
        for text in ["<a/>", "<p:a b='&lt;'>&#65;<![CDATA[<]]><b/></p:a><!-- end -->", declared] {
            assert!(is_xml(text), "{text}");
        }
        assert!(is_encoded_xml(b"<?xml version='1.0' encoding='ISO-8859-1'?><a>\xE9</a>"));
    }

    #[test]
    fn fragments_and_faults_are_not() {
        let faulty = ["", "x", "<a>", "<a></b>", "<a/><b/>", "<a/>x", "<1/>", "<a>&e;</a>", "<a>&</a>", "<a>\0</a>"];
        for text in
            faulty.into_iter().chain(["<a b=1/>", "<a b='1' b='2'/>", "<a b='<'/>", " <?xml version='1.0'?><a/>"])
        {
            assert!(!is_xml(text), "{text}");
        }
        assert!(!is_encoded_xml(b"<a>\xE9</a>"));
    }
}
