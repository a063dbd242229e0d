//! The rows on one port, as the engine carries them.
//!
//! Picking rows copies no values: each column notes which rows of its array count, and is gathered only when a step
//! reads it. So where branches of one stream meet again, a column that neither changed is whole again at no cost.

use std::sync::{Arc, OnceLock};

use arrow_select::interleave::interleave;
use arrow_select::take::take;
use samovar_plugin_api::arrow::array::{Array, ArrayRef, UInt32Array};
use samovar_plugin_api::arrow::buffer::ScalarBuffer;
use samovar_plugin_api::{Batch, Result};

/// Indexes of rows, where `None` stands for 0, 1, 2 and so on.
pub type Selection = Option<ScalarBuffer<u32>>;

/// The position of a row that stands for no row of its morsel. It comes after all others.
pub const NO_POSITION: u32 = u32::MAX;

#[derive(Clone)]
pub struct Chunk {
    pub len: usize,
    /// By field. A column that nothing needs is `None`.
    pub columns: Vec<Option<Column>>,
    /// The row of the morsel that each row came from.
    pub positions: Selection,
}

#[derive(Clone)]
pub struct Column(Arc<Selected>);

struct Selected {
    array: ArrayRef,
    selection: Selection,
    gathered: OnceLock<ArrayRef>,
}

pub fn at(selection: &Selection, row: usize) -> u32 {
    selection.as_ref().map_or(row as u32, |rows| rows[row])
}

/// Tells apart the selections of one chunk, most of whose columns share one.
fn identity(selection: &Selection) -> *const u32 {
    selection.as_ref().map_or(std::ptr::null(), |rows| rows.as_ptr())
}

impl Column {
    pub fn whole(array: ArrayRef) -> Self {
        Self::selected(array, None)
    }

    fn selected(array: ArrayRef, selection: Selection) -> Self {
        Self(Arc::new(Selected { array, selection, gathered: OnceLock::new() }))
    }

    pub fn array(&self) -> Result<ArrayRef> {
        let Selected { array, selection, gathered } = &*self.0;
        match (selection, gathered.get()) {
            (None, _) => Ok(array.clone()),
            (_, Some(gathered)) => Ok(gathered.clone()),
            (Some(rows), None) => {
                let taken = take(array, &UInt32Array::new(rows.clone(), None), None)?;
                Ok(gathered.get_or_init(|| taken).clone())
            }
        }
    }
}

impl Chunk {
    pub fn of_batch(batch: Batch) -> Self {
        let columns = batch.columns.into_iter().map(|column| column.map(Column::whole)).collect();
        Self { len: batch.len, columns, positions: None }
    }

    /// The columns at the positions where `given` is true, gathered.
    pub fn to_batch(&self, number: u64, given: &[bool]) -> Result<Batch> {
        let gather = |(column, given): (&Option<Column>, &bool)| {
            column.as_ref().filter(|_| *given).map(Column::array).transpose()
        };
        let columns = self.columns.iter().zip(given).map(gather).collect::<Result<_>>()?;
        Ok(Batch { len: self.len, number, columns })
    }

    pub fn position(&self, row: usize) -> u32 {
        at(&self.positions, row)
    }

    /// The rows at these indexes, which must be below `len`.
    pub fn pick(&self, rows: &ScalarBuffer<u32>) -> Self {
        let mut composed: Vec<(*const u32, ScalarBuffer<u32>)> = Vec::new();
        let mut compose = |selection: &Selection| {
            let Some(earlier) = selection else { return Some(rows.clone()) };
            if !composed.iter().any(|(known, _)| *known == earlier.as_ptr()) {
                composed.push((earlier.as_ptr(), rows.iter().map(|row| earlier[*row as usize]).collect()));
            }
            composed.iter().find(|(known, _)| *known == earlier.as_ptr()).map(|(_, rows)| rows.clone())
        };
        let mut pick = |column: &Column| Column::selected(column.0.array.clone(), compose(&column.0.selection));
        let columns = self.columns.iter().map(|column| column.as_ref().map(&mut pick)).collect();
        Self { len: rows.len(), columns, positions: compose(&self.positions) }
    }

    /// The rows for which `keep` is true.
    pub fn filter(&self, keep: impl Fn(usize) -> bool) -> Self {
        self.pick(&(0..self.len as u32).filter(|row| keep(*row as usize)).collect())
    }

    /// All rows of the first chunk, then of the second, and so on.
    pub fn concatenate(mut chunks: Vec<Chunk>) -> Result<Option<Self>> {
        if chunks.len() <= 1 {
            return Ok(chunks.pop());
        }
        let runs = chunks.iter().enumerate().map(|(chunk, rows)| Run { chunk, start: 0, end: rows.len });
        Self::join(&chunks, &runs.collect::<Vec<_>>()).map(Some)
    }

    /// The rows of all chunks in the order of their positions. At equal positions the earlier chunk comes first.
    pub fn interleave(mut chunks: Vec<Chunk>) -> Result<Option<Self>> {
        if chunks.len() <= 1 {
            return Ok(chunks.pop());
        }
        let mut next = vec![0; chunks.len()];
        let mut runs = Vec::new();
        loop {
            let heads =
                || (0..chunks.len()).filter(|n| next[*n] < chunks[*n].len).map(|n| (chunks[n].position(next[n]), n));
            let Some((_, chunk)) = heads().min() else { break };
            let rival = heads().filter(|(_, other)| *other != chunk).min();
            let (rows, start) = (&chunks[chunk], next[chunk]);
            let end = rival.and_then(|rival| (start + 1..rows.len).find(|row| (rows.position(*row), chunk) > rival));
            next[chunk] = end.unwrap_or(rows.len);
            runs.push(Run { chunk, start, end: next[chunk] });
        }
        Self::join(&chunks, &runs).map(Some)
    }

    fn join(chunks: &[Chunk], runs: &[Run]) -> Result<Self> {
        let len = chunks.iter().map(|chunk| chunk.len).sum();
        let mut joined: Vec<(Vec<*const u32>, Selection)> = Vec::new();
        let mut join_selections = |selections: Vec<&Selection>| {
            let key: Vec<_> = selections.iter().map(|selection| identity(selection)).collect();
            if let Some((_, known)) = joined.iter().find(|(known, _)| *known == key) {
                return known.clone();
            }
            let mut rows = Vec::with_capacity(len);
            for run in runs {
                match selections[run.chunk] {
                    Some(selected) => rows.extend_from_slice(&selected[run.start..run.end]),
                    None => rows.extend(run.start as u32..run.end as u32),
                }
            }
            let scattered = rows.iter().zip(0..).fold(0, |differs, (row, index)| differs | (row ^ index)) != 0;
            let selection = scattered.then(|| rows.into());
            joined.push((key, selection.clone()));
            selection
        };
        let mut join_column = |field: usize| {
            let parts: Option<Vec<&Selected>> =
                chunks.iter().map(|chunk| Some(&*chunk.columns[field].as_ref()?.0)).collect();
            let Some(parts) = parts else { return Ok(None) };
            let selection = join_selections(parts.iter().map(|part| &part.selection).collect());
            let array = &parts[0].array;
            if parts.iter().all(|part| Arc::ptr_eq(&part.array, array)) {
                let array = if selection.is_none() && array.len() > len { array.slice(0, len) } else { array.clone() };
                return Ok(Some(Column::selected(array, selection)));
            }
            let mut indexes: Vec<(usize, usize)> = Vec::with_capacity(len);
            for run in runs {
                let rows = indexes.len()..indexes.len() + run.end - run.start;
                indexes.extend(rows.map(|row| (run.chunk, at(&selection, row) as usize)));
            }
            let arrays: Vec<&dyn Array> = parts.iter().map(|part| part.array.as_ref()).collect();
            Ok(Some(Column::whole(interleave(&arrays, &indexes)?)))
        };
        let columns = (0..chunks[0].columns.len()).map(&mut join_column).collect::<Result<_>>()?;
        Ok(Self { len, columns, positions: join_selections(chunks.iter().map(|chunk| &chunk.positions).collect()) })
    }
}

/// Rows of one chunk that stay next to each other when chunks are joined.
struct Run {
    chunk: usize,
    start: usize,
    end: usize,
}
