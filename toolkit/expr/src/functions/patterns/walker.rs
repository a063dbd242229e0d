//! Matches an everyday pattern at one place, faster than the `regex` crate where the groups are wanted.
//!
//! It is a backtracking matcher that takes a run of one class in a tight loop, and goes back only where the byte ahead
//! leaves a choice. It declines patterns that it has no operations for, and texts on which it would take more than
//! linear time, so it changes the speed and never the result.

use regex_syntax::hir::{Class, Hir, HirKind, Look, Repetition};

const MAX_OPS: usize = 200;
const MAX_DEPTH: usize = 200;
const MAX_GROUPS: usize = 16;
pub const UNSET: u32 = u32::MAX;

/// Where each group starts and ends.
pub type Slots = [[u32; 2]; MAX_GROUPS];

pub struct Walker {
    ops: Vec<Op>,
    /// For each operation, the bytes with which a match can go on from there.
    ahead: Vec<Bytes>,
    /// It can match only at the start of a text.
    pub is_anchored: bool,
}

enum Op {
    /// Never empty.
    Literal(Box<[u8]>),
    /// `is_final` says that what follows cannot start with a member, so the run never has to give one back.
    Run {
        set: Box<Set>,
        least: usize,
        most: usize,
        is_greedy: bool,
        is_final: bool,
    },
    Save {
        group: usize,
        side: usize,
    },
    /// Tries the first, and then the second.
    Either(usize, usize),
    Jump(usize),
    Start,
    End,
    Match,
}

/// A set of ASCII bytes, and all others as one.
#[derive(Clone, Copy, Default, PartialEq)]
struct Bytes(u128, bool);

impl Bytes {
    fn of(byte: u8) -> Self {
        Self(1u128.unbounded_shl(byte.into()), !byte.is_ascii())
    }

    fn or(self, other: Self) -> Self {
        Self(self.0 | other.0, self.1 | other.1)
    }

    fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0 || (self.1 && other.1)
    }
}

struct Set {
    /// By byte. It is false beyond ASCII.
    table: [bool; 256],
    beyond_ascii: Vec<(char, char)>,
    first: Bytes,
}

impl Set {
    fn of(hir: &Hir) -> Option<Self> {
        let ranges: Vec<(char, char)> = match hir.kind() {
            HirKind::Class(Class::Unicode(class)) => class.iter().map(|range| (range.start(), range.end())).collect(),
            HirKind::Literal(literal) => vec![str::from_utf8(&literal.0).ok()?.parse().ok().map(|c| (c, c))?],
            _ => return None,
        };
        let table = std::array::from_fn(|byte| {
            byte < 128 && ranges.iter().any(|(low, high)| (*low as usize..=*high as usize).contains(&byte))
        });
        let beyond_ascii: Vec<_> = ranges.into_iter().filter(|(_, high)| !high.is_ascii()).collect();
        let members = (0..128).filter(|byte| table[usize::from(*byte)]).map(Bytes::of);
        Some(Self { table, first: members.fold(Bytes(0, !beyond_ascii.is_empty()), Bytes::or), beyond_ascii })
    }

    /// The end and the count of up to `most` members from `at`.
    #[inline(always)]
    fn run(&self, text: &str, mut at: usize, most: usize) -> (usize, usize) {
        let mut count = 0;
        loop {
            let rest = &text.as_bytes()[at..];
            let ascii = self.ascii_run(&rest[..rest.len().min(most - count)]);
            (at, count) = (at + ascii, count + ascii);
            if count == most || rest.get(ascii).is_none_or(u8::is_ascii) {
                return (at, count);
            }
            let Some(next) = text[at..].chars().next().filter(|next| self.holds(*next)) else { return (at, count) };
            (at, count) = (at + next.len_utf8(), count + 1);
        }
    }

    #[inline(always)]
    fn ascii_run(&self, bytes: &[u8]) -> usize {
        // Where a run ends is hard to guess, so there is one branch for eight bytes.
        let (words, rest) = bytes.as_chunks::<8>();
        for (number, word) in words.iter().enumerate() {
            let members = word.iter().rev().fold(0, |bits, byte| bits << 1 | u32::from(self.table[usize::from(*byte)]));
            if members != 0xFF {
                return 8 * number + members.trailing_ones() as usize;
            }
        }
        8 * words.len() + rest.iter().take_while(|byte| self.table[usize::from(**byte)]).count()
    }

    fn holds(&self, character: char) -> bool {
        let range = self.beyond_ascii.partition_point(|(_, high)| *high < character);
        self.beyond_ascii.get(range).is_some_and(|(low, _)| *low <= character)
    }
}

impl Walker {
    /// `source` is in the syntax of the `regex` crate.
    pub fn new(source: &str) -> Option<Self> {
        let hir = regex_syntax::parse(source).ok()?;
        let mut ops = Vec::new();
        compile(&hir, &mut ops)?;
        ops.push(Op::Match);
        let ahead = bytes_ahead(&ops);
        for (op, next) in ops.iter_mut().zip(&ahead[1..]) {
            if let Op::Run { set, least, most, is_final, .. } = op {
                *is_final = least == most || !set.first.meets(*next);
            }
        }
        Some(Self { ops, ahead, is_anchored: hir.properties().look_set_prefix().contains(Look::Start) })
    }

    /// Whether a match starts at `start`, or `None` if it declines.
    #[inline]
    pub fn matches_at(&self, text: &str, start: usize, slots: &mut Slots) -> Option<bool> {
        u32::try_from(text.len()).ok().filter(|len| *len < UNSET)?;
        *slots = [[UNSET; 2]; MAX_GROUPS];
        slots[0][0] = start as u32;
        Walk { walker: self, text, slots, budget: 8 * (text.len() - start) + MAX_OPS }.from(0, start, 0)
    }
}

fn compile(hir: &Hir, ops: &mut Vec<Op>) -> Option<()> {
    let run = |set, least, most, is_greedy| Op::Run { set: Box::new(set), least, most, is_greedy, is_final: false };
    match hir.kind() {
        HirKind::Empty => {}
        HirKind::Literal(literal) if literal.0.len() > MAX_OPS => return None,
        HirKind::Literal(literal) => ops.push(Op::Literal(literal.0.clone())),
        HirKind::Class(_) => ops.push(run(Set::of(hir)?, 1, 1, true)),
        HirKind::Look(Look::Start) => ops.push(Op::Start),
        HirKind::Look(Look::End) => ops.push(Op::End),
        HirKind::Look(_) => return None,
        HirKind::Capture(capture) => {
            let group = Some(capture.index as usize).filter(|group| *group < MAX_GROUPS)?;
            ops.push(Op::Save { group, side: 0 });
            compile(&capture.sub, ops)?;
            ops.push(Op::Save { group, side: 1 });
        }
        HirKind::Concat(parts) => parts.iter().try_for_each(|part| compile(part, ops))?,
        HirKind::Alternation(choices) => {
            let (last, others) = choices.split_last()?;
            let mut exits = Vec::new();
            for choice in others {
                let fork = placeholder(ops);
                compile(choice, ops)?;
                exits.push(placeholder(ops));
                ops[fork] = Op::Either(fork + 1, ops.len());
            }
            compile(last, ops)?;
            exits.into_iter().for_each(|exit| ops[exit] = Op::Jump(ops.len()));
        }
        HirKind::Repetition(repetition) => match Set::of(&repetition.sub) {
            Some(set) => {
                let most = repetition.max.map_or(usize::MAX, |most| most as usize);
                ops.push(run(set, repetition.min as usize, most, repetition.greedy));
            }
            None => compile_repetition(repetition, ops)?,
        },
    }
    (ops.len() <= MAX_OPS).then_some(())
}

fn compile_repetition(Repetition { min, max, greedy, sub }: &Repetition, ops: &mut Vec<Op>) -> Option<()> {
    // Engines disagree on what a round that takes nothing does.
    if *max != Some(1) && sub.properties().minimum_len()? == 0 {
        return None;
    }
    (0..*min).try_for_each(|_| compile(sub, ops))?;
    let mut forks = Vec::new();
    for _ in 0..max.map_or(1, |max| max - min) {
        forks.push(placeholder(ops));
        compile(sub, ops)?;
    }
    ops.extend(max.is_none().then(|| Op::Jump(forks[0])));
    let exit = ops.len();
    for fork in forks {
        ops[fork] = if *greedy { Op::Either(fork + 1, exit) } else { Op::Either(exit, fork + 1) };
    }
    Some(())
}

fn placeholder(ops: &mut Vec<Op>) -> usize {
    ops.push(Op::Match);
    ops.len() - 1
}

fn bytes_ahead(ops: &[Op]) -> Vec<Bytes> {
    let mut ahead = vec![Bytes::default(); ops.len()];
    loop {
        let before = ahead.clone();
        for (at, op) in ops.iter().enumerate().rev() {
            ahead[at] = match op {
                Op::Literal(bytes) => Bytes::of(bytes[0]),
                Op::Run { set, least: 0, .. } => set.first.or(ahead[at + 1]),
                Op::Run { set, .. } => set.first,
                Op::Save { .. } | Op::Start => ahead[at + 1],
                Op::Either(first, second) => ahead[*first].or(ahead[*second]),
                Op::Jump(to) => ahead[*to],
                Op::End => Bytes::default(),
                Op::Match => Bytes(u128::MAX, true),
            };
        }
        if ahead == before {
            return ahead;
        }
    }
}

struct Walk<'a> {
    walker: &'a Walker,
    text: &'a str,
    slots: &'a mut Slots,
    /// The count of bytes and of choices that may yet be tried.
    budget: usize,
}

impl Walk<'_> {
    fn from(&mut self, mut op: usize, mut at: usize, depth: usize) -> Option<bool> {
        let (text, ops) = (self.text, &self.walker.ops);
        loop {
            op += 1;
            match &ops[op - 1] {
                Op::Literal(bytes) if bytes.iter().eq(text.as_bytes()[at..].iter().take(bytes.len())) => {
                    at += bytes.len()
                }
                Op::Start if at == 0 => {}
                Op::End if at == text.len() => {}
                Op::Literal(_) | Op::Start | Op::End => return Some(false),
                Op::Save { group, side } => self.slots[*group][*side] = at as u32,
                Op::Jump(to) => op = *to,
                Op::Either(first, _) if self.attempt(*first, at, depth)? => return Some(true),
                Op::Either(_, second) => op = *second,
                Op::Match => {
                    self.slots[0][1] = at as u32;
                    return Some(true);
                }
                Op::Run { set, least, most, is_greedy, is_final } => {
                    let (end, count) = set.run(text, at, *most);
                    self.budget = self.budget.checked_sub(count + 1)?;
                    if count < *least {
                        return Some(false);
                    }
                    if !is_final {
                        let shortest = if count == end - at { at + least } else { set.run(text, at, *least).0 };
                        let mut ends = (shortest..end + 1).filter(|end| text.is_char_boundary(*end));
                        while let Some(end) = if *is_greedy { ends.next_back() } else { ends.next() } {
                            if self.attempt(op, end, depth)? {
                                return Some(true);
                            }
                        }
                        return Some(false);
                    }
                    at = end;
                }
            }
        }
    }

    /// Tries one choice, and leaves the groups as they were if that fails.
    #[inline(always)]
    fn attempt(&mut self, op: usize, at: usize, depth: usize) -> Option<bool> {
        if self.text.as_bytes().get(at).is_some_and(|byte| !self.walker.ahead[op].meets(Bytes::of(*byte))) {
            return Some(false);
        }
        self.budget = self.budget.checked_sub(1).filter(|_| depth < MAX_DEPTH)?;
        let before = *self.slots;
        let matches = self.from(op, at, depth + 1)?;
        if !matches {
            *self.slots = before;
        }
        Some(matches)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::functions::testing::{seeded, text_of};

    fn pattern() -> impl Strategy<Value = String> {
        let atom = prop::sample::select(&["a", "b", "é", "ab", "[ab]", "[^a]", ".", r"\A", r"\z"][..]);
        let count = prop::sample::select(&["", "", "*", "+", "?", "*?", "+?", "??", "{2}", "{1,2}", "{0,2}?"][..]);
        atom.prop_map(str::to_owned).prop_recursive(4, 16, 3, move |inner| {
            let parts = prop::collection::vec(inner, 1..4);
            (prop::sample::select(&["(", "(?:"][..]), parts, prop::sample::select(&["", "", "|"][..]), count.clone())
                .prop_map(|(open, parts, between, count)| format!("{open}{}){count}", parts.join(between)))
        })
    }

    #[test]
    fn a_text_that_would_take_long_is_declined() {
        let walker = Walker::new(r"\A(a+)+b").unwrap();
        assert_eq!(walker.matches_at(&"a".repeat(50), 0, &mut Slots::default()), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 1500, ..seeded() })]

        #[test]
        fn groups_agree_with_the_regex_crate(
            parts in prop::collection::vec(pattern(), 1..4),
            texts in prop::collection::vec(prop_oneof![text_of("aabbé", 6), text_of("aaaaaaaabé", 20)], 12),
        ) {
            let source = parts.concat();
            let (regex, walker, mut slots) = (regex::Regex::new(&source).unwrap(), Walker::new(&source), Slots::default());
            for text in texts {
                let Some(matches) = walker.as_ref().and_then(|it| it.matches_at(&text, 0, &mut slots)) else { continue };
                let expected = regex.captures(&text).filter(|groups| groups.get_match().start() == 0);
                prop_assert_eq!(matches, expected.is_some(), "{} on {}", source, text);
                for (group, slot) in expected.iter().flat_map(|groups| groups.iter().zip(slots)) {
                    let expected = group.map_or([UNSET; 2], |group| [group.start() as u32, group.end() as u32]);
                    prop_assert_eq!(slot, expected, "{} on {}", source, text);
                }
            }
        }
    }
}
