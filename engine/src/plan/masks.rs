//! Date masks that are valid, and yet almost surely a slip: `YYYY-MM-DD` reads every date as one in January.

use serde_json::Value;

/// A warning for each such mask among the options of a step, at any depth.
pub fn warnings(options: &Value) -> Vec<String> {
    match options {
        Value::Array(items) => items.iter().flat_map(warnings).collect(),
        Value::Object(table) => {
            let own = table.get("mask").and_then(Value::as_str).and_then(warning);
            own.into_iter().chain(table.values().flat_map(warnings)).collect()
        }
        _ => Vec::new(),
    }
}

fn warning(mask: &str) -> Option<String> {
    let unquoted: String = mask.split('\'').step_by(2).collect();
    let has = |letters: &str| unquoted.contains(|letter| letters.contains(letter));
    let slips = [
        (has("Y") && has("M") && !has("w"), "`Y` is the year of a week (write `y`)"),
        (has("D") && has("M"), "`D` is the day of the year (write `d`)"),
        (has("m") && has("yY") && !has("MHhkK"), "`m` is the minute (write `M` for the month)"),
    ];
    let slips: Vec<&str> = slips.into_iter().filter_map(|(slipped, hint)| slipped.then_some(hint)).collect();
    // A mask with digits is for numbers, and its letters are literal.
    (!slips.is_empty() && !has("#0")).then(|| format!("in the mask `{mask}`, {}", slips.join(" and ")))
}

#[cfg(test)]
mod tests {
    use super::warning;

    #[test]
    fn slips_are_told_from_masks_that_are_meant() {
        for slip in ["YYYY-MM-dd", "yyyy-MM-DD", "dd/mm/yyyy"] {
            assert!(warning(slip).is_some(), "{slip}");
        }
        for meant in ["yyyy-MM-dd HH:mm", "YYYY-'W'ww", "yyyyDDD HH:mm", "mm:ss", "0.00 DM", "'Day' d MMM"] {
            assert_eq!(warning(meant), None);
        }
    }
}
