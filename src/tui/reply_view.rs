//! One reply as it streams in, or as it was stored.

use std::ops::Range;
use std::time::Instant;

use ratatui::style::Style;
use ratatui::text::Line;

use super::markup::{self, Block};
use super::tool_lines::ToolLine;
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
    earlier: Vec<EarlierTurn>,
    calls: Vec<ToolLine>,
    /// Once the reply is whole: whether it came from the cache.
    cached: Option<bool>,
    /// The bytes that the grader read.
    read: Option<Range<usize>>,
    progress: Option<(Stage, u64, u64)>,
    /// Why the reply starts again, or has stopped.
    pub warning: Option<String>,
    first_token: Option<Instant>,
    wrapped: Option<Wrapped>,
}

/// An earlier reply of the conversation, with what was sent in return.
struct EarlierTurn {
    reply: ReplyView,
    response: Vec<Line<'static>>,
}

impl EarlierTurn {
    fn new(mut reply: ReplyView, response: &[Message]) -> Self {
        let results = response.iter().flat_map(Message::results);
        for (call, result) in reply.calls.iter_mut().zip(results) {
            call.result = Some(result.clone());
        }
        Self { reply, response: response_lines(response) }
    }
}

/// How a reply is to be shown.
#[derive(Clone, Copy, PartialEq)]
pub struct Look {
    pub width: u16,
    /// Whether Markdown and LaTeX stay as written.
    pub is_raw: bool,
}

struct Wrapped {
    rows: Vec<Line<'static>>,
    /// The row on which each call starts.
    call_rows: Vec<usize>,
    look: Look,
    /// Whether more of the reply has come since.
    lags: bool,
}

impl ReplyView {
    pub fn whole(reply: Reply, cached: bool, read: Option<Range<usize>>) -> Self {
        let calls = reply.tool_calls.iter().cloned().map(|call| ToolLine { call, result: None });
        Self { calls: calls.collect(), reply, cached: Some(cached), read, ..Self::default() }
    }

    /// An expert's latest reply, below the turns that led to it.
    pub fn of_ballot(ballot: Ballot, read: Option<Range<usize>>) -> Self {
        let mut earlier = Vec::new();
        for turn in ballot.earlier {
            let reply = Self::whole(turn.reply, turn.cached, None);
            earlier.push(EarlierTurn::new(reply, &turn.response));
        }
        Self { earlier, ..Self::whole(ballot.reply, ballot.cached, read) }
    }

    /// Makes room for the reply to what was sent in return for this one.
    pub fn respond(&mut self, response: &[Message]) {
        let mut reply = std::mem::take(self);
        reply.cached.get_or_insert(false);
        self.earlier = std::mem::take(&mut reply.earlier);
        self.earlier.push(EarlierTurn::new(reply, response));
    }

    pub fn hear(&mut self, delta: Delta) {
        if let Some(wrapped) = &mut self.wrapped {
            wrapped.lags = true;
        }
        match delta {
            Delta::Progress { stage, done, total } => {
                self.progress = Some((stage, done, total));
                return;
            }
            Delta::Retry { wait, cause, .. } => {
                let warning =
                    Some(format!("{cause}; asking again in {}", duration(wait.as_secs_f64())));
                let earlier = std::mem::take(&mut self.earlier);
                *self = Self { warning, earlier, ..Self::default() };
                return;
            }
            Delta::Text(more) => self.reply.text += &more,
            Delta::Reasoning(more) => self.reply.reasoning += &more,
        }

        self.progress = None;
        self.warning = None;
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
            self.warning = Some(why.to_owned());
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

    /// [`Self::lines`], made again only when the look has changed, or when the reply has and the
    /// rows may not lag.
    pub fn rows(&mut self, look: Look, may_lag: bool) -> &[Line<'static>] {
        let serves = |wrapped: &Wrapped| wrapped.look == look && (may_lag || !wrapped.lags);
        let kept = self.wrapped.take().filter(serves);
        let wrapped = kept.unwrap_or_else(|| self.wrap(look));
        &self.wrapped.insert(wrapped).rows
    }

    /// The conversation so far, wrapped.
    pub fn lines(&self, look: Look) -> Vec<Line<'static>> {
        self.wrap(look).rows
    }

    /// Every call of a tool so far.
    pub fn calls(&self) -> impl Iterator<Item = &ToolLine> {
        self.earlier.iter().flat_map(|turn| &turn.reply.calls).chain(&self.calls)
    }

    /// The call that starts on one of the [`Self::rows`].
    pub fn call_on(&self, row: usize) -> Option<&ToolLine> {
        self.calls().nth(self.wrapped.as_ref()?.call_rows.iter().position(|own| *own == row)?)
    }

    fn wrap(&self, look: Look) -> Wrapped {
        let mut wrapped = Wrapped { rows: Vec::new(), call_rows: Vec::new(), look, lags: false };
        for turn in &self.earlier {
            turn.reply.add_latest(&mut wrapped);
            wrapped.rows.extend(widgets::wrap(turn.response.iter().cloned(), look.width));
        }
        self.add_latest(&mut wrapped);
        wrapped
    }

    fn add_latest(&self, Wrapped { rows, call_rows, look, .. }: &mut Wrapped) {
        let look = *look;
        let mut blocks = self.reasoning(look);
        blocks.extend(self.answer(look));
        self.add_state(&mut blocks);
        rows.extend(markup::lay_out(blocks, look.width));

        for call in &self.calls {
            call_rows.push(rows.len());
            match look.is_raw {
                true => rows.extend(widgets::wrap(call.opened(), look.width)),
                false => rows.push(call.closed(look.width)),
            }
        }
    }

    fn is_live(&self) -> bool {
        self.cached.is_none()
    }

    /// What the model thought first, set apart by its look and two labels.
    fn reasoning(&self, look: Look) -> Vec<Block> {
        let text = &self.reply.text;
        let (in_tags, _) = split_thinking(text);
        let thought =
            [self.reply.reasoning.trim(), text[in_tags.unwrap_or(0..0)].trim()].join("\n");
        let thought = thought[self.start_of(&thought)..].trim();
        if thought.is_empty() {
            return Vec::new();
        }

        let style = DIM.italic();
        let mut blocks = vec![Line::styled("┆ reasoning", style).into()];
        blocks.extend(styled(thought, style, None, look));
        blocks.push(Line::styled("┆ answer", style).into());
        blocks
    }

    fn answer(&self, look: Look) -> Vec<Block> {
        let (_, answer) = split_thinking(&self.reply.text);
        let body = &self.reply.text[answer.clone()];
        let body = body[self.start_of(body)..].trim_start();
        if body.is_empty() {
            return Vec::new();
        }

        let start = answer.end - body.len();
        let read = self.read.as_ref().filter(|read| read.start >= start);
        let read = read.map(|read| read.start - start..read.end.saturating_sub(start));
        styled(body.trim_end(), PLAIN, read, look)
    }

    /// The byte from which the text is laid out. Where it can, a tail starts with a paragraph, so
    /// that no formula or table is entered in its middle.
    fn start_of(&self, text: &str) -> usize {
        if !self.is_live() || text.len() <= LIVE_TAIL {
            return 0;
        }
        let start = text.ceil_char_boundary(text.len() - LIVE_TAIL);
        let paragraph = text[start..].find("\n\n").filter(|at| *at < LIVE_TAIL / 2);
        let start = start + paragraph.unwrap_or(0);

        // A fence that closes code would be taken to open it.
        let is_in_code = text[..start].matches("```").count() % 2 == 1;
        if is_in_code { text[..start].rfind("```").unwrap_or(start) } else { start }
    }

    /// Adds how far the reply has come, or why it ended early.
    fn add_state(&self, blocks: &mut Vec<Block>) {
        let mut lines = Vec::new();
        match (self.progress, blocks.last_mut()) {
            (Some((stage, done, total)), _) => {
                lines.push(Line::styled(stage.describe(done, total), DIM));
                lines.push(Line::styled(widgets::gauge(done, total, 12), DIM));
            }
            (None, Some(Block::Line(last))) if self.is_live() => last.push_span("▌"),
            (None, Some(Block::Table(_))) if self.is_live() => lines.push(Line::from("▌")),
            (None, None) if self.warning.is_none() && self.calls.is_empty() => {
                lines.push(Line::styled(if self.is_live() { "waiting…" } else { "(empty)" }, DIM));
            }
            _ => {}
        }

        let ending = match self.reply.finish {
            Finish::Length => Some("cut off at the token limit"),
            Finish::Looped => Some("stopped, since it repeated itself"),
            Finish::Refusal => Some("declined, or blocked by a content filter"),
            Finish::Stop | Finish::ToolCall => None,
        };
        if let Some(remark) = self.warning.as_deref().or(ending) {
            lines.extend(widgets::lines(remark, WARN));
        }
        for change in &self.reply.changes {
            lines.extend(widgets::lines(&change.note, WARN));
        }
        blocks.extend(lines.into_iter().map(Block::from));
    }
}

fn styled(text: &str, style: Style, read: Option<Range<usize>>, look: Look) -> Vec<Block> {
    if look.is_raw {
        widgets::marked_lines(text, style, read.as_ref()).into_iter().map(Block::from).collect()
    } else {
        markup::render(text, style, read)
    }
}

fn response_lines(response: &[Message]) -> Vec<Line<'static>> {
    let texts = response.iter().map(Message::text).filter(|text| !text.is_empty());
    texts.flat_map(|text| widgets::lines(&format!("» {text}"), ACCENT)).collect()
}
