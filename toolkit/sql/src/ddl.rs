//! The statements that give a table the columns that a step writes.

use samovar_plugin_api::database::{Table, fill};
use samovar_plugin_api::{Error, Field, Result};

use crate::{Database, KnownTable};

impl Database {
    /// The statements that give a table all of its columns, where it is `existing` or missing. None drops or narrows one.
    pub fn ddl(&self, table: &Table, existing: Option<&KnownTable>) -> Result<Vec<String>> {
        let dialect = self.dialect();
        let column = |field: &Field| -> Result<(String, String)> {
            let sent = self.sending(field, None).field;
            let unknown = || Error::new(format!("{} has no column type for a {}", dialect.name, sent.kind));
            let kind = dialect.column_type(&sent).ok_or_else(|| unknown().with_field(&field.name))?;
            Ok((dialect.quote(&self.likeliest_column(&field.name)), kind))
        };
        let Some(existing) = existing else {
            let columns = table.columns.iter().map(|field| column(field).map(|(name, kind)| format!("{name} {kind}")));
            let (name, columns) =
                (dialect.table(&self.likeliest_name(&table.name)), columns.collect::<Result<Vec<_>>>()?);
            return Ok(vec![format!("CREATE TABLE {name} (\n  {}\n)", columns.join(",\n  "))]);
        };
        let add = |(name, kind): (String, String)| {
            fill(&dialect.add_column, &[("table", &existing.sql), ("column", &name), ("type", &kind)])
        };
        let missing = table.columns.iter().filter(|field| self.find_column(existing, &field.name).is_none());
        missing.map(|field| column(field).map(add)).collect()
    }
}
