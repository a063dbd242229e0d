//! A run's log, of which a long one keeps its start and its end.

use std::collections::VecDeque;

use samovar_plugin_api::LogLevel;
use serde::{Deserialize, Serialize};

use super::Time;
use super::record::{blank, kept};

const HEAD_LINES: usize = 200;
/// What a line takes beside its texts.
const LINE_BYTES: usize = 80;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Line {
    /// From 1. A gap shows where lines were left out.
    pub number: u64,
    pub time: Time,
    pub level: LogLevel,
    /// The step or entry, after the files that it is in.
    pub source: String,
    pub message: String,
}

/// By default it keeps as much as the history does.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Vec<Line>", into = "Vec<Line>")]
pub struct Lines<const TAIL_BYTES: usize = { 256 << 10 }> {
    head: Vec<Line>,
    tail: VecDeque<Line>,
    tail_bytes: usize,
}

impl Line {
    /// One of this moment, without secrets, and with no number yet.
    pub fn new(level: LogLevel, source: &str, message: &str) -> Self {
        Self { number: 0, time: Time::now(), level, source: kept(source), message: kept(message) }
    }

    fn bytes(&self) -> usize {
        LINE_BYTES + self.source.len() + self.message.len()
    }
}

impl<const TAIL_BYTES: usize> Lines<TAIL_BYTES> {
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Line> {
        self.head.iter().chain(&self.tail)
    }

    /// How many there were, with those left out.
    pub fn count(&self) -> u64 {
        self.iter().next_back().map_or(0, |line| line.number)
    }

    /// Those with a higher number.
    pub fn after(&self, number: u64) -> Vec<Line> {
        let mut lines: Vec<Line> = self.iter().rev().take_while(|line| line.number > number).cloned().collect();
        lines.reverse();
        lines
    }

    /// Gives the line the next number, after so many lines that were `left_out`.
    pub fn add(&mut self, line: Line, left_out: u64) {
        self.push(Line { number: self.count() + left_out + 1, ..line });
    }

    pub(super) fn push(&mut self, line: Line) {
        if self.head.len() < HEAD_LINES {
            return self.head.push(line);
        }
        self.tail_bytes += line.bytes();
        self.tail.push_back(line);
        while let Some(old) = self.tail.pop_front_if(|_| self.tail_bytes > TAIL_BYTES) {
            self.tail_bytes -= old.bytes();
        }
    }

    pub(super) fn blank(&mut self) {
        let mut lines = Vec::from(std::mem::take(self));
        lines.iter_mut().flat_map(|line| [&mut line.source, &mut line.message]).for_each(blank);
        *self = lines.into();
    }
}

impl<const TAIL_BYTES: usize> From<Vec<Line>> for Lines<TAIL_BYTES> {
    fn from(all: Vec<Line>) -> Self {
        let mut lines = Self::default();
        all.into_iter().for_each(|line| lines.push(line));
        lines
    }
}

impl<const TAIL_BYTES: usize> From<Lines<TAIL_BYTES>> for Vec<Line> {
    fn from(lines: Lines<TAIL_BYTES>) -> Self {
        lines.head.into_iter().chain(lines.tail).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_log_keeps_its_start_and_its_end() {
        let (time, level) = (Time::now(), LogLevel::Info);
        let line = |number| Line { number, time: time.clone(), level, source: "log".into(), message: "x".repeat(173) };
        let lines: Lines = Lines::from((1..=10_000).map(line).collect::<Vec<_>>());
        let numbers: Vec<u64> = lines.iter().map(|line| line.number).collect();
        assert_eq!(numbers, (1..=200).chain(10_001 - 1024..=10_000).collect::<Vec<_>>());
        assert_eq!(lines.count(), 10_000);
    }
}
