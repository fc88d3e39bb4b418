//! Deserialises TOML values with our own error type. Serde gives an unknown name and the expected
//! names to that type as data, and `toml`'s error keeps only a message.

use std::fmt::Display;

use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, Deserializer, IntoDeserializer, Visitor};
use toml::{Table, Value};

use super::invalid::{InvalidSetting, describe_unknown_name};

/// Deserialises a table of settings.
///
/// # Errors
///
/// The first invalid key, with a suggestion if the key or its value is an unknown name.
pub fn deserialise_table<T: DeserializeOwned>(table: Table) -> Result<T, InvalidSetting> {
    serde_path_to_error::deserialize(ValueDeserialiser(table.into()))
        .map_err(|error| InvalidSetting::new(error.path().to_string(), error.inner()))
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct ValueError(String);

impl de::Error for ValueError {
    fn custom<T: Display>(message: T) -> Self {
        Self(message.to_string())
    }

    fn unknown_field(field: &str, expected: &'static [&'static str]) -> Self {
        Self(describe_unknown_name("key", field, expected.iter().copied()))
    }

    fn unknown_variant(variant: &str, expected: &'static [&'static str]) -> Self {
        Self(describe_unknown_name("value", variant, expected.iter().copied()))
    }
}

struct ValueDeserialiser(Value);

fn create_map_deserialiser<'de>(
    table: Table,
) -> MapDeserializer<'de, impl Iterator<Item = (String, ValueDeserialiser)>, ValueError> {
    MapDeserializer::new(table.into_iter().map(|(key, value)| (key, ValueDeserialiser(value))))
}

impl IntoDeserializer<'_, ValueError> for ValueDeserialiser {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> Deserializer<'de> for ValueDeserialiser {
    type Error = ValueError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ValueError> {
        match self.0 {
            Value::String(text) => visitor.visit_string(text),
            Value::Integer(number) => visitor.visit_i64(number),
            Value::Float(number) => visitor.visit_f64(number),
            Value::Boolean(flag) => visitor.visit_bool(flag),
            Value::Datetime(datetime) => visitor.visit_string(datetime.to_string()),
            Value::Array(values) => {
                SeqDeserializer::new(values.into_iter().map(Self)).deserialize_any(visitor)
            }
            Value::Table(table) => create_map_deserialiser(table).deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ValueError> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        visitor: V,
    ) -> Result<V::Value, ValueError> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &'static str,
        _variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, ValueError> {
        match self.0 {
            Value::String(variant) => visitor.visit_enum(variant.into_deserializer()),
            Value::Table(table) if table.len() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(create_map_deserialiser(table)))
            }
            value => Self(value).deserialize_any(visitor),
        }
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit
        unit_struct seq tuple tuple_struct map struct identifier ignored_any
    }
}
