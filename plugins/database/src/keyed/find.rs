//! Reads the rows that a batch of keys matches.

use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::types::Int64Type;
use samovar_plugin_api::arrow::array::{Array, ArrayRef, new_null_array};
use samovar_plugin_api::database::{Binding, Session, Statement};
use samovar_plugin_api::{Batch, Error, Field, Result, Type};
use samovar_toolkit::spill::compact;

use super::Keyed;
use super::rows::pick;
use super::table::{Filter, among, joined};

/// A join that gives more matches than this for each key is slower than asking for each key's first.
const MATCHES_PER_KEY: usize = 16;
/// Such a join is cut short, and made again without the keys that filled it, up to this many times in all.
const JOINS: usize = 4;

/// What is read of each match.
#[derive(Clone, Debug, Default)]
pub struct Query {
    /// The fields of some of the table's [columns](samovar_sql::KnownTable::columns). There may be none.
    pub columns: Vec<Field>,
    /// What follows `ORDER BY`, as SQL in which columns have no alias before them.
    pub order: Option<String>,
}

/// Takes some matches: for each the index of the key that it answers, and the query's columns.
pub type Matches<'a> = &'a mut dyn FnMut(&[u32], &Batch) -> Result<()>;

/// The first match of each key.
pub struct Firsts {
    /// For each key, how many rows it matches: 0, 1, or 2 for more.
    pub counts: Vec<u8>,
    /// The query's columns, with a row for each key, which is null where nothing matches.
    pub columns: Vec<ArrayRef>,
}

#[derive(Clone, Copy)]
struct Asking {
    joined: bool,
    limit: Option<u64>,
}

impl Keyed {
    /// Hands `take` all matches, a batch at a time. Those of one key come in the query's order, and those of different
    /// keys in any. A key that comes twice is asked for twice.
    pub fn find(&self, session: &mut dyn Session, query: &Query, keys: &Batch, take: Matches) -> Result<()> {
        self.ask(session, query, keys, Asking { joined: self.joins(keys), limit: None }, take)
    }

    /// The first match of each key, in the query's order or else as a query for that key alone would give it. Memory
    /// does not grow with the count of matches.
    pub fn first(&self, session: &mut dyn Session, query: &Query, keys: &Batch) -> Result<Firsts> {
        let mut found = Found::new(query, keys.len);
        let (mut open, mut alone): (Vec<u32>, _) = ((0..keys.len as u32).collect(), Vec::new());
        let mut ask = |found: &mut Found, rows: &[u32], how| {
            let mut seen = 0;
            rows.iter().for_each(|key| found.counts[*key as usize] = 0);
            let mut add = |keys: &[u32], matches: &Batch| {
                seen += keys.len();
                found.add(keys.iter().map(|key| rows[*key as usize]), matches)
            };
            self.ask(session, query, &pick(keys, rows)?, how, &mut add).map_err(|error| among(rows, error))?;
            Ok::<_, Error>(seen)
        };
        // A server sorts all matches before it sends one, and without an equality they may be most of the table.
        let is_narrow = query.order.is_none() || self.parts().any(|(comparator, _)| comparator.is_equality());
        for _ in 0..if self.joins(keys) && is_narrow { JOINS } else { 0 } {
            let most = MATCHES_PER_KEY * open.len();
            let is_whole = ask(&mut found, &open, Asking { joined: true, limit: Some(most as u64) })? < most;
            let (many, few): (Vec<u32>, _) = open.iter().partition(|key| found.counts[**key as usize] > 1);
            alone.extend(many.into_iter().filter(|_| query.order.is_none()));
            open = if is_whole { Vec::new() } else { few };
        }
        ask(&mut found, &[alone, open].concat(), Asking { joined: false, limit: Some(2) })?;
        found.finish()
    }

    fn joins(&self, keys: &Batch) -> bool {
        keys.len > 1 && self.dialect().update_join.is_some()
    }

    fn ask(&self, session: &mut dyn Session, query: &Query, keys: &Batch, how: Asking, take: Matches) -> Result<()> {
        if keys.len == 0 {
            return Ok(());
        }
        let mut results = query.columns.clone();
        let mut selected: Vec<String> = results.iter().map(|field| self.dialect().quote(&field.name)).collect();
        if how.joined || selected.is_empty() {
            results.push(Field::new(Binding::ROW, Type::Integer));
            selected.push(format!("{} AS {}", if how.joined { Binding::ROW } else { "0" }, Binding::ROW));
        }
        let (selected, table) = (selected.join(", "), &self.table);
        let order = query.order.as_ref().map(|order| format!(" ORDER BY {order}")).unwrap_or_default();
        let written = self.identity().written(keys)?;
        for mut group in self.groups(keys)? {
            // Keys in order share more of their ways through an index, which takes a third off a server's time.
            group.rows.sort_unstable_by_key(|row| written.get(*row as usize));
            let Filter { sql, fields, values } = self.filter(&group, keys, how.joined, 0)?;
            let statement = if how.joined {
                let parts = [("selected", selected.as_str()), ("table", table), ("where", &sql), ("order", &order)];
                joined("SELECT {selected} FROM {given} samovar_given JOIN {table} ON {where}{order}", &parts, fields)?
            } else {
                let sql = format!("SELECT {selected} FROM {table} WHERE {sql}{order}");
                Statement::for_each_row(sql, fields.into_iter().collect())
            };
            let statement = Statement { results: results.iter().cloned().collect(), limit: how.limit, ..statement };
            let mut sink = |mut matches: Batch| {
                let given = matches.column(matches.columns.len().saturating_sub(1))?.as_primitive_opt::<Int64Type>();
                let key = |given: &i64| group.rows.get(*given as usize).copied();
                let keys: Option<Vec<u32>> = given.and_then(|given| given.values().iter().map(key).collect());
                matches.columns.truncate(query.columns.len());
                take(&keys.ok_or_else(|| Error::new("the driver answers a row that it was not given"))?, &matches)?;
                Ok(true)
            };
            session.query(&statement, &values, &mut sink).map_err(|error| among(&group.rows, error))?;
        }
        Ok(())
    }
}

/// The first matches so far.
struct Found {
    counts: Vec<u8>,
    /// For each key, the piece and the row of its match. The first piece is a row of nulls.
    places: Vec<(usize, usize)>,
    /// For each column, its pieces.
    pieces: Vec<Vec<ArrayRef>>,
}

impl Found {
    fn new(query: &Query, len: usize) -> Self {
        let pieces = query.columns.iter().map(|field| vec![new_null_array(&field.kind.storage(), 1)]).collect();
        Self { counts: vec![0; len], places: vec![(0, 0); len], pieces }
    }

    fn add(&mut self, keys: impl Iterator<Item = u32>, matches: &Batch) -> Result<()> {
        let (piece, mut firsts) = (self.pieces.first().map_or(0, Vec::len), Vec::new());
        for (row, key) in (0..).zip(keys) {
            let count = &mut self.counts[key as usize];
            if *count == 0 {
                self.places[key as usize] = (piece, firsts.len());
                firsts.push(row);
            }
            *count = 2.min(*count + 1);
        }
        if !firsts.is_empty() {
            for (pieces, column) in self.pieces.iter_mut().zip(pick(matches, &firsts)?.columns.into_iter().flatten()) {
                pieces.push(if firsts.len() < matches.len { compact(&column) } else { column });
            }
        }
        Ok(())
    }

    fn finish(self) -> Result<Firsts> {
        let columns = self.pieces.iter().map(|pieces| gather(pieces, &self.places)).collect::<Result<_>>()?;
        Ok(Firsts { counts: self.counts, columns })
    }
}

/// The values at `places`, each of which is a piece and a row of it.
pub fn gather(pieces: &[ArrayRef], places: &[(usize, usize)]) -> Result<ArrayRef> {
    let pieces: Vec<&dyn Array> = pieces.iter().map(AsRef::as_ref).collect();
    Ok(arrow_select::interleave::interleave(&pieces, places)?)
}
