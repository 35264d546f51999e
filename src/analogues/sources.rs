//! Where a pool's rows come from.

use std::sync::{Arc, LazyLock};

use crate::chem::units::Unit;
use crate::dataset::{Dataset, Domain, Material, Measured, Split, Task};
use crate::error::{BadInput, bad_input};
use crate::seed;

type Rows = Vec<Arc<Material>>;

/// The shipped pool of each built-in domain. `data/pool/README.md` has the credits.
static SHIPPED: LazyLock<[(&str, Rows); 3]> = LazyLock::new(|| {
    [
        ("molecule", include_str!("../../data/pool/molecule.csv")),
        ("enzyme", include_str!("../../data/pool/enzyme.csv")),
        ("crystal", include_str!("../../data/pool/crystal.csv")),
    ]
    .map(|(domain, table)| (domain, materials(table).expect("the shipped pools are tested")))
});

fn materials(table: &str) -> csv::Result<Rows> {
    let mut reader = csv::Reader::from_reader(table.as_bytes());
    let ids = reader.headers()?.clone();

    let mut materials = Vec::new();
    for record in reader.records() {
        let record = record?;
        let known = ids.iter().zip(&record).filter(|(_, value)| !value.is_empty());
        let values = known.map(|(id, value)| (id.to_owned(), value.to_owned())).collect();
        let mut material = Material { name: String::new(), split: Split::Example, values };
        material.name =
            material.value("name").or(material.value("formula")).unwrap_or_default().into();
        materials.push(Arc::new(material));
    }
    Ok(materials)
}

/// Every row that bears on the pool, with or without a truth and of any split. Own rows come first.
pub(super) fn rows(domain: &Domain, task: &Task, further: &[&Dataset]) -> Result<Rows, BadInput> {
    let mut rows = domain.materials.clone();
    for dataset in further {
        rows.extend(further_rows(domain, task, dataset)?);
    }
    rows.extend_from_slice(shipped(domain));
    Ok(rows)
}

/// A user's own table gets none, even for a built-in task: its values may be of another method.
pub(super) fn shipped(domain: &Domain) -> &'static [Arc<Material>] {
    // By name, since a session may add materials and type in truths.
    let holds = |built_in: &Domain| {
        let mut pairs = built_in.materials.iter().zip(&domain.materials);
        built_in.materials.len() <= domain.materials.len()
            && pairs.all(|(one, other)| one.name == other.name && one.split == other.split)
    };
    if !Dataset::built_in().domain(&domain.id).is_some_and(holds) {
        return &[];
    }
    SHIPPED.iter().find(|(id, _)| *id == domain.id).map_or(&[], |(_, materials)| materials)
}

/// Names all that a pool is made of, as in `640 rows #1f0c22ab`, without building it.
pub fn edition(domain: &Domain, task: &Task, further: &[&Dataset]) -> Result<String, BadInput> {
    let rows = rows(domain, task, further)?;
    let columns: Vec<&String> =
        domain.identity.iter().chain(&task.givens).chain([&task.id]).collect();

    let mut parts =
        vec![task.unit.as_deref().unwrap_or_default(), if task.log { "log" } else { "" }];
    parts.extend(columns.iter().map(|id| id.as_str()));
    let mut measured = 0;
    for row in &rows {
        let is_test = row.split == Split::Test;
        if !is_test && row.value(&task.id).is_none() {
            continue;
        }
        measured += usize::from(!is_test);
        parts.extend([row.name.as_str(), if is_test { "test" } else { "" }]);
        parts.extend(columns.iter().map(|id| row.value(id).unwrap_or_default()));
    }
    Ok(format!("{measured} rows #{:08x}", seed::number(0, &parts) >> 32))
}

/// Whether a further dataset has the task, by its id or its name.
pub fn has_task(dataset: &Dataset, task: &Task) -> bool {
    same_task(dataset, task).is_some()
}

fn tasks(dataset: &Dataset) -> impl Iterator<Item = (&Domain, &Arc<Task>)> {
    dataset.domains.iter().flat_map(|own| own.tasks.iter().map(move |task| (own, task)))
}

fn same_task<'a>(dataset: &'a Dataset, task: &Task) -> Option<(&'a Domain, &'a Arc<Task>)> {
    let by_id = tasks(dataset).find(|(_, own)| own.id == task.id);
    by_id.or_else(|| tasks(dataset).find(|(_, own)| own.name.eq_ignore_ascii_case(&task.name)))
}

/// A further dataset's rows, with the truth under the task's id, and values in the domain's units.
fn further_rows(domain: &Domain, task: &Task, dataset: &Dataset) -> Result<Rows, BadInput> {
    let Some((source, own_task)) = same_task(dataset, task) else {
        let ids: Vec<&str> = tasks(dataset).map(|(_, own)| own.id.as_str()).take(20).collect();
        return Err(bad_input!("the pool has no task \"{}\", only {}.", task.id, ids.join(", ")));
    };

    let mut columns = vec![Transfer::of(domain, &task.id, source, &own_task.id)?];
    for id in task.givens.iter().filter(|id| source.column_ids().any(|own| own == *id)) {
        columns.push(Transfer::of(domain, id, source, id)?);
    }
    columns.retain(|column| column.from != column.to || column.units.is_some());

    let transferred = |material: &Arc<Material>| {
        let mut material = Arc::clone(material);
        for column in &columns {
            column.apply(Arc::make_mut(&mut material));
        }
        material
    };
    Ok(source.materials.iter().map(transferred).collect())
}

/// How a further dataset's column becomes one of the domain.
struct Transfer<'a> {
    from: &'a str,
    to: &'a str,
    /// Where they differ.
    units: Option<(Unit, Unit)>,
}

impl<'a> Transfer<'a> {
    fn of(domain: &Domain, to: &'a str, source: &Domain, from: &'a str) -> Result<Self, BadInput> {
        let theirs = source.unit(from);
        let ours = domain.unit(to);
        if theirs == ours {
            return Ok(Self { from, to, units: None });
        }

        let units = theirs.and_then(Unit::parse).zip(ours.and_then(Unit::parse));
        if units.and_then(|(theirs, ours)| theirs.convert(1.0, ours)).is_none() {
            let [theirs, ours] = [theirs, ours].map(|unit| unit.unwrap_or("no unit"));
            return Err(bad_input!(
                "the pool has {from} in {theirs}, which cannot be converted to {ours}."
            ));
        }
        Ok(Self { from, to, units })
    }

    fn apply(&self, material: &mut Material) {
        let value = material.values.remove(self.from);
        let value = match self.units {
            Some((theirs, ours)) => value
                .and_then(|value| theirs.convert(Measured::parse(&value)?.exact()?, ours))
                .map(|value| value.to_string()),
            None => value,
        };
        material.values.extend(value.map(|value| (self.to.to_owned(), value)));
    }
}
