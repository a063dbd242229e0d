//! Fits a syntax tree for the interpreter, with what Rhai has no hook for.
//!
//! A function cannot see the variables of its caller, but the hook that looks up a variable can. So `emit()`, and the
//! start of each round of a loop, become variables that no script can name, with a number in place of their offset.

use std::num::NonZeroUsize;
use std::sync::LazyLock;

use rhai::{ASTFlags, BinaryExpr, Expr, FnCallExpr, FnCallHashes, Module, Position, Stmt, StmtBlock};

use super::EMIT;
use crate::program::Emit;
use crate::source::walk::{Visitor, prepend};
use crate::source::{Source, parser};

pub(super) const EMIT_MARK: &str = "\0emit";
pub(super) const ROUND_MARK: &str = "\0round";
/// The function that weighs a value and gives it back.
pub(super) const STORED: &str = "value_is_stored__";

/// Rhai's functions that put their last argument into their first.
const STORING: [&str; 7] = ["append", "fill_with", "insert", "mixin", "push", "set", "splice"];

pub(super) struct Rewriter<'a> {
    pub emits: &'a [Emit],
    /// Where each loop starts, by its number.
    pub loops: Vec<Position>,
}

impl Rewriter<'_> {
    /// The statements of a source as one block, and its functions.
    pub fn source(&mut self, source: &Source) -> (Expr, Module) {
        let (mut statements, mut functions) = (source.tree.statements().to_vec(), Module::new());
        self.walk(&mut statements);
        source.tree.iter_fn_def().for_each(|function| _ = functions.set_script_fn(self.walk_function(function)));
        (block(statements, Position::NONE), functions)
    }
}

impl Visitor for Rewriter<'_> {
    fn statement(&mut self, statement: &mut Stmt) {
        let (flow, position) = match statement {
            Stmt::While(flow, position) | Stmt::Do(flow, _, position) => (&mut **flow, *position),
            Stmt::For(parts, position) => (&mut parts.2, *position),
            Stmt::Assignment(assignment) if !matches!(assignment.1.lhs, Expr::Variable(..)) => {
                return weigh(&mut assignment.1.rhs);
            }
            _ => return,
        };
        prepend(&mut flow.body, mark(ROUND_MARK, self.loops.len(), position));
        self.loops.push(position);
    }

    fn expression(&mut self, expression: &mut Expr) {
        match expression {
            Expr::Array(items, _) => items.iter_mut().filter(|item| !item.is_constant()).for_each(weigh),
            Expr::Map(entries, _) => {
                entries.0.iter_mut().map(|(_, value)| value).filter(|value| !value.is_constant()).for_each(weigh);
            }
            Expr::InterpolatedString(..) => weigh(expression),
            Expr::FnCall(call, _) | Expr::MethodCall(call, _) if STORING.contains(&call.name.as_str()) => {
                call.args.last_mut().into_iter().for_each(weigh);
            }
            Expr::FnCall(call, position) if call.name == EMIT => {
                if let Some(number) = self.emits.iter().position(|emit| emit.position == *position) {
                    *expression = mark(EMIT_MARK, number, *position);
                }
            }
            // For `key in table` Rhai copies a table that is constant or captured, and for the method it does not.
            Expr::FnCall(call, position)
                if call.name == "contains" && matches!(call.args[..], [Expr::Variable(..), _]) =>
            {
                let (mut method, position) = (call.clone(), *position);
                let table = method.args.remove(0);
                method.hashes = FnCallHashes::from_native_only(method.hashes.native());
                let chain = BinaryExpr { lhs: table, rhs: Expr::MethodCall(method, position) };
                *expression =
                    block([Stmt::Expr(Expr::Dot(chain.into(), ASTFlags::empty(), position).into())], position);
            }
            _ => {}
        }
    }
}

fn block(statements: impl IntoIterator<Item = Stmt>, position: Position) -> Expr {
    Expr::Stmt(StmtBlock::new(statements, position, position).into())
}

/// The hook is given `number + 1`.
fn mark(name: &str, number: usize, position: Position) -> Expr {
    Expr::Variable((NonZeroUsize::new(number + 1), name.into(), Default::default(), 0).into(), None, position)
}

fn weigh(value: &mut Expr) {
    // Only the parser can work out the hashes by which Rhai finds a function.
    static CALL: LazyLock<Box<FnCallExpr>> =
        LazyLock::new(|| match parser().compile(format!("{STORED}(0)")).unwrap_or_default().statements() {
            [Stmt::FnCall(call, _)] => call.clone(),
            [Stmt::Expr(call)] if let Expr::FnCall(call, _) = &**call => call.clone(),
            _ => unreachable!("the text is one call"),
        });
    let (mut call, position) = (CALL.clone(), value.start_position());
    call.args[0] = std::mem::take(value);
    *value = Expr::FnCall(call, position);
}
