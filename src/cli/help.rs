//! The help's groups of commands, and its examples.

use clap::builder::StyledStr;
use clap::{Command, CommandFactory};

use super::Cli;

/// A heading, and each command under it with its examples.
type HelpSection = (&'static str, &'static [(&'static str, &'static [&'static str])]);

const GROUPS: [HelpSection; 5] = [
    (
        "Pictures",
        &[
            (
                "render",
                &[
                    "dem.tif --sun 255,6 -o evening.png",
                    "N45E006.hgt --fill-voids --top --colors atlas --size 7000x -o poster.png",
                    "dem.tif --eye 46.79N,121.72W,+2 --time 2026-06-21T20:30-07:00 -o view.png",
                    "earth --look-at 45.976N,7.658E -o matterhorn.png",
                    "lidar.zip --surface ground --relief -o relief.tif",
                    "dem.tif --trees trees.csv --buildings osm.geojson -o village.png",
                    "dem.tif --orthographic --clip park.geojson --title Rainier -o park.png",
                    "dem.tif --draw hike.gpx --follow hike.gpx --size 1280x -o hike.mp4",
                    "dem.tif --from 2026-12-21 --daylight --clock --size 640x -o day.gif",
                ],
            ),
            ("view", &["dem.tif", "fractal:7"]),
        ],
    ),
    (
        "Sunlight as data",
        &[
            ("shadow", &["dem.tif --time 2026-12-21T15:30-08:00 -o shadow.tif"]),
            (
                "sun-hours",
                &[
                    "dem.tif --from 2026-12-21 -o hours.tif --chart hours.png",
                    "dem.tif --from 2026-01-01 --to 2026-12-31 --per month -o months.tif",
                ],
            ),
            ("sky-view", &["dem.tif -o sky.tif"]),
            (
                "irradiation",
                &[
                    "dem.tif --from 2026-01-01 --to 2026-12-31 -o clear.tif --chart clear.png",
                    "dsm.tif --weather site.epw --from 2026-01-01 --to 2026-12-31 --zones roofs.geojson",
                    "dem.tif --weather site.epw --from 2026-06-21 --at 46.786N,121.735W --tilt 30",
                ],
            ),
            ("viewshed", &["dem.tif --at 46.786N,121.735W --above 30 -o seen.tif --chart seen.png"]),
            ("horizon", &["dem.tif --at 46.786N,121.735W --above 2 --chart horizon.png"]),
            ("sun-times", &["dem.tif --at 46.786N,121.735W --from 2026-12-21"]),
        ],
    ),
    (
        "Meshes",
        &[(
            "mesh",
            &[
                "dem.tif --max-error 2 -o dem.glb",
                "dem.tif --fill-voids --fit 150 --base 500 --from-zero -o print.stl",
            ],
        )],
    ),
    (
        "Terrain",
        &[
            ("info", &["N45E006.hgt"]),
            ("height", &["dem.tif 46.853N,121.760W"]),
            ("build", &["survey/ --crs EPSG:25832 -o survey.pyramid"]),
            ("save", &["fractal:7 --bounds 0,0,2000,3000 -o world"]),
            ("cache", &["clear"]),
        ],
    ),
    ("This machine", &[("benchmark", &["-o figures.json"]), ("completions", &["bash"])]),
];

/// The command line, with all of its help.
pub fn command() -> Command {
    let mut cli = Cli::command();
    let (styles, mut list) = (cli.get_styles().clone(), String::new());
    let (heading, literal) = (styles.get_header(), styles.get_literal());
    for (group, commands) in GROUPS {
        list += &format!("{heading}{group}:{heading:#}\n");
        for &(name, examples) in commands {
            // The viewer may be left out of the build.
            let Some(command) = cli.find_subcommand(name) else { continue };
            list += &format!(
                "  {literal}{name:<12}{literal:#} {}\n",
                command.get_about().cloned().unwrap_or_default()
            );
            let mut after = StyledStr::new();
            command.get_after_help().iter().for_each(|text| after.push_str(&format!("{text}\n\n")));
            let lines =
                String::from_iter(examples.iter().map(|example| format!("\n  ridgelight {name} {example}")));
            after.push_str(&format!("{heading}Examples:{heading:#}{lines}"));
            cli = cli.mut_subcommand(name, |command| command.after_help(after));
        }
        list += "\n";
    }
    cli.help_template(format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{list}{heading}Options:{heading:#}\n{{options}}\n\n\
         {heading}Examples:{heading:#}\n  \
         ridgelight render -o sample.png    The built-in sample\n  \
         ridgelight render --help           A command's flags and examples"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_is_in_a_group_with_examples_that_parse() {
        let listed = Vec::from_iter(GROUPS.iter().flat_map(|(_, commands)| commands.iter()));
        for name in Cli::command().get_subcommands().map(Command::get_name) {
            let (_, examples) = listed.iter().find(|(own, _)| *own == name).expect(name);
            for line in examples.iter().map(|example| format!("ridgelight {name} {example}")) {
                command().try_get_matches_from(line.split(' ')).expect(&line);
            }
        }
    }
}
