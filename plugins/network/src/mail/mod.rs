//! Mail, as a step and as a job entry. Both describe a `letter`, gather its `attachments`, and hand it to a `server`.

mod attachments;
pub mod entry;
mod letter;
mod server;
pub mod step;
