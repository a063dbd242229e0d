//! Evaluates expressions on one document.

use std::borrow::Cow;
use std::collections::HashMap;

use super::{Axis, Expr, Item, Matching, Operator, Path, Start, Step, Test, Value};

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub item: Item<'a>,
    pub position: usize,
    pub size: usize,
}

pub struct Evaluator<'a> {
    matching: &'a Matching,
    pub variables: Vec<Cow<'a, str>>,
    /// For each path that starts by going up, where it last turned and what it found. Without it `../name` would walk
    /// the children of a parent again for each of them.
    found: HashMap<*const Path, (Item<'a>, Value<'a>)>,
}

impl<'a> Evaluator<'a> {
    pub fn new(matching: &'a Matching) -> Self {
        Self { matching, variables: Vec::new(), found: HashMap::new() }
    }

    pub fn at(&mut self, expression: &'a Expr, item: Item<'a>) -> Value<'a> {
        self.value(expression, Context { item, position: 1, size: 1 })
    }

    fn value(&mut self, expression: &'a Expr, context: Context<'a>) -> Value<'a> {
        match expression {
            Expr::Text(text) => Value::Text(text.into()),
            Expr::Number(number) => Value::Number(*number),
            Expr::Variable(index) => Value::Text(self.variables[*index].clone()),
            Expr::Path(path) => self.path(path, context),
            Expr::Call(function, arguments) => {
                let arguments: Vec<_> = arguments.iter().map(|argument| self.value(argument, context)).collect();
                function.call(&arguments, context)
            }
            Expr::Chain(first, rest) => {
                let first = self.value(first, context);
                rest.iter().fold(first, |left, (operator, right)| apply(left, *operator, || self.value(right, context)))
            }
        }
    }

    fn path(&mut self, path: &'a Path, context: Context<'a>) -> Value<'a> {
        let is_up = |step: &&Step| step.axis == Axis::Parent && step.test == Test::Node && step.predicates.is_empty();
        let (ups, turn) = match &path.start {
            Start::Filter(nodes, predicates) => {
                let mut items = self.value(nodes, context).items().to_vec();
                self.filter(&mut items, 0, predicates);
                return self.walk(items, &path.steps);
            }
            Start::Root => (0, Some(context.item.node.document().root().into())),
            Start::Context => {
                let ups = path.steps.iter().take_while(is_up).count();
                (ups, (0..ups).try_fold(context.item, |item, _| item.parent()))
            }
        };
        let Some(turn) = turn else { return Value::of(Vec::new()) };
        if !path.is_fixed || turn == context.item {
            return self.walk(vec![turn], &path.steps[ups..]);
        }
        let key = std::ptr::from_ref(path);
        if let Some((_, value)) = self.found.get(&key).filter(|(last, _)| *last == turn) {
            return value.clone();
        }
        let value = self.walk(vec![turn], &path.steps[ups..]);
        self.found.insert(key, (turn, value.clone()));
        value
    }

    /// The nodes that `steps` lead to from any of `items`.
    pub fn walk(&mut self, mut items: Vec<Item<'a>>, steps: &'a [Step]) -> Value<'a> {
        for step in steps {
            // `[3]` needs only the nearest three.
            let most =
                if let Some(Expr::Number(place)) = step.predicates.first() { *place as usize } else { usize::MAX };
            let (mut next, mut tidy_len) = (Vec::new(), 0);
            for item in items {
                let start = next.len();
                item.find_along(step.axis, |found| {
                    next.extend(self.matching.matches(step, found).then_some(found));
                    (next.len() - start >= most).then_some(())
                });
                self.filter(&mut next, start, &step.predicates);
                // The axes of many items may overlap, and their repeats must not pile up.
                if next.len() > 4 * tidy_len.max(1024) {
                    tidy_len = tidy(&mut next);
                }
            }
            tidy(&mut next);
            items = next;
        }
        Value::Nodes(items.into())
    }

    /// Keeps those of the items from `start` on for which the predicates hold.
    fn filter(&mut self, items: &mut Vec<Item<'a>>, start: usize, predicates: &'a [Expr]) {
        for predicate in predicates {
            let (size, mut kept) = (items.len() - start, start);
            for position in 1..=size {
                let item = items[start + position - 1];
                items[kept] = item;
                kept += usize::from(match self.value(predicate, Context { item, position, size }) {
                    Value::Number(number) => number == position as f64,
                    other => other.is_true(),
                });
            }
            items.truncate(kept);
        }
    }
}

fn tidy(items: &mut Vec<Item>) -> usize {
    items.sort();
    items.dedup();
    items.len()
}

fn apply<'a>(left: Value<'a>, operator: Operator, mut right: impl FnMut() -> Value<'a>) -> Value<'a> {
    match operator {
        Operator::Or => Value::Boolean(left.is_true() || right().is_true()),
        Operator::And => Value::Boolean(left.is_true() && right().is_true()),
        Operator::Plus => Value::Number(left.number() + right().number()),
        Operator::Minus => Value::Number(left.number() - right().number()),
        Operator::Times => Value::Number(left.number() * right().number()),
        Operator::Divide => Value::Number(left.number() / right().number()),
        Operator::Modulo => Value::Number(left.number() % right().number()),
        Operator::Union => Value::of([left.items(), right().items()].concat()),
        _ => Value::Boolean(left.compare(operator, &right())),
    }
}
