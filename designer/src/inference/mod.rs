//! Get Fields from a file: the step's reader looks at it, within the folders that the page may be shown.

use samovar_designer_api::{Infer, Inferred, OfferedAnswer, OpenQuestion, ScannedColumn};
use samovar_engine::inference::Proposed;
use samovar_plugin_api::inference::{Answer, ColumnScan, Inference, Probe, Question};

use crate::failure::Result;
use crate::files::Located;
use crate::routes::Routes;
use crate::{Workspace, analysis, files};

pub fn serve(routes: &mut Routes) {
    routes.add(infer);
}

fn infer(workspace: &Workspace, Infer { document, choices, r#type, options, rows }: Infer) -> Result<Inferred> {
    // The host refuses each file outside those folders. This keeps a wildcard from listing what is there.
    if let Some(path) = options.get("path").and_then(|path| path.as_str()).filter(|path| !path.is_empty())
        && let Located::Remote(address) = files::locate(workspace, &document, &choices, path)?
    {
        files::copy_of(workspace, &document, &choices, &address)?;
    }
    let model = analysis::load(workspace, &document, &choices, false)?;
    let probe = Probe { options, rows: rows.filter(|&rows| rows > 0).map(u64::from) };
    let Proposed { step_type, mut options, inference } =
        model.file.infer(&r#type, probe, &workspace.registry, model.settings)?;
    let Inference { rows, is_whole, findings, columns, questions, remarks, .. } = inference;
    options.shift_remove("fields");
    let (columns, questions) =
        (columns.into_iter().map(column).collect(), questions.into_iter().map(question).collect());
    Ok(Inferred { r#type: step_type, options, rows, is_whole, findings, columns, questions, remarks })
}

fn column(ColumnScan { field, other_types, nulls, min, max, length, examples, remark }: ColumnScan) -> ScannedColumn {
    ScannedColumn { field, other_types, nulls, min, max, length, examples, remark }
}

fn question(Question { text, column, answers }: Question) -> OpenQuestion {
    let answer = |Answer { label, example, changes }| OfferedAnswer { label, example, changes };
    OpenQuestion { text, column, answers: answers.into_iter().map(answer).collect() }
}
