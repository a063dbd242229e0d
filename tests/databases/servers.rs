//! Fresh databases on the servers that `scripts/with-databases` starts. The tests read them with each server's own client.

use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rusqlite::fallible_iterator::FallibleIterator;
use rusqlite::types::ValueRef;
use tempfile::TempDir;

use crate::project::{Outcome, Project};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Sqlite,
    Postgres,
    MariaDb,
    /// PostgreSQL through the ODBC plugin.
    Odbc,
}

/// An empty database, which is dropped with this.
pub struct Database {
    pub kind: Kind,
    pub name: String,
    folder: TempDir,
}

/// Runs `test` on a database of each kind. The output of a test that fails says which it was.
pub fn on_every_driver(test: impl Fn(&Database)) {
    on([Kind::Sqlite, Kind::Postgres, Kind::MariaDb, Kind::Odbc], test);
}

/// While working on one driver, `SAMOVAR_TEST_DRIVERS=sqlite,postgres` leaves out the others.
pub fn on(kinds: impl IntoIterator<Item = Kind>, test: impl Fn(&Database)) {
    let chosen = std::env::var("SAMOVAR_TEST_DRIVERS").ok();
    for kind in kinds {
        let runs = chosen.as_ref().is_none_or(|chosen| chosen.contains(&format!("{kind:?}").to_lowercase()));
        eprintln!("{} {kind:?}", if runs { "on" } else { "SAMOVAR_TEST_DRIVERS leaves out" });
        if runs {
            test(&Database::new(kind));
        }
    }
}

pub fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set: run the tests under scripts/with-databases"))
}

impl Database {
    pub fn new(kind: Kind) -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let name = format!("test_{}_{}", std::process::id(), COUNT.fetch_add(1, Relaxed));
        let database = Self { kind, name, folder: TempDir::new().unwrap() };
        if kind != Kind::Sqlite {
            database.client(None, &format!("CREATE DATABASE {}", database.name)).succeeded();
        }
        database
    }

    /// With the password.
    pub fn url(&self) -> String {
        let postgres = || ["PGUSER", "PGPASSWORD", "PGHOST", "PGPORT"].map(variable);
        let url = |scheme, [user, password, host, port]: [String; 4]| {
            format!("{scheme}://{user}:{password}@{host}:{port}/{}", self.name)
        };
        match self.kind {
            Kind::Sqlite => format!("sqlite:{}", self.folder.path().join("test.db").display()),
            Kind::Postgres => url("postgres", postgres()),
            Kind::MariaDb => url("mariadb", ["MYSQL_USER", "MYSQL_PWD", "MYSQL_HOST", "MYSQL_TCP_PORT"].map(variable)),
            Kind::Odbc => url("odbc", postgres()) + "?driver=PostgreSQL Unicode",
        }
    }

    /// A project whose `p.toml` has `steps`, and this database as the connection `db`.
    pub fn project(&self, steps: &str) -> Project {
        let project = Project::with(&format!("{steps}\n[connections.db]\nurl = '{}'\n", self.url()));
        if self.kind == Kind::Odbc {
            let built = Path::new(env!("CARGO_BIN_EXE_samovar")).with_file_name("deps").join("libsamovar_odbc.so");
            let installed = project.path("user-data/samovar/plugins");
            std::fs::create_dir_all(&installed).unwrap();
            std::os::unix::fs::symlink(built, installed.join("odbc.so")).unwrap();
        }
        project
    }

    /// Runs statements, in which double quotes make a name. Their rows come as lines with `|` between the values, and
    /// `NULL` for null.
    #[track_caller]
    pub fn sql(&self, script: &str) -> Vec<String> {
        if self.kind == Kind::Sqlite {
            return sqlite(&self.folder.path().join("test.db"), script).unwrap();
        }
        self.client(Some(&self.name), script).succeeded().stdout.lines().map(|line| line.replace('\t', "|")).collect()
    }

    fn client(&self, database: Option<&str>, script: &str) -> Outcome {
        if self.kind == Kind::MariaDb {
            let script = format!("SET sql_mode = concat(@@sql_mode, ',ANSI_QUOTES,NO_BACKSLASH_ESCAPES'); {script}");
            let flags =
                ["--no-defaults", "-BNr", "--default-character-set=utf8mb4", "-u", &variable("MYSQL_USER"), "-e"];
            return Outcome::of(Command::new("mariadb").args(flags).arg(script).args(database));
        }
        let flags = ["-XqAt", "-Pnull=NULL", "-U", &variable("PGUSER"), "-d", database.unwrap_or("postgres"), "-c"];
        Outcome::of(Command::new("psql").args(flags).arg(script).env("PGTZ", "UTC").env("PGCLIENTENCODING", "UTF8"))
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        match self.kind {
            Kind::Sqlite => {}
            Kind::MariaDb => drop(self.client(None, &format!("DROP DATABASE {}", self.name))),
            Kind::Postgres | Kind::Odbc => drop(self.client(None, &format!("DROP DATABASE {} (FORCE)", self.name))),
        }
    }
}

fn sqlite(path: &Path, script: &str) -> rusqlite::Result<Vec<String>> {
    let text = |value: ValueRef| match value {
        ValueRef::Null => "NULL".to_owned(),
        ValueRef::Integer(value) => value.to_string(),
        ValueRef::Real(value) => value.to_string(),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => String::from_utf8_lossy(bytes).into_owned(),
    };
    let (database, mut lines) = (rusqlite::Connection::open(path)?, Vec::new());
    let mut statements = rusqlite::Batch::new(&database, script);
    while let Some(mut statement) = statements.next()? {
        let (columns, mut rows) = (0..statement.column_count(), statement.raw_query());
        while let Some(row) = rows.next()? {
            lines.push(columns.clone().map(|index| text(row.get_ref_unwrap(index))).collect::<Vec<_>>().join("|"));
        }
    }
    Ok(lines)
}
