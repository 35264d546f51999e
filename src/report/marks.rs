//! What a reader must know before trusting a score: leaks, tools, a judge and overrides.

use serde::Serialize;

use crate::engine::Answer;

/// How many of some answers bear each mark.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Marks {
    pub leaky: usize,
    pub tool_assisted: usize,
    pub judged: usize,
    pub overridden: usize,
}

/// Each mark's letter, name and meaning, in the order of the fields.
const MEANINGS: [(char, &str, &str); 4] = [
    ('L', "leaky", "the prompt gives the answer away"),
    ('T', "tool-assisted", "the prompt holds computed facts or offers tools"),
    ('J', "judged", "scored by a judge model"),
    ('O', "overridden", "scored by you"),
];

impl Marks {
    /// Pending answers are no results yet, and do not count.
    pub fn of<'a>(answers: impl IntoIterator<Item = &'a Answer>) -> Self {
        let mut marks = Self::default();
        for answer in answers.into_iter().filter(|answer| !answer.is_pending()) {
            marks.leaky += usize::from(answer.leaky);
            marks.tool_assisted += usize::from(answer.trial.tool_assisted);
            marks.judged += usize::from(answer.grades.as_ref().is_some_and(|g| g.judge.is_some()));
            marks.overridden += usize::from(answer.overridden.is_some());
        }
        marks
    }

    /// Whether anything but the rules had a say in the scores.
    pub fn is_regraded(self) -> bool {
        self.judged + self.overridden > 0
    }

    fn present(self) -> impl Iterator<Item = (usize, (char, &'static str, &'static str))> {
        let counts = [self.leaky, self.tool_assisted, self.judged, self.overridden];
        counts.into_iter().zip(MEANINGS).filter(|(count, _)| *count > 0)
    }

    /// `LJ`, for where there is no room for words.
    pub fn letters(self) -> String {
        self.present().map(|(_, (letter, ..))| letter).collect()
    }

    pub fn names(self) -> Vec<&'static str> {
        self.present().map(|(_, (_, name, _))| name).collect()
    }

    /// The text, followed by the letters.
    pub fn after(self, text: &str) -> String {
        format!("{text} {}", self.letters()).trim_end().to_owned()
    }

    /// A line for each letter: `L leaky: the prompt gives the answer away (3 answers)`.
    pub fn legend(self) -> Vec<String> {
        let line = |(n, (letter, name, meaning))| {
            format!("{letter} {name}: {meaning} ({})", crate::text::count(n, "answer"))
        };
        self.present().map(line).collect()
    }
}
