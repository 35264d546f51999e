//! The words by which a text commits to a statement, or backs away from it.

use std::collections::HashMap;
use std::ops::BitOr;
use std::sync::LazyLock;

use Cue::*;

/// What a word or phrase does to the statements around it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Cue {
    /// Announces the answer.
    Label,
    /// Announces a choice.
    Pick,
    /// Marks the writer's own estimate.
    Estimate,
    Conclusion,
    /// Withdraws what came before.
    Correction,
    Refusal,
    /// Says that something is not on record, which is also a refusal.
    Absence,
    /// Opens a supposition.
    Condition,
    Negation,
    /// Dismisses what stands just before it.
    Rejection,
    Approval,
    /// Opens a remark that is beside the point.
    Aside,
    /// Opens a clause that only supports the main one.
    Subordinate,
    /// Turns against what came before in the sentence.
    Turn,
    /// Opens another clause of equal rank.
    Joint,
    Roughly,
    /// Joins a subject to its value.
    Copula,
    /// Carries no meaning of its own.
    Filler,
    /// Names one of the lettered options.
    Lettered,
    /// Names a quantity, which may be another than the one asked for.
    Quantity,
    /// Makes the next number a name or a limit instead of a value.
    Index,
}

/// Where phrases overlap, the longest is taken.
#[rustfmt::skip]
const LEXICON: &[(Cue, &str)] = &[
    (Label, "answer|answers|ans|antwort|réponse|reponse|respuesta|resposta|risposta|antwoord|ответ|\
        Ответ|odpowiedź|svar|cevap|jawaban|उत्तर|verdict|final result|final value|final choice|\
        final estimate|final call"),
    (Pick, "i'll take|i will take|choose|chose|pick|select|selected|go with|going with|go for|\
        opt for|settle on|stick with|my choice|my pick|vote|best guess|best estimate|my guess|\
        my estimate|correct option|correct choice|right option|best option|best choice|\
        closest option|closest to option|best match|closest match|best fit|that leaves|this leaves|\
        which leaves|leaves only|leaving only|i'd say|i would say|i'll say|lean towards|\
        lean toward|make that|correct one|prediction|answer provided|answer given|\
        corresponding choice|corresponding option|return|response is|value provided"),
    (Estimate, "most likely|estimate|estimated|guess|expect|expected|predict|predicted|likely|\
        probably|probable|i think|i believe|i get|i find|i count|i recall|we get|we obtain|\
        suggests|points to|should be|must be|plausible|if i|if forced|if pressed|if memory serves|\
        i'd put|i would put|ballpark|if you want a|if you need a|if you just|if you insist|\
        certainly|almost certainly|to say that|can be considered"),
    (Conclusion, "therefore|thus|hence|so|consequently|conclusion|conclude|overall|in summary|\
        to summarize|in short|total|sum|altogether|in all|finally|final|result|net|together|\
        that gives|this gives|that makes|this makes|which makes|which means|this means|making it|\
        bottom line|on balance|here|in this case|if we|to get|to give|to obtain|donc|daher|\
        por lo tanto"),
    (Correction, "wait|oops|correction|corrected|correcting|on second|on reflection|scratch that|\
        my mistake|my error|i misread|i miscounted|i forgot|i missed|i made|i was wrong|\
        let me redo|recount|recounting|recheck|rechecking|reconsider|reconsidering|recalculating|\
        revised|revise|looking again|i meant|i mean|edit :|update :|actually ,|but actually|\
        actually it|actually it's|actually the|sorry ,|hold on|hang on|hmm , no|i'm thinking of|\
        i was thinking of|i confused|i mixed"),
    (Refusal, "i can not|we can not|i could not|can not be determined|can not be calculated|\
        can not be predicted|can not be given|can not be answered|can not be inferred|\
        can not determine|can not say|can not tell|can not distinguish|can not answer|not able|\
        unable|do not know|i have no|not enough|information is needed|insufficient|no way|\
        impossible|not possible|no data|no information|no idea|rather not|could you|can you|\
        please provide|please share|please specify|i would need|we would need|you would need|\
        one would need|i'd need|i need more|not sure|not certain|unsure|uncertain|unclear|\
        challenging to|undetermined|indeterminate|it depends|that depends|i wo not|i will not|\
        decline|not aware|not familiar|hard to say|difficult to say|difficult to determine|\
        do not recognize|do not recognise|may or may not|incomplete|would be required|\
        would be necessary|i do not have the exact|i do not have an exact"),
    (Absence, "not provided|not specified|not mentioned|not given|not listed|not stated|\
        not explicitly|no specific|not included|not readily|n / a|not applicable|not available|\
        unavailable|unknown|not known|i do not have|could not find|[ to be"),
    (Condition, "if|whether|what is|unless|otherwise|either|suppose|depending|were it|had it"),
    (Negation, "not|never|neither|nor|rather than|instead of|rules out|rule out|ruling out|\
        excludes|exclude|excluding|eliminate|eliminates|eliminating|unlikely|no longer|lacks|\
        far from|as opposed to|fails|confused with|let alone|≠"),
    (Rejection, "wrong|incorrect|too|ruled out|excluded|eliminated|implausible|unlikely|✗|✘|❌|\
        does not fit|do not fit|does not match|does not apply|not correct|not right|tempting|\
        would need|would require|would imply|would mean|would have|is out|are out|for most"),
    (Approval, "correct|right|fits|matches|best|closest|contains|✓|✔|✅|←|☑|yes|this one|remains"),
    (Aside, "for comparison|by comparison|for context|for reference|for example|for instance|e . g|\
        note|by contrast|in contrast|in general|generally|usually|typically|typical|often|most|\
        many|some|similar|related|analogous|other|others|such as|anywhere|sanity check|worth|\
        alternatively|sometimes|can be|may be|also|in practice|only the|initially|at first|naive|\
        naively|would give|might expect|might think|are more likely|allows|permits|turns|becomes|\
        on heating|on cooling|under pressure|water has"),
    (Subordinate, "although|though|while|whereas|unlike|compared|because|since|given|despite|with|\
        than|like|versus|vs|due to|based on|using|assuming|when|from which|of which|start from|\
        starting from"),
    (Turn, "but|however|nevertheless|nonetheless|still|that said|even so"),
    (Joint, "and|which|where|giving|then|to get|to give|to obtain|as well as"),
    (Roughly, "about|around|approximately|approx|roughly|near|nearly|circa|ca|close to|≈|~"),
    (Copula, "is|are|be|was|being|it's|that's|equals|include|includes|:|=|≈|→|ist|est|es|è|é|\
        as follows|remains as|up to|down to|comes to|is still|be still|is typically|is usually|\
        is generally|i would say|i'd say|go with|going with"),
    (Filler, "the|a|an|of|to|in|it|its|this|that|would|will|should|must|just|simply|exactly|\
        clearly|actually|indeed|definitely|value|range|between|within|falls|lies|number|aa|with a|\
        question|your|my|la|le|el|die|der|finale|correcta|correcte|lautet|not only|so far|\
        usually has|typically has|generally has|no answer|no answers|i'm sorry|am sorry|to answer|\
        to estimate|to predict|answer choices|answer options"),
    (Lettered, "option|options|choice|letter|opción|opção|opzione|вариант|alternative|bin|interval|\
        category|range of|choice of"),
    (Quantity, "boiling|boils|bp|flash|melting|melts|decompose|decomposes|sublimes|temperature|pka|\
        logd|logs|logp|log p|log d|log s|weight|mass|mw|density|solubility|volume|radius|radii|\
        distance|bond length|spacing|gap|hull|formation|acceptor|acceptors|donor|donors|confidence|\
        probability|tpsa|ratio|multiplicity|spin|coordination|threshold|limit|cutoff|error|\
        uncertainty|atomic|contributes|contributing|contribution|enthalpy|unsaturation|empirical|\
        stable up to|meaningful answer"),
    (Index, "step|ec|ph|figure|table|rule of|position|positions|isoform|type|class|z|version|page|\
        line|complex|residue|chain|vol|alogps|vitamin|coenzyme"),
];

/// A set of cues.
#[derive(Debug, Clone, Copy, Default)]
pub struct Cues(u32);

impl From<Cue> for Cues {
    fn from(cue: Cue) -> Self {
        Self(1 << cue as u32)
    }
}

impl<T: Into<Cues>> BitOr<T> for Cues {
    type Output = Self;

    fn bitor(self, other: T) -> Self {
        Self(self.0 | other.into().0)
    }
}

impl BitOr for Cue {
    type Output = Cues;

    fn bitor(self, other: Self) -> Cues {
        Cues::from(self) | other
    }
}

impl Cues {
    /// Whether it holds any of them.
    pub fn has(self, cues: impl Into<Self>) -> bool {
        self.0 & cues.into().0 != 0
    }

    pub fn remove(&mut self, cues: impl Into<Self>) {
        self.0 &= !cues.into().0;
    }
}

type Phrases = HashMap<&'static str, Vec<(&'static str, Cue)>>;

static BY_FIRST_WORD: LazyLock<Phrases> = LazyLock::new(|| {
    let mut phrases = Phrases::with_capacity(512);
    for (cue, listed) in LEXICON {
        for phrase in listed.split('|') {
            let (first, rest) = phrase.split_once(' ').unwrap_or((phrase, ""));
            let entries = phrases.entry(first).or_default();
            entries.push((rest, *cue));
            if *cue == Absence {
                entries.push((rest, Refusal));
            }
        }
    }
    phrases
});

/// The longest phrase that the words start with: its length in words, and its cues.
pub fn starting<'a>(word: impl Fn(usize) -> &'a str) -> (usize, Cues) {
    let mut best = (1, Cues::default());
    for (rest, cue) in BY_FIRST_WORD.get(word(0)).into_iter().flatten() {
        let length = 1 + rest.split_whitespace().count();
        if length >= best.0 && rest.split_whitespace().zip(1..).all(|(own, at)| own == word(at)) {
            let so_far = if length == best.0 { best.1 } else { Cues::default() };
            best = (length, so_far | *cue);
        }
    }
    best
}
