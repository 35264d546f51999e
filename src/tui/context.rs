//! What all views share: the user's choices, and the queues of what they ask for.
//!
//! [`Cx::query`] defers a short use of the database, and [`Cx::read`] a long one. [`Cx::compute`]
//! defers a calculation, [`Cx::spawn`] what waits on a model or a clock, and [`Cx::request`] what
//! the app or another view must do.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::mpsc::Sender;
use std::time::Duration;

use anyhow::Result;
use futures_util::future::LocalBoxFuture;
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};

use super::action::Action;
use super::active::Active;
use super::input::Input;
use super::keymap::Keymap;
use super::pixels::Pixels;
use super::request::Request;
use crate::chem::picture::Charset;
use crate::engine::{Engine, RunId, Setup};

/// What follows deferred work or a dialog, on the thread that draws. It reaches the view that
/// made it through that view's inbox, and no other.
pub type Update = Box<dyn FnOnce(&mut Cx) + Send>;

/// An update of what all views share.
pub fn to_cx(change: impl FnOnce(&mut Cx) + Send + 'static) -> Update {
    Box::new(change)
}

/// What the event loop waits for.
pub enum Message {
    Terminal(crossterm::event::Event),
    /// Text keys that arrived together, as a paste does where the terminal does not mark one.
    Burst(String),
    Update(Update),
    /// The screen may hold anything, as after a suspension.
    Resumed,
    Suspend,
    /// The terminal is gone, or a signal says to end.
    HangUp,
}

/// How a worker reports back.
#[derive(Clone)]
pub struct Post(pub Sender<Message>);

impl Post {
    pub fn send(&self, update: Update) {
        let _ = self.0.send(Message::Update(update));
    }
}

pub type Query = Box<dyn FnOnce() -> Update + Send>;
pub type Job = Box<dyn FnOnce(Post) -> LocalBoxFuture<'static, ()> + Send>;

/// Work that does I/O, which the event loop starts.
pub enum Effect {
    /// Blocking work, done in the order of asking.
    Query(Query),
    /// Work that waits on a model or a clock.
    Job(Job),
    /// A job that keeps a core busy, and that no frame waits for.
    Calculation(Job),
    Terminal(TerminalEffect),
}

/// Work that needs the terminal itself.
pub enum TerminalEffect {
    Copy(String),
    /// Hands the text to the user's editor.
    Edit {
        text: String,
        edited: Box<dyn FnOnce(String) -> Update>,
    },
    Redraw,
    Suspend,
}

pub enum Outcome {
    Stay,
    Close(Option<Update>),
}

/// The app closes any dialog on `Cancel`.
pub trait Dialog {
    /// Keys and what they do, for the footer.
    fn hints(&self) -> Vec<(&'static str, &'static str)>;

    fn is_typing(&self) -> bool {
        true
    }

    /// Whether an editor of many lines has the focus.
    fn is_editing(&self) -> bool {
        false
    }

    /// `None` passes the action's key on to [`Dialog::input`].
    fn act(&mut self, _action: Action) -> Option<Outcome> {
        None
    }

    fn input(&mut self, input: Input) -> Outcome;

    fn draw(&mut self, over: Rect, buffer: &mut Buffer) -> Option<Position>;
}

/// A message above the footer, until the next key.
pub struct Notice {
    pub text: String,
    pub is_error: bool,
}

/// The context that every view is handed.
pub struct Cx {
    pub setup: Setup,
    pub keymap: Keymap,
    pub charset: Charset,
    /// Whether replies keep their Markdown and LaTeX as written.
    pub shows_raw: bool,
    /// Whether this frame is only for a key, so that replies may lag until the next.
    pub is_hurried: bool,
    pub pixels: Pixels,
    /// Materials marked for a batch, by name.
    pub marked: BTreeSet<String>,
    /// The batches that this process works on.
    pub active: BTreeMap<RunId, Active>,
    /// Models that may be asked without a question about their download; `None` means any.
    pub(super) agreed: Option<BTreeSet<String>>,
    pub(super) engine: Engine,
    pub(super) notice: Option<Notice>,
    pub(super) dialog: Option<Box<dyn Dialog>>,
    pub(super) effects: Vec<Effect>,
    pub(super) requests: VecDeque<Request>,
    /// How many queries the next key must wait for.
    pub(super) holds: usize,
    /// How many reads are not back yet.
    pub(super) reads: usize,
}

impl Cx {
    pub fn new(
        engine: Engine,
        setup: Setup,
        keymap: Keymap,
        charset: Charset,
        agreed: bool,
    ) -> Self {
        Self {
            setup,
            keymap,
            charset,
            shows_raw: false,
            is_hurried: false,
            pixels: Pixels::default(),
            marked: BTreeSet::new(),
            active: BTreeMap::new(),
            agreed: (!agreed).then(BTreeSet::new),
            engine,
            notice: None,
            dialog: None,
            effects: Vec::new(),
            requests: VecDeque::new(),
            holds: 0,
            reads: 0,
        }
    }

    pub fn say(&mut self, text: impl Into<String>) {
        self.notice = Some(Notice { text: text.into(), is_error: false });
    }

    pub fn complain(&mut self, error: impl std::fmt::Display) {
        self.notice = Some(Notice { text: format!("{error:#}"), is_error: true });
    }

    pub fn open(&mut self, dialog: impl Dialog + 'static) {
        self.dialog = Some(Box::new(dialog));
    }

    /// Asks something of the app or of another view. It is served before the next key.
    pub fn request(&mut self, request: Request) {
        self.requests.push_back(request);
    }

    /// Short for [`Request::Change`].
    pub fn change(&mut self, change: impl FnOnce(&mut Setup) + 'static) {
        self.request(Request::Change(Box::new(change)));
    }

    /// Does blocking work off this thread, after all that was asked before, and then the update
    /// that it gives. An error is shown.
    pub fn query(&mut self, work: impl FnOnce(&Engine) -> Result<Update> + Send + 'static) {
        let engine = self.engine.clone();
        let query = move || work(&engine).unwrap_or_else(show_error);
        self.effects.push(Effect::Query(Box::new(query)));
    }

    /// Like [`Cx::query`], for what later keys and requests depend on: they wait for it.
    pub fn query_first(&mut self, work: impl FnOnce(&Engine) -> Result<Update> + Send + 'static) {
        self.holds += 1;
        self.query(|engine| {
            let update = work(engine).unwrap_or_else(show_error);
            Ok(to_cx(|cx| {
                cx.holds -= 1;
                update(cx);
            }))
        });
    }

    /// Reads what a view shows, once the earlier queries are done. Later queries and keys do not
    /// wait for it, except the actions that the view is not ready for.
    pub fn read(&mut self, work: impl FnOnce(&Engine) -> Update + Send + 'static) {
        self.reads += 1;
        let counted = |engine: &Engine| {
            let update = work(engine);
            to_cx(|cx| {
                cx.reads -= 1;
                update(cx);
            })
        };
        self.query(|_| Ok(to_cx(|cx| cx.effects.push(Effect::Job(cx.on_own_thread(counted))))));
    }

    /// Does work on a thread of its own, in no order, and then the update that it gives. A frame
    /// that is about to be drawn goes first, since there may be no second core.
    pub fn compute(&mut self, work: impl FnOnce(&Engine) -> Update + Send + 'static) {
        self.effects.push(Effect::Calculation(self.on_own_thread(work)));
    }

    fn on_own_thread(&self, work: impl FnOnce(&Engine) -> Update + Send + 'static) -> Job {
        self.job(async move |engine, post| {
            post.send(tokio::task::spawn_blocking(move || work(&engine)).await?);
            Ok(())
        })
    }

    /// Runs a job that may wait on a model, and post updates meanwhile. An error is shown.
    pub fn spawn(&mut self, job: impl AsyncFnOnce(Engine, Post) -> Result<()> + Send + 'static) {
        self.effects.push(Effect::Job(self.job(job)));
    }

    fn job(&self, job: impl AsyncFnOnce(Engine, Post) -> Result<()> + Send + 'static) -> Job {
        let engine = self.engine.clone();
        Box::new(|post| {
            Box::pin(async move {
                if let Err(error) = job(engine, post.clone()).await {
                    post.send(show_error(error));
                }
            })
        })
    }

    /// A job that only waits.
    pub fn after(&mut self, wait: Duration, update: Update) {
        self.spawn(async move |_, post| {
            tokio::time::sleep(wait).await;
            post.send(update);
            Ok(())
        });
    }

    /// Sends the text to the clipboard by OSC 52, which terminals do not acknowledge.
    pub fn copy(&mut self, what: &str, text: &str) {
        let text = crate::text::safe(text).into_owned();
        self.effects.push(Effect::Terminal(TerminalEffect::Copy(text)));
        self.say(format!(
            "Sent {what} to the clipboard. In tmux this needs `set -g set-clipboard on`."
        ));
    }
}

fn show_error(error: anyhow::Error) -> Update {
    to_cx(|cx| cx.complain(error))
}
