//! Execute SQL: runs a script once, or for each row.

mod counts;
mod each_row;
mod from_field;
mod marks;

use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::{
    Batch, Category, Error, Example, Layout, LogLevel, MAIN, MainInput, Plan, Planner, Result, Rows, Step,
};
use samovar_sql::Database;
use samovar_sql::script::{Script, Verb};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::counts::CountFields;
pub use self::from_field::ExecuteRowSql;
use self::marks::BoundScript;
use crate::named;
use crate::user_sql::{self, MarkValue, Marks, OneRow, Variables};

const COMMITS: &str = "this database commits when a table is created, changed, dropped or truncated, so a failure cannot \
    undo that, nor what the run wrote before it";

/// Runs SQL statements: before all other steps, after some, or for each row.
///
/// They are part of the run's transaction, so `BEGIN` and `COMMIT` are left out. A row whose statements fail is rejected.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct ExecuteSql {
    /// The name of one of the pipeline's connections.
    #[schemars(extend("format" = "connection"))]
    connection: String,
    /// The statements, which end in `;`. Their marks `?` take the `values`, and then the `fields`, by position.
    #[schemars(extend("format" = "sql"))]
    sql: String,
    /// When they run. By default, for each row if the step has `from`, and otherwise first.
    #[serde(default)]
    when: Option<When>,
    /// The values of the first marks.
    #[serde(default)]
    values: Vec<MarkValue>,
    /// The fields for the other marks. One may be listed more than once.
    #[serde(default)]
    #[schemars(extend("format" = "field"))]
    fields: Vec<String>,
    /// How the fields reach the marks.
    #[serde(default)]
    marks: Filling,
    /// Send the text as one statement, as a trigger with `;` in its body needs.
    #[serde(default)]
    single_statement: bool,
    /// Fields to add, with the counts of rows that the statements met. They take a round trip for each row.
    #[serde(default)]
    #[schemars(extend("x-everyday" = false))]
    counts: CountFields,
    /// What is filled into the text of `sql`.
    #[serde(default)]
    variables: Variables,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum When {
    /// Once, before any step reads or writes a row. Other steps can use the tables that it makes. It gives one row.
    First,
    /// Once, when the steps in `from` and `after` have finished. It gives one row.
    Afterwards,
    /// For each row, which is passed on.
    EachRow,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Filling {
    /// As values, apart from the SQL. This is the safe and the fast way.
    #[default]
    Bound,
    /// Pasted as text under their formats, with Strings in quotes. Null is empty.
    Quoted,
    /// Pasted as they are, also inside quotes, so a field can name a table. Whatever it holds becomes SQL.
    Pasted,
}

impl Step for ExecuteSql {
    const TYPE: &'static str = "execute-sql";
    const CATEGORY: Category = Category::Scripting;
    const KETTLE: &'static [&'static str] = &["ExecSQL"];
    const HARMLESS: Harmless = &[("arguments/argument/name", "it counts only with `execute_each_row`")];
    const MAIN_INPUT: MainInput = MainInput::Optional;

    fn examples() -> Vec<Example> {
        let stock =
            "CREATE TABLE stock (tea TEXT, tins INTEGER); INSERT INTO stock VALUES ('Assam', 9), ('Sencha', 0);";
        let once = r#"
            connection = "db"
            sql = "DELETE FROM stock WHERE tins = 0; CREATE TABLE orders (tea TEXT)"
            counts = { deleted = "sold_out" }
        "#;
        let each = r#"
            connection = "db"
            sql = "UPDATE stock SET tins = tins - ? WHERE tea = ?"
            fields = ["sold", "tea"]
            counts = { updated = "found" }
        "#;
        vec![
            Example::new("A script readies the database.", once).given_sql(stock).gives("sold_out\n1"),
            Example::new("A statement runs for each row.", each)
                .given_sql(stock)
                .given("tea|sold: Integer\nAssam|2\nOolong|1")
                .gives("tea|sold|found\nAssam|2|1\nOolong|1|0"),
        ]
    }

    fn from_kettle(step: &Element, _wiring: &mut Wiring) -> Result<Self> {
        let (sql, each_row) = (step.optional::<String>("sql").unwrap_or_default(), step.flag("execute_each_row"));
        let takes_fields = each_row && sql.contains('?');
        let marks = match (step.flag("set_params") || !takes_fields, step.flag("quoteString")) {
            (true, _) => Filling::Bound,
            (false, true) => Filling::Quoted,
            (false, false) => Filling::Pasted,
        };
        let arguments = step.all("arguments/argument").filter(|_| takes_fields);
        Ok(Self {
            connection: step.required("connection")?,
            variables: Variables::from_kettle(step.flag("replace_variables"), Some(&sql)),
            when: Some(if each_row { When::EachRow } else { When::First }),
            values: Vec::new(),
            fields: arguments.map(|argument| argument.required("name")).collect::<Result<_>>()?,
            marks,
            single_statement: step.flag("single_statement"),
            counts: CountFields::from_kettle(step),
            sql,
        })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let has_input = !planner.inputs()[MAIN].steps.is_empty();
        let when = self.when.unwrap_or(if has_input { When::EachRow } else { When::First });
        if when != When::EachRow && !self.fields.is_empty() {
            return Err(Error::new("statements that run once have no row to take fields from").with_key("fields"));
        } else if self.marks != Filling::Bound && (when != When::EachRow || !self.values.is_empty()) {
            let error = Error::new("only fields can be pasted").with_key("marks");
            return Err(error.with_help("a variable in `sql` is pasted too"));
        }
        let fields = user_sql::read_fields(planner, "fields", &self.fields);
        let (fields, database) = Error::both(fields, named::connection(planner, &self.connection))?;
        let sql = self.variables.fill(&self.sql, &*database.host)?;
        let script = Script::new(&sql, database.dialect().syntax, self.single_statement);
        let script = script.map_err(|error| error.with_key("sql"))?;
        let (commits, defines) = (script.commits_in(&database), script.verbs().any(Verb::may_define_tables));

        let scripts = match self.marks {
            Filling::Bound => {
                let marks = Marks::new(planner, &database, &self.values, &fields)?;
                each_row::Scripts::Bound(BoundScript::new(&database, script, marks)?)
            }
            way => marks::pasted(&database, &sql, fields, way == Filling::Quoted, self.single_statement)?,
        };
        let plan = match scripts {
            each_row::Scripts::Bound(script) if when != When::EachRow => once(database.clone(), script, &self.counts),
            scripts => each_row::plan(planner.carried(), database.clone(), scripts, &self.counts),
        };
        let plan = match when {
            When::First => plan.running_first(defines),
            When::Afterwards | When::EachRow => user_sql::taking_turns(plan, &database, &sql),
        };
        Ok(if commits { plan.with_remark(COMMITS) } else { plan })
    }
}

fn once(database: Database, script: BoundScript, counts: &CountFields) -> Plan {
    let mut layout = Layout::default();
    let counting = counts.add_to(&mut layout);
    let start = move |_| {
        if script.script.commits_in(&database) {
            database.host.log(LogLevel::Warning, COMMITS);
        }
        let given = script.marks.of(&Batch { len: 1, ..Batch::default() })?;
        let counts = script.run(&database, &mut *database.session()?, &given, 0).map_err(|mut error| {
            error.row = None;
            error.with_key("sql")
        })?;
        Ok(OneRow(counting.fill(Rows::new(1), &[counts])))
    };
    Plan::source(layout, start).with_side_effects()
}
