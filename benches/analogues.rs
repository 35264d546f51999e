//! The figures of docs/analogues.md: the neighbours' error on `dev`, and the time of a search.
//!
//! Usage: `benches/run analogues`. `POOL_SIZE` changes the size of the large pools.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result};
use chemprompt::bench::{Dataset, Domain, Material, Pool, Split};

const SEARCHES: usize = 50;

type Values = Vec<(&'static str, String)>;

fn main() -> Result<()> {
    println!("task: dev materials, pool, ms to build, error of the constant and of the neighbours");
    for task in [
        "logp",
        "melting_point",
        "solubility",
        "formation_energy",
        "band_gap",
        "crystal_density",
        "amino_acids",
    ] {
        error_on_dev(task)?;
    }

    let size = std::env::var("POOL_SIZE").map_or(Ok(100_000), |size| size.parse())?;
    time_searches("logp", size, molecule)?;
    time_searches("band_gap", size, crystal)?;
    time_searches("amino_acids", size, enzyme)
}

fn domain_of(task: &str) -> Result<&'static Domain> {
    let mut domains = Dataset::built_in().domains.iter();
    domains.find(|domain| domain.task(task).is_some()).context("no such task")
}

fn pool(domain: &Domain, task: &str) -> Result<Pool> {
    Ok(Pool::new(domain, domain.task(task).context("no such task")?, &[])?)
}

/// Mean absolute errors. Solubility is in log units.
fn error_on_dev(task: &str) -> Result<()> {
    let domain = domain_of(task)?;
    let start = Instant::now();
    let pool = pool(domain, task)?;
    let built = start.elapsed().as_millis();

    let number = |text: &str| {
        let value: f64 = text.parse().ok()?;
        Some(if task == "solubility" { value.log10() } else { value })
    };
    let pair =
        |one: &Arc<Material>| Some((number(one.value(task)?)?, number(&pool.baseline(one)?)?));
    let dev = domain.materials.iter().filter(|material| material.split == Split::Dev);
    let mut pairs: Vec<(f64, f64)> = dev.filter_map(pair).collect();
    pairs.sort_by(|one, other| one.0.total_cmp(&other.0));

    let count = pairs.len();
    let median = pairs[count / 2].0;
    let constant =
        pairs.iter().map(|(truth, _)| (truth - median).abs()).sum::<f64>() / count as f64;
    let neighbours =
        pairs.iter().map(|(truth, answer)| (truth - answer).abs()).sum::<f64>() / count as f64;
    println!("{task}: {count}, {}, {built}, {constant:.2}, {neighbours:.2}", pool.len());
    Ok(())
}

/// The searches are for materials that the pool has not seen, so reading them is included.
fn time_searches(task: &str, size: usize, values: fn(usize) -> Values) -> Result<()> {
    let material = |index: usize| {
        let values = values(index).into_iter().chain([(task, (index % 7).to_string())]);
        let values = values.map(|(id, value)| (id.to_owned(), value)).collect();
        Arc::new(Material { name: format!("m{index}"), split: Split::Dev, values })
    };
    let mut domain = domain_of(task)?.emptied();
    domain.materials = (0..size).map(material).collect();

    let start = Instant::now();
    let pool = pool(&domain, task)?;
    let built = start.elapsed();

    let mut times = Vec::new();
    for asked in (size..size + SEARCHES).map(material) {
        let start = Instant::now();
        let found = pool.nearest(&asked, 5).analogues.len();
        times.push(start.elapsed());
        anyhow::ensure!(found == 5, "only {found} analogues of {asked:?}");
    }
    times.sort();
    println!(
        "{}: {} rows built in {built:.1?}; a search takes {:.1?}, the slowest of {SEARCHES} {:.1?}",
        domain.id,
        pool.len(),
        times[SEARCHES / 2],
        times[SEARCHES - 1]
    );
    Ok(())
}

/// The item for the number's digit at a place, counting in the base of the items' length.
fn pick<'a>(items: &[&'a str], number: usize, place: u32) -> &'a str {
    items[number / items.len().pow(place) % items.len()]
}

fn molecule(index: usize) -> Values {
    const LINKS: [&str; 11] = [
        "C",
        "CO",
        "CN",
        "CS",
        "C(=O)",
        "C(F)",
        "C(Cl)",
        "C(C)",
        "C(O)",
        "c1ccc(cc1)",
        "C1CCN(CC1)",
    ];
    let chain: String = (0..6).map(|place| pick(&LINKS, index, place)).collect();
    vec![("smiles", format!("N#C{chain}c1ccncc1"))]
}

fn crystal(index: usize) -> Values {
    const METALS: [&str; 12] =
        ["Li", "K", "Mg", "Ba", "Ti", "Fe", "Cu", "Mo", "Al", "Sn", "La", "Bi"];
    let [one, other] = [0, 1].map(|place| pick(&METALS, index, place));
    let rest = index / METALS.len().pow(2);
    vec![("formula", format!("{one}{}{other}{}PO7", 1 + rest % 30, 1 + rest / 30))]
}

fn enzyme(index: usize) -> Values {
    const WORDS: [&str; 6] = ["glucose", "alanine", "pyruvate", "kinase", "synthase", "reductase"];
    let name = format!("{} {} {index}", pick(&WORDS, index, 0), pick(&WORDS, index, 1));
    let ec = format!("{}.{}.{}.{index}", 1 + index % 7, 1 + index % 11, 1 + index % 13);
    vec![("name", name), ("ec", ec), ("organism", "Escherichia coli".into())]
}
