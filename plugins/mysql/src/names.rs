//! Finds the tables that a statement names, and the column that each of its marks is meant for.
//!
//! The protocol tells neither, and a value's form depends on its column: on its zone, or its collation.

use samovar_plugin_api::database::{Syntax, TableName};
use samovar_sql::text::{self, Token};

#[derive(Debug, PartialEq)]
enum Piece {
    /// A keyword, a number, or a name without quotes.
    Word(String),
    Name(String),
    Symbol(u8),
    Text,
}

impl Piece {
    fn name(&self) -> Option<&str> {
        if let Self::Word(name) | Self::Name(name) = self { Some(name) } else { None }
    }

    fn is_among(&self, keywords: &[&str]) -> bool {
        matches!(self, Self::Word(word) if keywords.iter().any(|keyword| keyword.eq_ignore_ascii_case(word)))
    }
}

pub struct Outline(Vec<Piece>);

impl Outline {
    pub fn of(sql: &str, syntax: Syntax) -> Self {
        let piece = |(token, range): (Token, std::ops::Range<usize>)| match token {
            Token::Blank => None,
            Token::Symbol(byte) => Some(Piece::Symbol(byte)),
            Token::Word => Some(Piece::Word(sql[range].to_owned())),
            Token::Quoted => {
                let name = |quote: &str| {
                    let inner = sql[range.clone()].strip_prefix(quote)?.strip_suffix(quote)?;
                    Some(Piece::Name(inner.replace(&quote.repeat(2), quote)))
                };
                Some(name("`").or_else(|| name("\"")).unwrap_or(Piece::Text))
            }
        };
        Self(text::tokens(sql, syntax).filter_map(piece).collect())
    }

    fn starts_with(&self, keywords: &[&str]) -> bool {
        self.0.iter().find(|piece| **piece != Piece::Symbol(b'(')).is_some_and(|piece| piece.is_among(keywords))
    }

    pub fn only_reads(&self) -> bool {
        let writes = || self.0.iter().any(|piece| piece.is_among(&["UPDATE", "DELETE"]));
        self.starts_with(&["SELECT"]) || self.starts_with(&["WITH"]) && !writes()
    }

    /// Whether it reads or changes rows, and so has one result and leaves the tables' definitions alone.
    pub fn is_about_rows(&self) -> bool {
        self.starts_with(&["SELECT", "WITH", "INSERT", "REPLACE", "UPDATE", "DELETE"])
    }

    pub fn is_call(&self) -> bool {
        self.starts_with(&["CALL"])
    }

    /// The names that stand where a table does. Some may be none, as in `EXTRACT(DAY FROM born)`.
    pub fn tables(&self) -> Vec<TableName> {
        let table = |at: usize| match &self.0[at + 1..] {
            [schema, Piece::Symbol(b'.'), name, ..] => {
                Some(TableName { schema: Some(schema.name()?.to_owned()), ..TableName::new(name.name()?) })
            }
            after => Some(TableName::new(after.first()?.name()?)),
        };
        (0..self.0.len())
            .filter(|at| self.0[*at].is_among(&["FROM", "JOIN", "UPDATE", "INTO"]))
            .filter_map(table)
            .collect()
    }

    /// For each mark, the column that it is assigned to or compared with, where that is plain to see.
    pub fn columns_of_marks(&self) -> Vec<Option<&str>> {
        let values = self.0.iter().position(|piece| piece.is_among(&["VALUES", "VALUE"])).unwrap_or(self.0.len());
        let list = self.0[..values].iter().skip_while(|piece| **piece != Piece::Symbol(b'('));
        let inserted: Vec<&str> = list.filter_map(Piece::name).collect();
        // The column before a run of operators, marks and words such as BETWEEN.
        let (mut columns, mut subject, mut depth, mut place) = (Vec::new(), None, 0, 0);
        for (at, piece) in self.0.iter().enumerate() {
            match piece {
                Piece::Symbol(b'?') if at > values && depth == 1 && subject.is_none() => {
                    columns.push(inserted.get(place).copied())
                }
                Piece::Symbol(b'?') => columns.push(subject),
                Piece::Symbol(b'(') => (depth, place) = (depth + 1, if depth == 0 { 0 } else { place }),
                Piece::Symbol(b')') => (depth, subject) = (depth - 1, None),
                Piece::Symbol(b',') if at > values && depth == 1 => (place, subject) = (place + 1, None),
                Piece::Symbol(b'=' | b'<' | b'>' | b'!' | b',') => {}
                _ if piece.is_among(&["BETWEEN", "AND", "IN", "NOT"]) => {}
                _ => subject = piece.name().filter(|_| at != values),
            }
        }
        columns
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outline(sql: &str) -> Outline {
        Outline::of(sql, Syntax { backtick_names: true, ..Syntax::default() })
    }

    #[test]
    fn tables_are_found_outside_strings() {
        let tables = outline("UPDATE `a``b` t JOIN s.c ON 'FROM d' /* FROM e */ JOIN (SELECT 1) g").tables();
        assert_eq!(tables.iter().map(TableName::to_string).collect::<Vec<_>>(), ["a`b", "s.c"]);
    }

    #[test]
    fn marks_are_matched_with_their_columns() {
        let columns =
            |sql| outline(sql).columns_of_marks().iter().map(|name| name.unwrap_or("-")).collect::<Vec<_>>().join(" ");
        assert_eq!(
            columns("UPDATE t SET a = ? WHERE t.`b` BETWEEN ? AND ? AND c IN (?, ?) AND f(d) > ?"),
            "a b b c c -"
        );
        assert_eq!(
            columns("INSERT INTO t (a, b, c) VALUES (?, f(1, 2), ?), (1, ?, 2) ON DUPLICATE KEY UPDATE a = ?"),
            "a c b a"
        );
    }
}
