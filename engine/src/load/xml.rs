//! Parses a Kettle file into a tree of elements. Entities other than XML's own five are never resolved.

use quick_xml::Reader;
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesRef, Event};
use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::{Error, Result};

use super::line_at;

/// Far above any real file: a nested condition takes two levels for each of its own.
const MAX_DEPTH: usize = 256;

pub fn parse(text: &str) -> Result<Element> {
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    let mut open: Vec<Element> = Vec::new();
    loop {
        let event = reader.read_event();
        let fault = |cause: &dyn std::fmt::Display| {
            let line = line_at(text.as_bytes(), reader.buffer_position() as usize);
            let in_password = open.iter().any(|element| element.tag.eq_ignore_ascii_case("password"));
            let cause = if in_password { &"in a password, write `&` as `&amp;` and `<` as `&lt;`" } else { cause };
            Error::new(format!("the XML is not valid at line {line}: {cause}"))
        };
        let piece = match event.map_err(|cause| fault(&cause))? {
            Event::Start(_) if open.len() == MAX_DEPTH => {
                return Err(fault(&format_args!("it is nested deeper than the limit of {MAX_DEPTH}")));
            }
            Event::Start(start) => {
                open.push(Element { tag: start.name().as_ref().to_owned(), ..Element::default() });
                continue;
            }
            Event::End(_) => {
                let mut element = open.pop().unwrap_or_default();
                if !element.children.is_empty() {
                    element.text = String::new();
                }
                match open.last_mut() {
                    Some(parent) => parent.children.push(element),
                    None => return Ok(element),
                }
                continue;
            }
            Event::Text(text) => text.xml10_content(),
            Event::CData(text) => text.xml10_content(),
            Event::GeneralRef(name) => {
                resolve(&name).ok_or_else(|| fault(&format_args!("`&{};` is unknown", &*name)))?.into()
            }
            Event::Eof => return Err(fault(&"the file ends too early")),
            _ => continue,
        };
        if let Some(element) = open.last_mut().filter(|element| element.children.is_empty()) {
            element.text.push_str(&piece);
        }
    }
}

fn resolve(reference: &BytesRef) -> Option<String> {
    match reference.resolve_char_ref().ok()? {
        Some(character) => Some(character.into()),
        None => resolve_xml_entity(reference).map(str::to_owned),
    }
}
