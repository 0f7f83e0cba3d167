//! Tells errors in the flags from other errors.

/// A usage error: flags that are wrong whatever the terrain. The exit status is 2, as for flags that do not
/// parse.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Usage(pub String);

impl From<ridgelight::Error> for Usage {
    fn from(error: ridgelight::Error) -> Self {
        Self(error.to_string())
    }
}

/// Makes a usage error of an invalid value, and leaves other errors, such as a missing file, as they are.
pub fn usage_if_invalid(error: ridgelight::Error) -> anyhow::Error {
    if matches!(error, ridgelight::Error::Invalid(_)) { Usage::from(error).into() } else { error.into() }
}
