//! The builders of text columns against plain strings and Arrow's own validation.

use proptest::prelude::*;
use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::{Array, StringViewArray};

use super::*;
use crate::seeded;

fn texts_of(column: &ArrayRef) -> Vec<Option<&str>> {
    column.to_data().validate_full().unwrap();
    column.as_string_view().iter().collect()
}

fn any_texts() -> impl Strategy<Value = Vec<Option<String>>> {
    prop::collection::vec(prop::option::weighted(0.8, "[a-c,\0]{0,13}|[a-z,é😀]{0,24}"), 1..12)
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn builders_hold_what_was_pushed(texts in any_texts()) {
        let texts: Vec<_> = texts.iter().map(Option::as_deref).collect();
        let shared = SharedText::from(texts.iter().flatten().copied().collect::<String>());
        let (mut copies, mut views, mut end) = (TextBuilder::default(), TextViews::new(&shared, 0), 0);
        for text in &texts {
            copies.push_option(*text);
            let start = end;
            end += text.map_or(0, str::len);
            views.extend(std::iter::once(start..end));
        }
        let copies = copies.finish();
        let views = views.into_builder().finish_with(copies.nulls().cloned());
        for column in [copies, views] {
            prop_assert_eq!(&texts_of(&column), &texts);
            prop_assert!(cells(column.as_string_view()).map(Cell::bytes).eq(texts.iter().map(|t| t.unwrap_or("").as_bytes())));
        }
    }

    #[test]
    fn parts_are_those_of_a_plain_split(
        texts in any_texts(),
        longest in prop::sample::select(&[7, usize::MAX][..]),
        delimiter in prop::sample::select(&b",a\0"[..]),
    ) {
        let cut = |text: String| text[..text.floor_char_boundary(longest)].to_owned();
        let texts: Vec<_> = texts.into_iter().map(|text| text.map(cut)).collect();
        let source = StringViewArray::from(texts.clone()).slice(1, texts.len() - 1);
        for (number, column) in split_at_ascii(&source, delimiter, 4).iter().enumerate() {
            let parts = source.iter().map(|text| text?.split(char::from(delimiter)).nth(number).filter(|part| !part.is_empty()));
            prop_assert_eq!(texts_of(column), parts.collect::<Vec<_>>());
        }
    }

    #[test]
    fn pieces_are_substrings(texts in any_texts(), skipped in 0..6_usize) {
        let source = StringViewArray::from(texts);
        let (mut pieces, mut expected) = (Pieces::new(&source), Vec::new());
        for row in 0..source.len() {
            let text = source.value(row);
            let start = text.char_indices().nth(skipped).map_or(text.len(), |(at, _)| at);
            pieces.push(row, start..text.len());
            expected.push(Some(&text[start..]));
        }
        let column = pieces.into_builder().finish();
        prop_assert_eq!(texts_of(&column), expected);
    }
}

#[test]
#[should_panic(expected = "between characters")]
fn a_range_that_cuts_a_character_is_refused() {
    SharedText::from("é".to_owned()).column(std::iter::once(0..1));
}
