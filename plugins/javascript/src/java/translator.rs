//! Rewrites one Java expression as a Rhai expression, following Java's rules for types.

use samovar_plugin_api::{Error, Fields, Result};
use tree_sitter::{Node, Parser};

use super::methods::simple_name;
use super::operators::{binary, checked, choose};
use super::value::{Class, Value};
use super::{literals, methods};
use crate::rhai::Code;
use crate::source::{Source, unsupported};

/// The grammar has no entry for a lone expression, so it is parsed inside a statement.
const BEFORE: &str = "(";
const AFTER: &str = "\n);";

/// The fields in `present` are known not to be null.
pub fn translate(expression: &str, scope: &Fields, present: &[String]) -> Result<Value> {
    let source = Source::new(expression, "Java expression")?;
    source.with_deep_stack(|| {
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_java::LANGUAGE.into()).map_err(Error::new)?;
        let body = after_imports(expression);
        let tree = parser.parse([BEFORE, &" ".repeat(expression.len() - body.len()), body, AFTER].concat(), None);
        let tree = tree.ok_or_else(|| Error::new("the Java expression cannot be parsed"))?;
        let mut translator =
            Translator { source, scope, present: present.iter().map(String::as_str).collect(), depth: 0 };

        let (root, end) = (tree.root_node(), BEFORE.len() + expression.len() + AFTER.len() - 1);
        let whole = root.child(0).and_then(|statement| statement.child(0));
        match whole.filter(|whole| whole.kind() == "parenthesized_expression" && whole.end_byte() == end) {
            Some(whole) if !root.has_error() => translator.value(whole),
            _ => {
                Err(source
                    .locate(Error::new("this is not a valid Java expression"), translator.span(first_error(root))))
            }
        }
    })
}

/// An expression may start with imports. All classes that are translated go by their simple names anyway.
fn after_imports(mut expression: &str) -> &str {
    while let Some((_, rest)) = expression.trim_start().strip_prefix("import ").and_then(|it| it.split_once(';')) {
        expression = rest;
    }
    expression
}

fn first_error(mut node: Node) -> Node {
    while let Some(child) = node.children(&mut node.walk()).find(|child| child.has_error()) {
        node = child;
    }
    node
}

struct Translator<'a> {
    source: Source<'a>,
    scope: &'a Fields,
    /// The fields that a test has shown not to be null here.
    present: Vec<&'a str>,
    depth: usize,
}

/// The parts of a node that are neither punctuation nor comments.
fn operands(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| !child.is_extra()).collect()
}

fn part<'t>(node: Node<'t>, name: &str) -> Result<Node<'t>> {
    node.child_by_field_name(name).map_or_else(|| unsupported("this kind of expression"), Ok)
}

impl<'a> Translator<'a> {
    fn span(&self, node: Node) -> std::ops::Range<usize> {
        let within = |offset: usize| offset.saturating_sub(BEFORE.len()).min(self.source.text.len());
        within(node.start_byte())..within(node.end_byte())
    }

    fn text(&self, node: Node) -> &'a str {
        &self.source.text[self.span(node)]
    }

    fn value(&mut self, node: Node) -> Result<Value> {
        self.depth += 1;
        self.source.check_depth(self.depth, self.span(node))?;
        let value = self.construct(node).map_err(|error| self.source.locate(error, self.span(node)));
        self.depth -= 1;
        value
    }

    fn construct(&mut self, node: Node) -> Result<Value> {
        let text = self.text(node);
        match node.kind() {
            "parenthesized_expression" if let [inner] = operands(node)[..] => self.value(inner),
            "null_literal" => Ok(Value::nullable(Code::null(), Class::Null)),
            "true" | "false" => Ok(Value::new(Code::atom(text), Class::Boolean)),
            "decimal_integer_literal" | "hex_integer_literal" | "octal_integer_literal" | "binary_integer_literal" => {
                literals::integer(text)
            }
            "decimal_floating_point_literal" => literals::double(text),
            "string_literal" => literals::text(text, Class::String),
            "character_literal" => literals::text(text, Class::Char),
            "identifier" => self.field(text),
            "unary_expression" => self.unary(self.text(part(node, "operator")?), part(node, "operand")?),
            "binary_expression" => {
                let (left, operator, right) =
                    (part(node, "left")?, self.text(part(node, "operator")?), part(node, "right")?);
                let left_value = self.value(left)?;
                let right = match operator {
                    "&&" | "||" => self.assuming(left, operator == "&&", right)?,
                    _ => self.value(right)?,
                };
                binary(left_value, operator, right)
            }
            "ternary_expression" => {
                let test = part(node, "condition")?;
                let code = self.value(test)?.passed_as(Class::Boolean)?;
                let yes = self.assuming(test, true, part(node, "consequence")?)?;
                choose(code, yes, self.assuming(test, false, part(node, "alternative")?)?)
            }
            "cast_expression" => self.cast(self.text(part(node, "type")?), part(node, "value")?),
            "method_invocation" => self.call(node),
            "object_creation_expression" if operands(node).len() == 2 => {
                let class = self.text(part(node, "type")?);
                if class == "java.sql.Date" {
                    return unsupported("`java.sql.Date`");
                }
                let made = methods::of_class(simple_name(class), "new", &self.arguments(node)?)?;
                made.map_or_else(|| unsupported(format!("this use of `new {class}`")), Ok)
            }
            "field_access" => self.member(node),
            "array_access" => {
                let mut arguments = self.split(part(node, "array")?)?;
                arguments.insert(1, self.value(part(node, "index")?)?.passed_as(Class::Int)?);
                Ok(Value::new(Code::call("java_split_part", arguments), Class::String))
            }
            _ => unsupported("this kind of expression"),
        }
    }

    fn field(&self, name: &str) -> Result<Value> {
        let Some(field) = self.scope.iter().find(|field| field.name == name) else {
            let known = self.scope.iter().map(|field| field.name.as_str());
            return Err(Error::new("the incoming rows have no such field")
                .with_field(name)
                .suggesting(name, "fields", known));
        };
        Ok(Value {
            may_be_null: !self.present.contains(&name),
            ..Value::nullable(Code::field(name), Class::of(field)?)
        })
    }

    /// Translates `node` for the rows in which `test` is `outcome`.
    fn assuming(&mut self, test: Node, outcome: bool, node: Node) -> Result<Value> {
        let known = self.present.len();
        self.note_present(test, outcome);
        let value = self.value(node);
        self.present.truncate(known);
        value
    }

    fn note_present(&mut self, test: Node, outcome: bool) {
        let operator = test.child_by_field_name("operator").map_or("", |operator| self.text(operator));
        match (&operands(test)[..], operator, outcome) {
            ([inner], "", _) if test.kind() == "parenthesized_expression" => self.note_present(*inner, outcome),
            ([inner], "!", _) => self.note_present(*inner, !outcome),
            (both, "&&", true) | (both, "||", false) => both.iter().for_each(|test| self.note_present(*test, outcome)),
            ([name, null] | [null, name], "!=", true) | ([name, null] | [null, name], "==", false)
                if null.kind() == "null_literal" =>
            {
                self.present.push(self.text(*name));
            }
            _ => {}
        }
    }

    fn unary(&mut self, operator: &str, operand: Node) -> Result<Value> {
        if (operator, operand.kind()) == ("-", "decimal_integer_literal") {
            return literals::integer(&format!("-{}", self.text(operand)));
        }
        let value = self.value(operand)?.present();
        match operator {
            "!" => Ok(Value::new(value.passed_as(Class::Boolean)?.negated(), Class::Boolean)),
            "+" if value.class.is_numeric() => Ok(value),
            "-" if value.class.is_numeric() => Ok(checked(value.code.prefixed("-"), value.class)),
            "~" if matches!(value.class, Class::Int | Class::Long) => {
                binary(value, "^", literals::whole(-1, Class::Int))
            }
            _ => unsupported(format!("`{operator}` on {}", value.class)),
        }
    }

    fn cast(&mut self, to: &str, operand: Node) -> Result<Value> {
        let value = self.value(operand)?;
        match (simple_name(to), value.class) {
            ("int", _) => value.cast(Class::Int),
            ("long", _) => value.cast(Class::Long),
            ("double", _) => value.cast(Class::Double),
            ("char", _) => value.cast(Class::Char),
            ("boolean", Class::Boolean) => Ok(value.present()),
            (name, from)
                if let Some(class) = Class::named(name).filter(|class| [*class, Class::Null].contains(&from)) =>
            {
                Ok(Value { class, ..value.boxed() })
            }
            (_, from) => unsupported(format!("a cast from {from} to `{to}`")),
        }
    }

    fn arguments(&mut self, call: Node) -> Result<Vec<Value>> {
        let arguments = operands(part(call, "arguments")?);
        // Those of a list or a format become a chain of operators.
        self.source.check_depth(arguments.len(), self.span(call))?;
        arguments.into_iter().map(|argument| self.value(argument)).collect()
    }

    /// The class that `node` names, unless it is an expression.
    fn class(&self, node: Node) -> Option<&'a str> {
        let text = self.text(node);
        let first = text.split('.').next()?;
        let is_path = matches!(node.kind(), "identifier" | "field_access") && !text.contains(['(', '"', '[']);
        // Packages have small letters, so a second name with a capital is a constant of the class.
        let mut from_class = text.split('.').skip_while(|name| !name.starts_with(char::is_uppercase));
        let is_class = from_class.next().is_some() && from_class.next().is_none();
        (is_path && is_class && !self.scope.iter().any(|field| field.name == first)).then(|| simple_name(text))
    }

    fn call(&mut self, call: Node) -> Result<Value> {
        let (object, name) = (part(call, "object")?, self.text(part(call, "name")?));
        let (result, owner) = match self.class(object) {
            Some(class) => (methods::of_class(class, name, &self.arguments(call)?)?, format!("`{class}`")),
            None => {
                let (object, arguments) = (self.value(object)?, self.arguments(call)?);
                let owner = object.class.to_string();
                (methods::of_object(object, name, &arguments)?, owner)
            }
        };
        result.map_or_else(|| unsupported(format!("this call of `{name}` on {owner}")), Ok)
    }

    fn member(&mut self, access: Node) -> Result<Value> {
        let (object, name) = (part(access, "object")?, self.text(part(access, "field")?));
        match (self.class(object), name) {
            (Some(class), _) if let Some(constant) = methods::constant(class, name) => Ok(constant),
            (None, "length") => Ok(Value::new(Code::call("java_split_count", self.split(object)?), Class::Int)),
            _ => unsupported(format!("`{}`", self.text(access))),
        }
    }

    /// The text, any limit and the pattern of `text.split(pattern[, limit])`, which is the only array.
    fn split(&mut self, call: Node) -> Result<Vec<Code>> {
        if call.kind() == "method_invocation"
            && self.text(part(call, "name")?) == "split"
            && let arguments @ ([_] | [_, _]) = &self.arguments(call)?[..]
        {
            let text = self.value(part(call, "object")?)?.passed_as(Class::String);
            let passed =
                arguments.iter().zip([Class::String, Class::Int]).map(|(it, class)| it.clone().passed_as(class));
            return [text].into_iter().chain(passed.rev()).collect();
        }
        unsupported("an array that is not the result of `split`")
    }
}
