//! Steps and job entries that call web services, send mail and move files by SFTP.

mod given;
mod http;
mod listing;
mod mail;
mod port;
mod sftp;
mod waiting;

use samovar_plugin_api::Plugin;

pub fn plugin() -> Plugin {
    Plugin::new("network")
        .step::<http::Http>()
        .step::<mail::step::MailStep>()
        .step::<sftp::put_step::SftpPutStep>()
        .entry::<http::download::Download>()
        .entry::<mail::entry::MailEntry>()
        .entry::<sftp::get::SftpGet>()
        .entry::<sftp::put::SftpPut>()
}
