//! The three tables of a store, in any database that has a driver. Rows are only ever added.

use std::sync::Arc;

use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::types::Int64Type;
use samovar_plugin_api::arrow::array::{ArrayRef, BinaryViewArray, Int64Array, StringViewArray};
use samovar_plugin_api::database::{Connection, Session, Statement, TableName};
use samovar_plugin_api::{Batch, Error, Field, Format, Result, Type};
use samovar_sql::Database;
use samovar_toolkit::values::Conversion;
use sha2::{Digest, Sha256};

use super::{Action, Change, Ledger, RepoPath, Version};

/// The layout that this build reads and writes. Whatever else a later one changes, it keeps `samovar_versions.format`.
const FORMAT: i64 = 1;

struct Table {
    name: &'static str,
    /// A text with a length can be part of a key.
    columns: &'static [(&'static str, Type, Option<u32>)],
    /// How many of the first columns are the primary key.
    key: usize,
}

const fn integer(name: &'static str) -> (&'static str, Type, Option<u32>) {
    (name, Type::Integer, None)
}

const fn text(name: &'static str, length: Option<u32>) -> (&'static str, Type, Option<u32>) {
    (name, Type::String, length)
}

/// Its key lets only one of several writers have the next number, and the others then look again.
const VERSIONS: Table = Table {
    name: "samovar_versions",
    columns: &[
        integer("version"),
        integer("format"),
        integer("microseconds"),
        text("author", None),
        text("message", None),
    ],
    key: 1,
};

/// The key holds a digest of the path, since databases cut long texts in keys and some ignore accents.
const FILES: Table = Table {
    name: "samovar_files",
    columns: &[
        text("path_digest", Some(64)),
        integer("version"),
        text("path", None),
        text("action", Some(16)),
        text("digest", Some(64)),
        integer("bytes"),
        text("other_path", None),
    ],
    key: 2,
};

const CONTENTS: Table =
    Table { name: "samovar_contents", columns: &[text("digest", Some(64)), ("content", Type::Binary, None)], key: 1 };

impl Table {
    fn fields(&self) -> Vec<Field> {
        let field = |&(name, kind, length)| Field::new(name, kind).with_format(Format { length, ..Format::default() });
        self.columns.iter().map(field).collect()
    }
}

pub fn digest(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

pub struct Tables<'a> {
    pub database: &'a Database,
    pub connection: Box<dyn Connection>,
}

impl Tables<'_> {
    pub fn ledger(&mut self) -> Result<Ledger> {
        if !self.has(&VERSIONS)? {
            return Ok(Ledger::default());
        }
        let formats = self.select(&VERSIONS, &VERSIONS.fields()[1..2], "")?;
        if let Some(newer) = formats.iter().flat_map(|rows| rows.integers(0)).max().filter(|format| *format > FORMAT) {
            let error = Error::new(format!("the repository is of format {newer}, and this Samovar reads {FORMAT}"));
            return Err(error.with_help("upgrade Samovar"));
        }
        let (mut versions, mut changes) = (Vec::new(), Vec::new());
        for rows in self.select(&VERSIONS, &VERSIONS.fields(), "")? {
            for (row, (number, time)) in rows.integers(0).zip(rows.integers(2)).enumerate() {
                let time = jiff::Timestamp::from_microsecond(time).map_err(damaged)?;
                let (author, message) = (rows.text(3, row).to_owned(), rows.text(4, row).to_owned());
                versions.push(Version { number: number as u64, author, time, message });
            }
        }
        for rows in self.select(&FILES, &FILES.fields()[1..], "")? {
            for (row, (version, size)) in rows.integers(0).zip(rows.integers(4)).enumerate() {
                let (action, digest) = (rows.text(2, row), rows.text(3, row));
                let action = Action::ALL.into_iter().find(|known| known.word() == action);
                let other = Some(rows.text(5, row)).filter(|other| !other.is_empty());
                if digest.len() != 64 || !digest.bytes().all(|byte| byte.is_ascii_hexdigit()) {
                    return Err(damaged("a file has no valid digest"));
                }
                changes.push(Change {
                    path: RepoPath::new(rows.text(1, row)).map_err(damaged)?,
                    version: version as u64,
                    action: action.ok_or_else(|| damaged("a file has an unknown action"))?,
                    digest: digest.to_owned(),
                    size: size as u64,
                    other: other.map(RepoPath::new).transpose().map_err(damaged)?,
                });
            }
        }
        Ok(Ledger::new(versions, changes))
    }

    pub fn content(&mut self, file: &Change) -> Result<Vec<u8>> {
        let condition = format!(" WHERE {} = {}", self.column("digest"), self.database.dialect().literal(&file.digest));
        let found = self.select(&CONTENTS, &CONTENTS.fields()[1..], &condition)?;
        let content = found.first().and_then(|rows| rows.0[0].as_binary_view().iter().next().flatten());
        let content = Some(content.unwrap_or_default().to_vec()).filter(|content| digest(content) == file.digest);
        content.ok_or_else(|| damaged(format!("{} is not what was saved in version {}", file.path, file.version)))
    }

    /// Makes the tables that are missing. That of the versions comes last, so where it is, all are.
    pub fn create(&mut self) -> Result<()> {
        for table in [&CONTENTS, &FILES, &VERSIONS] {
            let dialect = self.database.dialect();
            let column = |field: &Field| match dialect.column_type(field) {
                Some(kind) => Ok(format!("{} {kind}", self.column(&field.name))),
                None => Err(Error::new(format!("{} has no type of column for a {}", dialect.name, field.kind))),
            };
            let mut columns = table.fields().iter().map(column).collect::<Result<Vec<_>>>()?;
            columns[..table.key].iter_mut().for_each(|column| column.push_str(" NOT NULL"));
            let (name, key) = (dialect.table(&self.name(table)), self.list(&table.fields()[..table.key]));
            let create = Statement::plain(format!("CREATE TABLE {name} ({}, PRIMARY KEY ({key}))", columns.join(", ")));
            if !self.has(table)?
                && let Err(error) = self.connection.execute(&create, &Batch::default())
            {
                // Another first save may have been quicker.
                self.connection.rollback()?;
                self.has(table)?.then_some(()).ok_or(error)?;
            }
            self.connection.commit()?;
        }
        Ok(())
    }

    /// Adds a version with its changes, and the `contents` by their digests, and commits.
    pub fn append(&mut self, version: &Version, changes: &[Change], contents: &[(&str, &[u8])]) -> Result<()> {
        let numbers = [version.number as i64, FORMAT, version.time.as_microsecond()].map(|number| integers([number]));
        self.insert(&VERSIONS, [&numbers[..], &[texts([&version.author]), texts([&version.message])]].concat())?;
        for (digest, content) in contents {
            self.insert(&CONTENTS, vec![texts([digest]), Arc::new(BinaryViewArray::from_iter_values([content]))])?;
        }
        let columns = vec![
            texts(changes.iter().map(|change| digest(change.path.as_str().as_bytes()))),
            integers(changes.iter().map(|change| change.version as i64)),
            texts(changes.iter().map(|change| change.path.as_str())),
            texts(changes.iter().map(|change| change.action.word())),
            texts(changes.iter().map(|change| &change.digest)),
            integers(changes.iter().map(|change| change.size as i64)),
            texts(changes.iter().map(|change| change.other.as_ref().map_or("", RepoPath::as_str))),
        ];
        self.insert(&FILES, columns)?;
        self.connection.commit()
    }

    fn insert(&mut self, table: &Table, columns: Vec<ArrayRef>) -> Result<()> {
        let (name, fields) = (self.database.dialect().table(&self.name(table)), table.fields());
        let sql =
            format!("INSERT INTO {name} ({}) VALUES ({})", self.list(&fields), vec!["?"; fields.len()].join(", "));
        let rows = Batch { len: columns[0].len(), number: 0, columns: columns.into_iter().map(Some).collect() };
        self.connection.execute(&Statement::for_each_row(sql, fields.into_iter().collect()), &rows).map(drop)
    }

    /// Gives each column as the type of its field, whatever the database keeps it as.
    fn select(&mut self, table: &Table, fields: &[Field], condition: &str) -> Result<Vec<Rows>> {
        let name = self.database.dialect().table(&self.name(table));
        let mut query = Statement::plain(format!("SELECT {} FROM {name}{condition}", self.list(fields)));
        query.results = self.connection.describe_query(&query)?;
        let conversions = query.results.iter().zip(fields).map(|(given, wanted)| Conversion::new(given, wanted.kind));
        let (conversions, mut found) = (conversions.collect::<Result<Vec<_>>>()?, Vec::new());
        self.connection.query(&query, &Batch::default(), &mut |rows| {
            let column = |(index, to): (usize, &Conversion)| Ok(to.column(rows.column(index)?, &mut Vec::new()));
            found.push(Rows(conversions.iter().enumerate().map(column).collect::<Result<_>>()?));
            Ok(true)
        })?;
        Ok(found)
    }

    fn has(&mut self, table: &Table) -> Result<bool> {
        let name = self.name(table);
        Ok(Session::describe(&mut *self.connection, &name)?.is_some())
    }

    fn name(&self, table: &Table) -> TableName {
        self.database.likeliest_name(&TableName::new(table.name))
    }

    fn column(&self, name: &str) -> String {
        self.database.dialect().quote(&self.database.likeliest_column(name))
    }

    fn list(&self, fields: &[Field]) -> String {
        fields.iter().map(|field| self.column(&field.name)).collect::<Vec<_>>().join(", ")
    }
}

/// The columns of some rows, in which null reads as 0 or as the empty text.
struct Rows(Vec<ArrayRef>);

impl Rows {
    fn integers(&self, column: usize) -> impl Iterator<Item = i64> {
        self.0[column].as_primitive::<Int64Type>().iter().map(Option::unwrap_or_default)
    }

    fn text(&self, column: usize, row: usize) -> &str {
        if self.0[column].is_null(row) { "" } else { self.0[column].as_string_view().value(row) }
    }
}

fn integers(values: impl IntoIterator<Item = i64>) -> ArrayRef {
    Arc::new(Int64Array::from_iter_values(values))
}

fn texts(values: impl IntoIterator<Item: AsRef<str>>) -> ArrayRef {
    Arc::new(values.into_iter().map(Some).collect::<StringViewArray>())
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::new(format!("the repository is damaged: {cause}"))
}
