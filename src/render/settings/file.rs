//! Scene files: [`Settings`] as a flat map with a version, read and written with serde.

use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};

use serde::de::{self, DeserializeSeed, MapAccess, Visitor};
use serde::ser::{self, SerializeMap};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use toml::de::{DeTable, DeValue};

use super::command_line::absolute;
use super::edit::known_key;
use super::parse::Input;
use super::table::{Settings, normalized};
use super::value::{Written, unambiguous};
use crate::render::scene::Scene;
use crate::text::read_text;
use crate::url::without_keys;
use crate::{Error, Result, Terrain};

const VERSION: u32 = 1;

impl Settings {
    /// Reads a scene file. Its relative paths start from its own folder, and an error names the line.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let text = read_text(path, 1, "a scene")?;
        from_toml(&text, path.parent().unwrap_or(Path::new(""))).map_err(|error| {
            let before = text.bytes().take(error.span().unwrap_or_default().start);
            let line = 1 + before.filter(|&byte| byte == b'\n').count();
            Error::read(path, format_args!("line {line}: {}", error.message()))
        })
    }

    /// Returns the text of a scene file that is to be saved in `folder`. Files within that folder get
    /// relative paths, so that the folder can be moved.
    ///
    /// A URL's keys are left out, and `***` marks where they were. It fails if a file's name is not Unicode,
    /// which TOML cannot spell.
    pub fn to_toml(&self, folder: impl AsRef<Path>) -> Result<String> {
        SceneWriter { settings: self, rename: &|path| relative_to(folder.as_ref(), path) }.to_toml()
    }
}

impl Scene {
    /// Returns this scene and its terrain as the text of a scene file that is to be saved in `folder`.
    ///
    /// It is [`Settings::of`] and then [`Settings::to_toml`], except that it garbles a file name that is not
    /// Unicode, where they return an error.
    pub fn to_toml(&self, terrain: &Terrain, folder: impl AsRef<Path>) -> String {
        let rename = |path: &Path| relative_to(folder.as_ref(), path).to_string_lossy().into_owned().into();
        SceneWriter { settings: &Settings::of(self, terrain), rename: &rename }.to_toml().unwrap_or_default()
    }
}

/// Returns the path from `folder` if `path` is within it, and otherwise the absolute path.
fn relative_to(folder: &Path, path: &Path) -> PathBuf {
    let (folder, path) = (absolute(&folder.join(".")), absolute(path));
    path.strip_prefix(folder).ok().filter(|rest| !rest.as_os_str().is_empty()).unwrap_or(&path).to_owned()
}

struct SceneWriter<'a> {
    settings: &'a Settings,
    rename: &'a dyn Fn(&Path) -> PathBuf,
}

impl SceneWriter<'_> {
    fn to_toml(&self) -> Result<String> {
        toml::to_string(self).map_err(|error| Error::Invalid(error.to_string()))
    }

    fn file_name<E: ser::Error>(&self, path: &Path) -> Result<String, E> {
        unambiguous((self.rename)(&without_keys(path))).into_os_string().into_string().map_err(|name| {
            E::custom(format_args!("a scene cannot name {}, which is not UTF-8: rename it", name.display()))
        })
    }
}

impl Serialize for Settings {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        SceneWriter { settings: self, rename: &Path::to_owned }.serialize(serializer)
    }
}

impl Serialize for SceneWriter<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(1 + self.settings.keys().count()))?;
        map.serialize_entry("version", &VERSION)?;
        for key in self.settings.keys() {
            let value = match self.settings.written(key) {
                Some(Written::Text(text)) => number_or_string(text),
                Some(Written::Files(files)) if files.len() == 1 => self.file_name(&files[0])?.into(),
                Some(Written::Files(files)) => {
                    files.iter().map(|file| self.file_name(file)).collect::<Result<Vec<_>, _>>()?.into()
                }
                _ => true.into(),
            };
            map.serialize_entry(key, &value)?;
        }
        map.end()
    }
}

/// Text becomes a number only if that number would be read back as the same text.
fn number_or_string(text: String) -> toml::Value {
    match text.parse::<f64>().ok().filter(|number| number.abs() < 1e15 && number.to_string() == text) {
        Some(number) if number.fract() == 0.0 => (number as i64).into(),
        Some(number) => number.into(),
        None => text.into(),
    }
}

fn from_toml(text: &str, folder: &Path) -> Result<Settings, toml::de::Error> {
    let mut table = DeTable::parse(text)?;
    table.get_mut().iter_mut().for_each(|(_, value)| keep_numbers_as_typed(value.get_mut()));
    // A later version may have keys that are unknown here. The error must then be about the version.
    let entries = table.get_ref().clone().into_iter();
    let version = entries.filter(|(key, _)| normalized(key.get_ref()) == "version").collect::<DeTable<'_>>();
    toml::Deserializer::from(toml::Spanned::new(table.span(), version))
        .deserialize_map(SceneReader { folder })?;
    toml::Deserializer::from(table).deserialize_map(SceneReader { folder })
}

/// Turns numbers into strings, since a sign can matter: a height of `+30` is above the ground, and `30` is
/// not.
fn keep_numbers_as_typed(value: &mut DeValue<'_>) {
    match value {
        DeValue::Integer(number) if number.radix() == 10 => {
            *value = DeValue::String(number.as_str().to_owned().into());
        }
        DeValue::Float(number) => *value = DeValue::String(number.as_str().to_owned().into()),
        DeValue::Array(items) => items.iter_mut().for_each(|item| keep_numbers_as_typed(item.get_mut())),
        _ => {}
    }
}

impl<'de> Deserialize<'de> for Settings {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(SceneReader { folder: Path::new("") })
    }
}

struct SceneReader<'a> {
    folder: &'a Path,
}

impl<'de> Visitor<'de> for SceneReader<'_> {
    type Value = Settings;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map whose keys are the flags of `ridgelight render`")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Settings, A::Error> {
        let mut settings = Settings::default();
        while let Some(key) = map.next_key::<String>()? {
            map.next_value_seed(EntryReader { settings: &mut settings, key: &key, folder: self.folder })?;
        }
        Ok(settings)
    }
}

/// Reads one value into the settings. It checks the value itself, so that serde can tell where a fault is.
struct EntryReader<'a> {
    settings: &'a mut Settings,
    key: &'a str,
    folder: &'a Path,
}

impl<'de> DeserializeSeed<'de> for EntryReader<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        self.read(&toml::Value::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}

impl EntryReader<'_> {
    fn read(self, value: &toml::Value) -> Result<()> {
        let refuse = |cause: String| Err(Error::Invalid(cause));
        let Some(words) = words_of(value) else {
            return refuse(format!(
                "{:.40?} is a section, and a scene has no sections: its keys are the flags of `ridgelight render`",
                self.key
            ));
        };
        let input = Input::new(&words, self.folder);
        if normalized(self.key) == "version" {
            let newer =
                format!("this ridgelight reads scenes of version {VERSION}, and a newer one may read this");
            return if input.text.parse() == Ok(VERSION) { Ok(()) } else { refuse(newer) };
        }
        let key = known_key(self.key)?;
        self.settings.set_input(key, &input)?;
        self.settings
            .in_conflict_with(key)
            .map_or(Ok(()), |other| refuse(format!("{key} cannot go with {other}")))
    }
}

/// Returns a value, or each item of a list, as it would be typed. A table has no such form.
fn words_of(value: &toml::Value) -> Option<Vec<OsString>> {
    match value {
        toml::Value::Table(_) => None,
        toml::Value::Array(items) => Some(items.iter().map(words_of).collect::<Option<Vec<_>>>()?.concat()),
        toml::Value::String(text) => Some(vec![text.into()]),
        toml::Value::Datetime(time) => Some(vec![time.to_string().into()]),
        toml::Value::Float(number) => Some(vec![number.to_string().into()]),
        toml::Value::Integer(number) => Some(vec![number.to_string().into()]),
        toml::Value::Boolean(switch) => Some(vec![switch.to_string().into()]),
    }
}
