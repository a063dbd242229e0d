//! Parses XPath.

use samovar_plugin_api::{Error, Result};
use samovar_toolkit::xml::is_name;

use super::{Axis, Expr, Function, Kind, Operator, Path, Start, Step, Test};

const MAX_NESTING: usize = 32;
const MAX_STEPS: usize = 256;

/// From the loosest to the tightest. The sign of a number binds between the last two.
const OPERATORS: [&[(&str, Operator)]; 7] = [
    &[("or", Operator::Or)],
    &[("and", Operator::And)],
    &[("=", Operator::Equal), ("!=", Operator::Unequal)],
    &[("<=", Operator::AtMost), ("<", Operator::Less), (">=", Operator::AtLeast), (">", Operator::Greater)],
    &[("+", Operator::Plus), ("-", Operator::Minus)],
    &[("*", Operator::Times), ("div", Operator::Divide), ("mod", Operator::Modulo)],
    &[("|", Operator::Union)],
];

const AXES: [(&str, Axis); 13] = [
    ("child", Axis::Child),
    ("descendant", Axis::Descendant),
    ("descendant-or-self", Axis::DescendantOrSelf),
    ("self", Axis::Itself),
    ("attribute", Axis::Attribute),
    ("namespace", Axis::Namespace),
    ("parent", Axis::Parent),
    ("ancestor", Axis::Ancestor),
    ("ancestor-or-self", Axis::AncestorOrSelf),
    ("following", Axis::Following),
    ("following-sibling", Axis::FollowingSibling),
    ("preceding", Axis::Preceding),
    ("preceding-sibling", Axis::PrecedingSibling),
];

#[derive(Clone, Copy)]
pub enum Variables<'a> {
    /// `$name` or `$'any name'` is one of these.
    Named(&'a [&'a str]),
    /// `?` is the only variable: in a literal its text, and elsewhere its number.
    Mark,
}

pub fn parse(source: &str, variables: Variables) -> Result<Expr> {
    let mut parser = Parser { rest: source.trim_start(), variables, nesting: 0 };
    let parsed =
        parser.expression().and_then(|all| parser.rest.is_empty().then_some(all).ok_or("it should end".into()));
    parsed.map_err(|cause| {
        let place = match parser.rest {
            "" => "at its end".into(),
            rest => format!("before `{}`", &rest[..rest.floor_char_boundary(20)]),
        };
        Error::new(format!("the path is not valid XPath 1.0: {cause}, {place}")).with_value(source)
    })
}

type Parsed<T> = Result<T, String>;

struct Parser<'a> {
    /// It never starts with white space.
    rest: &'a str,
    variables: Variables<'a>,
    nesting: usize,
}

fn any_node(axis: Axis) -> Step {
    Step { axis, test: Test::Node, predicates: Vec::new() }
}

fn path(start: Start, steps: Vec<Step>) -> Expr {
    let is_fixed = !steps.iter().any(Step::has_variable);
    Expr::Path(Path { start, steps, is_fixed })
}

fn nodes(expression: Expr) -> Parsed<Expr> {
    if expression.kind() == Kind::Nodes { Ok(expression) } else { Err("a value stands where nodes are needed".into()) }
}

/// The name without a colon with which `text` starts, and what follows it.
fn split_name(text: &str) -> (&str, &str) {
    let ends = |c: char| c.is_whitespace() || c.is_ascii() && !c.is_ascii_alphanumeric() && !"_-.".contains(c);
    let (name, rest) = text.split_at(text.find(ends).unwrap_or(text.len()));
    if is_name(name) { (name, rest.trim_start()) } else { ("", text) }
}

impl<'a> Parser<'a> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest.trim_start()).is_some()
    }

    fn expect(&mut self, token: &str) -> Parsed<()> {
        self.eat(token).then_some(()).ok_or_else(|| format!("`{token}` is missing"))
    }

    fn name(&mut self) -> Parsed<&'a str> {
        let name;
        (name, self.rest) = split_name(self.rest);
        if name.is_empty() { Err("a name is missing".into()) } else { Ok(name) }
    }

    fn literal(&mut self) -> Parsed<Option<&'a str>> {
        let Some(quote) = self.rest.chars().next().filter(|c| matches!(c, '"' | '\'')) else { return Ok(None) };
        let (text, rest) = self.rest[1..].split_once(quote).ok_or("a quote is not closed")?;
        self.rest = rest.trim_start();
        Ok(Some(text))
    }

    fn expression(&mut self) -> Parsed<Expr> {
        self.nesting += 1;
        if self.nesting > MAX_NESTING {
            return Err(format!("it nests more than {MAX_NESTING} deep"));
        }
        self.chain(0).inspect(|_| self.nesting -= 1)
    }

    fn chain(&mut self, level: usize) -> Parsed<Expr> {
        let operand = |parser: &mut Self| match OPERATORS.len() - level {
            1 => parser.path(),
            2 => parser.signed(),
            _ => parser.chain(level + 1),
        };
        let (first, mut rest) = (operand(self)?, Vec::new());
        while let Some((_, operator)) = OPERATORS[level].iter().find(|(token, _)| self.eat(token)) {
            rest.push((*operator, if *operator == Operator::Union { nodes(operand(self)?)? } else { operand(self)? }));
        }
        Ok(match rest.first() {
            None => first,
            Some((Operator::Union, _)) => Expr::Chain(nodes(first)?.into(), rest),
            Some(_) => Expr::Chain(first.into(), rest),
        })
    }

    fn signed(&mut self) -> Parsed<Expr> {
        let signs = std::iter::from_fn(|| self.eat("-").then_some(-1.0)).reduce(|a, b| a * b);
        let operand = self.chain(OPERATORS.len() - 1)?;
        Ok(signs
            .into_iter()
            .fold(operand, |it, sign| Expr::Chain(it.into(), vec![(Operator::Times, Expr::Number(sign))])))
    }

    fn path(&mut self) -> Parsed<Expr> {
        let start = match self.primary()? {
            Some(value) if !self.rest.starts_with(['[', '/']) => return Ok(value),
            Some(value) => Start::Filter(nodes(value)?.into(), self.predicates()?),
            None if self.rest.starts_with('/') => Start::Root,
            None => Start::Context,
        };
        let (mut steps, mut is_first) = (Vec::new(), true);
        while steps.len() < MAX_STEPS {
            let descends = self.eat("//");
            if !(descends || self.eat("/") || is_first && start == Start::Context) {
                return Ok(path(start, steps));
            }
            let starts_step = self.rest.starts_with(['.', '@', '*']) || !split_name(self.rest).0.is_empty();
            if std::mem::take(&mut is_first) && start == Start::Root && !descends && !starts_step {
                return Ok(path(start, steps));
            }
            let mut step = self.step()?;
            if descends && step.axis == Axis::Child && !step.predicates.iter().any(Expr::is_positional) {
                step.axis = Axis::Descendant;
            } else if descends {
                steps.push(any_node(Axis::DescendantOrSelf));
            }
            steps.extend(Some(step).filter(|step| *step != any_node(Axis::Itself)));
        }
        Err(format!("it has more than {MAX_STEPS} steps"))
    }

    fn step(&mut self) -> Parsed<Step> {
        let axis = match split_name(self.rest) {
            _ if self.eat("..") => return Ok(Step { predicates: self.predicates()?, ..any_node(Axis::Parent) }),
            _ if self.eat(".") => return Ok(Step { predicates: self.predicates()?, ..any_node(Axis::Itself) }),
            _ if self.eat("@") => Axis::Attribute,
            (name, rest) if rest.starts_with("::") => {
                let (_, axis) = AXES.iter().find(|(own, _)| *own == name).ok_or(format!("`{name}` is no axis"))?;
                self.rest = rest[2..].trim_start();
                *axis
            }
            _ => Axis::Child,
        };
        Ok(Step { axis, test: self.test()?, predicates: self.predicates()? })
    }

    fn test(&mut self) -> Parsed<Test> {
        let name =
            |parser: &mut Self| if parser.eat("*") { Ok(None) } else { parser.name().map(|it| Some(it.to_owned())) };
        let first = name(self)?;
        if first.is_some() && self.eat(":") {
            return Ok(Test::Name { prefix: first, local: name(self)? });
        }
        let test = match first.as_deref() {
            _ if !self.eat("(") => return Ok(Test::Name { prefix: None, local: first }),
            Some("node") => Test::Node,
            Some("text") => Test::Text,
            Some("comment") => Test::Comment,
            Some("processing-instruction") => Test::Instruction(self.literal()?.map(str::to_owned)),
            _ => return Err("a function cannot be a step".into()),
        };
        self.expect(")").map(|()| test)
    }

    fn predicates(&mut self) -> Parsed<Vec<Expr>> {
        let mut predicates = Vec::new();
        while self.eat("[") {
            predicates.push(self.expression()?);
            self.expect("]")?;
        }
        Ok(predicates)
    }

    fn primary(&mut self) -> Parsed<Option<Expr>> {
        let has_marks = matches!(self.variables, Variables::Mark);
        let digits = self.rest.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(self.rest.len());
        let (name, after) = split_name(self.rest);
        let is_test = ["", "node", "text", "comment", "processing-instruction"].contains(&name);
        Ok(Some(if let Some(text) = self.literal()? {
            if has_marks { marked(text) } else { Expr::Text(text.into()) }
        } else if let Ok(number) = self.rest[..digits].parse() {
            self.rest = self.rest[digits..].trim_start();
            Expr::Number(number)
        } else if self.eat("(") {
            self.expression().and_then(|inner| self.expect(")").map(|()| inner))?
        } else if has_marks && self.eat("?") {
            Expr::Call(Function::Number, vec![Expr::Variable(0)])
        } else if let Variables::Named(names) = self.variables
            && self.eat("$")
        {
            let name = self.literal()?.map_or_else(|| self.name(), Ok)?;
            let index = names.iter().rposition(|own| own.to_lowercase() == name.to_lowercase());
            Expr::Variable(index.ok_or(format!("no earlier field is named `{name}`"))?)
        } else if !is_test && after.starts_with('(') {
            self.rest = after[1..].trim_start();
            self.call(name)?
        } else {
            return Ok(None);
        }))
    }

    fn call(&mut self, name: &str) -> Parsed<Expr> {
        let (function, counts) = Function::named(name).ok_or(format!("there is no function `{name}`"))?;
        let mut arguments = Vec::new();
        while !self.eat(")") {
            if !arguments.is_empty() && !self.eat(",") {
                return Err("`)` is missing".into());
            }
            arguments.push(if function.takes_nodes() { nodes(self.expression()?)? } else { self.expression()? });
        }
        if !counts.contains(&arguments.len()) {
            return Err(format!("`{name}` cannot take {} arguments", arguments.len()));
        }
        if arguments.is_empty() && counts.contains(&1) {
            arguments.push(path(Start::Context, Vec::new()));
        }
        Ok(Expr::Call(function, arguments))
    }
}

/// A literal in which each `?` is the variable.
fn marked(text: &str) -> Expr {
    let parts = text.split('?').flat_map(|part| [Expr::Variable(0), Expr::Text(part.into())]).skip(1);
    let mut parts: Vec<_> = parts.filter(|part| *part != Expr::Text(String::new())).collect();
    if parts.len() == 1 { parts.remove(0) } else { Expr::Call(Function::Concat, parts) }
}
