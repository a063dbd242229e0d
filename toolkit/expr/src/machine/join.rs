//! Joins any number of texts in one pass, with one check for room.

use super::Overrun;
use crate::heap::{INLINE, view_within};
use crate::library::lift::{TEXT_BUDGET, Task};
use crate::register::{LANES, Register, reach, set_null};

/// A short part is stored with one move of this many bytes, whose excess the next part covers.
const MOVE: usize = size_of::<u128>();

pub fn join(task: &mut Task, null_is_empty: bool) -> Result<(), Overrun> {
    let (parts, heap, rows) = (task.arguments, task.heap, task.rows.iter().map(|&lane| usize::from(lane)));
    let view = |part: &Register, row: usize| if part.is_null(row) { 0 } else { part.views[row & part.mask()] };
    let size_of_part = |part: &&Register| match part.uniform {
        true => view(part, 0) as u32 as usize * rows.len(),
        false => rows.clone().map(|row| view(part, row) as u32 as usize).sum(),
    };
    let size: usize = parts.iter().map(size_of_part).sum();
    if size > TEXT_BUDGET - MOVE {
        return Err(Overrun);
    }
    let bytes = task.text.fill(size + MOVE);
    let (mut ends, mut end) = ([0; LANES], 0);
    for (row, row_end) in rows.clone().zip(&mut ends) {
        for part in parts {
            let view = view(part, row);
            let len = view as u32 as usize;
            if len <= INLINE {
                bytes[end..end + MOVE].copy_from_slice(&(view >> 32).to_le_bytes());
            } else {
                bytes[end..end + len].copy_from_slice(heap.bytes(&view));
            }
            end += len;
        }
        *row_end = end as u32;
    }
    // Reading a value just after it was stored in pieces would stall, so the views get a pass of their own.
    let (views, mut start) = (task.result.lanes::<u128>(reach(task.rows)), 0);
    for (row, end) in rows.clone().zip(ends) {
        views[row] = view_within(bytes, start..end as usize, heap);
        start = end as usize;
    }
    for part in parts.iter().filter(|part| !null_is_empty && !part.nulls.is_empty()) {
        rows.clone().filter(|row| part.is_null(*row)).for_each(|row| set_null(&mut task.result.nulls, row));
    }
    Ok(())
}
