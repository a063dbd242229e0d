//! The fields of a query, which the server tells when it prepares one.

use mysql::prelude::Queryable;
use mysql::{Column, Value};
use samovar_plugin_api::database::{Binding, Statement};
use samovar_plugin_api::{Error, Fields, Result, Type};
use samovar_sql::text;

use crate::link::{Event, Link, Rest};
use crate::names::Outline;
use crate::shape::Shape;
use crate::table::around;

pub fn query(link: &mut Link, statement: &Statement) -> Result<Fields> {
    let (syntax, parameters) = (link.dialect.syntax, &statement.parameters);
    let sql = match statement.binding {
        Binding::Table { at } => {
            let (before, after) = around(statement, at)?;
            let column = |index: usize| format!(", {} AS {}", sample(parameters[index].kind), Binding::column(index));
            let columns: String = (0..parameters.len()).map(column).collect();
            format!("{before}(SELECT {} AS {}{columns}){after}", sample(Type::Integer), Binding::ROW)
        }
        _ => statement.sql.clone(),
    };
    let labelled = if Outline::of(&sql, syntax).is_call() { of_call(link, &sql)? } else { columns(link, &sql)? };
    // A mark has no type until it is given a value. A value cannot stand everywhere that a mark can, so this may fail.
    let sampled =
        text::replace_marks(&sql, syntax, |mark| parameters.get(mark).map_or("?", |it| sample(it.kind)).into());
    let typed = if sampled == sql { None } else { columns(link, &sampled).ok() };
    let typed = typed.as_ref().filter(|typed| typed.len() == labelled.len()).unwrap_or(&labelled);
    let field = |(labelled, typed): (&Column, &Column)| {
        let shape = match Shape::of_result(typed) {
            Shape::Text(_) if !parameters.is_empty() && typed.org_table_ref().is_empty() => Shape::Text(None),
            shape => shape,
        };
        shape.field(&labelled.name_str(), &link.settings)
    };
    Ok(labelled.iter().zip(typed).map(field).collect())
}

/// A value that takes all the room that one of its type can.
fn sample(kind: Type) -> &'static str {
    match kind {
        Type::String => "('')",
        Type::Integer => "9223372036854775807",
        Type::Boolean => "TRUE",
        Type::Number => "1e0",
        Type::BigNumber => "CAST(1 AS DECIMAL(65,30))",
        Type::Date | Type::Timestamp => "CAST('2000-01-01' AS DATETIME(6))",
        Type::Binary => "CAST('' AS BINARY)",
    }
}

pub fn columns(link: &mut Link, sql: &str) -> Result<Vec<Column>> {
    link.ask(|conn| {
        // The comment keeps the client from answering out of its cache, which knows nothing of changed tables.
        let prepared = conn.prep(format!("/* describe */ {sql}"))?;
        let columns = prepared.columns().to_vec();
        conn.close(prepared).map(|()| columns)
    })
}

/// What a procedure gives is known only once it runs, so it runs where it can change nothing, with null arguments.
fn of_call(link: &Link, sql: &str) -> Result<Vec<Column>> {
    let (nulls, mut first) = (vec![Value::NULL; text::marks(sql, link.dialect.syntax).len()], Vec::new());
    let outcome = Link::open(link.settings.clone(), false)?.prepared(sql, nulls, Rest::Abandon, &mut |event| {
        if let Event::Columns(columns) = event {
            first = columns.to_vec();
        }
        Ok(first.is_empty())
    });
    let help = "to learn its columns, the procedure is first called with nulls in a session that cannot write";
    outcome.map(|_| first).map_err(|error| Error::new(&error.message).with_help(help))
}
