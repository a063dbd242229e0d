//! Tests of the ABI as a whole.

mod arrays;
mod calls;
mod faults;
mod header;
mod host;
mod panics;
