//! Finds where a script relies on Kettle's habit of wrapping the values of fields, or on its other quirks.

use std::collections::BTreeSet;

use oxc_allocator::Allocator;
use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};

use crate::quickjs::{Script, is_constant, parse};
use crate::source::Source;

const TRUTH: &str = "a script tests a field for truth, and here 0, false and the empty text are false, where Kettle takes any value for true";
const STRICT: &str =
    "a script compares a field with `switch` or `===`, which here goes by its value, where Kettle finds no match";
const OCTAL: &str =
    "a script calls `parseInt` with no radix, and here a leading 0 is decimal, where Kettle reads it as octal";
const TRUNC: &str = "a script calls `trunc`, which here cuts towards zero, where Kettle rounds down";

pub fn differences(script: &Script) -> Vec<String> {
    let Ok(source) = Source::new(&script.code, "JavaScript") else { return Vec::new() };
    let assigned = script.globals.iter().flat_map(|globals| &globals.written);
    let fields = script.globals.iter().flat_map(|globals| &globals.read_early);
    let own: BTreeSet<&String> = assigned.collect();
    let fields = fields.filter(|name| !own.contains(name) && !is_constant(name)).cloned().collect();
    let found = source.with_deep_stack(|| {
        let (allocator, mut finder) = (Allocator::default(), Finder { fields, found: BTreeSet::new() });
        finder.visit_program(&parse(&allocator, &script.code, source)?);
        Ok(finder.found)
    });
    found.unwrap_or_default().into_iter().collect()
}

struct Finder {
    /// What the script reads and never sets.
    fields: BTreeSet<String>,
    found: BTreeSet<String>,
}

impl Finder {
    fn note(&mut self, difference: &str, value: &Expression) {
        if let Expression::Identifier(name) = value
            && self.fields.contains(name.name.as_str())
        {
            self.found.insert(format!("{difference}: field `{}`", name.name));
        }
    }

    fn test(&mut self, value: &Expression) {
        match value {
            Expression::LogicalExpression(both) => self.test(&both.right),
            value => self.note(TRUTH, value),
        }
    }
}

impl<'a> Visit<'a> for Finder {
    fn visit_statement(&mut self, it: &Statement<'a>) {
        match it {
            Statement::IfStatement(it) => self.test(&it.test),
            Statement::WhileStatement(it) => self.test(&it.test),
            Statement::SwitchStatement(it) => self.note(STRICT, &it.discriminant),
            _ => {}
        }
        walk::walk_statement(self, it);
    }

    fn visit_expression(&mut self, it: &Expression<'a>) {
        match it {
            Expression::ConditionalExpression(it) => self.test(&it.test),
            Expression::LogicalExpression(it) => self.test(&it.left),
            Expression::UnaryExpression(it) if it.operator.is_not() => self.test(&it.argument),
            Expression::BinaryExpression(it) if matches!(it.operator.as_str(), "===" | "!==") => {
                for (side, other) in [(&it.left, &it.right), (&it.right, &it.left)] {
                    if !other.is_null_or_undefined() {
                        self.note(STRICT, side);
                    }
                }
            }
            Expression::CallExpression(call) if call.arguments.len() == 1 => {
                let quirk = [("parseInt", OCTAL), ("trunc", TRUNC)]
                    .into_iter()
                    .find(|(name, _)| call.callee.is_specific_id(name));
                self.found.extend(quirk.map(|(_, difference)| difference.to_owned()));
            }
            _ => {}
        }
        walk::walk_expression(self, it);
    }
}
