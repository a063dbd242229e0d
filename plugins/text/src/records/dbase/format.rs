//! Reads the records of a table into fields.

use std::sync::Arc;

use samovar_plugin_api::arrow::array::{ArrayRef, BinaryViewArray, new_null_array};
use samovar_plugin_api::{Error, Reject, Result, Type};
use samovar_reading::header::{Matcher, Matching};
use samovar_reading::{Format, Listed, Pieces, ReadField};

use super::column::Column;
use super::header::{Encodings, Table};
use super::memos::Memos;
use crate::records::taken::{Beside, Taken};
use crate::records::{Batch, Form};
use crate::scan::DOS_END;

const DELETED: u8 = b'*';

pub struct Dbase {
    pub fields: Vec<ReadField>,
    pub matching: Matching,
    pub encodings: Encodings,
    pub keep_deleted: bool,
    pub max_memo_mib: u32,
}

/// A field with its column in one table.
struct Bound {
    read: ReadField,
    column: Column,
    /// Its position among the memos of a row.
    memo: Option<usize>,
}

impl Format for Dbase {
    fn pieces(self: Arc<Self>, file: &Listed, wanted: &Arc<[bool]>) -> Result<Pieces> {
        let Table { form, count, columns, mut bytes } = Table::open(file, &self.encodings)?;
        let names: Vec<String> = columns.iter().map(|column| column.name.clone()).collect();
        let in_file = |error: Error| {
            Error::all(error.clone().split().into_iter().map(|it| it.with_place(&form.file, 1))).unwrap_or(error)
        };
        let matched = Matcher::of(&self.fields, self.matching).columns(&names, names.len()).map_err(in_file)?;
        matched.warning.iter().for_each(|warning| file.warn(&format!("{}: {warning}", form.file)));
        let (mut bound, mut memo_columns) = (Vec::new(), Vec::new());
        for ((read, column), wanted) in self.fields.iter().zip(matched.columns).zip(wanted.iter()) {
            let is_needed = *wanted || ![Type::String, Type::Binary].contains(&read.field.kind);
            let column = column.and_then(|column| columns.get(column)).filter(|_| is_needed);
            let bind = |column: &Column| {
                let memo = column.kind.is_memo().then_some(memo_columns.len());
                memo_columns.extend(memo.map(|_| column.clone()));
                Ok(Bound { read: column.taken_by(read)?, column: column.clone(), memo })
            };
            bound.push(column.map(bind).transpose().map_err(in_file)?);
        }
        let mut memos = (!memo_columns.is_empty()).then(|| Memos::beside(file, self.max_memo_mib)).transpose()?;

        let (keep_deleted, mut number) = (self.keep_deleted, 0);
        let next = move |form: &Form, taken: &mut Taken| {
            let start = taken.bytes.len();
            let len = form.take(&mut bytes, &mut taken.bytes)?;
            let record = &taken.bytes[start..];
            let has_ended = len < form.len || record[0] == DOS_END;
            let is_record = || b" *".contains(&record[0]) && !record.trim_ascii().is_empty();
            let is_miscounted = if has_ended { number < count } else { number == count && is_record() };
            if is_miscounted {
                let found = if has_ended { format!("ends after {number}") } else { "has more".into() };
                return Err(Error::new(format!(
                    "the header of {} counts {count} records, but the file {found}",
                    form.file
                )));
            }
            if number == count {
                return Ok(false);
            }
            number += 1;
            if record[0] != DELETED || keep_deleted {
                taken.lines.push(number.into());
                for column in &memo_columns {
                    let memo = memos.as_mut().map_or(Ok(Vec::new()), |memos| memos.read(&record[column.value(record)]));
                    taken.beside.memo_bytes += memo.as_ref().map_or(0, Vec::len);
                    taken.beside.memos.push(memo);
                }
            }
            Ok(true)
        };
        let read = move |batch: Batch, Beside { mut rejects, memos, .. }| {
            let columns = self.fields.iter().zip(&bound).map(|(read, bound)| match bound {
                Some(bound) => Some(bound.column(&batch, &memos, &mut rejects)),
                None => Some(new_null_array(&read.field.kind.storage(), batch.lines.len())),
            });
            let columns = columns.collect();
            batch.into_records(columns, rejects)
        };
        Ok(Arc::new(form).pieces(next, read))
    }

    fn fields(&self) -> &[ReadField] {
        &self.fields
    }
}

impl Bound {
    fn column(&self, batch: &Batch, memos: &[Result<Vec<u8>>], rejects: &mut Vec<Reject>) -> ArrayRef {
        let Self { read, column, .. } = self;
        let per_row = memos.len() / batch.lines.len().max(1);
        if !column.kind.is_verbatim() {
            return batch.spelt(
                read,
                |_, record, out| column.spell(&record[column.value(record)], out).map_err(Error::new),
                rejects,
            );
        }
        if read.field.kind == Type::Binary {
            let values = batch.records().enumerate().map(|(row, record)| {
                let bytes = self.bytes(record, &memos[row * per_row..]);
                let reject = |error: Error| rejects.push(Reject { row, error: error.with_field(&read.field.name) });
                bytes.map_err(reject).ok().filter(|bytes| !bytes.is_empty())
            });
            return Arc::new(values.collect::<BinaryViewArray>());
        }
        match self.memo {
            None => batch.cut(read, |record| column.value(record), rejects),
            Some(_) => batch.spelt(
                read,
                |row, record, out| batch.form.decode(self.bytes(record, &memos[row * per_row..])?, out),
                rejects,
            ),
        }
    }

    fn bytes<'a>(&self, record: &'a [u8], memos: &'a [Result<Vec<u8>>]) -> Result<&'a [u8]> {
        match self.memo {
            Some(memo) => memos[memo].as_deref().map_err(Error::clone),
            None => Ok(&record[self.column.value(record)]),
        }
    }
}
