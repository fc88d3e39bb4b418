//! Opening a store, and managing its speakers.

use std::path::Path;

use super::error::Error;
use super::pool::ConnectionPool;
use super::results::{Change, Speaker};
use super::tables::Tables;
use super::{detection, file};
use crate::pipeline::{EXTERNAL_KEY, Pipeline};
use crate::systems::{OFFLINE_NAME, System};
use crate::weights::Weights;

/// A file of enrolled speakers, and the decisions about them.
///
/// Threads can share one `Store`, and their verifications run in parallel. Processes can share one
/// file. A call that changes it has reached the disk when it returns.
///
/// ```no_run
/// use voxver::store::IfEnrolled;
/// use voxver::{Decision, Store, audio};
///
/// let store = Store::open_or_create("voices.db", None)?;
/// store.enroll("me", &[audio::read("one.m4a")?, audio::read("two.m4a")?], IfEnrolled::Refuse)?;
/// match store.verify("me", &audio::read("call.wav")?, None)?.decision {
///     Decision::Accept => println!("welcome"),
///     Decision::Reject => println!("that is someone else"),
///     Decision::Undecided(reason) => println!("try again: {reason}"),
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Store {
    pool: ConnectionPool,
    pub(super) pipeline: Pipeline,
}

impl Store {
    /// Opens a store that exists, and migrates it from an earlier format if it can be written.
    ///
    /// # Errors
    ///
    /// [`Error::NotFound`], [`Error::NotAStore`], [`Error::NewerFormat`], [`Error::Corrupt`] or
    /// [`Error::ExternalSystem`].
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::open_file(path.as_ref(), None)
    }

    /// Opens a store, or creates one that only its owner can read. A new store keeps a copy of
    /// `system` and its model, or else of `default`.
    ///
    /// A store never changes its system. `default` opens a store of either system that it can stand
    /// for, whichever weights are installed now.
    ///
    /// # Errors
    ///
    /// As [`open`](Self::open); [`Error::SystemMismatch`] if `system` is not the store's; or
    /// [`Error::Input`] if it makes no decisions.
    pub fn open_or_create(path: impl AsRef<Path>, system: Option<&System>) -> Result<Self, Error> {
        let store = match Self::open(&path) {
            Err(Error::NotFound(_)) => {
                let is_requested = system.is_some();
                let system = system.cloned().map_or_else(|| System::built_in("default"), Ok)?;
                file::create(path.as_ref(), &Pipeline::from_system(&system, &[])?)?;
                // Another process may have created it first.
                return Self::open(&path)
                    .and_then(|store| store.require_system(is_requested.then_some(&system)));
            }
            Err(Error::ExternalSystem(_)) if system.is_some() => Err(Error::SystemMismatch),
            result => result,
        };
        store?.require_system(system)
    }

    /// Opens or creates a store of `pipeline`, which may be of a system from another crate.
    ///
    /// # Errors
    ///
    /// As [`open_or_create`](Self::open_or_create).
    pub fn open_with_pipeline(path: impl AsRef<Path>, pipeline: &Pipeline) -> Result<Self, Error> {
        match Self::open_file(path.as_ref(), Some(pipeline)) {
            Err(Error::NotFound(path)) => {
                file::create(&path, pipeline)?;
                Self::open_file(&path, Some(pipeline))
            }
            result => result,
        }
    }

    /// A store of `system` that lasts only as long as this value does.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] if the system makes no decisions.
    pub fn in_memory(system: &System) -> Result<Self, Error> {
        Self::in_memory_with_pipeline(&Pipeline::from_system(system, &[])?)
    }

    /// A store of `pipeline` that lasts only as long as this value does.
    ///
    /// # Errors
    ///
    /// [`Error::Storage`].
    pub fn in_memory_with_pipeline(pipeline: &Pipeline) -> Result<Self, Error> {
        Ok(Self { pool: ConnectionPool::in_memory()?, pipeline: pipeline.clone() })
    }

    /// Whether writing to `path` would damage a store or another SQLite database: it is one, or it
    /// has the name of one's journal or write-ahead log.
    ///
    /// Use it instead of reading the file's header. On Unix, closing a file releases all of the
    /// process's locks on it, including those of an open `Store`.
    pub fn is_database_file(path: impl AsRef<Path>) -> bool {
        detection::is_database_file(path.as_ref())
    }

    /// The enrolled speakers, in order of name.
    ///
    /// # Errors
    ///
    /// [`Error::Storage`].
    pub fn list(&self) -> Result<Vec<Speaker>, Error> {
        self.read(|tables| tables.list_speakers(None))
    }

    /// Reverts the latest change to a speaker's template, and returns what it was. Scores become
    /// exactly what they were before it.
    ///
    /// # Errors
    ///
    /// [`Error::UnknownName`] or [`Error::NothingToUndo`].
    pub fn undo(&self, name: &str) -> Result<Change, Error> {
        self.write(|tables| {
            let speaker = tables.get_id(name)?;
            match tables.get_speaker(speaker)?.change {
                Change::Enroll => Err(Error::NothingToUndo(name.to_owned())),
                change => tables.pop_template(speaker).map(|()| change),
            }
        })
    }

    /// Erases a speaker and their history from the file's bytes, and from the others' scores.
    ///
    /// # Errors
    ///
    /// [`Error::UnknownName`], or [`Error::ErasureIncomplete`] if another program has put the store
    /// in WAL mode and keeps a transaction open. Calling it again then completes the erasure.
    pub fn forget(&self, name: &str) -> Result<(), Error> {
        let deletion = self.write(|tables| tables.delete_speaker(tables.get_id(name)?));
        // An unknown name may be that of an earlier call, whose erasure is incomplete.
        if matches!(deletion, Ok(()) | Err(Error::UnknownName(_))) {
            self.pool.truncate_wal()?;
        }
        deletion
    }

    /// `query` must not wait for rayon, which could give this thread a call that needs the lock.
    pub(super) fn read<T>(
        &self,
        query: impl FnOnce(&Tables<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.pool.read(|sql| query(&Tables { sql, pipeline: &self.pipeline }))
    }

    /// As for [`read`](Self::read), `update` must not wait for rayon.
    pub(super) fn write<T>(
        &self,
        update: impl FnOnce(&Tables<'_>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.pool.write(|sql| update(&Tables { sql, pipeline: &self.pipeline }))
    }

    fn require_system(self, system: Option<&System>) -> Result<Self, Error> {
        let Some(system) = system else { return Ok(self) };
        let candidates = match system.is_default() && *system == System::built_in("default")? {
            true => {
                vec![System::built_in(Weights::CAMPPLUS.name)?, System::built_in(OFFLINE_NAME)?]
            }
            false => vec![system.clone()],
        };
        let (settings, model) = (&self.pipeline.settings, self.pipeline.stored.export_model());
        for system in candidates {
            let is_match = match &system {
                System::Neural(neural)
                    if neural.model_file.is_none() && neural.training.is_none() =>
                {
                    *settings == System::Neural(neural.omit_models()).to_table()
                        && neural.matches_stored_campplus(&model)?
                }
                _ => has_system(&Pipeline::from_system(&system, &[])?, settings, &model),
            };
            if is_match {
                return Ok(self);
            }
        }
        Err(Error::SystemMismatch)
    }

    fn open_file(path: &Path, expected: Option<&Pipeline>) -> Result<Self, Error> {
        let connection = file::connect(path)?;
        file::check_header(&connection, path)?;
        let pipeline = file::read_system(&connection, |settings, model| {
            load_pipeline(settings, model, expected)
        })?;
        Ok(Self { pool: ConnectionPool::from_file(path, connection)?, pipeline })
    }
}

fn has_system(pipeline: &Pipeline, settings: &toml::Table, model: &[u8]) -> bool {
    pipeline.settings == *settings && pipeline.stored.export_model() == model
}

/// The pipeline of a store's `settings` and `model`, which must be the `expected` one if any.
fn load_pipeline(
    settings: toml::Table,
    model: &[u8],
    expected: Option<&Pipeline>,
) -> Result<Pipeline, Error> {
    if let Some(expected) = expected.filter(|expected| has_system(expected, &settings, model)) {
        return Ok(expected.clone());
    }
    if let Some(name) = settings.get(EXTERNAL_KEY) {
        let name = name.as_str().unwrap_or_default().to_owned();
        return Err(expected.map_or(Error::ExternalSystem(name), |_| Error::SystemMismatch));
    }
    let system = System::from_table(settings).map_err(file::create_system_error)?;
    let stored_pipeline =
        Pipeline::from_stored_system(&system, model).map_err(file::create_system_error)?;
    // An earlier release may have written the same system in other bytes.
    match expected {
        Some(expected)
            if !has_system(
                expected,
                &stored_pipeline.settings,
                &stored_pipeline.stored.export_model(),
            ) =>
        {
            Err(Error::SystemMismatch)
        }
        _ => Ok(stored_pipeline),
    }
}
