//! The one place where work that asks a model is agreed to.

use super::context::{Cx, Update, to_cx};
use super::dialog::Picker;
use crate::engine::{Agreed, Prepared, Preview};
use crate::text::dollars;

/// Goes on with the work: at once, or after a question if it downloads a model or is costly.
pub fn ask<T: Send + 'static>(
    prepared: Prepared<T>,
    then: impl FnOnce(Agreed<T>, &mut Cx) + Send + 'static,
) -> Update {
    to_cx(move |cx| {
        let Some(question) = question(&prepared.preview, cx) else {
            return then(prepared.agree(), cx);
        };
        let agree = to_cx(move |cx| then(agree(prepared, cx), cx));
        cx.open(Picker::confirm(&question, "go on", agree));
    })
}

/// For work whose [`summary`] the user has seen and accepted.
pub fn agree<T>(prepared: Prepared<T>, cx: &mut Cx) -> Agreed<T> {
    if let Some(agreed) = &mut cx.agreed {
        agreed.extend(prepared.preview.downloads.iter().map(|download| download.model.clone()));
    }
    prepared.agree()
}

/// What must be asked before the work starts, if anything.
pub fn question(preview: &Preview, cx: &Cx) -> Option<String> {
    let agreed = cx.agreed.as_ref()?;
    let downloads = preview.downloads.iter().filter(|download| !agreed.contains(&download.model));

    let mut questions: Vec<String> =
        downloads.map(|download| format!("Download {download} from Hugging Face?")).collect();
    questions.extend(preview.dear().map(|cost| format!("Spend about {}?", dollars(cost))));
    (!questions.is_empty()).then(|| questions.join(" "))
}

/// The estimate, downloads, notes and first leak, as sentences.
pub fn summary(preview: &Preview) -> String {
    let mut sentences = vec![preview.estimate.to_string()];
    sentences
        .extend(preview.downloads.iter().map(|download| format!("First it downloads {download}")));
    sentences.extend(preview.notes.iter().map(|note| capitalised(note)));
    sentences.extend(preview.leaks.first().map(|leak| format!("The prompt leaks on {leak}")));
    sentences.join(". ")
}

fn capitalised(sentence: &str) -> String {
    let mut letters = sentence.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
