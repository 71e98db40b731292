//! What Postgres does with the same events, prebuilt and with no HTTP. Each gives events a second.

use std::{ops::Range, process::Command, time::Instant};

use anyhow::{Context, Result};
use playheat_store::private::PrivatePostgres;
use sqlx::PgConnection;

use crate::load::{CONNECTIONS, Sample, sample};

const ROWS_PER_STATEMENT: usize = 10_000;

async fn fresh_table(sql: &mut PgConnection, unique: bool) -> Result<()> {
    let create = "CREATE TABLE public.plain (session uuid, seq bigint, time bigint, type integer, level integer, cause integer, x real, y real)";
    sqlx::raw_sql(create).execute(&mut *sql).await?;
    if unique {
        sqlx::raw_sql("CREATE UNIQUE INDEX ON public.plain (session, seq)").execute(&mut *sql).await?;
    }
    sqlx::raw_sql("CHECKPOINT").execute(sql).await?;
    Ok(())
}

/// Left in place, a baseline's rows would be written out and vacuumed during whatever is timed next.
async fn drop_table(sql: &mut PgConnection, rate: f64) -> Result<f64> {
    sqlx::raw_sql("DROP TABLE public.plain").execute(sql).await?;
    Ok(rate)
}

pub async fn copy(sql: &mut PgConnection, events: Range<u64>) -> Result<f64> {
    let mut bytes = b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0".to_vec();
    for Sample { session, seq, millis, level, at: [x, y], is_death } in events.clone().map(sample) {
        bytes.extend(8_i16.to_be_bytes());
        let (kind, level) = (i32::from(is_death).to_be_bytes(), (level as i32).to_be_bytes());
        let cause = &kind[..if is_death { 4 } else { 0 }];
        for field in [
            &session.as_bytes()[..],
            &seq.to_be_bytes(),
            &millis.to_be_bytes(),
            &kind,
            &level,
            cause,
            &x.to_be_bytes(),
            &y.to_be_bytes(),
        ] {
            bytes.extend(if field.is_empty() { -1 } else { field.len() as i32 }.to_be_bytes());
            bytes.extend(field);
        }
    }
    fresh_table(sql, false).await?;
    let began = Instant::now();
    let mut copy = sql.copy_in_raw("COPY public.plain FROM STDIN (FORMAT binary)").await?;
    for chunk in bytes.chunks(1 << 20) {
        copy.send(chunk).await?;
    }
    let rate = copy.finish().await? as f64 / began.elapsed().as_secs_f64();
    drop_table(sql, rate).await
}

pub async fn bulk_upsert(sql: &mut PgConnection, events: Range<u64>) -> Result<f64> {
    fn column<T>(rows: &[Sample], field: fn(&Sample) -> T) -> Vec<T> {
        rows.iter().map(field).collect()
    }
    let samples: Vec<_> = events.map(sample).collect();
    let statement = |rows: &[Sample]| {
        sqlx::query(
            "INSERT INTO public.plain SELECT * FROM unnest($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT DO NOTHING",
        )
        .bind(column(rows, |row| row.session))
        .bind(column(rows, |row| row.seq as i64))
        .bind(column(rows, |row| row.millis as i64))
        .bind(column(rows, |row| i32::from(row.is_death)))
        .bind(column(rows, |row| row.level as i32))
        .bind(column(rows, |row| row.is_death.then_some(1)))
        .bind(column(rows, |row| row.at[0]))
        .bind(column(rows, |row| row.at[1]))
    };
    let statements: Vec<_> = samples.chunks(ROWS_PER_STATEMENT).map(statement).collect();
    fresh_table(sql, true).await?;
    let began = Instant::now();
    for statement in statements {
        statement.execute(&mut *sql).await?;
    }
    drop_table(sql, samples.len() as f64 / began.elapsed().as_secs_f64()).await
}

pub async fn pgbench(sql: &mut PgConnection, cluster: &PrivatePostgres, rows: u64) -> Result<f64> {
    fresh_table(sql, false).await?;
    let script = tempfile::NamedTempFile::new()?;
    std::fs::write(
        &script,
        "INSERT INTO public.plain VALUES ('6f1c0e0a-5a4e-4c0b-9d55-0c9d6f1b7a11', 1, 1780000000000, 1, 1, NULL, 41.5, -3)",
    )?;
    let load = [format!("--client={CONNECTIONS}"), format!("--transactions={}", rows / CONNECTIONS)];
    let mut pgbench = Command::new(cluster.programs().join("pgbench"));
    let output = pgbench
        .args(load)
        .args(["--no-vacuum", "--protocol=prepared", "--file"])
        .arg(script.path())
        .arg(cluster.url())
        .output()?;
    let said = String::from_utf8_lossy(&output.stdout);
    let rate = said.split("tps = ").nth(1).and_then(|rest| rest.split(' ').next()?.parse().ok());
    let rate = rate.with_context(|| format!("pgbench failed: {}", String::from_utf8_lossy(&output.stderr)))?;
    drop_table(sql, rate).await
}
