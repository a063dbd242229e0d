//! State that each worker thread has its own copy of.

use std::collections::HashMap;
use std::thread::{self, ThreadId};

use parking_lot::Mutex;

/// One `T` for each thread that asks, such as scratch buffers or an interpreter. It goes back to the same thread, and
/// so stays in that core's cache. The lock is held only to take and return the value, so use it once a batch.
pub struct PerThread<T>(Mutex<HashMap<ThreadId, T>>);

impl<T> Default for PerThread<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> PerThread<T> {
    /// Lends this thread's value to `work`, after `create` has made it if there was none.
    pub fn with<R>(&self, create: impl FnOnce() -> T, work: impl FnOnce(&mut T) -> R) -> R {
        let id = thread::current().id();
        let kept = self.0.lock().remove(&id);
        let mut value = kept.unwrap_or_else(create);
        let result = work(&mut value);
        self.0.lock().insert(id, value);
        result
    }

    /// Removes the values of all threads, in no set order.
    pub fn take_all(&self) -> Vec<T> {
        self.0.lock().drain().map(|(_, value)| value).collect()
    }
}
