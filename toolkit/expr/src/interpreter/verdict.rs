//! Tells Rhai's errors in our words, and which of them fail only the row.

use rhai::{EvalAltResult, Position};
use samovar_plugin_api::{Error, Result};

use super::dynamic::text_of;
use super::{Interpreter, MAX_CALLS, stopped};
use crate::compile::{Part, Phase};
use crate::operators::{null_condition, thrown};
use crate::source::sentence;

/// Why a hook ends a script.
#[derive(Clone, Copy)]
pub(super) enum Stop {
    Skipped,
    Cancelled,
    Endless,
}

impl Interpreter {
    /// The error of the row, unless it was skipped. A script that does not end fails, and so stops the run: it would
    /// hardly end for the next rows either.
    pub(super) fn verdict(&self, cause: &EvalAltResult, part: &Part) -> Result<Option<Error>> {
        let (position, cause, source) = (innermost_position(cause), cause.unwrap_inner(), &part.source);
        let error = match cause {
            EvalAltResult::ErrorTerminated(token, _) => {
                return match token.clone().try_cast() {
                    Some(Stop::Skipped) => Ok(None),
                    Some(Stop::Endless) => Err(self.endless(part, position)),
                    Some(Stop::Cancelled) | None => Err(stopped()),
                };
            }
            EvalAltResult::ErrorTooManyOperations(_) => return Err(self.endless(part, position)),
            EvalAltResult::ErrorDataTooLarge(message, _) => {
                return Err(source.blame(Error::new(message).with_help("look for an endless loop"), position));
            }
            EvalAltResult::ErrorRuntime(value, _) => {
                let message = text_of(value);
                match self.calls.lock().failure.take() {
                    Some((at, error)) if at == position && message.as_ref() == Some(&error.message) => {
                        return Ok(Some(error));
                    }
                    _ => thrown(message.as_deref()),
                }
            }
            EvalAltResult::ErrorMismatchDataType(wanted, given, _) if wanted == "bool" && given == "()" => {
                null_condition()
            }
            EvalAltResult::ErrorMismatchDataType(wanted, ..) if wanted == "string" => {
                Error::new("the key of a map must be text").with_help("make it one, as in `seen[to_string(id)]`")
            }
            EvalAltResult::ErrorDataRace(..) => {
                Error::new("a closure uses the very array or map that it is called for")
                    .with_help("give it a copy under another name, or write a `for` loop")
            }
            EvalAltResult::ErrorStackOverflow(_) => {
                Error::new(format!("functions call each other more than {MAX_CALLS} deep"))
            }
            _ => {
                let message = cause.to_string();
                sentence(message.strip_suffix(&format!(" ({position})")).unwrap_or(&message))
            }
        };
        Ok(Some(source.blame(error, position)))
    }

    fn endless(&self, part: &Part, position: Position) -> Error {
        let (what, taker) = if part.phase == Phase::Row { (" for a row", "one row") } else { ("", "it") };
        let help = format!("look for an endless loop; {taker} may take {} operations", self.meter.allowed_operations());
        let error = Error::new(format!("the script does not come to an end{what}")).with_help(help);
        part.source.blame(error, self.meter.endless_loop().map_or(position, |number| self.loops[number]))
    }
}

/// Where an error arose, or else the nearest call around it whose place is known.
fn innermost_position(cause: &EvalAltResult) -> Position {
    match cause {
        EvalAltResult::ErrorInFunctionCall(_, _, inner, _) => innermost_position(inner).or_else(cause.position()),
        _ => cause.position(),
    }
}
