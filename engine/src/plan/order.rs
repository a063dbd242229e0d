//! Puts things after those that they depend on.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The numbers below `needs.len()`, each after all that it needs and otherwise in rising order, or else the members of
/// a circle, each followed by one that needs it.
pub fn sorted(needs: &[Vec<usize>]) -> Result<Vec<usize>, Vec<usize>> {
    let mut unmet: Vec<usize> = needs.iter().map(Vec::len).collect();
    let mut needed_by = vec![Vec::new(); needs.len()];
    for (item, needs) in needs.iter().enumerate() {
        needs.iter().for_each(|needed| needed_by[*needed].push(item));
    }
    let mut ready: BinaryHeap<_> = (0..needs.len()).filter(|item| unmet[*item] == 0).map(Reverse).collect();
    let mut order = Vec::with_capacity(needs.len());
    while let Some(Reverse(item)) = ready.pop() {
        order.push(item);
        for &waiting in &needed_by[item] {
            unmet[waiting] -= 1;
            if unmet[waiting] == 0 {
                ready.push(Reverse(waiting));
            }
        }
    }
    let Some(stuck) = unmet.iter().position(|count| *count > 0) else { return Ok(order) };

    // Whatever is stuck needs something that is stuck, so a walk of as many steps as there are items ends on a circle.
    let back = |item: usize| needs[item].iter().copied().find(|needed| unmet[*needed] > 0).unwrap_or(item);
    let start = (0..needs.len()).fold(stuck, |item, _| back(item));
    let onward = |item: &usize| Some(back(*item)).filter(|next| *next != start);
    let mut circle: Vec<usize> = std::iter::successors(Some(start), onward).collect();
    circle.reverse();
    Err(circle)
}

/// Whether each item is `start`, or is needed by it directly or through others.
pub fn reached<'a>(start: usize, count: usize, needs: impl Fn(usize) -> &'a [usize]) -> Vec<bool> {
    let mut reached = vec![false; count];
    let mut open = vec![start];
    while let Some(item) = open.pop() {
        if !std::mem::replace(&mut reached[item], true) {
            open.extend(needs(item));
        }
    }
    reached
}
