//! Rewrites a whole script as lines of Rhai. The other modules here add the methods for each kind of construct.

use std::collections::{BTreeMap, BTreeSet};

use oxc_allocator::Allocator;
use oxc_ast::Comment;
use oxc_ast::ast::Program;
use oxc_span::{GetSpan, Span};
use samovar_plugin_api::{Error, Field, Fields, Result, Type};

use super::kind::{Base, Bounds, Kind};
use super::loops::Enclosing;
use super::operators::equal;
use super::value::Value;
use super::variables::{Findings, Flow, OWN_PREFIX};
use crate::outputs::assignment;
use crate::quickjs::parse;
use crate::rhai::Code;
use crate::source::{Source, unsupported};

pub const STATUS: &str = "trans_Status";
/// In the order of Kettle's codes.
pub const STATUSES: [&str; 2] = ["CONTINUE_TRANSFORMATION", "SKIP_TRANSFORMATION"];

/// How much all passes together may do, counted in constructs and in the variables that each has around it.
const MAX_EFFORT: usize = 20_000_000;

pub struct Request<'a> {
    pub script: &'a str,
    pub fields: &'a Fields,
    pub wanted: &'a [Wanted<'a>],
    pub is_compatible: bool,
}

/// A variable, and the field that it becomes.
pub struct Wanted<'a> {
    pub variable: &'a str,
    pub field: String,
    pub kind: Type,
    /// The option that asks for it.
    pub key: String,
}

pub fn translate(request: &Request) -> Result<Vec<String>> {
    let source = Source::new(request.script, "JavaScript")?;
    source.with_deep_stack(|| {
        let allocator = Allocator::default();
        let program = parse(&allocator, source.text, source)?;
        let (mut found, mut effort) = (Findings::default(), 0);
        loop {
            let mut pass = Translator::new(request, source, found.clone(), effort);
            pass.program(&program, request.wanted)?;
            if pass.found == found {
                return Ok(pass.lines);
            }
            (found, effort) = (pass.found, pass.effort);
        }
    })
}

/// The constant for one of `STATUSES`.
pub fn status(code: usize) -> Value {
    Value { code: Code::atom(STATUSES[code]), ..Value::integer(code as i64) }
}

/// One pass over the script.
pub struct Translator<'a> {
    pub source: Source<'a>,
    pub all_fields: &'a Fields,
    /// The fields that the script may be naming.
    pub fields: BTreeMap<&'a str, &'a Field>,
    pub is_compatible: bool,
    pub found: Findings<'a>,
    pub flow: Flow<'a>,
    /// The open Rhai blocks, with the variables that each declares and the position of that.
    pub blocks: Vec<BTreeMap<&'a str, Option<u32>>>,
    pub loops: Vec<Enclosing<'a>>,
    /// The names that follow a `var` so far.
    pub declared: BTreeSet<&'a str>,
    /// Each read and each assignment so far, in order.
    pub reads: Vec<&'a str>,
    pub writes: Vec<&'a str>,
    /// Those that have not been written yet.
    pub comments: &'a [Comment],
    pub lines: Vec<String>,
    depth: usize,
    effort: usize,
}

impl<'a> Translator<'a> {
    fn new(request: &Request<'a>, source: Source<'a>, found: Findings<'a>, effort: usize) -> Self {
        let is_named = |name: &str| source.text.contains(name) || request.wanted.iter().any(|it| it.variable == name);
        let named =
            request.fields.iter().rev().filter(|field| is_named(&field.name) && !field.name.starts_with(OWN_PREFIX));
        let fields: BTreeMap<_, _> = named.map(|field| (field.name.as_str(), field)).collect();
        let kinds = fields.iter().filter_map(|(name, field)| Some((*name, Kind::of_field(field).ok()?))).collect();
        Self {
            source,
            all_fields: request.fields,
            fields,
            is_compatible: request.is_compatible,
            found,
            flow: Flow { kinds, is_dead: false },
            blocks: vec![BTreeMap::new()],
            loops: Vec::new(),
            declared: BTreeSet::new(),
            reads: Vec::new(),
            writes: Vec::new(),
            comments: &[],
            lines: Vec::new(),
            depth: 0,
            effort: effort + request.fields.len(),
        }
    }

    fn program(&mut self, program: &'a Program<'a>, wanted: &'a [Wanted<'a>]) -> Result<()> {
        if let Some(strict) = program.directives.iter().find(|directive| directive.is_use_strict()) {
            return self.at(strict.span, |_| unsupported("strict mode"));
        }
        self.comments = &program.comments;
        self.comments_before(program.body.first().map_or(0, |first| first.span().start));
        for (code, name) in STATUSES.iter().enumerate() {
            if self.source.text.contains(name) || code == 1 && self.found.assigned.contains(STATUS) {
                self.line(format!("const {name} = {code};"));
            }
        }
        self.declare_hoisted()?;
        self.statements(&program.body)?;
        self.comments_before(u32::MAX);
        self.skip_rows()?;
        self.outputs(wanted)
    }

    fn skip_rows(&mut self) -> Result<()> {
        if !self.found.assigned.contains(STATUS) {
            return Ok(());
        }
        let status = self.read(STATUS)?;
        if !matches!(status.kind.base, Base::Whole(Bounds(0.., ..=1))) || status.kind.may_be_missing() {
            return unsupported(format!("setting `{STATUS}` to anything but `{}`", STATUSES.join("` or `")));
        }
        self.line(format!("if {} {{ skip(); }}", equal(status, self::status(1), true)?));
        Ok(())
    }

    fn outputs(&mut self, wanted: &'a [Wanted<'a>]) -> Result<()> {
        let mut settings = Vec::new();
        for (index, output) in wanted.iter().enumerate() {
            let code = self.output(output).map_err(|error| error.with_field(output.variable).with_key(&output.key))?;
            // A field that is set too early would hide a variable from a later output.
            let hides = wanted[index + 1..].iter().any(|later| later.variable == output.field);
            if hides || !settings.is_empty() {
                let kept = format!("{OWN_PREFIX}output_{index}");
                self.line(assignment(&kept, &code));
                settings.push(assignment(&output.field, &Code::atom(kept)));
            } else if code != Code::field(&output.field) && !self.convert_in_place(output, &code, wanted) {
                self.line(assignment(&output.field, &code));
            }
        }
        self.lines.extend(settings);
        Ok(())
    }

    /// Turns `let x = a;` and the output's `let x = f(x);` into `let x = f(a);`, if nothing comes after the first that
    /// could see the difference.
    fn convert_in_place(&mut self, output: &Wanted, code: &Code, wanted: &[Wanted]) -> bool {
        let (name, code) = (output.variable, code.to_string());
        let is_alone = output.field == name && wanted.iter().filter(|other| other.variable == name).count() == 1;
        let function = code.strip_suffix(&format!("({name})")).filter(|function| is_alone && !function.contains('('));
        let head = format!("let {name} = ");
        let Some(at) = self.lines.iter().rposition(|line| line.starts_with(&head)) else { return false };
        let words =
            |line: &String| line.split(|c: char| !c.is_alphanumeric() && c != '_').any(|it| it == name || it == "skip");
        let value = self.lines[at][head.len()..].strip_suffix(';').filter(|value| !value.contains("//"));
        let Some((function, value)) = function.zip(value).filter(|_| !self.lines[at + 1..].iter().any(words)) else {
            return false;
        };
        self.lines[at] = format!("{head}{function}({value});");
        true
    }

    fn output(&mut self, output: &Wanted<'a>) -> Result<Code> {
        if self.wrapped_field(output.variable).is_some() {
            return unsupported("in compatibility mode, an input field as an output");
        }
        let value = if self.is_variable(output.variable) { self.read(output.variable)? } else { Value::undefined() };
        value.into_field(output.kind)
    }

    /// Translates the construct at `span`, within the limits, and points its errors there.
    pub fn at<T>(&mut self, span: Span, translate: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let span = span.start as usize..span.end as usize;
        self.effort += 20 + self.flow.kinds.len();
        if self.effort > MAX_EFFORT {
            return Err(
                Error::new("the JavaScript is too complex to translate").with_help("split it over several steps")
            );
        }
        self.depth += 1;
        self.source.check_depth(self.depth, span.clone())?;
        let result = translate(self).map_err(|error| self.source.locate(error, span));
        self.depth -= 1;
        result
    }

    pub fn line(&mut self, line: String) {
        self.lines.push("    ".repeat(self.blocks.len() - 1) + line.as_str());
    }

    /// Writes `head`, and then `body` as a block that the caller closes.
    pub fn block(&mut self, head: String, body: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.line(head);
        self.blocks.push(BTreeMap::new());
        body(self)?;
        self.blocks.pop();
        Ok(())
    }
}
