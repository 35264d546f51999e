//! The state of the whole TUI, and where each key goes.

use std::any::Any;
use std::collections::VecDeque;

use anyhow::{Context, Result};
use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseEventKind};
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};

use super::action::{self, Action, EVERYWHERE};
use super::cases::Cases;
use super::context::Cx;
use super::dialog::Outcome;
use super::effect::{Effect, TerminalEffect, Update};
use super::history::History;
use super::keymap::{Key, Keymap};
use super::optimize::Optimize;
use super::results::Results;
use super::runs::Runs;
use super::setup::Setup;
use super::view::{Input, View};
use super::workbench::Workbench;
use super::{chrome, data, help, models, sessions, settings};
use crate::engine::Engine;
use crate::llm::Config;

pub struct App {
    pub cx: Cx,
    views: Vec<Box<dyn View>>,
    showing: usize,
    /// Input that waits for a query.
    waiting: VecDeque<Event>,
    tabs: Vec<(Rect, Action)>,
    pub quitting: bool,
}

/// Every view; the first shows first.
fn views() -> Vec<Box<dyn View>> {
    vec![
        Box::<Workbench>::default(),
        Box::<Runs>::default(),
        Box::<Results>::default(),
        Box::<Cases>::default(),
        Box::<History>::default(),
        Box::<Optimize>::default(),
    ]
}

/// The action table with the user's keys.
pub fn keymap(config: &Config) -> Result<Keymap> {
    let tables: Vec<_> = views().iter().map(|view| view.actions()).collect();
    let actions = [tables[0], action::ACTIONS].into_iter().chain(tables[1..].iter().copied());
    Keymap::new(actions.flatten().copied(), &config.keys)
        .with_context(|| config.path.display().to_string())
}

impl App {
    /// With `agreed`, models are downloaded without asking.
    pub fn new(engine: Engine, setup: Setup, agreed: bool) -> Result<Self> {
        let keymap = keymap(&engine.config)?;
        let cx = Cx::new(engine, setup, keymap, agreed);
        let mut app = Self {
            cx,
            views: views(),
            showing: 0,
            waiting: VecDeque::new(),
            tabs: Vec::new(),
            quitting: false,
        };
        app.views[0].enter(&mut app.cx);
        Ok(app)
    }

    pub fn with_view<V: View>(&mut self, change: impl FnOnce(&mut V, &mut Cx)) {
        if let Some(view) =
            self.views.iter_mut().find_map(|view| (view.as_mut() as &mut dyn Any).downcast_mut())
        {
            change(view, &mut self.cx);
        }
    }

    pub fn show<V: View>(&mut self) {
        let found = self.views.iter().position(|view| (view.as_ref() as &dyn Any).is::<V>());
        self.switch_to(found.unwrap_or(0));
    }

    fn switch_to(&mut self, index: usize) {
        self.leave();
        self.showing = index;
        self.views[index].enter(&mut self.cx);
    }

    /// Has the view that shows save what is unsaved.
    pub fn leave(&mut self) {
        self.views[self.showing].leave(&mut self.cx);
        sessions::save_place(&mut self.cx);
    }

    pub fn change(&mut self, change: impl FnOnce(&mut Setup)) {
        self.leave();
        change(&mut self.cx.setup);
        sessions::save_place(&mut self.cx);
        self.views[self.showing].enter(&mut self.cx);
    }

    /// Whether keys are waiting for a query, or would have to.
    pub fn is_held(&self) -> bool {
        self.cx.holds > 0
    }

    pub fn receive(&mut self, event: Event) {
        let action = event
            .as_key_press_event()
            .and_then(|key| self.cx.keymap.action(Key::of(key), &[], true));
        // A second Ctrl+Q gets out even when the database hangs.
        if action == Some(action::QUIT) && self.waiting.contains(&event) {
            self.quitting = true;
        }
        self.waiting.push_back(event);
        self.settle();
    }

    pub fn update(&mut self, update: Update) {
        self.cx.then(update);
        self.settle();
    }

    fn settle(&mut self) {
        loop {
            if let Some(update) = self.cx.updates.pop_front() {
                update(self);
            } else if !self.is_held()
                && !self.quitting
                && let Some(event) = self.waiting.pop_front()
            {
                self.route(event);
            } else {
                return;
            }
        }
    }

    fn route(&mut self, event: Event) {
        match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => self.key(key),
            Event::Paste(text) => {
                self.input(Input::Paste(text.replace("\r\n", "\n").replace('\r', "\n")))
            }
            Event::Mouse(mouse) => {
                let tab = self
                    .tabs
                    .iter()
                    .find(|(area, _)| area.contains(Position::new(mouse.column, mouse.row)));
                match (mouse.kind, tab) {
                    (MouseEventKind::Down(_), Some(&(_, tab))) if self.cx.dialog.is_none() => {
                        self.act(tab)
                    }
                    _ => self.input(Input::Mouse(mouse)),
                }
            }
            _ => {}
        }
    }

    fn key(&mut self, key: KeyEvent) {
        self.cx.notice = None;
        let key = usual_form(key);
        let view = &self.views[self.showing];
        let (scopes, typing) = match &self.cx.dialog {
            Some(dialog) => ([EVERYWHERE; 2], dialog.is_typing()),
            None => (view.scopes(), view.is_typing()),
        };
        match (self.cx.keymap.action(Key::of(key), &scopes, typing), &mut self.cx.dialog) {
            (Some(action @ (action::QUIT | action::REDRAW)), _) | (Some(action), None) => {
                self.act(action)
            }
            (Some(action::CANCEL), dialog) => *dialog = None,
            (action, Some(dialog)) => {
                let outcome = action.and_then(|action| dialog.act(action));
                let outcome = outcome.unwrap_or_else(|| dialog.input(Input::Key(key)));
                self.conclude(outcome);
            }
            (None, None) => self.input(Input::Key(key)),
        }
    }

    fn input(&mut self, input: Input) {
        match &mut self.cx.dialog {
            Some(dialog) => {
                let outcome = dialog.input(input);
                self.conclude(outcome);
            }
            None => self.views[self.showing].input(input, &mut self.cx),
        }
    }

    fn conclude(&mut self, outcome: Outcome) {
        if let Outcome::Close(update) = outcome {
            self.cx.dialog = None;
            self.cx.updates.extend(update);
        }
    }

    pub fn act(&mut self, action: Action) {
        if self.views[self.showing].act(action, &mut self.cx) {
            return;
        }
        let cx = &mut self.cx;
        match action {
            action::QUIT => self.quitting = true,
            action::PALETTE => help::open_palette(cx, self.views[self.showing].scopes()),
            action::HELP => help::open_help(cx, self.views[self.showing].scopes()),
            action::CANCEL | action::SHOW_WORKBENCH if self.showing != 0 => self.switch_to(0),
            action::SHOW_RUNS => self.show::<Runs>(),
            action::SHOW_CASES => self.show::<Cases>(),
            action::SHOW_HISTORY => self.show::<History>(),
            action::SHOW_OPTIMIZE => self.show::<Optimize>(),
            action::MODEL => models::open_picker(cx, None),
            action::STRATEGY => settings::pick_strategy(cx),
            action::SETTINGS => settings::open_form(cx),
            action::OPEN_DATA => data::open_picker(cx),
            action::SESSIONS => sessions::open_picker(cx),
            action::REDRAW => cx.effects.push(Effect::Terminal(TerminalEffect::Redraw)),
            action::SUSPEND => cx.effects.push(Effect::Terminal(TerminalEffect::Suspend)),
            _ => {
                let owner = self.views.iter().position(|view| view.actions().contains(&action));
                if let Some(owner) = owner.filter(|owner| *owner != self.showing) {
                    self.switch_to(owner);
                    self.cx.behind_queries(Box::new(move |app| {
                        _ = app.views[app.showing].act(action, &mut app.cx)
                    }));
                }
            }
        }
    }

    /// Gives the place of the text cursor, if it shows.
    pub fn draw(&mut self, buffer: &mut Buffer) -> Option<Position> {
        let view = self.views[self.showing].as_mut();
        let frame = chrome::draw(buffer, view, &self.cx)?;
        self.tabs = frame.tabs;
        let cursor = view.draw(frame.body, buffer, &self.cx);
        match &mut self.cx.dialog {
            Some(dialog) => dialog.draw(frame.body, buffer),
            None => cursor,
        }
    }
}

/// One form for keys that terminals send in several.
fn usual_form(key: KeyEvent) -> KeyEvent {
    let plain = |code| KeyEvent::new(code, KeyModifiers::NONE);
    match (key.code, key.modifiers) {
        (KeyCode::Char('h'), KeyModifiers::CONTROL) => plain(KeyCode::Backspace),
        (KeyCode::Char('j'), KeyModifiers::CONTROL) => plain(KeyCode::Enter),
        _ => key,
    }
}
