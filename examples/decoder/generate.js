// Generates tokens with the decoder, in one call to `predict`.
import { createBuilder } from 'kerasm/graph';
import { decoderLayers, generator } from './decoder.js';

const LENGTH = 24;

const g = await createBuilder({ seed: 1 });
const model = generator(g, decoderLayers(g, LENGTH), LENGTH);
console.log(model.predict([[7]]).data.join(' '));
