//! Steps that sort, group, look up and join.

mod aggregate;
mod analytic_query;
mod backlog;
mod batches;
mod budget;
mod closure_generator;
mod distinct;
mod fields_change_sequence;
mod flattener;
mod fuzzy_match;
mod group_by;
mod join;
mod join_rows;
mod key;
mod memory_group_by;
mod merge_join;
mod merge_rows;
mod merging;
mod multiway_merge_join;
mod paged;
mod row_denormaliser;
mod rows;
mod runs;
mod sort;
mod sorted_merge;
mod sorter;
mod stream_lookup;
mod table;
#[cfg(test)]
mod testing;
mod unique;

use samovar_plugin_api::{Error, Host, Plugin, Reject, Result};

pub fn plugin() -> Plugin {
    Plugin::new("relational")
        .step::<analytic_query::AnalyticQuery>()
        .step::<closure_generator::ClosureGenerator>()
        .step::<distinct::Distinct>()
        .step::<fields_change_sequence::FieldsChangeSequence>()
        .step::<flattener::Flattener>()
        .step::<fuzzy_match::FuzzyMatch>()
        .step::<group_by::GroupBy>()
        .step::<join::HashJoin>()
        .step::<join_rows::JoinRows>()
        .step::<memory_group_by::MemoryGroupBy>()
        .step::<merge_join::MergeJoin>()
        .step::<merge_rows::MergeRows>()
        .step::<multiway_merge_join::MultiwayMergeJoin>()
        .step::<row_denormaliser::RowDenormaliser>()
        .step::<sort::Sort>()
        .step::<sorted_merge::SortedMerge>()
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
