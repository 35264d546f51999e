//! The one loop: it takes messages, performs effects and draws.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use crossterm::event::Event;
use ratatui::buffer::Buffer;
use ratatui::layout::Position;

use super::app::App;
use super::context::{Cx, Message, TerminalEffect, to_cx};
use super::workers::Workers;
use crate::chem::guarded;

/// Streams are drawn at most this often; keys are drawn at once.
const FRAME: Duration = Duration::from_millis(33);
/// A frame waits this long for a query or a read, so that a quick one costs no second frame.
const GRACE: Duration = Duration::from_millis(6);
/// How long the last writes may take before the draft goes to a file instead.
const LAST_WRITES: Duration = Duration::from_millis(1200);

/// Why the loop ended.
enum Ending {
    Quit,
    HangUp,
}

/// What the loop needs of a terminal.
pub trait Screen {
    /// `paint` gives the place of the text cursor, if it shows.
    fn draw(&mut self, paint: impl FnOnce(&mut Buffer) -> Option<Position>) -> io::Result<()>;

    /// Has the next frame sent whole.
    fn forget(&mut self);

    fn copy(&mut self, text: &str) -> io::Result<()>;

    fn suspend(&mut self) -> io::Result<()>;

    fn resume(&mut self) -> io::Result<()>;

    /// Hands the text to the user's editor, and gives it back edited.
    fn edit(&mut self, text: &str) -> Result<String>;
}

/// Runs until the user quits, and gives what to tell them afterwards.
pub fn run(
    mut app: App,
    mut screen: impl Screen,
    workers: &Workers,
    messages: &Receiver<Message>,
) -> Result<Vec<String>> {
    let ending = catch_unwind(AssertUnwindSafe(|| serve(&mut app, &mut screen, workers, messages)));
    let exit_notes = shut_down(&mut app, workers, messages);
    drop(screen);

    let stopped = match ending {
        Ok(Ok(Ending::Quit)) => return Ok(exit_notes),
        Ok(Ok(Ending::HangUp)) => "stopped".to_owned(),
        Ok(Err(error)) => format!("the terminal failed: {error}"),
        Err(_) => "chemprompt has a bug; please report the message above".to_owned(),
    };
    bail!("{}", [vec![stopped], exit_notes].concat().join("\n"))
}

fn serve(
    app: &mut App,
    screen: &mut impl Screen,
    workers: &Workers,
    messages: &Receiver<Message>,
) -> Result<Ending> {
    let mut due = Some(Instant::now() + FRAME);
    let mut drawn = Instant::now() - FRAME;
    while !app.quitting {
        while !app.cx.effects.is_empty() {
            for effect in std::mem::take(&mut app.cx.effects) {
                if let Some(effect) = workers.perform(effect) {
                    use_terminal(effect, app, screen)?;
                }
            }
        }

        let wait = due.map_or(Duration::MAX, |due| due.saturating_duration_since(Instant::now()));
        // What has piled up is taken before a frame, unless it never stops coming.
        let is_overdue = due.is_some_and(|due| due.elapsed() > FRAME);
        let message = if is_overdue { None } else { messages.recv_timeout(wait).ok() };
        let Some(message) = message else {
            app.cx.pixels.set_medium(app.cx.engine.medium(app.cx.setup.choices()));
            screen.draw(|buffer| app.draw(buffer))?;
            encode_missing_picture(&mut app.cx);
            due = None;
            drawn = Instant::now();
            continue;
        };

        let by_user = !matches!(message, Message::Update(_)) || app.is_held();
        let was_reading = app.cx.reads > 0;
        match message {
            Message::Terminal(Event::Resize(..)) => screen.forget(),
            Message::Terminal(event) => app.receive(event),
            Message::Burst(text) => app.receive_burst(&text),
            Message::Update(update) => app.update(update),
            Message::Suspend => screen.suspend()?,
            Message::Resumed => screen.resume()?,
            Message::HangUp => return Ok(Ending::HangUp),
        }

        let now = Instant::now();
        // A key does not wait for a read that began before it.
        let awaits_read = app.cx.reads > 0 && !(by_user && was_reading);
        let ready = if app.is_held() || awaits_read { now + GRACE } else { now };
        let next = if by_user { ready } else { ready.max(drawn + FRAME) };
        due = Some(due.map_or(next, |due| due.min(next)));
    }
    Ok(Ending::Quit)
}

fn encode_missing_picture(cx: &mut Cx) {
    let Some(job) = cx.pixels.next_job() else { return };
    cx.compute(move |_| {
        let picture = guarded(|| job.encode());
        to_cx(|cx| cx.pixels.deliver(job, picture.flatten()))
    });
}

fn use_terminal(effect: TerminalEffect, app: &mut App, screen: &mut impl Screen) -> io::Result<()> {
    match effect {
        TerminalEffect::Copy(text) => screen.copy(&text)?,
        TerminalEffect::Redraw => screen.forget(),
        TerminalEffect::Suspend => screen.suspend()?,
        TerminalEffect::Edit { text, edited } => match screen.edit(&text) {
            Ok(text) => app.update(edited(text)),
            Err(error) => app.cx.complain(error),
        },
    }
    Ok(())
}

/// Saves what is unsaved, in a file if the database will not take it.
fn shut_down(app: &mut App, workers: &Workers, messages: &Receiver<Message>) -> Vec<String> {
    app.quitting = true;
    app.leave();
    for effect in app.cx.effects.drain(..) {
        workers.perform(effect);
    }
    workers.drain(LAST_WRITES);

    for message in messages.try_iter().take(100_000) {
        if let Message::Update(update) = message {
            app.update(update);
        }
    }

    let resume =
        |run| format!("run {run} is unfinished; `chemprompt run --resume {run}` goes on with it");
    let mut exit_notes: Vec<String> = app.cx.active.keys().map(resume).collect();
    exit_notes.extend(app.unsaved().map(save_to_file));
    exit_notes
}

fn save_to_file(draft: &str) -> String {
    let write = || -> Result<std::path::PathBuf> {
        let file =
            tempfile::Builder::new().prefix("chemprompt-draft-").suffix(".prompt").tempfile()?;
        std::fs::write(&file, draft)?;
        let (_, path) = file.keep()?;
        Ok(path)
    };
    match write() {
        Ok(path) => format!("the database did not take your draft, so it is in {}", path.display()),
        Err(_) => format!("your draft could not be saved anywhere, so here it is:\n{draft}"),
    }
}
