//! What is done on the server. A file takes its name only once it is whole, at either end.

use std::io::{Read, Write};
use std::path::Path;
use std::sync::Arc;

use russh::client::Handle;
use russh_sftp::client::SftpSession;
use samovar_plugin_api::{Error, Host, Result};
use samovar_toolkit::drafts::{Draft, ORDINARY, folder_of, sync_folder};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::host_key::Trust;
use super::login::{Login, PATIENCE};
use crate::listing;
use crate::waiting::{Waiter, failure};

const PIECE: usize = 1 << 20;

type Cause = Box<dyn std::error::Error>;

pub struct Session {
    /// They are dropped within the runtime that serves them.
    open: Option<(SftpSession, Handle<Trust>)>,
    server: String,
    waiter: Waiter,
}

impl Session {
    pub fn open(login: &Login, host: &Arc<dyn Host>) -> Result<Self> {
        let waiter = Waiter::new(host)?;
        let (open, server) = waiter.wait(async {
            let (handle, server) = login.connect(&**host).await?;
            let start = async {
                let channel = handle.channel_open_session().await?;
                channel.request_subsystem(true, "sftp").await?;
                Ok::<_, Cause>(SftpSession::new(channel.into_stream()).await?)
            };
            let sftp = start.await.map_err(|cause| failure(format!("{server} offers no SFTP"), &*cause))?;
            sftp.set_timeout(PATIENCE.as_secs());
            Ok((Some((sftp, handle)), server))
        })?;
        Ok(Self { open, server, waiter })
    }

    fn act<T>(&self, action: &str, path: &str, work: impl AsyncFnOnce(&SftpSession) -> Result<T, Cause>) -> Result<T> {
        let (sftp, _) = self.open.as_ref().expect("only dropping closes the session");
        let failed = |cause: Cause| failure(format!("cannot {action} {path} on {}", self.server), &*cause);
        self.waiter.wait(async { work(sftp).await.map_err(failed) })
    }

    /// The names of the files in `folder`, in order.
    pub fn list(&self, folder: &str) -> Result<Vec<String>> {
        self.act("list", here_if_empty(folder), async |sftp| {
            let mut names = Vec::new();
            for entry in sftp.read_dir(here_if_empty(folder)).await? {
                let (name, kind) = (entry.file_name(), entry.file_type());
                let is_linked = kind.is_symlink() && sftp.metadata(entry.path()).await.is_ok_and(|to| to.is_regular());
                names.extend((is_linked || !kind.is_dir() && !kind.is_symlink()).then_some(name));
            }
            Ok(listing::of_remote(names))
        })
    }

    pub fn need_folder(&self, folder: &str, create: bool) -> Result<()> {
        self.act(if create { "make the folder" } else { "open the folder" }, folder, async |sftp| {
            if create && !sftp.try_exists(here_if_empty(folder)).await? {
                let above = folder.match_indices('/').map(|(at, _)| &folder[..at]);
                for path in above.chain([folder]).filter(|path| !path.is_empty()) {
                    if !sftp.try_exists(path).await? {
                        sftp.create_dir(path).await?;
                    }
                }
            }
            if sftp.metadata(here_if_empty(folder)).await?.is_dir() { Ok(()) } else { Err("it is a file".into()) }
        })
    }

    /// The file is on the disk when this returns, so the server's can be removed.
    pub fn get(&self, path: &str, target: &Path) -> Result<()> {
        let unwritten = |cause| Error::io("write", target, &cause);
        let (draft, mut file) = Draft::of(target, ORDINARY).map_err(unwritten)?;
        self.act("get", path, async |sftp| {
            let (mut remote, mut piece) = (sftp.open(path).await?, vec![0; PIECE]);
            loop {
                match remote.read(&mut piece).await? {
                    0 => return Ok(remote.close().await?),
                    count => file.write_all(&piece[..count])?,
                }
            }
        })?;
        file.sync_data().and_then(|()| draft.replace(target)).map_err(unwritten)?;
        sync_folder(folder_of(target));
        Ok(())
    }

    /// With `direct`, it is written under its own name from the start.
    pub fn put(&self, mut content: impl Read, folder: &str, name: &str, direct: bool) -> Result<()> {
        let target = within(folder, name);
        let hidden = |ending: &str| within(folder, &format!(".samovar-{}.{ending}", fastrand::u64(..)));
        self.act("put", &target, async |sftp| {
            let (part, mut piece) = (if direct { target.clone() } else { hidden("part") }, vec![0; PIECE]);
            let mut remote = sftp.create(&part).await?;
            let send = async {
                while let count @ 1.. = content.read(&mut piece)? {
                    remote.write_all(&piece[..count]).await?;
                }
                remote.close().await?;
                if direct { Ok(()) } else { replace(sftp, &part, &target, &hidden("old.part")).await }
            };
            let sent = send.await;
            if sent.is_err() && !direct {
                drop(sftp.remove_file(&part).await);
            }
            sent
        })
    }

    pub fn remove(&self, path: &str) -> Result<()> {
        self.act("remove", path, async |sftp| Ok(sftp.remove_file(path).await?))
    }
}

/// SFTP renames no file onto another, so that one waits under the name `aside` until the new one has its place.
async fn replace(sftp: &SftpSession, new: &str, target: &str, aside: &str) -> Result<(), Cause> {
    let Err(cause) = sftp.rename(new, target).await else { return Ok(()) };
    if !sftp.metadata(target).await.is_ok_and(|existing| existing.is_regular()) {
        return Err(cause.into());
    }
    sftp.rename(target, aside).await?;
    match sftp.rename(new, target).await {
        Ok(()) => Ok(sftp.remove_file(aside).await?),
        Err(cause) => sftp.rename(aside, target).await.and(Err(cause)).map_err(Into::into),
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let open = self.open.take();
        drop(self.waiter.wait(async move {
            let Some((_, handle)) = open else { return Ok(()) };
            handle.disconnect(russh::Disconnect::ByApplication, "", "").await.map_err(Error::new)
        }));
    }
}

fn here_if_empty(folder: &str) -> &str {
    if folder.is_empty() { "." } else { folder }
}

pub fn within(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{}/{name}", folder.trim_end_matches('/')) }
}

/// Fails if `name`, which a server or a row has given, would lead out of its folder.
pub fn plain_name(name: &str) -> Result<&str> {
    let is_plain = !matches!(name, "" | "." | "..") && !name.contains('/') && !name.contains(std::path::MAIN_SEPARATOR);
    if is_plain { Ok(name) } else { Err(Error::new("this is not the name of a file").with_value(name)) }
}
