//! The values that a request's options can take.

use std::str::FromStr;

use serde::de::{self, DeserializeOwned, IntoDeserializer};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Reason, ToolError};

/// How much a match may differ from the text that was sent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Matching {
    /// Every tier of [`How`](crate::How), with new text fitted to the file.
    #[default]
    Tolerant,
    /// Identical bytes only, with new text written byte for byte.
    Exact,
}

/// What to do when a file is no longer the version named in `base`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum OnStale {
    /// Place the edits in that version and merge them onto the present file.
    #[default]
    Merge,
    /// Refuse as `stale`.
    Refuse,
}

/// What to do when an edit breaks a file's syntax.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Check {
    /// Do not look.
    #[default]
    Off,
    /// Apply the edit with a warning.
    Warn,
    /// Refuse the edit.
    Reject,
}

/// The refusals that a request lifts. In JSON it is `true`, `false` or a list of their names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Force {
    /// Overwrite a file that is in the way.
    pub exists: bool,
    /// Accept a comment such as "rest unchanged" as new text.
    pub placeholder: bool,
    /// Apply an edit that seems to have been applied before.
    pub already_applied: bool,
    /// Take a path as it is written, even if a new file's name looks like a mistake.
    pub name: bool,
}

impl Force {
    /// Lifts every refusal that can be lifted.
    pub const ALL: Self =
        Self { exists: true, placeholder: true, already_applied: true, name: true };
    /// Lifts nothing.
    pub const NONE: Self =
        Self { exists: false, placeholder: false, already_applied: false, name: false };

    pub(super) const NAMES: [&str; 4] = ["exists", "placeholder", "already_applied", "name"];

    fn from_names<'a>(names: impl IntoIterator<Item = &'a str>) -> Result<Self, String> {
        let mut lifted = [false; 4];
        for name in names {
            let index = Self::NAMES.iter().position(|known| *known == name).ok_or_else(|| {
                format!("`force` cannot lift `{name}`, only {}", Self::NAMES.join(", "))
            })?;
            lifted[index] = true;
        }
        let [exists, placeholder, already_applied, name] = lifted;
        // These three have always meant `true`, and stored keys hold the hash of that.
        let name = name || (exists && placeholder && already_applied);
        Ok(Self { exists, placeholder, already_applied, name })
    }
}

/// Reads `true`, `false` or names separated by commas.
impl FromStr for Force {
    type Err = ToolError;

    fn from_str(text: &str) -> Result<Self, ToolError> {
        match text {
            "true" => Ok(Self::ALL),
            "false" => Ok(Self::NONE),
            names => Self::from_names(names.split(','))
                .map_err(|problem| ToolError::new(Reason::Malformed, problem)),
        }
    }
}

impl Serialize for Force {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if *self == Self::ALL || *self == Self::NONE {
            return serializer.serialize_bool(self.exists);
        }
        let lifted = [self.exists, self.placeholder, self.already_applied, self.name];
        serializer.collect_seq(Self::NAMES.iter().zip(lifted).filter(|(_, on)| *on).map(|(n, _)| n))
    }
}

impl<'de> Deserialize<'de> for Force {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "`force` must be true, false or a list of refusals")]
        enum Written {
            Everything(bool),
            Names(Vec<String>),
        }
        match Written::deserialize(deserializer)? {
            Written::Everything(on) => Ok(if on { Self::ALL } else { Self::NONE }),
            Written::Names(names) => {
                Self::from_names(names.iter().map(String::as_str)).map_err(de::Error::custom)
            }
        }
    }
}

/// The variant of `T` that JSON calls `name`.
pub(crate) fn variant_named<T: DeserializeOwned>(name: &str) -> Result<T, ToolError> {
    T::deserialize(name.into_deserializer())
        .map_err(|error: de::value::Error| ToolError::new(Reason::Malformed, error.to_string()))
}

/// Lets the enums be read from their JSON names, as flags and settings give them.
macro_rules! from_json_name {
    ($($name:ty),+) => {$(
        impl std::str::FromStr for $name {
            type Err = $crate::ToolError;

            fn from_str(name: &str) -> Result<Self, Self::Err> {
                $crate::request::variant_named(name)
            }
        }
    )+};
}
pub(crate) use from_json_name;

from_json_name!(Matching, OnStale, Check);
