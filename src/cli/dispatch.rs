//! Runs the command that was parsed.

use std::io::{self, Write};

use clap::{ArgMatches, FromArgMatches};

use super::answer::Answer;
use super::commands::{Cli, Command};
use super::{flags, help, usage_if_invalid};

pub fn run(matches: &ArgMatches) -> anyhow::Result<Answer> {
    let flags = flags::read(matches)?;
    // `render` and `view` validate later, once they have merged the flags with a scene file.
    let validated = || flags.validate().map(|()| &flags).map_err(usage_if_invalid);
    let done = |()| Answer::Done;
    match Cli::from_arg_matches(matches)?.command {
        Command::Render(render) => render.run(&flags),
        #[cfg(feature = "viewer")]
        Command::View(view) => view.run(&flags).map(done),
        Command::Shadow(shadow) => shadow.run(validated()?),
        Command::SunHours(hours) => hours.run(validated()?),
        Command::SkyView(sky_view) => sky_view.run(validated()?),
        Command::Irradiation(irradiation) => irradiation.run(validated()?),
        Command::Viewshed(viewshed) => viewshed.run(validated()?),
        Command::Horizon(horizon) => horizon.run(validated()?),
        Command::SunTimes(times) => times.run(validated()?),
        Command::Mesh(mesh) => mesh.run(validated()?),
        Command::Build(build) => build.run(validated()?).map(done),
        Command::Info(info) => info.run(validated()?).map(done),
        Command::Height(height) => height.run(validated()?).map(done),
        Command::Save(save) => save.run(validated()?).map(done),
        Command::Cache(cache) => cache.run().map(done),
        Command::Benchmark(benchmark) => benchmark.run(validated()?).map(done),
        Command::Completions { shell } => {
            // The generator would panic on a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut help::command(), "ridgelight", &mut script);
            Ok(io::stdout().write_all(&script).map(done)?)
        }
    }
}
