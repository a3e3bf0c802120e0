import samples from './samples.js';

/** Predicts `rows` held-out digits, then disposes of the model, which may be in a worker. */
export async function classify(model, rows = samples.length) {
  const digits = Array.from({ length: rows }, (_, row) => samples[row % samples.length].pixels);
  const data = Float32Array.from(digits.flat(), (level) => level / 255);
  const scores = await model.predict({ data, shape: [rows, 28, 28, 1] });
  await model.dispose();
  return [...scores.data];
}
