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
use super::context::{Cx, Effect, Message, TerminalEffect, to_cx};
use super::pace::{GRACE, Pace};
use super::workers::Workers;
use crate::chem::guarded;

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
    let mut pace = Pace::new(Instant::now());
    while !app.quitting {
        perform_effects(app, screen, workers, pace.is_frame_near(Instant::now()))?;

        let wait = pace.wait(Instant::now());
        let Some(message) = wait.and_then(|wait| messages.recv_timeout(wait).ok()) else {
            app.cx.is_hurried = pace.begin_frame(Instant::now());
            app.cx.pixels.set_medium(app.cx.engine.medium(app.cx.setup.choices()));
            screen.draw(|buffer| app.draw(buffer))?;
            encode_missing_picture(&mut app.cx);
            pace.end_frame(Instant::now());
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

        // Neither the first frame nor a key waits for a read that began before it.
        let awaits_read = app.cx.reads > 0 && pace.has_drawn() && !(by_user && was_reading);
        let ready =
            Instant::now() + if app.is_held() || awaits_read { GRACE } else { Duration::ZERO };
        if by_user { pace.want_at(ready) } else { pace.want_in_turn(ready) }
    }
    Ok(Ending::Quit)
}

/// While a frame is near, calculations stay in the queue.
fn perform_effects(
    app: &mut App,
    screen: &mut impl Screen,
    workers: &Workers,
    is_frame_near: bool,
) -> io::Result<()> {
    let can_start = |effect: &Effect| !(is_frame_near && matches!(effect, Effect::Calculation(_)));
    while let Some(next) = app.cx.effects.iter().position(can_start) {
        if let Some(effect) = workers.perform(app.cx.effects.remove(next)) {
            use_terminal(effect, app, screen)?;
        }
    }
    Ok(())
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
