//! A compiled Java regular expression, and the ways to search with one.

use std::ops::Range;

use samovar_plugin_api::{Error, Result};

use super::syntax::{Rewritten, Texts, rewrite};
use super::walker::{Slots, UNSET, Walker};
use crate::library::Text;

const MAX_LENGTH: usize = 100_000;

/// A regular expression with the syntax and the meaning of Java's. Flags go in front, as in `(?i)`.
pub struct Pattern {
    engine: Engine,
    /// Stands in for an engine that backtracks only for the sake of `^` and `$`, wherever a text is one line.
    one_line: Option<Engine>,
}

enum Engine {
    Linear(regex::Regex, Option<Walker>),
    Backtracking(fancy_regex::Regex),
}

/// Where each group of a match is, the whole match first.
pub type Groups = Vec<Option<Range<usize>>>;

impl Pattern {
    /// A pattern that is searched for anywhere in a text.
    pub fn new(source: &str) -> Result<Self> {
        Self::between("", source, "")
    }

    /// A pattern that must match the whole of a text.
    pub fn whole(source: &str) -> Result<Self> {
        Self::between(r"\A(?:", source, r")\z")
    }

    fn between(before: &str, source: &str, after: &str) -> Result<Self> {
        if source.len() > MAX_LENGTH {
            return Err(Error::new(format!("the regular expression is longer than {MAX_LENGTH} bytes")));
        }
        let compile = || {
            let (any, one_line) = (rewrite(source, Texts::Any)?, rewrite(source, Texts::OneLine)?);
            let build = |rewritten| Engine::new(before, rewritten, after);
            let one_line = (any.backtracks && !one_line.backtracks).then(|| build(&one_line)).transpose()?;
            Ok(Self { engine: build(&any)?, one_line })
        };
        compile().map_err(|cause: Error| {
            Error::new(format!("the regular expression is not valid: {}", cause.message)).with_value(source)
        })
    }

    fn engine_for(&self, text: &str) -> &Engine {
        // 0xC2 and 0xE2 start the line ends beyond ASCII.
        let is_one_line =
            || !text.is_empty() && !text.bytes().fold(false, |any, b| any | matches!(b, b'\n' | b'\r' | 0xC2 | 0xE2));
        self.one_line.as_ref().filter(|_| is_one_line()).unwrap_or(&self.engine)
    }

    pub fn is_match(&self, text: &str) -> Result<bool> {
        match self.engine_for(text) {
            Engine::Linear(regex, walker) => {
                let walker = walker.as_ref().filter(|walker| walker.is_anchored);
                let walked = walker.and_then(|walker| walker.matches_at(text, 0, &mut Slots::default()));
                Ok(walked.unwrap_or_else(|| regex.is_match(text)))
            }
            Engine::Backtracking(regex) => regex.is_match(text).map_err(too_slow),
        }
    }

    /// The groups of the first match.
    pub fn groups(&self, text: &str) -> Result<Option<Groups>> {
        self.groups_from(text, 0)
    }

    /// The groups of the first match that starts at `start` or later.
    pub fn groups_from(&self, text: &str, start: usize) -> Result<Option<Groups>> {
        let mut groups = Groups::new();
        Ok(self.capture(text, start, &mut groups)?.then_some(groups))
    }

    /// Whether a match starts at `start` or later. If so, `groups` are those of the first, in memory that is used again.
    #[inline]
    pub fn capture(&self, text: &str, start: usize, groups: &mut Groups) -> Result<bool> {
        self.engine_for(text).capture(text, start, groups)
    }

    /// The count of groups, the whole match being one.
    pub fn group_count(&self) -> usize {
        match &self.engine {
            Engine::Linear(regex, _) => regex.captures_len(),
            Engine::Backtracking(regex) => regex.captures_len(),
        }
    }

    pub fn group_named(&self, name: &str) -> Option<usize> {
        match &self.engine {
            Engine::Linear(regex, _) => regex.capture_names().position(|known| known == Some(name)),
            Engine::Backtracking(regex) => regex.capture_names().position(|known| known == Some(name)),
        }
    }

    /// Each match in turn. As in Java, an empty match may follow straight on another match.
    pub fn matches<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Result<Range<usize>>> + 'a {
        let engine = self.engine_for(text);
        let mut next = Some(0);
        std::iter::from_fn(move || {
            let found = engine.find(text, next.take()?).transpose()?;
            next = match &found {
                Ok(found) if found.is_empty() => text[found.end..].chars().next().map(|c| found.end + c.len_utf8()),
                Ok(found) => Some(found.end),
                Err(_) => None,
            };
            Some(found)
        })
    }

    /// Appends `text` with its first `most` matches replaced. In `by`, `$1` and `${name}` are groups and `\` escapes.
    pub fn replace(&self, text: &str, by: &str, most: usize, out: &mut Text) -> Result<()> {
        let uses_groups = by.contains('$');
        let (mut copied, mut groups) = (0, Groups::new());
        for found in self.matches(text).take(most) {
            let found = found?;
            out.push_str(&text[copied..found.start]);
            if uses_groups {
                self.capture(text, found.start, &mut groups)?;
            }
            self.expand(by, text, &groups, out).map_err(|error| error.with_value(by))?;
            out.make_room(0)?;
            copied = found.end;
        }
        out.push_str(&text[copied..]);
        Ok(())
    }

    fn expand(&self, mut by: &str, text: &str, groups: &Groups, out: &mut Text) -> Result<()> {
        while let Some(at) = by.find(['\\', '$']) {
            out.push_str(&by[..at]);
            let after = &by[at + 1..];
            if by[at..].starts_with('\\') {
                let escaped = after.chars().next().ok_or_else(|| Error::new(r"the replacement ends in a lone `\`"))?;
                out.push(escaped);
                by = &after[escaped.len_utf8()..];
            } else {
                let group;
                (group, by) = self.group_reference(after).ok_or_else(|| {
                    Error::new("a `$` in the replacement names no group").with_help(r"write `\$` for a dollar sign")
                })?;
                out.push_str(groups.get(group).cloned().flatten().map_or("", |group| &text[group]));
                out.make_room(0)?;
            }
        }
        out.push_str(by);
        Ok(())
    }

    /// The group that `text` starts by naming, and what follows. A number is as long as there is a group for.
    fn group_reference<'a>(&self, text: &'a str) -> Option<(usize, &'a str)> {
        if let Some((name, rest)) = text.strip_prefix('{').and_then(|text| text.split_once('}')) {
            return Some((self.group_named(name)?, rest));
        }
        let digits = text.bytes().take(9).take_while(u8::is_ascii_digit).count();
        let numbers = (1..=digits).filter_map(|length| Some((text[..length].parse().ok()?, &text[length..])));
        numbers.take_while(|(number, _)| *number < self.group_count()).last()
    }
}

impl Engine {
    fn new(before: &str, pattern: &Rewritten, after: &str) -> Result<Self> {
        let source = [before, &pattern.source, after].concat();
        // The crates' messages quote the rewritten pattern, which the user has never seen, and end in the cause.
        let cause = |message: String| Error::new(message.rsplit(": ").next().unwrap_or_default().to_lowercase());
        if pattern.backtracks {
            fancy_regex::Regex::new(&source).map(Self::Backtracking).map_err(|error| cause(error.to_string()))
        } else {
            let regex = regex::Regex::new(&source).map_err(|error| cause(error.to_string()))?;
            Ok(Self::Linear(regex, Walker::new(&source)))
        }
    }

    fn find(&self, text: &str, from: usize) -> Result<Option<Range<usize>>> {
        Ok(match self {
            Self::Linear(regex, _) => regex.find_at(text, from).map(|found| found.range()),
            Self::Backtracking(regex) => regex.find_from_pos(text, from).map_err(too_slow)?.map(|found| found.range()),
        })
    }

    #[inline]
    fn capture(&self, text: &str, from: usize, groups: &mut Groups) -> Result<bool> {
        groups.clear();
        match self {
            Self::Linear(regex, walker) => {
                let mut slots = Slots::default();
                let walked =
                    walker.as_ref().and_then(|it| Some((it.matches_at(text, from, &mut slots)?, it.is_anchored)));
                match walked {
                    Some((true, _)) => {
                        let range = |&[start, end]: &[u32; 2]| (end != UNSET).then_some(start as usize..end as usize);
                        groups.extend(slots.iter().take(regex.captures_len()).map(range));
                    }
                    Some((false, true)) => {}
                    _ => {
                        let all = regex.captures_at(text, from);
                        groups.extend(all.iter().flat_map(|all| all.iter()).map(|group| Some(group?.range())));
                    }
                }
            }
            Self::Backtracking(regex) => {
                let all = regex.captures_from_pos(text, from).map_err(too_slow)?;
                groups.extend(all.iter().flat_map(|all| all.iter()).map(|group| Some(group?.range())));
            }
        }
        Ok(!groups.is_empty())
    }
}

fn too_slow(_: fancy_regex::Error) -> Error {
    Error::new("the regular expression takes too many steps on this text")
        .with_help("a pattern with no look-around and no back-references has no such limit")
}
