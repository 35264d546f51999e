//! Reading one response into a reply, within bounds of size and time.

use std::time::Duration;

use reqwest::{RequestBuilder, Response};
use tokio::time::{Instant, timeout, timeout_at};

use super::complaint::Cause;
use super::endpoint::Endpoint;
use super::fault::Fault;
use super::partial::PartialReply;
use super::price::Meter;
use super::sse::Events;
use super::types::{Finish, Reply, Request, Sink, Usage};
use super::wire::{self, Update};

const MOST_EVENT_BYTES: usize = 8 << 20;
const LONGEST_REPLY: Duration = Duration::from_secs(3600);
/// Token counts follow the finish reason, but a whole reply does not wait long for them.
const WAIT_FOR_USAGE: Duration = Duration::from_secs(2);
/// A connection can be used again only when its body has been read to the end.
const WAIT_FOR_END: Duration = Duration::from_millis(50);

fn silence(limit: Duration) -> Fault {
    Fault::new(Cause::Silent, format!("no first token in {} s", limit.as_secs_f32()))
}

/// Sends a request, and gives its response if the status is success.
pub async fn send(request: RequestBuilder, limit: Duration) -> Result<Response, Fault> {
    let response = timeout(limit, request.send()).await.map_err(|_| silence(limit))?;
    match response.map_err(Fault::of_transport)? {
        response if response.status().is_success() => Ok(response),
        response => Err(Fault::of_response(response).await),
    }
}

/// A reply as it arrives.
pub struct Attempt<'a> {
    endpoint: &'a Endpoint,
    request: &'a Request,
    partial: PartialReply<'a>,
    started: Instant,
    stall: Duration,
    /// When the next token is due. Comments, pings and empty events do not move it.
    deadline: Instant,
    /// Whether the next token gets as long as a first one.
    may_pause: bool,
    first_token: Option<Instant>,
}

impl<'a> Attempt<'a> {
    /// Starts the clock, just before the request is sent.
    pub fn new(
        endpoint: &'a Endpoint,
        request: &'a Request,
        stall: Duration,
        sink: Sink<'a>,
    ) -> Self {
        let started = Instant::now();
        Self {
            endpoint,
            request,
            partial: PartialReply::new(request, &endpoint.secrets, sink),
            started,
            stall,
            deadline: started + endpoint.policy.first_token,
            may_pause: true,
            first_token: None,
        }
    }

    /// Reads what came of sending. Some errors are replies: a filter's, and a used-up limit.
    pub async fn read(
        mut self,
        sent: Result<Response, Fault>,
        meter: &Meter,
    ) -> Result<Reply, Fault> {
        let outcome = match sent {
            Ok(response) => self.stream(response).await,
            Err(fault) => Err(fault),
        };
        let Err(mut fault) = outcome else { return Ok(self.into_reply()) };

        fault.discount_echo(&self.request.messages);
        let is_free = self.partial.size == 0 && fault.is_free();
        meter.set(!is_free);
        match fault.cause {
            Cause::Filtered => self.partial.stop(Finish::Refusal),
            Cause::OutOfTokens => self.partial.stop(Finish::Length),
            _ => return Err(fault),
        }

        let reply = self.into_reply();
        Ok(if is_free { Reply { usage: Usage::default(), ..reply } } else { reply })
    }

    async fn stream(&mut self, mut response: Response) -> Result<(), Fault> {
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

            if self.partial.is_too_large() || self.started.elapsed() > LONGEST_REPLY {
                self.partial.stop(Finish::Length);
                return Ok(());
            }
            if self.partial.done {
                let _ = timeout(WAIT_FOR_END, response.chunk()).await;
                break Fault::broken("the stream held no reply");
            }
            if self.partial.is_stuck_in_loop() {
                self.partial.stop(Finish::Looped);
                return Ok(());
            }
            if Instant::now() > self.deadline {
                break self.overdue();
            }
            if events.held() > MOST_EVENT_BYTES {
                self.partial.size += events.held();
                return Err(Fault::new(Cause::Rejected, "it sent a line of more than 8 MiB"));
            }
        };

        let has_ended =
            self.partial.finish.is_some() || (self.partial.done && self.partial.size > 0);
        if has_ended { Ok(()) } else { Err(interruption) }
    }

    /// Reads what is left at the body's end. Returns the fault to report if the reply is not whole.
    fn close(&mut self, events: &mut Events) -> Result<Fault, Fault> {
        events.close();
        self.take(events)?;
        match events.other() {
            [] => {}
            _ if self.partial.finish.is_some() => {}
            body @ [b'{' | b'[', ..] => self.add(wire::read(self.endpoint.kind, body)?),
            _ if self.partial.size > 0 => {}
            _ => return Err(Fault::new(Cause::WrongAddress, "it sent a web page or plain text")),
        }
        Ok(Fault::broken("the reply ended before it was finished"))
    }

    fn overdue(&self) -> Fault {
        if self.may_pause {
            return silence(self.endpoint.policy.first_token);
        }
        Fault::new(Cause::Stalled, format!("no token for {} s", self.stall.as_secs_f32()))
    }

    fn take(&mut self, events: &mut Events) -> Result<(), Fault> {
        while !self.partial.done
            && !self.partial.is_too_large()
            && let Some(data) = events.next()
        {
            self.add(wire::read(self.endpoint.kind, &data)?);
        }
        Ok(())
    }

    /// Adds an update, and moves the deadline if it shows that the model works.
    fn add(&mut self, update: Update) {
        let Update { may_pause, other_choice, .. } = update;
        let size_before = self.partial.size;
        let had_finished = self.partial.finish.is_some();
        self.partial.add(update);

        let now = Instant::now();
        let has_grown = self.partial.size > size_before;
        if has_grown {
            self.first_token.get_or_insert(now);
        }
        if has_grown || may_pause || other_choice {
            self.may_pause = may_pause;
            let wait = if may_pause { self.endpoint.policy.first_token } else { self.stall };
            self.deadline = now + wait;
        }
        if self.partial.finish.is_some() && !had_finished {
            self.deadline = now + WAIT_FOR_USAGE.min(self.stall);
        }
    }

    fn into_reply(self) -> Reply {
        let now = Instant::now();
        Reply {
            first_token_ms: (self.first_token.unwrap_or(now) - self.started).as_millis() as u64,
            total_ms: (now - self.started).as_millis() as u64,
            ..self.partial.into_reply()
        }
    }
}
