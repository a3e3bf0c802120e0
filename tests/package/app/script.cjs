const { loadModel } = require('kerasm');
const { classify } = require('./classify.js');

for (const entry of ['graph', 'image', 'top-k', 'worker']) require(`kerasm/${entry}`);

loadModel('public/digits.keras')
  .then((model) => classify(model))
  .then((scores) => console.log(JSON.stringify(scores)));
