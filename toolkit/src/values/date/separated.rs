//! Reads masks such as `M/d/yyyy H:mm`, whose numbers have one or two digits and one byte between them.

use super::Tail;
use super::kernel::{local_millis, slot_of};
use super::pattern::Token;
use crate::values::Cell;

/// The slot of each part, and the byte that follows it. The last has none.
#[derive(Clone, Debug)]
pub(super) struct Separated(Vec<(usize, Option<u8>)>);

impl Separated {
    pub fn of(tokens: &[Token]) -> Option<Self> {
        let mut parts = Vec::new();
        for pair in tokens.chunks(2) {
            let Token::Number(part, width) = pair[0] else { return None };
            let slot =
                slot_of(part).filter(|slot| (*slot > 0 || width == 4) && parts.iter().all(|(seen, _)| seen != slot))?;
            let separator = match pair.get(1) {
                Some(Token::Literal(text)) if text.len() == 1 && !text.starts_with(|c: char| c.is_ascii_digit()) => {
                    text.bytes().next()
                }
                Some(_) => return None,
                None => None,
            };
            parts.push((slot, separator));
        }
        (tokens.len() % 2 == 1).then_some(Self(parts))
    }

    /// The local milliseconds, if the year has four digits and every part is in range.
    pub fn read(&self, cell: Cell, tail: Tail) -> Option<i64> {
        let text = cell.bytes();
        let digit = |at: usize| if at < text.len() { u32::from(text[at] ^ b'0') } else { 0xFF };
        let (mut values, mut at) = ([1970, 1, 1, 0, 0, 0], 0);
        for &(slot, separator) in &self.0 {
            let (first, second) = (digit(at), digit(at + 1));
            let (mut value, mut valid) =
                (std::hint::select_unpredictable(second < 10, 10 * first + second, first), first < 10);
            at += 1 + usize::from(second < 10);
            if slot == 0 {
                valid &= (second < 10) & (digit(at) < 10) & (digit(at + 1) < 10);
                value = 100 * value + 10 * digit(at) + digit(at + 1);
                at += 2;
            }
            valid &= match separator {
                Some(byte) => digit(at) == u32::from(byte ^ b'0'),
                None => at == text.len() || (digit(at) >= 10 && tail.allows(text.get(at..)?)),
            };
            if !valid {
                return None;
            }
            (values[slot], at) = (value, at + 1);
        }
        local_millis(values)
    }
}
