//! How the values of a column are spread.

use std::cmp::Reverse;

use indexmap::IndexMap;
use samovar_designer_api::Bar;

use super::shortened;

const MAX_BARS: usize = 12;
/// That leaves a bar for what lies on no scale.
const RANGES: usize = 10;

pub struct Summary {
    pub distinct: usize,
    pub bars: Vec<Bar>,
}

/// A value's place on a scale, and its text.
type Point<'a> = (f64, &'a str);

/// The commonest first, and of equally common ones the earliest.
pub fn of_commonest<'a>(values: impl Iterator<Item = &'a str>) -> Summary {
    let mut counts = IndexMap::<&str, usize>::new();
    values.for_each(|value| *counts.entry(value).or_default() += 1);
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|(_, count)| Reverse(*count));
    let bars = counts.iter().take(MAX_BARS).map(|(value, count)| Bar { label: shortened(value), count: *count });
    Summary { distinct: counts.len(), bars: bars.collect() }
}

/// A bar for each value if there are few, and otherwise for each of some equal ranges.
pub fn of_ranges(mut points: Vec<Point>) -> Summary {
    // The text tells apart long numbers that are the same to a float.
    let order = |one: &Point, other: &Point| one.0.total_cmp(&other.0).then_with(|| one.1.cmp(other.1));
    points.sort_unstable_by(order);
    let alike = || points.chunk_by(|one, other| order(one, other).is_eq());
    let distinct = alike().count();
    if distinct <= MAX_BARS {
        return Summary { distinct, bars: alike().map(bar).collect() };
    }
    let (finite, others): (Vec<Point>, Vec<Point>) = points.iter().partition(|point| point.0.is_finite());
    let (mut bars, mut rest, mut before) = (Vec::new(), &finite[..], "");
    // Halves, since the distance between two floats may be more than a float holds.
    let (low, high) = (finite.first().map_or(0.0, |to| to.0 / 2.0), finite.last().map_or(0.0, |to| to.0 / 2.0));
    let range_of = |point: &Point| (((point.0 / 2.0 - low) / (high - low) * RANGES as f64) as usize).min(RANGES - 1);
    while let Some(next) = rest.first() {
        let (within, after) = rest.split_at(rest.partition_point(|point| range_of(point) <= bars.len()));
        let empty = || Bar { label: shortened(&format!("between {before} and {}", next.1)), count: 0 };
        bars.push(if within.is_empty() { empty() } else { bar(within) });
        (rest, before) = (after, within.last().map_or(before, |last| last.1));
    }
    bars.extend((!others.is_empty()).then(|| Bar { label: "not finite".to_owned(), count: others.len() }));
    Summary { distinct, bars }
}

/// Its label is the least and the greatest value in it, as the column shows them.
fn bar(points: &[Point]) -> Bar {
    let (least, greatest) = (points[0].1, points[points.len() - 1].1);
    let label = if least == greatest { shortened(least) } else { shortened(&format!("{least} – {greatest}")) };
    Bar { label, count: points.len() }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn spread(numbers: &[f64]) -> Summary {
        let texts: Vec<String> = numbers.iter().map(|number| format!("{number:?}")).collect();
        of_ranges(numbers.iter().copied().zip(texts.iter().map(String::as_str)).collect())
    }

    #[test]
    fn ranges_are_equal_and_may_be_empty() {
        let bars = spread(&Vec::from_iter((0..20).chain([100]).map(f64::from))).bars;
        assert_eq!(Vec::from_iter(bars.iter().map(|bar| bar.count)), [10, 10, 0, 0, 0, 0, 0, 0, 0, 1]);
        assert_eq!([1, 2, 9].map(|at| &bars[at].label), ["10.0 – 19.0", "between 19.0 and 100.0", "100.0"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn each_number_is_in_the_one_bar_that_names_it(
            numbers in prop::collection::vec(
                prop_oneof![any::<f64>(), (-9..9).prop_map(f64::from), Just(f64::NAN), Just(f64::INFINITY)],
                0..60,
            ),
        ) {
            let Summary { distinct, bars } = spread(&numbers);
            prop_assert_eq!(distinct, numbers.iter().map(|number| number.to_bits()).collect::<HashSet<_>>().len());
            prop_assert!(bars.len() <= MAX_BARS);
            prop_assert_eq!(bars.iter().map(|bar| bar.count).sum::<usize>(), numbers.len());
            for Bar { label, count } in &bars {
                let (least, greatest) = label.split_once(" – ").unwrap_or((label, label));
                if let (Ok(least), Ok(greatest)) = (least.parse::<f64>(), greatest.parse::<f64>()) {
                    let within = |number: &&f64| least.total_cmp(number).is_le() && greatest.total_cmp(number).is_ge();
                    prop_assert_eq!(numbers.iter().filter(within).count(), *count);
                }
            }
        }

        #[test]
        fn no_text_is_commoner_than_those_with_a_bar(texts in prop::collection::vec("[a-p]", 0..80)) {
            let Summary { distinct, bars } = of_commonest(texts.iter().map(String::as_str));
            let count = |value: &String| texts.iter().filter(|text| *text == value).count();
            prop_assert_eq!(distinct, texts.iter().collect::<HashSet<_>>().len());
            prop_assert_eq!(bars.len(), distinct.min(MAX_BARS));
            prop_assert!(bars.iter().all(|bar| bar.count == count(&bar.label)));
            let least = bars.iter().map(|bar| bar.count).min().unwrap_or(0);
            prop_assert!(texts.iter().all(|text| count(text) <= least || bars.iter().any(|bar| bar.label == *text)));
        }
    }
}
