//! How a step's work can be shared among the tasks of a cluster. Most steps need none of this.
//!
//! A task is one process that plans the step anew and runs it on some of the rows. It may be run more than once. A plan
//! says with a [`Spread`] what is sound, and a step that has a part to play in that asks the host for its [`Task`].

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{Column, SortMarks, Type};

/// What the engine may do with a step on a cluster. Whatever it says, a step that uses a database, calls out or has side
/// effects other than a [`File`](Self::File) stays on the machine that started the run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Spread {
    /// A row-wise step runs in many tasks, and any other in one.
    #[default]
    ByKind,
    /// It tells of the machine that started the run, or to the user, so it stays there.
    Here,
    /// A source that answers [`Task::Divide`], and reads each piece in a task.
    Pieces,
    /// The same, for one that must read all in one piece.
    OnePiece,
    /// A merging step that treats each row of this input by itself. Every task gets all rows of the other inputs.
    Main { input: usize },
    /// A merging step that gives all rows of its first input, then of the next, and so on.
    Concatenates,
    /// It keeps state only within a run of rows with one key, and gives nothing for no rows.
    Runs { key: Vec<KeyField> },
    /// An ordered step that picks rows, each by the earlier ones with its key.
    ByKey { key: Vec<KeyField> },
    /// A global step that sorts by the key, and keeps the order of equals.
    Sorts { key: Vec<KeyField> },
    /// A merging step that goes through sorted inputs key by key. There is a key for each input that it reads.
    Merges { keys: Vec<(usize, Vec<KeyField>)> },
    /// A global step that does its work as [`Task::Gather`] and [`Task::Merge`], with its state in so many shares.
    Halves { shares: u32 },
    /// A writer of the one file `path`, which can as well write each task's rows to a file of their own. If it is
    /// `joined`, it also knows [`Task::WriteRows`] and [`Task::Join`].
    File { path: PathBuf, joined: bool },
}

/// An input field that is part of a key, and how its values compare.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct KeyField {
    pub field: usize,
    #[serde(rename = "type")]
    pub kind: Type,
    #[serde(default)]
    pub marks: SortMarks,
}

impl From<&Column> for KeyField {
    fn from(column: &Column) -> Self {
        Self { field: column.index, kind: column.field.kind, marks: column.field.marks }
    }
}

/// What is asked of a step in place of its whole work. See [`Host::task`](crate::Host::task).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Task {
    /// Read nothing, and tell of the [`Told::Pieces`] while starting.
    Divide(Sizing),
    /// Read one piece. If it goes on from another, and there is no `seam`, guess where its first row starts.
    Read { piece: String, seam: Option<Seam> },
    /// Take in the rows of the task `number`, and give in place of the planned fields an Integer, the number of a share,
    /// and a Binary, some state of that share.
    Gather { number: u32 },
    /// Take in rows of that form, for some shares or, if `alone`, for all. Give the output of each share in turn.
    Merge { alone: bool },
    /// Write only the rows, with nothing before or after them.
    WriteRows,
    /// Write the file around what the tasks have written to these `parts`. No rows come, and this is asked at the finish.
    Join { parts: Vec<PathBuf> },
}

/// What a step tells the engine of its task. See [`Host::tell`](crate::Host::tell).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Told {
    /// In the order of their rows. There is at least one.
    Pieces(Vec<Piece>),
    /// The offset at which it has guessed that its first row starts.
    Began(u64),
    /// Where the next piece goes on.
    Ended(Seam),
    /// What it has gathered is so little that one task should merge it, if all others say the same.
    Few,
}

/// A source's work for one task.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Piece {
    /// What the step gets back in [`Task::Read`].
    pub what: String,
    /// It starts amid a file, where only the piece before can tell for sure where a row starts.
    #[serde(default)]
    pub continues: bool,
}

/// Where one piece of a file leaves off. A piece that has guessed another place is read again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Seam {
    pub offset: u64,
    /// The count of lines before it. A piece that was given no seam counts from its own start.
    pub lines: u64,
}

/// How finely work is divided.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sizing {
    /// How many tasks the cluster runs at once.
    pub slots: u64,
    /// The most that one task should get.
    pub bytes: u64,
}

impl Sizing {
    /// A task of less than this part of the most is not worth starting.
    const LEAST_PART: u64 = 16;

    /// How many tasks should share `total` bytes: enough to keep all slots busy to the end, if the work is worth that.
    pub fn tasks(self, total: u64) -> u64 {
        let (needed, slots) = (total.div_ceil(self.bytes.max(1)), self.slots.max(1));
        let worthwhile = total.div_ceil((self.bytes / Self::LEAST_PART).max(1));
        needed.next_multiple_of(slots).min(worthwhile).max(1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_fills_the_slots_if_it_is_large_enough() {
        let tasks = |mib: u64| Sizing { slots: 4, bytes: 128 << 20 }.tasks(mib << 20);
        assert_eq!([0, 1, 20, 100, 512, 513].map(tasks), [1, 1, 3, 4, 4, 8]);
    }
}
