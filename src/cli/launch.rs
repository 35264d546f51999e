//! No command: opens the TUI.

use std::io::IsTerminal;

use anyhow::Result;

use super::{Exit, Shared, out};
use crate::dataset::Split;
use crate::engine::{Engine, Opening};
use crate::error::bad_input;
use crate::tui;

pub fn run(shared: &Shared) -> Result<Exit> {
    if !std::io::stdin().is_terminal() || !std::io::stdout().is_terminal() {
        let advice = "`chemprompt --help` lists the commands";
        return Err(bad_input!("the TUI needs a terminal (over SSH, use ssh -t); {advice}").into());
    }

    let engine = shared.engine()?;
    let names_strategy = !shared.strategy.is_empty();
    let opening = Opening {
        session: shared.session.clone(),
        data: shared.data.clone(),
        strategy: names_strategy.then(|| shared.one_strategy()).transpose()?,
        material: shared.select.material.first().cloned(),
        task: shared.select.task.first().cloned(),
        test_split: shared.select.selection().splits == [Split::Test],
        prompt: shared.prompt.as_deref().map(Engine::read_prompt).transpose()?,
        choices: shared.one_model()?,
    };

    tui::run(engine, opening, shared.yes)?.iter().for_each(out::note);
    Ok(Exit::Done)
}
