//! An aggregating step: each thread counts by itself, and the counts are added up at the end.

use std::cmp::Reverse;
use std::collections::HashMap;

use samovar_plugin_api::prelude::*;

/// Counts the words in a field over all rows, and gives the fields `word` and `count`, the most frequent word first. A
/// word is a run of letters and digits, in lower case.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct TopWords {
    /// The String field that holds the text.
    #[schemars(extend("format" = "field"))]
    field: String,
    /// How many words to give at most.
    #[serde(default)]
    limit: Option<usize>,
}

impl Step for TopWords {
    const TYPE: &'static str = "top-words";
    const CATEGORY: Category = Category::Statistics;

    fn examples() -> Vec<Example> {
        let example = Example::new("Equally frequent words are sorted.", "field = \"review\"\nlimit = 3");
        vec![
            example
                .given("review\nGood tea.\nTea, too strong\nGood strong tea")
                .gives("word|count\ntea|3\ngood|2\nstrong|2"),
        ]
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let text = planner.input::<str>(&self.field)?;
        let mut layout = Layout::default();
        let (word, count) = (layout.output("word"), layout.output("count"));
        let counter = Counter { text, word, count, layout: layout.clone(), limit: self.limit.unwrap_or(usize::MAX) };
        Ok(Plan::global(layout, |_| Ok(counter)))
    }
}

struct Counter {
    text: In<str>,
    word: Out<str>,
    count: Out<i64>,
    layout: Layout,
    limit: usize,
}

impl Global for Counter {
    type Partial = HashMap<String, i64>;
    type Merged = FinishedRows;

    fn partial(&self) -> Self::Partial {
        HashMap::new()
    }

    fn absorb(&self, counts: &mut Self::Partial, batch: &Batch, _: &mut Output) -> Result<()> {
        let mut lower = String::new();
        for text in self.text.values(batch)?.iter().flatten() {
            for word in text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
                lower.clear();
                lower.extend(word.chars().flat_map(char::to_lowercase));
                match counts.get_mut(&lower) {
                    Some(count) => *count += 1,
                    None => _ = counts.insert(lower.clone(), 1),
                }
            }
        }
        Ok(())
    }

    fn merge(&self, partials: Vec<Self::Partial>) -> Result<FinishedRows> {
        let mut totals = HashMap::new();
        for (word, count) in partials.into_iter().flatten() {
            *totals.entry(word).or_insert(0) += count;
        }
        // Ties are settled by the word, so that the result does not depend on which thread saw which batch.
        let mut ranked: Vec<_> = totals.into_iter().map(|(word, count)| (Reverse(count), word)).collect();
        ranked.sort_unstable();
        let mut rows = NewRows::new(&self.layout);
        for (Reverse(count), word) in ranked.into_iter().take(self.limit) {
            rows.push().set(&self.word, word).set(&self.count, count);
        }
        Ok(rows.into_source())
    }
}

#[cfg(test)]
mod tests {
    use samovar_plugin_api::testing::{StepTest, check_examples};

    use super::TopWords;

    #[test]
    fn the_examples_hold() {
        check_examples::<TopWords>();
    }

    #[test]
    fn no_words_give_no_rows() {
        StepTest::new::<TopWords>("field = 'text'").given("id|text\n1|\n2|?!").run().gives("word|count");
    }
}
