//! The user's source, with the limits that both translators keep and the way in which they refuse a construct.

use std::ops::Range;

use samovar_plugin_api::{Error, Result};

const MAX_BYTES: usize = 64 << 10;
/// How deep brackets, statements and operators may nest. A chain such as `a + b + c` counts one for each operator.
const MAX_DEPTH: usize = 200;

/// The stack is sized for a source of which every byte opens a level. Only the pages that are used cost anything.
const STACK_PER_BYTE: usize = 4 << 10;
const LEAST_STACK: usize = 16 << 20;

#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub text: &'a str,
    language: &'static str,
}

impl<'a> Source<'a> {
    pub fn new(text: &'a str, language: &'static str) -> Result<Self> {
        if text.len() > MAX_BYTES {
            return Err(Error::new(format!("the {language} is longer than {} KiB", MAX_BYTES >> 10)));
        }
        let source = Self { text, language };
        let mut depth = 0usize;
        for (at, byte) in text.bytes().enumerate() {
            depth = (depth + usize::from(b"([{".contains(&byte))).saturating_sub(usize::from(b")]}".contains(&byte)));
            source.check_depth(depth, at..at + 1)?;
        }
        Ok(source)
    }

    /// Runs a recursive parser. Counting brackets does not bound its depth: `!!!x` has none, and strings can hide some.
    pub fn with_deep_stack<T: Send>(self, parse: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        std::thread::scope(|scope| {
            let builder = std::thread::Builder::new().stack_size(LEAST_STACK + STACK_PER_BYTE * self.text.len());
            let parser = builder.spawn_scoped(scope, parse);
            let parser = parser.map_err(|cause| Error::new(format!("cannot start the parser: {cause}")))?;
            parser.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    pub fn check_depth(self, depth: usize, span: Range<usize>) -> Result<()> {
        if depth <= MAX_DEPTH {
            return Ok(());
        }
        Err(self.locate(Error::new(format!("the {} nests more than {MAX_DEPTH} levels deep", self.language)), span))
    }

    /// Points an error at `span`, unless it already points at something within.
    pub fn locate(self, error: Error, span: Range<usize>) -> Error {
        if error.excerpt.is_some() { error } else { error.with_excerpt(self.text, span) }
    }
}

/// The error for something that is valid in its language, and has no proven counterpart in Rhai.
pub fn unsupported<T>(what: impl std::fmt::Display) -> Result<T> {
    Err(Error::new(format!("{what} is not supported")).with_help("write this step as a `script` step, in Rhai"))
}
