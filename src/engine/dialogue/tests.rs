//! The built-in cases against the graders and the chemistry, and the rules of branching.

use super::checkpoint::Kind;
use super::compare::Mark;
use super::*;
use crate::chem::{Cell, Formula, Molecule, mentioned_smiles};

fn case(name: &str) -> Dialogue {
    Dialogue::built_in().unwrap().into_iter().find(|case| case.name == name).unwrap()
}

fn truth(dialogue: &Dialogue, name: &str) -> String {
    let mut checkpoints = dialogue.case.turns.iter().flat_map(|turn| &turn.checkpoint);
    checkpoints.find(|point| point.name == name).unwrap().truth.clone()
}

fn roles(messages: &[Message]) -> String {
    messages.iter().map(|message| &message.role.name()[..1]).collect()
}

#[test]
fn every_reference_earns_full_marks_and_is_labelled() {
    for dialogue in Dialogue::built_in().unwrap() {
        assert_eq!(dialogue.summary(), "reference, model-written");
        assert!(dialogue.case.turns.iter().filter(|turn| !turn.knowledge.is_empty()).count() >= 5);
        for turn in 0..dialogue.case.turns.len() {
            assert_eq!(dialogue.mark(turn), Mark::Scored(1.0), "{:?}", dialogue.verdict(turn));
        }
    }
}

#[test]
fn plausible_mistakes_lose_marks() {
    let macmillan = [
        "C15H20N2O",
        "218.3 g/mol",
        "2",
        "1",
        "enamine",
        "CC(CC=O)c1cc2ccccc2n1C",
        "C13H13N",
        "(R)",
    ];
    let paclitaxel = [
        "C47H53NO15",
        "871.9 g/mol",
        "5",
        "9",
        "ketone, lactam",
        "alkylation",
        "COC(=O)C(O)C(N)c1ccccc1",
        "C59H77NO13Si2",
        "hydroxide",
    ];
    let licoo2 = [
        "hexagonal",
        "111.4 Å³",
        "81.87 g/mol",
        "4.37 g/cm³",
        "+2",
        "140 mAh/g",
        "No",
        "low voltage, high cost",
    ];
    for (name, answers) in
        [("macmillan", &macmillan[..]), ("paclitaxel", &paclitaxel), ("licoo2", &licoo2)]
    {
        let turns = case(name).case.turns;
        assert_eq!(turns.len(), answers.len());
        for (turn, answer) in turns.into_iter().zip(answers) {
            let grade = turn.checkpoint.unwrap().grade(&format!("Answer: {answer}"), false);
            assert!(grade.answered() && grade.score < Some(1.0), "{answer}: {grade:?}");
        }
    }
}

#[test]
fn no_request_holds_the_answer_to_its_own_checkpoint() {
    for dialogue in Dialogue::built_in().unwrap() {
        for (index, turn) in dialogue.case.turns.iter().enumerate() {
            let point = turn.checkpoint.as_ref().unwrap();
            for echo in [&turn.knowledge, &turn.user] {
                assert!(point.grade(echo, false).score < Some(1.0), "{}: {echo}", point.name);
            }
            // Classes and list items are named among their rivals; a digit is found anywhere.
            if !matches!(point.kind, Kind::Class | Kind::List) && point.truth.len() > 2 {
                let request = dialogue.messages(index);
                assert!(request.iter().all(|message| !message.text().contains(&point.truth)));
            }
        }
    }
}

#[test]
fn the_truths_agree_with_computed_chemistry() {
    for name in ["macmillan", "paclitaxel"] {
        let dialogue = case(name);
        let molecule = Molecule::parse(&mentioned_smiles(&dialogue.case.turns[0].user)[0]).unwrap();
        let product = Molecule::parse(&truth(&dialogue, "product")).unwrap();
        assert_eq!(molecule.formula().hill(), truth(&dialogue, "molecular formula"));
        let weight: f64 = truth(&dialogue, "molecular weight").parse().unwrap();
        assert!((molecule.weight() - weight).abs() < 0.02);
        assert_eq!(molecule.donors().to_string(), truth(&dialogue, "hydrogen-bond donors"));
        assert_eq!(molecule.stereocentres().to_string(), truth(&dialogue, "stereocentres"));
        assert_eq!(product.formula().hill(), truth(&dialogue, "product formula"));
    }
    let taxane = case("paclitaxel");
    let unprotected = truth(&taxane, "product").replace("[Si](CC)(CC)CC", "");
    let flat = |smiles: &str| Molecule::parse(smiles).unwrap().canonical_flat();
    assert_eq!(flat(&unprotected), flat(&taxane.structures(0)[0]));

    let oxide = case("licoo2");
    let cell = Cell { lengths: [2.816, 2.816, 14.054], angles: [90.0, 90.0, 120.0] };
    let (volume, mass) = (cell.volume().unwrap(), Formula::parse("LiCoO2").unwrap().weight());
    assert_eq!(format!("{volume:.1}"), truth(&oxide, "cell volume"));
    assert_eq!(format!("{mass:.2}"), truth(&oxide, "molar mass"));
    assert_eq!(format!("{:.2}", 3.0 * mass / volume / 0.602_214), truth(&oxide, "density"));
    assert_eq!(format!("{:.0}", 96_485.0 / 3.6 / mass), truth(&oxide, "theoretical capacity"));
}

#[test]
fn turns_without_words_leave_no_empty_or_doubled_message() {
    let mut dialogue = case("macmillan").fork(1, None, None).unwrap();
    let turn = Turn::default();
    dialogue.outcomes.extend([
        (1, Outcome::Cancelled { text: "half a thou".into() }),
        (2, GradedReply::written(Speaker::Model("m".into()), "<think>hm</think> \n", &turn)),
        (3, Outcome::Failed { error: "no".into() }),
    ]);
    let messages = dialogue.messages(4);
    assert_eq!(roles(&messages), "suau");
    assert!(messages[3].text().contains("molecular weight"));
    assert!(!messages[3].text().contains("half a thou"));
    assert_eq!(dialogue.open_turns(), [3, 4, 5, 6, 7]);
}

#[test]
fn a_branch_earns_nothing_for_the_reference_it_inherits() {
    let branch = case("licoo2").fork(2, None, Some("Its molar mass?")).unwrap();
    assert_eq!([branch.mark(1), branch.mark(2)], [Mark::Inherited, Mark::NotAsked]);
    assert_eq!(branch.tally().mean(), None);
    assert!(branch.messages(2).last().unwrap().text().ends_with("\n\nIts molar mass?"));
}

fn doubted_turns(dialogue: &Dialogue) -> Vec<usize> {
    dialogue.doubted().into_iter().map(|(turn, _)| turn).collect()
}

#[test]
fn only_another_question_puts_checkpoints_in_doubt() {
    let parent = case("macmillan");
    let respaced = parent.case.turns[5].user.replace(' ', "\n");
    assert!(parent.fork(5, Some("Think."), Some(&respaced)).unwrap().doubted().is_empty());

    let branch = parent.fork(5, None, Some("And with cinnamaldehyde?")).unwrap();
    assert_eq!(doubted_turns(&branch), [5, 6, 7]);
    assert_eq!(doubted_turns(&branch.fork(6, None, None).unwrap()), [6, 7]);
}

#[test]
fn an_edited_or_dropped_truth_takes_its_reference_along() {
    let mut branch = case("macmillan").fork(5, None, Some("And with acrolein?")).unwrap();
    for (turn, revision, saying) in [
        (4, Revision::Drop, "before the fork"),
        (8, Revision::Keep, "turn 9 has no checkpoint"),
        (5, Revision::Truth("C1CC".into()), "turn 6: the truth \"C1CC\" is no SMILES"),
    ] {
        assert!(branch.revise(turn, revision).unwrap_err().0.contains(saying), "{saying}");
    }

    branch.revise(5, Revision::Truth(" O=CCCc1cn(C)c2ccccc12".into())).unwrap();
    branch.revise(6, Revision::Drop).unwrap();
    branch.revise(7, Revision::Truth("S".into())).unwrap();
    let has_reference: Vec<_> =
        branch.case.turns[5..].iter().map(|turn| !turn.reference.is_empty()).collect();
    assert_eq!(has_reference, [false, false, true]);
    assert_eq!(truth(&branch, "product"), "O=CCCc1cn(C)c2ccccc12");
    assert!(branch.unconfirmed.is_empty() && branch.case.turns[6].checkpoint.is_none());
}

#[test]
fn an_enantiomer_is_read_as_chemists_write_it() {
    let point = case("macmillan").case.turns[7].checkpoint.clone().unwrap();
    for (reply, score) in [
        ("Answer: (S)", 1.0),
        ("Answer: the (S)-enantiomer", 1.0),
        ("The (2S,5S) catalyst covers the Re face.\n**Answer: S**", 1.0),
        ("The (2S,5S) catalyst does not give S.\nAnswer: R", 0.0),
    ] {
        assert_eq!(point.grade(reply, false).score, Some(score), "{reply}");
    }
}

#[test]
fn a_case_survives_being_written_out() {
    for dialogue in Dialogue::built_in().unwrap() {
        assert_eq!(Case::parse(&dialogue.case.to_toml().unwrap(), "x").unwrap(), dialogue.case);
    }
}

#[test]
fn a_follow_up_continues_the_very_messages_of_the_answer() {
    let roles = [Role::System, Role::User, Role::Assistant, Role::User, Role::Assistant];
    let messages = roles.map(|role| Message::new(role, role.name()));
    let (dialogue, turn) = Dialogue::of_answer("urea", "m", &messages).follow_up("Why?").unwrap();
    assert_eq!(dialogue.messages(turn)[..5], messages);
    assert_eq!(dialogue.said(0).unwrap().by, Speaker::Prompt);
    assert_eq!((dialogue.model(), dialogue.open_turns()), (Some("m"), vec![turn]));
}

#[test]
fn markdown_keeps_a_reply_as_text() {
    let turn = Turn { user: "q".into(), reference: "```\n<script>".into(), ..Turn::default() };
    let case = Case { title: "<b>".into(), turns: vec![turn], ..Case::default() };
    let page = Dialogue::reference("x", Source::File, case).to_markdown();
    let is_html = |event| {
        matches!(event, pulldown_cmark::Event::Html(_) | pulldown_cmark::Event::InlineHtml(_))
    };
    assert!(page.contains("<script>") && !pulldown_cmark::Parser::new(&page).any(is_html));
}
