//! Job entries that test, copy, move, delete and zip files.
//!
//! An entry works through a [`list`] of [`choice`]s, finds each file's name at its target by [`placing`], and leaves
//! all writing to [`disk`]. Before it removes files from a folder it asks the [`guard`].

mod archive;
mod choice;
mod disk;
mod disposal;
mod entries;
mod guard;
mod list;
mod placing;
mod tally;
mod transfer;

use samovar_plugin_api::Plugin;

pub fn plugin() -> Plugin {
    Plugin::new("files")
        .entry::<entries::add_result_files::AddResultFiles>()
        .entry::<entries::compare_files::CompareFiles>()
        .entry::<entries::copy_files::CopyFiles>()
        .entry::<entries::create_file::CreateFile>()
        .entry::<entries::create_folder::CreateFolder>()
        .entry::<entries::delete_files::DeleteFiles>()
        .entry::<entries::delete_folders::DeleteFolders>()
        .entry::<entries::file_exists::FileExists>()
        .entry::<entries::folder_is_empty::FolderIsEmpty>()
        .entry::<entries::forget_result_files::ForgetResultFiles>()
        .entry::<entries::move_files::MoveFiles>()
        .entry::<entries::process_result_files::ProcessResultFiles>()
        .entry::<entries::unzip::Unzip>()
        .entry::<entries::wait_for_file::WaitForFile>()
        .entry::<entries::write_file::WriteFile>()
        .entry::<entries::zip::Zip>()
}
