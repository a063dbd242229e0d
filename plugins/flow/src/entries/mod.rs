//! The job entries that steer a job, run other files and programs, and set variables.

pub mod abort;
pub mod delay;
pub mod dummy;
pub mod run_file;
pub mod set_variables;
pub mod shell;
pub mod success;
pub mod write_to_log;

mod log_file;
