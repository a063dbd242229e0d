//! Settles the SQL and the types with which a statement is sent.
//!
//! Text and times take the type of the place where they are used, as literals do: a String can go into a `uuid` column,
//! and a `char(n)` or `date` key is compared as such, by its index. The server is asked for these types once.

use std::ops::Range;

use samovar_plugin_api::database::{Binding, Statement};
use samovar_plugin_api::{Error, Field, Fields, Result, Type};
use samovar_sql::text::{self, Token};

use crate::SYNTAX;
use crate::encode::converts;
use crate::message::{Oid, garbled};
use crate::report::Report;
use crate::transaction::Transaction;
use crate::types::{Column, Native};

/// Lets the server choose a parameter's type.
const OPEN: Oid = 0;
/// After this many rejections of a statement, all of its parameters get their natural types.
const GUESSES: usize = 32;

pub struct Prepared {
    pub sql: String,
    pub types: Vec<Oid>,
    /// What each field is encoded as.
    pub targets: Vec<Native>,
    /// For each parameter, whether it is binary, or text that the server parses.
    pub binary: Vec<bool>,
    pub columns: Vec<Column>,
    /// The server would run the query on several processes, which also shows that it writes nothing.
    pub parallel: bool,
}

/// The kinds of field that take their type from the statement.
pub fn is_like_literal(kind: Type) -> bool {
    kind == Type::String || kind.is_instant()
}

impl Transaction {
    pub fn prepare(&mut self, statement: &Statement) -> Result<Prepared> {
        match statement.binding {
            Binding::None => self.with_marks(statement.sql.clone(), &Fields::default(), is_like_literal),
            Binding::EachRow => self.for_each_row(&statement.sql, &statement.parameters, is_like_literal),
            Binding::Table { at } => {
                let around = statement.sql.split_at_checked(at);
                let (before, after) = around.ok_or_else(|| Error::new("the table is bound outside the statement"))?;
                self.on_table(before, after, &statement.parameters)
            }
        }
    }

    /// As [`prepare`](Self::prepare), for a statement that is about to run.
    pub fn plan(&mut self, statement: &Statement) -> Result<Prepared> {
        let mut prepared = self.prepare(statement)?;
        let is_query = matches!(text::words(&statement.sql, SYNTAX).next().as_deref(), Some("SELECT" | "WITH"));
        if is_query && statement.binding == Binding::None && statement.limit.is_none() && !prepared.columns.is_empty() {
            let plan = self.rows(&format!("EXPLAIN (COSTS off) {}", statement.sql), &[])?;
            prepared.parallel = plan.iter().flatten().any(|line| line.trim_start().starts_with("Workers Planned:"));
        }
        Ok(prepared)
    }

    pub fn for_each_row(&mut self, sql: &str, fields: &Fields, adapts: fn(Type) -> bool) -> Result<Prepared> {
        let marks = text::marks(sql, SYNTAX);
        text::check_mark_count(marks.len(), fields.len())?;
        // `LIMIT?` and `?AND` must not become one word.
        let gap = |next: Option<char>| if next.is_some_and(|c| c.is_alphanumeric() || c == '_') { " " } else { "" };
        let numbered = text::replace_marks(sql, SYNTAX, |index| {
            let (before, after) = (sql[..marks[index]].chars().next_back(), sql[marks[index] + 1..].chars().next());
            format!("{}${}{}", gap(before), index + 1, gap(after))
        });
        self.with_marks(numbered, fields, adapts)
    }

    /// Each round gives its natural type to a parameter for which the server finds none that will do.
    fn with_marks(&mut self, sql: String, fields: &Fields, adapts: fn(Type) -> bool) -> Result<Prepared> {
        let mut targets: Vec<Native> = fields.iter().map(|field| Native::natural(field.kind)).collect();
        let natural: Vec<Oid> = targets.iter().map(|target| target.oid()).collect();
        let open = |(field, oid): (&Field, &Oid)| if adapts(field.kind) { OPEN } else { *oid };
        let mut types: Vec<Oid> = fields.iter().zip(&natural).map(open).collect();
        let mut reports = Vec::new();
        loop {
            let parsed = match self.parse(&sql, &types)? {
                Ok(parsed) => parsed,
                Err(report) => {
                    let suspect = suspect(&report, &sql, &types).filter(|_| reports.len() < GUESSES);
                    reports.push(report);
                    match suspect {
                        Some(index) => types[index] = natural[index],
                        None if types.contains(&OPEN) => types.clone_from(&natural),
                        None => {
                            // The attempt that got furthest shows the user's mistake, and not one of the guesses.
                            let furthest = reports.iter().rev().max_by_key(|report| report.offset_in(&sql));
                            return Err(furthest.map_or_else(garbled, |report| report.error_in(&sql)));
                        }
                    }
                    continue;
                }
            };
            if parsed.parameters.len() != fields.len() {
                return Err(Error::new("the statement has a parameter such as `$1`").with_help("write `?` for a value"));
            }
            let asked = types.clone();
            for (index, field) in fields.iter().enumerate() {
                if asked[index] == OPEN && field.kind != Type::String {
                    let target = self.native(parsed.parameters[index])?.filter(|target| converts(field.kind, *target));
                    targets[index] = target.unwrap_or(Native::natural(field.kind));
                    types[index] = if target.is_some() { OPEN } else { natural[index] };
                } else {
                    targets[index] = Native::natural(field.kind);
                }
            }
            if types == asked {
                let binary = fields.iter().map(|field| field.kind != Type::String).collect();
                return Ok(Prepared {
                    sql,
                    types: parsed.parameters,
                    targets,
                    binary,
                    columns: parsed.columns,
                    parallel: false,
                });
            }
        }
    }

    fn native(&mut self, oid: Oid) -> Result<Option<Native>> {
        match Native::of(oid) {
            None => Ok(Native::of(self.base_type(oid)?.0)),
            known => Ok(known),
        }
    }

    fn on_table(&mut self, before: &str, after: &str, fields: &Fields) -> Result<Prepared> {
        let natural: Vec<Sent> = fields.iter().map(|field| Sent::as_it_is(Native::natural(field.kind))).collect();
        let sql = |sent: &[Sent]| format!("{before}{}{after}", table(sent));
        let mut fitted = natural.clone();
        // The server types no column of a subquery by its use, but does so for a parameter that stands in its place.
        let mut uses = Vec::new();
        let [start, end] = [before, after].map(|part| with_parameters(part, fields, &mut uses));
        if !uses.is_empty()
            && let Ok(parsed) = self.parse(&format!("{start}{}{end}", table(&natural)), &array_types(&natural))?
        {
            for (index, oid) in uses.into_iter().zip(parsed.parameters.into_iter().skip(fields.len())) {
                if fitted[index] == natural[index] && oid != Native::Text.oid() {
                    fitted[index] = self.sent_as(fields[index].kind, oid)?;
                }
            }
        }
        let mut outcome = self.parse(&sql(&fitted), &array_types(&fitted))?;
        if outcome.is_err() && fitted != natural {
            fitted = natural;
            outcome = self.parse(&sql(&fitted), &array_types(&fitted))?;
        }
        let (columns, types) = (outcome.map_err(|report| report.error())?.columns, array_types(&fitted));
        let targets = fitted.iter().map(|sent| sent.target).collect();
        Ok(Prepared { sql: sql(&fitted), binary: vec![true; types.len()], types, targets, columns, parallel: false })
    }

    fn sent_as(&mut self, kind: Type, oid: Oid) -> Result<Sent> {
        Ok(match self.native(oid)?.filter(|target| converts(kind, *target)) {
            Some(target) => Sent::as_it_is(target),
            None if kind == Type::String => Sent { target: Native::Text, cast: Some(self.base_type(oid)?.1) },
            None => Sent::as_it_is(Native::natural(kind)),
        })
    }
}

/// The open parameter that a report names, or else the one nearest to the place that it marks.
fn suspect(report: &Report, sql: &str, types: &[Oid]) -> Option<usize> {
    let open = |after_dollar: &str| {
        let digits = after_dollar.split(|c: char| !c.is_ascii_digit()).next()?;
        digits.parse::<usize>().ok()?.checked_sub(1).filter(|index| types.get(*index) == Some(&OPEN))
    };
    report.message.split_once('$').and_then(|(_, after)| open(after)).or_else(|| {
        let place = report.offset_in(sql)?;
        let distance = |(_, range): (Token, Range<usize>)| {
            Some((range.start.abs_diff(place), open(sql[range].strip_prefix('$')?)?))
        };
        text::tokens(sql, SYNTAX).filter_map(distance).min().map(|(_, index)| index)
    })
}

/// How a column of a bound table travels.
#[derive(Clone, PartialEq)]
struct Sent {
    target: Native,
    /// The type that the server parses the text as.
    cast: Option<String>,
}

impl Sent {
    fn as_it_is(target: Native) -> Self {
        Self { target, cast: None }
    }
}

/// With no columns, the one parameter is the count of rows.
fn array_types(sent: &[Sent]) -> Vec<Oid> {
    if sent.is_empty() { vec![Native::Int8.oid()] } else { sent.iter().map(|sent| sent.target.array_oid()).collect() }
}

/// Each array stands in a subquery, which hides its length from the planner. That then expects a few rows and looks each up
/// in an index, where for thousands it would read the whole table, and do so again for every batch.
fn table(sent: &[Sent]) -> String {
    if sent.is_empty() {
        return format!("(SELECT n - 1 AS {} FROM generate_series(1, $1) AS u(n))", Binding::ROW);
    }
    let (mut columns, mut arrays, mut names) = (String::new(), Vec::new(), String::new());
    for (index, sent) in sent.iter().enumerate() {
        let cast = sent.cast.as_ref().map(|name| format!("::{name}")).unwrap_or_default();
        columns += &format!(", c{index}{cast} AS {}", Binding::column(index));
        arrays.push(format!("pg_catalog.unnest((SELECT ${}))", index + 1));
        names += &format!("c{index}, ");
    }
    let (row, arrays) = (Binding::ROW, arrays.join(", "));
    format!("(SELECT n - 1 AS {row}{columns} FROM ROWS FROM ({arrays}) WITH ORDINALITY AS u({names}n))")
}

/// `sql` with a further parameter for each use of a bound column that is like a literal, whose index is added to `uses`.
fn with_parameters(sql: &str, fields: &Fields, uses: &mut Vec<usize>) -> String {
    let tokens: Vec<_> = text::tokens(sql, SYNTAX).filter(|(token, _)| *token != Token::Blank).collect();
    let text = |at: usize| tokens.get(at).map_or("", |(_, range)| &sql[range.clone()]);
    let names: Vec<String> = (0..fields.len()).map(Binding::column).collect();
    let (mut replaced, mut done) = (String::new(), 0);
    for at in 0..tokens.len() {
        let Some(index) = names.iter().position(|name| name == text(at)) else { continue };
        // A test for null says nothing of the type, and a label is no use.
        let says_nothing = text(at + 1).eq_ignore_ascii_case("IS")
            && !text(at + 2).eq_ignore_ascii_case("DISTINCT")
            && !text(at + 3).eq_ignore_ascii_case("DISTINCT")
            || at > 0 && text(at - 1).eq_ignore_ascii_case("AS");
        if is_like_literal(fields[index].kind) && !says_nothing {
            let first = if at >= 2 && text(at - 1) == "." { at - 2 } else { at };
            uses.push(index);
            replaced += &format!("{}${}", &sql[done..tokens[first].1.start.max(done)], fields.len() + uses.len());
            done = tokens[at].1.end;
        }
    }
    replaced + &sql[done..]
}
