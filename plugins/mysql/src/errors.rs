//! Tells the errors of a row from those of a statement, a transaction or the connection.

use std::error::Error as _;

use mysql::MySqlError;
use samovar_plugin_api::Error;

/// The message of the innermost cause, without the client's wrapping.
pub fn plain_words(cause: &mysql::Error) -> String {
    match cause {
        mysql::Error::MySqlError(cause) => cause.message.clone(),
        mysql::Error::IoError(cause) => cause.to_string(),
        mysql::Error::DriverError(cause) => cause.to_string(),
        mysql::Error::CodecError(cause) => cause.source().map_or_else(|| cause.to_string(), ToString::to_string),
        _ => cause.to_string(),
    }
}

pub fn code(cause: &mysql::Error) -> Option<u16> {
    if let mysql::Error::MySqlError(cause) = cause { Some(cause.code) } else { None }
}

/// Whether the transaction may have been undone, so that nothing more can be built on it.
pub fn ends_transaction(cause: &mysql::Error) -> bool {
    matches!(code(cause), Some(DEADLOCK | LOCK_WAIT | 1020 | 1206)) || ends_connection(cause)
}

const LOCK_WAIT: u16 = 1205;
const DEADLOCK: u16 = 1213;

fn ends_connection(cause: &mysql::Error) -> bool {
    match cause {
        mysql::Error::MySqlError(cause) => cause.state == "08S01" || matches!(cause.code, 1927 | 3169 | 4031),
        mysql::Error::IoError(_) | mysql::Error::CodecError(_) => true,
        _ => false,
    }
}

fn is_refusal(cause: &MySqlError) -> bool {
    match cause.code {
        // An ambiguous name, which has the state of a broken constraint.
        1052 => false,
        // Data errors, failed checks and SIGNAL, whose state does not say so.
        1265 | 1300 | 1364 | 1366 | 1369 | 1411 | 1526 | 1643 | 1644 | 3819 | 3854 | 3988 => true,
        _ => ["22", "23", "45"].iter().any(|class| cause.state.starts_with(class)),
    }
}

/// A refusal has the row within the statement, if the server names one that can be trusted.
pub fn explain(cause: &mysql::Error) -> Error {
    let words = plain_words(cause);
    match cause {
        _ if ends_connection(cause) => Error::new(format!("the connection to the server was lost: {words}"))
            .with_help("the server undoes what was not committed; its log may say why it ended the connection"),
        mysql::Error::MySqlError(cause) if is_refusal(cause) => {
            let numbered = words.rsplit_once(" at row ").and_then(|(words, row)| Some((words, row.parse().ok()?)));
            let (words, row): (&str, usize) = numbered.unwrap_or((&words, 0));
            let mut error = Error::refusal(words);
            // A statement in a trigger has a first row too.
            error.row = (row > 1).then(|| row - 1);
            error
        }
        _ if matches!(code(cause), Some(DEADLOCK | LOCK_WAIT)) => Error::new(words)
            .with_help("another transaction holds rows that this one needs; run again once that has ended"),
        _ => Error::new(words),
    }
}
