export const SCHEMA_VERSION = 1;

/** An index refuses a long value, so it holds only this many characters of an owner. */
export const OWNER_PREFIX = 200;

// Ids and keys are found by their SHA-256, so they may be of any length. JSON is kept as text, which keeps its order.
const tables = (schema: string): string => `
  CREATE TABLE ${schema}.agentchart_version AS SELECT ${SCHEMA_VERSION} AS version;
  ALTER TABLE ${schema}.agentchart_version ADD PRIMARY KEY (version);
  CREATE TABLE ${schema}.threads (
    number bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    updated_at timestamptz NOT NULL,
    leased_until timestamptz,
    length integer NOT NULL,
    hash bytea NOT NULL UNIQUE,
    id text NOT NULL,
    owner text COLLATE "C",
    status text COLLATE "C" NOT NULL,
    holder text
  ) WITH (fillfactor = 80);
  CREATE INDEX threads_by_time ON ${schema}.threads (updated_at);
  CREATE INDEX threads_by_status ON ${schema}.threads (status, updated_at);
  CREATE INDEX threads_by_owner ON ${schema}.threads (left(owner, ${OWNER_PREFIX}), updated_at) WHERE owner IS NOT NULL;
  CREATE TABLE ${schema}.entries (
    thread bigint NOT NULL REFERENCES ${schema}.threads ON DELETE CASCADE,
    token bigint NOT NULL,
    position integer NOT NULL,
    checksum integer NOT NULL,
    entry text NOT NULL,
    PRIMARY KEY (thread, position)
  );
  CREATE TABLE ${schema}.business_keys (hash bytea PRIMARY KEY, ref text NOT NULL, record text NOT NULL, result text);
`;

// A function makes an append one round trip, so no lock waits for a client, and its plans need no prepared statement.
// It locks the thread and then the keys, in the order given. A null `new_status` means a guest.
const appendFunction = (schema: string): string => `
  CREATE FUNCTION ${schema}.append(
    thread_hash bytea, thread_id text, expected integer, own_token bigint, new_checksum integer, new_entry text,
    new_status text, new_owner text, new_holder text, lease interval, key_changes json
  ) RETURNS text LANGUAGE plpgsql AS $append$
  DECLARE
    thread_number bigint;
    change record;
  BEGIN
    IF current_setting('synchronous_commit') = 'off' THEN PERFORM set_config('synchronous_commit', 'on', true); END IF;

    IF expected = 0 THEN
      INSERT INTO ${schema}.threads (hash, id, length, updated_at, status, owner, holder, leased_until)
      VALUES (thread_hash, thread_id, 1, clock_timestamp(), coalesce(new_status, 'running'), new_owner, new_holder,
        clock_timestamp() + lease)
      ON CONFLICT (hash) DO NOTHING RETURNING number INTO thread_number;
    ELSIF new_status IS NULL THEN
      UPDATE ${schema}.threads SET length = expected + 1, updated_at = clock_timestamp()
      WHERE hash = thread_hash AND length = expected RETURNING number INTO thread_number;
    ELSE
      UPDATE ${schema}.threads SET length = expected + 1, updated_at = clock_timestamp(),
        status = new_status, owner = new_owner, holder = new_holder, leased_until = clock_timestamp() + lease
      WHERE hash = thread_hash AND length = expected RETURNING number INTO thread_number;
    END IF;

    IF thread_number IS NULL THEN
      -- An earlier try of this very append may have been committed, and its answer lost.
      PERFORM FROM ${schema}.threads JOIN ${schema}.entries ON thread = number
      WHERE hash = thread_hash AND position = expected AND token = own_token;
      RETURN CASE WHEN FOUND THEN 'stored' ELSE 'conflict' END;
    END IF;
    INSERT INTO ${schema}.entries VALUES (thread_number, own_token, expected, new_checksum, new_entry);
    IF key_changes IS NULL THEN RETURN 'stored'; END IF;

    FOR change IN
      SELECT * FROM json_to_recordset(key_changes) AS (claims boolean, hash bytea, ref text, record text, result text)
    LOOP
      IF change.claims THEN
        INSERT INTO ${schema}.business_keys VALUES (change.hash, change.ref, change.record, change.result)
        ON CONFLICT DO NOTHING;
        IF NOT FOUND THEN RAISE SQLSTATE 'AC001'; END IF;
      ELSIF change.result IS NULL THEN
        DELETE FROM ${schema}.business_keys WHERE hash = change.hash AND ref = change.ref AND result IS NULL;
      ELSE
        INSERT INTO ${schema}.business_keys AS held VALUES (change.hash, change.ref, change.record, change.result)
        ON CONFLICT (hash) DO UPDATE SET result = excluded.result WHERE held.result IS NULL;
      END IF;
    END LOOP;
    RETURN 'stored';
  EXCEPTION WHEN SQLSTATE 'AC001' THEN
    -- Catching it has undone all of the above.
    RETURN 'claimed';
  END $append$;
`;

/** Reads the catalogue, which any role may do. */
export const isSetUp = (name: string): string =>
  `EXISTS (SELECT FROM pg_catalog.pg_tables WHERE schemaname = '${name}' AND tablename = 'agentchart_version')`;

/** One transaction. Processes take turns, since even `IF NOT EXISTS` fails when two create the same thing at once. */
export const setUp = (name: string): string => `
  SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
  SELECT pg_advisory_xact_lock(hashtext('agentchart'), hashtext('${name}'));
  DO $setup$ BEGIN
    IF ${isSetUp(name)} THEN RETURN; END IF;
    -- CREATE SCHEMA IF NOT EXISTS would need the right to create one, even if it is there.
    IF NOT EXISTS (SELECT FROM pg_catalog.pg_namespace WHERE nspname = '${name}') THEN CREATE SCHEMA "${name}"; END IF;
    ${tables(`"${name}"`)}
    ${appendFunction(`"${name}"`)}
  END $setup$
`;
