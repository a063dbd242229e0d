//! When each file runs, and what is said of it. Time and processes are behind [`Clock`] and [`Launcher`].

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use samovar_engine::Timetable;
use samovar_plugin_api::LogLevel::{self, Error, Info, Warning};

/// A run that cannot start within this of its time is missed.
const LATEST_START: SignedDuration = SignedDuration::from_secs(60);
/// A clock that goes back by more than this was wrong, and its times are forgotten. After less, none comes twice.
const CORRECTION: SignedDuration = SignedDuration::from_hours(3);
/// Missed times are counted no further.
const MOST_COUNTED: usize = 10_000;
/// Keeps a file that runs without a pause, and fails at once, from taking a whole core.
pub const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(1);

pub trait Clock {
    fn now(&self) -> Timestamp;
    /// Returns at `limit` at the latest, by the clock on the wall, and sooner if something happens.
    fn wait(&mut self, limit: Option<Timestamp>) -> Option<Happening>;
}

pub enum Happening {
    Signal,
    /// The run of the file at this position is over, perhaps with the way in which it failed.
    Ended(usize, Result<(), String>),
}

pub trait Launcher {
    /// A [`Happening::Ended`] follows, unless this fails.
    fn start(&mut self, file: usize) -> Result<(), String>;
    /// Asks a run to stop, and to undo what is not final.
    fn stop(&mut self, file: usize);
    fn kill(&mut self, file: usize);
}

pub struct Planned {
    pub name: String,
    pub timetable: Timetable,
    /// When the file last started, if that is known.
    pub last_run: Option<Timestamp>,
}

struct Slot {
    file: Planned,
    next: Option<Timestamp>,
    running_since: Option<Timestamp>,
    failed: bool,
}

pub struct Agenda<'a> {
    slots: Vec<Slot>,
    clock: &'a mut dyn Clock,
    launcher: &'a mut dyn Launcher,
    /// Takes the level, the subject and the text.
    log: &'a dyn Fn(LogLevel, &str, &str),
}

impl<'a> Agenda<'a> {
    pub fn new(
        files: Vec<Planned>,
        clock: &'a mut dyn Clock,
        launcher: &'a mut dyn Launcher,
        log: &'a dyn Fn(LogLevel, &str, &str),
    ) -> Self {
        let now = clock.now();
        let slot = |file: Planned| Slot { next: file.timetable.after(now), file, running_since: None, failed: false };
        Self { slots: files.into_iter().map(slot).collect(), clock, launcher, log }
    }

    /// Goes on until a signal comes, after which runs have `grace` to end by themselves, or until no time is left.
    /// In that case it gives the names of the files whose last run failed.
    pub fn follow(mut self, grace: Duration) -> Vec<String> {
        let mut before = self.clock.now();
        self.slots.iter().for_each(|slot| self.introduce(slot, before));
        while self.slots.iter().any(|slot| slot.next.is_some() || slot.running_since.is_some()) {
            match self.clock.wait(self.slots.iter().filter_map(|slot| slot.next).min()) {
                Some(Happening::Signal) => {
                    self.wind_up(grace);
                    return Vec::new();
                }
                Some(Happening::Ended(index, result)) => self.ended(index, result),
                None => {}
            }
            let now = self.clock.now();
            self.notice_going_back(std::mem::replace(&mut before, now), now);
            (0..self.slots.len()).for_each(|index| self.start_if_due(index, now));
        }
        self.slots.into_iter().filter(|slot| slot.failed).map(|slot| slot.file.name).collect()
    }

    fn introduce(&self, slot: &Slot, now: Timestamp) {
        let Planned { name, timetable, last_run } = &slot.file;
        if let Some(last_run) = last_run.filter(|_| timetable.is_fixed() && !timetable.once) {
            let missed: Vec<_> = timetable.times(last_run).take_while(|time| *time <= now).take(MOST_COUNTED).collect();
            self.report_missed(slot, &missed, "no scheduler was running");
        }
        let next =
            slot.next.map_or_else(|| "no run is left".to_owned(), |next| format!("next at {}", timetable.show(next)));
        (self.log)(Info, name, &format!("{timetable}; {next}"));
    }

    fn notice_going_back(&mut self, before: Timestamp, now: Timestamp) {
        let back = before.duration_since(now);
        if back > LATEST_START {
            (self.log)(Warning, "schedule", &format!("the clock went back by {} s", back.as_secs()));
        }
        for slot in self.slots.iter_mut().filter(|slot| back.is_positive() && slot.next.is_some()) {
            if !slot.file.timetable.is_fixed() {
                slot.next = slot.next.and_then(|next| next.checked_sub(back).ok());
            } else if back > CORRECTION {
                slot.next = slot.file.timetable.after(now);
            }
        }
    }

    fn start_if_due(&mut self, index: usize, now: Timestamp) {
        let slot = &self.slots[index];
        let (timetable, Some(first)) = (&slot.file.timetable, slot.next.filter(|next| *next <= now)) else { return };
        if timetable.is_continuous() {
            self.slots[index].next = None;
            return self.start(index, now);
        }
        let times = std::iter::successors(Some(first), |time| timetable.after(*time));
        let mut due: Vec<_> = times.take_while(|time| *time <= now).take(MOST_COUNTED).collect();
        let last = due.last().copied().unwrap_or(first);
        let next = timetable.after(if due.len() < MOST_COUNTED { last } else { now });
        let starts = slot.running_since.is_none() && now.duration_since(last) <= LATEST_START;
        due.truncate(due.len() - usize::from(starts));
        let cause = match slot.running_since {
            Some(since) => format!("the run of {} is still going on", timetable.show(since)),
            None => "the machine was asleep or its clock jumped".to_owned(),
        };
        self.report_missed(slot, &due, &cause);
        self.slots[index].next = next.filter(|_| !(starts && timetable.once));
        if starts {
            self.start(index, now);
        }
    }

    fn report_missed(&self, slot: &Slot, times: &[Timestamp], cause: &str) {
        let show = |time: &Timestamp| slot.file.timetable.show(*time);
        let which = match times {
            [] => return,
            [only] => format!("the run of {}", show(only)),
            [first, ..] if times.len() == MOST_COUNTED => format!("{MOST_COUNTED} runs or more, from {}", show(first)),
            [first, .., last] => format!("{} runs, from {} to {}", times.len(), show(first), show(last)),
        };
        (self.log)(Warning, &slot.file.name, &format!("missed {which}: {cause}"));
    }

    fn start(&mut self, index: usize, now: Timestamp) {
        self.slots[index].running_since = Some(now);
        (self.log)(Info, &self.slots[index].file.name, "starting");
        if let Err(cause) = self.launcher.start(index) {
            self.ended(index, Err(cause));
        }
    }

    fn ended(&mut self, index: usize, result: Result<(), String>) {
        let (slot, now) = (&mut self.slots[index], self.clock.now());
        let timetable = &slot.file.timetable;
        let seconds = slot.running_since.take().map_or(0.0, |since| now.duration_since(since).as_secs_f64().max(0.0));
        slot.failed = result.is_err();
        if timetable.is_continuous() && !timetable.once {
            slot.next = now.checked_add(if slot.failed { PAUSE_AFTER_FAILURE } else { Duration::ZERO }).ok();
        }
        let next = slot.next.map(|next| format!("; next at {}", timetable.show(next))).unwrap_or_default();
        match result {
            Ok(()) => (self.log)(Info, &slot.file.name, &format!("succeeded in {seconds:.1} s{next}")),
            Err(cause) => (self.log)(Error, &slot.file.name, &format!("failed after {seconds:.1} s, {cause}{next}")),
        }
    }

    fn running(&self) -> Vec<usize> {
        (0..self.slots.len()).filter(|index| self.slots[*index].running_since.is_some()).collect()
    }

    fn wind_up(&mut self, grace: Duration) {
        let mut limit = self.clock.now().checked_add(grace).ok();
        for index in self.running() {
            let notice = format!("has {} s to end before it is stopped; a second signal kills it", grace.as_secs_f64());
            (self.log)(Info, &self.slots[index].file.name, &notice);
        }
        while !self.running().is_empty() {
            self.slots.iter_mut().for_each(|slot| slot.next = None);
            match self.clock.wait(limit) {
                Some(Happening::Ended(index, result)) => self.ended(index, result),
                Some(Happening::Signal) => self.running().into_iter().for_each(|index| self.launcher.kill(index)),
                None if limit.take_if(|limit| *limit <= self.clock.now()).is_some() => {
                    self.running().into_iter().for_each(|index| self.launcher.stop(index));
                }
                None => {}
            }
        }
        (self.log)(Info, "schedule", "stopped");
    }
}

#[cfg(test)]
mod tests;
