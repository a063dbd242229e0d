//! Guesses the type and the mask of columns from their texts, for readers that propose their fields.
//!
//! The sample is read twice, in memory that does not grow with it. A `survey` notes how a column's values are spelt,
//! which gives the readings that might suit it. A `trial` then holds each reading against each value with the real
//! [`Parser`](crate::values::Parser). The `verdict` proposes a reading only if it alone takes them all.

mod dates;
mod numbers;
mod survey;
mod trial;
mod verdict;

#[cfg(test)]
mod tests;

use parking_lot::Mutex;
use samovar_plugin_api::Result;
use samovar_plugin_api::inference::{Inference, Options};

use self::survey::Survey;
pub use self::survey::{Look, look};
use self::trial::Trials;

/// A column to guess at.
pub struct Subject {
    /// Its entry in `fields`, with at least a `name`. The reader must know the keys of a format, and `null-if`.
    pub field: Options,
    /// The user has written that entry. It is kept, and only checked.
    pub is_declared: bool,
}

/// Takes the position of a column, some of its texts with their rows, and what says where a row stands, such as `line 7`.
/// Threads may visit different columns at once.
pub type Visit<'a> = &'a (dyn Fn(usize, &mut dyn Iterator<Item = (usize, &str)>, &dyn Fn(usize) -> String) + Sync);

/// Adds the `columns` and their `questions` to `inference`. Each call of `sample` must visit the same texts.
pub fn guess(
    subjects: Vec<Subject>,
    inference: &mut Inference,
    mut sample: impl FnMut(Visit) -> Result<()>,
) -> Result<()> {
    let surveys: Vec<Mutex<Survey>> = subjects.iter().map(|_| Mutex::default()).collect();
    sample(&|column, texts, _| {
        let mut survey = surveys[column].lock();
        texts.for_each(|(_, text)| survey.see(text));
    })?;
    let surveys: Vec<Survey> = surveys.into_iter().map(Mutex::into_inner).collect();
    let trials = subjects.iter().zip(&surveys).map(|column| Trials::new(column).map(Mutex::new));
    let trials = trials.collect::<Result<Vec<_>>>()?;
    if !trials.iter().all(|trials| trials.lock().is_empty()) {
        sample(&|column, texts, place| {
            let mut trials = trials[column].lock();
            if !trials.is_empty() {
                texts.for_each(|(row, text)| trials.see(text, &|| place(row)));
            }
        })?;
    }
    for ((subject, survey), trials) in subjects.into_iter().zip(&surveys).zip(trials.into_iter().map(Mutex::into_inner))
    {
        let (column, question) = verdict::of(subject, survey, trials, inference.columns.len());
        inference.columns.push(column);
        inference.questions.extend(question);
    }
    Ok(())
}

/// A value as messages quote it.
pub fn quoted(text: &str) -> String {
    format!("`{}`", shortened(text).replace('`', "'"))
}

fn shortened(text: &str) -> String {
    const MOST_CHARACTERS: usize = 60;
    text.char_indices().nth(MOST_CHARACTERS).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}
