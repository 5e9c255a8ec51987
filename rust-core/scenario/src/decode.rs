//! A lenient serde deserializer over TOML values, whose errors have the dotted key of the value.
//!
//! Enum values match in any letter case. A value that its target type rejects is coerced: `"60"` is
//! a number where a number is expected, and stays a string where a name is valid.

use std::fmt;

use serde::de::{
    self, DeserializeOwned, DeserializeSeed, Deserializer, IntoDeserializer, MapAccess, SeqAccess,
    Visitor,
};
use serde::{Deserialize, forward_to_deserialize_any};
use skyhop_routing::find_nearest_name;
use toml::Value;

use crate::ValidationError;

/// Decodes `value` as a `T`. `sibling_keys` are valid keys of the same table that the caller
/// decodes separately; they are only used to suggest a correction for an unknown key.
pub(crate) fn decode_value<T: DeserializeOwned>(
    value: &Value,
    sibling_keys: &[&str],
) -> Result<T, ValidationError> {
    let deserializer = ValueDeserializer {
        value,
        sibling_keys,
    };
    (deserializer.deserialize_with_coercion()).map_err(|error| error.resolve(&[]))
}

/// Returns the error message for `key`, which suggests the most similar of `known_keys`.
pub(crate) fn describe_unknown_key<'a>(
    key: &str,
    known_keys: impl Iterator<Item = &'a str>,
) -> String {
    let suggestion = find_nearest_name(key, known_keys).unwrap_or_default();
    format!("unknown key; did you mean `{suggestion}`?")
}

#[derive(Debug)]
enum DecodeError {
    /// A struct has no field `key`.
    UnknownKey {
        key: String,
        fields: &'static [&'static str],
    },
    /// Its key is relative to the value being decoded.
    Invalid(ValidationError),
}

impl DecodeError {
    fn resolve(&self, sibling_keys: &[&str]) -> ValidationError {
        match self {
            Self::UnknownKey { key, fields } => {
                let known_keys = fields.iter().chain(sibling_keys).copied();
                ValidationError::new(key, describe_unknown_key(key, known_keys))
            }
            Self::Invalid(error) => error.clone(),
        }
    }

    fn with_prefix(self, segment: impl fmt::Display) -> Self {
        Self::Invalid(self.resolve(&[]).with_key_prefix(&segment.to_string()))
    }
}

impl de::Error for DecodeError {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::Invalid(ValidationError::new("", message))
    }

    fn unknown_field(key: &str, fields: &'static [&'static str]) -> Self {
        let key = key.into();
        Self::UnknownKey { key, fields }
    }
}

impl fmt::Display for DecodeError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.resolve(&[]).message)
    }
}

impl std::error::Error for DecodeError {}

#[derive(Clone, Copy)]
struct ValueDeserializer<'a> {
    value: &'a Value,
    sibling_keys: &'a [&'a str],
}

impl<'a> ValueDeserializer<'a> {
    fn new(value: &'a Value) -> Self {
        Self {
            value,
            sibling_keys: &[],
        }
    }

    /// Deserialises the value as written or, if `T` rejects that, its coerced form.
    ///
    /// Coercion cannot be left to `deserialize_f64` and its siblings: an untagged enum, such as
    /// `UniformRange`, calls `deserialize_any` and does not say which types it accepts.
    fn deserialize_with_coercion<'de, T: Deserialize<'de>>(self) -> Result<T, DecodeError> {
        match T::deserialize(self) {
            // An error with a key belongs to a nested value, which has been coerced already.
            Err(DecodeError::Invalid(error)) if error.key.is_empty() => {
                T::deserialize(ValueDeserializer::new(&coerce_value(self.value)))
            }
            result => result,
        }
    }
}

impl<'de> Deserializer<'de> for ValueDeserializer<'_> {
    type Error = DecodeError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, DecodeError> {
        match self.value {
            Value::Boolean(boolean) => visitor.visit_bool(*boolean),
            Value::Integer(number) => visitor.visit_i64(*number),
            Value::Float(number) => visitor.visit_f64(*number),
            Value::String(text) => visitor.visit_str(text),
            Value::Datetime(date) => visitor.visit_string(date.to_string()),
            Value::Array(items) => {
                let mut access = ArrayAccess(items.iter().enumerate());
                let decoded = visitor.visit_seq(&mut access)?;
                if access.0.len() > 0 {
                    let expected = &"fewer elements in array";
                    return Err(de::Error::invalid_length(items.len(), expected));
                }
                Ok(decoded)
            }
            Value::Table(table) => visitor.visit_map(TableAccess {
                entries: table.iter(),
                current_entry: None,
                sibling_keys: self.sibling_keys,
            }),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, DecodeError> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        visitor: V,
    ) -> Result<V::Value, DecodeError> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, DecodeError> {
        let text = String::deserialize(self)?;
        let text = text.trim();
        let variant = variants.iter().find(|name| name.eq_ignore_ascii_case(text));
        visitor.visit_enum(variant.copied().unwrap_or(text).into_deserializer())
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct
        seq tuple tuple_struct map struct identifier ignored_any
    }
}

struct ArrayAccess<'a>(std::iter::Enumerate<std::slice::Iter<'a, Value>>);

impl ArrayAccess<'_> {
    fn decode_next<T>(
        &mut self,
        decode: impl FnOnce(ValueDeserializer<'_>) -> Result<T, DecodeError>,
    ) -> Result<Option<T>, DecodeError> {
        let decoded = self.0.next().map(|(index, item)| {
            decode(ValueDeserializer::new(item)).map_err(|error| error.with_prefix(index))
        });
        decoded.transpose()
    }
}

impl<'de> SeqAccess<'de> for ArrayAccess<'_> {
    type Error = DecodeError;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, DecodeError> {
        self.decode_next(|item| seed.deserialize(item))
    }

    fn next_element<T: Deserialize<'de>>(&mut self) -> Result<Option<T>, DecodeError> {
        self.decode_next(|item| item.deserialize_with_coercion())
    }
}

struct TableAccess<'a> {
    entries: toml::map::Iter<'a, String, Value>,
    current_entry: Option<(&'a String, &'a Value)>,
    sibling_keys: &'a [&'a str],
}

impl TableAccess<'_> {
    fn decode_current<T>(
        &self,
        decode: impl FnOnce(ValueDeserializer<'_>) -> Result<T, DecodeError>,
    ) -> Result<T, DecodeError> {
        let (key, value) = self.current_entry.expect("serde reads the key first");
        decode(ValueDeserializer::new(value)).map_err(|error| error.with_prefix(key))
    }
}

impl<'de> MapAccess<'de> for TableAccess<'_> {
    type Error = DecodeError;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, DecodeError> {
        self.current_entry = self.entries.next();
        let decoded = self.current_entry.map(|(key, _)| {
            seed.deserialize(key.as_str().into_deserializer())
                .map_err(|error: DecodeError| {
                    DecodeError::Invalid(error.resolve(self.sibling_keys))
                })
        });
        decoded.transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<S::Value, DecodeError> {
        self.decode_current(|value| seed.deserialize(value))
    }

    fn next_value<T: Deserialize<'de>>(&mut self) -> Result<T, DecodeError> {
        self.decode_current(|value| value.deserialize_with_coercion())
    }
}

/// Converts quoted numbers and booleans to their types, and 50.0 to 50, in arrays too.
fn coerce_value(value: &Value) -> Value {
    match value {
        Value::Array(items) => Value::Array(items.iter().map(coerce_value).collect()),
        Value::Float(number) if number.fract() == 0.0 && number.abs() < 1e15 => {
            Value::Integer(*number as i64)
        }
        Value::String(text) => {
            let text = text.trim().to_lowercase();
            let float = text.parse().ok().filter(|number: &f64| number.is_finite());
            (text.parse().ok().map(Value::Integer))
                .or_else(|| float.map(|number| coerce_value(&Value::Float(number))))
                .or_else(|| text.parse().ok().map(Value::Boolean))
                .unwrap_or_else(|| value.clone())
        }
        _ => value.clone(),
    }
}
