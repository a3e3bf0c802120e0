module.exports = require('./worker.js');
