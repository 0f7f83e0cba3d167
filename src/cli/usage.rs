//! Tells errors in the flags from other errors.

use clap::error::{ContextKind, ContextValue};

use crate::url::without_keys;

/// A usage error: flags that are wrong whatever the terrain. The exit status is 2, as for flags that do not
/// parse.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Usage(pub String);

impl From<crate::Error> for Usage {
    fn from(error: crate::Error) -> Self {
        Self(error.to_string())
    }
}

impl From<clap::Error> for Usage {
    /// Keeps the first paragraph, without the usage and the tips that follow it.
    fn from(error: clap::Error) -> Self {
        let text = error.to_string();
        let lines = text.trim_start_matches("error: ").lines().take_while(|line| !line.is_empty());
        Self(Vec::from_iter(lines.map(str::trim)).join(" "))
    }
}

/// Hides the keys of any URL that the parser's `error` would repeat.
pub fn with_keys_hidden(mut error: clap::Error) -> clap::Error {
    for kind in [ContextKind::InvalidArg, ContextKind::InvalidValue, ContextKind::InvalidSubcommand] {
        if let Some(ContextValue::String(text)) = error.get(kind) {
            let shown = without_keys(text.as_ref()).display().to_string();
            error.insert(kind, ContextValue::String(shown));
        }
    }
    error
}

/// Makes a usage error of an invalid value, and leaves other errors, such as a missing file, as they are.
pub fn usage_if_invalid(error: crate::Error) -> anyhow::Error {
    if matches!(error, crate::Error::Invalid(_)) { Usage::from(error).into() } else { error.into() }
}
