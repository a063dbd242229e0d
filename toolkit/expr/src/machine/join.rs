//! Joins any number of texts in one pass, with one check for room.

use super::Overrun;
use crate::heap::{INLINE, view_within};
use crate::library::lift::{TEXT_BUDGET, Task};
use crate::register::{LANES, Register, reach, set_null};

/// Most parts are stored with one move of this many bytes, whose excess the next part covers.
pub const MOVE: usize = 32;

/// The views of one part, with its fields where the loop can keep them at hand.
struct Part<'a> {
    views: &'a [u128],
    nulls: &'a [bool],
    mask: usize,
}

impl<'a> Part<'a> {
    fn new(register: &&'a Register) -> Self {
        Self { views: &register.views, nulls: &register.nulls, mask: register.mask() }
    }

    #[inline(always)]
    fn view(&self, row: usize) -> &'a u128 {
        if self.nulls.get(row & self.mask) == Some(&true) { &0 } else { &self.views[row & self.mask] }
    }
}

pub fn join(task: &mut Task, null_is_empty: bool) -> Result<(), Overrun> {
    let (heap, rows) = (task.heap, task.rows.iter().map(|&lane| usize::from(lane)));
    let parts: Vec<Part> = task.arguments.iter().map(Part::new).collect();
    let size_of_part = |part: &Part| match part.mask {
        0 => *part.view(0) as u32 as usize * rows.len(),
        _ => rows.clone().map(|row| *part.view(row) as u32 as usize).sum(),
    };
    let size: usize = parts.iter().map(size_of_part).sum();
    if size > TEXT_BUDGET - MOVE {
        return Err(Overrun);
    }
    let bytes = task.text.fill(size + MOVE);
    let (mut ends, mut end) = ([0; LANES], 0);
    for (row, row_end) in rows.clone().zip(&mut ends) {
        for part in &parts {
            let view = part.view(row);
            let len = *view as u32 as usize;
            let words = if len <= INLINE { Some([view >> 32, 0]) } else { words_of(heap.onward(view), len) };
            match words {
                Some(words) => {
                    let (room, _) = bytes[end..end + MOVE].as_chunks_mut();
                    (room[0], room[1]) = (words[0].to_le_bytes(), words[1].to_le_bytes());
                }
                None => bytes[end..end + len].copy_from_slice(heap.bytes(view)),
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
    for part in task.arguments.iter().filter(|part| !null_is_empty && !part.nulls.is_empty()) {
        rows.clone().filter(|row| part.is_null(*row)).for_each(|row| set_null(&mut task.result.nulls, row));
    }
    Ok(())
}

/// A text of at most [`MOVE`] bytes, with whatever follows it.
#[inline(always)]
fn words_of(onward: &[u8], len: usize) -> Option<[u128; 2]> {
    match onward.as_chunks().0 {
        [low, high, ..] if len <= MOVE => Some([u128::from_le_bytes(*low), u128::from_le_bytes(*high)]),
        _ => None,
    }
}
