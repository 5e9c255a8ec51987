//! Protocol parameters, declared once with [`parameters!`](crate::parameters!).
//!
//! The declaration defines the scenario keys, the ns-3 attributes, the listing of `skyhop protocols`
//! and the space that `skyhop tune` searches.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::RangeInclusive;

/// A parameter's value.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// A boolean.
    Bool(bool),
    /// An unsigned integer.
    Integer(u32),
    /// Any finite number.
    Number(f64),
    /// An enum value, or a file's path.
    Text(String),
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(boolean) => boolean.fmt(formatter),
            Self::Integer(count) => count.fmt(formatter),
            Self::Number(number) => number.fmt(formatter),
            Self::Text(text) => text.fmt(formatter),
        }
    }
}

/// The values that a parameter may take, beyond its type.
#[derive(Clone, Debug, PartialEq)]
pub enum Allowed {
    /// Any of its type.
    Any,
    /// Numbers between two limits.
    Between(RangeInclusive<f64>),
    /// One of these enum values, in any letter case.
    Words(&'static [&'static str]),
    /// A file's path, which a scenario gives relative to itself.
    Path,
}

/// A parameter's declaration.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    /// Its key.
    pub name: &'static str,
    /// What it means.
    pub doc: &'static str,
    /// Its default, which also gives its type.
    pub default: Value,
    /// What it may be.
    pub allowed: Allowed,
    /// The range worth searching, for a number that the paper leaves open.
    pub tune: Option<RangeInclusive<f64>>,
}

impl Parameter {
    /// Parses and validates a value.
    ///
    /// # Errors
    /// Returns a message that states the allowed values.
    pub fn parse(&self, text: &str) -> Result<Value, String> {
        let word = text.trim().to_lowercase();
        let (min, max) = match &self.allowed {
            Allowed::Between(range) => (*range.start(), *range.end()),
            _ => (f64::MIN, f64::MAX),
        };
        let number = word
            .parse::<f64>()
            .ok()
            .filter(|number| (min..=max).contains(number));
        let (value, expected) = match (&self.default, &self.allowed) {
            (Value::Bool(_), _) => (word.parse().ok().map(Value::Bool), "true or false".into()),
            (Value::Integer(_), _) => (
                number
                    .filter(|&n| f64::from(n as u32) == n)
                    .map(|n| Value::Integer(n as u32)),
                format!("a whole number from {min} to {max}"),
            ),
            (Value::Number(_), _) => (
                number.map(Value::Number),
                format!("a number from {min} to {max}"),
            ),
            (Value::Text(_), Allowed::Words(words)) => (
                words.contains(&word.as_str()).then_some(Value::Text(word)),
                format!("one of {}", words.join(", ")),
            ),
            (Value::Text(_), _) => return Ok(Value::Text(text.into())),
        };
        value.ok_or_else(|| format!("must be {expected}, not `{text}`"))
    }
}

/// Checks that the parameter `NAME_min` is not above `NAME_max`.
pub(crate) fn check_order(name: &str, min: f64, max: f64) -> Result<(), String> {
    match min <= max {
        true => Ok(()),
        false => Err(format!("`{name}_min` is above `{name}_max`")),
    }
}

/// The checked values that a user has set, by parameter name.
pub type Settings = BTreeMap<&'static str, Value>;

/// A type that can be a field of [`parameters!`](crate::parameters!): a single parameter, or a
/// group whose parameters join those around it.
pub trait Field: Sized {
    /// Adds the declarations, with this value as the default.
    fn declare(&self, template: Parameter, list: &mut Vec<Parameter>);

    /// Takes the user's value, if there is one.
    fn apply(&mut self, name: &str, settings: &Settings);
}

macro_rules! single_field {
    ($type:ty, $variant:ident) => {
        impl Field for $type {
            fn declare(&self, template: Parameter, list: &mut Vec<Parameter>) {
                list.push(Parameter {
                    default: Value::$variant(self.to_owned()),
                    ..template
                });
            }

            fn apply(&mut self, name: &str, settings: &Settings) {
                if let Some(Value::$variant(value)) = settings.get(name) {
                    value.clone_into(self);
                }
            }
        }
    };
}

single_field!(bool, Bool);
single_field!(u32, Integer);
single_field!(f64, Number);
single_field!(String, Text);

/// A struct declared with [`parameters!`](crate::parameters!).
pub trait Parameters: Field + Default {
    /// The declarations.
    fn list() -> Vec<Parameter> {
        let mut list = Vec::new();
        Self::default().declare(template("", "", None, None), &mut list);
        list
    }

    /// The defaults, with the user's values in place.
    fn from_settings(settings: &Settings) -> Self {
        let mut parameters = Self::default();
        parameters.apply("", settings);
        parameters
    }
}

#[doc(hidden)]
pub fn template(
    name: &'static str,
    doc: &'static str,
    allowed: Option<Allowed>,
    tune: Option<RangeInclusive<f64>>,
) -> Parameter {
    let allowed = allowed.unwrap_or(Allowed::Any);
    Parameter {
        name,
        doc: doc.trim(),
        default: Value::Bool(false),
        allowed,
        tune,
    }
}

/// Declares a struct of parameters with their defaults, limits and ranges for tuning.
///
/// ```
/// use skyhop_routing::parameters;
/// use skyhop_routing::parameters::Parameters;
///
/// parameters! {
///     /// The parameters of a protocol.
///     pub struct Cautious {
///         /// The fraction of the range that counts as safe.
///         margin: f64 = 0.8, allowed Between(0.0..=1.0), tune 0.5..=1.0;
///         /// Whether to try again after a failure.
///         retry: bool = true;
///     }
/// }
///
/// assert_eq!(Cautious::default().margin, 0.8);
/// assert!(Cautious::list()[0].parse("1.5").is_err());
/// ```
#[macro_export]
macro_rules! parameters {
    (
        $(#[$meta:meta])*
        $visibility:vis struct $name:ident {
            $(
                $(#[doc = $doc:literal])+
                $field:ident: $type:ty = $default:expr
                $(, allowed $kind:ident $(($limits:expr))? $(, tune $tune:expr)?)?;
            )*
        }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq)]
        $visibility struct $name {
            $($(#[doc = $doc])+ pub $field: $type,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        impl $crate::parameters::Field for $name {
            fn declare(
                &self,
                _: $crate::parameters::Parameter,
                list: &mut Vec<$crate::parameters::Parameter>,
            ) {
                $($crate::parameters::Field::declare(
                    &self.$field,
                    $crate::parameters::template(
                        stringify!($field),
                        concat!($($doc),+),
                        None$(.or(Some($crate::parameters::Allowed::$kind $(($limits))?)))?,
                        None$($(.or(Some($tune)))?)?,
                    ),
                    list,
                );)*
            }

            fn apply(&mut self, _: &str, settings: &$crate::parameters::Settings) {
                $($crate::parameters::Field::apply(&mut self.$field, stringify!($field), settings);)*
            }
        }

        impl $crate::parameters::Parameters for $name {}
    };
}

#[cfg(test)]
mod tests {
    use super::*;

    parameters! {
        struct Inner {
            /// A count.
            tries: u32 = 3, allowed Between(1.0..=9.0);
        }
    }

    parameters! {
        struct Outer {
            /// A group.
            inner: Inner = Inner { tries: 5 };
            /// A word.
            graph: String = "gabriel".into(), allowed Words(&["gabriel", "rng"]);
        }
    }

    #[test]
    fn a_group_joins_the_list_with_the_outer_defaults() {
        let list = Outer::list();
        assert_eq!(
            (list[0].name, &list[0].default),
            ("tries", &Value::Integer(5))
        );
        assert_eq!(list[1].name, "graph");
        let settings = Settings::from([("tries", Value::Integer(7))]);
        assert_eq!(Outer::from_settings(&settings).inner.tries, 7);
    }

    #[test]
    fn values_are_checked_against_type_and_limits() {
        let list = Outer::list();
        assert_eq!(list[0].parse("9.0"), Ok(Value::Integer(9)));
        for bad in ["10", "2.5", "nan", "many"] {
            assert!(
                list[0]
                    .parse(bad)
                    .unwrap_err()
                    .contains("whole number from 1 to 9")
            );
        }
        assert_eq!(list[1].parse("RNG"), Ok(Value::Text("rng".into())));
        assert!(list[1].parse("delaunay").is_err());
    }
}
