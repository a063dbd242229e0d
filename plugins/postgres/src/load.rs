//! Inserts rows: by binary `COPY`, or by an `INSERT` from arrays wherever `COPY` would do something else.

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

/// The rows follow the statement at once: a server that has refused it passes over them.
pub fn copy(wire: &mut Wire, sql: &str, targets: &[Native], load: &Load, rows: &Batch) -> Result<()> {
    let encoders = Encoder::all(&load.columns, rows, targets)?;
    let count = (encoders.len() as u16).to_be_bytes();
    wire.out.query(sql);
    wire.out.message(b'd', |out| out.extend_from_slice(HEADER));
    let (mut row, mut unfit) = (0, Ok(()));
    while row < rows.len && unfit.is_ok() {
        unfit = wire.out.try_message(b'd', |out| {
            let end = out.len() + PIECE;
            while row < rows.len && out.len() < end {
                out.extend_from_slice(&count);
                encoders.iter().try_for_each(|encoder| encoder.value(row, out))?;
                row += 1;
            }
            Ok(())
        });
        wire.send_some();
    }
    if unfit.is_ok() {
        wire.out.message(b'd', |out| out.extend(TRAILER));
        wire.out.message(b'c', |_| {});
    } else {
        wire.out.copy_fail("a value does not fit its column");
    }
    let answer = wire.answers(|_, _| Ok(()))?;
    unfit?;
    answer.map_err(|report| {
        let (row, column) = report.place_in_copy(&load.table.name);
        let mut error = report.error_at(row);
        error.field = column.map(str::to_owned);
        error
    })
}
