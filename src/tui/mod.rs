//! The terminal interface: one queue of messages, one loop that performs effects and draws.

mod action;
mod active;
mod app;
mod batches;
mod cases;
mod chrome;
mod consent;
mod context;
mod data;
mod dialog;
mod event_loop;
mod figure;
mod files;
mod follow_up;
mod help;
mod history;
mod inbox;
mod input;
mod keyboard;
mod keymap;
mod latest;
mod markup;
mod models;
mod optimize;
mod pace;
mod pixels;
mod predict;
mod reply_view;
mod request;
mod results;
mod row_ends;
mod runs;
mod sessions;
mod settings;
mod table_setup;
mod terminal;
#[cfg(test)]
mod tests;
mod textarea;
mod tool_lines;
mod variants;
mod view;
mod widgets;
mod workbench;
mod workers;

use std::sync::mpsc;

use anyhow::Result;

use app::App;
use terminal::Terminal;
use workers::Workers;

use crate::chem::picture::Charset;
use crate::engine::{Engine, Opening};
use crate::llm::Config;

/// The key list in Markdown, with the user's own keys.
pub fn keys(config: &Config) -> Result<String> {
    Ok(app::keymap(config)?.markdown())
}

/// Runs the TUI until the user quits, and gives what to tell them afterwards. With `agreed`, it
/// asks nothing before it downloads or spends.
pub fn run(engine: Engine, opening: Opening, agreed: bool) -> Result<Vec<String>> {
    let app = App::open(engine, opening, agreed, Charset::detect())?;
    let (sender, messages) = mpsc::channel();
    let workers = Workers::start(&sender)?;
    let terminal = Terminal::open(&sender, app.cx.pixels.clone())?;
    event_loop::run(app, terminal, &workers, &messages)
}
