//! Drives the real app and its workers without a terminal.

use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use crossterm::event::Event;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use unicode_width::UnicodeWidthStr;

use crate::chem::picture::Charset;
use crate::engine::Engine;
use crate::llm::Config;
use crate::mock::Mock;
use crate::store::{Settings, Store};
use crate::tui::app::App;
use crate::tui::effect::{Message, Workers};
use crate::tui::keymap::Key;
use crate::tui::sessions::{self, Wishes};

const PATIENCE: Duration = Duration::from_secs(60);

pub struct Harness {
    pub app: App,
    pub size: (u16, u16),
    workers: Workers,
    messages: Receiver<Message>,
    /// Holds the database.
    pub folder: tempfile::TempDir,
}

fn workers() -> (Workers, Receiver<Message>) {
    let (sender, messages) = mpsc::channel();
    (Workers::start(&sender).unwrap(), messages)
}

impl Harness {
    /// An 80×24 screen on a new database, with the mock as its model.
    pub fn new(mock: &Mock) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let engine =
            Engine::new(Store::open(&folder.path().join("db")).unwrap(), Config::default());
        let settings = Settings { base_url: Some(mock.url()), ..Settings::default() };
        let wishes = Wishes { model: Some("openai:mock".into()), settings, ..Wishes::default() };
        let mut app =
            App::new(engine.clone(), sessions::open(&engine, wishes).unwrap(), false).unwrap();
        app.cx.charset = Charset::Braille;
        let (workers, messages) = workers();
        let mut harness = Self { app, size: (80, 24), workers, messages, folder };
        harness.until("the first prompt", |harness| !harness.app.is_held());
        harness
    }

    /// Starts again on the same database, as after quitting.
    pub fn restart(&mut self) -> &mut Self {
        self.app.leave();
        self.app.cx.query_first(|_| Ok(crate::tui::effect::to_cx(|_| ())));
        self.until("the last writes", |harness| !harness.app.is_held());
        let engine = self.app.cx.engine.clone();
        self.app =
            App::new(engine.clone(), sessions::open(&engine, Wishes::default()).unwrap(), false)
                .unwrap();
        (self.workers, self.messages) = workers();
        self.until("the first prompt", |harness| !harness.app.is_held());
        self
    }

    pub fn paste(&mut self, text: &str) -> &mut Self {
        self.send(Event::Paste(text.to_owned()));
        self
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
            self.send(Event::Key(Key::parse(key).unwrap().event()));
        }
        self
    }

    pub fn type_text(&mut self, text: &str) -> &mut Self {
        text.chars().for_each(|c| self.send(Event::Key(crossterm::event::KeyCode::Char(c).into())));
        self
    }

    pub fn send(&mut self, event: Event) {
        self.app.receive(event);
        self.until("queries that keys wait for", |harness| !harness.app.is_held());
    }

    /// Waits until the screen shows the text.
    #[track_caller]
    pub fn wait_for(&mut self, text: &str) -> &mut Self {
        self.until(text, |harness| harness.screen().contains(text));
        self
    }

    #[track_caller]
    pub fn until(&mut self, what: &str, done: impl Fn(&mut Self) -> bool) {
        let deadline = Instant::now() + PATIENCE;
        loop {
            self.app.cx.effects.drain(..).for_each(|effect| drop(self.workers.perform(effect)));
            if done(self) {
                return;
            }
            match self.messages.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(Message::Update(update)) if Instant::now() < deadline => self.app.update(update),
                _ => panic!("waited in vain for {what:?}:\n{}", self.screen()),
            }
        }
    }

    pub fn screen(&mut self) -> String {
        let mut buffer = Buffer::empty(Rect::new(0, 0, self.size.0, self.size.1));
        self.app.draw(&mut buffer);
        let row = |cells: &[ratatui::buffer::Cell]| {
            let (mut line, mut covered) = (String::new(), 0);
            for cell in cells {
                if covered == 0 {
                    line += cell.symbol();
                    covered = cell.symbol().width().max(1);
                }
                covered -= 1;
            }
            line.trim_end().replace('\u{a0}', " ") + "\n"
        };
        buffer.content.chunks(self.size.0.max(1).into()).map(row).collect()
    }
}
