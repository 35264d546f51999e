//! The state of the whole TUI, and where each key goes.

use std::collections::VecDeque;

use anyhow::{Context, Result};
use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseEventKind};
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};

use super::action::{Action, AppAction};
use super::cases::Cases;
use super::context::{Cx, Effect, Outcome, TerminalEffect, Update};
use super::history::History;
use super::input::Input;
use super::keymap::{Key, Keymap};
use super::optimize::Optimize;
use super::request::{Request, ViewId};
use super::results::Results;
use super::runs::Runs;
use super::table_setup::TableSetup;
use super::variants::Variants;
use super::view::View;
use super::workbench::Workbench;
use super::{chrome, data, help, models, sessions, settings, widgets};
use crate::chem::picture::Charset;
use crate::engine::{Engine, Opening};
use crate::llm::Config;

/// When keys typed ahead lead into an editor, the rest of them is a paste from this length on.
const LONGER_THAN_TYPED: usize = 16;

pub struct App {
    pub cx: Cx,
    views: Views,
    showing: ViewId,
    /// Input that waits for a query.
    waiting: VecDeque<Waiting>,
    /// An action that its view was not ready for.
    postponed: Option<Action>,
    tabs: Vec<(Rect, AppAction)>,
    pub quitting: bool,
}

#[derive(PartialEq)]
enum Waiting {
    Event(Event),
    Burst(VecDeque<char>),
}

#[derive(Default)]
struct Views {
    workbench: Workbench,
    runs: Runs,
    results: Results,
    cases: Cases,
    history: History,
    variants: Variants,
    optimize: Optimize,
    table: TableSetup,
}

impl Views {
    fn get(&mut self, id: ViewId) -> &mut dyn View {
        match id {
            ViewId::Workbench => &mut self.workbench,
            ViewId::Runs => &mut self.runs,
            ViewId::Results => &mut self.results,
            ViewId::Cases => &mut self.cases,
            ViewId::History => &mut self.history,
            ViewId::Variants => &mut self.variants,
            ViewId::Optimize => &mut self.optimize,
            ViewId::Table => &mut self.table,
        }
    }

    fn deliver(&mut self, cx: &mut Cx) -> bool {
        let Self { workbench, runs, results, cases, history, variants, optimize, table } = self;
        let all: [&mut dyn View; _] =
            [workbench, runs, results, cases, history, variants, optimize, table];
        all.into_iter().any(|view| view.deliver(cx))
    }
}

/// The action table with the user's keys.
pub fn keymap(config: &Config) -> Result<Keymap> {
    Keymap::new(&config.keys).with_context(|| config.path.display().to_string())
}

/// The view that must show for the action to be done.
fn view_of(action: Action) -> Option<ViewId> {
    match action {
        Action::App(_) | Action::Move(_) => None,
        Action::Workbench(_) => Some(ViewId::Workbench),
        Action::Runs(_) => Some(ViewId::Runs),
        Action::Results(_) => Some(ViewId::Results),
        Action::Cases(_) => Some(ViewId::Cases),
        Action::History(_) => Some(ViewId::History),
        Action::Variants(_) => Some(ViewId::Variants),
        Action::Optimize(_) => Some(ViewId::Optimize),
        Action::Table(_) => Some(ViewId::Table),
    }
}

impl App {
    pub fn open(engine: Engine, opening: Opening, agreed: bool, charset: Charset) -> Result<Self> {
        let data::Start { setup, notes, table } = data::start(&engine, opening)?;
        let keymap = keymap(&engine.config)?;
        let mut app = Self {
            cx: Cx::new(engine, setup, keymap, charset, agreed),
            views: Views::default(),
            showing: ViewId::Workbench,
            waiting: VecDeque::new(),
            postponed: None,
            tabs: Vec::new(),
            quitting: false,
        };

        app.views.workbench.enter(&mut app.cx);
        match table {
            Some(table) => {
                app.views.table = TableSetup::of(table);
                app.showing = ViewId::Table;
            }
            None => data::tell_notes(&notes, &mut app.cx),
        }
        Ok(app)
    }

    /// The drafts that the database has not taken.
    pub fn unsaved(&self) -> impl Iterator<Item = &str> {
        self.views.workbench.unsaved()
    }

    fn show(&mut self, view: ViewId) {
        let lacks_results = view == ViewId::Results && self.views.results.is_empty();
        self.leave();
        self.showing = if lacks_results { ViewId::Runs } else { view };
        self.views.get(self.showing).enter(&mut self.cx);
    }

    /// Has the view that shows save what is unsaved.
    pub fn leave(&mut self) {
        self.views.get(self.showing).leave(&mut self.cx);
        sessions::remember_selection(&mut self.cx);
    }

    /// Whether keys are waiting for a query or a read, or would have to.
    pub fn is_held(&self) -> bool {
        self.cx.holds > 0 || self.postponed.is_some()
    }

    pub fn receive(&mut self, event: Event) {
        if let Event::Key(mut key) = event
            && self.is_escape_and_key(key)
        {
            key.modifiers.remove(KeyModifiers::ALT);
            self.receive(Event::Key(KeyCode::Esc.into()));
            return self.receive(Event::Key(key));
        }

        // A second Ctrl+Q gets out even when the database hangs.
        let action = event
            .as_key_press_event()
            .and_then(|key| self.cx.keymap.action(Key::of(key), &[], true));
        let event = Waiting::Event(event);
        if action == Some(AppAction::Quit.into()) && self.waiting.contains(&event) {
            self.quitting = true;
        }

        self.waiting.push_back(event);
        self.process_pending();
    }

    /// Over a slow link, Esc and the key after it arrive together and read as Alt with that key.
    /// Only the user's own keys and the editor's word keys keep their Alt.
    fn is_escape_and_key(&self, key: KeyEvent) -> bool {
        let is_word_key = key.modifiers == KeyModifiers::ALT
            && matches!(
                key.code,
                KeyCode::Char('b' | 'f' | 'd')
                    | KeyCode::Backspace
                    | KeyCode::Left
                    | KeyCode::Right
            );
        key.modifiers.contains(KeyModifiers::ALT)
            && !is_word_key
            && !self.cx.keymap.is_bound(Key::of(key))
    }

    pub fn receive_burst(&mut self, text: &str) {
        self.waiting.push_back(Waiting::Burst(text.chars().collect()));
        self.process_pending();
    }

    pub fn update(&mut self, update: Update) {
        update(&mut self.cx);
        self.process_pending();
    }

    /// Does all that can be done now: results first, then requests, then input.
    fn process_pending(&mut self) {
        loop {
            while self.views.deliver(&mut self.cx) {}
            if self.cx.holds > 0 {
                return;
            }

            if let Some(request) = self.cx.requests.pop_front() {
                self.handle_request(request);
            } else if let Some(action) = self.postponed.take() {
                self.act(action);
                if self.postponed.is_some() {
                    return;
                }
            } else if !self.quitting
                && let Some(input) = self.waiting.pop_front()
            {
                match input {
                    Waiting::Event(event) => self.route(event),
                    Waiting::Burst(keys) => self.route_burst(keys),
                }
            } else {
                return;
            }
        }
    }

    fn handle_request(&mut self, request: Request) {
        let cx = &mut self.cx;
        match request {
            Request::Show(view) => self.show(view),
            Request::Act(action) => self.act(action),
            Request::Change(change) => {
                self.leave();
                change(&mut self.cx.setup);
                sessions::remember_selection(&mut self.cx);
                self.views.get(self.showing).enter(&mut self.cx);
            }

            Request::ReplacePrompt(text) => self.views.workbench.replace_prompt(&text, cx),
            Request::OpenAnswer(answer) => self.views.workbench.open_answer(&answer, cx),
            Request::OpenResults(runs) => self.views.results.open(runs, cx),
            Request::AskTurn { dialogue, turn } => {
                self.views.cases.ask_turns(vec![(*dialogue, vec![turn])], cx)
            }

            Request::SetUpTable(table) => {
                self.views.table = TableSetup::of(*table);
                self.show(ViewId::Table);
            }
            Request::CloseTable => {
                self.views.table = TableSetup::default();
                if self.showing == ViewId::Table {
                    self.show(ViewId::Workbench);
                }
            }

            Request::BatchStarted => self.views.runs.reload(cx),
            Request::BatchAnswered => self.views.workbench.answered(cx),
            Request::BatchEnded => {
                self.views.runs.reload(cx);
                self.views.workbench.refresh(cx);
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
                let position = Position::new(mouse.column, mouse.row);
                let tab = self.tabs.iter().find(|(area, _)| area.contains(position));
                match (mouse.kind, tab) {
                    (MouseEventKind::Down(_), Some(&(_, tab))) if self.cx.dialog.is_none() => {
                        self.act(tab.into())
                    }
                    _ => self.input(Input::Mouse(mouse)),
                }
            }
            _ => {}
        }
    }

    /// In an editor a burst is a paste. Elsewhere it is keys that were typed ahead.
    fn route_burst(&mut self, mut keys: VecDeque<char>) {
        let is_editing = match &self.cx.dialog {
            Some(dialog) => dialog.is_editing(),
            None => self.views.get(self.showing).is_editing(),
        };
        if is_editing {
            self.cx.notice = None;
            return self.route(Event::Paste(keys.into_iter().collect()));
        }

        let Some(first) = keys.pop_front() else { return };
        if keys.len() >= LONGER_THAN_TYPED {
            self.waiting.push_front(Waiting::Burst(keys));
        } else {
            for key in keys.into_iter().rev() {
                self.waiting.push_front(Waiting::Event(Event::Key(key_of(key))));
            }
        }
        self.key(key_of(first));
    }

    fn key(&mut self, key: KeyEvent) {
        self.cx.notice = None;
        let key = normalise_key(key);
        let view = self.views.get(self.showing);
        let action = match &self.cx.dialog {
            Some(dialog) => self.cx.keymap.action(Key::of(key), &[], dialog.is_typing()),
            None => self.cx.keymap.action(Key::of(key), &view.scopes(), view.is_typing()),
        };

        match (action, &mut self.cx.dialog) {
            (Some(action @ Action::App(AppAction::Quit | AppAction::Redraw)), _)
            | (Some(action), None) => self.act(action),
            (Some(Action::App(AppAction::Cancel)), dialog) => *dialog = None,
            (action, Some(dialog)) => {
                let outcome = action.and_then(|action| dialog.act(action));
                let outcome = outcome.unwrap_or_else(|| dialog.input(Input::Key(key)));
                self.apply_outcome(outcome);
            }
            (None, None) => self.input(Input::Key(key)),
        }
    }

    fn input(&mut self, input: Input) {
        match &mut self.cx.dialog {
            Some(dialog) => {
                let outcome = dialog.input(input);
                self.apply_outcome(outcome);
            }
            None => self.views.get(self.showing).input(input, &mut self.cx),
        }
    }

    fn apply_outcome(&mut self, outcome: Outcome) {
        let Outcome::Close(update) = outcome else { return };
        self.cx.dialog = None;
        if let Some(update) = update {
            update(&mut self.cx);
        }
    }

    fn act(&mut self, action: Action) {
        if matches!(action, Action::Variants(_)) && self.views.variants.is_empty() {
            return self.act_on_app(AppAction::Variants);
        }
        // Another view's action waits until that view shows and has loaded.
        if let Some(view) = view_of(action).filter(|view| *view != self.showing) {
            self.show(view);
            if self.showing == view {
                self.cx.request(Request::Act(action));
            }
            return;
        }
        if !self.views.get(self.showing).is_ready_for(action, &self.cx) {
            self.postponed = Some(action);
            return;
        }

        let cx = &mut self.cx;
        match action {
            Action::App(action) => self.act_on_app(action),
            Action::Move(movement) => self.views.get(self.showing).navigate(movement, cx),
            Action::Workbench(action) => self.views.workbench.act(action, cx),
            Action::Runs(action) => self.views.runs.act(action, cx),
            Action::Results(action) => self.views.results.act(action, cx),
            Action::Cases(action) => self.views.cases.act(action, cx),
            Action::History(action) => self.views.history.act(action, cx),
            Action::Variants(action) => self.views.variants.act(action, cx),
            Action::Optimize(action) => self.views.optimize.act(action, cx),
            Action::Table(action) => self.views.table.act(action, cx),
        }
    }

    fn act_on_app(&mut self, action: AppAction) {
        let view = self.views.get(self.showing);
        let cx = &mut self.cx;
        match action {
            AppAction::Quit => self.quitting = true,
            AppAction::Palette => help::open_palette(cx, view.scopes()),
            AppAction::Help => help::open_help(cx, view.scopes()),
            AppAction::Cancel => view.cancel(cx),
            AppAction::NextPane => view.switch_pane(1, cx),
            AppAction::PreviousPane => view.switch_pane(-1, cx),

            AppAction::ShowWorkbench if self.showing == ViewId::Workbench => {}
            AppAction::ShowWorkbench => self.show(ViewId::Workbench),
            AppAction::ShowRuns => self.show(ViewId::Runs),
            AppAction::ShowCases => self.show(ViewId::Cases),
            AppAction::ShowHistory => self.show(ViewId::History),
            AppAction::ShowOptimize => self.show(ViewId::Optimize),

            AppAction::Model => models::open_picker(cx, None),
            AppAction::Strategy => settings::pick_strategy(cx),
            AppAction::Variants => {
                self.views.workbench.save_draft(cx);
                self.views.variants.open(cx);
            }
            AppAction::Settings => settings::open_form(cx),
            AppAction::OpenData => data::open_picker(cx),
            AppAction::SetUpTable if self.showing == ViewId::Table => {}
            AppAction::SetUpTable => {
                self.views.table = TableSetup::default();
                self.show(ViewId::Table);
            }
            AppAction::Sessions => {
                // What is chosen there may export this session or leave it.
                self.views.workbench.save_draft(cx);
                sessions::remember_selection(cx);
                sessions::open_picker(cx);
            }

            AppAction::Raw => cx.shows_raw = !cx.shows_raw,
            AppAction::Redraw => cx.effects.push(Effect::Terminal(TerminalEffect::Redraw)),
            AppAction::Suspend => cx.effects.push(Effect::Terminal(TerminalEffect::Suspend)),
        }
    }

    /// Gives the place of the text cursor, if it shows.
    pub fn draw(&mut self, buffer: &mut Buffer) -> Option<Position> {
        let view = self.views.get(self.showing);
        let frame = chrome::draw(buffer, view, &self.cx)?;
        self.tabs = frame.tabs;

        let cursor = view.draw(frame.body, buffer, &self.cx);
        chrome::draw_footer(frame.footer, buffer, view, &self.cx);
        match &mut self.cx.dialog {
            Some(dialog) => {
                buffer.set_style(frame.body, widgets::BEHIND_DIALOG);
                dialog.draw(frame.body, buffer)
            }
            None => cursor,
        }
    }
}

/// The key that sends this character.
fn key_of(character: char) -> KeyEvent {
    match character {
        '\t' => KeyCode::Tab.into(),
        '\r' | '\n' => KeyCode::Enter.into(),
        character => KeyCode::Char(character).into(),
    }
}

/// One form for keys that terminals send in several.
fn normalise_key(key: KeyEvent) -> KeyEvent {
    let plain = |code| KeyEvent::new(code, KeyModifiers::NONE);
    match (key.code, key.modifiers) {
        (KeyCode::Char('h'), KeyModifiers::CONTROL) => plain(KeyCode::Backspace),
        (KeyCode::Char('j'), KeyModifiers::CONTROL) => plain(KeyCode::Enter),
        _ => key,
    }
}
