//! One notice about many rows or features at once.

use std::fmt::Display;

/// Counts the rows, features or names that one notice is about, and remembers the first few.
#[derive(Default)]
pub(crate) struct Tally {
    count: usize,
    examples: Vec<String>,
}

impl Tally {
    const MAX_EXAMPLES: usize = 6;

    pub fn add(&mut self, one: impl Display) {
        self.count += 1;
        if self.examples.len() <= Self::MAX_EXAMPLES {
            self.examples
                .extend(Some(format!("{:.30}", one.to_string())).filter(|one| !self.examples.contains(one)));
        }
    }

    /// Words the notice, or returns `None` if nothing was counted. For example, `["tree", "trees"]`, `with no
    /// size` and `row` give `2 trees with no size (rows 4, 9)`.
    pub fn notice(&self, [one, many]: [&str; 2], what: &str, named_by: &str) -> Option<String> {
        let named = self.examples[..self.examples.len().min(Self::MAX_EXAMPLES)].join(", ");
        let more = if self.examples.len() > Self::MAX_EXAMPLES { " and more" } else { "" };
        let by = if named_by.is_empty() {
            ""
        } else if self.examples.len() > 1 {
            "s "
        } else {
            " "
        };
        let subject = if self.count == 1 { one } else { many };
        (self.count > 0).then(|| format!("{} {subject} {what} ({named_by}{by}{named}{more})", self.count))
    }
}
