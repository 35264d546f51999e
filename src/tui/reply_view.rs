//! One reply as it streams in, or as it was stored.

use std::ops::Range;
use std::time::Instant;

use ratatui::text::Line;

use super::widgets::{self, ACCENT, DIM, PLAIN, WARN};
use crate::engine::Ballot;
use crate::grade::split_thinking;
use crate::llm::{Delta, Finish, Reply, Stage};
use crate::prompt::Message;
use crate::text::duration;

/// Of a reply that is still growing, only this many bytes at its end are laid out.
const LIVE_TAIL: usize = 8000;

#[derive(Default)]
pub struct ReplyView {
    pub reply: Reply,
    /// The conversation's earlier replies, each with what was sent in return.
    earlier: Vec<Line<'static>>,
    /// Once the reply is whole: whether it came from the cache.
    cached: Option<bool>,
    /// The bytes that the grader read.
    read: Option<Range<usize>>,
    progress: Option<(Stage, u64, u64)>,
    /// Why the reply starts again, or has stopped.
    pub trouble: Option<String>,
    first_token: Option<Instant>,
    /// The rows, and the width that they were made for.
    wrapped: Option<(Vec<Line<'static>>, u16)>,
}

impl ReplyView {
    pub fn whole(reply: Reply, cached: bool, read: Option<Range<usize>>) -> Self {
        Self { reply, cached: Some(cached), read, ..Self::default() }
    }

    /// An expert's latest reply, below the turns that led to it.
    pub fn of_ballot(ballot: Ballot, read: Option<Range<usize>>) -> Self {
        let mut earlier = Vec::new();
        for turn in ballot.earlier {
            earlier.extend(Self::whole(turn.reply, turn.cached, None).lines());
            earlier.extend(response_lines(&turn.response));
        }
        Self { earlier, ..Self::whole(ballot.reply, ballot.cached, read) }
    }

    /// Makes room for the reply to what was sent in return for this one.
    pub fn respond(&mut self, response: &[Message]) {
        let earlier = [self.lines(), response_lines(response)].concat();
        *self = Self { earlier, ..Self::default() };
    }

    pub fn hear(&mut self, delta: Delta) {
        self.wrapped = None;
        match delta {
            Delta::Progress { stage, done, total } => {
                return self.progress = Some((stage, done, total));
            }
            Delta::Retry { wait, cause, .. } => {
                let trouble =
                    Some(format!("{cause}; asking again in {}", duration(wait.as_secs_f64())));
                let earlier = std::mem::take(&mut self.earlier);
                return *self = Self { trouble, earlier, ..Self::default() };
            }
            Delta::Text(more) => self.reply.text += &more,
            Delta::Reasoning(more) => self.reply.reasoning += &more,
        }

        self.progress = None;
        self.trouble = None;
        // A piece is about a token; the provider's count replaces this at the end.
        self.reply.usage.completion += 1;
        self.reply.total_ms =
            self.first_token.get_or_insert_with(Instant::now).elapsed().as_millis() as u64;
    }

    /// Ends a reply that is not whole.
    pub fn break_off(&mut self, why: &str) {
        if self.cached.is_none() {
            self.cached = Some(false);
            self.progress = None;
            self.wrapped = None;
            self.trouble = Some(why.to_owned());
        }
    }

    pub fn is_cached(&self) -> bool {
        self.cached == Some(true)
    }

    /// Tokens a second, once there are enough to tell.
    pub fn speed(&self) -> Option<f64> {
        let tokens = self.reply.usage.completion;
        let ms = self.reply.total_ms.saturating_sub(self.reply.first_token_ms);
        (tokens > 2 && ms > 50).then(|| (tokens - 1) as f64 * 1e3 / ms as f64)
    }

    pub fn rows(&mut self, width: u16) -> &[Line<'static>] {
        let kept = self.wrapped.take().filter(|(_, made_for)| *made_for == width);
        let rows = kept.unwrap_or_else(|| (widgets::wrap(self.lines(), width), width));
        &self.wrapped.insert(rows).0
    }

    /// Reasoning comes first, set apart by its look and a bar.
    pub fn lines(&self) -> Vec<Line<'static>> {
        let text = &self.reply.text;
        let is_live = self.cached.is_none();
        let tail = |text: &str| {
            if is_live { text.ceil_char_boundary(text.len().saturating_sub(LIVE_TAIL)) } else { 0 }
        };
        let (thought, spoken) = split_thinking(text);
        let thought =
            [self.reply.reasoning.trim(), text[thought.unwrap_or(0..0)].trim()].join("\n");
        let thought = thought[tail(&thought)..].trim();
        let mut lines = Vec::new();
        if !thought.is_empty() {
            lines
                .extend(widgets::lines(&format!("┆ reasoning\n{thought}\n┆ answer"), DIM.italic()));
        }
        let said = &text[spoken.clone()];
        let start = spoken.start + tail(said).max(said.len() - said.trim_start().len());
        let read = self
            .read
            .as_ref()
            .and_then(|read| Some(read.start.checked_sub(start)?..read.end - start));
        let said = text[start..spoken.end].trim_end();
        lines.extend(
            widgets::marked_lines(said, PLAIN, read.as_ref())
                .into_iter()
                .filter(|_| !said.is_empty()),
        );
        match (self.progress, lines.last_mut()) {
            (Some((stage, done, total)), _) => {
                lines.extend([
                    Line::styled(stage.describe(done, total), DIM),
                    Line::styled(widgets::gauge(done, total, 12), DIM),
                ]);
            }
            (None, Some(last)) if is_live => last.push_span("▌"),
            (None, None) if self.trouble.is_none() => {
                lines.push(Line::styled(if is_live { "waiting…" } else { "(empty)" }, DIM))
            }
            _ => {}
        }
        let ending = match self.reply.finish {
            Finish::Length => Some("cut off at the token limit"),
            Finish::Looped => Some("stopped, since it repeated itself"),
            Finish::Refusal => Some("declined, or blocked by a content filter"),
            Finish::Stop | Finish::ToolCall => None,
        };
        let changes = self.reply.changes.iter().map(|change| change.note.as_str());
        for remark in self.trouble.as_deref().or(ending).into_iter().chain(changes) {
            lines.extend(widgets::lines(remark, WARN));
        }
        [self.earlier.clone(), lines].concat()
    }
}

fn response_lines(response: &[Message]) -> Vec<Line<'static>> {
    response
        .iter()
        .flat_map(|message| widgets::lines(&format!("» {}", message.text()), ACCENT))
        .collect()
}
