//! What all views share: the user's choices, and the queue of what they ask for.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::marker::PhantomData;
use std::time::Duration;

use anyhow::Result;

use super::action::Action;
use super::batches::Active;
use super::dialog::Dialog;
use super::effect::{Effect, Message, Post, TerminalEffect, Update, to, to_cx};
use super::keymap::Keymap;
use super::setup::Setup;
use super::view::View;
use crate::chem::picture::Charset;
use crate::engine::Engine;
use crate::store::RunId;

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
    pub(super) updates: VecDeque<Update>,
    /// How many queries the next key must wait for.
    pub(super) holds: usize,
}

impl Cx {
    pub fn new(engine: Engine, setup: Setup, keymap: Keymap, agreed: bool) -> Self {
        Self {
            setup,
            keymap,
            charset: Charset::detect(),
            marked: BTreeSet::new(),
            active: BTreeMap::new(),
            agreed: (!agreed).then(BTreeSet::new),
            engine,
            notice: None,
            dialog: None,
            effects: Vec::new(),
            updates: VecDeque::new(),
            holds: 0,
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

    /// Queues an update, to be made before the next key or frame.
    pub fn then(&mut self, update: Update) {
        self.updates.push_back(update);
    }

    /// Changes another view.
    pub fn send<V: View>(&mut self, change: impl FnOnce(&mut V, &mut Cx) + Send + 'static) {
        self.then(to(change));
    }

    pub fn show<V: View>(&mut self) {
        self.then(Box::new(|app| app.show::<V>()));
    }

    pub fn dispatch(&mut self, action: Action) {
        self.then(Box::new(move |app| app.act(action)));
    }

    /// Changes the session, model, strategy or dataset, and has the view that shows catch up.
    pub fn change(&mut self, change: impl FnOnce(&mut Setup) + Send + 'static) {
        self.then(Box::new(|app| app.change(change)));
    }

    /// Does blocking work off this thread, after all that was asked before, and then the update
    /// that it gives. An error is shown.
    pub fn query(&mut self, work: impl FnOnce(&Engine) -> Result<Update> + Send + 'static) {
        let engine = self.engine.clone();
        let query = move || work(&engine).unwrap_or_else(|error| to_cx(|cx| cx.complain(error)));
        self.effects.push(Effect::Query(Box::new(query)));
    }

    /// Like [`Cx::query`], for what later keys depend on: they wait for it.
    pub fn query_first(&mut self, work: impl FnOnce(&Engine) -> Result<Update> + Send + 'static) {
        self.holds += 1;
        self.query(work);
        self.query(|_| Ok(to_cx(|cx| cx.holds -= 1)));
    }

    /// Makes the update once the updates that are queued have loaded what they need.
    pub fn behind_queries(&mut self, update: Update) {
        self.then(to_cx(|cx| cx.query_first(|_| Ok(update))));
    }

    /// Runs a job that may wait on a model, posting updates to its view. An error is shown.
    pub fn spawn<V: View>(
        &mut self,
        job: impl AsyncFnOnce(Engine, Post<V>) -> Result<()> + Send + 'static,
    ) {
        let engine = self.engine.clone();
        self.effects.push(Effect::Job(Box::new(|messages| {
            Box::pin(async move {
                if let Err(error) = job(engine, Post(messages.clone(), PhantomData)).await {
                    let _ = messages.send(Message::Update(to_cx(|cx| cx.complain(error))));
                }
            })
        })));
    }

    /// Updates a view once, later.
    pub fn after<V: View>(
        &mut self,
        wait: Duration,
        change: impl FnOnce(&mut V, &mut Cx) + Send + 'static,
    ) {
        self.spawn(async move |_, post: Post<V>| {
            tokio::time::sleep(wait).await;
            post.send(change);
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

/// Lets one query of a kind run at a time, and remembers whether it was asked for again meanwhile.
#[derive(Debug, Default, PartialEq)]
pub enum Latest {
    #[default]
    Idle,
    Busy,
    Stale,
}

impl Latest {
    /// Whether to start now.
    pub fn begin(&mut self) -> bool {
        let idle = *self == Self::Idle;
        *self = if idle { Self::Busy } else { Self::Stale };
        idle
    }

    /// Whether to ask again.
    pub fn end(&mut self) -> bool {
        std::mem::take(self) == Self::Stale
    }
}
