//! Store format 1, whose tables named the two systems.
//!
//! Temporary views present its tables as those of format 2. A store that cannot be written is read
//! through them, and the migration copies them.

mod blobs;
mod gmm_ubm;
mod pass_phrase;

use rusqlite::functions::FunctionFlags;
use rusqlite::{Connection, TransactionBehavior};

use super::error::Error;
use super::{file, schema};
use crate::policy::OperatingPoint;
use crate::systems::System;

const VIEWS: [&str; 4] = ["templates", "fingerprints", "index_keys", "state"];
/// A store need not have the other system's.
const TABLES: [&str; 7] =
    ["recordings", "revisions", "shortlist", "global_models", "digests", "phrase", "vectors"];

pub(super) fn create_views(connection: &Connection) -> Result<(), Error> {
    // The views then need no temporary file.
    connection.pragma_update(None, "temp_store", "MEMORY")?;
    let model = file::read_system(connection, |settings, model| {
        Ok(match System::from_table(settings).map_err(file::create_system_error)? {
            System::GmmUbm(settings) => Some((
                crate::systems::gmm_ubm::Model::from_bytes(model)
                    .map_err(file::create_system_error)?,
                settings.load_policy(),
            )),
            _ => None,
        })
    })?;
    match &model {
        Some((model, _)) => gmm_ubm::create_views(connection, model)?,
        None => pass_phrase::create_views(connection)?,
    }
    // A `gmm-ubm` threshold was set for another function of the conditions than the policy's. Under
    // that, one below the policy's own could accept more than its rate.
    let point = model.map(|(_, policy)| OperatingPoint::from(policy));
    connection.create_scalar_function(
        "convert_threshold",
        2,
        FunctionFlags::SQLITE_DETERMINISTIC,
        move |context| {
            let (threshold, false_accept): (f64, f64) = (context.get(0)?, context.get(1)?);
            Ok(point
                .map_or(threshold, |point| threshold.max(point.move_to(false_accept).threshold)))
        },
    )?;
    Ok(connection.execute_batch(
        "CREATE TEMP VIEW templates AS
             SELECT id, speaker, change, time, seconds, convert_template(enrolled, learnt) AS template
             FROM revisions;
         CREATE TEMP VIEW fingerprints AS
             SELECT speaker, revision AS template, signs AS fingerprint, NULL AS acoustic,
                 NULL AS revision
             FROM recordings;
         CREATE TEMP VIEW calibration AS
             SELECT convert_threshold(threshold, false_accept), false_accept, impostor_trials,
                 impostors_passed, true_trials, true_failed
             FROM main.calibration;",
    )?)
}

pub(super) fn drop_views(connection: &Connection) -> rusqlite::Result<()> {
    let mut views = VIEWS.into_iter().chain(["calibration"]);
    views.try_for_each(|view| connection.execute_batch(&format!("DROP VIEW temp.{view}")))
}

/// Rewrites the store in format 2, in one transaction, and drops the connection's views.
pub(super) fn migrate(connection: &mut Connection) -> Result<(), Error> {
    // Rows that another program has orphaned are copied as they are, and must not fail every write.
    connection.pragma_update(None, "foreign_keys", false)?;
    let result = copy_tables(connection);
    connection.pragma_update(None, "foreign_keys", true)?;
    result
}

fn copy_tables(connection: &mut Connection) -> Result<(), Error> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    // Another connection may have done it.
    let is_pending = schema::read_version(&transaction)? == 1;
    if is_pending {
        transaction.execute_batch(schema::GALLERY_TABLES)?;
        transaction.execute(
            "UPDATE main.calibration SET threshold = convert_threshold(threshold, false_accept)",
            [],
        )?;
        for view in VIEWS {
            transaction
                .execute(&format!("INSERT INTO main.{view} SELECT * FROM temp.{view}"), [])?;
        }
    }
    drop_views(&transaction)?;
    if is_pending {
        for table in TABLES {
            transaction.execute_batch(&format!("DROP TABLE IF EXISTS {table}"))?;
        }
        transaction.pragma_update(None, "user_version", schema::VERSION)?;
    }
    Ok(transaction.commit()?)
}
