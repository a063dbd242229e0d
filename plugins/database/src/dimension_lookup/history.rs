//! The versions of some members, in memory.

use std::iter::successors;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    /// It was fetched, as this row.
    Table { row: u32, key: i64 },
    /// It is to be inserted, as this one of the new versions.
    New(u32),
}

#[derive(Clone, Copy, Debug)]
pub struct Version {
    pub origin: Origin,
    pub from: i64,
    pub to: i64,
    /// The row of the piece whose values it has been given, if any has.
    pub written_by: Option<u32>,
    /// The member's version before it.
    earlier: Option<u32>,
}

impl Version {
    pub fn new(origin: Origin, from: i64, to: i64) -> Self {
        Self { origin, from, to, written_by: None, earlier: None }
    }

    fn key(&self) -> Option<i64> {
        if let Origin::Table { key, .. } = self.origin { Some(key) } else { None }
    }
}

pub struct History {
    pub versions: Vec<Version>,
    /// For each member, the one that stands for all that the database takes for the same.
    heads: Vec<u32>,
    /// For each of those, its last version.
    lasts: Vec<Option<u32>>,
}

impl History {
    /// Each of `fetched` comes with the member whose natural key found it.
    pub fn new(members: usize, mut fetched: Vec<(u32, Version)>) -> Self {
        let mut history =
            Self { versions: Vec::new(), heads: (0..members as u32).collect(), lasts: vec![None; members] };
        fetched.sort_unstable_by_key(|(member, version)| (version.key(), *member));
        for finds in fetched.chunk_by(|one, other| one.1.key() == other.1.key()) {
            let (head, version) = finds[0];
            finds.iter().for_each(|(member, _)| history.heads[*member as usize] = head);
            history.add(head, version);
        }
        history
    }

    pub fn head(&self, member: u32) -> usize {
        self.heads[member as usize] as usize
    }

    /// Returns its position.
    pub fn add(&mut self, member: u32, version: Version) -> usize {
        let (head, position) = (self.head(member), self.versions.len());
        let earlier = self.lasts[head].replace(position as u32);
        self.versions.push(Version { earlier, ..version });
        position
    }

    /// The positions of a member's versions, from the last to the first.
    pub fn of(&self, member: u32) -> impl Iterator<Item = usize> {
        successors(self.lasts[self.head(member)], |at| self.versions[*at as usize].earlier).map(|at| at as usize)
    }

    /// The first of those that are valid at `date`.
    pub fn valid_at(&self, member: u32, date: i64) -> Option<usize> {
        self.of(member).filter(|at| (self.versions[*at].from..self.versions[*at].to).contains(&date)).last()
    }

    pub fn has_successor(&self, member: u32, position: usize) -> bool {
        self.of(member).any(|other| self.versions[other].to > self.versions[position].to)
    }
}
