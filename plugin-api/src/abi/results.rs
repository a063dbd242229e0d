//! Rows that go from one run or job entry to another. They cross as a batch beside the JSON that has their fields.

use serde::Serialize;

use super::columns::{BatchTable, Maker, give_batch, take_batch};
use super::pointers::Handle;
use super::reply::{Answer, Reply, Status, ask};
use crate::job::ResultRows;
use crate::{Batch, Result};

pub fn lent_rows(rows: Handle<BatchTable>, maker: Maker) -> Result<Batch> {
    if rows.is_null() { Ok(Batch::default()) } else { take_batch(rows, maker) }
}

pub fn answer_with_rows(answer: &impl Serialize, rows: &ResultRows, slot: &mut Handle<BatchTable>) -> Result<Answer> {
    let answer = Answer::json(answer)?;
    *slot = if rows.batch.len == 0 { Handle::NULL } else { give_batch(&rows.batch)? };
    Ok(answer)
}

/// Makes a call that may also give a batch.
pub fn ask_rows(
    maker: Maker,
    call: impl FnOnce(&mut Handle<BatchTable>, Reply) -> Status,
) -> Result<(Answer, Option<Batch>)> {
    let mut table = Handle::NULL;
    let answer = ask(|reply| call(&mut table, reply))?;
    if table.is_null() {
        return Ok((answer, None));
    }
    let batch = take_batch(table.checked("SamovarBatch")?, maker);
    if let Some(release) = table.release {
        release(table);
    }
    Ok((answer, Some(batch?)))
}
