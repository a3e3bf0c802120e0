module.exports = require('./top-k.js');
