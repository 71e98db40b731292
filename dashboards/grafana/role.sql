-- Makes or updates the role `grafana`, with the password in GRAFANA_PASSWORD. Needs psql 15 or newer.
\set ON_ERROR_STOP on
\set password ''
\getenv password GRAFANA_PASSWORD

SELECT :'password' = '' AS unset,
       NOT EXISTS (SELECT FROM pg_roles WHERE rolname = 'grafana') AS is_new,
       EXISTS (SELECT FROM pg_extension WHERE extname = 'citus') AS on_citus \gset

\if :unset
    \set VERBOSITY terse
    DO $$ BEGIN RAISE 'the grafana profile needs GRAFANA_PASSWORD; set it in .env'; END $$;
\endif

\if :is_new
    CREATE ROLE grafana;
\endif
ALTER ROLE grafana LOGIN PASSWORD :'password';
-- A query that runs on holds up retention, and takes the disk from ingest.
ALTER ROLE grafana SET statement_timeout = '30s';

-- A right to `event_packs` covers every day's partition that is read through it, now and later.
GRANT USAGE ON SCHEMA playheat TO grafana;
GRANT SELECT ON playheat.games, playheat.changes, playheat.problem_counts, playheat.nights, playheat.sessions,
                playheat.names, playheat.event_packs, playheat.event_rows, playheat.events, playheat.deaths
TO grafana;

-- The coordinator logs in to its workers as whoever asks. Node 0 stands for all of them.
\if :on_citus
    INSERT INTO pg_dist_authinfo (nodeid, rolename, authinfo)
    VALUES (0, 'grafana', format('password=''%s''', regexp_replace(:'password', '[''\\]', '\\\&', 'g')))
    ON CONFLICT (nodeid, rolename) DO UPDATE SET authinfo = excluded.authinfo;
\endif
