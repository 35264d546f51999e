//! A reply as far as it has arrived, and what it is once it ends.

use super::repetition::looped_bytes;
use super::secrets::Secrets;
use super::tokens;
use super::types::{Delta, Finish, Reply, Request, Sink, Usage};
use super::wire::{Calls, Counts, Update};

/// Text, reasoning and tool calls together: about 130,000 tokens.
pub const MOST_REPLY_BYTES: usize = 512 << 10;
/// A server's tokens come fast, so its model gets this long to leave a loop by itself.
const LONGEST_LOOP: usize = 8 << 10;
const LOOK_FOR_LOOP_EVERY: usize = 512;

/// The updates so far, merged.
pub struct PartialReply<'a> {
    request: &'a Request,
    secrets: &'a Secrets,
    sink: Sink<'a>,
    text: Stream,
    reasoning: Stream,
    calls: Calls,
    refuses: bool,
    counts: Counts,
    /// Whether nothing was written after the latest count.
    is_counted: bool,
    looked_for_loop_at: usize,
    /// The bytes that arrived, also beyond those that are kept.
    pub size: usize,
    pub finish: Option<Finish>,
    /// Whether the stream's terminator came.
    pub done: bool,
}

#[derive(Default)]
struct Stream {
    shown: String,
    /// An end that may be the start of a secret.
    held: String,
}

impl Stream {
    fn show(&mut self, piece: String, delta: fn(String) -> Delta, sink: Sink<'_>) {
        if !piece.is_empty() {
            self.shown += &piece;
            sink(delta(piece));
        }
    }

    fn release(&mut self, delta: fn(String) -> Delta, sink: Sink<'_>) {
        let held = std::mem::take(&mut self.held);
        self.show(held, delta, sink);
    }
}

impl<'a> PartialReply<'a> {
    pub fn new(request: &'a Request, secrets: &'a Secrets, sink: Sink<'a>) -> Self {
        Self {
            request,
            secrets,
            sink,
            text: Stream::default(),
            reasoning: Stream::default(),
            calls: Calls::default(),
            refuses: false,
            counts: Counts::default(),
            is_counted: false,
            looked_for_loop_at: 0,
            size: 0,
            finish: None,
            done: false,
        }
    }

    pub fn add(&mut self, mut update: Update) {
        let size_before = self.size;
        if self.request.tools.is_empty() {
            update.blocks.clear();
        }
        self.size += self.calls.add(&mut update);

        let reasoning = self.keep(update.reasoning);
        let reasoning = self.secrets.scrub_piece(&mut self.reasoning.held, reasoning);
        self.reasoning.show(reasoning, Delta::Reasoning, self.sink);
        let text = self.keep(update.text);
        let text = self.secrets.scrub_piece(&mut self.text.held, text);
        self.text.show(text, Delta::Text, self.sink);

        self.counts.raise_to(update.counts);
        if update.counts.completion.is_some() {
            self.is_counted = true;
        } else if self.size > size_before || update.other_choice || update.may_pause {
            self.is_counted = false;
        }

        // A filter that runs behind the stream may speak after the model has stopped.
        if self.finish.is_none() || update.finish == Some(Finish::Refusal) {
            self.finish = update.finish;
        }
        self.refuses |= update.refuses;
        self.done |= update.done;
    }

    /// As much of a piece as there is room for.
    fn keep(&mut self, mut piece: String) -> String {
        let room = MOST_REPLY_BYTES.saturating_sub(self.size);
        self.size += piece.len();
        piece.truncate(piece.floor_char_boundary(room));
        piece
    }

    pub fn is_too_large(&self) -> bool {
        self.size > MOST_REPLY_BYTES
    }

    pub fn is_stuck_in_loop(&mut self) -> bool {
        if self.finish.is_some() || self.size < self.looked_for_loop_at + LOOK_FOR_LOOP_EVERY {
            return false;
        }
        self.looked_for_loop_at = self.size;
        self.looped_bytes() >= Some(LONGEST_LOOP)
    }

    fn looped_bytes(&self) -> Option<usize> {
        let latest = if self.text.shown.is_empty() { &self.reasoning } else { &self.text };
        looped_bytes(&latest.shown)
    }

    /// Ends the reply before its server has given a final count.
    pub fn stop(&mut self, finish: Finish) {
        self.finish = Some(finish);
        self.is_counted = false;
    }

    pub fn into_reply(mut self) -> Reply {
        self.reasoning.release(Delta::Reasoning, self.sink);
        self.text.release(Delta::Text, self.sink);
        let mut reply = Reply { finish: self.ending(), usage: self.usage(), ..Reply::default() };

        if reply.finish == Finish::ToolCall && !self.request.tools.is_empty() {
            let (calls, replay) = self.calls.finish(&self.reasoning.shown);
            reply.tool_calls = calls;
            reply.replay = replay.map(|replay| self.secrets.scrub_reply(&replay));
            for call in &mut reply.tool_calls {
                for field in [&mut call.id, &mut call.name, &mut call.arguments] {
                    *field = self.secrets.scrub_reply(field);
                }
            }
        }
        Reply { text: self.text.shown, reasoning: self.reasoning.shown, ..reply }
    }

    fn ending(&self) -> Finish {
        let has_text = !self.text.shown.trim().is_empty();
        let offers_tools = !self.request.tools.is_empty();
        // A call of a tool that was never offered does not spoil an answer beside it.
        let calls_tool = !self.calls.is_empty() && (offers_tools || !has_text);
        match self.finish.unwrap_or_default() {
            _ if self.is_too_large() => Finish::Length,
            Finish::Length if self.looped_bytes().is_some() => Finish::Looped,
            Finish::Stop if self.refuses => Finish::Refusal,
            Finish::Stop | Finish::ToolCall if calls_tool => Finish::ToolCall,
            Finish::ToolCall if has_text => Finish::Stop,
            finish => finish,
        }
    }

    fn usage(&self) -> Usage {
        let counts = self.counts;
        let counted_prompt = counts.prompt.filter(|&count| count > 0);
        let counted_completion =
            counts.completion.filter(|&count| self.is_counted && (count > 0 || self.size == 0));

        let thought = self.reasoning.shown.len();
        let written = thought + self.text.shown.len();
        let prompt = counted_prompt.unwrap_or_else(|| tokens::low_estimate(self.request));
        let completion = counted_completion
            .unwrap_or_else(|| tokens::in_prose(written).max(counts.completion.unwrap_or(0)));

        // Reasoning that is shown but not counted apart gets its share by length.
        let share = completion * thought as u64 / written.max(1) as u64;
        let reasoning = counts.reasoning.filter(|&count| count > 0).unwrap_or(share);
        let reused = counts.reused.unwrap_or(0).min(prompt);
        Usage {
            prompt,
            reused,
            cache_written: counts.cache_written.unwrap_or(0).min(prompt - reused),
            completion,
            reasoning: reasoning.min(completion),
            estimated: counted_prompt.is_none() || counted_completion.is_none(),
        }
    }
}
