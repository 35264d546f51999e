//! The experts' replies on standard output, as they arrive.

use crate::cli::out;
use crate::cli::progress::Preparation;
use crate::engine::Event;
use crate::llm::Delta;
use crate::prompt::Message;

pub fn in_words(messages: &[Message]) -> String {
    messages.iter().map(Message::in_words).collect::<Vec<_>>().join("\n\n")
}

/// Prints the replies one after another, though the experts reply at the same time.
#[derive(Default)]
pub struct Transcript {
    quiet: bool,
    /// In the order of printing.
    replies: Vec<Arriving>,
    /// The reply being printed, and how many bytes of its text are out.
    current: usize,
    printed: Option<usize>,
    preparation: Preparation,
}

#[derive(Default)]
struct Arriving {
    position: usize,
    expert: Option<String>,
    /// What the expert was sent after an earlier reply, under a heading.
    asked: Option<String>,
    text: String,
    /// Once the reply is whole: whether it came from the cache.
    cached: Option<bool>,
}

impl Transcript {
    pub fn new(quiet: bool) -> Self {
        Self { quiet, ..Self::default() }
    }

    pub fn show(&mut self, event: Event) {
        match event {
            Event::Asked { experts } => {
                let arriving =
                    |(position, expert)| Arriving { position, expert, ..Arriving::default() };
                self.replies = experts.into_iter().enumerate().map(arriving).collect();
            }
            Event::Responded { position, response } => {
                let expert = self.replies[position].expert.clone();
                let has_results = response.iter().flat_map(Message::results).next().is_some();
                let heading = if has_results { "tools" } else { "asked again" };
                let asked = Some(format!("── {heading}\n{}\n", in_words(&response)));
                self.replies.push(Arriving { position, expert, asked, ..Arriving::default() });
            }
            Event::Delta { position, delta } => self.on_delta(self.latest_of(position), delta),
            Event::Replied { ballot, .. } => {
                let latest = self.latest_of(ballot.position);
                self.replies[latest].text = ballot.reply.with_calls().in_words();
                self.replies[latest].cached = Some(ballot.cached);
            }
            Event::Answered(_) => {}
        }

        // A closed pipe is met again, and handled, when the grade is printed.
        let _ = self.print();
    }

    fn latest_of(&self, position: usize) -> usize {
        self.replies.iter().rposition(|reply| reply.position == position).unwrap_or(position)
    }

    fn on_delta(&mut self, reply: usize, delta: Delta) {
        match delta {
            Delta::Progress { stage, done, total } if self.printed.is_none() => {
                self.preparation.show(stage, done, total);
            }
            Delta::Text(text) => self.replies[reply].text += &text,
            Delta::Retry { cause, .. } => {
                out::note(format!("\n{cause}; asking again"));
                self.replies[reply].text.clear();
                if reply == self.current {
                    self.printed = None;
                }
            }
            Delta::Progress { .. } | Delta::Reasoning(_) => {}
        }
    }

    fn print(&mut self) -> std::io::Result<()> {
        if self.quiet {
            return Ok(());
        }

        while let Some(reply) = self.replies.get(self.current) {
            if reply.text.is_empty() && reply.cached.is_none() {
                break;
            }
            if self.printed.is_none() {
                self.preparation.clear();
                if let Some(asked) = &reply.asked {
                    out::line(asked)?;
                }
                let cached = if reply.cached == Some(true) { " (cached)" } else { "" };
                out::line(format!("── {}{cached}", reply.expert.as_deref().unwrap_or("reply")))?;
            }

            out::write(reply.text.get(self.printed.unwrap_or(0)..).unwrap_or_default())?;
            self.printed = Some(reply.text.len());
            if reply.cached.is_none() {
                break;
            }

            out::write(if reply.text.ends_with('\n') { "\n" } else { "\n\n" })?;
            self.current += 1;
            self.printed = None;
        }
        Ok(())
    }
}
