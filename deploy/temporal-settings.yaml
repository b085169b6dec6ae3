# Temporal's dynamic configuration. The embedded server has the same: see src/worker/temporal/dev-server.ts.
matching.numTaskqueueReadPartitions: [{ value: 1 }]
matching.numTaskqueueWritePartitions: [{ value: 1 }]
frontend.enableServerVersionCheck: [{ value: false }]
