//! The table of a [`Host`], which [`serve`] fills and [`foreign`] calls.

mod foreign;
mod serve;

use std::ffi::c_void;
use std::sync::Arc;

use super::columns::BatchTable;
use super::database::SessionTable;
use super::pointers::{Handle, Text};
use super::reply::{Reply, Status};
use crate::job::Scope;
use crate::{Host, LogLevel};

/// In the order of the header's codes.
pub const LOG_LEVELS: [LogLevel; 5] =
    [LogLevel::Error, LogLevel::Warning, LogLevel::Info, LogLevel::Detail, LogLevel::Debug];

/// In the order of the header's codes.
pub const SCOPES: [Scope; 5] = [Scope::Current, Scope::Parent, Scope::Grandparent, Scope::Root, Scope::Process];

type Task = extern "C" fn(Handle<c_void>, usize, Reply) -> Status;

#[repr(C)]
pub struct HostTable<S = ()> {
    pub size: usize,
    pub retain: extern "C" fn(Handle<Self>),
    pub release: extern "C" fn(Handle<Self>),
    pub log: extern "C" fn(Handle<Self>, u32, Text),
    pub variable: extern "C" fn(Handle<Self>, Text, Reply) -> Status,
    pub copy: extern "C" fn(Handle<Self>, &mut usize, &mut usize),
    pub path: extern "C" fn(Handle<Self>, Text, Reply) -> Status,
    pub stage_file: extern "C" fn(Handle<Self>, Text, bool, bool, Reply) -> Status,
    pub readable: extern "C" fn(Handle<Self>, Text, Reply) -> Status,
    pub temporary_path: extern "C" fn(Handle<Self>, Reply) -> Status,
    pub reserve_memory: extern "C" fn(Handle<Self>, usize) -> bool,
    pub release_memory: extern "C" fn(Handle<Self>, usize),
    pub threads: extern "C" fn(Handle<Self>) -> usize,
    pub parallel: extern "C" fn(Handle<Self>, usize, Task, Handle<c_void>, Reply) -> Status,
    pub cancelled: extern "C" fn(Handle<Self>) -> bool,
    pub next_batch: extern "C" fn(Handle<Self>, usize, &mut Handle<BatchTable>, Reply) -> Status,
    pub remember: extern "C" fn(Handle<Self>, Text, Text),
    pub recall: extern "C" fn(Handle<Self>, Text, Reply) -> Status,
    pub profile: extern "C" fn(Handle<Self>, Text, Reply) -> Status,
    pub database: extern "C" fn(Handle<Self>, Text, &mut Handle<SessionTable>, Reply) -> Status,
    pub database_awaited: extern "C" fn(Handle<Self>, Text) -> bool,
    pub handed: extern "C" fn(Handle<Self>, &mut Handle<BatchTable>, Reply) -> Status,
    pub hand_on_rows: extern "C" fn(Handle<Self>, Text, Handle<BatchTable>, Reply) -> Status,
    pub hand_on_file: extern "C" fn(Handle<Self>, Text, Reply) -> Status,
    pub set_variable: extern "C" fn(Handle<Self>, Text, Text, u32, Reply) -> Status,
    pub run_child: extern "C" fn(Handle<Self>, Text, Handle<BatchTable>, &mut Handle<BatchTable>, Reply) -> Status,
    pub variable_names: extern "C" fn(Handle<Self>, Reply) -> Status,
    pub blank_secrets: extern "C" fn(Handle<Self>, Text, Reply) -> Status,
    pub secret: extern "C" fn(Handle<Self>, Text, Reply) -> Status,
    pub task: extern "C" fn(Handle<Self>, Reply) -> Status,
    pub tell: extern "C" fn(Handle<Self>, Text, Reply) -> Status,
    state: S,
}

/// One count on a host's table, which keeps it alive. On the plugin's side it is the [`Host`].
pub struct HostRef(Handle<HostTable>);

impl HostRef {
    pub fn retain(table: Handle<HostTable>) -> Arc<dyn Host> {
        (table.retain)(table);
        Arc::new(Self(table))
    }

    pub fn table(&self) -> Handle<HostTable> {
        self.0
    }
}

impl Drop for HostRef {
    fn drop(&mut self) {
        (self.0.release)(self.0);
    }
}
