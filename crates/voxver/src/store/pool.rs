//! A store's connections: one for each concurrent transaction.

use std::path::{Path, PathBuf};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError, RwLock};
use std::time::Duration;

use rusqlite::{Connection, TransactionBehavior};

use super::error::Error;
use super::{file, format_1, schema};
use crate::instance_id::InstanceId;

/// How long opening waits for other processes before it leaves the migration to the first write.
const MIGRATION_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub(super) struct ConnectionPool {
    database: Database,
    /// No connection is closed before the pool is, so an in-memory database persists.
    idle: Mutex<Vec<PooledConnection>>,
    released: Condvar,
    /// Makes this pool's readers and writers wait for each other without SQLite's polling.
    lock: RwLock<()>,
}

#[derive(Debug)]
enum Database {
    File { path: PathBuf, identity: Option<(u64, u64)> },
    Memory { uri: String },
}

#[derive(Debug)]
struct PooledConnection {
    sql: Connection,
    /// Whether it reads a format 1 store through [`format_1::create_views`].
    has_views: bool,
}

/// Returns a connection to its pool, even after a panic, which has rolled its transaction back.
struct ConnectionGuard<'a> {
    pool: &'a ConnectionPool,
    connection: Option<PooledConnection>,
}

impl ConnectionPool {
    /// The pool of the store at `path`, whose header `sql` has checked. It migrates the store if it
    /// can. If it cannot, as when the file is read-only, the store can still be read.
    pub(super) fn from_file(path: &Path, sql: Connection) -> Result<Self, Error> {
        let mut connection = PooledConnection::new(sql)?;
        if connection.has_views {
            connection.sql.busy_timeout(MIGRATION_TIMEOUT)?;
            if let Err(error) = connection.migrate() {
                tracing::debug!("{} stays in format 1: {error:?}", path.display());
            }
            connection.sql.busy_timeout(file::BUSY_TIMEOUT)?;
        }
        let path = std::path::absolute(path)?;
        Ok(Self::new(Database::File { identity: get_file_identity(&path), path }, connection))
    }

    /// The pool of a new, empty store in memory. It does not record its system.
    pub(super) fn in_memory() -> Result<Self, Error> {
        let uri = format!("file:voxver-{}?mode=memory&cache=shared", InstanceId::new());
        let database = Database::Memory { uri };
        let sql = database.connect()?;
        schema::create_tables(&sql)?;
        Ok(Self::new(database, PooledConnection::new(sql)?))
    }

    fn new(database: Database, connection: PooledConnection) -> Self {
        Self {
            database,
            idle: vec![connection].into(),
            released: Condvar::new(),
            lock: RwLock::new(()),
        }
    }

    /// Runs `query` in a read transaction, in parallel with other reads.
    pub(super) fn read<T>(
        &self,
        query: impl FnOnce(&Connection) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let _guard = self.lock.read().unwrap_or_else(PoisonError::into_inner);
        self.acquire().with_connection(|connection| {
            let mut transaction = connection.sql.unchecked_transaction()?;
            if connection.has_views && schema::read_version(&transaction)? != 1 {
                // Another connection has migrated the store.
                drop(transaction);
                format_1::drop_views(&connection.sql)?;
                connection.has_views = false;
                transaction = connection.sql.unchecked_transaction()?;
            }
            query(&transaction)
        })
    }

    /// Runs `update` in a write transaction. It takes the file's write lock first, because two
    /// writers that both began by reading would deadlock.
    pub(super) fn write<T>(
        &self,
        update: impl FnOnce(&Connection) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let _guard = self.lock.write().unwrap_or_else(PoisonError::into_inner);
        self.acquire().with_connection(|connection| {
            connection.migrate()?;
            let transaction =
                connection.sql.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let result = update(&transaction)?;
            transaction.commit()?;
            Ok(result)
        })
    }

    /// See [`file::truncate_wal`].
    pub(super) fn truncate_wal(&self) -> Result<(), Error> {
        let _guard = self.lock.write().unwrap_or_else(PoisonError::into_inner);
        self.acquire().with_connection(|connection| file::truncate_wal(&connection.sql))
    }

    /// An idle connection, or a new one. If none can be opened, it waits for one that is in use.
    fn acquire(&self) -> ConnectionGuard<'_> {
        let idle = self.lock_idle().pop();
        let connection = idle
            .or_else(|| self.database.connect().and_then(PooledConnection::new).ok())
            .or_else(|| {
                let idle = self.released.wait_while(self.lock_idle(), |idle| idle.is_empty());
                idle.unwrap_or_else(PoisonError::into_inner).pop()
            });
        ConnectionGuard { pool: self, connection }
    }

    fn lock_idle(&self) -> MutexGuard<'_, Vec<PooledConnection>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Database {
    fn connect(&self) -> Result<Connection, Error> {
        match self {
            Self::File { path, identity } => {
                let connection = file::connect(path)?;
                // Another store may have replaced the file since the pool was opened.
                let is_same_file = get_file_identity(path) == *identity;
                is_same_file.then_some(connection).ok_or_else(|| Error::NotFound(path.clone()))
            }
            Self::Memory { uri } => {
                let connection = Connection::open(uri)?;
                connection.pragma_update(None, "foreign_keys", true)?;
                Ok(connection)
            }
        }
    }
}

impl PooledConnection {
    fn new(sql: Connection) -> Result<Self, Error> {
        let transaction = sql.unchecked_transaction()?;
        let has_views = schema::read_version(&transaction)? == 1;
        if has_views {
            format_1::create_views(&transaction)?;
        }
        transaction.commit()?;
        Ok(Self { sql, has_views })
    }

    fn migrate(&mut self) -> Result<(), Error> {
        if self.has_views {
            format_1::migrate(&mut self.sql)?;
            self.has_views = false;
        }
        Ok(())
    }
}

impl ConnectionGuard<'_> {
    fn with_connection<T>(mut self, run: impl FnOnce(&mut PooledConnection) -> T) -> T {
        run(self.connection.as_mut().expect("a guard has a connection until it is dropped"))
    }
}

impl Drop for ConnectionGuard<'_> {
    fn drop(&mut self) {
        self.pool.lock_idle().extend(self.connection.take());
        self.pool.released.notify_one();
    }
}

/// The device and inode. Where there are none, a file that is open cannot be replaced.
fn get_file_identity(path: &Path) -> Option<(u64, u64)> {
    cfg_select! {
        unix => {
            use std::os::unix::fs::MetadataExt;
            path.metadata().ok().map(|metadata| (metadata.dev(), metadata.ino()))
        }
        _ => {
            _ = path;
            None
        }
    }
}
