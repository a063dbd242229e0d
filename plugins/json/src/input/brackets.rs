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
    /// That of the open string. Only a lenient text has single ones.
    quote: Option<u8>,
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
            b'"' | b'\'' if self.quote.is_none_or(|open| open == byte) => self.quote = self.quote.xor(Some(byte)),
            _ => return self.quote.is_none(),
        }
        false
    }

    /// Takes a block at once, unless it has an escape or a string in single quotes, or may end the array.
    fn leap(&mut self, block: &[u8; BLOCK]) -> bool {
        if self.is_escaped
            || self.quote == Some(b'\'')
            || block.iter().fold(false, |found, byte| found | (*byte == b'\\'))
        {
            return false;
        }
        let quotes = bits(block, |byte| byte == b'"');
        let strings = [1, 2, 4, 8, 16, 32].into_iter().fold(quotes, |odd, shift| odd ^ (odd << shift));
        let outside = if self.quote.is_some() { strings } else { !strings };
        let mut marks = bits(block, |byte| (byte | 0x20 == b'{') | (byte | 0x20 == b'}') | (byte == b'\'')) & outside;
        let mut depth = self.depth;
        while marks != 0 {
            match block[marks.trailing_zeros() as usize] {
                b'[' | b'{' => depth += 1,
                b'\'' => return false,
                _ if depth == 0 => return false,
                _ => depth -= 1,
            }
            marks &= marks - 1;
        }
        (self.at, self.depth, self.quote) = (self.at + BLOCK, depth, (outside >> (BLOCK - 1) == 0).then_some(b'"'));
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
    /// The quotes of the last string since a comma or bracket. Where an object's value starts, they are those of its
    /// key, if that has any.
    quotes: [usize; 2],
}

impl Approach {
    /// Goes on to the array's opening bracket, and gives its position.
    pub fn find(&mut self, text: &[u8], keys: &[String]) -> Option<usize> {
        while let Some(&byte) = text.get(self.brackets.at) {
            let Brackets { at, depth, quote, .. } = self.brackets;
            match (self.brackets.step(byte), byte) {
                _ if self.brackets.quote != quote => self.quotes = [self.quotes[1], at],
                (true, b',') => self.quotes = [0; 2],
                (true, b'[' | b'{') => {
                    let [open, close] = std::mem::take(&mut self.quotes);
                    let key = text.get(open + 1..close);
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

    #[test]
    fn only_the_whole_key_leads_to_the_array() {
        let find = |text: &str| Approach::default().find(text.as_bytes(), &["a".into()]);
        assert_eq!(find(r#"{"a":1,b:[2]}"#), None);
        assert_eq!(find(r#"{"b\"a":[2]}"#), None);
        assert_eq!(find(r#"{'"a"':[2]}"#), None);
        assert_eq!(find(r#"{b:'[','a':[2]}"#), Some(11));
    }

    #[test]
    fn no_string_is_cut_whichever_quotes_it_has() {
        let long = format!("'{}',", "],".repeat(BLOCK));
        for item in [r#"'5" nail]',"#, r#""it's]","#, r"'a\',b',", long.as_str()] {
            let text = format!("[{}0]", item.repeat(40));
            for least in [1, 100, 300] {
                let cut = Brackets::after_opening().find_cut(text.as_bytes(), least);
                assert_eq!(cut, Some(least.next_multiple_of(item.len())), "{item}");
            }
        }
    }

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
