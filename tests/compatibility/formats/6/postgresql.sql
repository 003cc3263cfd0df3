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
SET default_tablespace = '';
SET default_table_access_method = heap;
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
    expires_at timestamp with time zone NOT NULL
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
ALTER TABLE ONLY public.deliveries ALTER COLUMN number SET DEFAULT nextval('public.deliveries_number_seq'::regclass);
ALTER TABLE ONLY public.ensemble_events ALTER COLUMN number SET DEFAULT nextval('public.ensemble_events_number_seq'::regclass);
ALTER TABLE ONLY public.ensembles ALTER COLUMN number SET DEFAULT nextval('public.ensembles_number_seq'::regclass);
ALTER TABLE ONLY public.job_changes ALTER COLUMN number SET DEFAULT nextval('public.job_changes_number_seq'::regclass);
ALTER TABLE ONLY public.job_events ALTER COLUMN number SET DEFAULT nextval('public.job_events_number_seq'::regclass);
ALTER TABLE ONLY public.jobs ALTER COLUMN number SET DEFAULT nextval('public.jobs_number_seq'::regclass);
ALTER TABLE ONLY public.outbox ALTER COLUMN number SET DEFAULT nextval('public.outbox_number_seq'::regclass);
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
INSERT INTO public.clusters VALUES ('de', '{"spec":{"name":"de","geolocation":"DE","executor":"kubernetes","kubeconfig_context":null,"namespace":null,"carbon_intensity":30.0,"cordoned":false,"resources":{"cpu_total":8.0,"mem_total_gb":64.0,"gpu_total":0.0},"pools":[],"gpus":{},"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[]},"survey":null,"surveyed_at":null,"seen_gpu_types":[],"dispatcher":"one","dispatcher_seen_at":"2030-01-31T13:00:00Z","queues":{}}');
INSERT INTO public.clusters VALUES ('gb', '{"spec":{"name":"gb","geolocation":"GB","executor":"kubernetes","kubeconfig_context":null,"namespace":null,"carbon_intensity":null,"cordoned":false,"resources":{"cpu_total":32.0,"mem_total_gb":64.0,"gpu_total":2.0},"pools":[],"gpus":{},"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[]},"survey":null,"surveyed_at":null,"seen_gpu_types":[],"dispatcher":"one","dispatcher_seen_at":"2030-01-31T13:00:00Z","queues":{}}');
INSERT INTO public.counters VALUES ('de', 1896094800001);
INSERT INTO public.counters VALUES ('gb', 1896094800002);
INSERT INTO public.deliveries VALUES (1, '8695eb8d9f34', 'msg_654c9b3c6e7ac903a3ea6f3196c389ee', 'budget.nearly-spent', '{"type":"budget.nearly-spent","timestamp":"2030-01-31T13:00:00Z","data":{"team":"blue","month":"2030-01","carbon_budget_g":14.0,"receipts_g":0.0,"estimates_g":12.0}}', 1, '2200-01-01 00:00:00+00');
INSERT INTO public.engine_schema_version VALUES ('0004');
INSERT INTO public.ensemble_events VALUES (1, 'e', true, '{"at":"2030-01-31T13:00:00Z","action":"scale-up","member":"m","size":2,"group":null,"count":null,"reason":"Sized to fit 2 of a. Sampling each group in turn, until 3 have ended"}');
INSERT INTO public.ensemble_events VALUES (2, 'e', false, '{"at":"2030-01-31T13:00:00Z","action":"submit","member":"m","size":null,"group":"a","count":2,"reason":"Sampling each group in turn, until 3 have ended"}');
INSERT INTO public.ensembles VALUES (1, 'e', 'admin', '2030-01-31 13:00:10+00', 2, '{"spec":{"name":"e","check_seconds":10.0,"algorithm":{"name":"select-fastest-runtime","options":{}},"members":[{"name":"m","cluster":"gb","node":{"cpu":1.0,"mem_gb":1.0,"gpu":0.0},"gpu_type":null,"size":null,"min_size":0,"max_size":2,"price_per_node_hour":0.0,"node_selector":{},"algorithm":null}],"jobs":[{"name":"a","count":5,"nodes":1,"priority":0,"members":[],"image":null,"command":[],"env":{},"mounts":[],"service_account":null,"ssh":false,"runtime_minutes":null,"max_runtime_minutes":null,"retries":0}],"deadline_minutes":null,"deadline":null,"model_from":null,"home_cluster":null,"team":null,"scaling_group":null,"user":null,"project":null},"key":"e","digest":"73c1217795d01d5d945137e979c17077995767a6cdfd2c2491915f6300aa621f","uid":"e06351","team":"admin","namespace":null,"submitted_at":"2030-01-31T13:00:00Z","deadline":null,"phase":"Running","message":"","restored":false,"held_in":null,"groups":{"a":{"spec":{"name":"a","count":5,"nodes":1,"priority":0,"members":[],"image":null,"command":[],"env":{},"mounts":[],"service_account":null,"ssh":false,"runtime_minutes":null,"max_runtime_minutes":null,"retries":0},"added_at":"2030-01-31T13:00:00Z","count":5,"launched":2,"cancelled":0,"on":{"m":{"succeeded":0,"failed":0,"runtime":{"samples":0,"mean_seconds":0.0,"longest_seconds":0.0}}}}},"members":{"m":{"spec":{"name":"m","cluster":"gb","node":{"cpu":1.0,"mem_gb":1.0,"gpu":0.0},"gpu_type":null,"size":null,"min_size":0,"max_size":2,"price_per_node_hour":0.0,"node_selector":{},"algorithm":null},"footprint":{"cpu":1.0,"mem_gb":1.0,"gpu":0.0},"size":2,"limit":2,"pace":"free","pace_reason":"","co2_g_per_node_hour":0.48,"turnaround":{"samples":0,"mean_seconds":0.0,"longest_seconds":0.0},"held_node_seconds":0.0,"worked_node_seconds":0.0,"note":"","has_ended":false}},"crews":[{"algorithm":{"name":"select-fastest-runtime","options":{}},"members":["m"],"memory":{"idle_checks":0,"launched":0,"drawn":0,"crowded_checks":0,"quiet_checks":{}},"check_seconds":10.0,"check_at":"2030-01-31T13:00:10Z","verdict":"","has_failed":false}],"out":{"e-e06351-a-0":{"group":"a","member":"m","index":0,"nodes":1,"launched_at":"2030-01-31T13:00:00Z"},"e-e06351-a-1":{"group":"a","member":"m","index":1,"nodes":1,"launched_at":"2030-01-31T13:00:00Z"}},"refused":null,"model":{},"is_due":false,"waited_seconds":0.0,"stepped_at":"2030-01-31T13:00:00Z","last_task_ended_at":null,"ended_at":null}', NULL);
INSERT INTO public.folders VALUES ('datasets', '{"name":"datasets","teams":null,"claim":"datasets","host_path":null,"sub_path":null,"mode":"ro"}');
INSERT INTO public.held_nodes VALUES ('e', 'm', 'gb', 'admin', 2, 2, 0, '{"ensemble":"e","member":"m","count":0,"node":{"cpu":1.0,"mem_gb":1.0,"gpu":0.0},"gpu_type":null,"gpu_selectors":[],"node_selector":{},"namespace":null}');
INSERT INTO public.hosts VALUES ('rack', '{"name":"rack","at":"2030-01-31T13:00:00Z","cycle_seconds":5.0,"policy":"balance","dry_run":true,"zone":null,"intensity":null,"pcpus":[{"index":0,"numa":0,"core":0,"reserved":false,"load":1.2,"own_load":0.0,"vcpus":2},{"index":1,"numa":0,"core":1,"reserved":false,"load":0.0,"own_load":0.0,"vcpus":0}],"vcpus":[{"vm":"a","index":0,"load":0.6,"pcpu":0},{"vm":"b","index":0,"load":0.6,"pcpu":0}],"idle_cores":1,"moves":0,"recent_moves":[],"proposed":[{"at":"2030-01-31T13:00:00Z","vm":"a","index":0,"was":0,"pcpu":1}],"solve_seconds":0.001473,"warnings":[]}');
INSERT INTO public.hub_schema_version VALUES ('0018');
INSERT INTO public.job_events VALUES (1, 'red/away', '2030-01-31 12:02:00+00', 'job.submitted', 'Accepted into the scaling group default.');
INSERT INTO public.job_events VALUES (2, 'red/away', '2030-01-31 12:02:00+00', 'job.planned', 'Planned for de at 2030-01-31T12:02:00Z. It is clean then.');
INSERT INTO public.job_events VALUES (3, 'red/away', '2030-01-31 12:02:00+00', 'job.gate-opened', 'Released to de. It is clean then.');
INSERT INTO public.job_events VALUES (4, 'red/away', '2030-01-31 12:02:00+00', 'job.dispatched', 'Created on de.');
INSERT INTO public.job_events VALUES (5, 'red/away', '2030-01-31 12:02:00+00', 'job.started', 'Started on de.');
INSERT INTO public.job_events VALUES (6, 'red/homeless', '2030-01-31 12:02:00+00', 'job.submitted', 'Accepted into the scaling group default.');
INSERT INTO public.job_events VALUES (7, 'red/homeless', '2030-01-31 12:02:00+00', 'job.planned', 'Planned for de at 2030-01-31T12:02:00Z. It is clean then.');
INSERT INTO public.job_events VALUES (8, 'red/homeless', '2030-01-31 12:02:00+00', 'job.gate-opened', 'Released to de. It is clean then.');
INSERT INTO public.job_events VALUES (9, 'red/filled', '2030-01-31 12:02:00+00', 'job.submitted', 'Accepted into the scaling group default.');
INSERT INTO public.job_events VALUES (10, 'red/homeless', '2030-01-31 12:02:00+00', 'job.dispatched', 'Created on de.');
INSERT INTO public.job_events VALUES (11, 'red/homeless', '2030-01-31 12:02:00+00', 'job.started', 'Started on de.');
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
INSERT INTO public.job_events VALUES (24, 'red/failed', '2030-01-31 12:02:00+00', 'job.planned', 'Planned for gb at 2030-01-31T12:02:00Z. It is clean then.');
INSERT INTO public.job_events VALUES (25, 'red/failed', '2030-01-31 12:02:00+00', 'job.gate-opened', 'Released to gb. It is clean then.');
INSERT INTO public.job_events VALUES (26, 'red/waiting', '2030-01-31 12:02:00+00', 'job.submitted', 'Accepted into the scaling group default.');
INSERT INTO public.job_events VALUES (27, 'red/running', '2030-01-31 12:02:00+00', 'job.planned', 'Planned for de at 2030-01-31T12:02:00Z. It is clean then.');
INSERT INTO public.job_events VALUES (28, 'red/running', '2030-01-31 12:02:00+00', 'job.gate-opened', 'Released to de. It is clean then.');
INSERT INTO public.job_events VALUES (29, 'red/waiting', '2030-01-31 12:02:00+00', 'job.planned', 'Planned for de at 2030-01-31T22:00:00Z. It is clean then.');
INSERT INTO public.job_events VALUES (30, 'red/cancelled', '2030-01-31 12:02:00+00', 'job.submitted', 'Accepted into the scaling group default.');
INSERT INTO public.job_events VALUES (31, 'red/done', '2030-01-31 12:02:00+00', 'job.planned', 'Planned for gb at 2030-01-31T12:02:00Z. It is clean then.');
INSERT INTO public.job_events VALUES (32, 'red/done', '2030-01-31 12:02:00+00', 'job.gate-opened', 'Released to gb. It is clean then.');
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
INSERT INTO public.job_events VALUES (60, 'e-e06351-a-0', '2030-01-31 13:00:00+00', 'job.submitted', 'Accepted into the scaling group default.');
INSERT INTO public.job_events VALUES (61, 'e-e06351-a-0', '2030-01-31 13:00:00+00', 'job.gate-opened', 'Released to gb. Launched by the ensemble e on its member m. Sampling each group in turn, until 3 have ended.');
INSERT INTO public.job_events VALUES (62, 'e-e06351-a-1', '2030-01-31 13:00:00+00', 'job.submitted', 'Accepted into the scaling group default.');
INSERT INTO public.job_events VALUES (63, 'e-e06351-a-1', '2030-01-31 13:00:00+00', 'job.gate-opened', 'Released to gb. Launched by the ensemble e on its member m. Sampling each group in turn, until 3 have ended.');
INSERT INTO public.job_logs VALUES ('red/done', 1, '\x69742773206e61c3af76650a');
INSERT INTO public.job_logs VALUES ('red/failed', 1, '\x74727920310a');
INSERT INTO public.job_logs VALUES ('red/failed', 2, '\x74727920320a');
INSERT INTO public.jobs VALUES (5, 'red/done', 5, 'ended', 'Completed', 'red', 'gb', 4, 8, 1, 0, NULL, '2030-01-31 13:00:00+00', 0.30856, 30.856, 30.856, '{"spec":{"job_id":"done","team":"red","pod_sets":[{"size":{"cpu":4.0,"mem_gb":8.0,"gpu":1.0},"count":1}],"runs_as":{"image":"busybox:latest","command":["echo","it''s naïve"],"env":{"MODE":"full"},"mounts":[{"path":"/data","claim":"datasets","host_path":null,"sub_path":null,"read_only":true,"vfolder":"datasets","mode":"ro"}],"service_account":null,"privileged":false,"node_selector":{},"tolerations":[],"ssh_keys":null,"mode":"single-node","per_pod":1,"share":null,"kind":"command"},"runtime_minutes":60.0,"asked":null,"max_runtime_minutes":null,"series":null,"not_before":null,"after":[],"deadline":null,"deadline_minutes":null,"priority":0,"preemptible":false,"gpu_type":[],"retries":0,"migratable":false,"pausable":false,"checkpoint_seconds":30,"scaling_group":"default","affinity_clusters":[],"may_run_locally":false,"home_cluster":"gb","data_gb":0.0,"namespace":null,"user":"red","project":"default"},"key":"red/done","run_of":null,"digest":"09cfd8c37774e085b2bcbf1156f25c3268213b721a7e575242643903f60f1182","submitted_at":"2030-01-31T12:02:00Z","first_estimate_g":31.92,"expected":{"series":"program/e9255019c81d69eb","is_stated":false,"usual_minutes":null,"high_minutes":0.0,"least_minutes":0.0,"runs":0,"team_runs":0,"is_precaution":false},"version":5,"state":"ended","result":"Completed","hurried":false,"restored":false,"held":false,"plan":{"place":{"cluster":"gb","start":"2030-01-31T12:02:00Z","gpu_type":null},"made_at":"2030-01-31T12:02:00Z","estimated_co2_g":12.0,"is_late":false,"reason":"It is clean then.","alternatives":[{"cluster":"de","start":null,"co2_g":null,"reason":"it needs 1 GPUs; de has 0 GPUs"}],"is_brief":false,"parts":[]},"move":null,"resumes_at":null,"preempted_by":[],"awaits":[],"keeps_to_gpu_type":false,"step":null,"retried_at":null,"attempts_before_retry":0,"earlier_receipt":null,"blocked":"","fits":{"de":{"lacks":"","unverified":"","has_nodes":true,"no_node":"","fits_tainted":false,"gpu_types":null,"size":null,"sized_by":""},"gb":{"lacks":"","unverified":"","has_nodes":true,"no_node":"","fits_tainted":false,"gpu_types":null,"size":null,"sized_by":""}},"attempts":[{"run":{"run_id":"2dc45f8e235a8c50","job_id":"done","attempt":1,"namespace":null,"name":null,"team":"red"},"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null},"opened_at":"2030-01-31T12:02:00Z","progress":"ended","message":"","started_at":"2030-01-31T12:02:00Z","ended_at":"2030-01-31T13:00:00Z","outcome":"succeeded","exit_code":0,"overran":false,"moved":false,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[]}],"homes":{"stated":"gb","open":["gb"]},"baseline":{"sites":[{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null}],"assumed":false,"gpu_sites":[]},"message":"","ended_at":"2030-01-31T13:00:00Z","receipt":{"energy_kwh":0.30856,"co2_g":30.856,"move_g":0.0,"baseline_co2_g":30.856,"saved_g":0.0,"basis":"actual","home_cluster":"gb","baseline_assumed":false,"watts_assumed":false,"synthetic":false,"energy_model":"Modelled, not metered: (CPUs x watt_cpu + GPUs x watt_gpu) x PUE.","notes":[],"runs":[{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":319.2,"intensity":100.0,"energy_kwh":0.30856,"co2_g":30.856,"basis":"actual","source":"test","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0}],"moves":[],"baseline":[{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":319.2,"intensity":100.0,"energy_kwh":0.30856,"co2_g":30.856,"basis":"actual","source":"test","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0}],"passed_over":[]},"settle_at":null}', NULL, NULL, 0, NULL, false, 'done', NULL, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES (14, 'e-e06351-a-0', 0, 'released', 'Pending', 'admin', 'gb', 1, 1, 0, 0.48, NULL, NULL, NULL, NULL, NULL, '{"spec":{"job_id":"e-e06351-a-0","team":"admin","pod_sets":[{"size":{"cpu":1.0,"mem_gb":1.0,"gpu":0.0},"count":1}],"runs_as":{"image":"busybox:latest","command":[],"env":{"LOWTIDE_ENSEMBLE":"e","LOWTIDE_GROUP":"a","LOWTIDE_MEMBER":"m","LOWTIDE_TASK_INDEX":"0"},"mounts":[],"service_account":null,"privileged":false,"node_selector":{},"tolerations":[],"ssh_keys":null,"mode":"single-node","per_pod":1,"share":null,"kind":"task","of":{"ensemble":"e","group":"a","member":"m","node_selector":{}}},"runtime_minutes":60.0,"asked":null,"max_runtime_minutes":null,"series":null,"not_before":null,"after":[],"deadline":null,"deadline_minutes":null,"priority":0,"preemptible":false,"gpu_type":[],"retries":0,"migratable":false,"pausable":false,"checkpoint_seconds":30,"scaling_group":"default","affinity_clusters":["gb"],"may_run_locally":true,"home_cluster":null,"data_gb":0.0,"namespace":null,"user":"admin","project":"default"},"key":"e-e06351-a-0","run_of":null,"digest":"","submitted_at":"2030-01-31T13:00:00Z","first_estimate_g":0.48,"expected":null,"version":0,"state":"released","result":null,"hurried":false,"restored":false,"held":false,"plan":{"place":{"cluster":"gb","start":"2030-01-31T13:00:00Z","gpu_type":null},"made_at":"2030-01-31T13:00:00Z","estimated_co2_g":0.48,"is_late":false,"reason":"Launched by the ensemble e on its member m. Sampling each group in turn, until 3 have ended.","alternatives":[],"is_brief":false,"parts":[]},"move":null,"resumes_at":null,"preempted_by":[],"awaits":[],"keeps_to_gpu_type":false,"step":null,"retried_at":null,"attempts_before_retry":0,"earlier_receipt":null,"blocked":"","fits":{},"attempts":[{"run":{"run_id":"8aa052196798ab96","job_id":"e-e06351-a-0","attempt":1,"namespace":null,"name":null,"team":"admin"},"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null},"opened_at":"2030-01-31T13:00:00Z","progress":"ordered","message":"","started_at":null,"ended_at":null,"outcome":null,"exit_code":null,"overran":false,"moved":false,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[]}],"homes":{"stated":null,"open":["gb"]},"baseline":{"sites":[{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null}],"assumed":true,"gpu_sites":[]},"message":"","ended_at":null,"receipt":null,"settle_at":null}', 'e', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES (15, 'e-e06351-a-1', 0, 'released', 'Pending', 'admin', 'gb', 1, 1, 0, 0.48, NULL, NULL, NULL, NULL, NULL, '{"spec":{"job_id":"e-e06351-a-1","team":"admin","pod_sets":[{"size":{"cpu":1.0,"mem_gb":1.0,"gpu":0.0},"count":1}],"runs_as":{"image":"busybox:latest","command":[],"env":{"LOWTIDE_ENSEMBLE":"e","LOWTIDE_GROUP":"a","LOWTIDE_MEMBER":"m","LOWTIDE_TASK_INDEX":"1"},"mounts":[],"service_account":null,"privileged":false,"node_selector":{},"tolerations":[],"ssh_keys":null,"mode":"single-node","per_pod":1,"share":null,"kind":"task","of":{"ensemble":"e","group":"a","member":"m","node_selector":{}}},"runtime_minutes":60.0,"asked":null,"max_runtime_minutes":null,"series":null,"not_before":null,"after":[],"deadline":null,"deadline_minutes":null,"priority":0,"preemptible":false,"gpu_type":[],"retries":0,"migratable":false,"pausable":false,"checkpoint_seconds":30,"scaling_group":"default","affinity_clusters":["gb"],"may_run_locally":true,"home_cluster":null,"data_gb":0.0,"namespace":null,"user":"admin","project":"default"},"key":"e-e06351-a-1","run_of":null,"digest":"","submitted_at":"2030-01-31T13:00:00Z","first_estimate_g":0.48,"expected":null,"version":0,"state":"released","result":null,"hurried":false,"restored":false,"held":false,"plan":{"place":{"cluster":"gb","start":"2030-01-31T13:00:00Z","gpu_type":null},"made_at":"2030-01-31T13:00:00Z","estimated_co2_g":0.48,"is_late":false,"reason":"Launched by the ensemble e on its member m. Sampling each group in turn, until 3 have ended.","alternatives":[],"is_brief":false,"parts":[]},"move":null,"resumes_at":null,"preempted_by":[],"awaits":[],"keeps_to_gpu_type":false,"step":null,"retried_at":null,"attempts_before_retry":0,"earlier_receipt":null,"blocked":"","fits":{},"attempts":[{"run":{"run_id":"37ceb9528c1f104d","job_id":"e-e06351-a-1","attempt":1,"namespace":null,"name":null,"team":"admin"},"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null},"opened_at":"2030-01-31T13:00:00Z","progress":"ordered","message":"","started_at":null,"ended_at":null,"outcome":null,"exit_code":null,"overran":false,"moved":false,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[]}],"homes":{"stated":null,"open":["gb"]},"baseline":{"sites":[{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null}],"assumed":true,"gpu_sites":[]},"message":"","ended_at":null,"receipt":null,"settle_at":null}', 'e', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES (4, 'red/unsettled', 3, 'ended', 'Completed', 'red', 'de', 0.25, 1, 0, 0, '2030-01-31 13:00:01+00', '2030-01-31 13:00:00+00', 0.00725, 0.2175, 0.116, '{"spec":{"job_id":"unsettled","team":"red","pod_sets":[{"size":{"cpu":0.25,"mem_gb":1.0,"gpu":0.0},"count":1}],"runs_as":{"image":"busybox:latest","command":[],"env":{},"mounts":[],"service_account":null,"privileged":false,"node_selector":{},"tolerations":[],"ssh_keys":null,"mode":"single-node","per_pod":1,"share":null,"kind":"command"},"runtime_minutes":60.0,"asked":null,"max_runtime_minutes":null,"series":null,"not_before":null,"after":[],"deadline":null,"deadline_minutes":null,"priority":0,"preemptible":false,"gpu_type":[],"retries":0,"migratable":false,"pausable":false,"checkpoint_seconds":30,"scaling_group":"default","affinity_clusters":[],"may_run_locally":false,"home_cluster":"gb","data_gb":0.0,"namespace":null,"user":"red","project":"default"},"key":"red/unsettled","run_of":null,"digest":"37f0af4e4866dcbe5b2b4744c5f55d029b61750bbd8a74ce90139572d0eea071","submitted_at":"2030-01-31T12:02:00Z","first_estimate_g":0.12,"expected":{"series":"","is_stated":false,"usual_minutes":null,"high_minutes":0.0,"least_minutes":0.0,"runs":0,"team_runs":0,"is_precaution":false},"version":3,"state":"ended","result":"Completed","hurried":false,"restored":false,"held":false,"plan":{"place":{"cluster":"de","start":"2030-01-31T12:02:00Z","gpu_type":null},"made_at":"2030-01-31T12:02:00Z","estimated_co2_g":12.0,"is_late":false,"reason":"It is clean then.","alternatives":[],"is_brief":false,"parts":[]},"move":null,"resumes_at":null,"preempted_by":[],"awaits":[],"keeps_to_gpu_type":false,"step":null,"retried_at":null,"attempts_before_retry":0,"earlier_receipt":null,"blocked":"","fits":{},"attempts":[{"run":{"run_id":"f44cb90c7c31ce1c","job_id":"unsettled","attempt":1,"namespace":null,"name":null,"team":"red"},"site":{"cluster":"de","zone":"DE","carbon_intensity":30.0,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null},"opened_at":"2030-01-31T12:02:00Z","progress":"ended","message":"","started_at":"2030-01-31T12:02:00Z","ended_at":"2030-01-31T13:00:00Z","outcome":"succeeded","exit_code":null,"overran":false,"moved":false,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[]}],"homes":{"stated":"gb","open":["de","gb"]},"baseline":{"sites":[{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null}],"assumed":false,"gpu_sites":[]},"message":"","ended_at":"2030-01-31T13:00:00Z","receipt":{"energy_kwh":0.00725,"co2_g":0.2175,"move_g":0.0,"baseline_co2_g":0.116,"saved_g":-0.1015,"basis":"forecast","home_cluster":"gb","baseline_assumed":false,"watts_assumed":false,"synthetic":false,"energy_model":"Modelled, not metered: (CPUs x watt_cpu + GPUs x watt_gpu) x PUE.","notes":[],"runs":[{"site":{"cluster":"de","zone":"DE","carbon_intensity":30.0,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":7.5,"intensity":30.0,"energy_kwh":0.00725,"co2_g":0.2175,"basis":"actual","source":"fixed","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0}],"moves":[],"baseline":[{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":1.2,"intensity":100.0,"energy_kwh":0.00116,"co2_g":0.116,"basis":"forecast","source":"test","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0}],"passed_over":[]},"settle_at":"2030-01-31T13:00:01Z"}', NULL, NULL, -0.1015, NULL, false, 'unsettled', NULL, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES (11, 'red/step', 0, 'waiting', 'Pending', 'red', NULL, 4, 8, 0, 1.92, '2030-02-02 12:00:00+00', NULL, NULL, NULL, NULL, '{"spec":{"job_id":"step","team":"red","pod_sets":[{"size":{"cpu":4.0,"mem_gb":8.0,"gpu":0.0}}],"runs_as":{"image":"busybox:latest","kind":"command"},"runtime_minutes":60.0,"series":"nightly","after":["waiting"],"deadline":"2030-02-02T13:00:00Z","deadline_minutes":2880.0,"pausable":true,"may_run_locally":false,"user":"red","project":"default"},"key":"red/step","digest":"f060652a7d979797300669fdd42e7e9522dd412feff119eb9010f7c30970a490","submitted_at":"2030-01-31T13:00:00Z","first_estimate_g":1.92,"expected":{"series":"nightly","is_stated":false,"high_minutes":58.0,"team_runs":5},"step":{"after":["red/waiting"],"waits_for":["red/waiting"]},"homes":{"open":["de","gb"]}}', NULL, NULL, NULL, NULL, NULL, 'step', NULL, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES (8, 'red/waiting', 1, 'waiting', 'Pending', 'red', NULL, 4, 8, 0, 12, '2030-02-01 11:02:00+00', NULL, NULL, NULL, NULL, '{"spec":{"job_id":"waiting","team":"red","pod_sets":[{"size":{"cpu":4.0,"mem_gb":8.0,"gpu":0.0}}],"runs_as":{"image":"busybox:latest","kind":"command"},"runtime_minutes":60.0,"deadline":"2030-02-01T12:02:00Z","deadline_minutes":1440.0,"may_run_locally":false,"home_cluster":"gb","user":"red","project":"default"},"key":"red/waiting","digest":"d1156e99f0336fec490445e547fbd9f17a3e83fb45e88f6b6e4bd24116a015a9","submitted_at":"2030-01-31T12:02:00Z","first_estimate_g":1.92,"expected":{"is_stated":false},"version":1,"plan":{"place":{"cluster":"de","start":"2030-01-31T22:00:00Z"},"made_at":"2030-01-31T12:02:00Z","estimated_co2_g":12.0,"reason":"It is clean then."},"step":{"followers":["red/step"],"needed_by":"2030-02-02T12:00:00Z"},"homes":{"stated":"gb","open":["de","gb"]}}', NULL, NULL, NULL, NULL, NULL, 'waiting', NULL, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES (9, 'red/cancelled', 1, 'ended', 'Cancelled', 'red', NULL, 4, 8, 0, 0, NULL, '2030-01-31 12:02:00+00', NULL, NULL, NULL, '{"spec":{"job_id":"cancelled","team":"red","pod_sets":[{"size":{"cpu":4.0,"mem_gb":8.0,"gpu":0.0}}],"runs_as":{"image":"busybox:latest","kind":"command"},"runtime_minutes":60.0,"deadline":"2030-02-01T12:02:00Z","deadline_minutes":1440.0,"may_run_locally":false,"home_cluster":"gb","user":"red","project":"default"},"key":"red/cancelled","digest":"d1156e99f0336fec490445e547fbd9f17a3e83fb45e88f6b6e4bd24116a015a9","submitted_at":"2030-01-31T12:02:00Z","first_estimate_g":1.92,"expected":{"is_stated":false},"version":1,"state":"ended","result":"Cancelled","plan":{"place":{"cluster":"de","start":"2030-01-31T22:00:00Z"},"made_at":"2030-01-31T12:02:00Z","estimated_co2_g":12.0,"reason":"It is clean then."},"homes":{"stated":"gb","open":["de","gb"]},"message":"Cancelled while waiting.","ended_at":"2030-01-31T12:02:00Z"}', NULL, NULL, NULL, NULL, NULL, 'cancelled', NULL, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES (7, 'red/running', 2, 'running', 'Running', 'red', 'de', 4, 8, 0, 12, '2030-01-31 22:02:01+00', NULL, NULL, NULL, NULL, '{"spec":{"job_id":"running","team":"red","pod_sets":[{"size":{"cpu":4.0,"mem_gb":8.0,"gpu":0.0},"count":1}],"runs_as":{"image":"busybox:latest","command":[],"env":{},"mounts":[],"service_account":null,"privileged":false,"node_selector":{},"tolerations":[],"ssh_keys":null,"mode":"single-node","per_pod":1,"share":null,"kind":"command"},"runtime_minutes":600.0,"asked":null,"max_runtime_minutes":null,"series":null,"not_before":null,"after":[],"deadline":null,"deadline_minutes":null,"priority":0,"preemptible":false,"gpu_type":[],"retries":0,"migratable":false,"pausable":false,"checkpoint_seconds":30,"scaling_group":"default","affinity_clusters":[],"may_run_locally":false,"home_cluster":"gb","data_gb":0.0,"namespace":null,"user":"red","project":"default"},"key":"red/running","run_of":null,"digest":"35b0e7c649bb367f60cd0b6cd30a1b7b886fad2dbe60b5245944a1c35fc3d578","submitted_at":"2030-01-31T12:02:00Z","first_estimate_g":19.2,"expected":{"series":"","is_stated":true,"usual_minutes":null,"high_minutes":900.0,"least_minutes":0.0,"runs":0,"team_runs":0,"is_precaution":true},"version":2,"state":"running","result":null,"hurried":false,"restored":false,"held":false,"plan":{"place":{"cluster":"de","start":"2030-01-31T12:02:00Z","gpu_type":null},"made_at":"2030-01-31T12:02:00Z","estimated_co2_g":12.0,"is_late":false,"reason":"It is clean then.","alternatives":[],"is_brief":false,"parts":[]},"move":null,"resumes_at":null,"preempted_by":[],"awaits":[],"keeps_to_gpu_type":false,"step":null,"retried_at":null,"attempts_before_retry":0,"earlier_receipt":null,"blocked":"","fits":{},"attempts":[{"run":{"run_id":"edc3a93798bcf529","job_id":"running","attempt":1,"namespace":null,"name":null,"team":"red"},"site":{"cluster":"de","zone":"DE","carbon_intensity":30.0,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null},"opened_at":"2030-01-31T12:02:00Z","progress":"running","message":"","started_at":"2030-01-31T12:02:00Z","ended_at":null,"outcome":null,"exit_code":null,"overran":false,"moved":false,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[]}],"homes":{"stated":"gb","open":["de","gb"]},"baseline":{"sites":[{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null}],"assumed":false,"gpu_sites":[]},"message":"","ended_at":null,"receipt":null,"settle_at":null}', NULL, NULL, NULL, NULL, NULL, 'running', NULL, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES (10, 'manifest', 1, 'waiting', 'Pending', 'admin', NULL, 0.5, 1, 0, 0.45, '2030-02-01 11:02:00+00', NULL, NULL, NULL, NULL, '{"spec":{"job_id":"manifest","team":"admin","pod_sets":[{"size":{"cpu":0.5,"mem_gb":1.0,"gpu":0.0}}],"runs_as":{"manifest":{"job":{"apiVersion":"batch/v1","kind":"Job","metadata":{"name":"manifest"},"spec":{"template":{"spec":{"restartPolicy":"Never","containers":[{"name":"main","image":"busybox","resources":{"requests":{"cpu":"500m"}}}]}}}},"name":"manifest","images":["busybox"],"placement":{"size":{"cpu":0.5,"mem_gb":0.0,"gpu":0.0},"parts":{"containers":[{"resources":{"requests":{"cpu":0.5}}}]}},"notes":["The container main is counted at a default of 1 GiB of memory","It names no home cluster, so it may run on any that has what it needs"]},"kind":"manifest"},"runtime_minutes":60.0,"deadline":"2030-02-01T12:02:00Z","deadline_minutes":1440.0,"may_run_locally":false,"user":"admin","project":"default"},"key":"manifest","digest":"a23036ea0d6ab89305824c4f68173260f0a0b2911b9f43a0d7939a1aff14ee5a","submitted_at":"2030-01-31T12:02:00Z","first_estimate_g":0.45,"expected":{"series":"program/bf73c7da9562cb5b","is_stated":false},"version":1,"fits":{"de":{"has_nodes":true},"gb":{"has_nodes":true}},"homes":{"open":["de","gb"]}}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES (2, 'red/homeless', 3, 'ended', 'Completed', 'red', 'de', 0.25, 1, 0, 0, NULL, '2030-01-31 13:00:00+00', 0.00725, 0.2175, 0.116, '{"spec":{"job_id":"homeless","team":"red","pod_sets":[{"size":{"cpu":0.25,"mem_gb":1.0,"gpu":0.0},"count":1}],"runs_as":{"image":"busybox:latest","command":[],"env":{},"mounts":[],"service_account":null,"privileged":false,"node_selector":{},"tolerations":[],"ssh_keys":null,"mode":"single-node","per_pod":1,"share":null,"kind":"command"},"runtime_minutes":60.0,"asked":null,"max_runtime_minutes":null,"series":null,"not_before":null,"after":[],"deadline":null,"deadline_minutes":null,"priority":0,"preemptible":false,"gpu_type":[],"retries":0,"migratable":false,"pausable":false,"checkpoint_seconds":30,"scaling_group":"default","affinity_clusters":[],"may_run_locally":false,"home_cluster":null,"data_gb":0.0,"namespace":null,"user":"red","project":"default"},"key":"red/homeless","run_of":null,"digest":"163899248b1ae42c384b2643091765f4ba8c197433ae4a92bad9feb530861673","submitted_at":"2030-01-31T12:02:00Z","first_estimate_g":0.12,"expected":{"series":"","is_stated":false,"usual_minutes":null,"high_minutes":0.0,"least_minutes":0.0,"runs":0,"team_runs":0,"is_precaution":false},"version":3,"state":"ended","result":"Completed","hurried":false,"restored":false,"held":false,"plan":{"place":{"cluster":"de","start":"2030-01-31T12:02:00Z","gpu_type":null},"made_at":"2030-01-31T12:02:00Z","estimated_co2_g":12.0,"is_late":false,"reason":"It is clean then.","alternatives":[],"is_brief":false,"parts":[]},"move":null,"resumes_at":null,"preempted_by":[],"awaits":[],"keeps_to_gpu_type":false,"step":null,"retried_at":null,"attempts_before_retry":0,"earlier_receipt":null,"blocked":"","fits":{},"attempts":[{"run":{"run_id":"000157682b541254","job_id":"homeless","attempt":1,"namespace":null,"name":null,"team":"red"},"site":{"cluster":"de","zone":"DE","carbon_intensity":30.0,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null},"opened_at":"2030-01-31T12:02:00Z","progress":"ended","message":"","started_at":"2030-01-31T12:02:00Z","ended_at":"2030-01-31T13:00:00Z","outcome":"succeeded","exit_code":null,"overran":false,"moved":false,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[]}],"homes":{"stated":null,"open":["de","gb"]},"baseline":{"sites":[{"cluster":"de","zone":"DE","carbon_intensity":30.0,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null},{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null}],"assumed":true,"gpu_sites":[]},"message":"","ended_at":"2030-01-31T13:00:00Z","receipt":{"energy_kwh":0.00725,"co2_g":0.2175,"move_g":0.0,"baseline_co2_g":0.116,"saved_g":-0.1015,"basis":"actual","home_cluster":null,"baseline_assumed":true,"watts_assumed":false,"synthetic":false,"energy_model":"Modelled, not metered: (CPUs x watt_cpu + GPUs x watt_gpu) x PUE.","notes":[],"runs":[{"site":{"cluster":"de","zone":"DE","carbon_intensity":30.0,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":7.5,"intensity":30.0,"energy_kwh":0.00725,"co2_g":0.2175,"basis":"actual","source":"fixed","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0}],"moves":[],"baseline":[{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":1.2,"intensity":100.0,"energy_kwh":0.00116,"co2_g":0.116,"basis":"actual","source":"test","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0}],"passed_over":[{"site":{"cluster":"de","zone":"DE","carbon_intensity":30.0,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":7.5,"intensity":30.0,"energy_kwh":0.00725,"co2_g":0.2175,"basis":"actual","source":"fixed","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0}]},"settle_at":null}', NULL, NULL, -0.1015, NULL, false, 'homeless', NULL, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES (6, 'red/failed', 4, 'ended', 'Failed', 'red', 'gb', 4.2, 8.4, 0, 0, NULL, '2030-01-31 13:00:00+00', 0.019488, 1.9488, 1.9488, '{"spec":{"job_id":"failed","team":"red","pod_sets":[{"size":{"cpu":4.2,"mem_gb":8.4,"gpu":0.0},"count":1}],"runs_as":{"image":"busybox:latest","command":[],"env":{},"mounts":[],"service_account":null,"privileged":false,"node_selector":{},"tolerations":[],"ssh_keys":null,"mode":"single-node","per_pod":1,"share":null,"kind":"command"},"runtime_minutes":60.0,"asked":{"cpu":4.0,"mem_gb":8.0,"gpu":0.0},"max_runtime_minutes":null,"series":null,"not_before":null,"after":[],"deadline":null,"deadline_minutes":null,"priority":0,"preemptible":false,"gpu_type":[],"retries":1,"migratable":false,"pausable":false,"checkpoint_seconds":30,"scaling_group":"research","affinity_clusters":[],"may_run_locally":false,"home_cluster":"gb","data_gb":0.0,"namespace":null,"user":"red","project":"default"},"key":"red/failed","run_of":null,"digest":"2c51fc2c33897cfc0b8031b96a871b58da7de5e6a31634b809eeec596dc6ec13","submitted_at":"2030-01-31T12:02:00Z","first_estimate_g":2.016,"expected":{"series":"","is_stated":false,"usual_minutes":null,"high_minutes":0.0,"least_minutes":0.0,"runs":0,"team_runs":0,"is_precaution":false},"version":4,"state":"ended","result":"Failed","hurried":false,"restored":false,"held":false,"plan":{"place":{"cluster":"gb","start":"2030-01-31T13:00:00Z","gpu_type":null},"made_at":"2030-01-31T13:00:00Z","estimated_co2_g":12.0,"is_late":false,"reason":"It is clean then.","alternatives":[],"is_brief":false,"parts":[]},"move":null,"resumes_at":null,"preempted_by":[],"awaits":[],"keeps_to_gpu_type":false,"step":null,"retried_at":null,"attempts_before_retry":0,"earlier_receipt":null,"blocked":"","fits":{},"attempts":[{"run":{"run_id":"b3b4ebf224dfe8b8","job_id":"failed","attempt":1,"namespace":null,"name":null,"team":"red"},"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null},"opened_at":"2030-01-31T12:02:00Z","progress":"ended","message":"","started_at":"2030-01-31T12:02:00Z","ended_at":"2030-01-31T13:00:00Z","outcome":"failed","exit_code":3,"overran":false,"moved":false,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[]},{"run":{"run_id":"a307ab1c774fa0a8","job_id":"failed","attempt":2,"namespace":null,"name":null,"team":"red"},"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null},"opened_at":"2030-01-31T13:00:00Z","progress":"ended","message":"","started_at":"2030-01-31T13:00:00Z","ended_at":"2030-01-31T13:00:00Z","outcome":"failed","exit_code":3,"overran":false,"moved":false,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[]}],"homes":{"stated":"gb","open":["gb"]},"baseline":{"sites":[{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null}],"assumed":false,"gpu_sites":[]},"message":"Attempt 2 failed on gb: exit code 3.","ended_at":"2030-01-31T13:00:00Z","receipt":{"energy_kwh":0.019488,"co2_g":1.9488,"move_g":0.0,"baseline_co2_g":1.9488,"saved_g":0.0,"basis":"actual","home_cluster":"gb","baseline_assumed":false,"watts_assumed":false,"synthetic":false,"energy_model":"Modelled, not metered: (CPUs x watt_cpu + GPUs x watt_gpu) x PUE.","notes":[],"runs":[{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":20.16,"intensity":100.0,"energy_kwh":0.019488,"co2_g":1.9488,"basis":"actual","source":"test","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0},{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null},"start":"2030-01-31T13:00:00Z","end":"2030-01-31T13:00:00Z","watts":20.16,"intensity":100.0,"energy_kwh":0.0,"co2_g":0.0,"basis":"actual","source":"test","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0}],"moves":[],"baseline":[{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":20.16,"intensity":100.0,"energy_kwh":0.019488,"co2_g":1.9488,"basis":"actual","source":"test","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0}],"passed_over":[]},"settle_at":null}', NULL, NULL, 0, NULL, false, 'failed', NULL, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES (12, 'workload', 0, 'waiting', 'Pending', 'admin', NULL, 7, 4, 0, 16.8, '2030-02-02 11:30:00+00', NULL, NULL, NULL, NULL, '{"spec":{"job_id":"workload","team":"admin","pod_sets":[{"size":{"cpu":1.0,"mem_gb":1.0,"gpu":0.0}},{"size":{"cpu":2.0,"mem_gb":1.0,"gpu":0.0},"count":3}],"runs_as":{"kind":"workload","in_place":{"uid":"workload","created_at":"2030-01-31T12:00:00Z"},"terms":{"source":"uid","namespace":"shop","name":"workload","pod_sets":[{"size":{"cpu":1.0,"mem_gb":1.0,"gpu":0.0},"count":1},{"size":{"cpu":2.0,"mem_gb":1.0,"gpu":0.0},"count":3}],"queue":"main","takes":{"cpu":7.0,"mem_gb":0.0,"gpu":0.0},"is_held":true},"image":"busybox:latest","node_selector":{}},"runtime_minutes":30.0,"deadline":"2030-02-02T12:00:00Z","deadline_minutes":2820.0,"affinity_clusters":["gb"],"may_run_locally":false,"home_cluster":"gb","namespace":"shop","user":"admin","project":"default"},"key":"workload","digest":"0e5ab794dee64665760b3552244011df263ae214dc77807b98727cb121a564c6","submitted_at":"2030-01-31T12:00:00Z","first_estimate_g":16.8,"expected":{"high_minutes":45.0,"is_precaution":true},"homes":{"stated":"gb","open":["gb"]}}', NULL, 'kueue/uid', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES (3, 'red/filled', 3, 'ended', 'Completed', 'red', 'de', 0.25, 1, 0, 0, NULL, '2030-01-31 13:00:00+00', 0.00725, 0.2175, NULL, '{"spec":{"job_id":"filled","team":"red","pod_sets":[{"size":{"cpu":0.25,"mem_gb":1.0,"gpu":0.0},"count":1}],"runs_as":{"image":"busybox:latest","command":[],"env":{},"mounts":[],"service_account":null,"privileged":false,"node_selector":{},"tolerations":[],"ssh_keys":null,"mode":"single-node","per_pod":1,"share":null,"kind":"command"},"runtime_minutes":60.0,"asked":null,"max_runtime_minutes":null,"series":null,"not_before":null,"after":[],"deadline":null,"deadline_minutes":null,"priority":0,"preemptible":false,"gpu_type":[],"retries":0,"migratable":false,"pausable":false,"checkpoint_seconds":30,"scaling_group":"default","affinity_clusters":[],"may_run_locally":false,"home_cluster":"gb","data_gb":0.0,"namespace":null,"user":"red","project":"default"},"key":"red/filled","run_of":null,"digest":"37f0af4e4866dcbe5b2b4744c5f55d029b61750bbd8a74ce90139572d0eea071","submitted_at":"2030-01-31T12:02:00Z","first_estimate_g":0.12,"expected":{"series":"","is_stated":false,"usual_minutes":null,"high_minutes":0.0,"least_minutes":0.0,"runs":0,"team_runs":0,"is_precaution":false},"version":3,"state":"ended","result":"Completed","hurried":false,"restored":false,"held":false,"plan":{"place":{"cluster":"de","start":"2030-01-31T12:02:00Z","gpu_type":null},"made_at":"2030-01-31T12:02:00Z","estimated_co2_g":12.0,"is_late":false,"reason":"It is clean then.","alternatives":[],"is_brief":false,"parts":[]},"move":null,"resumes_at":null,"preempted_by":[],"awaits":[],"keeps_to_gpu_type":false,"step":null,"retried_at":null,"attempts_before_retry":0,"earlier_receipt":null,"blocked":"","fits":{},"attempts":[{"run":{"run_id":"a57d52c06f0717c3","job_id":"filled","attempt":1,"namespace":null,"name":null,"team":"red"},"site":{"cluster":"de","zone":"DE","carbon_intensity":30.0,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null},"opened_at":"2030-01-31T12:02:00Z","progress":"ended","message":"","started_at":"2030-01-31T12:02:00Z","ended_at":"2030-01-31T13:00:00Z","outcome":"succeeded","exit_code":null,"overran":false,"moved":false,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[]}],"homes":{"stated":"gb","open":["de","gb"]},"baseline":{"sites":[{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null}],"assumed":false,"gpu_sites":[]},"message":"","ended_at":"2030-01-31T13:00:00Z","receipt":{"energy_kwh":0.00725,"co2_g":0.2175,"move_g":0.0,"baseline_co2_g":null,"saved_g":null,"basis":"actual","home_cluster":"gb","baseline_assumed":false,"watts_assumed":false,"synthetic":false,"energy_model":"Modelled, not metered: (CPUs x watt_cpu + GPUs x watt_gpu) x PUE.","notes":["No saving is counted: some of the carbon of GB is unknown, and was filled in."],"runs":[{"site":{"cluster":"de","zone":"DE","carbon_intensity":30.0,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":7.5,"intensity":30.0,"energy_kwh":0.00725,"co2_g":0.2175,"basis":"actual","source":"fixed","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0}],"moves":[],"baseline":[{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":1.2,"intensity":100.0,"energy_kwh":0.00116,"co2_g":0.116,"basis":"actual","source":"test","synthetic":false,"filled":true,"kind":{"signal":null,"scope":null},"shifted_days":0}],"passed_over":[]},"settle_at":null}', NULL, NULL, NULL, NULL, false, 'filled', NULL, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES (1, 'red/away', 3, 'ended', 'Completed', 'red', 'de', 0.25, 1, 0, 0, NULL, '2030-01-31 13:00:00+00', 0.00725, 0.2175, 0.116, '{"spec":{"job_id":"away","team":"red","pod_sets":[{"size":{"cpu":0.25,"mem_gb":1.0,"gpu":0.0},"count":1}],"runs_as":{"image":"busybox:latest","command":[],"env":{},"mounts":[],"service_account":null,"privileged":false,"node_selector":{},"tolerations":[],"ssh_keys":null,"mode":"single-node","per_pod":1,"share":null,"kind":"command"},"runtime_minutes":60.0,"asked":null,"max_runtime_minutes":null,"series":null,"not_before":null,"after":[],"deadline":null,"deadline_minutes":null,"priority":0,"preemptible":false,"gpu_type":[],"retries":0,"migratable":false,"pausable":false,"checkpoint_seconds":30,"scaling_group":"default","affinity_clusters":[],"may_run_locally":false,"home_cluster":"gb","data_gb":500.0,"namespace":null,"user":"red","project":"default"},"key":"red/away","run_of":null,"digest":"d99d1a45c9c0a05380382d5836a18499fbf639bd0aaf4fe9353b2e6fc7060f32","submitted_at":"2030-01-31T12:02:00Z","first_estimate_g":0.12,"expected":{"series":"","is_stated":false,"usual_minutes":null,"high_minutes":0.0,"least_minutes":0.0,"runs":0,"team_runs":0,"is_precaution":false},"version":3,"state":"ended","result":"Completed","hurried":false,"restored":false,"held":false,"plan":{"place":{"cluster":"de","start":"2030-01-31T12:02:00Z","gpu_type":null},"made_at":"2030-01-31T12:02:00Z","estimated_co2_g":12.0,"is_late":false,"reason":"It is clean then.","alternatives":[],"is_brief":false,"parts":[]},"move":null,"resumes_at":null,"preempted_by":[],"awaits":[],"keeps_to_gpu_type":false,"step":null,"retried_at":null,"attempts_before_retry":0,"earlier_receipt":null,"blocked":"","fits":{},"attempts":[{"run":{"run_id":"2e03606db1d1313b","job_id":"away","attempt":1,"namespace":null,"name":null,"team":"red"},"site":{"cluster":"de","zone":"DE","carbon_intensity":30.0,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null},"opened_at":"2030-01-31T12:02:00Z","progress":"ended","message":"","started_at":"2030-01-31T12:02:00Z","ended_at":"2030-01-31T13:00:00Z","outcome":"succeeded","exit_code":null,"overran":false,"moved":false,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[]}],"homes":{"stated":"gb","open":["de","gb"]},"baseline":{"sites":[{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null}],"assumed":false,"gpu_sites":[]},"message":"","ended_at":"2030-01-31T13:00:00Z","receipt":{"energy_kwh":0.00725,"co2_g":0.2175,"move_g":100.0,"baseline_co2_g":0.116,"saved_g":-100.1015,"basis":"actual","home_cluster":"gb","baseline_assumed":false,"watts_assumed":false,"synthetic":false,"energy_model":"Modelled, not metered: (CPUs x watt_cpu + GPUs x watt_gpu) x PUE.","notes":[],"runs":[{"site":{"cluster":"de","zone":"DE","carbon_intensity":30.0,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":7.5,"intensity":30.0,"energy_kwh":0.00725,"co2_g":0.2175,"basis":"actual","source":"fixed","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0}],"moves":[{"origin":"gb","target":"de","data_gb":500.0,"co2_g":100.0}],"baseline":[{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":1.2,"intensity":100.0,"energy_kwh":0.00116,"co2_g":0.116,"basis":"actual","source":"test","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0}],"passed_over":[]},"settle_at":null}', NULL, NULL, -100.1015, NULL, false, 'away', NULL, NULL, NULL, NULL);
INSERT INTO public.jobs VALUES (13, 'blue/dear', 0, 'waiting', 'Pending', 'blue', NULL, 1, 8, 0, 0.008, '2030-02-02 12:59:00+00', NULL, NULL, NULL, NULL, '{"spec":{"job_id":"dear","team":"blue","pod_sets":[{"size":{"cpu":1.0,"mem_gb":8.0,"gpu":0.0}}],"runs_as":{"image":"busybox:latest","kind":"command"},"runtime_minutes":1.0,"deadline":"2030-02-02T13:00:00Z","deadline_minutes":2880.0,"may_run_locally":false,"user":"blue","project":"default"},"key":"blue/dear","digest":"8dfdfc0c7eefe6623a98daec69bea7565e67c43e1ee8ac4ae32e0b43bcd151eb","submitted_at":"2030-01-31T13:00:00Z","first_estimate_g":0.008,"expected":{"high_minutes":1.5,"is_precaution":true},"homes":{"open":["de","gb"]}}', NULL, NULL, NULL, NULL, NULL, 'dear', NULL, NULL, NULL, NULL);
INSERT INTO public.lineage VALUES ('95bbf7b8f6422317', NULL, 0, NULL);
INSERT INTO public.plans VALUES (10, 'de', '2030-01-31 22:00:00+00', 12, '', '{"place":{"cluster":"de","start":"2030-01-31T22:00:00Z","gpu_type":null},"made_at":"2030-01-31T12:02:00Z","estimated_co2_g":12.0,"is_late":false,"reason":"It is clean then.","alternatives":[],"is_brief":false,"parts":[]}', 'admin');
INSERT INTO public.plans VALUES (8, 'de', '2030-01-31 22:00:00+00', 12, '', '{"place":{"cluster":"de","start":"2030-01-31T22:00:00Z","gpu_type":null},"made_at":"2030-01-31T12:02:00Z","estimated_co2_g":12.0,"is_late":false,"reason":"It is clean then.","alternatives":[],"is_brief":false,"parts":[]}', 'red');
INSERT INTO public.plans VALUES (11, 'de', '2030-01-31 22:00:00+00', 12, '', '{"place":{"cluster":"de","start":"2030-01-31T22:00:00Z","gpu_type":null},"made_at":"2030-01-31T13:00:00Z","estimated_co2_g":12.0,"is_late":false,"reason":"It is clean then.","alternatives":[],"is_brief":false,"parts":[]}', 'red');
INSERT INTO public.plans VALUES (12, 'gb', '2030-01-31 22:00:00+00', 12, '', '{"place":{"cluster":"gb","start":"2030-01-31T22:00:00Z","gpu_type":null},"made_at":"2030-01-31T13:00:00Z","estimated_co2_g":12.0,"is_late":false,"reason":"It is clean then.","alternatives":[],"is_brief":false,"parts":[]}', 'admin');
INSERT INTO public.plans VALUES (13, 'de', '2030-01-31 22:00:00+00', 12, '', '{"place":{"cluster":"de","start":"2030-01-31T22:00:00Z","gpu_type":null},"made_at":"2030-01-31T13:00:00Z","estimated_co2_g":12.0,"is_late":false,"reason":"It is clean then.","alternatives":[],"is_brief":false,"parts":[]}', 'blue');
INSERT INTO public.receipt_days VALUES ('GB', '2030-01-31 00:00:00+00', 'red/done', 12, 13);
INSERT INTO public.receipt_days VALUES ('GB', '2030-01-31 00:00:00+00', 'red/failed', 12, 13);
INSERT INTO public.receipt_days VALUES ('GB', '2030-01-31 00:00:00+00', 'red/away', 12, 13);
INSERT INTO public.receipt_days VALUES ('GB', '2030-01-31 00:00:00+00', 'red/homeless', 12, 13);
INSERT INTO public.receipt_days VALUES ('GB', '2030-01-31 00:00:00+00', 'red/filled', 12, 13);
INSERT INTO public.recent_use VALUES ('red', '{"name":"red","hours":{"cpu":12.073319204,"mem_gb":25.975929196,"gpu":0.914645394},"at":"2030-01-31T13:00:00Z"}');
INSERT INTO public.releases VALUES ('every-hold', '{"name":"every-hold","until":"2030-01-31T12:01:00Z","reason":"a drill"}');
INSERT INTO public.routed_services VALUES ('shop/search', '{"name":"shop/search","config":{"scheduler":{"targetError":0.1,"creditMin":-1.0,"creditMax":1.0,"creditWindow":28800.0,"creditSensitivity":0.33,"policy":"forecast-aware","validFor":60.0,"carbonTarget":"national","carbonCacheTTL":300.0,"throttleMin":0.05,"throttleIntensityFloor":150.0,"throttleIntensityCeiling":350.0,"maxQueueSeconds":5.0,"evaluator":null,"discoveryInterval":null,"carbonTimeout":null},"flavours":[{"name":null,"precision":1.0,"carbonIntensity":1.0,"enabled":true,"annotations":{}},{"name":null,"precision":0.5,"carbonIntensity":0.6,"enabled":true,"annotations":{}},{"name":null,"precision":0.3,"carbonIntensity":0.3,"enabled":true,"annotations":{}}],"components":{"target":{"minReplicas":1,"maxReplicas":20}}},"ledger":{"credit":-46.0,"requests":100,"precision_sum":44.0,"first_at":"2030-01-31T13:00:00Z","buckets":[100],"forgotten":0},"manual":null,"lifted_until":null,"schedule":{"flavourWeights":{"precision-100":100,"precision-50":0,"precision-30":0},"flavours":[{"name":"precision-100","precision":100,"weight":100,"carbonIntensity":1.0},{"name":"precision-50","precision":50,"weight":0,"carbonIntensity":0.6},{"name":"precision-30","precision":30,"weight":0,"carbonIntensity":0.3}],"madeAt":"2030-01-31T13:00:00.000001Z","validUntil":"2030-01-31T13:01:00Z","avgPrecision":1.0,"policy":{"name":"forecast-aware"},"credits":{"balance":-0.00005270833333333333,"velocity":0.0,"target":0.1,"min":-1.0,"max":1.0,"allowance":0.0},"processing":{"throttle":1.0,"creditsRatio":0.4999736458333333,"intensityRatio":1.0,"ceilings":{"target":20}},"served":{"requests":100,"meanPrecision":0.44},"diagnostics":{"carbonNow":103.0,"carbonNext":108.0,"carbonSource":"neso","synthetic":false,"heldByFloor":false,"throttleLifted":false,"warnings":[]}},"owner":null,"is_retired":false}');
INSERT INTO public.runtimes VALUES ('red', 'program/e9255019c81d69eb', '  5.8000e+01  0.0000e+00', '2030-01-31 13:00:00+00');
INSERT INTO public.runtimes VALUES ('red', '', '  5.8000e+01  0.0000e+00  5.8000e+01  0.0000e+00  5.8000e+01  0.0000e+00  5.8000e+01  0.0000e+00  5.8000e+01  0.0000e+00', '2030-01-31 13:00:00+00');
INSERT INTO public.scaling_groups VALUES ('research', '{"name":"research","clusters":["gb"],"active":true,"teams":["red"],"domains":null,"images":null,"folders":null,"overhead_percent":5.0,"home_path":null}');
INSERT INTO public.served_counters VALUES ('shop/search', 'boot:first', '2030-01-31 13:00:00+00', '{"by_precision":{"100":20,"30":80},"sampled_at_seconds":0.0}');
INSERT INTO public.sessions VALUES ('afae6645bff3871526d4d674b9ce78309b5505c20d02bf0d906b05b875d7d792', '1edf00cd13e6', '2030-02-01 00:00:00+00');
INSERT INTO public.sessions VALUES ('7d6f6a0a52d0d4d825ac7c771ee558e5e50d8f6782159276e3306cf88ffd96bd', NULL, '2030-02-01 00:00:00+00');
INSERT INTO public.teams VALUES ('red', '{"name":"red","domain":"default","weight":2.0,"quota":{"cpu":64.0,"mem_gb":null,"gpu":null,"gpus":{"a100":2.0},"jobs":20},"carbon_budget_g":50000.0,"home_cluster":null,"max_priority":10,"namespace":null,"service_accounts":[],"priority_classes":[],"allowed_taints":[],"allowed_node_labels":["*"],"allow_local":false,"allow_host_paths":false,"allow_privileged":false,"allow_start_now":false}');
INSERT INTO public.teams VALUES ('blue', '{"name":"blue","domain":"default","weight":1.0,"quota":{"cpu":null,"mem_gb":null,"gpu":null,"gpus":{},"jobs":null},"carbon_budget_g":14.0,"home_cluster":null,"max_priority":10,"namespace":null,"service_accounts":[],"priority_classes":[],"allowed_taints":[],"allowed_node_labels":["*"],"allow_local":false,"allow_host_paths":false,"allow_privileged":false,"allow_start_now":false}');
INSERT INTO public.tokens VALUES ('1edf00cd13e6', 'ccd6cba9c5dd33e27677987b77a7f6bff100cbadd5d1eb428f4b75cca5b0173f', 'red', '2030-01-31 12:00:00+00', NULL);
INSERT INTO public.tokens VALUES ('d77be11faff4', 'fefda790e285aa161b8d7cd836bf7a56862428025824ebd6a443c52759b4361d', 'blue', '2030-01-31 13:00:00+00', NULL);
INSERT INTO public.totals VALUES ('team', 'red', '8017032d2bdf4a9c', '{"estimates_g": 25896000000000000, "phase.Pending": 1000000000000000, "state.waiting": 2000000000000000, "unfinished.jobs": 2000000000000000, "unfinished.cpu": 11750000000000000, "unfinished.mem_gb": 23000000000000000, "unfinished.gpu": 0, "phase.Running": 1000000000000000, "state.running": 1000000000000000, "phase.Completed": 5000000000000000, "state.ended": 7000000000000000, "month.2030-01": 33674800000000000, "energy_kwh": 357048000000000, "co2_g": 33674800000000000, "marginal_co2_g": 0, "baseline_co2_g": 33152800000000000, "saved_g": -100304500000000000, "jobs_without_saving": 1000000000000000, "state.released": -1000000000000000, "phase.Failed": 1000000000000000, "phase.Cancelled": 1000000000000000}');
INSERT INTO public.totals VALUES ('team', 'blue', '250ac67fca7d97a0', '{"estimates_g": 12000000000000000, "phase.Pending": 1000000000000000, "state.waiting": 1000000000000000, "unfinished.jobs": 1000000000000000, "unfinished.cpu": 1000000000000000, "unfinished.mem_gb": 8000000000000000, "unfinished.gpu": 0}');
INSERT INTO public.totals VALUES ('team', 'admin', '616bb5a3ef893e0e', '{"phase.Pending": 4000000000000000, "state.released": 2000000000000000, "estimates_g": 24960000000000000, "unfinished.jobs": 4000000000000000, "state.waiting": 2000000000000000, "held.jobs": 1000000000000000, "unfinished.cpu": 7500000000000000, "unfinished.mem_gb": 5000000000000000, "unfinished.gpu": 0}');
INSERT INTO public.totals VALUES ('team', 'red', 'ddddedecb4b36e62', '{"phase.Pending": 1000000000000000, "state.waiting": 0, "estimates_g": 10104000000000000, "unfinished.jobs": 1000000000000000, "unfinished.cpu": 250000000000000, "unfinished.mem_gb": 1000000000000000, "unfinished.gpu": 0, "state.released": 1000000000000000}');
INSERT INTO public.traffic_history VALUES ('shop/search', '2030-01-31 13:00:00+00', '{"at":"2030-01-31T13:00:00Z","weights":{"100":100,"50":0,"30":0},"precision":1.0,"balance":0.0,"throttle":1.0,"intensity":103.0}');
INSERT INTO public.used_links VALUES ('78e718aaf9683732f48ffa78c1213277be3a5173ae2f7cd487632e51b331a5e6', '2030-01-31 12:15:00+00');
INSERT INTO public.webhooks VALUES ('8695eb8d9f34', 'blue', 0, '{"id":"8695eb8d9f34","team":"blue","url":"http://127.0.0.1:43595","events":["budget.nearly-spent"],"secret":"whsec_ITQdR8kynpm73diaE3S9BcS2q33EdAaQKew1TiGgqxc="}', NULL, '{"at":"2030-01-31T13:00:00Z","event":"budget.nearly-spent","delivered":false,"status_code":500,"message":"It answered 500."}');
SELECT pg_catalog.setval('public.deliveries_number_seq', 1, true);
SELECT pg_catalog.setval('public.ensemble_events_number_seq', 2, true);
SELECT pg_catalog.setval('public.ensembles_number_seq', 2, true);
SELECT pg_catalog.setval('public.job_changes_number_seq', 28, true);
SELECT pg_catalog.setval('public.job_events_number_seq', 63, true);
SELECT pg_catalog.setval('public.jobs_number_seq', 15, true);
SELECT pg_catalog.setval('public.outbox_number_seq', 67, true);
ALTER TABLE ONLY public.budget_warnings
    ADD CONSTRAINT budget_warnings_pkey PRIMARY KEY (team, month);
ALTER TABLE ONLY public.carbon_days
    ADD CONSTRAINT carbon_days_pkey PRIMARY KEY (zone, day);
ALTER TABLE ONLY public.carbon_readings
    ADD CONSTRAINT carbon_readings_pkey PRIMARY KEY (zone, track, start);
ALTER TABLE ONLY public.carbon_zones
    ADD CONSTRAINT carbon_zones_pkey PRIMARY KEY (zone);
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
ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.plans
    ADD CONSTRAINT plans_pkey PRIMARY KEY (number);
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
CREATE INDEX runtimes_by_changed_at ON public.runtimes USING btree (changed_at);
CREATE INDEX webhooks_by_team ON public.webhooks USING btree (team);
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
