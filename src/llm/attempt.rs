//! Reading one response into a reply, within bounds of size and time.

use std::time::Duration;

use tokio::time::{Instant, timeout, timeout_at};

use super::endpoint::Endpoint;
use super::fault::{Cause, Fault};
use super::sse::Events;
use super::wire::Update;
use super::{Delta, Finish, Reply, Request, Sink, Usage};

/// Text and reasoning together: about 130,000 tokens.
pub const MOST_REPLY_BYTES: usize = 512 << 10;
const MOST_EVENT_BYTES: usize = 8 << 20;
const LONGEST_REPLY: Duration = Duration::from_secs(3600);
/// Token counts follow the finish reason, but a whole reply does not wait long for them.
const WAIT_FOR_USAGE: Duration = Duration::from_secs(2);
/// A connection can be used again only when its body has been read to the end.
const WAIT_FOR_END: Duration = Duration::from_millis(50);

/// A rough count, for servers that give none.
pub fn estimate_tokens(bytes: usize) -> u64 {
    bytes.div_ceil(4) as u64
}

pub fn estimate_prompt(request: &Request) -> u64 {
    request.messages.iter().map(|message| estimate_tokens(message.bytes()) + 4).sum()
}

pub fn silence(limit: Duration) -> Fault {
    Fault::new(Cause::Silent, format!("no first token in {} s", limit.as_secs_f32()))
}

/// A reply as it arrives.
pub struct Attempt<'a> {
    endpoint: &'a Endpoint,
    sink: Sink<'a>,
    started: Instant,
    stall: Duration,
    /// When the next token is due. Comments, pings and empty events do not move it.
    deadline: Instant,
    first_token: Option<Instant>,
    /// The updates so far, merged.
    sum: Update,
    size: usize,
    held_text: String,
    held_reasoning: String,
}

impl<'a> Attempt<'a> {
    pub fn new(endpoint: &'a Endpoint, started: Instant, stall: Duration, sink: Sink<'a>) -> Self {
        Self {
            endpoint,
            sink,
            started,
            stall,
            deadline: started + endpoint.patience.first_token,
            first_token: None,
            sum: Update::default(),
            size: 0,
            held_text: String::new(),
            held_reasoning: String::new(),
        }
    }

    pub async fn read(
        mut self,
        mut response: reqwest::Response,
        request: &Request,
    ) -> Result<Reply, Fault> {
        let mut events = Events::default();
        let interruption = loop {
            let bytes = match timeout_at(self.deadline, response.chunk()).await {
                Ok(Ok(Some(bytes))) => bytes,
                Ok(Ok(None)) => break self.close(&mut events)?,
                Ok(Err(_)) => break Fault::broken("the connection was cut"),
                Err(_) => break self.overdue(),
            };
            events.push(&bytes);
            self.take(&mut events)?;
            if self.size > MOST_REPLY_BYTES || self.started.elapsed() > LONGEST_REPLY {
                (self.sum.finish, self.sum.completion_tokens) = (Some(Finish::Length), None);
                return Ok(self.into_reply(request));
            }
            if self.sum.done {
                let _ = timeout(WAIT_FOR_END, response.chunk()).await;
                break Fault::broken("the stream held no reply");
            }
            if Instant::now() > self.deadline {
                break self.overdue();
            }
            if events.held() > MOST_EVENT_BYTES {
                return Err(Fault::new(Cause::Rejected, "it sent a line of more than 8 MiB"));
            }
        };
        if self.sum.finish.is_some() || (self.sum.done && self.size > 0) {
            Ok(self.into_reply(request))
        } else {
            Err(interruption)
        }
    }

    /// Reads what is left at the body's end. Returns the fault to report if the reply is not whole.
    fn close(&mut self, events: &mut Events) -> Result<Fault, Fault> {
        events.close();
        self.take(events)?;
        match events.other() {
            [] => {}
            _ if self.sum.finish.is_some() => {}
            body @ [b'{' | b'[', ..] => self.add(self.endpoint.kind.read(body)?, body.len()),
            _ if self.size > 0 => {}
            _ => return Err(Fault::new(Cause::WrongAddress, "it sent a web page or plain text")),
        }
        Ok(Fault::broken("the reply ended before it was finished"))
    }

    fn overdue(&self) -> Fault {
        if self.first_token.is_none() {
            return silence(self.endpoint.patience.first_token);
        }
        Fault::new(Cause::Stalled, format!("no token for {} s", self.stall.as_secs_f32()))
    }

    fn take(&mut self, events: &mut Events) -> Result<(), Fault> {
        while !self.sum.done
            && self.size <= MOST_REPLY_BYTES
            && let Some(data) = events.next()
        {
            self.add(self.endpoint.kind.read(&data)?, data.len());
        }
        Ok(())
    }

    fn add(&mut self, update: Update, event_bytes: usize) {
        let size = self.size;
        let [reasoning, text] = [update.reasoning, update.text].map(|mut piece| {
            let room = MOST_REPLY_BYTES.saturating_sub(self.size);
            self.size += piece.len();
            piece.truncate(piece.floor_char_boundary(room));
            piece
        });
        if update.calls_tool && self.size == size {
            self.size += event_bytes;
        }
        if self.size > size {
            let now = Instant::now();
            self.first_token.get_or_insert(now);
            self.deadline = now + self.stall;
        }
        if update.finish.is_some() && self.sum.finish.is_none() {
            self.deadline = Instant::now() + WAIT_FOR_USAGE.min(self.stall);
        }
        let secrets = &self.endpoint.secrets;
        let reasoning = secrets.scrub_piece(&mut self.held_reasoning, reasoning);
        let text = secrets.scrub_piece(&mut self.held_text, text);
        self.show(reasoning, text);
        let sum = &mut self.sum;
        sum.finish = sum.finish.or(update.finish);
        sum.prompt_tokens = update.prompt_tokens.filter(|&n| n > 0).max(sum.prompt_tokens);
        sum.reused_tokens = update.reused_tokens.or(sum.reused_tokens);
        sum.completion_tokens =
            update.completion_tokens.filter(|&n| n > 0).or(sum.completion_tokens);
        sum.refuses |= update.refuses;
        sum.calls_tool |= update.calls_tool;
        sum.done |= update.done;
    }

    fn show(&mut self, reasoning: String, text: String) {
        if !reasoning.is_empty() {
            self.sum.reasoning += &reasoning;
            (self.sink)(Delta::Reasoning(reasoning));
        }
        if !text.is_empty() {
            self.sum.text += &text;
            (self.sink)(Delta::Text(text));
        }
    }

    fn into_reply(mut self, request: &Request) -> Reply {
        let held = (std::mem::take(&mut self.held_reasoning), std::mem::take(&mut self.held_text));
        self.show(held.0, held.1);
        let (sum, now) = (self.sum, Instant::now());
        let has_text = !sum.text.trim().is_empty();
        let finish = match sum.finish.unwrap_or_default() {
            _ if self.size > MOST_REPLY_BYTES => Finish::Length,
            Finish::Stop if sum.refuses => Finish::Refusal,
            Finish::Stop if sum.calls_tool && !has_text => Finish::ToolCall,
            Finish::ToolCall if has_text => Finish::Stop,
            finish => finish,
        };
        // Counts are summed and stored, so an absurd one is not believed.
        let believed = |count: Option<u64>| count.filter(|&count| count <= u32::MAX.into());
        let prompt = believed(sum.prompt_tokens).unwrap_or_else(|| estimate_prompt(request));
        let written = estimate_tokens(sum.text.len() + sum.reasoning.len());
        let completion = believed(sum.completion_tokens).unwrap_or(written);
        Reply {
            usage: Usage { prompt, reused: sum.reused_tokens.unwrap_or(0).min(prompt), completion },
            first_token_ms: (self.first_token.unwrap_or(now) - self.started).as_millis() as u64,
            total_ms: (now - self.started).as_millis() as u64,
            text: sum.text,
            reasoning: sum.reasoning,
            finish,
        }
    }
}
