//! Finds the element for each key, without a search of the document for each.

use std::borrow::Cow;
use std::collections::HashMap;

use roxmltree::{Document, Node};

use crate::xpath::{Evaluator, Expr, Item, Kind, Matching, Operator, Path, Start, Step, number_text, to_number};

pub struct Places<'a> {
    root: Item<'a>,
    path: &'a Expr,
    evaluator: Evaluator<'a>,
    index: Option<Index<'a>>,
    known: HashMap<String, Option<Node<'a, 'a>>>,
}

/// For a path such as `//order[@id='?']/lines`: the orders by their ids, and the steps that follow.
struct Index<'a> {
    items: HashMap<Cow<'a, str>, Vec<Item<'a>>>,
    /// What they are compared with.
    key: &'a Expr,
    rest: &'a [Step],
}

/// Texts that are equal as numbers are one key, if the comparison is of numbers.
fn normalized<'a>(text: Cow<'a, str>, key: &Expr) -> Option<Cow<'a, str>> {
    match key.kind() {
        Kind::Number => Some(to_number(&text)).filter(|number| !number.is_nan()).map(|it| number_text(it).into()),
        _ => Some(text),
    }
}

impl<'a> Index<'a> {
    fn new(path: &'a Expr, root: Item<'a>, matching: &'a Matching) -> Option<Self> {
        let Expr::Path(Path { start: Start::Root | Start::Context, steps, .. }) = path else { return None };
        let (head, rest) = steps.split_at(steps.iter().position(Step::has_variable)? + 1);
        let (Expr::Chain(left, right), earlier) = head.last()?.predicates.split_last()? else { return None };
        let [(Operator::Equal, right)] = &right[..] else { return None };
        let (own, key) = if right.has_variable() { (&**left, right) } else { (right, &**left) };
        let is_own = matches!(own.kind(), Kind::Nodes | Kind::Text) && !own.has_variable() && !own.uses_position();
        if !is_own || !key.is_constant() || key.kind() == Kind::Boolean || earlier.iter().any(Expr::has_variable) {
            return None;
        }
        let mut candidates = head.to_vec();
        candidates.last_mut()?.predicates.pop();
        let (mut evaluator, mut items) = (Evaluator::new(matching), HashMap::<_, Vec<_>>::new());
        // The items outlive the copied steps, so they are taken from the document again.
        let found = Evaluator::new(matching).walk(vec![root], &candidates);
        for item in found.items().iter().map(|item| Some(root.node.document().get_node(item.itself()?.id())?.into())) {
            for text in evaluator.at(own, item?).texts().filter_map(|text| normalized(text, key)) {
                items.entry(text).or_default().push(item?);
            }
        }
        Some(Self { items, key, rest })
    }
}

impl<'a> Places<'a> {
    pub fn new(document: &'a Document<'a>, path: &'a Expr, matching: &'a Matching) -> Self {
        let root = document.root().into();
        let index = Index::new(path, root, matching);
        Self { root, path, evaluator: Evaluator::new(matching), index, known: HashMap::new() }
    }

    pub fn of(&mut self, key: &str) -> Option<Node<'a, 'a>> {
        if let Some(known) = self.known.get(key) {
            return *known;
        }
        self.evaluator.variables = vec![key.to_owned().into()];
        let found = match &self.index {
            None => self.evaluator.at(self.path, self.root),
            Some(index) => {
                let key = normalized(self.evaluator.at(index.key, self.root).text(), index.key)?;
                self.evaluator.walk(index.items.get(&key)?.clone(), index.rest)
            }
        };
        let element = found.items().iter().min().and_then(|first| first.itself()).filter(Node::is_element);
        self.known.insert(key.into(), element);
        element
    }
}
