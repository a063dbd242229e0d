//! Database lookup: adds columns of the table's row that matches a key.

mod cache;

use samovar_plugin_api::arrow::array::{ArrayRef, UInt32Array};
use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::{
    Batch, Category, Example, Field, Ordered, Output, Plan, Planner, Reject, Result, Rows, Start, Step, Template, Type,
};
use samovar_sql::{KnownTable, Receiving};
use samovar_toolkit::keys::HashKeys;
use samovar_toolkit::values::{Conversion, Value};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::cache::Cache;
use crate::keyed::{Firsts, Identity, KeyMaker, PlannedSearch, Query, Search, gather};

/// Adds fields to each row from the first row of a table that matches its key.
///
/// The database is asked for many keys at once, and the answers to recent keys are remembered.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct DatabaseLookup {
    #[serde(flatten)]
    search: Search,
    /// The fields to add.
    #[serde(default)]
    fields: Vec<Fetched>,
    /// Which match is the first, as the SQL that follows `ORDER BY`. Without it, the database chooses.
    #[serde(default)]
    order_by: Option<Template>,
    /// What becomes of a row that matches nothing.
    #[serde(default)]
    missing: Missing,
    /// Reject a row that has more than one match.
    #[serde(default)]
    unique: bool,
    /// Convert each key to its column's type as Select values would, so that 2.6 finds 3 among Integers, and a number is
    /// looked for among texts under its mask.
    #[serde(default)]
    convert_keys: bool,
}

/// A field to add.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
struct Fetched {
    /// The column that it comes from.
    column: String,
    /// The name of the new field, if it is not the column's.
    #[serde(default)]
    #[schemars(extend("x-everyday" = true))]
    rename: Option<String>,
    /// The type of the new field, if it is not the column's.
    #[serde(default, rename = "type")]
    kind: Option<Type>,
    /// The value, as text, for a row that matches nothing. Without it that is null. A null that is found stays null.
    #[serde(default)]
    #[schemars(extend("x-everyday" = true))]
    default: Option<Template>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Missing {
    /// It is passed on with the defaults.
    #[default]
    Keep,
    /// It is left out.
    Drop,
    /// It is rejected.
    Reject,
    /// It is rejected if a step takes the rejected rows, and otherwise kept.
    Divert,
}

impl Step for DatabaseLookup {
    const TYPE: &'static str = "database-lookup";
    const CATEGORY: Category = Category::Lookup;
    const KETTLE: &'static [&'static str] = &["DBLookup"];
    const HARMLESS: Harmless = &[
        ("cache cache_load_all cache_size", "it only tunes speed"),
        ("lookup/key/name2", "it counts only in a BETWEEN"),
    ];

    fn examples() -> Vec<Example> {
        let by_code = r#"
            connection = "db"
            table = "countries"
            keys = [{ column = "code" }]
            fields = [{ column = "name", rename = "country", default = "unknown" }]
        "#;
        let by_range = r#"
            connection = "db"
            table = "tariffs"
            keys = [{ column = "from_kg", test = "<=", field = "kg" }]
            order-by = "from_kg DESC"
            fields = [{ column = "fee" }]
        "#;
        vec![
            Example::new("Find the name of each order's country.", by_code)
                .given_sql(
                    "CREATE TABLE countries (code TEXT, name TEXT); INSERT INTO countries VALUES ('no', 'Norway')",
                )
                .given("order|code\nA-1|no\nA-2|xx")
                .gives("order|code|country\nA-1|no|Norway\nA-2|xx|unknown"),
            Example::new("Find the highest band that a weight reaches.", by_range)
                .given_sql(
                    "CREATE TABLE tariffs (from_kg INTEGER, fee INTEGER); INSERT INTO tariffs VALUES (0, 4), (5, 9)",
                )
                .given("kg: Integer\n2\n7")
                .gives("kg|fee\n2|4\n7|9"),
        ]
    }

    fn from_kettle(step: &Element, _wiring: &mut Wiring) -> Result<Self> {
        let fields = step.each("lookup/value", |value| {
            let column: String = value.required("name")?;
            let rename = value.optional("rename").filter(|rename| *rename != column);
            Ok(Fetched { column, rename, kind: value.field_type("type")?, default: value.optional("default") })
        })?;
        Ok(Self {
            search: Search::from_kettle(step, step.required("lookup/table")?)?,
            fields,
            order_by: step.optional("lookup/orderby"),
            missing: if step.flag("lookup/eat_row_on_failure") { Missing::Drop } else { Missing::Divert },
            unique: step.flag("lookup/fail_on_multiple"),
            convert_keys: true,
        })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let search = self.search.plan(planner)?;
        let table = match find_table(&search) {
            Err(error) if error.unanswered && self.fields.iter().all(|field| field.kind.is_some()) => None,
            table => Some(table?),
        };
        if let Some(table) = &table {
            planner.note(search.bind(table, self.convert_keys));
        }
        let mut layout = planner.carried();
        let added = planner.each(self.fields.iter().enumerate(), |planner, (position, fetched)| {
            let planned = fetched.plan(planner, &search, table.as_ref());
            let (field, default) = planned.map_err(|error| error.with_key(format!("fields[{position}]")))?;
            Ok(Added { column: fetched.column.clone(), kind: field.kind, output: layout.make(field), default })
        })?;
        let order = self.order_by.as_ref().map(|order| planner.text(order)).transpose()?;
        let (order, turn) = (order.filter(|order| !order.trim().is_empty()), search.database.turn(&search.name));
        Ok(Plan::ordered(layout, move |start| self.start(&start, search, added, order)).sharing(turn))
    }
}

fn find_table(search: &PlannedSearch) -> Result<KnownTable> {
    search.database.table(&mut *search.database.session()?, &search.name)
}

impl Fetched {
    /// The new field, and its default as a column of one row.
    fn plan(
        &self,
        planner: &Planner,
        search: &PlannedSearch,
        table: Option<&KnownTable>,
    ) -> Result<(Field, Option<ArrayRef>)> {
        let name = self.rename.as_ref().unwrap_or(&self.column);
        let mut field = Field::new(name, self.kind.unwrap_or_default());
        if let Some(table) = table {
            let described = search.database.column(table, &self.column)?.field.clone();
            let read = search.database.receiving([described].into_iter().collect()).fields[0].clone();
            match self.kind.filter(|kind| *kind != read.kind) {
                Some(kind) => drop(Conversion::new(&read, kind)?),
                None => field = read.renamed(name),
            }
        }
        let Some(default) = &self.default else { return Ok((field, None)) };
        let value = Conversion::new(&Field::new(name, Type::String), field.kind)?
            .value(Value::String(planner.text(default)?))?;
        let default = value.repeat(field.kind, 1);
        Ok((field, Some(default)))
    }
}

struct Added {
    column: String,
    kind: Type,
    output: usize,
    default: Option<ArrayRef>,
}

struct Lookup {
    table: String,
    maker: KeyMaker,
    identity: Identity,
    receiving: Receiving,
    added: Vec<(Added, Conversion)>,
    missing: Missing,
    unique: bool,
}

impl DatabaseLookup {
    fn start(
        self,
        start: &Start,
        search: PlannedSearch,
        added: Vec<Added>,
        order: Option<String>,
    ) -> Result<(Lookup, Cache)> {
        let (database, table) = (&search.database, find_table(&search)?);
        let (keyed, maker) = search.bind(&table, self.convert_keys)?;
        let column = |added: &Added| Ok(database.column(&table, &added.column)?.field.clone());
        let columns: Vec<Field> = added.iter().map(column).collect::<Result<_>>()?;
        let receiving = database.receiving(columns.iter().cloned().collect());
        let converted =
            |(added, read): (Added, &Field)| Conversion::new(read, added.kind).map(|conversion| (added, conversion));
        let added = added.into_iter().zip(receiving.fields.iter()).map(converted).collect::<Result<_>>()?;
        let missing = if self.missing == Missing::Divert && start.is_taken(1) { Missing::Reject } else { self.missing };
        let (table, identity) = (table.name.to_string(), keyed.identity());
        let lookup = Lookup { table, maker, identity, receiving, added, missing, unique: self.unique };
        Ok((lookup, Cache::new(search.database, keyed, Query { columns, order })))
    }
}

impl Ordered for Lookup {
    type State = Cache;
    type Prepared = (Batch, HashKeys, Vec<Reject>);

    fn prepare(&self, batch: &Batch) -> Result<Self::Prepared> {
        let mut rejects = Vec::new();
        let keys = self.maker.keys(batch, &mut rejects)?;
        let hashed = self.identity.hashed(&keys)?;
        Ok((keys, hashed, rejects))
    }

    fn process(&self, cache: &mut Cache, batch: &Batch, prepared: Self::Prepared, out: &mut Output) -> Result<()> {
        let (keys, hashed, mut rejects) = prepared;
        let Firsts { counts, columns } = cache.firsts(&keys, &hashed, &mut rejects)?;
        let mut is_rejected = vec![false; batch.len];
        rejects.iter().for_each(|reject| is_rejected[reject.row] = true);
        out.rejects.append(&mut rejects);
        for (row, count) in counts.iter().enumerate().filter(|(row, _)| !is_rejected[*row]) {
            let how_many = match count {
                0 if self.missing == Missing::Reject => "no row",
                2 if self.unique => "more than one row",
                _ => continue,
            };
            out.reject(row, self.maker.error(&format!("{how_many} of `{}` matches the key", self.table), batch, row)?);
        }
        let misses = counts.contains(&0);
        let kept = (misses && self.missing == Missing::Drop)
            .then(|| (0..).zip(&counts).filter(|(_, count)| **count > 0).map(|(row, _)| row).collect::<Vec<u32>>())
            .map(UInt32Array::from);
        let mut rows = kept.as_ref().map_or_else(Rows::same, |kept| Rows::picked(kept.values().clone()));
        for (index, ((added, conversion), column)) in self.added.iter().zip(&columns).enumerate() {
            let column = conversion.column(&self.receiving.column(index, column), &mut out.rejects);
            let place = |(row, count): (usize, &u8)| if *count == 0 { (1, 0) } else { (0, row) };
            let column = match (&kept, &added.default) {
                (Some(kept), _) => arrow_select::take::take(&column, kept, None)?,
                (None, Some(default)) if misses => {
                    gather(&[column, default.clone()], &counts.iter().enumerate().map(place).collect::<Vec<_>>())?
                }
                _ => column,
            };
            rows.set(added.output, column);
        }
        out.emit(rows);
        Ok(())
    }
}
