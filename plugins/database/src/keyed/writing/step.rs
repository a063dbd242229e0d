//! The plan and the work that Insert/update, Update, Delete and Synchronize have in common.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ops::Range;
use std::sync::Arc;

use samovar_plugin_api::arrow::array::{BooleanArray, StringViewArray};
use samovar_plugin_api::database::Table;
use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::{Batch, Column, Error, Field, MAIN, Ordered, Output, Plan, Planner, Result, Rows, Type};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Action, Assignment, Writer};
use crate::keyed::{PlannedSearch, Search};
use crate::writing::writing;

/// The columns of a step that both inserts and updates.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct Written {
    /// The columns to write. Without it, every field but those of the keys goes to the column of its name.
    #[serde(default)]
    columns: Option<Vec<Mapping>>,
    /// A new row gets only the listed `columns`. Otherwise it also gets the fields that its keys must equal.
    #[serde(default)]
    omit_keys: bool,
    /// Create the table if it is missing, as `samovar sql` would.
    #[serde(default)]
    create: bool,
}

/// A column, and the field that fills it.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct Mapping {
    /// The column's name.
    #[schemars(extend("format" = "column"))]
    name: String,
    /// The field, if its name is not the column's.
    #[serde(default)]
    #[schemars(extend("format" = "field", "x-everyday" = true))]
    field: Option<String>,
    /// Fill it in new rows, and leave it alone in the others.
    #[serde(default)]
    insert_only: bool,
}

impl Mapping {
    pub fn from_kettle(step: &Element) -> Result<Vec<Self>> {
        step.each("lookup/value", |value| {
            let name: String = value.required("name")?;
            let field = value.optional("rename").filter(|field| *field != name);
            Ok(Self { name, field, insert_only: !value.flag_or("update", true) })
        })
    }
}

impl Written {
    pub fn from_kettle(step: &Element) -> Result<Self> {
        Ok(Self { columns: Some(Mapping::from_kettle(step)?), omit_keys: true, create: false })
    }

    /// For a step that never inserts.
    pub fn updating(columns: Option<Vec<Mapping>>) -> Self {
        Self { columns, omit_keys: true, create: false }
    }
}

/// Says what each row of a batch does. It rejects the rows of which it cannot tell.
pub type Actions = Box<dyn Fn(&Batch, &mut Output) -> Result<Vec<Option<Action>>> + Send + Sync>;

/// What becomes of a row that needs a match and has none.
pub enum Missing {
    Reject,
    /// It passes, perhaps with a new field of this name that says whether it was found.
    Pass(Option<String>),
    /// No row looks for its matches.
    Unnoticed,
}

/// What a step does, for [`plan`](Self::plan) to turn into its work.
pub struct Writing {
    pub search: Search,
    pub written: Written,
    pub inserts: bool,
    pub updates: bool,
    pub actions: Actions,
    pub missing: Missing,
    /// The String field that names each row's table.
    pub table_field: Option<usize>,
    /// The fields that steer the step, and so are not written unless they are listed.
    pub steering: Vec<usize>,
}

impl Writing {
    /// All rows do the same.
    pub fn uniform(search: Search, written: Written, action: Action, missing: Missing) -> Self {
        let actions: Actions = Box::new(move |batch, _| Ok(vec![Some(action); batch.len]));
        let (inserts, updates) = (action == Action::Merge, action != Action::Delete);
        Self { search, written, inserts, updates, actions, missing, table_field: None, steering: Vec::new() }
    }

    pub fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let (search, listed) = Error::both(self.search.plan(planner), self.listed(planner))?;
        let assignments = self.assignments(planner, &search, listed)?;
        let mut layout = planner.carried();
        let flag = match &self.missing {
            Missing::Pass(Some(name)) => Some(layout.make(Field::new(name, Type::Boolean))),
            _ => None,
        };
        let only_stores = self.updates && self.steering.is_empty();
        let Self { actions, missing, table_field, written, .. } = self;
        let work = Work { search, assignments, actions, missing, flag, table_field };
        if table_field.is_some() {
            return Ok(Plan::ordered(layout, |_| Ok((work, HashMap::new()))).with_side_effects());
        }
        let (table, database) = (Table { create: written.create, ..work.table() }, work.search.database.clone());
        let found = database.session().and_then(|mut session| database.find_table(&mut *session, &table.name));
        let stored = only_stores.then(|| work.stored());
        let plan = Plan::ordered(layout, |_| {
            let name = work.search.name.name.clone();
            let writer = work.writer(&name)??;
            Ok((work, HashMap::from([(name, writer)])))
        });
        let plan = stored.iter().fold(plan, |plan, columns| plan.storing(&table.name, columns));
        Ok(writing(plan, planner, &database, table, found))
    }

    fn assignment(&self, source: Column, column: &str, insert_only: bool) -> Assignment {
        let source = Column { field: source.field.renamed(column), ..source };
        Assignment { source, is_inserted: self.inserts, is_updated: self.updates && !insert_only }
    }

    fn listed(&self, planner: &mut Planner) -> Result<Vec<Assignment>> {
        let columns = self.written.columns.as_deref().unwrap_or_default();
        planner.each(columns.iter().enumerate(), |planner, (position, Mapping { name, field, insert_only })| {
            let source = match columns[..position].iter().any(|earlier| earlier.name.eq_ignore_ascii_case(name)) {
                true => Err(Error::new(format!("the column `{name}` is listed twice"))),
                false => planner.read(field.as_ref().unwrap_or(name)),
            };
            let source = source.map_err(|error| error.with_key(format!("columns[{position}]")))?;
            Ok(self.assignment(source, name, *insert_only))
        })
    }

    fn assignments(
        &self,
        planner: &mut Planner,
        search: &PlannedSearch,
        mut all: Vec<Assignment>,
    ) -> Result<Vec<Assignment>> {
        if self.written.columns.is_none() {
            // A field that a column of its name is only compared with, such as a time of change, is a value too.
            let is_key = |index| {
                search.keys.iter().any(|key| {
                    let is_spent =
                        |source: &Column| key.comparator.is_equality() || !source.field.is_named(&key.column);
                    key.sources.iter().any(|source| source.index == index && is_spent(source))
                })
            };
            for index in (0..planner.fields().len()).filter(|index| !is_key(*index) && !self.steering.contains(index)) {
                let source = planner.read_at(MAIN, index);
                all.push(self.assignment(source.clone(), &source.field.name, false));
            }
        }
        let mut keys = Vec::<Assignment>::new();
        for key in search.keys.iter().filter(|key| key.comparator.is_equality() && !self.written.omit_keys) {
            if !keys.iter().chain(&all).any(|other| other.source.field.is_named(&key.column)) {
                keys.extend(key.sources.iter().map(|source| self.assignment(source.clone(), &key.column, true)));
            }
        }
        keys.extend(all.into_iter().filter(|value| value.is_inserted || value.is_updated));
        if keys.is_empty() && self.updates && self.steering.is_empty() {
            let error = Error::new("there is no column to write").with_key("columns");
            return Err(error.with_help("list the `columns`, or give the rows a field that is no key"));
        }
        Ok(keys)
    }
}

struct Work {
    search: PlannedSearch,
    assignments: Vec<Assignment>,
    actions: Actions,
    missing: Missing,
    /// The output field that says whether a row was found.
    flag: Option<usize>,
    table_field: Option<usize>,
}

impl Work {
    /// The fields that find a row and those that are written, each under the name of its column.
    fn stored(&self) -> Vec<Column> {
        let written = self.assignments.iter().map(|value| value.source.clone());
        let keys = self.search.keys.iter().filter(|key| key.comparator.is_equality());
        let keys = keys.filter(|key| !written.clone().any(|source| source.field.is_named(&key.column)));
        let keys = keys.filter_map(|key| Some((key.sources.first()?.clone(), &key.column)));
        let keys = keys.map(|(source, name)| Column { field: source.field.renamed(name), ..source });
        keys.chain(written.clone()).collect()
    }

    fn table(&self) -> Table {
        let PlannedSearch { database, name, keys } = &self.search;
        let tested = keys.iter().filter_map(|key| Some(key.sources.first()?.field.clone().renamed(&key.column)));
        let mut columns: Vec<Field> = Vec::new();
        let written = || self.assignments.iter().map(|value| &value.source.field);
        for field in tested.filter(|key| !written().any(|field| field.is_named(&key.name))).chain(written().cloned()) {
            if !columns.iter().any(|other| other.is_named(&field.name)) {
                columns.push(field);
            }
        }
        // An index answers a range only after the columns that are tested for equality.
        let mut index: Vec<String> = Vec::new();
        let (equal, others): (Vec<_>, Vec<_>) = keys.iter().partition(|key| key.comparator.is_equality());
        for key in equal.into_iter().chain(others).filter(|key| !key.sources.is_empty()) {
            if !index.iter().any(|other| other.eq_ignore_ascii_case(&key.column)) {
                index.push(key.column.clone());
            }
        }
        let (connection, name) = (database.name.clone(), name.clone());
        Table { connection, name, columns: columns.into_iter().collect(), index, ..Table::default() }
    }

    /// The inner error is that the table or one of its columns is missing.
    fn writer(&self, name: &str) -> Result<Result<Writer>> {
        let (database, mut table) = (&self.search.database, self.table());
        table.name.name = name.to_owned();
        let found = database.find_table(&mut *database.session()?, &table.name)?;
        let looks = !matches!(self.missing, Missing::Unnoticed);
        Ok(database
            .require(&table, found)
            .and_then(|table| Writer::new(&self.search, &table, &self.assignments, looks)))
    }

    /// The stretches of rows that go to one table each.
    fn stretches<'a>(&'a self, batch: &'a Batch) -> Result<Vec<(&'a str, Range<usize>)>> {
        let Some(field) = self.table_field else { return Ok(vec![(&self.search.name.name, 0..batch.len)]) };
        let mut stretches: Vec<(&str, Range<usize>)> = Vec::new();
        for (row, name) in batch.typed::<StringViewArray>(field)?.iter().map(Option::unwrap_or_default).enumerate() {
            match stretches.last_mut() {
                Some((last, rows)) if *last == name => rows.end += 1,
                _ => stretches.push((name, row..row + 1)),
            }
        }
        Ok(stretches)
    }
}

impl Ordered for Work {
    /// By the table's name as it was given.
    type State = HashMap<String, Writer>;
    type Prepared = ();

    fn prepare(&self, _batch: &Batch) -> Result<()> {
        Ok(())
    }

    fn process(&self, writers: &mut Self::State, batch: &Batch, (): (), out: &mut Output) -> Result<()> {
        let (actions, mut found) = ((self.actions)(batch, out)?, vec![true; batch.len]);
        for (name, rows) in self.stretches(batch)? {
            let writer = match writers.entry(name.to_owned()) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(place) => match self.writer(name)? {
                    Ok(writer) => place.insert(writer),
                    Err(error) => {
                        rows.for_each(|row| out.reject(row, error.clone()));
                        continue;
                    }
                },
            };
            let outcome = writer.process(&batch.slice(rows.clone()), &actions[rows.clone()])?;
            outcome.rejects.into_iter().for_each(|reject| out.reject(rows.start + reject.row, reject.error));
            for row in outcome.missing.iter().map(|row| rows.start + row) {
                found[row] = false;
                if matches!(self.missing, Missing::Reject) {
                    out.reject(row, writer.maker.error(&format!("no row of `{name}` matches the key"), batch, row)?);
                }
            }
        }
        out.emit(match self.flag {
            Some(flag) => Rows::same().with(flag, Arc::new(BooleanArray::from(found))),
            None => Rows::same(),
        });
        Ok(())
    }
}
