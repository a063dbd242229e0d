//! All that the tasks of a round are told: a file that they share, and a ticket each.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use samovar_plugin_api::spread::{Seam, Spread};
use samovar_plugin_api::{Error, Result};
use serde::{Deserialize, Serialize};

use super::cluster::{Order, Parcel, Parcels};
use super::parcel;
use super::receiving::Senders;
use super::sketch::{Places, Sketch};
use crate::PathMaps;
use crate::host::{Resources, Surroundings};
use crate::plan::graph::{Graph, PortId};
use crate::run::{Chunk, Crossing};

/// A larger file that a step has read while it was planned is no script, and is read where it is.
const MOST_SHIPPED: u64 = 64 << 20;

/// Files are named as they are beside the briefing.
#[derive(Default, Serialize, Deserialize)]
pub struct Briefing {
    pub version: String,
    pub sketch: Sketch,
    /// By the steps of the sketch.
    pub steps: Vec<StepBriefing>,
    /// By inlet.
    pub senders: Vec<Senders>,
    /// Each with its count of rows.
    pub sides: Vec<(PathBuf, u64)>,
    pub libraries: Vec<PathBuf>,
    pub paths: PathMaps,
    /// For each file that the run has written so far, where it is until the run has succeeded.
    pub staged: HashMap<PathBuf, PathBuf>,
    pub memory: usize,
}

#[derive(Serialize, Deserialize)]
pub struct StepBriefing {
    pub surroundings: Surroundings,
    /// For each file that it has read while it was planned, the shipped copy.
    pub files: HashMap<PathBuf, PathBuf>,
    pub writing: Option<Writing>,
}

/// Where a task's part of a file goes.
#[derive(Clone, Serialize, Deserialize)]
pub enum Writing {
    /// Its rows alone, to a new file in this folder.
    Rows(PathBuf),
    /// A whole file, to a new one in this folder.
    Whole(PathBuf),
    /// A whole file, to its part of this target in S3.
    Upload(PathBuf),
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Ticket {
    pub number: u32,
    /// The count of the round's tasks.
    pub count: u32,
    pub piece: Option<String>,
    pub seam: Option<Seam>,
}

/// Puts the files of one round into a cluster's outbox.
pub struct Packing<'a> {
    outbox: &'a Path,
    pub briefing: Briefing,
    files: Vec<PathBuf>,
}

impl<'a> Packing<'a> {
    pub fn new(outbox: &'a Path, sketch: Sketch, resources: &Resources, memory: usize) -> Self {
        let (paths, staged) = (resources.settings.environment.paths.clone(), resources.staged_files());
        let version = env!("CARGO_PKG_VERSION").to_owned();
        Self {
            outbox,
            briefing: Briefing { version, sketch, paths, staged, memory, ..<_>::default() },
            files: Vec::new(),
        }
    }

    /// Has `write` fill the file `name`, unless an earlier round has.
    fn ship(&mut self, name: String, write: impl FnOnce(&mut BufWriter<File>) -> Result<()>) -> Result<PathBuf> {
        let path = self.outbox.join(&name);
        if !path.exists() {
            let failed = |cause| Error::io("write", &path, &cause);
            let draft = tempfile::NamedTempFile::new_in(self.outbox).map_err(failed)?;
            let mut file = BufWriter::new(draft.reopen().map_err(failed)?);
            write(&mut file)?;
            file.flush().and_then(|()| Ok(draft.persist(&path)?)).map_err(failed)?;
        }
        self.files.push(path);
        Ok(name.into())
    }

    fn ship_copy(&mut self, name: String, of: &Path) -> Result<PathBuf> {
        self.ship(name, |to| {
            File::open(of)
                .and_then(|mut from| io::copy(&mut from, to))
                .map(drop)
                .map_err(|cause| Error::io("read", of, &cause))
        })
    }

    /// Adds what each step of the sketch needs. `writing` is asked by their positions.
    pub fn steps(
        &mut self,
        graph: &Graph,
        resources: &Resources,
        writing: impl Fn(usize) -> Option<Writing>,
    ) -> Result<()> {
        for position in 0..self.briefing.sketch.steps.len() {
            let instance = &graph.instances[self.briefing.sketch.steps[position].instance];
            let (outline, mut files) = (&instance.outline, HashMap::new());
            let reads_data = matches!(outline.spread, Spread::Pieces | Spread::OnePiece);
            for (path, content) in instance.host.asked(|asked| asked.files.clone()) {
                let is_small = fs::metadata(&content).is_ok_and(|found| found.is_file() && found.len() <= MOST_SHIPPED);
                if is_small && !reads_data && !outline.needs_files.contains(&path) {
                    files.insert(path, self.ship_copy(unique("file"), &content)?);
                }
            }
            if let Some(library) = resources.registry().library(&instance.step_type) {
                let stem = format!("plugin-{:08x}", crc32fast::hash(library.as_os_str().as_encoded_bytes()));
                let name = self.ship_copy(format!("{stem}.{}", std::env::consts::DLL_EXTENSION), library)?;
                if !self.briefing.libraries.contains(&name) {
                    self.briefing.libraries.push(name);
                }
            }
            let surroundings = instance.host.surroundings();
            self.briefing.steps.push(StepBriefing { surroundings, files, writing: writing(position) });
        }
        Ok(())
    }

    /// Adds the rows of a queue that is whole, each parcel after its length.
    pub fn side(&mut self, graph: &Graph, port: PortId) -> Result<()> {
        let (port, outbox, mut rows) = (&graph.ports[port], self.outbox, 0);
        let name = self.ship(unique("side"), |file| {
            while let Some(batch) = port.queue.as_ref().map_or(Ok(None), |queue| queue.next_of_whole())? {
                rows += batch.len as u64;
                let crossing = Crossing { chunks: vec![Some(Chunk::of_batch(batch))], ..Crossing::default() };
                let bytes = parcel::encode(&crossing, std::slice::from_ref(&port.needed), Places::Nothing)?;
                let written = file.write_all(&(bytes.len() as u64).to_le_bytes()).and_then(|()| file.write_all(&bytes));
                written.map_err(|cause| Error::io("write in", outbox, &cause))?;
            }
            Ok(())
        })?;
        self.briefing.sides.push((name, rows));
        Ok(())
    }

    /// The files to ship, with the briefing first, and the sketch.
    pub fn finish(mut self) -> Result<(Vec<PathBuf>, Sketch)> {
        let briefing = std::mem::take(&mut self.briefing);
        self.ship(unique("briefing"), |file| serde_json::to_writer(file, &briefing).map_err(Error::new))?;
        self.files.rotate_right(1);
        Ok((self.files, briefing.sketch))
    }
}

fn unique(kind: &str) -> String {
    format!("{kind}-{}", uuid::Uuid::new_v4().simple())
}

/// What [`Packing::side`] has written.
pub fn side_parcels(path: PathBuf) -> Result<Parcels> {
    let file = File::open(&path).map_err(|cause| Error::io("read", &path, &cause))?;
    let mut file = BufReader::new(file);
    let mut next = move |number: u64| {
        if io::BufRead::fill_buf(&mut file)?.is_empty() {
            return Ok(None);
        }
        let mut len = [0; 8];
        file.read_exact(&mut len)?;
        let mut bytes = vec![0; u64::from_le_bytes(len) as usize];
        file.read_exact(&mut bytes)?;
        Ok(Some(Parcel { channel: 0, bucket: 0, order: Order { task: 0, number }, bytes }))
    };
    Ok(Box::new(
        (0..).map_while(move |number| next(number).map_err(|cause| Error::io("read", &path, &cause)).transpose()),
    ))
}
