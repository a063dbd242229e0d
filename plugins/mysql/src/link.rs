//! A session that has been set up, and the running of statements in it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use mysql::prelude::{Protocol, Queryable};
use mysql::{Column, Conn, LocalInfileHandler, QueryResult, Row, Value};
use samovar_plugin_api::database::Dialect;
use samovar_plugin_api::{Error, Result};

use crate::clock::Clock;
use crate::connect::connect;
use crate::settings::Settings;
use crate::stop::Stopper;
use crate::{dialect, errors};

/// A step may keep the server waiting for as long as later steps take.
const WAIT_SECONDS: u32 = 24 * 24 * 3600;
const INTERRUPTED: u16 = 1317;

pub struct Link {
    conn: Conn,
    pub settings: Settings,
    pub dialect: Dialect,
    pub clock: Clock,
    pub stopper: Arc<Stopper>,
    /// The most bytes of parameters that a statement can have.
    pub packet: usize,
    /// The server's own mode takes a backslash as it is, and the URL does not say what its SQL means by one.
    pub doubts_backslashes: bool,
    /// What undid the transaction, which fails all calls until it has been rolled back here too.
    pub ended: Option<Error>,
    /// Counts the statements that may have changed a table's definition. Those prepared earlier are not used again, since
    /// MySQL would go on converting their parameters to the old types.
    pub era: u64,
    asked_for_file: Arc<AtomicBool>,
}

/// A piece of the server's answer.
pub enum Event<'a> {
    /// The columns of the rows that follow.
    Columns(&'a [Column]),
    Row(&'a Row),
    /// A statement has ended, having matched or given this many rows, and perhaps generated a key.
    Done {
        rows: u64,
        key: Option<u64>,
    },
}

/// Takes an event, and says whether it wants more.
pub type Visit<'a> = &'a mut dyn FnMut(Event) -> Result<bool>;

/// What becomes of a statement once its results are not wanted.
#[derive(Clone, Copy, PartialEq)]
pub enum Rest {
    /// It may have effects, so it runs to its end.
    Finish,
    Abandon,
}

impl Link {
    pub fn open(settings: Settings, writable: bool) -> Result<Self> {
        let (mut conn, dialect) = (connect(&settings)?, dialect::of(&settings));
        let asked_for_file = Arc::new(AtomicBool::new(false));
        let asked = asked_for_file.clone();
        // The server is sent nothing, which it would take for an empty file.
        conn.set_local_infile_handler(Some(LocalInfileHandler::new(move |_, _| {
            asked.store(true, Relaxed);
            Ok(())
        })));
        let mut set_up = || {
            let (modes, packet): (String, usize) =
                conn.query_first("SELECT @@sql_mode, @@max_allowed_packet")?.unwrap_or_default();
            let doubts = modes.contains("NO_BACKSLASH_ESCAPES") && settings.backslash_escapes.is_none();
            let (modes, access) =
                (sql_mode(&modes, dialect.syntax.backslashes), if writable { "WRITE" } else { "ONLY" });
            conn.query_drop(format!(
                "SET NAMES utf8mb4, sql_mode = '{modes}', autocommit = 0, sql_auto_is_null = 0, \
                net_write_timeout = {WAIT_SECONDS}, wait_timeout = {WAIT_SECONDS}"
            ))?;
            conn.query_drop(format!("SET SESSION TRANSACTION READ {access}"))?;
            Ok((Clock::set(&mut conn, &settings)?, packet.saturating_sub(64), doubts))
        };
        let (clock, packet, doubts_backslashes) = set_up().map_err(|cause| errors::explain(&cause))?;
        let stopper = Stopper::new(&settings, conn.connection_id());
        Ok(Self {
            conn,
            settings,
            dialect,
            clock,
            stopper,
            packet,
            doubts_backslashes,
            ended: None,
            era: 0,
            asked_for_file,
        })
    }

    /// Makes one request of the client.
    pub fn ask<T>(&mut self, request: impl FnOnce(&mut Conn) -> mysql::Result<T>) -> Result<T> {
        self.ended.clone().map_or_else(|| self.stopper.check(), Err)?;
        request(&mut self.conn).map_err(|cause| {
            let error = errors::explain(&cause);
            self.ended = errors::ends_transaction(&cause).then(|| error.clone());
            error
        })
    }

    /// The same, where the errors with these `codes` mean that there is no answer.
    pub fn ask_unless<T>(
        &mut self,
        codes: &[u16],
        request: impl FnOnce(&mut Conn) -> mysql::Result<T>,
    ) -> Result<Option<T>> {
        self.ask(|conn| match request(conn) {
            Err(cause) if errors::code(&cause).is_some_and(|code| codes.contains(&code)) => Ok(None),
            outcome => outcome.map(Some),
        })
    }

    pub fn command(&mut self, sql: &str) -> Result<()> {
        self.ask(|conn| conn.query_drop(sql))
    }

    /// Runs statements as they are written, and says whether `visit` took all of their results.
    pub fn script(&mut self, sql: &str, rest: Rest, visit: Visit) -> Result<bool> {
        let stopper = self.stopper.clone();
        let outcome = self.ask(|conn| follow(conn.query_iter(sql)?, rest, &stopper, visit));
        if self.asked_for_file.swap(false, Relaxed) {
            let help = "read the file with a step, and write its rows with a table output";
            return Err(Error::new("the server asked for a local file, and is never sent one").with_help(help));
        }
        self.after(outcome?)
    }

    /// The same for a statement with marks, which is prepared once.
    pub fn prepared(&mut self, sql: &str, values: Vec<Value>, rest: Rest, visit: Visit) -> Result<bool> {
        let (stopper, sql) = (self.stopper.clone(), format!("/* {} */ {sql}", self.era));
        let outcome = self.ask(|conn| follow(conn.exec_iter(sql, values)?, rest, &stopper, visit))?;
        self.after(outcome)
    }

    /// A request to stop that came just too late for its query is spent on a statement that does not matter.
    fn after(&mut self, outcome: Result<bool>) -> Result<bool> {
        if !matches!(outcome, Ok(true)) {
            self.ask_unless(&[INTERRUPTED], |conn| conn.query_drop("DO 0"))?;
        }
        outcome
    }
}

/// The server's modes, with those that Samovar relies on. Users' SQL may need the others, such as `ANSI_QUOTES`.
fn sql_mode(modes: &str, backslashes: bool) -> String {
    let is_kept = |mode: &&str| {
        let is_word = !mode.is_empty() && mode.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        is_word && !["NO_BACKSLASH_ESCAPES", "EMPTY_STRING_IS_NULL"].contains(mode)
    };
    let own = ["STRICT_ALL_TABLES"].into_iter().chain((!backslashes).then_some("NO_BACKSLASH_ESCAPES"));
    modes.split(',').filter(is_kept).chain(own).collect::<Vec<_>>().join(",")
}

/// Shows `visit` all results. The outer error is the server's, and the inner one that of `visit`.
fn follow<P: Protocol>(
    mut results: QueryResult<P>,
    rest: Rest,
    stopper: &Stopper,
    visit: Visit,
) -> mysql::Result<Result<bool>> {
    let outcome = 'results: loop {
        let (matched, key, mut given) = (results.affected_rows(), results.last_insert_id(), 0);
        let columns = results.columns();
        let mut outcome = if columns.as_ref().is_empty() { Ok(true) } else { visit(Event::Columns(columns.as_ref())) };
        // The result's own iterator stops at the end of each set, where the set's would read on when it is dropped.
        while matches!(outcome, Ok(true)) {
            if given == 0 && is_spent(&mut results) {
                break 'results outcome;
            }
            let Some(row) = results.next().transpose()? else { break };
            given += 1;
            outcome = visit(Event::Row(&row));
        }
        match outcome.and_then(|more| Ok(more && visit(Event::Done { rows: matched + given, key })?)) {
            Ok(true) => {}
            outcome => break outcome,
        }
    };
    if matches!(outcome, Ok(true)) {
        return Ok(outcome);
    }
    let mut failure = None;
    let mut drain = || {
        while !is_spent(&mut results) {
            failure = results.by_ref().find_map(Result::err).or(failure.take());
        }
    };
    if rest == Rest::Abandon {
        stopper.hurry(drain)
    } else {
        drain()
    }
    failure.filter(|cause| rest == Rest::Finish || errors::ends_transaction(cause)).map_or(Ok(outcome), Err)
}

/// Whether no result is left.
fn is_spent<P: Protocol>(results: &mut QueryResult<P>) -> bool {
    // A set owns nothing, and dropping it would skip its rows.
    results.iter().map(std::mem::forget).is_none()
}
