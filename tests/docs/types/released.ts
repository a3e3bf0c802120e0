// What compiled against the declarations of 0.1.0, where `data` was any kind of array.
import { type CustomFunction, type CustomLayer, loadModel, type Tensor, type Weight } from 'kerasm';

const model = await loadModel('model.keras');
const out = model.predict(new Float32Array(4));

export function byDtype(): string | number | bigint | undefined {
  switch (out.dtype) {
    case 'string':
      return (out.data as string[])[0]?.toUpperCase();
    case 'int64':
      return (out.data as BigInt64Array).reduce((sum, value) => sum + value, 0n);
    case 'int32':
      return (out.data as Int32Array)[0];
    case 'bool':
      return (out.data as Uint8Array)[0];
    case 'float32':
      return (out.data as Float32Array)[0];
    default:
      return out.data.length;
  }
}

export function byClass({ data } = out) {
  if (Array.isArray(data)) return data.map((text) => text.trim());
  if (data instanceof BigInt64Array) return data.map((value) => value + 1n);
  return data instanceof Float32Array ? Math.max(...data) : data.byteLength;
}

export const casts = [out.data as string[], out.data as BigInt64Array, out.data as Uint8Array];
export const made: Tensor[] = [
  ...out,
  { data: ['a'], shape: [1], dtype: 'string' },
  { data: new Int32Array(1), shape: [1], dtype: out.dtype },
  { ...out, data: new BigInt64Array(1) },
];
const zeroed: Weight[] = model.getWeights().map((old) => ({ ...old, data: new Float32Array(1) }));
model.setWeights(zeroed);

const first: CustomFunction = ([a]: [Tensor, Tensor]) => a;
const query: CustomLayer = { call: ({ query }: { query: Tensor }) => query };
export const same: CustomFunction = (input: Tensor, context) => first([input, input], context);
await loadModel('model.keras', {
  customObjects: {
    first,
    query,
    next: ({ data }: { data: Int32Array }) => data.map((id) => id + 1),
    double: (input) => (input.data as Float32Array).map((value) => value * 2),
  },
});
