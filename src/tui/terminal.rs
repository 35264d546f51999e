//! The real terminal: its modes, its input and its signals.

use std::io::{self, BufWriter, Stdout, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use crossterm::clipboard::CopyToClipboard;
use crossterm::event::{
    self, DisableBracketedPaste, EnableBracketedPaste, Event, KeyCode, KeyModifiers,
};
use crossterm::style::Print;
use crossterm::terminal::{self, BeginSynchronizedUpdate, Clear, ClearType, EndSynchronizedUpdate};
use crossterm::terminal::{EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute, queue};
use ratatui::backend::{Backend, CrosstermBackend};
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::style::Color;
use rustix::event::{PollFd, PollFlags, poll};
use signal_hook::consts::{SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGSTOP, SIGTERM, SIGTSTP, SIGWINCH};

use super::context::Message;
use super::event_loop::Screen;

/// Clicks and the wheel only. crossterm's own command also reports every motion, which floods a
/// slow link.
const MOUSE_ON: &str = "\x1b[?1000h\x1b[?1006h";
const MOUSE_OFF: &str = "\x1b[?1006l\x1b[?1000l";
/// After a hang-up the process ends within this time, whatever the main thread is stuck in.
const LAST_RESORT: Duration = Duration::from_millis(1800);

static TAKEN: AtomicBool = AtomicBool::new(false);

pub struct Terminal {
    backend: CrosstermBackend<BufWriter<Stdout>>,
    /// What the terminal shows, to send only what differs.
    shown: Option<(Buffer, Option<Position>)>,
    colours: bool,
    /// Held while another program has the keyboard.
    keyboard: Arc<Mutex<()>>,
}

impl Terminal {
    pub fn take(messages: &Sender<Message>) -> Result<Self> {
        let keyboard = Arc::new(Mutex::new(()));
        watch_signals(messages.clone(), keyboard.clone())?;
        take_over()?;
        let sender = messages.clone();
        let gate = keyboard.clone();
        std::thread::Builder::new().name("input".into()).spawn(move || {
            let _ = read_input(&sender, &gate);
            hang_up(&sender);
        })?;
        let report = std::panic::take_hook();
        let sender = messages.clone();
        std::panic::set_hook(Box::new(move |panic| {
            if !crate::chem::panic_is_caught() {
                restore();
                report(panic);
                let _ = sender.send(Message::HangUp);
            }
        }));
        let colours = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        let backend = CrosstermBackend::new(BufWriter::with_capacity(1 << 16, io::stdout()));
        Ok(Self { backend, shown: None, colours, keyboard })
    }

    /// The last guard against control characters, whichever widget let one through.
    fn make_safe(&self, buffer: &mut Buffer) {
        for cell in &mut buffer.content {
            if cell.symbol().contains(|c| crate::text::is_unsafe(c) || c == '\n') {
                cell.set_char('\u{fffd}');
            }
            if !self.colours {
                (cell.fg, cell.bg) = (Color::Reset, Color::Reset);
            }
        }
    }
}

impl Screen for Terminal {
    /// Sends nothing when the frame is the one that shows.
    fn draw(&mut self, paint: impl FnOnce(&mut Buffer) -> Option<Position>) -> io::Result<()> {
        let (width, height) = terminal::size()?;
        let mut buffer = Buffer::empty(Rect::new(0, 0, width, height));
        let cursor = paint(&mut buffer);
        self.make_safe(&mut buffer);
        let before = self.shown.take().filter(|(before, _)| before.area == buffer.area);
        if before.as_ref().is_none_or(|(before, place)| *before != buffer || *place != cursor) {
            queue!(self.backend, BeginSynchronizedUpdate, cursor::Hide)?;
            if before.is_none() {
                queue!(self.backend, Clear(ClearType::All))?;
            }
            let before = before.map_or_else(|| Buffer::empty(buffer.area), |(before, _)| before);
            self.backend.draw(before.diff(&buffer).into_iter())?;
            if let Some(Position { x, y }) = cursor {
                queue!(self.backend, cursor::MoveTo(x, y), cursor::Show)?;
            }
            execute!(self.backend, EndSynchronizedUpdate)?;
        }
        self.shown = Some((buffer, cursor));
        Ok(())
    }

    fn forget(&mut self) {
        self.shown = None;
    }

    fn copy(&mut self, text: &str) -> io::Result<()> {
        execute!(self.backend, CopyToClipboard::to_clipboard_from(text))
    }

    fn suspend(&mut self) -> io::Result<()> {
        restore();
        signal_hook::low_level::raise(SIGSTOP)?;
        self.resume()
    }

    fn resume(&mut self) -> io::Result<()> {
        self.forget();
        // A shell resets the modes behind crossterm's back while the process is stopped.
        terminal::disable_raw_mode()?;
        take_over()
    }

    /// Hands the text to `$VISUAL` or `$EDITOR`, and gives it back edited.
    fn edit(&mut self, text: &str) -> Result<String> {
        let file = tempfile::Builder::new().suffix(".prompt").tempfile()?;
        std::fs::write(&file, text)?;
        let named = ["VISUAL", "EDITOR"]
            .into_iter()
            .find_map(|name| std::env::var(name).ok().filter(|v| !v.is_empty()));
        let editor = named.unwrap_or_else(|| "vi".to_owned());
        let keyboard = self.keyboard.clone();
        let _ours = keyboard.lock().unwrap_or_else(PoisonError::into_inner);
        restore();
        // Through the shell, since the variable may hold flags, as in `code --wait`.
        let mut shell = std::process::Command::new("/bin/sh");
        let status =
            shell.args(["-c", &format!("{editor} \"$1\""), "sh"]).arg(file.path()).status();
        self.resume()?;
        let status = status.context("cannot start a shell")?;
        ensure!(
            status.success(),
            "{editor} failed ({status}), so the prompt is unchanged. $EDITOR names the editor"
        );
        Ok(crate::engine::Engine::read_prompt(file.path())?)
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        restore();
    }
}

fn take_over() -> io::Result<()> {
    terminal::enable_raw_mode()?;
    TAKEN.store(true, Ordering::SeqCst);
    execute!(io::stdout(), EnterAlternateScreen, EnableBracketedPaste, Print(MOUSE_ON))
}

/// The terminal may be gone, so failures are ignored: reporting one could only fail too.
fn restore() {
    if TAKEN.swap(false, Ordering::SeqCst) {
        let mut out = io::stdout();
        let _ = queue!(
            out,
            Print(MOUSE_OFF),
            DisableBracketedPaste,
            LeaveAlternateScreen,
            cursor::Show
        );
        let _ = (out.flush(), terminal::disable_raw_mode());
    }
}

fn hang_up(messages: &Sender<Message>) {
    let _ = messages.send(Message::HangUp);
    std::thread::sleep(LAST_RESORT);
    signal_hook::low_level::exit(1);
}

/// Sleeps until there is input, and returns when the terminal is gone.
fn read_input(messages: &Sender<Message>, keyboard: &Mutex<()>) -> Result<()> {
    let stdin = io::stdin();
    loop {
        let mut watched = [PollFd::new(&stdin, PollFlags::IN)];
        rustix::io::retry_on_intr(|| poll(&mut watched, None))?;
        if watched[0].revents().intersects(PollFlags::HUP | PollFlags::ERR | PollFlags::NVAL) {
            return Ok(());
        }
        let _ours = keyboard.lock().unwrap_or_else(PoisonError::into_inner);
        let mut events = Vec::new();
        while has_event()? {
            events.push(event::read()?);
        }
        for message in with_bursts(&events) {
            let _ = messages.send(message);
        }
    }
}

/// Asks twice. When the thread is descheduled past the timeout, crossterm says no without looking
/// at the keys that it has already read, and they would wait for the next key.
fn has_event() -> io::Result<bool> {
    let ask = || event::poll(Duration::from_micros(500));
    Ok(ask()? || ask()?)
}

/// Joins the text keys among events that arrived together. Tabs and Enters alone stay keys.
fn with_bursts(events: &[Event]) -> Vec<Message> {
    let mut messages = Vec::new();
    for run in
        events.chunk_by(|one, next| character_of(one).is_some() && character_of(next).is_some())
    {
        let text: String = run.iter().filter_map(character_of).collect();
        if run.len() > 1 && !text.trim().is_empty() {
            messages.push(Message::Burst(text));
        } else {
            messages.extend(run.iter().cloned().map(Message::Terminal));
        }
    }
    messages
}

/// The character of pasted text that would be read as this event.
fn character_of(event: &Event) -> Option<char> {
    let key = event.as_key_press_event()?;
    match (key.code, key.modifiers) {
        (KeyCode::Char(character), KeyModifiers::NONE | KeyModifiers::SHIFT) => Some(character),
        (KeyCode::Tab, KeyModifiers::NONE) => Some('\t'),
        (KeyCode::Enter, KeyModifiers::NONE) => Some('\r'),
        (KeyCode::Char('j'), KeyModifiers::CONTROL) => Some('\n'),
        _ => None,
    }
}

fn watch_signals(messages: Sender<Message>, keyboard: Arc<Mutex<()>>) -> io::Result<()> {
    let mut signals = signal_hook::iterator::Signals::new([
        SIGHUP, SIGTERM, SIGINT, SIGQUIT, SIGTSTP, SIGCONT, SIGWINCH,
    ])?;
    let watch = move || {
        for signal in &mut signals {
            let lent = !TAKEN.load(Ordering::SeqCst) && keyboard.try_lock().is_err();
            let _ = match signal {
                // Keys pressed in the user's editor signal us too.
                SIGINT | SIGQUIT if lent => continue,
                SIGTSTP if lent => signal_hook::low_level::raise(SIGSTOP).map_err(drop),
                SIGTSTP => messages.send(Message::Suspend).map_err(drop),
                SIGCONT => messages.send(Message::Resumed).map_err(drop),
                SIGWINCH => messages.send(Message::Terminal(Event::Resize(0, 0))).map_err(drop),
                _ => return hang_up(&messages),
            };
        }
    };
    std::thread::Builder::new().name("signals".into()).spawn(watch).map(drop)
}
