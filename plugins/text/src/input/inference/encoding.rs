//! Finds the encoding of a file, or asks for it: bytes that are not UTF-8 do not say what they are.

use std::fs::File;
use std::io::Read;

use samovar_plugin_api::inference::{Answer, Options, Question};
use samovar_plugin_api::{Error, Result};
use samovar_toolkit::encoding::Encoding;
use samovar_toolkit::guessing::quoted;

use super::{Proposal, Top};
use crate::input::reader::top;
use crate::scan;

/// The likeliest first.
const USUAL: [(&str, &str); 9] = [
    ("windows-1252", "Western"),
    ("windows-1250", "Central European"),
    ("windows-1251", "Cyrillic"),
    ("windows-1254", "Turkish"),
    ("IBM850", "DOS"),
    ("Shift_JIS", "Japanese"),
    ("GBK", "Chinese"),
    ("Big5", "traditional Chinese"),
    ("EUC-KR", "Korean"),
];
/// It costs little to check this much, even past the sample.
const CHECKED_BYTES: usize = 16 << 20;
const TELLING_LINES: usize = 200;

/// Gives the top of the file, decoded.
pub fn settle(proposal: &mut Proposal) -> Result<Top> {
    let mut start = Vec::new();
    // A file that cannot be read gets its error from the reader.
    let _ = File::open(proposal.files[0].readable()).and_then(|file| file.take(3).read_to_end(&mut start));
    let marked = Encoding::from_bom(&start).map(|(encoding, _)| encoding);
    if marked.is_none() && !proposal.probe.is_set("encoding") {
        let top = proposal.top()?;
        if let Some(encoding) = unmarked_utf16(&top.text) {
            choose(proposal, encoding);
        } else if top.text.iter().take(4096).filter(|&&byte| byte < b'\t').count() > 8 {
            return Err(Error::new(format!("{} is not a text file", proposal.files[0].path.display())));
        } else {
            ask_unless_utf8(proposal)?;
        }
    }
    let name = match marked {
        Some(encoding) => format!("{}, with a byte order mark", encoding.name()),
        None => proposal.spec()?.encoding.name().to_owned(),
    };
    proposal.found("Encoding", name);
    proposal.top()
}

fn choose(proposal: &mut Proposal, name: &str) {
    proposal.request.reading.encoding = Some(name.into());
    proposal.set("encoding", name);
}

/// Separators, digits and line ends each have a zero byte on the same side.
fn unmarked_utf16(text: &[u8]) -> Option<&'static str> {
    let text = &text[..text.len().min(4096)];
    let zeros = |side| text.iter().skip(side).step_by(2).filter(|&&byte| byte == 0).count();
    let is_upper = |side: usize| zeros(side) > text.len() / 8 && zeros(1 - side) <= zeros(side) / 16;
    [(1, "UTF-16LE"), (0, "UTF-16BE")].into_iter().find(|(side, _)| is_upper(*side)).map(|(_, name)| name)
}

fn ask_unless_utf8(proposal: &mut Proposal) -> Result<()> {
    let (mut odd, mut first, mut has_utf8) = (Vec::new(), None, false);
    let (mut bytes, mut lines) = (0, 0);
    top::lines(&proposal.spec()?, proposal.files[0].clone(), |text| {
        if let Err(cause) = str::from_utf8(text) {
            let before = &text[..cause.valid_up_to()];
            has_utf8 |= first.is_none() && !before[..scan::whole_lines(before)].is_ascii();
            first.get_or_insert(lines + 1 + scan::count_lines(before));
            let invalid = text.split(|&byte| scan::is_break(byte)).filter(|line| str::from_utf8(line).is_err());
            odd.extend(invalid.take(TELLING_LINES).map(<[u8]>::to_vec));
        }
        has_utf8 |= first.is_none() && !text.is_ascii();
        (bytes, lines) = (bytes + text.len(), lines + scan::count_lines(text));
        odd.len() < TELLING_LINES && (bytes < CHECKED_BYTES || proposal.probe.rows.is_none_or(|rows| lines <= rows))
    })?;
    let Some(line) = first else { return Ok(()) };

    let answer = |(name, script): (&str, &str)| {
        let encoding = Encoding::named(name).ok()?;
        let decoded = odd.iter().map(|line| encoding.decode(line).ok()).collect::<Option<Vec<_>>>()?;
        let is_edge = |c: char| matches!(c, ',' | ';' | '|' | '\t' | '"');
        let example = quoted(decoded.first()?.split(is_edge).find(|value| !value.is_ascii())?.trim());
        let changes = Options::from_iter([("encoding".into(), name.into())]);
        Some((name.to_owned(), Answer { label: format!("{name} ({script})"), example, changes }))
    };
    let (names, answers): (Vec<_>, _) = USUAL.into_iter().filter_map(answer).unzip();
    names.iter().take(1).for_each(|name| choose(proposal, name));
    let text = format!("line {line} is not UTF-8: in which encoding does it read right?");
    proposal.inference.questions.extend((!names.is_empty()).then_some(Question { text, column: None, answers }));
    if has_utf8 {
        let remark =
            "earlier lines hold letters in UTF-8, so the file may mix encodings, and none reads all of it right";
        proposal.inference.remarks.push(remark.into());
        proposal.set("force-encoding", true);
    }
    Ok(())
}
