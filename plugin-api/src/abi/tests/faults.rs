//! A plugin that breaks the rules gets an error, and the host stays sound.

use std::sync::Arc;

use arrow_array::{ArrayRef, BinaryViewArray, Int32Array};
use serde_json::json;

use super::host::{Recorder, numbers};
use crate::abi::columns::to_slots;
use crate::abi::output::{RowsTable, SAME, collect, deliver};
use crate::abi::planner::{PlannerTable, outline_of};
use crate::abi::pointers::{Handle, List, Text};
use crate::abi::reply::{FAILED, OK, Reply, ask, serve};
use crate::abi::step::{FIRST_SIZE, StepTable};
use crate::abi::{PluginTable, VERSION, export, from_table, import};
use crate::inference::Probe;
use crate::{Output, Result, Rows};

#[test]
fn a_newer_version_a_short_table_and_no_table_are_refused() {
    let load = |size, abi_version| {
        let table = PluginTable {
            size,
            abi_version,
            name: Text::of("odd"),
            steps: List::NONE,
            drivers: List::NONE,
            entries: List::NONE,
        };
        from_table(Handle::lend(&table)).map(|plugin| plugin.name).map_err(|error| error.message.clone())
    };
    let size = size_of::<PluginTable>();
    assert_eq!(load(size + 8, VERSION).unwrap(), "odd");
    assert!(load(size, VERSION + 1).unwrap_err().contains("needs ABI version 3"));
    assert!(load(size - 8, VERSION).unwrap_err().contains("SamovarPlugin is too short"));
    assert!(from_table(Handle::from_raw(export(|| panic!("at the start")).cast())).is_err());
}

#[test]
fn a_step_of_the_first_version_loads_and_lacks_what_came_later() {
    let descriptor = r#"{"type": "old", "category": "Input"}"#;
    // What follows the table in memory is no function.
    let mut words = vec![0; FIRST_SIZE / size_of::<usize>()];
    words[..3].copy_from_slice(&[FIRST_SIZE, descriptor.as_ptr().expose_provenance(), descriptor.len()]);
    words.extend([usize::MAX; 8]);
    let step = import::step_type(Handle::<StepTable>::from_raw(words.as_ptr().cast())).unwrap();
    assert_eq!(step.descriptor().name, "old");
    let refusal = step.infer(&Probe::default(), Arc::new(Recorder::default())).unwrap_err();
    assert!(refusal.message.contains("does not offer `infer`"), "{refusal}");
}

#[test]
fn a_panic_or_a_bare_failure_is_an_error() {
    let message = |call: &dyn Fn(_) -> _| ask(call).err().unwrap().message.clone();
    assert_eq!(message(&|reply| serve(reply, || -> Result<()> { panic!("oh") })), "the plugin panicked: oh");
    assert_eq!(message(&|reply| (reply.fail)(reply, Text::of("{plain"))), "{plain");
    assert_eq!(message(&|_| FAILED), "the plugin failed without saying why");
}

/// The error for emitting `column` under the type `code`, from a plugin that then reports success.
fn emitted_as(column: ArrayRef, code: u32) -> String {
    let mut slots = to_slots(&[Some(column)]).unwrap();
    slots[0].kind = code;
    let (size, columns) = (size_of::<RowsTable>(), List::new(&slots));
    let rows = RowsTable { size, output: 0, taken: SAME, picked: List::NONE, new_rows: 0, columns };
    let result = collect(&mut Output::default(), |out, _| {
        assert_eq!((out.emit)(out, Handle::lend(&rows)), FAILED);
        OK
    });
    result.unwrap_err().message.clone()
}

#[test]
fn malformed_columns_fail_the_call() {
    let bytes: ArrayRef = Arc::new(BinaryViewArray::from(vec![&b"\xFF"[..]]));
    assert_eq!(emitted_as(bytes.clone(), 0), "the plugin's column 0 is malformed: a value is not UTF-8");
    assert!(emitted_as(bytes.clone(), 1).contains("does not have the buffers of its type"));
    assert!(emitted_as(numbers().column(0).unwrap().clone(), 0).contains("does not have the buffers of its type"));
    assert!(emitted_as(bytes, 8).contains("the type 8"));

    let narrow = |out: &mut Output| {
        out.emit(Rows::same().with(0, Arc::new(Int32Array::from(vec![1]))));
        Ok(())
    };
    let result = collect(&mut Output::default(), |out, reply| serve(reply, || deliver(out, narrow)));
    assert_eq!(result.unwrap_err().message, "no field type is stored as Int32");
}

#[test]
fn an_outline_must_fit_the_inputs() {
    let refusal = |outline: &str| {
        let answer = |_: Handle<PlannerTable>, reply: Reply| (reply.answer)(reply, Text::of(outline));
        let planned = outline_of(&json!({}), Vec::new(), Arc::new(Recorder::default()), Handle::NULL, answer);
        planned.unwrap_err().message.clone()
    };
    assert!(refusal(r#"{"reads": [{"field": 0}]}"#).contains("field 0 of input 0"));
    let carried = r#"{"outputs": [{"layout": [{"name": "a", "type": "date", "origin": {"carried": 3}}]}]}"#;
    assert!(refusal(carried).contains("field 3 of input 0"));
    assert!(refusal(r#"{"outputs": []}"#).contains("no output"));
    assert!(refusal(r#"{"kind": "sideways"}"#).contains("outline is not valid"));
}
