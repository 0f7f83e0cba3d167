//! Scene files. Their keys are the flags of `render`, so one becomes arguments that go before the user's own.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{Arg, CommandFactory, Parser};
use jiff::tz::TimeZone;
use ridgelight::{Error, Legend};
use toml::de::{DeTable, DeValue};

use super::look_flags::built_in_colors;
use super::output::has_extension;
use super::values::short_text;
use super::{Cli, Command, time};

const VERSION: &str = "1";
/// A scene may come from anyone, so it cannot say what to write.
const OUTPUTS: [&str; 6] = ["output", "format", "layer", "stats", "save-scene", "scene"];
const MAP: [&str; 4] = ["top", "window", "bounds", "clip"];
const PLACING: [&str; 5] = ["eye", "look-at", "bearing", "pitch", "distance"];
/// Any of the first flags on the command line takes the place of all the second in the file.
const RIVALS: [(&[&str], &[&str]); 15] = [
    (&["sun", "sun-to"], &["time", "from", "to", "step"]),
    (&["time"], &["sun", "sun-to", "from", "to", "step"]),
    (&["from"], &["sun", "sun-to", "time", "to"]),
    (&["frames", "step"], &["frames", "step"]),
    (&["eye", "distance"], &["eye", "distance"]),
    (&["top"], &PLACING),
    (&["top", "distance", "turntable"], &["eye-to"]),
    (&["eye-to"], &["turntable"]),
    (&PLACING, &MAP),
    (&["orthographic", "panorama"], &MAP),
    (&["top", "orthographic", "panorama"], &["orthographic", "panorama"]),
    (&["top", "panorama"], &["turntable"]),
    (&["turntable"], &["top", "window", "bounds", "clip", "panorama"]),
    (&["window", "bounds", "clip"], &["window", "bounds", "clip"]),
    (&["land-cover"], &["legend"]),
];

struct Setting {
    flag: String,
    arguments: Vec<OsString>,
}

/// `arguments`, with those of any `--scene` that they do not override.
pub fn expanded(mut arguments: Vec<OsString>) -> ridgelight::Result<Vec<OsString>> {
    let cli = Cli::command();
    let Ok(matches) = cli.clone().ignore_errors(true).try_get_matches_from(&arguments) else {
        return Ok(arguments);
    };
    let Some((name, matches)) = matches.subcommand() else { return Ok(arguments) };
    let (Ok(Some(path)), Some(command)) =
        (matches.try_get_one::<PathBuf>("scene_file"), cli.find_subcommand(name))
    else {
        return Ok(arguments);
    };
    let argument_of = |flag: &str| command.get_arguments().find(|argument| flag_of(argument) == flag);
    let is_given = |flag: &&str| {
        argument_of(flag).is_some_and(|argument| {
            matches.value_source(argument.get_id().as_str()) == Some(ValueSource::CommandLine)
        })
    };

    let mut settings = read(path).map_err(|cause| Error::read(path, cause))?;
    let mut displaced: Vec<&str> = RIVALS
        .iter()
        .filter(|(flags, _)| flags.iter().any(is_given))
        .flat_map(|(_, rivals)| *rivals)
        .copied()
        .collect();
    let has = |flag: &str| {
        is_given(&flag) || (settings.iter().any(|setting| setting.flag == flag) && !displaced.contains(&flag))
    };
    let is_lapse = ["from", "sun-to", "turntable", "eye-to"].into_iter().any(has);
    // An eye is aimed by a place or by angles, and not by both.
    if has("eye") && has("look-at") {
        displaced.extend(if ["bearing", "pitch"].iter().any(is_given) {
            &["look-at"][..]
        } else {
            &["bearing", "pitch"]
        });
    }
    displaced.extend(["frames", "fps"].into_iter().filter(|_| !is_lapse));
    // The viewer passes over what is for stills alone.
    settings.retain(|Setting { flag, .. }| {
        argument_of(flag).is_some() && !is_given(&flag.as_str()) && !displaced.contains(&flag.as_str())
    });
    arguments.splice(2..2, settings.into_iter().flat_map(|setting| setting.arguments));
    Ok(arguments)
}

fn flag_of(argument: &Arg) -> &str {
    argument.get_long().unwrap_or(argument.get_id().as_str())
}

fn read(path: &Path) -> Result<Vec<Setting>, String> {
    let text = short_text(path, "a scene")?;
    let at = |offset: usize, cause: &str| {
        format!("line {}: {cause}", 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count())
    };
    let table =
        DeTable::parse(&text).map_err(|error| at(error.span().unwrap_or_default().start, error.message()))?;
    let mut entries: Vec<_> = table.get_ref().iter().collect();
    // A later version's keys may be unknown, and it is the version that is to be named then.
    entries.sort_by_key(|(key, _)| (key.get_ref() != "version", key.span().start));
    let folder = path.parent().unwrap_or(Path::new(""));
    let mut settings: Vec<Setting> = Vec::new();
    for (key, value) in entries {
        let fault = |cause: String| at(key.span().start, &cause);
        let Some(setting) = setting(key.get_ref(), value.get_ref(), folder).map_err(fault)? else { continue };
        let clashes = |earlier: &&Setting| {
            parsed(earlier.arguments.iter().chain(&setting.arguments).cloned())
                .is_err_and(|error| error.kind() == ErrorKind::ArgumentConflict)
        };
        if let Some(earlier) = settings.iter().find(clashes) {
            return Err(fault(format!("{} cannot go with {}", setting.flag, earlier.flag)));
        }
        settings.push(setting);
    }
    Ok(settings)
}

fn setting(key: &str, value: &DeValue<'_>, folder: &Path) -> Result<Option<Setting>, String> {
    let (cli, name) = (Cli::command(), key.trim_start_matches('-').to_lowercase().replace('_', "-"));
    if name == "version" {
        let is_known = texts_of(value).is_some_and(|texts| texts == [VERSION]);
        return if is_known {
            Ok(None)
        } else {
            Err(format!("this ridgelight reads scenes of version {VERSION}, and a newer one may read this"))
        };
    }
    let is_it = |argument: &&Arg| {
        flag_of(argument) == name
            || argument.get_all_aliases().is_some_and(|aliases| aliases.contains(&name.as_str()))
    };
    let Some(argument) = cli.find_subcommand("render").and_then(|render| render.get_arguments().find(is_it))
    else {
        let suggested = parsed([format!("--{name}").into()]).err().and_then(|error| {
            error
                .get(clap::error::ContextKind::SuggestedArg)
                .map(|flag| format!("did you mean {}?", flag.to_string().trim_start_matches('-')))
        });
        let hint = suggested
            .filter(|_| !value.is_table())
            .unwrap_or("its keys are the flags of `ridgelight render`, with no sections".to_owned());
        return Err(format!("{key:.40?} is not a key of a scene; {hint}"));
    };
    let flag = flag_of(argument).to_owned();
    if OUTPUTS.contains(&flag.as_str()) {
        return Err(format!("{key} is no part of a scene: give --{flag} on the command line"));
    }
    let texts = texts_of(value).ok_or_else(|| format!("{key} takes a value, and not a section"))?;
    let in_folder = |text: &str| {
        folder
            .join(if text.starts_with('-') { format!("./{text}") } else { text.to_owned() })
            .into_os_string()
    };
    if flag == "terrain" {
        let terrain = |text: &String| {
            if text.to_lowercase().starts_with("fractal:") { text.into() } else { in_folder(text) }
        };
        return Ok(Some(Setting { flag, arguments: texts.iter().map(terrain).collect() }));
    }
    if ["trees", "stands", "buildings"].contains(&flag.as_str()) {
        let arguments = texts.iter().flat_map(|text| [format!("--{flag}").into(), in_folder(text)]).collect();
        return Ok(Some(Setting { flag, arguments }));
    }
    let (text, mut word) = (texts.join(","), OsString::from(format!("--{flag}")));
    if argument.get_action().takes_values() {
        let is_file = match flag.as_str() {
            "colors" => built_in_colors(text.as_ref()).is_none(),
            "legend" => Legend::named(&text).is_none(),
            "crs" => has_extension(text.as_ref(), &["prj", "wkt"]),
            other => ["imagery", "land-cover", "clip"].contains(&other),
        };
        if is_file && !text.contains(['.', '/', '\\']) && !folder.join(&text).exists() {
            return Err(format!("{text:.40?} is neither a file nor a name that {key} knows"));
        }
        word.extend([OsString::from("="), if is_file { in_folder(&text) } else { text.into() }]);
    } else if !text.to_lowercase().parse::<bool>().map_err(|_| format!("{key} is true or false"))? {
        return Ok(None);
    }
    if let Some(text) = texts
        .first()
        .filter(|text| flag == "time" || (["from", "to"].contains(&&*flag) && time::date(text).is_none()))
    {
        // Its zone may be another key, or a flag.
        time::moment(text, Some(&TimeZone::UTC)).map_err(|fault| fault.0)?;
    }
    // Other keys or flags may give what it needs beside it.
    match parsed([word.clone()]) {
        Err(error) if [ErrorKind::ValueValidation, ErrorKind::InvalidValue].contains(&error.kind()) => {
            let lines: Vec<_> = error
                .to_string()
                .lines()
                .take_while(|line| !line.is_empty())
                .map(|line| line.trim().to_owned())
                .collect();
            Err(lines.join(" ").trim_start_matches("error: ").to_owned())
        }
        Ok(Cli { command: Command::Render(render) }) if flag != "time" => {
            render.settings().map(|_| Some(Setting { flag, arguments: vec![word] })).map_err(|fault| fault.0)
        }
        _ => Ok(Some(Setting { flag, arguments: vec![word] })),
    }
}

fn parsed(arguments: impl IntoIterator<Item = OsString>) -> Result<Cli, clap::Error> {
    Cli::try_parse_from(
        ["ridgelight", "render", "-o", "a.png"].map(OsString::from).into_iter().chain(arguments),
    )
}

/// A value as it would be typed, or each of a list's.
fn texts_of(value: &DeValue<'_>) -> Option<Vec<String>> {
    Some(vec![match value {
        DeValue::String(text) => text.to_string(),
        DeValue::Integer(number) => i128::from_str_radix(number.as_str(), number.radix()).ok()?.to_string(),
        DeValue::Float(number) => number.as_str().to_owned(),
        DeValue::Boolean(truth) => truth.to_string(),
        DeValue::Datetime(time) => time.to_string(),
        DeValue::Array(items) => {
            return Some(
                items.iter().map(|item| texts_of(item.get_ref())).collect::<Option<Vec<_>>>()?.concat(),
            );
        }
        DeValue::Table(_) => return None,
    }])
}
