//! Keeps what belongs to a file as a whole, and to no key: its opening comment, the comments between its tables, and
//! how its lines end.

use std::collections::{BTreeMap, HashMap};

use samovar_plugin_api::{Error, Result};
use toml_edit::{DocumentMut, Item, RawString, Table};

pub struct Text<'a> {
    original: &'a str,
    /// The byte order mark and the opening comment.
    opening: &'a str,
    pub document: DocumentMut,
    /// The comments that a blank line sets off from the next heading, by the position of that.
    detached: BTreeMap<isize, String>,
}

impl<'a> Text<'a> {
    pub fn parse(original: &'a str) -> Result<Self> {
        let body = original.trim_start_matches('\u{feff}');
        let (mut comments, mut set_off) = (0, None);
        for line in body.split_inclusive('\n').take_while(|line| line.trim_start().chars().take(1).all(|c| c == '#')) {
            comments += line.len();
            set_off = (line.trim().is_empty() && body[..comments].contains('#')).then_some(comments).or(set_off);
        }
        let (opening, rest) = original.split_at(original.len() - body.len() + set_off.unwrap_or(comments));
        // A table that is first now needs a blank line if another gets before it.
        let gap = if body[comments..].trim_start().starts_with('[') { "\n" } else { "" };
        let document = format!("{gap}{rest}").parse::<DocumentMut>();
        let mut document =
            document.map_err(|cause| Error::new(format!("this is not valid TOML: {}", cause.message())))?;
        let mut detached = BTreeMap::new();
        each_heading(document.as_item_mut(), &mut |table| {
            let prefix = of(table.decor().prefix()).replace('\r', "");
            let comments = prefix.rfind("\n\n").map(|end| prefix[..=end].to_owned()).filter(|part| part.contains('#'));
            detached.extend(table.position().zip(comments));
        });
        Ok(Self { original, opening, document, detached })
    }

    pub fn print(mut self) -> String {
        self.rescue_comments();
        let (opening, body) = (self.opening.replace("\r\n", "\n"), self.document.to_string());
        let gap = if opening.contains('#') && !opening.ends_with('\n') { "\n" } else { "" };
        self.with_line_ends(format!("{opening}{gap}{}", body.trim_start_matches('\n')))
    }

    /// Hands the detached comments of tables that are gone to the next one.
    fn rescue_comments(&mut self) {
        let mut left = Vec::new();
        each_heading(self.document.as_item_mut(), &mut |table| left.extend(table.position()));
        left.sort_unstable();
        let mut inherited: HashMap<Option<isize>, String> = HashMap::new();
        for (position, comments) in &self.detached {
            if let Err(next) = left.binary_search(position) {
                inherited.entry(left.get(next).copied()).or_default().push_str(comments);
            }
        }
        if let Some(comments) = inherited.remove(&None) {
            self.document.set_trailing(comments + of(Some(self.document.trailing())));
        }
        each_heading(self.document.as_item_mut(), &mut |table| {
            if let Some(comments) = inherited.remove(&table.position()) {
                let prefix = comments + of(table.decor().prefix());
                table.decor_mut().set_prefix(prefix);
            }
        });
    }

    /// A line ends as it did, and a new one as the first does.
    fn with_line_ends(&self, text: String) -> String {
        if !self.original.contains("\r\n") {
            return text;
        }
        let lines = || self.original.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        let known: HashMap<&str, &str> = lines().map(|line| (line.trim_end_matches(['\r', '\n']), line)).collect();
        let usual = if lines().take(1).any(|line| line.ends_with("\r\n")) { "\r\n" } else { "\n" };
        text.lines().flat_map(|line| known.get(line).map_or([line, usual], |known| [known, ""])).collect()
    }
}

/// The blanks and comments of a decoration.
pub fn of(part: Option<&RawString>) -> &str {
    part.and_then(RawString::as_str).unwrap_or_default()
}

/// Makes the tables within `item` change places, so that they are written in their present order.
pub fn renumber(item: &mut Item) {
    let mut positions = Vec::new();
    each_heading(item, &mut |table| positions.extend(table.position()));
    positions.sort_unstable();
    // Tables of one position are written in their order, so those that are new need none of their own.
    let (mut positions, mut last) = (positions.into_iter(), None);
    each_heading(item, &mut |table| {
        last = positions.next().or(last);
        table.set_position(last);
    });
}

fn each_heading(item: &mut Item, visit: &mut dyn FnMut(&mut Table)) {
    let mut within = |table: &mut Table| {
        if !table.is_dotted() && !table.is_implicit() {
            visit(table);
        }
        table.iter_mut().for_each(|(_, item)| each_heading(item, visit));
    };
    match item {
        Item::Table(table) => within(table),
        Item::ArrayOfTables(tables) => tables.iter_mut().for_each(within),
        _ => {}
    }
}
