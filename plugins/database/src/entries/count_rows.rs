//! How many rows a table or a query has.

use samovar_plugin_api::Fields;
use samovar_plugin_api::database::Statement;
use samovar_plugin_api::entry::{Entry, EntryCategory, EntryExample, Turn};
use samovar_plugin_api::job::ResultRows;
use samovar_plugin_api::prelude::*;
use samovar_sql::Database;
use samovar_sql::script::pointing_into;
use samovar_toolkit::columns::whole_column;
use samovar_toolkit::result_rows;

use super::{ORDERS, connection, table_name};
use crate::keyed::batch_of;
use crate::user_sql::{Variables, describe, only_statement};

/// Compares the count of the rows of a table or a query with a number. The count becomes the outcome's lines read.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct CountRows {
    /// The name of one of the job's connections.
    #[schemars(extend("format" = "connection"))]
    connection: String,
    /// The table whose rows are counted.
    #[serde(default)]
    #[schemars(extend("format" = "table"))]
    table: Option<Template>,
    /// The schema that holds it.
    #[serde(default)]
    schema: Option<Template>,
    /// A query whose rows are counted, in place of `table`.
    #[serde(default)]
    #[schemars(extend("format" = "sql"))]
    sql: Option<String>,
    /// What is filled into the query.
    #[serde(default)]
    variables: Variables,
    /// How the count must compare with `count`.
    #[serde(default)]
    test: Test,
    /// The number to compare with.
    #[serde(default)]
    count: Setting<i64>,
    /// Drop the result rows that the entry was handed.
    #[serde(default)]
    clear_rows: bool,
    /// Add the query's rows to the result rows, which must be none or have fields of the same types.
    #[serde(default)]
    add_rows: bool,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Test {
    Equal,
    NotEqual,
    Less,
    AtMost,
    #[default]
    Greater,
    AtLeast,
}

/// What one look at the database has found.
pub struct Counted {
    pub holds: bool,
    count: i64,
    /// The query's, if they are wanted.
    rows: Option<(Fields, Vec<Batch>)>,
}

impl Entry for CountRows {
    const TYPE: &'static str = "count-rows";
    const CATEGORY: EntryCategory = EntryCategory::Database;
    const KETTLE: &'static [&'static str] = &["EVAL_TABLE_CONTENT"];
    const HARMLESS: Harmless =
        &[("custom_sql add_rows_result clear_result_rows", "they count only with `is_custom_sql`")];

    fn examples() -> Vec<EntryExample> {
        let query =
            "connection = 'db'\nsql = \"SELECT * FROM orders WHERE tea = 'Assam'\"\ntest = 'at-least'\ncount = 2";
        vec![
            EntryExample::new("Are there any orders?", "connection = 'db'\ntable = 'orders'").given_sql(ORDERS),
            EntryExample::new("Only one is for Assam.", query).given_sql(ORDERS).is_false(),
        ]
    }

    fn from_kettle(entry: &Element) -> Result<Self> {
        Self::with_count_in(entry, "limit")
    }

    fn check(&self) -> Result<()> {
        match (&self.table, &self.sql) {
            (Some(_), None) if self.add_rows => Err(Error::new("only a query has rows to add").with_key("add-rows")),
            (Some(_), None) | (None, Some(_)) => Ok(()),
            _ => Err(Error::new("give either `table` or `sql`")),
        }
    }

    fn run(self, turn: &mut Turn) -> Result<bool> {
        self.clear(turn);
        self.look(turn)?.hand_on(turn)
    }
}

impl CountRows {
    /// Reads Kettle's element, in which `tag` holds the number.
    pub(super) fn with_count_in(entry: &Element, tag: &str) -> Result<Self> {
        let tests = [
            ("rows_count_equal", Test::Equal),
            ("rows_count_different", Test::NotEqual),
            ("rows_count_smaller", Test::Less),
            ("rows_count_smaller_equal", Test::AtMost),
            ("rows_count_greater", Test::Greater),
            ("rows_count_greater_equal", Test::AtLeast),
        ];
        let is_query = entry.flag("is_custom_sql");
        let sql: Option<String> = is_query.then(|| entry.required("custom_sql")).transpose()?;
        Ok(Self {
            connection: entry.required("connection")?,
            table: (!is_query).then(|| entry.required("tablename")).transpose()?,
            schema: entry.optional("schemaname").filter(|_| !is_query),
            variables: Variables::from_kettle(entry.flag("is_usevars"), Some(sql.as_deref().unwrap_or_default())),
            sql,
            test: entry.choice("success_condition", &tests)?.unwrap_or(Test::Equal),
            count: entry.setting(tag).unwrap_or_default(),
            clear_rows: is_query && entry.flag("clear_result_rows"),
            add_rows: is_query && entry.flag("add_rows_result"),
        })
    }

    pub(super) fn clear(&self, turn: &mut Turn) {
        if self.clear_rows {
            turn.outcome.rows = ResultRows::default();
        }
    }

    pub(super) fn look(&self, turn: &Turn) -> Result<Counted> {
        let (database, other) = (connection(turn, &self.connection)?, turn.value("count", &self.count)?);
        let (count, rows) = match &self.table {
            Some(table) => {
                let name = table_name(turn, self.schema.as_ref(), table)?;
                let table = database.table(&mut *database.session()?, &name)?;
                let (_, (fields, batches)) = query(&database, &format!("SELECT COUNT(*) FROM {}", table.sql), true)?;
                let counted = joined(fields, &batches)?;
                // Databases differ in the type of a count.
                let text = if counted.batch.len == 0 { String::new() } else { result_rows::text(&counted, 0, 0)? };
                let count = text.trim().parse::<f64>();
                (count.map_err(|_| Error::new("the database gave no count").with_value(text))? as i64, None)
            }
            None => {
                let sql = self.variables.fill(self.sql.as_deref().unwrap_or_default(), &**turn.host())?;
                let (count, rows) = query(&database, only_statement(&database, &sql)?, self.add_rows)?;
                (count, self.add_rows.then_some(rows))
            }
        };
        let holds = match self.test {
            Test::Equal => count == other,
            Test::NotEqual => count != other,
            Test::Less => count < other,
            Test::AtMost => count <= other,
            Test::Greater => count > other,
            Test::AtLeast => count >= other,
        };
        Ok(Counted { holds, count, rows })
    }
}

impl Counted {
    /// Puts it into the outcome, and says whether the test holds.
    pub fn hand_on(self, turn: &mut Turn) -> Result<bool> {
        turn.outcome.lines.read = self.count as u64;
        let (Some((mut fields, mut batches)), old) = (self.rows, &turn.outcome.rows) else { return Ok(self.holds) };
        if old.batch.len > 0 {
            if self.count > 0 && !old.fields.iter().map(|field| field.kind).eq(fields.iter().map(|field| field.kind)) {
                let error = Error::new("the query's fields have other types than those of the result rows");
                return Err(error.with_key("add-rows").with_help("set `clear-rows`"));
            }
            fields = old.fields.clone();
            batches.insert(0, old.batch.clone());
        }
        turn.outcome.rows = joined(fields, &batches)?;
        Ok(self.holds)
    }
}

/// The count of a query's rows, and its fields with the rows if they are `kept`.
fn query(database: &Database, sql: &str, kept: bool) -> Result<(i64, (Fields, Vec<Batch>))> {
    let mut statement = Statement::plain(sql);
    let receiving = describe(database, &mut statement)?;
    let (mut count, mut batches) = (0, Vec::new());
    let mut take = |batch: Batch| {
        count += batch.len as i64;
        if kept {
            let columns =
                (0..receiving.fields.len()).map(|index| Ok(Some(receiving.column(index, batch.column(index)?))));
            batches.push(Batch { columns: columns.collect::<Result<_>>()?, ..batch });
        }
        Ok(true)
    };
    database.session()?.query(&statement, &Batch::default(), &mut take).map_err(|error| pointing_into(sql, error))?;
    Ok((count, (receiving.fields, batches)))
}

fn joined(fields: Fields, batches: &[Batch]) -> Result<ResultRows> {
    let columns = fields.iter().enumerate().map(|(index, field)| whole_column(batches, index, field.kind));
    let batch = batch_of(batches.iter().map(|batch| batch.len).sum(), columns.collect::<Result<Vec<_>>>()?);
    Ok(ResultRows { fields, batch })
}
