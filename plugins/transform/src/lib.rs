//! Steps that make, convert and reshape rows.

mod add_constants;
mod add_sequence;
mod data_grid;
mod dummy;
mod generate_rows;
mod get_variables;
mod literal;
mod random_value;
mod row_normaliser;
mod select_values;
mod split_fields;
mod system_info;
mod write_to_log;

use samovar_plugin_api::Plugin;

pub fn plugin() -> Plugin {
    Plugin::new("transform")
        .step::<add_constants::AddConstants>()
        .step::<add_sequence::AddSequence>()
        .step::<data_grid::DataGrid>()
        .step::<dummy::Dummy>()
        .step::<generate_rows::GenerateRows>()
        .step::<get_variables::GetVariables>()
        .step::<random_value::RandomValue>()
        .step::<row_normaliser::RowNormaliser>()
        .step::<select_values::SelectValues>()
        .step::<split_fields::SplitFields>()
        .step::<system_info::SystemInfo>()
        .step::<write_to_log::WriteToLog>()
}
