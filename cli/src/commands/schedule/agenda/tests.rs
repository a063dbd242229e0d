use std::cell::RefCell;

use proptest::prelude::*;
use proptest::sample::select;
use samovar_engine::job::model::Schedule;

use super::*;

const HOUR: i64 = 3600;
const DAY: i64 = 24 * HOUR;
const FOREVER: i64 = 1000 * 366 * DAY;

enum Due {
    Happening(Happening),
    /// The clock on the wall moves by this many seconds.
    Jump(i64),
}

/// A machine whose time passes only when the agenda waits. All its times are seconds from its start.
#[derive(Default)]
struct World {
    start: Timestamp,
    now: i64,
    coming: Vec<(i64, Due)>,
    /// For each file, how long a run takes. A run of no time cannot start, and one of an odd time fails.
    lengths: Vec<i64>,
    ignores_stops: bool,
    starts: Vec<(usize, i64)>,
}

impl World {
    fn end(&mut self, file: usize, cause: &str) {
        self.coming.retain(|(_, due)| !is_end_of(file, due));
        self.coming.push((self.now, Due::Happening(Happening::Ended(file, Err(cause.to_owned())))));
    }
}

fn is_end_of(file: usize, due: &Due) -> bool {
    matches!(due, Due::Happening(Happening::Ended(ended, _)) if *ended == file)
}

impl Clock for &RefCell<World> {
    fn now(&self) -> Timestamp {
        self.borrow().start + SignedDuration::from_secs(self.borrow().now)
    }

    fn wait(&mut self, limit: Option<Timestamp>) -> Option<Happening> {
        let world = &mut *self.borrow_mut();
        let limit = limit.map_or(i64::MAX, |limit| limit.duration_since(world.start).as_secs());
        world.coming.sort_by_key(|(time, _)| *time);
        let first = world.coming.first().map_or(i64::MAX, |(time, _)| *time);
        world.now = world.now.max(first.min(limit));
        match (first <= limit).then(|| world.coming.remove(0).1)? {
            Due::Happening(happening) => Some(happening),
            Due::Jump(seconds) => {
                world.now += seconds;
                None
            }
        }
    }
}

impl Launcher for &RefCell<World> {
    fn start(&mut self, file: usize) -> Result<(), String> {
        let world = &mut *self.borrow_mut();
        assert!(!world.coming.iter().any(|(_, due)| is_end_of(file, due)), "two runs overlap");
        world.starts.push((file, world.now));
        let result = match world.lengths[file] {
            0 => return Err("as it cannot start".to_owned()),
            length if length % 2 == 1 => Err("with exit status 1".to_owned()),
            _ => Ok(()),
        };
        world.coming.push((world.now + world.lengths[file], Due::Happening(Happening::Ended(file, result))));
        Ok(())
    }

    fn stop(&mut self, file: usize) {
        if !self.borrow().ignores_stops {
            self.borrow_mut().end(file, "stopped");
        }
    }

    fn kill(&mut self, file: usize) {
        self.borrow_mut().end(file, "killed");
    }
}

/// `rule` is a cron expression or a period.
fn file(rule: &str, zone: &str) -> Planned {
    let every = rule.parse().ok();
    let schedule = Schedule { cron: every.is_none().then(|| rule.to_owned()), every, ..Schedule::default() };
    Planned { name: "job".to_owned(), timetable: Timetable::new(&schedule, Some(zone)).unwrap(), last_run: None }
}

fn signal(time: i64) -> (i64, Due) {
    (time, Due::Happening(Happening::Signal))
}

struct Story {
    world: World,
    /// The warnings and errors.
    complaints: Vec<String>,
    failed: Vec<String>,
}

impl Story {
    /// From the start of 2025, with ten seconds of grace.
    fn of(files: Vec<Planned>, world: World) -> Self {
        let world = RefCell::new(World { start: "2025-01-01T00:00Z".parse().unwrap(), ..world });
        let complaints = RefCell::new(Vec::new());
        let log = |level, _: &str, text: &str| complaints.borrow_mut().extend((level < Info).then(|| text.to_owned()));
        let failed = Agenda::new(files, &mut &world, &mut &world, &log).follow(Duration::from_secs(10));
        Self { world: world.into_inner(), complaints: complaints.into_inner(), failed }
    }

    fn single(rule: &str, length: i64, coming: Vec<(i64, Due)>) -> Self {
        Self::of(vec![file(rule, "UTC")], World { lengths: vec![length], coming, ..World::default() })
    }

    fn starts(&self, file: usize) -> Vec<i64> {
        self.world.starts.iter().filter(|(started, _)| *started == file).map(|(_, time)| *time).collect()
    }
}

#[test]
fn a_nightly_job_runs_once_a_day_for_years_beside_files_that_hang_fail_and_cannot_start() {
    let days = 4 * 365;
    let files = (0..4).map(|_| file("30 2 * * *", "Europe/Oslo")).collect();
    let world = World { lengths: vec![600, FOREVER, 601, 0], coming: vec![signal(days * DAY)], ..World::default() };
    let story = Story::of(files, world);
    assert!(story.starts(0).iter().map(|time| time / DAY).eq(0..days));
    assert_eq!([story.starts(2), story.starts(3)], [story.starts(0), story.starts(0)]);
    assert_eq!(story.starts(1).len(), 1);
}

#[test]
fn times_that_pass_during_a_run_are_reported_and_not_made_up() {
    let story = Story::single("10m", 900, vec![signal(1900)]);
    assert_eq!(story.starts(0), [600, 1800]);
    let missed =
        "missed the run of 2025-01-01 00:20:00 +00:00: the run of 2025-01-01 00:10:00 +00:00 is still going on";
    assert_eq!(story.complaints, [missed, "failed after 110.0 s, stopped"]);
}

#[test]
fn after_a_sleep_only_a_time_that_has_just_passed_is_run() {
    let woken_at = |time: i64| Story::single("0 * * * *", 2, vec![(0, Due::Jump(time)), signal(4 * HOUR + 9)]);
    assert_eq!(woken_at(3 * HOUR + 30).starts(0), [3 * HOUR + 30, 4 * HOUR]);
    let late = woken_at(3 * HOUR + 61);
    assert_eq!(late.starts(0), [4 * HOUR]);
    let missed = "missed 3 runs, from 2025-01-01 01:00:00 +00:00 to 2025-01-01 03:00:00 +00:00";
    assert_eq!(late.complaints, [format!("{missed}: the machine was asleep or its clock jumped")]);

    let decade = Story::single("1s", 2, vec![(0, Due::Jump(3650 * DAY)), signal(3650 * DAY + 2)]);
    assert_eq!(decade.starts(0), [3650 * DAY + 1]);
    assert!(decade.complaints[0].starts_with("missed 10000 runs or more"));
}

#[test]
fn a_clock_that_goes_back_repeats_no_time_unless_it_was_far_off() {
    let set_back = |rule, by: i64| Story::single(rule, 2, vec![(HOUR + 9, Due::Jump(-by)), signal(2 * HOUR + 9)]);
    assert_eq!(set_back("0 * * * *", 600).starts(0), [HOUR, 2 * HOUR]);
    assert_eq!(set_back("0 * * * *", 600).complaints, ["the clock went back by 593 s"]);
    assert_eq!(set_back("0 * * * *", DAY).starts(0)[..2], [HOUR, 2 * HOUR - DAY]);
    assert_eq!(set_back("1h", 609).starts(0), [HOUR, 2 * HOUR - 602]);
}

#[test]
fn times_since_the_last_known_run_are_reported() {
    let nightly = Planned { last_run: "2024-12-29T02:00:00.1Z".parse().ok(), ..file("0 2 * * *", "UTC") };
    let story = Story::of(vec![nightly], World { coming: vec![signal(1)], ..World::default() });
    let missed = "missed 2 runs, from 2024-12-30 02:00:00 +00:00 to 2024-12-31 02:00:00 +00:00";
    assert_eq!(story.complaints, [format!("{missed}: no scheduler was running")]);
}

#[test]
fn a_signal_gives_runs_their_grace_and_a_second_kills_them() {
    let ending = |length, coming| {
        let world = World { lengths: vec![length], coming, ignores_stops: length == FOREVER, ..World::default() };
        let story = Story::of(vec![file("1m", "UTC")], world);
        (story.world.now, story.complaints.concat())
    };
    assert_eq!(ending(8, vec![signal(30)]), (30, String::new()));
    assert_eq!(ending(8, vec![signal(61)]), (68, String::new()));
    assert_eq!(ending(100, vec![signal(61)]), (71, "failed after 11.0 s, stopped".to_owned()));
    assert_eq!(ending(FOREVER, vec![signal(61), signal(200)]), (200, "failed after 140.0 s, killed".to_owned()));
}

#[test]
fn runs_without_a_pause_and_single_runs() {
    assert_eq!(Story::single("0s", 4, vec![signal(10)]).starts(0), [0, 4, 8]);
    assert_eq!(Story::single("0s", 3, vec![signal(10)]).starts(0), [0, 4, 8]);
    let mut once = file("0 2 * * *", "UTC");
    once.timetable.once = true;
    let story = Story::of(vec![once], World { lengths: vec![3], ..World::default() });
    assert_eq!((story.starts(0), story.failed), (vec![2 * HOUR], vec!["job".to_owned()]));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, ..crate::seeded() })]

    #[test]
    fn each_time_is_either_run_or_reported(
        zone in select(&["Europe/Oslo", "America/Santiago", "Australia/Lord_Howe", "Asia/Kathmandu"][..]),
        rule in select(&["30 2 * * *", "0 0 * * SUN", "15 */6 * * 0,6", "0 2,3 L * *", "59 23 * * *", "37h"][..]),
        length in 1..3 * DAY,
        sleeps in prop::collection::vec((0..300 * DAY, 1..9 * DAY), 0..5),
    ) {
        let (planned, end) = (file(rule, zone), 365 * DAY + 1);
        let timetable = planned.timetable.clone();
        let coming = sleeps.into_iter().map(|(time, length)| (time, Due::Jump(length))).chain([signal(end)]).collect();
        let story = Story::of(vec![planned], World { lengths: vec![length], coming, ..World::default() });

        let counts = story.complaints.iter().filter_map(|text| text.strip_prefix("missed ")?.split(' ').next());
        let missed: usize = counts.map(|count| count.parse().unwrap_or(1)).sum();
        let times = timetable.times(story.world.start).map(|time| time.duration_since(story.world.start).as_secs());
        let times: Vec<i64> = times.take_while(|time| *time < end).collect();
        prop_assert_eq!(story.starts(0).len() + missed, times.len());
        prop_assert!(story.starts(0).iter().all(|start| times.iter().any(|time| (0..=60).contains(&(start - time)))));
    }
}
