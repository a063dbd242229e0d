//! One text of a script: how it is parsed, and the way from a position in its tree back to its characters.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use rhai::{AST, Position, Token};
use samovar_plugin_api::{Error, Excerpt, Result};

use super::{parser, sentence};

/// Rhai's positions count lines and columns in 16 bits.
const MAX_POSITION: usize = u16::MAX as usize - 1;

pub(super) type Tokens = Vec<(Token, Position)>;

/// A text, and where the user wrote it.
#[derive(Default)]
pub(crate) struct Written {
    pub text: String,
    /// The option that holds it, or that names its file.
    pub key: Option<String>,
    pub file: Option<String>,
}

pub(super) struct Piece {
    pub written: Written,
    /// The lines of the pieces before it. Its own are numbered after those, so that a position tells its piece.
    pub lines_before: usize,
    line_starts: Vec<usize>,
    /// Where each `row["name"]` stands.
    references: HashMap<Position, Range<usize>>,
}

impl Piece {
    pub fn new(written: Written, lines_before: usize) -> Self {
        let line_starts = std::iter::once(0).chain(written.text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Self { written, lines_before, line_starts, references: HashMap::new() }
    }

    pub fn last_line(&self) -> usize {
        self.lines_before + self.line_starts.len()
    }

    pub fn parse(&mut self) -> Result<(AST, Tokens)> {
        let text = &self.written.text;
        if self.last_line() > MAX_POSITION || text.lines().any(|line| line.len() > MAX_POSITION) {
            let message = format!("a script may have {MAX_POSITION} lines, each of as many bytes");
            return Err(self.blame(Error::new(message), Position::NONE));
        }
        let (tree, tokens) = self.read(text, HashMap::new())?;
        Ok((self.resolve_references(&tokens)?.unwrap_or(tree), tokens))
    }

    /// Parses `text`, with the identifiers at some positions renamed.
    fn read(&self, text: &str, names: HashMap<Position, String>) -> Result<(AST, Tokens)> {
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
        let tree = parser.compile("\n".repeat(self.lines_before) + text);
        let tree = tree.map_err(|cause| self.blame(sentence(&cause.0.to_string()), cause.1))?;
        Ok((tree, std::mem::take(&mut tokens.lock())))
    }

    /// Makes each `row["name"]` a variable of that name, so that both spellings of a field are one thing. It gives the
    /// new tree, if there are any.
    fn resolve_references(&mut self, tokens: &Tokens) -> Result<Option<AST>> {
        let (text, mut blanked, mut copied, mut names) = (&self.written.text, String::new(), 0, HashMap::new());
        for (index, window) in tokens.windows(4).enumerate() {
            if let [(Token::Identifier(row), start), (Token::LeftBracket, _), name, (Token::RightBracket, end)] = window
                && let (Token::StringConstant(name), _) = name
                && row.as_str() == "row"
                && index.checked_sub(1).is_none_or(|before| tokens[before].0 != Token::Period)
            {
                let span = self.offset(*start)..self.offset(*end) + 1;
                let subscript = span.start + row.len()..span.end;
                blanked.push_str(&text[copied..subscript.start]);
                blanked.extend(text[subscript].chars().map(|blank| if blank == '\n' { blank } else { ' ' }));
                copied = span.end;
                names.insert(*start, name.to_string());
                self.references.insert(*start, span);
            }
        }
        if names.is_empty() {
            return Ok(None);
        }
        blanked.push_str(&text[copied..]);
        Ok(Some(self.read(&blanked, names)?.0))
    }

    fn offset(&self, position: Position) -> usize {
        let text = &self.written.text;
        let line = position.line().and_then(|line| self.line_starts.get(line.checked_sub(self.lines_before + 1)?));
        let Some(&start) = line else { return text.len() };
        let column = text[start..].char_indices().nth(position.position().unwrap_or(1) - 1);
        column.map_or(text.len(), |(at, _)| start + at)
    }

    /// The word or operator at `position`.
    fn span(&self, position: Position) -> Range<usize> {
        if let Some(span) = self.references.get(&position) {
            return span.clone();
        }
        let start = self.offset(position);
        let rest = &self.written.text[start..];
        let run = |belongs: fn(char) -> bool| rest.len() - rest.trim_start_matches(belongs).len();
        let word = run(|character| character.is_alphanumeric() || character == '_');
        let operator = run(|character| "+-*/%<>=!&|^?.".contains(character));
        start..start + word.max(operator).max(rest.chars().next().map_or(0, char::len_utf8))
    }

    /// Adds the excerpt at `position`, and the option that it belongs to.
    pub fn blame(&self, mut error: Error, position: Position) -> Error {
        let Written { text, key, file } = &self.written;
        if !position.is_none() {
            error.excerpt = Some(Excerpt { source: text.clone(), span: self.span(position), file: file.clone() });
        }
        if key.is_some() {
            error.key.clone_from(key);
        }
        error
    }
}
