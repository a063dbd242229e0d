//! A script's text with Rhai's syntax tree of it, and the way from a position in the tree back to an excerpt.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use rhai::{AST, Engine, OptimizationLevel, Position, Stmt, Token};
use samovar_plugin_api::{Error, Result};
use samovar_toolkit::values::Value;

use crate::spelling::quote;

/// How deep expressions and blocks may nest. Each operator of a chain and each `else if` counts as a level.
pub(crate) const MAX_NESTING: usize = 500;

/// Rhai's positions count lines and columns in 16 bits.
const MAX_POSITION: usize = u16::MAX as usize - 1;

#[derive(Default)]
pub(crate) struct Source {
    pub text: String,
    /// The field that it computes, which its errors name.
    pub field: Option<String>,
    pub tree: AST,
    /// The values of `switch` cases, by the hashes that the tree has in their place.
    pub cases: HashMap<u64, Value>,
    /// Where each `row["name"]` stands.
    references: HashMap<Position, Range<usize>>,
    line_starts: Vec<usize>,
}

impl Source {
    pub fn parse(text: &str, field: Option<&str>) -> Result<Self> {
        let line_starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        let mut source =
            Self { text: text.to_owned(), field: field.map(str::to_owned), line_starts, ..Self::default() };
        if source.line_starts.len() > MAX_POSITION || text.lines().any(|line| line.len() > MAX_POSITION) {
            let message = format!("a script may have {MAX_POSITION} lines, each of as many bytes");
            return Err(source.blame(Error::new(message), Position::NONE));
        }
        let tokens = source.read(text, HashMap::new())?;
        source.resolve_references(&tokens)?;
        if tokens.iter().any(|(token, _)| *token == Token::Switch) {
            source.cases = hash_literals(&tokens);
        }
        Ok(source)
    }

    /// Parses `text`, with the identifiers at some positions renamed, and gives its tokens.
    fn read(&mut self, text: &str, names: HashMap<Position, String>) -> Result<Vec<(Token, Position)>> {
        let tokens = Arc::new(Mutex::new(Vec::new()));
        let seen = tokens.clone();
        let mut parser = parser();
        // Rhai marks this hook as deprecated only to say that it may change, and its version is pinned.
        #[allow(deprecated)]
        parser.on_parse_token(move |token, position, _| {
            let token = match (token, names.get(&position)) {
                (Token::Identifier(_), Some(name)) => Token::Identifier(Box::new(name.into())),
                // Rows have no type for one character, so `'a'` is text.
                (Token::CharConstant(character), _) => Token::StringConstant(Box::new(character.to_string().into())),
                (token, _) => token,
            };
            seen.lock().push((token.clone(), position));
            token
        });
        self.tree = parser.compile(text).map_err(|cause| self.blame(sentence(&cause.0.to_string()), cause.1))?;
        Ok(std::mem::take(&mut tokens.lock()))
    }

    /// Makes each `row["name"]` a variable of that name, so that both spellings of a field are one thing.
    fn resolve_references(&mut self, tokens: &[(Token, Position)]) -> Result<()> {
        let (mut blanked, mut copied, mut names) = (String::new(), 0, HashMap::new());
        for (index, window) in tokens.windows(4).enumerate() {
            if let [(Token::Identifier(row), start), (Token::LeftBracket, _), name, (Token::RightBracket, end)] = window
                && let (Token::StringConstant(name), _) = name
                && row.as_str() == "row"
                && index.checked_sub(1).is_none_or(|before| tokens[before].0 != Token::Period)
            {
                let span = self.offset(*start)..self.offset(*end) + 1;
                let subscript = span.start + row.len()..span.end;
                blanked.push_str(&self.text[copied..subscript.start]);
                blanked.extend(self.text[subscript].chars().map(|blank| if blank == '\n' { blank } else { ' ' }));
                copied = span.end;
                names.insert(*start, name.to_string());
                self.references.insert(*start, span);
            }
        }
        if !names.is_empty() {
            blanked.push_str(&self.text[copied..]);
            self.read(&blanked, names)?;
        }
        Ok(())
    }

    fn offset(&self, position: Position) -> usize {
        let line = position.line().and_then(|line| self.line_starts.get(line - 1));
        let Some(&start) = line else { return self.text.len() };
        let column = self.text[start..].char_indices().nth(position.position().unwrap_or(1) - 1);
        column.map_or(self.text.len(), |(at, _)| start + at)
    }

    /// The word or operator at `position`.
    fn span(&self, position: Position) -> Range<usize> {
        if let Some(span) = self.references.get(&position) {
            return span.clone();
        }
        let start = self.offset(position);
        let rest = &self.text[start..];
        let run = |belongs: fn(char) -> bool| rest.len() - rest.trim_start_matches(belongs).len();
        let word = run(|character| character.is_alphanumeric() || character == '_');
        let operator = run(|character| "+-*/%<>=!&|^?.".contains(character));
        start..start + word.max(operator).max(rest.chars().next().map_or(0, char::len_utf8))
    }

    /// Adds the excerpt at `position`, and the field that the source computes.
    pub fn blame(&self, mut error: Error, position: Position) -> Error {
        if !position.is_none() {
            error = error.with_excerpt(&self.text, self.span(position));
        }
        match &self.field {
            Some(field) => error.with_field(field),
            None => error,
        }
    }
}

/// One of Rhai's messages, in the manner of ours.
pub(crate) fn sentence(message: &str) -> Error {
    let mut characters = message.chars();
    let first = characters.next().map(|first| first.to_ascii_lowercase());
    Error::new(first.into_iter().chain(characters).collect::<String>())
}

fn parser() -> Engine {
    let mut parser = Engine::new_raw();
    // The optimiser would fold constants with Rhai's operators in place of ours.
    parser.set_optimization_level(OptimizationLevel::None).set_max_expr_depths(MAX_NESTING, MAX_NESTING);
    parser.disable_symbol("eval");
    parser
}

/// Rhai keeps only the hash of a case's value. A `switch` over every literal of the script shows which is whose.
fn hash_literals(tokens: &[(Token, Position)]) -> HashMap<u64, Value> {
    let (mut texts, mut integers) = (BTreeSet::new(), BTreeSet::new());
    for (token, _) in tokens {
        match token {
            Token::StringConstant(text) => texts.extend([text.as_str()]),
            Token::IntegerConstant(value) => integers.extend([*value, value.wrapping_neg()]),
            _ => {}
        }
    }
    let mut literals = vec![("()".to_owned(), Value::Null)];
    literals.extend([true, false].map(|value| (value.to_string(), Value::Boolean(value))));
    literals.extend(texts.into_iter().map(|text| (quote(text), Value::String(text.into()))));
    literals.extend(integers.into_iter().map(|value| (value.to_string(), Value::Integer(value))));
    let arms: String = literals.iter().map(|(literal, _)| format!("{literal} => 0,\n")).collect();
    let probe = parser().compile(format!("switch 0 {{ {arms} }}")).unwrap_or_default();
    let [Stmt::Switch(switch, _)] = probe.statements() else { return HashMap::new() };
    switch.1.cases.iter().map(|(hash, case)| (*hash, literals[case.blocks[0]].1.clone())).collect()
}

/// Runs `work` where the deepest script that the limits allow cannot overflow the stack, whatever thread calls.
pub(crate) fn with_deep_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    /// Only address space: pages are taken as they are touched.
    const STACK: usize = if cfg!(debug_assertions) { 1 << 30 } else { 256 << 20 };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK).spawn_scoped(scope, work);
        let thread = thread.map_err(|cause| Error::new(format!("cannot start a thread for the script: {cause}")))?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
