//! The Prompt pane: the draft, which is saved and checked as it is typed.

use std::collections::HashMap;
use std::time::Duration;

use crossterm::event::KeyCode;
use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Position, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Widget};
use unicode_width::UnicodeWidthStr;

use super::margin;
use crate::engine::ablate::Measured;
use crate::engine::{PromptChoice, PromptId, Review};
use crate::prompt::{DEFAULT_STRATEGY, Marker, PromptError, sections};
use crate::text::fit;
use crate::tui::action::AppAction;
use crate::tui::context::{Cx, Effect, TerminalEffect, Update, to_cx};
use crate::tui::inbox::Inbox;
use crate::tui::input::Input;
use crate::tui::latest::Latest;
use crate::tui::textarea::TextBox;
use crate::tui::widgets::{self, ACCENT, BAD, DIM, WARN};

const SAVE_WITHIN: Duration = Duration::from_millis(400);
const SAVE_AGAIN: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Editor {
    id: Option<PromptId>,
    text: TextBox,
    pub original: Option<String>,
    /// Whether the text has changes that were not yet sent to the database.
    dirty: bool,
    /// What was sent to the database and is not known to be in it.
    unsaved: HashMap<PromptId, String>,
    error: Option<PromptError>,
    warning: Option<String>,
    checking: Latest,
    retrying: Latest,
    search: Option<Search>,
    /// Where the pane was last drawn.
    area: Rect,
    inbox: Inbox<Self>,
}

#[derive(Default)]
struct Search {
    query: TextBox,
    has_no_match: bool,
}

impl Editor {
    pub fn deliver(&mut self, cx: &mut Cx) -> bool {
        self.inbox.clone().deliver(self, cx)
    }

    pub fn id(&self) -> Option<&PromptId> {
        self.id.as_ref()
    }

    pub fn text(&self) -> String {
        self.text.text()
    }

    pub fn unsaved(&self) -> impl Iterator<Item = &str> {
        self.unsaved.values().map(String::as_str)
    }

    /// Reads the selected prompt, which another process may have changed, then makes the update.
    pub fn load(&mut self, then: Update, cx: &mut Cx) {
        self.save(cx);

        let inbox = self.inbox.clone();
        let id = cx.setup.prompt_id();
        let dataset = cx.setup.workspace.dataset.clone();
        cx.query_first(move |engine| {
            let read = |id: &PromptId, choice| engine.prompt(id, &dataset, &choice);
            let original = read(&id, PromptChoice::Original).ok();
            let (text, failure) = match engine.open_draft(&id, &dataset) {
                Ok(text) => (text, None),
                Err(error) => {
                    let usual = PromptId { strategy: DEFAULT_STRATEGY.into(), ..id.clone() };
                    (read(&usual, PromptChoice::Original).unwrap_or_default(), Some(error))
                }
            };
            Ok(inbox.update(move |editor, cx| {
                if let Some(error) = failure {
                    cx.complain(error);
                }
                editor.loaded(id, &text, original, cx);
                then(cx);
            }))
        });
    }

    fn loaded(&mut self, id: PromptId, stored: &str, original: Option<String>, cx: &mut Cx) {
        let text = self.unsaved.get(&id).map_or(stored, String::as_str);
        if self.id.as_ref() != Some(&id) || self.text() != text {
            self.text = TextBox::editor(text);
            self.go_to_knowledge();
            self.error = None;
            self.warning = None;
        }

        self.id = Some(id);
        self.original = original;
        self.check(cx);
    }

    /// Puts the cursor where a chemist would add a rule.
    pub fn go_to_knowledge(&mut self) {
        let text = self.text();
        let knowledge = sections(&text)
            .ok()
            .and_then(|all| all.into_iter().rfind(|section| section.marker == Marker::Knowledge));
        let end = knowledge.as_ref().map_or(text.len(), |section| section.body.end);
        self.text.go_to(text[..end].trim_end().lines().count().saturating_sub(1), true);
    }

    pub fn replace(&mut self, text: &str, cx: &mut Cx) {
        // The text that gives way may never have been run, and undo ends with the process.
        if let Some(id) = self.id.clone() {
            self.save(cx);
            let text = text.to_owned();
            cx.query(move |engine| engine.replace_draft(&id, &text).map(|()| to_cx(|_| ())));
        }
        self.text.replace(text);
        self.edited(cx);
    }

    fn edited(&mut self, cx: &mut Cx) {
        if !self.dirty {
            self.dirty = true;
            cx.after(SAVE_WITHIN, self.inbox.update(|editor, cx| editor.save(cx)));
        }
        self.check(cx);
    }

    pub fn save(&mut self, cx: &mut Cx) {
        if self.dirty
            && let Some(id) = self.id.clone()
        {
            self.dirty = false;
            self.unsaved.insert(id, self.text());
        }

        for (id, text) in self.unsaved.clone() {
            let inbox = self.inbox.clone();
            cx.query(move |engine| {
                let outcome = engine.save_draft(&id, &text);
                Ok(inbox.update(move |editor, cx| match outcome {
                    Ok(kept) => editor.saved(&id, &text, kept, cx),
                    Err(error) => editor.save_failed(&error, cx),
                }))
            });
        }
    }

    /// `kept` is the revision that now holds what another process had written meanwhile.
    fn saved(&mut self, id: &PromptId, text: &str, kept: Option<u32>, cx: &mut Cx) {
        if self.unsaved.get(id).is_some_and(|newest| newest == text) {
            self.unsaved.remove(id);
        }
        if let Some(revision) = kept {
            let history = cx.keymap.label(AppAction::ShowHistory);
            let kept = format!("That text is kept as r{revision} in History ({history}).");
            cx.complain(format!("This prompt was also changed elsewhere. {kept}"));
        }
    }

    fn save_failed(&mut self, error: &anyhow::Error, cx: &mut Cx) {
        cx.complain(format!("The draft is not saved yet, and stays here: {error:#}"));
        if self.retrying.begin() {
            cx.after(
                SAVE_AGAIN,
                self.inbox.update(|editor, cx| {
                    editor.retrying.end();
                    editor.save(cx);
                }),
            );
        }
    }

    /// Looks for errors and leaks, with the selected question.
    pub fn check(&mut self, cx: &mut Cx) {
        self.text.mark_syntax(self.error.as_ref().map(|error| error.line));
        if !self.checking.begin() {
            return;
        }

        let text = self.text();
        let setup = cx.setup.clone();
        let inbox = self.inbox.clone();
        // Not a query, since a long check must never hold up the saving of the draft.
        cx.compute(move |engine| {
            let found = setup.question().map(|question| engine.review(&setup, &text, &question));
            let found = found.transpose();
            inbox.update(|editor, cx| {
                editor.warning = found.as_ref().ok().and_then(Option::as_ref).and_then(warning);
                editor.error = found.err();
                editor.text.mark_syntax(editor.error.as_ref().map(|error| error.line));
                if editor.checking.end() {
                    editor.check(cx);
                }
            })
        });
    }

    pub fn undo(&mut self, cx: &mut Cx) {
        if self.text.undo() {
            self.edited(cx);
        }
    }

    pub fn redo(&mut self, cx: &mut Cx) {
        if self.text.redo() {
            self.edited(cx);
        }
    }

    /// Hands the text to the user's own editor.
    pub fn edit_outside(&mut self, cx: &mut Cx) {
        self.save(cx);

        let inbox = self.inbox.clone();
        let edited = Box::new(move |text: String| {
            inbox.update(move |editor, cx| {
                editor.text.replace(&text);
                editor.edited(cx);
            })
        });
        cx.effects.push(Effect::Terminal(TerminalEffect::Edit { text: self.text(), edited }));
    }

    pub fn reset(&mut self, cx: &mut Cx) {
        match self.original.clone() {
            Some(original) => self.replace(&original, cx),
            None => cx.complain("this strategy has no original prompt"),
        }
    }

    pub fn begin_search(&mut self) {
        self.search = Some(Search::default());
    }

    pub fn is_searching(&self) -> bool {
        self.search.is_some()
    }

    /// Whether there was a search to end.
    pub fn end_search(&mut self) -> bool {
        self.text.find("", false);
        self.search.take().is_some()
    }

    pub fn input(&mut self, input: Input, cx: &mut Cx) {
        if let Some(Search { query, has_no_match }) = &mut self.search {
            let next = matches!(&input, Input::Key(key) if matches!(key.code, KeyCode::Enter | KeyCode::Down));
            query.input(input);
            *has_no_match = !self.text.find(&query.text(), next) && !query.text().is_empty();
        } else if self.text.input(input) {
            self.edited(cx);
        }
    }

    /// `label` says which revision the text is.
    pub fn draw(
        &mut self,
        area: Rect,
        buffer: &mut Buffer,
        focused: bool,
        label: String,
        measured: Option<&Measured>,
    ) -> Option<Position> {
        if self.area != area {
            self.area = area;
            self.text.scroll_back();
        }

        let task = self.id.as_ref().map_or("", |id| &id.task);
        let room = usize::from(widgets::inside(area).width);
        let task = fit(task, room.saturating_sub("Prompt · ".width() + label.width()));
        let inner = widgets::framed(&format!("Prompt · {task}{label}"), focused, area, buffer);

        let problem = match (&self.error, &self.warning) {
            (Some(error), _) => widgets::lines(&format!("✗ {error}"), BAD),
            (None, Some(warning)) => widgets::lines(&format!("! {warning}"), WARN),
            (None, None) => Vec::new(),
        };
        let problem = widgets::wrap(problem, inner.width);
        let heights = [
            Constraint::Min(1),
            Constraint::Length(problem.len().min(2) as u16),
            Constraint::Length(self.search.is_some().into()),
        ];
        let [text, below, search] = Layout::vertical(heights).areas(inner);
        Paragraph::new(problem).render(below, buffer);

        let marks = measured.map(|measured| margin::marks(measured, &self.text()));
        let cursor = self.text.draw_with_margin(&marks.unwrap_or_default(), text, buffer);
        let cursor = cursor.filter(|_| focused);
        if self.id.is_some() && self.text.lines() == [""] {
            Line::styled("Write a prompt; {{ question }} asks the task.", DIM).render(text, buffer);
        }

        match &self.search {
            Some(Search { query, has_no_match: false }) => {
                query.draw_after(Span::styled("search: ", ACCENT), search, buffer)
            }
            Some(Search { query, has_no_match: true }) => {
                query.draw_after(Span::styled("no match: ", BAD), search, buffer)
            }
            None => cursor,
        }
    }
}

fn warning(review: &Review) -> Option<String> {
    match &review.leaks[..] {
        [] => review.caution.map(str::to_owned),
        [only] => Some(format!("leak on {only}")),
        [first, rest @ ..] => Some(format!("leak on {first} (and {} more)", rest.len())),
    }
}
