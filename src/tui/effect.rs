//! What updates ask for, and the threads that carry it out and report back.

use std::marker::PhantomData;
use std::sync::mpsc::{self, Sender};
use std::time::Duration;

use futures_util::future::LocalBoxFuture;

use super::app::App;
use super::context::Cx;
use super::view::View;

/// A change to the app's state, made on the thread that draws.
pub type Update = Box<dyn FnOnce(&mut App) + Send>;

/// An update of one view.
pub fn to<V: View>(change: impl FnOnce(&mut V, &mut Cx) + Send + 'static) -> Update {
    Box::new(|app| app.with_view(change))
}

/// An update of what all views share.
pub fn to_cx(change: impl FnOnce(&mut Cx) + Send + 'static) -> Update {
    Box::new(|app| change(&mut app.cx))
}

/// What the main loop waits for.
pub enum Message {
    Terminal(crossterm::event::Event),
    Update(Update),
    /// The screen may hold anything, as after a suspension.
    Resumed,
    Suspend,
    /// The terminal is gone, or a signal says to end.
    HangUp,
}

type Query = Box<dyn FnOnce() -> Update + Send>;
type Job = Box<dyn FnOnce(Sender<Message>) -> LocalBoxFuture<'static, ()> + Send>;

/// Work that involves the world.
pub enum Effect {
    /// Blocking work, done in the order of asking.
    Query(Query),
    /// Work that waits on a model or a clock.
    Job(Job),
    Terminal(TerminalEffect),
}

/// Work that needs the terminal itself.
pub enum TerminalEffect {
    Copy(String),
    /// Hands this text to the user's editor.
    Edit(String, Box<dyn FnOnce(String) -> Update>),
    Redraw,
    Suspend,
}

/// How a job reaches its view.
pub struct Post<V>(pub(super) Sender<Message>, pub(super) PhantomData<fn(V)>);

impl<V: View> Post<V> {
    pub fn send(&self, change: impl FnOnce(&mut V, &mut Cx) + Send + 'static) {
        let _ = self.0.send(Message::Update(to(change)));
    }
}

/// As much as the main thread has.
const STACK: usize = 8 << 20;

/// The two background threads.
pub struct Workers {
    queries: Sender<Query>,
    jobs: tokio::sync::mpsc::UnboundedSender<Job>,
}

impl Workers {
    pub fn start(messages: &Sender<Message>) -> std::io::Result<Self> {
        let (queries, queued) = mpsc::channel::<Query>();
        let results = messages.clone();
        std::thread::Builder::new().name("queries".into()).spawn(move || {
            queued.into_iter().for_each(|query| drop(results.send(Message::Update(query()))));
        })?;
        let (jobs, mut queued) = tokio::sync::mpsc::unbounded_channel::<Job>();
        let runtime = tokio::runtime::Builder::new_current_thread()
            .thread_stack_size(STACK)
            .enable_all()
            .build()?;
        let results = messages.clone();
        std::thread::Builder::new().name("jobs".into()).stack_size(STACK).spawn(move || {
            tokio::task::LocalSet::new().block_on(&runtime, async {
                while let Some(job) = queued.recv().await {
                    tokio::task::spawn_local(job(results.clone()));
                }
            });
        })?;
        Ok(Self { queries, jobs })
    }

    /// Starts the effect, or hands it back when it needs the terminal.
    pub fn perform(&self, effect: Effect) -> Option<TerminalEffect> {
        match effect {
            Effect::Query(query) => drop(self.queries.send(query)),
            Effect::Job(job) => drop(self.jobs.send(job)),
            Effect::Terminal(effect) => return Some(effect),
        }
        None
    }

    /// Waits for the queries asked so far, and says whether they ended in time.
    pub fn drain(&self, patience: Duration) -> bool {
        let (done, wait) = mpsc::channel();
        let _ = self.queries.send(Box::new(move || {
            let _ = done.send(());
            to_cx(|_| ())
        }));
        wait.recv_timeout(patience).is_ok()
    }
}
