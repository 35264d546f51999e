//! The groups that a chemist would sort materials into.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use crate::chem::{self, Formula, Molecule, SearchError, Smarts};
use crate::dataset::{AnswerKind, Material, Question};

const MOST_CACHED: usize = 100_000;
/// What a compound is called after its most electronegative element.
#[rustfmt::skip]
const ANIONS: [(&str, &str); 15] = [
    ("O", "oxides"), ("S", "sulfides"), ("Se", "selenides"), ("Te", "tellurides"),
    ("F", "fluorides"), ("Cl", "chlorides"), ("Br", "bromides"), ("I", "iodides"),
    ("N", "nitrides"), ("P", "phosphides"), ("As", "arsenides"), ("C", "carbides"),
    ("Si", "silicides"), ("B", "borides"), ("H", "hydrides"),
];

/// Materials that have something in common.
#[derive(Debug, Clone, PartialEq)]
pub struct Group {
    pub name: String,
    /// The SMARTS of what its molecules share.
    pub pattern: Option<String>,
    /// Indices of questions, in rising order.
    pub members: Vec<usize>,
}

impl Group {
    /// The share of the two groups' materials that is in both.
    pub fn overlap(&self, other: &Self) -> f64 {
        let both = self.members.iter().filter(|at| other.members.binary_search(at).is_ok()).count();
        both as f64 / (self.members.len() + other.members.len() - both) as f64
    }
}

/// Of groups with the same materials, the one whose basis stands first here gives the name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Basis {
    OwnPattern,
    Family,
    Element,
    Scaffold,
    Trait,
    Truth,
}

/// One group that a material belongs to.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Label {
    basis: Basis,
    name: String,
    pattern: Option<String>,
}

impl Label {
    fn new(basis: Basis, name: impl Into<String>) -> Self {
        Self { basis, name: name.into(), pattern: None }
    }
}

/// What a SMILES says of its material.
struct Structure {
    labels: Vec<Label>,
    heavy_atoms: f64,
}

/// Every group of these questions' materials.
pub fn of(questions: &[&Question], patterns: &[&str]) -> Vec<Group> {
    let own: Vec<_> =
        patterns.iter().filter_map(|text| Some((*text, Smarts::parse(text).ok()?))).collect();

    let mut members = BTreeMap::<Label, Vec<usize>>::new();
    let mut sizes = Vec::new();
    for (at, question) in questions.iter().enumerate() {
        let material = &question.material;
        let structure = material.value("smiles").and_then(structure);
        sizes.push(structure.as_ref().map(|structure| structure.heavy_atoms));

        let mut labels = structure.map_or_else(|| of_solid(material), |own| own.labels.clone());
        labels.extend(of_columns(question));
        for (text, smarts) in &own {
            if matching(smarts, material) == Ok(Some(true)) {
                let label = Label::new(Basis::OwnPattern, format!("smarts:{text}"));
                labels.push(Label { pattern: Some((*text).to_owned()), ..label });
            }
        }
        for label in labels {
            members.entry(label).or_default().push(at);
        }
    }

    let named = |(Label { name, pattern, .. }, members)| Group { name, pattern, members };
    let mut groups: Vec<Group> = members.into_iter().map(named).collect();
    groups.extend(outer_quartiles(&sizes, |size, side| format!("{size} heavy atoms or {side}")));

    let truths: Vec<_> = questions.iter().map(|one| Some(one.rubric.measured()?.value)).collect();
    let stated = |truth: f64| questions[0].task().stated(&truth.to_string());
    groups.extend(outer_quartiles(&truths, |truth, side| {
        format!("truth {} or {side}", stated(truth))
    }));
    groups
}

/// Whether the material has the substructure. `None` where it has no structure.
pub fn matching(pattern: &Smarts, material: &Material) -> Result<Option<bool>, SearchError> {
    let molecule = material.value("smiles").and_then(|smiles| Molecule::parse(smiles).ok());
    molecule.map(|molecule| Ok(!pattern.matches(&molecule)?.is_empty())).transpose()
}

/// The lowest and the highest quarter by some figure, each named by its limit and `less` or `more`.
fn outer_quartiles(figures: &[Option<f64>], name: impl Fn(f64, &str) -> String) -> Vec<Group> {
    let mut sorted: Vec<f64> = figures.iter().flatten().copied().collect();
    sorted.sort_by(f64::total_cmp);
    let quarter = sorted.len() / 4;
    if quarter == 0 {
        return Vec::new();
    }

    let end = |limit: f64, side: &str, holds: fn(&f64, &f64) -> bool| {
        let is_member = |at: &usize| figures[*at].is_some_and(|figure| holds(&figure, &limit));
        let members = (0..figures.len()).filter(is_member).collect();
        Group { name: name(limit, side), pattern: None, members }
    };
    vec![
        end(sorted[quarter - 1], "less", f64::le),
        end(sorted[sorted.len() - quarter], "more", f64::ge),
    ]
}

/// Searching a molecule for every functional group is slow, so it is done once.
fn structure(smiles: &str) -> Option<Arc<Structure>> {
    static CACHE: LazyLock<Mutex<HashMap<String, Option<Arc<Structure>>>>> =
        LazyLock::new(Mutex::default);
    let cache = || CACHE.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(known) = cache().get(smiles) {
        return known.clone();
    }

    let found = Molecule::parse(smiles).ok().map(|molecule| Arc::new(of_molecule(&molecule)));
    let mut cache = cache();
    if cache.len() < MOST_CACHED {
        cache.insert(smiles.to_owned(), found.clone());
    }
    found
}

fn of_molecule(molecule: &Molecule) -> Structure {
    let functional = molecule.functional_groups().into_iter().map(|group| Label {
        pattern: Some(group.pattern.to_owned()),
        ..Label::new(Basis::Family, compounds_with(group.name))
    });
    let mut labels: Vec<Label> = functional.collect();

    let formula = molecule.formula().without_isotopes();
    let heavy = || formula.counts().iter().filter(|(symbol, _)| **symbol != "H");
    for (symbol, _) in heavy().filter(|(symbol, _)| **symbol != "C") {
        let pattern = chem::atomic_number(symbol).map(|number| format!("[#{number}]"));
        labels.push(Label {
            pattern,
            ..Label::new(Basis::Element, format!("compounds with {symbol}"))
        });
    }

    labels.push(match molecule.scaffold() {
        none if none.is_empty() => Label::new(Basis::Scaffold, "compounds with no ring"),
        scaffold => {
            let label = Label::new(Basis::Scaffold, format!("scaffold {scaffold}"));
            Label { pattern: Some(scaffold), ..label }
        }
    });

    let charged = match molecule.charge() {
        1.. => Some("cations"),
        ..0 => Some("anions"),
        0 => molecule.canonical().contains('.').then_some("salts and mixtures"),
    };
    if let Some(name) = charged {
        labels.push(Label { pattern: Some("[!+0]".into()), ..Label::new(Basis::Family, name) });
    }
    Structure { labels, heavy_atoms: heavy().map(|(_, count)| count).sum() }
}

/// `aryl chlorides`, `nitro compounds`, `compounds with aromatic nitrogen`.
fn compounds_with(group: &str) -> String {
    match group {
        "azo" | "nitro" | "nitroso" | "silyl" | "trifluoromethyl" | "quaternary ammonium" => {
            format!("{group} compounds")
        }
        _ if group.starts_with("aromatic ") => format!("compounds with {group}"),
        _ => format!("{group}s"),
    }
}

/// The elements and the anion of a material that is known by its formula.
fn of_solid(material: &Material) -> Vec<Label> {
    let formula = material.value("formula").and_then(|formula| Formula::parse(formula).ok());
    let Some(formula) = formula.map(|formula| formula.without_isotopes()) else {
        return Vec::new();
    };
    let symbols = || formula.counts().keys().copied();
    let element = |symbol| Label::new(Basis::Element, format!("compounds with {symbol}"));
    let mut labels: Vec<Label> = symbols().map(element).collect();

    let electronegativity = |symbol: &str| chem::electronegativity(symbol).unwrap_or(0.0);
    let anion =
        symbols().max_by(|one, other| electronegativity(one).total_cmp(&electronegativity(other)));
    let is_compound = labels.len() > 1;
    if is_compound && let Some((_, name)) = ANIONS.iter().find(|(symbol, _)| Some(*symbol) == anion)
    {
        labels.push(Label::new(Basis::Family, *name));
    }
    labels
}

/// The crystal system, the enzyme class, the task file's traits, and a truth that is a class.
fn of_columns(question: &Question) -> Vec<Label> {
    let material = &question.material;
    let system =
        material.value("space_group").and_then(|group| chem::crystal_system(group.parse().ok()?));
    let mut labels = Vec::new();
    if let Some(system) = system {
        labels.push(Label::new(Basis::Family, format!("{system} crystals")));
    }
    if let Some(class) = material.value("ec").and_then(chem::ec_class) {
        labels.push(Label::new(Basis::Family, class.to_lowercase()));
    }

    for (id, group) in &question.traits {
        labels.push(Label::new(Basis::Trait, format!("{id} {}", group.label)));
    }
    if let AnswerKind::Class { .. } = question.task().answer
        && let Some(truth) = &question.rubric.truth
    {
        labels.push(Label::new(Basis::Truth, format!("truth {truth}")));
    }
    labels
}
