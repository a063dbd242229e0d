//! Follows the brackets of a text that has not been checked, to find where an array can be cut.
//!
//! This is the share of reading an array that one core does alone. On a text that is not JSON it may cut anywhere: one
//! of the parts is then not JSON either.

const BLOCK: usize = 64;

#[derive(Default)]
pub struct Brackets {
    /// The next byte to look at.
    at: usize,
    depth: usize,
    in_string: bool,
    is_escaped: bool,
}

impl Brackets {
    /// For a text whose first byte is the bracket or comma before an item.
    pub fn after_opening() -> Self {
        Self { at: 1, ..Self::default() }
    }

    /// Takes one byte, and tells whether it is outside strings and no quote.
    #[inline]
    fn step(&mut self, byte: u8) -> bool {
        self.at += 1;
        match byte {
            _ if self.is_escaped => self.is_escaped = false,
            b'\\' => self.is_escaped = true,
            b'"' => self.in_string = !self.in_string,
            _ => return !self.in_string,
        }
        false
    }

    /// Takes a block at once, unless it has an escape or may end the array.
    fn leap(&mut self, block: &[u8; BLOCK]) -> bool {
        if self.is_escaped || block.iter().fold(false, |found, byte| found | (*byte == b'\\')) {
            return false;
        }
        let quotes = bits(block, |byte| byte == b'"');
        let strings = [1, 2, 4, 8, 16, 32].into_iter().fold(quotes, |odd, shift| odd ^ (odd << shift));
        let outside = if self.in_string { strings } else { !strings };
        let mut brackets = bits(block, |byte| (byte | 0x20 == b'{') | (byte | 0x20 == b'}')) & outside;
        let mut depth = self.depth;
        while brackets != 0 {
            match block[brackets.trailing_zeros() as usize] {
                b'[' | b'{' => depth += 1,
                _ if depth == 0 => return false,
                _ => depth -= 1,
            }
            brackets &= brackets - 1;
        }
        (self.at, self.depth, self.in_string) = (self.at + BLOCK, depth, outside >> (BLOCK - 1) == 0);
        true
    }

    /// Within an array, goes on to its end or to the first of its commas from `least`, and gives that position.
    pub fn find_cut(&mut self, text: &[u8], least: usize) -> Option<usize> {
        while self.at < text.len() {
            let block = &text[self.at..text.len().min(self.at + BLOCK)];
            if self.at + BLOCK <= least && block.first_chunk().is_some_and(|block| self.leap(block)) {
                continue;
            }
            for &byte in block {
                match (self.step(byte), byte) {
                    (true, b'[' | b'{') => self.depth += 1,
                    (true, b']' | b'}') if self.depth > 0 => self.depth -= 1,
                    (true, b']' | b'}') => return Some(self.at - 1),
                    (true, b',') if self.depth == 0 && self.at > least => return Some(self.at - 1),
                    _ => {}
                }
            }
        }
        None
    }
}

/// A bit for each byte that passes, in a form that the compiler turns into vector instructions.
#[inline(always)]
fn bits(block: &[u8; BLOCK], passes: impl Fn(u8) -> bool) -> u64 {
    let flags: [u8; BLOCK] = std::array::from_fn(|at| u8::from(passes(block[at])));
    let gathered = |flags: &[u8; 8]| u64::from_le_bytes(*flags).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags.as_chunks().0.iter().rev().fold(0, |bits, flags| bits << 8 | gathered(flags))
}

/// The search for the array that a chain of keys leads to.
#[derive(Default)]
pub struct Approach {
    brackets: Brackets,
    /// How many of the open objects are on the way to it.
    entered: usize,
    /// The last two quotes. Where an object's value starts, they are those of its key.
    quotes: [usize; 2],
}

impl Approach {
    /// Goes on to the array's opening bracket, and gives its position.
    pub fn find(&mut self, text: &[u8], keys: &[String]) -> Option<usize> {
        while let Some(&byte) = text.get(self.brackets.at) {
            let (at, depth) = (self.brackets.at, self.brackets.depth);
            match (self.brackets.step(byte), byte) {
                (_, b'"') => self.quotes = [self.quotes[1], at],
                (true, b'[' | b'{') => {
                    let key = text.get(self.quotes[0] + 1..self.quotes[1]);
                    if depth == self.entered && (depth == 0 || key == Some(keys[depth - 1].as_bytes())) {
                        if depth == keys.len() && byte == b'[' {
                            return Some(at);
                        }
                        self.entered += usize::from(depth < keys.len() && byte == b'{');
                    }
                    self.brackets.depth += 1;
                }
                (true, b']' | b'}') => {
                    self.brackets.depth = depth.saturating_sub(1);
                    self.entered = self.entered.min(self.brackets.depth);
                }
                _ => {}
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::{Value, json};

    use super::*;
    use crate::tape::tests::{seeded, values};

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn the_cuts_give_the_items(other in values(), items in prop::collection::vec(values(), 0..9), len in 0..400usize) {
            let text = json!({ "x": { "b": [other] }, "a": { "a": [], "b": items }, "z": other }).to_string();
            let mut start = Approach::default().find(text.as_bytes(), &["a".into(), "b".into()]).unwrap();
            let (mut brackets, mut found) = (Brackets { at: start + 1, ..Brackets::default() }, Vec::new());
            while !text[start..].starts_with(']') {
                let end = brackets.find_cut(text.as_bytes(), start + len).unwrap();
                found.extend(serde_json::from_str::<Vec<Value>>(&format!("[{}]", &text[start + 1..end])).unwrap());
                start = end;
            }
            prop_assert_eq!(found, items);
        }
    }
}
