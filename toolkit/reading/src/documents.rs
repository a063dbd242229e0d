//! The work of a step that finds its documents in a field of the incoming rows.

use std::sync::Arc;

use samovar_plugin_api::arrow::array::StringViewArray;
use samovar_plugin_api::{Batch, Error, Ordered, Output, Plan, Planner, Reject, Result, Rows, Type};

use crate::records::Progress;
use crate::{BadValues, Files, Gathered, Gathering, Records, Shape, Taking};

/// A format whose documents can be texts.
pub trait Documents: Send + Sync + 'static {
    fn gathering(&self) -> &Gathering;

    /// Adds the rows of a document, which is empty if the field is null.
    fn gather(&self, document: &str, rows: &mut Gathered) -> Result<()>;
}

impl Files {
    /// The plan of a step that reads the documents in `field`, and gives each of their rows after the incoming one.
    pub fn read_from_field(
        &self,
        planner: &mut Planner,
        (field, removes_field): (&str, bool),
        format: impl Documents,
        taking: Taking,
    ) -> Result<Plan> {
        if self.path.is_some() || self.path_field.is_some() || !self.files.is_empty() {
            return Err(Error::new("the step names both files and a `text-field`").with_key("text-field"));
        }
        let column = planner.read(field).map_err(|error| error.with_key("text-field"))?;
        if column.field.kind != Type::String {
            return Err(Error::new("the field that holds the documents must be a String").with_field(field));
        }
        let mut layout = planner.carried();
        if removes_field {
            layout.0.remove(column.index);
        }
        let (first, fields) = (layout.len(), &format.gathering().fields);
        let added: Vec<_> = self.add.iter().map(|added| (added.field(), added.value)).collect();
        let made = fields.iter().map(|read| &read.field).chain(added.iter().map(|(field, _)| field));
        made.for_each(|field| _ = layout.make(field.clone()));
        let progress = Progress::new(fields.iter().map(|read| read.repeat), taking.limit);
        let (shape, width) = (Shape { added, bad_values: taking.bad_values, passed: Vec::new() }, layout.len());
        Ok(Plan::ordered(layout, move |start| {
            let wanted = (first..width).map(|index| start.wants(index)).collect();
            Ok((Reader { format, index: column.index, first, shape, wanted }, progress))
        }))
    }
}

struct Reader<F> {
    format: F,
    index: usize,
    /// The position of the first field that it makes.
    first: usize,
    shape: Shape,
    /// By field that it makes.
    wanted: Arc<[bool]>,
}

struct Prepared {
    records: Records,
    /// For each record, its incoming row.
    origins: Vec<u32>,
    unreadable: Vec<Reject>,
}

impl<F: Documents> Ordered for Reader<F> {
    type State = Progress;
    type Prepared = Prepared;

    fn prepare(&self, batch: &Batch) -> Result<Prepared> {
        let (documents, gathering) = (batch.typed::<StringViewArray>(self.index)?, self.format.gathering());
        let (mut rows, mut origins, mut unreadable) = (gathering.from(""), Vec::new(), Vec::new());
        for (row, document) in documents.iter().enumerate() {
            match self.format.gather(document.unwrap_or_default(), &mut rows) {
                Ok(()) => origins.resize(rows.len(), row as u32),
                Err(error) => {
                    rows.truncate(origins.len());
                    unreadable.push(Reject { row, error });
                }
            }
        }
        let (mut records, _) = gathering.columns(Vec::new(), rows.finish(), &self.wanted)?;
        if self.shape.bad_values == BadValues::Skip {
            let mut is_good = records.skip_bad_rows()?.into_iter();
            origins.retain(|_| is_good.next() == Some(true));
        }
        records.rejects.sort_by_key(|reject| reject.row);
        Ok(Prepared { records, origins, unreadable })
    }

    fn process(&self, progress: &mut Progress, _: &Batch, prepared: Prepared, out: &mut Output) -> Result<()> {
        let Prepared { mut records, mut origins, mut unreadable } = prepared;
        let before = progress.advance(&mut records, false)?;
        origins.truncate(records.len);
        if progress.has_ended {
            unreadable.retain(|reject| origins.last().is_some_and(|last| reject.row < *last as usize));
            out.want_no_more();
        }
        let added = self.shape.added.iter().map(|added| records.fact(added, None, before).map(Some));
        let added = added.collect::<Result<Vec<_>>>()?;
        if self.shape.bad_values == BadValues::Reject {
            records.rejects.into_iter().for_each(|Reject { row, error }| out.reject(origins[row] as usize, error));
        }
        out.rejects.append(&mut unreadable);
        let made = records.columns.into_iter().chain(added).zip(self.wanted.iter());
        let made = made.map(|(column, wanted)| column.filter(|_| *wanted));
        out.emit(Rows { columns: vec![None; self.first].into_iter().chain(made).collect(), ..Rows::picked(origins) });
        Ok(())
    }
}
