//! Tests that span the module: from files to questions and findings.

mod checks;
mod files;
mod options;
mod questions;
mod setup;
mod truths;
mod unmeasured;
mod values;
mod workbooks;

use super::{Dataset, Question, Selection, Split};

/// Writes the files into a new folder and opens `target` there.
fn open_among(files: &[(&str, &[u8])], target: &str) -> Result<Dataset, String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        std::fs::write(folder.path().join(name), content).unwrap();
    }
    Dataset::open(&folder.path().join(target)).map_err(|error| error.0)
}

fn open(table: impl AsRef<[u8]>) -> Result<Dataset, String> {
    open_among(&[("t.csv", table.as_ref())], "t.csv")
}

/// One of the small files that show how tables are misread.
fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/fixtures/tables/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// The task file that asks every measured column of a table.
fn draft_of(table: &std::path::Path) -> super::Draft {
    let mut setup = super::Setup::open(table, 0).unwrap();
    setup.ask_all();
    setup.draft().unwrap()
}

fn truths(dataset: &Dataset) -> Vec<String> {
    questions(dataset).into_iter().map(|question| question.rubric.truth.unwrap()).collect()
}

fn questions(dataset: &Dataset) -> Vec<Question> {
    let splits = vec![Split::Dev, Split::Test];
    dataset.select(&Selection { splits, ..Selection::default() }, 0).unwrap()
}

#[track_caller]
fn assert_noted(dataset: &Dataset, saying: &str) {
    assert!(dataset.notes.iter().any(|note| note.contains(saying)), "{:#?}", dataset.notes);
}

#[track_caller]
fn assert_refused(result: Result<impl Sized, impl ToString>, saying: &str) {
    let error = result.err().map(|error| error.to_string());
    assert!(error.as_ref().is_some_and(|error| error.contains(saying)), "{saying}: {error:?}");
}
