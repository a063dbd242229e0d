//! The statements that give a table the columns that steps write. None drops or narrows a column.

mod columns;

use samovar_plugin_api::database::{Case, Table, TableName, fill};
use samovar_plugin_api::{Error, Field, Result, Type, closest};

use self::columns::Fit;
use crate::{Database, KnownTable};

/// Further columns hardly narrow a search, and databases limit the size of an index.
const INDEX_COLUMNS: usize = 7;
/// In bytes, of which PostgreSQL keeps 63.
const INDEX_STEM: usize = 40;

/// What one table needs.
#[derive(Clone, Debug, Default)]
pub struct Changes {
    pub statements: Vec<String>,
    /// What does not suit, and no statement mends.
    pub notes: Vec<String>,
}

/// What all the steps that write a table want of it, under the exact names that new columns get.
#[derive(Default)]
struct Wanted {
    columns: Vec<Field>,
    /// The position of the key, and whether the database counts it up.
    key: Option<(usize, bool)>,
    indexes: Vec<Vec<usize>>,
}

impl Database {
    /// The changes to one table, which is `existing` or missing, for all its `uses`. There must be at least one.
    pub fn ddl(&self, uses: &[&Table], existing: Option<&KnownTable>) -> Result<Changes> {
        let wanted = self.wanted(uses, existing);
        match existing {
            Some(existing) => self.alter(existing, &wanted),
            None => self.create(&self.likeliest_name(&uses[0].name), &wanted),
        }
    }

    /// Fails unless the table exists and has all the columns.
    pub fn require(&self, table: &Table, existing: Option<KnownTable>) -> Result<KnownTable> {
        let Some(existing) = existing else {
            let cause = format!("the connection `{}` has no table `{}`", table.connection, table.name);
            return Err(Error::new(cause).with_help("create it with `samovar sql FILE --execute`"));
        };
        let lack = |column| no_such_column(table, column).with_help("add it with `samovar sql FILE --execute`");
        Error::all(self.missing(table, &existing).map(lack)).map_or(Ok(existing), Err)
    }

    /// Fails if a missing column looks like a misspelling of one that the step does not use.
    pub fn check_spelling(&self, table: &Table, existing: &KnownTable) -> Result<()> {
        let misspelt = self.missing(table, existing).filter_map(|column| {
            let names = existing.columns.iter().map(|column| column.field.name.as_str());
            let meant = closest(column, names.filter(|name| table.columns.position(name).is_none()))?;
            Some(no_such_column(table, column).with_help(format!("did you mean `{meant}`?")))
        });
        Error::all(misspelt).map_or(Ok(()), Err)
    }

    fn missing<'a>(&self, table: &'a Table, existing: &KnownTable) -> impl Iterator<Item = &'a str> {
        let key = table.key.iter().map(|(name, _)| name).filter(|name| table.columns.position(name).is_none());
        let names = key.chain(table.columns.iter().map(|field| &field.name)).map(String::as_str);
        names.filter(move |name| self.find_column(existing, name).is_none())
    }

    fn wanted(&self, uses: &[&Table], existing: Option<&KnownTable>) -> Wanted {
        let found = |name: &str| self.find_column(existing?, name);
        let exact = |name: &str| found(name).map_or_else(|| self.likeliest_column(name), |it| it.field.name.clone());
        let position = |columns: &[Field], name: &str| {
            let (name, any_case) = (exact(name), self.dialect().folds == Case::Kept);
            columns.iter().position(|column| column.name == name || any_case && column.is_named(&name))
        };
        let mut wanted = Wanted::default();
        for table in uses {
            let key = table.key.iter().filter(|(name, _)| table.columns.position(name).is_none());
            for field in key.map(|(name, _)| Field::new(name, Type::Integer)).chain(table.columns.iter().cloned()) {
                let sent = self.sending(&field, found(&field.name)).field.renamed(exact(&field.name));
                match position(&wanted.columns, &field.name) {
                    Some(index) => wanted.columns[index] = columns::joined(&wanted.columns[index], &sent),
                    None => wanted.columns.push(sent),
                }
            }
            let key = table.key.as_ref().and_then(|(name, counted)| Some((position(&wanted.columns, name)?, *counted)));
            wanted.key = wanted.key.or(key);
            let mut index = Vec::new();
            for column in table.index.iter().filter_map(|name| position(&wanted.columns, name)) {
                if !index.contains(&column) && index.len() < INDEX_COLUMNS {
                    index.push(column);
                }
            }
            if !index.is_empty() && !wanted.indexes.contains(&index) {
                wanted.indexes.push(index);
            }
        }
        wanted.indexes.retain(|index| wanted.key.is_none_or(|(key, _)| *index != [key]));
        wanted
    }

    fn create(&self, name: &TableName, wanted: &Wanted) -> Result<Changes> {
        let (dialect, table) = (self.dialect(), self.dialect().table(name));
        let column = |(position, field): (usize, &Field)| {
            let indexed = wanted.indexes.iter().any(|index| index.contains(&position));
            let kind = match wanted.key.filter(|(key, _)| *key == position) {
                Some((_, true)) => dialect.counted_key.clone(),
                Some((_, false)) => columns::new_type(dialect, field, true)? + " PRIMARY KEY",
                None => columns::new_type(dialect, field, indexed)?,
            };
            Ok(format!("{} {kind}", dialect.quote(&field.name)))
        };
        let columns = wanted.columns.iter().enumerate().map(column).collect::<Result<Vec<_>>>()?;
        let mut statements = vec![format!("CREATE TABLE {table} (\n  {}\n)", columns.join(",\n  "))];

        let listed = |position: &usize| {
            let field = &wanted.columns[*position];
            let template = dialect.indexed_text.as_ref().filter(|_| matches!(field.kind, Type::String | Type::Binary));
            fill(template.map_or("{column}", String::as_str), &[("column", &dialect.quote(&field.name))])
        };
        let (schema, bare) = table.split_at(table.len() - dialect.quote(&name.name).len());
        for (number, index) in wanted.indexes.iter().enumerate() {
            let columns = index.iter().map(listed).collect::<Vec<_>>().join(", ");
            let index = dialect.quote(&index_name(&name.name, number));
            let parts =
                [("index", &*index), ("columns", &columns), ("table", &table), ("schema", schema), ("name", bare)];
            statements.push(fill(&dialect.create_index, &parts));
        }
        Ok(Changes { statements, notes: Vec::new() })
    }

    fn alter(&self, table: &KnownTable, wanted: &Wanted) -> Result<Changes> {
        let (dialect, mut changes) = (self.dialect(), Changes::default());
        for (position, field) in wanted.columns.iter().enumerate() {
            let name = &field.name;
            let statement = |template, kind: &str| {
                fill(template, &[("table", &table.sql), ("column", &dialect.quote(name)), ("type", kind)])
            };
            let Some(column) = table.columns.iter().find(|column| column.field.name == *name) else {
                if wanted.key.is_some_and(|(key, _)| key == position) {
                    changes.notes.push(format!("the key {name} is missing: add it, with a value for each row"));
                } else {
                    changes.statements.push(statement(&dialect.add_column, &columns::new_type(dialect, field, false)?));
                }
                continue;
            };
            let stays = format!("the column {name} stays {}, though its field", column.declared);
            match (columns::fit(dialect, field, column), &dialect.widen_column) {
                (Fit::Suits, _) => {}
                (Fit::Short(Some(wider)), Some(widen)) => changes.statements.push(statement(widen, &wider)),
                (Fit::Short(_), _) => {
                    changes.notes.push(format!("{stays} has the length {}", field.format.length.unwrap_or(0)))
                }
                (Fit::OtherType, _) => changes.notes.push(format!("{stays} has the type {}", field.kind)),
            }
        }
        Ok(changes)
    }
}

fn no_such_column(table: &Table, column: &str) -> Error {
    Error::new(format!("the table `{}` has no column `{column}`", table.name))
}

/// A long name is cut, and a checksum keeps it apart from others that start alike.
fn index_name(table: &str, number: usize) -> String {
    let suffix = if number == 0 { "lookup".into() } else { format!("lookup_{}", number + 1) };
    if table.len() <= INDEX_STEM {
        return format!("{table}_{suffix}");
    }
    let start: String = table.char_indices().take_while(|(at, _)| *at < INDEX_STEM).map(|(_, it)| it).collect();
    let checksum = table.bytes().fold(0u32, |sum, byte| sum.wrapping_mul(31).wrapping_add(byte.into()));
    format!("{start}_{checksum:08x}_{suffix}")
}
