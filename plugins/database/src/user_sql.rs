//! What the steps that run users' own SQL share: its variables, the values of its marks, and the fields of its result.

use samovar_plugin_api::arrow::array::ArrayRef;
use samovar_plugin_api::database::Statement;
use samovar_plugin_api::{
    Batch, Column, Error, Field, Fields, Format, Host, Output, Plan, Planner, Result, Rows, Setting, Source, Split,
    Template, Type, substitute,
};
use samovar_sql::script::{pointing_into, tables_named};
use samovar_sql::{Database, Receiving, Sending, text};
use samovar_toolkit::values::{Parser, Rules, Value};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What is filled into the text of SQL.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Variables {
    /// Variables, as they are. A value that comes from outside belongs in `values`.
    #[default]
    Named,
    /// Also hex codes such as `$[09]`, which a JSON path can look like.
    All,
    /// Nothing.
    None,
}

impl Variables {
    /// The plainest choice that treats `sql` as Kettle does with its flag `on`. Unknown SQL may hold anything.
    pub fn from_kettle(on: bool, sql: Option<&str>) -> Self {
        let holds = |signs: &str| sql.is_none_or(|sql| sql.contains(signs));
        match on {
            true if holds("$[") => Self::All,
            false if holds("${") || holds("%%") => Self::None,
            _ => Self::Named,
        }
    }

    pub fn fill(self, sql: &str, host: &dyn Host) -> Result<String> {
        let fill = |text| substitute(text, &|name| host.variable(name));
        match self {
            Self::Named => Ok(sql.split("$[").map(fill).collect::<Result<Vec<_>>>()?.join("$[")),
            Self::All => fill(sql),
            Self::None => Ok(sql.to_owned()),
        }
    }
}

/// A value for a mark. It reaches the database apart from the SQL, whatever it holds.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct MarkValue {
    /// Text with variables, which is read under the format. If it comes out empty, the value is null.
    value: Template,
    /// The value's type.
    #[serde(default, rename = "type")]
    kind: Type,
    #[serde(flatten)]
    format: Format,
}

/// What fills the marks of a statement: values that are the same for all rows, and then fields.
#[derive(Clone)]
pub struct Marks {
    values: Vec<(Sending, Value, Type)>,
    fields: Vec<(Sending, usize)>,
}

impl Marks {
    pub fn new(planner: &mut Planner, database: &Database, values: &[MarkValue], fields: &[Column]) -> Result<Self> {
        let values = planner.each(values.iter().enumerate(), |planner, (index, listed)| {
            let key = format!("values[{index}]");
            let field = Field::new(&key, listed.kind).with_format(listed.format.clone());
            let value = Parser::new(&field, Rules::Kettle).and_then(|to| to.value(&planner.text(&listed.value)?));
            Ok((database.sending(&field, None), value.map_err(|error| error.with_key(key))?, field.kind))
        })?;
        let fields = fields.iter().map(|column| (database.sending(&column.field, None), column.index));
        Ok(Self { values, fields: fields.collect() })
    }

    pub fn parameters(&self) -> Fields {
        let values = self.values.iter().map(|(sending, ..)| sending);
        values.chain(self.fields.iter().map(|(sending, _)| sending)).map(|to| to.field.clone()).collect()
    }

    /// The rows to give a statement for those of `batch`.
    pub fn of(&self, batch: &Batch) -> Result<Batch> {
        let values = self.values.iter().map(|(sending, value, kind)| sending.column(&value.repeat(*kind, batch.len)));
        let fields = self.fields.iter().map(|(sending, index)| sending.column(batch.column(*index)?));
        let columns: Vec<ArrayRef> = values.chain(fields).collect::<Result<_>>()?;
        Ok(Batch { columns: columns.into_iter().map(Some).collect(), ..*batch })
    }
}

/// Reads the fields that the option `key` lists.
pub fn read_fields(planner: &mut Planner, key: &str, names: &[String]) -> Result<Vec<Column>> {
    planner.each(names.iter().enumerate(), |planner, (index, name)| {
        planner.read(name).map_err(|error| error.with_key(format!("{key}[{index}]")))
    })
}

pub fn wrong_count(marks: usize, values: usize) -> Error {
    Error::new(format!("the SQL has {marks} of the marks `?`, and the count of their values is {values}"))
        .with_key("sql")
}

/// The one statement of `sql`, without the comments around it and its `;`.
pub fn only_statement<'a>(database: &Database, sql: &'a str) -> Result<&'a str> {
    match text::statements(sql, database.dialect().syntax)[..] {
        [only] => Ok(only),
        [] => Err(Error::new("the SQL holds no query").with_key("sql")),
        [_, second, ..] => {
            let error = Error::new("the SQL holds more than one statement").with_key("sql");
            Err(pointing_into(second, error).with_help("put the others in an `execute-sql`"))
        }
    }
}

/// Asks the database for the fields of a query, and notes them in it.
pub fn describe(database: &Database, query: &mut Statement) -> Result<Receiving> {
    let marks = text::marks(&query.sql, database.dialect().syntax).len();
    // Without any value, a `?` may be one of the database's operators.
    if marks != query.parameters.len() && !query.parameters.is_empty() {
        return Err(wrong_count(marks, query.parameters.len()));
    }
    let described = database.session().map_err(|error| error.with_key("connection"))?.describe_query(query);
    query.results = described.map_err(|error| pointing_into(&query.sql, error).with_key("sql"))?;
    if query.results.is_empty() {
        let error = Error::new("the statement gives no rows").with_key("sql");
        return Err(error.with_help("run it with an `execute-sql`"));
    }
    Ok(database.receiving(query.results.clone()))
}

/// The option `limit`. There is none where it comes out below 1 or empty, or names a variable that Kettle would leave.
pub fn limit(planner: &Planner, setting: Option<&Setting<i64>>) -> Result<Option<u64>> {
    if let Some(Setting::Text(template)) = setting {
        let text = planner.text(template)?;
        if text.trim().is_empty() || text.contains("${") {
            return Ok(None);
        }
    }
    let limit = setting.map(|setting| planner.value("limit", setting)).transpose()?;
    Ok(limit.and_then(|limit| limit.try_into().ok()).filter(|limit| *limit > 0))
}

/// Has the step take turns with the others that use the tables of `sql`.
pub fn taking_turns(plan: Plan, database: &Database, sql: &str) -> Plan {
    let mut turns: Vec<_> = tables_named(sql, database.dialect().syntax).iter().map(|to| database.turn(to)).collect();
    turns.sort();
    turns.dedup();
    turns.into_iter().fold(plan, Plan::sharing)
}

/// The error of SQL that a row supplied or shaped, which is that row's fault unless the run is being stopped. If the
/// connection is lost, the undoing of the row's savepoint fails the run.
pub fn fault_of_row(host: &dyn Host, row: usize, mut error: Error) -> Error {
    error.refusal = !host.cancelled();
    error.with_row(row)
}

/// The output of a step that has done its work once, when it started.
pub struct OneRow(pub Rows);

impl Source for OneRow {
    fn split(&self, number: u64) -> Result<Option<Split>> {
        Ok(Split::of_rows(number, 1))
    }

    fn read(&self, _: Split, out: &mut Output) -> Result<()> {
        out.emit(self.0.clone());
        Ok(())
    }
}
