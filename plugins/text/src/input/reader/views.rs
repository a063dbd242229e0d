//! Makes a text column from its cells: the hottest loop after the scanner's.
//!
//! A vector kernel makes several views at a time. It checks what the column's safety rests on, and declines the column
//! if a value is out of bounds or cuts a character.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(target_arch = "x86_64")]
mod kernel;

use samovar_plugin_api::arrow::array::ArrayRef;
use samovar_toolkit::columns::SharedText;

use super::cells::Cleaning;
use super::table::Cells;

/// The bytes that should follow the last value of a text, so that any value can be loaded as a whole lane.
pub const SLACK: [u8; 20] = [b' '; 20];

/// The fastest comes first. Each declines if the processor lacks its features.
#[cfg(target_arch = "x86_64")]
const KERNELS: [fn(kernel::Request) -> Option<ArrayRef>; 2] = [avx512::column, avx2::column];

/// The [tidied](Cleaning::tidy) values as views into `text`. An empty one is null.
pub fn column(text: &SharedText, cells: &Cells, cleaning: &Cleaning) -> ArrayRef {
    #[cfg(target_arch = "x86_64")]
    if let Some(column) = KERNELS.iter().find_map(|column| column(kernel::Request { text, cells, cleaning })) {
        return column;
    }
    one_at_a_time(text, cells, cleaning)
}

#[inline(never)]
fn one_at_a_time(text: &SharedText, cells: &Cells, cleaning: &Cleaning) -> ArrayRef {
    let bytes = text.as_str().as_bytes();
    match cleaning.is_idle() {
        true => text.column(cells.ranges(bytes)),
        false => text.column(cells.ranges(bytes).map(|value| cleaning.tidy(bytes, value))),
    }
}

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;
    use samovar_plugin_api::Trim;

    use super::super::table::{Table, Text};
    use super::*;
    use crate::scan::{
        self,
        tests::{dialect, seeded},
    };

    proptest! {
        #![proptest_config(seeded(300))]

        #[test]
        fn each_kernel_agrees_with_the_plain_loop(
            rows in prop::collection::vec([r#"[é -]{0,2}|"?[aé ]{0,15}"#; 2], 1..30),
            null_if in select(&[None, Some(""), Some("-"), Some("É")][..]),
            trim in select(&[Trim::None, Trim::Left, Trim::Both][..]),
        ) {
            let closed = |cell: &str| if cell.starts_with('"') { format!("{cell}\"") } else { cell.to_owned() };
            let lines: String = rows.iter().map(|[left, right]| format!("{},{}\r\n", closed(left), closed(right))).collect();
            let (dialect, text) = (dialect(",", "\"", ""), format!("  {lines}"));
            let table = Table::new(scan::scan(&dialect, text.as_bytes(), 2, true), &dialect, text.as_bytes(), 2);
            let (shared, cleaning) = (SharedText::from(format!("{text}{:20}", "")), Cleaning::new(None, null_if, trim, false));
            for index in 0..3 {
                let cells = table.column(&dialect, &mut Text { read: text.as_bytes(), made: Vec::new() }, index);
                let made = KERNELS.map(|column| column(kernel::Request { text: &shared, cells: &cells, cleaning: &cleaning }));
                let has_features = [is_x86_feature_detected!("avx512vbmi"), is_x86_feature_detected!("avx2")];
                prop_assert_eq!(made.each_ref().map(Option::is_some), has_features);
                for made in made.into_iter().flatten() {
                    made.to_data().validate_full().unwrap();
                    prop_assert_eq!(&made, &one_at_a_time(&shared, &cells, &cleaning));
                }
            }
        }
    }

    #[test]
    fn each_kernel_declines_what_would_be_no_text() {
        let (text, cleaning) =
            (SharedText::from(format!("abécd{:20}", "")), Cleaning::new(None, None, Trim::None, false));
        for (start, end) in [(3, 5), (0, 3), (4, 2), (4, 40), (90, 95)] {
            let cells = &std::iter::once(start..end).collect();
            assert!(
                KERNELS
                    .iter()
                    .all(|column| column(kernel::Request { text: &text, cells, cleaning: &cleaning }).is_none())
            );
        }
    }
}
