module.exports = require('./graph.js');
