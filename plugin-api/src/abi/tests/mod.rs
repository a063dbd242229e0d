//! Tests of the ABI as a whole.

mod calls;
mod faults;
mod header;
mod host;
