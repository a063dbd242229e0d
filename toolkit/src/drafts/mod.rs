//! A file is written under a hidden name beside its target, so that the target's name never holds half of one.

mod carrying;
mod claims;
mod locks;

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tempfile::TempPath;

pub use self::carrying::{Arrival, Carriage, Spot, carry, mode_of, open, pour, unchanged};
pub use self::claims::{Claim, is_hidden_work};
pub use self::locks::Marker;

/// The permissions of a new file, before the user's mask.
pub const ORDINARY: u32 = 0o666;
pub const PRIVATE: u32 = 0o600;

/// Added to the name of a target for its new content, while that is copied into it.
const SPARE_EXTENSION: &str = "samovar-new";

/// It is removed if it is dropped unfinished, and by the next process that writes in its folder if this one is killed.
pub struct Draft {
    path: TempPath,
    _claim: Arc<Claim>,
}

impl Draft {
    /// A new file in `folder`, with `mode` less the user's mask.
    #[cfg_attr(not(unix), expect(unused_variables, reason = "only Unix has such rights"))]
    pub fn within(folder: &Path, mode: u32) -> io::Result<(Self, File)> {
        let claim = Claim::of(folder)?;
        let (path, mut options) = (claim.name(), File::options());
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, mode);
        let file = options.read(true).write(true).create_new(true).open(&path)?;
        Ok((Self { path: TempPath::try_from_path(path)?, _claim: claim }, file))
    }

    /// A file with the rights of `target`, or with `mode` if that does not exist. It lies in the nearest folder that
    /// exists, so that a failure leaves no new folder.
    pub fn of(target: &Path, mode: u32) -> io::Result<(Self, File)> {
        let folder = target.ancestors().map(folder_of).find(|folder| folder.exists()).unwrap_or(folder_of(target));
        let Ok(existing) = target.metadata() else { return Self::within(folder, mode) };
        let (draft, file) = Self::within(folder, PRIVATE)?;
        take_rights(&file, target, &existing)?;
        Ok((draft, file))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Takes the name `target`, unless something has it.
    pub fn create(self, target: &Path) -> io::Result<()> {
        Ok(self.path.persist_noclobber(target)?)
    }

    /// Takes the place of `target`. A file that has other names too, or is mounted by itself, is filled anew.
    pub fn replace(self, target: &Path) -> io::Result<()> {
        if has_other_names(target) {
            return overwrite(self.path, target);
        }
        match self.path.persist(target) {
            Err(refused) if refused.error.kind() == ErrorKind::ResourceBusy => overwrite(refused.path, target),
            renamed => Ok(renamed?),
        }
    }
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Puts the names in a folder on the disk. Some file systems cannot, and there is then nothing more to do.
pub fn sync_folder(folder: &Path) {
    _ = File::open(folder).and_then(|folder| folder.sync_all());
}

/// Adds all of `rest` to the end of `target`, or nothing.
pub fn extend(target: &Path, rest: &mut impl Read) -> io::Result<()> {
    let mut file = File::options().append(true).open(target)?;
    let before = file.metadata()?.len();
    io::copy(rest, &mut file).and_then(|_| file.sync_data()).inspect_err(|_| _ = file.set_len(before))
}

/// This cannot be done in one step, so the whole new content has a name of its own until it is.
fn overwrite(draft: TempPath, target: &Path) -> io::Result<()> {
    let (mut new, mut old) = (File::open(&draft)?, File::options().write(true).open(target)?);
    let (len, shared) = (new.metadata()?.len(), old.metadata()?.len());
    let spare: PathBuf = target.with_added_extension(SPARE_EXTENSION);
    new.sync_data()?;
    draft.persist(&spare)?;
    sync_folder(folder_of(target));
    // The end comes first, so that a full disk shows while the old content is still whole.
    new.seek(SeekFrom::Start(shared))?;
    extend(target, &mut new).inspect_err(|_| _ = fs::remove_file(&spare))?;
    let mut fill = || {
        new.rewind()?;
        io::copy(&mut (&new).take(shared), &mut old)?;
        old.set_len(len).and_then(|()| old.sync_data())
    };
    fill().map_err(|cause| io::Error::other(format!("{cause}; its new content is in {}", spare.display())))?;
    fs::remove_file(spare)
}

#[cfg(unix)]
fn has_other_names(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_file() && std::os::unix::fs::MetadataExt::nlink(&found) > 1)
}

#[cfg(not(unix))]
fn has_other_names(_: &Path) -> bool {
    false
}

#[cfg_attr(not(unix), expect(unused_variables, reason = "only Unix has such rights"))]
fn take_rights(file: &File, target: &Path, existing: &Metadata) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};

        use xattr::FileExt;

        // Only root can give a file away; others keep its group if they are in it.
        _ = fchown(file, Some(existing.uid()), None);
        _ = fchown(file, None, Some(existing.gid()));
        // An access list is such an attribute, and the draft may have got one from its folder.
        _ = file.remove_xattr("system.posix_acl_access");
        for name in xattr::list_deref(target).into_iter().flatten() {
            _ = xattr::get_deref(target, &name).and_then(|value| file.set_xattr(&name, &value.unwrap_or_default()));
        }
    }
    set_permissions(file, existing.permissions())
}

fn set_permissions(file: &File, permissions: fs::Permissions) -> io::Result<()> {
    match file.set_permissions(permissions) {
        // Shares and memory cards may have no permissions to set.
        Err(cause) if matches!(cause.kind(), ErrorKind::PermissionDenied | ErrorKind::Unsupported) => Ok(()),
        set => set,
    }
}
