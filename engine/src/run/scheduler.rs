//! Decides what each worker does next. Its lock is taken about once a morsel, and never held while a step runs.
//!
//! A stage runs when the stages that it starts after have ended, and it is *wanted*: either all queues that it fills
//! are short, or a wanted stage cannot go on without it. The last stage that has not ended is always wanted, so some
//! stage can always run, and a queue grows long only if its rows really have to wait.

use std::collections::VecDeque;
use std::time::Instant;

use parking_lot::{Condvar, Mutex};

use super::Run;
use super::morsel::Morsel;
use super::roots::Fed;
use crate::plan::graph::{Op, StageId};

/// Morsels under way, for each thread: one to work on, and one that may be parked.
const MORSELS_PER_THREAD: usize = 2;

pub struct Scheduler<'a> {
    run: &'a Run<'a>,
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    stages: Vec<StageState>,
    /// The stages that have not ended, each after those that it needs.
    open: Vec<StageId>,
    /// Morsels whose turn has come.
    ready: VecDeque<Box<Morsel>>,
    under_way: usize,
    /// A worker broke, and the others must not wait for it.
    abandoned: bool,
}

impl State {
    /// Ends the rests that are over, and tells when the next will be.
    fn wake(&mut self) -> Option<Instant> {
        let still_resting = |id: &StageId| {
            let until = &mut self.stages[*id].rests_until;
            until.take_if(|until| *until <= Instant::now());
            *until
        };
        self.open.iter().filter_map(still_resting).min()
    }
}

#[derive(Default)]
struct StageState {
    phase: Phase,
    /// Its morsels, and the calls for one that have not returned.
    under_way: usize,
    /// The count of rows in each morsel, by which a row's number is found.
    sizes: Vec<usize>,
    /// Its root is not asked for a morsel before then.
    rests_until: Option<Instant>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Phase {
    #[default]
    Waiting,
    /// One worker has it to itself, to start it or to feed from queues.
    Busy,
    Feeding,
    /// The root has ended, and the last morsels are on their way.
    Emptying,
    Closing,
    Ended,
}

enum Task {
    Start(StageId),
    Feed(StageId),
    Push(Box<Morsel>),
}

/// What came of a task.
enum Event {
    Nothing,
    Started(StageId),
    Fed(StageId, Fed),
    Passed(Box<Morsel>),
}

impl<'a> Scheduler<'a> {
    pub fn new(run: &'a Run<'a>) -> Self {
        let stages = run.graph.stages.iter().map(|_| StageState::default()).collect();
        let open = run.graph.stage_order.clone();
        let state = State { stages, open, ready: VecDeque::new(), under_way: 0, abandoned: false };
        Self { run, state: Mutex::new(state), changed: Condvar::new() }
    }

    /// One worker's loop, until all stages have ended or the time is up. It tells whether they have.
    pub fn work(&self, until: Option<Instant>) -> bool {
        struct Leaving<'a, 'b>(&'a Scheduler<'b>);

        impl Drop for Leaving<'_, '_> {
            fn drop(&mut self) {
                self.0.state.lock().abandoned |= std::thread::panicking();
                self.0.changed.notify_all();
            }
        }

        let _leaving = Leaving(self);
        let mut event = Event::Nothing;
        while let Some(task) = self.next(event) {
            event = match task {
                Task::Start(stage) => {
                    self.run.start(stage);
                    Event::Started(stage)
                }
                Task::Feed(stage) => match self.run.feed(stage) {
                    Fed::Morsel(morsel) if self.is_source(stage) => self.push(morsel),
                    fed => Event::Fed(stage, fed),
                },
                Task::Push(morsel) => self.push(morsel),
            };
            if until.is_some_and(|until| until < Instant::now()) {
                let mut state = self.state.lock();
                self.note(&mut state, event);
                return state.open.is_empty();
            }
        }
        true
    }

    fn is_source(&self, stage: StageId) -> bool {
        matches!(self.run.graph.root(stage).op, Op::Read(_))
    }

    fn push(&self, morsel: Box<Morsel>) -> Event {
        let resume = |freed| {
            self.state.lock().ready.push_back(freed);
            self.changed.notify_one();
        };
        let Some(mut passed) = self.run.push(morsel, &resume) else { return Event::Nothing };
        // Its buffers are freed here, and not under the lock.
        passed.clear();
        passed.locator = None;
        if passed.closing {
            self.run.end(passed.stage);
        }
        Event::Passed(passed)
    }

    fn next(&self, event: Event) -> Option<Task> {
        let mut state = self.state.lock();
        self.note(&mut state, event);
        while !state.open.is_empty() && !state.abandoned {
            let next_waking = state.wake();
            if let Some(task) = self.choose(&mut state) {
                // There may be more to do, and whoever wakes passes that on in turn.
                self.changed.notify_one();
                return Some(task);
            }
            match next_waking {
                Some(time) => _ = self.changed.wait_until(&mut state, time),
                None => self.changed.wait(&mut state),
            }
        }
        None
    }

    fn note(&self, state: &mut State, event: Event) {
        let id = match event {
            Event::Nothing => return,
            Event::Started(id) => return state.stages[id].phase = Phase::Feeding,
            Event::Fed(id, Fed::Morsel(morsel)) => {
                state.stages[id].phase = Phase::Feeding;
                return state.ready.push_front(morsel);
            }
            Event::Fed(id, fed) => {
                state.stages[id].phase = if matches!(fed, Fed::Ended) { Phase::Emptying } else { Phase::Feeding };
                state.stages[id].rests_until = if let Fed::Resting(until) = fed { Some(until) } else { None };
                id
            }
            Event::Passed(morsel) => {
                let (stage, number) = (&mut state.stages[morsel.stage], morsel.number as usize);
                stage.sizes.resize(stage.sizes.len().max(number + 1), 0);
                stage.sizes[number] = morsel.rows;
                if morsel.closing {
                    self.run.confirm_failure(morsel.stage, &std::mem::take(&mut stage.sizes));
                    stage.phase = Phase::Ended;
                    state.open.retain(|open| *open != morsel.stage);
                }
                morsel.stage
            }
        };
        state.stages[id].under_way -= 1;
        state.under_way -= 1;

        let stage = &mut state.stages[id];
        if stage.phase == Phase::Emptying && stage.under_way == 0 {
            self.run.excuse_failure(id);
            self.run.confirm_failure(id, &stage.sizes);
            stage.phase = Phase::Closing;
            stage.under_way += 1;
            state.under_way += 1;
            state.ready.push_front(self.run.closing_morsel(id));
        }
    }

    fn choose(&self, state: &mut State) -> Option<Task> {
        if let Some(morsel) = state.ready.pop_front() {
            return Some(Task::Push(morsel));
        }
        if state.under_way >= MORSELS_PER_THREAD * self.run.resources.threads {
            return None;
        }
        let id = self.runnable(state)?;
        let stage = &mut state.stages[id];
        if stage.phase == Phase::Waiting {
            stage.phase = Phase::Busy;
            return Some(Task::Start(id));
        }
        if !self.is_source(id) {
            stage.phase = Phase::Busy;
        }
        stage.under_way += 1;
        state.under_way += 1;
        Some(Task::Feed(id))
    }

    /// The stage to start or feed from: the last that empties a queue, or else the first source.
    fn runnable(&self, state: &State) -> Option<StageId> {
        let (run, graph) = (self.run, self.run.graph);
        let mut urgent = vec![false; graph.stages.len()];
        let mut source = None;
        for &id in state.open.iter().rev() {
            let is_read =
                |port: usize| state.stages[graph.nodes[graph.ports[port].takers[0]].stage].phase != Phase::Ended;
            let holds_back = |port: &usize| !run.queue(*port).is_short() && is_read(*port);
            if !urgent[id] && graph.stages[id].fills.iter().any(holds_back) {
                continue;
            }
            let mut can_run = matches!(state.stages[id].phase, Phase::Waiting | Phase::Feeding);
            can_run &= state.stages[id].rests_until.is_none();
            for &before in graph.stages[id].after.iter().filter(|before| state.stages[**before].phase != Phase::Ended) {
                urgent[before] = true;
                can_run = false;
            }
            if let Some(port) = *run.stages[id].asking.lock() {
                urgent[graph.ports[port].stage] |= run.queue(port).is_short();
                can_run &= run.queue(port).is_ready();
            }
            match (can_run, self.is_source(id)) {
                (true, false) => return Some(id),
                (true, true) => source = Some(id),
                (false, _) => {}
            }
        }
        // A source may keep every thread that it gets waiting, so the last one stays free for a stage that rests.
        let is_last_thread = state.under_way > 0 && state.under_way + 1 >= run.resources.threads;
        source.filter(|_| !is_last_thread || state.open.iter().all(|id| state.stages[*id].rests_until.is_none()))
    }
}
