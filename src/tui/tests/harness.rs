//! Runs the real event loop on a thread, with a screen and a keyboard that a test holds.

use std::io;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use crossterm::event::{Event, KeyCode};
use ratatui::buffer::{Buffer, Cell};
use ratatui::layout::{Position, Rect};
use unicode_width::UnicodeWidthStr;

use crate::chem::picture::Charset;
use crate::engine::Engine;
use crate::engine::Setup;
use crate::engine::{Choices, Opening};
use crate::llm::Config;
use crate::mock::Mock;
use crate::tui::app::App;
use crate::tui::context::{Cx, Message, to_cx};
use crate::tui::event_loop::{self, Screen};
use crate::tui::keymap::Key;
use crate::tui::request::Request;
use crate::tui::workers::Workers;

const PATIENCE: Duration = Duration::from_secs(60);
/// What the user's editor gives back.
pub const EDITED_OUTSIDE: &str = "From outside {{ question }}";

/// Hands each frame to the test as text.
struct TestScreen {
    area: Arc<Mutex<Rect>>,
    frames: Sender<String>,
    clipboard: Arc<Mutex<Vec<String>>>,
}

impl Screen for TestScreen {
    fn draw(&mut self, paint: impl FnOnce(&mut Buffer) -> Option<Position>) -> io::Result<()> {
        let mut buffer = Buffer::empty(*self.area.lock().unwrap());
        paint(&mut buffer);
        let rows = buffer.content.chunks(buffer.area.width.max(1).into());
        self.frames.send(rows.map(text_of).collect()).map_err(io::Error::other)
    }

    fn forget(&mut self) {}

    fn copy(&mut self, text: &str) -> io::Result<()> {
        self.clipboard.lock().unwrap().push(text.to_owned());
        Ok(())
    }

    fn suspend(&mut self) -> io::Result<()> {
        Ok(())
    }

    fn resume(&mut self) -> io::Result<()> {
        Ok(())
    }

    fn edit(&mut self, _: &str) -> anyhow::Result<String> {
        Ok(EDITED_OUTSIDE.to_owned())
    }
}

fn text_of(row: &[Cell]) -> String {
    let mut line = String::new();
    let mut covered = 0;
    for cell in row {
        if covered == 0 {
            line += cell.symbol();
            covered = cell.symbol().width().max(1);
        }
        covered -= 1;
    }
    line.trim_end().replace('\u{a0}', " ") + "\n"
}

/// One life of the event loop.
struct Running {
    messages: Sender<Message>,
    frames: Receiver<String>,
    clipboard: Arc<Mutex<Vec<String>>>,
    thread: JoinHandle<anyhow::Result<Vec<String>>>,
}

impl Running {
    fn start(engine: Engine, options: Opening, area: Arc<Mutex<Rect>>) -> Self {
        let (messages, received) = mpsc::channel();
        let (drawn, frames) = mpsc::channel();
        let workers = Workers::start(&messages).unwrap();
        let clipboard = Arc::new(Mutex::default());
        let screen = TestScreen { area, frames: drawn, clipboard: clipboard.clone() };
        let thread = std::thread::spawn(move || {
            let app = App::open(engine, options, false, Charset::Braille)?;
            event_loop::run(app, screen, &workers, &received)
        });
        Self { messages, frames, clipboard, thread }
    }
}

pub struct Harness {
    running: Option<Running>,
    engine: Engine,
    area: Arc<Mutex<Rect>>,
    /// Holds the database.
    pub folder: tempfile::TempDir,
}

impl Harness {
    /// An 80×24 screen on a new database, with the mock as its model.
    pub fn new(mock: &Mock) -> Self {
        Self::with_config(mock, Config::default())
    }

    /// The same, with the bare question as its prompt.
    pub fn zero_shot(mock: &Mock) -> Self {
        let mut tui = Self::new(mock);
        tui.change(|setup| setup.strategy = "zero-shot".into());
        tui
    }

    pub fn with_config(mock: &Mock, config: Config) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let engine = Engine::open(&folder.path().join("db"), config).unwrap();
        let choices = Choices {
            models: vec!["openai:mock".into()],
            base_url: Some(mock.url()),
            ..Choices::default()
        };
        let options = Opening { choices, ..Opening::default() };
        let area = Arc::new(Mutex::new(Rect::new(0, 0, 80, 24)));
        let running = Some(Running::start(engine.clone(), options, area.clone()));
        let harness = Self { running, engine, area, folder };
        harness.settle();
        harness
    }

    /// Quits, and starts again on the same database.
    pub fn restart(&mut self) -> &mut Self {
        self.restart_with(Opening::default())
    }

    pub fn restart_with(&mut self, opening: Opening) -> &mut Self {
        self.post(Message::Terminal(Event::Key(Key::parse("ctrl+q").unwrap().event())));
        let Running { thread, frames: _frames, .. } = self.running.take().unwrap();
        thread.join().unwrap().unwrap();

        self.running = Some(Running::start(self.engine.clone(), opening, self.area.clone()));
        self.settle();
        self
    }

    pub fn resize(&mut self, width: u16, height: u16) -> &mut Self {
        *self.area.lock().unwrap() = Rect::new(0, 0, width, height);
        self.send(Message::Terminal(Event::Resize(width, height)))
    }

    pub fn paste(&mut self, text: &str) -> &mut Self {
        self.send(Message::Terminal(Event::Paste(text.to_owned())))
    }

    /// Replaces the file name that a form offers with one in the scratch folder.
    pub fn name_file(&mut self, name: &str) -> std::path::PathBuf {
        let path = self.folder.path().join(name);
        self.press("ctrl+u").paste(&path.to_string_lossy()).press("enter");
        path
    }

    /// Presses keys, written as in the config and separated by spaces.
    pub fn press(&mut self, keys: &str) -> &mut Self {
        for key in keys.split(' ') {
            self.send(Message::Terminal(Event::Key(Key::parse(key).unwrap().event())));
        }
        self
    }

    /// Presses keys without waiting for anything between or after them.
    pub fn press_ahead(&mut self, keys: &str) -> &mut Self {
        for key in keys.split(' ') {
            self.post(Message::Terminal(Event::Key(Key::parse(key).unwrap().event())));
        }
        self
    }

    pub fn type_text(&mut self, text: &str) -> &mut Self {
        for character in text.chars() {
            self.post(Message::Terminal(Event::Key(KeyCode::Char(character).into())));
        }
        self.settle();
        self
    }

    /// Sends the message, and waits for the queries and reads that keys might wait for.
    pub fn send(&mut self, message: Message) -> &mut Self {
        self.post(message);
        self.settle();
        self
    }

    pub fn change(&mut self, change: impl FnOnce(&mut Setup) + Send + 'static) -> &mut Self {
        self.send(Message::Update(to_cx(|cx| cx.change(change))))
    }

    pub fn replace_prompt(&mut self, text: &str) -> &mut Self {
        let text = text.to_owned();
        self.send(Message::Update(to_cx(|cx| cx.request(Request::ReplacePrompt(text)))))
    }

    pub fn choose(&mut self, change: impl FnOnce(&mut Choices)) -> &mut Self {
        let mut choices = self.setup().choices().clone();
        change(&mut choices);
        self.send(Message::Update(to_cx(|cx| crate::tui::settings::choose(choices, cx))))
    }

    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    pub fn setup(&self) -> Setup {
        self.look(|cx| cx.setup.clone())
    }

    /// All that was sent to the clipboard.
    pub fn copied(&self) -> Vec<String> {
        self.settle();
        self.running().clipboard.lock().unwrap().clone()
    }

    pub fn is_stopping_batches(&self) -> bool {
        self.look(|cx| cx.active.values().all(|active| active.stop.is_cancelled()))
    }

    /// Waits until the screen shows the text.
    #[track_caller]
    pub fn wait_for(&mut self, text: &str) -> &mut Self {
        self.until(text, |screen| screen.contains(text));
        self
    }

    /// Gives the first frame, from now on, that meets the condition.
    #[track_caller]
    pub fn until(&mut self, what: &str, done: impl Fn(&str) -> bool) -> String {
        let deadline = Instant::now() + PATIENCE;
        let mut screen = self.screen();
        while !done(&screen) {
            let left = deadline.saturating_duration_since(Instant::now());
            match self.running().frames.recv_timeout(left) {
                Ok(frame) if !left.is_zero() => screen = frame,
                _ => panic!("waited in vain for {what:?}:\n{screen}"),
            }
        }
        screen
    }

    /// A frame that was drawn after all that has been sent.
    pub fn screen(&mut self) -> String {
        self.look(|_| ());
        self.running().frames.try_iter().for_each(drop);
        self.post(Message::Terminal(Event::Resize(0, 0)));
        self.running().frames.recv_timeout(PATIENCE).unwrap()
    }

    fn running(&self) -> &Running {
        self.running.as_ref().unwrap()
    }

    fn post(&self, message: Message) {
        self.running().messages.send(message).expect("the loop has ended");
    }

    /// Reads the shared state, once the loop has taken all that was sent before.
    fn look<T: Send + 'static>(&self, read: impl FnOnce(&Cx) -> T + Send + 'static) -> T {
        let (found, wait) = mpsc::channel();
        self.post(Message::Update(to_cx(move |cx| drop(found.send(read(cx))))));
        wait.recv_timeout(PATIENCE).expect("the loop has ended or hangs")
    }

    fn settle(&self) {
        while self.look(|cx| cx.holds + cx.reads > 0) {
            self.running().frames.recv_timeout(PATIENCE).unwrap();
        }
    }
}

impl Drop for Harness {
    fn drop(&mut self) {
        if let Some(running) = self.running.take() {
            let _ = running.messages.send(Message::HangUp);
            if !std::thread::panicking() {
                let _ = running.thread.join();
            }
        }
    }
}
