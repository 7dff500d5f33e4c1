// Preloaded into each measured server.
process.on('message', () => process.send(process.cpuUsage()));
