//! Shows how the rows that came differ from those that a test expects.

use std::time::{Duration, Instant};

use samovar_engine::printable;
use samovar_engine::testing::Difference;
use similar::{Algorithm, ChangeTag, capture_diff_slices_deadline, group_diff_ops};

/// How many equal rows are shown around those that differ.
const CONTEXT: usize = 2;
const MAX_LINES: usize = 60;
/// After this, the difference that is shown need not be the smallest.
const PATIENCE: Duration = Duration::from_secs(1);

pub fn shown(Difference { output, expected, got }: &Difference) -> String {
    let (old, new) = (expected.lines(got), got.lines(expected));
    let (names, old, new) = (&new[0], &old[1..], &new[1..]);
    let changes = capture_diff_slices_deadline(Algorithm::Myers, old, new, Some(Instant::now() + PATIENCE));
    let mut lines = Vec::new();
    for group in group_diff_ops(changes, CONTEXT) {
        lines.extend(group.first().filter(|first| first.new_range().start > 0).map(|_| "  ...".to_owned()));
        for change in group.iter().flat_map(|change| change.iter_changes(old, new)) {
            let mark = match change.tag() {
                ChangeTag::Equal => ' ',
                ChangeTag::Delete => '-',
                ChangeTag::Insert => '+',
            };
            lines.push(format!("{mark} {}", change.value_ref()));
        }
    }
    if lines.len() > MAX_LINES {
        let more = format!("  ... and {} more lines", lines.len() - MAX_LINES);
        lines.splice(MAX_LINES.., [more]);
    }
    let title = format!("the rows of `{}` differ (- expected, + came):", printable(output));
    [title, format!("  {names}")].into_iter().chain(lines).collect::<Vec<_>>().join("\n")
}
