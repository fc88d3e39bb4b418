//! The tables of a store, and the header that identifies them.

use rusqlite::Connection;

use crate::pipeline::Pipeline;

/// "VoxV", in the header of the file.
pub(super) const APPLICATION_ID: i32 = 0x566F_7856;
pub(super) const VERSION: i32 = 2;
pub(super) const GALLERY_TABLES: &str = include_str!("gallery.sql");

pub(super) fn create_tables(connection: &Connection) -> rusqlite::Result<()> {
    connection.execute_batch(include_str!("system.sql"))?;
    connection.execute_batch(GALLERY_TABLES)?;
    connection.pragma_update(None, "application_id", APPLICATION_ID)?;
    connection.pragma_update(None, "user_version", VERSION)
}

pub(super) fn write_system(connection: &Connection, pipeline: &Pipeline) -> rusqlite::Result<()> {
    let row = (pipeline.settings.to_string(), pipeline.stored.export_model());
    connection.execute("INSERT INTO system VALUES (?, ?)", row).map(drop)
}

pub(super) fn read_version(connection: &Connection) -> rusqlite::Result<i32> {
    connection.pragma_query_value(None, "user_version", |row| row.get(0))
}
