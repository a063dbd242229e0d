//! Stored functions and procedures. The arguments that come out pass through session variables.

use samovar_plugin_api::database::{Direction, Procedure, Sink};
use samovar_plugin_api::{Batch, Error, Fields, Result};
use samovar_sql::results::Gathering;
use samovar_toolkit::columns::whole_column;

use crate::connection::MysqlConnection;
use crate::each_row::variable;
use crate::link::{Event, Rest};
use crate::read::Reader;
use crate::send::Parameters;
use crate::shape::Shape;

/// The label that tells the arguments from results that the procedure gives itself.
const ARGUMENTS: &str = "samovar_arguments";

impl MysqlConnection {
    pub fn call_each(&mut self, procedure: &Procedure, batch: &Batch) -> Result<Batch> {
        let all_but = |direction| procedure.arguments.iter().filter(move |it| it.0 != direction).map(|it| it.1.clone());
        let inputs: Fields = all_but(Direction::Out).collect();
        let outputs: Fields = procedure.result.iter().cloned().chain(all_but(Direction::In)).collect();
        let given = Parameters::new(&self.link, &inputs, batch, |_| Shape::Unknown)?;
        let mut reader = Reader::new(&outputs, Gathering::new(&outputs), &self.link.clock, &self.link.settings);
        let mut parts = Vec::new();
        let sink: Sink = &mut |part| {
            parts.push(part);
            Ok(true)
        };
        match procedure.result {
            Some(_) if outputs.len() > 1 => return Err(Error::new("a MySQL function has no arguments that come out")),
            Some(_) => {
                let sql = format!("SELECT {}({})", procedure.name, vec!["?"; inputs.len()].join(","));
                self.each_row(&sql, &given, 0..batch.len, &mut |row, event| reader.take(row, event, sink))?;
            }
            None => self.call_procedure(procedure, &given, &mut reader, sink)?,
        }
        reader.finish(sink)?;
        let whole = |index: usize| whole_column(&parts, index, outputs[index].kind).map(Some);
        Ok(Batch {
            len: batch.len,
            number: batch.number,
            columns: (0..outputs.len()).map(whole).collect::<Result<_>>()?,
        })
    }

    fn call_procedure(
        &mut self,
        procedure: &Procedure,
        given: &Parameters,
        reader: &mut Reader,
        sink: Sink,
    ) -> Result<()> {
        let call = |offset: usize| {
            let (mut inputs, mut all, mut outputs) = (offset * given.each.len().., Vec::new(), String::new());
            for (index, (direction, _)) in procedure.arguments.iter().enumerate() {
                let input = if *direction == Direction::Out { None } else { inputs.next() };
                let name = input.map_or_else(|| format!("@samovar_out_{index}"), variable);
                if *direction != Direction::In {
                    outputs += &format!("{name}, ");
                }
                all.push(name);
            }
            format!("CALL {}({}); SELECT {outputs}1 AS {ARGUMENTS}", procedure.name, all.join(","))
        };
        let mut row = 0;
        while row < given.len {
            let count = self.set_variables(given, row..given.len)?.len();
            let (script, mut is_ours) = ((0..count).map(call).collect::<Vec<_>>().join(";"), false);
            let outcome = self.link.script(&script, Rest::Finish, &mut |event| match event {
                Event::Columns([outputs @ .., last]) => {
                    is_ours = last.name_ref() == ARGUMENTS.as_bytes();
                    if is_ours { reader.take(row, Event::Columns(outputs), sink) } else { Ok(true) }
                }
                Event::Row(_) if is_ours => {
                    row += 1;
                    reader.take(row - 1, event, sink)
                }
                _ => Ok(true),
            });
            outcome.map_err(|error| given.blame(error, Some(row)))?;
        }
        Ok(())
    }
}
