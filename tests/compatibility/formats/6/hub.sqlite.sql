BEGIN TRANSACTION;
CREATE TABLE budget_warnings (
	team TEXT NOT NULL, 
	month TEXT NOT NULL, 
	CONSTRAINT budget_warnings_pkey PRIMARY KEY (team, month), 
	CONSTRAINT budget_warnings_team_fkey FOREIGN KEY(team) REFERENCES teams (name) ON DELETE CASCADE
);
INSERT INTO "budget_warnings" VALUES('blue','month.2030-01');
CREATE TABLE carbon_days (
	zone TEXT NOT NULL, 
	day DATETIME NOT NULL, 
	from_file BOOLEAN NOT NULL, 
	digest TEXT NOT NULL, 
	CONSTRAINT carbon_days_pkey PRIMARY KEY (zone, day)
);
INSERT INTO "carbon_days" VALUES('GB','2030-01-31 00:00:00.000000',0,'{"hours":["afd0441d49e66401","afd0441d49e66401","afd0441d49e66401","afd0441d49e66401","afd0441d49e66401","afd0441d49e66401","afd0441d49e66401","afd0441d49e66401","afd0441d49e66401","afd0441d49e66401","afd0441d49e66401","afd0441d49e66401","afd0441d49e66401","afd0441d49e66401","afd0441d49e66401","afd0441d49e66401","afd0441d49e66401","afd0441d49e66401","afd0441d49e66401","afd0441d49e66401","afd0441d49e66401","afd0441d49e66401","afd0441d49e66401","afd0441d49e66401"]}');
CREATE TABLE clusters (
	name TEXT NOT NULL, 
	document TEXT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "clusters" VALUES('gb','{"spec":{"name":"gb","geolocation":"GB","executor":"kubernetes","kubeconfig_context":null,"namespace":null,"carbon_intensity":null,"cordoned":false,"resources":{"cpu_total":32.0,"mem_total_gb":64.0,"gpu_total":2.0},"pools":[],"gpus":{},"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[]},"survey":null,"surveyed_at":null,"seen_gpu_types":[],"dispatcher":"one","dispatcher_seen_at":"2030-01-31T13:00:00Z","queues":{}}');
INSERT INTO "clusters" VALUES('de','{"spec":{"name":"de","geolocation":"DE","executor":"kubernetes","kubeconfig_context":null,"namespace":null,"carbon_intensity":30.0,"cordoned":false,"resources":{"cpu_total":8.0,"mem_total_gb":64.0,"gpu_total":0.0},"pools":[],"gpus":{},"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[]},"survey":null,"surveyed_at":null,"seen_gpu_types":[],"dispatcher":"one","dispatcher_seen_at":"2030-01-31T13:00:00Z","queues":{}}');
CREATE TABLE counters (
	cluster TEXT NOT NULL, 
	value BIGINT NOT NULL, 
	PRIMARY KEY (cluster)
);
INSERT INTO "counters" VALUES('de',1896094800001);
INSERT INTO "counters" VALUES('gb',1896094800002);
CREATE TABLE deliveries (
	number INTEGER NOT NULL, 
	webhook TEXT NOT NULL, 
	message_id TEXT NOT NULL, 
	topic TEXT NOT NULL, 
	body TEXT NOT NULL, 
	attempts INTEGER NOT NULL, 
	due_at DATETIME NOT NULL, 
	CONSTRAINT deliveries_pkey PRIMARY KEY (number), 
	CONSTRAINT deliveries_webhook_fkey FOREIGN KEY(webhook) REFERENCES webhooks (id) ON DELETE CASCADE
);
INSERT INTO "deliveries" VALUES(1,'9cdf98d3992e','msg_d2efa979339a5eb97f7936e163a70afc','budget.nearly-spent','{"type":"budget.nearly-spent","timestamp":"2030-01-31T13:00:00Z","data":{"team":"blue","month":"2030-01","carbon_budget_g":14.0,"receipts_g":0.0,"estimates_g":12.0}}',1,'2200-01-01 00:00:00.000000');
CREATE TABLE ensemble_events (
	number INTEGER NOT NULL, 
	ensemble TEXT NOT NULL, 
	is_sizing BOOLEAN NOT NULL, 
	document TEXT NOT NULL, 
	PRIMARY KEY (number), 
	FOREIGN KEY(ensemble) REFERENCES ensembles (name) ON DELETE CASCADE
);
INSERT INTO "ensemble_events" VALUES(1,'e',1,'{"at":"2030-01-31T13:00:00Z","action":"scale-up","member":"m","size":2,"group":null,"count":null,"reason":"Sized to fit 2 of a. Sampling each group in turn, until 3 have ended"}');
INSERT INTO "ensemble_events" VALUES(2,'e',0,'{"at":"2030-01-31T13:00:00Z","action":"submit","member":"m","size":null,"group":"a","count":2,"reason":"Sampling each group in turn, until 3 have ended"}');
CREATE TABLE ensembles (
	number INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	team TEXT NOT NULL, 
	due_at DATETIME, 
	tasks_out INTEGER NOT NULL, 
	document TEXT NOT NULL, given_name TEXT, 
	PRIMARY KEY (number), 
	CONSTRAINT ensembles_unique_name UNIQUE (name)
);
INSERT INTO "ensembles" VALUES(1,'e','admin','2030-01-31 13:00:10.000000',2,'{"spec":{"name":"e","check_seconds":10.0,"algorithm":{"name":"select-fastest-runtime","options":{}},"members":[{"name":"m","cluster":"gb","node":{"cpu":1.0,"mem_gb":1.0,"gpu":0.0},"gpu_type":null,"size":null,"min_size":0,"max_size":2,"price_per_node_hour":0.0,"node_selector":{},"algorithm":null}],"jobs":[{"name":"a","count":5,"nodes":1,"priority":0,"members":[],"image":null,"command":[],"env":{},"mounts":[],"service_account":null,"ssh":false,"runtime_minutes":null,"max_runtime_minutes":null,"retries":0}],"deadline_minutes":null,"deadline":null,"model_from":null,"home_cluster":null,"team":null,"scaling_group":null,"user":null,"project":null},"key":"e","digest":"73c1217795d01d5d945137e979c17077995767a6cdfd2c2491915f6300aa621f","uid":"d8d0e6","team":"admin","namespace":null,"submitted_at":"2030-01-31T13:00:00Z","deadline":null,"phase":"Running","message":"","restored":false,"held_in":null,"groups":{"a":{"spec":{"name":"a","count":5,"nodes":1,"priority":0,"members":[],"image":null,"command":[],"env":{},"mounts":[],"service_account":null,"ssh":false,"runtime_minutes":null,"max_runtime_minutes":null,"retries":0},"added_at":"2030-01-31T13:00:00Z","count":5,"launched":2,"cancelled":0,"on":{"m":{"succeeded":0,"failed":0,"runtime":{"samples":0,"mean_seconds":0.0,"longest_seconds":0.0}}}}},"members":{"m":{"spec":{"name":"m","cluster":"gb","node":{"cpu":1.0,"mem_gb":1.0,"gpu":0.0},"gpu_type":null,"size":null,"min_size":0,"max_size":2,"price_per_node_hour":0.0,"node_selector":{},"algorithm":null},"footprint":{"cpu":1.0,"mem_gb":1.0,"gpu":0.0},"size":2,"limit":2,"pace":"free","pace_reason":"","co2_g_per_node_hour":0.48,"turnaround":{"samples":0,"mean_seconds":0.0,"longest_seconds":0.0},"held_node_seconds":0.0,"worked_node_seconds":0.0,"note":"","has_ended":false}},"crews":[{"algorithm":{"name":"select-fastest-runtime","options":{}},"members":["m"],"memory":{"idle_checks":0,"launched":0,"drawn":0,"crowded_checks":0,"quiet_checks":{}},"check_seconds":10.0,"check_at":"2030-01-31T13:00:10Z","verdict":"","has_failed":false}],"out":{"e-d8d0e6-a-0":{"group":"a","member":"m","index":0,"nodes":1,"launched_at":"2030-01-31T13:00:00Z"},"e-d8d0e6-a-1":{"group":"a","member":"m","index":1,"nodes":1,"launched_at":"2030-01-31T13:00:00Z"}},"refused":null,"model":{},"is_due":false,"waited_seconds":0.0,"stepped_at":"2030-01-31T13:00:00Z","last_task_ended_at":null,"ended_at":null}',NULL);
CREATE TABLE folders (
	name TEXT NOT NULL, 
	document TEXT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "folders" VALUES('datasets','{"name":"datasets","teams":null,"claim":"datasets","host_path":null,"sub_path":null,"mode":"ro"}');
CREATE TABLE held_nodes (
	ensemble TEXT NOT NULL, 
	member TEXT NOT NULL, 
	cluster TEXT NOT NULL, 
	team TEXT NOT NULL, 
	cpu DOUBLE NOT NULL, 
	mem_gb DOUBLE NOT NULL, 
	gpu DOUBLE NOT NULL, 
	document TEXT NOT NULL, 
	PRIMARY KEY (ensemble, member), 
	FOREIGN KEY(ensemble) REFERENCES ensembles (name) ON DELETE CASCADE
);
INSERT INTO "held_nodes" VALUES('e','m','gb','admin',2.0,2.0,0.0,'{"ensemble":"e","member":"m","count":0,"node":{"cpu":1.0,"mem_gb":1.0,"gpu":0.0},"gpu_type":null,"gpu_selectors":[],"node_selector":{},"namespace":null}');
CREATE TABLE hosts (
	name TEXT NOT NULL, 
	document TEXT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "hosts" VALUES('rack','{"name":"rack","at":"2030-01-31T13:00:00Z","cycle_seconds":5.0,"policy":"balance","dry_run":true,"zone":null,"intensity":null,"pcpus":[{"index":0,"numa":0,"core":0,"reserved":false,"load":1.2,"own_load":0.0,"vcpus":2},{"index":1,"numa":0,"core":1,"reserved":false,"load":0.0,"own_load":0.0,"vcpus":0}],"vcpus":[{"vm":"a","index":0,"load":0.6,"pcpu":0},{"vm":"b","index":0,"load":0.6,"pcpu":0}],"idle_cores":1,"moves":0,"recent_moves":[],"proposed":[{"at":"2030-01-31T13:00:00Z","vm":"a","index":0,"was":0,"pcpu":1}],"solve_seconds":0.004734,"warnings":[]}');
CREATE TABLE hub_schema_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT hub_schema_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "hub_schema_version" VALUES('0018');
CREATE TABLE job_changes (
	number INTEGER NOT NULL, 
	job_id TEXT NOT NULL, 
	wanted_by DOUBLE NOT NULL, 
	CONSTRAINT job_changes_pkey PRIMARY KEY (number)
);
CREATE TABLE job_events (
	number INTEGER NOT NULL, 
	job_id TEXT NOT NULL, 
	at DATETIME NOT NULL, 
	topic TEXT NOT NULL, 
	message TEXT NOT NULL, 
	PRIMARY KEY (number), 
	FOREIGN KEY(job_id) REFERENCES jobs (job_id) ON DELETE CASCADE
);
INSERT INTO "job_events" VALUES(1,'red/away','2030-01-31 12:02:00.000000','job.submitted','Accepted into the scaling group default.');
INSERT INTO "job_events" VALUES(2,'red/away','2030-01-31 12:02:00.000000','job.planned','Planned for de at 2030-01-31T12:02:00Z. It is clean then.');
INSERT INTO "job_events" VALUES(3,'red/away','2030-01-31 12:02:00.000000','job.gate-opened','Released to de. It is clean then.');
INSERT INTO "job_events" VALUES(4,'red/homeless','2030-01-31 12:02:00.000000','job.submitted','Accepted into the scaling group default.');
INSERT INTO "job_events" VALUES(5,'red/away','2030-01-31 12:02:00.000000','job.dispatched','Created on de.');
INSERT INTO "job_events" VALUES(6,'red/away','2030-01-31 12:02:00.000000','job.started','Started on de.');
INSERT INTO "job_events" VALUES(7,'red/homeless','2030-01-31 12:02:00.000000','job.planned','Planned for de at 2030-01-31T12:02:00Z. It is clean then.');
INSERT INTO "job_events" VALUES(8,'red/homeless','2030-01-31 12:02:00.000000','job.gate-opened','Released to de. It is clean then.');
INSERT INTO "job_events" VALUES(9,'red/homeless','2030-01-31 12:02:00.000000','job.dispatched','Created on de.');
INSERT INTO "job_events" VALUES(10,'red/homeless','2030-01-31 12:02:00.000000','job.started','Started on de.');
INSERT INTO "job_events" VALUES(11,'red/filled','2030-01-31 12:02:00.000000','job.submitted','Accepted into the scaling group default.');
INSERT INTO "job_events" VALUES(12,'red/filled','2030-01-31 12:02:00.000000','job.planned','Planned for de at 2030-01-31T12:02:00Z. It is clean then.');
INSERT INTO "job_events" VALUES(13,'red/filled','2030-01-31 12:02:00.000000','job.gate-opened','Released to de. It is clean then.');
INSERT INTO "job_events" VALUES(14,'red/unsettled','2030-01-31 12:02:00.000000','job.submitted','Accepted into the scaling group default.');
INSERT INTO "job_events" VALUES(15,'red/filled','2030-01-31 12:02:00.000000','job.dispatched','Created on de.');
INSERT INTO "job_events" VALUES(16,'red/filled','2030-01-31 12:02:00.000000','job.started','Started on de.');
INSERT INTO "job_events" VALUES(17,'red/unsettled','2030-01-31 12:02:00.000000','job.planned','Planned for de at 2030-01-31T12:02:00Z. It is clean then.');
INSERT INTO "job_events" VALUES(18,'red/unsettled','2030-01-31 12:02:00.000000','job.gate-opened','Released to de. It is clean then.');
INSERT INTO "job_events" VALUES(19,'red/done','2030-01-31 12:02:00.000000','job.submitted','Accepted into the scaling group default.');
INSERT INTO "job_events" VALUES(20,'red/unsettled','2030-01-31 12:02:00.000000','job.dispatched','Created on de.');
INSERT INTO "job_events" VALUES(21,'red/unsettled','2030-01-31 12:02:00.000000','job.started','Started on de.');
INSERT INTO "job_events" VALUES(22,'red/failed','2030-01-31 12:02:00.000000','job.submitted','Accepted into the scaling group research.');
INSERT INTO "job_events" VALUES(23,'red/running','2030-01-31 12:02:00.000000','job.submitted','Accepted into the scaling group default.');
INSERT INTO "job_events" VALUES(24,'red/waiting','2030-01-31 12:02:00.000000','job.submitted','Accepted into the scaling group default.');
INSERT INTO "job_events" VALUES(25,'red/failed','2030-01-31 12:02:00.000000','job.planned','Planned for gb at 2030-01-31T12:02:00Z. It is clean then.');
INSERT INTO "job_events" VALUES(26,'red/failed','2030-01-31 12:02:00.000000','job.gate-opened','Released to gb. It is clean then.');
INSERT INTO "job_events" VALUES(27,'red/running','2030-01-31 12:02:00.000000','job.planned','Planned for de at 2030-01-31T12:02:00Z. It is clean then.');
INSERT INTO "job_events" VALUES(28,'red/running','2030-01-31 12:02:00.000000','job.gate-opened','Released to de. It is clean then.');
INSERT INTO "job_events" VALUES(29,'red/waiting','2030-01-31 12:02:00.000000','job.planned','Planned for de at 2030-01-31T22:00:00Z. It is clean then.');
INSERT INTO "job_events" VALUES(30,'red/cancelled','2030-01-31 12:02:00.000000','job.submitted','Accepted into the scaling group default.');
INSERT INTO "job_events" VALUES(31,'red/done','2030-01-31 12:02:00.000000','job.planned','Planned for gb at 2030-01-31T12:02:00Z. It is clean then.');
INSERT INTO "job_events" VALUES(32,'red/done','2030-01-31 12:02:00.000000','job.gate-opened','Released to gb. It is clean then.');
INSERT INTO "job_events" VALUES(33,'red/cancelled','2030-01-31 12:02:00.000000','job.planned','Planned for de at 2030-01-31T22:00:00Z. It is clean then.');
INSERT INTO "job_events" VALUES(34,'red/cancelled','2030-01-31 12:02:00.000000','job.ended','Cancelled while waiting.');
INSERT INTO "job_events" VALUES(35,'red/running','2030-01-31 12:02:00.000000','job.dispatched','Created on de.');
INSERT INTO "job_events" VALUES(36,'red/running','2030-01-31 12:02:00.000000','job.started','Started on de.');
INSERT INTO "job_events" VALUES(37,'manifest','2030-01-31 12:02:00.000000','job.submitted','Accepted into the scaling group default.');
INSERT INTO "job_events" VALUES(38,'manifest','2030-01-31 12:02:00.000000','job.planned','Planned for de at 2030-01-31T22:00:00Z. It is clean then.');
INSERT INTO "job_events" VALUES(39,'red/done','2030-01-31 13:00:00.000000','job.dispatched','Created on gb.');
INSERT INTO "job_events" VALUES(40,'red/done','2030-01-31 13:00:00.000000','job.started','Started on gb.');
INSERT INTO "job_events" VALUES(41,'red/done','2030-01-31 13:00:00.000000','job.ended','Completed on gb.');
INSERT INTO "job_events" VALUES(42,'red/failed','2030-01-31 13:00:00.000000','job.dispatched','Created on gb.');
INSERT INTO "job_events" VALUES(43,'red/failed','2030-01-31 13:00:00.000000','job.started','Started on gb.');
INSERT INTO "job_events" VALUES(44,'red/failed','2030-01-31 13:00:00.000000','job.requeued','Attempt 1 failed on gb: exit code 3. It will be tried again.');
INSERT INTO "job_events" VALUES(45,'red/failed','2030-01-31 13:00:00.000000','job.planned','Planned for gb at 2030-01-31T13:00:00Z. It is clean then.');
INSERT INTO "job_events" VALUES(46,'red/failed','2030-01-31 13:00:00.000000','job.gate-opened','Released to gb. It is clean then.');
INSERT INTO "job_events" VALUES(47,'red/failed','2030-01-31 13:00:00.000000','job.dispatched','Created on gb.');
INSERT INTO "job_events" VALUES(48,'red/failed','2030-01-31 13:00:00.000000','job.started','Started on gb.');
INSERT INTO "job_events" VALUES(49,'red/failed','2030-01-31 13:00:00.000000','job.ended','Attempt 2 failed on gb: exit code 3.');
INSERT INTO "job_events" VALUES(50,'red/away','2030-01-31 13:00:00.000000','job.ended','Completed on de.');
INSERT INTO "job_events" VALUES(51,'red/homeless','2030-01-31 13:00:00.000000','job.ended','Completed on de.');
INSERT INTO "job_events" VALUES(52,'red/filled','2030-01-31 13:00:00.000000','job.ended','Completed on de.');
INSERT INTO "job_events" VALUES(53,'red/unsettled','2030-01-31 13:00:00.000000','job.ended','Completed on de.');
INSERT INTO "job_events" VALUES(54,'red/step','2030-01-31 13:00:00.000000','job.submitted','Accepted into the scaling group default.');
INSERT INTO "job_events" VALUES(55,'workload','2030-01-31 12:00:00.000000','job.submitted','Accepted into the scaling group default.');
INSERT INTO "job_events" VALUES(56,'red/step','2030-01-31 13:00:00.000000','job.planned','Planned for de at 2030-01-31T22:00:00Z. It is clean then.');
INSERT INTO "job_events" VALUES(57,'workload','2030-01-31 13:00:00.000000','job.planned','Planned for gb at 2030-01-31T22:00:00Z. It is clean then.');
INSERT INTO "job_events" VALUES(58,'blue/dear','2030-01-31 13:00:00.000000','job.submitted','Accepted into the scaling group default.');
INSERT INTO "job_events" VALUES(59,'blue/dear','2030-01-31 13:00:00.000000','job.planned','Planned for de at 2030-01-31T22:00:00Z. It is clean then.');
INSERT INTO "job_events" VALUES(60,'e-d8d0e6-a-0','2030-01-31 13:00:00.000000','job.submitted','Accepted into the scaling group default.');
INSERT INTO "job_events" VALUES(61,'e-d8d0e6-a-0','2030-01-31 13:00:00.000000','job.gate-opened','Released to gb. Launched by the ensemble e on its member m. Sampling each group in turn, until 3 have ended.');
INSERT INTO "job_events" VALUES(62,'e-d8d0e6-a-1','2030-01-31 13:00:00.000000','job.submitted','Accepted into the scaling group default.');
INSERT INTO "job_events" VALUES(63,'e-d8d0e6-a-1','2030-01-31 13:00:00.000000','job.gate-opened','Released to gb. Launched by the ensemble e on its member m. Sampling each group in turn, until 3 have ended.');
CREATE TABLE job_logs (
	job_id TEXT NOT NULL, 
	attempt INTEGER NOT NULL, 
	output BLOB NOT NULL, 
	PRIMARY KEY (job_id, attempt), 
	FOREIGN KEY(job_id) REFERENCES jobs (job_id) ON DELETE CASCADE
);
INSERT INTO "job_logs" VALUES('red/done',1,X'69742773206E61C3AF76650A');
INSERT INTO "job_logs" VALUES('red/failed',1,X'74727920310A');
INSERT INTO "job_logs" VALUES('red/failed',2,X'74727920320A');
CREATE TABLE jobs (
	number INTEGER NOT NULL, 
	job_id TEXT NOT NULL, 
	version INTEGER NOT NULL, 
	state TEXT NOT NULL, 
	phase TEXT NOT NULL, 
	team TEXT NOT NULL, 
	cluster TEXT, 
	cpu DOUBLE NOT NULL, 
	mem_gb DOUBLE NOT NULL, 
	gpu DOUBLE NOT NULL, 
	estimated_co2_g DOUBLE NOT NULL, 
	due_at DATETIME, 
	ended_at DATETIME, 
	energy_kwh DOUBLE, 
	co2_g DOUBLE, 
	baseline_co2_g DOUBLE, 
	document TEXT NOT NULL, ensemble TEXT, adopted_on TEXT, saved_g DOUBLE, marginal_co2_g DOUBLE, receipt_unchecked BOOLEAN, given_name TEXT, open_run_of TEXT, requeued_for TEXT, held_for TEXT, at_risk BOOLEAN, 
	PRIMARY KEY (number), 
	CONSTRAINT jobs_unique_job_id UNIQUE (job_id), 
	CONSTRAINT jobs_live_on_a_cluster CHECK (state IN ('waiting', 'ended') OR cluster IS NOT NULL), 
	CONSTRAINT jobs_final_phase_has_an_end CHECK ((phase IN ('Pending', 'Running')) = (ended_at IS NULL))
);
INSERT INTO "jobs" VALUES(1,'red/away',3,'ended','Completed','red','de',0.25,1.0,0.0,0.0,NULL,'2030-01-31 13:00:00.000000',0.00725,0.2175,0.116,'{"spec":{"job_id":"away","team":"red","pod_sets":[{"size":{"cpu":0.25,"mem_gb":1.0,"gpu":0.0},"count":1}],"runs_as":{"image":"busybox:latest","command":[],"env":{},"mounts":[],"service_account":null,"privileged":false,"node_selector":{},"tolerations":[],"ssh_keys":null,"mode":"single-node","per_pod":1,"share":null,"kind":"command"},"runtime_minutes":60.0,"asked":null,"max_runtime_minutes":null,"series":null,"not_before":null,"after":[],"deadline":null,"deadline_minutes":null,"priority":0,"preemptible":false,"gpu_type":[],"retries":0,"migratable":false,"pausable":false,"checkpoint_seconds":30,"scaling_group":"default","affinity_clusters":[],"may_run_locally":false,"home_cluster":"gb","data_gb":500.0,"namespace":null,"user":"red","project":"default"},"key":"red/away","run_of":null,"digest":"d99d1a45c9c0a05380382d5836a18499fbf639bd0aaf4fe9353b2e6fc7060f32","submitted_at":"2030-01-31T12:02:00Z","first_estimate_g":0.12,"expected":{"series":"","is_stated":false,"usual_minutes":null,"high_minutes":0.0,"least_minutes":0.0,"runs":0,"team_runs":0,"is_precaution":false},"version":3,"state":"ended","result":"Completed","hurried":false,"restored":false,"held":false,"plan":{"place":{"cluster":"de","start":"2030-01-31T12:02:00Z","gpu_type":null},"made_at":"2030-01-31T12:02:00Z","estimated_co2_g":12.0,"is_late":false,"reason":"It is clean then.","alternatives":[],"is_brief":false,"parts":[]},"move":null,"resumes_at":null,"preempted_by":[],"awaits":[],"keeps_to_gpu_type":false,"step":null,"retried_at":null,"attempts_before_retry":0,"earlier_receipt":null,"blocked":"","fits":{},"attempts":[{"run":{"run_id":"8d425a3106128d1e","job_id":"away","attempt":1,"namespace":null,"name":null,"team":"red"},"site":{"cluster":"de","zone":"DE","carbon_intensity":30.0,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null},"opened_at":"2030-01-31T12:02:00Z","progress":"ended","message":"","started_at":"2030-01-31T12:02:00Z","ended_at":"2030-01-31T13:00:00Z","outcome":"succeeded","exit_code":null,"overran":false,"moved":false,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[]}],"homes":{"stated":"gb","open":["de","gb"]},"baseline":{"sites":[{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null}],"assumed":false,"gpu_sites":[]},"message":"","ended_at":"2030-01-31T13:00:00Z","receipt":{"energy_kwh":0.00725,"co2_g":0.2175,"move_g":100.0,"baseline_co2_g":0.116,"saved_g":-100.1015,"basis":"actual","home_cluster":"gb","baseline_assumed":false,"watts_assumed":false,"synthetic":false,"energy_model":"Modelled, not metered: (CPUs x watt_cpu + GPUs x watt_gpu) x PUE.","notes":[],"runs":[{"site":{"cluster":"de","zone":"DE","carbon_intensity":30.0,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":7.5,"intensity":30.0,"energy_kwh":0.00725,"co2_g":0.2175,"basis":"actual","source":"fixed","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0}],"moves":[{"origin":"gb","target":"de","data_gb":500.0,"co2_g":100.0}],"baseline":[{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":1.2,"intensity":100.0,"energy_kwh":0.00116,"co2_g":0.116,"basis":"actual","source":"test","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0}],"passed_over":[]},"settle_at":null}',NULL,NULL,-100.1015,NULL,0,'away',NULL,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES(2,'red/homeless',3,'ended','Completed','red','de',0.25,1.0,0.0,0.0,NULL,'2030-01-31 13:00:00.000000',0.00725,0.2175,0.116,'{"spec":{"job_id":"homeless","team":"red","pod_sets":[{"size":{"cpu":0.25,"mem_gb":1.0,"gpu":0.0},"count":1}],"runs_as":{"image":"busybox:latest","command":[],"env":{},"mounts":[],"service_account":null,"privileged":false,"node_selector":{},"tolerations":[],"ssh_keys":null,"mode":"single-node","per_pod":1,"share":null,"kind":"command"},"runtime_minutes":60.0,"asked":null,"max_runtime_minutes":null,"series":null,"not_before":null,"after":[],"deadline":null,"deadline_minutes":null,"priority":0,"preemptible":false,"gpu_type":[],"retries":0,"migratable":false,"pausable":false,"checkpoint_seconds":30,"scaling_group":"default","affinity_clusters":[],"may_run_locally":false,"home_cluster":null,"data_gb":0.0,"namespace":null,"user":"red","project":"default"},"key":"red/homeless","run_of":null,"digest":"163899248b1ae42c384b2643091765f4ba8c197433ae4a92bad9feb530861673","submitted_at":"2030-01-31T12:02:00Z","first_estimate_g":0.12,"expected":{"series":"","is_stated":false,"usual_minutes":null,"high_minutes":0.0,"least_minutes":0.0,"runs":0,"team_runs":0,"is_precaution":false},"version":3,"state":"ended","result":"Completed","hurried":false,"restored":false,"held":false,"plan":{"place":{"cluster":"de","start":"2030-01-31T12:02:00Z","gpu_type":null},"made_at":"2030-01-31T12:02:00Z","estimated_co2_g":12.0,"is_late":false,"reason":"It is clean then.","alternatives":[],"is_brief":false,"parts":[]},"move":null,"resumes_at":null,"preempted_by":[],"awaits":[],"keeps_to_gpu_type":false,"step":null,"retried_at":null,"attempts_before_retry":0,"earlier_receipt":null,"blocked":"","fits":{},"attempts":[{"run":{"run_id":"bd882fe4ae96040b","job_id":"homeless","attempt":1,"namespace":null,"name":null,"team":"red"},"site":{"cluster":"de","zone":"DE","carbon_intensity":30.0,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null},"opened_at":"2030-01-31T12:02:00Z","progress":"ended","message":"","started_at":"2030-01-31T12:02:00Z","ended_at":"2030-01-31T13:00:00Z","outcome":"succeeded","exit_code":null,"overran":false,"moved":false,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[]}],"homes":{"stated":null,"open":["de","gb"]},"baseline":{"sites":[{"cluster":"de","zone":"DE","carbon_intensity":30.0,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null},{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null}],"assumed":true,"gpu_sites":[]},"message":"","ended_at":"2030-01-31T13:00:00Z","receipt":{"energy_kwh":0.00725,"co2_g":0.2175,"move_g":0.0,"baseline_co2_g":0.116,"saved_g":-0.1015,"basis":"actual","home_cluster":null,"baseline_assumed":true,"watts_assumed":false,"synthetic":false,"energy_model":"Modelled, not metered: (CPUs x watt_cpu + GPUs x watt_gpu) x PUE.","notes":[],"runs":[{"site":{"cluster":"de","zone":"DE","carbon_intensity":30.0,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":7.5,"intensity":30.0,"energy_kwh":0.00725,"co2_g":0.2175,"basis":"actual","source":"fixed","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0}],"moves":[],"baseline":[{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":1.2,"intensity":100.0,"energy_kwh":0.00116,"co2_g":0.116,"basis":"actual","source":"test","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0}],"passed_over":[{"site":{"cluster":"de","zone":"DE","carbon_intensity":30.0,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":7.5,"intensity":30.0,"energy_kwh":0.00725,"co2_g":0.2175,"basis":"actual","source":"fixed","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0}]},"settle_at":null}',NULL,NULL,-0.1015,NULL,0,'homeless',NULL,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES(3,'red/filled',3,'ended','Completed','red','de',0.25,1.0,0.0,0.0,NULL,'2030-01-31 13:00:00.000000',0.00725,0.2175,NULL,'{"spec":{"job_id":"filled","team":"red","pod_sets":[{"size":{"cpu":0.25,"mem_gb":1.0,"gpu":0.0},"count":1}],"runs_as":{"image":"busybox:latest","command":[],"env":{},"mounts":[],"service_account":null,"privileged":false,"node_selector":{},"tolerations":[],"ssh_keys":null,"mode":"single-node","per_pod":1,"share":null,"kind":"command"},"runtime_minutes":60.0,"asked":null,"max_runtime_minutes":null,"series":null,"not_before":null,"after":[],"deadline":null,"deadline_minutes":null,"priority":0,"preemptible":false,"gpu_type":[],"retries":0,"migratable":false,"pausable":false,"checkpoint_seconds":30,"scaling_group":"default","affinity_clusters":[],"may_run_locally":false,"home_cluster":"gb","data_gb":0.0,"namespace":null,"user":"red","project":"default"},"key":"red/filled","run_of":null,"digest":"37f0af4e4866dcbe5b2b4744c5f55d029b61750bbd8a74ce90139572d0eea071","submitted_at":"2030-01-31T12:02:00Z","first_estimate_g":0.12,"expected":{"series":"","is_stated":false,"usual_minutes":null,"high_minutes":0.0,"least_minutes":0.0,"runs":0,"team_runs":0,"is_precaution":false},"version":3,"state":"ended","result":"Completed","hurried":false,"restored":false,"held":false,"plan":{"place":{"cluster":"de","start":"2030-01-31T12:02:00Z","gpu_type":null},"made_at":"2030-01-31T12:02:00Z","estimated_co2_g":12.0,"is_late":false,"reason":"It is clean then.","alternatives":[],"is_brief":false,"parts":[]},"move":null,"resumes_at":null,"preempted_by":[],"awaits":[],"keeps_to_gpu_type":false,"step":null,"retried_at":null,"attempts_before_retry":0,"earlier_receipt":null,"blocked":"","fits":{},"attempts":[{"run":{"run_id":"72c5a55c209de43b","job_id":"filled","attempt":1,"namespace":null,"name":null,"team":"red"},"site":{"cluster":"de","zone":"DE","carbon_intensity":30.0,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null},"opened_at":"2030-01-31T12:02:00Z","progress":"ended","message":"","started_at":"2030-01-31T12:02:00Z","ended_at":"2030-01-31T13:00:00Z","outcome":"succeeded","exit_code":null,"overran":false,"moved":false,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[]}],"homes":{"stated":"gb","open":["de","gb"]},"baseline":{"sites":[{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null}],"assumed":false,"gpu_sites":[]},"message":"","ended_at":"2030-01-31T13:00:00Z","receipt":{"energy_kwh":0.00725,"co2_g":0.2175,"move_g":0.0,"baseline_co2_g":null,"saved_g":null,"basis":"actual","home_cluster":"gb","baseline_assumed":false,"watts_assumed":false,"synthetic":false,"energy_model":"Modelled, not metered: (CPUs x watt_cpu + GPUs x watt_gpu) x PUE.","notes":["No saving is counted: some of the carbon of GB is unknown, and was filled in."],"runs":[{"site":{"cluster":"de","zone":"DE","carbon_intensity":30.0,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":7.5,"intensity":30.0,"energy_kwh":0.00725,"co2_g":0.2175,"basis":"actual","source":"fixed","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0}],"moves":[],"baseline":[{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":1.2,"intensity":100.0,"energy_kwh":0.00116,"co2_g":0.116,"basis":"actual","source":"test","synthetic":false,"filled":true,"kind":{"signal":null,"scope":null},"shifted_days":0}],"passed_over":[]},"settle_at":null}',NULL,NULL,NULL,NULL,0,'filled',NULL,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES(4,'red/unsettled',3,'ended','Completed','red','de',0.25,1.0,0.0,0.0,'2030-01-31 13:00:01.000000','2030-01-31 13:00:00.000000',0.00725,0.2175,0.116,'{"spec":{"job_id":"unsettled","team":"red","pod_sets":[{"size":{"cpu":0.25,"mem_gb":1.0,"gpu":0.0},"count":1}],"runs_as":{"image":"busybox:latest","command":[],"env":{},"mounts":[],"service_account":null,"privileged":false,"node_selector":{},"tolerations":[],"ssh_keys":null,"mode":"single-node","per_pod":1,"share":null,"kind":"command"},"runtime_minutes":60.0,"asked":null,"max_runtime_minutes":null,"series":null,"not_before":null,"after":[],"deadline":null,"deadline_minutes":null,"priority":0,"preemptible":false,"gpu_type":[],"retries":0,"migratable":false,"pausable":false,"checkpoint_seconds":30,"scaling_group":"default","affinity_clusters":[],"may_run_locally":false,"home_cluster":"gb","data_gb":0.0,"namespace":null,"user":"red","project":"default"},"key":"red/unsettled","run_of":null,"digest":"37f0af4e4866dcbe5b2b4744c5f55d029b61750bbd8a74ce90139572d0eea071","submitted_at":"2030-01-31T12:02:00Z","first_estimate_g":0.12,"expected":{"series":"","is_stated":false,"usual_minutes":null,"high_minutes":0.0,"least_minutes":0.0,"runs":0,"team_runs":0,"is_precaution":false},"version":3,"state":"ended","result":"Completed","hurried":false,"restored":false,"held":false,"plan":{"place":{"cluster":"de","start":"2030-01-31T12:02:00Z","gpu_type":null},"made_at":"2030-01-31T12:02:00Z","estimated_co2_g":12.0,"is_late":false,"reason":"It is clean then.","alternatives":[],"is_brief":false,"parts":[]},"move":null,"resumes_at":null,"preempted_by":[],"awaits":[],"keeps_to_gpu_type":false,"step":null,"retried_at":null,"attempts_before_retry":0,"earlier_receipt":null,"blocked":"","fits":{},"attempts":[{"run":{"run_id":"5f7f5a3a7a271569","job_id":"unsettled","attempt":1,"namespace":null,"name":null,"team":"red"},"site":{"cluster":"de","zone":"DE","carbon_intensity":30.0,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null},"opened_at":"2030-01-31T12:02:00Z","progress":"ended","message":"","started_at":"2030-01-31T12:02:00Z","ended_at":"2030-01-31T13:00:00Z","outcome":"succeeded","exit_code":null,"overran":false,"moved":false,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[]}],"homes":{"stated":"gb","open":["de","gb"]},"baseline":{"sites":[{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null}],"assumed":false,"gpu_sites":[]},"message":"","ended_at":"2030-01-31T13:00:00Z","receipt":{"energy_kwh":0.00725,"co2_g":0.2175,"move_g":0.0,"baseline_co2_g":0.116,"saved_g":-0.1015,"basis":"forecast","home_cluster":"gb","baseline_assumed":false,"watts_assumed":false,"synthetic":false,"energy_model":"Modelled, not metered: (CPUs x watt_cpu + GPUs x watt_gpu) x PUE.","notes":[],"runs":[{"site":{"cluster":"de","zone":"DE","carbon_intensity":30.0,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":7.5,"intensity":30.0,"energy_kwh":0.00725,"co2_g":0.2175,"basis":"actual","source":"fixed","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0}],"moves":[],"baseline":[{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":1.2,"intensity":100.0,"energy_kwh":0.00116,"co2_g":0.116,"basis":"forecast","source":"test","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0}],"passed_over":[]},"settle_at":"2030-01-31T13:00:01Z"}',NULL,NULL,-0.1015,NULL,0,'unsettled',NULL,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES(5,'red/done',5,'ended','Completed','red','gb',4.0,8.0,1.0,0.0,NULL,'2030-01-31 13:00:00.000000',0.30856,30.856,30.856,'{"spec":{"job_id":"done","team":"red","pod_sets":[{"size":{"cpu":4.0,"mem_gb":8.0,"gpu":1.0},"count":1}],"runs_as":{"image":"busybox:latest","command":["echo","it''s naïve"],"env":{"MODE":"full"},"mounts":[{"path":"/data","claim":"datasets","host_path":null,"sub_path":null,"read_only":true,"vfolder":"datasets","mode":"ro"}],"service_account":null,"privileged":false,"node_selector":{},"tolerations":[],"ssh_keys":null,"mode":"single-node","per_pod":1,"share":null,"kind":"command"},"runtime_minutes":60.0,"asked":null,"max_runtime_minutes":null,"series":null,"not_before":null,"after":[],"deadline":null,"deadline_minutes":null,"priority":0,"preemptible":false,"gpu_type":[],"retries":0,"migratable":false,"pausable":false,"checkpoint_seconds":30,"scaling_group":"default","affinity_clusters":[],"may_run_locally":false,"home_cluster":"gb","data_gb":0.0,"namespace":null,"user":"red","project":"default"},"key":"red/done","run_of":null,"digest":"09cfd8c37774e085b2bcbf1156f25c3268213b721a7e575242643903f60f1182","submitted_at":"2030-01-31T12:02:00Z","first_estimate_g":31.92,"expected":{"series":"program/e9255019c81d69eb","is_stated":false,"usual_minutes":null,"high_minutes":0.0,"least_minutes":0.0,"runs":0,"team_runs":0,"is_precaution":false},"version":5,"state":"ended","result":"Completed","hurried":false,"restored":false,"held":false,"plan":{"place":{"cluster":"gb","start":"2030-01-31T12:02:00Z","gpu_type":null},"made_at":"2030-01-31T12:02:00Z","estimated_co2_g":12.0,"is_late":false,"reason":"It is clean then.","alternatives":[{"cluster":"de","start":null,"co2_g":null,"reason":"it needs 1 GPUs; de has 0 GPUs"}],"is_brief":false,"parts":[]},"move":null,"resumes_at":null,"preempted_by":[],"awaits":[],"keeps_to_gpu_type":false,"step":null,"retried_at":null,"attempts_before_retry":0,"earlier_receipt":null,"blocked":"","fits":{"de":{"lacks":"","unverified":"","has_nodes":true,"no_node":"","fits_tainted":false,"gpu_types":null,"size":null,"sized_by":""},"gb":{"lacks":"","unverified":"","has_nodes":true,"no_node":"","fits_tainted":false,"gpu_types":null,"size":null,"sized_by":""}},"attempts":[{"run":{"run_id":"277d0ad46652385b","job_id":"done","attempt":1,"namespace":null,"name":null,"team":"red"},"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null},"opened_at":"2030-01-31T12:02:00Z","progress":"ended","message":"","started_at":"2030-01-31T12:02:00Z","ended_at":"2030-01-31T13:00:00Z","outcome":"succeeded","exit_code":0,"overran":false,"moved":false,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[]}],"homes":{"stated":"gb","open":["gb"]},"baseline":{"sites":[{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null}],"assumed":false,"gpu_sites":[]},"message":"","ended_at":"2030-01-31T13:00:00Z","receipt":{"energy_kwh":0.30856,"co2_g":30.856,"move_g":0.0,"baseline_co2_g":30.856,"saved_g":0.0,"basis":"actual","home_cluster":"gb","baseline_assumed":false,"watts_assumed":false,"synthetic":false,"energy_model":"Modelled, not metered: (CPUs x watt_cpu + GPUs x watt_gpu) x PUE.","notes":[],"runs":[{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":319.2,"intensity":100.0,"energy_kwh":0.30856,"co2_g":30.856,"basis":"actual","source":"test","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0}],"moves":[],"baseline":[{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":319.2,"intensity":100.0,"energy_kwh":0.30856,"co2_g":30.856,"basis":"actual","source":"test","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0}],"passed_over":[]},"settle_at":null}',NULL,NULL,0.0,NULL,0,'done',NULL,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES(6,'red/failed',4,'ended','Failed','red','gb',4.2,8.4,0.0,0.0,NULL,'2030-01-31 13:00:00.000000',0.019488,1.9488,1.9488,'{"spec":{"job_id":"failed","team":"red","pod_sets":[{"size":{"cpu":4.2,"mem_gb":8.4,"gpu":0.0},"count":1}],"runs_as":{"image":"busybox:latest","command":[],"env":{},"mounts":[],"service_account":null,"privileged":false,"node_selector":{},"tolerations":[],"ssh_keys":null,"mode":"single-node","per_pod":1,"share":null,"kind":"command"},"runtime_minutes":60.0,"asked":{"cpu":4.0,"mem_gb":8.0,"gpu":0.0},"max_runtime_minutes":null,"series":null,"not_before":null,"after":[],"deadline":null,"deadline_minutes":null,"priority":0,"preemptible":false,"gpu_type":[],"retries":1,"migratable":false,"pausable":false,"checkpoint_seconds":30,"scaling_group":"research","affinity_clusters":[],"may_run_locally":false,"home_cluster":"gb","data_gb":0.0,"namespace":null,"user":"red","project":"default"},"key":"red/failed","run_of":null,"digest":"2c51fc2c33897cfc0b8031b96a871b58da7de5e6a31634b809eeec596dc6ec13","submitted_at":"2030-01-31T12:02:00Z","first_estimate_g":2.016,"expected":{"series":"","is_stated":false,"usual_minutes":null,"high_minutes":0.0,"least_minutes":0.0,"runs":0,"team_runs":0,"is_precaution":false},"version":4,"state":"ended","result":"Failed","hurried":false,"restored":false,"held":false,"plan":{"place":{"cluster":"gb","start":"2030-01-31T13:00:00Z","gpu_type":null},"made_at":"2030-01-31T13:00:00Z","estimated_co2_g":12.0,"is_late":false,"reason":"It is clean then.","alternatives":[],"is_brief":false,"parts":[]},"move":null,"resumes_at":null,"preempted_by":[],"awaits":[],"keeps_to_gpu_type":false,"step":null,"retried_at":null,"attempts_before_retry":0,"earlier_receipt":null,"blocked":"","fits":{},"attempts":[{"run":{"run_id":"7883f758c9f05e1f","job_id":"failed","attempt":1,"namespace":null,"name":null,"team":"red"},"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null},"opened_at":"2030-01-31T12:02:00Z","progress":"ended","message":"","started_at":"2030-01-31T12:02:00Z","ended_at":"2030-01-31T13:00:00Z","outcome":"failed","exit_code":3,"overran":false,"moved":false,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[]},{"run":{"run_id":"74c71f0372969637","job_id":"failed","attempt":2,"namespace":null,"name":null,"team":"red"},"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null},"opened_at":"2030-01-31T13:00:00Z","progress":"ended","message":"","started_at":"2030-01-31T13:00:00Z","ended_at":"2030-01-31T13:00:00Z","outcome":"failed","exit_code":3,"overran":false,"moved":false,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[]}],"homes":{"stated":"gb","open":["gb"]},"baseline":{"sites":[{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null}],"assumed":false,"gpu_sites":[]},"message":"Attempt 2 failed on gb: exit code 3.","ended_at":"2030-01-31T13:00:00Z","receipt":{"energy_kwh":0.019488,"co2_g":1.9488,"move_g":0.0,"baseline_co2_g":1.9488,"saved_g":0.0,"basis":"actual","home_cluster":"gb","baseline_assumed":false,"watts_assumed":false,"synthetic":false,"energy_model":"Modelled, not metered: (CPUs x watt_cpu + GPUs x watt_gpu) x PUE.","notes":[],"runs":[{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":20.16,"intensity":100.0,"energy_kwh":0.019488,"co2_g":1.9488,"basis":"actual","source":"test","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0},{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null},"start":"2030-01-31T13:00:00Z","end":"2030-01-31T13:00:00Z","watts":20.16,"intensity":100.0,"energy_kwh":0.0,"co2_g":0.0,"basis":"actual","source":"test","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0}],"moves":[],"baseline":[{"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null},"start":"2030-01-31T12:02:00Z","end":"2030-01-31T13:00:00Z","watts":20.16,"intensity":100.0,"energy_kwh":0.019488,"co2_g":1.9488,"basis":"actual","source":"test","synthetic":false,"filled":false,"kind":{"signal":null,"scope":null},"shifted_days":0}],"passed_over":[]},"settle_at":null}',NULL,NULL,0.0,NULL,0,'failed',NULL,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES(7,'red/running',2,'running','Running','red','de',4.0,8.0,0.0,12.0,'2030-01-31 22:02:01.000000',NULL,NULL,NULL,NULL,'{"spec":{"job_id":"running","team":"red","pod_sets":[{"size":{"cpu":4.0,"mem_gb":8.0,"gpu":0.0},"count":1}],"runs_as":{"image":"busybox:latest","command":[],"env":{},"mounts":[],"service_account":null,"privileged":false,"node_selector":{},"tolerations":[],"ssh_keys":null,"mode":"single-node","per_pod":1,"share":null,"kind":"command"},"runtime_minutes":600.0,"asked":null,"max_runtime_minutes":null,"series":null,"not_before":null,"after":[],"deadline":null,"deadline_minutes":null,"priority":0,"preemptible":false,"gpu_type":[],"retries":0,"migratable":false,"pausable":false,"checkpoint_seconds":30,"scaling_group":"default","affinity_clusters":[],"may_run_locally":false,"home_cluster":"gb","data_gb":0.0,"namespace":null,"user":"red","project":"default"},"key":"red/running","run_of":null,"digest":"35b0e7c649bb367f60cd0b6cd30a1b7b886fad2dbe60b5245944a1c35fc3d578","submitted_at":"2030-01-31T12:02:00Z","first_estimate_g":19.2,"expected":{"series":"","is_stated":true,"usual_minutes":null,"high_minutes":900.0,"least_minutes":0.0,"runs":0,"team_runs":0,"is_precaution":true},"version":2,"state":"running","result":null,"hurried":false,"restored":false,"held":false,"plan":{"place":{"cluster":"de","start":"2030-01-31T12:02:00Z","gpu_type":null},"made_at":"2030-01-31T12:02:00Z","estimated_co2_g":12.0,"is_late":false,"reason":"It is clean then.","alternatives":[],"is_brief":false,"parts":[]},"move":null,"resumes_at":null,"preempted_by":[],"awaits":[],"keeps_to_gpu_type":false,"step":null,"retried_at":null,"attempts_before_retry":0,"earlier_receipt":null,"blocked":"","fits":{},"attempts":[{"run":{"run_id":"60288c88d64382a5","job_id":"running","attempt":1,"namespace":null,"name":null,"team":"red"},"site":{"cluster":"de","zone":"DE","carbon_intensity":30.0,"watt_cpu":30.0,"watt_gpu":250.0,"pue":1.0,"assumed":[],"gpu_type":null},"opened_at":"2030-01-31T12:02:00Z","progress":"running","message":"","started_at":"2030-01-31T12:02:00Z","ended_at":null,"outcome":null,"exit_code":null,"overran":false,"moved":false,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[]}],"homes":{"stated":"gb","open":["de","gb"]},"baseline":{"sites":[{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null}],"assumed":false,"gpu_sites":[]},"message":"","ended_at":null,"receipt":null,"settle_at":null}',NULL,NULL,NULL,NULL,NULL,'running',NULL,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES(8,'red/waiting',1,'waiting','Pending','red',NULL,4.0,8.0,0.0,12.0,'2030-02-01 11:02:00.000000',NULL,NULL,NULL,NULL,'{"spec":{"job_id":"waiting","team":"red","pod_sets":[{"size":{"cpu":4.0,"mem_gb":8.0,"gpu":0.0}}],"runs_as":{"image":"busybox:latest","kind":"command"},"runtime_minutes":60.0,"deadline":"2030-02-01T12:02:00Z","deadline_minutes":1440.0,"may_run_locally":false,"home_cluster":"gb","user":"red","project":"default"},"key":"red/waiting","digest":"d1156e99f0336fec490445e547fbd9f17a3e83fb45e88f6b6e4bd24116a015a9","submitted_at":"2030-01-31T12:02:00Z","first_estimate_g":1.92,"expected":{"is_stated":false},"version":1,"plan":{"place":{"cluster":"de","start":"2030-01-31T22:00:00Z"},"made_at":"2030-01-31T12:02:00Z","estimated_co2_g":12.0,"reason":"It is clean then."},"step":{"followers":["red/step"],"needed_by":"2030-02-02T12:00:00Z"},"homes":{"stated":"gb","open":["de","gb"]}}',NULL,NULL,NULL,NULL,NULL,'waiting',NULL,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES(9,'red/cancelled',1,'ended','Cancelled','red',NULL,4.0,8.0,0.0,0.0,NULL,'2030-01-31 12:02:00.000000',NULL,NULL,NULL,'{"spec":{"job_id":"cancelled","team":"red","pod_sets":[{"size":{"cpu":4.0,"mem_gb":8.0,"gpu":0.0}}],"runs_as":{"image":"busybox:latest","kind":"command"},"runtime_minutes":60.0,"deadline":"2030-02-01T12:02:00Z","deadline_minutes":1440.0,"may_run_locally":false,"home_cluster":"gb","user":"red","project":"default"},"key":"red/cancelled","digest":"d1156e99f0336fec490445e547fbd9f17a3e83fb45e88f6b6e4bd24116a015a9","submitted_at":"2030-01-31T12:02:00Z","first_estimate_g":1.92,"expected":{"is_stated":false},"version":1,"state":"ended","result":"Cancelled","plan":{"place":{"cluster":"de","start":"2030-01-31T22:00:00Z"},"made_at":"2030-01-31T12:02:00Z","estimated_co2_g":12.0,"reason":"It is clean then."},"homes":{"stated":"gb","open":["de","gb"]},"message":"Cancelled while waiting.","ended_at":"2030-01-31T12:02:00Z"}',NULL,NULL,NULL,NULL,NULL,'cancelled',NULL,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES(10,'manifest',1,'waiting','Pending','admin',NULL,0.5,1.0,0.0,0.45,'2030-02-01 11:02:00.000000',NULL,NULL,NULL,NULL,'{"spec":{"job_id":"manifest","team":"admin","pod_sets":[{"size":{"cpu":0.5,"mem_gb":1.0,"gpu":0.0}}],"runs_as":{"manifest":{"job":{"apiVersion":"batch/v1","kind":"Job","metadata":{"name":"manifest"},"spec":{"template":{"spec":{"restartPolicy":"Never","containers":[{"name":"main","image":"busybox","resources":{"requests":{"cpu":"500m"}}}]}}}},"name":"manifest","images":["busybox"],"placement":{"size":{"cpu":0.5,"mem_gb":0.0,"gpu":0.0},"parts":{"containers":[{"resources":{"requests":{"cpu":0.5}}}]}},"notes":["The container main is counted at a default of 1 GiB of memory","It names no home cluster, so it may run on any that has what it needs"]},"kind":"manifest"},"runtime_minutes":60.0,"deadline":"2030-02-01T12:02:00Z","deadline_minutes":1440.0,"may_run_locally":false,"user":"admin","project":"default"},"key":"manifest","digest":"a23036ea0d6ab89305824c4f68173260f0a0b2911b9f43a0d7939a1aff14ee5a","submitted_at":"2030-01-31T12:02:00Z","first_estimate_g":0.45,"expected":{"series":"program/bf73c7da9562cb5b","is_stated":false},"version":1,"fits":{"de":{"has_nodes":true},"gb":{"has_nodes":true}},"homes":{"open":["de","gb"]}}',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES(11,'red/step',0,'waiting','Pending','red',NULL,4.0,8.0,0.0,1.92,'2030-02-02 12:00:00.000000',NULL,NULL,NULL,NULL,'{"spec":{"job_id":"step","team":"red","pod_sets":[{"size":{"cpu":4.0,"mem_gb":8.0,"gpu":0.0}}],"runs_as":{"image":"busybox:latest","kind":"command"},"runtime_minutes":60.0,"series":"nightly","after":["waiting"],"deadline":"2030-02-02T13:00:00Z","deadline_minutes":2880.0,"pausable":true,"may_run_locally":false,"user":"red","project":"default"},"key":"red/step","digest":"f060652a7d979797300669fdd42e7e9522dd412feff119eb9010f7c30970a490","submitted_at":"2030-01-31T13:00:00Z","first_estimate_g":1.92,"expected":{"series":"nightly","is_stated":false,"high_minutes":58.0,"team_runs":5},"step":{"after":["red/waiting"],"waits_for":["red/waiting"]},"homes":{"open":["de","gb"]}}',NULL,NULL,NULL,NULL,NULL,'step',NULL,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES(12,'workload',0,'waiting','Pending','admin',NULL,7.0,4.0,0.0,16.8,'2030-02-02 11:30:00.000000',NULL,NULL,NULL,NULL,'{"spec":{"job_id":"workload","team":"admin","pod_sets":[{"size":{"cpu":1.0,"mem_gb":1.0,"gpu":0.0}},{"size":{"cpu":2.0,"mem_gb":1.0,"gpu":0.0},"count":3}],"runs_as":{"kind":"workload","in_place":{"uid":"workload","created_at":"2030-01-31T12:00:00Z"},"terms":{"source":"uid","namespace":"shop","name":"workload","pod_sets":[{"size":{"cpu":1.0,"mem_gb":1.0,"gpu":0.0},"count":1},{"size":{"cpu":2.0,"mem_gb":1.0,"gpu":0.0},"count":3}],"queue":"main","takes":{"cpu":7.0,"mem_gb":0.0,"gpu":0.0},"is_held":true},"image":"busybox:latest","node_selector":{}},"runtime_minutes":30.0,"deadline":"2030-02-02T12:00:00Z","deadline_minutes":2820.0,"affinity_clusters":["gb"],"may_run_locally":false,"home_cluster":"gb","namespace":"shop","user":"admin","project":"default"},"key":"workload","digest":"0e5ab794dee64665760b3552244011df263ae214dc77807b98727cb121a564c6","submitted_at":"2030-01-31T12:00:00Z","first_estimate_g":16.8,"expected":{"high_minutes":45.0,"is_precaution":true},"homes":{"stated":"gb","open":["gb"]}}',NULL,'kueue/uid',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES(13,'blue/dear',0,'waiting','Pending','blue',NULL,1.0,8.0,0.0,0.008,'2030-02-02 12:59:00.000000',NULL,NULL,NULL,NULL,'{"spec":{"job_id":"dear","team":"blue","pod_sets":[{"size":{"cpu":1.0,"mem_gb":8.0,"gpu":0.0}}],"runs_as":{"image":"busybox:latest","kind":"command"},"runtime_minutes":1.0,"deadline":"2030-02-02T13:00:00Z","deadline_minutes":2880.0,"may_run_locally":false,"user":"blue","project":"default"},"key":"blue/dear","digest":"8dfdfc0c7eefe6623a98daec69bea7565e67c43e1ee8ac4ae32e0b43bcd151eb","submitted_at":"2030-01-31T13:00:00Z","first_estimate_g":0.008,"expected":{"high_minutes":1.5,"is_precaution":true},"homes":{"open":["de","gb"]}}',NULL,NULL,NULL,NULL,NULL,'dear',NULL,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES(14,'e-d8d0e6-a-0',0,'released','Pending','admin','gb',1.0,1.0,0.0,0.48,NULL,NULL,NULL,NULL,NULL,'{"spec":{"job_id":"e-d8d0e6-a-0","team":"admin","pod_sets":[{"size":{"cpu":1.0,"mem_gb":1.0,"gpu":0.0},"count":1}],"runs_as":{"image":"busybox:latest","command":[],"env":{"LOWTIDE_ENSEMBLE":"e","LOWTIDE_GROUP":"a","LOWTIDE_MEMBER":"m","LOWTIDE_TASK_INDEX":"0"},"mounts":[],"service_account":null,"privileged":false,"node_selector":{},"tolerations":[],"ssh_keys":null,"mode":"single-node","per_pod":1,"share":null,"kind":"task","of":{"ensemble":"e","group":"a","member":"m","node_selector":{}}},"runtime_minutes":60.0,"asked":null,"max_runtime_minutes":null,"series":null,"not_before":null,"after":[],"deadline":null,"deadline_minutes":null,"priority":0,"preemptible":false,"gpu_type":[],"retries":0,"migratable":false,"pausable":false,"checkpoint_seconds":30,"scaling_group":"default","affinity_clusters":["gb"],"may_run_locally":true,"home_cluster":null,"data_gb":0.0,"namespace":null,"user":"admin","project":"default"},"key":"e-d8d0e6-a-0","run_of":null,"digest":"","submitted_at":"2030-01-31T13:00:00Z","first_estimate_g":0.48,"expected":null,"version":0,"state":"released","result":null,"hurried":false,"restored":false,"held":false,"plan":{"place":{"cluster":"gb","start":"2030-01-31T13:00:00Z","gpu_type":null},"made_at":"2030-01-31T13:00:00Z","estimated_co2_g":0.48,"is_late":false,"reason":"Launched by the ensemble e on its member m. Sampling each group in turn, until 3 have ended.","alternatives":[],"is_brief":false,"parts":[]},"move":null,"resumes_at":null,"preempted_by":[],"awaits":[],"keeps_to_gpu_type":false,"step":null,"retried_at":null,"attempts_before_retry":0,"earlier_receipt":null,"blocked":"","fits":{},"attempts":[{"run":{"run_id":"53d9a6b92f790eac","job_id":"e-d8d0e6-a-0","attempt":1,"namespace":null,"name":null,"team":"admin"},"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null},"opened_at":"2030-01-31T13:00:00Z","progress":"ordered","message":"","started_at":null,"ended_at":null,"outcome":null,"exit_code":null,"overran":false,"moved":false,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[]}],"homes":{"stated":null,"open":["gb"]},"baseline":{"sites":[{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null}],"assumed":true,"gpu_sites":[]},"message":"","ended_at":null,"receipt":null,"settle_at":null}','e',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "jobs" VALUES(15,'e-d8d0e6-a-1',0,'released','Pending','admin','gb',1.0,1.0,0.0,0.48,NULL,NULL,NULL,NULL,NULL,'{"spec":{"job_id":"e-d8d0e6-a-1","team":"admin","pod_sets":[{"size":{"cpu":1.0,"mem_gb":1.0,"gpu":0.0},"count":1}],"runs_as":{"image":"busybox:latest","command":[],"env":{"LOWTIDE_ENSEMBLE":"e","LOWTIDE_GROUP":"a","LOWTIDE_MEMBER":"m","LOWTIDE_TASK_INDEX":"1"},"mounts":[],"service_account":null,"privileged":false,"node_selector":{},"tolerations":[],"ssh_keys":null,"mode":"single-node","per_pod":1,"share":null,"kind":"task","of":{"ensemble":"e","group":"a","member":"m","node_selector":{}}},"runtime_minutes":60.0,"asked":null,"max_runtime_minutes":null,"series":null,"not_before":null,"after":[],"deadline":null,"deadline_minutes":null,"priority":0,"preemptible":false,"gpu_type":[],"retries":0,"migratable":false,"pausable":false,"checkpoint_seconds":30,"scaling_group":"default","affinity_clusters":["gb"],"may_run_locally":true,"home_cluster":null,"data_gb":0.0,"namespace":null,"user":"admin","project":"default"},"key":"e-d8d0e6-a-1","run_of":null,"digest":"","submitted_at":"2030-01-31T13:00:00Z","first_estimate_g":0.48,"expected":null,"version":0,"state":"released","result":null,"hurried":false,"restored":false,"held":false,"plan":{"place":{"cluster":"gb","start":"2030-01-31T13:00:00Z","gpu_type":null},"made_at":"2030-01-31T13:00:00Z","estimated_co2_g":0.48,"is_late":false,"reason":"Launched by the ensemble e on its member m. Sampling each group in turn, until 3 have ended.","alternatives":[],"is_brief":false,"parts":[]},"move":null,"resumes_at":null,"preempted_by":[],"awaits":[],"keeps_to_gpu_type":false,"step":null,"retried_at":null,"attempts_before_retry":0,"earlier_receipt":null,"blocked":"","fits":{},"attempts":[{"run":{"run_id":"79c45e2e55c933dd","job_id":"e-d8d0e6-a-1","attempt":1,"namespace":null,"name":null,"team":"admin"},"site":{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null},"opened_at":"2030-01-31T13:00:00Z","progress":"ordered","message":"","started_at":null,"ended_at":null,"outcome":null,"exit_code":null,"overran":false,"moved":false,"preemption":null,"restored":false,"sat_out":[],"pauses":[],"suspensions":[],"resumptions":[],"ran":[]}],"homes":{"stated":null,"open":["gb"]},"baseline":{"sites":[{"cluster":"gb","zone":"GB","carbon_intensity":null,"watt_cpu":4.0,"watt_gpu":250.0,"pue":1.2,"assumed":[],"gpu_type":null}],"assumed":true,"gpu_sites":[]},"message":"","ended_at":null,"receipt":null,"settle_at":null}','e',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE lineage (
	id TEXT NOT NULL, 
	seal TEXT, 
	restored_at BIGINT NOT NULL, 
	restore TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "lineage" VALUES('3800487af6a8c4ca',NULL,0,NULL);
CREATE TABLE outbox (
	number INTEGER NOT NULL, 
	topic TEXT NOT NULL, 
	body TEXT NOT NULL, 
	PRIMARY KEY (number)
);
CREATE TABLE plans (
	number INTEGER NOT NULL, 
	cluster TEXT, 
	start DATETIME, 
	estimate_g DOUBLE NOT NULL, 
	blocked TEXT NOT NULL, 
	"plan" TEXT, team TEXT, 
	CONSTRAINT plans_pkey PRIMARY KEY (number), 
	CONSTRAINT plans_number_fkey FOREIGN KEY(number) REFERENCES jobs (number) ON DELETE CASCADE
);
INSERT INTO "plans" VALUES(8,'de','2030-01-31 22:00:00.000000',12.0,'','{"place":{"cluster":"de","start":"2030-01-31T22:00:00Z","gpu_type":null},"made_at":"2030-01-31T12:02:00Z","estimated_co2_g":12.0,"is_late":false,"reason":"It is clean then.","alternatives":[],"is_brief":false,"parts":[]}','red');
INSERT INTO "plans" VALUES(10,'de','2030-01-31 22:00:00.000000',12.0,'','{"place":{"cluster":"de","start":"2030-01-31T22:00:00Z","gpu_type":null},"made_at":"2030-01-31T12:02:00Z","estimated_co2_g":12.0,"is_late":false,"reason":"It is clean then.","alternatives":[],"is_brief":false,"parts":[]}','admin');
INSERT INTO "plans" VALUES(11,'de','2030-01-31 22:00:00.000000',12.0,'','{"place":{"cluster":"de","start":"2030-01-31T22:00:00Z","gpu_type":null},"made_at":"2030-01-31T13:00:00Z","estimated_co2_g":12.0,"is_late":false,"reason":"It is clean then.","alternatives":[],"is_brief":false,"parts":[]}','red');
INSERT INTO "plans" VALUES(12,'gb','2030-01-31 22:00:00.000000',12.0,'','{"place":{"cluster":"gb","start":"2030-01-31T22:00:00Z","gpu_type":null},"made_at":"2030-01-31T13:00:00Z","estimated_co2_g":12.0,"is_late":false,"reason":"It is clean then.","alternatives":[],"is_brief":false,"parts":[]}','admin');
INSERT INTO "plans" VALUES(13,'de','2030-01-31 22:00:00.000000',12.0,'','{"place":{"cluster":"de","start":"2030-01-31T22:00:00Z","gpu_type":null},"made_at":"2030-01-31T13:00:00Z","estimated_co2_g":12.0,"is_late":false,"reason":"It is clean then.","alternatives":[],"is_brief":false,"parts":[]}','blue');
CREATE TABLE receipt_days (
	zone TEXT NOT NULL, 
	day DATETIME NOT NULL, 
	job_id TEXT NOT NULL, 
	first_hour INTEGER NOT NULL, 
	last_hour INTEGER NOT NULL, 
	CONSTRAINT receipt_days_pkey PRIMARY KEY (zone, day, job_id)
);
INSERT INTO "receipt_days" VALUES('GB','2030-01-31 00:00:00.000000','red/done',12,13);
INSERT INTO "receipt_days" VALUES('GB','2030-01-31 00:00:00.000000','red/failed',12,13);
INSERT INTO "receipt_days" VALUES('GB','2030-01-31 00:00:00.000000','red/away',12,13);
INSERT INTO "receipt_days" VALUES('GB','2030-01-31 00:00:00.000000','red/homeless',12,13);
INSERT INTO "receipt_days" VALUES('GB','2030-01-31 00:00:00.000000','red/filled',12,13);
CREATE TABLE recent_use (
	name TEXT NOT NULL, 
	document TEXT NOT NULL, 
	CONSTRAINT recent_use_pkey PRIMARY KEY (name)
);
INSERT INTO "recent_use" VALUES('red','{"name":"red","hours":{"cpu":12.073319204,"mem_gb":25.975929196,"gpu":0.914645394},"at":"2030-01-31T13:00:00Z"}');
CREATE TABLE releases (
	name TEXT NOT NULL, 
	document TEXT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "releases" VALUES('every-hold','{"name":"every-hold","until":"2030-01-31T12:01:00Z","reason":"a drill"}');
CREATE TABLE runtimes (
	team TEXT NOT NULL, 
	series TEXT NOT NULL, 
	runs TEXT NOT NULL, 
	changed_at DATETIME NOT NULL, 
	CONSTRAINT runtimes_pkey PRIMARY KEY (team, series)
);
INSERT INTO "runtimes" VALUES('red','','  5.8000e+01  0.0000e+00  5.8000e+01  0.0000e+00  5.8000e+01  0.0000e+00  5.8000e+01  0.0000e+00  5.8000e+01  0.0000e+00','2030-01-31 13:00:00.000000');
INSERT INTO "runtimes" VALUES('red','program/e9255019c81d69eb','  5.8000e+01  0.0000e+00','2030-01-31 13:00:00.000000');
CREATE TABLE scaling_groups (
	name TEXT NOT NULL, 
	document TEXT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "scaling_groups" VALUES('research','{"name":"research","clusters":["gb"],"active":true,"teams":["red"],"domains":null,"images":null,"folders":null,"overhead_percent":5.0,"home_path":null}');
CREATE TABLE sessions (
	hash TEXT NOT NULL, 
	token_id TEXT, 
	expires_at DATETIME NOT NULL, 
	CONSTRAINT sessions_pkey PRIMARY KEY (hash), 
	CONSTRAINT sessions_token_id_fkey FOREIGN KEY(token_id) REFERENCES tokens (token_id) ON DELETE CASCADE
);
INSERT INTO "sessions" VALUES('ae22a6b732f66f58c567fec2ec554b45c650317aa8ae686d0c29a01831a29e43','3c8546e9fab8','2030-02-01 00:00:00.000000');
INSERT INTO "sessions" VALUES('6f379542ee81a74484dc142fa570ade15c00ee5a20444c13d13858e84983391d',NULL,'2030-02-01 00:00:00.000000');
CREATE TABLE teams (
	name TEXT NOT NULL, 
	document TEXT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "teams" VALUES('red','{"name":"red","domain":"default","weight":2.0,"quota":{"cpu":64.0,"mem_gb":null,"gpu":null,"gpus":{"a100":2.0},"jobs":20},"carbon_budget_g":50000.0,"home_cluster":null,"max_priority":10,"namespace":null,"service_accounts":[],"priority_classes":[],"allowed_taints":[],"allowed_node_labels":["*"],"allow_local":false,"allow_host_paths":false,"allow_privileged":false,"allow_start_now":false}');
INSERT INTO "teams" VALUES('blue','{"name":"blue","domain":"default","weight":1.0,"quota":{"cpu":null,"mem_gb":null,"gpu":null,"gpus":{},"jobs":null},"carbon_budget_g":14.0,"home_cluster":null,"max_priority":10,"namespace":null,"service_accounts":[],"priority_classes":[],"allowed_taints":[],"allowed_node_labels":["*"],"allow_local":false,"allow_host_paths":false,"allow_privileged":false,"allow_start_now":false}');
CREATE TABLE tokens (
	token_id TEXT NOT NULL, 
	hash TEXT NOT NULL, 
	team TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	expires_at DATETIME, 
	PRIMARY KEY (token_id), 
	CONSTRAINT tokens_unique_hash UNIQUE (hash), 
	FOREIGN KEY(team) REFERENCES teams (name) ON DELETE CASCADE
);
INSERT INTO "tokens" VALUES('3c8546e9fab8','7819dc89dfd12ed1250bf5c4a769ce061dd2f2c398c005fff8a29f258679be34','red','2030-01-31 12:00:00.000000',NULL);
INSERT INTO "tokens" VALUES('5be1902be8d6','361419dda097d2d4354268a1ed0ac70cf6f72bbef1385315e5c74f5666295c09','blue','2030-01-31 13:00:00.000000',NULL);
CREATE TABLE totals (
	kind TEXT NOT NULL, 
	name TEXT NOT NULL, 
	part TEXT NOT NULL, 
	sums TEXT NOT NULL, 
	CONSTRAINT totals_pkey PRIMARY KEY (kind, name, part)
);
INSERT INTO "totals" VALUES('team','red','70e1e80d7fb46d4a','{"estimates_g": 36000000000000000, "phase.Pending": 2000000000000000, "state.waiting": 2000000000000000, "unfinished.jobs": 3000000000000000, "unfinished.cpu": 12000000000000000, "unfinished.mem_gb": 24000000000000000, "unfinished.gpu": 0, "phase.Running": 1000000000000000, "state.running": 1000000000000000, "phase.Completed": 5000000000000000, "state.ended": 7000000000000000, "month.2030-01": 33674800000000000, "energy_kwh": 357048000000000, "co2_g": 33674800000000000, "marginal_co2_g": 0, "baseline_co2_g": 33152800000000000, "saved_g": -100304500000000000, "jobs_without_saving": 1000000000000000, "state.released": 0, "phase.Failed": 1000000000000000, "phase.Cancelled": 1000000000000000}');
INSERT INTO "totals" VALUES('team','admin','d0cf3278b0a10774','{"phase.Pending": 4000000000000000, "state.released": 2000000000000000, "estimates_g": 24960000000000000, "unfinished.jobs": 4000000000000000, "state.waiting": 2000000000000000, "held.jobs": 1000000000000000, "unfinished.cpu": 7500000000000000, "unfinished.mem_gb": 5000000000000000, "unfinished.gpu": 0}');
INSERT INTO "totals" VALUES('team','blue','f3a4a0af281ac7a4','{"estimates_g": 12000000000000000, "phase.Pending": 1000000000000000, "state.waiting": 1000000000000000, "unfinished.jobs": 1000000000000000, "unfinished.cpu": 1000000000000000, "unfinished.mem_gb": 8000000000000000, "unfinished.gpu": 0}');
CREATE TABLE used_links (
	hash TEXT NOT NULL, 
	expires_at DATETIME NOT NULL, 
	CONSTRAINT used_links_pkey PRIMARY KEY (hash)
);
INSERT INTO "used_links" VALUES('9ab94fd34aa4b6013297b79f58fb406f08c07420faf4ef757701c5f9dcdfc974','2030-01-31 12:15:00.000000');
CREATE TABLE webhooks (
	id TEXT NOT NULL, 
	team TEXT NOT NULL, 
	position INTEGER NOT NULL, 
	document TEXT NOT NULL, 
	given_up BIGINT, 
	last_result TEXT, 
	CONSTRAINT webhooks_pkey PRIMARY KEY (id), 
	CONSTRAINT webhooks_team_fkey FOREIGN KEY(team) REFERENCES teams (name) ON DELETE CASCADE
);
INSERT INTO "webhooks" VALUES('9cdf98d3992e','blue',0,'{"id":"9cdf98d3992e","team":"blue","url":"http://127.0.0.1:43443","events":["budget.nearly-spent"],"secret":"whsec_YcFq4JwZSGFhH0qfz/Ufm8Dv2sHiJsdS8tDyuxQypH4="}',NULL,'{"at":"2030-01-31T13:00:00Z","event":"budget.nearly-spent","delivered":false,"status_code":500,"message":"It answered 500."}');
CREATE INDEX jobs_by_state_due_at ON jobs (state, due_at);
CREATE INDEX jobs_by_phase_number ON jobs (phase, number);
CREATE INDEX job_events_by_job_id ON job_events (job_id);
CREATE INDEX ensembles_by_team_number ON ensembles (team, number);
CREATE INDEX ensembles_by_due_at ON ensembles (due_at);
CREATE INDEX ensemble_events_by_ensemble_number ON ensemble_events (ensemble, number);
CREATE INDEX ensemble_events_by_ensemble_is_sizing_number ON ensemble_events (ensemble, is_sizing, number);
CREATE INDEX ensembles_by_given_name ON ensembles (given_name);
CREATE INDEX jobs_by_given_name ON jobs (given_name) WHERE given_name IS NOT NULL;
CREATE UNIQUE INDEX jobs_by_open_run_of_team ON jobs (open_run_of, team) WHERE open_run_of IS NOT NULL;
CREATE INDEX plans_by_start ON plans (start);
CREATE INDEX plans_by_cluster_number ON plans (cluster, number);
CREATE INDEX job_changes_by_wanted_by_number ON job_changes (wanted_by, number);
CREATE INDEX jobs_by_requeued_for ON jobs (requeued_for) WHERE requeued_for IS NOT NULL;
CREATE INDEX jobs_by_number_phase_given_name_job_id ON jobs (number, phase, given_name, job_id);
CREATE INDEX jobs_by_team_number_phase_given_name_job_id ON jobs (team, number, phase, given_name, job_id);
CREATE INDEX jobs_by_team_phase_number ON jobs (team, phase, number);
CREATE INDEX jobs_by_cluster_number_phase_team ON jobs (cluster, number, phase, team) WHERE cluster IS NOT NULL;
CREATE INDEX jobs_by_ensemble_number_phase_given_name_job_id ON jobs (ensemble, number, phase, given_name, job_id) WHERE ensemble IS NOT NULL;
CREATE INDEX jobs_by_ensemble_state ON jobs (ensemble, state) WHERE ensemble IS NOT NULL;
CREATE INDEX jobs_by_adopted_on_state ON jobs (adopted_on, state) WHERE adopted_on IS NOT NULL;
CREATE INDEX jobs_by_receipt_unchecked_number ON jobs (receipt_unchecked, number) WHERE receipt_unchecked IS NOT NULL;
CREATE INDEX jobs_by_ended_at ON jobs (ended_at) WHERE ended_at IS NOT NULL;
CREATE INDEX jobs_by_team_ended_at ON jobs (team, ended_at) WHERE ended_at IS NOT NULL;
CREATE INDEX jobs_by_held_for ON jobs (held_for) WHERE held_for IS NOT NULL;
CREATE INDEX plans_by_team_start ON plans (team, start);
CREATE INDEX webhooks_by_team ON webhooks (team);
CREATE INDEX deliveries_by_webhook_number ON deliveries (webhook, number);
CREATE INDEX deliveries_by_webhook_due_at_number ON deliveries (webhook, due_at, number);
CREATE INDEX jobs_by_at_risk ON jobs (at_risk) WHERE at_risk IS NOT NULL;
CREATE INDEX runtimes_by_changed_at ON runtimes (changed_at);
COMMIT;
