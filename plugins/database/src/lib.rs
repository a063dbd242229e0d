//! The steps that read and write databases. They work with every driver, through the host's sessions.

mod entries;
mod keyed;
mod database_lookup;
mod delete;
mod insert_update;
mod synchronize;
mod update;
mod user_sql;
mod table_input;
mod database_join;
mod execute_sql;
mod database_sequence;
mod exists;
mod call_procedure;
mod table_output;
mod writing;
mod warehouse;
mod combination_lookup;
mod dimension_lookup;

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
        .step::<table_input::TableInput>().step::<table_output::TableOutput>()
        .entry::<entries::check_connections::CheckConnections>()
        .entry::<entries::count_rows::CountRows>()
        .entry::<entries::sql::Sql>()
        .entry::<entries::table_exists::TableExists>()
        .entry::<entries::truncate_tables::TruncateTables>()
        .entry::<entries::wait_for_rows::WaitForRows>()
}
