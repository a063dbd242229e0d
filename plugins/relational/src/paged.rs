//! Lists that grow by whole pages. A `Vec` that doubles leaves as much freed memory behind as it holds, in sizes that
//! nothing asks for again; for a million groups, getting those pages from the system took a third of the time.

use std::ops::{Index, IndexMut};

const PAGE_ITEMS: usize = 4096;

/// The first page grows as a `Vec` does, so that a short list stays small.
pub struct Paged<T> {
    pages: Vec<Vec<T>>,
    len: usize,
}

impl<T> Default for Paged<T> {
    fn default() -> Self {
        Self { pages: vec![Vec::new()], len: 0 }
    }
}

impl<T> Paged<T> {
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn push(&mut self, item: T) {
        if self.len == self.pages.len() * PAGE_ITEMS {
            self.pages.push(Vec::with_capacity(PAGE_ITEMS));
        }
        self.pages[self.len / PAGE_ITEMS].push(item);
        self.len += 1;
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Option<&T> {
        self.pages.get(index / PAGE_ITEMS)?.get(index % PAGE_ITEMS)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &T> + Clone {
        (0..self.len).map(|index| &self[index])
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.pages.iter_mut().flatten()
    }

    /// Shows `last_use` all items side by side, and then forgets them.
    pub fn clear_after<R>(&mut self, last_use: impl FnOnce(&mut [T]) -> R) -> R {
        let later = self.pages.split_off(1);
        self.pages[0].extend(later.into_iter().flatten());
        let result = last_use(&mut self.pages[0]);
        self.clear();
        result
    }

    pub fn clear(&mut self) {
        self.pages.truncate(1);
        self.pages[0].clear();
        self.len = 0;
    }
}

impl<T> Index<usize> for Paged<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, index: usize) -> &T {
        &self.pages[index / PAGE_ITEMS][index % PAGE_ITEMS]
    }
}

impl<T> IndexMut<usize> for Paged<T> {
    #[inline(always)]
    fn index_mut(&mut self, index: usize) -> &mut T {
        &mut self.pages[index / PAGE_ITEMS][index % PAGE_ITEMS]
    }
}

/// A record's place is its page, above this many bits of offset.
const OFFSET_BITS: u32 = 16;
const PAGE_BYTES: usize = 1 << OFFSET_BITS;
/// A page with less room than this takes no more records, so that few make theirs grow.
const SLACK: usize = 1 << 10;

/// Records of bytes, each whole within a page, up to nearly 4 GiB in all.
#[derive(Default)]
pub struct PagedBytes {
    full: Vec<Vec<u8>>,
    open: Vec<u8>,
    full_bytes: usize,
}

impl PagedBytes {
    pub fn len(&self) -> usize {
        self.full_bytes + self.open.len()
    }

    /// Adds what `write` appends, and gives its place.
    #[inline]
    pub fn push_with(&mut self, write: impl FnOnce(&mut Vec<u8>)) -> u32 {
        if self.open.len() > PAGE_BYTES - SLACK {
            self.full_bytes += self.open.len();
            self.full.push(std::mem::replace(&mut self.open, Vec::with_capacity(PAGE_BYTES)));
        }
        let place = self.full.len() << OFFSET_BITS | self.open.len();
        write(&mut self.open);
        place as u32
    }

    /// The record at `place`, and whatever follows it in its page.
    #[inline]
    pub fn onward(&self, place: u32) -> &[u8] {
        &self.full.get(place as usize >> OFFSET_BITS).unwrap_or(&self.open)[place as usize % PAGE_BYTES..]
    }

    pub fn clear(&mut self) {
        self.full.clear();
        self.open.clear();
        self.full_bytes = 0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_keep_their_order_across_pages_and_after_clearing() {
        let mut list = Paged::default();
        for count in [3 * PAGE_ITEMS + 1, PAGE_ITEMS + 5] {
            (0..count).for_each(|item| list.push(item));
            assert!(list.iter().copied().eq(0..count) && list.get(count).is_none());
            assert!(list.clear_after(|items| items.iter().copied().eq(0..count)));
        }
    }

    #[test]
    fn records_stay_whole_whatever_their_size() {
        let records: Vec<Vec<u8>> = (0..200).map(|n| vec![n as u8; n * n * 7 % 100_000]).collect();
        let mut bytes = PagedBytes::default();
        let places: Vec<u32> = records.iter().map(|record| bytes.push_with(|out| out.extend(record))).collect();
        assert!(places.iter().zip(&records).all(|(place, record)| bytes.onward(*place).starts_with(record)));
        assert_eq!(bytes.len(), records.concat().len());
    }
}
