//! Inserts rows: by binary `COPY`, or by an `INSERT` from arrays wherever `COPY` would do something else.

use std::ops::Range;

use samovar_plugin_api::database::{Binding, Load, Statement};
use samovar_plugin_api::{Batch, Field, Fields, Result, Type};

use crate::catalog::Relation;
use crate::dialect;
use crate::encode::{Encoder, converts};
use crate::message::check_text;
use crate::types::Native;
use crate::wire::{PIECE, Wire};

/// The signature, no flags, and no extension.
const HEADER: &[u8] = b"PGCOPY\n\xFF\r\n\0\0\0\0\0\0\0\0\0";
const TRAILER: [u8; 2] = (-1_i16).to_be_bytes();

/// For each `COPY` the server sets up a slot for each of its first 1000 rows, at a cost that grows with their square. So
/// a batch of fewer than `LONG_COPY` rows loads faster as several of `SHORT_COPY`.
const LONG_COPY: usize = 4096;
const SHORT_COPY: usize = 256;

pub enum Loading {
    Copy { sql: String, targets: Vec<Native> },
    Insert(Statement),
}

impl Loading {
    /// A missing table or column is left to `INSERT`, for the server to report.
    pub fn of(load: &Load, relation: Option<Relation>) -> Result<Self> {
        let dialect = dialect();
        let names: Vec<String> = load.columns.iter().map(|field| dialect.quote(&field.name)).collect();
        let list = if names.is_empty() { String::new() } else { format!("({})", names.join(", ")) };
        let into = format!("{} {list}", dialect.table(&load.table));
        check_text(&into)?;
        let relation = relation.filter(|relation| relation.copies && load.key.is_none() && !names.is_empty());
        let targets = relation.and_then(|relation| load.columns.iter().map(|field| target(field, &relation)).collect());
        if let Some(targets) = targets {
            return Ok(Self::Copy { sql: format!("COPY {into} FROM STDIN (FORMAT binary)"), targets });
        }
        let values: Vec<String> = (0..names.len()).map(Binding::column).collect();
        let returning = load.key.iter().map(|key| format!(" RETURNING {}::bigint", dialect.quote(key)));
        let (before, after) =
            (format!("INSERT INTO {into} SELECT {} FROM ", values.join(", ")), returning.collect::<String>());
        let results: Fields = load.key.iter().map(|key| Field::new(key, Type::Integer)).collect();
        Ok(Self::Insert(Statement {
            results,
            ..Statement::on_table(&before, &format!(" g{after}"), load.columns.clone())
        }))
    }
}

/// What `COPY` takes for a field, if the driver can make that.
fn target(field: &Field, relation: &Relation) -> Option<Native> {
    let attribute = relation.attributes.iter().find(|attribute| attribute.column.name == field.name)?;
    let label = (attribute.is_enum && field.kind == Type::String).then_some(Native::Text);
    label.or(Native::of(attribute.column.oid)).filter(|target| !attribute.generated && converts(field.kind, *target))
}

/// All statements and their rows are sent before the first answer is read.
pub fn copy(wire: &mut Wire, sql: &str, targets: &[Native], load: &Load, rows: &Batch) -> Result<()> {
    let encoders = Encoder::all(&load.columns, rows, targets)?;
    let size = if rows.len < LONG_COPY { SHORT_COPY } else { rows.len };
    let mut sent = 0;
    let unfit = (0..rows.len).step_by(size).try_for_each(|first| {
        sent += 1;
        send(wire, sql, &encoders, first..rows.len.min(first + size))
    });
    let mut outcome = Ok(());
    for statement in 0..sent {
        let answer = wire.answers(|_, _| Ok(()))?.map_err(|report| {
            let (row, column) = report.place_in_copy(&load.table.name);
            let mut error = report.error_at(row.map(|row| statement * size + row));
            error.field = column.map(str::to_owned);
            error
        });
        outcome = outcome.and(if statement + 1 == sent { unfit.clone().and(answer) } else { answer });
    }
    outcome
}

/// The rows follow the statement at once: a server that has refused it passes over them.
fn send(wire: &mut Wire, sql: &str, encoders: &[Encoder], mut rows: Range<usize>) -> Result<()> {
    let count = (encoders.len() as u16).to_be_bytes();
    wire.out.query(sql);
    wire.out.message(b'd', |out| out.extend_from_slice(HEADER));
    while !rows.is_empty() {
        let encoded = wire.out.try_message(b'd', |out| {
            let end = out.len() + PIECE;
            while out.len() < end
                && let Some(row) = rows.next()
            {
                out.extend_from_slice(&count);
                encoders.iter().try_for_each(|encoder| encoder.value(row, out))?;
            }
            Ok(())
        });
        encoded.inspect_err(|_| wire.out.copy_fail("a value does not fit its column"))?;
        wire.send_some();
    }
    wire.out.message(b'd', |out| out.extend(TRAILER));
    wire.out.message(b'c', |_| {});
    Ok(())
}
