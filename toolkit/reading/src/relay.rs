//! Hands a value from each split to the next, while the splits are read on many threads.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

/// The split before is seldom more than this behind, and to sleep and wake takes longer.
const SPIN: Duration = Duration::from_micros(50);

pub struct Relay<T> {
    state: Mutex<State<T>>,
    changed: Condvar,
    /// The split whose turn it is. It changes only under the lock, but can be watched without.
    turn: AtomicU64,
}

struct State<T> {
    value: Option<T>,
    /// The first split that dropped its baton. No later one gets a turn.
    dropped_at: u64,
}

impl<T> Relay<T> {
    pub fn new(first: T) -> Self {
        let state = Mutex::new(State { value: Some(first), dropped_at: u64::MAX });
        Self { state, changed: Condvar::new(), turn: AtomicU64::new(0) }
    }

    /// Every split must take its baton before it can fail, so that an error or a panic releases those behind it.
    pub fn baton(&self, split: u64) -> Baton<'_, T> {
        Baton { relay: self, split }
    }

    /// Whether a split has dropped its baton.
    pub fn has_ended(&self) -> bool {
        self.state.lock().dropped_at != u64::MAX
    }
}

/// One split's turn. To drop it without passing it ends the relay.
pub struct Baton<'a, T> {
    relay: &'a Relay<T>,
    split: u64,
}

impl<T> Baton<'_, T> {
    /// Waits for the value of the split before, or gives `None` if the relay ended earlier.
    pub fn receive(&self) -> Option<T> {
        let is_my_turn = || self.relay.turn.load(Ordering::Relaxed) == self.split;
        let since = Instant::now();
        while !is_my_turn() && since.elapsed() < SPIN {
            std::hint::spin_loop();
        }
        let mut state = self.relay.state.lock();
        self.relay.changed.wait_while(&mut state, |state| !is_my_turn() && state.dropped_at > self.split);
        if is_my_turn() { state.value.take() } else { None }
    }

    /// Gives the next split its value. This one must have received its own.
    pub fn pass(self, value: T) {
        let mut state = self.relay.state.lock();
        state.value = Some(value);
        self.relay.turn.store(self.split + 1, Ordering::Relaxed);
        drop(state);
        self.relay.changed.notify_all();
        std::mem::forget(self);
    }

    /// Receives the value, lets `change` have it, and passes it on.
    pub fn update<R>(self, change: impl FnOnce(&mut T) -> R) -> Option<R> {
        let mut value = self.receive()?;
        let result = change(&mut value);
        self.pass(value);
        Some(result)
    }
}

impl<T> Drop for Baton<'_, T> {
    fn drop(&mut self) {
        let mut state = self.relay.state.lock();
        state.dropped_at = state.dropped_at.min(self.split);
        self.relay.changed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_releases_the_later_splits_and_leaves_the_earlier_ones_their_turn() {
        let relay = &Relay::new(10);
        let received: Vec<_> = std::thread::scope(|scope| {
            let run = |split| {
                scope.spawn(move || {
                    let baton = relay.baton(split);
                    assert_ne!(split, 2, "this split fails");
                    baton.update(|value| std::mem::replace(value, *value + 1))
                })
            };
            let threads: Vec<_> = (0..5).rev().map(run).collect();
            threads.into_iter().rev().map(|thread| thread.join().ok()).collect()
        });
        assert_eq!(received, [Some(Some(10)), Some(Some(11)), None, Some(None), Some(None)]);
    }
}
