//! The table of a step type, which `export` fills and `import` calls.

use std::ffi::c_void;

use super::columns::BatchTable;
use super::host::HostTable;
use super::output::OutputTable;
use super::planner::PlannerTable;
use super::pointers::{Handle, Text};
use super::reply::{Reply, Status};
use crate::Split;

/// The codes of [`Need`](crate::Need). Any other is the number of an input.
pub const NEED_CALL: i64 = -1;
pub const NEED_NOTHING: i64 = -2;
pub const NEED_LATER: i64 = -3;

pub type In = Handle<BatchTable>;
pub type Out = Handle<OutputTable>;

/// `S` is what the plugin keeps for the type, `T` for one planned step, and `P` for one prepared batch.
#[repr(C)]
pub struct StepTable<S = (), T = c_void, P = c_void> {
    pub size: usize,
    pub descriptor: Text<'static>,
    pub schema: Option<extern "C" fn(Handle<Self>, Reply) -> Status>,
    pub examples: Option<extern "C" fn(Handle<Self>, Reply) -> Status>,
    pub from_kettle: Option<extern "C" fn(Handle<Self>, Text, Reply) -> Status>,
    pub plan: Option<extern "C" fn(Handle<Self>, Handle<PlannerTable>, &mut Handle<T>, Reply) -> Status>,
    pub start: Option<extern "C" fn(Handle<T>, Handle<HostTable>, Text, Reply) -> Status>,
    pub split: Option<extern "C" fn(Handle<T>, &mut Split, &mut bool, Reply) -> Status>,
    pub read: Option<extern "C" fn(Handle<T>, &Split, Out, Reply) -> Status>,
    pub process: Option<extern "C" fn(Handle<T>, In, Out, Reply) -> Status>,
    pub prepare: Option<extern "C" fn(Handle<T>, In, &mut Handle<P>, Reply) -> Status>,
    pub process_in_order: Option<extern "C" fn(Handle<T>, In, Handle<P>, Out, Reply) -> Status>,
    pub release_prepared: Option<extern "C" fn(Handle<P>)>,
    pub advance: Option<extern "C" fn(Handle<T>, Out, &mut i64, Reply) -> Status>,
    pub receive: Option<extern "C" fn(Handle<T>, usize, In, Reply) -> Status>,
    pub finish: Option<extern "C" fn(Handle<T>, Out, Reply) -> Status>,
    pub commit: Option<extern "C" fn(Handle<T>, Reply) -> Status>,
    pub abort: Option<extern "C" fn(Handle<T>)>,
    pub release: Option<extern "C" fn(Handle<T>)>,
    pub infer: Option<extern "C" fn(Handle<Self>, Handle<HostTable>, Text, Reply) -> Status>,
    pub review: Option<extern "C" fn(Handle<Self>, Text, Reply) -> Status>,
    pub state: S,
}

/// The size of the table in the first version of the ABI.
pub const FIRST_SIZE: usize = std::mem::offset_of!(StepTable, infer);

/// A function of a plugin's table. If it is null, the calling function returns an error that names it.
macro_rules! offered {
    ($table:expr, $function:ident) => {
        $table.$function.ok_or_else(|| {
            $crate::Error::new(concat!("the plugin does not offer `", stringify!($function), "`, which is needed here"))
        })?
    };
}

pub(super) use offered;
