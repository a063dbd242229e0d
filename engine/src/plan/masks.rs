//! Refuses date masks that are valid, and yet a slip: `YYYY-MM-DD` would read every date as one in January.

use samovar_plugin_api::{Error, Result};
use serde_json::Value;

/// Looks at the options of a step, at any depth.
pub fn refuse_slips(options: &Value) -> Result<()> {
    match options {
        Value::Array(items) => items.iter().try_for_each(refuse_slips),
        Value::Object(table) => match table.get("mask").and_then(Value::as_str).and_then(slip) {
            Some(error) => Err(error),
            None => table.values().try_for_each(refuse_slips),
        },
        _ => Ok(()),
    }
}

fn slip(mask: &str) -> Option<Error> {
    let unquoted: String = mask.split('\'').step_by(2).collect();
    let has = |letters: &str| unquoted.contains(|letter| letters.contains(letter));
    let slips = [
        (has("Y") && has("M") && !has("wy"), "`Y` is the year of a week (write `y`)"),
        (has("D") && has("M") && !has("d"), "`D` is the day of the year (write `d`)"),
        (has("m") && has("yY") && !has("MHhkK"), "`m` is the minute (write `M` for the month)"),
    ];
    let slips: Vec<&str> = slips.into_iter().filter_map(|(slipped, hint)| slipped.then_some(hint)).collect();
    // A mask with digits is for numbers, and its letters are literal.
    (!slips.is_empty() && !has("#0"))
        .then(|| Error::new("the mask would give wrong dates").with_value(mask).with_help(slips.join(", and ")))
}

#[cfg(test)]
mod tests {
    use super::slip;

    #[test]
    fn slips_are_told_from_masks_that_are_meant() {
        for mask in ["YYYY-MM-dd", "yyyy-MM-DD", "dd/mm/yyyy"] {
            assert!(slip(mask).is_some(), "{mask}");
        }
        for meant in ["yyyy-MM-dd HH:mm", "YYYY-'W'ww", "yyyyDDD HH:mm", "mm:ss", "d MMM (D)", "0.00 DM", "'Day' d MMM"]
        {
            assert!(slip(meant).is_none(), "{meant}");
        }
    }
}
