use std::sync::Arc;

use crate::dataset::{Dataset, Form, Material, Question, Split};
use crate::prompt::Prompt;

fn lines_of(source: &str, question: &Question) -> Vec<usize> {
    let leaks = Prompt::parse(source).unwrap().leaks(question);
    leaks.iter().map(|leak| leak.line).collect()
}

fn leak_lines(source: &str, material: &str, task: &str) -> Vec<usize> {
    lines_of(source, &Dataset::built_in().question(material, task, 0).unwrap())
}

/// A built-in task about a material that has only a name and a truth.
fn asked(name: &str, task: &str, truth: &str, form: Form) -> Question {
    let (domain, _) = Dataset::built_in().task(task).unwrap();
    let domain = domain.in_form(form);
    let own = domain.tasks.iter().find(|own| own.id == task).unwrap();
    let values = [(task.to_owned(), truth.to_owned())].into();
    let material = Material { name: name.to_owned(), split: Split::Dev, values };
    domain.question(&Arc::new(material), own, 0)
}

/// The lines that leak, which are the same with options and without.
fn about_aspirin(source: &str, task: &str) -> Vec<usize> {
    let truth = match task {
        "logp" => "1.19",
        "solubility" => "4600",
        "melting_point" => "135",
        "hbond_donors" => "1",
        "drugability" => "Yes",
        "molecular_formula" => "C9H8O4",
        _ => "NAD/magnesium",
    };
    let [options, value] = [Form::Options, Form::Value]
        .map(|form| lines_of(source, &asked("aspirin", task, truth, form)));
    assert_eq!(options, value, "{source}");
    options
}

#[test]
fn a_truth_is_found_however_it_is_laid_out_and_written() {
    for (source, task, line) in [
        ("## Aspirin\n\nlogP = 1.19", "logp", 1),
        ("Name: aspirin\nClass: salicylate\nH-bond donors: 1", "hbond_donors", 1),
        ("{\n\"donors\": 1,\n\"name\": \"aspirin\"\n}", "hbond_donors", 3),
        ("aspirin: 4,600 mg/L", "solubility", 1),
        ("aspirin dissolves to 4.6 g/L", "solubility", 1),
        ("aspirin: $4.6 \\times 10^{3}$ mg L⁻¹", "solubility", 1),
        ("aspirin melts at 134-136 °C", "melting_point", 1),
        ("aspirin melts at 408 K", "melting_point", 1),
        ("Aspirin has logP 1.2", "logp", 1),
        ("Aspirin has logP **1,19**", "logp", 1),
        ("- aspirin 1.19", "logp", 1),
        ("name,mp,logp\naspirin,135,1.19", "melting_point", 2),
        ("aspirin\t135\t180", "melting_point", 1),
        ("aspirin | yes", "drugability", 1),
        ("| name | drug |\n|---|---|\n| urea | no |\n| aspirin | true |", "drugability", 4),
        ("If the molecule is aspirin, answer 1.", "hbond_donors", 1),
        ("Take aspirin.\nIt has a single donor.", "hbond_donors", 1),
        ("Aspirin is C₉H₈O₄.", "molecular_formula", 1),
        ("aspirin needs Mg2+", "ligand", 1),
    ] {
        assert_eq!(about_aspirin(source, task), [line], "{source}");
    }
}

#[test]
fn a_number_or_word_that_is_near_the_name_by_chance_is_no_leak() {
    for (source, task) in [
        ("1. Read the SMILES, as for aspirin.", "hbond_donors"),
        ("Step 1: draw aspirin.", "hbond_donors"),
        ("Aspirin has 1 ring.", "hbond_donors"),
        ("Consider aspirin.\nPhenol has 1 donor.", "hbond_donors"),
        ("Name: aspirin\nName: phenol\nDonors: 1", "hbond_donors"),
        ("Name: phenol\nDonors: 1\nName: aspirin", "hbond_donors"),
        ("| name | acceptors |\n|---|---|\n| aspirin | 1 |", "hbond_donors"),
        ("Consider aspirin.\nAnswer Yes or No.", "drugability"),
        ("Decide whether aspirin is druggable.", "drugability"),
        ("aspirin | ?\ncaffeine | yes", "drugability"),
        ("Aspirin has logP 1.3", "logp"),
        ("Solids such as aspirin melt between 50 and 300 °C.", "melting_point"),
        ("Take 135 mg of aspirin.", "melting_point"),
        ("## Aspirin\n\n## Other\n\nlogP = 1.19", "logp"),
    ] {
        assert_eq!(about_aspirin(source, task), [0; 0], "{source}");
    }
}

#[test]
fn a_name_that_is_a_word_counts_only_as_a_key() {
    let question = asked("a", "hbond_donors", "2", Form::Value);
    assert_eq!(lines_of("Water is a molecule with 2 donors.", &question), [0; 0]);
    assert_eq!(lines_of("b: 1\na: 2", &question), [2]);
}

#[test]
fn a_bound_and_the_right_letter_are_leaks() {
    let bounded = asked("urea", "solubility", ">10000", Form::Value);
    assert_eq!(lines_of("urea: >10 g/L", &bounded), [1]);

    let lettered = asked("urea", "solubility", "5", Form::Options);
    assert_eq!(lines_of("For urea, choose **B**.", &lettered), [1]);
    assert_eq!(lines_of("For urea, choose **C**.", &lettered), [0; 0]);
}

#[test]
fn computed_facts_are_no_leak() {
    let source = "--- given\nComputed: {{ facts.hbond_donors }}";
    assert_eq!(leak_lines(source, "paclitaxel", "hbond_donors"), [0; 0]);
}

#[test]
fn a_material_with_its_truth_is_a_leak() {
    for (source, task, line) in [
        ("Rules.\nPaclitaxel has four donors.", "hbond_donors", 2),
        ("paclitaxel weighs about 854 g/mol", "molecular_weight", 1),
        ("C47H51NO14 has 4 donors.", "hbond_donors", 1),
        ("Paclitaxel weighs 0.854 kg/mol.", "molecular_weight", 1),
        ("paclitaxel is H51C47NO14", "molecular_formula", 1),
        ("--- user\nPaclitaxel?\n--- assistant\nLet me see.\n\nAnswer: 4", "hbond_donors", 2),
        ("Is paclitaxel a drug? Yes.", "drugability", 1),
        ("Hint:\n{{ truth }}", "hbond_donors", 2),
        ("{{ hbond_donors }}", "hbond_donors", 1),
    ] {
        assert_eq!(leak_lines(source, "paclitaxel", task), [line], "{source}");
    }
}

#[test]
fn givens_names_and_other_materials_are_no_leak() {
    for source in [
        "{{ question }} {{ molecular_formula }} {{ smiles }}",
        "Paclitaxel is a taxane with C4 acetate and 14 oxygens.",
        "Urea has 4 hydrogens.",
        "--- note\npaclitaxel has 4",
        "--- examples: 2\nAnswer: {{ answer }}",
    ] {
        assert_eq!(leak_lines(source, "paclitaxel", "hbond_donors"), [0; 0], "{source}");
    }
}
