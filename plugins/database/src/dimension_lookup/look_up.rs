//! Dimension lookup without `update`.

use std::sync::Arc;

use samovar_plugin_api::arrow::array::{Int64Array, UInt32Array};
use samovar_plugin_api::{Batch, Field, Fields, Ordered, Output, Plan, Planner, Result, Rows};
use samovar_sql::Receiving;

use super::history::Origin;
use super::versions::{Dimension, Versions};
use crate::warehouse::{Pair, Sendable};

struct LookUp {
    versions: Versions,
    further: Receiving,
    /// The key's position among the output fields. The further ones follow.
    output: usize,
}

pub fn plan(planner: &mut Planner, dimension: Dimension, key: Field, fields: &[Pair]) -> Result<Plan> {
    let (database, name) = (dimension.database.clone(), dimension.name.clone());
    let table = database.session().and_then(|mut session| database.table(&mut *session, &name));
    let mut further = Fields::default();
    if !fields.is_empty() {
        let table = table.as_ref().map_err(Clone::clone)?;
        further.0 = planner.each(fields.iter().enumerate(), |_, (index, pair)| {
            let column = database.column(table, pair.column());
            column.map(|column| column.field.clone()).map_err(|error| error.with_key(format!("fields[{index}]")))
        })?;
    }
    let (further, mut layout) = (database.receiving(further), planner.carried());
    let output = layout.make(key);
    for (field, pair) in further.fields.iter().zip(fields) {
        layout.make(field.clone().renamed(pair.field()));
    }
    let turn = database.turn(&name);
    let plan = Plan::ordered(layout, move |_| {
        let table = database.table(&mut *database.session()?, &name)?;
        Ok((LookUp { versions: Versions::new(dimension, &table)?, further, output }, ()))
    });
    // Another step may create the table.
    Ok(table.err().iter().fold(plan.sharing(turn), |plan, lack| plan.with_remark(lack.to_string())))
}

impl Ordered for LookUp {
    type State = ();
    type Prepared = Sendable;

    fn prepare(&self, batch: &Batch) -> Result<Sendable> {
        let mut rejects = Vec::new();
        Sendable::new(batch.len, self.versions.sent(batch, &mut rejects)?, rejects)
    }

    fn process(&self, (): &mut (), batch: &Batch, mut sendable: Sendable, out: &mut Output) -> Result<()> {
        let (dimension, rows) = (&self.versions.dimension, &sendable.rows);
        let fetched = self.versions.fetch(&mut *dimension.database.session()?, rows, &self.further.described)?;
        let mut keys = vec![dimension.source.unknown(&dimension.database); batch.len];
        let mut found = vec![None; batch.len];
        let (_, dates) = self.versions.keys_and_dates(rows)?;
        for ((place, member), date) in sendable.places.iter().zip(&fetched.members.of_row).zip(dates) {
            let version = fetched.history.valid_at(*member, *date).map(|at| fetched.history.versions[at].origin);
            if let Some(Origin::Table { row, key }) = version {
                (keys[*place as usize], found[*place as usize]) = (key, Some(row));
            }
        }
        let (mut made, found) =
            (Rows::same().with(self.output, Arc::new(Int64Array::from(keys))), UInt32Array::from(found));
        for (index, column) in fetched.columns.iter().enumerate() {
            let column = arrow_select::take::take(column, &found, None)?;
            made.set(self.output + 1 + index, self.further.column(index, &column));
        }
        out.rejects.append(&mut sendable.rejects);
        out.emit(made);
        Ok(())
    }
}
