BEGIN TRANSACTION;
CREATE TABLE carbon_readings (
	zone TEXT NOT NULL, 
	track TEXT NOT NULL, 
	start DATETIME NOT NULL, 
	g_per_kwh DOUBLE NOT NULL, 
	is_actual BOOLEAN NOT NULL, 
	PRIMARY KEY (zone, track, start), 
	CONSTRAINT carbon_readings_not_negative CHECK (g_per_kwh >= 0)
);
INSERT INTO "carbon_readings" VALUES('GB','neso, average direct, 1800 s','2030-01-31 00:00:00.000000',300.0,1);
INSERT INTO "carbon_readings" VALUES('GB','neso, average direct, 1800 s','2030-01-31 00:30:00.000000',299.0,1);
INSERT INTO "carbon_readings" VALUES('GB','neso, average direct, 1800 s','2030-01-31 01:00:00.000000',297.0,1);
INSERT INTO "carbon_readings" VALUES('GB','neso, average direct, 1800 s','2030-01-31 01:30:00.000000',292.0,1);
INSERT INTO "carbon_readings" VALUES('GB','neso, average direct, 1800 s','2030-01-31 02:00:00.000000',287.0,1);
INSERT INTO "carbon_readings" VALUES('GB','neso, average direct, 1800 s','2030-01-31 02:30:00.000000',279.0,1);
INSERT INTO "carbon_readings" VALUES('GB','neso, average direct, 1800 s','2030-01-31 03:00:00.000000',271.0,1);
INSERT INTO "carbon_readings" VALUES('GB','neso, average direct, 1800 s','2030-01-31 03:30:00.000000',261.0,1);
INSERT INTO "carbon_readings" VALUES('GB','neso, average direct, 1800 s','2030-01-31 04:00:00.000000',250.0,1);
INSERT INTO "carbon_readings" VALUES('GB','neso, average direct, 1800 s','2030-01-31 04:30:00.000000',238.0,1);
INSERT INTO "carbon_readings" VALUES('GB','neso, average direct, 1800 s','2030-01-31 05:00:00.000000',226.0,1);
INSERT INTO "carbon_readings" VALUES('GB','neso, average direct, 1800 s','2030-01-31 05:30:00.000000',213.0,1);
INSERT INTO "carbon_readings" VALUES('GB','neso, average direct, 1800 s','2030-01-31 06:00:00.000000',200.0,1);
INSERT INTO "carbon_readings" VALUES('GB','neso, average direct, 1800 s','2030-01-31 06:30:00.000000',187.0,1);
INSERT INTO "carbon_readings" VALUES('GB','neso, average direct, 1800 s','2030-01-31 07:00:00.000000',174.0,1);
INSERT INTO "carbon_readings" VALUES('GB','neso, average direct, 1800 s','2030-01-31 07:30:00.000000',162.0,1);
INSERT INTO "carbon_readings" VALUES('GB','neso, average direct, 1800 s','2030-01-31 08:00:00.000000',150.0,1);
INSERT INTO "carbon_readings" VALUES('GB','neso, average direct, 1800 s','2030-01-31 08:30:00.000000',139.0,1);
INSERT INTO "carbon_readings" VALUES('GB','neso, average direct, 1800 s','2030-01-31 09:00:00.000000',129.0,1);
INSERT INTO "carbon_readings" VALUES('GB','neso, average direct, 1800 s','2030-01-31 09:30:00.000000',121.0,1);
INSERT INTO "carbon_readings" VALUES('GB','neso, average direct, 1800 s','2030-01-31 10:00:00.000000',113.0,1);
INSERT INTO "carbon_readings" VALUES('GB','neso, average direct, 1800 s','2030-01-31 10:30:00.000000',108.0,1);
INSERT INTO "carbon_readings" VALUES('GB','neso, average direct, 1800 s','2030-01-31 11:00:00.000000',103.0,1);
INSERT INTO "carbon_readings" VALUES('GB','neso, average direct, 1800 s','2030-01-31 11:30:00.000000',101.0,1);
INSERT INTO "carbon_readings" VALUES('GB','neso, average direct, 1800 s','2030-01-31 12:00:00.000000',100.0,0);
INSERT INTO "carbon_readings" VALUES('GB','neso, average direct, 1800 s','2030-01-31 12:30:00.000000',101.0,0);
INSERT INTO "carbon_readings" VALUES('GB','neso, average direct, 1800 s','2030-01-31 13:00:00.000000',103.0,0);
INSERT INTO "carbon_readings" VALUES('GB','neso, average direct, 1800 s','2030-01-31 13:30:00.000000',108.0,0);
INSERT INTO "carbon_readings" VALUES('GB','neso, average direct, 1800 s','2030-01-31 14:00:00.000000',113.0,0);
INSERT INTO "carbon_readings" VALUES('GB','neso, average direct, 1800 s','2030-01-31 14:30:00.000000',121.0,0);
INSERT INTO "carbon_readings" VALUES('GB','neso, average direct, 1800 s','2030-01-31 15:00:00.000000',129.0,0);
INSERT INTO "carbon_readings" VALUES('GB','neso, average direct, 1800 s','2030-01-31 15:30:00.000000',139.0,0);
INSERT INTO "carbon_readings" VALUES('GB','neso, average direct, 1800 s','2030-01-31 16:00:00.000000',150.0,0);
INSERT INTO "carbon_readings" VALUES('GB','neso, average direct, 1800 s','2030-01-31 16:30:00.000000',162.0,0);
INSERT INTO "carbon_readings" VALUES('GB','neso, average direct, 1800 s','2030-01-31 17:00:00.000000',174.0,0);
INSERT INTO "carbon_readings" VALUES('GB','neso, average direct, 1800 s','2030-01-31 17:30:00.000000',187.0,0);
INSERT INTO "carbon_readings" VALUES('GB','neso, average direct, 1800 s','2030-01-31 18:00:00.000000',200.0,0);
INSERT INTO "carbon_readings" VALUES('GB','neso, average direct, 1800 s','2030-01-31 18:30:00.000000',213.0,0);
INSERT INTO "carbon_readings" VALUES('GB','neso, average direct, 1800 s','2030-01-31 19:00:00.000000',226.0,0);
INSERT INTO "carbon_readings" VALUES('GB','neso, average direct, 1800 s','2030-01-31 19:30:00.000000',238.0,0);
INSERT INTO "carbon_readings" VALUES('GB','neso, average direct, 1800 s','2030-01-31 20:00:00.000000',250.0,0);
INSERT INTO "carbon_readings" VALUES('GB','neso, average direct, 1800 s','2030-01-31 20:30:00.000000',261.0,0);
INSERT INTO "carbon_readings" VALUES('GB','neso, average direct, 1800 s','2030-01-31 21:00:00.000000',271.0,0);
INSERT INTO "carbon_readings" VALUES('GB','neso, average direct, 1800 s','2030-01-31 21:30:00.000000',279.0,0);
INSERT INTO "carbon_readings" VALUES('GB','neso, average direct, 1800 s','2030-01-31 22:00:00.000000',287.0,0);
INSERT INTO "carbon_readings" VALUES('GB','neso, average direct, 1800 s','2030-01-31 22:30:00.000000',292.0,0);
INSERT INTO "carbon_readings" VALUES('GB','neso, average direct, 1800 s','2030-01-31 23:00:00.000000',297.0,0);
INSERT INTO "carbon_readings" VALUES('GB','neso, average direct, 1800 s','2030-01-31 23:30:00.000000',299.0,0);
CREATE TABLE carbon_zones (
	zone TEXT NOT NULL, 
	name TEXT NOT NULL, 
	used_at DATETIME NOT NULL, 
	report TEXT NOT NULL, 
	PRIMARY KEY (zone)
);
INSERT INTO "carbon_zones" VALUES('GB','GB','2030-01-31 13:00:00.000000','{"at":"2030-01-31T13:00:00Z","sources":["neso","electricity-maps","watttime","carbon-aware-sdk"],"troubles":[],"answers":{"neso":{"track":{"source":"neso","kind":{"signal":"average","scope":"direct"},"step_seconds":1800.0,"synthetic":false},"heard_at":"2030-01-31T13:00:00Z","backfilled_at":"2030-01-31T13:00:00Z","trusted_at":"2030-01-31T13:00:00Z","updated_at":"2030-01-31T13:00:00Z","notes":[],"forecast":null,"false_zeros":[]}},"kind":{"signal":"average","scope":"direct"}}');
CREATE TABLE engine_schema_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT engine_schema_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "engine_schema_version" VALUES('0004');
CREATE TABLE routed_services (
	name TEXT NOT NULL, 
	state TEXT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "routed_services" VALUES('shop/search','{"name":"shop/search","config":{"scheduler":{"targetError":0.1,"creditMin":-1.0,"creditMax":1.0,"creditWindow":28800.0,"creditSensitivity":0.33,"policy":"forecast-aware","validFor":60.0,"carbonTarget":"national","throttleMin":0.05,"throttleIntensityFloor":150.0,"throttleIntensityCeiling":350.0,"maxQueueSeconds":5.0,"carbonCacheTTL":300.0,"evaluator":null,"discoveryInterval":null,"carbonTimeout":null},"flavours":[{"name":null,"precision":1.0,"carbonIntensity":1.0,"enabled":true,"annotations":{}},{"name":null,"precision":0.5,"carbonIntensity":0.6,"enabled":true,"annotations":{}},{"name":null,"precision":0.3,"carbonIntensity":0.3,"enabled":true,"annotations":{}}],"components":{"target":{"minReplicas":1,"maxReplicas":20}}},"manual":null,"lifted_until":null,"schedule":{"flavourWeights":{"precision-100":100,"precision-50":0,"precision-30":0},"flavours":[{"name":"precision-100","precision":100,"weight":100,"carbonIntensity":1.0},{"name":"precision-50","precision":50,"weight":0,"carbonIntensity":0.6},{"name":"precision-30","precision":30,"weight":0,"carbonIntensity":0.3}],"madeAt":"2030-01-31T13:00:00.000001Z","validUntil":"2030-01-31T13:01:00Z","avgPrecision":1.0,"policy":{"name":"forecast-aware"},"credits":{"balance":-0.00005270833333333333,"velocity":0.0,"target":0.1,"min":-1.0,"max":1.0,"allowance":0.0},"processing":{"throttle":1.0,"creditsRatio":0.4999736458333333,"intensityRatio":1.0,"ceilings":{"target":20}},"served":{"requests":100,"meanPrecision":0.44},"diagnostics":{"carbonNow":103.0,"carbonNext":108.0,"carbonSource":"neso","synthetic":false,"heldByFloor":false,"throttleLifted":false,"warnings":[]}},"ledger":{"credit":-46.0,"requests":100,"precision_sum":44.0,"first_at":"2030-01-31T13:00:00Z","buckets":[100],"forgotten":0,"pace":{"measured_per_second":100.0,"halving_requests":200.0,"slower_requests":0}},"owner":null,"is_retired":false}');
CREATE TABLE served_counters (
	service TEXT NOT NULL, 
	counter TEXT NOT NULL, 
	heard_at DATETIME NOT NULL, 
	mark TEXT NOT NULL, 
	PRIMARY KEY (service, counter)
);
INSERT INTO "served_counters" VALUES('shop/search','boot:first','2030-01-31 13:00:00.000000','{"by_precision":{"100":20,"30":80},"sampled_at_seconds":0.0}');
CREATE TABLE traffic_history (
	service TEXT NOT NULL, 
	at DATETIME NOT NULL, 
	point TEXT NOT NULL, 
	PRIMARY KEY (service, at)
);
INSERT INTO "traffic_history" VALUES('shop/search','2030-01-31 13:00:00.000000','{"at":"2030-01-31T13:00:00Z","weights":{"100":100,"50":0,"30":0},"precision":1.0,"balance":0.0,"throttle":1.0,"intensity":103.0,"requests_so_far":0,"mean_precision_so_far":null,"until":null}');
CREATE INDEX carbon_readings_by_start ON carbon_readings (start);
COMMIT;
