//! What the server says of tables, kept until a statement may have changed it.

use std::collections::HashMap;
use std::sync::Arc;

use mysql::Row;
use mysql::prelude::Queryable;
use samovar_plugin_api::Result;
use samovar_plugin_api::database::TableName;

use crate::link::Link;
use crate::names::Outline;
use crate::shape::Shape;

/// There is no such table or database, or there can be none of such a name.
const MISSING: [u16; 8] = [1046, 1049, 1059, 1102, 1103, 1109, 1146, 1300];
const FORBIDDEN: [u16; 3] = [1044, 1142, 1143];

pub struct Column {
    pub name: String,
    pub declared: String,
    pub shape: Shape,
    pub collation: Option<String>,
    pub counts_up: bool,
}

pub struct Table {
    pub name: TableName,
    pub columns: Vec<Column>,
    /// Its engine, if that has no transactions.
    pub lasting: Option<String>,
}

impl Table {
    pub fn read(link: &mut Link, name: &TableName) -> Result<Option<Self>> {
        Self::read_unless(link, name, &MISSING)
    }

    fn read_unless(link: &mut Link, name: &TableName, codes: &[u16]) -> Result<Option<Self>> {
        if name.catalog.is_some() || name.to_string().contains('\0') {
            return Ok(None);
        }
        // Unlike `information_schema`, this finds the very table that a statement would, a temporary one too.
        let sql = format!("SHOW FULL COLUMNS FROM {}", link.dialect.table(name));
        let column = |row: Row| {
            let text = |name: &str| row.get_opt::<String, _>(name).and_then(Result::ok);
            let declared = text("Type").unwrap_or_default();
            Column {
                name: text("Field").unwrap_or_default(),
                shape: Shape::declared(&declared),
                declared,
                collation: text("Collation"),
                counts_up: text("Extra").is_some_and(|extra| extra.contains("auto_increment")),
            }
        };
        let Some(columns) = link.ask_unless(codes, |conn| conn.query_map(sql, column))? else { return Ok(None) };
        let sql = "SELECT t.engine FROM information_schema.tables t JOIN information_schema.engines e ON e.engine = t.engine \
            WHERE t.table_schema = COALESCE(?, DATABASE()) AND t.table_name = ? AND e.transactions = 'NO'";
        let lasting = link.ask(|conn| conn.exec_first(sql, (&name.schema, &name.name)))?;
        Ok(Some(Self { name: name.clone(), columns, lasting }))
    }

    pub fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|column| column.name.eq_ignore_ascii_case(name))
    }
}

#[derive(Default)]
pub struct Catalog(HashMap<TableName, Option<Arc<Table>>>);

impl Catalog {
    /// Whatever keeps a table from being seen is left for the statement that uses it to report.
    pub fn table(&mut self, link: &mut Link, name: &TableName) -> Result<Option<Arc<Table>>> {
        if !self.0.contains_key(name) {
            let table = Table::read_unless(link, name, &[MISSING.as_slice(), &FORBIDDEN].concat())?;
            self.0.insert(name.clone(), table.map(Arc::new));
        }
        Ok(self.0[name].clone())
    }

    pub fn named_in(&mut self, link: &mut Link, statement: &Outline) -> Result<Named> {
        let tables = statement.tables().into_iter().filter_map(|name| self.table(link, &name).transpose());
        tables.collect::<Result<_>>().map(Named)
    }
}

/// The tables of a statement.
#[derive(Default)]
pub struct Named(pub Vec<Arc<Table>>);

impl Named {
    pub fn column(&self, name: &str) -> Option<&Column> {
        self.0.iter().find_map(|table| table.column(name))
    }
}
