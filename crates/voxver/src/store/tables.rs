//! The speakers' names and the history of their templates.

use std::sync::Arc;

use rusqlite::{Connection, OptionalExtension};
use unicode_normalization::UnicodeNormalization;

use super::error::Error;
use super::fingerprint::Fingerprint;
use super::gallery::{RowId, SqliteGallery};
use super::recording::Recording;
use super::results::{Change, Speaker};
use crate::pipeline::stored::{EncodedTemplate, GallerySession, Sample};
use crate::pipeline::{DuplicateTolerance, Gallery, KeyUpdate, Pipeline, TemplateChange};
use crate::speaker_id::SpeakerId;

/// How many of a speaker's consecutive updates can be undone one by one.
const MAX_UNDOABLE_UPDATES: i64 = 10;

/// The tables, as one transaction sees them.
pub(super) struct Tables<'a> {
    pub(super) sql: &'a Connection,
    pub(super) pipeline: &'a Pipeline,
}

/// The form in which names are compared, so that an accent is the same however it was typed.
pub(super) fn normalise_name(name: &str) -> String {
    name.nfc().collect()
}

/// Which of a speaker's recordings count as known.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum FingerprintScope {
    /// Not those of an update that was undone, so that decisions are as they were before it.
    Current,
    /// Those too, so that none is learnt again.
    All,
}

impl Tables<'_> {
    /// Runs `score` on the gallery. It must not change the tables.
    pub(super) fn with_session<T>(
        &self,
        score: impl FnOnce(&dyn GallerySession) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let gallery = SqliteGallery::new(self.sql, None);
        score(&*self.pipeline.stored.open_session(&gallery, gallery.read_state()?.as_deref())?)
    }

    pub(super) fn find_id(&self, name: &str) -> Result<Option<SpeakerId>, Error> {
        let query = "SELECT id FROM speakers WHERE nfc = ?";
        let id = self.sql.query_row(query, [normalise_name(name)], |row| row.get(0)).optional()?;
        Ok(id.map(|RowId(speaker)| speaker))
    }

    pub(super) fn get_id(&self, name: &str) -> Result<SpeakerId, Error> {
        self.find_id(name)?.ok_or_else(|| Error::UnknownName(name.to_owned()))
    }

    pub(super) fn count_speakers(&self) -> Result<usize, Error> {
        Ok(SqliteGallery::new(self.sql, None).count_speakers()?)
    }

    /// `only` that speaker, or else all of them in order of name.
    pub(super) fn list_speakers(&self, only: Option<SpeakerId>) -> Result<Vec<Speaker>, Error> {
        let mut query = self.sql.prepare_cached(
            "SELECT name, seconds, change, time FROM speakers JOIN templates
             ON templates.id = (SELECT max(id) FROM templates WHERE speaker = speakers.id)
             WHERE speakers.id BETWEEN ? AND ? ORDER BY nfc",
        )?;
        let id_range = only.map_or([0, i64::MAX], |speaker| [speaker.0 as i64; 2]);
        let speakers = query.query_and_then(id_range, |row| {
            let (name, speech_seconds, change, changed_at): (_, _, String, _) = row.try_into()?;
            let known = Change::ALL.into_iter().find(|known| known.name() == change);
            let change = known.ok_or_else(|| {
                Error::Corrupt(format!("a template has the unknown change {change:?}"))
            })?;
            Ok(Speaker { name, speech_seconds, change, changed_at })
        })?;
        speakers.collect()
    }

    pub(super) fn get_speaker(&self, speaker: SpeakerId) -> Result<Speaker, Error> {
        let row = self.list_speakers(Some(speaker))?.pop();
        row.ok_or_else(|| Error::Corrupt(format!("{speaker} has no template")))
    }

    /// Whether a copy of `sample` has gone into the speaker's template.
    pub(super) fn contains_duplicate(
        &self,
        speaker: SpeakerId,
        sample: &Sample,
        tolerance: DuplicateTolerance,
    ) -> Result<bool, Error> {
        let mut query =
            self.sql.prepare_cached("SELECT fingerprint FROM fingerprints WHERE speaker = ?")?;
        let fingerprints = query.query_map([RowId(speaker)], |row| row.get(0))?;
        let fingerprints = fingerprints.collect::<Result<Vec<Vec<u8>>, _>>()?;
        Ok(fingerprints
            .iter()
            .any(|fingerprint| self.pipeline.stored.is_duplicate(sample, fingerprint, tolerance)))
    }

    /// The acoustic fingerprints of the speaker's recordings.
    pub(super) fn list_fingerprints(
        &self,
        speaker: SpeakerId,
        scope: FingerprintScope,
    ) -> Result<Vec<Vec<u8>>, Error> {
        let mut query = self.sql.prepare_cached(
            "SELECT acoustic FROM fingerprints WHERE speaker = ? AND acoustic NOT NULL AND (? OR revision NOT NULL)",
        )?;
        let rows =
            query.query_map((RowId(speaker), scope == FingerprintScope::All), |row| row.get(0))?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    /// Whether a part of the recording is in one of the speaker's.
    pub(super) fn has_known_audio(
        &self,
        speaker: SpeakerId,
        fingerprint: &Fingerprint,
        scope: FingerprintScope,
    ) -> Result<bool, Error> {
        let Some(max_distance) = self.pipeline.policy.max_fingerprint_distance else {
            return Ok(false);
        };
        Ok(fingerprint.has_known_audio(&self.list_fingerprints(speaker, scope)?, max_distance))
    }

    pub(super) fn insert_name(&self, name: &str) -> Result<SpeakerId, Error> {
        let query = "INSERT INTO speakers (name, nfc) VALUES (?, ?) RETURNING id";
        let RowId(speaker) =
            self.sql.query_row(query, (name, normalise_name(name)), |row| row.get(0))?;
        Ok(speaker)
    }

    /// Gives a speaker a new template, which the `recordings` went into.
    pub(super) fn push_template<'a>(
        &self,
        speaker: SpeakerId,
        change: Change,
        template: &EncodedTemplate,
        recordings: impl IntoIterator<Item = &'a Recording>,
    ) -> Result<(), Error> {
        let (id, previous) = (RowId(speaker), self.find_template(speaker)?);
        self.sql.execute(
            "INSERT INTO templates (speaker, change, seconds, template) VALUES (?, ?, ?, ?)",
            (id, change.name(), template.speech_seconds, &template.bytes),
        )?;
        let revision = self.sql.last_insert_rowid();
        let template_id = (change != Change::Update).then_some(revision);
        for Recording { sample, checks } in recordings {
            self.sql.execute(
                "INSERT INTO fingerprints VALUES (?, ?, ?, ?, ?)",
                (id, template_id, &sample.fingerprint, checks.fingerprint.to_bytes(), revision),
            )?;
        }
        // Updates before another kind of change stay, since undoing it returns to the last of them.
        self.sql.execute(
            "DELETE FROM templates WHERE id IN (SELECT id FROM templates WHERE speaker = ?1
             AND id > (SELECT max(id) FROM templates WHERE speaker = ?1 AND change != 'update')
             ORDER BY id DESC LIMIT -1 OFFSET ?2)",
            (id, MAX_UNDOABLE_UPDATES + 1),
        )?;
        self.update_state(speaker, previous)
    }

    /// Deletes a speaker's latest template, which is not their only one.
    pub(super) fn pop_template(&self, speaker: SpeakerId) -> Result<(), Error> {
        let previous = self.find_template(speaker)?;
        let query =
            "DELETE FROM templates WHERE id = (SELECT max(id) FROM templates WHERE speaker = ?)";
        self.sql.execute(query, [RowId(speaker)])?;
        self.sql.execute(
            "UPDATE fingerprints SET revision = NULL
             WHERE speaker = ?1 AND revision > (SELECT max(id) FROM templates WHERE speaker = ?1)",
            [RowId(speaker)],
        )?;
        self.update_state(speaker, previous)
    }

    pub(super) fn delete_speaker(&self, speaker: SpeakerId) -> Result<(), Error> {
        let previous = self.find_template(speaker)?;
        self.sql.execute("DELETE FROM templates WHERE speaker = ?", [RowId(speaker)])?;
        self.update_state(speaker, previous)?;
        self.sql.execute("DELETE FROM speakers WHERE id = ?", [RowId(speaker)])?;
        Ok(())
    }

    fn find_template(&self, speaker: SpeakerId) -> Result<Option<Arc<Vec<u8>>>, Error> {
        Ok(SqliteGallery::new(self.sql, None).find_template(speaker)?)
    }

    /// Updates the derived tables after a speaker's template has changed from `previous`.
    fn update_state(
        &self,
        speaker: SpeakerId,
        previous: Option<Arc<Vec<u8>>>,
    ) -> Result<(), Error> {
        let current = self.find_template(speaker)?;
        let gallery = SqliteGallery::new(self.sql, current.is_none().then_some(speaker));
        let change = TemplateChange { speaker, previous, current };
        let (state, mut update) = self.pipeline.stored.update_state(
            &gallery,
            gallery.read_state()?.as_deref(),
            change,
        )?;
        if let Some((_, failure)) = update.failures.pop() {
            return Err(Error::Enrollment { failure, rejections: Vec::new() });
        }
        for KeyUpdate { speaker, index, key } in update.keys {
            let query = match key {
                Some(_) => "REPLACE INTO index_keys VALUES (?, ?, ?)",
                None => "DELETE FROM index_keys WHERE speaker = ? AND index_id = ? AND ? IS NULL",
            };
            self.sql.prepare_cached(query)?.execute((RowId(speaker), index, key))?;
        }
        self.sql.execute("DELETE FROM state", [])?;
        self.sql.execute("INSERT INTO state VALUES (?)", [state])?;
        Ok(())
    }
}
