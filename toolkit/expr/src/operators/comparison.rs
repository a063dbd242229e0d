//! Comparisons, by the rules of Kettle's conditions. They never give null, and an empty text counts as null.

use std::cmp::Ordering;

use bigdecimal::BigDecimal;
use samovar_toolkit::values::compare_text;

use super::dense::{comparison, text_equality};
use crate::library::{Date, Library, Timestamp};

/// Text in the order of its UTF-16 units.
#[derive(PartialEq)]
struct Units<'a>(&'a str);

impl PartialOrd for Units<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(compare_text(self.0, other.0))
    }
}

fn units(text: Option<&str>) -> Option<Units<'_>> {
    text.filter(|text| !text.is_empty()).map(Units)
}

// `Option` puts null first, as Kettle does. But there null is not less than anything, which `$defined` says.
macro_rules! compare {
    ($library:ident, $operator:tt, $about:literal, $defined:expr, $text_shortcut:expr) => {{
        #[inline(always)]
        fn holds<T: PartialOrd>(a: Option<T>, b: Option<T>) -> bool {
            ($defined || a.is_some()) && a $operator b
        }
        $library
            .function(stringify!($operator), $about)
            .with_shortcut(holds::<i64>, |task| comparison(task, |a: i64, b| a $operator b, holds))
            .with_shortcut(holds::<f64>, |task| comparison(task, |a: f64, b| a $operator b, holds))
            .with_shortcut(holds::<Date>, |task| comparison(task, |a: i64, b| a $operator b, holds))
            .with_shortcut(|a: Option<&str>, b: Option<&str>| holds(units(a), units(b)), $text_shortcut)
            .with(|a: Option<&BigDecimal>, b: Option<&BigDecimal>| holds(a, b))
            .with(|a: Option<&[u8]>, b: Option<&[u8]>| holds(a, b))
            .with(holds::<Timestamp>)
            .with(holds::<bool>);
    }};
}

pub fn declare(library: &mut Library) {
    compare!(library, ==, "Whether two values are equal. Null equals only null.", true, |task| text_equality(task, true));
    compare!(library, !=, "The opposite of `==`.", true, |task| text_equality(task, false));
    compare!(library, <, "Whether the first is less. False with a null on either side.", false, |_| false);
    compare!(library, <=, "Whether the first is less or equal. False with a null on either side.", false, |_| false);
    compare!(library, >, "Whether the first is greater. Any value is greater than null.", true, |_| false);
    compare!(library, >=, "Whether the first is greater or equal. True with a null on the right.", true, |_| false);
}
