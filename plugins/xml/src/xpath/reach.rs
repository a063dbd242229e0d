//! Tells from the paths alone which elements must be held whole.
//!
//! The loop path starts with a chain of steps down through elements; level `n` is the element that its `n`th step
//! matches, and level 0 is the document. A part of a cut file has the tags of all ancestors, so their names and
//! attributes are always there. Whatever looks at a level's content needs that level whole.

use super::{Axis, Expr, Function, Path, Start, Step, Test};
use crate::document::Held;

pub fn held<'a>(rows: &Expr, fields: impl IntoIterator<Item = &'a Expr>) -> Held {
    let Expr::Path(Path { start: Start::Root | Start::Context, steps, .. }) = rows else { return Held::WHOLE };
    let is_link = |step: &&Step| matches!((step.axis, &step.test), (Axis::Child | Axis::Descendant, Test::Name { .. }));
    let (chain, rest) = steps.split_at(steps.iter().take_while(is_link).count());
    let goes_down = |step: &Step| {
        matches!(step.axis, Axis::Child | Axis::Descendant | Axis::DescendantOrSelf | Axis::Attribute | Axis::Itself)
    };
    if !rest.iter().all(goes_down) {
        return Held::WHOLE;
    }
    let mut reach = Reach { chain, level: chain.len() };
    for (above, step) in chain.iter().enumerate() {
        for predicate in &step.predicates {
            if predicate.is_positional() {
                reach.need(At::Level(above, 0));
            }
            reach.expression(predicate, At::Level(above + 1, 0), true);
        }
    }
    let row = reach.steps(rest, At::Level(chain.len(), 0));
    fields.into_iter().for_each(|field| reach.expression(field, row, true));

    let by_level = |level: usize| {
        let depth = chain[..level].iter().all(|step| step.axis == Axis::Child).then_some(level);
        let name = chain[level - 1].local_name().map(str::to_owned);
        (depth.is_some() || name.is_some()).then_some(Held { depth, name })
    };
    (1..=reach.level).rev().find_map(by_level).unwrap_or(Held::WHOLE)
}

/// Where a path may have got to.
#[derive(Clone, Copy, PartialEq)]
enum At {
    /// At least so many steps below a level. Whatever is below it has made it whole, but for its attributes.
    Level(usize, usize),
    /// Some element of which only the tag is known to be there.
    Ancestor,
}

struct Reach<'a> {
    chain: &'a [Step],
    /// The outermost level that must be whole.
    level: usize,
}

impl Reach<'_> {
    fn need(&mut self, at: At) {
        self.level = if let At::Level(level, _) = at { self.level.min(level) } else { 0 };
    }

    fn expression(&mut self, expression: &Expr, at: At, reads_content: bool) {
        match expression {
            Expr::Text(_) | Expr::Number(_) | Expr::Variable(_) => {}
            Expr::Call(Function::Id, _) | Expr::Path(Path { start: Start::Filter(..), .. }) => self.level = 0,
            Expr::Call(function, arguments) => {
                arguments.iter().for_each(|argument| self.expression(argument, at, !function.ignores_content()));
            }
            Expr::Chain(first, rest) => {
                std::iter::once(&**first)
                    .chain(rest.iter().map(|it| &it.1))
                    .for_each(|it| self.expression(it, at, true));
            }
            Expr::Path(Path { start, steps, .. }) => {
                let end = self.steps(steps, if *start == Start::Root { At::Level(0, 0) } else { at });
                if reads_content
                    && steps.last().is_none_or(|last| !matches!(last.axis, Axis::Attribute | Axis::Namespace))
                {
                    self.need(end);
                }
            }
        }
    }

    fn steps(&mut self, steps: &[Step], start: At) -> At {
        steps.iter().fold(start, |from, step| {
            let at = match step.axis {
                Axis::Itself => from,
                Axis::Attribute | Axis::Namespace => below(from),
                Axis::Parent => self.parent(from),
                Axis::Ancestor | Axis::AncestorOrSelf => At::Ancestor,
                Axis::Child if from == At::Level(0, 0) && matches!(step.test, Test::Name { .. }) => At::Ancestor,
                Axis::Child | Axis::Descendant => below(self.inside(from)),
                Axis::DescendantOrSelf => self.inside(from),
                Axis::FollowingSibling | Axis::PrecedingSibling => below(self.inside(self.parent(from))),
                Axis::Following | Axis::Preceding => self.inside(At::Ancestor),
            };
            step.predicates.iter().for_each(|predicate| self.expression(predicate, at, true));
            at
        })
    }

    fn inside(&mut self, at: At) -> At {
        self.need(at);
        at
    }

    fn parent(&self, at: At) -> At {
        match at {
            At::Level(level, below @ 1..) => At::Level(level, below - 1),
            At::Level(level @ 1.., _) if self.chain[level - 1].axis == Axis::Child => At::Level(level - 1, 0),
            _ => At::Ancestor,
        }
    }
}

fn below(at: At) -> At {
    if let At::Level(level, below) = at { At::Level(level, below + 1) } else { at }
}
