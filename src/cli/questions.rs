//! `questions`: lists the selected questions.

use anyhow::Result;
use serde_json::json;

use super::{Exit, Shared, out};
use crate::text;

pub fn run(shared: &Shared) -> Result<Exit> {
    // Listing makes no database.
    let dataset = if shared.db_path()?.exists() {
        let (_, workspace) = shared.engine_and_workspace()?;
        workspace.dataset
    } else {
        shared.dataset()?
    };
    let questions = dataset.select(&shared.select.selection(), shared.seed)?;

    if shared.json {
        for question in &questions {
            out::json(&json!({
                "id": question.id,
                "domain": question.domain,
                "material": question.material.name,
                "task": question.task().id,
                "split": question.material.split,
                "truth": question.rubric.truth,
                "options": question.rubric.options,
                "key": question.rubric.key(),
                "text": question.text,
            }))?;
        }
        return Ok(Exit::Done);
    }

    let mut rows = vec![["material", "task", "split", "key", "truth"].map(String::from).to_vec()];
    rows.extend(questions.iter().map(|question| {
        vec![
            question.material.name.clone(),
            question.task().id.clone(),
            question.material.split.to_string(),
            question.rubric.key().map(|key| key.to_string()).unwrap_or_default(),
            question.rubric.answer_text().unwrap_or_default(),
        ]
    }));
    out::write(&text::columns(&rows))?;
    out::note(text::count(questions.len(), "question"));
    Ok(Exit::Done)
}
