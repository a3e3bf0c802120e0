module.exports = require('./audio.js');
