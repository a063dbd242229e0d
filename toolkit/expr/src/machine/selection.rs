//! Splits and joins selections, which are rising lists of rows. No loop here branches on the data.

use crate::register::{LANES, Lane, Register, reach};

/// Moves the rows in which `test` is not `wanted` to `others`.
pub fn partition(rows: &mut Vec<Lane>, test: &Register, wanted: bool, others: &mut Vec<Lane>) {
    // Unselected lanes may spoil this look at all of them, which only costs the shortcut.
    let tests = &test.booleans[..if test.uniform { 1 } else { reach(rows) }];
    if test.uniform || rows.len() * 4 >= tests.len() {
        let (any, all) = tests.iter().fold((false, true), |(any, all), test| (any | test, all & test));
        if any == all {
            if any != wanted {
                others.append(rows);
            }
            return;
        }
    }
    let before = others.len();
    others.resize(before + rows.len(), 0);
    let (list, leaving, mut kept) = (&mut rows[..], &mut others[before..], 0);
    for index in 0..list.len() {
        let lane = list[index];
        list[kept] = lane;
        leaving[index - kept] = lane;
        kept += usize::from(tests[usize::from(lane)] == wanted);
    }
    others.truncate(before + rows.len() - kept);
    rows.truncate(kept);
}

/// At the end of a block, brings the `waiting` rows back. All are among those that `entered`, which is used up.
pub fn rejoin(rows: &mut Vec<Lane>, waiting: &mut Vec<Lane>, entered: &mut Vec<Lane>) {
    if waiting.is_empty() {
        return;
    }
    if rows.len() + waiting.len() < entered.len() {
        if rows.is_empty() && waiting.is_sorted() {
            return std::mem::swap(rows, waiting);
        }
        let mut present = [false; LANES];
        rows.iter().chain(&*waiting).for_each(|&lane| present[usize::from(lane)] = true);
        let (list, mut kept) = (&mut entered[..], 0);
        for index in 0..list.len() {
            let lane = list[index];
            list[kept] = lane;
            kept += usize::from(present[usize::from(lane)]);
        }
        entered.truncate(kept);
    }
    std::mem::swap(rows, entered);
    waiting.clear();
}

/// Whether all `rows` are among `known`.
pub fn is_within(rows: &[Lane], known: &[Lane]) -> bool {
    if known.len() == reach(known) {
        return reach(rows) <= known.len();
    }
    let mut known = known.iter();
    rows.iter().all(|row| known.any(|lane| lane == row))
}
