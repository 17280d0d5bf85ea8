-- A dump of schema 1 with entries of format 1, written by the agent of shop.ts (a scripted model) and killed inside
-- its refund of C3. It stands for users' files: never regenerate it. A new format gets a fixture of its own.
PRAGMA application_id = 1097286504;
PRAGMA user_version = 1;
PRAGMA journal_mode = wal;
PRAGMA foreign_keys = OFF;
BEGIN TRANSACTION;
CREATE TABLE business_keys (key TEXT PRIMARY KEY, record TEXT NOT NULL) STRICT;
INSERT INTO "business_keys" VALUES('["refund","refund:A1"]','{"key":"[\"refund\",\"refund:A1\"]","ref":"ut3ci0x03aicibc2","threadId":"finished","scope":"owner:customer-1","args":{"id":"A1"},"result":"Refunded A1"}');
INSERT INTO "business_keys" VALUES('["refund","refund:C3"]','{"key":"[\"refund\",\"refund:C3\"]","ref":"qcq7nfcyjpumzrzf","threadId":"interrupted","scope":"owner:customer-1","args":{"id":"C3"}}');
CREATE TABLE entries (
    thread INTEGER NOT NULL REFERENCES threads ON DELETE CASCADE,
    position INTEGER NOT NULL,
    checksum INTEGER NOT NULL,
    entry TEXT NOT NULL,
    PRIMARY KEY (thread, position)
  ) STRICT;
INSERT INTO "entries" VALUES(1,0,-1164102362,'{"format":1,"facts":[{"type":"thread.opened","seed":{"owner":"customer-1"}},{"type":"run.started","id":"8k4edxjjy11tcbmz","hasContext":false},{"type":"message.received","id":"913t1hky92x5993w","content":"Refund A1"},{"type":"inbox.read","ids":["913t1hky92x5993w"]}],"at":[1799170956879,1799170956879,1799170956879,1799170956879]}');
INSERT INTO "entries" VALUES(1,1,-2126971103,'{"format":1,"facts":[{"type":"model.replied","reply":{"text":""},"calls":[{"id":"call_ut3ci0x03aicibc2","ref":"ut3ci0x03aicibc2","name":"refund","args":{"id":"A1"}}],"usage":{"inputTokens":0,"outputTokens":0,"cachedTokens":0,"cacheWriteTokens":0,"reasoningTokens":0,"cost":0}},{"type":"call.checked","ref":"ut3ci0x03aicibc2","verdict":{"effect":"write","findable":true,"key":"refund:A1","request":{"kind":"approval","tool":"refund","args":{"id":"A1"}}}}],"at":[1799170956887,1799170956889]}');
INSERT INTO "entries" VALUES(1,2,1332308700,'{"format":1,"facts":[{"type":"call.answered","ref":"ut3ci0x03aicibc2","answer":{"by":"manager","at":1799170956894,"approved":true}}],"at":[1799170956896]}');
INSERT INTO "entries" VALUES(1,3,-633508884,'{"format":1,"facts":[{"type":"call.started","ref":"ut3ci0x03aicibc2","attempt":1}],"at":[1799170956901]}');
INSERT INTO "entries" VALUES(1,4,-458930734,'{"format":1,"facts":[{"type":"call.settled","ref":"ut3ci0x03aicibc2","result":{"status":"ok","text":"Refunded A1"}},{"type":"step.closed"}],"at":[1799170956906,1799170956907]}');
INSERT INTO "entries" VALUES(1,5,16610248,'{"format":1,"facts":[{"type":"model.replied","reply":{"text":"Done. 完成"},"calls":[],"usage":{"inputTokens":0,"outputTokens":0,"cachedTokens":0,"cacheWriteTokens":0,"reasoningTokens":0,"cost":0}},{"type":"step.closed"},{"type":"run.ended","ending":{"status":"done"}}],"at":[1799170956910,1799170956911,1799170956911]}');
INSERT INTO "entries" VALUES(2,0,880587715,'{"format":1,"facts":[{"type":"thread.opened","seed":{"owner":"customer-1"}},{"type":"run.started","id":"f5d5v4uizjzoq1z4","hasContext":false},{"type":"message.received","id":"kd55lt44wpqo527y","content":"Refund B2"},{"type":"inbox.read","ids":["kd55lt44wpqo527y"]}],"at":[1799170956914,1799170956914,1799170956914,1799170956914]}');
INSERT INTO "entries" VALUES(2,1,-872367043,'{"format":1,"facts":[{"type":"model.replied","reply":{"text":""},"calls":[{"id":"call_9f32fsgnfiw23jlb","ref":"9f32fsgnfiw23jlb","name":"refund","args":{"id":"B2"}}],"usage":{"inputTokens":0,"outputTokens":0,"cachedTokens":0,"cacheWriteTokens":0,"reasoningTokens":0,"cost":0}},{"type":"call.checked","ref":"9f32fsgnfiw23jlb","verdict":{"effect":"write","findable":true,"key":"refund:B2","request":{"kind":"approval","tool":"refund","args":{"id":"B2"}}}}],"at":[1799170956918,1799170956919]}');
INSERT INTO "entries" VALUES(3,0,1807477170,'{"format":1,"facts":[{"type":"thread.opened","seed":{"owner":"customer-1"}},{"type":"run.started","id":"z7t3ugy7k8pmojn8","hasContext":false},{"type":"message.received","id":"qhh9cm2zpdu2l816","content":"Refund C3"},{"type":"inbox.read","ids":["qhh9cm2zpdu2l816"]}],"at":[1799170956922,1799170956922,1799170956922,1799170956922]}');
INSERT INTO "entries" VALUES(3,1,1146547178,'{"format":1,"facts":[{"type":"model.replied","reply":{"text":""},"calls":[{"id":"call_qcq7nfcyjpumzrzf","ref":"qcq7nfcyjpumzrzf","name":"refund","args":{"id":"C3"}}],"usage":{"inputTokens":0,"outputTokens":0,"cachedTokens":0,"cacheWriteTokens":0,"reasoningTokens":0,"cost":0}},{"type":"call.checked","ref":"qcq7nfcyjpumzrzf","verdict":{"effect":"write","findable":true,"key":"refund:C3","request":{"kind":"approval","tool":"refund","args":{"id":"C3"}}}}],"at":[1799170956926,1799170956926]}');
INSERT INTO "entries" VALUES(3,2,-1197462284,'{"format":1,"facts":[{"type":"call.answered","ref":"qcq7nfcyjpumzrzf","answer":{"by":"manager","at":1799170956934,"approved":true}}],"at":[1799170956935]}');
INSERT INTO "entries" VALUES(3,3,662564642,'{"format":1,"facts":[{"type":"call.started","ref":"qcq7nfcyjpumzrzf","attempt":1}],"at":[1799170956937]}');
CREATE TABLE threads (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    length INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    owner TEXT,
    status TEXT NOT NULL DEFAULT 'running',
    holder TEXT,
    leased_until INTEGER NOT NULL DEFAULT 0
  ) STRICT;
INSERT INTO "threads" VALUES(1,'finished',6,1799170956911,'customer-1','done','zamt0903sp16wel6',0);
INSERT INTO "threads" VALUES(2,'waiting',2,1799170956920,'customer-1','waiting','kkv9uemzg6q94wy9',0);
INSERT INTO "threads" VALUES(3,'interrupted',4,1799170956937,'customer-1','running','21k1f243udtvfurm',1799170958437);
CREATE INDEX threads_by_status ON threads (status, updated_at);
CREATE INDEX threads_by_owner ON threads (owner, updated_at) WHERE owner IS NOT NULL;
COMMIT;
