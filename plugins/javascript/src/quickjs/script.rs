//! A user's script, read before it runs: as code for QuickJS, and as what it mentions.

use std::collections::BTreeSet;
use std::ops::Range;

use oxc_allocator::Allocator;
use oxc_ast::ast::Program;
use oxc_parser::{ParseOptions, Parser};
use oxc_span::SourceType;
use rquickjs::Ctx;
use samovar_plugin_api::{Error, Result};

use super::state::{Globals, globals};
use super::{Compiled, rhino};
use crate::source::Source;

/// Through these a script can reach a variable without naming it in its code.
const INDIRECT: [&str; 5] = ["eval", "Function", "globalThis", "this", "LoadScriptFile"];

pub struct Script {
    /// The option that holds it.
    pub key: String,
    pub text: String,
    /// The same for QuickJS, line for line.
    pub code: String,
    /// The names of the properties that it uses.
    properties: BTreeSet<String>,
    /// `None` if it is too large to be looked into, and so may do anything.
    pub globals: Option<Globals>,
}

impl Script {
    pub fn new(key: &str, text: &str) -> Result<Self> {
        let (key, code) = (key.to_owned(), text.to_owned());
        let unread = Self { key, text: code.clone(), code, properties: BTreeSet::new(), globals: None };
        let Ok(source) = Source::new(text, "JavaScript") else { return Ok(unread) };
        let read = source.with_deep_stack(|| {
            let (allocator, parsable) = (Allocator::default(), rhino::parsable(text));
            let program = parse(&allocator, &parsable, source)?;
            Ok((rhino::adapt(&program, text), globals(&program)))
        });
        let ((code, properties), globals) = read.map_err(|error| error.with_key(&unread.key))?;
        Ok(Self { code, properties, globals: Some(globals), ..unread })
    }

    pub fn compile<'js>(&self, ctx: &Ctx<'js>) -> rquickjs::Result<Compiled<'js>> {
        // Rhino has no strict mode, and after a `;` no script can ask for it.
        Compiled::new(ctx, &self.key, &format!(";{}", self.code))
    }

    /// Whether it may use the global `name`. Where that is not plain, Kettle's rule holds: the text has the name.
    pub fn mentions(&self, name: &str) -> bool {
        match &self.globals {
            Some(globals) if !INDIRECT.iter().any(|name| globals.named.contains(*name)) => globals.named.contains(name),
            _ => self.text.contains(name),
        }
    }

    /// As [`mentions`](Self::mentions), or as a method.
    pub fn calls(&self, name: &str) -> bool {
        self.mentions(name) || self.properties.contains(name)
    }

    pub fn assigns(&self, name: &str) -> bool {
        self.globals.as_ref().is_some_and(|globals| globals.written.contains(name))
    }

    pub fn blame(&self, error: Error, span: Option<Range<usize>>) -> Error {
        span.into_iter().fold(error.with_key(&self.key), |error, span| error.with_excerpt(&self.text, span))
    }
}

/// `text` is that of `source`, or has its positions.
pub fn parse<'a>(allocator: &'a Allocator, text: &'a str, source: Source) -> Result<Program<'a>> {
    let options = ParseOptions { preserve_parens: false, ..ParseOptions::default() };
    let parsed = Parser::new(allocator, text, SourceType::script()).with_options(options).parse();
    let Some(fault) = parsed.diagnostics.errors().next() else { return Ok(parsed.program) };
    let span = fault.labels.first().map_or(0..0, |at| at.offset() as usize..(at.offset() + at.len()) as usize);
    let error = match text.split_at_checked(span.start) {
        Some((before, rest)) if rhino::is_e4x(before, rest) => rhino::no_e4x(),
        _ => Error::new(format!("the JavaScript is not valid: {}", fault.message)),
    };
    Err(source.locate(error, span))
}
