//! Conditions, branches and loops, all as rows that leave for the end of a block.

use rhai::{Expr, FlowControl, Position, RangeCase, SwitchCasesCollection};
use samovar_plugin_api::{Error, Type};
use samovar_toolkit::values::Value;

use super::call::MAX_SIZE;
use super::operand::Operand;
use super::{Loop, Pass, Ty, VariableId, Way};
use crate::code::{Label, Op};
use crate::operators::{IS_NULL, RANGE};

/// What a case of a `switch` matches.
enum Pattern {
    Value(Value),
    Between(i64, i64),
}

impl Pass<'_> {
    /// Keeps the rows in which `test` is `wanted`, and sends the others to a label.
    pub(super) fn condition(&mut self, test: &Expr, wanted: bool, others: Label) {
        match (test, wanted) {
            (Expr::BoolConstant(value, _), _) if *value == wanted => {}
            (Expr::And(all, _), true) | (Expr::Or(all, _), false) => {
                all.iter().for_each(|test| self.condition(test, wanted, others));
            }
            (Expr::And(any, _) | Expr::Or(any, _), _) => self.block(|pass, settled| {
                any.iter().for_each(|test| pass.condition(test, !wanted, settled));
                pass.ops.push(Op::Leave(others));
            }),
            _ => {
                let value = self.expression(test);
                self.keep(value, wanted, others, test.position());
            }
        }
    }

    pub(super) fn keep(&mut self, test: Operand, wanted: bool, others: Label, position: Position) {
        if let Some(kind) = test.ty.kind().filter(|kind| *kind != Type::Boolean) {
            let error = Error::new(format!("a condition must be true or false, and this is of type {kind}"));
            self.error(error.with_help("compare it with something, as in `x != ()`"), position);
        }
        self.ops.push(Op::Keep { test: test.slot, wanted, others, source: self.source.clone(), position });
        self.release(test);
    }

    pub(super) fn branch(&mut self, flow: &FlowControl, into: Option<VariableId>) {
        self.block(|pass, end| {
            if into.is_none() && flow.branch.is_empty() {
                pass.condition(&flow.expr, true, end);
                return pass.statements(flow.body.statements(), None);
            }
            pass.block(|pass, otherwise| {
                pass.condition(&flow.expr, true, otherwise);
                pass.statements(flow.body.statements(), into);
                pass.ops.push(Op::Leave(end));
            });
            pass.statements(flow.branch.statements(), into);
        });
    }

    /// Compares a variable with a constant.
    fn test(&mut self, variable: VariableId, operator: &str, value: Value) -> Operand {
        let operands = vec![self.read(variable), self.constant(value)];
        self.call(operator, operands, Position::NONE)
    }

    pub(super) fn switch(&mut self, value: &Expr, switch: &SwitchCasesCollection, into: Option<VariableId>) {
        let (position, value, subject) = (value.position(), self.expression(value), self.variable());
        let kind = value.ty.kind();
        if kind.is_some_and(|kind| !matches!(kind, Type::String | Type::Integer | Type::Boolean)) {
            self.uncovered("a `switch` on something other than text, Integers or Booleans", position);
        }
        self.assign(subject, value, true, position);
        let mut values: Vec<Vec<Pattern>> = switch.expressions.iter().map(|_| Vec::new()).collect();
        let mut ranges: Vec<Vec<Pattern>> = switch.expressions.iter().map(|_| Vec::new()).collect();
        for (hash, case) in &switch.cases {
            match self.source.cases.get(hash) {
                Some(value) => case.blocks.iter().for_each(|&arm| values[arm].push(Pattern::Value(value.clone()))),
                // Rhai lists a range among the values too.
                None if case.blocks.iter().all(|arm| switch.ranges.iter().any(|range| range.index() == *arm)) => {}
                None => self.uncovered("a case that is not text, an Integer or a Boolean", position),
            }
        }
        for range in &switch.ranges {
            ranges[range.index()].push(match range {
                RangeCase::ExclusiveInt(range, _) => Pattern::Between(range.start, range.end - 1),
                RangeCase::InclusiveInt(range, _) => Pattern::Between(*range.start(), *range.end()),
            });
        }
        // Rhai tries all cases of one value before any range.
        let by_value = values.into_iter().enumerate().filter(|(arm, own)| !own.is_empty() || ranges[*arm].is_empty());
        let by_value: Vec<(usize, Vec<Pattern>)> = by_value.filter(|(arm, _)| Some(*arm) != switch.def_case).collect();
        let by_range = ranges.into_iter().enumerate().filter(|(_, own)| !own.is_empty());
        let mut compiled = vec![false; switch.expressions.len()];
        self.block(|pass, end| {
            for (arm, patterns) in by_value.into_iter().chain(by_range) {
                // An arm with both kinds of case is compiled twice, which nesting would multiply.
                if std::mem::replace(&mut compiled[arm], true) && pass.size > MAX_SIZE {
                    pass.uncovered("a very large script", position);
                    continue;
                }
                pass.block(|pass, next| {
                    pass.block(|pass, matched| {
                        patterns.into_iter().for_each(|pattern| pass.pattern(subject, pattern, matched, position));
                        pass.ops.push(Op::Leave(next));
                    });
                    pass.condition(&switch.expressions[arm].lhs, true, next);
                    pass.expression_into(&switch.expressions[arm].rhs, into);
                    pass.ops.push(Op::Leave(end));
                });
            }
            match switch.def_case {
                Some(arm) => pass.expression_into(&switch.expressions[arm].rhs, into),
                None => pass.give(into, Value::Null),
            }
        });
    }

    /// Sends the rows that match to a label. Unlike `==`, a case tells null from an empty text.
    fn pattern(&mut self, subject: VariableId, pattern: Pattern, matched: Label, position: Position) {
        let (given, wanted) = match &pattern {
            Pattern::Value(value) => (self.learnt[subject].ty.kind(), value.kind()),
            Pattern::Between(..) => (self.learnt[subject].ty.kind(), Some(Type::Integer)),
        };
        let ranges_over_numbers = matches!(pattern, Pattern::Between(..)) && given == Some(Type::Number);
        if let (Some(given), Some(wanted), false) = (given, wanted, ranges_over_numbers || given == wanted) {
            self.error(Error::new(format!("a case of type {wanted} never matches this {given}")), position);
        }
        self.block(|pass, differs| {
            let value = pass.read(subject);
            let is_null = pass.call(IS_NULL, vec![value], Position::NONE);
            pass.keep(is_null, wanted.is_none(), differs, position);
            let tests = match pattern {
                _ if given != wanted => Vec::new(),
                Pattern::Value(value) => vec![("==", value)],
                Pattern::Between(low, high) => vec![(">=", Value::Integer(low)), ("<=", Value::Integer(high))],
            };
            for (operator, value) in tests {
                let holds = pass.test(subject, operator, value);
                pass.keep(holds, true, differs, position);
            }
            pass.ops.push(Op::Leave(matched));
        });
    }

    /// A loop of what `compile` adds, which is given the way out.
    fn repeat(&mut self, into: Option<VariableId>, compile: impl FnOnce(&mut Self, Way)) {
        self.give(into, Value::Null);
        self.block(|pass, end| {
            pass.loops.push(Loop { end, once: Vec::new() });
            let body = pass.capture(|pass| compile(pass, Way { label: end, into }));
            let once = pass.loops.pop().map(|finished| finished.once).unwrap_or_default();
            pass.ops.push(Op::Loop { body, once });
        });
    }

    fn body(&mut self, flow: &FlowControl, out: Way, next: Label) {
        let enclosing = self.loop_ways.replace((out, next));
        self.statements(flow.body.statements(), None);
        self.loop_ways = enclosing;
    }

    pub(super) fn while_loop(&mut self, flow: &FlowControl, into: Option<VariableId>) {
        self.repeat(into, |pass, out| {
            pass.condition(&flow.expr, true, out.label);
            pass.block(|pass, next| pass.body(flow, out, next));
        });
    }

    /// In Rhai's `do`, a `continue` passes over the condition.
    pub(super) fn do_loop(&mut self, flow: &FlowControl, goes_on: bool, into: Option<VariableId>) {
        self.repeat(into, |pass, out| {
            pass.block(|pass, next| {
                pass.body(flow, out, next);
                pass.condition(&flow.expr, goes_on, out.label);
            });
        });
    }

    pub(super) fn for_loop(&mut self, name: &str, index: Option<&str>, flow: &FlowControl, into: Option<VariableId>) {
        let (position, names) = (flow.expr.position(), self.frame.scope.len());
        match &flow.expr {
            Expr::FnCall(range, _) if index.is_none() && matches!(range.name.as_str(), ".." | "..=") => {
                let bounds = self.arguments(&range.args);
                let variables = [self.variable(), self.variable()];
                bounds
                    .into_iter()
                    .zip(variables)
                    .for_each(|(bound, variable)| self.assign(variable, bound, true, position));
                self.count(name, variables, range.name == "..=", flow, into);
            }
            items => {
                self.uncovered("a `for` over something other than a range", position);
                self.expression(items);
                let counts =
                    matches!(items, Expr::FnCall(call, _) if matches!(call.name.as_str(), "range" | ".." | "..="));
                let item = if counts { Ty::Of(Type::Integer) } else { Ty::Any };
                for (name, ty) in index.map(|index| (index, Ty::Of(Type::Integer))).into_iter().chain([(name, item)]) {
                    let value = self.temporary(ty);
                    self.declare(name, value, position);
                }
                self.repeat(into, |pass, out| pass.body(flow, out, out.label));
            }
        }
        self.frame.scope.truncate(names);
    }

    /// A `for` from the value of `counter` up to that of `end`.
    fn count(
        &mut self,
        name: &str,
        [counter, end]: [VariableId; 2],
        inclusive: bool,
        flow: &FlowControl,
        into: Option<VariableId>,
    ) {
        let position = flow.expr.position();
        let compare = |pass: &mut Self, operator: &str, position: Position| {
            let bounds = vec![pass.read(counter), pass.read(end)];
            pass.call(operator, bounds, position)
        };
        let checked = compare(self, RANGE, position);
        self.release(checked);
        self.repeat(into, |pass, out| {
            let within = compare(pass, if inclusive { "<=" } else { "<" }, Position::NONE);
            pass.keep(within, true, out.label, position);
            let value = pass.read(counter);
            pass.declare(name, value, position);
            pass.block(|pass, next| pass.body(flow, out, next));
            if inclusive {
                let has_more = compare(pass, "<", Position::NONE);
                pass.keep(has_more, true, out.label, position);
            }
            let next = pass.test(counter, "+", Value::Integer(1));
            pass.assign(counter, next, true, position);
        });
    }
}
