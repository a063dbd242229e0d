//! Jobs: entries that run one after another, along the hops that their outcomes choose.

pub(crate) mod load;
pub mod model;

mod attempt;
mod called;
mod check;
mod checkpoint;
mod fork;
mod launch;
mod lock;
mod resume;
mod run;
mod task;
mod walk;

pub use self::called::called_files;
pub use self::check::check;
pub(crate) use self::check::rests_on_a_variable;
pub use self::checkpoint::Checkpoint;
pub(crate) use self::checkpoint::Inside;
pub(crate) use self::launch::run as run_any;
pub use self::launch::{Finished, Launch, after_failure, cause, run_file};
