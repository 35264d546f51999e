//! The real terminal: its modes, its output and its signals.

use std::io::{self, BufWriter, Stdout, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use crossterm::clipboard::CopyToClipboard;
use crossterm::event::{DisableBracketedPaste, EnableBracketedPaste, Event};
use crossterm::style::Print;
use crossterm::terminal::{self, BeginSynchronizedUpdate, Clear, ClearType, EndSynchronizedUpdate};
use crossterm::terminal::{EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute, queue};
use ratatui::backend::{Backend, CrosstermBackend};
use ratatui::buffer::{Buffer, CellDiffOption};
use ratatui::layout::{Position, Rect};
use ratatui::style::Color;
use signal_hook::consts::{SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGSTOP, SIGTERM, SIGTSTP, SIGWINCH};

use super::context::Message;
use super::event_loop::Screen;
use super::keyboard::{Keyboard, lock_stdin};
use super::pixels::{Environment, Pixels, Placed};

/// Clicks and the wheel only. crossterm's own command also reports every motion, which floods a
/// slow link.
const MOUSE_ON: &str = "\x1b[?1000h\x1b[?1006h";
const MOUSE_OFF: &str = "\x1b[?1006l\x1b[?1000l";
/// After a hang-up the process ends within this time, whatever the main thread is stuck in.
const EXIT_TIMEOUT: Duration = Duration::from_millis(1800);

/// Whether the terminal is in our modes, which [`restore`] must undo.
static TAKEN: AtomicBool = AtomicBool::new(false);

pub struct Terminal {
    backend: CrosstermBackend<BufWriter<Stdout>>,
    /// What the terminal shows, to send only what differs.
    shown: Option<(Buffer, Option<Position>)>,
    /// The pictures that it shows, over empty cells.
    pictures: Vec<Placed>,
    colours: bool,
    keyboard: Arc<Keyboard>,
    pixels: Pixels,
    environment: Environment,
    /// When it was last asked about its pictures, and its size then.
    probed: Option<(Instant, Rect)>,
}

impl Terminal {
    pub fn open(messages: &Sender<Message>, pixels: Pixels) -> Result<Self> {
        let keyboard = Arc::new(Keyboard::default());
        watch_signals(messages.clone(), keyboard.clone())?;
        take_over()?;
        read_keys(messages.clone(), keyboard.clone())?;
        restore_on_panic(messages.clone());

        let colours = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        let backend = CrosstermBackend::new(BufWriter::with_capacity(1 << 16, io::stdout()));
        // `make_safe` takes the colours out of the text, and kitty names a picture by a colour.
        crossterm::style::force_color_output(true);
        Ok(Self {
            backend,
            shown: None,
            pictures: Vec::new(),
            colours,
            keyboard,
            pixels,
            environment: Environment::detect(colours),
            probed: None,
        })
    }

    /// Its size in cells. At each new size it is asked about pictures, since its font may be another.
    fn measure(&mut self) -> io::Result<Rect> {
        let window = terminal::window_size()?;
        let area = Rect::new(0, 0, window.columns, window.rows);
        let cell =
            window.width.checked_div(window.columns).zip(window.height.checked_div(window.rows));
        let cell = cell.filter(|(width, height)| *width > 0 && *height > 0);
        self.pixels.set_environment(Environment { cell, ..self.environment });

        if self.pixels.wants_probe()
            && self.probed.is_none_or(|(_, size)| size != area)
            && self.keyboard.ask_for_capabilities(&mut self.backend)?
        {
            self.probed = Some((Instant::now(), area));
            // Some terminals print a question that they do not know.
            self.forget();
        }
        Ok(area)
    }

    /// Erases the pictures that show and are not among these.
    fn remove_pictures(&mut self, kept: &[Placed]) -> io::Result<()> {
        for gone in self.pictures.extract_if(.., |shown| !kept.contains(shown)) {
            queue!(self.backend, Print(&gone.picture.deletion))?;
            for row in gone.area.rows() {
                let blanks = " ".repeat(row.width.into());
                queue!(self.backend, cursor::MoveTo(row.x, row.y), Print(blanks))?;
            }
        }
        Ok(())
    }

    /// Sends those of the pictures that do not show yet.
    fn add_pictures(&mut self, pictures: Vec<Placed>) -> io::Result<()> {
        for Placed { area, picture } in pictures.iter().filter(|new| !self.pictures.contains(new)) {
            let cells = area.positions().zip(&picture.cells.content);
            let sent = cells.filter(|(_, cell)| cell.diff_option != CellDiffOption::Skip);
            self.backend.draw(sent.map(|(at, cell)| (at.x, at.y, cell)))?;
        }
        self.pictures = pictures;
        Ok(())
    }

    /// Leaves nothing of ours on the screen or on its way in, for another program to meet.
    fn clear_away(&mut self) {
        if !self.pictures.is_empty() && TAKEN.load(Ordering::SeqCst) {
            let _ = self.remove_pictures(&[]);
            let _ = execute!(self.backend, Clear(ClearType::All));
        }
        if let Some((asked, _)) = self.probed {
            self.keyboard.await_replies(asked);
        }
    }

    /// The last guard against control characters, whichever widget let one through.
    fn make_safe(&self, buffer: &mut Buffer) {
        for cell in &mut buffer.content {
            if cell.symbol().contains(|c| crate::text::is_unsafe(c) || c == '\n') {
                cell.set_char('\u{fffd}');
            }
            if !self.colours {
                cell.fg = Color::Reset;
                cell.bg = Color::Reset;
            }
        }
    }
}

impl Screen for Terminal {
    /// Sends nothing when the frame is the one that shows.
    fn draw(&mut self, paint: impl FnOnce(&mut Buffer) -> Option<Position>) -> io::Result<()> {
        let mut buffer = Buffer::empty(self.measure()?);
        let cursor = paint(&mut buffer);
        let pictures = self.pixels.finish_frame(&mut buffer);
        self.make_safe(&mut buffer);

        if self.pictures.iter().any(|old| old.picture.outlasts_text && !pictures.contains(old)) {
            self.forget();
        }

        let before = self.shown.take().filter(|(before, _)| before.area == buffer.area);
        let is_whole = before.is_none();
        let (before, old_cursor) = before.unwrap_or_else(|| (Buffer::empty(buffer.area), None));
        let changes = before.diff(&buffer);
        if is_whole || !changes.is_empty() || cursor != old_cursor || pictures != self.pictures {
            queue!(self.backend, BeginSynchronizedUpdate, cursor::Hide)?;
            if is_whole {
                self.remove_pictures(&[])?;
                queue!(self.backend, Clear(ClearType::All))?;
            } else {
                self.remove_pictures(&pictures)?;
            }

            self.backend.draw(changes.into_iter())?;
            self.add_pictures(pictures)?;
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
        self.clear_away();
        restore();
        signal_hook::low_level::raise(SIGSTOP)?;
        self.resume()
    }

    fn resume(&mut self) -> io::Result<()> {
        self.forget();
        // A shell resets the modes behind crossterm's back while the process is stopped.
        set_raw_mode(false)?;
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

        self.clear_away();
        let keyboard = self.keyboard.clone();
        let _reading = keyboard.lock();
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
        self.clear_away();
        restore();
    }
}

fn set_raw_mode(is_raw: bool) -> io::Result<()> {
    let _stdin = lock_stdin();
    if is_raw { terminal::enable_raw_mode() } else { terminal::disable_raw_mode() }
}

fn take_over() -> io::Result<()> {
    set_raw_mode(true)?;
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
        let _ = out.flush();
        let _ = set_raw_mode(false);
    }
}

fn read_keys(messages: Sender<Message>, keyboard: Arc<Keyboard>) -> io::Result<()> {
    let read = move || {
        let _ = keyboard.read(&messages);
        hang_up(&messages);
    };
    std::thread::Builder::new().name("input".into()).spawn(read).map(drop)
}

fn restore_on_panic(messages: Sender<Message>) {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !crate::chem::panic_is_caught() {
            restore();
            report(panic);
            let _ = messages.send(Message::HangUp);
        }
    }));
}

fn hang_up(messages: &Sender<Message>) {
    let _ = messages.send(Message::HangUp);
    std::thread::sleep(EXIT_TIMEOUT);
    signal_hook::low_level::exit(1);
}

fn watch_signals(messages: Sender<Message>, keyboard: Arc<Keyboard>) -> io::Result<()> {
    let mut signals = signal_hook::iterator::Signals::new([
        SIGHUP, SIGTERM, SIGINT, SIGQUIT, SIGTSTP, SIGCONT, SIGWINCH,
    ])?;
    let watch = move || {
        for signal in &mut signals {
            let is_in_editor = !TAKEN.load(Ordering::SeqCst) && keyboard.is_locked();
            let _ = match signal {
                // Keys pressed in the user's editor signal us too.
                SIGINT | SIGQUIT if is_in_editor => continue,
                SIGTSTP if is_in_editor => signal_hook::low_level::raise(SIGSTOP).map_err(drop),
                SIGTSTP => messages.send(Message::Suspend).map_err(drop),
                SIGCONT => messages.send(Message::Resumed).map_err(drop),
                SIGWINCH => messages.send(Message::Terminal(Event::Resize(0, 0))).map_err(drop),
                _ => return hang_up(&messages),
            };
        }
    };
    std::thread::Builder::new().name("signals".into()).spawn(watch).map(drop)
}
