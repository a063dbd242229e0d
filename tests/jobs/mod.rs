//! Jobs, and all that runs other files.

mod entries;
mod files;
mod job_files;
mod history;
mod mappings;
mod pan_and_kitchen;
mod repository;
mod running;
mod schedule;
