//! Shortcuts for the calls that loops spend their time in. Most compute every lane up to the last selected one,
//! with no branch, so that the processor's vector instructions apply. Whenever a lane is out of the ordinary, selected
//! or not, they give way to the plain function.

use samovar_toolkit::values;
use samovar_toolkit::vectors::vectorised;

use crate::heap::INLINE;
use crate::library::lift::Task;
use crate::register::{LANES, Register, Stored, reach};

/// Below one selected lane in this many, visiting the selected ones is quicker.
const SPARSE: usize = 6;

/// How many lanes to compute, if that is worth it.
fn lanes(task: &Task) -> Option<usize> {
    let len = reach(task.rows);
    (task.rows.len() * SPARSE >= len).then_some(len)
}

fn has_nulls(task: &Task) -> bool {
    task.arguments.iter().any(|argument| !argument.nulls.is_empty())
}

/// Applies `operator` to all lanes. Beside its result it gives a word, which is negative if the result will not do.
#[inline(always)]
fn apply<A: Stored + Copy, R: Stored>(task: &mut Task, operator: impl Fn(A, A) -> (R, i64)) -> bool {
    let (Some(len), [left, right]) = (lanes(task), task.arguments) else { return false };
    let results = task.result.lanes::<R>(len);
    let (a, b) = (A::of(left), A::of(right));
    vectorised(
        #[inline(always)]
        || {
            let mut faults = 0;
            let mut store = |slot: &mut R, a, b| {
                let (value, fault) = operator(a, b);
                *slot = value;
                faults |= fault;
            };
            match (left.uniform, right.uniform, a[0], b[0]) {
                (true, true, a, b) => results.iter_mut().for_each(|slot| store(slot, a, b)),
                (true, _, a, _) => results.iter_mut().zip(&b[..len]).for_each(|(slot, b)| store(slot, a, *b)),
                (_, true, _, b) => results.iter_mut().zip(&a[..len]).for_each(|(slot, a)| store(slot, *a, b)),
                _ => results
                    .iter_mut()
                    .zip(a[..len].iter().zip(&b[..len]))
                    .for_each(|(slot, (a, b))| store(slot, *a, *b)),
            }
            faults >= 0
        },
    )
}

/// For an operator that gives null for null.
#[inline(always)]
pub fn arithmetic<A: Stored + Copy>(task: &mut Task, operator: impl Fn(A, A) -> (A, i64)) -> bool {
    let all_null = |argument: &&Register| argument.uniform && argument.is_null(0);
    if task.arguments.iter().any(all_null) || !apply(task, operator) {
        return false;
    }
    for argument in task.arguments.iter().filter(|argument| !argument.uniform) {
        let nulls = &mut task.result.nulls;
        nulls.resize(nulls.len().max(argument.nulls.len()), false);
        nulls.iter_mut().zip(&argument.nulls).for_each(|(null, given)| *null |= given);
    }
    true
}

/// `holds` is the operator where a side is null, and is given a `()` for a side that is not.
#[inline(always)]
pub fn comparison<A: Stored + Copy>(
    task: &mut Task,
    operator: impl Fn(A, A) -> bool,
    holds: fn(Option<()>, Option<()>) -> bool,
) -> bool {
    let applied = apply(task, |a, b| (operator(a, b), 0));
    if applied && has_nulls(task) {
        compare_nulls(task, [holds(Some(()), None), holds(None, Some(())), holds(None, None)]);
    }
    applied
}

/// `outcomes` are for a null on the right, on the left, and on both sides.
fn compare_nulls(task: &mut Task, outcomes: [bool; 3]) {
    let len = reach(task.rows);
    let [left, right] = [0, 1].map(|side| {
        let (argument, mut nulls) = (task.arguments[side], [false; LANES]);
        match argument.uniform {
            true => nulls.fill(argument.is_null(0)),
            false => nulls[..argument.nulls.len()].copy_from_slice(&argument.nulls),
        }
        nulls
    });
    for ((result, left), right) in task.result.lanes::<bool>(len).iter_mut().zip(&left).zip(&right) {
        *result =
            !left & (!right & *result | right & outcomes[0]) | left & (!right & outcomes[1] | right & outcomes[2]);
    }
}

/// Divides by a divisor that is the same for all rows, with a shift or a multiplication. `pick` is given the quotient
/// and the remainder.
#[inline(always)]
pub fn division(task: &mut Task, pick: impl Fn(i64, i64) -> i64) -> bool {
    let divisor = task.arguments[1];
    let Some(&divisor) = divisor.integers.first().filter(|value| divisor.uniform && **value > 0) else { return false };
    let signed = |dividend: i64, quotient: u64| {
        let quotient = if dividend < 0 { (quotient as i64).wrapping_neg() } else { quotient as i64 };
        (pick(quotient, dividend.wrapping_sub(quotient.wrapping_mul(divisor))), 0)
    };
    let unsigned = divisor.unsigned_abs();
    if unsigned.is_power_of_two() {
        return arithmetic(task, |dividend: i64, _| signed(dividend, dividend.unsigned_abs() >> unsigned.ilog2()));
    }
    let reciprocal = u128::from(u64::MAX / unsigned);
    arithmetic(task, |dividend: i64, _| {
        let size = dividend.unsigned_abs();
        // The reciprocal is rounded down, which leaves the estimate at most one short.
        let estimate = ((u128::from(size) * reciprocal) >> 64) as u64;
        signed(dividend, estimate + u64::from(size - estimate * unsigned >= unsigned))
    })
}

/// Compares texts with one that is the same for all rows, and not empty. A view holds the length and the first four
/// bytes, and a short text whole, so the texts themselves are seldom looked at.
pub fn text_equality(task: &mut Task, equal: bool) -> bool {
    let (column, constant) = match task.arguments {
        [column, constant] | [constant, column] if constant.uniform && !column.uniform => (*column, *constant),
        _ => return false,
    };
    if constant.is_null(0) || constant.views[0] as u32 == 0 {
        return false;
    }
    let (heap, wanted) = (task.heap, &constant.views[0]);
    let text = heap.bytes(wanted);
    let results = task.result.lanes::<bool>(reach(task.rows));
    if text.len() <= INLINE {
        // What follows a short text in its view is not always zero.
        let kept = u128::MAX >> (8 * (INLINE - text.len()));
        results.iter_mut().zip(&column.views).for_each(|(slot, view)| *slot = ((view ^ wanted) & kept == 0) == equal);
        results.iter_mut().zip(&column.nulls).for_each(|(slot, null)| *slot = if *null { !equal } else { *slot });
    } else {
        for row in task.rows.iter().map(|&lane| usize::from(lane)) {
            let view = &column.views[row];
            results[row] =
                (*view as u64 == *wanted as u64 && !column.is_null(row) && heap.bytes(view) == text) == equal;
        }
    }
    true
}

/// Picks a character by its position in texts that are ASCII up to there, where all ways of counting agree.
pub fn ascii_character(task: &mut Task) -> bool {
    const NOT_ASCII: u128 = u128::from_le_bytes([0x80; 16]);
    let ([texts, positions], false) = (task.arguments, has_nulls(task)) else { return false };
    let (heap, results) = (task.heap, task.result.lanes::<u128>(reach(task.rows)));
    let (views, text_mask, indexes, index_mask) =
        (&texts.views[..], texts.mask(), &positions.integers[..], positions.mask());
    for &lane in task.rows {
        let row = usize::from(lane);
        let (view, index) = (&views[row & text_mask], indexes[row & index_mask] as usize);
        let len = *view as u32 as usize;
        let onward = if len <= INLINE { heap.bytes(view) } else { heap.onward(view) };
        let head = match onward.first_chunk() {
            Some(head) => u128::from_le_bytes(*head),
            None if len <= INLINE => view >> 32,
            None => NOT_ASCII,
        };
        if index >= len || !(index < 16 && head & NOT_ASCII == 0 || onward[..=index].is_ascii()) {
            return false;
        }
        results[row] = u128::from(onward[index]) << 32 | 1;
    }
    true
}

/// Reads Integers of up to eight characters straight from their views.
pub fn short_integer(task: &mut Task) -> bool {
    let texts = task.arguments[0];
    let (Some(len), false) = (lanes(task), texts.uniform || has_nulls(task)) else { return false };
    let results = task.result.lanes::<i64>(len);
    vectorised(
        #[inline(always)]
        || {
            let mut all_valid = true;
            for (result, view) in results.iter_mut().zip(&texts.views) {
                let (value, valid) = values::short_integer((view >> 32) as u64, *view as u32 as usize);
                (*result, all_valid) = (value, all_valid & valid);
            }
            all_valid
        },
    )
}

/// Tells which rows are null.
pub fn nulls(task: &mut Task) -> bool {
    let (values, results) = (task.arguments[0], task.result.lanes::<bool>(reach(task.rows)));
    results.fill(false);
    results.iter_mut().zip(&values.nulls).for_each(|(result, null)| *result = *null);
    !values.uniform
}

/// Writes Integers of up to eight digits straight into their views.
pub fn short_digits(task: &mut Task, null_stays: bool) -> bool {
    let given = task.arguments[0];
    let (Some(len), false) = (lanes(task), given.uniform || !null_stays && has_nulls(task)) else { return false };
    // The plain function, should it take over, marks the same rows.
    task.result.nulls.clone_from(&given.nulls);
    values::spell_integers(&given.integers, task.result.lanes::<u128>(len))
}
