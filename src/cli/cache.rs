//! `ridgelight cache`

use std::io::Write;

use anyhow::Result;
use bytesize::ByteSize;
use clap::{Args, ValueEnum};

use super::Usage;

#[derive(Args)]
#[command(
    after_help = "RIDGELIGHT_CACHE moves the cache, and RIDGELIGHT_CACHE_LIMIT sets its size, as in 5GiB."
)]
pub struct CacheArgs {
    #[arg(value_enum, default_value = "list")]
    action: Action,
}

#[derive(Clone, Copy, ValueEnum)]
enum Action {
    /// Print each pyramid and download, the most recently used first
    List,
    /// Remove them all
    Clear,
}

pub fn of_user() -> Result<crate::Cache> {
    let mut cache = crate::Cache::of_user();
    if let Some(limit) = std::env::var("RIDGELIGHT_CACHE_LIMIT").ok().filter(|limit| !limit.is_empty()) {
        let refusal = |_| Usage(format!("RIDGELIGHT_CACHE_LIMIT is {limit:?}, not a size such as 5GiB"));
        cache.limit_bytes = limit.parse::<ByteSize>().map_err(refusal)?.as_u64();
    }
    Ok(cache)
}

impl CacheArgs {
    pub fn run(self) -> Result<()> {
        let (cache, mut out) = (of_user()?, std::io::stdout().lock());
        let total = |all: &[crate::Cached]| ByteSize(all.iter().map(|cached| cached.bytes).sum());
        match self.action {
            Action::Clear => {
                writeln!(out, "removed {} from {}", total(&cache.clear()?), cache.folder.display())?
            }
            Action::List => {
                let all = cache.list()?;
                for cached in &all {
                    let age = indicatif::HumanDuration(cached.used.elapsed().unwrap_or_default());
                    let name = super::one_line(cached.path.file_name().unwrap_or_default().display());
                    writeln!(
                        out,
                        "{:>10}  {:<20} {name}",
                        ByteSize(cached.bytes).to_string(),
                        format!("used {age} ago")
                    )?;
                }
                writeln!(
                    out,
                    "{} of {} in {}",
                    total(&all),
                    ByteSize(cache.limit_bytes),
                    cache.folder.display()
                )?;
            }
        }
        Ok(())
    }
}
