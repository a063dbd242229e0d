//! The steps that evaluate Java expressions.

mod expression;
mod filter;
mod literals;
mod methods;
mod operators;
mod translator;
mod value;

use samovar_plugin_api::Error;
use samovar_plugin_api::kettle::Review;

pub use expression::JavaExpression;
pub use filter::JavaFilter;
pub use value::DATE_TEXT;

fn review<'a>(expressions: impl IntoIterator<Item = &'a str>, refusals: Vec<Error>) -> Review {
    let compares_text = |source: &str| {
        let packed = source.replace(' ', "");
        ["==\"", "!=\"", "\"==", "\"!="].iter().any(|test| packed.contains(test))
    };
    let difference =
        "a Java expression compares texts with `==`, which here goes by their values, where Kettle finds them unequal";
    Review { refusals, ..Review::of([(expressions.into_iter().any(compares_text), difference)]) }
}
