//! Reads secrets, and keeps them out of what is shown.
//!
//! The secrets that were met are known to the whole process, since its runs share one terminal and one log.

pub(crate) mod encrypted;
pub(crate) mod masking;
pub(crate) mod spotting;
pub(crate) mod withholding;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

use parking_lot::RwLock;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use samovar_plugin_api::{Error, Result};

use crate::model::Outside;

/// Each secret in each of its spellings.
static KNOWN: RwLock<BTreeSet<String>> = RwLock::new(BTreeSet::new());

/// What a part of a URL must have escaped.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
/// A shorter secret is blanked only where it stands alone, or it would eat into every other word.
const MIN_INSIDE_WORDS: usize = 5;

impl Outside {
    /// A relative path starts at `folder`.
    pub(crate) fn read(&self, folder: &Path) -> Result<String> {
        match self {
            Self::Env(name) => match std::env::var_os(name).map(|value| value.into_string()) {
                Some(Ok(value)) => Ok(value),
                Some(Err(_)) => Err(Error::new(format!("the environment variable `{name}` is not valid UTF-8"))),
                None => Err(Error::new(format!("the environment variable `{name}` is not set"))),
            },
            Self::File(path) => {
                let text = crate::load::read(&folder.join(path))?;
                let line = text.strip_suffix('\n').map(|line| line.strip_suffix('\r').unwrap_or(line));
                Ok(line.unwrap_or(&text).to_owned())
            }
        }
    }
}

/// From now on [`blank_secrets`] knows `secret`: as it is, escaped as in a URL or in quotes, and `Encrypted`.
pub(crate) fn remember(secret: &str) {
    if let Some(digits) = secret.strip_prefix(encrypted::PREFIX) {
        add([digits.trim().to_owned()]);
        return encrypted::decode(secret, None).iter().for_each(|plain| remember_plain(plain));
    }
    remember_plain(secret);
}

/// The password that `text` stands for, which is remembered.
pub(crate) fn revealed(text: &str, variables: &crate::host::Variables) -> Result<String> {
    remember(text);
    let seed = text.starts_with(encrypted::PREFIX).then(|| variables.kettle_setting(encrypted::SEED_VARIABLE));
    encrypted::decode(text, seed.flatten().as_deref()).inspect(|password| remember(password))
}

/// From now on [`blank_secrets`] knows what is secret in a value from the command line, however short that is.
pub fn keep_if_secret(name: &str, value: &str) {
    let is_switch = ["y", "n", "yes", "no", "true", "false", "0", "1"].iter().any(|it| value.eq_ignore_ascii_case(it));
    let is_secret = spotting::holds_a_secret(name, value) || spotting::names_a_secret(name) && !is_switch;
    if is_secret && crate::template::sole_variable(value).is_none() {
        remember(value);
    }
    remember_in_url(value);
}

/// Remembers the passwords that stand in `url`, which need not be valid.
pub(crate) fn remember_in_url(url: &str) {
    for password in spotting::passwords(url).into_iter().map(|span| &url[span]) {
        if crate::template::sole_variable(password).is_none() {
            add([password.to_owned()]);
            remember(&percent_decode_str(password).decode_utf8_lossy());
        }
    }
}

/// As [`remember_in_url`], and the signature or the key in a web address too.
pub(crate) fn remember_in_address(address: &str) {
    remember_in_url(address);
    let query = address.split_once('?').map_or("", |(_, query)| query);
    for (name, value) in query.split('&').filter_map(|pair| pair.split_once('=')) {
        if ["sig", "signature", "key", "token", "credential"].iter().any(|end| name.to_lowercase().ends_with(end)) {
            remember(value);
        }
    }
}

fn remember_plain(secret: &str) {
    if !secret.trim().is_empty() {
        let quoted = format!("{secret:?}");
        let escaped = [RESERVED, NON_ALPHANUMERIC].map(|set| utf8_percent_encode(secret, set).to_string());
        add([secret.to_owned(), quoted[1..quoted.len() - 1].to_owned()]);
        add(escaped.into_iter().chain(encrypted::digits(secret)));
    }
}

fn add(spellings: impl IntoIterator<Item = String>) {
    // Messages are full of this word, and stars in its place would only give it away.
    let can_hide = |spelling: &String| !spelling.trim().is_empty() && spelling != "password";
    KNOWN.write().extend(spellings.into_iter().filter(can_hide));
}

/// `text` with `***` for each secret that this process has met. All that is logged, shown or kept about a run goes
/// through here, before it is cut short or escaped.
pub fn blank_secrets(text: &str) -> Cow<'_, str> {
    let mut spans = known_in(text);
    if spans.is_empty() {
        return text.into();
    }
    spans.sort_by_key(|span| span.start);
    let (mut blanked, mut done) = (String::new(), 0);
    for span in spans {
        if span.start >= done {
            blanked.extend([&text[done..span.start], "***"]);
        }
        done = done.max(span.end);
    }
    (blanked + &text[done..]).into()
}

/// It grows whenever a secret is met, so that what was kept before can be blanked again.
pub(crate) fn count() -> usize {
    KNOWN.read().len()
}

fn known_in(text: &str) -> Vec<Range<usize>> {
    let counts = |span: &Range<usize>| {
        span.len() >= MIN_INSIDE_WORDS
            || !text[..span.start].ends_with(char::is_alphanumeric)
                && !text[span.end..].starts_with(char::is_alphanumeric)
    };
    let known = KNOWN.read();
    let found = known.iter().flat_map(|secret| text.match_indices(secret.as_str()));
    found.map(|(at, secret)| at..at + secret.len()).filter(counts).collect()
}

/// Blanks all parts of an error but its excerpt, which is masked when it is shown.
pub(crate) fn blank_error(mut error: Error) -> Error {
    let details = &mut *error;
    let optional = [&mut details.field, &mut details.value, &mut details.help, &mut details.file].into_iter();
    let optional = optional.chain(details.values.iter_mut().map(|(_, value)| value));
    for text in optional.flatten().chain([&mut details.message]) {
        *text = blank_secrets(text).into_owned();
    }
    details.others = std::mem::take(&mut details.others).into_iter().map(blank_error).collect();
    error
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_is_blanked() {
        remember("Encrypted 2be98afc86aa7f2e4b84aad62db86e283");
        remember_in_url("postgres://ann:k%40t%22ze%2f7@host/db");
        let text = r#"s3cret-9, Encrypted 2be98afc86aa7f2e4b84aad62db86e283, k@t"ze/7 "k@t\"ze/7" k%40t%22ze%2F7."#;
        assert_eq!(blank_secrets(text), r#"***, Encrypted ***, *** "***" ***."#);
    }

    #[test]
    fn a_short_secret_spares_other_words_and_overlapping_ones_leave_nothing() {
        ["qz", "wolf-moon", "moon-rise"].into_iter().for_each(remember);
        assert_eq!(blank_secrets("qz aqzb wolf-moon-rise!"), "*** aqzb ***!");
    }
}
