//! A run that changes and sends nothing. What it would have written goes into one folder.
//!
//! Steps that write through the host run as ever, and the host gives them other files. Any other step with side effects
//! is left out, and the rows that it would have got are written down.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;
use parking_lot::Mutex;
use samovar_plugin_api::{Batch, Column, Error, Result};
use samovar_toolkit::drafts::{Draft, PRIVATE};
use samovar_toolkit::values::Value;

use crate::host::resolve;

pub struct DryRun {
    folder: PathBuf,
    /// For each file that a step has written, the one that stands for it.
    files: Mutex<IndexMap<PathBuf, PathBuf>>,
    /// By their paths.
    sheets: Mutex<IndexMap<PathBuf, Arc<Sheet>>>,
}

/// Rows as CSV, with each value spelt in the one way that does not depend on a mask.
pub(crate) struct Sheet {
    about: String,
    names: Vec<String>,
    file: Mutex<Option<(Draft, BufWriter<File>, u64)>>,
}

/// One file of a dry run.
pub struct Written {
    pub path: PathBuf,
    /// What it stands for.
    pub about: String,
    pub rows: Option<u64>,
}

impl DryRun {
    pub fn new(folder: &Path) -> Result<Arc<Self>> {
        fs::create_dir_all(folder).map_err(|cause| Error::io("make the folder", folder, &cause))?;
        Ok(Arc::new(Self { folder: folder.to_owned(), files: Mutex::default(), sheets: Mutex::default() }))
    }

    /// The file to write in place of `target`. To be appended to, it starts as a copy.
    pub(crate) fn stand_in(&self, target: &Path, append: bool) -> Result<PathBuf> {
        let real = resolve(target).map_err(|cause| Error::io("write", target, &cause))?;
        let mut files = self.files.lock();
        if let Some(known) = files.get(&real) {
            return Ok(known.clone());
        }
        let here = std::env::current_dir().and_then(fs::canonicalize).unwrap_or_default();
        let (top, rest) = real.strip_prefix(here).map_or(("elsewhere", &*real), |below| ("files", below));
        let mut path = self.folder.join(top);
        path.extend(rest.components().filter(|part| matches!(part, Component::Normal(_))));
        let prepare = || {
            fs::create_dir_all(path.with_file_name(""))?;
            if path.symlink_metadata().is_ok() {
                fs::remove_file(&path)?;
            }
            if append && real.is_file() { fs::copy(&real, &path).map(drop) } else { Ok(()) }
        };
        prepare().map_err(|cause| Error::io("write", &path, &cause))?;
        Ok(files.entry(real).or_insert(path).clone())
    }

    /// The file that stands for `path`, if a step has written that.
    pub(crate) fn written_for(&self, path: &Path) -> Option<PathBuf> {
        self.files.lock().get(&resolve(path).ok()?).cloned()
    }

    /// Where the rows of a `table` go, or else those of the step. Steps that fill the same columns share it.
    pub(crate) fn sheet(&self, step: &str, table: Option<&str>, columns: &[Column]) -> Result<Arc<Sheet>> {
        let (top, name, about) = match table {
            Some(table) => ("tables", table, format!("the rows for the table {table}")),
            None => ("steps", step, format!("the rows for the step `{step}`, which did not run")),
        };
        let names: Vec<String> = columns.iter().map(|column| column.field.name.clone()).collect();
        let (folder, mut sheets) = (self.folder.join(top), self.sheets.lock());
        let stem = file_stem(name);
        let paths = (1..)
            .map(|count| folder.join(if count == 1 { format!("{stem}.csv") } else { format!("{stem}-{count}.csv") }));
        let mut paths =
            paths.filter(|path| sheets.get(path).is_none_or(|known| known.names == names && known.about == about));
        let path = paths.next().expect("some name is free");
        if let Some(known) = sheets.get(&path) {
            return Ok(known.clone());
        }
        let start = || {
            fs::create_dir_all(&folder)?;
            let (draft, file) = Draft::within(&folder, PRIVATE)?;
            let mut file = BufWriter::new(file);
            write_line(&mut file, names.iter().cloned()).map(|()| (draft, file, 0))
        };
        let file = Mutex::new(Some(start().map_err(|cause| Error::io("write", &path, &cause))?));
        Ok(sheets.entry(path).or_insert(Arc::new(Sheet { about, names, file })).clone())
    }

    /// Ends a run that has succeeded.
    pub fn finish(&self) -> Result<Vec<Written>> {
        let files: HashMap<PathBuf, PathBuf> = self.files.lock().drain(..).collect();
        let file = |(real, path): (PathBuf, _)| Written { path, about: real.display().to_string(), rows: None };
        let mut written: Vec<Written> = files.into_iter().filter(|(_, path)| path.exists()).map(file).collect();
        for (path, sheet) in self.sheets.lock().drain(..) {
            let Some((draft, mut file, rows)) = sheet.file.lock().take() else { continue };
            file.flush().and_then(|()| draft.replace(&path)).map_err(|cause| Error::io("write", &path, &cause))?;
            written.push(Written { path, about: sheet.about.clone(), rows: Some(rows) });
        }
        written.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(written)
    }
}

impl Sheet {
    pub fn add(&self, batch: &Batch, columns: &[Column]) -> Result<()> {
        let arrays =
            columns.iter().map(|it| Ok((batch.column(it.index)?, it.field.kind))).collect::<Result<Vec<_>>>()?;
        let mut open = self.file.lock();
        let Some((_, file, rows)) = &mut *open else { return Ok(()) };
        *rows += batch.len as u64;
        (0..batch.len)
            .try_for_each(|row| {
                write_line(file, arrays.iter().map(|(array, kind)| Value::at(array, *kind, row).plain()))
            })
            .map_err(|cause| Error::new(format!("cannot write {}: {cause}", self.about)))
    }
}

fn write_line(out: &mut impl Write, cells: impl ExactSizeIterator<Item = String>) -> std::io::Result<()> {
    let is_alone = cells.len() == 1;
    for (index, cell) in cells.enumerate() {
        let comma = if index == 0 { "" } else { "," };
        match cell.contains([',', '"', '\n', '\r']) || is_alone && cell.is_empty() {
            true => write!(out, "{comma}\"{}\"", cell.replace('"', "\"\"")),
            false => write!(out, "{comma}{cell}"),
        }?;
    }
    writeln!(out)
}

/// What is safe of `name` in the name of a file.
pub(crate) fn file_stem(name: &str) -> String {
    let safe = |letter: char| if letter.is_alphanumeric() || "_.".contains(letter) { letter } else { '-' };
    let stem: String = name.chars().take(60).map(safe).collect();
    Some(stem.trim_matches(['-', '.'])).filter(|stem| !stem.is_empty()).unwrap_or("unnamed").to_owned()
}
