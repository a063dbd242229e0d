//! Notices a file in UTF-8 under an encoding of one byte a character, in which nearly any bytes are valid.
//!
//! Text in such an encoding is hardly ever valid UTF-8 by chance. It can be, so the step stops and does not guess.

use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::{Error, Planner, Result, Template};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Encoding;

/// The option that goes with `encoding`. A step flattens it into its config.
#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct EncodingCheck {
    /// Under an `encoding` of one byte a character, read a file that looks like UTF-8 with a warning, in place of failing.
    force_encoding: bool,
}

impl EncodingCheck {
    pub fn from_kettle(step: &Element) -> Self {
        let is_utf8 = Encoding::named_or_utf8(step.text("encoding")).is_ok_and(|encoding| encoding.is_utf8());
        Self { force_encoding: !is_utf8 }
    }

    /// For a step that takes the run's encoding unless it names one. That stands for Java's default, so it is forced.
    pub fn or_of_run(self, planner: &Planner, encoding: Option<&Template>) -> Self {
        let is_named = encoding.is_some_and(|name| planner.text(name).map_or(true, |name| !name.trim().is_empty()));
        Self { force_encoding: self.force_encoding || !is_named }
    }

    /// The warning or the error for the file `name`, going by the `start` of its bytes.
    pub fn judge(self, name: &str, start: &[u8], encoding: &Encoding) -> Result<Option<String>> {
        let is_at_stake = encoding.is_single_byte() && Encoding::from_bom(start).is_none();
        let Some(character) = is_at_stake.then(|| first_of_several_bytes(start)).flatten() else { return Ok(None) };
        let message =
            format!("{name} looks like UTF-8, but is read as {}, which garbles its {character:?}", encoding.name());
        if self.force_encoding {
            return Ok(Some(message));
        }
        let help = format!("set `encoding = \"UTF-8\"`, or `force-encoding = true` if it is {}", encoding.name());
        Err(Error::new(message).with_key("encoding").with_help(help))
    }
}

/// The first character beyond ASCII, if all of `start` is UTF-8. Its last character may be cut off.
fn first_of_several_bytes(start: &[u8]) -> Option<char> {
    let text = match str::from_utf8(start) {
        Err(cause) if cause.error_len().is_none() => str::from_utf8(&start[..cause.valid_up_to()]),
        whole => whole,
    };
    text.ok()?.chars().find(|character| !character.is_ascii())
}
