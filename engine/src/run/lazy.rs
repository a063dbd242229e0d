//! Parses a lazy column when a step first needs its values.

use samovar_plugin_api::{Reject, Result};
use samovar_toolkit::values::{Parser, Rules};

use super::chunk::{Chunk, Column};
use crate::stream::{Lazy, Stream};

pub struct LazyColumn {
    pub index: usize,
    parser: Parser,
    forgiving: bool,
}

impl LazyColumn {
    /// Those of `columns` that are lazy in `stream`.
    pub fn among(stream: &Stream, columns: impl IntoIterator<Item = usize>) -> Result<Vec<Self>> {
        let mut columns: Vec<usize> = columns.into_iter().collect();
        columns.sort_unstable();
        columns.dedup();
        let parse = |index: usize| {
            let Lazy { declared, forgiving } = *stream.0[index].lazy.clone()?;
            // Errors use the name that the field has by now.
            let declared = declared.renamed(&stream.0[index].field.name);
            Some(Parser::new(&declared, Rules::TextFile).map(|parser| Self { index, parser, forgiving }))
        };
        columns.into_iter().filter_map(parse).collect()
    }

    /// `chunk` with values in these columns, and the rows in which they are bad.
    pub fn parse(columns: &[Self], mut chunk: Chunk) -> Result<(Chunk, Vec<Reject>)> {
        let mut rejects = Vec::new();
        for lazy in columns {
            if let Some(column) = &mut chunk.columns[lazy.index] {
                let rejects = if lazy.forgiving { &mut Vec::new() } else { &mut rejects };
                *column = Column::whole(lazy.parser.strings(&column.array()?, rejects));
            }
        }
        Ok((chunk, rejects))
    }
}
