//! Predicting for a table with the workbench's prompt, and looking at the predictions.

use std::path::PathBuf;

use ratatui::text::Line;
use unicode_width::UnicodeWidthStr;

use super::batches;
use super::context::{Cx, Update, to_cx};
use super::dialog::{Form, Pager, Picker};
use super::files::{self, typed_path};
use super::reply_view::Look;
use super::widgets::{self, DIM, PLAIN, WARN};
use crate::dataset::OutputCell;
use crate::engine::{Draft, Prediction, PromptChoice, RunId};
use crate::file::file_name;
use crate::text;

const ROWS_SHOWN: usize = 500;
const NARROWEST_CELL: usize = 10;
const WIDEST_CELL: usize = 32;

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
        let has_any =
            |column: &usize| table.rows.iter().any(|row| row[*column] != OutputCell::Empty);
        let mut columns = vec![0];
        columns.extend((table.own_columns()..table.header.len()).filter(has_any));

        let mut remove_column = |name: &str| {
            let is_named =
                |at: &usize| *at >= table.own_columns() && table.header[*at].contains(name);
            Some(columns.remove(columns.iter().position(is_named)?))
        };
        let unit = remove_column("unit");
        let note = remove_column("note");

        let mut caption = table.summary();
        if let Some(path) = &table.output {
            caption += &format!(", in {}", path.display());
        }
        let mut units = table.rows.iter().filter_map(|row| Some(shown(&row[unit?])));
        if let Some(unit) = units.find(|unit| !unit.is_empty()) {
            caption += &format!("\nvalues are in {unit}");
        }

        let heading = columns.iter().map(|at| table.header[*at].clone()).collect();
        let mut rows = vec![Row { cells: heading, note: String::new() }];
        for row in table.rows.iter().take(ROWS_SHOWN) {
            let cells = columns.iter().map(|at| shown(&row[*at])).collect();
            rows.push(Row { cells, note: note.map(|at| shown(&row[at])).unwrap_or_default() });
        }

        let lay_out = move |look: Look| lines(&caption, &rows, look.width);
        Ok(to_cx(move |cx| cx.open(Pager::laid_out(format!("Predictions of run {run}"), lay_out))))
    });
}

struct Row {
    cells: Vec<String>,
    note: String,
}

fn shown(cell: &OutputCell) -> String {
    match cell {
        OutputCell::Empty => String::new(),
        OutputCell::Number(number) => text::amount(*number),
        OutputCell::Own(text) | OutputCell::Text(text) => text.clone(),
    }
}

/// Names are cut so that a row fits the width. Its note goes below it.
fn lines(caption: &str, rows: &[Row], width: u16) -> Vec<Line<'static>> {
    let aligned = |widest: usize| {
        let cut = |row: &Row| row.cells.iter().map(|cell| text::fit(cell, widest)).collect();
        text::columns(&rows.iter().map(cut).collect::<Vec<_>>())
    };
    let fits = |table: &String| table.lines().all(|line| line.width() <= width.into());
    let table = (NARROWEST_CELL..=WIDEST_CELL).rev().step_by(2).map(aligned).find(fits);
    let table = table.unwrap_or_else(|| aligned(NARROWEST_CELL));

    let mut lines = widgets::lines(caption, DIM);
    for (at, (line, row)) in table.lines().zip(rows).enumerate() {
        lines.push(Line::styled(line.to_owned(), if at == 0 { PLAIN.bold() } else { PLAIN }));
        if !row.note.is_empty() {
            lines.extend(widgets::lines(&format!("  ! {}", row.note), WARN));
        }
    }
    widgets::wrap(lines, width)
}
