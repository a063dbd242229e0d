//! From the names that users give to those that a database has.
//!
//! A plain name means what it would without quotes, and failing that its exact spelling. Since the catalog settles
//! which, every name can be quoted, and no list of reserved words is needed.

use samovar_plugin_api::database::{Case, Session, TableColumn, TableName};
use samovar_plugin_api::{Error, Result};

use crate::Database;

/// A table that exists.
#[derive(Clone, Debug)]
pub struct KnownTable {
    /// As the database spells it.
    pub name: TableName,
    /// The same in quotes.
    pub sql: String,
    pub columns: Vec<TableColumn>,
}

/// One part of a name, with its spellings from the likeliest on.
type Spellings = Vec<String>;

impl Database {
    /// The table or view that a user means by `given`, if there is one.
    pub fn find_table(&self, session: &mut dyn Session, given: &TableName) -> Result<Option<KnownTable>> {
        for name in self.readings(given) {
            if let Some(description) = session.describe(&name)? {
                return Ok(Some(KnownTable { sql: self.dialect().table(&name), name, columns: description.columns }));
            }
        }
        Ok(None)
    }

    /// As [`find_table`](Self::find_table), where a missing table is an error.
    pub fn table(&self, session: &mut dyn Session, given: &TableName) -> Result<KnownTable> {
        let missing = || Error::new(format!("the connection `{}` has no table `{given}`", self.name)).with_key("table");
        self.find_table(session, given)?.ok_or_else(missing)
    }

    /// The column that a user means by `given`, if there is one.
    pub fn find_column<'a>(&self, table: &'a KnownTable, given: &str) -> Option<&'a TableColumn> {
        let spellings = self.column_spellings(given);
        let exact = spellings.iter().find_map(|name| table.columns.iter().find(|column| column.field.name == *name));
        // A database that keeps the case of names does not mind it.
        let loose = || table.columns.iter().find(|column| column.field.is_named(&spellings[0]));
        exact.or_else(|| loose().filter(|_| self.dialect().folds == Case::Kept))
    }

    /// As [`find_column`](Self::find_column), where a missing column is an error.
    pub fn column<'a>(&self, table: &'a KnownTable, given: &str) -> Result<&'a TableColumn> {
        self.find_column(table, given).ok_or_else(|| {
            let names = table.columns.iter().map(|column| column.field.name.as_str());
            Error::new(format!("the table `{}` has no column `{given}`", table.name))
                .suggesting(given, "columns", names)
        })
    }

    /// The exact name for a new table, or for a sequence or a procedure.
    pub fn likeliest_name(&self, given: &TableName) -> TableName {
        self.readings(given).swap_remove(0)
    }

    /// The exact name for a new column.
    pub fn likeliest_column(&self, given: &str) -> String {
        self.column_spellings(given).swap_remove(0)
    }

    /// The name under which the steps that use one table [take turns](samovar_plugin_api::Plan::sharing). It leaves out
    /// the schema, since one table can be named with and without it.
    pub fn turn(&self, given: &TableName) -> String {
        format!("table {} of {}", self.likeliest_name(given).name.to_lowercase(), self.profile.identity)
    }

    /// All that `given` may mean, the likeliest first.
    pub fn readings(&self, given: &TableName) -> Vec<TableName> {
        let schema = given.schema.as_ref().or(self.profile.conventions.schema.as_ref()).filter(|name| !name.is_empty());
        let parts_of = |text: &String| self.parts(text).unwrap_or_else(|| vec![self.spellings(text)]);
        let above: Vec<Spellings> = given.catalog.iter().chain(schema).flat_map(parts_of).collect();
        let whole = [above.clone(), vec![self.spellings(&given.name)]].concat();
        let ways = match self.parts(&given.name) {
            Some(parts) if parts.len() == 1 => vec![[above, parts].concat()],
            Some(parts) if given.name.contains(self.dialect().quotes.0) => vec![parts],
            Some(parts) if given.schema.is_none() => vec![parts, whole],
            _ => vec![whole],
        };
        ways.iter().flat_map(|parts| combinations(parts)).collect()
    }

    fn column_spellings(&self, given: &str) -> Spellings {
        match self.parts(given) {
            Some(mut parts) if parts.len() == 1 => parts.remove(0),
            _ => self.spellings(given),
        }
    }

    fn spellings(&self, name: &str) -> Spellings {
        let conventions = &self.profile.conventions;
        let name = in_case(name, conventions.name_case);
        let folded = Some(folded(&name, self.dialect().folds)).filter(|folded| *folded != name);
        folded.filter(|_| is_plain(&name) && !conventions.exact_names).into_iter().chain([name]).collect()
    }

    /// The up to three parts between the dots of `text`, if each is plain or well quoted.
    fn parts(&self, mut text: &str) -> Option<Vec<Spellings>> {
        let ((open, close), mut parts) = (self.dialect().quotes, Vec::new());
        loop {
            let (part, rest) = match text.strip_prefix(open) {
                Some(quoted) => {
                    let (name, rest) = unquote(quoted, close)?;
                    (vec![in_case(&name, self.profile.conventions.name_case)], rest)
                }
                None => {
                    let (name, rest) = text.split_at(text.find('.').unwrap_or(text.len()));
                    (is_plain(name).then(|| self.spellings(name))?, rest)
                }
            };
            parts.push(part);
            if rest.is_empty() {
                return Some(parts);
            }
            text = rest.strip_prefix('.').filter(|_| parts.len() < 3)?;
        }
    }
}

fn is_plain(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|letter| letter.is_alphanumeric() || matches!(letter, '_' | '$' | '#'))
}

fn in_case(name: &str, case: Case) -> String {
    match case {
        Case::Kept => name.to_owned(),
        Case::Lower => name.to_lowercase(),
        Case::Upper => name.to_uppercase(),
    }
}

/// PostgreSQL, which is the one to fold to lower case, leaves letters beyond ASCII alone.
fn folded(name: &str, case: Case) -> String {
    if case == Case::Lower { name.to_ascii_lowercase() } else { in_case(name, case) }
}

/// The name up to the quote `close` that is not doubled, and what follows that.
fn unquote(mut text: &str, close: char) -> Option<(String, &str)> {
    let mut name = String::new();
    loop {
        let (piece, rest) = text.split_once(close)?;
        name.push_str(piece);
        match rest.strip_prefix(close) {
            Some(more) => (name, text) = (format!("{name}{close}"), more),
            None => return (!name.is_empty()).then_some((name, rest)),
        }
    }
}

fn combinations(parts: &[Spellings]) -> Vec<TableName> {
    let below = |above: &TableName, name: &String| TableName {
        catalog: above.schema.clone(),
        schema: Some(above.name.clone()).filter(|schema| !schema.is_empty()),
        name: name.clone(),
    };
    parts.iter().fold(vec![TableName::default()], |names, part| {
        names.iter().flat_map(|above| part.iter().map(|name| below(above, name))).collect()
    })
}
