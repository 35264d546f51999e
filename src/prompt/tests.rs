use super::*;
use crate::dataset::{Dataset, Form, Selection, Split};

fn question(material: &str, task: &str) -> crate::dataset::Question {
    Dataset::built_in().question(material, task, 0).unwrap()
}

fn render(source: &str) -> Result<Vec<Rendered>, PromptError> {
    let prompt = Prompt::parse(source)?;
    let examples = Examples::find(&prompt, Dataset::built_in(), "hbond_donors")?;
    prompt.render(&question("paclitaxel", "hbond_donors"), &examples)
}

fn sent(source: &str) -> String {
    render(source).unwrap()[0].messages.last().unwrap().text()
}

#[test]
fn a_file_without_markers_is_one_user_message() {
    let requests = render("About {{ material }}\n---\n--- not a marker ---\n").unwrap();
    let only = Message::new(Role::User, "About paclitaxel\n---\n--- not a marker ---");
    assert_eq!(requests, [Rendered { expert: None, messages: vec![only] }]);
}

#[test]
fn experts_differ_only_in_the_last_message() {
    let source =
        "--- knowledge\nK\n--- examples: 2\n--- expert: a\nA\n--- expert: b\nB\n--- note\n{{";
    let requests = render(source).unwrap();
    let [a, b] = [&requests[0].messages, &requests[1].messages];
    assert_eq!((a.len(), &a[..5]), (6, &b[..5]));
    assert_eq!(a[0], Message::new(Role::System, "K"));
    assert!(a[2].text().starts_with("Answer: "));
    assert_eq!(b[5].text(), format!("B\n\n{}", question("paclitaxel", "hbond_donors").text));
}

#[test]
fn the_material_asked_about_is_never_its_own_example() {
    assert_eq!(
        render("--- example: Paclitaxel\nAnswer: {{ answer }}").unwrap()[0].messages.len(),
        1
    );
}

#[test]
fn a_test_material_is_no_example() {
    let test = Selection {
        splits: vec![Split::Test],
        tasks: vec!["hbond_donors".into()],
        ..Selection::default()
    };
    let name = Dataset::built_in().select(&test, 0).unwrap()[0].material.name.clone();
    assert!(render(&format!("--- example: {name}")).unwrap_err().cause.contains("test split"));
}

#[test]
fn chemistry_and_latex_braces_stay_text() {
    assert_eq!(sent(r"C{#N} \boxed{{{ domain }}}"), r"C{#N} \boxed{molecule}");
    assert_eq!(sent("{% raw %}{{ a * b }}{% endraw %}"), "{{ a * b }}");
}

#[test]
fn errors_name_their_line() {
    for (source, line, saying) in [
        ("--- system\nfine\n--- user\n\n{{ smiels }}", 5, "Did you mean \"smiles\""),
        ("--- system\n{% if %}", 2, "syntax"),
        ("a\n--- knowlege", 2, "Did you mean \"knowledge\""),
        ("--- expert: a\n--- expert: a", 2, "already on line 1"),
        ("\n--- example: unobtainium", 2, "unobtainium"),
    ] {
        let error = render(source).unwrap_err();
        assert!(error.line == line && error.cause.contains(saying), "{source:?}: {error}");
    }
}

#[test]
fn templates_read_nothing_and_are_bounded() {
    let doubling = "{% set s = smiles %}".to_owned() + &"{% set s = s ~ s %}".repeat(60);
    for source in [
        "{% include 'Cargo.toml' %}",
        "{{ env.HOME }}",
        "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}",
        "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}",
        "{% for a in range(9999) %}{{ question }}{% endfor %}",
        "{{ 'a' * 99999999 }}",
        "{{ 99999999 * '}}' }}",
        "{{ question|replace('', question)|replace('', question) }}",
        &doubling,
    ] {
        assert!(render(source).is_err(), "{source}");
    }
    assert_eq!(sent("{% set n = ['a', 'b'] %}{{ n|join('+') }} {{ 3 * 2 }}"), "a+b 6");
}

#[test]
fn facts_come_from_the_inputs() {
    let source = "--- given\nComputed: {{ facts.hbond_donors }}";
    assert!(sent(source).ends_with("\n\nComputed: 4"));
    assert!(Prompt::parse(source).unwrap().is_tool_assisted());
}

#[test]
fn an_analogue_sees_its_own_values_and_none_of_the_material_asked_about() {
    let mut asked = question("paclitaxel", "hbond_donors");
    asked.analogues = vec![crate::dataset::ShownAnalogue {
        name: "urea".into(),
        text: "Name: urea".into(),
        values: [("smiles".into(), "NC(N)=O".into())].into(),
        truth: "2".into(),
        similarity: 0.5,
    }];
    let source = "--- similar: 3\n{{ similarity }} {{ facts.formula }} {{ hbond_donors }} [{{ molecular_formula }}]";
    let prompt = Prompt::parse(source).unwrap();

    let messages = &prompt.render(&asked, &Examples::default()).unwrap()[0].messages;
    let texts: Vec<String> = messages.iter().map(Message::text).collect();
    assert_eq!(texts, ["Name: urea", "0.50 CH4N2O 2 []", &asked.text]);
    assert_eq!(prompt.leaks(&asked), []);
    assert!(Prompt::parse("--- similar: 1\n--- similar: 2").is_err());
}

#[test]
fn a_direct_prompt_asks_for_a_value_in_full_only_once() {
    let last_lines = |source: &str, task: &str, form: Form| -> Vec<String> {
        let dataset = Dataset::built_in().in_form(form);
        let prompt = Prompt::parse(source).unwrap();
        let examples = Examples::find(&prompt, &dataset, task).unwrap();
        let asked = dataset.question("1-butanol", task, 0).unwrap();

        let messages = prompt.render_direct(&asked, &examples).unwrap().remove(0).messages;
        let turns = messages.iter().filter(|message| message.role == Role::User);
        turns.map(|turn| turn.text().lines().last().unwrap().to_owned()).collect()
    };
    let full = "What is its octanol-water logP?";

    assert_eq!(last_lines("--- examples: 2", "logp", Form::Value), [full, "logP?", "logP?"]);
    // The example that would have asked in full is the material itself, and is left out.
    let own_first = "--- example: 1-butanol\n--- example: isoniazid";
    assert_eq!(last_lines(own_first, "logp", Form::Value), [full, "logP?"]);
    assert_eq!(
        last_lines("--- examples: 1", "drugability", Form::Value),
        ["Is it an approved drug?"; 2]
    );
}

#[test]
fn a_strategy_includes_only_the_named_sections_of_another() {
    let text = built_in("analogues-knowledge", Some("lattice_a")).unwrap();
    assert!(text.contains("Find the structure type") && !text.contains("--- ex"), "{text}");
}

#[test]
fn no_built_in_prompt_fails_or_leaks_on_any_question() {
    let dataset = Dataset::built_in();
    for task in dataset.domains.iter().flat_map(|domain| &domain.tasks) {
        let splits = vec![Split::Dev, Split::Test];
        let selection = Selection { tasks: vec![task.id.clone()], splits, ..Selection::default() };
        let questions = dataset.select(&selection, 0).unwrap();
        for (strategy, _) in STRATEGIES {
            let place = format!("{strategy}/{}", task.id);
            let prompt = Prompt::parse(&built_in(strategy, Some(&task.id)).unwrap()).expect(&place);
            let examples = Examples::find(&prompt, dataset, &task.id).expect(&place);
            assert!(examples.named.values().all(|e| e.material.split == Split::Example), "{place}");
            if strategy == DEFAULT_STRATEGY {
                assert!(examples.named.len() >= 2, "{place}");
            }
            for question in &questions {
                let requests = prompt.render(question, &examples).expect(&place);
                assert_eq!(requests.len(), if strategy == DEFAULT_STRATEGY { 3 } else { 1 });
                assert!(requests[0].messages.last().unwrap().text().contains(&question.text));
                assert_eq!(prompt.leaks(question), [], "{place}");
            }

            let direct = prompt.render_direct(&questions[0], &examples).expect(&place);
            assert_eq!(direct.len(), 1, "{place}");
            for message in &direct[0].messages {
                let text = message.text();
                assert!(!text.contains("Reason") && !text.contains("short steps"), "{text}");
                let is_one_line = text.starts_with("Answer: ") && text.lines().count() == 1;
                assert!(message.role != Role::Assistant || is_one_line, "{text}");
            }
        }
    }
}

#[test]
fn a_prompt_that_never_asks_the_question_is_noticed() {
    let omits = |source| Prompt::parse(source).unwrap().caution().is_some();
    assert!(
        omits("Be a good chemist.") && omits("--- examples: 2\n{{ answer }}\n--- user\nGo on.")
    );
    assert!(!omits("--- system\nBe a good chemist.") && !omits("Weigh {{ smiles }}."));
}
