//! Samovar's own repository: every version of a team's files, in the tables of any database.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use samovar_plugin_api::{Error, Host, Result};
use samovar_sql::Database;

use super::tables::{Tables, digest};
use super::{Action, Change, Ledger, RepoPath, Version, passwords};
use crate::host::{Resources, StepHost};
use crate::model::Connection;
use crate::secrets::blank_error;
use crate::{Environment, Loaded, PROJECT_FILE, Registry, Settings, blank_secrets};

/// The kinds of file that are kept.
const EXTENSIONS: [&str; 4] = ["toml", "ktr", "kjb", "rhai"];
/// How often a writer starts again because others were quicker.
const MAX_TRIES: usize = 100;

/// It connects for each call, so a long run holds no connection to it.
pub struct Store {
    resources: Arc<Resources>,
    database: Database,
}

/// Who makes a version, and why.
pub struct Signature {
    pub author: String,
    pub message: String,
}

impl Signature {
    /// Without an `author`, it is the user who is logged in.
    pub fn new(author: Option<String>, message: String) -> Self {
        let logins = ["USER", "LOGNAME", "USERNAME"].into_iter().filter_map(|name| std::env::var(name).ok());
        let author = author.into_iter().chain(logins).find(|name| !name.is_empty());
        Self { author: author.unwrap_or_else(|| "unknown".to_owned()), message }
    }
}

/// A file to save.
pub struct Draft {
    pub path: RepoPath,
    pub content: Vec<u8>,
    /// The version and the digest of the stored file that it was made from, if any.
    pub base: Option<(u64, String)>,
}

pub struct Saving {
    pub signature: Signature,
    /// The saver has seen all up to this version, and means to replace it.
    pub over: Option<u64>,
    pub with_passwords: bool,
}

/// What became of a file that was to be saved or exported.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Written,
    /// It was there already.
    Same,
    /// It is an unchanged copy of an earlier version, and was not saved.
    Behind,
}

impl Store {
    /// `location` is a connection's URL, the name of one of the `environment`, or the path of an SQLite file.
    pub fn new(location: &str, environment: &Arc<Environment>, registry: &Arc<Registry>) -> Result<Self> {
        let mut nothing = Loaded::from_toml(Path::new(PROJECT_FILE), String::new(), registry).map_err(Error::new)?;
        let mut settings = Settings { environment: environment.clone(), ..Settings::default() };
        let mut name = location;
        if let Some(url) = Self::url(location).filter(|_| !environment.connections.contains_key(location)) {
            name = "repository";
            let connection = Connection { url: Some(url.into()), ..Connection::default() };
            nothing.pipeline.header.connections.insert(name.to_owned(), connection);
            Arc::make_mut(&mut settings.environment).connections.clear();
        }
        let resources = Resources::new(&nothing, registry, settings)?;
        let host: Arc<dyn Host> = StepHost::new(&resources, "", (0, 1));
        let database = Database::new(&host, name)?;
        Ok(Self { resources, database })
    }

    /// A `location` that stands in a file of `folder`, where its relative path starts.
    pub fn anchored(location: String, folder: &Path) -> String {
        match location.strip_prefix("sqlite:") {
            Some(path) if Path::new(path).is_relative() && !path.starts_with('$') => {
                format!("{}/{path}", Self::url(&folder.to_string_lossy()).unwrap_or_default())
            }
            _ if Self::is_file(&location) => folder.join(location).to_string_lossy().into_owned(),
            _ => location,
        }
    }

    /// Whether `location` is the path of a file, and neither a URL nor a name.
    fn is_file(location: &str) -> bool {
        location.find(':').is_none_or(|colon| colon == 1) && location.contains(['.', '/', '\\'])
    }

    fn url(location: &str) -> Option<String> {
        match Self::is_file(location) {
            true => Some(format!("sqlite:{}", location.replace('%', "%25").replace('?', "%3F"))),
            false => location.contains([':', '$']).then(|| location.to_owned()),
        }
    }

    /// Whether a file of this name can be kept. The project's file cannot: it says where the repository is.
    pub fn keeps(name: &str) -> bool {
        let extension = name.rsplit_once('.').map(|(_, extension)| extension.to_lowercase()).unwrap_or_default();
        EXTENSIONS.contains(&extension.as_str()) && !name.eq_ignore_ascii_case(PROJECT_FILE)
    }

    pub(super) fn database(&self) -> &str {
        &self.database.profile.identity
    }

    pub fn ledger(&self) -> Result<Ledger> {
        self.with_tables(false, |tables| tables.ledger())
    }

    /// It connects as a writer, for whom a database file need not exist yet.
    pub fn ledger_for_writing(&self) -> Result<Ledger> {
        self.with_tables(true, |tables| tables.ledger())
    }

    pub(super) fn identity(&self) -> Result<i64> {
        Ok(self.ledger_for_writing()?.identity())
    }

    pub fn content(&self, file: &Change) -> Result<Vec<u8>> {
        self.with_tables(false, |tables| tables.content(file))
    }

    pub fn contents(&self, files: &[&Change]) -> Result<Vec<Vec<u8>>> {
        self.with_tables(false, |tables| files.iter().map(|file| tables.content(file)).collect())
    }

    /// Saves all of the drafts that differ as one version, or none. Returns the ledger after that, and each one's fate.
    pub fn save(&self, drafts: &[Draft], saving: &Saving) -> Result<(Ledger, Vec<Fate>)> {
        let digests: Vec<String> = drafts.iter().map(|draft| digest(&draft.content)).collect();
        let contents = digests.iter().zip(drafts).map(|(digest, draft)| (digest.as_str(), &*draft.content)).collect();
        let mut fates = Vec::new();
        let ledger = self.commit(&saving.signature, &contents, |ledger| {
            let (mut changes, mut errors) = (Vec::new(), Vec::new());
            fates.clear();
            for (Draft { path, content, base }, digest) in drafts.iter().zip(&digests) {
                let fate = fate(ledger, path, digest, base.as_ref(), saving.over);
                if fate == Ok(Fate::Written) {
                    errors.extend(passwords::refuse(path, content).err().filter(|_| !saving.with_passwords));
                    let (path, digest, size) = (path.clone(), digest.clone(), content.len() as u64);
                    changes.push(Change { path, version: 0, action: Action::Saved, digest, size, other: None });
                }
                fate.map_or_else(|error| errors.push(error), |fate| fates.push(fate));
            }
            Error::all(errors).map_or(Ok(changes), Err)
        })?;
        Ok((ledger, fates))
    }

    /// Gives a file or a folder the path `to`. A file goes into `to` if that is no name of a file.
    pub fn rename(&self, from: &RepoPath, to: &RepoPath, signature: &Signature) -> Result<Ledger> {
        self.commit(signature, &HashMap::new(), |ledger| {
            let mut changes = Vec::new();
            for file in ledger.files(from)? {
                let new = match file.path.below(from) {
                    None if Self::keeps(to.name()) => to.clone(),
                    below => to.join(below.unwrap_or(from.name()))?,
                };
                if ledger.current(&new).is_some() {
                    return Err(Error::new(format!("{new} exists")).with_help("remove it first"));
                }
                changes.push(Change { action: Action::MovedTo, other: Some(new.clone()), ..file.clone() });
                let other = Some(file.path.clone());
                changes.push(Change { path: new, action: Action::MovedFrom, other, ..file.clone() });
            }
            Ok(changes)
        })
    }

    /// Takes a file or a folder out of the newest version.
    pub fn remove(&self, path: &RepoPath, signature: &Signature) -> Result<Ledger> {
        let removed = |file: &Change| Change { action: Action::Removed, other: None, ..file.clone() };
        self.commit(signature, &HashMap::new(), |ledger| Ok(ledger.files(path)?.into_iter().map(removed).collect()))
    }

    /// Makes the files that `path` had at `version` the newest again. Without a version, it undoes its last removal.
    pub fn restore(&self, path: &RepoPath, version: Option<u64>, signature: &Signature) -> Result<Ledger> {
        self.commit(signature, &HashMap::new(), |ledger| {
            let then = ledger.clone().at(version)?;
            let mut files = if version.is_some() { then.files(path)? } else { last_removed(ledger, path)? };
            files.retain(|file| ledger.current(&file.path).is_none_or(|now| now.digest != file.digest));
            if files.is_empty() {
                return Err(Error::new(format!("{path} is as it was in that version")));
            }
            Ok(files.into_iter().map(|file| Change { action: Action::Restored, other: None, ..file.clone() }).collect())
        })
    }

    /// Adds the changes that `plan` makes of the newest ledger as the next version, and returns the ledger that ends
    /// with it. Only one writer can add a number, so the changes were planned on all that came before them.
    fn commit(
        &self,
        signature: &Signature,
        contents: &HashMap<&str, &[u8]>,
        mut plan: impl FnMut(&Ledger) -> Result<Vec<Change>>,
    ) -> Result<Ledger> {
        let root = RepoPath::new("/")?;
        self.with_tables(true, |tables| {
            let mut ledger = tables.ledger()?;
            for _ in 0..MAX_TRIES {
                let (mut changes, number) = (plan(&ledger)?, ledger.newest() + 1);
                if changes.is_empty() {
                    return Ok(ledger);
                }
                check_names(ledger.last_changes(&root), &changes)?;
                changes.iter_mut().for_each(|change| change.version = number);
                let known: HashSet<&str> = ledger.log(&root).into_iter().flatten().map(|it| &*it.digest).collect();
                let new: BTreeSet<&str> =
                    changes.iter().map(|it| &*it.digest).filter(|it| !known.contains(it)).collect();
                let new: Vec<_> = new.into_iter().filter_map(|digest| Some((digest, *contents.get(digest)?))).collect();
                if number == 1 {
                    tables.create()?;
                }
                let (author, message) = (signature.author.clone(), blank_secrets(&signature.message).into_owned());
                let version = Version { number, author, time: jiff::Timestamp::now(), message };
                let Err(failure) = tables.append(&version, &changes, &new) else {
                    return Ok(ledger.with(version, changes));
                };
                let again = tables.connection.rollback().and_then(|()| tables.ledger());
                ledger = again.ok().filter(|ledger| ledger.newest() >= number).ok_or(failure)?;
            }
            Err(Error::new("too many others are changing the repository").with_help("try again"))
        })
    }

    fn with_tables<T>(&self, writable: bool, work: impl FnOnce(&mut Tables) -> Result<T>) -> Result<T> {
        let resolved = self.resources.connections.resolve(&self.database.name, &self.resources.variables)?;
        work(&mut Tables { database: &self.database, connection: resolved.connect(writable)? }).map_err(blank_error)
    }
}

/// A draft may replace only what its author has seen.
fn fate(
    ledger: &Ledger,
    path: &RepoPath,
    digest: &str,
    base: Option<&(u64, String)>,
    over: Option<u64>,
) -> Result<Fate> {
    let history = ledger.history(path);
    let Some(last) = history.last() else { return Ok(Fate::Written) };
    let is_there = last.action.leaves_a_file();
    let has_seen = over.is_some_and(|over| (last.version..=ledger.newest()).contains(&over));
    let base = base.filter(|(_, base)| history.iter().any(|change| change.digest == *base));
    let error = match base {
        _ if is_there && last.digest == digest => return Ok(Fate::Same),
        _ if has_seen => return Ok(Fate::Written),
        Some((_, base)) if is_there && last.digest == *base => return Ok(Fate::Written),
        Some((_, base)) if base == digest => return Ok(Fate::Behind),
        None if !is_there => return Ok(Fate::Written),
        Some((version, _)) => format!("{path} was {}, and this copy is from version {version}", ledger.tell(last)),
        None => format!("{path} was {}, and this copy was not made from it", ledger.tell(last)),
    };
    let first =
        if is_there { format!("merge in what `samovar repo show {path}` gives") } else { "to bring it back".into() };
    Err(Error::new(error).with_help(format!("{first}, and save with `--over {}`", ledger.newest())))
}

fn last_removed<'a>(ledger: &'a Ledger, path: &RepoPath) -> Result<Vec<&'a Change>> {
    let mut removed = ledger.last_changes(path);
    removed.retain(|last| last.action == Action::Removed);
    let Some(version) = removed.iter().map(|last| last.version).max() else {
        let error = Error::new(format!("nothing is removed at {path}"));
        return Err(error.with_help(format!("to go back to a version, write {path}@VERSION")));
    };
    removed.retain(|last| last.version == version);
    Ok(removed)
}

/// After the `changes`, all files must fit on one disk, also on one that does not mind letter case.
fn check_names(before: Vec<&Change>, changes: &[Change]) -> Result<()> {
    let mut after: BTreeMap<&RepoPath, &Change> = changes.iter().map(|change| (&change.path, change)).collect();
    if let Some(twice) = changes.iter().find(|change| !std::ptr::eq(after[&change.path], *change)) {
        return Err(Error::new(format!("two files would be {}", twice.path)));
    }
    before.into_iter().for_each(|change| _ = after.entry(&change.path).or_insert(change));
    after.retain(|_, change| change.action.leaves_a_file());
    let mut taken = HashMap::new();
    for path in after.into_keys().map(RepoPath::as_str) {
        if !Store::keeps(path.rsplit('/').next().unwrap_or_default()) {
            let help = format!("it keeps .{} files, but not {PROJECT_FILE}", EXTENSIONS.join(", ."));
            return Err(Error::new(format!("the repository does not keep {path}")).with_help(help));
        }
        for end in path.match_indices('/').map(|(at, _)| at).chain([path.len()]) {
            let name = (&path[..end], end == path.len());
            let (known, other) = *taken.entry(name.0.to_lowercase()).or_insert((name, path));
            if known != name {
                let help = "names must differ in more than letter case, and a file cannot also be a folder";
                return Err(Error::new(format!("{path} and {other} cannot both exist")).with_help(help));
            }
        }
    }
    Ok(())
}
