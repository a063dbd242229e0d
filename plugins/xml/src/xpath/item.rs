//! Nodes as XPath sees them, which attributes and namespaces are too, and the axes between them.

use std::borrow::Cow;
use std::collections::BTreeMap;

use roxmltree::{Attribute, NS_XML_URI, Namespace, Node};

use super::{Axis, Step, Test};
use crate::document::{attribute_name, element_name};

/// They compare in the order of the document.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Item<'a> {
    pub node: Node<'a, 'a>,
    part: Part,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Itself,
    Namespace(usize),
    Attribute(usize),
}

impl<'a> From<Node<'a, 'a>> for Item<'a> {
    fn from(node: Node<'a, 'a>) -> Self {
        Self { node, part: Part::Itself }
    }
}

impl<'a> Item<'a> {
    /// The node, unless this is one of its attributes or namespaces.
    pub fn itself(self) -> Option<Node<'a, 'a>> {
        (self.part == Part::Itself).then_some(self.node)
    }

    pub fn attribute(self) -> Option<Attribute<'a, 'a>> {
        if let Part::Attribute(index) = self.part { self.node.attributes().nth(index) } else { None }
    }

    fn namespace(self) -> Option<&'a Namespace<'a>> {
        if let Part::Namespace(index) = self.part { self.node.namespaces().nth(index) } else { None }
    }

    pub fn parent(self) -> Option<Self> {
        self.itself().map_or(Some(self.node), |node| node.parent()).map(Self::from)
    }

    pub fn local_name(self) -> &'a str {
        match self.part {
            Part::Itself => self.node.pi().map_or_else(|| self.node.tag_name().name(), |pi| pi.target),
            Part::Namespace(_) => self.namespace().and_then(Namespace::name).unwrap_or_default(),
            Part::Attribute(_) => self.attribute().map_or("", |attribute| attribute.name()),
        }
    }

    /// With its prefix.
    pub fn name(self) -> &'a str {
        match (self.itself(), self.attribute()) {
            (Some(node), _) if node.is_element() => element_name(node),
            (_, Some(attribute)) => attribute_name(self.node, &attribute),
            _ => self.local_name(),
        }
    }

    /// That of its namespace, or else empty.
    pub fn uri(self) -> &'a str {
        let of_attribute = || self.attribute()?.namespace();
        self.itself().map_or_else(of_attribute, |node| node.tag_name().namespace()).unwrap_or_default()
    }

    #[inline]
    pub fn text(self) -> Cow<'a, str> {
        let node = self.node;
        let own = match (self.part, node.first_child()) {
            (Part::Attribute(_), _) => self.attribute().map(|attribute| attribute.value()),
            (Part::Namespace(_), _) => self.namespace().map(Namespace::uri),
            (_, None) => node.text().or_else(|| node.pi()?.value),
            (_, Some(only)) if only.is_text() && !only.has_siblings() => only.text(),
            _ => return node.descendants().filter(Node::is_text).filter_map(|inner| inner.text()).collect(),
        };
        own.unwrap_or_default().into()
    }

    /// Visits the items of an axis, the nearest first, until `visit` gives a result.
    pub fn find_along<T>(self, axis: Axis, mut visit: impl FnMut(Self) -> Option<T>) -> Option<T> {
        let (node, own) = (self.node, self.itself());
        let mut each = |nodes: &mut dyn Iterator<Item = Node<'a, 'a>>| nodes.map(Self::from).find_map(&mut visit);
        let ancestors = || self.parent().into_iter().flat_map(|parent| parent.node.ancestors());
        match axis {
            Axis::Child => own?.children().map(Self::from).find_map(visit),
            Axis::Attribute => {
                (0..own?.attributes().len()).find_map(|at| visit(Self { node, part: Part::Attribute(at) }))
            }
            Axis::Namespace => {
                (0..own?.namespaces().len()).find_map(|at| visit(Self { node, part: Part::Namespace(at) }))
            }
            Axis::Itself => visit(self),
            Axis::Parent => visit(self.parent()?),
            Axis::Descendant => each(&mut own?.descendants().skip(1)),
            Axis::DescendantOrSelf => std::iter::once(self)
                .chain(own.iter().flat_map(Node::descendants).skip(1).map(Self::from))
                .find_map(visit),
            Axis::Ancestor => each(&mut ancestors()),
            Axis::AncestorOrSelf => std::iter::once(self).chain(ancestors().map(Self::from)).find_map(visit),
            Axis::FollowingSibling => each(&mut own?.next_siblings().skip(1)),
            Axis::PrecedingSibling => each(&mut own?.prev_siblings().skip(1)),
            Axis::Following => {
                let inner = node.children().filter(|_| own.is_none());
                let later = node.ancestors().flat_map(|outer| outer.next_siblings().skip(1));
                each(&mut inner.chain(later).flat_map(|top| top.descendants()))
            }
            Axis::Preceding => {
                let earlier = node.ancestors().flat_map(|outer| outer.prev_siblings().skip(1));
                each(&mut earlier.flat_map(|top| top.descendants().rev()))
            }
        }
    }
}

/// How the tests of a path meet the nodes of a document.
#[derive(Clone, Default)]
pub struct Matching {
    /// A name with no prefix does not match in a default namespace.
    pub is_strict: bool,
    /// By prefix. Other prefixes mean what they do at the node.
    pub namespaces: BTreeMap<String, String>,
    pub ignores_comments: bool,
}

impl Matching {
    #[inline]
    pub fn matches(&self, step: &Step, item: Item) -> bool {
        let is = |test: fn(&Node) -> bool| item.itself().is_some_and(|node| test(&node));
        match &step.test {
            Test::Name { prefix, local } => {
                (matches!(step.axis, Axis::Attribute | Axis::Namespace) || is(|node| node.is_element()))
                    && local.as_deref().is_none_or(|local| local == item.local_name())
                    && (prefix.is_none() && local.is_none() || self.is_in_namespace(prefix.as_deref(), item))
            }
            Test::Node => !(self.ignores_comments && is(|node| node.is_comment())),
            Test::Text => is(|node| node.is_text()),
            Test::Comment => !self.ignores_comments && is(|node| node.is_comment()),
            Test::Instruction(target) => {
                is(|node| node.is_pi()) && target.as_deref().is_none_or(|target| target == item.local_name())
            }
        }
    }

    fn is_in_namespace(&self, prefix: Option<&str>, item: Item) -> bool {
        let uri = item.uri();
        match prefix {
            None if uri.is_empty() => true,
            None => !self.is_strict && item.itself().is_some_and(|node| node.default_namespace() == Some(uri)),
            Some("xml") => uri == NS_XML_URI,
            Some(own) => {
                self.namespaces.get(own).map(String::as_str).or_else(|| item.node.lookup_namespace_uri(prefix))
                    == Some(uri)
            }
        }
    }

    /// The first item that [plain steps](super::Expr::plain_steps) lead to. It allocates nothing.
    pub fn first<'a>(&self, steps: &[Step], from: Item<'a>) -> Option<Item<'a>> {
        let [step, rest @ ..] = steps else { return Some(from) };
        from.find_along(step.axis, |item| self.first_through(step, rest, item))
    }

    #[inline]
    pub fn first_through<'a>(&self, step: &Step, rest: &[Step], item: Item<'a>) -> Option<Item<'a>> {
        self.matches(step, item).then(|| if rest.is_empty() { Some(item) } else { self.first(rest, item) })?
    }
}
