//! Joins the columns of several batches.

use std::borrow::Borrow;

use samovar_plugin_api::arrow::array::{ArrayRef, new_empty_array};
use samovar_plugin_api::{Batch, Result, Type};

/// The column at `index` of all `batches`, of which there may be none.
pub fn whole_column(batches: &[Batch], index: usize, kind: Type) -> Result<ArrayRef> {
    if batches.is_empty() { Ok(new_empty_array(&kind.storage())) } else { joined(batches, index) }
}

/// One batch with the rows of all `batches`, which have `width` columns. A column that none has stays absent.
pub fn whole_batch(batches: &[impl Borrow<Batch>], width: usize) -> Result<Batch> {
    let all = || batches.iter().map(Borrow::<Batch>::borrow);
    let is_present = |index: usize| all().any(|batch| batch.columns.get(index).is_some_and(Option::is_some));
    let columns = (0..width).map(|index| is_present(index).then(|| joined(batches, index)).transpose());
    Ok(Batch { len: all().map(|batch| batch.len).sum(), number: 0, columns: columns.collect::<Result<_>>()? })
}

fn joined(batches: &[impl Borrow<Batch>], index: usize) -> Result<ArrayRef> {
    let pieces = batches.iter().map(|batch| Ok(&**batch.borrow().column(index)?)).collect::<Result<Vec<_>>>()?;
    Ok(arrow_select::concat::concat(&pieces)?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::columns::dates;

    #[test]
    fn batches_are_joined_in_order() {
        let batch = |millis: Vec<i64>| Batch { len: millis.len(), number: 7, columns: vec![Some(dates(millis)), None] };
        let whole = whole_batch(&[batch(vec![1, 2]), batch(vec![3])], 2).unwrap();
        assert_eq!((whole.len, whole.columns), (3, vec![Some(dates(vec![1, 2, 3])), None]));
        assert_eq!(&whole_column(&[], 0, Type::Date).unwrap(), &dates(Vec::<i64>::new()));
    }
}
