//! Rhai's syntax tree of a script, and the way from a position in the tree back to an excerpt.

mod piece;
pub(crate) mod walk;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use rhai::{AST, Engine, Module, OptimizationLevel, Position, ScriptFuncDef, Stmt, Token};
use samovar_plugin_api::{Error, Result};
use samovar_toolkit::values::Value;

use crate::spelling::quote;
use piece::Piece;
pub(crate) use piece::Written;

/// How deep expressions and blocks may nest. Each operator of a chain and each `else if` counts as a level.
pub(crate) const MAX_NESTING: usize = 500;

#[derive(Default)]
pub(crate) struct Source {
    /// The field that it computes, which its errors name.
    pub field: Option<String>,
    /// Its own statements, and the functions of all texts that were parsed with it.
    pub tree: AST,
    /// The values of `switch` cases, by the hashes that the tree has in their place.
    pub cases: Arc<HashMap<u64, Value>>,
    /// Those texts, and which is its own.
    pieces: Arc<[Piece]>,
    own: usize,
}

impl Source {
    /// An expression, which computes `field`.
    pub fn parse(text: &str, field: Option<&str>) -> Result<Self> {
        let field = field.map(str::to_owned);
        match Self::parse_together(vec![Written { text: text.to_owned(), ..Written::default() }]) {
            Ok(mut sources) => Ok(Self { field, ..sources.remove(0) }),
            Err(error) => Err(field.into_iter().fold(error, Error::with_field)),
        }
    }

    /// A source for each of `texts`, which share their functions.
    pub fn parse_together(texts: Vec<Written>) -> Result<Vec<Self>> {
        let (mut pieces, mut trees, mut errors) = (Vec::<Piece>::new(), Vec::new(), Vec::new());
        let (mut functions, mut defined, mut all_tokens) = (Module::new(), HashSet::new(), Vec::new());
        for written in texts {
            let piece = pieces.push_mut(Piece::new(written, pieces.last().map_or(0, Piece::last_line)));
            let Ok((tree, tokens)) = piece.parse().map_err(|error| errors.push(error)) else { continue };
            for function in tree.iter_fn_def() {
                if !defined.insert((function.name.clone(), function.params.len())) && !is_closure(function) {
                    let error = Error::new(format!("the function `{}` is defined twice", function.name));
                    errors.push(piece.blame(error, function.body.start_position()));
                }
                functions.set_script_fn(function.clone());
            }
            trees.push(tree);
            all_tokens.extend(tokens);
        }
        Error::all(errors).map_or(Ok(()), Err)?;
        let switches = all_tokens.iter().any(|(token, _)| *token == Token::Switch);
        let cases = Arc::new(if switches { hash_literals(&all_tokens) } else { HashMap::new() });
        let (pieces, functions): (Arc<[Piece]>, _) = (pieces.into(), Arc::new(functions));
        let source = |(own, tree): (usize, &AST)| Self {
            field: None,
            tree: AST::new(tree.statements().iter().cloned(), functions.clone()),
            cases: cases.clone(),
            pieces: pieces.clone(),
            own,
        };
        Ok(trees.iter().enumerate().map(source).collect())
    }

    fn piece(&self, position: Position) -> Option<&Piece> {
        let holding = position.line().and_then(|line| self.pieces.iter().find(|piece| line <= piece.last_line()));
        holding.or(self.pieces.get(self.own))
    }

    /// Such as "line 3 of lib.rhai".
    pub fn line(&self, position: Position) -> Option<String> {
        let piece = self.piece(position)?;
        let file = piece.written.file.as_ref().map(|file| format!(" of {file}")).unwrap_or_default();
        Some(format!("line {}{file}", position.line()?.saturating_sub(piece.lines_before)))
    }

    /// Adds the excerpt at `position`, and the field that the source computes.
    pub fn blame(&self, error: Error, position: Position) -> Error {
        let error = self.piece(position).into_iter().fold(error, |error, piece| piece.blame(error, position));
        self.field.iter().fold(error, Error::with_field)
    }
}

/// Rhai makes each closure a function, under a name that no script can write.
pub(crate) fn is_closure(function: &ScriptFuncDef) -> bool {
    !rhai::is_valid_identifier(&function.name)
}

/// One of Rhai's messages, in the manner of ours.
pub(crate) fn sentence(message: &str) -> Error {
    let mut characters = message.chars();
    let first = characters.next().map(|first| first.to_ascii_lowercase());
    Error::new(first.into_iter().chain(characters).collect::<String>())
}

pub(crate) fn parser() -> Engine {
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

/// Runs `work` on a script of `len` bytes. A short one cannot nest deeply, and needs no thread of its own.
pub(crate) fn with_stack_for<T: Send>(len: usize, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    const SHALLOW: usize = 400;
    if len < SHALLOW { work() } else { with_deep_stack(work) }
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
