//! A batch as a derived table of marks. Unlike a temporary table, that needs no privilege and no further round trips.

use std::collections::BTreeSet;
use std::ops::Range;

use mysql::Value;
use mysql::prelude::Queryable;
use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::database::{Binding, Statement};
use samovar_plugin_api::{Batch, Error, Result, Type};

use crate::catalog::Named;
use crate::connection::MysqlConnection;
use crate::link::{Rest, Visit};
use crate::send::{Parameter, Parameters};
use crate::shape::Shape;

/// Tables have one of a few sizes, so that each is prepared once. Rows with the index -1 fill them up.
const SIZES: [usize; 4] = [1, 8, 64, 512];
const MARKS: usize = 16_384;
const INDEX: &str = "CAST(? AS SIGNED)";

impl MysqlConnection {
    /// Says whether `visit` took all results.
    pub fn on_table(
        &mut self,
        statement: &Statement,
        at: usize,
        batch: &Batch,
        tables: &Named,
        rest: Rest,
        visit: Visit,
    ) -> Result<bool> {
        let (before, after) = around(statement, at)?;
        let targets: Vec<_> = statement.parameters.iter().map(|field| tables.column(&field.name)).collect();
        let shape = |index: usize| targets[index].map_or(Shape::Unknown, |column| column.shape);
        let given = Parameters::new(&self.link, &statement.parameters, batch, shape)?;
        let collations: Vec<Option<&str>> = targets.iter().map(|column| (*column)?.collation.as_deref()).collect();
        for (parameter, collation) in given.each.iter().zip(&collations) {
            collation.map_or(Ok(()), |collation| self.check_characters(parameter, collation))?;
        }
        let width = given.each.len() + 1;
        let most = SIZES.into_iter().rfind(|size| size * width <= MARKS).unwrap_or(1);
        let mut first = 0;
        while first < batch.len {
            let mut rows = first..first + given.fitting(first, most)?;
            while rows.len() > 1
                && given.each.iter().any(|it| it.field.kind == Type::BigNumber && it.scale(rows.clone()).is_none())
            {
                rows.end = first + rows.len() / 2;
            }
            let size = SIZES.into_iter().find(|size| *size >= rows.len()).unwrap_or(most);
            let mut values = Vec::with_capacity(size * width);
            for row in rows.clone() {
                values.push(Value::Int(row as i64));
                given.push_row(row, &mut values)?;
            }
            while values.len() < size * width {
                values.push(Value::Int(-1));
                values.extend(std::iter::repeat_n(Value::NULL, width - 1));
            }
            let sql = format!("{before}{}{after}", spell(&given, &collations, rows.clone(), size));
            let more = self.link.prepared(&sql, values, rest, visit);
            if !more.map_err(|error| {
                if error.refusal { given.blame(error, (rows.len() == 1).then_some(first)) } else { error }
            })? {
                return Ok(false);
            }
            first = rows.end;
        }
        Ok(true)
    }

    /// Refuses a text that converting to its column's character set would put question marks in.
    fn check_characters(&mut self, parameter: &Parameter, collation: &str) -> Result<()> {
        let charset = charset_of(collation);
        if parameter.field.kind != Type::String || charset == "utf8mb4" {
            return Ok(());
        }
        let texts = parameter.column.as_string_view();
        let special: BTreeSet<char> = texts.iter().flatten().flat_map(str::chars).filter(|it| !it.is_ascii()).collect();
        if special.is_empty() {
            return Ok(());
        }
        let sql = format!("SELECT CONVERT(CONVERT(CAST(? AS CHAR) USING {charset}) USING utf8mb4)");
        let back: Option<String> = self.link.ask(|conn| conn.exec_first(sql, (String::from_iter(&special),)))?;
        let kept: BTreeSet<char> = back.unwrap_or_default().chars().collect();
        let is_lost = |it: char| !it.is_ascii() && !kept.contains(&it);
        match texts.iter().position(|text| text.is_some_and(|text| text.contains(is_lost))) {
            Some(row) => {
                Err(Error::refusal(format!("the column's character set, {charset}, lacks a character of this text"))
                    .with_field(&parameter.field.name)
                    .with_value(texts.value(row))
                    .with_row(row))
            }
            None => Ok(()),
        }
    }
}

/// The SQL before and after the table.
pub fn around(statement: &Statement, at: usize) -> Result<(&str, &str)> {
    statement.sql.split_at_checked(at).ok_or_else(|| Error::new("the place of the table is outside its statement"))
}

fn charset_of(collation: &str) -> &str {
    collation.split('_').next().unwrap_or(collation)
}

/// The table, with marks for `size` rows.
fn spell(given: &Parameters, collations: &[Option<&str>], rows: Range<usize>, size: usize) -> String {
    let (row, mut columns, mut named, mut marks) = (Binding::ROW, String::new(), String::new(), String::new());
    for (index, (parameter, collation)) in given.each.iter().zip(collations).enumerate() {
        let name = Binding::column(index);
        // A cast gives a text a collation that does not yield to that of a column, but without one a null makes MySQL 5.7
        // take all for bytes.
        let is_text = parameter.field.kind == Type::String;
        let mark =
            if is_text && parameter.target == Shape::Unknown { "?".into() } else { parameter.cast("?", rows.clone()) };
        // With any other collation than the column's, its index would be of no use, or the server would refuse the mix.
        let collated = |collation| format!("CONVERT({name} USING {}) COLLATE {collation}", charset_of(collation));
        let typed = collation.filter(|_| is_text).map_or_else(|| name.clone(), collated);
        columns += &format!(", {typed} AS {name}");
        named += &format!(", {mark} AS {name}");
        marks += &format!(",{mark}");
    }
    let others = format!(" UNION ALL SELECT {INDEX}{marks}").repeat(size - 1);
    format!("(SELECT {row}{columns} FROM (SELECT {INDEX} AS {row}{named}{others}) samovar_marks WHERE {row} >= 0)")
}
