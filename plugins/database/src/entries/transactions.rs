//! Cuts a script into the transactions that it asks for.
//!
//! The host begins and commits for an entry, once for each session that it lends. So a script's own `BEGIN` and `COMMIT`
//! are never sent: they say which statements share a session.

use samovar_plugin_api::database::{Dialect, Savepoint, Statement};
use samovar_plugin_api::{Error, Result};
use samovar_sql::script::{Script, Verb, pointing_into};
use samovar_sql::{Database, text};

#[derive(Default)]
pub struct Transaction {
    script: Script,
    rolls_back: bool,
}

impl Transaction {
    pub fn run(&self, database: &Database) -> Result<()> {
        let mut session = database.session()?;
        // Without DDL, which would end it in some databases, a savepoint also covers a stop between two statements.
        let is_guarded = self.rolls_back || (self.script.statements.len() > 1 && !self.may_commit(database.dialect()));
        if !is_guarded {
            return self.script.run(database, &mut *session).map(drop);
        }
        session.savepoint(Savepoint::Set)?;
        let done = self.script.run(database, &mut *session);
        let ended =
            session.savepoint(if done.is_ok() && !self.rolls_back { Savepoint::Release } else { Savepoint::Undo });
        done.and(ended)
    }

    fn may_commit(&self, dialect: &Dialect) -> bool {
        dialect.ddl_commits && self.script.verbs().any(|verb| verb.may_define_tables() || verb == Verb::Truncate)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Control {
    Begin,
    Commit,
    Rollback,
    /// It would change how transactions go in a way that the host cannot follow.
    Unsupported,
    /// `SET AUTOCOMMIT`.
    Mode,
}

fn control(sql: &str, dialect: &Dialect) -> Option<Control> {
    let words: Vec<String> = text::words(sql, dialect.syntax).take(6).collect();
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    match (Verb::of(sql, dialect.syntax), &words[..]) {
        (Verb::Bracket, ["BEGIN" | "START", ..]) => Some(Control::Begin),
        (Verb::Bracket, _) => Some(Control::Commit),
        (Verb::Rollback, _) => Some(Control::Rollback),
        (_, ["SET", "AUTOCOMMIT", ..] | ["SET", "SESSION", "AUTOCOMMIT", ..]) => Some(Control::Mode),
        (_, ["START", "TRANSACTION", ..] | ["BEGIN", "TRANSACTION" | "TRAN" | "WORK" | "ISOLATION" | "READ", ..])
        | (_, ["COMMIT" | "ROLLBACK" | "END", .., "CHAIN"] | ["ABORT", ..]) => Some(Control::Unsupported),
        _ => None,
    }
}

/// It refuses a script whose brackets it cannot honour, before any statement has run.
pub fn of(script: &str, dialect: &Dialect, whole: bool) -> Result<Vec<Transaction>> {
    let mut pieces = text::statements(script, dialect.syntax);
    // What starts with a transaction's `BEGIN;` is no block of code.
    if whole && pieces.len() > 1 && control(pieces[0], dialect).is_none() {
        pieces = vec![script.trim()];
    }
    let refusal = |sql, why: &str, help: &str| Err(pointing_into(sql, Error::new(why)).with_help(help));
    let (mut transactions, mut open) = (Vec::new(), None::<(&str, Transaction)>);
    for (index, &sql) in pieces.iter().enumerate() {
        let begins_next = || pieces.get(index + 1).and_then(|next| control(next, dialect)) == Some(Control::Begin);
        match (control(sql, dialect), &mut open) {
            (None, open) => {
                let transaction = match open {
                    Some((_, transaction)) => transaction,
                    None => transactions.push_mut(Transaction::default()),
                };
                transaction.script.statements.push((Verb::of(sql, dialect.syntax), Statement::plain(sql)));
            }
            (Some(Control::Begin), None) => open = Some((sql, Transaction::default())),
            (Some(Control::Begin), Some(_)) => return refusal(sql, "a transaction is already open", "commit it first"),
            (Some(Control::Commit), _) => transactions.extend(open.take().map(|(_, transaction)| transaction)),
            (Some(Control::Rollback), None) => {
                let why = "there is nothing to roll back, since each statement is committed by itself";
                return refusal(sql, why, "write `BEGIN` before the statements to undo");
            }
            (Some(Control::Rollback), Some((_, transaction))) if transaction.may_commit(dialect) => {
                let why = "this database commits when a table is defined or truncated, which the statements may do";
                return refusal(sql, why, "roll back only queries and changes of rows");
            }
            (Some(Control::Rollback), _) => {
                transactions.extend(open.take().map(|(_, undone)| Transaction { rolls_back: true, ..undone }));
            }
            // Dumps write this before their `START TRANSACTION`.
            (Some(Control::Mode), _) if begins_next() => {}
            (Some(Control::Mode | Control::Unsupported), _) => {
                let why = "this way to begin or end a transaction is not supported";
                return refusal(sql, why, "write a plain `BEGIN`, and a plain `COMMIT` or `ROLLBACK`");
            }
        }
    }
    match open {
        Some((sql, _)) => refusal(sql, "the script does not end this transaction", "add `COMMIT`"),
        None => Ok(transactions),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shape(script: &str, dialect: &Dialect, whole: bool) -> Result<Vec<(usize, bool)>> {
        Ok(of(script, dialect, whole)?.iter().map(|each| (each.script.statements.len(), each.rolls_back)).collect())
    }

    #[test]
    fn brackets_gather_statements() {
        let script =
            "a; commit; set autocommit = 0; start transaction; b; c; end; d; begin; e; rollback to s; rollback";
        let expected = [(1, false), (2, false), (1, false), (2, true)];
        assert_eq!(shape(script, &Dialect::default(), false).unwrap(), expected);
        assert_eq!(shape("begin a(); b(); end;", &Dialect::default(), true).unwrap(), [(1, false)]);
        assert_eq!(shape("begin; a; b; rollback", &Dialect::default(), true).unwrap(), [(2, true)]);
    }

    #[test]
    fn what_cannot_be_honoured_is_refused() {
        let dialect = Dialect { ddl_commits: true, ..Dialect::default() };
        let scripts = [
            "delete from t; rollback",
            "begin; delete from t",
            "begin; begin; commit",
            "begin isolation level serializable; delete from t; commit",
            "begin; delete from t; commit and chain; commit",
            "set autocommit = 0; delete from t; commit",
            "begin; drop table t; rollback",
        ];
        for script in scripts {
            assert!(shape(script, &dialect, false).is_err(), "{script}");
        }
    }
}
