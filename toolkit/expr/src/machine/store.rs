//! Assignment: from one register to the selected rows of another.

use samovar_plugin_api::Type;

use super::{Holders, Machine};
use crate::code::Slot;
use crate::register::{Lane, Register, Stored, reach, with_stored};

impl Machine {
    /// See [`Op::Set`](crate::code::Op::Set).
    pub(super) fn set(&mut self, target: Slot, value: Slot, kind: Type, whole: bool, last_use: bool) {
        let (holders, selected) = (&mut self.holders[target], Holders::Rows(self.rows.len()));
        let replaces = whole || *holders == Holders::None || *holders == selected;
        if whole {
            *holders = selected;
        } else if *holders == Holders::None {
            *holders = Holders::Unknown;
        }
        // Assigning a variable to itself changes nothing.
        let Ok([target, value]) = self.registers.get_disjoint_mut([target, value]) else { return };
        match (replaces, last_use) {
            (true, true) => std::mem::swap(target, value),
            (true, false) => with_stored!(kind, T => copy::<T>(target, value, reach(&self.rows))),
            (false, _) => with_stored!(kind, T => scatter::<T>(target, value, &self.rows, self.len)),
        }
    }

    /// The same for the row whose turn it is. The state, and what ends with the turn, holds just that row's value.
    pub(super) fn set_in_turn(&mut self, target: Slot, value: Slot, kind: Type, lane: Lane) {
        let lasting = self.lasting[target];
        let Ok([target, value]) = self.registers.get_disjoint_mut([target, value]) else { return };
        if lasting {
            with_stored!(kind, T => scatter::<T>(target, value, &[lane], self.len));
        } else {
            with_stored!(kind, T => copy_one::<T>(target, value, lane.into()));
        }
    }
}

fn copy_one<T: Stored>(target: &mut Register, value: &Register, row: usize) {
    target.uniform = true;
    target.nulls.clear();
    if value.is_null(row) {
        target.nulls.push(true);
    }
    target.lanes::<T>(1)[0].clone_from(&T::of(value)[row & value.mask()]);
}

fn copy<T: Stored>(target: &mut Register, value: &Register, len: usize) {
    let len = if value.uniform { 1 } else { len };
    target.uniform = value.uniform;
    target.nulls.clone_from(&value.nulls);
    target.lanes(len).clone_from_slice(&T::of(value)[..len]);
}

fn scatter<T: Stored>(target: &mut Register, value: &Register, rows: &[Lane], len: usize) {
    if target.uniform {
        let (all, null) = (T::of(target)[0].clone(), target.is_null(0));
        target.lanes(len).fill(all);
        target.nulls.clear();
        target.nulls.resize(if null { len } else { 0 }, true);
        target.uniform = false;
    }
    let (lanes, values, rows) = (target.lanes::<T>(len), T::of(value), rows.iter().map(|&lane| usize::from(lane)));
    match values {
        [all, ..] if value.uniform => rows.clone().for_each(|row| lanes[row].clone_from(all)),
        _ => rows.clone().for_each(|row| lanes[row].clone_from(&values[row])),
    }
    if !(value.nulls.is_empty() && target.nulls.is_empty()) {
        target.nulls.resize(len, false);
        rows.for_each(|row| target.nulls[row] = value.is_null(row));
    }
}
