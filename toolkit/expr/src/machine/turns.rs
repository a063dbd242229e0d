//! Runs [`Op::InTurn`]: the same operations on the same registers, but for one row, which needs no lists of rows.

use super::{Machine, Overrun};
use crate::code::{Label, Op};
use crate::operators::null_condition;
use crate::register::Lane;

/// Where a row goes after some operations.
#[derive(Clone, Copy, PartialEq)]
enum Flow {
    Onward,
    To(Label),
    Failed,
}

impl Machine {
    pub(super) fn in_turn(&mut self, body: &[Op]) -> Result<(), Overrun> {
        let mut rows = std::mem::take(&mut self.rows);
        let mut passed = 0;
        for index in 0..rows.len() {
            let lane = rows[index];
            self.rows.clear();
            self.rows.push(lane);
            match self.run_row(body, lane)? {
                Flow::Onward => (rows[passed], passed) = (lane, passed + 1),
                Flow::To(label) => self.waiting[label].push(lane),
                Flow::Failed => {}
            }
        }
        rows.truncate(passed);
        self.rows = rows;
        Ok(())
    }

    /// `lane` is the one selected row.
    fn run_row(&mut self, ops: &[Op], lane: Lane) -> Result<Flow, Overrun> {
        for op in ops {
            self.operations += 1;
            match op {
                Op::Call { site, arguments, result, .. } => self.call(site, arguments, *result)?,
                Op::Join { parts, result, null_is_empty } => self.join(parts, *result, *null_is_empty)?,
                Op::Open(_) => {}
                Op::Set { target, value, kind, .. } => self.set_in_turn(*target, *value, *kind, lane),
                Op::Keep { test, wanted, others, source, position } => {
                    let (test, row) = (&self.registers[*test], usize::from(lane));
                    if test.is_null(row) {
                        self.failures.push((lane, source.blame(null_condition(), *position)));
                        self.rows.clear();
                    } else if test.booleans[row & test.mask()] != *wanted {
                        return Ok(Flow::To(*others));
                    }
                }
                Op::Leave(label) => return Ok(Flow::To(*label)),
                Op::Block { label, body } => match self.run_row(body, lane)? {
                    Flow::To(other) if other != *label => return Ok(Flow::To(other)),
                    _ => {}
                },
                Op::Loop { body, .. } => loop {
                    self.operations += 1;
                    self.check_effort()?;
                    match self.run_row(body, lane)? {
                        Flow::Onward => {}
                        flow => return Ok(flow),
                    }
                },
                Op::Emit(number) => self.emit(*number, |machine, ops| machine.run_row(ops, lane))?,
                Op::Print(text) => self.print(*text)?,
                Op::InTurn(body) => match self.run_row(body, lane)? {
                    Flow::Onward => {}
                    flow => return Ok(flow),
                },
            }
            if self.rows.is_empty() {
                return Ok(Flow::Failed);
            }
        }
        Ok(Flow::Onward)
    }
}
