CREATE TABLE playheat.games (
    id         integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name       text NOT NULL UNIQUE,
    created_at timestamptz NOT NULL DEFAULT now(),
    max_bytes  bigint
);

-- A key ships inside the game, so it is no secret; it is hashed all the same, for backups and read-only roles.
CREATE TABLE playheat.keys (
    hash       uuid PRIMARY KEY,
    game       integer NOT NULL REFERENCES playheat.games ON DELETE CASCADE,
    prefix     text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz
);

-- Repeated text, stored once: types, levels, names, causes, and contexts (build, platform and tags as JSON).
CREATE TABLE playheat.names (
    id   integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    game integer NOT NULL,
    hash uuid NOT NULL,
    text text NOT NULL,
    UNIQUE (game, hash)
);

-- The ledger: one row a session, in place of a unique index on every event.
-- The `_before` columns exist because RETURNING cannot see a row's old values.
CREATE TABLE playheat.sessions (
    key           uuid PRIMARY KEY,
    arrived_at    timestamptz NOT NULL,
    latest_time   bigint,
    latest_before bigint,
    first_hash    bigint,
    game          integer NOT NULL,
    sparse        boolean NOT NULL DEFAULT false,
    seen          int8multirange NOT NULL,
    seen_before   int8multirange NOT NULL DEFAULT '{}',
    session       text NOT NULL,
    player        text
) WITH (fillfactor = 80);

-- Events known by their content, and numbered events of sessions whose numbers are too scattered for ranges.
CREATE TABLE playheat.keyed (
    session_key uuid NOT NULL,
    digest      bigint NOT NULL,
    import      integer,
    is_seq      boolean NOT NULL,
    PRIMARY KEY (session_key, digest, is_seq)
);

-- Up to 64 events of one session that arrived together, with an array for each field. Postgres spends its time
-- and space by the row, so this is several times cheaper than a row an event.
-- An array ends where the rest follows: its last value repeats or, in `seq`, counts on.
CREATE TABLE playheat.event_packs (
    arrived_at   timestamptz NOT NULL, -- of the first event; unique within a process, so it orders arrivals
    session_key  uuid NOT NULL,
    game         integer NOT NULL,
    import       integer,
    events       integer NOT NULL,
    places       integer[],            -- microseconds after arrived_at, where those are not 0, 1, 2 and so on
    seq          bigint[],
    time_us      bigint[],             -- on the sender's clock, uncorrected
    offset_us    bigint[],             -- added to time_us to get the calendar date
    x            real[],
    y            real[],
    z            real[],
    -- Events that agree in all the fields below share a template, and the arrays have a value for each template.
    templates    bytea,                -- a byte for each event: its template, from 0, where those are not 0, 1, 2 and so on
    type_id      integer[],
    level_id     integer[],
    name_id      integer[],
    cause_id     integer[],
    context_id   integer[],
    value        double precision[],
    from_x       real[],
    from_y       real[],
    from_z       real[],
    health       real[],
    duration     real[],
    id           text[],
    props        jsonb[],
    inline_names jsonb[]               -- the five names above, in order, once a game has used up its share of `names`
) PARTITION BY RANGE (arrived_at);

CREATE INDEX ON playheat.event_packs USING brin (arrived_at);

CREATE TABLE playheat.imports (
    id       integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    game     integer NOT NULL REFERENCES playheat.games ON DELETE CASCADE,
    path     text NOT NULL,
    content  bigint NOT NULL,          -- a hash of its bytes, which finds a file again after a move
    mapping  text NOT NULL,
    repaired bigint NOT NULL DEFAULT 0,
    rejected bigint NOT NULL DEFAULT 0
);

CREATE TABLE playheat.rejects (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    game       integer NOT NULL,
    arrived_at timestamptz NOT NULL,
    code       text NOT NULL,
    message    text NOT NULL,
    session    text,
    player     text,
    body       text NOT NULL
);

CREATE INDEX ON playheat.rejects (game, id);

-- Repairs and rejects over HTTP. A row with an empty code counts events, which may have several repairs each.
CREATE TABLE playheat.problem_counts (
    game     integer NOT NULL,
    day      date NOT NULL,
    rejected boolean NOT NULL,
    code     text NOT NULL,
    events   bigint NOT NULL,
    PRIMARY KEY (game, day, rejected, code)
);

-- What each transaction added to a day of arrival, or took from it. A day's revisions, xor-ed, tell whether a cache
-- of it is current. Rows are only added, so writers never wait for each other here; upkeep folds them together.
CREATE TABLE playheat.changes (
    game       integer NOT NULL,
    day        date NOT NULL,
    events     bigint NOT NULL,
    bytes      bigint NOT NULL,        -- an estimate, for the game's cap
    revision   bigint NOT NULL DEFAULT (random() * 4e18)::bigint,
    arrived_at timestamptz
);

-- Hashes of erased players and sessions, so that an offline queue cannot bring them back.
CREATE TABLE playheat.tombstones (
    key  uuid PRIMARY KEY,
    game integer NOT NULL
);

-- Every tuning file that was pushed. The highest version is in force.
CREATE TABLE playheat.tunings (
    game      integer NOT NULL REFERENCES playheat.games ON DELETE CASCADE,
    version   integer NOT NULL,
    pushed_at timestamptz NOT NULL DEFAULT now(),
    note      text NOT NULL,
    file      text NOT NULL,
    PRIMARY KEY (game, version)
);

-- Level images that were uploaded in the dashboard, and where they lie.
CREATE TABLE playheat.images (
    game    integer NOT NULL REFERENCES playheat.games ON DELETE CASCADE,
    level   text NOT NULL,
    hash    uuid NOT NULL,
    anchors jsonb,
    bytes   bytea NOT NULL,
    PRIMARY KEY (game, level)
);

-- Nightly runs. One with no `ended_at` is under way, or was killed.
CREATE TABLE playheat.nights (
    id       integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    game     integer NOT NULL REFERENCES playheat.games ON DELETE CASCADE,
    began_at timestamptz NOT NULL DEFAULT now(),
    ended_at timestamptz,
    folder   text,                     -- of its report, if it made one
    summary  text,
    problem  text
);

-- One row.
CREATE TABLE playheat.instance (
    uid      uuid NOT NULL,            -- names this database's caches
    erasures bigint NOT NULL           -- writers drop their copies of `names` when it rises, and skip `tombstones` at 0
);
INSERT INTO playheat.instance VALUES (gen_random_uuid(), 0);

-- The writer's steps are functions, so that they are planned once and share round trips.
CREATE FUNCTION playheat.begin_writing() RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    nothing text;
BEGIN
    -- An assignment, unlike PERFORM, starts no executor.
    nothing := pg_advisory_xact_lock_shared(1886151033, 2);
    -- A server set to acknowledge before it has flushed would break our own acknowledgement.
    IF current_setting('synchronous_commit') = 'off' THEN
        SET LOCAL synchronous_commit = on;
    END IF;
    RETURN (SELECT erasures FROM playheat.instance);
END $$;

CREATE FUNCTION playheat.add_packs(packs playheat.event_packs[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO playheat.event_packs SELECT * FROM unnest(packs);
    INSERT INTO playheat.changes (game, day, events, bytes, arrived_at)
    SELECT (p).game, (max((p).arrived_at) AT TIME ZONE 'UTC')::date, sum((p).events), sum(pg_column_size(p)),
           max((p).arrived_at)
    FROM (SELECT unnest(packs) AS p) added GROUP BY 1;
END $$;

-- A whole write in one call, for the usual case: each session is new, or its numbers go on where they left off.
-- In any other case it changes nothing and returns false.
CREATE FUNCTION playheat.append(
    erasures bigint, tombstone_keys uuid[], keys uuid[], games integer[], names text[], players text[],
    first_seqs bigint[], next_seqs bigint[], latest_times bigint[], first_hashes bigint[], packs playheat.event_packs[]
) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    appended bigint;
    nothing  text;
BEGIN
    IF current_setting('transaction_isolation') <> 'read committed' OR playheat.begin_writing() <> erasures THEN
        RETURN false;
    END IF;
    IF erasures > 0 THEN
        IF EXISTS (SELECT FROM playheat.tombstones WHERE key = ANY(tombstone_keys)) THEN
            RETURN false;
        END IF;
    END IF;
    -- Rows are counted as they are returned, since Citus's ROW_COUNT includes those that WHERE turned away.
    WITH done AS (
        INSERT INTO playheat.sessions AS s (key, game, session, player, seen, latest_time, first_hash, arrived_at)
        SELECT key, game, session, player, int8multirange(int8range(first_seq, next_seq)), latest_time, first_hash, now()
        FROM (SELECT unnest(keys), unnest(games), unnest(names), unnest(players), unnest(first_seqs), unnest(next_seqs),
                     unnest(latest_times), unnest(first_hashes))
             AS offered (key, game, session, player, first_seq, next_seq, latest_time, first_hash)
        ON CONFLICT (key) DO UPDATE SET
            seen = s.seen + excluded.seen, latest_time = greatest(s.latest_time, excluded.latest_time),
            first_hash = coalesce(s.first_hash, excluded.first_hash), arrived_at = excluded.arrived_at
        WHERE NOT s.sparse AND upper(s.seen) = lower(excluded.seen)
        RETURNING key)
    SELECT count(*) INTO appended FROM done;
    IF appended < cardinality(keys) THEN
        RAISE SQLSTATE 'PH001';
    END IF;
    nothing := playheat.add_packs(packs);
    RETURN true;
EXCEPTION WHEN SQLSTATE 'PH001' THEN
    RETURN false;
END $$;

-- A row for each event.
CREATE VIEW playheat.event_rows AS
SELECT game, session_key, import, arrived_at,
       seq[least(n, cardinality(seq))] + greatest(n - cardinality(seq), 0) AS seq,
       time_us[least(n, cardinality(time_us))] AS time_us,
       offset_us[least(n, cardinality(offset_us))] AS offset_us,
       value[least(t, cardinality(value))] AS value,
       type_id[least(t, cardinality(type_id))] AS type_id,
       level_id[least(t, cardinality(level_id))] AS level_id,
       name_id[least(t, cardinality(name_id))] AS name_id,
       cause_id[least(t, cardinality(cause_id))] AS cause_id,
       context_id[least(t, cardinality(context_id))] AS context_id,
       x[least(n, cardinality(x))] AS x,
       y[least(n, cardinality(y))] AS y,
       z[least(n, cardinality(z))] AS z,
       from_x[least(t, cardinality(from_x))] AS from_x,
       from_y[least(t, cardinality(from_y))] AS from_y,
       from_z[least(t, cardinality(from_z))] AS from_z,
       health[least(t, cardinality(health))] AS health,
       duration[least(t, cardinality(duration))] AS duration,
       id[least(t, cardinality(id))] AS id,
       props[least(t, cardinality(props))] AS props,
       inline_names[least(t, cardinality(inline_names))] AS inline_names
FROM (SELECT *, coalesce(get_byte(templates, n - 1) + 1, n) AS t
      FROM (SELECT *, generate_series(1, events) AS n FROM playheat.event_packs) packs) numbered;

CREATE VIEW playheat.events AS
SELECT g.name AS game, s.session, s.player, e.seq, e.id,
       CASE
           WHEN e.offset_us IS NOT NULL THEN to_timestamp((coalesce(e.time_us, 0) + e.offset_us) / 1e6)
           WHEN e.time_us >= 1e14 THEN to_timestamp(e.time_us / 1e6)
           WHEN e.import IS NULL THEN e.arrived_at
       END AS time,
       e.time_us / 1e6::double precision AS sender_seconds,
       coalesce(t.text, e.inline_names ->> 0) AS type,
       coalesce(l.text, e.inline_names ->> 1) AS level,
       e.x, e.y, e.z, e.from_x, e.from_y, e.from_z,
       coalesce(n.text, e.inline_names ->> 2) AS name,
       coalesce(c.text, e.inline_names ->> 3) AS cause,
       e.value, e.health, e.duration,
       context ->> 'build' AS build, context ->> 'platform' AS platform, context -> 'tags' AS tags,
       e.props, e.arrived_at
FROM playheat.event_rows e
JOIN playheat.games g ON g.id = e.game
JOIN playheat.sessions s ON s.key = e.session_key
LEFT JOIN playheat.names t ON t.id = e.type_id
LEFT JOIN playheat.names l ON l.id = e.level_id
LEFT JOIN playheat.names n ON n.id = e.name_id
LEFT JOIN playheat.names c ON c.id = e.cause_id
LEFT JOIN playheat.names k ON k.id = e.context_id
CROSS JOIN LATERAL CAST(coalesce(k.text, e.inline_names ->> 4) AS jsonb) AS context;

CREATE VIEW playheat.deaths AS
SELECT game, session, player, time, level, x, y, z, from_x, from_y, from_z, cause, build, platform, tags, arrived_at
FROM playheat.events
WHERE type = 'death';
