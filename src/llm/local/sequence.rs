//! One request on its way to a reply: its tokens, its sampling and when it ends.

use std::time::Instant;

use anyhow::{Result, ensure};
use rand::Rng;
use rand_chacha::ChaCha8Rng;
use tokio::sync::mpsc::UnboundedSender;

use super::chat::{Chat, Detokenizer};
use super::kernels::Cpu;
use super::kv_cache::KvCache;
use crate::llm::repetition::looped_bytes;
use crate::llm::types::{
    Change, Delta, Failure, FailureKind, Finish, Reasoning, Reply, Request, Stage,
};
use crate::prompt::Message;

pub const TEMPERATURE: f64 = 0.7;
pub const MAX_TOKENS: u32 = 400;
/// Room for a list or a SMILES, where only one line is asked for.
const LINE_TOKENS: u32 = 100;
/// No real text has more bytes to a token, so a longer prompt is refused without tokenising it.
const BYTES_PER_TOKEN: usize = 64;

/// A request, and the way back to whoever waits for it.
pub struct Job {
    pub request: Request,
    pub sent: Instant,
    pub events: UnboundedSender<Event>,
}

pub enum Event {
    Delta(Delta),
    End(Result<Reply, Failure>),
}

impl Job {
    pub fn is_wanted(&self) -> bool {
        !self.events.is_closed()
    }

    pub fn progress(&self, stage: Stage, done: u64, total: u64) {
        self.send(Event::Delta(Delta::Progress { stage, done, total }));
    }

    pub fn fail(&self, kind: FailureKind, message: String) {
        self.send(Event::End(Err(Failure { kind, message })));
    }

    fn send(&self, event: Event) {
        // A caller that has left is noticed before the next step.
        self.events.send(event).ok();
    }

    fn elapsed_ms(&self) -> u64 {
        self.sent.elapsed().as_millis() as u64
    }
}

pub struct Sequence {
    pub job: Job,
    /// The prompt, and the reply so far.
    pub tokens: Vec<u32>,
    /// Those of the tokens that have been read.
    pub cache: KvCache,
    pub ended: bool,
    /// The length of `tokens` at which the reply is cut off.
    limit: usize,
    random: ChaCha8Rng,
    detokenizer: Detokenizer,
    reply: Reply,
}

impl Sequence {
    /// Tokenises the job's prompt, or tells its caller why that cannot be done.
    pub fn start(job: Job, chat: &Chat, context: usize) -> Option<Self> {
        let Request { messages, params, .. } = &job.request;
        let texts: Vec<String> = messages.iter().map(Message::text).collect();
        let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
        let too_long = |size: String| {
            let advice = "shorten it or use fewer examples";
            let message =
                format!("the prompt has {size}, and the model holds {context} tokens; {advice}");
            job.fail(FailureKind::TooLong, message);
            None
        };

        let bytes: usize = texts.iter().map(|text| text.len()).sum();
        if bytes > context * BYTES_PER_TOKEN {
            return too_long(format!("{bytes} bytes"));
        }
        let tokens = match chat.encode(messages, params.reasoning) {
            Ok(tokens) => tokens,
            Err(error) => {
                job.fail(FailureKind::Request, format!("{error:#}"));
                return None;
            }
        };
        if tokens.len() >= context {
            return too_long(format!("{} tokens", tokens.len()));
        }

        let changes = params.reasoning.and_then(|asked| reasoning_change(asked, chat));
        let mut reply = Reply { changes: changes.into_iter().collect(), ..Reply::default() };
        reply.usage.prompt = tokens.len() as u64;
        reply.usage.reused = reply.usage.prompt;
        job.progress(Stage::Read, 0, reply.usage.prompt);

        let usual = if job.request.one_line { LINE_TOKENS } else { MAX_TOKENS };
        Some(Self {
            limit: context.min(tokens.len() + params.max_tokens.unwrap_or(usual) as usize),
            // With the seed alone, every question of a run would get the same draws.
            random: crate::seed::rng(params.seed, &texts),
            job,
            tokens,
            cache: KvCache::default(),
            ended: false,
            detokenizer: Detokenizer::default(),
            reply,
        })
    }

    pub fn unread(&self) -> usize {
        self.tokens.len() - self.cache.tokens.len()
    }

    /// Notes that `count` more tokens have been read.
    pub fn note_read(&mut self, count: usize) {
        let usage = &mut self.reply.usage;
        if usage.completion == 0 {
            usage.reused = usage.reused.saturating_sub(count as u64);
            self.job.progress(Stage::Read, self.cache.tokens.len() as u64, usage.prompt);
        }
    }

    /// Draws the next token, sends its text, and ends the reply if it is whole.
    pub fn advance(&mut self, logits: Vec<f32>, chat: &Chat, cpu: Cpu) {
        let outcome = match self.draw(logits, cpu).and_then(|token| self.push(token, chat)) {
            Ok(None) => return,
            Ok(Some(finish)) => {
                Ok(Reply { finish, total_ms: self.job.elapsed_ms(), ..self.reply.clone() })
            }
            Err(error) => {
                Err(Failure { kind: FailureKind::Request, message: format!("{error:#}") })
            }
        };
        self.ended = true;
        self.job.send(Event::End(outcome));
    }

    fn draw(&mut self, logits: Vec<f32>, cpu: Cpu) -> Result<u32> {
        ensure!(
            logits.iter().all(|&logit| logit < f32::INFINITY),
            "the model's arithmetic overflowed; its weights may be damaged"
        );

        // An answer alone has no reasoning to vary, and a drawn digit or sign is only noise.
        let usual = if self.job.request.one_line { 0.0 } else { TEMPERATURE };
        let temperature = self.job.request.params.temperature.unwrap_or(usual);
        Ok(sample(logits, temperature as f32, self.random.random(), cpu) as u32)
    }

    fn push(&mut self, token: u32, chat: &Chat) -> Result<Option<Finish>> {
        if self.reply.usage.completion == 0 {
            self.reply.first_token_ms = self.job.elapsed_ms();
        }
        self.reply.usage.completion += 1;
        if chat.ends(token) {
            return Ok(Some(Finish::Stop));
        }

        self.tokens.push(token);
        let text = &mut self.reply.text;
        let shown = text.len();
        text.push_str(&chat.decode(&mut self.detokenizer, token)?);
        let answered = match self.job.request {
            Request { one_line: true, .. } => line_end(text, shown),
            Request { stop_at_answer: true, .. } => answer_end(text, shown),
            _ => None,
        };
        text.truncate(answered.unwrap_or(text.len()));
        if text.len() > shown {
            self.job.send(Event::Delta(Delta::Text(text[shown..].into())));
        }

        let looped = looped_bytes(text).map(|_| Finish::Looped);
        let cut_off = (self.tokens.len() >= self.limit).then_some(Finish::Length);
        Ok(answered.map(|_| Finish::Stop).or(looped).or(cut_off))
    }
}

/// A chat template has at most a switch for reasoning, and no levels.
fn reasoning_change(asked: Reasoning, chat: &Chat) -> Option<Change> {
    if asked == Reasoning::Off {
        None
    } else if chat.template.has_thinking_switch {
        Some(Change::new("reasoning", "on", "the embedded model's reasoning has no levels"))
    } else {
        Some(Change::new("reasoning", None::<&str>, "the embedded model has no reasoning setting"))
    }
}

/// The token on which `draw`, from 0 to 1, falls.
fn sample(mut logits: Vec<f32>, temperature: f32, draw: f64, cpu: Cpu) -> usize {
    let best = (0..logits.len()).max_by(|&a, &b| logits[a].total_cmp(&logits[b])).unwrap_or(0);
    if temperature < 1e-4 {
        return best;
    }
    cpu.softmax(&mut logits, temperature.recip());
    let mut left = draw;
    for (token, probability) in logits.into_iter().enumerate() {
        left -= f64::from(probability);
        if left < 0.0 {
            return token;
        }
    }
    best
}

/// Where a line that gives an answer ends, looking at the line breaks from `from` on.
fn answer_end(text: &str, from: usize) -> Option<usize> {
    text[from..].match_indices('\n').map(|(at, _)| from + at).find(|&end| {
        let line = text[..end].rsplit('\n').next().unwrap_or_default();
        let answer = line.trim_start_matches([' ', '*', '#']).strip_prefix("Answer:");
        answer.is_some_and(|answer| answer.contains(char::is_alphanumeric))
    })
}

/// Where the first line ends. An empty one, or one that leads on with a colon, does not count.
fn line_end(text: &str, from: usize) -> Option<usize> {
    text[from..].match_indices('\n').map(|(at, _)| from + at).find(|&end| {
        let said = text[..end].trim_end_matches([' ', '*', '\n']);
        said.contains(char::is_alphanumeric) && !said.ends_with(':')
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::llm::local::fixture;
    use crate::prompt::Role;

    #[test]
    fn a_one_line_reply_ends_once_it_has_said_something() {
        assert_eq!(line_end("-1.2\nSince", 0), Some(4));
        assert_eq!(line_end("\n**Answer:**\n\nC\n", 0), Some(15));
        assert_eq!(line_end("Answer: 1", 0), None);
    }

    #[test]
    fn only_a_finished_line_with_an_answer_ends_a_reply() {
        assert_eq!(answer_end("Four.\nAnswer: C\nNext", 0), Some(15));
        assert_eq!(answer_end("**Answer:** 4\n", 13), Some(13));
        for text in ["Answer: 18", "Answer:\n", "**Answer:** \nC", "My Answer: C\n"] {
            assert_eq!(answer_end(text, 0), None, "{text}");
        }
    }

    #[test]
    fn a_reply_that_repeats_itself_is_stopped_before_its_limit() {
        let folder = fixture::folder("llama");
        let (_, chat) = fixture::load(folder.path(), folder.path()).unwrap();
        let mut request = fixture::request("salt");
        request.params.max_tokens = Some(2000);
        let (events, _) = tokio::sync::mpsc::unbounded_channel();
        let job = Job { request, sent: Instant::now(), events };
        let mut sequence = Sequence::start(job, &chat, 4000).unwrap();

        let mut line = chat.encode(&[Message::new(Role::User, "It is polar.")], None).unwrap();
        line.retain(|&token| token < fixture::START);
        let finish = line.iter().cycle().find_map(|&token| sequence.push(token, &chat).unwrap());
        assert_eq!((finish, sequence.reply.usage.completion), (Some(Finish::Looped), 800));
    }

    #[test]
    fn tokens_are_drawn_by_their_chances_at_the_temperature() {
        let mut logits = vec![f32::NEG_INFINITY; 32];
        logits[3] = 0.0;
        logits[20] = 3_f32.ln();
        let cpu = Cpu::choose(None).unwrap();
        let drawn = |temperature, draw| sample(logits.clone(), temperature, draw, cpu);
        assert_eq!([0.0, 0.24, 0.26, 1.0].map(|draw| drawn(1.0, draw)), [3, 3, 20, 20]);
        assert_eq!([0.09, 0.11].map(|draw| drawn(0.5, draw)), [3, 20]);
        assert_eq!(drawn(0.0, 0.0), 20);
    }
}
