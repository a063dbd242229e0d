//! Jobs, and all that runs other files.

mod entries;
mod files;
mod history;
mod job_files;
mod mappings;
mod pan_and_kitchen;
mod repository;
mod running;
mod schedule;
