//! The work of a step that writes a [`Document`].

use std::collections::HashMap;
use std::sync::Arc;

use samovar_plugin_api::arrow::array::StringViewArray;
use samovar_plugin_api::spread::{Spread, Task};
use samovar_plugin_api::{
    Batch, Error, Host, Layout, Ordered, Output, PerThread, Plan, Planner, Reject, Result, Rows, substitute,
};

use super::files::{Files, Frame, Parcel};
use super::naming::Names;
use super::packing::Piece;
use super::rows::cell;
use super::{Cells, Compression, Encoded, Slot, Target, WithoutRows, encode_rows};
use crate::encoding::Encoding;

/// How many buffers a thread keeps for later batches.
const SPARES: usize = 4;

/// What a file consists of.
#[derive(Default)]
pub struct Document {
    /// The text before the rows, unless they are added to a file that has some.
    pub head: String,
    /// The columns of a row, and their places in it. The slots hold all of a row's text, its line end too.
    pub cells: Vec<Cells>,
    pub slots: Vec<Slot>,
    /// The text after the rows of each file.
    pub foot: String,
    /// The text that ends the last file, even if no row came.
    pub ending: String,
    /// Keep what the files hold now.
    pub append: bool,
    /// What to end their last line with, if it is open.
    pub line_end: &'static str,
}

/// Where the path of a row's file comes from.
enum PathFrom {
    Option(String),
    Field(String, Cells),
}

/// A [`Target`] that has been checked, with its variables filled in.
pub struct Destination {
    target: Target,
    encoding: Encoding,
    names: Names,
    path: PathFrom,
    separator: &'static str,
}

impl Destination {
    /// Puts `separator` between the rows of each file.
    pub fn separated_by(self, separator: &'static str) -> Self {
        Self { separator, ..self }
    }

    /// The plan of a step that writes `document` here, and passes its rows on as `layout`.
    pub fn plan(self, planner: &Planner, layout: Layout, document: Document) -> Result<Plan> {
        let Self { target, encoding, names, path, separator } = self;
        let Document { head, cells, mut slots, foot, ending, append, line_end } = document;
        if cells.is_empty() {
            return Err(Error::new("the incoming rows have no fields to write"));
        }
        slots.iter_mut().take(1).for_each(|first| first.start_with(separator));
        let encoded = |text: &str| {
            let mut bytes = Vec::new();
            let encoded = encoding.encode(text, &mut bytes).map(|()| bytes);
            encoded.map_err(|cause| cause.error(&encoding).with_value(text.trim_end()))
        };
        for slot in &slots {
            encoded(&format!("{}{}{}", slot.open, slot.close, slot.empty))?;
        }
        let turn = match &path {
            PathFrom::Option(path) => names.turn(&**planner.host(), path)?,
            PathFrom::Field(..) => "files that a field names".to_owned(),
        };
        let mut frame = Frame {
            names,
            append,
            compression: target.compression,
            entry_extension: target.entry_extension.as_ref().map(|text| planner.text(text)).transpose()?,
            without_rows: target.without_rows,
            byte_order_mark: encoding.bom().to_vec(),
            head: encoded(&head)?,
            separator_len: encoded(separator)?.len(),
            foot: encoded(&foot)?,
            ending: encoded(&ending)?,
            line_end: encoded(line_end)?,
            line_breaks: [encoded("\n")?, encoded("\r")?],
        };
        let spread = match &path {
            PathFrom::Option(path) if frame.names.rows_per_file.is_none() => {
                let path = frame.names.file(&**planner.host(), path, 0)?;
                Spread::File { joined: frame.compression(&path) == Compression::None, path }
            }
            _ => Spread::ByKind,
        };
        let plan = Plan::ordered(layout, move |start| {
            if start.host.task() == Some(Task::WriteRows) {
                frame = frame.bare();
            }
            let frame = Arc::new(frame);
            let mut files = Files::new(start.host.clone(), frame.clone());
            if let PathFrom::Option(path) = &path
                && frame.without_rows != WithoutRows::NoFile
            {
                files.begin(path)?;
            }
            Ok((Writer { host: start.host, cells, slots, encoding, path, frame, spares: PerThread::default() }, files))
        });
        Ok(plan.with_hosted_effects().sharing(turn).spreading(spread))
    }
}

impl Target {
    pub fn destination(&self, planner: &mut Planner) -> Result<Destination> {
        let naming = Error::both(self.path_from(planner), self.naming.names(planner));
        let ((path, names), encoding) = Error::both(naming, self.encoding(planner))?;
        Ok(Destination { target: self.clone(), encoding, names, path, separator: "" })
    }

    fn path_from(&self, planner: &mut Planner) -> Result<PathFrom> {
        match (&self.naming.path, &self.path_field) {
            (Some(path), None) if !path.0.is_empty() => planner.text(path).map(PathFrom::Option),
            (None, Some(field)) => {
                let column = planner.read(field).map_err(|error| error.with_key("path-field"))?;
                Ok(PathFrom::Field(field.clone(), Cells::formatted(column.index, &column.field)?))
            }
            (Some(_), Some(_)) => Err(Error::new("`path` and `path-field` exclude each other").with_key("path-field")),
            _ => Err(Error::new("the step names no file").with_help("give `path` or `path-field`")),
        }
    }
}

struct Writer {
    host: Arc<dyn Host>,
    cells: Vec<Cells>,
    slots: Vec<Slot>,
    encoding: Encoding,
    path: PathFrom,
    frame: Arc<Frame>,
    spares: PerThread<Vec<Encoded>>,
}

struct Prepared {
    encoded: Encoded,
    parcels: Vec<Parcel>,
    rejects: Vec<Reject>,
}

impl Writer {
    fn buffer(&self) -> Encoded {
        self.spares.with(Vec::new, Vec::pop).unwrap_or_default()
    }

    fn recycle(&self, mut buffer: Encoded) {
        buffer.clear();
        self.spares.with(Vec::new, |spares| spares.extend((spares.len() < SPARES).then_some(buffer)));
    }

    /// The rows of each path, in the order in which the paths first come.
    fn rows_by_path(&self, batch: &Batch, rejects: &mut Vec<Reject>) -> Result<Vec<(String, Vec<usize>)>> {
        let (field, cells) = match &self.path {
            PathFrom::Option(path) => return Ok(vec![(path.clone(), (0..batch.len).collect())]),
            PathFrom::Field(field, cells) => (field, cells),
        };
        let paths = cells.text(batch, rejects)?;
        let (mut groups, mut positions) = (Vec::new(), HashMap::new());
        for row in 0..batch.len {
            let path = cell(&paths, row);
            if path.is_empty() {
                rejects.push(Reject { row, error: Error::new("the row names no file").with_field(field) });
                continue;
            }
            let position = *positions.entry(path).or_insert(groups.len());
            if position == groups.len() {
                groups.push((substitute(path, &|name| self.host.variable(name))?, Vec::new()));
            }
            groups[position].1.push(row);
        }
        Ok(groups)
    }

    /// Copies the rows of `text` that are not rejected, path by path and in the files' encoding.
    fn repack(
        &self,
        batch: &Batch,
        columns: &[StringViewArray],
        text: &Encoded,
        mut rejects: Vec<Reject>,
    ) -> Result<Prepared> {
        let groups = self.rows_by_path(batch, &mut rejects)?;
        let mut rejected = vec![false; batch.len];
        rejects.iter().for_each(|reject| rejected[reject.row] = true);
        let utf8 = simdutf8::basic::from_utf8(&text.bytes).map_err(Error::new)?;
        let (mut encoded, mut parcels) = (self.buffer(), Vec::new());
        for (path, rows) in groups {
            let first = encoded.ends.len();
            for row in rows.into_iter().filter(|row| !rejected[*row]) {
                match self.encoding.encode(&utf8[text.span(row..row + 1)], &mut encoded.bytes) {
                    Ok(()) => encoded.ends.push(encoded.bytes.len()),
                    Err(cause) => {
                        encoded.bytes.truncate(encoded.ends.last().copied().unwrap_or(0));
                        rejects.push(Reject { row, error: self.blame(columns, row, cause.error(&self.encoding)) });
                    }
                }
            }
            if encoded.ends.len() > first {
                parcels.push(Parcel { path, rows: first..encoded.ends.len(), compressed: None });
            }
        }
        Ok(Prepared { encoded, parcels, rejects })
    }

    /// Adds the field that the encoding cannot hold.
    fn blame(&self, columns: &[StringViewArray], row: usize, error: Error) -> Error {
        let mut cells = self.slots.iter().zip(columns).map(|(slot, column)| (&slot.field, cell(column, row)));
        match cells.find(|(_, cell)| self.encoding.encode(cell, &mut Vec::new()).is_err()) {
            Some((field, cell)) => error.with_field(field).with_value(cell),
            None => error,
        }
    }

    fn compress(&self, parcel: &mut Parcel, encoded: &Encoded) -> Result<()> {
        let file = self.frame.names.file(&*self.host, &parcel.path, 0)?;
        // Where a split file ends is known only in order.
        if self.frame.compression(&file) != Compression::None && self.frame.names.rows_per_file.is_none() {
            let piece = Piece::of(&encoded.bytes[encoded.span(parcel.rows.clone())]);
            parcel.compressed = Some(piece.map_err(|cause| Error::io("compress", &file, &cause))?);
        }
        Ok(())
    }
}

impl Ordered for Writer {
    type State = Files;
    type Prepared = Prepared;

    fn prepare(&self, batch: &Batch) -> Result<Prepared> {
        let mut rejects = Vec::new();
        let columns = self.cells.iter().map(|cells| cells.text(batch, &mut rejects)).collect::<Result<Vec<_>>>()?;
        let mut text = self.buffer();
        encode_rows(&self.slots, &columns, &mut text, &mut rejects);
        let in_encoding = self.encoding.is_utf8() || (self.encoding.is_ascii_compatible() && text.bytes.is_ascii());
        let mut prepared = match &self.path {
            PathFrom::Option(path) if rejects.is_empty() && in_encoding => {
                let whole = Parcel { path: path.clone(), rows: 0..batch.len, compressed: None };
                Prepared { encoded: text, parcels: vec![whole], rejects }
            }
            _ => {
                let repacked = self.repack(batch, &columns, &text, rejects)?;
                self.recycle(text);
                repacked
            }
        };
        prepared.parcels.iter_mut().try_for_each(|parcel| self.compress(parcel, &prepared.encoded))?;
        Ok(prepared)
    }

    fn process(&self, files: &mut Files, _batch: &Batch, prepared: Prepared, out: &mut Output) -> Result<()> {
        let Prepared { encoded, parcels, rejects } = prepared;
        parcels.into_iter().try_for_each(|parcel| files.write(parcel, &encoded))?;
        self.recycle(encoded);
        out.rejects.extend(rejects);
        out.emit(Rows::same());
        Ok(())
    }

    fn finish(&self, files: &mut Files, _out: &mut Output) -> Result<()> {
        if let (Some(Task::Join { parts }), PathFrom::Option(path)) = (self.host.task(), &self.path) {
            parts.iter().try_for_each(|part| files.copy_rows(path, part))?;
        }
        files.finish()
    }
}
