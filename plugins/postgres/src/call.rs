//! Calls procedures and functions. Both give what comes out of them as a row.

use samovar_plugin_api::database::{Direction, Procedure, Statement};
use samovar_plugin_api::{Batch, Error, Field, Fields, Result, Type};
use samovar_sql::results::Building;
use samovar_toolkit::values::Conversion;

use crate::decode::Decoder;
use crate::message::Body;
use crate::prepare::{Prepared, is_like_literal};
use crate::run::run;
use crate::transaction::Transaction;
use crate::types::Column;
use crate::wire::Wire;

pub struct Call {
    name: String,
    statement: Statement,
    prepared: Prepared,
    /// For each field that is wanted, its column in the server's row.
    outputs: Vec<(usize, Conversion)>,
}

impl Call {
    pub fn of(procedure: &Procedure, transaction: &mut Transaction) -> Result<Self> {
        let but =
            |direction| procedure.arguments.iter().filter(move |(own, _)| *own != direction).map(|(_, field)| field);
        let (name, inputs): (_, Fields) = (&procedure.name, but(Direction::Out).cloned().collect());
        // A procedure is given a place for each argument, and a function only for those that go in.
        let place = |(direction, _): &(Direction, Field)| if *direction == Direction::Out { "NULL" } else { "?" };
        let places: Vec<&str> = procedure.arguments.iter().map(place).collect();
        let as_procedure = procedure.result.is_none().then(|| format!("CALL {name}({})", places.join(", ")));
        let as_function = format!("SELECT * FROM {name}({})", vec!["?"; inputs.len()].join(", "));
        // An Integer is a `bigint`, and fits an `integer` argument only if the server may choose the types.
        let adapting: [fn(Type) -> bool; 2] = [is_like_literal, |_| true];
        let mut failure = Error::new("there is nothing to call");
        for sql in as_procedure.into_iter().chain([as_function]) {
            for (round, adapts) in adapting.into_iter().enumerate() {
                match transaction.for_each_row(&sql, &inputs, adapts) {
                    Ok(prepared) => {
                        let results: Fields = prepared.columns.iter().map(Column::field).collect();
                        let outputs = outputs(procedure, but(Direction::In).collect(), &results)?;
                        let statement = Statement { results, limit: Some(2), ..Statement::for_each_row(sql, inputs) };
                        return Ok(Self { name: name.clone(), statement, prepared, outputs });
                    }
                    Err(error) if transaction.wire.is_lost() => return Err(error),
                    Err(error) if round == 0 => failure = error,
                    Err(_) => {}
                }
            }
        }
        Err(failure)
    }

    pub fn run(&self, wire: &mut Wire, given: &Batch) -> Result<Batch> {
        let Self { statement, prepared, .. } = self;
        if self.outputs.is_empty() {
            run(wire, statement, prepared, given, None)?;
            return Ok(Batch { len: given.len, number: given.number, columns: Vec::new() });
        }
        let not_one =
            |row: usize| Error::new(format!("{} must give exactly one row for each call", self.name)).with_row(row);
        let mut decoder = Decoder::new(&prepared.columns, &statement.results)?;
        let mut building: Vec<Building> = statement.results.iter().map(|field| Building::new(field.kind)).collect();
        let mut len = 0;
        let mut visit = |row: usize, values: Body| {
            if row != len {
                return Err(not_one(row.min(len)));
            }
            len += 1;
            decoder.row(values, &mut building).map(|()| true)
        };
        run(wire, statement, prepared, given, Some(&mut visit))?;
        if len != given.len {
            return Err(not_one(len));
        }
        let (found, mut rejects): (Vec<_>, _) = (building.iter_mut().map(Building::finish).collect(), Vec::new());
        let columns = self.outputs.iter().map(|(index, way)| Some(way.column(&found[*index], &mut rejects))).collect();
        match rejects.into_iter().min_by_key(|reject| reject.row) {
            None => Ok(Batch { len, number: given.number, columns }),
            Some(mut reject) => {
                reject.error.refusal = true;
                Err(reject.error.with_row(reject.row))
            }
        }
    }
}

/// The value of a function with arguments that come out is those arguments, so its result is the first of them.
fn outputs(procedure: &Procedure, coming_out: Vec<&Field>, results: &Fields) -> Result<Vec<(usize, Conversion)>> {
    let (name, has) = (&procedure.name, results.len());
    let wanted = coming_out.len().max(usize::from(procedure.result.is_some()));
    if has < wanted {
        return Err(Error::new(format!("{name} gives {has} values, and {wanted} are asked for")));
    }
    let first_out = usize::from(procedure.result.is_some() && has > coming_out.len());
    let places = procedure.result.iter().map(|field| (0, field)).chain((first_out..).zip(coming_out));
    let conversion = |(index, field): (usize, &Field)| {
        Ok((index, Conversion::new(&results[index].clone().renamed(&field.name), field.kind)?))
    };
    places.map(conversion).collect()
}
