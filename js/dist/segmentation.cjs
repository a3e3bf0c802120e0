module.exports = require('./segmentation.js');
