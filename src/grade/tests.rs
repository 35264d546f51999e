//! Tests of grading as a whole.

use super::*;
use crate::dataset::Dataset;

/// The rubric of a built-in task, with options in JSON.
pub fn rubric(task: &str, truth: &str, options: &str) -> Rubric {
    Rubric {
        task: Dataset::built_in().task(task).unwrap().1.clone(),
        truth: Some(truth.to_owned()),
        counterpart: None,
        options: serde_json::from_str(options).unwrap(),
    }
}

#[test]
fn the_span_holds_the_words_that_were_read() {
    let reply = "Für H₂O: **1,00 g/cm³**.";
    let span = grade(&rubric("density", "1", "null"), reply, false).span.unwrap();
    assert_eq!(&reply[span], "1,00 g/cm³");
}
