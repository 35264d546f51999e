//! Reading the terminal's input: keys, and the replies to the question about its pictures.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crossterm::event::{self, Event, KeyCode, KeyModifiers};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::retry_on_intr;

use super::context::{Message, to_cx};
use super::pixels::probe::{self, ReplyFilter};

/// How long a lone Esc, and anything longer, may turn out to be the start of a reply.
const ESCAPE_WAIT: Duration = Duration::from_millis(50);
const REPLY_WAIT: Duration = Duration::from_millis(500);
/// How long after a question its replies are awaited, before another program gets the terminal.
const LAST_REPLY: Duration = Duration::from_secs(1);

/// Held while standard input is not the terminal, and by whatever needs it to be.
static STDIN: Mutex<()> = Mutex::new(());

pub fn lock_stdin() -> MutexGuard<'static, ()> {
    STDIN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What the threads that use the terminal share.
#[derive(Default)]
pub struct Keyboard {
    /// Held by whoever reads it: our thread, or another program.
    reader: Mutex<()>,
    awaits_replies: AtomicBool,
}

impl Keyboard {
    pub fn lock(&self) -> MutexGuard<'_, ()> {
        self.reader.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn is_locked(&self) -> bool {
        self.reader.try_lock().is_err()
    }

    /// Asks the terminal what pictures it has, and waits for nothing. While input is being read or
    /// earlier replies are due it does not ask, and says so.
    pub fn ask_for_capabilities(&self, out: &mut impl Write) -> io::Result<bool> {
        let Ok(_reading) = self.reader.try_lock() else { return Ok(false) };
        if self.awaits_replies.swap(true, Ordering::SeqCst) {
            return Ok(false);
        }
        out.write_all(probe::query().as_bytes()).map(|()| true)
    }

    /// Keeps replies that are on their way from being typed into a shell or an editor.
    pub fn await_replies(&self, asked: Instant) {
        while self.awaits_replies.load(Ordering::SeqCst) && asked.elapsed() < LAST_REPLY {
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    /// Sleeps until there is input, and returns when the terminal is gone.
    pub fn read(&self, messages: &Sender<Message>) -> io::Result<()> {
        // crossterm settles on standard input at its first call.
        event::poll(Duration::ZERO)?;

        let mut filter = ReplyFilter::default();
        loop {
            has_input(None)?;
            let _reading = self.lock();

            let mut events = Vec::new();
            while self.awaits_replies.load(Ordering::SeqCst)
                && let Some(keys) = next_keys(&mut filter)?
            {
                events.extend(events_of(&keys)?);
                if let Some(capabilities) = filter.finish() {
                    self.awaits_replies.store(false, Ordering::SeqCst);
                    let learn = to_cx(move |cx| cx.pixels.set_capabilities(capabilities));
                    let _ = messages.send(Message::Update(learn));
                }
            }
            if !self.awaits_replies.load(Ordering::SeqCst) {
                events.extend(waiting_events()?);
            }

            for message in with_bursts(&events) {
                let _ = messages.send(message);
            }
        }
    }
}

/// Whether input comes within this time. A terminal that is gone is an error.
fn has_input(timeout: Option<Duration>) -> io::Result<bool> {
    let stdin = io::stdin();
    let mut watched = [PollFd::new(&stdin, PollFlags::IN)];
    let timeout = timeout.and_then(|wait| Timespec::try_from(wait).ok());
    let ready = retry_on_intr(|| poll(&mut watched, timeout.as_ref()))?;

    if watched[0].revents().intersects(PollFlags::HUP | PollFlags::ERR | PollFlags::NVAL) {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok(ready > 0)
}

/// The next bytes of input without the replies among them, or `None` when the input pauses.
fn next_keys(filter: &mut ReplyFilter) -> io::Result<Option<Vec<u8>>> {
    let timeout = match filter.held().len() {
        0 => Duration::ZERO,
        1 => ESCAPE_WAIT,
        _ => REPLY_WAIT,
    };
    if !has_input(Some(timeout))? {
        return Ok(Some(filter.release()).filter(|held| !held.is_empty()));
    }

    // With what the filter holds, this is less than crossterm reads at once.
    let mut bytes = [0; 768];
    match retry_on_intr(|| rustix::io::read(io::stdin(), &mut bytes))? {
        0 => Err(io::ErrorKind::UnexpectedEof.into()),
        count => Ok(Some(filter.remove_replies(&bytes[..count]))),
    }
}

/// crossterm would take some replies for keys and swallow the others, and it parses only what it
/// reads itself. So it reads these bytes from a pipe that stands in for standard input.
fn events_of(keys: &[u8]) -> io::Result<Vec<Event>> {
    let (pipe, mut writer) = io::pipe()?;
    writer.write_all(keys)?;
    drop(writer);

    let _swapped = lock_stdin();
    let terminal = rustix::io::fcntl_dupfd_cloexec(io::stdin(), 0)?;
    rustix::stdio::dup2_stdin(&pipe)?;
    let events = waiting_events();
    rustix::stdio::dup2_stdin(&terminal)?;
    events
}

fn waiting_events() -> io::Result<Vec<Event>> {
    let mut events = Vec::new();
    while has_event()? {
        events.push(event::read()?);
    }
    Ok(events)
}

/// Asks twice. When the thread is descheduled past the timeout, crossterm says no without looking
/// at the keys that it has already read, and they would wait for the next key. It spins until the
/// timeout, so that delays every key.
fn has_event() -> io::Result<bool> {
    let ask = || event::poll(Duration::from_micros(60));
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
