//! The user's folders as the page sees them, and the edits that are not in them yet.

mod browse;
mod content;
mod paths;
mod pipelines;
mod session;

use std::path::Path;

use samovar_designer_api::{GetRevision, GetWorkspace, ListPipelines, WorkspaceFacts};

pub use self::paths::{Located, copy_of, locate};
pub use self::pipelines::pipelines;
use crate::failure::Result;
use crate::routes::Routes;
use crate::{Workspace, documents};

pub fn serve(routes: &mut Routes) {
    routes.add(facts);
    routes.add(|workspace, ListPipelines { stored }| pipelines(workspace, stored));
    routes.add(|workspace, GetRevision { path }| documents::revision(workspace, &path));
    routes.add(browse::list);
    routes.add(paths::spell);
    routes.add(content::read);
    routes.add(session::read);
    routes.add(session::keep);
}

fn facts(workspace: &Workspace, _: GetWorkspace) -> Result<WorkspaceFacts> {
    Ok(WorkspaceFacts {
        folder: slashed(&workspace.folder),
        data_folders: workspace.data_folders.iter().map(|folder| slashed(folder)).collect(),
        has_repository: workspace.repository.is_some(),
        version: env!("CARGO_PKG_VERSION").to_owned(),
    })
}

/// As the page spells a path.
pub fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}
