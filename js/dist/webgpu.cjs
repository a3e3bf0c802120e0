module.exports = require('./webgpu.js');
