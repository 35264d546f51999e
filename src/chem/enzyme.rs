//! EC numbers.

const CLASSES: [&str; 7] = [
    "Oxidoreductases",
    "Transferases",
    "Hydrolases",
    "Lyases",
    "Isomerases",
    "Ligases",
    "Translocases",
];

/// The class of an EC number such as `1.1.1.42`, in the plural: `Oxidoreductases`.
/// Of several numbers, the first counts.
pub fn ec_class(ec: &str) -> Option<&'static str> {
    let number = ec.trim().trim_start_matches(['E', 'e', 'C', 'c', '.', ':', ' ']);
    let mut levels = number.split([';', ',', ' ']).next()?.split('.');
    let class: usize = levels.next()?.parse().ok()?;

    // A dash is an open level, and `n3` or `B3` a preliminary number.
    let is_level =
        |level: &str| level == "-" || level.trim_start_matches(['n', 'B']).parse::<u16>().is_ok();
    let rest: Vec<_> = levels.collect();
    if rest.len() > 3 || !rest.into_iter().all(is_level) {
        return None;
    }
    CLASSES.get(class.checked_sub(1)?).copied()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_digit_names_the_class() {
        assert_eq!(ec_class("1.1.1.42"), Some("Oxidoreductases"));
        assert_eq!(ec_class(" EC 7.1.-.-"), Some("Translocases"));
        assert_eq!(ec_class("3.4.21.n1; 2.7.1.1"), Some("Hydrolases"));
        for wrong in ["", "0.1.1.1", "8.1.1.1", "11.1.1.1", "1.x.1.1", "1.1.1.1.1", "lyase"] {
            assert_eq!(ec_class(wrong), None, "{wrong}");
        }
    }
}
