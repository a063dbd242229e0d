//! All that the engine asks of a cluster: to run tasks, to keep the parcels that they send, and to deal those to others.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use samovar_plugin_api::{LogLevel, Result};

use crate::ClusterSettings;

/// Where a parcel stands among those of its channel: by the task that sent it, and then by its number there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Order {
    pub task: u32,
    pub number: u64,
}

/// Some rows, which the cluster does not look into.
pub struct Parcel {
    /// The outlet that sent it, and later the inlet that takes it.
    pub channel: u32,
    /// A [`Feed`] makes of this the task that it goes to.
    pub bucket: u32,
    pub order: Order,
    pub bytes: Vec<u8>,
}

/// In their order.
pub type Parcels = Box<dyn Iterator<Item = Result<Parcel>> + Send>;

/// The parcels of one round, which the cluster keeps until this is dropped.
pub trait Held: Send + Sync {
    fn id(&self) -> u64;
}

/// Some parcels of an earlier round, and where they go.
#[derive(Clone)]
pub struct Feed {
    pub held: Arc<dyn Held>,
    pub outlet: u32,
    /// Only the parcels of the tasks below this number count, less those that are `left_out`.
    pub below: u32,
    pub left_out: Vec<u32>,
    pub inlet: u32,
    /// A parcel goes to the task `first + bucket * times / per`.
    pub first: u32,
    pub times: u32,
    pub per: u32,
}

/// Tasks that run side by side. Each is a process that calls [`work`](super::work), and may be tried several times.
pub struct Round {
    /// For the cluster's own pages.
    pub title: String,
    /// Files in the [`outbox`](Cluster::outbox), which each task finds in one folder. The first is its briefing.
    pub files: Vec<PathBuf>,
    /// The number and the ticket of each task.
    pub tickets: Vec<(u32, String)>,
    pub feeds: Vec<Feed>,
    /// Each task takes the parcels of the earlier task of its number, so they need not move.
    pub in_place: bool,
}

/// What came of a round.
pub struct Ran {
    pub held: Arc<dyn Held>,
    /// The number and the account of each task.
    pub accounts: Vec<(u32, Vec<u8>)>,
}

pub type Log = Arc<dyn Fn(LogLevel, &str) + Send + Sync>;

/// Who waits for a call.
#[derive(Clone)]
pub struct Call {
    /// It is asked now and then. If so, the cluster drops the work, and the call fails.
    pub gives_up: Arc<dyn Fn() -> bool + Send + Sync>,
    pub log: Log,
}

pub trait Cluster: Send + Sync {
    /// A private folder for files to ship. They stay as long as the cluster is open.
    fn outbox(&self) -> &Path;

    /// How many tasks it runs at once.
    fn slots(&self, call: &Call) -> Result<u32>;

    fn run(&self, round: &Round, call: &Call) -> Result<Ran>;

    /// Brings here the parcels of `feeds`, which come to about so many `bytes`.
    fn fetch(&self, feeds: &[Feed], bytes: u64, call: &Call) -> Result<Parcels>;
}

pub trait Launcher: Send + Sync {
    /// The cluster with these settings, which may be open from an earlier pipeline of the run.
    fn open(&self, settings: &Arc<ClusterSettings>, call: &Call) -> Result<Arc<dyn Cluster>>;
}
