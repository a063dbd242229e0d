//! Dimension lookup: finds the version of a dimension's member that is valid at a date, and keeps the versions up to date.

mod history;
mod kettle;
mod look_up;
mod update;
mod versions;
mod write;

use samovar_plugin_api::database::Table;
use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::{Category, Column, Error, Example, Field, Plan, Planner, Result, Step, Template, Type};
use samovar_toolkit::calendar::{MILLIS_PER_DAY, Zone, days_from_civil};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::update::{Mark, Opening, Updates};
use self::versions::{Dates, Dimension};
use crate::named::{connection, table_name};
use crate::warehouse::{NewKeys, Pair, check_distinct};
use crate::writing::writing;

/// Adds the key of the version of a slowly changing dimension that is valid at each row's date. With `update`, it first
/// brings the dimension up to date with the row.
///
/// A version is valid from its start until just before its end. Without `update`, a row that finds none gets the key of
/// the row for unknown members, which is 0, or 1 under `auto-increment` on SQLite and MySQL. With `update` it gets a
/// version 1, and that row is inserted if it is missing. A change of a `versioned` column is rejected if it is dated in a
/// version that has a successor, so sort the rows by date.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct DimensionLookup {
    /// The name of one of the pipeline's connections.
    #[schemars(extend("format" = "connection"))]
    connection: String,
    /// The table's name.
    #[schemars(extend("format" = "table"))]
    table: Template,
    /// The schema that holds the table.
    #[serde(default)]
    schema: Option<Template>,
    /// The column with the key of each version.
    key: String,
    /// The field that is added for that key, if its name is not the column's.
    #[serde(default)]
    key_field: Option<String>,
    /// The columns that tell members apart, and their fields. A null matches nothing.
    natural_key: Vec<Pair>,
    /// The field with each row's date. Without one, it is the start of the run.
    #[serde(default)]
    #[schemars(extend("format" = "field", "x-everyday" = true))]
    date: Option<String>,
    /// Without `update`: further columns of the version to add as fields.
    #[serde(default)]
    fields: Vec<Pair>,
    /// Insert new members, and store changes.
    #[serde(default)]
    update: bool,
    /// The columns in which a change ends the version and starts the next (type 2).
    #[serde(default)]
    versioned: Vec<Pair>,
    /// The columns in which a change is written to the version that is found (type 1).
    #[serde(default)]
    overwritten: Vec<Pair>,
    /// The columns in which a change is written to all versions of the member.
    #[serde(default)]
    overwritten_everywhere: Vec<Pair>,
    /// Create the table if it is missing, as `samovar sql` would.
    #[serde(default)]
    create: bool,
    /// The column that numbers a member's versions from 1.
    #[serde(default = "version")]
    version: String,
    /// The column with a version's start.
    #[serde(default = "valid_from")]
    valid_from: String,
    /// The column with a version's end.
    #[serde(default = "valid_to")]
    valid_to: String,
    /// A column that is true until the version is ended.
    #[serde(default)]
    current: Option<String>,
    /// A column for the start of the run that inserted the version.
    #[serde(default)]
    inserted_at: Option<String>,
    /// A column for the start of the last run that changed the version after that.
    #[serde(default)]
    updated_at: Option<String>,
    /// A column for the start of the last run that did either.
    #[serde(default)]
    written_at: Option<String>,
    /// When new versions start.
    #[serde(default)]
    start: VersionStart,
    /// In place of `start`: the field with the start of a new version, which also ends the one before. Null is open.
    #[serde(default)]
    #[schemars(extend("format" = "field"))]
    start_field: Option<String>,
    /// The year with which a first version starts.
    #[serde(default = "min_year")]
    min_year: u16,
    /// The year with which a last version ends.
    #[serde(default = "max_year")]
    max_year: u16,
    #[serde(flatten)]
    new_keys: NewKeys,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum VersionStart {
    /// The first with `min-year`, and the others at the row's date.
    #[default]
    MinYear,
    /// All at the row's date.
    Date,
    /// All at the start of the run.
    RunStart,
    /// The start is null, which counts as before all dates.
    Open,
}

fn version() -> String {
    "version".into()
}

fn valid_from() -> String {
    "valid_from".into()
}

fn valid_to() -> String {
    "valid_to".into()
}

fn min_year() -> u16 {
    1900
}

fn max_year() -> u16 {
    2199
}

impl Step for DimensionLookup {
    const TYPE: &'static str = "dimension-lookup";
    const CATEGORY: Category = Category::Lookup;
    const KETTLE: &'static [&'static str] = &["DimensionLookup"];
    const HARMLESS: Harmless = &[
        ("commit", "the run commits once, at its end"),
        ("cache_size preload_cache useBatch", "it only tunes speed"),
        ("sequence fields/return/use_autoinc", "`creation_method` says where keys come from"),
        ("start_date_field_name", "it counts only where a column gives the start date"),
    ];

    fn examples() -> Vec<Example> {
        let update = r#"
            connection = "db"
            table = "dim_customer"
            create = true
            update = true
            key = "customer_key"
            natural-key = ["customer"]
            versioned = ["city"]
        "#;
        let look_up = r#"
            connection = "db"
            table = "dim_customer"
            key = "customer_key"
            natural-key = ["customer"]
            fields = ["city"]
        "#;
        let table = "CREATE TABLE dim_customer (customer_key INTEGER, valid_from DATE, valid_to DATE, customer TEXT, city TEXT);
            INSERT INTO dim_customer VALUES (1, '1900-01-01', '2020-03-01', 'Ada', 'Oslo'), (2, '2020-03-01', '2199-12-31', 'Ada', 'Bern')";
        vec![
            Example::new("Keep the history of each customer's city.", update)
                .given("customer|city\nAda|Oslo\nAda|Oslo\nAda|Bern")
                .gives("customer|city|customer_key\nAda|Oslo|1\nAda|Oslo|1\nAda|Bern|2"),
            Example::new("Find today's version of each customer.", look_up)
                .given_sql(table)
                .given("customer\nAda\nBo")
                .gives("customer|customer_key|city\nAda|2|Bern\nBo|0|"),
        ]
    }

    fn from_kettle(step: &Element, _wiring: &mut Wiring) -> Result<Self> {
        kettle::read(step)
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        planner.note(self.check());
        let (database, date) =
            (connection(planner, &self.connection), Dates::plan(planner, "date", self.date.as_deref()));
        let natural = Pair::read(planner, "natural-key", &self.natural_key);
        let (database, (natural, date)) = Error::both(database, Error::both(natural, date))?;
        let dimension = Dimension {
            name: table_name(planner, self.schema.as_ref(), &self.table)?,
            source: self.new_keys.plan(planner, self.schema.as_ref())?,
            key: self.key.clone(),
            natural,
            date,
            from: Field::new(&self.valid_from, Type::Date),
            to: Field::new(&self.valid_to, Type::Date),
            null_is_open: self.start == VersionStart::Open || self.start_field.is_some(),
            database,
        };
        let key = Field::new(self.key_field.as_ref().unwrap_or(&self.key), Type::Integer);
        if self.update {
            self.plan_update(planner, dimension, key)
        } else {
            look_up::plan(planner, dimension, key, &self.fields)
        }
    }
}

impl DimensionLookup {
    fn classes(&self) -> [(&'static str, &[Pair]); 3] {
        [
            ("versioned", &self.versioned),
            ("overwritten", &self.overwritten),
            ("overwritten-everywhere", &self.overwritten_everywhere),
        ]
    }

    fn check(&self) -> Result<()> {
        let writes =
            self.classes().map(|(key, pairs)| (key, !pairs.is_empty())).into_iter().chain([("create", self.create)]);
        let faults = writes.map(|(key, is_set)| (is_set && !self.update, key, "needs `update = true`")).chain([
            (self.update && !self.fields.is_empty(), "fields", "does not go with `update`"),
            (self.natural_key.is_empty(), "natural-key", "needs at least one column"),
            (
                self.start_field.is_some() && self.start != VersionStart::MinYear,
                "start",
                "does not go with `start-field`",
            ),
            (self.max_year < self.min_year || self.max_year > 9999, "max-year", "must lie from `min-year` to 9999"),
        ]);
        let faults = faults.filter(|(is_fault, ..)| *is_fault);
        Error::all(faults.map(|(_, key, fault)| Error::new(format!("`{key}` {fault}")).with_key(key)))
            .map_or(Ok(()), Err)
    }

    fn plan_update(self, planner: &mut Planner, dimension: Dimension, key: Field) -> Result<Plan> {
        let classes: Vec<Vec<Column>> =
            planner.each(self.classes(), |planner, (key, pairs)| Pair::read(planner, key, pairs))?;
        let new_year = |year: i32| Zone::process().to_instant(days_from_civil(year, 1, 1) * MILLIS_PER_DAY);
        let opening = match (&self.start_field, self.start) {
            (Some(field), _) => Opening::At(Dates::plan(planner, "start-field", Some(field))?),
            (None, VersionStart::RunStart) => Opening::At(Dates::plan(planner, "start", None)?),
            (None, VersionStart::Date) => Opening::At(dimension.date.clone()),
            (None, VersionStart::MinYear) => Opening::FirstAt(new_year(self.min_year.into())),
            (None, VersionStart::Open) => Opening::Open,
        };
        let marks = [
            (Mark::Current, self.current, Type::Boolean),
            (Mark::Inserted, self.inserted_at, Type::Date),
            (Mark::Updated, self.updated_at, Type::Date),
            (Mark::Written, self.written_at, Type::Date),
        ];
        let marks: Vec<_> =
            marks.into_iter().filter_map(|(mark, name, kind)| Some((mark, Field::new(name?, kind)))).collect();
        let version = Field::new(self.version, Type::Integer);
        let values = dimension.natural.iter().chain(classes.iter().flatten()).map(|source| &source.field);
        let columns =
            [&version, &dimension.from, &dimension.to].into_iter().chain(values).chain(marks.iter().map(|it| &it.1));
        let table = Table {
            connection: self.connection,
            name: dimension.name.clone(),
            columns: columns.cloned().collect(),
            key: Some((self.key, dimension.source.is_counted())),
            index: dimension.natural.iter().map(|source| source.field.name.clone()).collect(),
            create: self.create,
        };
        check_distinct(&table)?;

        let (database, mut layout) = (dimension.database.clone(), planner.carried());
        let (output, end) = (layout.make(key), new_year(i32::from(self.max_year) + 1) - 1);
        let updates = Updates { dimension, table: table.clone(), classes, version, marks, opening, end, output };
        let found = database.session().and_then(|mut session| database.find_table(&mut *session, &table.name));
        Ok(writing(Plan::ordered(layout, |start| updates.start(&start)), planner, &database, table, found))
    }
}
