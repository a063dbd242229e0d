//! An expression that is worked out once, outside any step.

use std::sync::Arc;

use samovar_plugin_api::{Batch, Error, Field, Host, Input, Layout, Output, Planner, Result, Type};
use samovar_toolkit::values::{Rules, Value};

use crate::compile::Compiler;
use crate::delivery::Delivery;
use crate::program::{Made, Program};
use crate::running::Running;
use crate::source::{Source, with_stack_for};

/// Finds the faults of `source` that show without its fields.
pub fn check_syntax(source: &str) -> Result<()> {
    with_stack_for(source.len(), || Source::parse(source, None).map(drop))
}

/// The last value of `source`, which sees the fields of `row`, as a value of the type `kind`. Only a Boolean counts as
/// a Boolean, while other values are converted.
pub fn evaluate(source: &str, kind: Type, row: &[(Field, Value)], host: &Arc<dyn Host>) -> Result<Value> {
    let fields = row.iter().map(|(field, _)| field.clone()).collect();
    let mut planner = Planner::new(vec![Input { fields, ..Input::default() }], host.clone());
    let program = compile(&mut planner, source, Field::new("value", kind))?;
    let columns = row.iter().map(|(field, value)| Some(value.repeat(field.kind, 1))).collect();
    let mut out = Output::default();
    let (_, columns) =
        Running::new(vec![0], program, host.clone()).run(&Batch { len: 1, number: 0, columns }, &mut out)?;
    match out.rejects.pop() {
        Some(reject) => Err(reject.error),
        None if columns[0].is_empty() => Ok(Value::Null),
        None => Ok(Value::at(&columns[0], kind, 0)),
    }
}

/// A program that makes `field` alone.
pub(crate) fn compile(planner: &mut Planner, source: &str, field: Field) -> Result<Program> {
    let mut compiler = Compiler::new(planner.fields(), planner.host());
    let value = compiler.add(source, None)?;
    let is_no_condition = |kind: &Type| field.kind == Type::Boolean && *kind != Type::Boolean;
    if let Some(kind) = compiler.type_of(value).kind().filter(is_no_condition) {
        let error = Error::new(format!("a condition must be true or false, and this is of type {kind}"));
        return Err(error.with_excerpt(source, 0..source.len()));
    }
    let (delivery, variable) = Delivery::compile(&mut compiler, value, field, Rules::Kettle)?;
    compiler.deliver(variable, &delivery);
    let made = Made { index: 0, slot: compiler.slot_to_read(variable), delivery: delivery.settled() };
    Program::new(compiler, planner, Layout::default(), vec![made], Vec::new())
}
