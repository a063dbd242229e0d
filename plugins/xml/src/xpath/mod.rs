//! XPath 1.0. Every variable is a text, so each expression has a type when it is parsed, and evaluation cannot fail.

mod evaluate;
mod functions;
mod item;
mod reach;
mod syntax;
#[cfg(test)]
mod tests;
mod value;

pub use evaluate::Evaluator;
use functions::Function;
pub use item::{Item, Matching};
pub use reach::held;
pub use syntax::{Variables, parse};
pub use value::{Value, number_text, to_number};

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    /// Operators of one precedence, applied from the left. It is flat so that a long one needs no deep recursion.
    Chain(Box<Expr>, Vec<(Operator, Expr)>),
    Text(String),
    Number(f64),
    Variable(usize),
    Call(Function, Vec<Expr>),
    Path(Path),
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Operator {
    Or,
    And,
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Plus,
    Minus,
    Times,
    Divide,
    Modulo,
    Union,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Path {
    pub start: Start,
    pub steps: Vec<Step>,
    /// No step has a variable, so its nodes depend only on where it starts.
    pub is_fixed: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Start {
    Root,
    Context,
    /// The nodes of an expression, and predicates on them.
    Filter(Box<Expr>, Vec<Expr>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub axis: Axis,
    pub test: Test,
    pub predicates: Vec<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Axis {
    Child,
    Descendant,
    DescendantOrSelf,
    Itself,
    Attribute,
    Namespace,
    Parent,
    Ancestor,
    AncestorOrSelf,
    Following,
    FollowingSibling,
    Preceding,
    PrecedingSibling,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Test {
    /// Without a local name it is `*` or `prefix:*`.
    Name {
        prefix: Option<String>,
        local: Option<String>,
    },
    Node,
    Text,
    Comment,
    Instruction(Option<String>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Nodes,
    Text,
    Number,
    Boolean,
}

impl Expr {
    pub fn kind(&self) -> Kind {
        match self {
            Self::Chain(_, rest) => match rest[0].0 {
                Operator::Union => Kind::Nodes,
                operator if operator < Operator::Plus => Kind::Boolean,
                _ => Kind::Number,
            },
            Self::Text(_) | Self::Variable(_) => Kind::Text,
            Self::Number(_) => Kind::Number,
            Self::Call(function, _) => function.kind(),
            Self::Path(_) => Kind::Nodes,
        }
    }

    /// Whether `test` holds for it or for a part of it. Predicates, which have a context of their own, count if `is_deep`.
    fn any(&self, is_deep: bool, test: &impl Fn(&Self) -> bool) -> bool {
        let any = |part: &Self| part.any(is_deep, test);
        test(self)
            || match self {
                Self::Chain(first, rest) => any(first) || rest.iter().any(|(_, part)| any(part)),
                Self::Call(_, arguments) => arguments.iter().any(any),
                Self::Path(Path { start, steps, .. }) => {
                    matches!(start, Start::Filter(nodes, own) if any(nodes) || is_deep && own.iter().any(any))
                        || is_deep && steps.iter().flat_map(|step| &step.predicates).any(any)
                }
                _ => false,
            }
    }

    pub fn has_variable(&self) -> bool {
        self.any(true, &|part| matches!(part, Self::Variable(_)))
    }

    /// Whether, as a predicate, it depends on a node's place among the others.
    pub fn is_positional(&self) -> bool {
        self.kind() == Kind::Number || self.uses_position()
    }

    pub fn uses_position(&self) -> bool {
        self.any(false, &|part| matches!(part, Self::Call(Function::Position | Function::Last, _)))
    }

    /// Whether it has the same value at every node.
    pub fn is_constant(&self) -> bool {
        let looks = |part: &Self| matches!(part, Self::Path(_) | Self::Call(Function::Id | Function::Lang, _));
        !self.uses_position() && !self.any(false, &looks)
    }

    /// Its steps, if it only goes down through children or to an attribute, with no predicate.
    pub fn plain_steps(&self) -> Option<&[Step]> {
        let Self::Path(Path { start: Start::Context, steps, .. }) = self else { return None };
        let is_plain = |step: &Step| matches!(step.axis, Axis::Child | Axis::Attribute) && step.predicates.is_empty();
        steps.iter().all(is_plain).then_some(steps)
    }
}

impl Step {
    pub fn local_name(&self) -> Option<&str> {
        if let Test::Name { local, .. } = &self.test { local.as_deref() } else { None }
    }

    pub fn has_variable(&self) -> bool {
        self.predicates.iter().any(Expr::has_variable)
    }
}
