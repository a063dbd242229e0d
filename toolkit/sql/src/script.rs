//! Runs the scripts that users write, and tells from a statement's words what it may do.

use std::ops::{AddAssign, Range};

use samovar_plugin_api::database::{Session, Statement, Syntax, TableName};
use samovar_plugin_api::{Batch, Error, Result};

use crate::Database;
use crate::text::{self, Token};

/// What a statement does, as far as its words tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    Read,
    Insert,
    Update,
    Delete,
    /// It changes rows in another way, such as `MERGE`.
    Change,
    Truncate,
    /// `CREATE`, `ALTER`, `DROP` and the like.
    Define,
    /// It begins or commits a transaction.
    Bracket,
    /// It undoes the whole transaction.
    Rollback,
    /// It may do anything, such as `CALL`.
    Other,
}

impl Verb {
    pub fn of(sql: &str, syntax: Syntax) -> Self {
        let mut words = text::words(sql, syntax);
        let first = words.next().unwrap_or_default();
        match first.as_str() {
            "SELECT" | "WITH" => Self::of_query(words),
            "VALUES" | "TABLE" | "SHOW" | "DESCRIBE" | "DESC" | "EXPLAIN" => Self::Read,
            "INSERT" => Self::Insert,
            "UPDATE" => Self::Update,
            "DELETE" => Self::Delete,
            "MERGE" | "REPLACE" => Self::Change,
            "TRUNCATE" => Self::Truncate,
            "CREATE" | "ALTER" | "DROP" | "RENAME" | "GRANT" | "REVOKE" => Self::Define,
            // With any other word, it is a block of code or has to do with a savepoint.
            "BEGIN" | "START" | "COMMIT" | "END" | "ROLLBACK" if words.all(|word| BRACKET_WORDS.contains(&&*word)) => {
                if first == "ROLLBACK" {
                    Self::Rollback
                } else {
                    Self::Bracket
                }
            }
            _ => Self::Other,
        }
    }

    /// A query may hold a statement that writes, or fill a new table. `FOR UPDATE` only locks.
    fn of_query(words: impl Iterator<Item = String>) -> Self {
        let mut before = String::new();
        for word in words {
            match (before.as_str(), word.as_str()) {
                ("INSERT" | "MERGE" | "REPLACE", "INTO") | ("DELETE", "FROM") => return Self::Change,
                (before, "UPDATE") if !matches!(before, "FOR" | "KEY") => return Self::Change,
                (_, "INTO") => return Self::Other,
                _ => before = word,
            }
        }
        Self::Read
    }

    /// Whether tables may have other columns afterwards, or names may lead to other tables.
    pub fn may_define_tables(self) -> bool {
        matches!(self, Self::Define | Self::Other)
    }
}

const BRACKET_WORDS: [&str; 6] = ["TRANSACTION", "TRAN", "WORK", "DEFERRED", "IMMEDIATE", "EXCLUSIVE"];

/// How many rows statements have matched or given, by their first words.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub updated: u64,
    pub inserted: u64,
    pub deleted: u64,
    pub read: u64,
}

impl Counts {
    pub fn of(verb: Verb, rows: u64) -> Self {
        let under = |counted| if verb == counted { rows } else { 0 };
        let [updated, inserted, deleted, read] = [Verb::Update, Verb::Insert, Verb::Delete, Verb::Read].map(under);
        Self { updated, inserted, deleted, read }
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, more: Self) {
        self.updated += more.updated;
        self.inserted += more.inserted;
        self.deleted += more.deleted;
        self.read += more.read;
    }
}

/// Statements that run in the caller's transaction. Those that would begin or commit one are left out.
#[derive(Clone, Debug, Default)]
pub struct Script {
    pub statements: Vec<(Verb, Statement)>,
}

impl Script {
    /// Cuts `text` at each `;`, unless it is to be sent `whole`.
    pub fn new(text: &str, syntax: Syntax, whole: bool) -> Result<Self> {
        let mut pieces = text::statements(text, syntax);
        if whole && pieces.len() > 1 {
            pieces = vec![text.trim()];
        }
        let mut statements = Vec::new();
        for sql in pieces {
            match Verb::of(sql, syntax) {
                Verb::Bracket => {}
                Verb::Rollback => {
                    let error = Error::new("a script cannot roll back, since other steps share its transaction");
                    return Err(error.with_help("use a savepoint, or let the run fail"));
                }
                verb => statements.push((verb, Statement::plain(sql))),
            }
        }
        Ok(Self { statements })
    }

    pub fn verbs(&self) -> impl Iterator<Item = Verb> {
        self.statements.iter().map(|(verb, _)| *verb)
    }

    /// Whether one of the statements commits all that came before it in this database.
    pub fn commits_in(&self, database: &Database) -> bool {
        database.dialect().ddl_commits && self.verbs().any(|verb| matches!(verb, Verb::Define | Verb::Truncate))
    }

    /// Runs the statements in order, up to the first that fails.
    pub fn run(&self, database: &Database, session: &mut dyn Session) -> Result<Counts> {
        self.run_on(database, session, |_| Batch::default())
    }

    /// As [`run`](Self::run), where the statement at each position is `given` the values of its marks.
    pub fn run_on(
        &self,
        database: &Database,
        session: &mut dyn Session,
        given: impl Fn(usize) -> Batch,
    ) -> Result<Counts> {
        let mut counts = Counts::default();
        for (index, (verb, statement)) in self.statements.iter().enumerate() {
            if database.host.cancelled() {
                return Err(Error::new("the run was stopped"));
            }
            let rows = session.execute(statement, &given(index));
            counts += Counts::of(*verb, rows.map_err(|error| pointing_into(&statement.sql, error))?);
        }
        Ok(counts)
    }
}

/// The error of a statement, with the piece of `sql` that is at fault: the driver's, one that the message
/// cites, or else its first line.
pub fn pointing_into(sql: &str, error: Error) -> Error {
    if error.excerpt.is_some() || error.unanswered {
        return error;
    }
    let span = cited(sql, &error.message).unwrap_or(0..sql.lines().next().map_or(0, str::len));
    error.with_excerpt(sql, span)
}

/// MySQL cites the rest of a statement from a syntax error on, and most databases the name that they do not know.
fn cited(sql: &str, message: &str) -> Option<Range<usize>> {
    let mut tokens = text::tokens(sql, Syntax::default()).map(|(_, range)| range);
    if let Some((rest, _)) = message.split_once(" near '").and_then(|(_, rest)| rest.rsplit_once("' at line ")) {
        let start = sql.strip_suffix(rest).map(str::len).or_else(|| sql.find(rest.trim_end_matches('.')))?;
        return tokens.find(|token| token.end > start.min(sql.len().saturating_sub(1)));
    }
    let after_colon = message.rsplit_once(": ").map(|(_, name)| name);
    let name = message.split(['\'', '"']).nth(1).or(after_colon)?.rsplit('.').next()?;
    tokens.find(|token| sql[token.clone()].eq_ignore_ascii_case(name))
}

/// The tables that `sql` seems to name. It errs on the side of too many, and cannot see through views.
pub fn tables_named(sql: &str, syntax: Syntax) -> Vec<TableName> {
    const BEFORE_NAME: [&str; 7] = ["FROM", "JOIN", "INTO", "UPDATE", "TABLE", "TRUNCATE", "USING"];
    const PASSED_OVER: [&str; 5] = ["ONLY", "IF", "NOT", "EXISTS", "LATERAL"];
    const AFTER_LIST: [&str; 9] = ["WHERE", "GROUP", "ORDER", "HAVING", "SELECT", "SET", "VALUES", "LIMIT", "WINDOW"];
    let mut tokens = text::tokens(sql, syntax).filter(|(token, _)| *token != Token::Blank).peekable();
    // For each depth of brackets, whether a comma there comes before a table.
    let (mut names, mut expected, mut listing, mut outer) = (Vec::new(), false, false, Vec::new());
    while let Some((token, range)) = tokens.next() {
        let spelt = &sql[range];
        let is_among = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(spelt));
        match token {
            Token::Symbol(b'(') => outer.push(std::mem::take(&mut listing)),
            Token::Symbol(b')') => (expected, listing) = (false, outer.pop().unwrap_or_default()),
            Token::Symbol(b',') => expected = listing,
            Token::Word if is_among(&BEFORE_NAME) => (expected, listing) = (true, true),
            Token::Word if is_among(&AFTER_LIST) => (expected, listing) = (false, false),
            Token::Word if is_among(&PASSED_OVER) => {}
            Token::Word | Token::Quoted if tokens.next_if(|(next, _)| *next == Token::Symbol(b'.')).is_some() => {}
            Token::Word | Token::Quoted if std::mem::take(&mut expected) => {
                names.push(TableName::new(spelt.trim_matches(['"', '`', '[', ']'])));
            }
            _ => expected = false,
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_words_of_a_statement_tell_what_it_does() {
        let verbs = [
            ("/* update */ (select 'into' from t for update)", Verb::Read),
            ("with gone as (delete from t returning *) select * from gone", Verb::Change),
            ("select * into copy from t", Verb::Other),
            ("iNsErT into t values (1)", Verb::Insert),
            ("begin transaction", Verb::Bracket),
            ("begin tidy_up(); end", Verb::Other),
            ("rollback to before_load", Verb::Other),
        ];
        for (sql, verb) in verbs {
            assert_eq!(Verb::of(sql, Syntax::default()), verb, "{sql}");
        }
    }

    #[test]
    fn a_script_stays_inside_the_transaction() {
        let script = Script::new("BEGIN; delete from t; COMMIT;", Syntax::default(), false).unwrap();
        assert_eq!(script.verbs().collect::<Vec<_>>(), [Verb::Delete]);
        assert!(Script::new("delete from t; rollback", Syntax::default(), false).is_err());
    }

    #[test]
    fn an_error_points_at_what_its_message_cites() {
        let sql = "select a = 1 from s.oders where a = = 1";
        let span = |message| pointing_into(sql, Error::new(message)).excerpt.clone().unwrap().span;
        assert_eq!(span("see the manual for the right syntax to use near '= 1' at line 1"), 36..37);
        assert_eq!([span("Table 's.oders' doesn't exist"), span("no such table: s.oders")], [20..25, 20..25]);
        assert_eq!(span("the disk is full"), 0..sql.len());
    }

    #[test]
    fn tables_are_found_in_lists_joins_and_subqueries() {
        let sql = r#"insert into a (x, y) select p, q from s.b x, (select r, s from "C c") y, d
            left join e on f(e.k, 1) = d.k where z in (1, 2) order by u, v; drop table if exists f"#;
        let names: Vec<_> = tables_named(sql, Syntax::default()).into_iter().map(|table| table.name).collect();
        assert_eq!(names, ["a", "b", "C c", "d", "e", "f"]);
    }
}
