//! The files that tasks write.
//!
//! Each try of a task writes a new file in a hidden folder beside the target, or an upload that it does not complete.
//! Only those that its account names are used, and they appear when the run commits. So a retry duplicates nothing.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use samovar_plugin_api::spread::{Spread, Task};
use samovar_plugin_api::{Error, Host, Result, Staging};
use samovar_toolkit::drafts::{Claim, folder_of};
use samovar_toolkit::paths::is_remote;

use super::account::Written;
use super::briefing::Writing;
use super::seating::{Seating, Site};
use crate::ClusterSettings;
use crate::host::{Resources, resolve};
use crate::plan::graph::{Graph, Instance};

const PREFIX: &str = "part-";

/// The part `number` in the folder `target`, with the extensions of that.
pub fn part_of(target: &Path, number: u32) -> PathBuf {
    let name = target.file_name().unwrap_or_default().to_string_lossy();
    let mut extensions = name.rsplit('.').take(name.matches('.').count());
    let extensions = match (extensions.next(), extensions.next()) {
        (Some("gz"), Some(inner)) => format!(".{inner}.gz"),
        (last, _) => last.map(|last| format!(".{last}")).unwrap_or_default(),
    };
    target.join(format!("{PREFIX}{number:05}{extensions}"))
}

fn number_of(name: &str) -> Option<u32> {
    name.strip_prefix(PREFIX)?.split('.').next()?.parse().ok()
}

/// Refuses a run whose parts could not take the place of what is there.
pub fn check_targets(graph: &Graph, seating: &Seating) -> Result<()> {
    let away =
        graph.nodes.iter().zip(&seating.sites).filter(|(_, site)| seating.settings.parts && **site != Site::Here);
    for instance in away.filter_map(|(node, _)| node.instance()) {
        if let Spread::File { path, .. } = &graph.instances[instance].outline.spread
            && path.is_file()
        {
            let error = Error::new(format!("cannot write parts into {}: it is a file", path.display()));
            return Err(error.with_help("remove it, or turn `parts` off in the run configuration"));
        }
    }
    Ok(())
}

/// Where the tasks of one writer put their files.
pub struct Parts {
    target: PathBuf,
    pub writing: Writing,
    _claim: Option<Arc<Claim>>,
}

impl Parts {
    pub fn open(target: &Path, settings: &ClusterSettings) -> Result<Self> {
        if is_remote(target) {
            return Ok(Self { target: target.to_owned(), writing: Writing::Upload(target.to_owned()), _claim: None });
        }
        let make = || {
            let target = resolve(target)?;
            let near = target.ancestors().find(|folder| folder.is_dir()).unwrap_or(folder_of(&target));
            let claim = Claim::of(near)?;
            let folder = claim.private_folder()?;
            // Executors may run as another user of the group.
            #[cfg(unix)]
            share_with_group_of(near, &folder);
            Ok((claim, folder))
        };
        let (claim, folder) = make().map_err(|cause| Error::io("write", target, &cause))?;
        let writing = if settings.parts { Writing::Whole(folder) } else { Writing::Rows(folder) };
        Ok(Self { target: target.to_owned(), writing, _claim: Some(claim) })
    }

    /// Makes what the tasks have `written` part of the run. Each comes with whether it holds rows.
    pub fn adopt(&self, writer: &Instance, resources: &Resources, written: Vec<(Written, bool)>) -> Result<()> {
        if let Writing::Rows(_) = self.writing {
            let parts = written.into_iter().filter(|(_, has_rows)| *has_rows).map(|(part, _)| part.file).collect();
            writer.host.assign(Task::Join { parts });
            return Ok(());
        }
        let Some((Written { append, create_folders, .. }, _)) = written.first().cloned() else { return Ok(()) };
        if !is_remote(&self.target) && !create_folders && !folder_of(&self.target).is_dir() {
            return Err(Error::new(format!("cannot write {}: its folder does not exist", self.target.display())));
        }
        let old = self.old_parts(writer, resources);
        let first = old.iter().filter(|_| append).map(|(number, _)| number + 1).max().unwrap_or(0);
        let (any_rows, mut number) = (written.iter().any(|(_, has_rows)| *has_rows), first);
        for (position, (part, has_rows)) in written.into_iter().enumerate() {
            let upload = part.upload.map(|upload| resources.take_over(upload)).transpose()?;
            if !has_rows && (any_rows || position > 0) {
                continue;
            }
            match upload {
                Some(upload) => resources.files.adopt(writer.host.owner, writer.host.name(), upload)?,
                None => {
                    let target = part_of(&self.target, number);
                    let staged = writer.host.stage_file(&target, Staging { append: false, create_folders: true })?;
                    fs::rename(&part.file, staged).map_err(|cause| Error::io("write", &target, &cause))?;
                }
            }
            number += 1;
        }
        resources.retire(writer.host.owner, old.into_iter().filter(|_| !append).map(|(_, path)| path).collect());
        Ok(())
    }

    /// Those that earlier runs have left, and those that this one has staged.
    fn old_parts(&self, writer: &Instance, resources: &Resources) -> Vec<(u32, PathBuf)> {
        let folder = resolve(&self.target).unwrap_or_else(|_| self.target.clone());
        let listing = if is_remote(&folder) { writer.host.readable(&folder.join("")) } else { folder.clone() };
        let names = listing.read_dir().into_iter().flatten().flatten().map(|entry| folder.join(entry.file_name()));
        let staged = resources.staged_files().into_keys().filter(|path| path.parent() == Some(&folder));
        names.chain(staged).filter_map(|path| Some((number_of(path.file_name()?.to_str()?)?, path))).collect()
    }
}

/// As far as the file system allows, and no further than `near` itself is shared.
#[cfg(unix)]
fn share_with_group_of(near: &Path, folder: &Path) {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};

    if let Ok(near) = near.metadata()
        && chown(folder, None, Some(near.gid())).is_ok()
    {
        _ = fs::set_permissions(folder, PermissionsExt::from_mode(0o2700 | near.mode() & 0o070));
    }
}

impl Drop for Parts {
    fn drop(&mut self) {
        if let Writing::Rows(folder) | Writing::Whole(folder) = &self.writing {
            _ = fs::remove_dir_all(folder);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_has_the_extensions_that_readers_go_by() {
        let names = ["a/out.csv", "out.2024.csv.gz", "out"].map(|target| part_of(Path::new(target), 7));
        assert_eq!(
            names,
            ["a/out.csv/part-00007.csv", "out.2024.csv.gz/part-00007.csv.gz", "out/part-00007"].map(PathBuf::from)
        );
        assert_eq!((number_of("part-00007.csv"), number_of("part-time.csv")), (Some(7), None));
    }
}
