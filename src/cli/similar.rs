//! `similar`: the measured materials that are most like one.

use anyhow::Result;
use serde_json::json;

use super::ask::About;
use super::{Exit, Shared, out};
use crate::analogues::NEIGHBOURS;
use crate::engine::Similar;
use crate::text;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    about: About,
}

pub fn run(Args { about }: Args, shared: &Shared) -> Result<Exit> {
    let (engine, workspace) = shared.engine_and_workspace()?;
    let question = workspace.dataset.question(&about.material, &about.task, shared.seed)?;
    let count = shared.select.limit.map_or(NEIGHBOURS, |limit| limit as usize);
    let Similar { nearest, rows, warnings } =
        engine.similar(&workspace, &shared.pool, &question, count)?;
    warnings.iter().for_each(out::note);

    let task = question.task();
    let name = &question.material.name;
    if nearest.analogues.is_empty() {
        out::note(format!("no analogue of {name} was found; --pool adds measured materials"));
        return Ok(Exit::Done);
    }

    if shared.json {
        for one in &nearest.analogues {
            out::json(&json!({
                "material": one.material.name,
                "truth": one.truth,
                "unit": task.unit,
                "similarity": one.similarity,
            }))?;
        }
    } else {
        let mut table = vec![vec!["material".into(), "similarity".into(), task.name.clone()]];
        table.extend(nearest.analogues.iter().map(|one| {
            vec![
                one.material.name.clone(),
                format!("{:.2}", one.similarity),
                task.stated(&one.truth),
            ]
        }));
        out::write(&text::columns(&table))?;

        let answer = nearest.answer(task).map(|answer| task.stated(&answer)).unwrap_or_default();
        out::note(format!("the nearest of {rows} measured; alone they would answer {answer}"));
    }
    if nearest.is_unlike {
        out::note(format!("warning: {name} is unlike anything measured"));
    }
    Ok(Exit::Done)
}
