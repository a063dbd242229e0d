//! Writes parsed nodes as XML again.

use roxmltree::{Namespace, Node, NodeType};
use samovar_plugin_api::Result;
use samovar_toolkit::encoding::Encoding;

use super::{Edge, attribute_name, declared, edges, element_name};
use crate::markup::{Escaper, put};

pub struct Writer {
    in_text: Escaper,
    in_attribute: Escaper,
    pub sorts_attributes: bool,
    /// An element with no attributes and, in the end, no content is left out.
    pub omits_empty: bool,
    pub omits_comments: bool,
    /// The top element declares the namespaces that it uses and has from its ancestors.
    pub stands_alone: bool,
}

impl Writer {
    pub fn new(encoding: &Encoding) -> Self {
        let [in_text, in_attribute] =
            [false, true].map(|in_attribute| Escaper { in_attribute, encoding: encoding.clone() });
        Self {
            in_text,
            in_attribute,
            sorts_attributes: false,
            omits_empty: false,
            omits_comments: false,
            stands_alone: false,
        }
    }

    /// `append` may add to the content of each element, before its end tag.
    pub fn write<'a>(
        &self,
        top: Node<'a, 'a>,
        out: &mut Vec<u8>,
        append: &dyn Fn(Node<'a, 'a>, &mut Vec<u8>),
    ) -> Result<()> {
        // Where each open element's start tag is.
        let mut open = Vec::new();
        for edge in edges(top) {
            match edge {
                Edge::Open(node) if node.is_element() => {
                    let start = out.len();
                    self.start_tag(node, self.stands_alone && node == top, out)?;
                    open.push(start..out.len());
                }
                Edge::Open(node) => self.leaf(node, out)?,
                Edge::Close(node) => {
                    let Some(tag) = open.pop_if(|_| node.is_element()) else { continue };
                    append(node, out);
                    let name = element_name(node);
                    if out.len() > tag.end {
                        put(out, ["</", name, ">"]);
                    } else if self.omits_empty && tag.len() == name.len() + 2 {
                        out.truncate(tag.start);
                    } else {
                        out.insert(tag.end - 1, b'/');
                    }
                }
            }
        }
        Ok(())
    }

    fn leaf(&self, node: Node, out: &mut Vec<u8>) -> Result<()> {
        let text = node.text().unwrap_or_default();
        match (node.node_type(), node.pi()) {
            (NodeType::Text, _) => self.in_text.write(text, out)?,
            (NodeType::Comment, _) if !self.omits_comments => put(out, ["<!--", text, "-->"]),
            (_, Some(pi)) => put(out, ["<?", pi.target, pi.value.map_or("", |_| " "), pi.value.unwrap_or(""), "?>"]),
            _ => {}
        }
        Ok(())
    }

    fn start_tag<'a>(&self, element: Node<'a, 'a>, is_top: bool, out: &mut Vec<u8>) -> Result<()> {
        put(out, ["<", element_name(element)]);
        let is_used = |namespace: &&Namespace| {
            let uri = Some(namespace.uri());
            let uses =
                |node: Node| node.tag_name().namespace() == uri || node.attributes().any(|it| it.namespace() == uri);
            is_top && !declared(element).any(|own| own == *namespace) && element.descendants().any(uses)
        };
        for namespace in declared(element).chain(element.namespaces().filter(is_used)) {
            put(out, [" xmlns", namespace.name().map_or("", |_| ":")]);
            self.attribute(namespace.name().unwrap_or_default(), namespace.uri(), out)?;
        }
        let mut attributes: Vec<_> =
            element.attributes().map(|it| (attribute_name(element, &it), it.value())).collect();
        if self.sorts_attributes {
            attributes.sort_unstable();
        }
        for (name, value) in attributes {
            out.push(b' ');
            self.attribute(name, value, out)?;
        }
        out.push(b'>');
        Ok(())
    }

    pub fn attribute(&self, name: &str, value: &str, out: &mut Vec<u8>) -> Result<()> {
        put(out, [name, "=\""]);
        self.in_attribute.write(value, out)?;
        out.push(b'"');
        Ok(())
    }
}
