//! Rewrites what Rhino, Kettle's interpreter, has and QuickJS lacks. No edit adds or removes a line.
//!
//! | Rhino | QuickJS |
//! | --- | --- |
//! | `for each (x in all)` | `for (x of $values(all))` |
//! | `text.length()`, of a Java string | `text.$length()` |
//! | `split`, `replace` and `charAt` of a Java string | `$split`, `$replace` and `$charAt` |
//! | a top-level `const`, which each row declares again | `var` |

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use oxc_ast::ast::{
    Argument, AssignmentExpression, CallExpression, Expression, ForInStatement, Program, Statement,
    StaticMemberExpression, VariableDeclarator,
};
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;
use samovar_plugin_api::Error;

/// Methods that only Java objects have, and that give a Java string.
const MAKING: [&str; 6] = ["getString", "format", "replaceAll", "replaceFirst", "encodeToString", "getProperty"];
/// Methods that give a Java string for a Java string.
const KEEPING: [&str; 7] = ["trim", "toUpperCase", "toLowerCase", "substring", "concat", "replace", "toString"];

/// `text` with blanks for the `each` of a `for each`. That also hits strings, so it only serves to find the loops.
pub fn parsable(text: &str) -> String {
    let mut parsable = text.to_owned();
    for (at, word) in text.match_indices("each") {
        let (before, after) = (text[..at].trim_end(), text[at + word.len()..].trim_start());
        let is_keyword = |start: &str| !start.ends_with(|c: char| c.is_alphanumeric() || "_$.".contains(c));
        if before.len() < at && before.strip_suffix("for").is_some_and(is_keyword) && after.starts_with('(') {
            parsable.replace_range(at..at + word.len(), "    ");
        }
    }
    parsable
}

/// Whether a syntax error between `before` and `rest` is XML in the code, or a path into it.
pub fn is_e4x(before: &str, rest: &str) -> bool {
    let follows_dot = before.ends_with('.') && rest.starts_with(['.', '@', '*', '(']);
    follows_dot || ["<", "@", "::", "default xml"].iter().any(|start| rest.starts_with(start))
}

pub fn no_e4x() -> Error {
    Error::new("E4X, which is XML in JavaScript, is not supported").with_help("read the XML with an `xml-input` step")
}

/// The code for `text`, which `program` is the tree of, and the names of the properties in it.
pub fn adapt(program: &Program, text: &str) -> (String, BTreeSet<String>) {
    let mut adapter = Adapter { text, edits: Vec::new(), java_strings: BTreeMap::new(), properties: BTreeSet::new() };
    for statement in &program.body {
        if let Statement::VariableDeclaration(declaration) = statement {
            let start = declaration.span.start as usize;
            adapter.edits.push((start..start + declaration.kind.as_str().len(), "var"));
        }
    }
    adapter.visit_program(program);
    adapter.edits.sort_by_key(|(range, _)| (range.start, range.end));
    let (mut code, mut copied) = (String::new(), 0);
    for (range, replacement) in adapter.edits {
        code.extend([&text[copied..range.start], replacement]);
        copied = range.end;
    }
    (code + &text[copied..], adapter.properties)
}

struct Adapter<'t> {
    text: &'t str,
    edits: Vec<(Range<usize>, &'static str)>,
    /// For each variable, whether its last assignment so far was of a Java string.
    java_strings: BTreeMap<String, bool>,
    properties: BTreeSet<String>,
}

impl Adapter<'_> {
    fn is_java_string(&self, expression: &Expression) -> bool {
        match expression {
            Expression::Identifier(id) => self.java_strings.get(id.name.as_str()) == Some(&true),
            Expression::NewExpression(new) => new.callee.span().source_text(self.text).ends_with("java.lang.String"),
            Expression::CallExpression(call) if let Expression::StaticMemberExpression(member) = &call.callee => {
                let name = member.property.name.as_str();
                MAKING.contains(&name) || KEEPING.contains(&name) && self.is_java_string(&member.object)
            }
            _ => false,
        }
    }

    fn note_assignment(&mut self, name: Option<&str>, value: Option<&Expression>) {
        if let Some((name, value)) = name.zip(value.filter(|value| !value.is_null())) {
            self.java_strings.insert(name.to_owned(), self.is_java_string(value));
        }
    }

    fn insert(&mut self, at: u32, text: &'static str) {
        self.edits.push((at as usize..at as usize, text));
    }

    /// Replaces the first `word` within `start..end`, if there is one.
    fn replace(&mut self, start: u32, end: u32, word: &str, by: &'static str) -> bool {
        let found = self.text[start as usize..end as usize].find(word).map(|at| start as usize + at);
        self.edits.extend(found.map(|at| (at..at + word.len(), by)));
        found.is_some()
    }
}

impl<'a> Visit<'a> for Adapter<'_> {
    fn visit_for_in_statement(&mut self, it: &ForInStatement<'a>) {
        let is_each = self.text[it.span.start as usize + "for".len()..].trim_start().starts_with("each");
        if is_each && self.replace(it.span.start, it.left.span().start, "each", "") {
            self.replace(it.left.span().end, it.right.span().start, "in", "of ");
            self.insert(it.right.span().start, "$values(");
            self.insert(it.right.span().end, ")");
        }
        walk::walk_for_in_statement(self, it);
    }

    fn visit_call_expression(&mut self, it: &CallExpression<'a>) {
        if let Expression::StaticMemberExpression(member) = &it.callee {
            let is_javas = match (member.property.name.as_str(), it.arguments.first()) {
                ("length", None) => true,
                (_, Some(Argument::RegExpLiteral(_))) => false,
                ("split" | "replace" | "charAt", _) => self.is_java_string(&member.object),
                _ => false,
            };
            if is_javas {
                self.insert(member.property.span.start, "$");
            }
        }
        walk::walk_call_expression(self, it);
    }

    fn visit_static_member_expression(&mut self, it: &StaticMemberExpression<'a>) {
        self.properties.insert(it.property.name.to_string());
        walk::walk_static_member_expression(self, it);
    }

    fn visit_variable_declarator(&mut self, it: &VariableDeclarator<'a>) {
        walk::walk_variable_declarator(self, it);
        self.note_assignment(it.id.get_binding_identifier().map(|id| id.name.as_str()), it.init.as_ref());
    }

    fn visit_assignment_expression(&mut self, it: &AssignmentExpression<'a>) {
        walk::walk_assignment_expression(self, it);
        let name = if it.left.is_member_expression() { None } else { it.left.get_identifier_name() };
        self.note_assignment(name, Some(&it.right));
    }
}
