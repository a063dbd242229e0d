//! The work of a step that reads files of some [`Format`].

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use samovar_plugin_api::{Error, Origin, Output, OutputField, Plan, Result, Source, Split};

use crate::records::Progress;
use crate::{BadValues, Cut, Inputs, Listed, ReadField, Records, Relay, Shape, Taking, UniqueNames};

/// The share of the work that can be done on any core.
pub type Piece = Box<dyn FnOnce() -> Result<Records> + Send>;
/// A file's pieces. No more are asked for after an error.
pub type Pieces = Box<dyn Iterator<Item = Result<Piece>> + Send>;

pub fn piece(read: impl FnOnce() -> Result<Records> + Send + 'static) -> Piece {
    Box::new(read)
}

/// A way in which rows are kept in files.
pub trait Format: Send + Sync + 'static {
    /// Each piece that is taken is read at once, so one may wait for those before it. `wanted` goes by field: the
    /// others need no columns, but their bad values must still be found.
    fn pieces(self: Arc<Self>, file: &Listed, wanted: &Arc<[bool]>) -> Result<Pieces>;

    fn fields(&self) -> &[ReadField];

    /// Whether some records may be final, or have something to do in turn.
    fn needs_turns(&self) -> bool {
        false
    }

    /// Whether it minds [`Listed::within`].
    fn cut(&self) -> Cut {
        Cut::Never
    }
}

/// Whether some row depends on those before it.
fn has_turns(format: &dyn Format, shape: &Shape, limit: Option<u64>) -> bool {
    let repeats = format.fields().iter().any(|field| field.repeat);
    limit.is_some() || repeats || shape.numbers_rows() || format.needs_turns()
}

impl Inputs {
    /// The plan of a step that reads these files.
    pub fn read_as(self, format: impl Format, taking: Taking) -> Plan {
        let (layout, shape) = self.shape(taking.bad_values, |layout| {
            let mut names = UniqueNames::default();
            layout.iter().for_each(|output| _ = names.of(&output.field.name));
            let fields = format.fields().iter().map(|read| read.field.clone().renamed(names.of(&read.field.name)));
            layout.0.extend(fields.map(|field| OutputField { field, origin: Origin::Made }));
        });
        let (width, needed) = (layout.len(), self.needed());
        let spread = self.spread(has_turns(&format, &shape, taking.limit));
        let plan = Plan::source(layout, move |start| {
            let files = self.begin(&start.host, |_| format.cut())?;
            let wanted = (0..width).map(|index| start.wants(index)).collect();
            Ok(Reader::new(Arc::new(format), files, shape, taking.limit, wanted))
        });
        plan.needing_files(needed).spreading(spread)
    }
}

struct Task {
    file: Arc<Listed>,
    starts_file: bool,
    piece: Result<Piece>,
}

pub(crate) struct Reader {
    shape: Shape,
    /// By output field.
    wanted: Vec<bool>,
    /// Opens each file when it is reached.
    tasks: Mutex<Box<dyn Iterator<Item = Task> + Send>>,
    handed_out: Mutex<HashMap<u64, Task>>,
    /// Absent if no row depends on those before it.
    progress: Option<Relay<Progress>>,
}

impl Reader {
    pub fn new(
        format: Arc<dyn Format>,
        mut files: Vec<Listed>,
        shape: Shape,
        limit: Option<u64>,
        wanted: Vec<bool>,
    ) -> Self {
        let repeats = format.fields().iter().map(|field| field.repeat);
        let progress = has_turns(&*format, &shape, limit).then(|| Relay::new(Progress::new(repeats, limit)));
        let own: Arc<[bool]> = wanted[shape.passed.len()..][..format.fields().len()].into();
        files.retain(|_| limit != Some(0));
        let tasks = files.into_iter().map(Arc::new).flat_map(move |file| {
            let pieces = format.clone().pieces(&file, &own).unwrap_or_else(|error| Box::new([Err(error)].into_iter()));
            pieces.enumerate().map(move |(number, piece)| Task { file: file.clone(), starts_file: number == 0, piece })
        });
        Self { shape, wanted, tasks: Mutex::new(Box::new(tasks)), handed_out: Mutex::default(), progress }
    }
}

impl Source for Reader {
    fn split(&self, number: u64) -> Result<Option<Split>> {
        let mut tasks = self.tasks.lock();
        let task = if self.progress.as_ref().is_some_and(Relay::has_ended) { None } else { tasks.next() };
        let Some(task) = task else { return Ok(None) };
        if task.piece.is_err() {
            *tasks = Box::new(std::iter::empty());
        }
        self.handed_out.lock().insert(number, task);
        Ok(Some(Split { number, ..Split::default() }))
    }

    fn read(&self, split: Split, out: &mut Output) -> Result<()> {
        let baton = self.progress.as_ref().map(|relay| relay.baton(split.number));
        let task = self.handed_out.lock().remove(&split.number);
        let Task { file, starts_file, piece } =
            task.ok_or_else(|| Error::new("a split was read that was not handed out"))?;
        // An error waits for its turn, since past the limit it is none.
        let mut records =
            piece.and_then(|read| read()).unwrap_or_else(|error| Records { fault: Some(error), ..Records::default() });
        if self.shape.bad_values == BadValues::Skip {
            records.skip_bad_rows()?;
        }
        let mut before = <_>::default();
        if let Some(baton) = baton {
            let Some(mut progress) = baton.receive() else { return Ok(()) };
            before = progress.advance(&mut records, starts_file)?;
            if !progress.has_ended {
                baton.pass(progress);
            }
        }
        self.shape.emit(records, &file, before, &self.wanted, out)
    }
}
