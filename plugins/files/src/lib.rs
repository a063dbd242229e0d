//! Job entries that test, copy, move, delete and zip files.

mod entries;

use samovar_plugin_api::Plugin;

pub fn plugin() -> Plugin {
    Plugin::new("files")
        .entry::<entries::compare_files::CompareFiles>()
        .entry::<entries::create_file::CreateFile>()
        .entry::<entries::create_folder::CreateFolder>()
        .entry::<entries::file_exists::FileExists>()
        .entry::<entries::wait_for_file::WaitForFile>()
        .entry::<entries::write_file::WriteFile>()
}
