//! Filters the parameters of a PROJ string by name.

/// Returns only the parameters of a PROJ string that have one of `names`.
pub(super) fn keep_parameters(proj: &str, names: &[&str]) -> String {
    proj.split_whitespace().filter(|word| is_named(word, names)).collect::<Vec<_>>().join(" ")
}

/// Returns a PROJ string without the parameters that have one of `names`.
pub(super) fn drop_parameters(proj: &str, names: &[&str]) -> String {
    proj.split_whitespace().filter(|word| !is_named(word, names)).collect::<Vec<_>>().join(" ")
}

fn is_named(word: &str, names: &[&str]) -> bool {
    word.trim_start_matches('+').split('=').next().is_some_and(|name| names.contains(&name))
}
