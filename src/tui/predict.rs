//! Predicting for a table with the workbench's prompt, and looking at the predictions.

use std::path::PathBuf;

use super::batches;
use super::context::{Cx, Update, to_cx};
use super::dialog::{Form, Pager, Picker};
use super::files::{self, typed_path};
use super::widgets::{self, DIM, PLAIN};
use crate::dataset::OutputCell;
use crate::engine::{Draft, Prediction, PromptChoice, RunId};
use crate::file::file_name;
use crate::text;

const ROWS_SHOWN: usize = 500;
const WIDEST_CELL: usize = 24;

/// Asks for the table, then for the file to write, and then shows the cost.
pub fn begin(draft: Draft, cx: &mut Cx) {
    let title = format!("Predict {} for the materials in", cx.setup.task);
    let folder = cx.setup.workspace.source.path.as_ref().and_then(|path| path.parent());
    let folder = folder.map_or(".".into(), PathBuf::from);
    files::pick(title, folder, |_| Vec::new(), move |table| ask_output(table, draft.clone()), cx);
}

fn ask_output(table: PathBuf, draft: Draft) -> Update {
    let name = file_name(&table);
    let stem = name.split('.').next().unwrap_or_default();
    let proposed = table.with_file_name(format!("{stem}-predicted.csv"));

    let submit = move |name: String| {
        let output = typed_path(&name);
        let question = format!("{name} exists. Replace it?");
        let exists = output.exists();
        let prepare = prepare(table.clone(), output, draft.clone());
        Ok(match exists {
            true => to_cx(move |cx| cx.open(Picker::confirm(&question, "replace it", prepare))),
            false => prepare,
        })
    };
    to_cx(move |cx| {
        let form = Form::single(
            "Write the predictions to",
            "File",
            &proposed.to_string_lossy(),
            "",
            submit,
        );
        cx.open(form.intro("The ending decides the format: csv, tsv, xlsx or jsonl."));
    })
}

fn prepare(table: PathBuf, output: PathBuf, draft: Draft) -> Update {
    to_cx(|cx| {
        let setup = cx.setup.clone();
        cx.query_first(move |engine| {
            let prediction = Prediction {
                table,
                output: Some(output),
                task: setup.task.clone(),
                strategy: setup.strategy.clone(),
                prompt: PromptChoice::Editor(draft),
                repeats: 1,
                settings: setup.settings().clone(),
            };
            let prepared = engine.prepare_prediction(&setup.workspace, &prediction)?;
            Ok(to_cx(|cx| batches::confirm(prepared, |_, _| (), cx)))
        });
    })
}

/// Shows each row's first cell beside its prediction.
pub fn show(run: RunId, cx: &mut Cx) {
    cx.query_first(move |engine| {
        let table = engine.predicted(run)?;
        let cell = |cell: &OutputCell| match cell {
            OutputCell::Empty => String::new(),
            OutputCell::Number(number) => text::amount(*number),
            OutputCell::Own(text) | OutputCell::Text(text) => text.clone(),
        };
        let has_any =
            |column: &usize| table.rows.iter().any(|row| row[*column] != OutputCell::Empty);
        let added = (table.own_columns()..table.header.len()).filter(has_any);
        let columns: Vec<usize> = std::iter::once(0).chain(added).collect();

        let mut rows = vec![columns.iter().map(|&at| table.header[at].clone()).collect::<Vec<_>>()];
        rows.extend(
            table
                .rows
                .iter()
                .take(ROWS_SHOWN)
                .map(|row| columns.iter().map(|&at| cell(&row[at])).collect()),
        );
        for row in &mut rows {
            row[0] = text::fit(&row[0], WIDEST_CELL);
        }

        let place = table
            .output
            .as_ref()
            .map(|path| format!(", in {}", path.display()))
            .unwrap_or_default();
        let mut lines = widgets::lines(&format!("{}{place}", table.summary()), DIM);
        lines.extend(widgets::lines(&text::columns(&rows), PLAIN));
        Ok(to_cx(move |cx| cx.open(Pager::new(format!("Predictions of run {run}"), lines))))
    });
}
