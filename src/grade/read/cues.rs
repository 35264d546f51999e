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

/// Where phrases overlap, the longest is taken. A slash joins words of which any may stand there.
#[rustfmt::skip]
const LEXICON: &[(Cue, &str)] = &[
    (Label, "answer|answers|ans|antwort|réponse|reponse|respuesta|resposta|risposta|antwoord|ответ|\
        Ответ|odpowiedź|svar|cevap|jawaban|उत्तर|verdict|final result/value/choice/estimate/call"),
    (Pick, "i'll take/say|i will take|choose|chose|pick|select|selected|go/going/stick with|\
        go/opt for|settle on|my/best choice/pick/guess/estimate|vote|correct one|best fit|\
        correct/right/best/closest/corresponding option/choice/match|closest to option|\
        that/this/which leaves|leaves/leaving only|i'd say|i would say|lean towards/toward|\
        make that|prediction|answer provided/given|return|response is|value provided"),
    (Estimate, "most likely|estimate|estimated|guess|expect|expected|predict|predicted|likely|\
        probably|probable|i think/believe/get/find/count/recall|we get/obtain|suggests|points to|\
        should/must be|plausible|if i/forced/pressed|if memory serves|i'd put|i would put|ballpark|\
        if you want/need a|if you just/insist|certainly|almost certainly|to say that|\
        can be considered"),
    (Conclusion, "therefore|thus|hence|so|consequently|conclusion|conclude|overall|total|sum|\
        in summary/short/all|altogether|finally|final|result|net|together|making it|bottom line|\
        that/this/which gives/makes/means|on balance|here|in this case|if we|\
        to summarize/get/give/obtain|donc|daher|por lo tanto"),
    (Correction, "wait|oops|correction|corrected|correcting|on second/reflection|scratch that|\
        my mistake/error|i misread/miscounted/forgot/missed/made/meant/mean/confused/mixed|\
        i was wrong|let me redo|recount|recounting|recheck|rechecking|reconsider|reconsidering|\
        recalculating|revised|revise|looking again|edit/update :|actually ,/it/it's/the|\
        but actually|sorry ,|hold/hang on|hmm , no|i'm thinking of|i was thinking of"),
    (Refusal, "i/we can not|i could/wo/will not|can not determine/say/tell/distinguish/answer|\
        can not be determined/calculated/predicted/given/answered/inferred|unable|i have no|\
        not able/enough/possible/sure/certain/aware/familiar|do not know/recognize/recognise|\
        information is needed|insufficient|no way/data/information/idea|impossible|rather not|\
        could/can you|please provide/share/specify|i/we/you/one would need|i'd need|i need more|\
        unsure|uncertain|unclear|challenging to|undetermined|indeterminate|it/that depends|decline|\
        hard/difficult to say/determine|may or may not|incomplete|would be required/necessary|\
        i do not have the/an exact|not sufficient"),
    (Absence, "not provided/specified/mentioned/given/listed/stated/explicitly/included/readily|\
        not applicable/available/known|no specific|n / a|unavailable|unknown|i do not have|\
        could not find|[ to be"),
    (Condition, "if|whether|what is|unless|otherwise|either|suppose|depending|were/had it|\
        let's assume/say|for example/instance|in general"),
    (Negation, "not|never|neither|nor|rather than|instead of|rules/rule/ruling out|excludes|\
        exclude|excluding|eliminate|eliminates|eliminating|unlikely|no longer|lacks|far from|\
        as opposed to|fails|confused with|let alone|≠"),
    (Rejection, "wrong|incorrect|too|ruled/is/are out|excluded|eliminated|implausible|unlikely|✗|✘|\
        ❌|does/do not fit/match/apply|not correct/right|tempting|for most|\
        would need/require/imply/mean/have"),
    (Approval, "correct|right|fits|matches|best|closest|contains|✓|✔|✅|←|☑|yes|this one|remains"),
    (Aside, "for comparison/context/reference/example/instance|by comparison/contrast|e . g|note|\
        in contrast/general/practice|generally|usually|typically|typical|often|most|many|some|\
        similar|related|analogous|other|others|anywhere|sanity check|worth|alternatively|\
        sometimes|can/may be|also|only the|initially|at first|naive|naively|would give|allows|\
        might expect/think|are more likely|permits|turns|becomes|on heating/cooling|\
        under pressure|water has"),
    (Subordinate, "although|though|while|whereas|unlike|compared|because|since|given|despite|with|\
        than|like|such as|versus|vs|due to|based on|using|assuming|when|from/of which|\
        start/starting from"),
    (Turn, "but|however|nevertheless|nonetheless|still|that said|even so"),
    (Joint, "and|which|where|giving|then|to get/give/obtain|as well as"),
    (Roughly, "about|around|approximately|approx|roughly|near|nearly|circa|ca|close to|≈|~"),
    (Copula, "is|are|be|was|being|it's|that's|equals|include|includes|:|=|≈|→|ist|est|es|è|é|\
        as follows|remains as|up/down/comes to|is/be still|is typically/usually/generally|\
        i would say|i'd say|go/going with"),
    (Filler, "the|a|an|of|to|in|it|its|this|that|would|will|should|must|just|simply|exactly|\
        clearly|actually|indeed|definitely|value|range|between|within|falls|lies|number|aa|with a|\
        question|your|my|la|le|el|die|der|finale|correcta|correcte|lautet|not only|so far|\
        usually/typically/generally has|no answer/answers|i'm/am sorry|to answer/estimate/predict|\
        answer choices/options"),
    (Lettered, "option|options|choice|letter|opción|opção|opzione|вариант|alternative|bin|interval|\
        category|range/choice of"),
    (Quantity, "boiling|boils|bp|flash|melting|melts|decompose|decomposes|sublimes|temperature|pka|\
        membered|logd|logs|logp|log p/d/s|weight|mass|mw|density|solubility|volume|radius|radii|\
        distance|bond length|spacing|gap|hull|formation|acceptor|acceptors|donor|donors|confidence|\
        probability|tpsa|ratio|multiplicity|spin|coordination|threshold|limit|cutoff|error|\
        uncertainty|atomic|contributes|contributing|contribution|enthalpy|unsaturation|empirical|\
        stable up to|meaningful answer"),
    (Index, "step|ec|ph|figure|table|rule of|position|positions|isoform|type|class|z|version|page|\
        line|complex|residue|chain|vol|alogps|vitamin|coenzyme|ring|carbon|atom"),
];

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
    pub fn has(self, cues: impl Into<Self>) -> bool {
        self.0 & cues.into().0 != 0
    }

    pub fn remove(&mut self, cues: impl Into<Self>) {
        self.0 &= !cues.into().0;
    }
}

type Phrases = HashMap<&'static str, Vec<(Vec<&'static str>, Cues)>>;

static BY_FIRST_WORD: LazyLock<Phrases> = LazyLock::new(|| {
    let mut phrases = Phrases::new();
    for &(cue, listed) in LEXICON {
        let cues = if cue == Absence { cue | Refusal } else { cue.into() };
        for phrase in listed.split('|') {
            let words: Vec<_> = phrase.split(' ').collect();
            for first in words[0].split('/') {
                phrases.entry(first).or_default().push((words.clone(), cues));
            }
        }
    }
    phrases
});

/// The longest phrase that the words start with: its length in words, and its cues.
pub fn starting<'a>(word: impl Fn(usize) -> &'a str) -> (usize, Cues) {
    let fits = |own: &str, word| own == word || own.split('/').any(|own| own == word);
    let mut best = (1, Cues::default());
    for (words, cues) in BY_FIRST_WORD.get(word(0)).into_iter().flatten() {
        if words.len() >= best.0 && (1..words.len()).all(|at| fits(words[at], word(at))) {
            best = (words.len(), if words.len() == best.0 { best.1 | *cues } else { *cues });
        }
    }
    best
}
