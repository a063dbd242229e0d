//! The rows that leave a step, quickly enough to follow each edit. The engine's `Reach` keeps a preview from writing and
//! from connecting unasked, and its `Sample` from reading for long.

mod columns;
mod histogram;
mod turns;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, UNIX_EPOCH};

use indexmap::IndexSet;
use samovar_designer_api::{GetPreview, Preview, Problem};
use samovar_engine::{Loaded, Previewed, Report, Sample, Settings, Survey};
use samovar_plugin_api::Error;

pub use self::columns::shortened;
use self::turns::Turns;
use crate::Workspace;
use crate::analysis::{self, Speller};
use crate::failure::Result;
use crate::routes::Routes;

const MAX_ROWS: usize = 100_000;
/// Fewer rows are given of a step with very many fields.
const MAX_CELLS: usize = 5_000_000;
const SAMPLE: Sample = Sample { least: 10_000, most: 50_000 };
/// How long a preview may take that the user has not asked to wait for.
const PATIENCE: Duration = Duration::from_secs(10);

pub fn serve(routes: &mut Routes) {
    let turns = Turns::default();
    routes.add_stoppable(move |workspace, request: GetPreview, stop| {
        if !(1..=MAX_ROWS).contains(&request.rows) {
            return Err(Error::new(format!("a preview has 1 to {MAX_ROWS} rows")).with_value(request.rows).into());
        }
        let patience = (!request.fetch && !request.whole).then_some(PATIENCE);
        let (preview, is_late) =
            turns.take(&request.document.path, &stop, patience, || preview(workspace, &request, &stop));
        let mut preview = preview?;
        if stop.load(Relaxed) && !preview.problems.is_empty() {
            preview.problems = vec![stopped(request.node, is_late)];
        }
        Ok(preview)
    });
}

fn stopped(node: String, is_late: bool) -> Problem {
    let after = if is_late { format!(" after {} seconds", PATIENCE.as_secs()) } else { String::new() };
    let help = is_late.then(|| "a script here or in a step before may never end".to_owned());
    Problem { node: Some(node), message: format!("the preview was stopped{after}"), help, ..Problem::default() }
}

fn preview(workspace: &Workspace, request: &GetPreview, stop: &Arc<AtomicBool>) -> Result<Preview> {
    let GetPreview { document, choices, node, output, fetch, whole, .. } = request;
    let model = analysis::load(workspace, document, choices, *fetch)?;
    let loaded: Loaded = model.file.into_transformation()?;
    let (step, output) = (analysis::name_of(&document.drawing, node)?, output.as_deref());
    let previewed = output.map_or(step.to_owned(), |output| format!("{step}.{output}"));
    let sample = Sample { least: SAMPLE.least.max(2 * request.rows), most: SAMPLE.most.max(2 * request.rows) };
    let settings = Settings { cancel: stop.clone(), shows_failing_row: true, ..model.settings };
    let survey = |sample: Option<Sample>| {
        let settings = Settings { sample, ..settings.clone() };
        Survey::new(&loaded, &model.problems, Some(&previewed), &workspace.registry, settings)
    };
    let rows_of = |fields: usize, wanted: usize| wanted.min(MAX_CELLS / fields.max(1)).max(1);

    if *fetch && let Ok(survey) = survey(Some(sample)) {
        // All of the sample is fetched, since after an edit further down more of it may be needed than now.
        let fields = survey.fields(step, output).map_or(0, |fields| fields.len());
        survey.preview(rows_of(fields, sample.most));
    }
    let faults = |report| {
        let may_fetch = settings.reach.as_ref().is_some_and(|reach| reach.has_withheld());
        faults(report, request, may_fetch && !fetch)
    };
    let survey = match survey((!whole).then_some(sample)) {
        Ok(survey) => survey,
        Err(report) => return Ok(faults(report)),
    };
    let fields = Speller::default().fields(&survey.fields(step, output).unwrap_or_default());
    let rows = rows_of(fields.len(), request.rows);
    // One row more tells whether these are all.
    let Previewed { collected, sampled, report } = survey.preview(rows + 1);
    let fetched = settings.reach.as_ref().and_then(|reach| reach.fetched_at()?.duration_since(UNIX_EPOCH).ok());
    let mut preview = Preview { fetched_at: fetched.map(|since| since.as_millis() as i64), ..faults(report) };
    let Some(collected) = collected.filter(|_| preview.needs_fetch.is_empty()) else { return Ok(preview) };

    let given: usize = collected.batches.iter().map(|batch| batch.len).sum();
    (preview.columns, preview.rows) = columns::of(&collected, fields, rows.min(given))?;
    preview.is_complete = preview.rows == given && sampled.is_none() && preview.problems.is_empty();
    Ok(Preview { sampled, ..preview })
}

/// A preview with no rows yet. What only waits for a fetch is no problem.
fn faults(report: Report, request: &GetPreview, may_fetch: bool) -> Preview {
    let (waiting, faults) = report.problems.iter().cloned().partition(|problem| problem.error.unanswered && may_fetch);
    let shown = |problems| analysis::problems(&Report { problems, ..report.clone() }, &request.document.drawing);
    let waiting: IndexSet<String> = shown(waiting).into_iter().filter_map(|problem| problem.node).collect();
    Preview { needs_fetch: waiting.into_iter().collect(), problems: shown(faults), ..Preview::default() }
}
