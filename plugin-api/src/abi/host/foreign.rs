//! The plugin's side: the host's table as a Rust [`Host`].

use std::ffi::c_void;
use std::path::{Path, PathBuf};

use super::HostRef;
use crate::abi::columns::{Maker, lend_batch};
use crate::abi::database::ForeignSession;
use crate::abi::pointers::{Handle, Text, json};
use crate::abi::reply::{Reply, Status, ask, serve};
use crate::abi::results::ask_rows;
use crate::database::{Profile, Session};
use crate::job::{Child, Handed, Outcome, ResultFile, ResultRows, Scope};
use crate::spread::{Task, Told};
use crate::{Batch, Host, LogLevel, Result, Staging};

fn ask_path(call: impl FnOnce(Reply) -> Status) -> Result<PathBuf> {
    Ok(ask(call)?.text().path())
}

impl Host for HostRef {
    fn log(&self, level: LogLevel, message: &str) {
        (self.0.log)(self.0, level as u32, Text::of(message));
    }

    fn variable(&self, name: &str) -> Option<String> {
        ask(|reply| (self.0.variable)(self.0, Text::of(name), reply)).ok()?.string()
    }

    fn variable_names(&self) -> Vec<String> {
        let answer = ask(|reply| (self.0.variable_names)(self.0, reply));
        answer.and_then(|names| names.parse("names")).unwrap_or_default()
    }

    fn blank_secrets(&self, text: &str) -> Result<String> {
        Ok(ask(|reply| (self.0.blank_secrets)(self.0, Text::of(text), reply))?.text().string())
    }

    fn secret(&self, text: &str) -> Result<String> {
        Ok(ask(|reply| (self.0.secret)(self.0, Text::of(text), reply))?.text().string())
    }

    fn copy(&self) -> (usize, usize) {
        let (mut index, mut count) = (0, 1);
        (self.0.copy)(self.0, &mut index, &mut count);
        (index, count)
    }

    fn path(&self, text: &str) -> Result<PathBuf> {
        ask_path(|reply| (self.0.path)(self.0, Text::of(text), reply))
    }

    fn stage_file(&self, target: &Path, Staging { append, create_folders }: Staging) -> Result<PathBuf> {
        ask_path(|reply| (self.0.stage_file)(self.0, Text::of_path(target), append, create_folders, reply))
    }

    fn readable(&self, path: &Path) -> PathBuf {
        ask_path(|reply| (self.0.readable)(self.0, Text::of_path(path), reply)).unwrap_or_else(|_| path.to_owned())
    }

    fn temporary_path(&self) -> Result<PathBuf> {
        ask_path(|reply| (self.0.temporary_path)(self.0, reply))
    }

    fn reserve(&self, bytes: usize) -> bool {
        (self.0.reserve_memory)(self.0, bytes)
    }

    fn release(&self, bytes: usize) {
        (self.0.release_memory)(self.0, bytes);
    }

    fn threads(&self) -> usize {
        (self.0.threads)(self.0)
    }

    fn parallel(&self, count: usize, task: &(dyn Fn(usize) -> Result<()> + Sync)) -> Result<()> {
        extern "C" fn run(task: Handle<c_void>, index: usize, reply: Reply) -> Status {
            serve(reply, || (*task.erased::<&(dyn Fn(usize) -> Result<()> + Sync)>())(index))
        }
        ask(|reply| (self.0.parallel)(self.0, count, run, Handle::lend(&task).erased(), reply)).map(drop)
    }

    fn cancelled(&self) -> bool {
        (self.0.cancelled)(self.0)
    }

    fn next_batch(&self, input: usize) -> Result<Option<Batch>> {
        Ok(ask_rows(Maker::Host, |batch, reply| (self.0.next_batch)(self.0, input, batch, reply))?.1)
    }

    fn remember(&self, name: &str, value: &str) {
        (self.0.remember)(self.0, Text::of(name), Text::of(value));
    }

    fn recall(&self, name: &str) -> Option<String> {
        ask(|reply| (self.0.recall)(self.0, Text::of(name), reply)).ok()?.string()
    }

    fn profile(&self, connection: &str) -> Result<Profile> {
        ask(|reply| (self.0.profile)(self.0, Text::of(connection), reply))?.parse("profile")
    }

    fn database(&self, connection: &str) -> Result<Box<dyn Session>> {
        let open = |session: &mut _, reply| (self.0.database)(self.0, Text::of(connection), session, reply);
        Ok(Box::new(ForeignSession::open(Maker::Host, open)?))
    }

    fn database_awaited(&self, connection: &str) -> bool {
        (self.0.database_awaited)(self.0, Text::of(connection))
    }

    fn handed(&self) -> Result<Handed> {
        let (answer, rows) = ask_rows(Maker::Host, |rows, reply| (self.0.handed)(self.0, rows, reply))?;
        let mut handed: Handed = answer.parse("rows and files")?;
        handed.rows.batch = rows.unwrap_or_default();
        Ok(handed)
    }

    fn hand_on_rows(&self, rows: &ResultRows) -> Result<()> {
        let fields = json(&rows.fields)?;
        let hand_on = |rows| ask(|reply| (self.0.hand_on_rows)(self.0, Text::of(&fields), rows, reply));
        lend_batch(&rows.batch, hand_on).map(drop)
    }

    fn hand_on_file(&self, file: &ResultFile) -> Result<()> {
        let file = json(file)?;
        ask(|reply| (self.0.hand_on_file)(self.0, Text::of(&file), reply)).map(drop)
    }

    fn set_variable(&self, name: &str, value: &str, scope: Scope) -> Result<()> {
        ask(|reply| (self.0.set_variable)(self.0, Text::of(name), Text::of(value), scope as u32, reply)).map(drop)
    }

    fn run_child(&self, child: &Child) -> Result<Outcome> {
        let request = json(child)?;
        let run = |given| {
            ask_rows(Maker::Host, |rows, reply| (self.0.run_child)(self.0, Text::of(&request), given, rows, reply))
        };
        let (answer, rows) = lend_batch(&child.handed.rows.batch, run)?;
        let mut outcome: Outcome = answer.parse("outcome")?;
        outcome.rows.batch = rows.unwrap_or_default();
        Ok(outcome)
    }

    fn task(&self) -> Option<Task> {
        ask(|reply| (self.0.task)(self.0, reply)).and_then(|task| task.parse("task")).ok()?
    }

    fn tell(&self, told: Told) {
        _ = json(&told).and_then(|told| ask(|reply| (self.0.tell)(self.0, Text::of(&told), reply)));
    }
}
