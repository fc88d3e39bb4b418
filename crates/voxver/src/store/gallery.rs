//! The gallery in SQLite. It sees only bytes.

use std::cell::OnceCell;
use std::sync::Arc;

use rusqlite::types::{Assign, FromSql, FromSqlResult, ToSql, ValueRef};
use rusqlite::{Connection, OptionalExtension, Params, Row};

use crate::error::Error;
use crate::pipeline::{Gallery, IndexId, sort_candidates};
use crate::speaker_id::SpeakerId;

/// The gallery as one transaction sees it, for as long as no speaker is added or deleted.
pub(super) struct SqliteGallery<'a> {
    sql: &'a Connection,
    /// A speaker who is about to be deleted, and is no longer listed.
    removed: Option<SpeakerId>,
    speaker_count: OnceCell<usize>,
}

impl<'a> SqliteGallery<'a> {
    pub(super) fn new(sql: &'a Connection, removed: Option<SpeakerId>) -> Self {
        Self { sql, removed, speaker_count: OnceCell::new() }
    }

    /// `None` for a gallery that has never had a speaker.
    pub(super) fn read_state(&self) -> Result<Option<Vec<u8>>, Error> {
        self.query_value("SELECT state FROM state", [])
    }

    pub(super) fn find_template(&self, speaker: SpeakerId) -> Result<Option<Arc<Vec<u8>>>, Error> {
        let query = "SELECT template FROM templates WHERE speaker = ? ORDER BY id DESC LIMIT 1";
        Ok(self.query_value(query, [RowId(speaker)])?.map(Arc::new))
    }

    fn query_value<T: FromSql>(
        &self,
        query: &str,
        parameters: impl Params,
    ) -> Result<Option<T>, Error> {
        let run_query =
            || self.sql.prepare_cached(query)?.query_row(parameters, |row| row.get(0)).optional();
        run_query().map_err(create_storage_error)
    }

    fn query_rows<T>(
        &self,
        query: &str,
        parameters: impl Params,
        map: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>, Error> {
        let run_query = || {
            self.sql.prepare_cached(query)?.query_map(parameters, map)?.collect::<Result<_, _>>()
        };
        run_query().map_err(create_storage_error)
    }
}

impl Gallery<Vec<u8>> for SqliteGallery<'_> {
    fn list_speakers(&self) -> Result<Vec<SpeakerId>, Error> {
        self.query_rows(
            "SELECT id FROM speakers WHERE id IS NOT ? ORDER BY id",
            [self.removed.map(RowId)],
            |row| Ok(row.get::<_, RowId>(0)?.0),
        )
    }

    fn count_speakers(&self) -> Result<usize, Error> {
        if let Some(&count) = self.speaker_count.get() {
            return Ok(count);
        }
        let row_count: u32 = self.query_value("SELECT count(*) FROM speakers", [])?.unwrap_or(0);
        Ok(*self
            .speaker_count
            .get_or_init(|| row_count as usize - usize::from(self.removed.is_some())))
    }

    fn get_template(&self, speaker: SpeakerId) -> Result<Arc<Vec<u8>>, Error> {
        self.find_template(speaker)?
            .ok_or_else(|| Error::CorruptGallery(format!("{speaker} has no template")))
    }

    fn get_key(&self, speaker: SpeakerId, index: IndexId) -> Result<Option<Vec<u8>>, Error> {
        self.query_value(
            "SELECT key FROM index_keys WHERE speaker = ? AND index_id = ?",
            (RowId(speaker), index),
        )
    }

    fn find_candidates(
        &self,
        index: IndexId,
        compute_distance: &dyn Fn(&[u8]) -> f64,
    ) -> Result<Vec<SpeakerId>, Error> {
        let query = "SELECT key, speaker FROM index_keys WHERE index_id = ?";
        let distances = self.query_rows(query, [index], |row| {
            Ok((compute_distance(row.get_ref(0)?.as_blob()?), row.get::<_, RowId>(1)?.0))
        })?;
        Ok(sort_candidates(distances))
    }
}

/// A speaker's id, which is their row in `speakers`. It keeps rusqlite out of the public API.
#[derive(Clone, Copy)]
pub(super) struct RowId(pub(super) SpeakerId);

impl ToSql for RowId {
    fn to_sql(&self, target: Assign<'_>) -> rusqlite::Result<()> {
        target.assign_int(self.0.0 as i64)
    }
}

impl FromSql for RowId {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        u32::column_result(value).map(|id| Self(SpeakerId(id as usize)))
    }
}

fn create_storage_error(error: rusqlite::Error) -> Error {
    Error::Storage(error.to_string())
}
