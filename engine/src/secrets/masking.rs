//! Hides the secrets in the text of a file of which lines are to be shown. It may be no valid TOML, and its secrets
//! may not be known yet. Each byte keeps its place.

use std::ops::Range;

use samovar_plugin_api::closest;

use super::known_in;
use super::spotting::{names_a_secret, passwords};
use crate::model::Connection;
use crate::schema::Schema;
use crate::template::sole_variable;

pub fn masked_toml(text: &str) -> String {
    let schema = Schema::of::<Connection>();
    let (mut spans, mut start) = (Vec::new(), 0);
    let mut table: Vec<&str> = Vec::new();
    for line in text.split_inclusive('\n') {
        let mut found = Vec::new();
        if let Some(heading) = line.trim().strip_prefix('[') {
            table = heading.trim_matches(['[', ']']).split('.').map(str::trim).collect();
        } else if table.first() == Some(&"steps") {
            // In a script, `token = 1` is no secret.
            found.extend(secret_texts(line));
            found.extend(in_urls(line).filter(|_| line.contains("://")));
        } else {
            let of_connection = table.iter().rev().nth(1) == Some(&"connections");
            // A key that no connection has is likely to be somebody's word for the password.
            let is_strange = |key: &str| of_connection && schema.0["properties"].get(key).is_none();
            found.extend(after_secret_word(line, is_strange).into_iter().chain(in_urls(line)));
        }
        spans.extend(found.into_iter().map(|span| start + span.start..start + span.end));
        start += line.len();
    }
    masked(text, spans)
}

/// With stars for the known secrets, and for the `spans`.
pub fn masked(text: &str, spans: Vec<Range<usize>>) -> String {
    let mut bytes = text.as_bytes().to_vec();
    for span in spans.into_iter().chain(known_in(text)) {
        let hidden = bytes.get_mut(span).unwrap_or_default().iter_mut();
        hidden.filter(|byte| !b"\r\n".contains(byte)).for_each(|byte| *byte = b'*');
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// The passwords of the URLs in a line, also of one that lacks its scheme. A lone quote may be part of a password.
fn in_urls(line: &str) -> impl Iterator<Item = Range<usize>> {
    let ends = line.match_indices(',').map(|(at, _)| at).filter(|at| line[..*at].ends_with(['"', '\'']));
    let mut done = 0;
    ends.chain([line.len()]).flat_map(move |end| {
        let start = std::mem::replace(&mut done, end);
        let value = &line[start..end];
        let mut spans = if value.contains(':') { passwords(value) } else { Vec::new() };
        let bare = value.find(':').zip(value.rfind('@')).filter(|_| !value.contains("://"));
        spans.extend(bare.map(|(colon, at)| colon + 1..at));
        spans.into_iter().map(move |span| start + span.start..start + span.end)
    })
}

fn announces_a_secret(word: &str) -> bool {
    names_a_secret(word) || closest(word, ["password"]).is_some()
}

/// The quoted values of the keys that announce a secret, unless they only name a variable. In doubt one ends late.
fn secret_texts(line: &str) -> impl Iterator<Item = Range<usize>> {
    line.match_indices('=').filter_map(|(at, _)| {
        let key =
            line[..at].trim_end().trim_end_matches(['"', '\'']).rsplit([' ', '\t', '{', ',', '"', '\'']).next()?;
        let value = line[at + 1..].trim_start();
        let quote = value.chars().next().filter(|first| "\"'".contains(*first) && announces_a_secret(key))?;
        let text = &value[1..];
        let is_last = |end: &usize| {
            !text[..*end].ends_with('\\')
                && text[end + 1..].trim_start().chars().next().is_none_or(|next| ",}#".contains(next))
        };
        let len = text.match_indices(quote).map(|(end, _)| end).find(is_last).unwrap_or(text.len());
        sole_variable(&text[..len]).is_none().then(|| line.len() - text.len()..line.len() - text.len() + len)
    })
}

/// The rest of the line after the first word that announces a secret, unless it only says where that is kept.
fn after_secret_word(line: &str, is_strange_key: impl Fn(&str) -> bool) -> Option<Range<usize>> {
    let is_letter = |letter: char| letter.is_alphanumeric() || letter == '_' || letter == '-';
    let (mut rest, mut is_key) = (line, true);
    while let Some(start) = rest.find(is_letter) {
        let (word, after) =
            rest[start..].split_at(rest[start..].find(|it| !is_letter(it)).unwrap_or(rest.len() - start));
        let value = after.trim_start_matches([' ', '\t', '=', ':']);
        let table = value.strip_prefix('{').map(str::trim_start).unwrap_or_default();
        if table.starts_with("env") || table.starts_with("file") {
            rest = table.split_once('}')?.1;
        } else if announces_a_secret(word) || is_key && is_strange_key(word) {
            return Some(line.len() - value.len()..line.len());
        } else {
            rest = after;
        }
        is_key = false;
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passwords_are_masked_in_broken_files_and_other_lines_stay() {
        let lines = [
            ("[connections.db]", "[connections.db]"),
            ("url = 'pg://ann:é/x@host", "url = 'pg://ann:****@host"),
            ("url = 'ann:ab@host'", "url = 'ann:**@host'"),
            ("password = \"a;b", "password = ****"),
            ("pasword: ab", "pasword: **"),
            ("clave = 'ab'", "clave = ****"),
            ("password = { env = 'DB_PASSWORD' }", "password = { env = 'DB_PASSWORD' }"),
            ("url = 'pg://h:1/d', password = { env = 'A' }", "url = 'pg://h:1/d', password = { env = 'A' }"),
            ("url = 'pg://ann:a'b@host'", "url = 'pg://ann:***@host'"),
            ("schema = 'sales'", "schema = 'sales'"),
            ("[steps.a]", "[steps.a]"),
            ("script = 'token = 1'", "script = 'token = 1'"),
            ("b = { pasword = 'ab', user = 'ann' }", "b = { pasword = '**', user = 'ann' }"),
            ("password = 'a'b' x", "password = '******"),
            ("password = '${MAIL_PASSWORD}'", "password = '${MAIL_PASSWORD}'"),
        ];
        let (written, shown): (Vec<_>, Vec<_>) = lines.into_iter().unzip();
        assert_eq!(masked_toml(&written.join("\n")), shown.join("\n"));
    }
}
