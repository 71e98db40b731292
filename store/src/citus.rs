//! What differs on a Citus cluster. Plain Postgres accepts and ignores settings named `citus.*`.

use sqlx::{AssertSqlSafe, PgConnection};

use crate::{Db, Error, Result, erase::without_writers, locks};

/// For deletes of rows that no writer touches. Citus would otherwise queue every writer behind them.
pub(crate) const BEGIN_BESIDE_WRITERS: &str = "BEGIN; SET LOCAL citus.enable_deadlock_prevention = off";
/// Without this, most of a write is spent on connecting to workers again.
pub(crate) const KEEP_CONNECTIONS: &str = "SET citus.max_cached_conns_per_worker = 8";
const SHARDS_PER_WORKER: i64 = 4;
const TABLES: &str = "unnest('{playheat.sessions,playheat.keyed,playheat.event_packs}'::regclass[])";

pub(crate) async fn is_installed(connection: &mut PgConnection) -> Result<bool> {
    Ok(sqlx::query_scalar("SELECT EXISTS (SELECT FROM pg_extension WHERE extname = 'citus')")
        .fetch_one(connection)
        .await?)
}

/// A worker that died during a commit has that transaction's rows in doubt until this has run, or its turn comes.
pub(crate) async fn settle_commits(connection: &mut PgConnection) -> Result<()> {
    if is_installed(connection).await? {
        sqlx::raw_sql("SELECT recover_prepared_transactions()").execute(connection).await?;
    }
    Ok(())
}

/// Makes every worker take its snapshot now. Each takes its own, so this must run while nothing commits.
pub(crate) const TAKE_SNAPSHOTS: &str =
    "SET LOCAL citus.max_adaptive_executor_pool_size = 1; SELECT count(*) FROM playheat.sessions WHERE ctid = '(0,0)'";

impl Db {
    /// Spreads sessions and their events over the workers, and returns how many those are. `None` if it is done already.
    pub async fn distribute(&mut self) -> Result<Option<i64>> {
        if !is_installed(&mut self.connection).await? {
            return Err(Error::NoCluster("this database has no Citus; run CREATE EXTENSION citus on every node"));
        }
        let mut transaction = without_writers(&mut self.connection).await?;
        let state = "SELECT (SELECT count(*) FROM pg_dist_node WHERE groupid <> 0 AND isactive AND noderole = 'primary'),
                            EXISTS (SELECT FROM pg_dist_partition WHERE logicalrelid = 'playheat.event_packs'::regclass)";
        let workers = match sqlx::query_as(state).fetch_one(&mut *transaction).await? {
            (_, true) => return Ok(None),
            (0_i64, _) => {
                return Err(Error::NoCluster(
                    "the cluster has no workers; add each with SELECT citus_add_node(HOST, PORT)",
                ));
            }
            (workers, _) => workers,
        };
        // The coordinator's own copies go too, since no erasure would reach them.
        let distribute = format!(
            "SET LOCAL client_min_messages = warning;
             SELECT pg_advisory_xact_lock({});
             SELECT create_distributed_table('playheat.sessions', 'key', colocate_with => 'none', shard_count => {});
             SELECT create_distributed_table('playheat.keyed', 'session_key', colocate_with => 'playheat.sessions');
             SELECT create_distributed_table('playheat.event_packs', 'session_key', colocate_with => 'playheat.sessions');
             SELECT truncate_local_data_after_distributing_table(each) FROM {TABLES} each",
            locks::SCHEMA,
            SHARDS_PER_WORKER * workers
        );
        sqlx::raw_sql(AssertSqlSafe(distribute)).execute(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(Some(workers))
    }
}
