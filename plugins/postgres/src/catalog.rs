//! What the server's catalog says of tables and types.

use samovar_plugin_api::Result;
use samovar_plugin_api::database::TableName;

use crate::message::{Oid, garbled};
use crate::transaction::Transaction;
use crate::types::Column;

/// Columns that only some versions have are read through JSON, so that one query serves all.
const COLUMNS: &str = "\
    WITH RECURSIVE found AS ( \
        SELECT c.oid, c.relkind IN ('r', 'p') AND NOT c.relhasrules \
            AND row_to_json(c) ->> 'relrowsecurity' IS DISTINCT FROM 'true' AS copies \
        FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace \
        WHERE c.relname = $1::name AND c.relkind IN ('r', 'p', 'v', 'm', 'f') AND $3::name IN ('', current_database()) \
            AND CASE $2::name WHEN '' THEN pg_table_is_visible(c.oid) WHEN 'pg_temp' THEN n.oid = pg_my_temp_schema() \
                ELSE n.nspname = $2::name END \
    ), typed AS ( \
        SELECT a.attnum, a.attname, a.atttypid AS base, a.atttypmod AS modifier, \
            format_type(a.atttypid, a.atttypmod) AS declared, \
            row_to_json(a) ->> 'attidentity' = 'a' OR row_to_json(a) ->> 'attgenerated' <> '' AS generated \
        FROM pg_catalog.pg_attribute a WHERE a.attrelid = (SELECT oid FROM found) AND a.attnum > 0 AND NOT a.attisdropped \
        UNION ALL SELECT attnum, attname, t.typbasetype, t.typtypmod, declared, generated \
        FROM typed JOIN pg_catalog.pg_type t ON t.oid = base AND t.typtype = 'd' \
    ) \
    SELECT copies, attname, base, modifier, declared, generated, t.typtype = 'e' \
    FROM found LEFT JOIN (typed JOIN pg_catalog.pg_type t ON t.oid = base AND t.typtype <> 'd') ON true ORDER BY attnum";

const BASE_TYPE: &str = "\
    WITH RECURSIVE chain AS ( \
        SELECT oid, typbasetype FROM pg_catalog.pg_type WHERE oid = $1::oid \
        UNION ALL SELECT t.oid, t.typbasetype FROM chain JOIN pg_catalog.pg_type t ON t.oid = chain.typbasetype \
    ) \
    SELECT oid, format_type(oid, -1) FROM chain WHERE typbasetype = 0";

pub struct Relation {
    /// `COPY` does to it what `INSERT` does: it is a table with no rules and no policies.
    pub copies: bool,
    pub attributes: Vec<Attribute>,
}

pub struct Attribute {
    pub column: Column,
    pub declared: String,
    /// `INSERT` refuses a value for it.
    pub generated: bool,
    pub is_enum: bool,
}

impl Transaction {
    pub fn relation(&mut self, table: &TableName) -> Result<Option<Relation>> {
        let [schema, catalog] = [&table.schema, &table.catalog].map(|part| part.as_deref().unwrap_or_default());
        let names = [table.name.as_str(), schema, catalog];
        if names.iter().any(|name| name.contains('\0')) {
            return Ok(None);
        }
        let mut relation = None;
        for row in self.rows(COLUMNS, &names)? {
            let [copies, name, oid, modifier, declared, generated, is_enum] = row.try_into().map_err(|_| garbled())?;
            let relation = relation.get_or_insert(Relation { copies: copies == "t", attributes: Vec::new() });
            // A table with no columns has one row of nulls.
            if let (Ok(oid), Ok(modifier)) = (oid.parse(), modifier.parse()) {
                let (column, generated, is_enum) = (Column { name, oid, modifier }, generated == "t", is_enum == "t");
                relation.attributes.push(Attribute { column, declared, generated, is_enum });
            }
        }
        Ok(relation)
    }

    /// The type under any domains, and its name with no size. A cast to a sized type would cut text in silence.
    pub fn base_type(&mut self, oid: Oid) -> Result<(Oid, String)> {
        let row = self.rows(BASE_TYPE, &[&oid.to_string()])?.pop().unwrap_or_default();
        let [oid, name] = row.try_into().map_err(|_| garbled())?;
        Ok((oid.parse().map_err(|_| garbled())?, name))
    }
}
