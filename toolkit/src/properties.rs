//! The syntax of Java's properties files.

const BLANKS: [char; 3] = [' ', '\t', '\x0c'];

pub struct Entry {
    /// The line on which it starts, from 1.
    pub line: u64,
    pub key: String,
    pub value: String,
}

/// The lines of a text, whether LF, CRLF or CR ends them.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split('\n').flat_map(|line| line.strip_suffix('\r').unwrap_or(line).split('\r'))
}

/// The keys and values of [`entries`].
pub fn parse(text: &str) -> Vec<(String, String)> {
    entries(text).into_iter().map(|entry| (entry.key, entry.value)).collect()
}

/// In the order of the file. A key may come more than once.
pub fn entries(text: &str) -> Vec<Entry> {
    let mut lines = lines(text.trim_start_matches('\u{feff}')).map(|line| line.trim_start_matches(BLANKS)).zip(1..);
    let mut entries = Vec::new();
    while let Some((mut line, number)) = lines.find(|(line, _)| !line.is_empty() && !line.starts_with(['#', '!'])) {
        let mut entry = String::new();
        while (line.len() - line.trim_end_matches('\\').len()) % 2 == 1 {
            entry.push_str(&line[..line.len() - 1]);
            line = lines.next().unwrap_or_default().0;
        }
        entry.push_str(line);

        let mut escaped = false;
        let ends_key = |letter: char| {
            let ends = !escaped && (letter == '=' || letter == ':' || BLANKS.contains(&letter));
            escaped = !escaped && letter == '\\';
            ends
        };
        let (key, rest) = entry.split_at(entry.find(ends_key).unwrap_or(entry.len()));
        let rest = rest.trim_start_matches(BLANKS);
        let value = rest.strip_prefix(['=', ':']).unwrap_or(rest).trim_start_matches(BLANKS);
        entries.push(Entry { line: number, key: unescape(key), value: unescape(value) });
    }
    entries
}

fn unescape(text: &str) -> String {
    // In UTF-16, since two `\u` escapes may make one character.
    let (mut units, mut letters) = (Vec::new(), text.chars());
    while let Some(letter) = letters.next() {
        let letter = match (letter == '\\').then(|| letters.next()).flatten() {
            None => letter,
            Some('t') => '\t',
            Some('n') => '\n',
            Some('r') => '\r',
            Some('f') => '\x0c',
            Some('u') if let Some(Ok(unit)) = letters.as_str().get(..4).map(|hex| u16::from_str_radix(hex, 16)) => {
                units.push(unit);
                letters.nth(3);
                continue;
            }
            Some(other) => other,
        };
        units.extend_from_slice(letter.encode_utf16(&mut [0; 2]));
    }
    String::from_utf16_lossy(&units)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn separators_comments_escapes_and_continued_lines() {
        let text =
            "# no \\\na = 1 \r\n  ! no\nb:x\\\n   y\\\\\nc\\ d\\=e \\u00e9\\ud83d\\ude00\\t\nempty\na/url=jdbc\\:x=y\\";
        let expected = [("a", "1 "), ("b", "xy\\"), ("c d=e", "é😀\t"), ("empty", ""), ("a/url", "jdbc:x=y")];
        assert_eq!(parse(text).iter().map(|(key, value)| (&**key, &**value)).collect::<Vec<_>>(), expected);
    }
}
