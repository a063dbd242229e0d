//! The distinct values of a column chunk, numbered in the order in which they came.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;

const FREE: u16 = u16::MAX;

pub struct Dictionary {
    /// The values as the dictionary's page holds them.
    pub plain: Vec<u8>,
    starts: Vec<usize>,
    /// A short value is its own key, so that finding it touches no text.
    keys: Vec<u128>,
    /// At most an eighth are taken, since a collision costs a wrong guess of a branch.
    slots: Vec<u16>,
    hasher: RandomState,
}

impl Default for Dictionary {
    fn default() -> Self {
        Self { plain: Vec::new(), starts: Vec::new(), keys: Vec::new(), slots: vec![FREE; 256], hasher: <_>::default() }
    }
}

impl Dictionary {
    pub fn len(&self) -> usize {
        self.keys.len()
    }

    /// Until it is, it has numbers left for another 32,000 values.
    pub fn is_full(&self) -> bool {
        self.len() >= 1 << 15 || self.plain.len() >= 1 << 20
    }

    pub fn memory_size(&self) -> usize {
        self.plain.len() + 24 * self.len() + 2 * self.slots.len()
    }

    /// The number of the value that is `key`. `put` spells a new one.
    #[inline(always)]
    pub fn of_short(&mut self, key: u128, put: impl FnOnce(&mut Vec<u8>)) -> u16 {
        self.number(key, |_, _| true, put)
    }

    /// As [`of_short`](Self::of_short), for bytes that `put` spells after their length.
    #[inline]
    pub fn of_long(&mut self, bytes: &[u8], put: impl FnOnce(&mut Vec<u8>)) -> u16 {
        let key = u128::from(self.hasher.hash_one(bytes)) << 64 | bytes.len() as u128;
        self.number(key, |this, number| this.plain[this.starts[number] + 4..].starts_with(bytes), put)
    }

    #[inline(always)]
    fn number(&mut self, key: u128, is_it: impl Fn(&Self, usize) -> bool, put: impl FnOnce(&mut Vec<u8>)) -> u16 {
        let mut slot = self.hasher.hash_one(key) as usize;
        loop {
            slot &= self.slots.len() - 1;
            let number = self.slots[slot];
            match self.keys.get(usize::from(number)) {
                Some(known) if *known == key && is_it(self, number.into()) => return number,
                Some(_) => slot += 1,
                None => return self.add(slot, key, put),
            }
        }
    }

    #[inline(never)]
    fn add(&mut self, slot: usize, key: u128, put: impl FnOnce(&mut Vec<u8>)) -> u16 {
        let number = self.len() as u16;
        self.slots[slot] = number;
        self.keys.push(key);
        self.starts.push(self.plain.len());
        put(&mut self.plain);
        if self.len() * 8 > self.slots.len() {
            self.grow();
        }
        number
    }

    fn grow(&mut self) {
        self.slots = vec![FREE; self.slots.len() * 4];
        let mask = self.slots.len() - 1;
        for (number, key) in self.keys.iter().enumerate() {
            let mut slot = self.hasher.hash_one(key) as usize & mask;
            while self.slots[slot] != FREE {
                slot = (slot + 1) & mask;
            }
            self.slots[slot] = number as u16;
        }
    }
}
