module.exports = require('./image.js');
