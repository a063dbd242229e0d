//! Kettle's functions that change files, start programs or run SQL. A step that names one is left out of a preview.

use std::cell::RefCell;
use std::collections::hash_map::{Entry, HashMap};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use rquickjs::function::{Func, Rest};
use rquickjs::{Array, Coerced, Ctx, Object};
use samovar_plugin_api::database::Statement;
use samovar_plugin_api::{Batch, Error, Host, Result, Staging};
use samovar_toolkit::values::Value;

use super::crossing::{thrown, to_js};

pub const NAMES: [&str; 8] =
    ["appendToFile", "copyFile", "createFolder", "deleteFile", "execProcess", "fireToDB", "moveFile", "touch"];

/// The most that a program may print.
const MAX_PRINTED: u64 = 64 << 20;

struct Effects {
    host: Arc<dyn Host>,
    time: Duration,
    may_change: bool,
    /// Where each file that the script has written is, until the run succeeds.
    staged: RefCell<HashMap<PathBuf, PathBuf>>,
}

pub fn functions<'js>(
    ctx: &Ctx<'js>,
    host: &Arc<dyn Host>,
    time: Duration,
    may_change: bool,
) -> rquickjs::Result<Object<'js>> {
    let effects = Rc::new(Effects { host: host.clone(), time, may_change, staged: RefCell::default() });
    let functions = Object::new(ctx.clone())?;
    for name in NAMES {
        let effects = effects.clone();
        let call = move |ctx: Ctx<'js>, Rest(given): Rest<Coerced<String>>| {
            let given: Vec<&str> = given.iter().map(|text| text.as_str()).collect();
            match (name, &given[..]) {
                _ if !effects.may_change => {
                    thrown(&ctx, Err(Error::new(format!("the step's script must name `{name}`"))))
                }
                ("fireToDB", [connection, sql]) => effects.query(&ctx, connection, sql).map(Array::into_value),
                ("execProcess", [line]) => to_js(&ctx, Value::String(thrown(&ctx, effects.execute(line))?)),
                _ => to_js(&ctx, thrown(&ctx, effects.change(name, &given).map(|()| Value::Null))?),
            }
        };
        functions.set(name, Func::from(call))?;
    }
    Ok(functions)
}

impl Effects {
    /// As in Kettle, nothing happens if a source is missing, or if a target is there and may not be overwritten.
    fn change(&self, name: &str, given: &[&str]) -> Result<()> {
        let wrong = || Error::new(format!("`{name}` has the wrong count of arguments"));
        let (path, rest) = given.split_first().ok_or_else(wrong)?;
        let path = self.host.path(path)?;
        let done = match (name, rest) {
            ("appendToFile", [text]) => {
                self.append(&path)?.and_then(|mut file| std::io::Write::write_all(&mut file, text.as_bytes()))
            }
            ("touch", []) => self.append(&path)?.and_then(|file| file.set_modified(SystemTime::now())),
            ("createFolder", []) => fs::create_dir_all(&path),
            ("deleteFile", []) if self.settled(&path)?.is_file() => fs::remove_file(&path),
            ("deleteFile", []) => Ok(()),
            ("copyFile" | "moveFile", [target, overwrite]) => {
                let target = self.host.path(target)?;
                if !self.present(&path).is_file() || *overwrite != "true" && self.present(&target).exists() {
                    Ok(())
                } else if name == "copyFile" {
                    let (from, to) = (self.present(&path), self.stage(&target, false)?);
                    // Copying a file onto itself would empty it.
                    if from == to { Ok(()) } else { fs::copy(from, to).map(drop) }
                } else {
                    let (path, target) = (self.settled(&path)?, self.settled(&target)?);
                    fs::rename(path, target).or_else(|_| fs::copy(path, target).and_then(|_| fs::remove_file(path)))
                }
            }
            _ => return Err(wrong()),
        };
        done.map_err(|cause| Error::new(format!("`{name}` failed for {}: {cause}", path.display())))
    }

    fn append(&self, path: &Path) -> Result<std::io::Result<File>> {
        Ok(File::options().append(true).open(self.stage(path, true)?))
    }

    fn stage(&self, path: &Path, append: bool) -> Result<PathBuf> {
        Ok(match self.staged.borrow_mut().entry(path.to_owned()) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(new) => {
                new.insert(self.host.stage_file(path, Staging { append, create_folders: !append })?).clone()
            }
        })
    }

    /// Where the content of `path` is now.
    fn present(&self, path: &Path) -> PathBuf {
        self.staged.borrow().get(path).cloned().unwrap_or_else(|| self.host.readable(path))
    }

    fn settled<'p>(&self, path: &'p Path) -> Result<&'p Path> {
        if self.present(path) == path {
            return Ok(path);
        }
        Err(Error::new(format!(
            "{} is written by this run, and cannot be moved or deleted until it ends",
            path.display()
        )))
    }

    /// What a program prints, without its line ends. The line is split at blanks, and no shell reads it.
    fn execute(&self, line: &str) -> Result<String> {
        let (mut words, printed) = (line.split_whitespace(), self.host.temporary_path()?);
        let failed = |cause| Error::new(format!("cannot run the program: {cause}")).with_value(line);
        let mut command = Command::new(words.next().unwrap_or_default());
        command.args(words).stdin(Stdio::null()).stderr(Stdio::null()).stdout(File::create(&printed).map_err(failed)?);
        let (mut child, start) = (command.spawn().map_err(failed)?, Instant::now());
        loop {
            let has_ended = child.try_wait().map_err(failed)?.is_some();
            let is_endless = start.elapsed() > self.time || fs::metadata(&printed).map_err(failed)?.len() > MAX_PRINTED;
            if is_endless || self.host.cancelled() {
                child.kill().and_then(|()| child.wait()).map_err(failed)?;
                let limits = format!("{:?} and print {} MiB", self.time, MAX_PRINTED >> 20);
                return Err(Error::new(format!("the program was stopped; it may run for {limits}")).with_value(line));
            } else if has_ended {
                break;
            }
            std::thread::sleep((start.elapsed() / 8).clamp(Duration::from_micros(200), Duration::from_millis(50)));
        }
        let bytes = fs::read(&printed).and_then(|bytes| fs::remove_file(&printed).map(|()| bytes)).map_err(failed)?;
        Ok(String::from_utf8_lossy(&bytes).replace(['\r', '\n'], ""))
    }

    /// The names of the result's types, and then its rows.
    fn query<'js>(&self, ctx: &Ctx<'js>, connection: &str, sql: &str) -> rquickjs::Result<Array<'js>> {
        let (mut session, mut statement) = (thrown(ctx, self.host.database(connection))?, Statement::plain(sql));
        statement.results = thrown(ctx, session.describe_query(&statement))?;
        let (fields, rows) = (&statement.results, Array::new(ctx.clone())?);
        rows.set(0, fields.iter().map(|field| field.kind.name()).collect::<Vec<_>>())?;
        let mut add = |batch: Batch| {
            for row in 0..batch.len {
                let values = batch.columns.iter().flatten().zip(fields.iter());
                let values = values.map(|(column, field)| to_js(ctx, Value::at(column, field.kind, row)));
                let added =
                    values.collect::<rquickjs::Result<Vec<_>>>().and_then(|values| rows.set(rows.len(), values));
                added.map_err(|_| Error::new("the result does not fit into the script's memory"))?;
            }
            Ok(true)
        };
        thrown(ctx, session.query(&statement, &Batch::default(), &mut add))?;
        Ok(rows)
    }
}
