//! Steps that sort, group, look up and join.

mod aggregate;
mod backlog;
mod budget;
mod group_by;
mod key;
mod memory_group_by;
mod merge_join;
mod paged;
mod row_denormaliser;
mod rows;
mod runs;
mod sort;
mod sorter;
mod stream_lookup;
#[cfg(test)]
mod testing;
mod unique;

use samovar_plugin_api::{Error, Host, Plugin, Reject, Result};

pub fn plugin() -> Plugin {
    Plugin::new("relational")
        .step::<group_by::GroupBy>()
        .step::<memory_group_by::MemoryGroupBy>()
        .step::<merge_join::MergeJoin>()
        .step::<row_denormaliser::RowDenormaliser>()
        .step::<sort::Sort>()
        .step::<stream_lookup::StreamLookup>()
        .step::<unique::Unique>()
}

/// For steps that have no batch to reject a row of: fails with the error of the first.
fn fail_on(rejects: Vec<Reject>) -> Result<()> {
    rejects.into_iter().min_by_key(|reject| reject.row).map_or(Ok(()), |reject| Err(reject.error))
}

fn check_cancelled(host: &dyn Host) -> Result<()> {
    if host.cancelled() { Err(Error::new("the run was stopped")) } else { Ok(()) }
}
