//! Variants side by side: their replies to one question, and their race on all materials.

mod asking;
mod choose;
mod draw;

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use tokio_util::sync::CancellationToken;

use super::action::{AppAction, Hint, Move, VARIANTS, VariantsAction, hint, moved};
use super::context::Cx;
use super::inbox::Inbox;
use super::input::Input;
use super::reply_view::ReplyView;
use super::request::{Request, ViewId};
use super::view::View;
use super::{models, widgets};
use crate::engine::race::Race;
use crate::engine::{Answer, Lineup, RunId, Setup, Variant};

#[derive(Default)]
pub struct Variants {
    /// `None` until variants are chosen.
    chosen: Option<Chosen>,
    /// One for each variant, once they have been asked.
    replies: Vec<Reply>,
    selected: usize,
    /// How many rows above their ends the replies are shown.
    scrolled_up: usize,
    race: Option<Race>,
    /// Stops the race, while it runs.
    racing: Option<CancellationToken>,
    inbox: Inbox<Self>,
}

/// The variants, and the question and conditions that were selected when they were chosen.
#[derive(Clone)]
struct Chosen {
    setup: Setup,
    lineup: Lineup,
}

/// One variant's reply to the question.
struct Reply {
    run: RunId,
    stop: CancellationToken,
    /// The first expert's while it streams, and then the one that won the vote.
    view: ReplyView,
    answer: Option<Answer>,
}

impl Variants {
    /// Shows a race that is running, and else asks which variants to show.
    pub fn open(&mut self, cx: &mut Cx) {
        match self.racing {
            Some(_) => cx.request(Request::Show(ViewId::Variants)),
            None => choose::open(self.inbox.clone(), cx),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.chosen.is_none()
    }

    pub fn act(&mut self, action: VariantsAction, cx: &mut Cx) {
        match action {
            VariantsAction::Race => self.offer_race(cx),
            VariantsAction::Adopt => self.adopt(cx),
        }
    }

    fn show(&mut self, chosen: Chosen, cx: &mut Cx) {
        self.stop_replies();
        *self = Self { chosen: Some(chosen), inbox: self.inbox.clone(), ..Self::default() };
        cx.request(Request::Show(ViewId::Variants));
        self.ask(cx);
    }

    fn stop_replies(&mut self) {
        for reply in self.replies.drain(..) {
            reply.stop.cancel();
        }
    }

    /// Goes to the workbench, with the selected variant in place.
    fn adopt(&self, cx: &mut Cx) {
        let Some(Chosen { setup, lineup }) = &self.chosen else { return };
        if setup.prompt_id() != cx.setup.prompt_id() {
            return cx.complain(format!(
                "These are variants of the {} prompt of {}. Select it first.",
                setup.strategy, setup.task
            ));
        }

        let variant = lineup.variants()[self.selected].clone();
        cx.say(format!("Working with {}.", variant.label()));
        cx.request(Request::Show(ViewId::Workbench));
        match variant {
            Variant::Draft => {}
            Variant::Revision(revision) => cx.request(Request::ReplacePrompt(revision.text)),
            Variant::Strategy(strategy) => cx.change(|setup| setup.strategy = strategy),
            Variant::Model(model) => models::switch_to(model, cx),
        }
    }

    fn step_material(&mut self, by: isize, cx: &mut Cx) {
        let Some(Chosen { setup, .. }) = &mut self.chosen else { return };
        if setup.step_material(by) {
            self.ask(cx);
        }
    }

    fn scroll(&mut self, rows: isize) {
        self.scrolled_up = self.scrolled_up.saturating_add_signed(rows.saturating_neg());
    }
}

impl View for Variants {
    fn tab(&self) -> AppAction {
        AppAction::ShowHistory
    }

    fn scopes(&self) -> [&'static str; 2] {
        [VARIANTS; 2]
    }

    fn hints(&self, _: &Cx) -> Vec<Hint> {
        let first = match self.racing {
            Some(_) => Hint { label: "stop", ..hint(AppAction::Cancel) },
            None => hint(VariantsAction::Race),
        };
        let material = Hint { label: "next material", ..hint(Move::Right) };
        vec![first, hint(VariantsAction::Adopt), material, hint(AppAction::Variants)]
    }

    fn deliver(&mut self, cx: &mut Cx) -> bool {
        self.inbox.clone().deliver(self, cx)
    }

    fn navigate(&mut self, movement: Move, cx: &mut Cx) {
        match movement {
            Move::Up => self.switch_pane(-1, cx),
            Move::Down => self.switch_pane(1, cx),
            Move::Left => self.step_material(-1, cx),
            Move::Right => self.step_material(1, cx),
            Move::PageUp | Move::PageDown | Move::Top | Move::Bottom | Move::Open => {
                self.scroll(movement.rows().unwrap_or(0));
            }
        }
    }

    fn switch_pane(&mut self, step: isize, _: &mut Cx) {
        let variants = self.chosen.as_ref().map_or(0, |chosen| chosen.lineup.variants().len());
        self.selected = moved(self.selected, step, variants);
    }

    fn cancel(&mut self, cx: &mut Cx) {
        if let Some(racing) = &self.racing {
            return racing.cancel();
        }
        for reply in &self.replies {
            reply.stop.cancel();
        }
        cx.request(Request::Show(ViewId::Workbench));
    }

    fn input(&mut self, input: Input, _: &mut Cx) {
        if let Input::Mouse(mouse) = input {
            self.scroll(widgets::wheel(mouse).unwrap_or(0));
        }
    }

    fn draw(&mut self, area: Rect, buffer: &mut Buffer, cx: &Cx) -> Option<Position> {
        draw::draw(self, area, buffer, cx);
        None
    }
}
