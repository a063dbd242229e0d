//! Finds passwords by how they are written, in text that may be too broken to take apart.

use std::ops::Range;

/// Whether a variable, key or option of this name holds a password, by the look of it.
pub fn names_a_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let last_word = name.rsplit(['_', '-', '.']).next().unwrap_or_default();
    ["password", "passwd", "passphrase", "pwd", "secret", "token"].iter().any(|end| name.ends_with(end))
        || ["pass", "pw"].contains(&last_word)
}

/// Whether a variable seems to hold a password. A short value is not taken for one, as the name may be `USE_PASSWORD`.
pub fn holds_a_secret(name: &str, value: &str) -> bool {
    value.starts_with(super::encrypted::PREFIX) || value.len() >= 6 && names_a_secret(name)
}

/// Where a URL, of ours or of JDBC, has passwords. In doubt a span is too long.
pub fn passwords(url: &str) -> Vec<Range<usize>> {
    let mut spans: Vec<Range<usize>> = before_host(url).into_iter().collect();
    let mut done = spans.first().map_or(0, |span| span.end);
    for (at, _) in url.match_indices('=') {
        let before = url[..at].trim_end();
        let lead = before.trim_end_matches(|letter: char| letter.is_ascii_alphanumeric() || "_-.".contains(letter));
        if at >= done && names_a_secret(&before[lead.len()..]) {
            let value = &url[at + 1..];
            let end = match lead.ends_with(['?', '&']) {
                true => value.find('&'),
                false => end_of_property(value),
            };
            done = at + 1 + end.unwrap_or(value.len());
            spans.push(at + 1..done);
        }
    }
    spans.retain(|span| !span.is_empty());
    spans
}

/// In `//user:password@host`, or in Oracle's `thin:user/password@host`.
fn before_host(url: &str) -> Option<Range<usize>> {
    let (start, separator) = match url.find("jdbc:oracle:") {
        Some(at) => (at, '/'),
        None => (url.find("://")? + 3, ':'),
    };
    let rest = &url[start..];
    // An `@` in the value of an option, such as a mail address, ends no password, unless no other one does.
    let options = rest.find('=').unwrap_or(rest.len());
    let has_options = rest[..options].contains(['?', ';']) && rest[..options].contains(['/', ';', '@']);
    let end = if has_options { rest[..options].rfind('@') } else { rest.rfind('@') }?;
    Some(start + rest[..end].find(separator)? + 1..start + end)
}

/// The `;` that ends a value which may stand in braces, where `}}` is one brace.
pub fn end_of_property(value: &str) -> Option<usize> {
    let mut in_braces = value.starts_with('{');
    let ends = |(_, letter): &(usize, char)| {
        in_braces ^= *letter == '}' && value.starts_with('{');
        *letter == ';' && !in_braces
    };
    value.char_indices().find(ends).map(|(at, _)| at)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passwords_in_valid_and_broken_urls() {
        let cases: [(&str, &[&str]); 8] = [
            ("postgres://ann:p@s/s?x@host:5432/db?tls=off", &["p@s/s?x"]),
            ("postgres://ann:abc=@host/db", &["abc="]),
            ("postgres://host:5432/db?user=a@b.org&password=x;y&sslpassword=z", &["x;y", "z"]),
            ("postgres://ann@host:5432/db", &[]),
            ("jdbc:sqlserver://host:1433;user=a@b;Password={x;}}y};a=b", &["{x;}}y}"]),
            ("jdbc:oracle:thin:scott/tiger@//host:1521/orders", &["tiger"]),
            ("jdbc:oracle:thin:@//host:1521/orders", &[]),
            ("odbc:DSN=x;PWD=a&b", &["a&b"]),
        ];
        for (url, expected) in cases {
            assert_eq!(passwords(url).into_iter().map(|span| &url[span]).collect::<Vec<_>>(), expected, "{url}");
        }
    }
}
