//! The designer's server. It serves the page that `build.rs` embeds, and answers the calls of `samovar-designer-api`.
//!
//! `guard` lets a request in, `routes` hands it to the module that answers it, and [`Workspace`] says which files that
//! may touch.

mod analysis;
mod catalog;
mod databases;
mod documents;
mod failure;
mod files;
mod guard;
mod inference;
mod page;
mod preview;
mod routes;
mod runs;
mod scripts;
mod workspace;

use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use samovar_plugin_api::{Error, Result};

use self::guard::Guard;
use self::page::Page;
use self::routes::Routes;
pub use self::runs::{Order, Reporter};
pub use self::workspace::Workspace;

/// The ports that are tried in turn. The browser keeps settings and edits by port, so the same one is best each time.
const USUAL_PORTS: std::ops::Range<u16> = 7420..7440;

/// A server that listens, and does not answer yet.
pub struct Designer {
    listener: TcpListener,
    guard: Guard,
    page: Page,
    workspace: Workspace,
}

impl Designer {
    /// Listens on loopback, at `port` or else at a free one.
    pub fn bind(workspace: Workspace, port: Option<u16>) -> Result<Self> {
        let page = Page::find()?;
        let listen = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
        let listener = match port {
            Some(port) => listen(port),
            None => USUAL_PORTS.into_iter().find_map(|port| listen(port).ok()).map_or_else(|| listen(0), Ok),
        };
        let listener = listener.map_err(|cause| {
            Error::new(format!("cannot listen on port {}: {cause}", port.unwrap_or(0))).with_help("try another --port")
        })?;
        let guard = Guard::new(listener.local_addr().map_err(Error::new)?.port());
        Ok(Self { listener, guard, page, workspace })
    }

    /// The page's address. It holds the token, so whoever has it can do all that the user can.
    pub fn url(&self) -> String {
        self.guard.url()
    }

    /// Answers until `stop` is set. Calls that are under way, such as a save, then get a moment to end.
    pub fn serve(self, stop: &AtomicBool) -> Result<()> {
        let mut routes = Routes::new(Arc::new(self.workspace));
        let modules = [
            analysis::serve,
            catalog::serve,
            databases::serve,
            documents::serve,
            files::serve,
            inference::serve,
            preview::serve,
            runs::serve,
            scripts::serve,
        ];
        modules.iter().for_each(|serve| serve(&mut routes));
        let router = self.guard.around(routes.finish(), self.page.router());
        let serving = async {
            self.listener.set_nonblocking(true)?;
            tokio::spawn(axum::serve(tokio::net::TcpListener::from_std(self.listener)?, router).into_future());
            while !stop.load(Relaxed) {
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
            std::io::Result::Ok(())
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().thread_stack_size(8 << 20).build();
        let runtime = runtime.map_err(Error::new)?;
        let served = runtime.block_on(serving);
        runtime.shutdown_timeout(Duration::from_secs(2));
        served.map_err(Error::new)
    }
}
