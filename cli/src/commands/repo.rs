//! `samovar repo`, and the choice of the repository that other commands take a `repo:` file from.

use std::io::{Write, stdout};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use samovar_engine::repository::{
    Action, Change, Fate, Ledger, PREFIX, RepoPath, Repository, Saving, Signature, Snapshot, Store,
};
use samovar_engine::{Document, PROJECT_FILE, Registry, Report, Settings, printable};
use samovar_plugin_api::Error;

use crate::fault::{Fault, say};
use crate::options::Environment;
use crate::table::{aligned, grouped};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    environment: Environment,
    #[command(flatten)]
    choice: Choice,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Save files, or all that folders hold, as one new version
    Save {
        /// Files (.toml, .ktr, .kjb, .rhai) and folders of them
        #[arg(required = true)]
        sources: Vec<PathBuf>,
        /// The repository's folder to save into, such as /etl
        #[arg(value_parser = RepoPath::new)]
        folder: RepoPath,
        /// Replace what was saved up to this version, even if these files were not made from it
        #[arg(long, value_name = "VERSION")]
        over: Option<u64>,
        /// Save files in which a password stands, for all who read the repository to see
        #[arg(long)]
        with_passwords: bool,
        #[command(flatten)]
        signed: Signed,
    },
    /// List the files in a folder and below
    List {
        #[arg(value_name = "PATH[@VERSION]", default_value = "/", value_parser = RepoPath::with_version)]
        path: Versioned,
        /// List the removed files instead
        #[arg(long)]
        removed: bool,
    },
    /// List the versions of a file or a folder, the newest first
    Log {
        #[arg(value_name = "PATH[@VERSION]", default_value = "/", value_parser = RepoPath::with_version)]
        path: Versioned,
    },
    /// Write a file to standard output
    Show {
        #[arg(value_name = "PATH[@VERSION]", value_parser = RepoPath::with_version)]
        path: Versioned,
    },
    /// Write a file, or all that a folder holds, into a local folder
    Export {
        #[arg(value_name = "PATH[@VERSION]", value_parser = RepoPath::with_version)]
        path: Versioned,
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Give a file or a folder another path
    Move {
        #[arg(value_parser = RepoPath::new)]
        from: RepoPath,
        #[arg(value_parser = RepoPath::new)]
        to: RepoPath,
        #[command(flatten)]
        signed: Signed,
    },
    /// Remove a file or a folder, whose versions stay
    Remove {
        #[arg(value_parser = RepoPath::new)]
        path: RepoPath,
        #[command(flatten)]
        signed: Signed,
    },
    /// Undo a removal, or make an earlier version the newest
    Restore {
        #[arg(value_name = "PATH[@VERSION]", value_parser = RepoPath::with_version)]
        path: Versioned,
        #[command(flatten)]
        signed: Signed,
    },
}

type Versioned = (RepoPath, Option<u64>);

#[derive(clap::Args)]
struct Signed {
    /// Why, for the log
    #[arg(short, long, default_value = "", hide_default_value = true)]
    message: String,
    /// Who, for the log [default: the user's login]
    #[arg(long, value_name = "NAME", env = "SAMOVAR_AUTHOR")]
    author: Option<String>,
}

impl From<Signed> for Signature {
    fn from(Signed { message, author }: Signed) -> Self {
        Self::new(author, message)
    }
}

pub fn execute(Args { command, environment, choice }: Args, registry: &Arc<Registry>) -> Result<(), Fault> {
    let project = environment.project_of(Path::new(PROJECT_FILE))?.environment;
    let store = Store::new(choice.location(&project.repository).map_err(Fault::Usage)?, &project, registry)?;
    match command {
        Command::Save { sources, folder, over, with_passwords, signed } => {
            save(&store, &sources, &folder, &Saving { signature: signed.into(), over, with_passwords })
        }
        Command::List { path: (path, version), removed } => {
            let ledger = store.ledger()?.at(version)?;
            let mut files = ledger.last_changes(&path);
            if files.is_empty() {
                ledger.files(&path)?;
            }
            files.retain(|last| if removed { last.action == Action::Removed } else { last.action.leaves_a_file() });
            table(&ledger, &files, "bytes", |file| grouped(file.size))
        }
        Command::Log { path: (path, version) } => {
            let ledger = store.ledger()?.at(version)?;
            table(&ledger, &ledger.log(&path)?, "change", Change::what)
        }
        Command::Show { path: (path, version) } => {
            Ok(stdout().write_all(&store.content(store.ledger()?.at(version)?.file(&path)?)?)?)
        }
        Command::Export { path: (path, version), folder } => {
            let files = store.export(&path, version, &folder)?;
            let mut written = files.iter().filter(|(_, fate)| *fate == Fate::Written);
            Ok(written.try_for_each(|(file, _)| writeln!(stdout(), "{}", printable(&file.to_string_lossy())))?)
        }
        Command::Move { from, to, signed } => made(&store.rename(&from, &to, &signed.into())?),
        Command::Remove { path, signed } => made(&store.remove(&path, &signed.into())?),
        Command::Restore { path: (path, version), signed } => made(&store.restore(&path, version, &signed.into())?),
    }
}

/// The flag that names the repository.
#[derive(clap::Args)]
pub struct Choice {
    #[arg(from_global)]
    repo: Option<String>,
}

impl Choice {
    /// What the repository of the `settings` is to open for a `file` of the command line. For a `repo:` file, this sets it.
    pub fn resolve(&self, file: &Path, settings: &mut Settings, registry: &Arc<Registry>) -> Result<PathBuf, Report> {
        let Some(stored) = file.to_str().filter(|file| file.starts_with(PREFIX)) else { return Ok(file.to_owned()) };
        let snapshot = RepoPath::with_version(stored).and_then(|(path, version)| {
            let project = &settings.environment;
            Snapshot::new(Store::new(self.location(&project.repository)?, project, registry)?, path, version)
        });
        let snapshot = Arc::new(snapshot.map_err(|error| Document::at(file).fault(error))?);
        settings.repository = Repository::Stored(snapshot.clone());
        Ok(snapshot.first())
    }

    /// Hands the choice to another process, outside its command line, since a URL may hold a password.
    pub fn variable(&self) -> Option<(&str, &str)> {
        Some(("SAMOVAR_REPO", self.repo.as_deref()?))
    }

    fn location<'a>(&'a self, of_project: &'a Option<String>) -> Result<&'a str, Error> {
        let help = "name a file, a URL or a connection: with --repo, SAMOVAR_REPO or `repository` in samovar.toml";
        let location = self.repo.as_deref().filter(|flag| !flag.is_empty()).or(of_project.as_deref());
        location.ok_or_else(|| Error::new("no repository is chosen").with_help(help))
    }
}

fn save(store: &Store, sources: &[PathBuf], folder: &RepoPath, saving: &Saving) -> Result<(), Fault> {
    let saved = store.save_files(sources, folder, saving)?;
    for (path, _) in saved.files.iter().filter(|(_, fate)| *fate == Fate::Behind) {
        say(&printable(&format!("warning: {path} has changed in the repository and not here, so it is left as it is")));
    }
    if let Some(error) = &saved.unnoted {
        say(&printable(&format!("warning: {error}; the next save from there will need --over")));
    }
    if saved.files.iter().any(|(_, fate)| *fate == Fate::Written) {
        return made(&saved.ledger);
    }
    say("there are no changes to save");
    Ok(())
}

/// Lists what the newest version did.
fn made(ledger: &Ledger) -> Result<(), Fault> {
    let line = |change: &Change| printable(&format!("{}@{}: {}", change.path, change.version, change.what()));
    let changes = ledger.last_changes(&RepoPath::new("/")?).into_iter();
    let mut changes = changes.filter(|change| change.version == ledger.newest());
    Ok(changes.try_for_each(|change| writeln!(stdout(), "{}", line(change)))?)
}

fn table(ledger: &Ledger, changes: &[&Change], heading: &str, cell: impl Fn(&Change) -> String) -> Result<(), Fault> {
    let row = |change: &&Change| {
        let version = ledger.version_of(change);
        let time =
            version.time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %H:%M:%S").to_string();
        let (number, path) = (change.version.to_string(), change.path.as_str());
        [path, &number, &cell(change), &time, &version.author, &version.message].map(printable).to_vec()
    };
    let headings = ["path", "version", heading, "time", "author", "message"].map(str::to_owned).to_vec();
    let rows: Vec<_> = [headings].into_iter().chain(changes.iter().map(row)).collect();
    Ok(writeln!(stdout(), "{}", aligned(&rows, |column| column == 1 || column == 2 && heading == "bytes"))?)
}
