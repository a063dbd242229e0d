//! What a script is compiled to: operations on whole registers, each for the rows that are selected when it is reached.
//!
//! There are no jumps. Rows leave the selection for a label, and come back into it where that label's block ends. So
//! `if`, `switch`, `&&`, `??`, `break`, `continue`, `return` and `skip()` are all the same two operations.

use std::sync::Arc;

use rhai::Position;
use samovar_plugin_api::Type;

use crate::library::site::Site;
use crate::source::Source;

/// The number of a register. The first are those of the input fields.
pub(crate) type Slot = usize;

/// Names the end of a [`Op::Block`].
pub(crate) type Label = usize;

/// The label that no block has, so that its rows never come back.
pub(crate) const SKIPPED: Label = 0;

pub(crate) enum Op {
    /// Calls a function. The rows that fail leave for good.
    Call {
        site: Arc<Site>,
        arguments: Vec<Slot>,
        result: Slot,
        /// The arguments stay the same while the enclosing loop runs, so a row needs computing only once.
        once: bool,
    },
    /// Joins texts in one pass.
    Join {
        parts: Vec<Slot>,
        result: Slot,
        null_is_empty: bool,
    },
    /// Starts a variable that each of the selected rows will set, though perhaps in different branches.
    Open(Slot),
    Set {
        target: Slot,
        value: Slot,
        kind: Type,
        /// No row but the selected ones will read the target again.
        whole: bool,
        /// Nothing will read the value again, so the registers may trade places.
        last_use: bool,
    },
    /// Keeps the rows in which `test` is `wanted`, and sends the others to a label. Null fails the row.
    Keep {
        test: Slot,
        wanted: bool,
        others: Label,
        source: Arc<Source>,
        position: Position,
    },
    /// Sends all rows to a label.
    Leave(Label),
    Block {
        label: Label,
        body: Vec<Op>,
    },
    /// Repeats while any row is selected. `once` lists the results of its calls that are made once.
    Loop {
        body: Vec<Op>,
        once: Vec<Slot>,
    },
    /// Sends on a row for each selected one, by the [`Emit`](crate::program::Emit) with this number.
    Emit(usize),
    /// Writes a text to the log.
    Print(Slot),
    /// Takes the selected rows through its body one after the other, so that each sees the state that the last left.
    InTurn(Vec<Op>),
}

impl Op {
    /// Whether it may read or change any of the registers `state`.
    pub fn touches(&self, state: &[Slot]) -> bool {
        let any = |slots: &[Slot]| slots.iter().any(|slot| state.contains(slot));
        match self {
            Self::Call { arguments: slots, .. } | Self::Join { parts: slots, .. } => any(slots),
            Self::Set { target, value, .. } => any(&[*target, *value]),
            Self::Keep { test: slot, .. } | Self::Print(slot) => any(&[*slot]),
            Self::Block { body, .. } | Self::Loop { body, .. } | Self::InTurn(body) => {
                body.iter().any(|op| op.touches(state))
            }
            // What it sends is settled only when the whole script has been compiled.
            Self::Emit(_) => !state.is_empty(),
            Self::Open(_) | Self::Leave(_) => false,
        }
    }
}
