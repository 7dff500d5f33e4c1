// Preloaded into each server: it listens on loopback whatever it asks for, and opens no connection of its own.
const net = require('node:net');

const { listen } = net.Server.prototype;
net.Server.prototype.listen = function (where, ...rest) {
  const port = Number(typeof where === 'object' ? where.port : where);
  return listen.call(this, port, '127.0.0.1', ...rest.filter((each) => typeof each === 'function'));
};

net.Socket.prototype.connect = function () {
  this.connecting = true;
  process.nextTick(() => this.destroy(new Error('The benchmark allows no connections')));
  return this;
};
