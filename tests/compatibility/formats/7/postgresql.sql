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
INSERT INTO public.audit_log VALUES (1, '2030-01-31 12:00:00+00', 'admin', 'cluster.added', 'gb', NULL, true, '{"at":"2030-01-31T12:00:00Z","actor":"admin","action":"cluster.added","subject":"gb","before":{},"after":{"name":"gb","geolocation":"GB","executor":"kubernetes","kubeconfig_context":null,"namespace":null,"carbon_intensity":null,"cordoned":false,"resources":{"cpu_total":32.0,"mem_total_gb":64.0,"gpu_total":2.0},"pools":[],"gpus":{},"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"prometheus_url":null,"assumed":[]}}');
INSERT INTO public.audit_log VALUES (2, '2030-01-31 12:00:00+00', 'admin', 'cluster.added', 'de', NULL, true, '{"at":"2030-01-31T12:00:00Z","actor":"admin","action":"cluster.added","subject":"de","before":{},"after":{"name":"de","geolocation":"DE","executor":"kubernetes","kubeconfig_context":null,"namespace":null,"carbon_intensity":30.0,"cordoned":false,"resources":{"cpu_total":8.0,"mem_total_gb":64.0,"gpu_total":0.0},"pools":[],"gpus":{},"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"prometheus_url":null,"assumed":[]}}');
INSERT INTO public.audit_log VALUES (3, '2030-01-31 12:00:00+00', 'admin', 'team.added', 'red', 'red', true, '{"at":"2030-01-31T12:00:00Z","actor":"admin","action":"team.added","subject":"red","before":{},"after":{"name":"red","domain":"default","groups":["research"],"weight":2.0,"quota":{"cpu":64.0,"mem_gb":null,"gpu":null,"gpus":{"a100":2.0},"jobs":20},"carbon_budget_g":50000.0,"home_cluster":null,"max_priority":10,"namespace":null,"service_accounts":[],"priority_classes":[],"allowed_taints":[],"allowed_node_labels":["*"],"allow_local":false,"allow_host_paths":false,"allow_privileged":false,"allow_start_now":false,"tokens":[{"token_id":"59ca0536dfc3","created_at":"2030-01-31T12:00:00Z","expires_at":null}],"webhooks":[]}}');
INSERT INTO public.audit_log VALUES (4, '2030-01-31 12:00:00+00', 'admin', 'group.added', 'research', NULL, true, '{"at":"2030-01-31T12:00:00Z","actor":"admin","action":"group.added","subject":"research","before":{},"after":{"name":"research","clusters":["gb"],"active":true,"teams":["red"],"domains":null,"images":null,"folders":null,"overhead_percent":5.0,"home_path":null}}');
INSERT INTO public.audit_log VALUES (5, '2030-01-31 12:00:00+00', 'admin', 'folder.added', 'datasets', NULL, false, '{"at":"2030-01-31T12:00:00Z","actor":"admin","action":"folder.added","subject":"datasets","before":{},"after":{"name":"datasets","teams":null,"claim":"datasets","host_path":null,"sub_path":null,"mode":"ro"}}');
INSERT INTO public.audit_log VALUES (6, '2030-01-31 12:00:00+00', 'admin', 'release.started', 'every-hold', NULL, true, '{"at":"2030-01-31T12:00:00Z","actor":"admin","action":"release.started","subject":"every-hold","before":{"active":false,"until":null,"reason":""},"after":{"active":true,"until":"2030-01-31T12:01:00Z","reason":"a drill"}}');
INSERT INTO public.audit_log VALUES (7, '2030-01-31 12:02:00+00', 'admin', 'job.cancelled', 'cancelled', 'red', true, '{"at":"2030-01-31T12:02:00Z","actor":"admin","action":"job.cancelled","subject":"cancelled","before":{"phase":"Pending"},"after":{"phase":"Cancelled"}}');
INSERT INTO public.audit_log VALUES (8, '2030-01-31 13:00:00+00', 'admin', 'team.added', 'blue', 'blue', true, '{"at":"2030-01-31T13:00:00Z","actor":"admin","action":"team.added","subject":"blue","before":{},"after":{"name":"blue","domain":"default","groups":[],"weight":1.0,"quota":{"cpu":null,"mem_gb":null,"gpu":null,"gpus":{},"jobs":null},"carbon_budget_g":14.0,"home_cluster":null,"max_priority":10,"namespace":null,"service_accounts":[],"priority_classes":[],"allowed_taints":[],"allowed_node_labels":["*"],"allow_local":false,"allow_host_paths":false,"allow_privileged":false,"allow_start_now":false,"tokens":[{"token_id":"461f02f1bbe8","created_at":"2030-01-31T13:00:00Z","expires_at":null}],"webhooks":[{"id":"b931e6e400d3","url":"http://127.0.0.1:45127","events":["budget.nearly-spent"],"secret":"…"}]}}');
INSERT INTO public.audit_log VALUES (9, '2030-01-31 13:00:00+00', 'admin', 'month.closed', '2029-12', NULL, false, '{"at":"2030-01-31T13:00:00Z","actor":"admin","action":"month.closed","subject":"2029-12","before":{},"after":{"month":"2029-12","closed_at":"2030-01-31T13:00:00Z","version":"0.1.0","sha256":"d2773de953783beb15d030abb10f78a0992bccd8756667020301c4b7e6f16199"}}');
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
INSERT INTO public.closed_months VALUES ('2029-12', 'c7274c7be2ac2108', '{"month":"2029-12","closed_at":"2030-01-31T13:00:00Z","version":"0.1.0","sha256":"d2773de953783beb15d030abb10f78a0992bccd8756667020301c4b7e6f16199","receipts":2,"forecast_receipts":0,"awaiting_meters":0,"actual_share":1.0,"method":{"Closed":"2029-12 was closed at 2030-01-31T13:00:00Z by Lowtide 0.1.0, and the SHA-256 of its export for all teams is d2773de953783beb15d030abb10f78a0992bccd8756667020301c4b7e6f16199.","Sources":"DE from fixed; GB from test.","Settled":"100% of the energy is on receipts settled on actual values.","Energy":"Modelled, not metered: (CPUs x watt_cpu + GPUs x watt_gpu) x PUE. de: 11 W a CPU, 250 W a GPU, PUE 1.3. gb: 30 W a CPU, 250 W a GPU, PUE 1.","Stated baseline":"Each job''s own duration, started at its submission or its not_before on its home cluster, whatever room there was.","Assumed baseline":"Where a job had no home that could have started it, the cleanest of the clusters that could have.","Left out":"Idle power: only what jobs asked for is counted, and only while they ran. Embodied carbon: making the hardware is not counted. Market-based claims: contracts, certificates and offsets play no part. The figures are location-based. Memory, storage and networks, but for the price of moving a job''s data. Routed requests and pinned vCPUs, which have no receipts."}}');
INSERT INTO public.clusters VALUES ('de', '{"spec":{"name":"de","geolocation":"DE","executor":"kubernetes","kubeconfig_context":null,"namespace":null,"carbon_intensity":30.0,"cordoned":false,"resources":{"cpu_total":8.0,"mem_total_gb":64.0,"gpu_total":0.0},"pools":[],"gpus":{},"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"prometheus_url":null,"assumed":[]},"survey":null,"surveyed_at":null,"seen_gpu_types":[],"dispatcher":"one","dispatcher_seen_at":"2030-01-31T13:00:00Z","queues":{}}');
INSERT INTO public.clusters VALUES ('gb', '{"spec":{"name":"gb","geolocation":"GB","executor":"kubernetes","kubeconfig_context":null,"namespace":null,"carbon_intensity":null,"cordoned":false,"resources":{"cpu_total":32.0,"mem_total_gb":64.0,"gpu_total":2.0},"pools":[],"gpus":{},"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"prometheus_url":null,"assumed":[]},"survey":null,"surveyed_at":null,"seen_gpu_types":[],"dispatcher":"one","dispatcher_seen_at":"2030-01-31T13:00:00Z","queues":{}}');
INSERT INTO public.counters VALUES ('de', 1896094800001);
INSERT INTO public.counters VALUES ('gb', 1896094800002);
INSERT INTO public.deliveries VALUES (1, 'b931e6e400d3', 'msg_f3b61e1609c0e56d1772abd153f96760', 'budget.nearly-spent', '{"type":"budget.nearly-spent","timestamp":"2030-01-31T13:00:00Z","data":{"team":"blue","month":"2030-01","carbon_budget_g":14.0,"receipts_g":0.0,"estimates_g":12.0}}', 1, '2200-01-01 00:00:00+00');
INSERT INTO public.engine_schema_version VALUES ('0004');
INSERT INTO public.ensemble_events VALUES (1, 'e', true, '{"at":"2030-01-31T13:00:00Z","action":"scale-up","member":"m","size":2,"group":null,"count":null,"reason":"Sized to fit 2 of a. Sampling each group in turn, until 3 have ended"}');
INSERT INTO public.ensemble_events VALUES (2, 'e', false, '{"at":"2030-01-31T13:00:00Z","action":"submit","member":"m","size":null,"group":"a","count":2,"reason":"Sampling each group in turn, until 3 have ended"}');
INSERT INTO public.ensembles VALUES (1, 'e', 'admin', '2030-01-31 13:00:10+00', 2, '{"spec":{"name":"e","check_seconds":10.0,"algorithm":{"name":"select-fastest-runtime","options":{}},"members":[{"name":"m","cluster":"gb","node":{"cpu":1.0,"mem_gb":1.0,"gpu":0.0},"gpu_type":null,"size":null,"min_size":0,"max_size":2,"price_per_node_hour":0.0,"node_selector":{},"algorithm":null}],"jobs":[{"name":"a","count":5,"nodes":1,"priority":0,"members":[],"image":null,"command":[],"env":{},"mounts":[],"service_account":null,"ssh":false,"runtime_minutes":null,"max_runtime_minutes":null,"retries":0}],"deadline_minutes":null,"deadline":null,"model_from":null,"home_cluster":null,"team":null,"scaling_group":null,"user":null,"project":null},"key":"e","digest":"73c1217795d01d5d945137e979c17077995767a6cdfd2c2491915f6300aa621f","uid":"acbf35","team":"admin","verified_user":null,"namespace":null,"submitted_at":"2030-01-31T13:00:00Z","deadline":null,"phase":"Running","message":"","restored":false,"held_in":null,"groups":{"a":{"spec":{"name":"a","count":5,"nodes":1,"priority":0,"members":[],"image":null,"command":[],"env":{},"mounts":[],"service_account":null,"ssh":false,"runtime_minutes":null,"max_runtime_minutes":null,"retries":0},"added_at":"2030-01-31T13:00:00Z","count":5,"launched":2,"cancelled":0,"on":{"m":{"succeeded":0,"failed":0,"runtime":{"samples":0,"mean_seconds":0.0,"longest_seconds":0.0}}},"verified_user":null}},"members":{"m":{"spec":{"name":"m","cluster":"gb","node":{"cpu":1.0,"mem_gb":1.0,"gpu":0.0},"gpu_type":null,"size":null,"min_size":0,"max_size":2,"price_per_node_hour":0.0,"node_selector":{},"algorithm":null},"footprint":{"cpu":1.0,"mem_gb":1.0,"gpu":0.0},"size":2,"limit":2,"pace":"free","pace_reason":"","co2_g_per_node_hour":0.48,"turnaround":{"samples":0,"mean_seconds":0.0,"longest_seconds":0.0},"held_node_seconds":0.0,"worked_node_seconds":0.0,"note":"","has_ended":false}},"crews":[{"algorithm":{"name":"select-fastest-runtime","options":{}},"members":["m"],"memory":{"idle_checks":0,"launched":0,"drawn":0,"crowded_checks":0,"quiet_checks":{}},"check_seconds":10.0,"check_at":"2030-01-31T13:00:10Z","verdict":"","has_failed":false}],"out":{"e-acbf35-a-0":{"group":"a","member":"m","index":0,"nodes":1,"launched_at":"2030-01-31T13:00:00Z"},"e-acbf35-a-1":{"group":"a","member":"m","index":1,"nodes":1,"launched_at":"2030-01-31T13:00:00Z"}},"refused":null,"model":{},"is_due":false,"waited_seconds":0.0,"stepped_at":"2030-01-31T13:00:00Z","last_task_ended_at":null,"ended_at":null}', NULL);
INSERT INTO public.folders VALUES ('datasets', '{"name":"datasets","teams":null,"claim":"datasets","host_path":null,"sub_path":null,"mode":"ro"}');
INSERT INTO public.held_nodes VALUES ('e', 'm', 'gb', 'admin', 2, 2, 0, '{"ensemble":"e","member":"m","count":0,"node":{"cpu":1.0,"mem_gb":1.0,"gpu":0.0},"gpu_type":null,"gpu_selectors":[],"node_selector":{},"namespace":null}');
INSERT INTO public.hosts VALUES ('rack', '{"name":"rack","at":"2030-01-31T13:00:00Z","cycle_seconds":5.0,"policy":"balance","dry_run":true,"zone":null,"intensity":null,"pcpus":[{"index":0,"numa":0,"core":0,"reserved":false,"load":1.2,"own_load":0.0,"vcpus":2},{"index":1,"numa":0,"core":1,"reserved":false,"load":0.0,"own_load":0.0,"vcpus":0}],"vcpus":[{"vm":"a","index":0,"load":0.6,"pcpu":0},{"vm":"b","index":0,"load":0.6,"pcpu":0}],"idle_cores":1,"moves":0,"recent_moves":[],"proposed":[{"at":"2030-01-31T13:00:00Z","vm":"a","index":0,"was":0,"pcpu":1}],"solve_seconds":0.002182,"warnings":[]}');
INSERT INTO public.hub_schema_version VALUES ('0022');
INSERT INTO public.issued_files VALUES ('2029-12', 'c7274c7be2ac2108', 'runs', 0, '\x789cc594db8edb201086ef2bf5257ced581c7c4a2eab1e5ea057bdb1883d71486d13014e9a3e7d077c887737abd566575d0bc3f80706e663707050db4256411858102d3647ad0e505ab47a031a9b467680cd1964bd77f2561818b5b2e98df583fe2a2f182bb41b039df37816d61a6c6567a133d25e7c0fe8fa52fc3eefdd7cc58a7a7029dd40a37a5d7a3f97ceeec1cad2d9b2ee44e38c521d5de74e360d38ffc298bef596d2b2961d1a95b0a2a8b76eb43841e5bd77ca82f35e1ffbc25ebc8b7117d3bae5b1c7ba8576985afb4f148b3d6e68ee99beea6bc751cb128ad60703b50663060fa53213c1e2045aeee4b0e1ea80c0cc6cb5d0b9615a9d87da049f3f051594d06e41af34583dcd6b87e86027fac62e14dd634d9728fcfa3fbe60c508272b42579cfea46c4308965f4f6436ca94918884317135be714853b40251dadec34784b8ee77d11840156312b503394bc15856eb88b3747ea68e5655309edaf365e90a637a071895dbe3d76f4fa2e6b760f00dcd0639c92216f2646211e7640e280b6912a539e3d3b360b4937fdcaaff0f12bb03d2f5fa527fc02fb2ba99387c436eb24a799ef12b1bc6229e2457761fc88a3f62d5aa939fadc7e09f4b26fca5d9d75f2c3ecb0f2f1665619cdf75b1121ead69be48bb3b39c46fe5703b4f30607a834332ff601ee409e52ca18b3c89d38867eb37e5c97bf1495ec9e7d17dba2f5d920d5d2fd385672c4a494e62c208455e7c9d8714138761fb71a9937a34ff00cc9e20a5');
INSERT INTO public.issued_files VALUES ('2029-12', 'c7274c7be2ac2108', 'runs', 1, '\x789c534a494d4ecd4d4a2dd2cdcd2f4b4d51d2512a029329a96989a539254056624a6e661e9006c92be918ea281597249640d500092032323036d03530d435360c3134b63230b4323088c2296c00817a0660ad98283d49092c6b6aac676968610c033854a322b7c49ce25428db5cc79c970b001ec630a9');
INSERT INTO public.issued_files VALUES ('2029-12', 'c7274c7be2ac2108', 'json', 0, '\x789ced586d6fdb3610fe9e5f411818b6618ea017eb2dfbd4764136a0058ab545811585404994ad46223d918ae315f9ef3b52afd68be3ac59d701090a54ba3b1d8f77f73c47f3f319428b1cc724c062718116a66ee9e7ba716e196f0deb42d7e1df1f8ba534e2298d486562fae78609566f95be3329a948b3be97b149b807fd077882e72d2952162b39bc0982f3e639ca4a2e48d1bcfec52859c0e347e5423081e52a9f2be527167278336b5b4249b1de07d7bb0d0875cdb25cab5145cc0cd620354c47d39d461a624eb29492a055bbbae6d89653ffb9b51dc737245606ab9566fbc6482fb00083b1bb95a799be7768d539b32dcd373cabf9abcd30e7653ee5cd3435cbb6876b37e69ddb735fb34ca7fd6bec2251e22ce01b5cc8521a9abeec9218ec52b161a5905e522a9d34da9cdd10e5556f3fc871b14e29f86a029b508d829fb0e9229e52cea474def4a8bbd9a41eb19d7218312eb142cb2c1bf7d050553918cb0f325eabcd996a740e0e2c180d1256900873116c8b3422bc5f330200921ba86b0de183e24e21a8603bdec2b0825107c70ee135fc1a6c8202c7794a3bf1b6609f4874b83149031ca03b210b6e60852425f150d9c01d568849e75ec11e64bf5c76b21aed462b18e05d5fad3cdd19e0a38f7d5b733c7300b7491638305cb5865d43180472d4c9efebd529f0f795b3dd3917c9b8450f239a03fb7d709f04fc51c89f06fa7b60ff20e09f06fd8781ff44f84f11c0510a982781191a3066ebd43919d81ca3825932a8e9e05ba3807538a680abe70fa18031ea9d5ef5461de0688e6b8d29616e98ba433cff0b989f09e9be39df85f604fe27f037fb7a3cf0839b6f7afa1b96691b13b869cabd7234cbf5c76819cf5cddd26ccfd62ddb706dcff52748c1763553879f0960e59b271c04e65d8e7e12cc783ea98b8f37ef132d3cd142b3afff0f2d7ce989a087a19609bc632702f885ef1aa6efac3c736598c6a0666aee5a9ae9b9b3603edde3b051e71c3f81ff09fc5f01fc67cd2d1b8e3f01fe724285ba2aa88451c6b842eae0ea2067546c2629a2fae2becb45650a44c05346a5214056d33b0d4469da8e3a2098ae6bc5c4b72dd7b342121a760c3e71181a7ae27a58f77d338ca2d873e51599abcb058d6815bac4490cc7f0fdc5609790878d22b7fa32b1268e9cc5445d64be920f198997883281eaac5da01f5ebc7ec7d12dda610145da96e82774d593acb7e58ff0fcfadda536b8d1ecae5dbaeccd1e8140d12c200bdcc36ba3592b8d69eb07aa6d59c1dbeac9c03210fb2da9dbad56dc2d8fc6d2e3ddc3582cfda1b1e8f7c7a2feff58e7abedd90f8d84b3b2a845e3a0270e8bed27529ea4b7bd1925557be85822d208b409ce38399291899173e05c1040e029be0f76d8f083f47089a30d02dc7ecf11db5114970516008525022a2b80cb101628151cf132cc532e518258a124d096414824d41108a564c37282ea222ed16e035c08c84205633982b0c0708779db97431694d1bc5756580684363886352aa7027ca18895590ce21bd206978aa5f40c8b124c21178825f57bd5f3c30f478b6fd94e355c5beb967665ea0fba204e81d44480d738a5406d599a00c1ee61e5be514612110043f67a65f15b9c11a416ba804c657b9519b9458e30bf865d2432a35c864985043ca67163986672f3648f0a4cb58e962ef390c5707241112e42462f508eaf6170aabd03afc63be056e9525247edb6f7f52b5c5c13712e130f1e329ce6fc02cca828604ef3258a4821e0601441fd78154c92700205de66782f6bb285ec6be82d2c96a4ebb29056b05ec622d53b95e3fe7a2467c55eb6142bf09a289794881d2bae61b5b0142a033276853d594498fa723fb86ecd180bdc73f83b6418422fc89f2514bd8a719b520ab21bc98fb2f952e86bd52b102f148ea45b01bd778003c8128555aa2a9f3557d4d106d335e98f9e4a10f46aab38a53a413573aaa6f117cd9c6a0692ec7954cd2289a5a94184c23d7ac976228d0952f3a76a01999037bf3e3b870124532211466eb7aca8d285b30cc953309775fed2e1d4e2e24d4b754068282900b98ac07e4657cfab5749399d391122abb66be8fa770dfcaa592603036668928f78652c65d57910dde00c0ad87abb549f3dcaf0433191730bbd8716828f96723aa8972bf90216724869681dca8972d4aaddaa3adaa16f833b9f55f485fe13ee7c093840150e1e8fdbd03fa134f475980c3d1281a12fe2adbbb3bbb3bf019904caa4');
INSERT INTO public.issued_files VALUES ('2029-12', 'c7274c7be2ac2108', 'csv', 0, '\x789ced565b8fa336147eafd4ff7014a96aab12842140489ff6329a56da95569d5dadd497c8c0217107706a9b64d25fdf73204c32b7ced3f6892889f1f1679fcfe7f289d90e8dd2e5cc9b39940d0d45dd5987869efed12dd2f097ce2d0dd8a2d91cd7b7872d8374b8ded0984b8bb56a713d1aacdc63393c39e9e8f12962b09f81d2daae790e392e5c400bd7c97a6db7d28cccd607e5b6ba738c522d831abdc71edd48b3512de1c703ef0d4f5cddaf9c7d9d4d2f5ce431e099ad2f5eed09e2bcb9d0d63d8c6c3f1f00a7c9838b3f677b8ad6edbad2060b69dd7a6754819cd30629d3ecfd14509a6fa916beff6e160661361721c7bc6c544b63c980f757334f78811f2c16cb20193fa927623f5986d1f879345f7802e930ded7ff9e5f15bc7a8f79e9379b9dbe82890ca677b5b658aee0441a0ed242d1db403ab246c13c10f3487c16d12a08e8fb27e447f8a00f4e950881cf9e41b625b82dc2cd6f6fe6619c80ae40390b78b7d3c601c50e645d0337890565a10cd3342a318ba37419e5988bb8243f32cf4550a54b196459981745b94c630e50c02444b1c8534c2a91882cf3e1467786d2b082f7575019dd40a5eeb0fc15aedf0e5387d6110a9dabf97222087e6052cc71e845a6a15ba0a4a2da11553b40d936340aec65dda1f5e1aac7afe0a32eb1268807ad7670cafe0a7e7af7e98b853b8a9ba372da75f00b5c5f5836bbee677afef4e5ca8712898980af2081367910c6413fb9e6092140f8910f9b7c0551f09f28b8e9bb06c63a5fc1952cb640b5fa23ddead042d919e9946e3da0fe326ec82567c47679a3aca525a0a4b0852eb3ce91cb9befce96ad6e104e4ae6c1614baef668c0688eeb966ecd35e2c39ba1fb2e487ced1725f380ad2ce9e8e12c474740a1bbba24f31eef3929e7f519296a942d256cccd0c9b77dbcd1870f5811aa732bf8bdac1176fa806645bceb63cf933d5b90f6960ee7a2a31cd3eed671d2b8444f405533273c82912de5b7c975a96847214daedb1534f296c4b06742ad5d1ea8bdf924cefae9341f3e4a738b6ece77a78db5540dd562a15b67a87aac07051aa72a5550ecece0baaaa8c42cec6a79e4c0ec28043e7c261f95da748651e4a6d6459fb7e16072838d3647cea2367283fd492dba8336b7e424ef86de62a6bd2c710049c199bd3c5543299df4e10f8a191135f83795b41b18ed54db926dcff5cb695654417d7a88ddd816fef372b6c9e9effaed28679e484804123f49a3b38acd333f0a2f546ed4a0576093904d423609d92464df56c8a8e01fbf9589288cc585302d123f4ab30b610a223f5ec641148b345ea69917a77e18c45142b62ce457b0d700f76f7093c44d123749dc2471ff83c43d7853230d5a2c4902160b3f1561962c96e14284c29b477eb84ccfc2f5dafa246493904d423609d93714b27f01664dc85f');
INSERT INTO public.issued_files VALUES ('2029-12', 'c7274c7be2ac2108', 'html', 0, '\x789cb5586d6fe4b611feee5f3175d0c64657b2a4f5be7abdc0ddc5b8a4488a43cfc101f9125022b5cb5a121592da9716f9ef7d286a65c5e70dd2e28a3bec2e87c39967de3843affec455668fb5a0ad2d8bf5c5ca7d51c1aacdfda5a82e41288565946d9936c2de5f36360fe63db962a5b8bfdc49b1af95b69794a9ca8a0a6c7bc9edf69e8b9dcc44d02e46242b69252b0293b142dcc7bd90adb575207e69e4eefef29d17107c1459a3a53d061f5421b3e3403217396b0a1b189dd1d795aac4d77764ecb1109ed25486e522905521b1e57458690bb17ec774aa2ad2c2015ddd78e2c5aa3db9be205a6aa52cfd1b7a0aa501712b4ab1a4426eb69638d34f7714044ee492be9acfe7b7779403d092e2497db889c30999a3b1a20c1a3922c32a1318a1657e47bf4274aaf811924b76f09ec0a9388aeac31d487a23ab25255a94c41aabeea8669ccb6ab3a4886250bd84d0ca4218c8e0d2d4053b2e69a325bf6b3f03a805cd8a00d09bb2324b67a460f6ca090c72694754ca0adaaf92045a4714e7fafa1a8759bdfc5c47dd22f5b0a2011ccf982acd85c6aa3e90416438ed98bef29eb93e6d079a71d90047dc1a39106eac56d56668475aa8ecc93b3330f25f706f1cce9f31994caba218406a3d055c6a27745ea87d7058768e73fc96a58500f7c9cd51f4e71e14bc53b0da40c3e957a716164886efaa2911b36ce9a43405d38e603ab9c85ecb21f8393ae16d8b249c0efc12a4ca5a559e758f15071b30e4140cd12eb33ae94ef27e2b114253b30c082bb5d7acee7c50b05438170c4f1722ef0e87a8cc6a03df5abe2c98b141b69585138898f7e9e641be50a14b560c1ce934c297d571bf155a74c87214c588b82b8cd6577be1602f691a459e83f361beb87f5df87e47eeeaa6abbad5367e5997a05cacea7542ff54296cda324ba2e28253ae554949942c823809a2f8318a96edff9fc82ad0c71188bfa18f9005760b3ce3f16c4c4f9fb6a4722a1517450171a2127a730ce9cd4e49273ef330a4015212c6ca1215e54eec1d048e4856b81eb6acae4515d2df05ac23d3a456b3cc92b41e5ecbbb67864429ad153c5cddd43087cb1d65888db9bf6ccbe0720d0b1f3c0bad7c4dace3644a1be79976e50e82a9433722b661b2321605c4dca19419e172caf4c727e3703138ef90c7b77347795d10d020dd5f93142ce0b117a29224bced64ddc09af5d0245fa2b0a92d3e7c6d05e3f8d2eee789a9cde1cbf5071498e2b87db7af6c3e0a569ed97a5734b85df599dd9fd0044e5bebbf216ffac5431b65ba42f4af9f89def3fdfa6de7829ed03beb85b73f6778e9c59ee3a3b0e82f9d8e1be78b9b935f5c37e8dcc35f18d2a53778f92bbb8ca3a4cfec717166e39b87d3c63aee7f4561747b3b7f5ec79370e6c2fbfa321a6e89205a503920e08af50b67e5c597b66b939ed978fff68c5dcfe4e900f7349c9e33a9cff72f67916e23ff25e2148f9349bfbc9dfa2aec810e579359989c0bdaffd3a2ff3642cf2ad6fe7e3a2d6e7f9374c1384c167fc81e7c7425e59ad599ca7a5496156780fe6fe4753230cab5986778c930f3e2593c8c52774dffa1dcc38737e9a6bb5adbbb175d33597fabf6aeebb85e93a9a66aaf3390d16b0a5cce1617a6328e869f2bce4fc1f5fced16a1539dbae6387e8cc7a76e9a1ee97bb5b7b8dfd03ae330c22557713462411fbf7d132493a9eb07d2a2c71d5cc7c658a0896144b3b8bd8deb9f3c99cdc65c2c26e3d97c9c8a349e70e861691a47f96ccea2c52249b38ccf6793e9743a8b1c8838bb4d67629ac7d378b140d304e20b67c547d5e84c98de8c6f1e7c9fcde54160fa7dffd62f2dfaf5f0d4e9eeed4e39a73ad0ce06dff61dcc76e6c884ac618af1271c0dedbc6105c6b6a2116620d477925ee60fdd1c316ac702bc6230daf0255dbdfbf0a3a103fc6cedcf59ddd05fe9fd80b2a99b6bfcfef0e34348dc8dba317d22463834a26412b58bf76e010eccc1e39036e992c6d1ef720d0c7fd9ae3ab00f2cdbba79ea2f5f1d92d91d4cdf57c41bcdac5455dbe4b4f509e1c28aa1a694c6608b10594781853fa7027116ce418eb255a5401eb53d79d44e3ded3c841754e9bc0c4624da00d89bcfda6487ec53cbcc1c38cc566ec6f2b2dbb90f898d4176cb76a2c7e8de322e8c59211866167b0a6b87c5bc3c38c0f03d2666528ded757fc7f154a8d5de3d6754551cfdf4d68e9dcc3cb989d3d9dfd797af838e11539cd37b24cd300d3e94b880643f442e310f3fe191d022c3b399ef198c94ad234fd242fa016f4a6103e792f68a91a559b68f5c37519a1165425b99cb0cbe355e759e234ff140c3bbc939aa864b427a848e5c6e1aedb8a006cfa936ae5e30d48852e9a38bb2d26c235a4995b07ba59fa0246d7c013ba435de3ec2cfc83b879e0d538633cb42fa07fc07b41a6f7538dfc3aa655581b67399ef724122d7da9801e2a9c07c18f051ac2f30fdfb3f34fc077b975dab');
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
INSERT INTO public.job_events VALUES (35, 'manifest', '2030-01-31 12:02:00+00', 'job.submitted', 'Accepted into the scaling group default.');
INSERT INTO public.job_events VALUES (36, 'red/running', '2030-01-31 12:02:00+00', 'job.dispatched', 'Created on de.');
INSERT INTO public.job_events VALUES (37, 'red/running', '2030-01-31 12:02:00+00', 'job.started', 'Started on de.');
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
INSERT INTO public.job_events VALUES (60, 'e-acbf35-a-0', '2030-01-31 13:00:00+00', 'job.submitted', 'Accepted into the scaling group default.');
INSERT INTO public.job_events VALUES (61, 'e-acbf35-a-0', '2030-01-31 13:00:00+00', 'job.gate-opened', 'Released to gb. Launched by the ensemble e on its member m. Sampling each group in turn, until 3 have ended.');
INSERT INTO public.job_events VALUES (62, 'e-acbf35-a-1', '2030-01-31 13:00:00+00', 'job.submitted', 'Accepted into the scaling group default.');
INSERT INTO public.job_events VALUES (63, 'e-acbf35-a-1', '2030-01-31 13:00:00+00', 'job.gate-opened', 'Released to gb. Launched by the ensemble e on its member m. Sampling each group in turn, until 3 have ended.');
INSERT INTO public.job_logs VALUES ('red/done', 1, '\x69742773206e61c3af76650a');
INSERT INTO public.job_logs VALUES ('red/failed', 1, '\x74727920310a');
INSERT INTO public.job_logs VALUES ('red/failed', 2, '\x74727920320a');
INSERT INTO public.jobs VALUES (7, 'red/running', 2, 'running', 'Running', 'red', 'de', 4, 8, 0, 12, '2030-01-31 22:02:01+00', NULL, NULL, NULL, NULL, '{"spec":{"job_id":"running","team":"red","pod_sets":[{"size":{"cpu":4.0,"mem_gb":8.0,"gpu":0.0},"count":1}],"runs_as":{"image":"busybox:latest","command":[],"env":{},"mounts":[],"service_account":null,"privileged":false,"node_selector":{},"tolerations":[],"ssh_keys":null,"mode":"single-node","per_pod":1,"share":null,"kind":"command"},"runtime_minutes":600.0,"asked":null,"max_runtime_minutes":null,"series":null,"not_before":null,"after":[],"deadline":null,"deadline_minutes":null,"priority":0,"preemptible":false,"gpu_type":[],"retries":0,"migratable":false,"pausable":false,"checkpoint_seconds":30,"scaling_group":"default","affinity_clusters":[],"may_run_locally":false,"home_cluster":"gb","data_gb":0.0,"namespace":null,"user":"red","user_verified":false,"project":"default"},"key":"red/running","run_of":null,"digest":"35b0e7c649bb367f60cd0b6cd30a1b7b886fad2dbe60b5245944a1c35fc3d578","submitted_at":"2030-01-31T12:02:00Z","first_estimate_g":19.2,"expected":{"series":"","is_stated":true,"usual_minutes":null,"high_minutes":900.0,"least_minutes":0.0,"runs":0,"team_runs":0,"is_precaution":true},"watts_ratio":1.0,"version":2,"state":"running","result":null,"hurried":false,"restored":false,"held":false,"plan":{"place":{"cluster":"de","start":"2030-01-31T12:02:00Z","gpu_type":null},"made_at":"2030-01-31T12:02:00Z","estimated_co2_g":12.0,"is_late":false,"reason":"It is clean then.","alternatives":[],"is_brief":false,"parts":[]},"move":null,"resumes_at":null,"preempted_by":[],"awaits":[],"keeps_to_gpu_type":false,"step":null,"retried_at":null,"attempts_before_retry":0,"earlier_receipt":null,"blocked":"","fits":{},"attempts":[{"run":{"run_id":"71861fb4d2073d12","job_id":"running","attempt":1,"namespace":null,"name":null,"team":"red"},"site":{"cluster":"de","zone":"DE","carbon_intensity":30.0,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},"opened_at":"2030-01-31T12:02:00Z","progress":"running","message":"","started_at":"2030-01-31T12:02:00Z","ended_at":null,"outcome":null,"exit_code":null,"overran":false,"moved":false,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[],"pods":[]}],"homes":{"stated":"gb","open":["de","gb"]},"baseline":{"sites":[{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false}],"assumed":false,"gpu_sites":[]},"message":"","ended_at":null,"receipt":null,"settle_at":null}', NULL, NULL, NULL, NULL, NULL, 'running', NULL, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES (10, 'manifest', 1, 'waiting', 'Pending', 'admin', NULL, 0.5, 1, 0, 0.45, '2030-02-01 11:02:00+00', NULL, NULL, NULL, NULL, '{"spec":{"job_id":"manifest","team":"admin","pod_sets":[{"size":{"cpu":0.5,"mem_gb":1.0,"gpu":0.0}}],"runs_as":{"manifest":{"job":{"apiVersion":"batch/v1","kind":"Job","metadata":{"name":"manifest"},"spec":{"template":{"spec":{"restartPolicy":"Never","containers":[{"name":"main","image":"busybox","resources":{"requests":{"cpu":"500m"}}}]}}}},"name":"manifest","images":["busybox"],"placement":{"size":{"cpu":0.5,"mem_gb":0.0,"gpu":0.0},"parts":{"containers":[{"resources":{"requests":{"cpu":0.5}}}]}},"notes":["The container main is counted at a default of 1 GiB of memory","It names no home cluster, so it may run on any that has what it needs"]},"kind":"manifest"},"runtime_minutes":60.0,"deadline":"2030-02-01T12:02:00Z","deadline_minutes":1440.0,"may_run_locally":false,"user":"admin","project":"default"},"key":"manifest","digest":"a23036ea0d6ab89305824c4f68173260f0a0b2911b9f43a0d7939a1aff14ee5a","submitted_at":"2030-01-31T12:02:00Z","first_estimate_g":0.45,"expected":{"series":"program/bf73c7da9562cb5b","is_stated":false},"version":1,"fits":{"de":{"has_nodes":true},"gb":{"has_nodes":true}},"homes":{"open":["de","gb"]}}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES (2, 'red/homeless', 3, 'ended', 'Completed', 'red', 'de', 0.25, 1, 0, 0, NULL, '2030-01-31 13:00:00+00', 0.00725, 0.2175, 0.116, '{"spec":{"job_id":"homeless","team":"red","pod_sets":[{"size":{"cpu":0.25,"mem_gb":1.0,"gpu":0.0},"count":1}],"runs_as":{"image":"busybox:latest","command":[],"env":{},"mounts":[],"service_account":null,"privileged":false,"node_selector":{},"tolerations":[],"ssh_keys":null,"mode":"single-node","per_pod":1,"share":null,"kind":"command"},"runtime_minutes":60.0,"asked":null,"max_runtime_minutes":null,"series":null,"not_before":null,"after":[],"deadline":null,"deadline_minutes":null,"priority":0,"preemptible":false,"gpu_type":[],"retries":0,"migratable":false,"pausable":false,"checkpoint_seconds":30,"scaling_group":"default","affinity_clusters":[],"may_run_locally":false,"home_cluster":null,"data_gb":0.0,"namespace":null,"user":"red","user_verified":false,"project":"default"},"key":"red/homeless","run_of":null,"digest":"163899248b1ae42c384b2643091765f4ba8c197433ae4a92bad9feb530861673","submitted_at":"2030-01-31T12:02:00Z","first_estimate_g":0.12,"expected":{"series":"","is_stated":false,"usual_minutes":null,"high_minutes":0.0,"least_minutes":0.0,"runs":0,"team_runs":0,"is_precaution":false},"watts_ratio":1.0,"version":3,"state":"ended","result":"Completed","hurried":false,"restored":false,"held":false,"plan":{"place":{"cluster":"de","start":"2030-01-31T12:02:00Z","gpu_type":null},"made_at":"2030-01-31T12:02:00Z","estimated_co2_g":12.0,"is_late":false,"reason":"It is clean then.","alternatives":[],"is_brief":false,"parts":[]},"move":null,"resumes_at":null,"preempted_by":[],"awaits":[],"keeps_to_gpu_type":false,"step":null,"retried_at":null,"attempts_before_retry":0,"earlier_receipt":null,"blocked":"","fits":{},"attempts":[{"run":{"run_id":"ba7e9b77b03be7e0","job_id":"homeless","attempt":1,"namespace":null,"name":null,"team":"red"},"site":{"cluster":"de","zone":"DE","carbon_intensity":30.0,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},"opened_at":"2030-01-31T12:02:00Z","progress":"ended","message":"","started_at":"2030-01-31T12:02:00Z","ended_at":"2030-01-31T13:00:00Z","outcome":"succeeded","exit_code":null,"overran":false,"moved":false,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[],"pods":[]}],"homes":{"stated":null,"open":["de","gb"]},"baseline":{"sites":[{"cluster":"de","zone":"DE","carbon_intensity":30.0,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false}],"assumed":true,"gpu_sites":[]},"message":"","ended_at":"2030-01-31T13:00:00Z","receipt":{"energy_kwh":0.00725,"co2_g":0.2175,"move_g":0.0,"baseline_co2_g":0.116,"saved_g":-0.1015,"cost":0.0145,"baseline_cost":0.0145,"cost_basis":"actual","demand":{"cpu":0.25,"mem_gb":1.0,"gpu":0.0},"basis":"actual","energy_basis":"modelled","awaits_meters":false,"why_modelled":"","home_cluster":null,"baseline_assumed":true,"watts_assumed":false,"synthetic":false,"energy_model":"Modelled, not metered: (CPUs x watt_cpu + GPUs x watt_gpu) x PUE.","notes":[],"runs":[{"site":{"cluster":"de","zone":"DE","carbon_intensity":30.0,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":7.5,"intensity":30.0,"energy_kwh":0.00725,"co2_g":0.2175,"basis":"actual","source":"fixed","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":0.0145}],"moves":[],"baseline":[{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":1.2,"intensity":100.0,"energy_kwh":0.00116,"co2_g":0.116,"basis":"actual","source":"test","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":0.0145}],"passed_over":[{"site":{"cluster":"de","zone":"DE","carbon_intensity":30.0,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":7.5,"intensity":30.0,"energy_kwh":0.00725,"co2_g":0.2175,"basis":"actual","source":"fixed","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":0.0145}]},"settle_at":null}', NULL, NULL, -0.1015, NULL, false, 'homeless', NULL, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES (1, 'red/away', 3, 'ended', 'Completed', 'red', 'de', 0.25, 1, 0, 0, NULL, '2030-01-31 13:00:00+00', 0.00725, 0.2175, 0.116, '{"spec":{"job_id":"away","team":"red","pod_sets":[{"size":{"cpu":0.25,"mem_gb":1.0,"gpu":0.0},"count":1}],"runs_as":{"image":"busybox:latest","command":[],"env":{},"mounts":[],"service_account":null,"privileged":false,"node_selector":{},"tolerations":[],"ssh_keys":null,"mode":"single-node","per_pod":1,"share":null,"kind":"command"},"runtime_minutes":60.0,"asked":null,"max_runtime_minutes":null,"series":null,"not_before":null,"after":[],"deadline":null,"deadline_minutes":null,"priority":0,"preemptible":false,"gpu_type":[],"retries":0,"migratable":false,"pausable":false,"checkpoint_seconds":30,"scaling_group":"default","affinity_clusters":[],"may_run_locally":false,"home_cluster":"gb","data_gb":500.0,"namespace":null,"user":"red","user_verified":false,"project":"default"},"key":"red/away","run_of":null,"digest":"d99d1a45c9c0a05380382d5836a18499fbf639bd0aaf4fe9353b2e6fc7060f32","submitted_at":"2030-01-31T12:02:00Z","first_estimate_g":0.12,"expected":{"series":"","is_stated":false,"usual_minutes":null,"high_minutes":0.0,"least_minutes":0.0,"runs":0,"team_runs":0,"is_precaution":false},"watts_ratio":1.0,"version":3,"state":"ended","result":"Completed","hurried":false,"restored":false,"held":false,"plan":{"place":{"cluster":"de","start":"2030-01-31T12:02:00Z","gpu_type":null},"made_at":"2030-01-31T12:02:00Z","estimated_co2_g":12.0,"is_late":false,"reason":"It is clean then.","alternatives":[],"is_brief":false,"parts":[]},"move":null,"resumes_at":null,"preempted_by":[],"awaits":[],"keeps_to_gpu_type":false,"step":null,"retried_at":null,"attempts_before_retry":0,"earlier_receipt":null,"blocked":"","fits":{},"attempts":[{"run":{"run_id":"650489c48fed9650","job_id":"away","attempt":1,"namespace":null,"name":null,"team":"red"},"site":{"cluster":"de","zone":"DE","carbon_intensity":30.0,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},"opened_at":"2030-01-31T12:02:00Z","progress":"ended","message":"","started_at":"2030-01-31T12:02:00Z","ended_at":"2030-01-31T13:00:00Z","outcome":"succeeded","exit_code":null,"overran":false,"moved":false,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[],"pods":[]}],"homes":{"stated":"gb","open":["de","gb"]},"baseline":{"sites":[{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false}],"assumed":false,"gpu_sites":[]},"message":"","ended_at":"2030-01-31T13:00:00Z","receipt":{"energy_kwh":0.00725,"co2_g":0.2175,"move_g":100.0,"baseline_co2_g":0.116,"saved_g":-100.1015,"cost":10.0145,"baseline_cost":0.0145,"cost_basis":"actual","demand":{"cpu":0.25,"mem_gb":1.0,"gpu":0.0},"basis":"actual","energy_basis":"modelled","awaits_meters":false,"why_modelled":"","home_cluster":"gb","baseline_assumed":false,"watts_assumed":false,"synthetic":false,"energy_model":"Modelled, not metered: (CPUs x watt_cpu + GPUs x watt_gpu) x PUE.","notes":[],"runs":[{"site":{"cluster":"de","zone":"DE","carbon_intensity":30.0,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":7.5,"intensity":30.0,"energy_kwh":0.00725,"co2_g":0.2175,"basis":"actual","source":"fixed","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":0.0145}],"moves":[{"origin":"gb","target":"de","data_gb":500.0,"co2_g":100.0,"egress_gb":0.02,"cost":10.0}],"baseline":[{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":1.2,"intensity":100.0,"energy_kwh":0.00116,"co2_g":0.116,"basis":"actual","source":"test","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":0.0145}],"passed_over":[]},"settle_at":null}', NULL, NULL, -100.1015, NULL, false, 'away', NULL, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES (13, 'blue/dear', 0, 'waiting', 'Pending', 'blue', NULL, 1, 8, 0, 0.008, '2030-02-02 12:59:00+00', NULL, NULL, NULL, NULL, '{"spec":{"job_id":"dear","team":"blue","pod_sets":[{"size":{"cpu":1.0,"mem_gb":8.0,"gpu":0.0}}],"runs_as":{"image":"busybox:latest","kind":"command"},"runtime_minutes":1.0,"deadline":"2030-02-02T13:00:00Z","deadline_minutes":2880.0,"may_run_locally":false,"user":"blue","project":"default"},"key":"blue/dear","digest":"8dfdfc0c7eefe6623a98daec69bea7565e67c43e1ee8ac4ae32e0b43bcd151eb","submitted_at":"2030-01-31T13:00:00Z","first_estimate_g":0.008,"expected":{"high_minutes":1.5,"is_precaution":true},"homes":{"open":["de","gb"]}}', NULL, NULL, NULL, NULL, NULL, 'dear', NULL, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES (14, 'e-acbf35-a-0', 0, 'released', 'Pending', 'admin', 'gb', 1, 1, 0, 0.48, NULL, NULL, NULL, NULL, NULL, '{"spec":{"job_id":"e-acbf35-a-0","team":"admin","pod_sets":[{"size":{"cpu":1.0,"mem_gb":1.0,"gpu":0.0},"count":1}],"runs_as":{"image":"busybox:latest","command":[],"env":{"LOWTIDE_ENSEMBLE":"e","LOWTIDE_GROUP":"a","LOWTIDE_MEMBER":"m","LOWTIDE_TASK_INDEX":"0"},"mounts":[],"service_account":null,"privileged":false,"node_selector":{},"tolerations":[],"ssh_keys":null,"mode":"single-node","per_pod":1,"share":null,"kind":"task","of":{"ensemble":"e","group":"a","member":"m","node_selector":{}}},"runtime_minutes":60.0,"asked":null,"max_runtime_minutes":null,"series":null,"not_before":null,"after":[],"deadline":null,"deadline_minutes":null,"priority":0,"preemptible":false,"gpu_type":[],"retries":0,"migratable":false,"pausable":false,"checkpoint_seconds":30,"scaling_group":"default","affinity_clusters":["gb"],"may_run_locally":true,"home_cluster":null,"data_gb":0.0,"namespace":null,"user":"admin","user_verified":false,"project":"default"},"key":"e-acbf35-a-0","run_of":null,"digest":"","submitted_at":"2030-01-31T13:00:00Z","first_estimate_g":0.48,"expected":null,"watts_ratio":1.0,"version":0,"state":"released","result":null,"hurried":false,"restored":false,"held":false,"plan":{"place":{"cluster":"gb","start":"2030-01-31T13:00:00Z","gpu_type":null},"made_at":"2030-01-31T13:00:00Z","estimated_co2_g":0.48,"is_late":false,"reason":"Launched by the ensemble e on its member m. Sampling each group in turn, until 3 have ended.","alternatives":[],"is_brief":false,"parts":[]},"move":null,"resumes_at":null,"preempted_by":[],"awaits":[],"keeps_to_gpu_type":false,"step":null,"retried_at":null,"attempts_before_retry":0,"earlier_receipt":null,"blocked":"","fits":{},"attempts":[{"run":{"run_id":"b1f403a52a168962","job_id":"e-acbf35-a-0","attempt":1,"namespace":null,"name":null,"team":"admin"},"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},"opened_at":"2030-01-31T13:00:00Z","progress":"ordered","message":"","started_at":null,"ended_at":null,"outcome":null,"exit_code":null,"overran":false,"moved":false,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[],"pods":[]}],"homes":{"stated":null,"open":["gb"]},"baseline":{"sites":[{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false}],"assumed":true,"gpu_sites":[]},"message":"","ended_at":null,"receipt":null,"settle_at":null}', 'e', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES (15, 'e-acbf35-a-1', 0, 'released', 'Pending', 'admin', 'gb', 1, 1, 0, 0.48, NULL, NULL, NULL, NULL, NULL, '{"spec":{"job_id":"e-acbf35-a-1","team":"admin","pod_sets":[{"size":{"cpu":1.0,"mem_gb":1.0,"gpu":0.0},"count":1}],"runs_as":{"image":"busybox:latest","command":[],"env":{"LOWTIDE_ENSEMBLE":"e","LOWTIDE_GROUP":"a","LOWTIDE_MEMBER":"m","LOWTIDE_TASK_INDEX":"1"},"mounts":[],"service_account":null,"privileged":false,"node_selector":{},"tolerations":[],"ssh_keys":null,"mode":"single-node","per_pod":1,"share":null,"kind":"task","of":{"ensemble":"e","group":"a","member":"m","node_selector":{}}},"runtime_minutes":60.0,"asked":null,"max_runtime_minutes":null,"series":null,"not_before":null,"after":[],"deadline":null,"deadline_minutes":null,"priority":0,"preemptible":false,"gpu_type":[],"retries":0,"migratable":false,"pausable":false,"checkpoint_seconds":30,"scaling_group":"default","affinity_clusters":["gb"],"may_run_locally":true,"home_cluster":null,"data_gb":0.0,"namespace":null,"user":"admin","user_verified":false,"project":"default"},"key":"e-acbf35-a-1","run_of":null,"digest":"","submitted_at":"2030-01-31T13:00:00Z","first_estimate_g":0.48,"expected":null,"watts_ratio":1.0,"version":0,"state":"released","result":null,"hurried":false,"restored":false,"held":false,"plan":{"place":{"cluster":"gb","start":"2030-01-31T13:00:00Z","gpu_type":null},"made_at":"2030-01-31T13:00:00Z","estimated_co2_g":0.48,"is_late":false,"reason":"Launched by the ensemble e on its member m. Sampling each group in turn, until 3 have ended.","alternatives":[],"is_brief":false,"parts":[]},"move":null,"resumes_at":null,"preempted_by":[],"awaits":[],"keeps_to_gpu_type":false,"step":null,"retried_at":null,"attempts_before_retry":0,"earlier_receipt":null,"blocked":"","fits":{},"attempts":[{"run":{"run_id":"2d4ba4a8d539023e","job_id":"e-acbf35-a-1","attempt":1,"namespace":null,"name":null,"team":"admin"},"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},"opened_at":"2030-01-31T13:00:00Z","progress":"ordered","message":"","started_at":null,"ended_at":null,"outcome":null,"exit_code":null,"overran":false,"moved":false,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[],"pods":[]}],"homes":{"stated":null,"open":["gb"]},"baseline":{"sites":[{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false}],"assumed":true,"gpu_sites":[]},"message":"","ended_at":null,"receipt":null,"settle_at":null}', 'e', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES (4, 'red/unsettled', 3, 'ended', 'Completed', 'red', 'de', 0.25, 1, 0, 0, '2030-01-31 13:00:01+00', '2030-01-31 13:00:00+00', 0.00725, 0.2175, 0.116, '{"spec":{"job_id":"unsettled","team":"red","pod_sets":[{"size":{"cpu":0.25,"mem_gb":1.0,"gpu":0.0},"count":1}],"runs_as":{"image":"busybox:latest","command":[],"env":{},"mounts":[],"service_account":null,"privileged":false,"node_selector":{},"tolerations":[],"ssh_keys":null,"mode":"single-node","per_pod":1,"share":null,"kind":"command"},"runtime_minutes":60.0,"asked":null,"max_runtime_minutes":null,"series":null,"not_before":null,"after":[],"deadline":null,"deadline_minutes":null,"priority":0,"preemptible":false,"gpu_type":[],"retries":0,"migratable":false,"pausable":false,"checkpoint_seconds":30,"scaling_group":"default","affinity_clusters":[],"may_run_locally":false,"home_cluster":"gb","data_gb":0.0,"namespace":null,"user":"red","user_verified":false,"project":"default"},"key":"red/unsettled","run_of":null,"digest":"37f0af4e4866dcbe5b2b4744c5f55d029b61750bbd8a74ce90139572d0eea071","submitted_at":"2030-01-31T12:02:00Z","first_estimate_g":0.12,"expected":{"series":"","is_stated":false,"usual_minutes":null,"high_minutes":0.0,"least_minutes":0.0,"runs":0,"team_runs":0,"is_precaution":false},"watts_ratio":1.0,"version":3,"state":"ended","result":"Completed","hurried":false,"restored":false,"held":false,"plan":{"place":{"cluster":"de","start":"2030-01-31T12:02:00Z","gpu_type":null},"made_at":"2030-01-31T12:02:00Z","estimated_co2_g":12.0,"is_late":false,"reason":"It is clean then.","alternatives":[],"is_brief":false,"parts":[]},"move":null,"resumes_at":null,"preempted_by":[],"awaits":[],"keeps_to_gpu_type":false,"step":null,"retried_at":null,"attempts_before_retry":0,"earlier_receipt":null,"blocked":"","fits":{},"attempts":[{"run":{"run_id":"fd7b728a71bd3ef4","job_id":"unsettled","attempt":1,"namespace":null,"name":null,"team":"red"},"site":{"cluster":"de","zone":"DE","carbon_intensity":30.0,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},"opened_at":"2030-01-31T12:02:00Z","progress":"ended","message":"","started_at":"2030-01-31T12:02:00Z","ended_at":"2030-01-31T13:00:00Z","outcome":"succeeded","exit_code":null,"overran":false,"moved":false,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[],"pods":[]}],"homes":{"stated":"gb","open":["de","gb"]},"baseline":{"sites":[{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false}],"assumed":false,"gpu_sites":[]},"message":"","ended_at":"2030-01-31T13:00:00Z","receipt":{"energy_kwh":0.00725,"co2_g":0.2175,"move_g":0.0,"baseline_co2_g":0.116,"saved_g":-0.1015,"cost":0.0145,"baseline_cost":0.0145,"cost_basis":"actual","demand":{"cpu":0.25,"mem_gb":1.0,"gpu":0.0},"basis":"forecast","energy_basis":"modelled","awaits_meters":false,"why_modelled":"","home_cluster":"gb","baseline_assumed":false,"watts_assumed":false,"synthetic":false,"energy_model":"Modelled, not metered: (CPUs x watt_cpu + GPUs x watt_gpu) x PUE.","notes":[],"runs":[{"site":{"cluster":"de","zone":"DE","carbon_intensity":30.0,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":7.5,"intensity":30.0,"energy_kwh":0.00725,"co2_g":0.2175,"basis":"actual","source":"fixed","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":0.0145}],"moves":[],"baseline":[{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":1.2,"intensity":100.0,"energy_kwh":0.00116,"co2_g":0.116,"basis":"forecast","source":"test","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":0.0145}],"passed_over":[]},"settle_at":"2030-01-31T13:00:01Z"}', NULL, NULL, -0.1015, NULL, false, 'unsettled', NULL, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES (11, 'red/step', 0, 'waiting', 'Pending', 'red', NULL, 4, 8, 0, 1.92, '2030-02-02 12:00:00+00', NULL, NULL, NULL, NULL, '{"spec":{"job_id":"step","team":"red","pod_sets":[{"size":{"cpu":4.0,"mem_gb":8.0,"gpu":0.0}}],"runs_as":{"image":"busybox:latest","kind":"command"},"runtime_minutes":60.0,"series":"nightly","after":["waiting"],"deadline":"2030-02-02T13:00:00Z","deadline_minutes":2880.0,"pausable":true,"may_run_locally":false,"user":"red","project":"default"},"key":"red/step","digest":"f060652a7d979797300669fdd42e7e9522dd412feff119eb9010f7c30970a490","submitted_at":"2030-01-31T13:00:00Z","first_estimate_g":1.92,"expected":{"series":"nightly","is_stated":false,"high_minutes":90.63,"team_runs":5},"step":{"after":["red/waiting"],"waits_for":["red/waiting"]},"homes":{"open":["de","gb"]}}', NULL, NULL, NULL, NULL, NULL, 'step', NULL, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES (8, 'red/waiting', 1, 'waiting', 'Pending', 'red', NULL, 4, 8, 0, 12, '2030-02-01 11:02:00+00', NULL, NULL, NULL, NULL, '{"spec":{"job_id":"waiting","team":"red","pod_sets":[{"size":{"cpu":4.0,"mem_gb":8.0,"gpu":0.0}}],"runs_as":{"image":"busybox:latest","kind":"command"},"runtime_minutes":60.0,"deadline":"2030-02-01T12:02:00Z","deadline_minutes":1440.0,"may_run_locally":false,"home_cluster":"gb","user":"red","project":"default"},"key":"red/waiting","digest":"d1156e99f0336fec490445e547fbd9f17a3e83fb45e88f6b6e4bd24116a015a9","submitted_at":"2030-01-31T12:02:00Z","first_estimate_g":1.92,"expected":{"is_stated":false},"version":1,"plan":{"place":{"cluster":"de","start":"2030-01-31T22:00:00Z"},"made_at":"2030-01-31T12:02:00Z","estimated_co2_g":12.0,"reason":"It is clean then."},"step":{"followers":["red/step"],"needed_by":"2030-02-02T12:00:00Z"},"homes":{"stated":"gb","open":["de","gb"]}}', NULL, NULL, NULL, NULL, NULL, 'waiting', NULL, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES (12, 'workload', 0, 'waiting', 'Pending', 'admin', NULL, 7, 4, 0, 16.8, '2030-02-02 11:30:00+00', NULL, NULL, NULL, NULL, '{"spec":{"job_id":"workload","team":"admin","pod_sets":[{"size":{"cpu":1.0,"mem_gb":1.0,"gpu":0.0}},{"size":{"cpu":2.0,"mem_gb":1.0,"gpu":0.0},"count":3}],"runs_as":{"kind":"workload","in_place":{"uid":"workload","created_at":"2030-01-31T12:00:00Z"},"terms":{"source":"uid","namespace":"shop","name":"workload","pod_sets":[{"size":{"cpu":1.0,"mem_gb":1.0,"gpu":0.0},"count":1},{"size":{"cpu":2.0,"mem_gb":1.0,"gpu":0.0},"count":3}],"queue":"main","takes":{"cpu":7.0,"mem_gb":0.0,"gpu":0.0},"is_held":true},"image":"busybox:latest","node_selector":{}},"runtime_minutes":30.0,"deadline":"2030-02-02T12:00:00Z","deadline_minutes":2820.0,"affinity_clusters":["gb"],"may_run_locally":false,"home_cluster":"gb","namespace":"shop","user":"admin","project":"default"},"key":"workload","digest":"0e5ab794dee64665760b3552244011df263ae214dc77807b98727cb121a564c6","submitted_at":"2030-01-31T12:00:00Z","first_estimate_g":16.8,"expected":{"high_minutes":45.0,"is_precaution":true},"homes":{"stated":"gb","open":["gb"]}}', NULL, 'kueue/uid', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES (5, 'red/done', 3, 'ended', 'Completed', 'red', 'gb', 4, 8, 1, 0, NULL, '2030-01-31 13:00:00+00', 0.30856, 30.856, 30.856, '{"spec":{"job_id":"done","team":"red","pod_sets":[{"size":{"cpu":4.0,"mem_gb":8.0,"gpu":1.0},"count":1}],"runs_as":{"image":"busybox:latest","command":["echo","it''s naïve"],"env":{"MODE":"full"},"mounts":[{"path":"/data","claim":"datasets","host_path":null,"sub_path":null,"read_only":true,"vfolder":"datasets","mode":"ro"}],"service_account":null,"privileged":false,"node_selector":{},"tolerations":[],"ssh_keys":null,"mode":"single-node","per_pod":1,"share":null,"kind":"command"},"runtime_minutes":60.0,"asked":null,"max_runtime_minutes":null,"series":null,"not_before":null,"after":[],"deadline":null,"deadline_minutes":null,"priority":0,"preemptible":false,"gpu_type":[],"retries":0,"migratable":false,"pausable":false,"checkpoint_seconds":30,"scaling_group":"default","affinity_clusters":[],"may_run_locally":false,"home_cluster":"gb","data_gb":0.0,"namespace":null,"user":"red","user_verified":false,"project":"default"},"key":"red/done","run_of":null,"digest":"09cfd8c37774e085b2bcbf1156f25c3268213b721a7e575242643903f60f1182","submitted_at":"2030-01-31T12:02:00Z","first_estimate_g":31.92,"expected":{"series":"program/e9255019c81d69eb","is_stated":false,"usual_minutes":null,"high_minutes":0.0,"least_minutes":0.0,"runs":0,"team_runs":0,"is_precaution":false},"watts_ratio":1.0,"version":3,"state":"ended","result":"Completed","hurried":false,"restored":false,"held":false,"plan":{"place":{"cluster":"gb","start":"2030-01-31T12:02:00Z","gpu_type":null},"made_at":"2030-01-31T12:02:00Z","estimated_co2_g":12.0,"is_late":false,"reason":"It is clean then.","alternatives":[{"cluster":"de","start":null,"co2_g":null,"reason":"it needs 1 GPUs; de has 0 GPUs"}],"is_brief":false,"parts":[]},"move":null,"resumes_at":null,"preempted_by":[],"awaits":[],"keeps_to_gpu_type":false,"step":null,"retried_at":null,"attempts_before_retry":0,"earlier_receipt":null,"blocked":"","fits":{"de":{"lacks":"","unverified":"","has_nodes":true,"no_node":"","fits_tainted":false,"gpu_types":null,"size":null,"sized_by":""},"gb":{"lacks":"","unverified":"","has_nodes":true,"no_node":"","fits_tainted":false,"gpu_types":null,"size":null,"sized_by":""}},"attempts":[{"run":{"run_id":"3366abfe88b62308","job_id":"done","attempt":1,"namespace":null,"name":null,"team":"red"},"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},"opened_at":"2030-01-31T12:02:00Z","progress":"ended","message":"","started_at":"2030-01-31T12:02:00Z","ended_at":"2030-01-31T13:00:00Z","outcome":"succeeded","exit_code":0,"overran":false,"moved":false,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[],"pods":[]}],"homes":{"stated":"gb","open":["gb"]},"baseline":{"sites":[{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false}],"assumed":false,"gpu_sites":[]},"message":"","ended_at":"2030-01-31T13:00:00Z","receipt":{"energy_kwh":0.30856,"co2_g":30.856,"move_g":0.0,"baseline_co2_g":30.856,"saved_g":0.0,"cost":2.1266666666667,"baseline_cost":2.1266666666667,"cost_basis":"actual","demand":{"cpu":4.0,"mem_gb":8.0,"gpu":1.0},"basis":"actual","energy_basis":"modelled","awaits_meters":false,"why_modelled":"","home_cluster":"gb","baseline_assumed":false,"watts_assumed":false,"synthetic":false,"energy_model":"Modelled, not metered: (CPUs x watt_cpu + GPUs x watt_gpu) x PUE.","notes":[],"runs":[{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":319.2,"intensity":100.0,"energy_kwh":0.30856,"co2_g":30.856,"basis":"actual","source":"test","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":2.0,"cost":2.1266666666667}],"moves":[],"baseline":[{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":319.2,"intensity":100.0,"energy_kwh":0.30856,"co2_g":30.856,"basis":"actual","source":"test","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":2.0,"cost":2.1266666666667}],"passed_over":[]},"settle_at":null}', NULL, NULL, 0, NULL, false, 'done', NULL, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES (3, 'red/filled', 3, 'ended', 'Completed', 'red', 'de', 0.25, 1, 0, 0, NULL, '2030-01-31 13:00:00+00', 0.00725, 0.2175, NULL, '{"spec":{"job_id":"filled","team":"red","pod_sets":[{"size":{"cpu":0.25,"mem_gb":1.0,"gpu":0.0},"count":1}],"runs_as":{"image":"busybox:latest","command":[],"env":{},"mounts":[],"service_account":null,"privileged":false,"node_selector":{},"tolerations":[],"ssh_keys":null,"mode":"single-node","per_pod":1,"share":null,"kind":"command"},"runtime_minutes":60.0,"asked":null,"max_runtime_minutes":null,"series":null,"not_before":null,"after":[],"deadline":null,"deadline_minutes":null,"priority":0,"preemptible":false,"gpu_type":[],"retries":0,"migratable":false,"pausable":false,"checkpoint_seconds":30,"scaling_group":"default","affinity_clusters":[],"may_run_locally":false,"home_cluster":"gb","data_gb":0.0,"namespace":null,"user":"red","user_verified":false,"project":"default"},"key":"red/filled","run_of":null,"digest":"37f0af4e4866dcbe5b2b4744c5f55d029b61750bbd8a74ce90139572d0eea071","submitted_at":"2030-01-31T12:02:00Z","first_estimate_g":0.12,"expected":{"series":"","is_stated":false,"usual_minutes":null,"high_minutes":0.0,"least_minutes":0.0,"runs":0,"team_runs":0,"is_precaution":false},"watts_ratio":1.0,"version":3,"state":"ended","result":"Completed","hurried":false,"restored":false,"held":false,"plan":{"place":{"cluster":"de","start":"2030-01-31T12:02:00Z","gpu_type":null},"made_at":"2030-01-31T12:02:00Z","estimated_co2_g":12.0,"is_late":false,"reason":"It is clean then.","alternatives":[],"is_brief":false,"parts":[]},"move":null,"resumes_at":null,"preempted_by":[],"awaits":[],"keeps_to_gpu_type":false,"step":null,"retried_at":null,"attempts_before_retry":0,"earlier_receipt":null,"blocked":"","fits":{},"attempts":[{"run":{"run_id":"c255b680b4e4a57a","job_id":"filled","attempt":1,"namespace":null,"name":null,"team":"red"},"site":{"cluster":"de","zone":"DE","carbon_intensity":30.0,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},"opened_at":"2030-01-31T12:02:00Z","progress":"ended","message":"","started_at":"2030-01-31T12:02:00Z","ended_at":"2030-01-31T13:00:00Z","outcome":"succeeded","exit_code":null,"overran":false,"moved":false,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[],"pods":[]}],"homes":{"stated":"gb","open":["de","gb"]},"baseline":{"sites":[{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false}],"assumed":false,"gpu_sites":[]},"message":"","ended_at":"2030-01-31T13:00:00Z","receipt":{"energy_kwh":0.00725,"co2_g":0.2175,"move_g":0.0,"baseline_co2_g":null,"saved_g":null,"cost":0.0145,"baseline_cost":null,"cost_basis":"actual","demand":{"cpu":0.25,"mem_gb":1.0,"gpu":0.0},"basis":"actual","energy_basis":"modelled","awaits_meters":false,"why_modelled":"","home_cluster":"gb","baseline_assumed":false,"watts_assumed":false,"synthetic":false,"energy_model":"Modelled, not metered: (CPUs x watt_cpu + GPUs x watt_gpu) x PUE.","notes":["No saving is counted: some of the carbon of GB is unknown, and was filled in."],"runs":[{"site":{"cluster":"de","zone":"DE","carbon_intensity":30.0,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":7.5,"intensity":30.0,"energy_kwh":0.00725,"co2_g":0.2175,"basis":"actual","source":"fixed","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":0.0145}],"moves":[],"baseline":[{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":1.2,"intensity":100.0,"energy_kwh":0.00116,"co2_g":0.116,"basis":"actual","source":"test","synthetic":false,"filled":true,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":0.0145}],"passed_over":[]},"settle_at":null}', NULL, NULL, NULL, NULL, false, 'filled', NULL, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES (9, 'red/cancelled', 1, 'ended', 'Cancelled', 'red', NULL, 4, 8, 0, 0, NULL, '2030-01-31 12:02:00+00', NULL, NULL, NULL, '{"spec":{"job_id":"cancelled","team":"red","pod_sets":[{"size":{"cpu":4.0,"mem_gb":8.0,"gpu":0.0}}],"runs_as":{"image":"busybox:latest","kind":"command"},"runtime_minutes":60.0,"deadline":"2030-02-01T12:02:00Z","deadline_minutes":1440.0,"may_run_locally":false,"home_cluster":"gb","user":"red","project":"default"},"key":"red/cancelled","digest":"d1156e99f0336fec490445e547fbd9f17a3e83fb45e88f6b6e4bd24116a015a9","submitted_at":"2030-01-31T12:02:00Z","first_estimate_g":1.92,"expected":{"is_stated":false},"version":1,"state":"ended","result":"Cancelled","plan":{"place":{"cluster":"de","start":"2030-01-31T22:00:00Z"},"made_at":"2030-01-31T12:02:00Z","estimated_co2_g":12.0,"reason":"It is clean then."},"homes":{"stated":"gb","open":["de","gb"]},"message":"Cancelled while waiting.","ended_at":"2030-01-31T12:02:00Z"}', NULL, NULL, NULL, NULL, NULL, 'cancelled', NULL, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES (6, 'red/failed', 4, 'ended', 'Failed', 'red', 'gb', 4.2, 8.4, 0, 0, NULL, '2030-01-31 13:00:00+00', 0.019488, 1.9488, 1.9488, '{"spec":{"job_id":"failed","team":"red","pod_sets":[{"size":{"cpu":4.2,"mem_gb":8.4,"gpu":0.0},"count":1}],"runs_as":{"image":"busybox:latest","command":[],"env":{},"mounts":[],"service_account":null,"privileged":false,"node_selector":{},"tolerations":[],"ssh_keys":null,"mode":"single-node","per_pod":1,"share":null,"kind":"command"},"runtime_minutes":60.0,"asked":{"cpu":4.0,"mem_gb":8.0,"gpu":0.0},"max_runtime_minutes":null,"series":null,"not_before":null,"after":[],"deadline":null,"deadline_minutes":null,"priority":0,"preemptible":false,"gpu_type":[],"retries":1,"migratable":false,"pausable":false,"checkpoint_seconds":30,"scaling_group":"research","affinity_clusters":[],"may_run_locally":false,"home_cluster":"gb","data_gb":0.0,"namespace":null,"user":"red","user_verified":false,"project":"default"},"key":"red/failed","run_of":null,"digest":"2c51fc2c33897cfc0b8031b96a871b58da7de5e6a31634b809eeec596dc6ec13","submitted_at":"2030-01-31T12:02:00Z","first_estimate_g":2.016,"expected":{"series":"","is_stated":false,"usual_minutes":null,"high_minutes":0.0,"least_minutes":0.0,"runs":0,"team_runs":0,"is_precaution":false},"watts_ratio":1.0,"version":4,"state":"ended","result":"Failed","hurried":false,"restored":false,"held":false,"plan":{"place":{"cluster":"gb","start":"2030-01-31T13:00:00Z","gpu_type":null},"made_at":"2030-01-31T13:00:00Z","estimated_co2_g":12.0,"is_late":false,"reason":"It is clean then.","alternatives":[],"is_brief":false,"parts":[]},"move":null,"resumes_at":null,"preempted_by":[],"awaits":[],"keeps_to_gpu_type":false,"step":null,"retried_at":null,"attempts_before_retry":0,"earlier_receipt":null,"blocked":"","fits":{},"attempts":[{"run":{"run_id":"8b2413f7eb63efa1","job_id":"failed","attempt":1,"namespace":null,"name":null,"team":"red"},"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},"opened_at":"2030-01-31T12:02:00Z","progress":"ended","message":"","started_at":"2030-01-31T12:02:00Z","ended_at":"2030-01-31T13:00:00Z","outcome":"failed","exit_code":3,"overran":false,"moved":false,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[],"pods":[]},{"run":{"run_id":"91ba5b6917ac0c8d","job_id":"failed","attempt":2,"namespace":null,"name":null,"team":"red"},"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},"opened_at":"2030-01-31T13:00:00Z","progress":"ended","message":"","started_at":"2030-01-31T13:00:00Z","ended_at":"2030-01-31T13:00:00Z","outcome":"failed","exit_code":3,"overran":false,"moved":false,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[],"pods":[]}],"homes":{"stated":"gb","open":["gb"]},"baseline":{"sites":[{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false}],"assumed":false,"gpu_sites":[]},"message":"Attempt 2 failed on gb: exit code 3.","ended_at":"2030-01-31T13:00:00Z","receipt":{"energy_kwh":0.019488,"co2_g":1.9488,"move_g":0.0,"baseline_co2_g":1.9488,"saved_g":0.0,"cost":0.203,"baseline_cost":0.203,"cost_basis":"actual","demand":{"cpu":4.2,"mem_gb":8.4,"gpu":0.0},"basis":"actual","energy_basis":"modelled","awaits_meters":false,"why_modelled":"","home_cluster":"gb","baseline_assumed":false,"watts_assumed":false,"synthetic":false,"energy_model":"Modelled, not metered: (CPUs x watt_cpu + GPUs x watt_gpu) x PUE.","notes":[],"runs":[{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":20.16,"intensity":100.0,"energy_kwh":0.019488,"co2_g":1.9488,"basis":"actual","source":"test","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":0.203},{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},"start":"2030-01-31T13:00:00Z","end":"2030-01-31T13:00:00Z","watts":20.16,"intensity":100.0,"energy_kwh":0.0,"co2_g":0.0,"basis":"actual","source":"test","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":0.0}],"moves":[],"baseline":[{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null,"prices":{"cpu_hour":0.04,"mem_gb_hour":0.005,"gpu_hour":2.0,"egress_gb":0.02,"electricity":false},"has_meters":false},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":20.16,"intensity":100.0,"energy_kwh":0.019488,"co2_g":1.9488,"basis":"actual","source":"test","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":0.203}],"passed_over":[]},"settle_at":null}', NULL, NULL, 0, NULL, false, 'failed', NULL, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES (16, 'december-retried', 0, 'ended', 'Completed', 'admin', 'de', 4, 8, 0, 0, NULL, '2029-12-22 13:17:00+00', 0.084806666666667, 31.682333333333, 22.355666666667, '{"spec":{"job_id":"december-retried","team":"admin","pod_sets":[{"size":{"cpu":4.0,"mem_gb":8.0,"gpu":0.0},"count":1}],"runs_as":{"image":"busybox:latest","command":[],"env":{},"mounts":[],"service_account":null,"privileged":false,"node_selector":{},"tolerations":[],"ssh_keys":null,"mode":"single-node","per_pod":1,"share":null,"kind":"command"},"runtime_minutes":60.0,"asked":null,"max_runtime_minutes":null,"series":null,"not_before":null,"after":[],"deadline":null,"deadline_minutes":null,"priority":0,"preemptible":false,"gpu_type":[],"retries":1,"migratable":false,"pausable":false,"checkpoint_seconds":30,"scaling_group":"default","affinity_clusters":[],"may_run_locally":true,"home_cluster":null,"data_gb":0.0,"namespace":null,"user":"admin","user_verified":false,"project":"default"},"key":"","run_of":null,"digest":"","submitted_at":"2030-01-31T12:00:00Z","first_estimate_g":20.02,"expected":null,"watts_ratio":1.0,"version":0,"state":"ended","result":"Completed","hurried":false,"restored":false,"held":false,"plan":{"place":{"cluster":"de","start":"2030-01-31T12:30:00Z","gpu_type":null},"made_at":"2030-01-31T12:00:00Z","estimated_co2_g":1.0,"is_late":false,"reason":"It is clean.","alternatives":[],"is_brief":false,"parts":[]},"move":null,"resumes_at":null,"preempted_by":[],"awaits":[],"keeps_to_gpu_type":false,"step":null,"retried_at":null,"attempts_before_retry":0,"earlier_receipt":null,"blocked":"","fits":{},"attempts":[{"run":{"run_id":"0000000000000000","job_id":"retried","attempt":1,"namespace":null,"name":null,"team":"admin"},"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null,"prices":null,"has_meters":false},"opened_at":"2030-01-31T12:00:00Z","progress":"ended","message":"","started_at":"2030-01-31T12:00:00Z","ended_at":"2030-01-31T12:20:00Z","outcome":"failed","exit_code":null,"overran":false,"moved":false,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[],"pods":[]},{"run":{"run_id":"0000000000000001","job_id":"retried","attempt":2,"namespace":null,"name":null,"team":"admin"},"site":{"cluster":"de","zone":"DE","carbon_intensity":350.0,"watt_cpu":11.0,"watt_gpu":250.0,"pue":1.3,"assumed":[],"gpu_type":null,"prices":null,"has_meters":false},"opened_at":"2030-01-31T12:30:00Z","progress":"ended","message":"","started_at":"2030-01-31T12:30:00Z","ended_at":"2030-01-31T13:17:00Z","outcome":"succeeded","exit_code":null,"overran":false,"moved":false,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[],"pods":[]}],"homes":{"stated":null,"open":["gb","de"]},"baseline":{"sites":[{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null,"prices":null,"has_meters":false},{"cluster":"de","zone":"DE","carbon_intensity":350.0,"watt_cpu":11.0,"watt_gpu":250.0,"pue":1.3,"assumed":[],"gpu_type":null,"prices":null,"has_meters":false}],"assumed":true,"gpu_sites":[]},"message":"","ended_at":"2029-12-22T13:17:00Z","receipt":{"energy_kwh":0.084806666666667,"co2_g":31.682333333333,"move_g":0.0,"baseline_co2_g":22.355666666667,"saved_g":-9.326666666666,"cost":null,"baseline_cost":null,"cost_basis":null,"demand":null,"basis":"actual","energy_basis":"modelled","awaits_meters":false,"why_modelled":"","home_cluster":null,"baseline_assumed":true,"watts_assumed":false,"synthetic":false,"energy_model":"Modelled, not metered: (CPUs x watt_cpu + GPUs x watt_gpu) x PUE.","notes":[],"runs":[{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null,"prices":null,"has_meters":false},"start":"2030-01-31T12:00:00Z","end":"2030-01-31T12:20:00Z","watts":120.0,"intensity":400.0,"energy_kwh":0.04,"co2_g":16.0,"basis":"actual","source":"test","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":null},{"site":{"cluster":"de","zone":"DE","carbon_intensity":350.0,"watt_cpu":11.0,"watt_gpu":250.0,"pue":1.3,"assumed":[],"gpu_type":null,"prices":null,"has_meters":false},"start":"2030-01-31T12:30:00Z","end":"2030-01-31T13:17:00Z","watts":57.2,"intensity":350.0,"energy_kwh":0.044806666666667,"co2_g":15.682333333333,"basis":"actual","source":"fixed","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":null}],"moves":[],"baseline":[{"site":{"cluster":"de","zone":"DE","carbon_intensity":350.0,"watt_cpu":11.0,"watt_gpu":250.0,"pue":1.3,"assumed":[],"gpu_type":null,"prices":null,"has_meters":false},"start":"2030-01-31T12:00:00Z","end":"2030-01-31T13:07:00Z","watts":57.2,"intensity":350.0,"energy_kwh":0.063873333333333,"co2_g":22.355666666667,"basis":"actual","source":"fixed","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":null}],"passed_over":[{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null,"prices":null,"has_meters":false},"start":"2030-01-31T12:00:00Z","end":"2030-01-31T13:07:00Z","watts":120.0,"intensity":397.597014925,"energy_kwh":0.134,"co2_g":53.278,"basis":"actual","source":"test","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":null}]},"settle_at":null}', NULL, NULL, -9.326666666666, NULL, false, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES (17, 'december-moved', 0, 'ended', 'Completed', 'red', 'de', 4, 8, 0, 0, NULL, '2029-12-22 15:20:00+00', 0.252513333333333, 94.379666666667, 148.298, '{"spec":{"job_id":"december-moved","team":"red","pod_sets":[{"size":{"cpu":4.0,"mem_gb":8.0,"gpu":0.0},"count":1}],"runs_as":{"image":"busybox:latest","command":[],"env":{},"mounts":[],"service_account":null,"privileged":false,"node_selector":{},"tolerations":[],"ssh_keys":null,"mode":"single-node","per_pod":1,"share":null,"kind":"command"},"runtime_minutes":300.0,"asked":null,"max_runtime_minutes":null,"series":null,"not_before":null,"after":[],"deadline":null,"deadline_minutes":null,"priority":0,"preemptible":false,"gpu_type":[],"retries":0,"migratable":true,"pausable":false,"checkpoint_seconds":30,"scaling_group":"default","affinity_clusters":[],"may_run_locally":true,"home_cluster":"gb","data_gb":0.0,"namespace":null,"user":"admin","user_verified":false,"project":"default"},"key":"","run_of":null,"digest":"","submitted_at":"2030-01-31T12:00:00Z","first_estimate_g":100.1,"expected":null,"watts_ratio":1.0,"version":0,"state":"ended","result":"Completed","hurried":false,"restored":false,"held":false,"plan":{"place":{"cluster":"de","start":"2030-01-31T13:01:00Z","gpu_type":null},"made_at":"2030-01-31T12:00:00Z","estimated_co2_g":1.0,"is_late":false,"reason":"It is clean.","alternatives":[],"is_brief":false,"parts":[]},"move":null,"resumes_at":null,"preempted_by":[],"awaits":[],"keeps_to_gpu_type":false,"step":null,"retried_at":null,"attempts_before_retry":0,"earlier_receipt":null,"blocked":"","fits":{},"attempts":[{"run":{"run_id":"0000000000000000","job_id":"moved","attempt":1,"namespace":null,"name":null,"team":"admin"},"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null,"prices":null,"has_meters":false},"opened_at":"2030-01-31T12:00:00Z","progress":"ended","message":"","started_at":"2030-01-31T12:00:00Z","ended_at":"2030-01-31T13:00:00Z","outcome":"stopped","exit_code":null,"overran":false,"moved":true,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[],"pods":[]},{"run":{"run_id":"0000000000000001","job_id":"moved","attempt":2,"namespace":null,"name":null,"team":"admin"},"site":{"cluster":"de","zone":"DE","carbon_intensity":350.0,"watt_cpu":11.0,"watt_gpu":250.0,"pue":1.3,"assumed":[],"gpu_type":null,"prices":null,"has_meters":false},"opened_at":"2030-01-31T13:01:00Z","progress":"ended","message":"","started_at":"2030-01-31T13:01:00Z","ended_at":"2030-01-31T15:20:00Z","outcome":"succeeded","exit_code":null,"overran":false,"moved":false,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[],"pods":[]}],"homes":{"stated":"gb","open":["gb","de"]},"baseline":{"sites":[{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null,"prices":null,"has_meters":false}],"assumed":false,"gpu_sites":[]},"message":"","ended_at":"2029-12-22T15:20:00Z","receipt":{"energy_kwh":0.252513333333333,"co2_g":94.379666666667,"move_g":0.0,"baseline_co2_g":148.298,"saved_g":53.918333333333,"cost":null,"baseline_cost":null,"cost_basis":null,"demand":null,"basis":"actual","energy_basis":"modelled","awaits_meters":false,"why_modelled":"","home_cluster":"gb","baseline_assumed":false,"watts_assumed":false,"synthetic":false,"energy_model":"Modelled, not metered: (CPUs x watt_cpu + GPUs x watt_gpu) x PUE.","notes":[],"runs":[{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null,"prices":null,"has_meters":false},"start":"2030-01-31T12:00:00Z","end":"2030-01-31T13:00:00Z","watts":120.0,"intensity":400.0,"energy_kwh":0.12,"co2_g":48.0,"basis":"actual","source":"test","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":null},{"site":{"cluster":"de","zone":"DE","carbon_intensity":350.0,"watt_cpu":11.0,"watt_gpu":250.0,"pue":1.3,"assumed":[],"gpu_type":null,"prices":null,"has_meters":false},"start":"2030-01-31T13:01:00Z","end":"2030-01-31T15:20:00Z","watts":57.2,"intensity":350.0,"energy_kwh":0.132513333333333,"co2_g":46.379666666667,"basis":"actual","source":"fixed","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":null}],"moves":[{"origin":"gb","target":"de","data_gb":0.0,"co2_g":0.0,"egress_gb":null,"cost":null}],"baseline":[{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null,"prices":null,"has_meters":false},"start":"2030-01-31T12:00:00Z","end":"2030-01-31T15:19:00Z","watts":120.0,"intensity":372.608040201,"energy_kwh":0.398,"co2_g":148.298,"basis":"actual","source":"test","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":null}],"passed_over":[]},"settle_at":null}', NULL, NULL, 53.918333333333, NULL, false, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES (18, 'december-worse', 0, 'ended', 'Completed', 'admin', 'gb', 4, 8, 0, 0, NULL, '2029-12-22 12:45:00+00', 0.09, 36, 15.015, '{"spec":{"job_id":"december-worse","team":"admin","pod_sets":[{"size":{"cpu":4.0,"mem_gb":8.0,"gpu":0.0},"count":1}],"runs_as":{"image":"busybox:latest","command":[],"env":{},"mounts":[],"service_account":null,"privileged":false,"node_selector":{},"tolerations":[],"ssh_keys":null,"mode":"single-node","per_pod":1,"share":null,"kind":"command"},"runtime_minutes":60.0,"asked":null,"max_runtime_minutes":null,"series":null,"not_before":null,"after":[],"deadline":null,"deadline_minutes":null,"priority":0,"preemptible":false,"gpu_type":[],"retries":0,"migratable":false,"pausable":false,"checkpoint_seconds":30,"scaling_group":"default","affinity_clusters":[],"may_run_locally":true,"home_cluster":"de","data_gb":0.0,"namespace":null,"user":"=1+1","user_verified":false,"project":"@<b>x</b>"},"key":"","run_of":null,"digest":"","submitted_at":"2030-01-31T12:00:00Z","first_estimate_g":20.02,"expected":null,"watts_ratio":1.0,"version":0,"state":"ended","result":"Completed","hurried":false,"restored":false,"held":false,"plan":{"place":{"cluster":"gb","start":"2030-01-31T12:00:00Z","gpu_type":null},"made_at":"2030-01-31T12:00:00Z","estimated_co2_g":1.0,"is_late":false,"reason":"It is clean.","alternatives":[],"is_brief":false,"parts":[]},"move":null,"resumes_at":null,"preempted_by":[],"awaits":[],"keeps_to_gpu_type":false,"step":null,"retried_at":null,"attempts_before_retry":0,"earlier_receipt":null,"blocked":"","fits":{},"attempts":[{"run":{"run_id":"0000000000000000","job_id":"worse","attempt":1,"namespace":null,"name":null,"team":"admin"},"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null,"prices":null,"has_meters":false},"opened_at":"2030-01-31T12:00:00Z","progress":"ended","message":"","started_at":"2030-01-31T12:00:00Z","ended_at":"2030-01-31T12:45:00Z","outcome":"succeeded","exit_code":null,"overran":false,"moved":false,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[],"pods":[]}],"homes":{"stated":"de","open":["gb","de"]},"baseline":{"sites":[{"cluster":"de","zone":"DE","carbon_intensity":350.0,"watt_cpu":11.0,"watt_gpu":250.0,"pue":1.3,"assumed":[],"gpu_type":null,"prices":null,"has_meters":false}],"assumed":false,"gpu_sites":[]},"message":"","ended_at":"2029-12-22T12:45:00Z","receipt":{"energy_kwh":0.09,"co2_g":36.0,"move_g":0.0,"baseline_co2_g":15.015,"saved_g":-20.985,"cost":null,"baseline_cost":null,"cost_basis":null,"demand":null,"basis":"actual","energy_basis":"modelled","awaits_meters":false,"why_modelled":"","home_cluster":"de","baseline_assumed":false,"watts_assumed":false,"synthetic":false,"energy_model":"Modelled, not metered: (CPUs x watt_cpu + GPUs x watt_gpu) x PUE.","notes":[],"runs":[{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null,"prices":null,"has_meters":false},"start":"2030-01-31T12:00:00Z","end":"2030-01-31T12:45:00Z","watts":120.0,"intensity":400.0,"energy_kwh":0.09,"co2_g":36.0,"basis":"actual","source":"test","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":null}],"moves":[],"baseline":[{"site":{"cluster":"de","zone":"DE","carbon_intensity":350.0,"watt_cpu":11.0,"watt_gpu":250.0,"pue":1.3,"assumed":[],"gpu_type":null,"prices":null,"has_meters":false},"start":"2030-01-31T12:00:00Z","end":"2030-01-31T12:45:00Z","watts":57.2,"intensity":350.0,"energy_kwh":0.0429,"co2_g":15.015,"basis":"actual","source":"fixed","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":null}],"passed_over":[]},"settle_at":null}', NULL, NULL, -20.985, NULL, false, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.lineage VALUES ('0bfa41c57852e38c', NULL, 0, NULL);
INSERT INTO public.measured_watts VALUES ('red', 'metered', 'gb', '', 12.5, 0, 1, '2030-01-31 13:00:00+00');
INSERT INTO public.plans VALUES (10, 'de', '2030-01-31 22:00:00+00', 12, '', '{"place":{"cluster":"de","start":"2030-01-31T22:00:00Z","gpu_type":null},"made_at":"2030-01-31T12:02:00Z","estimated_co2_g":12.0,"is_late":false,"reason":"It is clean then.","alternatives":[],"is_brief":false,"parts":[]}', 'admin');
INSERT INTO public.plans VALUES (8, 'de', '2030-01-31 22:00:00+00', 12, '', '{"place":{"cluster":"de","start":"2030-01-31T22:00:00Z","gpu_type":null},"made_at":"2030-01-31T12:02:00Z","estimated_co2_g":12.0,"is_late":false,"reason":"It is clean then.","alternatives":[],"is_brief":false,"parts":[]}', 'red');
INSERT INTO public.plans VALUES (11, 'de', '2030-01-31 22:00:00+00', 12, '', '{"place":{"cluster":"de","start":"2030-01-31T22:00:00Z","gpu_type":null},"made_at":"2030-01-31T13:00:00Z","estimated_co2_g":12.0,"is_late":false,"reason":"It is clean then.","alternatives":[],"is_brief":false,"parts":[]}', 'red');
INSERT INTO public.plans VALUES (12, 'gb', '2030-01-31 22:00:00+00', 12, '', '{"place":{"cluster":"gb","start":"2030-01-31T22:00:00Z","gpu_type":null},"made_at":"2030-01-31T13:00:00Z","estimated_co2_g":12.0,"is_late":false,"reason":"It is clean then.","alternatives":[],"is_brief":false,"parts":[]}', 'admin');
INSERT INTO public.plans VALUES (13, 'de', '2030-01-31 22:00:00+00', 12, '', '{"place":{"cluster":"de","start":"2030-01-31T22:00:00Z","gpu_type":null},"made_at":"2030-01-31T13:00:00Z","estimated_co2_g":12.0,"is_late":false,"reason":"It is clean then.","alternatives":[],"is_brief":false,"parts":[]}', 'blue');
INSERT INTO public.postings VALUES ('2029-12', 'c7274c7be2ac2108', 0, '2029-12', 16, 0, 'admin', '2029-12-22 13:17:00+00', NULL, '{"job_id":"december-retried","team":"admin","user":"admin","user_verified":false,"project":"default","ended_at":"2029-12-22T13:17:00Z","receipt":{"energy_kwh":0.084806666666667,"co2_g":31.682333333333,"move_g":0.0,"baseline_co2_g":22.355666666667,"saved_g":-9.326666666666,"cost":null,"baseline_cost":null,"cost_basis":null,"demand":null,"basis":"actual","energy_basis":"modelled","awaits_meters":false,"why_modelled":"","home_cluster":null,"baseline_assumed":true,"watts_assumed":false,"synthetic":false,"energy_model":"Modelled, not metered: (CPUs x watt_cpu + GPUs x watt_gpu) x PUE.","notes":[],"runs":[{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null,"prices":null,"has_meters":false},"start":"2030-01-31T12:00:00Z","end":"2030-01-31T12:20:00Z","watts":120.0,"intensity":400.0,"energy_kwh":0.04,"co2_g":16.0,"basis":"actual","source":"test","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":null},{"site":{"cluster":"de","zone":"DE","carbon_intensity":350.0,"watt_cpu":11.0,"watt_gpu":250.0,"pue":1.3,"assumed":[],"gpu_type":null,"prices":null,"has_meters":false},"start":"2030-01-31T12:30:00Z","end":"2030-01-31T13:17:00Z","watts":57.2,"intensity":350.0,"energy_kwh":0.044806666666667,"co2_g":15.682333333333,"basis":"actual","source":"fixed","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":null}],"moves":[],"baseline":[{"site":{"cluster":"de","zone":"DE","carbon_intensity":350.0,"watt_cpu":11.0,"watt_gpu":250.0,"pue":1.3,"assumed":[],"gpu_type":null,"prices":null,"has_meters":false},"start":"2030-01-31T12:00:00Z","end":"2030-01-31T13:07:00Z","watts":57.2,"intensity":350.0,"energy_kwh":0.063873333333333,"co2_g":22.355666666667,"basis":"actual","source":"fixed","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":null}]}}');
INSERT INTO public.postings VALUES ('2029-12', 'c7274c7be2ac2108', 1, '2029-12', 17, 0, 'red', '2029-12-22 15:20:00+00', NULL, '{"job_id":"december-moved","team":"red","user":"admin","user_verified":false,"project":"default","ended_at":"2029-12-22T15:20:00Z","receipt":{"energy_kwh":0.252513333333333,"co2_g":94.379666666667,"move_g":0.0,"baseline_co2_g":148.298,"saved_g":53.918333333333,"cost":null,"baseline_cost":null,"cost_basis":null,"demand":null,"basis":"actual","energy_basis":"modelled","awaits_meters":false,"why_modelled":"","home_cluster":"gb","baseline_assumed":false,"watts_assumed":false,"synthetic":false,"energy_model":"Modelled, not metered: (CPUs x watt_cpu + GPUs x watt_gpu) x PUE.","notes":[],"runs":[{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null,"prices":null,"has_meters":false},"start":"2030-01-31T12:00:00Z","end":"2030-01-31T13:00:00Z","watts":120.0,"intensity":400.0,"energy_kwh":0.12,"co2_g":48.0,"basis":"actual","source":"test","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":null},{"site":{"cluster":"de","zone":"DE","carbon_intensity":350.0,"watt_cpu":11.0,"watt_gpu":250.0,"pue":1.3,"assumed":[],"gpu_type":null,"prices":null,"has_meters":false},"start":"2030-01-31T13:01:00Z","end":"2030-01-31T15:20:00Z","watts":57.2,"intensity":350.0,"energy_kwh":0.132513333333333,"co2_g":46.379666666667,"basis":"actual","source":"fixed","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":null}],"moves":[{"origin":"gb","target":"de","data_gb":0.0,"co2_g":0.0,"egress_gb":null,"cost":null}],"baseline":[{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null,"prices":null,"has_meters":false},"start":"2030-01-31T12:00:00Z","end":"2030-01-31T15:19:00Z","watts":120.0,"intensity":372.608040201,"energy_kwh":0.398,"co2_g":148.298,"basis":"actual","source":"test","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0,"energy_basis":"modelled","watts_ratio":1.0,"price_mwh":null,"price_basis":null,"gpu_hour":null,"cost":null}]}}');
INSERT INTO public.receipt_days VALUES ('GB', '2030-01-31 00:00:00+00', 'red/done', 12, 13);
INSERT INTO public.receipt_days VALUES ('GB', '2030-01-31 00:00:00+00', 'red/failed', 12, 13);
INSERT INTO public.receipt_days VALUES ('GB', '2030-01-31 00:00:00+00', 'red/homeless', 12, 13);
INSERT INTO public.receipt_days VALUES ('GB', '2030-01-31 00:00:00+00', 'red/away', 12, 13);
INSERT INTO public.receipt_days VALUES ('GB', '2030-01-31 00:00:00+00', 'red/filled', 12, 13);
INSERT INTO public.receipt_days VALUES ('GB', '2030-01-31 00:00:00+00', 'december-retried', 12, 13);
INSERT INTO public.receipt_days VALUES ('GB', '2030-01-31 00:00:00+00', 'december-moved', 12, 15);
INSERT INTO public.receipt_days VALUES ('GB', '2030-01-31 00:00:00+00', 'december-worse', 12, 12);
INSERT INTO public.recent_use VALUES ('red', '{"name":"red","hours":{"cpu":12.073319204,"mem_gb":25.975929196,"gpu":0.914645394},"at":"2030-01-31T13:00:00Z"}');
INSERT INTO public.releases VALUES ('every-hold', '{"name":"every-hold","until":"2030-01-31T12:01:00Z","reason":"a drill"}');
INSERT INTO public.routed_services VALUES ('shop/search', '{"name":"shop/search","config":{"scheduler":{"targetError":0.1,"creditMin":-1.0,"creditMax":1.0,"creditWindow":28800.0,"creditSensitivity":0.33,"policy":"forecast-aware","validFor":60.0,"carbonTarget":"national","carbonCacheTTL":300.0,"throttleMin":0.05,"throttleIntensityFloor":150.0,"throttleIntensityCeiling":350.0,"maxQueueSeconds":5.0,"evaluator":null,"discoveryInterval":null,"carbonTimeout":null},"flavours":[{"name":null,"precision":1.0,"carbonIntensity":1.0,"enabled":true,"annotations":{}},{"name":null,"precision":0.5,"carbonIntensity":0.6,"enabled":true,"annotations":{}},{"name":null,"precision":0.3,"carbonIntensity":0.3,"enabled":true,"annotations":{}}],"components":{"target":{"minReplicas":1,"maxReplicas":20}}},"ledger":{"credit":-46.0,"requests":100,"precision_sum":44.0,"first_at":"2030-01-31T13:00:00Z","buckets":[100],"forgotten":0},"manual":null,"lifted_until":null,"schedule":{"flavourWeights":{"precision-100":100,"precision-50":0,"precision-30":0},"flavours":[{"name":"precision-100","precision":100,"weight":100,"carbonIntensity":1.0},{"name":"precision-50","precision":50,"weight":0,"carbonIntensity":0.6},{"name":"precision-30","precision":30,"weight":0,"carbonIntensity":0.3}],"madeAt":"2030-01-31T13:00:00.000001Z","validUntil":"2030-01-31T13:01:00Z","avgPrecision":1.0,"policy":{"name":"forecast-aware"},"credits":{"balance":-0.00005270833333333333,"velocity":0.0,"target":0.1,"min":-1.0,"max":1.0,"allowance":0.0},"processing":{"throttle":1.0,"creditsRatio":0.4999736458333333,"intensityRatio":1.0,"ceilings":{"target":20}},"served":{"requests":100,"meanPrecision":0.44},"diagnostics":{"carbonNow":103.0,"carbonNext":108.0,"carbonSource":"neso","synthetic":false,"heldByFloor":false,"throttleLifted":false,"warnings":[]}},"owner":null,"is_retired":false}');
INSERT INTO public.runtimes VALUES ('red', 'program/e9255019c81d69eb', '  5.8000e+01  0.0000e+00', '2030-01-31 13:00:00+00');
INSERT INTO public.runtimes VALUES ('red', '', '  5.8000e+01  0.0000e+00  5.8000e+01  0.0000e+00  5.8000e+01  0.0000e+00  5.8000e+01  0.0000e+00  5.8000e+01  0.0000e+00', '2030-01-31 13:00:00+00');
INSERT INTO public.scaling_groups VALUES ('research', '{"name":"research","clusters":["gb"],"active":true,"teams":["red"],"domains":null,"images":null,"folders":null,"overhead_percent":5.0,"home_path":null}');
INSERT INTO public.served_counters VALUES ('shop/search', 'boot:first', '2030-01-31 13:00:00+00', '{"by_precision":{"100":20,"30":80},"sampled_at_seconds":0.0}');
INSERT INTO public.sessions VALUES ('e924dfe84873d5aacba50f7fdce77478f4bf7e4f4abd6f1241e87080f5fbd519', '59ca0536dfc3', '2030-02-01 00:00:00+00', NULL);
INSERT INTO public.sessions VALUES ('2664099aafb6f8cfae7027f77592eb1241d53e6b86e7f5670bda09457c9b1e1f', NULL, '2030-02-01 00:00:00+00', NULL);
INSERT INTO public.teams VALUES ('red', '{"name":"red","domain":"default","groups":["research"],"weight":2.0,"quota":{"cpu":64.0,"mem_gb":null,"gpu":null,"gpus":{"a100":2.0},"jobs":20},"carbon_budget_g":50000.0,"home_cluster":null,"max_priority":10,"namespace":null,"service_accounts":[],"priority_classes":[],"allowed_taints":[],"allowed_node_labels":["*"],"allow_local":false,"allow_host_paths":false,"allow_privileged":false,"allow_start_now":false}');
INSERT INTO public.teams VALUES ('blue', '{"name":"blue","domain":"default","groups":[],"weight":1.0,"quota":{"cpu":null,"mem_gb":null,"gpu":null,"gpus":{},"jobs":null},"carbon_budget_g":14.0,"home_cluster":null,"max_priority":10,"namespace":null,"service_accounts":[],"priority_classes":[],"allowed_taints":[],"allowed_node_labels":["*"],"allow_local":false,"allow_host_paths":false,"allow_privileged":false,"allow_start_now":false}');
INSERT INTO public.tokens VALUES ('59ca0536dfc3', 'fd363f5e308cce6208a560ff63a1fddd968d13cea2d96b488661f2999dcfd081', 'red', '2030-01-31 12:00:00+00', NULL);
INSERT INTO public.tokens VALUES ('461f02f1bbe8', '93e4bd39d00203886dd9245d8285d6ff939efe041638c44abb4b6e2285b930da', 'blue', '2030-01-31 13:00:00+00', NULL);
INSERT INTO public.totals VALUES ('team', 'blue', '091780eeed9c5a6f', '{"estimates_g": 12000000000000000, "phase.Pending": 1000000000000000, "state.waiting": 1000000000000000, "unfinished.jobs": 1000000000000000, "unfinished.cpu": 1000000000000000, "unfinished.mem_gb": 8000000000000000, "unfinished.gpu": 0}');
INSERT INTO public.totals VALUES ('team', 'red', '28ba3022742a7883', '{"phase.Completed": 6000000000000000, "state.ended": 8000000000000000, "month.2029-12": 94379666666667008, "energy_kwh": 609561333333333, "co2_g": 128054466666667008, "marginal_co2_g": 0, "baseline_co2_g": 181450800000000000, "saved_g": -46386166666667000, "jobs_without_saving": 1000000000000000, "estimates_g": 36000000000000000, "phase.Pending": 2000000000000000, "state.waiting": 2000000000000000, "unfinished.jobs": 3000000000000000, "unfinished.cpu": 12000000000000000, "unfinished.mem_gb": 24000000000000000, "unfinished.gpu": 0, "phase.Running": 1000000000000000, "state.running": 1000000000000000, "month.2030-01": 33674800000000000, "state.released": 0, "phase.Failed": 1000000000000000, "phase.Cancelled": 1000000000000000}');
INSERT INTO public.totals VALUES ('team', 'admin', '8258c2d8f7d1f046', '{"phase.Completed": 2000000000000000, "state.ended": 2000000000000000, "month.2029-12": 67682333333333000, "energy_kwh": 174806666666667, "co2_g": 67682333333333000, "marginal_co2_g": 0, "baseline_co2_g": 37370666666667000, "saved_g": -30311666666666000, "jobs_without_saving": 0, "phase.Pending": 4000000000000000, "state.released": 2000000000000000, "estimates_g": 24960000000000000, "unfinished.jobs": 4000000000000000, "state.waiting": 2000000000000000, "held.jobs": 1000000000000000, "unfinished.cpu": 7500000000000000, "unfinished.mem_gb": 5000000000000000, "unfinished.gpu": 0}');
INSERT INTO public.traffic_history VALUES ('shop/search', '2030-01-31 13:00:00+00', '{"at":"2030-01-31T13:00:00Z","weights":{"100":100,"50":0,"30":0},"precision":1.0,"balance":0.0,"throttle":1.0,"intensity":103.0}');
INSERT INTO public.used_links VALUES ('0ed22dff1997837f29c9fe4ccfb42dd9865c845ab77b5b7fe40dbb4b96ca953d', '2030-01-31 12:15:00+00');
INSERT INTO public.webhooks VALUES ('b931e6e400d3', 'blue', 0, '{"id":"b931e6e400d3","team":"blue","url":"http://127.0.0.1:45127","events":["budget.nearly-spent"],"secret":"whsec_zOKjAL6pNIKZrglrYIDl6lvfCtOo16nxGrsek71XdPQ="}', NULL, '{"at":"2030-01-31T13:00:00Z","event":"budget.nearly-spent","delivered":false,"status_code":500,"message":"It answered 500."}');
SELECT pg_catalog.setval('public.audit_log_number_seq', 9, true);
SELECT pg_catalog.setval('public.deliveries_number_seq', 1, true);
SELECT pg_catalog.setval('public.ensemble_events_number_seq', 2, true);
SELECT pg_catalog.setval('public.ensembles_number_seq', 2, true);
SELECT pg_catalog.setval('public.job_changes_number_seq', 29, true);
SELECT pg_catalog.setval('public.job_events_number_seq', 63, true);
SELECT pg_catalog.setval('public.jobs_number_seq', 18, true);
SELECT pg_catalog.setval('public.outbox_number_seq', 67, true);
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
