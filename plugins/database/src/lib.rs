//! The steps that read and write databases. They work with every driver, through the host's sessions.

mod call_procedure;
mod combination_lookup;
mod database_join;
mod database_lookup;
mod database_sequence;
mod delete;
mod dimension_lookup;
mod entries;
mod execute_sql;
mod exists;
mod insert_update;
mod keyed;
mod named;
mod synchronize;
mod table_input;
mod table_output;
mod update;
mod user_sql;
mod warehouse;
mod writing;

use samovar_plugin_api::Plugin;

pub fn plugin() -> Plugin {
    Plugin::new("database")
        .step::<combination_lookup::CombinationLookup>()
        .step::<dimension_lookup::DimensionLookup>()
        .step::<database_lookup::DatabaseLookup>()
        .step::<delete::Delete>()
        .step::<insert_update::InsertUpdate>()
        .step::<synchronize::Synchronize>()
        .step::<update::Update>()
        .step::<call_procedure::CallProcedure>()
        .step::<exists::ColumnExists>()
        .step::<exists::TableExists>()
        .step::<database_sequence::DatabaseSequence>()
        .step::<execute_sql::ExecuteRowSql>()
        .step::<execute_sql::ExecuteSql>()
        .step::<database_join::DatabaseJoin>()
        .step::<table_input::TableInput>()
        .step::<table_output::TableOutput>()
        .entry::<entries::check_connections::CheckConnections>()
        .entry::<entries::count_rows::CountRows>()
        .entry::<entries::sql::Sql>()
        .entry::<entries::table_exists::TableExists>()
        .entry::<entries::truncate_tables::TruncateTables>()
        .entry::<entries::wait_for_rows::WaitForRows>()
}
