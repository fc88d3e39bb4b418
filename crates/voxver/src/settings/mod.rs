//! TOML settings with their source locations, so that an error names the file and line.
//!
//! [`System::load`](crate::System::load) is built on these, and so is any file format that embeds
//! systems, such as an experiment's config.

mod deserialiser;
mod invalid;
mod setting;
mod system_file;

pub use self::deserialiser::deserialise_table;
pub use self::invalid::{InvalidSetting, describe_unknown_name};
pub use self::setting::{Origin, Setting, nest_settings, resolve_path};
pub use self::system_file::{build_system, expand_base_files, is_system_file};
