SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET transaction_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE FUNCTION public.audit_log_refuse() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN RAISE EXCEPTION 'The audit log is append-only'; END $$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.audit_log (
    number bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    actor text NOT NULL,
    action text NOT NULL,
    subject text NOT NULL,
    team text,
    bears_on_figures boolean NOT NULL,
    document text NOT NULL
);
CREATE SEQUENCE public.audit_log_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.audit_log_number_seq OWNED BY public.audit_log.number;
CREATE TABLE public.budget_warnings (
    team text NOT NULL,
    month text NOT NULL
);
CREATE TABLE public.carbon_days (
    zone text NOT NULL,
    day timestamp with time zone NOT NULL,
    from_file boolean NOT NULL,
    digest text NOT NULL
);
CREATE TABLE public.carbon_readings (
    zone text NOT NULL,
    track text NOT NULL,
    start timestamp with time zone NOT NULL,
    g_per_kwh double precision NOT NULL,
    is_actual boolean NOT NULL,
    CONSTRAINT carbon_readings_not_negative CHECK ((g_per_kwh >= (0)::double precision))
);
CREATE TABLE public.carbon_zones (
    zone text NOT NULL,
    name text NOT NULL,
    used_at timestamp with time zone NOT NULL,
    report text NOT NULL
);
CREATE TABLE public.closed_months (
    month text NOT NULL,
    draft text NOT NULL,
    document text NOT NULL
);
CREATE TABLE public.clusters (
    name text NOT NULL,
    document text NOT NULL
);
CREATE TABLE public.counters (
    cluster text NOT NULL,
    value bigint NOT NULL
);
CREATE TABLE public.deliveries (
    number bigint NOT NULL,
    webhook text NOT NULL,
    message_id text NOT NULL,
    topic text NOT NULL,
    body text NOT NULL,
    attempts integer NOT NULL,
    due_at timestamp with time zone NOT NULL
);
CREATE SEQUENCE public.deliveries_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.deliveries_number_seq OWNED BY public.deliveries.number;
CREATE TABLE public.engine_schema_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.ensemble_events (
    number bigint NOT NULL,
    ensemble text NOT NULL,
    is_sizing boolean NOT NULL,
    document text NOT NULL
);
CREATE SEQUENCE public.ensemble_events_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.ensemble_events_number_seq OWNED BY public.ensemble_events.number;
CREATE TABLE public.ensembles (
    number bigint NOT NULL,
    name text NOT NULL,
    team text NOT NULL,
    due_at timestamp with time zone,
    tasks_out integer NOT NULL,
    document text NOT NULL,
    given_name text
);
CREATE SEQUENCE public.ensembles_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.ensembles_number_seq OWNED BY public.ensembles.number;
CREATE TABLE public.folders (
    name text NOT NULL,
    document text NOT NULL
);
CREATE TABLE public.held_nodes (
    ensemble text NOT NULL,
    member text NOT NULL,
    cluster text NOT NULL,
    team text NOT NULL,
    cpu double precision NOT NULL,
    mem_gb double precision NOT NULL,
    gpu double precision NOT NULL,
    document text NOT NULL
);
CREATE TABLE public.hosts (
    name text NOT NULL,
    document text NOT NULL
);
CREATE TABLE public.hub_schema_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.issued_files (
    month text NOT NULL,
    draft text NOT NULL,
    form text NOT NULL,
    "position" integer NOT NULL,
    content bytea NOT NULL
);
CREATE TABLE public.job_changes (
    number bigint NOT NULL,
    job_id text NOT NULL,
    wanted_by double precision NOT NULL
);
CREATE SEQUENCE public.job_changes_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.job_changes_number_seq OWNED BY public.job_changes.number;
CREATE TABLE public.job_events (
    number bigint NOT NULL,
    job_id text NOT NULL,
    at timestamp with time zone NOT NULL,
    topic text NOT NULL,
    message text NOT NULL
);
CREATE SEQUENCE public.job_events_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.job_events_number_seq OWNED BY public.job_events.number;
CREATE TABLE public.job_logs (
    job_id text NOT NULL,
    attempt integer NOT NULL,
    output bytea NOT NULL
);
CREATE TABLE public.jobs (
    number bigint NOT NULL,
    job_id text NOT NULL,
    version integer NOT NULL,
    state text NOT NULL,
    phase text NOT NULL,
    team text NOT NULL,
    cluster text,
    cpu double precision NOT NULL,
    mem_gb double precision NOT NULL,
    gpu double precision NOT NULL,
    estimated_co2_g double precision NOT NULL,
    due_at timestamp with time zone,
    ended_at timestamp with time zone,
    energy_kwh double precision,
    co2_g double precision,
    baseline_co2_g double precision,
    document text NOT NULL,
    ensemble text,
    adopted_on text,
    saved_g double precision,
    marginal_co2_g double precision,
    receipt_unchecked boolean,
    given_name text,
    open_run_of text,
    requeued_for text,
    held_for text,
    at_risk boolean,
    cost double precision,
    baseline_cost double precision,
    CONSTRAINT jobs_final_phase_has_an_end CHECK (((phase = ANY (ARRAY['Pending'::text, 'Running'::text])) = (ended_at IS NULL))),
    CONSTRAINT jobs_live_on_a_cluster CHECK (((state = ANY (ARRAY['waiting'::text, 'ended'::text])) OR (cluster IS NOT NULL)))
);
CREATE SEQUENCE public.jobs_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.jobs_number_seq OWNED BY public.jobs.number;
CREATE TABLE public.lineage (
    id text NOT NULL,
    seal text,
    restored_at bigint NOT NULL,
    restore text
);
CREATE TABLE public.measured_watts (
    team text NOT NULL,
    series text NOT NULL,
    cluster text NOT NULL,
    gpu_type text NOT NULL,
    watt_cpu double precision NOT NULL,
    watt_gpu double precision NOT NULL,
    runs integer NOT NULL,
    changed_at timestamp with time zone NOT NULL
);
CREATE TABLE public.outbox (
    number bigint NOT NULL,
    topic text NOT NULL,
    body text NOT NULL
);
CREATE SEQUENCE public.outbox_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.outbox_number_seq OWNED BY public.outbox.number;
CREATE TABLE public.plans (
    number bigint NOT NULL,
    cluster text,
    start timestamp with time zone,
    estimate_g double precision NOT NULL,
    blocked text NOT NULL,
    plan text,
    team text
);
CREATE TABLE public.postings (
    month text NOT NULL,
    draft text NOT NULL,
    "position" integer NOT NULL,
    ended_in text NOT NULL,
    number bigint NOT NULL,
    version integer NOT NULL,
    team text NOT NULL,
    at timestamp with time zone NOT NULL,
    reverses timestamp with time zone,
    document text NOT NULL
);
CREATE TABLE public.receipt_days (
    zone text NOT NULL,
    day timestamp with time zone NOT NULL,
    job_id text NOT NULL,
    first_hour integer NOT NULL,
    last_hour integer NOT NULL
);
CREATE TABLE public.recent_use (
    name text NOT NULL,
    document text NOT NULL
);
CREATE TABLE public.releases (
    name text NOT NULL,
    document text NOT NULL
);
CREATE TABLE public.routed_services (
    name text NOT NULL,
    state text NOT NULL
);
CREATE TABLE public.runtimes (
    team text NOT NULL,
    series text NOT NULL,
    runs text NOT NULL,
    changed_at timestamp with time zone NOT NULL
);
CREATE TABLE public.scaling_groups (
    name text NOT NULL,
    document text NOT NULL
);
CREATE TABLE public.served_counters (
    service text NOT NULL,
    counter text NOT NULL,
    heard_at timestamp with time zone NOT NULL,
    mark text NOT NULL
);
CREATE TABLE public.sessions (
    hash text NOT NULL,
    token_id text,
    expires_at timestamp with time zone NOT NULL,
    person text
);
CREATE TABLE public.teams (
    name text NOT NULL,
    document text NOT NULL
);
CREATE TABLE public.tokens (
    token_id text NOT NULL,
    hash text NOT NULL,
    team text NOT NULL,
    created_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone
);
CREATE TABLE public.totals (
    kind text NOT NULL,
    name text NOT NULL,
    part text NOT NULL,
    sums text NOT NULL
);
CREATE TABLE public.traffic_history (
    service text NOT NULL,
    at timestamp with time zone NOT NULL,
    point text NOT NULL
);
CREATE TABLE public.used_links (
    hash text NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.webhooks (
    id text NOT NULL,
    team text NOT NULL,
    "position" integer NOT NULL,
    document text NOT NULL,
    given_up bigint,
    last_result text
);
ALTER TABLE ONLY public.audit_log ALTER COLUMN number SET DEFAULT nextval('public.audit_log_number_seq'::regclass);
ALTER TABLE ONLY public.deliveries ALTER COLUMN number SET DEFAULT nextval('public.deliveries_number_seq'::regclass);
ALTER TABLE ONLY public.ensemble_events ALTER COLUMN number SET DEFAULT nextval('public.ensemble_events_number_seq'::regclass);
ALTER TABLE ONLY public.ensembles ALTER COLUMN number SET DEFAULT nextval('public.ensembles_number_seq'::regclass);
ALTER TABLE ONLY public.job_changes ALTER COLUMN number SET DEFAULT nextval('public.job_changes_number_seq'::regclass);
ALTER TABLE ONLY public.job_events ALTER COLUMN number SET DEFAULT nextval('public.job_events_number_seq'::regclass);
ALTER TABLE ONLY public.jobs ALTER COLUMN number SET DEFAULT nextval('public.jobs_number_seq'::regclass);
ALTER TABLE ONLY public.outbox ALTER COLUMN number SET DEFAULT nextval('public.outbox_number_seq'::regclass);
INSERT INTO public.audit_log VALUES (1, '2030-01-31 12:00:00+00', 'admin', 'cluster.added', 'gb', NULL, true, '{"at":"2030-01-31T12:00:00Z","actor":"admin","action":"cluster.added","subject":"gb","before":{},"after":{"name":"gb","geolocation":"GB","executor":"kubernetes","kubeconfig_context":null,"namespace":null,"carbon_intensity":null,"cordoned":false,"maintenance":[],"resources":{"cpu_total":32.0,"mem_total_gb":64.0,"gpu_total":2.0},"pools":[],"gpus":{},"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"prometheus_url":null,"assumed":[]}}');
INSERT INTO public.audit_log VALUES (2, '2030-01-31 12:00:00+00', 'admin', 'cluster.added', 'de', NULL, true, '{"at":"2030-01-31T12:00:00Z","actor":"admin","action":"cluster.added","subject":"de","before":{},"after":{"name":"de","geolocation":"DE","executor":"kubernetes","kubeconfig_context":null,"namespace":null,"carbon_intensity":30.0,"cordoned":false,"maintenance":[{"start":"2099-01-01T00:00:00Z","end":"2099-01-02T00:00:00Z","reason":"new cooling"}],"resources":{"cpu_total":8.0,"mem_total_gb":64.0,"gpu_total":0.0},"pools":[],"gpus":{},"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"prometheus_url":null,"assumed":[]}}');
INSERT INTO public.audit_log VALUES (3, '2030-01-31 12:00:00+00', 'admin', 'cluster.changed', 'de', NULL, true, '{"at":"2030-01-31T12:00:00Z","actor":"admin","action":"cluster.changed","subject":"de","before":{"cordoned":false},"after":{"cordoned":true}}');
INSERT INTO public.audit_log VALUES (4, '2030-01-31 12:00:00+00', 'admin', 'cluster.changed', 'de', NULL, true, '{"at":"2030-01-31T12:00:00Z","actor":"admin","action":"cluster.changed","subject":"de","before":{"cordoned":true},"after":{"cordoned":false}}');
INSERT INTO public.audit_log VALUES (5, '2030-01-31 12:00:00+00', 'admin', 'team.added', 'red', 'red', true, '{"at":"2030-01-31T12:00:00Z","actor":"admin","action":"team.added","subject":"red","before":{},"after":{"name":"red","domain":"default","groups":["research"],"weight":2.0,"quota":{"cpu":64.0,"mem_gb":null,"gpu":null,"gpus":{"a100":2.0},"jobs":20},"carbon_budget_g":50000.0,"home_cluster":null,"max_priority":10,"namespace":null,"service_accounts":[],"priority_classes":[],"allowed_taints":[],"allowed_node_labels":["*"],"allow_local":false,"allow_host_paths":false,"allow_privileged":false,"allow_start_now":false,"tokens":[{"token_id":"63bf57d6b6ac","created_at":"2030-01-31T12:00:00Z","expires_at":null}],"webhooks":[]}}');
INSERT INTO public.audit_log VALUES (6, '2030-01-31 12:00:00+00', 'admin', 'group.added', 'research', NULL, true, '{"at":"2030-01-31T12:00:00Z","actor":"admin","action":"group.added","subject":"research","before":{},"after":{"name":"research","clusters":["gb"],"active":true,"teams":["red"],"domains":null,"images":null,"folders":null,"overhead_percent":5.0,"home_path":null}}');
INSERT INTO public.audit_log VALUES (7, '2030-01-31 12:00:00+00', 'admin', 'folder.added', 'datasets', NULL, false, '{"at":"2030-01-31T12:00:00Z","actor":"admin","action":"folder.added","subject":"datasets","before":{},"after":{"name":"datasets","teams":null,"claim":"datasets","host_path":null,"sub_path":null,"mode":"ro"}}');
INSERT INTO public.audit_log VALUES (8, '2030-01-31 12:00:00+00', 'admin', 'release.started', 'every-hold', NULL, true, '{"at":"2030-01-31T12:00:00Z","actor":"admin","action":"release.started","subject":"every-hold","before":{"active":false,"until":null,"reason":""},"after":{"active":true,"until":"2030-01-31T12:01:00Z","reason":"a drill"}}');
INSERT INTO public.audit_log VALUES (9, '2030-01-31 12:02:00+00', 'admin', 'job.cancelled', 'cancelled', 'red', true, '{"at":"2030-01-31T12:02:00Z","actor":"admin","action":"job.cancelled","subject":"cancelled","before":{"phase":"Pending"},"after":{"phase":"Cancelled"}}');
INSERT INTO public.audit_log VALUES (10, '2030-01-31 13:00:00+00', 'admin', 'team.added', 'blue', 'blue', true, '{"at":"2030-01-31T13:00:00Z","actor":"admin","action":"team.added","subject":"blue","before":{},"after":{"name":"blue","domain":"default","groups":[],"weight":1.0,"quota":{"cpu":null,"mem_gb":null,"gpu":null,"gpus":{},"jobs":null},"carbon_budget_g":14.0,"home_cluster":null,"max_priority":10,"namespace":null,"service_accounts":[],"priority_classes":[],"allowed_taints":[],"allowed_node_labels":["*"],"allow_local":false,"allow_host_paths":false,"allow_privileged":false,"allow_start_now":false,"tokens":[{"token_id":"5eaeee5a49ee","created_at":"2030-01-31T13:00:00Z","expires_at":null}],"webhooks":[{"id":"a777da559219","url":"http://127.0.0.1:33223","events":["budget.nearly-spent"],"secret":"…"}]}}');
INSERT INTO public.audit_log VALUES (11, '2030-01-31 13:00:00+00', 'admin', 'month.closed', '2029-12', NULL, false, '{"at":"2030-01-31T13:00:00Z","actor":"admin","action":"month.closed","subject":"2029-12","before":{},"after":{"month":"2029-12","closed_at":"2030-01-31T13:00:00Z","version":"0.1.0","sha256":"dc857dca06581a5b90b01f07524ca8aabac53776237aa088d9600fcb1b75368b"}}');
INSERT INTO public.budget_warnings VALUES ('blue', 'month.2030-01');
INSERT INTO public.carbon_days VALUES ('GB', '2030-01-31 00:00:00+00', false, '{"hours":["afd0441d49e66401","afd0441d49e66401","afd0441d49e66401","afd0441d49e66401","afd0441d49e66401","afd0441d49e66401","afd0441d49e66401","afd0441d49e66401","afd0441d49e66401","afd0441d49e66401","afd0441d49e66401","afd0441d49e66401","afd0441d49e66401","afd0441d49e66401","afd0441d49e66401","afd0441d49e66401","afd0441d49e66401","afd0441d49e66401","afd0441d49e66401","afd0441d49e66401","afd0441d49e66401","afd0441d49e66401","afd0441d49e66401","afd0441d49e66401"]}');
INSERT INTO public.carbon_readings VALUES ('GB', 'neso, average direct, 1800 s', '2030-01-31 00:00:00+00', 300, true);
INSERT INTO public.carbon_readings VALUES ('GB', 'neso, average direct, 1800 s', '2030-01-31 00:30:00+00', 299, true);
INSERT INTO public.carbon_readings VALUES ('GB', 'neso, average direct, 1800 s', '2030-01-31 01:00:00+00', 297, true);
INSERT INTO public.carbon_readings VALUES ('GB', 'neso, average direct, 1800 s', '2030-01-31 01:30:00+00', 292, true);
INSERT INTO public.carbon_readings VALUES ('GB', 'neso, average direct, 1800 s', '2030-01-31 02:00:00+00', 287, true);
INSERT INTO public.carbon_readings VALUES ('GB', 'neso, average direct, 1800 s', '2030-01-31 02:30:00+00', 279, true);
INSERT INTO public.carbon_readings VALUES ('GB', 'neso, average direct, 1800 s', '2030-01-31 03:00:00+00', 271, true);
INSERT INTO public.carbon_readings VALUES ('GB', 'neso, average direct, 1800 s', '2030-01-31 03:30:00+00', 261, true);
INSERT INTO public.carbon_readings VALUES ('GB', 'neso, average direct, 1800 s', '2030-01-31 04:00:00+00', 250, true);
INSERT INTO public.carbon_readings VALUES ('GB', 'neso, average direct, 1800 s', '2030-01-31 04:30:00+00', 238, true);
INSERT INTO public.carbon_readings VALUES ('GB', 'neso, average direct, 1800 s', '2030-01-31 05:00:00+00', 226, true);
INSERT INTO public.carbon_readings VALUES ('GB', 'neso, average direct, 1800 s', '2030-01-31 05:30:00+00', 213, true);
INSERT INTO public.carbon_readings VALUES ('GB', 'neso, average direct, 1800 s', '2030-01-31 06:00:00+00', 200, true);
INSERT INTO public.carbon_readings VALUES ('GB', 'neso, average direct, 1800 s', '2030-01-31 06:30:00+00', 187, true);
INSERT INTO public.carbon_readings VALUES ('GB', 'neso, average direct, 1800 s', '2030-01-31 07:00:00+00', 174, true);
INSERT INTO public.carbon_readings VALUES ('GB', 'neso, average direct, 1800 s', '2030-01-31 07:30:00+00', 162, true);
INSERT INTO public.carbon_readings VALUES ('GB', 'neso, average direct, 1800 s', '2030-01-31 08:00:00+00', 150, true);
INSERT INTO public.carbon_readings VALUES ('GB', 'neso, average direct, 1800 s', '2030-01-31 08:30:00+00', 139, true);
INSERT INTO public.carbon_readings VALUES ('GB', 'neso, average direct, 1800 s', '2030-01-31 09:00:00+00', 129, true);
INSERT INTO public.carbon_readings VALUES ('GB', 'neso, average direct, 1800 s', '2030-01-31 09:30:00+00', 121, true);
INSERT INTO public.carbon_readings VALUES ('GB', 'neso, average direct, 1800 s', '2030-01-31 10:00:00+00', 113, true);
INSERT INTO public.carbon_readings VALUES ('GB', 'neso, average direct, 1800 s', '2030-01-31 10:30:00+00', 108, true);
INSERT INTO public.carbon_readings VALUES ('GB', 'neso, average direct, 1800 s', '2030-01-31 11:00:00+00', 103, true);
INSERT INTO public.carbon_readings VALUES ('GB', 'neso, average direct, 1800 s', '2030-01-31 11:30:00+00', 101, true);
INSERT INTO public.carbon_readings VALUES ('GB', 'neso, average direct, 1800 s', '2030-01-31 12:00:00+00', 100, false);
INSERT INTO public.carbon_readings VALUES ('GB', 'neso, average direct, 1800 s', '2030-01-31 12:30:00+00', 101, false);
INSERT INTO public.carbon_readings VALUES ('GB', 'neso, average direct, 1800 s', '2030-01-31 13:00:00+00', 103, false);
INSERT INTO public.carbon_readings VALUES ('GB', 'neso, average direct, 1800 s', '2030-01-31 13:30:00+00', 108, false);
INSERT INTO public.carbon_readings VALUES ('GB', 'neso, average direct, 1800 s', '2030-01-31 14:00:00+00', 113, false);
INSERT INTO public.carbon_readings VALUES ('GB', 'neso, average direct, 1800 s', '2030-01-31 14:30:00+00', 121, false);
INSERT INTO public.carbon_readings VALUES ('GB', 'neso, average direct, 1800 s', '2030-01-31 15:00:00+00', 129, false);
INSERT INTO public.carbon_readings VALUES ('GB', 'neso, average direct, 1800 s', '2030-01-31 15:30:00+00', 139, false);
INSERT INTO public.carbon_readings VALUES ('GB', 'neso, average direct, 1800 s', '2030-01-31 16:00:00+00', 150, false);
INSERT INTO public.carbon_readings VALUES ('GB', 'neso, average direct, 1800 s', '2030-01-31 16:30:00+00', 162, false);
INSERT INTO public.carbon_readings VALUES ('GB', 'neso, average direct, 1800 s', '2030-01-31 17:00:00+00', 174, false);
INSERT INTO public.carbon_readings VALUES ('GB', 'neso, average direct, 1800 s', '2030-01-31 17:30:00+00', 187, false);
INSERT INTO public.carbon_readings VALUES ('GB', 'neso, average direct, 1800 s', '2030-01-31 18:00:00+00', 200, false);
INSERT INTO public.carbon_readings VALUES ('GB', 'neso, average direct, 1800 s', '2030-01-31 18:30:00+00', 213, false);
INSERT INTO public.carbon_readings VALUES ('GB', 'neso, average direct, 1800 s', '2030-01-31 19:00:00+00', 226, false);
INSERT INTO public.carbon_readings VALUES ('GB', 'neso, average direct, 1800 s', '2030-01-31 19:30:00+00', 238, false);
INSERT INTO public.carbon_readings VALUES ('GB', 'neso, average direct, 1800 s', '2030-01-31 20:00:00+00', 250, false);
INSERT INTO public.carbon_readings VALUES ('GB', 'neso, average direct, 1800 s', '2030-01-31 20:30:00+00', 261, false);
INSERT INTO public.carbon_readings VALUES ('GB', 'neso, average direct, 1800 s', '2030-01-31 21:00:00+00', 271, false);
INSERT INTO public.carbon_readings VALUES ('GB', 'neso, average direct, 1800 s', '2030-01-31 21:30:00+00', 279, false);
INSERT INTO public.carbon_readings VALUES ('GB', 'neso, average direct, 1800 s', '2030-01-31 22:00:00+00', 287, false);
INSERT INTO public.carbon_readings VALUES ('GB', 'neso, average direct, 1800 s', '2030-01-31 22:30:00+00', 292, false);
INSERT INTO public.carbon_readings VALUES ('GB', 'neso, average direct, 1800 s', '2030-01-31 23:00:00+00', 297, false);
INSERT INTO public.carbon_readings VALUES ('GB', 'neso, average direct, 1800 s', '2030-01-31 23:30:00+00', 299, false);
INSERT INTO public.carbon_readings VALUES ('GB', 'neso, average direct, 1800 s', '2030-02-01 00:00:00+00', 300, false);
INSERT INTO public.carbon_zones VALUES ('GB', 'GB', '2030-01-31 13:00:00+00', '{"at":"2030-01-31T13:00:00Z","sources":["neso","electricity-maps","watttime","carbon-aware-sdk"],"troubles":[],"answers":{"neso":{"track":{"source":"neso","kind":{"signal":"average","scope":"direct"},"step_seconds":1800.0,"synthetic":false},"heard_at":"2030-01-31T13:00:00Z","backfilled_at":"2030-01-31T13:00:00Z","trusted_at":"2030-01-31T13:00:00Z","updated_at":"2030-01-31T13:00:00Z","notes":[],"forecast":null,"false_zeros":[]}},"kind":{"signal":"average","scope":"direct"}}');
INSERT INTO public.closed_months VALUES ('2029-12', 'c58819dcf2efaf11', '{"month":"2029-12","closed_at":"2030-01-31T13:00:00Z","version":"0.1.0","sha256":"dc857dca06581a5b90b01f07524ca8aabac53776237aa088d9600fcb1b75368b","receipts":2,"forecast_receipts":0,"awaiting_meters":0,"actual_share":1.0,"method":{"Closed":"2029-12 was closed at 2030-01-31T13:00:00Z by Lowtide 0.1.0, and the SHA-256 of its export for all teams is dc857dca06581a5b90b01f07524ca8aabac53776237aa088d9600fcb1b75368b.","Sources":"DE from fixed; GB from archive.","Settled":"100% of the energy is on receipts settled on actual values.","Energy":"Modelled, not metered: (CPUs x watt_cpu + GPUs x watt_gpu) x PUE. de: 11 W a CPU, 250 W a GPU, PUE 1.3. gb: 30 W a CPU, 250 W a GPU, PUE 1.","Stated baseline":"Each job''s own duration, started at its submission or its not_before on its home cluster, whatever room there was.","Assumed baseline":"Where a job had no home that could have started it, the cleanest of the clusters that could have.","Left out":"Idle power: only what jobs asked for is counted, and only while they ran. Embodied carbon: making the hardware is not counted. Market-based claims: contracts, certificates and offsets play no part. The figures are location-based. Memory, storage and networks, but for the price of moving a job''s data. Routed requests and pinned vCPUs, which have no receipts."}}');
INSERT INTO public.clusters VALUES ('de', '{"spec":{"name":"de","geolocation":"DE","executor":"kubernetes","kubeconfig_context":null,"namespace":null,"carbon_intensity":30.0,"cordoned":false,"maintenance":[{"start":"2099-01-01T00:00:00Z","end":"2099-01-02T00:00:00Z","reason":"new cooling"}],"resources":{"cpu_total":8.0,"mem_total_gb":64.0,"gpu_total":0.0},"pools":[],"gpus":{},"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"prometheus_url":null,"assumed":[]},"survey":null,"surveyed_at":null,"seen_gpu_types":[],"dispatcher":"one","dispatcher_seen_at":"2030-01-31T13:00:00Z","queues":{},"closures":{"cordoned_at":null,"drains":[{"start":"2030-01-31T12:00:00Z","end":"2030-01-31T12:00:00Z"}],"windows":[]}}');
INSERT INTO public.clusters VALUES ('gb', '{"spec":{"name":"gb","geolocation":"GB","executor":"kubernetes","kubeconfig_context":null,"namespace":null,"carbon_intensity":null,"cordoned":false,"maintenance":[],"resources":{"cpu_total":32.0,"mem_total_gb":64.0,"gpu_total":2.0},"pools":[],"gpus":{},"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"prometheus_url":null,"assumed":[]},"survey":null,"surveyed_at":null,"seen_gpu_types":[],"dispatcher":"one","dispatcher_seen_at":"2030-01-31T13:00:00Z","queues":{},"closures":{"cordoned_at":null,"drains":[],"windows":[]}}');
INSERT INTO public.counters VALUES ('de', 1896094800001);
INSERT INTO public.counters VALUES ('gb', 1896094800002);
INSERT INTO public.deliveries VALUES (1, 'a777da559219', 'msg_a2bcf48e84e283d31c48bb0c078102d9', 'budget.nearly-spent', '{"type":"budget.nearly-spent","timestamp":"2030-01-31T13:00:00Z","data":{"team":"blue","month":"2030-01","carbon_budget_g":14.0,"receipts_g":0.0,"estimates_g":12.0}}', 1, '2200-01-01 00:00:00+00');
INSERT INTO public.engine_schema_version VALUES ('0004');
INSERT INTO public.ensemble_events VALUES (1, 'e', true, '{"at":"2030-01-31T13:00:00Z","action":"scale-up","member":"m","size":2,"group":null,"count":null,"reason":"Sized to fit 2 of a. Sampling each group in turn, until 3 have ended"}');
INSERT INTO public.ensemble_events VALUES (2, 'e', false, '{"at":"2030-01-31T13:00:00Z","action":"submit","member":"m","size":null,"group":"a","count":2,"reason":"Sampling each group in turn, until 3 have ended"}');
INSERT INTO public.ensembles VALUES (1, 'e', 'admin', '2030-01-31 13:00:10+00', 2, '{"spec":{"name":"e","check_seconds":10.0,"algorithm":{"name":"select-fastest-runtime","options":{}},"members":[{"name":"m","cluster":"gb","node":{"cpu":1.0,"mem_gb":1.0,"gpu":0.0},"gpu_type":null,"size":null,"min_size":0,"max_size":2,"price_per_node_hour":0.0,"node_selector":{},"algorithm":null}],"jobs":[{"name":"a","count":5,"nodes":1,"priority":0,"members":[],"image":null,"command":[],"env":{},"mounts":[],"service_account":null,"ssh":false,"runtime_minutes":null,"max_runtime_minutes":null,"retries":0}],"deadline_minutes":null,"deadline":null,"model_from":null,"home_cluster":null,"team":null,"scaling_group":null,"user":null,"project":null},"key":"e","digest":"73c1217795d01d5d945137e979c17077995767a6cdfd2c2491915f6300aa621f","uid":"3d113f","team":"admin","verified_user":null,"namespace":null,"submitted_at":"2030-01-31T13:00:00Z","deadline":null,"phase":"Running","message":"","restored":false,"held_in":null,"groups":{"a":{"spec":{"name":"a","count":5,"nodes":1,"priority":0,"members":[],"image":null,"command":[],"env":{},"mounts":[],"service_account":null,"ssh":false,"runtime_minutes":null,"max_runtime_minutes":null,"retries":0},"added_at":"2030-01-31T13:00:00Z","count":5,"launched":2,"cancelled":0,"on":{"m":{"succeeded":0,"failed":0,"runtime":{"samples":0,"mean_seconds":0.0,"longest_seconds":0.0}}},"verified_user":null}},"members":{"m":{"spec":{"name":"m","cluster":"gb","node":{"cpu":1.0,"mem_gb":1.0,"gpu":0.0},"gpu_type":null,"size":null,"min_size":0,"max_size":2,"price_per_node_hour":0.0,"node_selector":{},"algorithm":null},"footprint":{"cpu":1.0,"mem_gb":1.0,"gpu":0.0},"size":2,"limit":2,"pace":"free","pace_reason":"","co2_g_per_node_hour":0.48,"turnaround":{"samples":0,"mean_seconds":0.0,"longest_seconds":0.0},"held_node_seconds":0.0,"worked_node_seconds":0.0,"note":"","has_ended":false}},"crews":[{"algorithm":{"name":"select-fastest-runtime","options":{}},"members":["m"],"memory":{"idle_checks":0,"launched":0,"drawn":0,"crowded_checks":0,"quiet_checks":{}},"check_seconds":10.0,"check_at":"2030-01-31T13:00:10Z","verdict":"","has_failed":false}],"out":{"e-3d113f-a-0":{"group":"a","member":"m","index":0,"nodes":1,"launched_at":"2030-01-31T13:00:00Z"},"e-3d113f-a-1":{"group":"a","member":"m","index":1,"nodes":1,"launched_at":"2030-01-31T13:00:00Z"}},"refused":null,"model":{},"is_due":false,"waited_seconds":0.0,"stepped_at":"2030-01-31T13:00:00Z","last_task_ended_at":null,"ended_at":null}', NULL);
INSERT INTO public.folders VALUES ('datasets', '{"name":"datasets","teams":null,"claim":"datasets","host_path":null,"sub_path":null,"mode":"ro"}');
INSERT INTO public.held_nodes VALUES ('e', 'm', 'gb', 'admin', 2, 2, 0, '{"ensemble":"e","member":"m","count":0,"node":{"cpu":1.0,"mem_gb":1.0,"gpu":0.0},"gpu_type":null,"gpu_selectors":[],"node_selector":{},"namespace":null}');
INSERT INTO public.hosts VALUES ('rack', '{"name":"rack","at":"2030-01-31T13:00:00Z","cycle_seconds":5.0,"policy":"balance","dry_run":true,"zone":null,"intensity":null,"pcpus":[{"index":0,"numa":0,"core":0,"reserved":false,"load":1.2,"own_load":0.0,"vcpus":2},{"index":1,"numa":0,"core":1,"reserved":false,"load":0.0,"own_load":0.0,"vcpus":0}],"vcpus":[{"vm":"a","index":0,"load":0.6,"pcpu":0},{"vm":"b","index":0,"load":0.6,"pcpu":0}],"idle_cores":1,"moves":0,"recent_moves":[],"proposed":[{"at":"2030-01-31T13:00:00Z","vm":"b","index":0,"was":0,"pcpu":1}],"solve_seconds":0.032266,"warnings":[],"simulated":false}');
INSERT INTO public.hub_schema_version VALUES ('0023');
INSERT INTO public.issued_files VALUES ('2029-12', 'c58819dcf2efaf11', 'runs', 0, '\x789cc594db8edb201086ef2bf5257ced581c7c4a2eab1e5ea057bdb1883d71486d13014e9a3e7d077c887737abd566575d0bc330c0c07cfe717050db4256411858102d3647ad0e505ab47a031a9b467680cd1964bd77eead3030facaa637d64ffaabbcc358a1dd1ce85cc4b3b0d6602b3b0b9d91f6e24740d797e2f779efd62b56d44348e9261ad5ebd2c7b974760f5696ce9675271a6794eae80677b269c0c517c6f4adb79496b5ecd0a8841545bd75b3c5092a1fbd53165cf4fad817f6e2438ca798f62d8f3dd62db4c3d2da77d159ecf140f3c8d4abaf03472d4b285a9f0cd41a8c192294ca4c048b1368b993c381ab030233b3d542e7a669751e6a137cfe14545042bb05bdd260f5b4ae1db2839de81bbbf0e81e6bba44e1f7fff1052b46385911bae2f427651b42b0fc7ae266a39b3212913026aec6370e698a56204adb7bf842977b794276df456300fb9896a81dcbd9158c65b58e384be7671a685505e3877bbe2c43615aefc0a37267fcfaed49e2fc160fbea1d9e04eb288853c9970c4399913ca429a4469cef8f42c30ede41fb7ebff83c4ee8074bdc1d47fe31759ddd40edf909bac529e67fcca86b18827c995dd07b2e28f58b5eae457eb31f9e7c4847f35fbfabbc567f7c3bb455918e7f7dead84476b9a2f9477278af8ad286e4b0573a6375024f36fe681542867095d48254e239eaddf2495f7e293bc92cfa32b759f62920d5d2f15c33316a52427316184222fbece438ada61d87ea87a524fe71fd4c3240b');
INSERT INTO public.issued_files VALUES ('2029-12', 'c58819dcf2efaf11', 'runs', 1, '\x789c534a494d4ecd4d4a2dd2cdcd2f4b4d51d2512a029329a96989a539254056624a6e661e9006c92be918ea281597249640d500092032323036d03530d435360c3134b63230b4323088c2296c00817a0660ad98283d49092c6b6aac676968610c033854a322b7c49ce25428db5cc79c970b001ec630a9');
INSERT INTO public.issued_files VALUES ('2029-12', 'c58819dcf2efaf11', 'json', 0, '\x789ced586d6fdb3610fe9e5f411818b6618e4049d68bb34f6d1764035aa0585b145851089444d94a24d113293b5e91ffbe23f56abd38ce9a751990a040a5bbd3f17877cf7334bf9c21344b49483d226617686660139f63fddcd4dfebe605c6f0ef8fd95c1af1380b6869622ccf7503acde2b7d6b5264224eba5e8626fe1ef49fe0099e37348f59a8e4f0262849ebe72029b8a079fdfa17cbe80c1e3f2b1782092257f9522aaf99cfe1cda86c6946f3d5debbd9ad418835d374cc5a1530c35b8154376c0ddbb5d4279c267146bd46ed60cdb64cbbfa732a3b4eb63454068b85662df5815e10010643770b573396eea155ebcc32b5a5ee9af55f6546382fd2316f86a19996d55fbb366fdd9e2f35d3b09bbfda2e1005493cbe26b92ca5aee1799b446f178b352b84f41267d249ad4dd9962aafb8f92025f92acec0571dd8886a10fc884d1bf1987222a5d3a647dd4d26f588ed98c380718995ac4892610ff555a583a1fc20e395da98a846ebe0c082655ec4721a102ebc4d1e0794776b460140720355ad217c50dc2904e56cc71b1896306ae1d822bc825f8d4d5090308db356bcc9d9350d0e3726698003744764de165688621af69535dc618590b6ee15ec41f6cb652babd0ae37821edef162e162bb878f2ef62dcd768d1edc4659e0c070d118b60da153c8512bbfaf57c7c0df554e76e75424c3163d8c680aecf7c17d14f047217f1ae8ef81fd83807f1af41f06fe13e13f46004729609a042668409fac53eba467738c0a26c9a0a283a746012b7f4801572f1f420143d4db9dea0d3ac0d66cc71c52c2d43075fa78fe17303f11d27d73be0ded19fccfe0aff7f578e007374f7afaeba661e923b8a9cbbdb035d3590ed1329cb9d8d42cd7c2a6a53b96eb2c4748c1723403c3cf04b05a1a271c04a65d0e7e124c783ea98b8f37ef332d3cd342bdafff0f2d7ced89a083a18609dc632702f885efe8c6d25eb8c64237f45ecdd4dc3535c37526c17cbac77ea34e397e06ff33f8bf01f8cfea5b36125e03fe529a097555500a83847185d4ded541ca32b11ea588f28bfb2e17952910018f59260d01b21a6e3510a561d9ea8010b896130604db96ab13cb5f621feb11762c63111097109f0496e938b6613a8460d70d9736c651e0ebbe2307aa3febed12f2b056e4565d2656c491b290aa8bcc37f221a1e11c654ca02a6b17e887576f3f70748b764440913605fa095d7524ab4df1233cbffd70a9f56e34db6b97367b93472050d40bc80277f05a6b564a6358f840b5294a789b1d19587a62bfa155bb558abbf9d1583abc7b188b891f1a0bbe3f16f5ffe72a5f4dcf7eaa259c1579251a063d72586c3e91f228beedcc28a9da43c7521107a08d48c2e9918c8c8c9c03e7240fd6f1969ee4fe6093354548279724582380eef71cb15d86c2222702d03047c06639d0192202c582235ef869cc255010cb95043ad3f3a9443b02a194ac594a5155c739daad810e015c28672c45101618ee086f5ab34f84329a8fca8ac880d09a84b046e954802f14b0220941bca54d70b1984bcfb0282519e502b1a87a2fdbbeffe160f10ddba99e6bcadd30afccfe41238431f09af0c88ac419b05b1247c0b17b58b96b94d0487840929d7699fd162614a9852e2053c95e65466e9123c26f601791cc2897616642629e64616d182772f3748f7292692d335da63e0be1f0820292fb2cbb4029b981d9a9f60ed41aee805ea54bc91e95dbced76f487e43c5b94c3c7848489cf20b30cb440ea39acf5140730167a300eac7cb60a2885328f026217b59930d645f43ef61b1285e15b9b482f51216a8de291d77d7a329cbf7b2a5584e5654b9cca8d8b1fc0656f30ba132206357f0934584c12ff743aad60c89201d87bf438621f49cfe5940d1cb18377196816c2b2952365f0c7dad7a05e285c2d17823a0f70e700059ca6095b2ca67f52d75b026d98a76a74f29f03ab555b4521ea2ea515531f9ab7a54d53349f63c2ac791c4d2d82c42fe1ebd663b118714a91154b6804cc8bb5f5f9cc30c92299108a3b71b9697e9224982e44198cb3a7fed7c6a70f1ae613be03414e5805cc5613fa3ab97e56bc53aed175488a4dcb18ef1773502cb8926630372a8f38f78692c65e5a9106d4902356cbc5daacf1e6504a290cae9853e4217c147733923d4cb957c010b39aa34b4f2e55c396ad56c551df0d0d3a0cf172583a1ff843e5f0314500985c7a337f44f580d7d1b32438fc461e8aba8ebeeeceeec6fcd6dce44');
INSERT INTO public.issued_files VALUES ('2029-12', 'c58819dcf2efaf11', 'csv', 0, '\x789ced56c98ee33610bd07c83f140c0449109920256bb1739aa5d10930030cd2331820178392289b69497448ca6ee7eb5325596df7963e4d4e326c532c3eb21e6b79d06ca7ac36e52c9879251b1c8aba735e597cfac7b40a87bf4cee7050adb29be3faf6b0259009d71b1c73e954ad5bb51e0d4eee55393c79e9f1f12962b09f81d2b9ae790e392e5c400bdfc97aedb6d28eccd607edb7a6f384d22d811ab3573dba9176a35bc48f07de1b9eb8ba5f39fb3a9b5eb8c863c0335b5fbcda13c47973619c7f18d97e3e004e9307177fcef6146dda7565ac2aa4f3eb9dd585a29c360a334dde4f01c5f9166be1fbef66210f97731152cccb46b7389604787f350b44c0195f2c329e8c9f3410314bb2301a3f8fe68b40283c8cf6f5bfe75705adde635efacd66a7af202283e95d6d9c2a5770220d07e9a0e86d203d5a233ee7621e89cf225a718edf3f213fc20773f0ba54c0197906d996e0b70a6e7e7b330fe3044c05da3b50773b633d60ec40d635509338d00eca228bd3b2903c893321e37cc9732e2a9ec6e1a2909994b92ce2284d93304aa5e459562e13ceab2217791a47499633b8319dc534ace0fd1554d63450e93b55fe0ad76f87a9b4c556ef150295f735dd4f70fe03f1229a433b1213d302e655e91db27503946c43afc05ed69d720cae7afc0a3e9a52d50809a0351e4e05b0829fde7dfae2e00e43e7b1a2761dfc02d71796cdaefb199f3f7db962502a6422e02b48c04d018431ef27d7344104081631d8e42b88f87fa2e0a66f1c184b7d0557b2d80296eb8f78ab430b6567a5d7a60d005bccfa219d9414d7e58d760e9700f34216bccc3a5754e17477b26c4da3e02466011cb6e86aaf2c5883a1c5002210cb84c19ba1012f487ced1725f180ad2cf1e8e12c8f474061baba44f35edd73d23ee83352d44ab6caf9314327dfeef146061f5485a8ceafe0f7b256b033076557c8bb3ef63cc9b303e96ef170aa3bcc31ee6e3d258daaf404d435715247b0b2c5fc36b92935ee28a4cd4dbb8246dea21ef64cb0bbcb0376389d44593f9dc6e0a3b4b7cacfe9eeb8b196bac1722c4ceb2d568f0ba050d6eb4a17183b37b8ae2a2c3107bb5a1e29303b0c0183cfe8a3d29bce120addd4a6e8f3361c8c6e5463ec91b268acdca8fea456f983b1b7e824ef86f622a6bd32510051c489bd3c554329bd64f007c60c895af53796b41f18ed74dba26d4ff54b69d658417d7a90ddd816ec7945dbe4f877fd7654b44024a803094bd2e82c64f3258bc20ba11b65e815d8a46593964d5a3669d937d7322cf8c7ef66220a6371a14d8b8445e9f2429b78c4e22ce6512cd2384b97419cb2905323c77c19d28bd86b80fbf7b849e526959b546e52b9ff47e51ebcafa10c2d325481c582a5225c268b2c5c885004f38885597ad6aed7d6272d9bb46cd2b249cbbead96fd0b34dbcf9f');
INSERT INTO public.issued_files VALUES ('2029-12', 'c58819dcf2efaf11', 'html', 0, '\x789cb5586d6fdcb811feee5f31f5a13d1b5dc9d2be5b5e2f9af88c5c8bbb22681204e8970325522bd692a823a97db9e2fe7b6748adac6cbc415aa448b0bb1c0e679e79e1ccd0ab3f7095d94323a0b055b9be58d11794acdedc5f8afa120995b00cb2826923ecfd656bf360d9936b5689fbcbad14bb46697b0999aaada8916d27b92deeb9d8ca4c046e3102594b2b5919988c95e23eee8514d63681f8b595dbfbcb072f207827b2564b7b08deaa52668781642e72d69636303a83ef6b558befefc0d843293ca5ad0dcb4520eb52e216e9b0d29662fdc074aa6ad08280ae6e3cf162e54eae2f0012ad94857fa39e52698458884a2450ca4d618133fd740741402213f86eb95c4eef20474009c4b3667f1387333007634515b4720486d5263042cbfc0e7e47d1a9e207945cb1bdf7049e9a4651b3bf4392dec83a81b11615b0d6aa3b6818e7b2de2410418c542f21b4b214066570699a921d12d868c9efdc67806a91664580d0dbaa3609192998bd2281412eed082a59a3f6ab78865a4710e7fafa1a0fb326f95c47e3907a58d1008e674c95e642e3aad983c1c870d8327de53d737ddc0e34e3b2451cb1337220dc58adeacdd08eb454d993776660e46fe8de389c3f63329956653980e43c85b8d456e8bc54bb609f748e237ecbd25220f7d1cd51f4c71e147aa7648d410dc75f9fa88dc2e5d2e97534b44a32fcaedb0ae3982524b92d992682e97461465b8eca9e23164e1dba703a1b382b4895b5aa3aeb332bf636609868689da674ebc493e85d2131aea6611922acd54eb3a6734cc952417e199e2e45de1fee1930f4c7ac5b3854273275c5ca813b49057ab43eec0aa145a70c2f7fbdc1f0394cc86925dee0a356ab9acfd81269ae925c6a6383ac90251f4152dbc2ffbe9a5c5f7fd1b48198921d253c077546317546e6786347c0e9d6baa0ed04b92f817914790ece87c94cff421fe32f9afb974a70c900534f881af7385c0daeee9c6e2e1a808c43ac85607c98d75498bcb821977e21f507e933eb92fbeb12e754387af9acef4e9576c69c969ce70bde79d0f9a3611bba54fe9e6067e058c09b4f9dd56859531c8e17f0938be5f3ee77e45fdd74f57655c4a715192917ab663d867fa9941cca2c889a0b0eb956158ca3f16d108f832886284adc7ff8f0fe01b30fb72611d24fb74668a42d50fd64b298c0d3c702540e95e2a22c51a8a885de1c4278b5559294641e8c34187010c6ca0a2b2a9dd811108ebeafb13d14ac69441dc2df0526109836b59a6516a4f5201def8e191095b456f07075d3a0515c6e21c37098fb4b57062fd768e7a3678195af89eb783c870df9c7ade8203275e846c0364cd6c662016574286546501698fef86c12de0ece13f278ba24cacb82100d96b6972405b7e8b11351e37138ed64dda035eba149be44a34d2ef6f8455701bf34fd3c32b96a74b97e8bc55471ecbec50b9bef05abce6c3d942d76577d66f79f78d78e5bebbf61f6f48b471765b8c2e85f3f13bde7fbf5ebce053da177d689b73f6738f562cff14e589c2f3a1d37e48b9ba35f681ae8dcc34f0ce9921c79f90bbb8c632d3fb3c7c5998d1f1e8f1bebb8ff1585d174ba7c5ec7b37041e17d79199df94dddd52fc8c08b6f6dd2263db3f1e6f519939ec9f301cc79383f674d9feadfce22ed82fe2d42144fc6b37e399dfb0bd8031dae668b70fcff8bd1798bfedb083dab58fbd2745c4c3fc9b760128e6fbfca1efce86e138d02672ed57b65597906e8ff465e8f074651777986371e665ebc888751ea2af457e51e7e78936ebaaaeaca2eb6cdf1fa47b5a386436d26536ded2a1992b1cd9458972dd64a6588863f579c1f83ebf9dd1660933af6cc490cf164d04ed303fca47616ab1b36ce388c466efec1d205ef7e7c158c6773ea06d26287db53d7c63eaf81e1806eb1761bea9e3c5bce163c63d17cb68cd92cbd8dd228cea3c56c3ccdd892b19465b3c962311f4f168c45cb25bfc5812acfd2385dcc26f3658a2d13415f9021ef54ab33617a4b7e78f45d36977b816f9f37affd92691c72b66278f0587cbb83e45ac24d66f8be4f48dde89109d9a035c69f201af6f39695386995ad3003a1be95f4327fee0689919b0bf0198be3234fe0eae1ed07037bf4b6b5bf644d0b7f863703caa669aff1f7db0f8f21707aebc4f01118e0a1118c67915bbca10572e0436812c2264d60127d916b60f869bfeac03eb2aca0b1ea4fdfedc78b3b347d57036f35b352d5aecb69ebd382228b534d258dc12dc0e012052dfc2515186a410e224aa12a81d9e49af2c88d3d6e20c22774455e46464cb701b0579ff5c90ed947c7cc081c0e57346479d96efcc3f4c6e1b5605bd163a4c72c85312b05c3a1c51ec3da6131a70707187ec2d711a8d6f6baffca71546dd48ec65d5597073fbeb9e99399271a3cc9fefe96f9abd031e218477a0fa0198e838f159621d94f9109be399e70a076c80aa6f98ea191d239f2282d849f997e12362097b842232b93b8bf72d048694690d13b2bc7979615c6abce73cc537ca1e3204f8e6ad02521bc471db9dcb49ab8500dcef72eae5e30aa1195d2078ab2d234c793a45ad89dd24fa8246dfd1d26a438c367c20fc95b42cf8629c3996521fc03fd8768b5f8152f87f5b01a59d748db52e6532e48cc3517338478bc603e0cf851ae2ff011e0ffd2f41f4d770395');
INSERT INTO public.job_events VALUES (1, 'red/away', '2030-01-31 12:02:00+00', 'job.submitted', 'Accepted into the scaling group default.');
INSERT INTO public.job_events VALUES (2, 'red/away', '2030-01-31 12:02:00+00', 'job.planned', 'Planned for de at 2030-01-31T12:02:00Z. It is clean then.');
INSERT INTO public.job_events VALUES (3, 'red/away', '2030-01-31 12:02:00+00', 'job.gate-opened', 'Released to de. It is clean then.');
INSERT INTO public.job_events VALUES (4, 'red/away', '2030-01-31 12:02:00+00', 'job.dispatched', 'Created on de.');
INSERT INTO public.job_events VALUES (5, 'red/away', '2030-01-31 12:02:00+00', 'job.started', 'Started on de.');
INSERT INTO public.job_events VALUES (6, 'red/homeless', '2030-01-31 12:02:00+00', 'job.submitted', 'Accepted into the scaling group default.');
INSERT INTO public.job_events VALUES (7, 'red/homeless', '2030-01-31 12:02:00+00', 'job.planned', 'Planned for de at 2030-01-31T12:02:00Z. It is clean then.');
INSERT INTO public.job_events VALUES (8, 'red/homeless', '2030-01-31 12:02:00+00', 'job.gate-opened', 'Released to de. It is clean then.');
INSERT INTO public.job_events VALUES (9, 'red/homeless', '2030-01-31 12:02:00+00', 'job.dispatched', 'Created on de.');
INSERT INTO public.job_events VALUES (10, 'red/homeless', '2030-01-31 12:02:00+00', 'job.started', 'Started on de.');
INSERT INTO public.job_events VALUES (11, 'red/filled', '2030-01-31 12:02:00+00', 'job.submitted', 'Accepted into the scaling group default.');
INSERT INTO public.job_events VALUES (12, 'red/filled', '2030-01-31 12:02:00+00', 'job.planned', 'Planned for de at 2030-01-31T12:02:00Z. It is clean then.');
INSERT INTO public.job_events VALUES (13, 'red/filled', '2030-01-31 12:02:00+00', 'job.gate-opened', 'Released to de. It is clean then.');
INSERT INTO public.job_events VALUES (14, 'red/filled', '2030-01-31 12:02:00+00', 'job.dispatched', 'Created on de.');
INSERT INTO public.job_events VALUES (15, 'red/filled', '2030-01-31 12:02:00+00', 'job.started', 'Started on de.');
INSERT INTO public.job_events VALUES (16, 'red/unsettled', '2030-01-31 12:02:00+00', 'job.submitted', 'Accepted into the scaling group default.');
INSERT INTO public.job_events VALUES (17, 'red/unsettled', '2030-01-31 12:02:00+00', 'job.planned', 'Planned for de at 2030-01-31T12:02:00Z. It is clean then.');
INSERT INTO public.job_events VALUES (18, 'red/unsettled', '2030-01-31 12:02:00+00', 'job.gate-opened', 'Released to de. It is clean then.');
INSERT INTO public.job_events VALUES (19, 'red/unsettled', '2030-01-31 12:02:00+00', 'job.dispatched', 'Created on de.');
INSERT INTO public.job_events VALUES (20, 'red/unsettled', '2030-01-31 12:02:00+00', 'job.started', 'Started on de.');
INSERT INTO public.job_events VALUES (21, 'red/done', '2030-01-31 12:02:00+00', 'job.submitted', 'Accepted into the scaling group default.');
INSERT INTO public.job_events VALUES (22, 'red/failed', '2030-01-31 12:02:00+00', 'job.submitted', 'Accepted into the scaling group research.');
INSERT INTO public.job_events VALUES (23, 'red/running', '2030-01-31 12:02:00+00', 'job.submitted', 'Accepted into the scaling group default.');
INSERT INTO public.job_events VALUES (24, 'red/waiting', '2030-01-31 12:02:00+00', 'job.submitted', 'Accepted into the scaling group default.');
INSERT INTO public.job_events VALUES (25, 'red/failed', '2030-01-31 12:02:00+00', 'job.planned', 'Planned for gb at 2030-01-31T12:02:00Z. It is clean then.');
INSERT INTO public.job_events VALUES (26, 'red/failed', '2030-01-31 12:02:00+00', 'job.gate-opened', 'Released to gb. It is clean then.');
INSERT INTO public.job_events VALUES (27, 'red/done', '2030-01-31 12:02:00+00', 'job.planned', 'Planned for gb at 2030-01-31T12:02:00Z. It is clean then.');
INSERT INTO public.job_events VALUES (28, 'red/done', '2030-01-31 12:02:00+00', 'job.gate-opened', 'Released to gb. It is clean then.');
INSERT INTO public.job_events VALUES (29, 'red/running', '2030-01-31 12:02:00+00', 'job.planned', 'Planned for de at 2030-01-31T12:02:00Z. It is clean then.');
INSERT INTO public.job_events VALUES (30, 'red/running', '2030-01-31 12:02:00+00', 'job.gate-opened', 'Released to de. It is clean then.');
INSERT INTO public.job_events VALUES (31, 'red/waiting', '2030-01-31 12:02:00+00', 'job.planned', 'Planned for de at 2030-01-31T22:00:00Z. It is clean then.');
INSERT INTO public.job_events VALUES (32, 'red/cancelled', '2030-01-31 12:02:00+00', 'job.submitted', 'Accepted into the scaling group default.');
INSERT INTO public.job_events VALUES (33, 'red/cancelled', '2030-01-31 12:02:00+00', 'job.planned', 'Planned for de at 2030-01-31T22:00:00Z. It is clean then.');
INSERT INTO public.job_events VALUES (34, 'red/cancelled', '2030-01-31 12:02:00+00', 'job.ended', 'Cancelled while waiting.');
INSERT INTO public.job_events VALUES (35, 'red/running', '2030-01-31 12:02:00+00', 'job.dispatched', 'Created on de.');
INSERT INTO public.job_events VALUES (36, 'red/running', '2030-01-31 12:02:00+00', 'job.started', 'Started on de.');
INSERT INTO public.job_events VALUES (37, 'manifest', '2030-01-31 12:02:00+00', 'job.submitted', 'Accepted into the scaling group default.');
INSERT INTO public.job_events VALUES (38, 'manifest', '2030-01-31 12:02:00+00', 'job.planned', 'Planned for de at 2030-01-31T22:00:00Z. It is clean then.');
INSERT INTO public.job_events VALUES (39, 'red/done', '2030-01-31 13:00:00+00', 'job.dispatched', 'Created on gb.');
INSERT INTO public.job_events VALUES (40, 'red/done', '2030-01-31 13:00:00+00', 'job.started', 'Started on gb.');
INSERT INTO public.job_events VALUES (41, 'red/done', '2030-01-31 13:00:00+00', 'job.ended', 'Completed on gb.');
INSERT INTO public.job_events VALUES (42, 'red/failed', '2030-01-31 13:00:00+00', 'job.dispatched', 'Created on gb.');
INSERT INTO public.job_events VALUES (43, 'red/failed', '2030-01-31 13:00:00+00', 'job.started', 'Started on gb.');
INSERT INTO public.job_events VALUES (44, 'red/failed', '2030-01-31 13:00:00+00', 'job.requeued', 'Attempt 1 failed on gb: exit code 3. It will be tried again.');
INSERT INTO public.job_events VALUES (45, 'red/failed', '2030-01-31 13:00:00+00', 'job.planned', 'Planned for gb at 2030-01-31T13:00:00Z. It is clean then.');
INSERT INTO public.job_events VALUES (46, 'red/failed', '2030-01-31 13:00:00+00', 'job.gate-opened', 'Released to gb. It is clean then.');
INSERT INTO public.job_events VALUES (47, 'red/failed', '2030-01-31 13:00:00+00', 'job.dispatched', 'Created on gb.');
INSERT INTO public.job_events VALUES (48, 'red/failed', '2030-01-31 13:00:00+00', 'job.started', 'Started on gb.');
INSERT INTO public.job_events VALUES (49, 'red/failed', '2030-01-31 13:00:00+00', 'job.ended', 'Attempt 2 failed on gb: exit code 3.');
INSERT INTO public.job_events VALUES (50, 'red/away', '2030-01-31 13:00:00+00', 'job.ended', 'Completed on de.');
INSERT INTO public.job_events VALUES (51, 'red/homeless', '2030-01-31 13:00:00+00', 'job.ended', 'Completed on de.');
INSERT INTO public.job_events VALUES (52, 'red/filled', '2030-01-31 13:00:00+00', 'job.ended', 'Completed on de.');
INSERT INTO public.job_events VALUES (53, 'red/unsettled', '2030-01-31 13:00:00+00', 'job.ended', 'Completed on de.');
INSERT INTO public.job_events VALUES (54, 'red/step', '2030-01-31 13:00:00+00', 'job.submitted', 'Accepted into the scaling group default.');
INSERT INTO public.job_events VALUES (55, 'workload', '2030-01-31 12:00:00+00', 'job.submitted', 'Accepted into the scaling group default.');
INSERT INTO public.job_events VALUES (56, 'red/step', '2030-01-31 13:00:00+00', 'job.planned', 'Planned for de at 2030-01-31T22:00:00Z. It is clean then.');
INSERT INTO public.job_events VALUES (57, 'workload', '2030-01-31 13:00:00+00', 'job.planned', 'Planned for gb at 2030-01-31T22:00:00Z. It is clean then.');
INSERT INTO public.job_events VALUES (58, 'blue/dear', '2030-01-31 13:00:00+00', 'job.submitted', 'Accepted into the scaling group default.');
INSERT INTO public.job_events VALUES (59, 'blue/dear', '2030-01-31 13:00:00+00', 'job.planned', 'Planned for de at 2030-01-31T22:00:00Z. It is clean then.');
INSERT INTO public.job_events VALUES (60, 'e-3d113f-a-0', '2030-01-31 13:00:00+00', 'job.submitted', 'Accepted into the scaling group default.');
INSERT INTO public.job_events VALUES (61, 'e-3d113f-a-0', '2030-01-31 13:00:00+00', 'job.gate-opened', 'Released to gb. Launched by the ensemble e on its member m. Sampling each group in turn, until 3 have ended.');
INSERT INTO public.job_events VALUES (62, 'e-3d113f-a-1', '2030-01-31 13:00:00+00', 'job.submitted', 'Accepted into the scaling group default.');
INSERT INTO public.job_events VALUES (63, 'e-3d113f-a-1', '2030-01-31 13:00:00+00', 'job.gate-opened', 'Released to gb. Launched by the ensemble e on its member m. Sampling each group in turn, until 3 have ended.');
INSERT INTO public.job_logs VALUES ('red/done', 1, '\x69742773206e61c3af76650a');
INSERT INTO public.job_logs VALUES ('red/failed', 1, '\x74727920310a');
INSERT INTO public.job_logs VALUES ('red/failed', 2, '\x74727920320a');
INSERT INTO public.jobs VALUES (2, 'red/homeless', 3, 'ended', 'Completed', 'red', 'de', 0.25, 1, 0, 0, NULL, '2030-01-31 13:00:00+00', 0.00725, 0.2175, 0.116, '{"spec":{"job_id":"homeless","team":"red","pod_sets":[{"size":{"cpu":0.25,"mem_gb":1.0,"gpu":0.0},"count":1}],"runs_as":{"image":"busybox:latest","command":[],"env":{},"mounts":[],"service_account":null,"privileged":false,"node_selector":{},"tolerations":[],"ssh_keys":null,"mode":"single-node","per_pod":1,"share":null,"kind":"command"},"runtime_minutes":60.0,"asked":null,"max_runtime_minutes":null,"series":null,"not_before":null,"after":[],"deadline":null,"deadline_minutes":null,"priority":0,"preemptible":false,"gpu_type":[],"retries":0,"migratable":false,"pausable":false,"checkpoint_seconds":30,"scaling_group":"default","affinity_clusters":[],"may_run_locally":false,"home_cluster":null,"data_gb":0.0,"namespace":null,"user":"red","user_verified":false,"project":"default"},"key":"red/homeless","run_of":null,"digest":"163899248b1ae42c384b2643091765f4ba8c197433ae4a92bad9feb530861673","submitted_at":"2030-01-31T12:02:00Z","first_estimate_g":0.12,"expected":{"series":"","is_stated":false,"usual_minutes":null,"high_minutes":0.0,"least_minutes":0.0,"runs":0,"team_runs":0,"is_precaution":false},"watts_ratio":1.0,"version":3,"state":"ended","result":"Completed","hurried":false,"restored":false,"held":false,"plan":{"place":{"cluster":"de","start":"2030-01-31T12:02:00Z","gpu_type":null},"made_at":"2030-01-31T12:02:00Z","estimated_co2_g":12.0,"is_late":false,"reason":"It is clean then.","alternatives":[],"is_brief":false,"parts":[]},"move":null,"resumes_at":null,"preempted_by":[],"awaits":[],"keeps_to_gpu_type":false,"step":null,"retried_at":null,"attempts_before_retry":0,"earlier_receipt":null,"blocked":"","fits":{},"attempts":[{"run":{"run_id":"5c9af36046ab3ba7","job_id":"homeless","attempt":1,"namespace":null,"name":null,"team":"red"},"site":{"cluster":"de","zone":"DE","carbon_intensity":30.0,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},"opened_at":"2030-01-31T12:02:00Z","progress":"ended","message":"","started_at":"2030-01-31T12:02:00Z","ended_at":"2030-01-31T13:00:00Z","outcome":"succeeded","exit_code":null,"overran":false,"moved":false,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[],"pods":[]}],"homes":{"stated":null,"open":["de","gb"],"closed":[]},"baseline":{"sites":[{"cluster":"de","zone":"DE","carbon_intensity":30.0,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false}],"assumed":true,"gpu_sites":[]},"message":"","ended_at":"2030-01-31T13:00:00Z","receipt":{"energy_kwh":0.00725,"co2_g":0.2175,"move_g":0.0,"baseline_co2_g":0.116,"saved_g":-0.1015,"cost":0.0145,"baseline_cost":0.0145,"cost_basis":"actual","demand":{"cpu":0.25,"mem_gb":1.0,"gpu":0.0},"basis":"actual","energy_basis":"modelled","awaits_meters":false,"why_modelled":"","home_cluster":null,"baseline_assumed":true,"watts_assumed":false,"synthetic":false,"energy_model":"Modelled, not metered: (CPUs x watt_cpu + GPUs x watt_gpu) x PUE.","notes":[],"runs":[{"site":{"cluster":"de","zone":"DE","carbon_intensity":30.0,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":7.5,"intensity":30.0,"energy_kwh":0.00725,"co2_g":0.2175,"basis":"actual","source":"fixed","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":0.0145}],"moves":[],"baseline":[{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":1.2,"intensity":100.0,"energy_kwh":0.00116,"co2_g":0.116,"basis":"actual","source":"test","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":0.0145}],"passed_over":[{"site":{"cluster":"de","zone":"DE","carbon_intensity":30.0,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":7.5,"intensity":30.0,"energy_kwh":0.00725,"co2_g":0.2175,"basis":"actual","source":"fixed","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":0.0145}]},"settle_at":null}', NULL, NULL, -0.1015, NULL, false, 'homeless', NULL, NULL, NULL, NULL, 0.0145, 0.0145);
INSERT INTO public.jobs VALUES (1, 'red/away', 3, 'ended', 'Completed', 'red', 'de', 0.25, 1, 0, 0, NULL, '2030-01-31 13:00:00+00', 0.00725, 0.2175, 0.116, '{"spec":{"job_id":"away","team":"red","pod_sets":[{"size":{"cpu":0.25,"mem_gb":1.0,"gpu":0.0},"count":1}],"runs_as":{"image":"busybox:latest","command":[],"env":{},"mounts":[],"service_account":null,"privileged":false,"node_selector":{},"tolerations":[],"ssh_keys":null,"mode":"single-node","per_pod":1,"share":null,"kind":"command"},"runtime_minutes":60.0,"asked":null,"max_runtime_minutes":null,"series":null,"not_before":null,"after":[],"deadline":null,"deadline_minutes":null,"priority":0,"preemptible":false,"gpu_type":[],"retries":0,"migratable":false,"pausable":false,"checkpoint_seconds":30,"scaling_group":"default","affinity_clusters":[],"may_run_locally":false,"home_cluster":"gb","data_gb":500.0,"namespace":null,"user":"red","user_verified":false,"project":"default"},"key":"red/away","run_of":null,"digest":"d99d1a45c9c0a05380382d5836a18499fbf639bd0aaf4fe9353b2e6fc7060f32","submitted_at":"2030-01-31T12:02:00Z","first_estimate_g":0.12,"expected":{"series":"","is_stated":false,"usual_minutes":null,"high_minutes":0.0,"least_minutes":0.0,"runs":0,"team_runs":0,"is_precaution":false},"watts_ratio":1.0,"version":3,"state":"ended","result":"Completed","hurried":false,"restored":false,"held":false,"plan":{"place":{"cluster":"de","start":"2030-01-31T12:02:00Z","gpu_type":null},"made_at":"2030-01-31T12:02:00Z","estimated_co2_g":12.0,"is_late":false,"reason":"It is clean then.","alternatives":[],"is_brief":false,"parts":[]},"move":null,"resumes_at":null,"preempted_by":[],"awaits":[],"keeps_to_gpu_type":false,"step":null,"retried_at":null,"attempts_before_retry":0,"earlier_receipt":null,"blocked":"","fits":{},"attempts":[{"run":{"run_id":"ab8ebfa7d41767dd","job_id":"away","attempt":1,"namespace":null,"name":null,"team":"red"},"site":{"cluster":"de","zone":"DE","carbon_intensity":30.0,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},"opened_at":"2030-01-31T12:02:00Z","progress":"ended","message":"","started_at":"2030-01-31T12:02:00Z","ended_at":"2030-01-31T13:00:00Z","outcome":"succeeded","exit_code":null,"overran":false,"moved":false,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[],"pods":[]}],"homes":{"stated":"gb","open":["de","gb"],"closed":[]},"baseline":{"sites":[{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false}],"assumed":false,"gpu_sites":[]},"message":"","ended_at":"2030-01-31T13:00:00Z","receipt":{"energy_kwh":0.00725,"co2_g":0.2175,"move_g":100.0,"baseline_co2_g":0.116,"saved_g":-100.1015,"cost":10.0145,"baseline_cost":0.0145,"cost_basis":"actual","demand":{"cpu":0.25,"mem_gb":1.0,"gpu":0.0},"basis":"actual","energy_basis":"modelled","awaits_meters":false,"why_modelled":"","home_cluster":"gb","baseline_assumed":false,"watts_assumed":false,"synthetic":false,"energy_model":"Modelled, not metered: (CPUs x watt_cpu + GPUs x watt_gpu) x PUE.","notes":[],"runs":[{"site":{"cluster":"de","zone":"DE","carbon_intensity":30.0,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":7.5,"intensity":30.0,"energy_kwh":0.00725,"co2_g":0.2175,"basis":"actual","source":"fixed","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":0.0145}],"moves":[{"origin":"gb","target":"de","data_gb":500.0,"co2_g":100.0,"egress_gb":0.02,"cost":10.0}],"baseline":[{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":1.2,"intensity":100.0,"energy_kwh":0.00116,"co2_g":0.116,"basis":"actual","source":"test","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":0.0145}],"passed_over":[]},"settle_at":null}', NULL, NULL, -100.1015, NULL, false, 'away', NULL, NULL, NULL, NULL, 10.0145, 0.0145);
INSERT INTO public.jobs VALUES (11, 'red/step', 0, 'waiting', 'Pending', 'red', NULL, 4, 8, 0, 1.92, '2030-02-02 12:00:00+00', NULL, NULL, NULL, NULL, '{"spec":{"job_id":"step","team":"red","pod_sets":[{"size":{"cpu":4.0,"mem_gb":8.0,"gpu":0.0}}],"runs_as":{"image":"busybox:latest","kind":"command"},"runtime_minutes":60.0,"series":"nightly","after":["waiting"],"deadline":"2030-02-02T13:00:00Z","deadline_minutes":2880.0,"pausable":true,"may_run_locally":false,"user":"red","project":"default"},"key":"red/step","digest":"f060652a7d979797300669fdd42e7e9522dd412feff119eb9010f7c30970a490","submitted_at":"2030-01-31T13:00:00Z","first_estimate_g":1.92,"expected":{"series":"nightly","is_stated":false,"high_minutes":90.63,"team_runs":5},"step":{"after":["red/waiting"],"waits_for":["red/waiting"]},"homes":{"open":["de","gb"]}}', NULL, NULL, NULL, NULL, NULL, 'step', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES (8, 'red/waiting', 1, 'waiting', 'Pending', 'red', NULL, 4, 8, 0, 12, '2030-02-01 11:02:00+00', NULL, NULL, NULL, NULL, '{"spec":{"job_id":"waiting","team":"red","pod_sets":[{"size":{"cpu":4.0,"mem_gb":8.0,"gpu":0.0}}],"runs_as":{"image":"busybox:latest","kind":"command"},"runtime_minutes":60.0,"deadline":"2030-02-01T12:02:00Z","deadline_minutes":1440.0,"may_run_locally":false,"home_cluster":"gb","user":"red","project":"default"},"key":"red/waiting","digest":"d1156e99f0336fec490445e547fbd9f17a3e83fb45e88f6b6e4bd24116a015a9","submitted_at":"2030-01-31T12:02:00Z","first_estimate_g":1.92,"expected":{"is_stated":false},"version":1,"plan":{"place":{"cluster":"de","start":"2030-01-31T22:00:00Z"},"made_at":"2030-01-31T12:02:00Z","estimated_co2_g":12.0,"reason":"It is clean then."},"step":{"followers":["red/step"],"needed_by":"2030-02-02T12:00:00Z"},"homes":{"stated":"gb","open":["de","gb"]}}', NULL, NULL, NULL, NULL, NULL, 'waiting', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES (4, 'red/unsettled', 3, 'ended', 'Completed', 'red', 'de', 0.25, 1, 0, 0, '2030-01-31 13:00:01+00', '2030-01-31 13:00:00+00', 0.00725, 0.2175, 0.116, '{"spec":{"job_id":"unsettled","team":"red","pod_sets":[{"size":{"cpu":0.25,"mem_gb":1.0,"gpu":0.0},"count":1}],"runs_as":{"image":"busybox:latest","command":[],"env":{},"mounts":[],"service_account":null,"privileged":false,"node_selector":{},"tolerations":[],"ssh_keys":null,"mode":"single-node","per_pod":1,"share":null,"kind":"command"},"runtime_minutes":60.0,"asked":null,"max_runtime_minutes":null,"series":null,"not_before":null,"after":[],"deadline":null,"deadline_minutes":null,"priority":0,"preemptible":false,"gpu_type":[],"retries":0,"migratable":false,"pausable":false,"checkpoint_seconds":30,"scaling_group":"default","affinity_clusters":[],"may_run_locally":false,"home_cluster":"gb","data_gb":0.0,"namespace":null,"user":"red","user_verified":false,"project":"default"},"key":"red/unsettled","run_of":null,"digest":"37f0af4e4866dcbe5b2b4744c5f55d029b61750bbd8a74ce90139572d0eea071","submitted_at":"2030-01-31T12:02:00Z","first_estimate_g":0.12,"expected":{"series":"","is_stated":false,"usual_minutes":null,"high_minutes":0.0,"least_minutes":0.0,"runs":0,"team_runs":0,"is_precaution":false},"watts_ratio":1.0,"version":3,"state":"ended","result":"Completed","hurried":false,"restored":false,"held":false,"plan":{"place":{"cluster":"de","start":"2030-01-31T12:02:00Z","gpu_type":null},"made_at":"2030-01-31T12:02:00Z","estimated_co2_g":12.0,"is_late":false,"reason":"It is clean then.","alternatives":[],"is_brief":false,"parts":[]},"move":null,"resumes_at":null,"preempted_by":[],"awaits":[],"keeps_to_gpu_type":false,"step":null,"retried_at":null,"attempts_before_retry":0,"earlier_receipt":null,"blocked":"","fits":{},"attempts":[{"run":{"run_id":"ae10d86305604e5d","job_id":"unsettled","attempt":1,"namespace":null,"name":null,"team":"red"},"site":{"cluster":"de","zone":"DE","carbon_intensity":30.0,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},"opened_at":"2030-01-31T12:02:00Z","progress":"ended","message":"","started_at":"2030-01-31T12:02:00Z","ended_at":"2030-01-31T13:00:00Z","outcome":"succeeded","exit_code":null,"overran":false,"moved":false,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[],"pods":[]}],"homes":{"stated":"gb","open":["de","gb"],"closed":[]},"baseline":{"sites":[{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false}],"assumed":false,"gpu_sites":[]},"message":"","ended_at":"2030-01-31T13:00:00Z","receipt":{"energy_kwh":0.00725,"co2_g":0.2175,"move_g":0.0,"baseline_co2_g":0.116,"saved_g":-0.1015,"cost":0.0145,"baseline_cost":0.0145,"cost_basis":"actual","demand":{"cpu":0.25,"mem_gb":1.0,"gpu":0.0},"basis":"forecast","energy_basis":"modelled","awaits_meters":false,"why_modelled":"","home_cluster":"gb","baseline_assumed":false,"watts_assumed":false,"synthetic":false,"energy_model":"Modelled, not metered: (CPUs x watt_cpu + GPUs x watt_gpu) x PUE.","notes":[],"runs":[{"site":{"cluster":"de","zone":"DE","carbon_intensity":30.0,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":7.5,"intensity":30.0,"energy_kwh":0.00725,"co2_g":0.2175,"basis":"actual","source":"fixed","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":0.0145}],"moves":[],"baseline":[{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":1.2,"intensity":100.0,"energy_kwh":0.00116,"co2_g":0.116,"basis":"forecast","source":"test","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":0.0145}],"passed_over":[]},"settle_at":"2030-01-31T13:00:01Z"}', NULL, NULL, -0.1015, NULL, false, 'unsettled', NULL, NULL, NULL, NULL, 0.0145, 0.0145);
INSERT INTO public.jobs VALUES (3, 'red/filled', 3, 'ended', 'Completed', 'red', 'de', 0.25, 1, 0, 0, NULL, '2030-01-31 13:00:00+00', 0.00725, 0.2175, NULL, '{"spec":{"job_id":"filled","team":"red","pod_sets":[{"size":{"cpu":0.25,"mem_gb":1.0,"gpu":0.0},"count":1}],"runs_as":{"image":"busybox:latest","command":[],"env":{},"mounts":[],"service_account":null,"privileged":false,"node_selector":{},"tolerations":[],"ssh_keys":null,"mode":"single-node","per_pod":1,"share":null,"kind":"command"},"runtime_minutes":60.0,"asked":null,"max_runtime_minutes":null,"series":null,"not_before":null,"after":[],"deadline":null,"deadline_minutes":null,"priority":0,"preemptible":false,"gpu_type":[],"retries":0,"migratable":false,"pausable":false,"checkpoint_seconds":30,"scaling_group":"default","affinity_clusters":[],"may_run_locally":false,"home_cluster":"gb","data_gb":0.0,"namespace":null,"user":"red","user_verified":false,"project":"default"},"key":"red/filled","run_of":null,"digest":"37f0af4e4866dcbe5b2b4744c5f55d029b61750bbd8a74ce90139572d0eea071","submitted_at":"2030-01-31T12:02:00Z","first_estimate_g":0.12,"expected":{"series":"","is_stated":false,"usual_minutes":null,"high_minutes":0.0,"least_minutes":0.0,"runs":0,"team_runs":0,"is_precaution":false},"watts_ratio":1.0,"version":3,"state":"ended","result":"Completed","hurried":false,"restored":false,"held":false,"plan":{"place":{"cluster":"de","start":"2030-01-31T12:02:00Z","gpu_type":null},"made_at":"2030-01-31T12:02:00Z","estimated_co2_g":12.0,"is_late":false,"reason":"It is clean then.","alternatives":[],"is_brief":false,"parts":[]},"move":null,"resumes_at":null,"preempted_by":[],"awaits":[],"keeps_to_gpu_type":false,"step":null,"retried_at":null,"attempts_before_retry":0,"earlier_receipt":null,"blocked":"","fits":{},"attempts":[{"run":{"run_id":"a416dcea39556586","job_id":"filled","attempt":1,"namespace":null,"name":null,"team":"red"},"site":{"cluster":"de","zone":"DE","carbon_intensity":30.0,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},"opened_at":"2030-01-31T12:02:00Z","progress":"ended","message":"","started_at":"2030-01-31T12:02:00Z","ended_at":"2030-01-31T13:00:00Z","outcome":"succeeded","exit_code":null,"overran":false,"moved":false,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[],"pods":[]}],"homes":{"stated":"gb","open":["de","gb"],"closed":[]},"baseline":{"sites":[{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false}],"assumed":false,"gpu_sites":[]},"message":"","ended_at":"2030-01-31T13:00:00Z","receipt":{"energy_kwh":0.00725,"co2_g":0.2175,"move_g":0.0,"baseline_co2_g":null,"saved_g":null,"cost":0.0145,"baseline_cost":null,"cost_basis":"actual","demand":{"cpu":0.25,"mem_gb":1.0,"gpu":0.0},"basis":"actual","energy_basis":"modelled","awaits_meters":false,"why_modelled":"","home_cluster":"gb","baseline_assumed":false,"watts_assumed":false,"synthetic":false,"energy_model":"Modelled, not metered: (CPUs x watt_cpu + GPUs x watt_gpu) x PUE.","notes":["No saving is counted: some of the carbon of GB is unknown, and was filled in."],"runs":[{"site":{"cluster":"de","zone":"DE","carbon_intensity":30.0,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":7.5,"intensity":30.0,"energy_kwh":0.00725,"co2_g":0.2175,"basis":"actual","source":"fixed","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":0.0145}],"moves":[],"baseline":[{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":1.2,"intensity":100.0,"energy_kwh":0.00116,"co2_g":0.116,"basis":"actual","source":"test","synthetic":false,"filled":true,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":0.0145}],"passed_over":[]},"settle_at":null}', NULL, NULL, NULL, NULL, false, 'filled', NULL, NULL, NULL, NULL, 0.0145, NULL);
INSERT INTO public.jobs VALUES (5, 'red/done', 4, 'ended', 'Completed', 'red', 'gb', 4, 8, 1, 0, NULL, '2030-01-31 13:00:00+00', 0.30856, 30.856, 30.856, '{"spec":{"job_id":"done","team":"red","pod_sets":[{"size":{"cpu":4.0,"mem_gb":8.0,"gpu":1.0},"count":1}],"runs_as":{"image":"busybox:latest","command":["echo","it''s naïve"],"env":{"MODE":"full"},"mounts":[{"path":"/data","claim":"datasets","host_path":null,"sub_path":null,"read_only":true,"vfolder":"datasets","mode":"ro"}],"service_account":null,"privileged":false,"node_selector":{},"tolerations":[],"ssh_keys":null,"mode":"single-node","per_pod":1,"share":null,"kind":"command"},"runtime_minutes":60.0,"asked":null,"max_runtime_minutes":null,"series":null,"not_before":null,"after":[],"deadline":null,"deadline_minutes":null,"priority":0,"preemptible":false,"gpu_type":[],"retries":0,"migratable":false,"pausable":false,"checkpoint_seconds":30,"scaling_group":"default","affinity_clusters":[],"may_run_locally":false,"home_cluster":"gb","data_gb":0.0,"namespace":null,"user":"red","user_verified":false,"project":"default"},"key":"red/done","run_of":null,"digest":"09cfd8c37774e085b2bcbf1156f25c3268213b721a7e575242643903f60f1182","submitted_at":"2030-01-31T12:02:00Z","first_estimate_g":31.92,"expected":{"series":"program/e9255019c81d69eb","is_stated":false,"usual_minutes":null,"high_minutes":0.0,"least_minutes":0.0,"runs":0,"team_runs":0,"is_precaution":false},"watts_ratio":1.0,"version":4,"state":"ended","result":"Completed","hurried":false,"restored":false,"held":false,"plan":{"place":{"cluster":"gb","start":"2030-01-31T12:02:00Z","gpu_type":null},"made_at":"2030-01-31T12:02:00Z","estimated_co2_g":12.0,"is_late":false,"reason":"It is clean then.","alternatives":[{"cluster":"de","start":null,"co2_g":null,"reason":"it needs 1 GPUs; de has 0 GPUs"}],"is_brief":false,"parts":[]},"move":null,"resumes_at":null,"preempted_by":[],"awaits":[],"keeps_to_gpu_type":false,"step":null,"retried_at":null,"attempts_before_retry":0,"earlier_receipt":null,"blocked":"","fits":{"de":{"lacks":"","unverified":"","has_nodes":true,"no_node":"","fits_tainted":false,"gpu_types":null,"size":null,"sized_by":""},"gb":{"lacks":"","unverified":"","has_nodes":true,"no_node":"","fits_tainted":false,"gpu_types":null,"size":null,"sized_by":""}},"attempts":[{"run":{"run_id":"a1d80a7da90279f3","job_id":"done","attempt":1,"namespace":null,"name":null,"team":"red"},"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},"opened_at":"2030-01-31T12:02:00Z","progress":"ended","message":"","started_at":"2030-01-31T12:02:00Z","ended_at":"2030-01-31T13:00:00Z","outcome":"succeeded","exit_code":0,"overran":false,"moved":false,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[],"pods":[]}],"homes":{"stated":"gb","open":["gb"],"closed":[]},"baseline":{"sites":[{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false}],"assumed":false,"gpu_sites":[]},"message":"","ended_at":"2030-01-31T13:00:00Z","receipt":{"energy_kwh":0.30856,"co2_g":30.856,"move_g":0.0,"baseline_co2_g":30.856,"saved_g":0.0,"cost":2.1266666666667,"baseline_cost":2.1266666666667,"cost_basis":"actual","demand":{"cpu":4.0,"mem_gb":8.0,"gpu":1.0},"basis":"actual","energy_basis":"modelled","awaits_meters":false,"why_modelled":"","home_cluster":"gb","baseline_assumed":false,"watts_assumed":false,"synthetic":false,"energy_model":"Modelled, not metered: (CPUs x watt_cpu + GPUs x watt_gpu) x PUE.","notes":[],"runs":[{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":319.2,"intensity":100.0,"energy_kwh":0.30856,"co2_g":30.856,"basis":"actual","source":"test","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":2.0,"cost":2.1266666666667}],"moves":[],"baseline":[{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":319.2,"intensity":100.0,"energy_kwh":0.30856,"co2_g":30.856,"basis":"actual","source":"test","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":2.0,"cost":2.1266666666667}],"passed_over":[]},"settle_at":null}', NULL, NULL, 0, NULL, false, 'done', NULL, NULL, NULL, NULL, 2.1266666666667, 2.1266666666667);
INSERT INTO public.jobs VALUES (13, 'blue/dear', 0, 'waiting', 'Pending', 'blue', NULL, 1, 8, 0, 0.008, '2030-02-02 12:59:00+00', NULL, NULL, NULL, NULL, '{"spec":{"job_id":"dear","team":"blue","pod_sets":[{"size":{"cpu":1.0,"mem_gb":8.0,"gpu":0.0}}],"runs_as":{"image":"busybox:latest","kind":"command"},"runtime_minutes":1.0,"deadline":"2030-02-02T13:00:00Z","deadline_minutes":2880.0,"may_run_locally":false,"user":"blue","project":"default"},"key":"blue/dear","digest":"8dfdfc0c7eefe6623a98daec69bea7565e67c43e1ee8ac4ae32e0b43bcd151eb","submitted_at":"2030-01-31T13:00:00Z","first_estimate_g":0.008,"expected":{"high_minutes":1.5,"is_precaution":true},"homes":{"open":["de","gb"]}}', NULL, NULL, NULL, NULL, NULL, 'dear', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES (9, 'red/cancelled', 1, 'ended', 'Cancelled', 'red', NULL, 4, 8, 0, 0, NULL, '2030-01-31 12:02:00+00', NULL, NULL, NULL, '{"spec":{"job_id":"cancelled","team":"red","pod_sets":[{"size":{"cpu":4.0,"mem_gb":8.0,"gpu":0.0}}],"runs_as":{"image":"busybox:latest","kind":"command"},"runtime_minutes":60.0,"deadline":"2030-02-01T12:02:00Z","deadline_minutes":1440.0,"may_run_locally":false,"home_cluster":"gb","user":"red","project":"default"},"key":"red/cancelled","digest":"d1156e99f0336fec490445e547fbd9f17a3e83fb45e88f6b6e4bd24116a015a9","submitted_at":"2030-01-31T12:02:00Z","first_estimate_g":1.92,"expected":{"is_stated":false},"version":1,"state":"ended","result":"Cancelled","plan":{"place":{"cluster":"de","start":"2030-01-31T22:00:00Z"},"made_at":"2030-01-31T12:02:00Z","estimated_co2_g":12.0,"reason":"It is clean then."},"homes":{"stated":"gb","open":["de","gb"]},"message":"Cancelled while waiting.","ended_at":"2030-01-31T12:02:00Z"}', NULL, NULL, NULL, NULL, NULL, 'cancelled', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES (7, 'red/running', 2, 'running', 'Running', 'red', 'de', 4, 8, 0, 12, '2030-01-31 22:02:01+00', NULL, NULL, NULL, NULL, '{"spec":{"job_id":"running","team":"red","pod_sets":[{"size":{"cpu":4.0,"mem_gb":8.0,"gpu":0.0},"count":1}],"runs_as":{"image":"busybox:latest","command":[],"env":{},"mounts":[],"service_account":null,"privileged":false,"node_selector":{},"tolerations":[],"ssh_keys":null,"mode":"single-node","per_pod":1,"share":null,"kind":"command"},"runtime_minutes":600.0,"asked":null,"max_runtime_minutes":null,"series":null,"not_before":null,"after":[],"deadline":null,"deadline_minutes":null,"priority":0,"preemptible":false,"gpu_type":[],"retries":0,"migratable":false,"pausable":false,"checkpoint_seconds":30,"scaling_group":"default","affinity_clusters":[],"may_run_locally":false,"home_cluster":"gb","data_gb":0.0,"namespace":null,"user":"red","user_verified":false,"project":"default"},"key":"red/running","run_of":null,"digest":"35b0e7c649bb367f60cd0b6cd30a1b7b886fad2dbe60b5245944a1c35fc3d578","submitted_at":"2030-01-31T12:02:00Z","first_estimate_g":19.2,"expected":{"series":"","is_stated":true,"usual_minutes":null,"high_minutes":900.0,"least_minutes":0.0,"runs":0,"team_runs":0,"is_precaution":true},"watts_ratio":1.0,"version":2,"state":"running","result":null,"hurried":false,"restored":false,"held":false,"plan":{"place":{"cluster":"de","start":"2030-01-31T12:02:00Z","gpu_type":null},"made_at":"2030-01-31T12:02:00Z","estimated_co2_g":12.0,"is_late":false,"reason":"It is clean then.","alternatives":[],"is_brief":false,"parts":[]},"move":null,"resumes_at":null,"preempted_by":[],"awaits":[],"keeps_to_gpu_type":false,"step":null,"retried_at":null,"attempts_before_retry":0,"earlier_receipt":null,"blocked":"","fits":{},"attempts":[{"run":{"run_id":"e6cfab356cfcafc7","job_id":"running","attempt":1,"namespace":null,"name":null,"team":"red"},"site":{"cluster":"de","zone":"DE","carbon_intensity":30.0,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},"opened_at":"2030-01-31T12:02:00Z","progress":"running","message":"","started_at":"2030-01-31T12:02:00Z","ended_at":null,"outcome":null,"exit_code":null,"overran":false,"moved":false,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[],"pods":[]}],"homes":{"stated":"gb","open":["de","gb"],"closed":[]},"baseline":{"sites":[{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false}],"assumed":false,"gpu_sites":[]},"message":"","ended_at":null,"receipt":null,"settle_at":null}', NULL, NULL, NULL, NULL, NULL, 'running', NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES (10, 'manifest', 1, 'waiting', 'Pending', 'admin', NULL, 0.5, 1, 0, 0.45, '2030-02-01 11:02:00+00', NULL, NULL, NULL, NULL, '{"spec":{"job_id":"manifest","team":"admin","pod_sets":[{"size":{"cpu":0.5,"mem_gb":1.0,"gpu":0.0}}],"runs_as":{"manifest":{"job":{"apiVersion":"batch/v1","kind":"Job","metadata":{"name":"manifest"},"spec":{"template":{"spec":{"restartPolicy":"Never","containers":[{"name":"main","image":"busybox","resources":{"requests":{"cpu":"500m"}}}]}}}},"name":"manifest","images":["busybox"],"placement":{"size":{"cpu":0.5,"mem_gb":0.0,"gpu":0.0},"parts":{"containers":[{"resources":{"requests":{"cpu":0.5}}}]}},"notes":["The container main is counted at a default of 1 GiB of memory","It names no home cluster, so it may run on any that has what it needs"]},"kind":"manifest"},"runtime_minutes":60.0,"deadline":"2030-02-01T12:02:00Z","deadline_minutes":1440.0,"may_run_locally":false,"user":"admin","project":"default"},"key":"manifest","digest":"a23036ea0d6ab89305824c4f68173260f0a0b2911b9f43a0d7939a1aff14ee5a","submitted_at":"2030-01-31T12:02:00Z","first_estimate_g":0.45,"expected":{"series":"program/bf73c7da9562cb5b","is_stated":false},"version":1,"fits":{"de":{"has_nodes":true},"gb":{"has_nodes":true}},"homes":{"open":["de","gb"]}}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES (6, 'red/failed', 4, 'ended', 'Failed', 'red', 'gb', 4.2, 8.4, 0, 0, NULL, '2030-01-31 13:00:00+00', 0.019488, 1.9488, 1.9488, '{"spec":{"job_id":"failed","team":"red","pod_sets":[{"size":{"cpu":4.2,"mem_gb":8.4,"gpu":0.0},"count":1}],"runs_as":{"image":"busybox:latest","command":[],"env":{},"mounts":[],"service_account":null,"privileged":false,"node_selector":{},"tolerations":[],"ssh_keys":null,"mode":"single-node","per_pod":1,"share":null,"kind":"command"},"runtime_minutes":60.0,"asked":{"cpu":4.0,"mem_gb":8.0,"gpu":0.0},"max_runtime_minutes":null,"series":null,"not_before":null,"after":[],"deadline":null,"deadline_minutes":null,"priority":0,"preemptible":false,"gpu_type":[],"retries":1,"migratable":false,"pausable":false,"checkpoint_seconds":30,"scaling_group":"research","affinity_clusters":[],"may_run_locally":false,"home_cluster":"gb","data_gb":0.0,"namespace":null,"user":"red","user_verified":false,"project":"default"},"key":"red/failed","run_of":null,"digest":"2c51fc2c33897cfc0b8031b96a871b58da7de5e6a31634b809eeec596dc6ec13","submitted_at":"2030-01-31T12:02:00Z","first_estimate_g":2.016,"expected":{"series":"","is_stated":false,"usual_minutes":null,"high_minutes":0.0,"least_minutes":0.0,"runs":0,"team_runs":0,"is_precaution":false},"watts_ratio":1.0,"version":4,"state":"ended","result":"Failed","hurried":false,"restored":false,"held":false,"plan":{"place":{"cluster":"gb","start":"2030-01-31T13:00:00Z","gpu_type":null},"made_at":"2030-01-31T13:00:00Z","estimated_co2_g":12.0,"is_late":false,"reason":"It is clean then.","alternatives":[],"is_brief":false,"parts":[]},"move":null,"resumes_at":null,"preempted_by":[],"awaits":[],"keeps_to_gpu_type":false,"step":null,"retried_at":null,"attempts_before_retry":0,"earlier_receipt":null,"blocked":"","fits":{},"attempts":[{"run":{"run_id":"453ccedbd5365324","job_id":"failed","attempt":1,"namespace":null,"name":null,"team":"red"},"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},"opened_at":"2030-01-31T12:02:00Z","progress":"ended","message":"","started_at":"2030-01-31T12:02:00Z","ended_at":"2030-01-31T13:00:00Z","outcome":"failed","exit_code":3,"overran":false,"moved":false,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[],"pods":[]},{"run":{"run_id":"eb62042138df6e4a","job_id":"failed","attempt":2,"namespace":null,"name":null,"team":"red"},"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},"opened_at":"2030-01-31T13:00:00Z","progress":"ended","message":"","started_at":"2030-01-31T13:00:00Z","ended_at":"2030-01-31T13:00:00Z","outcome":"failed","exit_code":3,"overran":false,"moved":false,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[],"pods":[]}],"homes":{"stated":"gb","open":["gb"],"closed":[]},"baseline":{"sites":[{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false}],"assumed":false,"gpu_sites":[]},"message":"Attempt 2 failed on gb: exit code 3.","ended_at":"2030-01-31T13:00:00Z","receipt":{"energy_kwh":0.019488,"co2_g":1.9488,"move_g":0.0,"baseline_co2_g":1.9488,"saved_g":0.0,"cost":0.203,"baseline_cost":0.203,"cost_basis":"actual","demand":{"cpu":4.2,"mem_gb":8.4,"gpu":0.0},"basis":"actual","energy_basis":"modelled","awaits_meters":false,"why_modelled":"","home_cluster":"gb","baseline_assumed":false,"watts_assumed":false,"synthetic":false,"energy_model":"Modelled, not metered: (CPUs x watt_cpu + GPUs x watt_gpu) x PUE.","notes":[],"runs":[{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":20.16,"intensity":100.0,"energy_kwh":0.019488,"co2_g":1.9488,"basis":"actual","source":"test","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":0.203},{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},"start":"2030-01-31T13:00:00Z","end":"2030-01-31T13:00:00Z","watts":20.16,"intensity":100.0,"energy_kwh":0.0,"co2_g":0.0,"basis":"actual","source":"test","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":0.0}],"moves":[],"baseline":[{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":20.16,"intensity":100.0,"energy_kwh":0.019488,"co2_g":1.9488,"basis":"actual","source":"test","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":0.203}],"passed_over":[]},"settle_at":null}', NULL, NULL, 0, NULL, false, 'failed', NULL, NULL, NULL, NULL, 0.203, 0.203);
INSERT INTO public.jobs VALUES (12, 'workload', 0, 'waiting', 'Pending', 'admin', NULL, 7, 4, 0, 16.8, '2030-02-02 11:30:00+00', NULL, NULL, NULL, NULL, '{"spec":{"job_id":"workload","team":"admin","pod_sets":[{"size":{"cpu":1.0,"mem_gb":1.0,"gpu":0.0}},{"size":{"cpu":2.0,"mem_gb":1.0,"gpu":0.0},"count":3}],"runs_as":{"kind":"workload","in_place":{"uid":"workload","created_at":"2030-01-31T12:00:00Z"},"terms":{"source":"uid","namespace":"shop","name":"workload","pod_sets":[{"size":{"cpu":1.0,"mem_gb":1.0,"gpu":0.0},"count":1},{"size":{"cpu":2.0,"mem_gb":1.0,"gpu":0.0},"count":3}],"queue":"main","takes":{"cpu":7.0,"mem_gb":0.0,"gpu":0.0},"is_held":true},"image":"busybox:latest","node_selector":{}},"runtime_minutes":30.0,"deadline":"2030-02-02T12:00:00Z","deadline_minutes":2820.0,"affinity_clusters":["gb"],"may_run_locally":false,"home_cluster":"gb","namespace":"shop","user":"admin","project":"default"},"key":"workload","digest":"0e5ab794dee64665760b3552244011df263ae214dc77807b98727cb121a564c6","submitted_at":"2030-01-31T12:00:00Z","first_estimate_g":16.8,"expected":{"high_minutes":45.0,"is_precaution":true},"homes":{"stated":"gb","open":["gb"]}}', NULL, 'kueue/uid', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES (14, 'e-3d113f-a-0', 0, 'released', 'Pending', 'admin', 'gb', 1, 1, 0, 0.48, NULL, NULL, NULL, NULL, NULL, '{"spec":{"job_id":"e-3d113f-a-0","team":"admin","pod_sets":[{"size":{"cpu":1.0,"mem_gb":1.0,"gpu":0.0},"count":1}],"runs_as":{"image":"busybox:latest","command":[],"env":{"LOWTIDE_ENSEMBLE":"e","LOWTIDE_GROUP":"a","LOWTIDE_MEMBER":"m","LOWTIDE_TASK_INDEX":"0"},"mounts":[],"service_account":null,"privileged":false,"node_selector":{},"tolerations":[],"ssh_keys":null,"mode":"single-node","per_pod":1,"share":null,"kind":"task","of":{"ensemble":"e","group":"a","member":"m","node_selector":{}}},"runtime_minutes":60.0,"asked":null,"max_runtime_minutes":null,"series":null,"not_before":null,"after":[],"deadline":null,"deadline_minutes":null,"priority":0,"preemptible":false,"gpu_type":[],"retries":0,"migratable":false,"pausable":false,"checkpoint_seconds":30,"scaling_group":"default","affinity_clusters":["gb"],"may_run_locally":true,"home_cluster":null,"data_gb":0.0,"namespace":null,"user":"admin","user_verified":false,"project":"default"},"key":"e-3d113f-a-0","run_of":null,"digest":"","submitted_at":"2030-01-31T13:00:00Z","first_estimate_g":0.48,"expected":null,"watts_ratio":1.0,"version":0,"state":"released","result":null,"hurried":false,"restored":false,"held":false,"plan":{"place":{"cluster":"gb","start":"2030-01-31T13:00:00Z","gpu_type":null},"made_at":"2030-01-31T13:00:00Z","estimated_co2_g":0.48,"is_late":false,"reason":"Launched by the ensemble e on its member m. Sampling each group in turn, until 3 have ended.","alternatives":[],"is_brief":false,"parts":[]},"move":null,"resumes_at":null,"preempted_by":[],"awaits":[],"keeps_to_gpu_type":false,"step":null,"retried_at":null,"attempts_before_retry":0,"earlier_receipt":null,"blocked":"","fits":{},"attempts":[{"run":{"run_id":"8627ba74bdc2f395","job_id":"e-3d113f-a-0","attempt":1,"namespace":null,"name":null,"team":"admin"},"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},"opened_at":"2030-01-31T13:00:00Z","progress":"ordered","message":"","started_at":null,"ended_at":null,"outcome":null,"exit_code":null,"overran":false,"moved":false,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[],"pods":[]}],"homes":{"stated":null,"open":["gb"],"closed":[]},"baseline":{"sites":[{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false}],"assumed":true,"gpu_sites":[]},"message":"","ended_at":null,"receipt":null,"settle_at":null}', 'e', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES (15, 'e-3d113f-a-1', 0, 'released', 'Pending', 'admin', 'gb', 1, 1, 0, 0.48, NULL, NULL, NULL, NULL, NULL, '{"spec":{"job_id":"e-3d113f-a-1","team":"admin","pod_sets":[{"size":{"cpu":1.0,"mem_gb":1.0,"gpu":0.0},"count":1}],"runs_as":{"image":"busybox:latest","command":[],"env":{"LOWTIDE_ENSEMBLE":"e","LOWTIDE_GROUP":"a","LOWTIDE_MEMBER":"m","LOWTIDE_TASK_INDEX":"1"},"mounts":[],"service_account":null,"privileged":false,"node_selector":{},"tolerations":[],"ssh_keys":null,"mode":"single-node","per_pod":1,"share":null,"kind":"task","of":{"ensemble":"e","group":"a","member":"m","node_selector":{}}},"runtime_minutes":60.0,"asked":null,"max_runtime_minutes":null,"series":null,"not_before":null,"after":[],"deadline":null,"deadline_minutes":null,"priority":0,"preemptible":false,"gpu_type":[],"retries":0,"migratable":false,"pausable":false,"checkpoint_seconds":30,"scaling_group":"default","affinity_clusters":["gb"],"may_run_locally":true,"home_cluster":null,"data_gb":0.0,"namespace":null,"user":"admin","user_verified":false,"project":"default"},"key":"e-3d113f-a-1","run_of":null,"digest":"","submitted_at":"2030-01-31T13:00:00Z","first_estimate_g":0.48,"expected":null,"watts_ratio":1.0,"version":0,"state":"released","result":null,"hurried":false,"restored":false,"held":false,"plan":{"place":{"cluster":"gb","start":"2030-01-31T13:00:00Z","gpu_type":null},"made_at":"2030-01-31T13:00:00Z","estimated_co2_g":0.48,"is_late":false,"reason":"Launched by the ensemble e on its member m. Sampling each group in turn, until 3 have ended.","alternatives":[],"is_brief":false,"parts":[]},"move":null,"resumes_at":null,"preempted_by":[],"awaits":[],"keeps_to_gpu_type":false,"step":null,"retried_at":null,"attempts_before_retry":0,"earlier_receipt":null,"blocked":"","fits":{},"attempts":[{"run":{"run_id":"01501a3bad75f0e5","job_id":"e-3d113f-a-1","attempt":1,"namespace":null,"name":null,"team":"admin"},"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},"opened_at":"2030-01-31T13:00:00Z","progress":"ordered","message":"","started_at":null,"ended_at":null,"outcome":null,"exit_code":null,"overran":false,"moved":false,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[],"pods":[]}],"homes":{"stated":null,"open":["gb"],"closed":[]},"baseline":{"sites":[{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false}],"assumed":true,"gpu_sites":[]},"message":"","ended_at":null,"receipt":null,"settle_at":null}', 'e', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES (16, 'december-retried', 0, 'ended', 'Completed', 'admin', 'de', 4, 8, 0, 0, NULL, '2029-12-22 13:17:00+00', 0.084806666666667, 31.682333333333, 22.355666666667, '{"spec":{"job_id":"december-retried","team":"admin","pod_sets":[{"size":{"cpu":4.0,"mem_gb":8.0,"gpu":0.0},"count":1}],"runs_as":{"image":"busybox:latest","command":[],"env":{},"mounts":[],"service_account":null,"privileged":false,"node_selector":{},"tolerations":[],"ssh_keys":null,"mode":"single-node","per_pod":1,"share":null,"kind":"command"},"runtime_minutes":60.0,"asked":null,"max_runtime_minutes":null,"series":null,"not_before":null,"after":[],"deadline":null,"deadline_minutes":null,"priority":0,"preemptible":false,"gpu_type":[],"retries":1,"migratable":false,"pausable":false,"checkpoint_seconds":30,"scaling_group":"default","affinity_clusters":[],"may_run_locally":true,"home_cluster":null,"data_gb":0.0,"namespace":null,"user":"admin","user_verified":false,"project":"default"},"key":"","run_of":null,"digest":"","submitted_at":"2030-01-31T12:00:00Z","first_estimate_g":20.02,"expected":null,"watts_ratio":1.0,"version":0,"state":"ended","result":"Completed","hurried":false,"restored":false,"held":false,"plan":{"place":{"cluster":"de","start":"2030-01-31T12:30:00Z","gpu_type":null},"made_at":"2030-01-31T12:00:00Z","estimated_co2_g":1.0,"is_late":false,"reason":"It is clean.","alternatives":[],"is_brief":false,"parts":[]},"move":null,"resumes_at":null,"preempted_by":[],"awaits":[],"keeps_to_gpu_type":false,"step":null,"retried_at":null,"attempts_before_retry":0,"earlier_receipt":null,"blocked":"","fits":{},"attempts":[{"run":{"run_id":"0000000000000000","job_id":"retried","attempt":1,"namespace":null,"name":null,"team":"admin"},"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null,"prices":null,"has_meters":false},"opened_at":"2030-01-31T12:00:00Z","progress":"ended","message":"","started_at":"2030-01-31T12:00:00Z","ended_at":"2030-01-31T12:20:00Z","outcome":"failed","exit_code":null,"overran":false,"moved":false,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[],"pods":[]},{"run":{"run_id":"0000000000000001","job_id":"retried","attempt":2,"namespace":null,"name":null,"team":"admin"},"site":{"cluster":"de","zone":"DE","carbon_intensity":350.0,"watt_cpu":11.0,"watt_gpu":250.0,"pue":1.3,"assumed":[],"gpu_type":null,"prices":null,"has_meters":false},"opened_at":"2030-01-31T12:30:00Z","progress":"ended","message":"","started_at":"2030-01-31T12:30:00Z","ended_at":"2030-01-31T13:17:00Z","outcome":"succeeded","exit_code":null,"overran":false,"moved":false,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[],"pods":[]}],"homes":{"stated":null,"open":["gb","de"],"closed":[]},"baseline":{"sites":[{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null,"prices":null,"has_meters":false},{"cluster":"de","zone":"DE","carbon_intensity":350.0,"watt_cpu":11.0,"watt_gpu":250.0,"pue":1.3,"assumed":[],"gpu_type":null,"prices":null,"has_meters":false}],"assumed":true,"gpu_sites":[]},"message":"","ended_at":"2029-12-22T13:17:00Z","receipt":{"energy_kwh":0.084806666666667,"co2_g":31.682333333333,"move_g":0.0,"baseline_co2_g":22.355666666667,"saved_g":-9.326666666666,"cost":null,"baseline_cost":null,"cost_basis":null,"demand":null,"basis":"actual","energy_basis":"modelled","awaits_meters":false,"why_modelled":"","home_cluster":null,"baseline_assumed":true,"watts_assumed":false,"synthetic":false,"energy_model":"Modelled, not metered: (CPUs x watt_cpu + GPUs x watt_gpu) x PUE.","notes":[],"runs":[{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null,"prices":null,"has_meters":false},"start":"2030-01-31T12:00:00Z","end":"2030-01-31T12:20:00Z","watts":120.0,"intensity":400.0,"energy_kwh":0.04,"co2_g":16.0,"basis":"actual","source":"archive","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":null},{"site":{"cluster":"de","zone":"DE","carbon_intensity":350.0,"watt_cpu":11.0,"watt_gpu":250.0,"pue":1.3,"assumed":[],"gpu_type":null,"prices":null,"has_meters":false},"start":"2030-01-31T12:30:00Z","end":"2030-01-31T13:17:00Z","watts":57.2,"intensity":350.0,"energy_kwh":0.044806666666667,"co2_g":15.682333333333,"basis":"actual","source":"fixed","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":null}],"moves":[],"baseline":[{"site":{"cluster":"de","zone":"DE","carbon_intensity":350.0,"watt_cpu":11.0,"watt_gpu":250.0,"pue":1.3,"assumed":[],"gpu_type":null,"prices":null,"has_meters":false},"start":"2030-01-31T12:00:00Z","end":"2030-01-31T13:07:00Z","watts":57.2,"intensity":350.0,"energy_kwh":0.063873333333333,"co2_g":22.355666666667,"basis":"actual","source":"fixed","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":null}],"passed_over":[{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null,"prices":null,"has_meters":false},"start":"2030-01-31T12:00:00Z","end":"2030-01-31T13:07:00Z","watts":120.0,"intensity":397.597014925,"energy_kwh":0.134,"co2_g":53.278,"basis":"actual","source":"archive","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":null}]},"settle_at":null}', NULL, NULL, -9.326666666666, NULL, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES (17, 'december-moved', 0, 'ended', 'Completed', 'red', 'de', 4, 8, 0, 0, NULL, '2029-12-22 15:20:00+00', 0.252513333333333, 94.379666666667, 148.298, '{"spec":{"job_id":"december-moved","team":"red","pod_sets":[{"size":{"cpu":4.0,"mem_gb":8.0,"gpu":0.0},"count":1}],"runs_as":{"image":"busybox:latest","command":[],"env":{},"mounts":[],"service_account":null,"privileged":false,"node_selector":{},"tolerations":[],"ssh_keys":null,"mode":"single-node","per_pod":1,"share":null,"kind":"command"},"runtime_minutes":300.0,"asked":null,"max_runtime_minutes":null,"series":null,"not_before":null,"after":[],"deadline":null,"deadline_minutes":null,"priority":0,"preemptible":false,"gpu_type":[],"retries":0,"migratable":true,"pausable":false,"checkpoint_seconds":30,"scaling_group":"default","affinity_clusters":[],"may_run_locally":true,"home_cluster":"gb","data_gb":0.0,"namespace":null,"user":"admin","user_verified":false,"project":"default"},"key":"","run_of":null,"digest":"","submitted_at":"2030-01-31T12:00:00Z","first_estimate_g":100.1,"expected":null,"watts_ratio":1.0,"version":0,"state":"ended","result":"Completed","hurried":false,"restored":false,"held":false,"plan":{"place":{"cluster":"de","start":"2030-01-31T13:01:00Z","gpu_type":null},"made_at":"2030-01-31T12:00:00Z","estimated_co2_g":1.0,"is_late":false,"reason":"It is clean.","alternatives":[],"is_brief":false,"parts":[]},"move":null,"resumes_at":null,"preempted_by":[],"awaits":[],"keeps_to_gpu_type":false,"step":null,"retried_at":null,"attempts_before_retry":0,"earlier_receipt":null,"blocked":"","fits":{},"attempts":[{"run":{"run_id":"0000000000000000","job_id":"moved","attempt":1,"namespace":null,"name":null,"team":"admin"},"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null,"prices":null,"has_meters":false},"opened_at":"2030-01-31T12:00:00Z","progress":"ended","message":"","started_at":"2030-01-31T12:00:00Z","ended_at":"2030-01-31T13:00:00Z","outcome":"stopped","exit_code":null,"overran":false,"moved":true,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[],"pods":[]},{"run":{"run_id":"0000000000000001","job_id":"moved","attempt":2,"namespace":null,"name":null,"team":"admin"},"site":{"cluster":"de","zone":"DE","carbon_intensity":350.0,"watt_cpu":11.0,"watt_gpu":250.0,"pue":1.3,"assumed":[],"gpu_type":null,"prices":null,"has_meters":false},"opened_at":"2030-01-31T13:01:00Z","progress":"ended","message":"","started_at":"2030-01-31T13:01:00Z","ended_at":"2030-01-31T15:20:00Z","outcome":"succeeded","exit_code":null,"overran":false,"moved":false,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[],"pods":[]}],"homes":{"stated":"gb","open":["gb","de"],"closed":[]},"baseline":{"sites":[{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null,"prices":null,"has_meters":false}],"assumed":false,"gpu_sites":[]},"message":"","ended_at":"2029-12-22T15:20:00Z","receipt":{"energy_kwh":0.252513333333333,"co2_g":94.379666666667,"move_g":0.0,"baseline_co2_g":148.298,"saved_g":53.918333333333,"cost":null,"baseline_cost":null,"cost_basis":null,"demand":null,"basis":"actual","energy_basis":"modelled","awaits_meters":false,"why_modelled":"","home_cluster":"gb","baseline_assumed":false,"watts_assumed":false,"synthetic":false,"energy_model":"Modelled, not metered: (CPUs x watt_cpu + GPUs x watt_gpu) x PUE.","notes":[],"runs":[{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null,"prices":null,"has_meters":false},"start":"2030-01-31T12:00:00Z","end":"2030-01-31T13:00:00Z","watts":120.0,"intensity":400.0,"energy_kwh":0.12,"co2_g":48.0,"basis":"actual","source":"archive","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":null},{"site":{"cluster":"de","zone":"DE","carbon_intensity":350.0,"watt_cpu":11.0,"watt_gpu":250.0,"pue":1.3,"assumed":[],"gpu_type":null,"prices":null,"has_meters":false},"start":"2030-01-31T13:01:00Z","end":"2030-01-31T15:20:00Z","watts":57.2,"intensity":350.0,"energy_kwh":0.132513333333333,"co2_g":46.379666666667,"basis":"actual","source":"fixed","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":null}],"moves":[{"origin":"gb","target":"de","data_gb":0.0,"co2_g":0.0,"egress_gb":null,"cost":null}],"baseline":[{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null,"prices":null,"has_meters":false},"start":"2030-01-31T12:00:00Z","end":"2030-01-31T15:19:00Z","watts":120.0,"intensity":372.608040201,"energy_kwh":0.398,"co2_g":148.298,"basis":"actual","source":"archive","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":null}],"passed_over":[]},"settle_at":null}', NULL, NULL, 53.918333333333, NULL, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES (18, 'december-worse', 0, 'ended', 'Completed', 'admin', 'gb', 4, 8, 0, 0, NULL, '2029-12-22 12:45:00+00', 0.09, 36, 15.015, '{"spec":{"job_id":"december-worse","team":"admin","pod_sets":[{"size":{"cpu":4.0,"mem_gb":8.0,"gpu":0.0},"count":1}],"runs_as":{"image":"busybox:latest","command":[],"env":{},"mounts":[],"service_account":null,"privileged":false,"node_selector":{},"tolerations":[],"ssh_keys":null,"mode":"single-node","per_pod":1,"share":null,"kind":"command"},"runtime_minutes":60.0,"asked":null,"max_runtime_minutes":null,"series":null,"not_before":null,"after":[],"deadline":null,"deadline_minutes":null,"priority":0,"preemptible":false,"gpu_type":[],"retries":0,"migratable":false,"pausable":false,"checkpoint_seconds":30,"scaling_group":"default","affinity_clusters":[],"may_run_locally":true,"home_cluster":"de","data_gb":0.0,"namespace":null,"user":"=1+1","user_verified":false,"project":"@<b>x</b>"},"key":"","run_of":null,"digest":"","submitted_at":"2030-01-31T12:00:00Z","first_estimate_g":20.02,"expected":null,"watts_ratio":1.0,"version":0,"state":"ended","result":"Completed","hurried":false,"restored":false,"held":false,"plan":{"place":{"cluster":"gb","start":"2030-01-31T12:00:00Z","gpu_type":null},"made_at":"2030-01-31T12:00:00Z","estimated_co2_g":1.0,"is_late":false,"reason":"It is clean.","alternatives":[],"is_brief":false,"parts":[]},"move":null,"resumes_at":null,"preempted_by":[],"awaits":[],"keeps_to_gpu_type":false,"step":null,"retried_at":null,"attempts_before_retry":0,"earlier_receipt":null,"blocked":"","fits":{},"attempts":[{"run":{"run_id":"0000000000000000","job_id":"worse","attempt":1,"namespace":null,"name":null,"team":"admin"},"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null,"prices":null,"has_meters":false},"opened_at":"2030-01-31T12:00:00Z","progress":"ended","message":"","started_at":"2030-01-31T12:00:00Z","ended_at":"2030-01-31T12:45:00Z","outcome":"succeeded","exit_code":null,"overran":false,"moved":false,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[],"pods":[]}],"homes":{"stated":"de","open":["gb","de"],"closed":[]},"baseline":{"sites":[{"cluster":"de","zone":"DE","carbon_intensity":350.0,"watt_cpu":11.0,"watt_gpu":250.0,"pue":1.3,"assumed":[],"gpu_type":null,"prices":null,"has_meters":false}],"assumed":false,"gpu_sites":[]},"message":"","ended_at":"2029-12-22T12:45:00Z","receipt":{"energy_kwh":0.09,"co2_g":36.0,"move_g":0.0,"baseline_co2_g":15.015,"saved_g":-20.985,"cost":null,"baseline_cost":null,"cost_basis":null,"demand":null,"basis":"actual","energy_basis":"modelled","awaits_meters":false,"why_modelled":"","home_cluster":"de","baseline_assumed":false,"watts_assumed":false,"synthetic":false,"energy_model":"Modelled, not metered: (CPUs x watt_cpu + GPUs x watt_gpu) x PUE.","notes":[],"runs":[{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null,"prices":null,"has_meters":false},"start":"2030-01-31T12:00:00Z","end":"2030-01-31T12:45:00Z","watts":120.0,"intensity":400.0,"energy_kwh":0.09,"co2_g":36.0,"basis":"actual","source":"archive","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":null}],"moves":[],"baseline":[{"site":{"cluster":"de","zone":"DE","carbon_intensity":350.0,"watt_cpu":11.0,"watt_gpu":250.0,"pue":1.3,"assumed":[],"gpu_type":null,"prices":null,"has_meters":false},"start":"2030-01-31T12:00:00Z","end":"2030-01-31T12:45:00Z","watts":57.2,"intensity":350.0,"energy_kwh":0.0429,"co2_g":15.015,"basis":"actual","source":"fixed","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":null}],"passed_over":[]},"settle_at":null}', NULL, NULL, -20.985, NULL, false, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.lineage VALUES ('0334adb01c085f73', NULL, 0, NULL);
INSERT INTO public.measured_watts VALUES ('red', 'metered', 'gb', '', 12.5, 0, 1, '2030-01-31 13:00:00+00');
INSERT INTO public.plans VALUES (10, 'de', '2030-01-31 22:00:00+00', 12, '', '{"place":{"cluster":"de","start":"2030-01-31T22:00:00Z","gpu_type":null},"made_at":"2030-01-31T12:02:00Z","estimated_co2_g":12.0,"is_late":false,"reason":"It is clean then.","alternatives":[],"is_brief":false,"parts":[]}', 'admin');
INSERT INTO public.plans VALUES (8, 'de', '2030-01-31 22:00:00+00', 12, '', '{"place":{"cluster":"de","start":"2030-01-31T22:00:00Z","gpu_type":null},"made_at":"2030-01-31T12:02:00Z","estimated_co2_g":12.0,"is_late":false,"reason":"It is clean then.","alternatives":[],"is_brief":false,"parts":[]}', 'red');
INSERT INTO public.plans VALUES (11, 'de', '2030-01-31 22:00:00+00', 12, '', '{"place":{"cluster":"de","start":"2030-01-31T22:00:00Z","gpu_type":null},"made_at":"2030-01-31T13:00:00Z","estimated_co2_g":12.0,"is_late":false,"reason":"It is clean then.","alternatives":[],"is_brief":false,"parts":[]}', 'red');
INSERT INTO public.plans VALUES (12, 'gb', '2030-01-31 22:00:00+00', 12, '', '{"place":{"cluster":"gb","start":"2030-01-31T22:00:00Z","gpu_type":null},"made_at":"2030-01-31T13:00:00Z","estimated_co2_g":12.0,"is_late":false,"reason":"It is clean then.","alternatives":[],"is_brief":false,"parts":[]}', 'admin');
INSERT INTO public.plans VALUES (13, 'de', '2030-01-31 22:00:00+00', 12, '', '{"place":{"cluster":"de","start":"2030-01-31T22:00:00Z","gpu_type":null},"made_at":"2030-01-31T13:00:00Z","estimated_co2_g":12.0,"is_late":false,"reason":"It is clean then.","alternatives":[],"is_brief":false,"parts":[]}', 'blue');
INSERT INTO public.postings VALUES ('2029-12', 'c58819dcf2efaf11', 0, '2029-12', 16, 0, 'admin', '2029-12-22 13:17:00+00', NULL, '{"job_id":"december-retried","team":"admin","user":"admin","user_verified":false,"project":"default","ended_at":"2029-12-22T13:17:00Z","receipt":{"energy_kwh":0.084806666666667,"co2_g":31.682333333333,"move_g":0.0,"baseline_co2_g":22.355666666667,"saved_g":-9.326666666666,"cost":null,"baseline_cost":null,"cost_basis":null,"demand":null,"basis":"actual","energy_basis":"modelled","awaits_meters":false,"why_modelled":"","home_cluster":null,"baseline_assumed":true,"watts_assumed":false,"synthetic":false,"energy_model":"Modelled, not metered: (CPUs x watt_cpu + GPUs x watt_gpu) x PUE.","notes":[],"runs":[{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null,"prices":null,"has_meters":false},"start":"2030-01-31T12:00:00Z","end":"2030-01-31T12:20:00Z","watts":120.0,"intensity":400.0,"energy_kwh":0.04,"co2_g":16.0,"basis":"actual","source":"archive","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":null},{"site":{"cluster":"de","zone":"DE","carbon_intensity":350.0,"watt_cpu":11.0,"watt_gpu":250.0,"pue":1.3,"assumed":[],"gpu_type":null,"prices":null,"has_meters":false},"start":"2030-01-31T12:30:00Z","end":"2030-01-31T13:17:00Z","watts":57.2,"intensity":350.0,"energy_kwh":0.044806666666667,"co2_g":15.682333333333,"basis":"actual","source":"fixed","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":null}],"moves":[],"baseline":[{"site":{"cluster":"de","zone":"DE","carbon_intensity":350.0,"watt_cpu":11.0,"watt_gpu":250.0,"pue":1.3,"assumed":[],"gpu_type":null,"prices":null,"has_meters":false},"start":"2030-01-31T12:00:00Z","end":"2030-01-31T13:07:00Z","watts":57.2,"intensity":350.0,"energy_kwh":0.063873333333333,"co2_g":22.355666666667,"basis":"actual","source":"fixed","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":null}]}}');
INSERT INTO public.postings VALUES ('2029-12', 'c58819dcf2efaf11', 1, '2029-12', 17, 0, 'red', '2029-12-22 15:20:00+00', NULL, '{"job_id":"december-moved","team":"red","user":"admin","user_verified":false,"project":"default","ended_at":"2029-12-22T15:20:00Z","receipt":{"energy_kwh":0.252513333333333,"co2_g":94.379666666667,"move_g":0.0,"baseline_co2_g":148.298,"saved_g":53.918333333333,"cost":null,"baseline_cost":null,"cost_basis":null,"demand":null,"basis":"actual","energy_basis":"modelled","awaits_meters":false,"why_modelled":"","home_cluster":"gb","baseline_assumed":false,"watts_assumed":false,"synthetic":false,"energy_model":"Modelled, not metered: (CPUs x watt_cpu + GPUs x watt_gpu) x PUE.","notes":[],"runs":[{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null,"prices":null,"has_meters":false},"start":"2030-01-31T12:00:00Z","end":"2030-01-31T13:00:00Z","watts":120.0,"intensity":400.0,"energy_kwh":0.12,"co2_g":48.0,"basis":"actual","source":"archive","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":null},{"site":{"cluster":"de","zone":"DE","carbon_intensity":350.0,"watt_cpu":11.0,"watt_gpu":250.0,"pue":1.3,"assumed":[],"gpu_type":null,"prices":null,"has_meters":false},"start":"2030-01-31T13:01:00Z","end":"2030-01-31T15:20:00Z","watts":57.2,"intensity":350.0,"energy_kwh":0.132513333333333,"co2_g":46.379666666667,"basis":"actual","source":"fixed","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":null}],"moves":[{"origin":"gb","target":"de","data_gb":0.0,"co2_g":0.0,"egress_gb":null,"cost":null}],"baseline":[{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null,"prices":null,"has_meters":false},"start":"2030-01-31T12:00:00Z","end":"2030-01-31T15:19:00Z","watts":120.0,"intensity":372.608040201,"energy_kwh":0.398,"co2_g":148.298,"basis":"actual","source":"archive","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":null}]}}');
INSERT INTO public.receipt_days VALUES ('GB', '2030-01-31 00:00:00+00', 'red/done', 12, 13);
INSERT INTO public.receipt_days VALUES ('GB', '2030-01-31 00:00:00+00', 'red/failed', 12, 13);
INSERT INTO public.receipt_days VALUES ('GB', '2030-01-31 00:00:00+00', 'red/away', 12, 13);
INSERT INTO public.receipt_days VALUES ('GB', '2030-01-31 00:00:00+00', 'red/filled', 12, 13);
INSERT INTO public.receipt_days VALUES ('GB', '2030-01-31 00:00:00+00', 'red/homeless', 12, 13);
INSERT INTO public.receipt_days VALUES ('GB', '2030-01-31 00:00:00+00', 'december-retried', 12, 13);
INSERT INTO public.receipt_days VALUES ('GB', '2030-01-31 00:00:00+00', 'december-moved', 12, 15);
INSERT INTO public.receipt_days VALUES ('GB', '2030-01-31 00:00:00+00', 'december-worse', 12, 12);
INSERT INTO public.recent_use VALUES ('red', '{"name":"red","hours":{"cpu":12.073319204,"mem_gb":25.975929196,"gpu":0.914645394},"at":"2030-01-31T13:00:00Z"}');
INSERT INTO public.releases VALUES ('every-hold', '{"name":"every-hold","until":"2030-01-31T12:01:00Z","reason":"a drill"}');
INSERT INTO public.routed_services VALUES ('shop/search', '{"name":"shop/search","config":{"scheduler":{"targetError":0.1,"creditMin":-1.0,"creditMax":1.0,"creditWindow":28800.0,"creditSensitivity":0.33,"policy":"forecast-aware","validFor":60.0,"carbonTarget":"national","throttleMin":0.05,"throttleIntensityFloor":150.0,"throttleIntensityCeiling":350.0,"maxQueueSeconds":5.0,"carbonCacheTTL":300.0,"evaluator":null,"discoveryInterval":null,"carbonTimeout":null},"flavours":[{"name":null,"precision":1.0,"carbonIntensity":1.0,"enabled":true,"annotations":{}},{"name":null,"precision":0.5,"carbonIntensity":0.6,"enabled":true,"annotations":{}},{"name":null,"precision":0.3,"carbonIntensity":0.3,"enabled":true,"annotations":{}}],"components":{"target":{"minReplicas":1,"maxReplicas":20}}},"manual":null,"lifted_until":null,"schedule":{"flavourWeights":{"precision-100":100,"precision-50":0,"precision-30":0},"flavours":[{"name":"precision-100","precision":100,"weight":100,"carbonIntensity":1.0},{"name":"precision-50","precision":50,"weight":0,"carbonIntensity":0.6},{"name":"precision-30","precision":30,"weight":0,"carbonIntensity":0.3}],"madeAt":"2030-01-31T13:00:00.000001Z","validUntil":"2030-01-31T13:01:00Z","avgPrecision":1.0,"policy":{"name":"forecast-aware"},"credits":{"balance":-0.00005270833333333333,"velocity":0.0,"target":0.1,"min":-1.0,"max":1.0,"allowance":0.0},"processing":{"throttle":1.0,"creditsRatio":0.4999736458333333,"intensityRatio":1.0,"ceilings":{"target":20}},"served":{"requests":100,"meanPrecision":0.44},"diagnostics":{"carbonNow":103.0,"carbonNext":108.0,"carbonSource":"neso","synthetic":false,"heldByFloor":false,"throttleLifted":false,"warnings":[]}},"ledger":{"credit":-46.0,"requests":100,"precision_sum":44.0,"first_at":"2030-01-31T13:00:00Z","buckets":[100],"forgotten":0,"pace":{"measured_per_second":100.0,"halving_requests":200.0,"slower_requests":0}},"owner":null,"is_retired":false}');
INSERT INTO public.runtimes VALUES ('red', 'program/e9255019c81d69eb', '  5.8000e+01  0.0000e+00', '2030-01-31 13:00:00+00');
INSERT INTO public.runtimes VALUES ('red', '', '  5.8000e+01  0.0000e+00  5.8000e+01  0.0000e+00  5.8000e+01  0.0000e+00  5.8000e+01  0.0000e+00  5.8000e+01  0.0000e+00', '2030-01-31 13:00:00+00');
INSERT INTO public.scaling_groups VALUES ('research', '{"name":"research","clusters":["gb"],"active":true,"teams":["red"],"domains":null,"images":null,"folders":null,"overhead_percent":5.0,"home_path":null}');
INSERT INTO public.served_counters VALUES ('shop/search', 'boot:first', '2030-01-31 13:00:00+00', '{"by_precision":{"100":20,"30":80},"sampled_at_seconds":0.0}');
INSERT INTO public.sessions VALUES ('824e70f0a367d258cc7e2807629c7bce3509c4971df21d8dcbd26a75d5ae809e', '63bf57d6b6ac', '2030-02-01 00:00:00+00', NULL);
INSERT INTO public.sessions VALUES ('c528930045bf7cd5d5d510eb6c1b087450309e1b814a60ac34011d0575fc42b6', NULL, '2030-02-01 00:00:00+00', NULL);
INSERT INTO public.teams VALUES ('red', '{"name":"red","domain":"default","groups":["research"],"weight":2.0,"quota":{"cpu":64.0,"mem_gb":null,"gpu":null,"gpus":{"a100":2.0},"jobs":20},"carbon_budget_g":50000.0,"home_cluster":null,"max_priority":10,"namespace":null,"service_accounts":[],"priority_classes":[],"allowed_taints":[],"allowed_node_labels":["*"],"allow_local":false,"allow_host_paths":false,"allow_privileged":false,"allow_start_now":false}');
INSERT INTO public.teams VALUES ('blue', '{"name":"blue","domain":"default","groups":[],"weight":1.0,"quota":{"cpu":null,"mem_gb":null,"gpu":null,"gpus":{},"jobs":null},"carbon_budget_g":14.0,"home_cluster":null,"max_priority":10,"namespace":null,"service_accounts":[],"priority_classes":[],"allowed_taints":[],"allowed_node_labels":["*"],"allow_local":false,"allow_host_paths":false,"allow_privileged":false,"allow_start_now":false}');
INSERT INTO public.tokens VALUES ('63bf57d6b6ac', 'f55d04e9090a3717382630f992ffd69529979fefe48a68fcfdb938fbf5f501a9', 'red', '2030-01-31 12:00:00+00', NULL);
INSERT INTO public.tokens VALUES ('5eaeee5a49ee', '1d62edc810d3273b0d8b971ca3cdb75c8323c8b417dd50d7af0aec082367ee46', 'blue', '2030-01-31 13:00:00+00', NULL);
INSERT INTO public.totals VALUES ('team', 'red', '0a6f787bac6832fb', '{"phase.Completed": 6000000000000000, "state.ended": 8000000000000000, "month.2029-12": 94379666666667008, "energy_kwh": 609561333333333, "co2_g": 128054466666667008, "marginal_co2_g": 0, "baseline_co2_g": 181450800000000000, "saved_g": -46386166666667000, "jobs_without_saving": 1000000000000000, "jobs_without_cost": 1000000000000000, "estimates_g": 26016000000000000, "phase.Pending": 2000000000000000, "state.waiting": 3000000000000000, "unfinished.jobs": 3000000000000000, "unfinished.cpu": 12000000000000000, "unfinished.mem_gb": 24000000000000000, "unfinished.gpu": 0, "phase.Running": 1000000000000000, "state.running": 1000000000000000, "month.2030-01": 33674800000000000, "jobs_with_cost": 6000000000000000, "cost": 12387666666666700, "jobs_compared": 5000000000000000, "baseline_cost": 2373166666666700, "saved_cost": -10000000000000000, "state.released": -1000000000000000, "phase.Failed": 1000000000000000, "phase.Cancelled": 1000000000000000}');
INSERT INTO public.totals VALUES ('team', 'admin', 'e6bd482a23c3948c', '{"phase.Completed": 2000000000000000, "state.ended": 2000000000000000, "month.2029-12": 67682333333333000, "energy_kwh": 174806666666667, "co2_g": 67682333333333000, "marginal_co2_g": 0, "baseline_co2_g": 37370666666667000, "saved_g": -30311666666666000, "jobs_without_saving": 0, "jobs_without_cost": 2000000000000000, "phase.Pending": 4000000000000000, "state.released": 2000000000000000, "estimates_g": 24960000000000000, "unfinished.jobs": 4000000000000000, "state.waiting": 2000000000000000, "held.jobs": 1000000000000000, "unfinished.cpu": 7500000000000000, "unfinished.mem_gb": 5000000000000000, "unfinished.gpu": 0}');
INSERT INTO public.totals VALUES ('team', 'blue', 'dbe46d8cea4d9a68', '{"estimates_g": 12000000000000000, "phase.Pending": 1000000000000000, "state.waiting": 1000000000000000, "unfinished.jobs": 1000000000000000, "unfinished.cpu": 1000000000000000, "unfinished.mem_gb": 8000000000000000, "unfinished.gpu": 0}');
INSERT INTO public.totals VALUES ('team', 'red', '5bae0ea196c47894', '{"phase.Pending": 0, "state.waiting": -1000000000000000, "estimates_g": 9984000000000000, "unfinished.jobs": 0, "unfinished.cpu": 0, "unfinished.mem_gb": 0, "unfinished.gpu": 0, "state.released": 1000000000000000}');
INSERT INTO public.traffic_history VALUES ('shop/search', '2030-01-31 13:00:00+00', '{"at":"2030-01-31T13:00:00Z","weights":{"100":100,"50":0,"30":0},"precision":1.0,"balance":0.0,"throttle":1.0,"intensity":103.0,"requests_so_far":0,"mean_precision_so_far":null,"until":null}');
INSERT INTO public.used_links VALUES ('fd364211a4560805715a0fa5b04d12653a42c7247f80ac1927ff0bf7d8f62aa1', '2030-01-31 12:15:00+00');
INSERT INTO public.webhooks VALUES ('a777da559219', 'blue', 0, '{"id":"a777da559219","team":"blue","url":"http://127.0.0.1:33223","events":["budget.nearly-spent"],"secret":"whsec_CRYyRof+EDYgmwImr7QyNg5IHSPsorVTNSGgmaCyQXw="}', NULL, '{"at":"2030-01-31T13:00:00Z","event":"budget.nearly-spent","delivered":false,"status_code":500,"message":"It answered 500."}');
SELECT pg_catalog.setval('public.audit_log_number_seq', 11, true);
SELECT pg_catalog.setval('public.deliveries_number_seq', 1, true);
SELECT pg_catalog.setval('public.ensemble_events_number_seq', 2, true);
SELECT pg_catalog.setval('public.ensembles_number_seq', 2, true);
SELECT pg_catalog.setval('public.job_changes_number_seq', 30, true);
SELECT pg_catalog.setval('public.job_events_number_seq', 63, true);
SELECT pg_catalog.setval('public.jobs_number_seq', 18, true);
SELECT pg_catalog.setval('public.outbox_number_seq', 69, true);
ALTER TABLE ONLY public.audit_log
    ADD CONSTRAINT audit_log_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.budget_warnings
    ADD CONSTRAINT budget_warnings_pkey PRIMARY KEY (team, month);
ALTER TABLE ONLY public.carbon_days
    ADD CONSTRAINT carbon_days_pkey PRIMARY KEY (zone, day);
ALTER TABLE ONLY public.carbon_readings
    ADD CONSTRAINT carbon_readings_pkey PRIMARY KEY (zone, track, start);
ALTER TABLE ONLY public.carbon_zones
    ADD CONSTRAINT carbon_zones_pkey PRIMARY KEY (zone);
ALTER TABLE ONLY public.closed_months
    ADD CONSTRAINT closed_months_pkey PRIMARY KEY (month);
ALTER TABLE ONLY public.clusters
    ADD CONSTRAINT clusters_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.counters
    ADD CONSTRAINT counters_pkey PRIMARY KEY (cluster);
ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.engine_schema_version
    ADD CONSTRAINT engine_schema_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.ensemble_events
    ADD CONSTRAINT ensemble_events_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.ensembles
    ADD CONSTRAINT ensembles_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.ensembles
    ADD CONSTRAINT ensembles_unique_name UNIQUE (name);
ALTER TABLE ONLY public.folders
    ADD CONSTRAINT folders_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.held_nodes
    ADD CONSTRAINT held_nodes_pkey PRIMARY KEY (ensemble, member);
ALTER TABLE ONLY public.hosts
    ADD CONSTRAINT hosts_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.hub_schema_version
    ADD CONSTRAINT hub_schema_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.issued_files
    ADD CONSTRAINT issued_files_pkey PRIMARY KEY (month, draft, form, "position");
ALTER TABLE ONLY public.job_changes
    ADD CONSTRAINT job_changes_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.job_events
    ADD CONSTRAINT job_events_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.job_logs
    ADD CONSTRAINT job_logs_pkey PRIMARY KEY (job_id, attempt);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT jobs_unique_job_id UNIQUE (job_id);
ALTER TABLE ONLY public.lineage
    ADD CONSTRAINT lineage_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.measured_watts
    ADD CONSTRAINT measured_watts_pkey PRIMARY KEY (team, series, cluster, gpu_type);
ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.plans
    ADD CONSTRAINT plans_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.postings
    ADD CONSTRAINT postings_pkey PRIMARY KEY (month, draft, "position");
ALTER TABLE ONLY public.receipt_days
    ADD CONSTRAINT receipt_days_pkey PRIMARY KEY (zone, day, job_id);
ALTER TABLE ONLY public.recent_use
    ADD CONSTRAINT recent_use_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.releases
    ADD CONSTRAINT releases_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.routed_services
    ADD CONSTRAINT routed_services_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.runtimes
    ADD CONSTRAINT runtimes_pkey PRIMARY KEY (team, series);
ALTER TABLE ONLY public.scaling_groups
    ADD CONSTRAINT scaling_groups_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.served_counters
    ADD CONSTRAINT served_counters_pkey PRIMARY KEY (service, counter);
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.teams
    ADD CONSTRAINT teams_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (token_id);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_unique_hash UNIQUE (hash);
ALTER TABLE ONLY public.totals
    ADD CONSTRAINT totals_pkey PRIMARY KEY (kind, name, part);
ALTER TABLE ONLY public.traffic_history
    ADD CONSTRAINT traffic_history_pkey PRIMARY KEY (service, at);
ALTER TABLE ONLY public.used_links
    ADD CONSTRAINT used_links_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.webhooks
    ADD CONSTRAINT webhooks_pkey PRIMARY KEY (id);
CREATE INDEX audit_log_by_at ON public.audit_log USING btree (at);
CREATE INDEX audit_log_by_subject_number ON public.audit_log USING btree (subject, number);
CREATE INDEX audit_log_by_team_number ON public.audit_log USING btree (team, number);
CREATE INDEX carbon_readings_by_start ON public.carbon_readings USING btree (start);
CREATE INDEX deliveries_by_webhook_due_at_number ON public.deliveries USING btree (webhook, due_at, number);
CREATE INDEX deliveries_by_webhook_number ON public.deliveries USING btree (webhook, number);
CREATE INDEX ensemble_events_by_ensemble_is_sizing_number ON public.ensemble_events USING btree (ensemble, is_sizing, number);
CREATE INDEX ensemble_events_by_ensemble_number ON public.ensemble_events USING btree (ensemble, number);
CREATE INDEX ensembles_by_due_at ON public.ensembles USING btree (due_at);
CREATE INDEX ensembles_by_given_name ON public.ensembles USING btree (given_name);
CREATE INDEX ensembles_by_team_number ON public.ensembles USING btree (team, number);
CREATE INDEX job_changes_by_wanted_by_number ON public.job_changes USING btree (wanted_by, number);
CREATE INDEX job_events_by_job_id ON public.job_events USING btree (job_id);
CREATE INDEX jobs_by_adopted_on_state ON public.jobs USING btree (adopted_on, state) WHERE (adopted_on IS NOT NULL);
CREATE INDEX jobs_by_at_risk ON public.jobs USING btree (at_risk) WHERE (at_risk IS NOT NULL);
CREATE INDEX jobs_by_cluster_number_phase_team ON public.jobs USING btree (cluster, number, phase, team) WHERE (cluster IS NOT NULL);
CREATE INDEX jobs_by_ended_at ON public.jobs USING btree (ended_at) WHERE (ended_at IS NOT NULL);
CREATE INDEX jobs_by_ensemble_number_phase_given_name_job_id ON public.jobs USING btree (ensemble, number, phase, given_name, job_id) WHERE (ensemble IS NOT NULL);
CREATE INDEX jobs_by_ensemble_state ON public.jobs USING btree (ensemble, state) WHERE (ensemble IS NOT NULL);
CREATE INDEX jobs_by_given_name ON public.jobs USING btree (given_name) WHERE (given_name IS NOT NULL);
CREATE INDEX jobs_by_held_for ON public.jobs USING btree (held_for) WHERE (held_for IS NOT NULL);
CREATE INDEX jobs_by_number_phase_given_name_job_id ON public.jobs USING btree (number, phase, given_name, job_id);
CREATE UNIQUE INDEX jobs_by_open_run_of_team ON public.jobs USING btree (open_run_of, team) WHERE (open_run_of IS NOT NULL);
CREATE INDEX jobs_by_phase_number ON public.jobs USING btree (phase, number);
CREATE INDEX jobs_by_receipt_unchecked_number ON public.jobs USING btree (receipt_unchecked, number) WHERE (receipt_unchecked IS NOT NULL);
CREATE INDEX jobs_by_requeued_for ON public.jobs USING btree (requeued_for) WHERE (requeued_for IS NOT NULL);
CREATE INDEX jobs_by_state_due_at ON public.jobs USING btree (state, due_at);
CREATE INDEX jobs_by_team_ended_at ON public.jobs USING btree (team, ended_at) WHERE (ended_at IS NOT NULL);
CREATE INDEX jobs_by_team_number_phase_given_name_job_id ON public.jobs USING btree (team, number, phase, given_name, job_id);
CREATE INDEX jobs_by_team_phase_number ON public.jobs USING btree (team, phase, number);
CREATE INDEX plans_by_cluster_number ON public.plans USING btree (cluster, number);
CREATE INDEX plans_by_start ON public.plans USING btree (start);
CREATE INDEX plans_by_team_start ON public.plans USING btree (team, start);
CREATE INDEX postings_by_ended_in_number ON public.postings USING btree (ended_in, number);
CREATE INDEX runtimes_by_changed_at ON public.runtimes USING btree (changed_at);
CREATE INDEX webhooks_by_team ON public.webhooks USING btree (team);
CREATE TRIGGER audit_log_no_change BEFORE DELETE OR UPDATE ON public.audit_log FOR EACH ROW EXECUTE FUNCTION public.audit_log_refuse();
CREATE TRIGGER audit_log_no_truncate BEFORE TRUNCATE ON public.audit_log FOR EACH STATEMENT EXECUTE FUNCTION public.audit_log_refuse();
ALTER TABLE ONLY public.budget_warnings
    ADD CONSTRAINT budget_warnings_team_fkey FOREIGN KEY (team) REFERENCES public.teams(name) ON DELETE CASCADE;
ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_webhook_fkey FOREIGN KEY (webhook) REFERENCES public.webhooks(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.ensemble_events
    ADD CONSTRAINT ensemble_events_ensemble_fkey FOREIGN KEY (ensemble) REFERENCES public.ensembles(name) ON DELETE CASCADE;
ALTER TABLE ONLY public.held_nodes
    ADD CONSTRAINT held_nodes_ensemble_fkey FOREIGN KEY (ensemble) REFERENCES public.ensembles(name) ON DELETE CASCADE;
ALTER TABLE ONLY public.job_events
    ADD CONSTRAINT job_events_job_id_fkey FOREIGN KEY (job_id) REFERENCES public.jobs(job_id) ON DELETE CASCADE;
ALTER TABLE ONLY public.job_logs
    ADD CONSTRAINT job_logs_job_id_fkey FOREIGN KEY (job_id) REFERENCES public.jobs(job_id) ON DELETE CASCADE;
ALTER TABLE ONLY public.plans
    ADD CONSTRAINT plans_number_fkey FOREIGN KEY (number) REFERENCES public.jobs(number) ON DELETE CASCADE;
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_token_id_fkey FOREIGN KEY (token_id) REFERENCES public.tokens(token_id) ON DELETE CASCADE;
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_team_fkey FOREIGN KEY (team) REFERENCES public.teams(name) ON DELETE CASCADE;
ALTER TABLE ONLY public.webhooks
    ADD CONSTRAINT webhooks_team_fkey FOREIGN KEY (team) REFERENCES public.teams(name) ON DELETE CASCADE;
