//! Expressions.

use rhai::{ASTFlags, BinaryExpr, Expr, FnCallExpr, Position};
use samovar_plugin_api::{Error, Type};
use samovar_toolkit::values::Value;

use super::operand::{Operand, Role};
use super::{Pass, Ty, VariableId};
use crate::code::Op;
use crate::operators::{IS_NULL, TEXT_OF};
use crate::spelling::variable;

const TEXT: Ty = Ty::Of(Type::String);

/// One step of a chain such as `a.b(c)[d].e`.
enum Link<'a> {
    Method(&'a FnCallExpr, Position),
    Property(&'a str, Position),
    Index(&'a Expr),
}

impl Pass<'_> {
    pub(super) fn expression(&mut self, expression: &Expr) -> Operand {
        self.size += 1;
        self.depth += 1;
        let position = expression.position();
        let operand = match expression {
            Expr::Unit(_) => self.constant(Value::Null),
            Expr::BoolConstant(value, _) => self.constant(Value::Boolean(*value)),
            Expr::IntegerConstant(value, _) => self.constant(Value::Integer(*value)),
            Expr::FloatConstant(value, _) => self.constant(Value::Number(**value)),
            Expr::StringConstant(text, _) => self.constant(Value::String(text.as_str().into())),
            Expr::InterpolatedString(parts, _) => self.operands(|pass| pass.interpolation(parts)),
            Expr::Variable(name, ..) => match self.find(&name.1, position) {
                Some(variable) => self.named(variable, &name.1, position),
                None => self.temporary(Ty::Any),
            },
            Expr::FnCall(call, _) => self.function_call(call, position),
            Expr::Dot(chain, ..) | Expr::Index(chain, ..) => self.operands(|pass| pass.chain(expression, &chain.lhs)),
            Expr::Stmt(block) => self.gathered(|pass, into| pass.statements(block.statements(), Some(into))),
            Expr::And(..) | Expr::Or(..) => self.gathered(|pass, into| {
                pass.give(Some(into), Value::Boolean(false));
                pass.block(|pass, fails| {
                    pass.condition(expression, true, fails);
                    pass.give(Some(into), Value::Boolean(true));
                });
            }),
            Expr::Coalesce(choices, _) => self.gathered(|pass, into| pass.coalesce(choices, into)),
            Expr::Array(items, _) => {
                self.uncovered("an array", position);
                self.arguments(items);
                self.temporary(Ty::Any)
            }
            Expr::Map(entries, _) => {
                self.uncovered("a map", position);
                entries.0.iter().for_each(|(_, value)| _ = self.expression(value));
                self.temporary(Ty::Any)
            }
            _ => self.unknowable("a closure", position),
        };
        self.depth -= 1;
        operand
    }

    /// The value of something that only the interpreter has.
    pub(super) fn unknowable(&mut self, what: &str, position: Position) -> Operand {
        self.uncovered(what, position);
        self.temporary(Ty::Any)
    }

    /// The variable `name`. It is an error if there is none.
    pub(super) fn find(&mut self, name: &str, position: Position) -> Option<VariableId> {
        let found = self.frame.find(name);
        if found.is_none() {
            let known: Vec<String> = self.frame.scope.iter().map(|(name, _)| variable(name)).collect();
            let error = Error::new(format!("there is no field or variable `{name}`"));
            let error = match name {
                "row" => error.with_help(r#"`row` takes a name in quotes, as in `row["Order date"]`"#),
                _ if !self.functions.is_empty() => {
                    error.with_help("a function sees only its parameters, and the constants of `start` and `include`")
                }
                _ if self.is_before_field(name) => error.with_help("there is no row yet, so no field can be read"),
                _ => error.suggesting(&variable(name), "fields and variables", known.iter().map(String::as_str)),
            };
            self.error(error, position);
        }
        found
    }

    fn coalesce(&mut self, choices: &[Expr], into: VariableId) {
        let Some((last, choices)) = choices.split_last() else { return };
        self.block(|pass, end| {
            for choice in choices {
                let value = pass.expression(choice);
                pass.assign(into, value, false, choice.position());
                let value = pass.read(into);
                let is_null = pass.call(IS_NULL, vec![value], Position::NONE);
                pass.keep(is_null, true, end, Position::NONE);
            }
            pass.expression_into(last, Some(into));
        });
    }

    fn interpolation(&mut self, parts: &[Expr]) -> Operand {
        let mut texts = Vec::new();
        for part in parts.iter().filter(|part| !matches!(part, Expr::StringConstant(text, _) if text.is_empty())) {
            let value = self.expression(part);
            texts.push(self.text("to_string", value, part.position()));
        }
        self.join(texts, true)
    }

    pub(super) fn text(&mut self, function: &str, value: Operand, position: Position) -> Operand {
        if matches!(value.ty, TEXT | Ty::Null) { value } else { self.call(function, vec![value], position) }
    }

    fn join(&mut self, parts: Vec<Operand>, null_is_empty: bool) -> Operand {
        let result = self.temporary(TEXT);
        self.ops.push(Op::Join {
            parts: parts.iter().map(|part| part.slot).collect(),
            result: result.slot,
            null_is_empty,
        });
        parts.into_iter().for_each(|part| self.release(part));
        result
    }

    /// A chain of `+`. From where it is text on, it is joined in one pass.
    pub(super) fn sum(&mut self, call: &FnCallExpr, position: Position) -> Operand {
        let (mut first, mut terms) = (&call.args[0], vec![(&call.args[1], position)]);
        while let Expr::FnCall(call, position) = first
            && let ("+", [left, right]) = (call.name.as_str(), &call.args[..])
        {
            first = left;
            terms.push((right, *position));
        }
        let (mut left, mut texts) = (self.expression(first), Vec::new());
        for (term, position) in terms.into_iter().rev() {
            let operands = [left, self.expression(term)];
            if operands.iter().all(|operand| operand.ty != TEXT) {
                left = self.call("+", operands.into(), position);
                continue;
            }
            // The interpreter makes this call, while the parts wait here for one `Join`.
            if let Ok(site) = self.bind("+", &operands, position) {
                self.preparations.push((site, Vec::new()));
            }
            for operand in operands.into_iter().skip(usize::from(!texts.is_empty())) {
                texts.push(self.text(TEXT_OF, operand, Position::NONE));
            }
            left = Operand { slot: 0, ty: TEXT, role: Role::Temporary };
        }
        if texts.is_empty() { left } else { self.join(texts, false) }
    }

    fn chain(&mut self, chain: &Expr, start: &Expr) -> Operand {
        let links = links(chain);
        // Rhai computes the arguments of the whole chain before its start, which settles what fails first.
        let arguments: Vec<Vec<Operand>> = (links.iter())
            .map(|link| match link {
                Link::Method(call, _) => self.arguments(&call.args),
                Link::Property(..) => Vec::new(),
                Link::Index(index) => vec![self.expression(index)],
            })
            .collect();
        let mut value = self.expression(start);
        if is_optional(chain) {
            self.uncovered("`?.`", chain.position());
        }
        for (link, mut arguments) in links.into_iter().zip(arguments) {
            value = match link {
                Link::Index(index) => self.unknowable("indexing", index.position()),
                Link::Method(call, position) if self.own_function(&call.name, call.args.len()).is_some() => {
                    self.unknowable("a function that is called as a method", position)
                }
                Link::Property(name, position) if value.ty == Ty::Any && name != "len" => {
                    self.unknowable("a map", position)
                }
                Link::Property(name, position) => self.call(name, vec![value], position),
                Link::Method(call, position) => {
                    arguments.insert(0, value);
                    self.call(&call.name, arguments, position)
                }
            };
        }
        value
    }

    /// `value in [a, b, c]`, with literals in the list.
    pub(super) fn membership(&mut self, value: &Expr, items: &[Expr], position: Position) -> Operand {
        let value = self.expression(value);
        let subject = self.variable();
        self.assign(subject, value, true, position);
        self.gathered(|pass, into| {
            pass.give(Some(into), Value::Boolean(true));
            pass.block(|pass, found| {
                for item in items {
                    let operands = vec![pass.expression(item), pass.read(subject)];
                    let equal = pass.call("==", operands, item.position());
                    pass.keep(equal, false, found, position);
                }
                pass.give(Some(into), Value::Boolean(false));
            });
        })
    }
}

/// Rhai nests a chain to the right: each node holds one link, and says of what kind the next is.
fn links(mut node: &Expr) -> Vec<Link<'_>> {
    let mut links = Vec::new();
    while let Expr::Dot(pair, flags, _) | Expr::Index(pair, flags, _) = node {
        let indexed = matches!(node, Expr::Index(..));
        let rest = match &pair.rhs {
            Expr::Dot(rest, ..) | Expr::Index(rest, ..) if !flags.contains(ASTFlags::BREAK) => Some(rest),
            _ => None,
        };
        links.push(match rest.map_or(&pair.rhs, |rest| &rest.lhs) {
            Expr::MethodCall(call, position) if !indexed => Link::Method(call, *position),
            Expr::Property(names, position) if !indexed => Link::Property(&names.2, *position),
            index => Link::Index(index),
        });
        if rest.is_none() {
            break;
        }
        node = &pair.rhs;
    }
    links
}

fn is_optional(node: &Expr) -> bool {
    match node {
        Expr::Dot(pair, flags, _) | Expr::Index(pair, flags, _) => {
            let BinaryExpr { rhs, .. } = &**pair;
            flags.contains(ASTFlags::NEGATED) || is_optional(rhs)
        }
        _ => false,
    }
}
