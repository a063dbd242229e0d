//! Steps that route rows, hold them back, run other files, feed their callers, or stop a run.

mod abort;
mod append;
mod block_until_steps_finish;
mod blocking;
mod clone_row;
mod delay;
mod describe_fields;
mod detect_empty_stream;
mod detect_last_row;
mod entries;
mod executor;
mod file_exists;
mod files_from_result;
mod files_to_result;
mod inject;
mod limit;
mod mapping;
mod rows_from_result;
mod rows_to_result;
mod sample_rows;
mod set_variables;
mod switch_case;
mod whole_rows;

use samovar_plugin_api::Plugin;

pub fn plugin() -> Plugin {
    Plugin::new("flow")
        .step::<abort::Abort>()
        .step::<append::Append>()
        .step::<block_until_steps_finish::BlockUntilStepsFinish>()
        .step::<blocking::Blocking>()
        .step::<clone_row::CloneRow>()
        .step::<delay::Delay>()
        .step::<describe_fields::DescribeFields>()
        .step::<detect_empty_stream::DetectEmptyStream>()
        .step::<detect_last_row::DetectLastRow>()
        .step::<executor::Executor>()
        .step::<file_exists::FileExists>()
        .step::<files_from_result::FilesFromResult>()
        .step::<files_to_result::FilesToResult>()
        .step::<inject::Inject>()
        .step::<limit::Limit>()
        .step::<mapping::Mapping>()
        .step::<mapping::input::MappingInput>()
        .step::<mapping::output::MappingOutput>()
        .step::<rows_from_result::RowsFromResult>()
        .step::<rows_to_result::RowsToResult>()
        .step::<sample_rows::SampleRows>()
        .step::<set_variables::SetVariables>()
        .step::<switch_case::SwitchCase>()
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
