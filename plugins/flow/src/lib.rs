//! Steps that run other files, feed their callers, or stop a run.

mod abort;
mod delay;
mod entries;
mod executor;
mod files_from_result;
mod files_to_result;
mod mapping;
mod rows_from_result;
mod rows_to_result;
mod set_variables;
mod whole_rows;

use samovar_plugin_api::Plugin;

pub fn plugin() -> Plugin {
    Plugin::new("flow")
        .step::<abort::Abort>()
        .step::<delay::Delay>()
        .step::<executor::Executor>()
        .step::<files_from_result::FilesFromResult>()
        .step::<files_to_result::FilesToResult>()
        .step::<mapping::Mapping>()
        .step::<mapping::input::MappingInput>()
        .step::<mapping::output::MappingOutput>()
        .step::<rows_from_result::RowsFromResult>()
        .step::<rows_to_result::RowsToResult>()
        .step::<set_variables::SetVariables>()
        .entry::<entries::abort::Abort>()
        .entry::<entries::delay::Delay>()
        .entry::<entries::dummy::Dummy>()
        .entry::<entries::run_file::Job>()
        .entry::<entries::run_file::Transformation>()
        .entry::<entries::set_variables::SetVariables>()
        .entry::<entries::shell::Shell>()
        .entry::<entries::success::Success>()
        .entry::<entries::write_to_log::WriteToLog>()
}
